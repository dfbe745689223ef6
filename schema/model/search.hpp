#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "schema/base/field.hpp"

namespace grinder {

inline constexpr int64_t default_search_runs = 10'000;
inline constexpr size_t max_candidates = 10'000;
// If nothing has changed, the chance that so many pairs all favour the new build is 0.8%.
inline constexpr int64_t pairs_for_a_fix = 7;

// The "search" field of a spec: what makes a grind a verify, bisect or narrow.
struct Search {
  enum class Kind : uint8_t { none, verify, bisect, narrow };

  Kind kind = Kind::none;
  std::string group;  // The signature to hold to, or a start of it.
  std::string title;  // That group's, if it was seen in another build, where its signature may have been another.

  // bisect: the candidates, oldest first. narrow: the file's lines.
  Strings values;
  // narrow: the values are the cases that ran before the spec's own, in order. Each run is preceded by some of them.
  bool over_cases = false;
  bool finds_pass = false;  // narrow over cases: the case fails alone, and the question is what it needs to pass.
  bool finds_fix = false;   // The oldest candidate fails, and not the newest.
  bool over_commits = false;
  std::string good;
  std::string bad;
  std::string base;  // The commit at the older end, which comes before the values. The first release did not run it.

  // verify: worked out by the coordinator from the baseline.
  int64_t baseline = 0;
  int64_t baseline_failures = 0;
  int64_t baseline_runs = 0;
  int64_t episodes = 0;  // What the baseline's failures count as. Fewer than those if they came in bursts.
  int64_t needed_runs = 0;
  std::optional<int64_t> patience;  // It gives up after this many rounds in a row in which the control did not fail.
  std::optional<double> below;
  std::string variant;  // Of the baseline.
  Strings signatures;
  Strings titles;                             // Of those signatures. The first release did not store them.
  std::optional<std::vector<int64_t>> seeds;  // Those that failed, for its first rounds. Not set by the first release.
  std::map<std::string, int64_t> shares;      // Runs by agent.

  bool chooses_runs() const { return kind == Kind::bisect || kind == Kind::narrow; }
  int64_t replayed_rounds() const { return seeds ? std::ssize(*seeds) : 0; }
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
