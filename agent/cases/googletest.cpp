#include <algorithm>

#include "agent/cases/driver.hpp"
#include "schema/reports/formats.hpp"
#include "schema/reports/log_lines.hpp"
#include "schema/reports/pattern.hpp"

namespace grinder::drivers {
namespace {

// A start during another case is either a program that the case runs, or the next program after one that crashed.
// Only the outer case's verdict tells which, so the open cases are a stack.
class GoogleTestConsole : public ConsoleReader {
 public:
  bool read(std::string_view line, ObservedCases& cases) override {
    static const Pattern marker{R"(\[( RUN      |       OK |  FAILED  |  SKIPPED | DISABLED )\] ([^\s,]+))"};
    static const Pattern frame{R"(\[==========\] (?:\S+: )?(?:(Running) )?\d+ test)"};
    if (line.find("Note: Randomizing tests' orders") != std::string_view::npos && open_.empty())
      cases.was_shuffled = true;
    if (!is_running_ && line.find("[==========] ") == std::string_view::npos) return false;
    if (!open_.empty()) open_.back().output.add_line(line);
    if (line.find("] ") == std::string_view::npos) return true;
    if (const Match edge = frame.first_in(line)) {
      is_running_ = !edge[1].empty() || !open_.empty();
      cases.is_complete = !is_running_ && !cases.records.empty();
    } else if (const Match event = marker.first_in(line); event && is_running_) {
      note(trimmed(event[1]), event[2], cases);
    }
    return is_running_;
  }

  void finish(ObservedCases& cases) override {
    for (const Open& test : open_) {
      if (test.record + 1 == cases.records.size()) {
        cases.leave_unfinished(test.record, test.output.text());
      } else {
        cases.end(test.record, CaseResult::failed, test.output.text());
      }
    }
  }

 private:
  struct Open {
    std::string name;
    size_t record = 0;
    CaseOutput output;
  };

  static size_t start(std::string_view name, ObservedCases& cases) {
    const size_t dot = name.find('.');
    return cases.start(dot == std::string_view::npos ? "" : name.substr(0, dot), name.substr(dot + 1));
  }

  void note(std::string_view word, std::string_view name, ObservedCases& cases) {
    constexpr size_t deepest = 100;
    if (word == "DISABLED") return cases.end(start(name, cases), CaseResult::skipped);
    if (word == "RUN") {
      if (open_.size() < deepest) open_.push_back({std::string(name), start(name, cases)});
      return;
    }
    const auto test = std::find_if(open_.rbegin(), open_.rend(), [&](const Open& any) { return any.name == name; });
    if (test == open_.rend()) return;
    const CaseResult result = word == "OK"       ? CaseResult::passed
                              : word == "FAILED" ? CaseResult::failed
                                                 : CaseResult::skipped;
    cases.records.resize(test->record + 1);
    cases.end(test->record, result, test->output.text());
    open_.erase(std::next(test).base(), open_.end());
  }

  bool is_running_ = false;
  std::vector<Open> open_;
};

std::vector<ListedCase> read_googletest_listing(std::string_view output) {
  static const Pattern suite_line{R"(\A([\w/]+)\.(?:  # .*)?\z)"};
  static const Pattern case_line{R"(\A  ([^\s#]+)(?:  # .*)?\z)"};
  std::vector<ListedCase> listed;
  std::string suite;
  while (!output.empty()) {
    const std::string_view line = take_line(output);
    if (const Match test = case_line.first_in(line); test && !suite.empty()) {
      listed.push_back({qualified_name(case_name(suite), case_name(test[1])), suite + "." + test.text(1)});
    } else {
      suite = suite_line.first_in(line)[1];
    }
  }
  return listed;
}

// Flags, since its variables would reach the programs that the tests run.
void steer_googletest(const CaseRequest& request, Steering& steering) {
  static const Pattern filter_syntax{"[-:*]"};
  constexpr int64_t highest_seed = 99'999;
  RunnerArguments& arguments = steering.arguments;
  if (request.changes_run() || request.judges_case) {
    arguments.remove_flag({"--gtest_brief"});
    steering.variables.erase("GTEST_BRIEF");
  } else if (arguments.has({"--gtest_brief"}) && !arguments.has({"--gtest_output", "--gtest_flagfile"}) &&
             steering.variable("GTEST_OUTPUT").empty() && steering.variable("XML_OUTPUT_FILE").empty()) {
    arguments.append({"--gtest_output=xml:" + request.directory + "/" + std::string(own_report_name)});
  }
  if (request.mode == CaseRequest::Mode::list) return arguments.append({"--gtest_list_tests"});
  if (request.seed)
    arguments.append({"--gtest_shuffle", "--gtest_random_seed=" + std::to_string(*request.seed % highest_seed + 1)});
  if (request.mode != CaseRequest::Mode::select) return;
  for (const char* name : {"GTEST_TOTAL_SHARDS", "GTEST_SHARD_INDEX"}) steering.variables.erase(name);
  Strings names;
  for (const ListedCase& test : request.selected) names.push_back(filter_syntax.replaced(test.id, "?"));
  const std::string filter = "--gtest_filter=" + join(names, ":");
  if (names.size() == 1) return arguments.append({filter});
  steering.files["flags"] = filter + "\n";
  arguments.append({"--gtest_flagfile=" + request.directory + "/flags"});
}

}  // namespace

const Driver& googletest() {
  static const Driver driver{.kind = RunnerKind::googletest,
                             .steer = steer_googletest,
                             .read_listing = read_googletest_listing,
                             .console_reader = make_reader<GoogleTestConsole>};
  return driver;
}

}  // namespace grinder::drivers
