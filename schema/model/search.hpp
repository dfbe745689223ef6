#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "schema/base/field.hpp"

namespace grinder {

inline constexpr int64_t default_search_runs = 10'000;
inline constexpr size_t max_candidates = 10'000;

// The "search" field of a spec: what makes a grind a verify, bisect or narrow.
struct Search {
  enum class Kind : uint8_t { none, verify, bisect, narrow };

  Kind kind = Kind::none;
  std::string group;  // The signature to hold to, or a start of it.

  // bisect: the candidates, the last known to be bad. narrow: the file's lines.
  Strings values;
  bool over_commits = false;
  std::string good;
  std::string bad;

  // verify: worked out by the coordinator from the baseline.
  int64_t baseline = 0;
  int64_t baseline_failures = 0;
  int64_t baseline_runs = 0;
  int64_t needed_runs = 0;
  Strings signatures;
  std::map<std::string, int64_t> shares;  // Runs by agent.

  bool chooses_runs() const { return kind == Kind::bisect || kind == Kind::narrow; }
};

// Throws BadInput.
void check_search_field(const Field& field);
// Reads a field that has been checked, perhaps by another release.
Search load_search(const Json& json);
// The part of the field that says what the candidates are. Null for a verification, whose runs are ordinary ones.
Json search_for_agents(const Json& json);

// The lines that one run of `narrow` gets: the first `start`, and those numbered in `kept`, from 1 and in order.
struct Selection {
  size_t start = 0;
  std::vector<size_t> kept;
};

// "12+40+52"
std::string to_text(const Selection& selection);
std::optional<Selection> parse_selection(std::string_view text);
Strings selected_lines(const Strings& lines, const Selection& selection);

}  // namespace grinder
