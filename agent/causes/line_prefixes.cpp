#include "agent/causes/line_prefixes.hpp"

#include <map>

#include "schema/reports/log_lines.hpp"

namespace grinder {
namespace {

// In order: cmdLineTester, STF, Ant, Docker's builds and Compose, the kernel's log, and times with and without a date.
constexpr std::string_view known_prefixes =
    R"( ?\[(?:ERR|OUT)\]|[A-Z][A-Z0-9 ]{2} std(?:err|out)| *\[(?:java|junit|junitlauncher|exec|testng)\])"
    R"(|#\d+ \d+\.\d+|[\w.-]+[-_]\d+ +\||\[ *\d+\.\d+\])"
    R"(|\[?(?:\d{4}[-/]\d\d[-/]\d\d[T ]|[A-Z][a-z][a-z] [ \d]\d )?\d\d:\d\d:\d\d(?:[.,]\d+)?(?:Z)"
    R"(|[+-]\d\d:?\d\d)?\]?)";
// Such as "[worker-3]", "db-1  |" and "web:test:".
constexpr std::string_view tags = R"(\[[^\]\n]+\]|[\w.@/-]+ *[|>]|[\w.@/-]+:[a-z][\w:-]*:)";

std::string at_line_start(std::string_view alternatives) {
  return "^(?:" + std::string(alternatives) + ")(?: |$)";
}

// Jenkins puts two blanks after its times.
bool has_double_blanks(std::string_view text) {
  static const Pattern single{R"(^\d\d:\d\d:\d\d [^ \n])"};
  return !single.found_in(text);
}

bool most_lines_share(const Pattern& prefix, std::string_view text) {
  static const Pattern severity{"(?i)error|fatal|fail|warn|critical|panic"};
  constexpr size_t lines_sampled = 200;
  std::map<std::string, size_t> counts;
  size_t lines = 0;
  size_t most = 0;
  // The end is where the failure is.
  for (text = text.substr(text.size() - std::min<size_t>(text.size(), 16 << 10));
       !text.empty() && lines < lines_sampled;) {
    const std::string_view line = take_line(text);
    lines += line.empty() ? 0 : 1;
    const Match match = prefix.first_in(line);
    if (match && !severity.found_in(match[0])) most = std::max(most, ++counts[masked(match[0])]);
  }
  return most >= 3 && most * 10 >= lines * 9;
}

}  // namespace

const Pattern& possible_line_prefix() {
  static const std::string source = at_line_start(std::string(known_prefixes) + "|" + std::string(tags));
  static const Pattern pattern{source};
  return pattern;
}

std::string without_line_prefixes(std::string text) {
  static const std::string known_source = at_line_start(known_prefixes);
  static const std::string other_source = at_line_start(std::string(tags) + R"(|[\w.@/-]+:)");
  static const Pattern known{known_source};
  static const Pattern other{other_source};
  static const Pattern jenkins_time{R"(^\d\d:\d\d:\d\d  )"};
  // One harness may run inside another.
  for (int depth = 0; depth < 3; ++depth) {
    const size_t size = text.size();
    if (has_double_blanks(text)) text = jenkins_time.replaced(std::move(text), "");
    text = known.replaced(std::move(text), "");
    if (most_lines_share(other, text)) text = other.replaced(std::move(text), "");
    if (text.size() == size) break;
  }
  return text;
}

}  // namespace grinder
