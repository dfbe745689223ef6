#include "agent/cases/driver.hpp"
#include "schema/reports/formats.hpp"
#include "schema/reports/log_lines.hpp"
#include "schema/reports/pattern.hpp"

namespace grinder::drivers {
namespace {

// In its JUnit report "a/T.java#two" is the class, and "T_two" the name.
std::string jtreg_short_name(std::string_view test) {
  static const Pattern parts{R"(([^/]+?)(?:\.\w+)?(?:#([^/]+))?\z)"};
  const Match name = parts.first_in(test);
  return name.text(1) + (name[2].empty() ? "" : "_" + name.text(2));
}

Strings jtreg_result_files(std::string_view log) {
  static const Pattern written{R"(^Results written to (.+)$)"};
  const Match work = written.last_in(log);
  return {(work ? work.text(1) : "JTwork") + "/**/*.jtr"};
}

void read_jtr(std::string_view bytes, ObservedCases& cases) {
  static const Pattern test_line{R"(^test=(.+)$)"};
  static const Pattern status_line{R"(^execStatus=(Passed\. Skipped|Passed|Failed|Error))"};
  static const Pattern escaped{R"(\\(.))"};
  static const Pattern rerun_section{R"(^-{10}rerun:.*\n(?:.*\n)*?(result: ))"};
  static const Pattern heading{R"(^-{10}(\w[\w.]*):\(.*$)"};
  const std::string test = escaped.replaced(test_line.first_in(bytes).text(1), "\\1");
  const std::string_view status = status_line.first_in(bytes)[1];
  if (test.empty() || status.empty()) return;
  const size_t record = cases.start(test, jtreg_short_name(test));
  if (status.starts_with("Passed"))
    return cases.end(record, status == "Passed" ? CaseResult::passed : CaseResult::skipped);
  // The last action is the one that failed.
  const size_t last_action = bytes.rfind("\n#section:");
  const std::string action(bytes.substr(last_action == std::string_view::npos ? 0 : last_action));
  cases.end(record, CaseResult::failed, heading.replaced(rerun_section.replaced(action, "\\1"), "\\1:"));
}

std::vector<ListedCase> read_jtreg_listing(std::string_view output) {
  static const Pattern test_line{R"(\A\S+\.(?:java|sh|html)(?:#\S+)?\z)"};
  std::vector<ListedCase> listed;
  while (!output.empty()) {
    const std::string test(take_line(output));
    if (test_line.found_in(test))
      listed.push_back({qualified_name(case_name(test), case_name(jtreg_short_name(test))), test});
  }
  return listed;
}

// Its options come before the tests. A match list leaves those as they are, and so their suite's root too.
void steer_jtreg(const CaseRequest& request, Steering& steering) {
  if (request.mode == CaseRequest::Mode::list) steering.arguments.insert(0, {"-listtests"});
  if (request.mode != CaseRequest::Mode::select) return;
  for (const ListedCase& test : request.selected) steering.files["match"] += test.id + " 0 generic-all\n";
  steering.arguments.insert(0, {"-match:" + request.directory + "/match"});
}

}  // namespace

const Driver& jtreg() {
  static const Driver driver{.kind = RunnerKind::jtreg,
                             .steer = steer_jtreg,
                             .read_listing = read_jtreg_listing,
                             .announces_starts = false,
                             .result_files = jtreg_result_files,
                             .read_result_file = read_jtr,
                             .known_as = "jtreg"};
  return driver;
}

}  // namespace grinder::drivers
