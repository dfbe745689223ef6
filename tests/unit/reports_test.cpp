#include <gmock/gmock.h>
#include <rapidcheck.h>
#include <rapidcheck/gtest.h>

#include "schema/reports/log_comparer.hpp"
#include "schema/reports/log_lines.hpp"
#include "schema/reports/pattern.hpp"
#include "schema/reports/report.hpp"
#include "tests/unit/support.hpp"

namespace grinder {
namespace {

// "+passed ~retried -failed ?skipped", then the problem.
std::string summary(const Report& report) {
  Strings words;
  for (const TestCase& test : report.cases) {
    words.push_back("+~-?"[static_cast<size_t>(test.result)] + (test.suite.empty() ? "" : test.suite + ".") +
                    test.name);
  }
  if (report.flaw != Flaw::none) words.push_back("[" + report.problem + "]");
  return join(words, " ");
}

std::string with_crlf_and_bom(const std::string& text) {
  std::string changed = "\xef\xbb\xbf";
  for (const char c : text) changed += c == '\n' ? "\r\n" : std::string(1, c);
  return changed;
}

TEST(Reports, ReadsBothFormatsHoweverTheyWereSaved) {
  const std::pair<const char*, const char*> samples[] = {
      {"reports/shop.xml", "+Cart.opens -Cart.sums café & tea ~Cart.pays ?shop.ships"},
      {"reports/shop.tap", "+opens -sums café # 2 ?ships ?refunds +closes"}};
  for (const auto& [name, expected] : samples) {
    const std::string bytes = read_file(test::fixture(name));
    EXPECT_EQ(summary(read_report(bytes)), expected);
    EXPECT_EQ(summary(read_report(with_crlf_and_bom(bytes))), expected);
  }
}

TEST(Reports, ReadsXmlInUtf16) {
  std::string bytes = "\xff\xfe";
  for (const char c : std::string("<testsuite><testcase name='a'><error/></testcase></testsuite>")) bytes += {c, '\0'};
  EXPECT_EQ(summary(read_report(bytes)), "-a");
}

TEST(Reports, KeepsWhatExplainsAFailure) {
  const Report tap = read_report(read_file(test::fixture("reports/shop.tap")));
  EXPECT_TRUE(tap.cases[1].detail.starts_with("    not ok 2 - two items\n"));
  EXPECT_TRUE(tap.cases[1].detail.ends_with("only quoted here\n  ...\n"));
  const Report ctest =
      read_report("<testsuite><testcase><failure message=''/><system-out>got 2</system-out></testcase></testsuite>");
  EXPECT_EQ(ctest.cases[0].detail, "got 2\n");
}

TEST(Reports, NodesSubtestsAreItsCases) {
  static const Pattern newline{"\n"};
  const std::string bytes = read_file(test::fixture("reports/node.tap"));
  for (const std::string& saved : {bytes, with_crlf_and_bom(bytes), newline.replaced(bytes, "\n\n")}) {
    const Report report = read_report(saved);
    EXPECT_EQ(summary(report), "-cart -hook -parent +plain -/shop/b.test.js");
    EXPECT_EQ(summary({.cases = report.finest_cases()}),
              "+test.sums -test.pays # x ?test.sk +test.deep -test.reads +test.child +test.plain -test.b.test.js");
    EXPECT_THAT(report.finest_cases().at(1).detail, testing::HasSubstr("error: 'card declined'"));
    EXPECT_EQ(report.subtests.value_or(Subtests()).failed_parent, "parent");
  }
  // Perl's subtests are single checks, and a point that is not node's would be lost.
  for (const std::string& other :
       {std::string("# Subtest: a\n    ok 1 - b\n    1..1\nok 1 - a\n1..1\n"), bytes + "not ok 6 - c\n"})
    EXPECT_FALSE(read_report(other).subtests) << other;
}

TEST(Reports, OddAndBrokenOnes) {
  const std::pair<const char*, const char*> table[] = {
      {" \n", "[is empty]"},
      {"okay, all done\n", "[is neither JUnit XML nor TAP]"},
      {"<config>\nok 1\n</config>", "[is neither JUnit XML nor TAP]"},
      {"<config><item>", "[is neither JUnit XML nor TAP]"},
      {"<?xml version='1.0'?>\n", "[is cut short]"},
      {"<testsuite><testcase name='a'/><testc", "+a [is cut short]"},
      {"<testsuite name='s'><error/></testsuite>", "[has an error in the suite s]"},
      {"<testsuite><testcase name='a' status='failed'/><testcase name='b' status='notrun'/></testsuite>", "-a ?b"},
      {"<testsuite><testcase name='a'><skipped/><failure/><flakyError/></testcase></testsuite>", "-a"},
      {"<j:testsuite xmlns:j='j'><j:testcase name='a'><j:failure/></j:testcase></j:testsuite>", "-a"},
      {"<testsuite name='s'><testsuite name='t'><testcase name='a'/></testsuite><testcase name='b'/></testsuite>",
       "+t.a +s.b"},
      {"<testsuite><testcase name='a'/></testsuite><testsuite><testcase name='b'><error/></testcase></testsuite>",
       "+a -b"},
      {"<testsuite><testcase name='a'><system-out>\nnot ok 1\n</system-out></testcase></testsuite>", "+a"},
      {"<testsuite><testcase name='x&#10;caf\xe9'/></testsuite>", "+x caf\xef\xbf\xbd"},
      {"1..0 # SKIP no database\n", ""},
      {"TAP version 13\n", "[has no plan, so it may be cut short]"},
      {"ok 1 a\n", "+a [has no plan, so it may be cut short]"},
      {"1..2\nok 1 a\n", "+a [planned 2 tests but has 1]"},
      {"1..2\nok 2 b\nok 1 a\n", "+b +a"},
      {"1..2\nok 1 a\nok 1 a\n", "+a +a [repeats a test number]"},
      {"1..1\nok 99999999999999999999 a\n", "+a [has a test outside its plan]"},
      {"1..1\nok 1 a\n1..1\n", "+a [has more than one plan]"},
      {"1..2\nok 1 a\n    bail out! no disk\nok 2 b\n", "+a [bailed out: no disk]"},
      {"1..2\nnot ok 1 a # SKIP\nnot ok 2 page#todo\n", "-a -page#todo"},
      {"starting\n1..2\n\x1b[32mok\x1b[0m 1 a # time=3ms\n\nok 2 b # Skipped: slow", "+a ?b"},
  };
  for (const auto& [bytes, expected] : table) EXPECT_EQ(summary(read_report(bytes)), expected) << bytes;
}

TEST(Reports, TellsMalformedXmlFromXmlCutShort) {
  const Report report = read_report("<testsuite><testcase name='a'/><testcase name=b/></testsuite>\n");
  EXPECT_EQ(report.flaw, Flaw::unreadable);
  EXPECT_TRUE(report.problem.starts_with("is not well-formed XML at byte 46")) << report.problem;
}

TEST(Reports, DepthCostsNoStack) {
  std::string opening;
  std::string closing;
  for (int i = 0; i < 100'000; ++i) {
    opening += "<testsuite>";
    closing += "</testsuite>";
  }
  EXPECT_EQ(summary(read_report(opening + "<testcase name='a'/>" + closing)), "+a");
}

int any_below(int limit) {
  return *rc::gen::resize(100, rc::gen::inRange(0, limit));
}

std::string any_text_of(const Strings& parts, int most) {
  std::string text;
  for (int i = any_below(most); i > 0; --i) text += parts[any_below(static_cast<int>(parts.size()))];
  return text;
}

Report any_report(bool with_retries) {
  Report report;
  for (int i = any_below(6); i >= 0; --i) {
    TestCase test{.name = "a" + any_text_of({"b", " ", "#", " # SKIP", "\\", "<", "&", "'", "é", "1"}, 6) + "z",
                  .result = static_cast<CaseResult>(any_below(4))};
    if (!with_retries && test.result == CaseResult::retried) test.result = CaseResult::passed;
    report.cases.push_back(test);
  }
  return report;
}

std::string as_junit(const Report& report) {
  constexpr std::array children = {"", "<flakyFailure/>", "<failure><![CDATA[</testsuite>]]></failure>", "<skipped/>"};
  std::string xml = "<?xml version='1.0'?>\n<testsuites><testsuite>";
  for (const TestCase& test : report.cases) {
    xml += "<testcase name='";
    for (const char c : test.name)
      xml += c == '<' || c == '&' || c == '\'' ? "&#" + std::to_string(c) + ";" : std::string(1, c);
    xml += std::string("'>") + children.at(static_cast<size_t>(test.result)) + "</testcase>\n";
  }
  return xml + "</testsuite></testsuites>";
}

std::string as_tap(const Report& report, bool plan_first) {
  const std::string plan = "1.." + std::to_string(report.cases.size()) + "\n";
  std::string tap = plan_first ? plan : "";
  for (const TestCase& test : report.cases) {
    tap += test.result == CaseResult::failed ? "not ok - " : "ok - ";
    for (const char c : test.name) tap += c == '#' || c == '\\' ? std::string{'\\', c} : std::string(1, c);
    tap += test.result == CaseResult::skipped ? " # SKIP why\n" : "\n";
  }
  return plan_first ? tap : tap + plan;
}

TEST(ReportProperties, WrittenReportsReadBack) {
  EXPECT_TRUE(rc::check([] {
    const Report junit = any_report(true);
    RC_ASSERT(summary(read_report(as_junit(junit))) == summary(junit));
    const Report tap = any_report(false);
    RC_ASSERT(summary(read_report(as_tap(tap, any_below(2) == 0))) == summary(tap));
  }));
}

TEST(ReportProperties, EveryPrefixHasAFlaw) {
  const auto flawed_below = [](std::string_view bytes, size_t limit) {
    size_t size = 0;
    while (size < limit && read_report(bytes.substr(0, size)).flaw != Flaw::none) ++size;
    RC_ASSERT(size == limit);
  };
  EXPECT_TRUE(rc::check([&] {
    const Report report = any_report(false);
    const std::string junit = as_junit(report);
    flawed_below(junit, junit.size());
    const std::string plan_last = as_tap(report, false);
    flawed_below(plan_last, plan_last.size() - 1);
    // With the plan first, TAP is complete once its last test has said "ok" or "not ok".
    const std::string plan_first = as_tap(report, true);
    flawed_below(plan_first, plan_first.rfind("ok - ") + 2);
  }));
}

TEST(ReportProperties, AnyBytesGiveCleanNamesAndAnExplainedFlaw) {
  const Strings parts = {"<testsuite>",
                         "</testsuite>",
                         "<testcase name='",
                         "'>",
                         "<failure>",
                         "<![CDATA[",
                         "&#0;",
                         "\n",
                         "\r",
                         "ok ",
                         "not ok",
                         "1..",
                         "2",
                         "  ---",
                         "# TODO",
                         "\xff\xfe",
                         std::string(1, '\0'),
                         "\x1b["};
  EXPECT_TRUE(rc::check([&](const std::string& noise) {
    const Report report = read_report(any_text_of(parts, 30) + noise + any_text_of(parts, 30));
    RC_ASSERT((report.flaw == Flaw::none) == report.problem.empty());
    for (const TestCase& test : report.cases) RC_ASSERT(test.name == printable(test.name));
  }));
}

TEST(LogLines, MasksWhatVaries) {
  const std::pair<const char*, const char*> table[] = {
      {"2026-01-02T03:04:05.678Z [981] took 12ms at 0x7ffe10", "2025-12-31T23:59:59.001Z [   7] took 1.5 s at 0xabc"},
      {"Mon Mar  2 09:00:01 worker3 left", "Fri Dec 25 11:47:43 worker12 left"},
      {"no /tmp/tmpabcdefgh/out.db", "no /var/tmp/q.XyZ/other.db"},
      {"at /a/run.qwertyui/jobs.py:3", "at /b/jobs.py:4"},
      {"id 1d0502b1-edfa-4931-ac66-d0e97e3b864d is deadbeef", "id ecafacca-3b2a-4207-baff-6ff193aaeddf is 09a3fc11"},
      {"got -1.5E11 in [1, 2, 3]", "got 7 in [4]"},
  };
  for (const auto& [one, other] : table) EXPECT_EQ(masked(one), masked(other));
  EXPECT_EQ(masked("cannot run /usr/bin/tar on /tmp/x9: code 2"), "cannot run tar on <path>: code N");
}

Strings distinctive_lines(const Strings& failing, const Strings& passing, size_t most) {
  LogComparer comparer;
  return comparer.distinctive_lines(failing, comparer.shapes_in(passing), most);
}

RC_GTEST_PROP(LogLines, ThoseThatDifferOnlyInTheirNumbersAreAlike, ()) {
  const auto line = [] {
    return "worker" + std::to_string(*rc::gen::arbitrary<uint16_t>()) + " took " +
           std::to_string(*rc::gen::arbitrary<uint32_t>()) + " ms\n";
  };
  RC_ASSERT(distinctive_lines({line() + "workers took 1 ms\n" + line()}, {line()}, 10) == Strings{"workers took 1 ms"});
}

TEST(LogLines, TheCutInALongLogIsNoDifference) {
  const std::string log = "working\nwor\n[grinder: 12 bytes cut]\nking\nbroken\n";
  LogComparer comparer;
  EXPECT_EQ(comparer.unusual_lines(log, comparer.shapes_in({"working\n"}), 10), std::vector<int64_t>{5});
  EXPECT_EQ(distinctive_lines({log}, {"working\n"}, 10), Strings{"broken"});
}

TEST(LogLines, FindsWhatOnlyFailuresPrint) {
  const Strings failing = {"start 1\r\n\x1b[31mlost lease 17\x1b[0m\r\nretry\nlost lease 18\n----\ngave up\n",
                           "start 2\ngave up\n----\nlost lease 5\n"};
  const Strings passing = {"start 3\ndone\n"};
  EXPECT_EQ(distinctive_lines(failing, passing, 10), (Strings{"lost lease 17", "gave up"}));
  EXPECT_EQ(distinctive_lines(failing, passing, 1), Strings{"lost lease 17"});
  EXPECT_EQ(distinctive_lines(failing, {"gave up\n", "lost lease 9\nstart 4"}, 10), Strings{});
  EXPECT_EQ(distinctive_lines({}, passing, 10), Strings{});
}

TEST(LogLines, ARunnersBannersAndSourceSetNoFailureApart) {
  const std::string log = R"(test_x.py .F     [100%]
====== FAILURES ======
______ test_x ______

left = [7]

    def test_x(left):
>       assert not left
E       assert not [7]
------ Captured stdout call ------
    lost lease
====== 1 failed, 1 passed in 0.05s ======
)";
  EXPECT_EQ(distinctive_lines({log}, {"test_x.py ..     [100%]\n"}, 10),
            (Strings{">       assert not left", "E       assert not [7]", "    lost lease"}));
}

TEST(Patterns, NamesWhatIsWrong) {
  EXPECT_EQ(problem_with_patterns({"^ERROR (disk|net)", R"(\pL{200})"}), "");
  EXPECT_EQ(problem_with_patterns({"(disk"}), "not a regular expression: missing ): (disk");
  EXPECT_THAT(problem_with_patterns(Strings(100, R"(\pL{200})")), testing::HasSubstr("too complex"));
  EXPECT_THAT(problem_with_patterns(Strings(10'000, R"(\pL+)")), testing::HasSubstr("too complex"));
  EXPECT_THAT(problem_with_patterns({std::string(40'000, 'a')}), testing::HasSubstr("32 KiB"));
}

}  // namespace
}  // namespace grinder
