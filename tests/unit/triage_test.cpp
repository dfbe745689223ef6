#include <gtest/gtest.h>

#include "coordinator/builds/results.hpp"
#include "coordinator/triage/reported_failure.hpp"

namespace grinder {
namespace {

bool title_fits(const std::string& title, std::string_view report, bool is_same_commit = true) {
  return fits_report({"signature", title}, reported_failure(report), is_same_commit);
}

TEST(ReportedFailures, ARunFitsAReportByItsWordsAndItsLine) {
  const std::string title = "KeyError in load (cache.py:7): no key N in <path>";
  const std::string report = "  File \"/ci/cache.py\", line 7, in load\nKeyError: no key 41 in /tmp/a1/b";
  EXPECT_TRUE(title_fits(title, report));
  EXPECT_FALSE(title_fits("ValueError in load (cache.py:7): no key N in <path>", report));
  EXPECT_FALSE(title_fits("KeyError in load (cache.py:7): the cache is closed", report));
  EXPECT_FALSE(title_fits("KeyError in load (cache.py:9): no key N in <path>", report));
  EXPECT_TRUE(title_fits("KeyError in load (cache.py:9): no key N in <path>", report, false));
  EXPECT_TRUE(title_fits(title, ""));
}

TEST(ReportedFailures, AComparisonOfGoogleTestFitsThoughItsTitleRewordsIt) {
  const std::string report = "t.cc:5\nExpected equality of these values:\n  total()\n    Which is: 4\n  3";
  EXPECT_TRUE(title_fits("Shop.Pays: failure at t.cc:5: expected total() == N", report));
  EXPECT_FALSE(title_fits("Shop.Pays: failure at t.cc:5: expected stock() == N", report));
}

TEST(ReportedFailures, AMessageThatSaysLittleNeedsTheSameLine) {
  const ReportedFailure report = reported_failure("t.py:10: assert 1 == 2");
  EXPECT_TRUE(are_reports_alike("assert 1 == 2", report, "assert 3 == 4", "t.py:10: assert 3 == 4"));
  EXPECT_FALSE(are_reports_alike("assert 1 == 2", report, "assert 1 == 2", "t.py:30: assert 1 == 2"));
  EXPECT_TRUE(are_reports_alike("socket 7 timed out", report, "socket 8 timed out", "t.py:30"));
}

TEST(ReportedFailures, ARunnersOpeningLinesAreNotTheMessage) {
  const auto message_of = [](const std::string& report) {
    return read_results({{"r", report}}, false).failures.begin()->second.message;
  };
  const auto junit = [](const std::string& message, const std::string& text) {
    return "<testsuite><testcase name='a'><failure message='" + message + "'>" + text +
           "</failure></testcase></testsuite>";
  };
  EXPECT_EQ(message_of(junit("Failed", "=== RUN   TestA\n    a_test.go:10: socket closed\n--- FAIL: TestA (0.00s)")),
            "a_test.go:10: socket closed");
  EXPECT_EQ(message_of("1..1\nnot ok 1 - a\n  ---\n  duration_ms: 2.4\n  error: |-\n    Expected equal:\n\n    4 !== "
                       "3\n  code: x\n  ...\n"),
            "Expected equal: 4 !== 3");
}

}  // namespace
}  // namespace grinder
