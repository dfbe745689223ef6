#include "agent/causes/causes.hpp"
#include "schema/base/text.hpp"
#include "schema/reports/log_lines.hpp"

// Failures that only a plain line of output explains.
namespace grinder {
namespace {

// How much a line looks like the reason for a failure.
enum class Weight : uint8_t { none, any, names_place, error_words, assertion, fatal };

struct WeighedLine {
  std::string_view text;
  std::string_view after;
  Weight weight = Weight::none;
  bool is_last = false;  // Nothing that says anything follows it.
};

const Pattern source_place{
    R"(([\w.-]*\w\.(?:c|cc|cpp|cxx|h|hh|hpp|java|kt|scala|py|go|rs|[cm]?js|[jt]sx|ts|sh|bash|bats|pl|pm)"
    R"(|t|rb|php|cs|swift)"
    R"(|lua|exs?|erl|zig|dart|hs|ml|jl|tcl|test|ll))(?::|:? line |:line |\()(\d+))"};

bool is_totals(std::string_view line) {
  static const Pattern count{
      R"((?i)\b\d+ (?:\w+ )?(?:pass\w*|fail\w*|errors?|succeeded|skipped|total|tests?|assertions?|examples?)"
      R"(|checks?|specs?|scenarios?)\b)"
      R"(|\b(?:pass\w*|fail\w*|errors?|succeeded|skipped|total|run|tests|assertions) ?[:=] *\d+\b)"};
  static const Pattern generic_word{
      R"((?i)\A(?:n|s|the|some|(?:sub)?tests?|(?:test)?cases?|runs?|ran|fail(?:s|ed|ures?|ing)?|errors?)"
      R"(|pass(?:e[sd]|ing)?|skipped)"
      R"(|out|of|in|with|exit(?:ed|ing)?|code|status|results?|total|following|done|seed|duration|ms|output)"
      R"(|suites?|files?)"
      R"(|examples?|specs?|assertions?|checks?|scenarios?|ok|executed|finished|completed|time|timeout)"
      R"(|elapsed|seconds?)"
      R"(|summary|there|was|were|are|and|all|build|(?:un)?expected|pending|ignored|listed|below)"
      R"(|success(?:ful)?|succeeded|overall)"
      R"(|[xu](?:pass|fail))\z)"};
  static const Pattern tag{R"(\A\[\w+\] )"};
  static const Pattern word{R"([A-Za-z]+|[\xc3-\xdf\xe3-\xef][\x80-\xbf]+)"};
  const Match first_count = count.first_in(line);
  if (first_count && count.found_in(first_count.after) && !source_place.found_in(line)) return true;
  const std::string words = tag.replaced(masked(line), "");
  for (Match next = word.first_in(words); next; next = word.first_in(next.after)) {
    if (!generic_word.found_in(next[0])) return false;
  }
  return true;
}

// What launchers, shells and crash handlers print, which reads the same whatever went wrong.
bool is_framing(std::string_view line) {
  static const Pattern framing{
      R"(^g?make(?:\[\d+\])?: |^ninja: |^(?:JavaTest Message|Test results|Picked up \w+): )"
      R"(|^Errors while running CTest)"
      R"(|^Error: Some tests failed|^==\d+== |^\s+at |^\s*(?:#|from) \S+:\d+:in )"
      R"(|^\+* (?:rm|exit|cleanup)\b|(?:^Report|^Results|log) written to )"
      R"(|^Node\.js v\d|^\(Use `node --trace|^ +triggerUncaughtException\(|^npm (?:ERR!|error) |ELIFECYCLE)"
      R"(|^error Command failed)"
      R"(|^Error: (?:A fatal exception has occurred|Could not create the Java)|^JVMDUMP|^>>> )"
      R"(|^Summary of Failures| FAILED TO BUILD$)"
      R"(|(?i:\[backtrace\]|stack ?trace\b|\bbacktrace:|\bcaught (?:aborted|signal)))"
      R"(|(?:^|\s)#\d+:? +(?:0x|\S+ \[0x)|^\s+@ +0x)"
      R"(|^\*\*\* (?:Aborted at|SIG[A-Z]+ )|\bAborted(?: +\(core dumped\).*| {2,}.*)?$|^\[ RUN +\]|^\[ +OK \])"};
  return framing.found_in(line);
}

Weight weight_of(std::string_view line) {
  static const Pattern harmless{
      R"(\b(?:INFO|DEBUG|TRACE|WARN(?:ING)?)\b)"
      R"(|(?i:\[(?:info|debug|trace|warn(?:ing)?)\]|\b(?:warning|note):|\bretry\b$|will retry)"
      R"(|retrying|\bignor(?:ed|ing)\b|\bclean(?:ing|ed)? ?up\b$|\b(?:0|no) (?:errors|failures)\b))"};
  static const Pattern fatal{
      R"(\b(?:FATAL|PANIC|CRITICAL)\b|\b[Ff]atal(?: error)?:|\[(?:critical|fatal)\]|^F\d{4} \d\d:)"
      R"(|^TEST RESULT: (?:Failed|Error))"};
  static const Pattern assertion{R"((?i)\bassert|\bcheck (?:.* )?failed|\bpanic|\bexpected\b.*\b(?:but|got|actual)\b)"};
  static const Pattern error{
      R"((?i)error|\bfail|exception|\babort|\b(?:un)?expected\b|mismatch|timed? ?out|\bcannot\b|\bexceeded\b)"
      R"(|\bcould not\b|\bcan't\b|\bunable\b|\bno such\b|not found|denied|refused|\bnot ok\b)"
      R"(|\binvalid\b|\bwrong\b|\bcorrupt|unbound variable|segmentation fault|\bkilled\b|already)"
      R"(|\bdiffer|\bmissing\b|\blost\b|\bbad\b|\bbroken\b|\binstead of\b|\bbut (?:got|was)\b| != |deadlock)"};
  static const Pattern verdict_alone{
      R"(^\W*(?:FAIL(?:ED)?|Failed)\W+[\w.:/#-]+$|^ *(?:\d+/\d+ )?[\w.:/#-]+[ .]+FAIL(?:ED)?\b(?: +[\d.]+s.*)?$)"};
  const bool is_fatal = fatal.found_in(line);
  if (trimmed(line).empty() || (harmless.found_in(line) && !is_fatal) || is_framing(line) || is_totals(line))
    return Weight::none;
  if (is_fatal) return Weight::fatal;
  if (verdict_alone.found_in(line)) return Weight::any;
  const bool has_place = source_place.found_in(line);
  if (assertion.found_in(line) || (has_place && error.found_in(line))) return Weight::assertion;
  if (error.found_in(line)) return Weight::error_words;
  return has_place ? Weight::names_place : Weight::any;
}

// Of lines that weigh the same, the last.
WeighedLine heaviest_line(std::string_view text, size_t most_telling_lines) {
  constexpr size_t lines_considered = 200;
  const std::string_view whole = text;
  WeighedLine best;
  for (size_t i = 0; i < lines_considered && most_telling_lines > 0 && !text.empty(); ++i) {
    const size_t start = text.rfind('\n') + 1;
    const std::string_view line = text.substr(start, 1000);
    text = text.substr(0, start == 0 ? 0 : start - 1);
    const Weight weight = weight_of(line);
    if (weight > best.weight) best = {line, whole.substr(start + line.size()), weight, best.weight == Weight::none};
    if (weight != Weight::none) --most_telling_lines;
  }
  return best;
}

Cause cause_in_line(const WeighedLine& weighed) {
  const std::string_view line = weighed.text;
  static const Pattern log_prefix{R"(\A(?:\[?(?:[A-Z][a-z][a-z] +\d|\d\d\d\d[-/]|\d\d:|\d+\.\d)[-\d:.,/TZ+ ]*\]? +))"
                                  R"((?:\S*\[\d+\]:? +)?|\A[\d:)\]]*[:\]] )"};
  static const Pattern only_tags{R"(\A\s*(?:\[[^\]]*\] ?|[IWEF]\d{4} [\d:. ]+)*\S*\z)"};
  const Match where = source_place.first_in(line);
  const std::string_view words = where && only_tags.found_in(where.before) ? where.after : line;
  Cause cause{.site = where ? "at " + place_of(where[1], where[2]) : "",
              .message = log_prefix.replaced(std::string(words), ""),
              .message_counts = true};
  if (!line.ends_with(':')) return cause;
  // It only introduces the message.
  cause.full_message = cause.message;
  std::string_view rest = trimmed(weighed.after);
  for (int more = 0; more < 2; ++more) cause.full_message.append(" ").append(trimmed(take_line(rest)));
  return cause;
}

}  // namespace

MaybeCause error_line(std::string_view text) {
  const WeighedLine line = heaviest_line(text, SIZE_MAX);
  return line.weight == Weight::none ? std::nullopt : MaybeCause(cause_in_line(line));
}

MaybeCause fatal_line(std::string_view text) {
  // The program survived whatever it printed long before.
  constexpr size_t last_words = 5;
  const WeighedLine line = heaviest_line(text, last_words);
  const Weight least = line.is_last ? Weight::error_words : Weight::assertion;
  return line.weight < least ? std::nullopt : MaybeCause(cause_in_line(line));
}

}  // namespace grinder
