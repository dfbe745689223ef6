#include "coordinator/search/bisection_findings.hpp"

#include <algorithm>
#include <numeric>
#include <tuple>

namespace grinder {
namespace {

constexpr size_t candidates_listed = 20;

// `chances` are by the row's own positions.
Json listed_candidates(const CandidateRow& row, const std::vector<double>& chances, bool newest_first) {
  // Of those that are all but ruled out, the ones that were run are the evidence.
  std::vector<std::tuple<double, int64_t, double, size_t>> ranked;
  for (size_t index = 0; index <= row.last(); ++index)
    ranked.emplace_back(chances[index] < 0.005 ? 0 : chances[index],
                        row.trials(index).runs + (row.was_tried(index) ? 1 : 0), chances[index], index);
  const auto end = ranked.begin() + std::min<ptrdiff_t>(std::ssize(ranked), candidates_listed);
  std::partial_sort(ranked.begin(), end, ranked.end(), std::greater());
  std::vector<size_t> listed;
  std::transform(ranked.begin(), end, std::back_inserter(listed), [](const auto& entry) { return std::get<3>(entry); });
  std::sort(listed.begin(), listed.end());
  if (newest_first) std::reverse(listed.begin(), listed.end());
  Json candidates = Json::array();
  for (const size_t index : listed) {
    const Trials trials = row.trials(index);
    candidates.push(Json::object({{"value", row.value(index)},
                                  {"probability", chances[index]},
                                  {"failures", trials.failures},
                                  {"runs", trials.runs},
                                  {"lacks_test", row.lacks_the_test(index)}}));
  }
  return candidates;
}

}  // namespace

void add_candidates(Json& findings, const Search& search, const CandidateRow& row, const CandidateRow::Stretch& range) {
  const auto position = [&](size_t step) {
    const size_t in_history = search.finds_fix ? row.last() + 1 - std::max<size_t>(step, 1) : step;
    return static_cast<int64_t>(in_history) - (search.base.empty() ? 0 : 1);
  };
  std::vector<double> chances = row.chances();
  if (search.finds_fix) {
    chances.erase(chances.begin());
    chances.push_back(0);
  }
  Strings skipped;
  int64_t without_test = 0;
  for (size_t index = 0; index <= row.last(); ++index) {
    if (row.is_testable(index)) continue;
    skipped.push_back(row.value(index));
    without_test += row.lacks_the_test(index) ? 1 : 0;
  }
  if (search.finds_fix) std::reverse(skipped.begin(), skipped.end());
  findings.set("first", std::min(position(range.first), position(range.last)))
      .set("last", std::max(position(range.first), position(range.last)))
      .set("confidence", std::min(1.0, range.chance))
      .set("reaches_good_end", row.starts_with_good_end() && range.first == 0)
      .set("skipped", skipped)
      .set("skipped_without_test", without_test)
      .set("candidates", listed_candidates(row, chances, search.finds_fix));
}

}  // namespace grinder
