#pragma once

#include <array>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

namespace re2 {
class RE2;
}

namespace grinder {

// What is wrong with a user's patterns, or "" if they are fine. It takes at most about a second, whatever they are.
std::string problem_with_patterns(const std::vector<std::string>& patterns);

// Views into the text that was searched.
struct Match {
  bool found = false;
  std::array<std::string_view, 6> groups;  // The whole match, then each pair of parentheses.
  std::string_view before;
  std::string_view after;

  explicit operator bool() const { return found; }
  std::string_view operator[](size_t group) const { return groups.at(group); }
  // The match and all that follows it.
  std::string_view onwards() const { return {groups[0].data(), groups[0].size() + after.size()}; }
  std::string text(size_t group) const { return std::string(groups.at(group)); }
};

// One of grinder's own patterns, for a constant that lives as long as the program. It is compiled on first use and
// matches bytes, in linear time. ^ and $ match at each line.
class Pattern {
 public:
  constexpr explicit Pattern(std::string_view source) : source_(source) {}

  std::string_view source() const { return source_; }
  bool found_in(std::string_view text) const;
  Match first_in(std::string_view text) const;
  // Unlike a search in a part of the text, this knows where lines start.
  Match first_from(std::string_view text, size_t offset) const;
  Match last_in(std::string_view text) const;
  // `rewrite` may name groups, as \1.
  std::string replaced(std::string text, std::string_view rewrite) const;

 private:
  const re2::RE2& compiled() const;

  std::string_view source_;
  mutable std::once_flag once_;
  mutable const re2::RE2* compiled_ = nullptr;  // Never freed, since other threads may match while the program exits.
};

// Many of grinder's own patterns, all tried at the start of a line in one pass. Threads may share it.
class PatternSet {
 public:
  explicit PatternSet(const std::vector<std::string_view>& sources);

  bool matches(std::string_view line) const;
  // Sets `found` to the positions of those that match, in order.
  void match(std::string_view line, std::vector<int>& found) const;

 private:
  struct Compiled;

  const Compiled* compiled_;  // Never freed, like a pattern.
};

}  // namespace grinder
