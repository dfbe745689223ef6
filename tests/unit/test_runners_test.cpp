#include <gtest/gtest.h>

#include <set>

#include "agent/test_runners/reading.hpp"
#include "schema/base/json.hpp"
#include "tests/unit/recorded_runs.hpp"
#include "tests/unit/verdict_support.hpp"

namespace grinder {
namespace {

using test::RecordedRun;

struct JudgedRun {
  RecordedRun run;
  Judgement judgement;
};

const std::vector<JudgedRun>& judged_runs() {
  static const std::vector<JudgedRun> all = [] {
    std::vector<JudgedRun> judged;
    for (const RecordedRun& run : test::recorded_runs())
      judged.push_back({run, judge(test::run_of(run.status(), run.log))});
    return judged;
  }();
  return all;
}

bool holds(const std::string& text, std::string_view part) {
  return text.find(part) != std::string::npos;
}

TEST(RecordedRuns, EveryRunnerHasSome) {
  std::set<const Runner*> seen;
  for (const auto& [run, judgement] : judged_runs()) {
    for (const Runner* runner : test::run_of(0, run.log).output.runners.recognised()) seen.insert(runner);
  }
  for (const Runner* runner : all_runners()) EXPECT_TRUE(seen.contains(runner)) << runner->name;
}

TEST(RecordedRuns, HaveTheirOutcomes) {
  for (const auto& [run, judgement] : judged_runs()) {
    EXPECT_EQ(name_of(judgement.outcome), run["outcome"]) << run.name() << "\n" << judgement.reason;
    EXPECT_TRUE(judgement.outcome != Outcome::empty || holds(judgement.reason, "; "))
        << "no advice: " << judgement.reason;
  }
}

TEST(RecordedRuns, AllowingRetriesChangesOnlyThoseThatWereRetried) {
  for (const auto& [run, judgement] : judged_runs()) {
    Evidence evidence = test::run_of(run.status(), run.log);
    evidence.allows_retries = true;
    EXPECT_EQ(name_of(judge(evidence).outcome), run["retried"].empty() ? run["outcome"] : "pass") << run.name();
  }
}

TEST(RecordedRuns, AreNamedByTheirTestOrPlaceAndKeepTheirMessage) {
  for (const auto& [run, judgement] : judged_runs()) {
    const std::string names = run["names"];
    bool is_named = names.empty();
    for (const std::string_view name : split(names, '|')) is_named = is_named || holds(judgement.title, trimmed(name));
    EXPECT_TRUE(is_named) << run.name() << "\n" << judgement.title;
    EXPECT_TRUE(holds(judgement.message, run["message"])) << run.name() << "\n"
                                                          << judgement.message << "\nlacks " << run["message"];
  }
}

TEST(Pytest, AFailureIsTheSameWithAndWithoutTheFullDiffOfCi) {
  const auto judged = [](const std::string& ending) {
    const std::string log =
        "=== FAILURES ===\n___ test_x ___\n\n    def test_x():\n>       assert left == []\n"
        "E       assert [7] == []\nE         Left contains one more item: 7\n" +
        ending + "\ntest_x.py:5: AssertionError\n=== 1 failed in 0.05s ===\n";
    return judge(test::run_of(1, log));
  };
  const Judgement plain = judged("E         Use -v to get more diff\n");
  const Judgement in_ci = judged("E         Full diff:\nE         - []\nE         + [7]\n");
  EXPECT_EQ(plain.message, "assert [7] == [] Left contains one more item: 7");
  EXPECT_EQ(in_ci.message, plain.message);
  EXPECT_EQ(in_ci.signature, plain.signature);
}

TEST(RecordedRuns, EachBugIsOneGroup) {
  std::map<std::string, const Judgement*> first_of_bug;
  std::map<std::string, std::string> bug_of_signature;
  for (const auto& [run, judgement] : judged_runs()) {
    if (run["bug"].empty()) continue;
    const Judgement& first = *first_of_bug.emplace(run.file + run["bug"], &judgement).first->second;
    EXPECT_EQ(judgement.signature, first.signature) << run.name() << "\n" << judgement.title << "\n" << first.title;
    const std::string bug = run["bug"].substr(0, run["bug"].find('.'));
    EXPECT_EQ(bug_of_signature.emplace(run.file + judgement.signature, bug).first->second, bug) << run.name() << "\n"
                                                                                                << judgement.title;
  }
}

TEST(RecordedRuns, HaveTheFirstReleasesSignatureAsTheirAlias) {
  size_t compared = 0;
  for (const auto& [run, judgement] : judged_runs()) {
    if (run["alias"].empty()) continue;
    EXPECT_EQ(judgement.alias, run["alias"]) << run.name();
    ++compared;
  }
  EXPECT_GT(compared, 500U);
}

TEST(RecordedRuns, ReadTheSameBehindAPrefixAndWithOtherLineEnds) {
  const std::pair<std::string, std::string> frames[] = {
      {" [ERR] ", "\n"},    {"CL  stderr ", "\n"}, {"[2026-03-04T17:30:12.413Z] ", "\n"},
      {"17:30:12  ", "\n"}, {"tests-1  | ", "\n"}, {"", "\r\n"}};
  size_t turn = 0;
  for (const auto& [run, judgement] : judged_runs()) {
    const auto& [prefix, ending] = frames[turn++ % std::size(frames)];
    std::string log;
    for (std::string_view rest = run.log; !rest.empty();) log.append(prefix).append(take_line(rest)).append(ending);
    const Judgement framed = judge(test::run_of(run.status(), log));
    EXPECT_EQ(framed.outcome, judgement.outcome) << prefix << run.name();
    EXPECT_EQ(framed.title, judgement.title) << prefix << run.name();
  }
}

TEST(Runners, ListingTestsIsNotRunningThem) {
  for (const std::string command :
       {"./a --gtest_list_tests", "python3 -m pytest -q --co", "go test ./... -list .", "ctest -N",
        "cargo test -- --list", "npx jest --listTests", "./gradlew test --dry-run"}) {
    const auto words = split(command, ' ');
    EXPECT_TRUE(only_lists_tests({words.begin(), words.end()})) << command;
  }
  EXPECT_FALSE(only_lists_tests({"pytest", "--color=no", "--cov"}));
  EXPECT_FALSE(only_lists_tests({"./sort-test", "-N", "--list"}));
}

TEST(Runners, OrdinaryProgramsThatPrintLikeOneStillPass) {
  for (const char* log : {"running 3 tests\nall good\n", "    ✔ built\ndone\n", "....\nOK\n", "ok\n", "Time: 3.5\n",
                          ">> Failure condition was not found: [Output match: ASSERTION FAILED]\n"}) {
    EXPECT_EQ(judge(test::run_of(0, log)).outcome, Outcome::pass) << log;
  }
}

// These lines are imitated: the versions and options that print them are not among the recorded runs.
TEST(Runners, OtherVersionsAndRunners) {
  const struct {
    Outcome outcome;
    const char* log;
  } table[] = {
      {Outcome::pass, "> Task :app:hiltAggregateDepsDebugUnitTest UP-TO-DATE\n> Task :app:testDebugUnitTest\n"},
      {Outcome::empty, "> Task :app:hiltJavaCompileDebugUnitTest\n> Task :app:testDebugUnitTest NO-SOURCE\n"},
      {Outcome::empty, "> Task :testJava17 UP-TO-DATE\n"},
      {Outcome::pass, " Starting 2 tests across 1 binary\n Summary [ 0.1s] 3/3 stress run iterations: 3 passed\n"},
      {Outcome::fail,
       " Starting 2 tests across 1 binary\n Summary [ 0.1s] 3/3 stress run iterations: 2 passed, 1 failed\n"},
      {Outcome::pass, "test_a (t.A.test_a) ... hello\nok\nRan 1 test in 0.000s\n\nOK (skipped=1)\n"},
      {Outcome::pass, "PHPUnit 9.6.7 by its authors.\n\n.    [100%]\n1 passed in 0.01s\n"},
      {Outcome::pass, "1 passed in 0.01s\n    ✔ cleaned up\n"},
      {Outcome::pass, "ℹ pass 2\n▶ Cleaning up\n"},
      {Outcome::pass, "1..10\n"},
      {Outcome::fail, "[17] Books Suite - 2/2 specs ↺ [FLAKEY TEST - TOOK 2 ATTEMPTS TO PASS]\n"},
      {Outcome::empty, "[17] Books Suite - 0/2 specs SS SUCCESS! 1ms PASS\n"},
      {Outcome::pass,
       "[17] Books Suite - 0/2 specs SS SUCCESS! 1ms PASS\n[17] Shelf Suite - 1/1 specs • SUCCESS! 1ms PASS\n"},
      {Outcome::empty, "[INFO] Skipping plugin execution (cached): surefire:test\n"},
      {Outcome::empty, "[INFO] [core] Tests are skipped.\n"},
      {Outcome::fail, "[ERROR] Tests run: 1, Failures: 0, Errors: 1, Skipped: 0\n[INFO] BUILD SUCCESS\n"},
      {Outcome::fail, "=== 1 passed, 1 retried in 0.03s ===\n"},
      {Outcome::empty, "s      [100%]\n"},
      {Outcome::pass, "s.     [ 50%]\nss     [100%]\n"},
      {Outcome::empty, "Executed 1 out of 5 tests: 5 tests pass.\n"},
      {Outcome::empty, "web:test:unit: cache hit, replaying logs 1a\n"},
      {Outcome::fail, "Assertion failed at /omr/Node.cpp:123: x\nVMState: 0x0005ff04\n"},
      {Outcome::empty, "\tdepot\t\tcoverage: 0.0% of statements\n"},
      {Outcome::empty, "Test run summary: Zero tests ran - a.dll\n"},
      {Outcome::empty, "  2 skipped\n"},
      {Outcome::pass, "  2 skipped\n  1 passed (2s)\n"},
      {Outcome::empty, "2 specs, 0 failures, 2 pending specs\n"},
      {Outcome::empty, "ok | 0 passed | 0 failed | 3 filtered out (2ms)\n"},
      {Outcome::empty, " 0 pass\n 2 skip\n"},
      {Outcome::empty, "[info] No tests to run for Test / testOnly\n"},
      {Outcome::empty, "Chrome 120: Executed 0 of 5 (skipped 5) SUCCESS\n"},
      {Outcome::pass, "Chrome 120: Executed 0 of 5 SUCCESS\nChrome 120: Executed 5 of 5 SUCCESS\n"},
      {Outcome::fail, "    (Attempt 1 of 3) works\n  1 passing (3s)\n"},
  };
  for (const auto& [outcome, log] : table)
    EXPECT_EQ(name_of(judge(test::run_of(0, log)).outcome), name_of(outcome)) << log;
}

TEST(Runners, TitlesFromOtherVersions) {
  const std::pair<const char*, const char*> table[] = {
      {"• [PANICKED] [0.001 seconds]\nBooks [It] loads\n/p/a_test.go:10\n\n  [PANICKED] Test Panicked\n"
       "  In [It] at: /go/src/runtime/panic.go:261 @ 01/02/24\n\n  no shelf\n\n  Full Stack Trace\n"
       "    p.Load(...)\n    \t/p/load.go:5\nFAIL! -- 0 Passed | 1 Failed\n",
       "Books [It] loads: failure in p.Load (load.go:5): no shelf"},
      {"failed Sums (12ms)\n  Assert.IsTrue failed.\n    at P.T.Sums() in /p/a.cs:10\n\nTest run summary: Failed! - "
       "a.dll\n",
       "Sums: failure at a.cs:10: Assert.IsTrue failed."},
      {"Type=Segmentation error vmState=0x00000000\n----------- Stack Backtrace -----------\n"
       "walkStackFrames+0x7 (0x1 [libj9vm29.so+0x1])\njvmtiGetStackTrace+0x9 (0x2 [libj9jvmti29.so+0x2])\n",
       "JVM crash: Segmentation error in walkStackFrames (libj9vm29.so), from jvmtiGetStackTrace (libj9jvmti29.so)"},
      {"ERROR: /p/BUILD:1:8: Compiling a.cc failed\n//a:t     FAILED TO BUILD\n\nExecuted 0 out of 1 test: 1 fails to "
       "build.\n",
       "exit 1: ERROR: <path>:N: Compiling a.cc failed"},
  };
  for (const auto& [log, title] : table) EXPECT_EQ(judge(test::run_of(1, log)).title, title);
}

TEST(Runners, ASessionInsideAnotherIsOnlyATestsOutput) {
  const char* log =
      "=== test session starts ===\ntest_plugin.py === test session starts ===\n=== 1 passed, 1 rerun in 0.01s ===\n"
      ".\n=== 1 passed in 0.20s ===\n";
  EXPECT_EQ(judge(test::run_of(0, log)).outcome, Outcome::pass);
}

TEST(Runners, GoPackagesThatPrintAtOnceAreKeptApart) {
  const auto event = [](const char* package, const char* output) {
    return Json::object({{"Time", ""}, {"Action", "output"}, {"Package", package}, {"Output", output}}).dump() + "\n";
  };
  const std::string log = event("a", "=== RUN   TestA\n") + event("a", "--- PASS: TestA (0.00s)\n") +
                          event("b", "testing: warning: no tests to run\n") + event("c", "=== RUN   TestC\n") +
                          event("a", "ok  \ta\t0.1s\n") + event("c", "--- SKIP: TestC (0.00s)\n") +
                          event("b", "ok  \tb\t0.1s [no tests to run]\n");
  EXPECT_EQ(judge(test::run_of(0, log)).outcome, Outcome::pass);
}

class RunnerCorpus : public testing::Test {
 protected:
  void SetUp() override {
    if (!path_exists(test::corpus("runners"))) GTEST_SKIP() << "GRINDER_CORPUS names no such corpus";
  }
  static std::string file(const std::string& name) { return read_file(test::corpus("runners/" + name)); }
};

TEST_F(RunnerCorpus, Outcomes) {
  for (const std::string& name : list_directory(test::corpus("runners/outcomes"))) {
    const Json answer = Json::parse(file("outcomes/" + name + "/case.json"));
    const Judgement judgement =
        judge(test::run_of(static_cast<int>(answer["exit"].integer()), file("outcomes/" + name + "/output.log")));
    EXPECT_EQ(name_of(judgement.outcome), answer["outcome"].text()) << name;
  }
}

TEST_F(RunnerCorpus, EachBugIsOneGroup) {
  std::set<std::string> signatures;
  for (const std::string& name : list_directory(test::corpus("runners/groups"))) {
    for (const std::string& bug : {"groups/" + name + "/a/", "groups/" + name + "/b/"}) {
      if (!path_exists(test::corpus("runners/" + bug))) continue;
      const auto judged = [&](const char* log) {
        return judge(test::run_of(test::status_named(file(bug + "exit")), file(bug + log)));
      };
      const Judgement first = judged("1.log");
      for (const char* log : {"2.log", "3.log"}) EXPECT_EQ(judged(log).signature, first.signature) << bug << log;
      EXPECT_TRUE(signatures.insert(first.signature).second) << bug << first.title;
    }
  }
}

TEST_F(RunnerCorpus, Reports) {
  const auto judged = [](const std::string& name) { return test::judge_with_report(0, "", file("other/" + name)); };
  EXPECT_EQ(judged("junit-nul-byte/nul-pass.xml").outcome, Outcome::pass);
  EXPECT_TRUE(judged("junit-nul-byte/nul-fail.xml").message.starts_with("expected <k> but was <k"));
  EXPECT_EQ(judged("junit-nul-byte/nul-then-fail.xml").message, "boom");
  EXPECT_EQ(judged("tap-nested-yaml/nested.tap").outcome, Outcome::pass);
  const Judgement retried = judged("retry-junit-flakyfailure/flaky.xml");
  EXPECT_EQ(retried.title, "AssertionError in ShelfTest.restocks (ShelfTest.java:41): expected N");
  EXPECT_EQ(retried.tests->passed, 1);
  EXPECT_EQ(retried.cases.at(0).retried, 1);
}

}  // namespace
}  // namespace grinder
