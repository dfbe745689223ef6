#include <map>
#include <set>
#include <stdexcept>
#include <utility>

#include "agent/cases/driver.hpp"
#include "schema/reports/formats.hpp"
#include "schema/reports/log_lines.hpp"
#include "schema/reports/pattern.hpp"

// A case's class is its test program, since each of those may have a `tests::it_works`.
namespace grinder::drivers {
namespace {

struct CargoTarget {
  std::string name;
  std::string option;  // That which makes cargo run no other kind of target.
};

std::optional<CargoTarget> cargo_target_in(std::string_view line) {
  static const Pattern program{R"(\A +Running (?:(unittests )?(\S+) \()?`?\S*/([\w-]+)-[0-9a-f]{16}\b)"};
  static const Pattern documentation{R"(\A +Doc-tests (\S+)\z)"};
  if (!line.starts_with("   ")) return std::nullopt;
  if (const Match crate = documentation.first_in(line)) return CargoTarget{crate.text(1), "--doc"};
  const Match target = program.first_in(line);
  if (!target) return std::nullopt;
  const std::string_view source = target[2];
  if (source.ends_with("lib.rs")) return CargoTarget{target.text(3), "--lib"};
  if (source == "tests/" + target.text(3) + ".rs") return CargoTarget{target.text(3), "--test=" + target.text(3)};
  return CargoTarget{target.text(3), source.starts_with("src/") ? "--bins" : ""};
}

class CargoConsole : public ConsoleReader {
 public:
  bool read(std::string_view line, ObservedCases& cases) override {
    static const Pattern opening{R"(\Arunning \d+ tests?\z)"};
    static const Pattern totals{R"(\Atest result: (?:ok|FAILED)\. \d+ passed)"};
    if (const auto target = in_failures_ ? std::nullopt : cargo_target_in(line)) {
      end_program(false, cases);
      program_ = target->name;
    } else if (!is_running_) {
      is_running_ = line.starts_with("running ") && opening.found_in(line);
    } else if (totals.found_in(line)) {
      end_program(true, cases);
    } else if (in_failures_ || line == "failures:" || line == "successes:") {
      read_failures(line, cases);
    } else {
      read_progress(line, cases);
    }
    // Other programs print "running 3 tests" too.
    return is_running_ && !tests_.empty();
  }

  void finish(ObservedCases& cases) override {
    for (const auto& [name, record] : tests_) {
      if (!cases.records.at(record).is_unfinished) continue;
      lost_verdicts_.contains(record) ? cases.forget(record) : cases.leave_unfinished(record, output_.text());
    }
  }

 private:
  size_t record_of(const std::string& name, ObservedCases& cases) {
    const auto known = tests_.find(name);
    return known != tests_.end() ? known->second : tests_[name] = cases.start(program_, name);
  }

  static std::optional<CaseResult> result_in(std::string_view word) {
    if (word == "ok" || word.starts_with("ok <") || word.starts_with("bench:")) return CaseResult::passed;
    if (word == "FAILED" || word.starts_with("FAILED <")) return CaseResult::failed;
    if (word == "ignored" || word.starts_with("ignored, ")) return CaseResult::skipped;
    return std::nullopt;
  }

  // With one thread a case is announced as it starts, and what it prints may come before its verdict.
  void read_progress(std::string_view line, ObservedCases& cases) {
    static const Pattern announced{R"(\Atest (.+?)(?: - should panic| - compile fail| - compile)? \.\.\. ?(.*))"};
    static const Pattern in_trouble{
        R"(\Atest (\S+) has been running for over |\Athread '(\S+)'.* has overflowed its stack)"};
    if (const Match test = announced.first_in(line)) {
      if (open_ && cases.records.at(*open_).is_unfinished) lost_verdicts_.insert(*open_);
      open_ = record_of(test.text(1), cases);
      output_.clear();
      line = test[2];
    } else if (const Match slow = in_trouble.first_in(line); slow && slow[2] != "main") {
      record_of(slow.text(1) + slow.text(2), cases);
    }
    output_.add_line(line);
    const auto result = result_in(line);
    if (result && open_) cases.end(*std::exchange(open_, std::nullopt), *result);
  }

