#include <gtest/gtest.h>
#include <rapidcheck.h>

#include "tests/unit/support.hpp"
#include "tests/unit/verdict_support.hpp"

namespace grinder {
namespace {

OutputFindings scanned(const OutputPatterns& patterns, std::string_view output, size_t chunk_bytes) {
  OutputScanner scanner(patterns);
  for (size_t at = 0; at < output.size(); at += chunk_bytes) scanner.add(output.substr(at, chunk_bytes));
  return scanner.finish();
}

TEST(OutputScanner, MatchesWithinLines) {
  const struct {
    const char* pattern;
    const char* output;
    bool matches;
  } table[] = {
      {"^ERROR$", "a\nb\nERROR\r\nc\n", true},
      {"^ERROR$", "a\nan ERROR\nERRORS\n", false},
      {"^ERROR: disk", "a\n\x1b[1;31mERROR\x1b[0m: disk\n", true},
      {"^ERROR", "10%\r20%\rERROR\n", true},
      {"bad.*byte", "a\nbad \xff\xfe byte\n", true},
      {"^ERROR", "a\ncaf\xe9\nERROR\nb\n", true},
      {"caf.$", "a\ncafé", true},
      {"a\\s+b", "x\na\nb\ny\n", false},
      {"(?s)a.b", "x\na\nb\ny\n", false},
      {"\\Ab\\z", "x\na\nb\ny\n", true},
      {"^$", "a\nb\n", false},
      {"^$", "a\nb\n\nc\n", true},
      {"", "", false},
  };
  for (const auto& [pattern, output, matches] : table) {
    const OutputFindings findings = scanned(OutputPatterns({pattern}, {pattern}), output, 1000);
    EXPECT_EQ(findings.forbidden.has_value(), matches) << pattern << " in " << output;
    EXPECT_EQ(findings.missing.has_value(), !matches) << pattern << " in " << output;
  }
}

TEST(OutputScanner, AnyFailOnAndEveryRequire) {
  const OutputFindings findings =
      scanned(OutputPatterns({"never", "lost \\d"}, {"up", "down"}), "up\nlost 1\nlost 2", 3);
  EXPECT_EQ(findings.forbidden, (OutputFindings::Forbidden{"lost \\d", "lost 1"}));
  EXPECT_EQ(findings.missing, "down");
  EXPECT_EQ(test::refusal([] { OutputPatterns({}, {"("}); }), "require: missing ): (");
}

TEST(OutputScanner, LongLinesHideNothingAndGainNoEnds) {
  std::string line = "<" + std::string(3 * OutputScanner::piece_bytes, 'x') + ">\n";
  line.replace(OutputScanner::piece_bytes - 3, 6, "needle");
  const OutputPatterns patterns({"^x", "x$"}, {"needle", "^<", ">$"});
  for (const size_t chunk_bytes : {size_t{4096}, line.size()}) {
    const OutputFindings findings = scanned(patterns, line, chunk_bytes);
    EXPECT_FALSE(findings.forbidden);
    EXPECT_FALSE(findings.missing);
  }
}

TEST(OutputScanner, AFindingCountsThoughTheStoredLogLacksIt) {
  const std::string finding = read_file(test::fixture("logs/failures/tsan-race.1.log"));
  const std::string output = "starting\n" + finding + std::string(100'000, '\n');
  Evidence evidence = test::run_of(0, output);
  evidence.log = "starting\n";
  EXPECT_LE(evidence.output.tool_finding.size(), 32U << 10);
  const Judgement judgement = judge(evidence);
  EXPECT_EQ(judgement.outcome, Outcome::fail);
  EXPECT_EQ(judgement.signature, judge(test::run_of(66, finding)).signature);
}

std::string any_output() {
  const Strings parts = {"\n",
                         "\n",
                         "\r",
                         "\x1b[",
                         "0m",
                         "lost",
                         " ",
                         "\xc3",
                         "\xa9",
                         std::string(1, '\0'),
                         "end",
                         "[  PASSED  ] 0 tests.",
                         "Test results: passed: 1",
                         "a.c:1:2: runtime error: ",
                         "ok  \tp",
                         "==1==ERROR: AddressSanitizer: SEGV on",
                         "    #0 0x1 in ",
                         "panic: ",
                         "goroutine 1 []:",
                         "Traceback (most recent call last):",
                         "a.Error",
                         "\tat a.B.c(B.java:1)",
                         "Caused by: ",
                         "== process 1 (parent 1): ",
                         "TID 1:",
                         "x_0_FAILED",
                         "TEST RESULT: Failed",
                         "a.cc:1: Failure"};
  std::string output;
  for (const std::string& part : *rc::gen::container<Strings>(rc::gen::elementOf(parts))) output += part;
  return output;
}

TEST(OutputScannerProperties, ChunksDoNotMatter) {
  const OutputPatterns patterns({"^lost.$", "end$", "^$"}, {"é", "lost +end"});
  EXPECT_TRUE(rc::check([&] {
    const std::string output = any_output();
    const OutputFindings whole = scanned(patterns, output, output.size());
    RC_ASSERT(scanned(patterns, output, 1) == whole);
    RC_ASSERT(scanned(patterns, output, *rc::gen::inRange<size_t>(2, 200)) == whole);
  }));
}

TEST(OutputScannerProperties, AnyOutputOfAFailureGetsASignatureAndAPrintableTitle) {
  EXPECT_TRUE(rc::check([](const std::string& noise) {
    const std::string output = any_output() + noise + any_output();
    Evidence evidence = test::run_of(*rc::gen::element(3, -6, -11), output);
    evidence.stacks = output;
    evidence.limit = *rc::gen::element(Limit::none, Limit::none, Limit::time);
    const Judgement judgement = judge(evidence);
    RC_ASSERT(is_failure(judgement.outcome));
    RC_ASSERT(judgement.signature.size() == 16U);
    RC_ASSERT(!judgement.title.empty() && judgement.title == printable(judgement.title));
  }));
}

}  // namespace
}  // namespace grinder
