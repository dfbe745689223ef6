// The input is a run's output, and serves as its stacks, crash file and report too. Its last three bytes also choose
// how the run ended, what else it left, and where the output is split.
#include <array>
#include <csignal>

#include "agent/verdict/judge.hpp"
#include "schema/model/result.hpp"
#include "tests/fuzz/support.hpp"

namespace grinder::fuzz {
namespace {

struct Choices {
  uint8_t ending = 0;
  uint8_t extras = 0;
  uint8_t chunk = 0;

  enum Extra : uint8_t { stacks, crash_file, report, failed_case, patterns, only_lists };
  bool has(Extra extra) const { return (extras >> extra & 1) != 0; }
};

OutputFindings scanned(std::string_view output, const Choices& choices, size_t chunk_bytes) {
  static const OutputPatterns none({}, {});
  static const OutputPatterns some({R"(^FATAL\b.*\d$)", R"(\Aleak\s+[^x]*\z)", "(?i)corrupt.d"}, {"^$", R"(ok\s*$)"});
  OutputScanner scanner(choices.has(Choices::patterns) ? some : none);
  for (size_t at = 0; at < output.size(); at += chunk_bytes) scanner.add(output.substr(at, chunk_bytes));
  return scanner.finish();
}

Evidence evidence_of(std::string_view output, const Choices& choices) {
  // A negative ending is a signal, and SIGKILL is the agent's own, after a time-out.
  constexpr std::array endings = {0, 0, 2, 4, 5, 8, 101, 127, 134, 1, 1, 1, -SIGABRT, -SIGSEGV, -SIGKILL, -SIGKILL};
  const int ending = endings.at(choices.ending % endings.size());
  Evidence evidence{.only_lists_tests = choices.has(Choices::only_lists),
                    .limit = ending == -SIGKILL ? Limit::time : Limit::none,
                    .log = output,
                    .output = scanned(output, choices, output.size()),
                    .run_specific = {"ci", "/tmp/run"}};
  (ending < 0 ? evidence.signal : evidence.exit_code) = std::abs(ending);
  if (choices.has(Choices::stacks)) evidence.stacks = output;
  if (choices.has(Choices::crash_file)) evidence.crash_files.emplace_back(output);
  if (choices.has(Choices::report)) evidence.reports.push_back({"out.tap", read_report(output)});
  if (choices.has(Choices::failed_case)) {
    evidence.reports.push_back({"out.xml", {.cases = {{"Shop", "sums", CaseResult::failed, std::string(output)}}}});
  }
  return evidence;
}

void check_judgement(const Evidence& evidence, const Judgement& judgement) {
  const bool passed = judgement.outcome == Outcome::pass;
  const bool failed = is_failure(judgement.outcome);
  const OutputFindings& output = evidence.output;
  const bool clean = evidence.exit_code == 0 && !output.forbidden && !output.missing && output.tool_finding.empty() &&
                     (!judgement.tests || judgement.tests->failed == 0);
  require(clean || !passed, "a pass has nothing against it");
  require(failed || !evidence.signal, "a killed run is a failure");
  require(passed == judgement.reason.empty(), "all but a pass has a reason");
  require(judgement.signature.size() == (failed ? 16 : 0), "a failure, and only a failure, has a signature");
  require(judgement.title.empty() != failed, "a failure, and only a failure, has a title");
  require(is_printable_line(judgement.reason, max_reason_bytes), "a reason is one printable line");
  require(is_printable_line(judgement.title, 240), "a title is one printable line");
}

void check_delivery(const Judgement& judgement) {
  const std::string sent = encode(RunResult{.judgement = judgement});
  require(encode(parse_result(Field(Json::parse(sent)))) == sent, "a judgement arrives unchanged");
}

}  // namespace
}  // namespace grinder::fuzz

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace grinder::fuzz;
  if (size < 3) return 0;
  const std::string_view output = as_text(data, size);
  const Choices choices{data[size - 1], data[size - 2], data[size - 3]};
  const grinder::Evidence evidence = evidence_of(output, choices);
  require(scanned(output, choices, choices.chunk + 1) == evidence.output, "where output is split makes no difference");
  const grinder::Judgement judgement = judge(evidence);
  check_judgement(evidence, judgement);
  check_delivery(judgement);
  return 0;
}
