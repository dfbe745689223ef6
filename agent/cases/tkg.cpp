#include "agent/cases/driver.hpp"
#include "schema/reports/pattern.hpp"

// As in TKG's TAP, a case is a whole target.
namespace grinder::drivers {
namespace {

class TkgConsole : public ConsoleReader {
 public:
  bool read(std::string_view line, ObservedCases& cases) override {
    static const Pattern started{R"(\ARunning test (\S+_\d+) \.\.\.\z)"};
    static const Pattern ended{R"(\A(?:Skipped due to .* => )?(\S+)_(PASSED|FAILED|SKIPPED|DISABLED)\z)"};
    static const Pattern ran_nothing{R"(^Test results: no tests selected$)"};
    if (const Match start = line.starts_with("Running test ") ? started.first_in(line) : Match()) {
      if (open_) cases.end(*open_, CaseResult::failed, output_.text());
      name_ = start[1];
      open_ = cases.start("", name_);
      output_.clear();
    }
    if (!open_) return false;
    output_.add_line(line);
    const Match end = ended.first_in(line);
    if (end[1] != name_) return true;
    // TKG calls a target failed when the jtreg inside it selected no test.
    const bool has_failed = end[2] == "FAILED" && !ran_nothing.found_in(output_.text());
    const CaseResult otherwise = end[2] == "PASSED" ? CaseResult::passed : CaseResult::skipped;
    cases.end(*open_, has_failed ? CaseResult::failed : otherwise, output_.text());
    open_.reset();
    return false;
  }

  void finish(ObservedCases& cases) override {
    if (open_) cases.leave_unfinished(*open_, output_.text());
  }

 private:
  std::string name_;
  std::optional<size_t> open_;
  CaseOutput output_;
};

// make would read anything else as its own syntax.
std::optional<ListedCase> tkg_target(const std::string& typed, std::span<const ListedCase>) {
  static const Pattern target{R"(\A\w[\w.-]*_\d+\z)"};
  return target.found_in(typed) ? std::optional(ListedCase{typed, typed}) : std::nullopt;
}

void steer_tkg(const CaseRequest& request, Steering& steering) {
  if (request.mode != CaseRequest::Mode::select) return;
  RunnerArguments& arguments = steering.arguments;
  arguments.remove_flag({"TESTLIST"});
  std::erase_if(arguments.words, [](const ShellWord& word) {
    return word.text.starts_with('_') && word.text.find('=') == std::string::npos;
  });
  Strings names;
  for (const ListedCase& test : request.selected) names.push_back(test.id);
  arguments.append({"_testList", checked_argument("TESTLIST=" + join(names, ","), "make")});
}

}  // namespace

const Driver& tkg() {
  static const Driver driver{.kind = RunnerKind::tkg,
                             .steer = steer_tkg,
                             .case_from_name = tkg_target,
                             .console_reader = make_reader<TkgConsole>};
  return driver;
}

}  // namespace grinder::drivers
