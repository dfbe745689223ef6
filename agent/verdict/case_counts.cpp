#include "agent/verdict/case_counts.hpp"

#include <algorithm>
#include <memory_resource>
#include <unordered_map>

#include "schema/reports/pattern.hpp"

namespace grinder {
namespace {

bool holds_report(const ReportFile& file) {
  return file.report.flaw != Flaw::blank && file.report.flaw != Flaw::not_a_report;
}

template <class Counts>
void add(Counts& counts, CaseResult result, size_t times = 1) {
  (result == CaseResult::failed    ? counts.failed
   : result == CaseResult::skipped ? counts.skipped
                                   : counts.passed) += static_cast<int64_t>(times);
}

// Nothing if there are too many: a part of the cases would give wrong counts for the rest.
std::optional<std::vector<CaseCounts>> merged_cases(const std::vector<ReportFile>& reports) {
  size_t reported = 0;
  for (const ReportFile& file : reports) {
    if (file.report.cases_left_out() > 0) return std::nullopt;
    reported += file.report.cases.size();
  }
  // With room for all, the names stay where they are, and the index can point at them.
  std::vector<CaseCounts> cases;
  cases.reserve(std::min(reported, max_cases_per_run));
  std::pmr::monotonic_buffer_resource arena;
  std::pmr::unordered_map<std::string_view, CaseCounts*> index(cases.capacity(), &arena);
  for (const ReportFile& file : reports) {
    for (const TestCase& test : file.report.cases) {
      std::string name = qualified_name(file.report, test);
      auto entry = index.find(name);
      if (entry == index.end()) {
        if (cases.size() == max_cases_per_run) return std::nullopt;
        CaseCounts& added = cases.emplace_back(CaseCounts{.name = std::move(name)});
        entry = index.emplace(added.name, &added).first;
      }
      CaseCounts& counts = *entry->second;
      add(counts, counted_result(test));
      if (test.result == CaseResult::retried) ++counts.retried;
    }
  }
  return cases;
}

}  // namespace

bool must_be_report(const ReportFile& file) {
  return file.named || holds_report(file) || file.name.ends_with(".tap");
}

CaseResult counted_result(const TestCase& test) {
  // TKG calls a target failed when the jtreg inside it selected no test, or could not start.
  static const Pattern ran_nothing{
      R"(^ +Test results: no tests selected\n(?:.*\n){1,4} +\S+_FAILED$)"
      R"(|^ +Error: (?:Cannot find file: |Not a test or directory|failed to get JDK properties|Unexpected exception occurred!))"
      R"((?s:.*)^ +\S+_\d+_FAILED$)"};
  static const Pattern ran_tests{
      R"(Test results: (?:passed|failed|error)|A fatal error has been detected|Unhandled exception)"};
  const bool hollow =
      test.result == CaseResult::failed && ran_nothing.found_in(test.detail) && !ran_tests.found_in(test.detail);
  return hollow ? CaseResult::skipped : test.result;
}

void count_cases(const std::vector<ReportFile>& reports, Judgement& judgement) {
  for (const ReportFile& file : reports) {
    if (file.report.flaw == Flaw::blank && !must_be_report(file)) {
      judgement.warnings.emplace_back("An empty .xml file in GRINDER_OUT was ignored. Name reports with --report.");
    }
    if (!holds_report(file)) continue;
    TestCounts& tests = judgement.tests ? *judgement.tests : judgement.tests.emplace();
    for (size_t result = 0; result < file.report.left_out.size(); ++result)
      add(tests, static_cast<CaseResult>(result), file.report.left_out.at(result));
    for (const TestCase& test : file.report.cases) {
      const CaseResult result = counted_result(test);
      add(tests, result);
      if (result == CaseResult::failed && tests.failed_names.size() < max_failed_names) {
        tests.failed_names.push_back(test.name);
      }
    }
  }
  if (!judgement.tests) return;
  if (auto cases = merged_cases(reports)) {
    judgement.cases = std::move(*cases);
  } else {
    judgement.warnings.push_back("A run reported more than " + count_of(max_cases_per_run, "test case") +
                                 ", so its cases are not counted one by one.");
  }
}

}  // namespace grinder
