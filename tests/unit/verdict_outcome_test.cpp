#include <gtest/gtest.h>

#include <csignal>

#include "schema/base/json.hpp"
#include "tests/unit/support.hpp"
#include "tests/unit/verdict_support.hpp"

namespace grinder {
namespace {

using test::judge_with_report;
using test::run_of;

std::string in_words(const Judgement& judgement) {
  EXPECT_EQ(judgement.signature.size(), is_failure(judgement.outcome) ? 16U : 0U);
  // Each runner's advice is its own.
  const std::string reason = judgement.reason.substr(0, judgement.reason.find("; check "));
  return std::string(name_of(judgement.outcome)) + (reason.empty() ? "" : ": " + reason);
}

// The output of several runners, one after another.
std::string logs(const std::string& names) {
  std::string log;
  for (const std::string_view name : split(names, ' ')) {
    if (!name.empty()) log += read_file(test::fixture("logs/" + std::string(name) + ".log"));
  }
  return log;
}

TEST(Outcome, FollowsStatusAndRunner) {
  const struct {
    int status;
    const char* logs;
    const char* expected;
  } table[] = {
      {0, "", "pass"},
      {3, "", "fail: exit 3"},
      {-SIGSEGV, "", "crash: killed by SIGSEGV"},
      {126, "", "error: exit 126: a program could not be executed"},
      {127, "", "error: exit 127: a program or library was not found"},
      {0, "failures/asan-overflow.1", "fail: a sanitizer or Valgrind found an error"},
      {0, "failures/helgrind-race.1", "fail: a sanitizer or Valgrind found an error"},
      {0, "failures/gtest-exits.1", "fail: exit 0 before GoogleTest had finished"},
      {0, "runners/pytest-exit", "fail: exit 0 before pytest had finished"},

      {0, "runners/gtest-none", "empty: GoogleTest ran no test"},
      {0, "runners/gtest-skips", "empty: GoogleTest ran no test"},
      {5, "runners/pytest-none", "empty: pytest ran no test"},
      {0, "runners/pytest-skips", "empty: pytest ran no test"},
      {8, "runners/ctest-none", "empty: ctest ran no test"},
      {0, "runners/ctest-skips", "empty: ctest ran no test"},
      {0, "runners/go-none", "empty: go test ran no test"},
      {0, "runners/go-skips", "empty: go test ran no test"},
      {0, "runners/go-cached", "empty: go test printed cached results instead of running; add -count=1"},
      {0, "runners/cargo-none", "empty: cargo test ran no test"},
      {0, "runners/cargo-skips", "empty: cargo test ran no test"},

      // One part ran nothing, and another ran tests.
      {0, "runners/go-ok", "pass"},
      {0, "runners/go-skips runners/go-ok", "pass"},
      {0, "runners/cargo-ok", "pass"},
      {0, "runners/gtest-none runners/ctest-ok", "pass"},
      {0, "runners/gtest-ok runners/gtest-none", "pass"},
      {0, "runners/pytest-none runners/pytest-ok", "pass"},

      // Running nothing excuses no other failure.
      {1, "runners/gtest-none", "fail: exit 1"},
      {1, "runners/pytest-none", "fail: exit 1"},
      {5, "failures/pytest-sum.1 runners/pytest-none", "fail: exit 5"},
      {8, "runners/ctest-absent failures/ctest-sums.1", "fail: exit 8"},
      {1, "runners/java-flag failures/java-price.1", "fail: exit 1"},
      {-SIGKILL, "runners/gtest-none", "crash: killed by SIGKILL"},

      {4, "runners/pytest-usage",
       "error: pytest could not start: ERROR: usage: __main__.py [options] [file_or_dir] "
       "[file_or_dir] [...]"},
      {8, "runners/ctest-absent", "error: ctest could not start: Unable to find executable: /nonexistent/absent"},
      {1, "runners/java-flag", "error: the JVM could not start: Unrecognized option: -Xjit:count=0"},
  };
  for (const auto& [status, names, expected] : table) {
    EXPECT_EQ(in_words(judge(run_of(status, logs(names)))), expected) << names;
  }
}

TEST(Outcome, SeesThroughWrappers) {
  const std::string under_make = logs("runners/pytest-none") + "make: *** [Makefile:2: check] Error 5\n";
  EXPECT_EQ(in_words(judge(run_of(2, under_make))), "empty: pytest ran no test");
  EXPECT_EQ(in_words(judge(run_of(0,
                                  "    Start 1: cart\n1: [  PASSED  ] 0 tests.\n"
                                  "1/1 Test #1: cart ....   Passed    0.00 sec\n"))),
            "empty: GoogleTest ran no test");
}

TEST(Outcome, AnEmptyRunSaysWhatToChange) {
  EXPECT_EQ(judge(run_of(0, logs("runners/gtest-none"))).reason,
            "GoogleTest ran no test; check --gtest_filter, and why tests are skipped or disabled");
}

TEST(Outcome, AJvmCrashFailsUnlessARunnerThenReportsAPass) {
  const std::string crash = logs("failures/java-crash.1");
  EXPECT_EQ(in_words(judge(run_of(0, crash + "PASSED\n"))), "fail: exit 0, but a JVM crashed");
  EXPECT_EQ(in_words(judge(run_of(0, "Test results: passed: 1\n" + crash))), "fail: exit 0, but a JVM crashed");
  EXPECT_EQ(in_words(judge(run_of(0, crash + "Test results: passed: 1\n"))), "pass");
  EXPECT_EQ(in_words(judge_with_report(0, crash, "1..1\nok\n")), "pass");
  Evidence silent = run_of(0, "");
  silent.crash_files = {crash};
  EXPECT_EQ(judge(silent).title, "JVM crash: SIGSEGV in Unsafe_PutInt");
}

TEST(Outcome, OnlyARefusedFlagKeepsAJvmFromStartingWithoutFailing) {
  const std::string ending = "Error: Could not create the Java Virtual Machine.\n";
  EXPECT_EQ(judge(run_of(1, "Invalid maximum heap size: -Xmx1q\n" + ending)).outcome, Outcome::error);
  EXPECT_EQ(
      judge(run_of(1, "Error occurred during initialization of VM\nCould not reserve enough space\n" + ending)).title,
      "JVM failed to start: Could not reserve enough space");
}

TEST(Outcome, ARetryInAReportFailsUnlessItIsAllowed) {
  Evidence evidence = run_of(0, "");
  evidence.reports.push_back(
      {"a.xml", read_report(R"(<testcase classname="A" name="b"><flakyFailure message="7 left"/></testcase>)"), true});
  const Judgement strict = judge(evidence);
  EXPECT_EQ(in_words(strict), "fail: A.b passed only on a retry; --allow-retries counts that as a pass");
  EXPECT_EQ(strict.message, "7 left");
  EXPECT_EQ(std::pair(strict.cases.at(0).passed, strict.cases.at(0).retried), std::pair(1L, 1L));
  evidence.allows_retries = true;
  EXPECT_EQ(in_words(judge(evidence)), "pass");
}

TEST(Outcome, ReportsMayHoldNulsAndOtherReports) {
  using namespace std::string_view_literals;
  EXPECT_EQ(
      in_words(judge_with_report(0, "", "<testsuite><testcase><system-out>a\0b</system-out></testcase></testsuite>"sv)),
      "pass");
  EXPECT_EQ(in_words(judge_with_report(0, "", "1..1\nok\n  ---\n  raw: |\n    ...\n    Bail out!\n  ...\n")), "pass");
}

TEST(Outcome, WarnsWhenAPassMentionsFailedTests) {
  const Judgement judgement = judge(run_of(0, logs("failures/gtest-sums.1")));
  EXPECT_EQ(judgement.outcome, Outcome::pass);
  EXPECT_EQ(judgement.warnings.size(), 1U);
}

TEST(Outcome, ALimitComesBeforeTheSignalThatEnforcedIt) {
  Evidence evidence = run_of(-SIGKILL, "");
  evidence.limit = Limit::silence;
  evidence.limit_seconds = 1.5;
  EXPECT_EQ(in_words(judge(evidence)), "timeout: silent for 1.5 s");
}

TEST(Outcome, FollowsOutputPatterns) {
  const OutputPatterns patterns({"^LOST"}, {"^checked"});
  EXPECT_EQ(in_words(judge(run_of(0, "checked\n", patterns))), "pass");
  EXPECT_EQ(in_words(judge(run_of(0, "LOST 3\n", patterns))), "fail: output matches --fail-on ^LOST");
  EXPECT_EQ(in_words(judge(run_of(0, "", patterns))), "empty: no output matches --require ^checked");
  EXPECT_EQ(in_words(judge(run_of(1, "", patterns))), "fail: exit 1");
}

TEST(Outcome, FollowsReports) {
  const struct {
    int status;
    const char* logs;
    const char* report;
    const char* expected;
  } table[] = {
      {0, "", "1..1\nok\n", "pass"},
      {1, "", "1..1\nok\n", "fail: exit 1"},
      {0, "", "1..1\nnot ok\n", "fail: 1 test failed"},
      {0, "", "1..2\nok\n", "fail: report planned 2 tests but has 1"},
      {0, "", "<testsuite><testcase/>", "fail: report is cut short"},
      {0, "", "<testsuite><testcase><error/></testcase><a b></testsuite>", "fail: 1 test failed"},
      {0, "", "", "error: report is empty"},
      {0, "", "<config/>", "error: report is neither JUnit XML nor TAP"},
      {1, "", "", "fail: exit 1"},
      {0, "", "<testsuites/>", "empty: the report has no test"},
      {0, "", "1..1\nok # SKIP\n", "empty: every test was skipped"},
      {1, "", "1..1\nok # SKIP\n", "fail: exit 1"},
      {5, "runners/pytest-none", "<testsuites/>", "empty: pytest ran no test"},
      {0, "runners/gtest-none", "1..1\nok\n", "pass"},
      {0, "runners/gtest-ok runners/gtest-none", "<testsuites/>", "pass"},
      {0, "runners/ctest-ok", "<testsuites/>", "empty: the report has no test"},
  };
  for (const auto& [status, names, report, expected] : table) {
    EXPECT_EQ(in_words(judge_with_report(status, logs(names), report)), expected) << report;
  }
}

TEST(Outcome, AMissingReportIsNoPassButOtherXmlIsIgnored) {
  Evidence evidence = run_of(0, "");
  evidence.reports.push_back({"settings.xml", read_report("<config/>"), false});
  EXPECT_EQ(in_words(judge(evidence)), "pass");
  EXPECT_FALSE(judge(evidence).tests);
  evidence.reports.push_back({"all.tap", read_report("nothing"), false});
  EXPECT_EQ(in_words(judge(evidence)), "error: all.tap is neither JUnit XML nor TAP");
  evidence.report_problems = {"no report matches out/*.xml"};
  EXPECT_EQ(in_words(judge(evidence)), "error: no report matches out/*.xml");
}

TEST(Cases, AreQualifiedAndMerged) {
  Evidence evidence = run_of(1, "");
  const Report shop = read_report(read_file(test::fixture("reports/shop.xml")));
  evidence.reports = {{"a.xml", shop, true}, {"b.xml", shop, true}, {"c.tap", read_report("1..1\nok\n"), true}};
  const Judgement judgement = judge(evidence);
  Strings rows;
  for (const CaseCounts& counts : judgement.cases) {
    rows.push_back(counts.name + " ");
    for (const int64_t n : {counts.passed, counts.failed, counts.skipped, counts.retried})
      rows.back() += with_commas(n);
  }
  EXPECT_EQ(rows, (Strings{"Cart.opens 2000", "Cart.sums café & tea 0200", "Cart.pays 2002", "shop.ships 0020",
                           "test 1 1000"}));
  EXPECT_EQ(judgement.tests->passed, 5);
  EXPECT_EQ(judgement.tests->failed_names, Strings(2, "sums café & tea"));
}

TEST(Cases, ARepeatedNameDoesNotCountTowardsTheCap) {
  Evidence evidence = run_of(0, "");
  const Report full{.cases = std::vector<TestCase>(max_cases_per_run)};
  evidence.reports = {{"a.tap", full, true}, {"b.tap", full, true}};
  const Judgement judgement = judge(evidence);
  ASSERT_EQ(judgement.cases.size(), max_cases_per_run);
  EXPECT_EQ(judgement.cases.front().passed, 2);
  EXPECT_EQ(judgement.cases.back().passed, 2);
}

TEST(Cases, AHugeReportIsCountedAndStillNamesALateFailure) {
  std::string stream = "1..300001\n";
  for (int test = 0; test < 300'000; ++test) stream += "ok\n";
  Evidence evidence = run_of(0, "");
  evidence.reports.push_back({"big.tap", read_report(stream + "not ok\n"), true});
  EXPECT_EQ(evidence.reports[0].report.cases.size(), 200'001);
  const Judgement judgement = judge(evidence);
  EXPECT_EQ(judgement.outcome, Outcome::fail);
  EXPECT_EQ(judgement.tests->passed, 300'000);
  EXPECT_TRUE(judgement.title.starts_with("test_300001")) << judgement.title;
}

TEST(Cases, PastTheCapOnlyTotalsAreKept) {
  Evidence evidence = run_of(1, "");
  evidence.reports.push_back({"big.tap", {}, true});
  std::vector<TestCase>& cases = evidence.reports[0].report.cases;
  cases.resize(max_cases_per_run + 1);
  for (size_t i = 0; i <= max_failed_names; ++i) cases[i].result = CaseResult::failed;
  const Judgement judgement = judge(evidence);
  EXPECT_TRUE(judgement.cases.empty());
  EXPECT_EQ(judgement.warnings.size(), 1U);
  EXPECT_EQ(judgement.tests->failed, max_failed_names + 1);
  EXPECT_EQ(judgement.tests->failed_names.size(), max_failed_names);
}

class OutcomeCorpus : public testing::Test {
 protected:
  void SetUp() override {
    if (!path_exists(test::corpus("expected.json"))) GTEST_SKIP() << "GRINDER_CORPUS names no such corpus";
  }
  static std::string file(const std::string& name) { return read_file(test::corpus(name)); }
};

TEST_F(OutcomeCorpus, CountsMatchTheReferenceReaders) {
  const Json all = Json::parse(file("expected.json"));
  ASSERT_FALSE(all.members().empty());
  for (const auto& [name, expected] : all.members()) {
    SCOPED_TRACE(name);
    Evidence evidence = run_of(0, "");
    evidence.reports.push_back({"report", read_report(file(name)), true});
    evidence.allows_retries = true;
    const Judgement judgement = judge(evidence);
    ASSERT_TRUE(judgement.tests);
    EXPECT_EQ(judgement.tests->passed, expected["passed"].integer());
    EXPECT_EQ(judgement.tests->failed, expected["failed"].integer());
    EXPECT_EQ(judgement.tests->skipped, expected["skipped"].integer());
    EXPECT_EQ(Json(judgement.tests->failed_names).dump(), expected["failed_names"].dump());
    const char* when_ok = expected["passed"].integer() > 0 ? "pass" : "empty";
    EXPECT_EQ(name_of(judgement.outcome), expected["ok"].flag() ? when_ok : "fail");
  }
}

TEST_F(OutcomeCorpus, MisleadingReportsDoNotPass) {
  const std::pair<std::string, int> table[] = {{"suite-level-error", 0},
                                               {"truncated", 0},
                                               {"gtest-repeat", 1},
                                               {"gtest-suite-setup-failed", 1},
                                               {"ctest-missing-exe", 8}};
  for (const auto& [name, status] : table) {
    EXPECT_EQ(name_of(judge_with_report(status, "", file("unscored/" + name + ".xml")).outcome), "fail") << name;
  }
}

TEST_F(OutcomeCorpus, JtregAndTkgWithAndWithoutReports) {
  const struct {
    std::string run;
    int status;
    const char* report;
    const char* expected;
  } table[] = {
      {"jtreg/pass", 0, "/Pass.jtr.xml", "pass"},
      {"jtreg/fail", 2, "/Fail.jtr.xml", "fail"},
      {"jtreg/crash", 2, "/Crash.jtr.xml", "fail"},
      {"jtreg/timeout", 3, "/Slow.jtr.xml", "fail"},
      {"jtreg/mixed", 3, "/Fail.jtr.xml", "fail"},
      {"jtreg/filtered", 1, nullptr, "empty"},
      {"jtreg/missing", 5, nullptr, "error"},
      {"jtreg/badjvmflag", 5, nullptr, "error"},
      {"tkg/pass", 0, ".tap", "pass"},
      {"tkg/fail", 2, ".tap", "fail"},
      {"tkg/all", 2, ".tap", "fail"},
      {"tkg/iter", 2, ".tap", "fail"},
      {"tkg/jtreg_fail", 2, ".tap", "fail"},
      {"tkg/skipped", 0, ".tap", "empty"},
      {"tkg/disabled", 0, ".tap", "empty"},
      {"tkg/jtreg_filtered", 2, ".tap", "empty"},
      {"tkg/typo", 2, nullptr, "empty"},
  };
  for (const auto& [run, status, report, expected] : table) {
    const std::string log = file(run + ".console.txt");
    Evidence evidence = run_of(status, log);
    EXPECT_EQ(name_of(judge(evidence).outcome), expected) << run;
    if (report == nullptr) {
      evidence.report_problems = {"no report matches *.xml"};
    } else {
      evidence.reports.push_back({run, read_report(file(run + report)), true});
    }
    EXPECT_EQ(name_of(judge(evidence).outcome), expected) << run << " with --report";
  }
}

}  // namespace
}  // namespace grinder
