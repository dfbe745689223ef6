#include "coordinator/text/candidates.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "coordinator/wording/numbers.hpp"

namespace grinder {
namespace {

Strings candidate_row(const Json& candidate, const Json& grind) {
  const Json::Array& skipped = grind["search"]["skipped"].items();
  const bool is_skipped = std::find(skipped.begin(), skipped.end(), candidate["value"]) != skipped.end();
  const bool is_commit = !grind["spec"]["search"]["good"].is_null();
  const std::string failed = candidate["lacks_test"].flag() ? "no such test"
                             : is_skipped                   ? "skipped"
                                          : k_of_n({candidate["failures"].integer(), candidate["runs"].integer()});
  return {is_commit ? short_hash(candidate["value"].text()) : candidate["value"].text(), failed,
          fmt::format("{:.1f}%", 100 * candidate["probability"].number()),
          shortened(candidate["commit"]["subject"].text(), 50)};
}

}  // namespace

bool mixes_candidates(const Json& grind) {
  return !grind["search"].is_null() && grind["spec"]["search"]["kind"].text() != "verify";
}

Section candidates_section(const Json& grind, size_t most_rows) {
  Json::Array candidates = grind["search"]["candidates"].items();
  std::erase_if(candidates, [](const Json& candidate) {
    return candidate["probability"].number() < 0.005 && candidate["runs"].integer() == 0 &&
           !candidate["lacks_test"].flag();
  });
  const bool finds_fix = grind["spec"]["search"]["find"].text() == "fix";
  Section section{
      "Candidates",
      {{"Candidate", "Failed", finds_fix ? "Chance of being the fix" : "Chance of being the first bad", ""}},
      "lrrl",
      {}};
  const auto is_less_likely = [](const Json& a, const Json& b) {
    return a["probability"].number() < b["probability"].number();
  };
  const auto likeliest =
      static_cast<size_t>(std::max_element(candidates.begin(), candidates.end(), is_less_likely) - candidates.begin());
  const size_t shown = std::min(most_rows, candidates.size());
  const size_t first = std::min(likeliest - std::min(likeliest, shown / 2), candidates.size() - shown);
  for (size_t index = first; index < first + shown; ++index)
    section.rows.push_back(candidate_row(candidates[index], grind));
  if (shown < candidates.size()) section.notes.push_back(fmt::format("and {} more", candidates.size() - shown));
  return section;
}

}  // namespace grinder
