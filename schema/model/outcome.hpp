#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

namespace grinder {

// The numbers are stored in the database, so they never change.
enum class Outcome : uint8_t { pass = 0, fail = 1, crash = 2, timeout = 3, empty = 4, error = 5, cancelled = 6 };

inline constexpr std::array<std::string_view, 7> outcome_names = {"pass",  "fail",  "crash",    "timeout",
                                                                  "empty", "error", "cancelled"};

constexpr std::string_view name_of(Outcome outcome) {
  return outcome_names[static_cast<size_t>(outcome)];
}

constexpr std::optional<Outcome> outcome_named(std::string_view name) {
  for (size_t i = 0; i < outcome_names.size(); ++i) {
    if (outcome_names[i] == name) return static_cast<Outcome>(i);
  }
  return std::nullopt;
}

constexpr bool is_failure(Outcome outcome) {
  return outcome == Outcome::fail || outcome == Outcome::crash || outcome == Outcome::timeout;
}

// Only these are evidence about the test, so only these enter a rate.
constexpr bool is_counted(Outcome outcome) {
  return outcome == Outcome::pass || is_failure(outcome);
}

// How many runs ended in each way.
struct Tally {
  std::array<int64_t, outcome_names.size()> outcomes{};

  int64_t& operator[](Outcome outcome) { return outcomes[static_cast<size_t>(outcome)]; }
  int64_t operator[](Outcome outcome) const { return outcomes[static_cast<size_t>(outcome)]; }
  int64_t failures() const { return (*this)[Outcome::fail] + (*this)[Outcome::crash] + (*this)[Outcome::timeout]; }
  int64_t runs() const { return failures() + (*this)[Outcome::pass]; }
  // Runs that said nothing about the test. Those that were cancelled are not among them.
  int64_t uncounted() const { return (*this)[Outcome::empty] + (*this)[Outcome::error]; }
  int64_t finished() const { return runs() + uncounted() + (*this)[Outcome::cancelled]; }

  Tally& operator+=(const Tally& other) {
    for (size_t i = 0; i < outcomes.size(); ++i) outcomes[i] += other.outcomes[i];
    return *this;
  }
  bool operator==(const Tally&) const = default;
};

}  // namespace grinder
