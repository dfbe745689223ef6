#include "agent/test_runners/go_lines.hpp"

#include <algorithm>
#include <set>

#include "agent/test_runners/sections.hpp"

namespace grinder {
namespace {

// Each has a file, a line, and a message that may go on over lines that are indented further.
std::vector<Match> logged_lines(std::string_view output) {
  static const Pattern logged{R"(^ +(\S+\.go):(\d+): ?(.*(?:\n {8,}(?:[^ \n].*)?)*))"};
  static const Pattern next_entry{R"(\n +\S+\.go:\d+: )"};
  std::vector<Match> lines;
  for (size_t from = 0; const Match found = logged.first_from(output, from);) {
    Match& line = lines.emplace_back(found);
    line.groups[3] = text_before(next_entry, line[3]);
    from = line[3].data() + line[3].size() - output.data();
    // The failure is near the end of a test that logs a lot.
    if (lines.size() == 2 * max_failed_cases) lines.erase(lines.begin(), lines.begin() + max_failed_cases);
  }
  return lines;
}

// Deferred calls and clean-ups log last, from the runtime or from a line above the failure.
void drop_clean_up(std::vector<Match>& lines) {
  const auto is_clean_up = [](const Match& last, const Match& before) {
    return last[1] == "panic.go" || (last[1] == before[1] && to_integer(last[2]) < to_integer(before[2]));
  };
  while (lines.size() > 1 && is_clean_up(lines.back(), lines[lines.size() - 2])) lines.pop_back();
}

// The first comparison, or else the last line that tells of trouble, or else the last.
Match failing_line(std::vector<Match> lines) {
  static const Pattern comparison{
      R"((?i)\b(?:want(?:ed)?|expect(?:ed|ing)?|mismatch|should|must)\b|\bgot\b.*[,;]|Error Trace:|race detected)"};
  static const Pattern trouble{
      R"((?i)\berr(?:or)?\b|\bfail|unexpected|timed? ?out|\b(?:could|did|does|can) ?not\b|\bunable\b|invalid|!=)"};
  static const Pattern survived{R"((?i)retry|\battempt|\bwaiting\b|\bignor|as expected|\berr(?:or)?[=:] ?<nil>)"};
  const auto reads_as = [](const Pattern& words) {
    return
        [&words](const Match& line) { return words.found_in(line[3]) && !survived.found_in(first_line_of(line[3])); };
  };
  if (lines.empty()) return {};
  if (const auto first = std::find_if(lines.begin(), lines.end(), reads_as(comparison)); first != lines.end())
    return *first;
  drop_clean_up(lines);
  const auto last = std::find_if(lines.rbegin(), lines.rend(), reads_as(trouble));
  return last == lines.rend() ? lines.back() : *last;
}

}  // namespace

FailedCases without_parents(FailedCases cases) {
  std::set<std::string> parents;
  for (const FailedCase& test : cases) {
    for (size_t end = test.name.find('/'); end < 1000; end = test.name.find('/', end + 1))
      parents.insert(test.name.substr(0, end));
  }
  std::erase_if(cases, [&](const FailedCase& test) { return parents.contains(test.name); });
  return cases;
}

Cause go_failure(const FailedCase& failure) {
  static const Pattern from_testify{R"(Error Trace:(?:.*\n)+?\s+Error: +\t?((?:.*\n?)+?)(?:\s+Test: |\z))"};
  const Match chosen = failing_line(logged_lines(failure.output));
  const Match assertion = from_testify.first_in(chosen[3]);
  return failure_at(failure, chosen, assertion ? assertion[1] : chosen[3]);
}

}  // namespace grinder
