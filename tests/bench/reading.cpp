#include <fmt/core.h>

#include "agent/tools/profile_file.hpp"
#include "agent/verdict/judge.hpp"
#include "schema/base/error.hpp"
#include "tests/bench/tool.hpp"

namespace grinder::bench {
namespace {

std::string text_of(const std::string& kind, int64_t items) {
  std::string text = kind == "junit"     ? "<testsuite>"
                     : kind == "tap"     ? fmt::format("1..{}\n", items)
                     : kind == "profile" ? "cmd: test\nevents: Ir\nfl=test.c\n"
                                         : "";
  for (int64_t item = 1; item <= items; ++item) {
    const bool fails = item % 100 == 0;
    if (kind == "junit")
      text += fmt::format(R"(<testcase classname="Suite{}" name="case{}">{}</testcase>)", item / 50, item,
                          fails ? "<failure>expected 1, got 2</failure>" : "");
    if (kind == "tap") text += fmt::format("{}ok {} - case {}\n", fails ? "not " : "", item, item);
    if (kind == "log")
      text += fmt::format("12:00:{:02} worker {} finished step {} in {} ms\n", item % 60, item % 8, item, item % 97);
    if (kind == "profile") text += fmt::format("fn=function{}\n{} 3\n", item, item);
  }
  return text + (kind == "junit" ? "</testsuite>" : kind == "profile" ? fmt::format("summary: {}\n", 3 * items) : "");
}

// As the agent would, up to the verdict. False if it was not understood.
bool take_in(const std::string& kind, const std::string& text, int64_t items) {
  if (kind == "profile") {
    ProfileSum sum;
    sum.add(text, "profile");
    return sum.finish().totals.at(0) == 3 * items;
  }
  Evidence evidence{.exit_code = 1};
  if (kind == "log") {
    const OutputPatterns patterns({"FATAL"}, {});
    OutputScanner scanner(patterns);
    for (size_t at = 0; at < text.size(); at += 65536) scanner.add(std::string_view(text).substr(at, 65536));
    evidence.output = scanner.finish();
    evidence.log = text;
    return judge(evidence).outcome == Outcome::fail;
  }
  evidence.reports.push_back({"report", read_report(text), true});
  return judge(evidence).tests.value_or(TestCounts()).failed == items / 100;
}

}  // namespace

Seconds read_text(const std::string& kind, int64_t items) {
  // Patterns are compiled on their first use.
  take_in(kind, text_of(kind, 100), 100);
  const std::string text = text_of(kind, items);
  const Seconds began = steady_now();
  if (!take_in(kind, text, items)) throw BadInput(kind, "it was misread");
  return steady_now() - began;
}

}  // namespace grinder::bench
