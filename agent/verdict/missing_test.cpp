#include "agent/verdict/missing_test.hpp"

#include <algorithm>

#include "schema/reports/log_lines.hpp"
#include "schema/reports/pattern.hpp"

namespace grinder {
namespace {

// A program that cannot find what it was told to run says little else.
constexpr size_t longest_refusal = 4000;

bool shows_skipped_test(std::string_view output) {
  static const Pattern skipped{
      R"((?i:\b[1-9]\d* (?:tests? )?(?:skip(?:s|ped)|ignored|pending|disabled|todo|incomplete)\b)"
      R"(|\bskipped[:=] *[1-9]|# *skip\b|\bcached\b)|--- SKIP|\bSKIPPED\b|\bUP-TO-DATE\b)"
      R"(|\*\*\*(?:Skipped|Not Run)|^s+ +\[100%\])"};
  return skipped.found_in(output);
}

bool names_one_of(std::string_view line, const Strings& words) {
  static const Pattern speaker{R"(\A\S+: )"};
  static const Pattern operand{R"((?:\./)?([\w/][\w./:\[\]-]{2,}))"};
  // A program starts its complaints with its own name.
  if (const Match name = speaker.first_in(line)) line = name.after;
  for (const std::string& word : words) {
    for (Match match = operand.first_in(word); match; match = operand.first_in(match.after)) {
      if (line.find(match[1]) != std::string_view::npos) return true;
    }
  }
  return false;
}

bool says_only_not_found(std::string_view output, const Strings& words) {
  static const Pattern not_found{
      R"((?i)no such file|not found|does not exist|(?:cannot|can't|could not) (?:find|open)|no rule to make target)"
      R"(|no module named)"};
  static const Pattern other_trouble{R"((?i)\berror:|\*\*\*)"};
  static const Pattern from_compiler{R"(\A\S+:\d+:\d+: )"};
  bool says_so = false;
  while (!output.empty()) {
    const std::string_view line = take_line(output);
    if (not_found.found_in(line) && !from_compiler.found_in(line) && names_one_of(line, words)) {
      says_so = true;
    } else if (!says_so && other_trouble.found_in(line)) {
      // The test may be absent because its build has just failed.
      return false;
    }
  }
  return says_so;
}

}  // namespace

bool shows_missing_test(const Judgement& judgement, const Strings& words, std::string_view output) {
  if (judgement.outcome == Outcome::empty)
    return judgement.tests.value_or(TestCounts()).skipped == 0 && !shows_skipped_test(without_escapes(output));
  const bool could_not_start = judgement.outcome == Outcome::error || judgement.outcome == Outcome::fail;
  return could_not_start && output.size() <= longest_refusal && says_only_not_found(without_escapes(output), words);
}

}  // namespace grinder
