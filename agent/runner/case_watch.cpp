#include "agent/runner/case_watch.hpp"

#include <fcntl.h>

#include <algorithm>
#include <unordered_map>

#include "agent/process/machine_lock.hpp"
#include "schema/base/bytes.hpp"
#include "schema/reports/log_lines.hpp"
#include "schema/reports/turns.hpp"

namespace grinder {
namespace {

using Mode = CaseRequest::Mode;

// A test could have put a pipe in its place.
std::string regular_file_at(const std::string& path) {
  return is_regular_file(path) ? try_read_file(path, max_report_bytes).value_or("") : "";
}

}  // namespace

std::string CaseWatch::build() const {
  return std::to_string(task_.run.variant) + " " + (spec_.search.kind == Search::Kind::bisect ? task_.run.value : "");
}

// Empty if all are to run.
Strings CaseWatch::wanted_cases() const {
  const Variant& variant = task_.variant();
  Strings names = variant.preceded_by;
  if (spec_.search.over_cases) {
    const std::optional<Selection> selection = parse_selection(task_.run.value);
    if (!selection) throw std::runtime_error("the cases to try cannot be read");
    names = selected_lines(spec_.search.values, *selection);
  }
  if (variant.alone || spec_.search.over_cases || !names.empty()) names.push_back(spec_.test_case);
  return names;
}

bool CaseWatch::is_googletest(const std::string& word, const Environment& environment) const {
  Strings paths = {word.starts_with('/') ? word : place_.directory + "/" + word};
  if (word.find('/') == std::string::npos && environment.contains("PATH")) {
    for (const std::string_view folder : split(environment.at("PATH"), ':'))
      paths.push_back(std::string(folder) + "/" + word);
  }
  return std::any_of(paths.begin(), paths.end(),
                     [&](const std::string& path) { return grind_.cases.is_googletest(build(), path); });
}

bool CaseWatch::prepare(Launch& launch, Place place, const Interrupt& interrupt) {
  place_ = std::move(place);
  question_ = {.name = spec_.test_case, .selected = wanted_cases(), .is_shuffled = task_.variant().shuffle};
  const bool is_steered = question_.is_shuffled || !question_.selected.empty();
  found_ = find_runner_calls(launch.arguments);
  if (found_.calls.empty() && is_steered) {
    found_ = find_runner_calls(launch.arguments,
                               [&](const std::string& word) { return is_googletest(word, launch.environment); });
  }
  if (found_.shows_no_sign() && !is_steered && spec_.test_case.empty()) return false;

  driver_ = driver_of(found_);
  request_ = {.judges_case = !spec_.test_case.empty(), .directory = place_.own};
  if (question_.is_shuffled) request_.seed = task_.run.seed;
  if (!question_.selected.empty() && !selects_its_own_case(spec_, task_.variant())) plan_selection();
  SteeredCommand command{std::move(launch.arguments), std::move(launch.environment)};
  restore_output_ = steer_arguments(request_, found_, command);
  add_plugins(command);
  launch.arguments = std::move(command.words);
  launch.environment = std::move(command.variables);

  has_files_ = driver_ != nullptr || !command.files.empty();
  if (has_files_) make_directories(place_.own);
  for (const auto& [name, bytes] : command.files) {
    const std::string path = place_.own + "/" + name;
    make_directories(parent_of(path));
    write_all(open_file(path, O_WRONLY | O_CREAT | O_TRUNC).get(), bytes);
  }
  take_turn(interrupt);
  return true;
}

bool CaseWatch::needs_whole_run(const CaseListing& list) const {
  return driver_ != nullptr && driver_->listing_may_miss && !list.is_final;
}

void CaseWatch::plan_selection() {
  const bool can_list = driver_ == nullptr || driver_->read_listing != nullptr;
  const auto list = can_list ? grind_.cases.list_of(build()) : std::make_shared<const CaseListing>();
  CaseSelection selection = list ? select_cases(question_.selected, list->cases, driver_) : CaseSelection();
  if (selection.cases.empty() && !can_list)
    throw std::runtime_error(found_.calls.front().name + " cannot select a case by that name; give its full name");
  if (selection.cases.empty()) {
    is_learning_ = true;
    request_.mode = list && needs_whole_run(*list) ? Mode::run_all : Mode::list;
    request_.seed.reset();
    return;
  }
  request_.mode = Mode::select;
  request_.selected = std::move(selection.cases);
  question_.selected.clear();
  for (const ListedCase& test : request_.selected) question_.selected.push_back(test.name);
  question_.name = question_.selected.back();
  if (driver_ != nullptr) question_.entailed = driver_->entailed;
  question_.start_may_not_show = driver_ != nullptr && !driver_->announces_starts;
}

void CaseWatch::add_plugins(SteeredCommand& command) {
  const auto has_call = [this](auto fits) {
    return std::any_of(found_.calls.begin(), found_.calls.end(),
                       [&](const RunnerCall& call) { return fits(call.kind); });
  };
  const std::string scripts = launcher_scripts(command.words);
  // Asked about cases, any program may be a wrapper. Unasked, a tool's counts are worth more than a guess.
  const bool is_asked = found_.calls.empty() && (request_.judges_case || request_.changes_run());
  const bool is_launched = found_.calls.empty() && found_.has_launcher && task_.variant().tool.empty();
  const auto can_add_to = [&](const std::string& variable) {
    return command.variables.contains(variable) || !gives_default_to(variable, scripts);
  };
  const bool may_run_pytest = is_asked || (is_launched && mentions_pytest(scripts)) ||
                              has_call([](RunnerKind kind) { return kind == RunnerKind::pytest; });
  const bool may_run_node = is_asked || (found_.has_node_launcher && driver_ == nullptr) ||
                            (is_launched && path_exists(place_.directory + "/package.json")) ||
                            has_call([](RunnerKind kind) { return takes_plugin(kind) && kind != RunnerKind::pytest; });
  if (may_run_pytest && can_add_to("PYTHONPATH")) add_pytest_plugin(request_, found_, command);
  if (may_run_node && can_add_to("NODE_OPTIONS")) add_node_plugins(request_, command);
}

// The command itself, and the makefiles and scripts that it is seen to start.
std::string CaseWatch::launcher_scripts(const Strings& words) const {
  static const Pattern script{R"([\w./-]+(?:\.sh|\.py|\.mk|akefile\w*)\b)"};
  constexpr size_t most_scripts = 16;
  constexpr size_t script_bytes = 256 << 10;
  std::string text = join(words, " ");
  if (!found_.has_launcher && !found_.has_node_launcher) return text;
  Strings names = {"GNUmakefile", "makefile", "Makefile", "justfile", "package.json"};
  for (Match name = script.first_in(text); name && names.size() < most_scripts; name = script.first_in(name.after))
    names.push_back(name.text(0));
  for (const std::string& name : names) {
    const std::string path = name.starts_with('/') ? name : place_.directory + "/" + name;
    if (is_regular_file(path)) text += "\n" + try_read_file(path, script_bytes).value_or("");
  }
  return text;
}

void CaseWatch::take_turn(const Interrupt& interrupt) {
  if (driver_ == nullptr || !shares_result_files(spec_, task_.variant(), driver_->kind)) return;
  while (!(turn_ = try_machine_lock("results-" + sha256_hex(place_.directory)))) interrupt.pause(0.01);
  if (place_.has_neighbours) {
    warnings_.push_back("slots would share the files in which " + found_.calls.front().name +
                        " writes its results, so they take turns. To run in parallel, use --ship or --git");
  }
}

void CaseWatch::add_output(std::string_view bytes, const OutputSink& sink) {
  if (!console_) {
    const bool is_only_runner = found_.is_one_command && found_.calls.size() == 1;
    const RunnerKind kind = is_only_runner ? found_.calls.front().kind : RunnerKind::other;
    console_.emplace(kind == RunnerKind::other ? std::nullopt : std::optional(kind));
  }
  console_->add(bytes);
  if (request_.mode == Mode::list && listing_.size() < max_report_bytes) listing_ += bytes;
  if (!restore_output_) return sink(bytes);
  std::string restored;
  restored_lines_.add(bytes, [&](std::string_view line) { restored += restore_output_(line); });
  sink(restored);
}

void CaseWatch::end_output(const OutputSink& sink) {
  if (!restore_output_) return;
  restored_lines_.finish([&](std::string_view line) { sink(restore_output_(line)); });
  sink(restore_output_(std::nullopt));
}

void CaseWatch::read_into(Evidence& evidence, std::string_view log, int64_t began_at) {
  began_at_ = began_at;
  ObservedCases& cases = evidence.cases;
  if (console_) cases = console_->finish();
  if (has_files_) read_own_files(cases);
  const RunnerNotes& notes = evidence.output.runners;
  if (console_ && cases.records.empty() && spec_.reports.empty() && notes.why_cached().empty()) {
    for (const Driver* driver : all_drivers()) {
      if (driver->result_files != nullptr && (driver == driver_ || notes.has_seen(driver->known_as)))
        read_result_files(*driver, log, cases);
    }
  }
  if (is_learning_) learn_from_listing(cases);
  if (cases.needs_all_files) stop_selecting_files();
  evidence.question = std::move(question_);
}

void CaseWatch::read_own_files(ObservedCases& cases) const {
  read_journal(regular_file_at(place_.own + "/" + std::string(journal_name)), cases);
  const std::string report = regular_file_at(place_.own + "/" + std::string(own_report_name));
  if (report.empty()) return;
  if (cases.records.empty()) return add_report(report, cases);
  ObservedCases reported;
  add_report(report, reported);
  std::unordered_map<std::string, std::string_view> details;
  for (const CaseRecord& test : reported.records) {
    if (!trimmed(test.detail).empty()) details[test.full_name()] = test.detail;
  }
  for (size_t record = 0; record < cases.records.size(); ++record) {
    const auto detail = details.find(cases.records[record].full_name());
    if (detail != details.end() && !cases.records[record].is_unfinished) cases.explain(record, detail->second);
  }
}

void CaseWatch::read_result_files(const Driver& driver, std::string_view log, ObservedCases& cases) {
  std::vector<std::pair<int64_t, std::string>> written;
  for (const std::string& pattern : driver.result_files(log)) {
    for (std::string& path : files_matching(place_.directory, pattern).paths) {
      if (const int64_t time = change_time(path); time >= began_at_) written.emplace_back(time, std::move(path));
    }
  }
  std::sort(written.begin(), written.end());
  if (!written.empty() && place_.has_neighbours && !turn_ && !written.front().second.starts_with(place_.slot + "/")) {
    warnings_.push_back("the cases of " + std::string(driver.known_as) +
                        " are not known, since slots share the files of its results. Add -j 1, or use --ship or --git");
    return;
  }
  for (const auto& [time, path] : written) driver.read_result_file(regular_file_at(path), cases);
}

void CaseWatch::stop_selecting_files() {
  const auto known = grind_.cases.list_of(build());
  if (!known) return;
  CaseListing list{known->cases, true};
  for (ListedCase& test : list.cases) test.group.clear();
  grind_.cases.remember(build(), std::move(list));
  must_be_repeated_ = true;
}

void CaseWatch::learn_from_listing(ObservedCases& cases) {
  CaseListing learnt{std::move(cases.listed), request_.mode == Mode::run_all};
  bool has_ended_early = false;
  if (learnt.is_final) {
    for (const CaseRecord& test : cases.records) {
      learnt.cases.push_back({test.full_name(), test.id, test.suite});
      has_ended_early = has_ended_early || test.is_unfinished;
    }
  } else if (driver_ != nullptr) {
    learnt.cases = driver_->read_listing(plain_text(listing_));
  }
  // A command in which no runner took any notice has run as it was given, and may have selected the case by itself.
  if (learnt.cases.empty() && driver_ == nullptr) return;
  question_.only_listed = true;
  const bool goes_on = needs_whole_run(learnt);
  if (learnt.cases.empty() && !goes_on) return;
  CaseSelection selection = select_cases(question_.selected, learnt.cases, driver_);
  const bool is_worth_keeping = !has_ended_early || selection.problem.empty();
  const auto list = is_worth_keeping ? grind_.cases.remember(build(), std::move(learnt)) : nullptr;
  if (list) selection = select_cases(question_.selected, list->cases, driver_);
  must_be_repeated_ = list && (selection.problem.empty() || needs_whole_run(*list));
  question_.problem = selection.problem;
  question_.is_missing = selection.is_missing && !has_ended_early;
}

}  // namespace grinder
