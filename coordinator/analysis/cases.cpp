#include "coordinator/analysis/cases.hpp"

#include <algorithm>
#include <cmath>
#include <unordered_map>

namespace grinder {
namespace {

int64_t troubles_of(const CaseSummary& test) {
  return test.counts.failed + test.counts.retried;
}

// Of equals, the baseline stands for the case.
auto badness_of(const CaseSummary& test) {
  return std::tuple(class_of(test.counts), -troubles_of(test), test.variant);
}

}  // namespace

Tally tally_of(const CaseCounts& counts, bool allows_retries) {
  const int64_t retried = allows_retries ? 0 : counts.retried;
  Tally tally;
  tally[Outcome::pass] = counts.passed - retried;
  tally[Outcome::fail] = counts.failed + retried;
  tally[Outcome::empty] = counts.skipped;
  return tally;
}

CaseClass class_of(const CaseCounts& counts) {
  if (counts.failed + counts.retried > 0) return counts.passed > 0 ? CaseClass::flaky : CaseClass::broken;
  return counts.passed > 0 ? CaseClass::passed : CaseClass::skipped;
}

std::vector<CaseSummary> ranked_cases(std::vector<CaseSummary> cases) {
  const auto by_name = [](const CaseSummary& a, const CaseSummary& b) {
    const int order = a.counts.name.compare(b.counts.name);
    return order != 0 ? order < 0 : badness_of(a) < badness_of(b);
  };
  if (!std::is_sorted(cases.begin(), cases.end(), by_name)) std::sort(cases.begin(), cases.end(), by_name);
  const auto is_same = [](const CaseSummary& a, const CaseSummary& b) { return a.counts.name == b.counts.name; };
  cases.erase(std::unique(cases.begin(), cases.end(), is_same), cases.end());
  const auto rank = [](const CaseSummary& test) {
    const CaseClass kind = class_of(test.counts);
    return std::tuple(kind, -troubles_of(test), kind == CaseClass::flaky ? test.fingerprint : 0);
  };
  // Most cases pass, and those are in order already.
  const auto others =
      std::stable_partition(cases.begin(), cases.end(), [](const CaseSummary& test) { return troubles_of(test) > 0; });
  std::stable_sort(cases.begin(), others,
                   [&](const CaseSummary& a, const CaseSummary& b) { return rank(a) < rank(b); });
  std::stable_partition(others, cases.end(), [](const CaseSummary& test) { return test.counts.passed > 0; });
  return cases;
}

bool fail_together(const CaseSummary& one, const CaseSummary& other) {
  return one.fingerprint != 0 && one.fingerprint == other.fingerprint && troubles_of(one) > 1 &&
         troubles_of(one) == troubles_of(other) && class_of(one.counts) == CaseClass::flaky &&
         class_of(other.counts) == CaseClass::flaky;
}

CaseOverview overview_of(const std::vector<CaseSummary>& ranked) {
  CaseOverview overview;
  for (const CaseSummary& test : ranked) {
    const CaseClass kind = class_of(test.counts);
    ++overview.counts.at(static_cast<size_t>(kind));
    if (kind == CaseClass::passed)
      overview.fewest_passes = std::min(test.counts.passed, overview.fewest_passes.value_or(INT64_MAX));
    if (&test != ranked.data() && fail_together(test, ranked[0])) ++overview.with_worst;
  }
  if (!ranked.empty()) overview.worst = ranked[0];
  return overview;
}

GrindFacts judged_by(GrindFacts grind, const CaseFacts& test) {
  grind.spec = load_spec(grind.spec.given.set("case", test.name));
  grind.is_seen_by_case = true;
  grind.cells.clear();
  for (const Cell<CaseCounts>& cell : test.cells)
    grind.cells.push_back({cell.variant, cell.machine, tally_of(cell.counts, grind.spec.allow_retries)});
  grind.groups = grind.total().failures() > 0 ? test.groups : std::vector<FailureGroup>();
  grind.group_count = std::ssize(grind.groups);
  grind.first_failure = grind.total().failures() > 0 ? test.example : std::nullopt;
  // These are of whole runs.
  grind.late_failures = 0;
  grind.ahead.clear();
  grind.unfinished.clear();
  grind.sequences.clear();
  grind.disturbed.clear();
  grind.cases.clear();
  grind.case_overview = {};
  return grind;
}

// A polluter comes before the case in every failing run and in no passing one. The case's forerunner does the reverse.
// Where neither or both are seen, there may be several, and then the case's usual place tells.
bool seems_to_need_a_forerunner(const std::vector<Predecessors>& runs) {
  std::array<int64_t, 2> counts{};
  std::unordered_map<std::string_view, std::array<int64_t, 2>> seen;
  for (const Predecessors& run : runs) {
    ++counts.at(run.failed ? 1 : 0);
    for (const std::string& name : run.names) ++seen[name].at(run.failed ? 1 : 0);
  }
  const auto& [passes, failures] = counts;
  // Among many cases and few runs, some case fits the pattern by chance.
  const bool are_enough = static_cast<double>(runs.size()) >= std::log2(static_cast<double>(seen.size() + 1)) + 7;
  if (passes == 0 || failures == 0 || !are_enough) return false;
  const auto has = [&](std::array<int64_t, 2> pattern) {
    return std::any_of(seen.begin(), seen.end(), [&](const auto& entry) { return entry.second == pattern; });
  };
  return has({passes, 0}) && !has({0, failures});
}

}  // namespace grinder