  void read_failures(std::string_view line, ObservedCases& cases) {
    static const Pattern heading{R"(\A---- (.+) stdout ----\z)"};
    in_failures_ = true;
    const Match section = heading.first_in(line);
    if (section || line == "failures:" || line == "successes:") {
      if (explained_) cases.explain(*explained_, output_.text());
      output_.clear();
      const auto test = tests_.find(section.text(1));
      const bool has_failed = test != tests_.end() && cases.records.at(test->second).result == CaseResult::failed;
      explained_ = has_failed ? std::optional(test->second) : std::nullopt;
      if (!section) is_listing_failed_ = line == "failures:";
      output_.add_line("failures:");
    } else if (!explained_ && is_listing_failed_ && line.starts_with("    ")) {
      failed_names_.emplace(line.substr(4));
    }
    output_.add_line(line);
  }

  void end_program(bool has_summed_up, ObservedCases& cases) {
    for (const auto& [name, record] : tests_) {
      if (!cases.records.at(record).is_unfinished) continue;
      if (has_summed_up) {
        const std::string detail = cases.records.at(record).detail;
        cases.end(record, failed_names_.contains(name) ? CaseResult::failed : CaseResult::passed, detail);
      } else {
        lost_verdicts_.contains(record) ? cases.forget(record) : cases.end(record, CaseResult::failed, output_.text());
      }
    }
    *this = CargoConsole();
  }

  std::string program_;
  bool is_running_ = false;
  bool in_failures_ = false;
  bool is_listing_failed_ = false;
  std::map<std::string, size_t> tests_;
  std::set<size_t> lost_verdicts_;  // Ended, with a verdict that was lost in their output.
  std::set<std::string> failed_names_;
  std::optional<size_t> open_;
  std::optional<size_t> explained_;
  CaseOutput output_;
};

std::vector<ListedCase> read_cargo_listing(std::string_view output) {
  constexpr std::string_view ending = ": test";
  std::vector<ListedCase> listed;
  CargoTarget target;
  while (!output.empty()) {
    const std::string_view line = take_line(output);
    target = cargo_target_in(line).value_or(target);
    if (!line.ends_with(ending)) continue;
    const std::string id(line.substr(0, line.size() - ending.size()));
    listed.push_back({qualified_name(case_name(target.name), case_name(id)), id, target.option});
  }
  return listed;
}

void steer_cargo(const CaseRequest& request, Steering& steering) {
  RunnerArguments& arguments = steering.arguments;
  if (request.mode == CaseRequest::Mode::run_all && !request.judges_case) return;
  // With these it prints dots for names.
  arguments.remove_flag({"-q", "--quiet"});
  if (request.mode == CaseRequest::Mode::run_all) return;
  if (arguments.place_of("--") == arguments.words.size()) arguments.append({"--"});
  if (request.mode == CaseRequest::Mode::list) return arguments.append({"--list"});
  std::set<std::string> targets;
  for (const ListedCase& test : request.selected) targets.insert(test.group);
  const bool names_targets = arguments.has({"--lib", "--bin", "--bins", "--test", "--tests", "--doc", "--example",
                                            "--examples", "--bench", "--benches", "--all-targets"});
  if (!names_targets && !targets.contains("") && (targets.size() == 1 || !targets.contains("--doc")))
    arguments.insert(arguments.place_of("--"), {targets.begin(), targets.end()});
  if (request.selected.size() > 1 && !arguments.has({"--no-fail-fast"}))
    arguments.insert(arguments.place_of("--"), {"--no-fail-fast"});
  arguments.remove_with_value({"--test-threads"});
  arguments.remove_flag({"--exact"});
  Strings words = {"--exact", "--test-threads=1"};
  for (const ListedCase& test : request.selected) {
    if (test.id.starts_with('-')) throw std::runtime_error("cargo test would take " + test.name + " for an option");
    words.push_back(test.id);
  }
  arguments.append(words);
}

}  // namespace

const Driver& cargo_test() {
  static const Driver driver{.kind = RunnerKind::cargo_test,
                             .steer = steer_cargo,
                             .read_listing = read_cargo_listing,
                             .console_reader = make_reader<CargoConsole>};
  return driver;
}

}  // namespace grinder::drivers
