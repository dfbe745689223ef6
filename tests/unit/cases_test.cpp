#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <csignal>

#include "agent/cases/console.hpp"
#include "agent/cases/go_output.hpp"
#include "agent/cases/steering.hpp"
#include "tests/unit/recorded_runs.hpp"
#include "tests/unit/verdict_support.hpp"

namespace grinder {
namespace {

using ::testing::HasSubstr;

CaseMatch matched(std::string_view typed, const std::vector<std::string_view>& names) {
  return match_case(typed, names);
}

TEST(CaseMatching, TakesFullNamesRunnersIdsAndEnds) {
  const std::vector<std::string_view> names = {"t.v1.2.test_a.K.test_p[a/b.py::c]",
                                               "a.test_x",
                                               "b.a.test_x",
                                               "a.retest_y",
                                               "a.test_y",
                                               "shop.CartTest.adds",
                                               "a/T.java#two.T_two",
                                               "a.test.js.S > in",
                                               "S in.a (1)"};
  const std::map<std::string_view, size_t> expected = {{"t/v1.2/test_a.py::K::test_p[a/b.py::c]", 0},
                                                       {"K::test_p[a/b.py::c]", 0},
                                                       {"a.test_x", 1},
                                                       {"b/a.py::test_x", 2},
                                                       {"etest_y", 3},
                                                       {"test_y", 4},
                                                       {"CartTest#adds", 5},
                                                       {"a/T.java#two", 6},
                                                       {"a.test.js > S > in", 7},
                                                       {"S in a (1)", 8}};
  for (const auto& [typed, place] : expected) EXPECT_EQ(matched(typed, names).name, names[place]) << typed;
  EXPECT_EQ(why_no_case("test_x", matched("test_x", names)),
            "more than one test case ends in test_x, such as a.test_x, b.a.test_x");
  EXPECT_EQ(matched("x", {"a.x", "a.x"}).name, "a.x");
  EXPECT_EQ(why_no_case("x", matched("x", {})), "no test case is named x");
}

TEST(CaseMatching, FindsATypoAmongFiftyThousand) {
  Strings all;
  for (int i = 0; i < 50'000; ++i) all.push_back("suite" + std::to_string(i % 97) + ".test_" + std::to_string(i));
  all.emplace_back("cart.test_checkout");
  const CaseMatch match = matched("test_chekcout", {all.begin(), all.end()});
  EXPECT_FALSE(match.name || match.is_ambiguous);
  EXPECT_EQ(match.nearest.at(0), "cart.test_checkout");
}

ObservedCases cases_on_console(std::string_view log, size_t chunk_bytes = SIZE_MAX) {
  ConsoleCases console;
  for (; !log.empty(); log.remove_prefix(std::min(chunk_bytes, log.size()))) console.add(log.substr(0, chunk_bytes));
  return console.finish();
}

// "A.b passed, A.c unfinished"
std::string results_in(const ObservedCases& cases) {
  constexpr std::array words = {" passed", " retried", " failed", " skipped"};
  Strings results;
  for (const CaseRecord& test : cases.records)
    results.push_back(test.full_name() +
                      (test.is_unfinished ? " unfinished" : words.at(static_cast<size_t>(test.result))));
  return join(results, ", ");
}

Evidence run_with_cases(int status, std::string_view log, CaseQuestion question = {}) {
  Evidence evidence = test::run_of(status, log);
  evidence.cases = cases_on_console(log);
  evidence.question = std::move(question);
  return evidence;
}

TEST(ConsoleCases, ChangeNoRecordedRunsJudgementAndDoNotDependOnChunks) {
  size_t runs_with_cases = 0;
  for (const test::RecordedRun& run : test::recorded_runs()) {
    const Evidence evidence = run_with_cases(run.status(), run.log);
    if (evidence.cases.records.empty()) continue;
    ++runs_with_cases;
    EXPECT_EQ(results_in(cases_on_console(run.log, 7)), results_in(evidence.cases)) << run.name();
    const Judgement with = judge(evidence);
    const Judgement without = judge(test::run_of(run.status(), run.log));
    EXPECT_EQ(std::tie(with.outcome, with.signature, with.alias),
              std::tie(without.outcome, without.signature, without.alias))
        << run.name();
    if (with.outcome == Outcome::pass) {
      EXPECT_EQ(with.tests->failed, 0) << run.name() << "\n" << results_in(evidence.cases);
    }
    for (const CaseCounts& test : with.cases) {
      if (test.failed == 0) continue;
      const Judgement by_case = judge(run_with_cases(run.status(), run.log, {.name = test.name}));
      EXPECT_EQ(std::tie(by_case.signature, by_case.title), std::tie(test.signature, test.title)) << run.name();
    }
  }
  EXPECT_GT(runs_with_cases, 50U);
}

TEST(ConsoleCases, GoogleTestInsideACaseIsNoCaseButAfterACrashItIs) {
  const std::string start = "[==========] Running 2 tests from 1 test suite.\n";
  const std::string inner = start + "[ RUN      ] In.a\n[  FAILED  ] In.a (0 ms)\n[==========] 1 test ran.\n";
  EXPECT_EQ(results_in(cases_on_console(start + "[ RUN      ] I/P.B/1\n" + inner +
                                        "no newline[       OK ] I/P.B/1 (0 ms)\n" + "[ RUN      ] A.c\n")),
            "I/P.B/1 passed, A.c unfinished");
  EXPECT_EQ(results_in(cases_on_console(start + "[ RUN      ] A.b\nAborted\n" + inner)), "A.b failed, In.a failed");
  EXPECT_EQ(results_in(cases_on_console("=== FAILURES ===\n" + inner + "1 failed in 0.1s\n")), "");
}

TEST(ConsoleCases, CtestHidesWhatItsTestsPrintAndJoinsRetries) {
  EXPECT_EQ(results_in(cases_on_console(R"(Test project /b
    Start 1: a b.c
    Start 2: slow
    Test #1: a b.c ....***Failed    0.00 sec
[==========] Running 1 test from 1 test suite.
[ RUN      ] In.a
    Start 1: a b.c
1/2 Test #1: a b.c ....   Passed    0.00 sec
)")),
            "a b.c retried, slow unfinished");
}

TEST(ConsoleCases, GoBlamesOnlyWhatWasRunningAndDropsCachedResults) {
  EXPECT_EQ(results_in(cases_on_console("=== RUN   TestOld\n--- PASS: TestOld (0.00s)\nPASS\nok  \tx/old\t(cached)\n"
                                        "=== RUN   TestWaits\n=== PAUSE TestWaits\n"
                                        "=== RUN   TestA\n=== RUN   TestA/one\n=== RUN   TestA/two\n"
                                        "exit status 3\nFAIL\tx/new\t0.1s\n")),
            "x/new.TestA failed, x/new.TestA/two failed");
}

TEST(ConsoleCases, CargoFindsVerdictsThatOutputHasSwallowed) {
  EXPECT_EQ(results_in(cases_on_console(R"(     Running tests/io.rs (target/debug/deps/io-0123456789abcdef)
running 3 tests
test a ... no newlineok
test b ... no newlineFAILED
test c - should panic ... ignored, slow

failures:

failures:
    b

test result: FAILED. 1 passed; 1 failed; 1 ignored
)")),
            "io.a passed, io.b failed, io.c skipped");
}

TEST(ConsoleCases, NodesSpecReporterGivesLeavesOnly) {
  const ObservedCases cases = cases_on_console(
      "▶ S\n  ✔ a # b (1.4ms)\n  ✖ bad (1.9ms)\n  ﹣ later (0.2ms) # SKIP\n✖ S (6.4ms)\nℹ tests 3\n\n"
      "✖ failing tests:\n\ntest at a.js:2:1\n✖ bad (1.9ms)\n  AssertionError: 1 == 2\n");
  EXPECT_EQ(results_in(cases), "test.a # b passed, test.bad failed, test.later skipped");
  EXPECT_THAT(cases.records.at(1).detail, HasSubstr("1 == 2"));
}

TEST(QuietGoOutput, ShowsNothingOfAPackageThatPasses) {
  QuietGoOutput quiet(true);
  std::string shown;
  for (const char* line :
       {"=== RUN   TestA", "printed", "--- PASS: TestA (0.00s)", "PASS", "ok  \tx\t0.1s", "=== RUN   TestB", "hangs"})
    shown += quiet(line);
  EXPECT_EQ(shown + quiet(std::nullopt), "ok  \tx\t0.1s\nhangs\n");
}

TEST(CaseJournal, JoinsRetriesAndSurvivesALineThatIsCut) {
  ObservedCases cases;
  read_journal(R"({"event": "started", "name": "a"}
{"event": "started", "name": "b"}
{"event": "failed", "name": "a", "detail": "x"}
{"event": "retried", "name": "a", "is_retry": true}
{"event": "passed", "na)",
               cases);
  EXPECT_EQ(results_in(cases), "b unfinished, a retried");
}

constexpr std::string_view three_cases = R"([==========] Running 4 tests from 1 test suite.
[ RUN      ] A.fails
a.cpp:3: Failure
Failed
[  FAILED  ] A.fails (0 ms)
[ RUN      ] A.passes
[       OK ] A.passes (0 ms)
[ RUN      ] A.crashes
)";

TEST(CaseVerdict, IgnoresOtherCasesAndNeverPassesOneThatWasNotReached) {
  const auto outcome_of = [](const char* name) {
    return judge(run_with_cases(-SIGSEGV, three_cases, {.name = name})).outcome;
  };
  EXPECT_EQ(outcome_of("fails"), Outcome::fail);
  EXPECT_EQ(outcome_of("passes"), Outcome::pass);
  EXPECT_EQ(outcome_of("crashes"), Outcome::crash);
  const Judgement later = judge(run_with_cases(-SIGSEGV, three_cases, {.name = "A.later"}));
  EXPECT_EQ(later.outcome, Outcome::empty);
  EXPECT_FALSE(later.test_is_missing);
  EXPECT_EQ(later.cases.size(), 3U);
}

TEST(CaseVerdict, AsksACompiledGoTestForItsVerboseFlag) {
  const auto judged = [](int status, std::string_view log) {
    return judge(run_with_cases(status, log, {.name = "TestA"}));
  };
  EXPECT_THAT(judged(0, "PASS\n").reason, HasSubstr("add -test.v"));
  EXPECT_THAT(judged(1, "--- FAIL: TestA (0.00s)\n    a_test.go:5: no\nFAIL\n").reason, HasSubstr("add -test.v"));
  EXPECT_EQ(judged(0, "=== RUN   TestA\n--- PASS: TestA (0.00s)\nPASS\n").outcome, Outcome::pass);
}

TEST(CaseVerdict, ChecksWhatRanAndInWhichOrder) {
  const auto reason_for = [](const Strings& selected) {
    return judge(run_with_cases(-SIGSEGV, three_cases, {.name = selected.back(), .selected = selected})).reason;
  };
  EXPECT_EQ(reason_for({"A.fails", "A.passes", "A.crashes"}), "killed by SIGSEGV, during A.crashes");
  EXPECT_THAT(reason_for({"A.passes"}), HasSubstr("did not run alone: the command also ran A.fails, A.crashes"));
  EXPECT_THAT(reason_for({"A.passes", "A.fails", "A.crashes"}), HasSubstr("it ran A.fails before A.passes"));
  EXPECT_THAT(reason_for({"A.gone", "A.fails", "A.passes", "A.crashes"}), HasSubstr("A.gone did not run"));
}

TEST(CaseVerdict, HonoursAllowRetries) {
  Evidence evidence = test::run_of(0, "");
  evidence.reports.push_back(
      {"r", read_report(R"(<testsuite name="A"><testcase name="a"><flakyFailure/></testcase></testsuite>)")});
  evidence.question.name = "a";
  const Judgement strict = judge(evidence);
  EXPECT_EQ(strict.outcome, Outcome::fail);
  EXPECT_EQ(strict.cases.at(0).signature, strict.signature);
  evidence.allows_retries = true;
  EXPECT_EQ(judge(evidence).outcome, Outcome::pass);
}

TEST(RunCases, AReportIsNotCountedTwiceWhateverItsNames) {
  const auto names_with = [](const std::string& suite) {
    Evidence evidence = run_with_cases(-SIGSEGV, three_cases);
    evidence.reports.push_back({"r", read_report("<testsuite name='" + suite + "'><testcase name='passes'/>" +
                                                 "<testcase name='fails'><failure/></testcase></testsuite>")});
    Strings names;
    for (const CaseCounts& test : judge(evidence).cases)
      names.push_back(test.name + std::to_string(test.passed + test.failed));
    return join(names, " ");
  };
  EXPECT_EQ(names_with("A"), "A.fails1 A.passes1 A.crashes1");
  EXPECT_EQ(names_with("own"), "own.passes1 own.fails1");
}

std::string runners_in(const Strings& command) {
  Strings names;
  for (const RunnerCall& call : find_runner_calls(command).calls) names.push_back(call.name);
  return join(names, ", ");
}

TEST(RunnerCalls, AreFoundBehindWrappersAndInScripts) {
  EXPECT_EQ(runners_in({"env", "A=1", "python3", "-X", "dev", "-m", "pytest"}), "pytest");
  EXPECT_EQ(runners_in({"cargo", "+nightly", "test"}), "cargo test");
  EXPECT_EQ(runners_in({"bash", "-o", "pipefail", "-ec", "echo ctest; cd 'a b' && go test -p $(nproc) | tee x # jest"}),
            "go test");
  EXPECT_EQ(runners_in({"go", "build"}), "");
  EXPECT_TRUE(find_runner_calls({"/bin/true"}).shows_no_sign());
  EXPECT_TRUE(find_runner_calls({"sh", "-c", "exit $((GRINDER_RUN % 2))"}).shows_no_sign());
}

SteeredCommand steered(const Strings& words, const CaseRequest& request) {
  SteeredCommand command{words};
  steer_arguments(request, find_runner_calls(words), command);
  return command;
}

TEST(Steering, NeverMakesANameShellText) {
  const SteeredCommand command = steered({"sh", "-c", "cd b && ctest -R old --preset 'a b' 2>&1; echo done"},
                                         {.mode = CaseRequest::Mode::select, .selected = {{"", "$(x) '"}}});
  EXPECT_EQ(command.words.back(),
            R"(cd b && ctest --preset 'a b' "$GRINDER_ARGUMENT_1" "$GRINDER_ARGUMENT_2" 2>&1; echo done)");
  EXPECT_EQ(command.variables.at("GRINDER_ARGUMENT_2"), R"(^\$\(x\) '$)");
}

TEST(Steering, LeavesOutputThatAnotherProgramReads) {
  const Strings words = {"sh", "-c", "go test ./... | grep -c FAIL"};
  EXPECT_EQ(steered(words, {}).words, words);
}

TEST(Steering, MakesGoVerboseUnlessItsFlagsDo) {
  const auto command_under = [](const std::string& flags) {
    SteeredCommand command{{"go", "test"}, {{"GOFLAGS", flags}}};
    steer_arguments({}, find_runner_calls(command.words), command);
    return join(command.words, " ");
  };
  EXPECT_EQ(command_under("-vet=off"), "go test -v");
  EXPECT_EQ(command_under("-vet=off -v"), "go test");
  EXPECT_EQ(command_under("-json"), "go test");
}

TEST(Steering, GivesGradleItsFilterAfterTheTask) {
  CaseRequest request{.mode = CaseRequest::Mode::select};
  request.selected = select_cases({"shop.CartTest.adds()"}, {}, &drivers::gradle()).cases;
  EXPECT_EQ(join(steered({"./gradlew", "cleanTest", ":a:test", "--tests", "Old", "report"}, request).words, " "),
            "./gradlew cleanTest :a:test --tests=*shop.CartTest.adds report");
  EXPECT_NE(select_cases({"A.b,C#*"}, {}, &drivers::maven()).problem, "");
}

}  // namespace
}  // namespace grinder
