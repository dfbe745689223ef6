#include "agent/verdict/case_counts.hpp"

#include "schema/reports/pattern.hpp"

namespace grinder {
namespace {

bool holds_report(const ReportFile& file) {
  return file.report.flaw != Flaw::blank && file.report.flaw != Flaw::not_a_report;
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
      add_result(tests, static_cast<CaseResult>(result), file.report.left_out.at(result));
    for (const TestCase& test : file.report.cases) {
      const CaseResult result = counted_result(test);
      add_result(tests, result);
      if (result == CaseResult::failed && tests.failed_names.size() < max_failed_names) {
        tests.failed_names.push_back(test.name);
      }
    }
  }
}

}  // namespace grinder
