#include "agent/verdict/run_cases.hpp"

#include <algorithm>
#include <memory_resource>
#include <unordered_map>
#include <unordered_set>

#include "agent/verdict/case_counts.hpp"
#include "agent/verdict/diagnosis.hpp"
#include "agent/verdict/signature.hpp"

namespace grinder {
namespace {

constexpr size_t max_signed_cases = 1000;

std::vector<RunCase> reported_cases(const Evidence& evidence) {
  std::vector<RunCase> cases;
  for (const ReportFile& file : evidence.reports) {
    for (const TestCase& test : file.report.finest_cases())
      cases.push_back({qualified_name(file.report, test), counted_result(test), test.detail});
  }
  return cases;
}

// The runner's own record of a case is the same with a report and without, so its signature comes from that.
void add_what_was_observed(RunCase& reported, const RunCase& observed) {
  if (reported.result == CaseResult::passed && observed.result == CaseResult::retried)
    reported.result = observed.result;
  if (observed.is_unfinished()) reported.result = CaseResult::failed;
  if (has_failed_a_try(reported.result) && !observed.detail.empty()) reported.detail = observed.detail;
  reported.record = observed.record;
}

std::vector<RunCase> merged(std::vector<RunCase> reported, const std::vector<RunCase>& observed) {
  struct Seen {
    size_t first = 0;
    const RunCase* telling = nullptr;
    bool is_reported = false;
  };
  std::unordered_map<std::string_view, Seen> seen;
  for (size_t place = 0; place < observed.size(); ++place) {
    Seen& entry = seen.try_emplace(observed[place].name, Seen{place, &observed[place]}).first->second;
    if (has_failed_a_try(observed[place].result) && !has_failed_a_try(entry.telling->result))
      entry.telling = &observed[place];
  }
  // A report that has other names for the same cases would count them twice.
  const auto has_same_name = [&](const RunCase& test) {
    return test.result == CaseResult::skipped || seen.contains(test.name);
  };
  if (!std::all_of(reported.begin(), reported.end(), has_same_name)) return reported;

  std::vector<std::vector<RunCase>> by_place(observed.size() + 1);
  for (RunCase& test : reported) {
    const auto entry = seen.find(test.name);
    if (entry != seen.end()) {
      entry->second.is_reported = true;
      add_what_was_observed(test, *entry->second.telling);
    }
    by_place[entry == seen.end() ? observed.size() : entry->second.first].push_back(std::move(test));
  }
  std::vector<RunCase> cases;
  for (size_t place = 0; place < by_place.size(); ++place) {
    if (place < observed.size() && !seen.at(observed[place].name).is_reported) cases.push_back(observed[place]);
    std::move(by_place[place].begin(), by_place[place].end(), std::back_inserter(cases));
  }
  return cases;
}

// Nothing if there are too many: a part of the cases would give wrong counts for the rest.
std::optional<std::vector<CaseCounts>> counted(const Evidence& evidence, const std::vector<RunCase>& cases) {
  const auto is_cut = [](const ReportFile& file) { return file.report.cases_left_out() > 0; };
  if (evidence.cases.is_cut || std::any_of(evidence.reports.begin(), evidence.reports.end(), is_cut))
    return std::nullopt;
  std::vector<CaseCounts> counts;
  std::pmr::monotonic_buffer_resource arena;
  std::pmr::unordered_map<std::string_view, size_t> places(std::min(cases.size(), max_cases_per_run), &arena);
  std::vector<const RunCase*> failures;
  for (const RunCase& test : cases) {
    const size_t place = places.try_emplace(test.name, counts.size()).first->second;
    if (place == max_cases_per_run) return std::nullopt;
    if (place == counts.size()) {
      counts.push_back({.name = test.name});
      failures.push_back(nullptr);
    }
    if (test.result == CaseResult::failed ? counts[place].failed == 0
                                          : has_failed_a_try(test.result) && !failures[place])
      failures[place] = &test;
    add_result(counts[place], test.result);
    if (test.result == CaseResult::retried) ++counts[place].retried;
  }
  size_t signed_cases = 0;
  for (size_t place = 0; place < counts.size() && signed_cases < max_signed_cases; ++place) {
    if (failures[place] == nullptr) continue;
    Judgement failure = failure_of_case(evidence, *failures[place]);
    counts[place].signature = std::move(failure.signature);
    counts[place].title = std::move(failure.title);
    // Each of these costs a pass over the whole log.
    signed_cases += failures[place]->is_unfinished() ? max_signed_cases / 50 : 1;
  }
  return counts;
}

Judgement failure_at_end_of_run(const Evidence& whole, const RunCase& test) {
  // A shell reports a child's fatal signal as 128 plus its number.
  const bool has_last_words = whole.signal || whole.limit != Limit::none || whole.exit_code.value_or(0) > 128;
  const Evidence own{.exit_code = whole.exit_code,
                     .signal = whole.signal,
                     .limit = whole.limit,
                     .limit_seconds = whole.limit_seconds,
                     .log = test.record->has_own_output ? test.detail
                            : has_last_words            ? whole.log
                                                        : "",
                     .stacks = whole.stacks,
                     .crash_files = whole.crash_files,
                     .runtime_stacks = whole.runtime_stacks,
                     .was_spinning = whole.was_spinning};
  Judgement judgement = how_it_was_killed(own).value_or(
      Judgement{.outcome = Outcome::fail, .reason = "exit " + std::to_string(own.exit_code.value_or(0))});
  judgement.reason += ", during " + test.name;
  Cause cause = diagnose(own, judgement.outcome);
  if (cause.site.empty() || !cause.test.empty()) cause.test = test.name;
  sign_as(cause, whole.run_specific, judgement);
  return judgement;
}

}  // namespace

std::vector<RunCase> cases_of(const Evidence& evidence) {
  if (evidence.question.only_listed) return {};
  std::vector<RunCase> observed;
  observed.reserve(evidence.cases.records.size());
  for (const CaseRecord& record : evidence.cases.records)
    observed.push_back({record.full_name(), record.result, record.detail, &record});
  std::vector<RunCase> cases = reported_cases(evidence);
  if (!observed.empty()) cases = cases.empty() ? std::move(observed) : merged(std::move(cases), observed);

  // Some runners call the cases that were not selected skipped.
  const CaseQuestion& question = evidence.question;
  if (question.selected.empty()) return cases;
  const std::unordered_set<std::string_view> selected(question.selected.begin(), question.selected.end());
  std::erase_if(cases, [&](const RunCase& test) {
    return test.result == CaseResult::skipped && !selected.contains(test.name) && !test.name.ends_with(question.name);
  });
  return cases;
}

void list_cases(const Evidence& evidence, const std::vector<RunCase>& cases, Judgement& judgement) {
  if (evidence.question.only_listed) judgement.tests.reset();
  if (cases.empty()) return;
  if (!judgement.tests) {
    TestCounts& tests = judgement.tests.emplace();
    for (const RunCase& test : cases) {
      add_result(tests, test.result);
      if (test.result == CaseResult::failed && tests.failed_names.size() < max_failed_names)
        tests.failed_names.push_back(test.record != nullptr ? test.record->name : test.name);
    }
  }
  if (auto counts = counted(evidence, cases)) {
    judgement.cases = std::move(*counts);
  } else {
    judgement.warnings.push_back("A run reported more than " + count_of(max_cases_per_run, "test case") +
                                 ", so its cases are not counted one by one.");
  }
}

Judgement failure_of_case(const Evidence& evidence, const RunCase& test) {
  if (test.is_unfinished()) return failure_at_end_of_run(evidence, test);
  Judgement judgement{.outcome = Outcome::fail, .reason = test.name + " failed"};
  if (test.result == CaseResult::retried)
    judgement.reason = test.name + " passed only on a retry; --allow-retries counts that as a pass";
  sign_as(diagnose_case(test.name, test.detail), evidence.run_specific, judgement);
  return judgement;
}

}  // namespace grinder
