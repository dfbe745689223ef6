#include <map>

#include "agent/cases/driver.hpp"
#include "schema/reports/formats.hpp"
#include "schema/reports/log_lines.hpp"
#include "schema/reports/pattern.hpp"

namespace grinder::drivers {
namespace {

class CtestConsole : public ConsoleReader {
 public:
  bool read(std::string_view line, ObservedCases& cases) override {
    static const Pattern started{R"(\A +Start +(\d+): (.+))"};
    static const Pattern ended{R"(\A *(?:\d+/\d+ )? *Test +#(\d+): .*?(?:\*\*\*(.*?)| Passed) +[\d.]+ sec\z)"};
    static const Pattern totals{R"(\A(?:\d+% tests passed|No tests were found))"};
    // A test may run ctest, and its output be shown.
    if (line.starts_with("Test project ")) ++depth_;
    if (depth_ == 0) return false;
    if (totals.found_in(line) && --depth_ == 0) {
      end_output(cases);
    } else if (const Match start = depth_ == 1 ? started.first_in(line) : Match()) {
      end_output(cases);
      note_start(start.text(1), start[2], cases);
    } else if (const Match end = depth_ == 1 ? ended.first_in(line) : Match()) {
      end_output(cases);
      note_end(end.text(1), end[2], cases);
    } else if (failed_) {
      output_.add_line(line);
    }
    return depth_ > 0;
  }

  void finish(ObservedCases& cases) override {
    end_output(cases);
    for (const auto& [number, test] : tests_) {
      if (cases.records.at(test.record).is_unfinished) cases.leave_unfinished(test.record, "");
    }
  }

 private:
  struct Test {
    size_t record = 0;
    std::optional<size_t> failed_try;
  };

  void note_start(const std::string& number, std::string_view name, ObservedCases& cases) {
    std::optional<size_t> failed_try;
    if (const auto earlier = tests_.find(number); earlier != tests_.end()) {
      const CaseRecord& record = cases.records.at(earlier->second.record);
      if (record.result == CaseResult::failed && record.name == name) failed_try = earlier->second.record;
    }
    // With --repeat until-pass the tries are one case.
    tests_[number] = {failed_try ? *failed_try : cases.start("", name), failed_try};
    cases.records.at(tests_[number].record).is_unfinished = true;
  }

  void note_end(const std::string& number, std::string_view trouble, ObservedCases& cases) {
    const auto test = tests_.find(number);
    if (test == tests_.end()) return;
    const size_t record = test->second.record;
    if (trouble.empty()) {
      const std::string detail = cases.records.at(record).detail;
      cases.end(record, test->second.failed_try ? CaseResult::retried : CaseResult::passed, detail);
    } else if (trouble.starts_with("Skipped") || trouble.starts_with("Not Run")) {
      cases.end(record, CaseResult::skipped);
    } else {
      cases.end(record, CaseResult::failed, trouble == "Failed" ? "" : "error: " + std::string(trimmed(trouble)));
      failed_ = record;
    }
  }

  // With --output-on-failure a test's output follows its verdict.
  void end_output(ObservedCases& cases) {
    static const Pattern says_nothing{R"(\A\s*(?:test \d+\s*)?\z)"};
    if (failed_ && !says_nothing.found_in(output_.text())) cases.explain(*failed_, trimmed(output_.text()));
    failed_.reset();
    output_.clear();
  }

  int depth_ = 0;
  std::map<std::string, Test> tests_;
  std::optional<size_t> failed_;
  CaseOutput output_;
};

std::vector<ListedCase> read_ctest_listing(std::string_view output) {
  static const Pattern test_line{R"(\A +Test +#(\d+): (.+?)(?: \(Disabled\))?\z)"};
  std::vector<ListedCase> listed;
  while (!output.empty()) {
    if (const Match test = test_line.first_in(take_line(output)))
      listed.push_back({case_name(test[2]), test.text(2), test.text(1)});
  }
  return listed;
}

void select_ctests(const CaseRequest& request, Steering& steering) {
  RunnerArguments& arguments = steering.arguments;
  // Numbers count among the tests that the other filters leave.
  arguments.remove_with_value({"-R", "--tests-regex", "-E", "--exclude-regex", "-L", "--label-regex", "-LE",
                               "--label-exclude", "-I", "--tests-information"});
  arguments.remove_flag({"-U", "--union", "--rerun-failed", "--schedule-random", "--stop-on-failure"});
  if (request.selected.size() == 1) return arguments.append({"-R", "^" + regex_quoted(request.selected[0].id) + "$"});
  // Its patterns are too short for thousands of names.
  std::string& numbers = steering.files["numbers"] = "0,0,0,";
  for (const ListedCase& test : request.selected) numbers += test.group + ",";
  arguments.append({"-I", request.directory + "/numbers", "-j", "1"});
}

void steer_ctest(const CaseRequest& request, Steering& steering) {
  RunnerArguments& arguments = steering.arguments;
  if (request.mode == CaseRequest::Mode::list) return arguments.append({"-N"});
  if (request.mode == CaseRequest::Mode::select) select_ctests(request, steering);
  // A preset or a script may name a report, and in the other modes the last arguments are not ctest's.
  if (!arguments.has({"--output-junit", "--preset", "-S", "-SP", "-D", "-T", "--build-and-test", "-N", "--show-only"}))
    arguments.append({"--output-junit", request.directory + "/" + std::string(own_report_name)});
}

}  // namespace

const Driver& ctest() {
  static const Driver driver{.kind = RunnerKind::ctest,
                             .steer = steer_ctest,
                             .read_listing = read_ctest_listing,
                             .entailed = Entailed::fixtures,
                             .console_reader = make_reader<CtestConsole>};
  return driver;
}

}  // namespace grinder::drivers
