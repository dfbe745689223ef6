#include "agent/runner/attempt.hpp"

#include <fcntl.h>

#include <algorithm>
#include <csignal>

#include "agent/process/bounded_log.hpp"
#include "agent/process/core_file.hpp"
#include "agent/process/noise.hpp"
#include "agent/process/runtime_dumps.hpp"
#include "agent/runner/setup_inputs.hpp"
#include "agent/verdict/missing_test.hpp"
#include "schema/base/bytes.hpp"
#include "schema/model/limit_scale.hpp"
#include "schema/reports/log_lines.hpp"

namespace grinder {
namespace {

using End = Execution::End;

constexpr Seconds least_setup_timeout = 3600;
constexpr Seconds least_hook_timeout = 60;
constexpr Seconds after_timeout_when_cancelled = 5;
constexpr Seconds grace = 2;
constexpr Seconds grace_under_valgrind = 20;
constexpr size_t hook_log_bytes = 64 << 10;
constexpr size_t max_appendix_bytes = 2 << 20;

Strings shell(const std::string& script) {
  return {"/bin/sh", "-c", script};
}

// Slurm and systemd send TERM to every process of a job, and the test or its supervisor may get it before the agent
// does. That is a lost attempt, not a crash or an error. Shells and JVMs report the signal as 143.
bool may_be_stopped_with_agent(const Execution& execution) {
  if (execution.lost_supervisor) return true;
  return execution.end == End::exited && (execution.signal == SIGTERM || execution.exit_code == 128 + SIGTERM);
}

std::string last_words(std::string_view log) {
  const std::string_view text = trimmed(log);
  return text.empty() ? "" : ": " + shortened(printable(trimmed(text.substr(text.rfind('\n') + 1))), 300);
}

// A set-up that fetches "the latest" can say what it got, so that agents which got something else are noticed.
std::string build_named_in(std::string_view log) {
  constexpr std::string_view heading = "grinder-build:";
  std::string build;
  while (!log.empty()) {
    const std::string_view line = take_line(log);
    if (line.starts_with(heading)) build = shortened(printable(trimmed(line.substr(heading.size()))), 200);
  }
  return build;
}

}  // namespace

Attempt::Attempt(Slot& slot, const Task& task, GrindContext& grind, const Interrupt& interrupt,
                 const ReplayHooks* replay)
    : slot_(slot),
      task_(task),
      spec_(task.grind->spec),
      variant_(task.variant()),
      grind_(grind),
      interrupt_(interrupt),
      replay_(replay),
      secrets_(spec_.secrets, slot.agent_),
      place_{slot.agent_.machine, task.run, slot.number_,         slot.ports_->first, slot.out_.path,
             slot.tmp_.path,      "",       &variant_.parameters, spec_.test_case},
      timeout_(variant_.timeout),
      silence_(variant_.silence),
      cases_(task, grind) {}

// Other slots may measure the slowdown while this run goes on.
void Attempt::revise_limits(Watch& watch) {
  const double scale = limit_scale(variant_, grind_.run_times.mean(0), grind_.run_times.mean(task_.run.variant));
  if (variant_.inherits_timeout) timeout_ = variant_.timeout * scale;
  if (variant_.inherits_silence && silence_) silence_ = *variant_.silence * scale;
  watch.timeout = chaos_ ? chaos_->extended(timeout_) : timeout_;
  if (silence_) watch.silence = chaos_ ? chaos_->extended(*silence_) : *silence_;
}

void Attempt::empty_directories() {
  slot_.empty_directories();
  slot_.out_.known_empty = slot_.tmp_.known_empty = slot_.tools_.known_empty = false;
}

RunResult Attempt::run() {
  empty_directories();
  if (Workspaces::needed_by(variant_)) {
    const SetupScript script{[this](const std::string& directory) { return run_setup(directory); },
                             [this] { return Json(lasting_part(environment_for_setup(""), spec_, variant_)); }};
    Workspace workspace = grind_.workspaces.prepare(task_.run, slot_.number_, script, interrupt_);
    if (workspace.is_new)
      result_.setup = {workspace.problem.empty(), compress(workspace.setup->log), build_named_in(workspace.setup->log)};
    if (!workspace.problem.empty()) {
      log_ = workspace.setup->log;
      give_up(workspace.problem);
      note_if_test_is_missing({variant_.workspace.setup});
      return finish();
    }
    if (workspace.is_new) empty_directories();
    command_.directory = workspace.path;
    workspace_ = std::move(workspace);
  } else {
    command_.directory = slot_.cwd_.path;
    slot_.cwd_.known_empty = false;
  }
  if (spec_.search.kind == Search::Kind::narrow || !spec_.items.empty()) write_items();
  cached_ = slot_.environments_.find(task_, command_.directory);
  command_.environment = cached_ != nullptr ? numbering_of(task_.run) : environment_in(command_.directory);
  if (variant_.isolate_net) isolated_.emplace(Supervisor::on_own_network());
  run_with_hooks();
  note_if_test_is_missing(launch_.arguments);
  return finish();
}

void Attempt::note_if_test_is_missing(const Strings& words) {
  Judgement& judgement = result_.judgement;
  if (spec_.search.kind != Search::Kind::bisect) {
    judgement.test_is_missing = judgement.test_is_missing && !spec_.test_case.empty();
  } else if (spec_.test_case.empty() || judgement.outcome == Outcome::error) {
    // A run that is judged by a case is also `empty` when it never reached that.
    judgement.test_is_missing = shows_missing_test(judgement, words, log_.empty() ? judgement.reason : log_);
  }
}

Environment Attempt::with_secrets(Environment environment) const {
  for (const auto& [name, value] : secrets_.variables()) environment[name] = value;
  return environment;
}

Environment Attempt::environment_in(const std::string& directory) const {
  return with_secrets(environment_for(variant_, place_, slot_.agent_.inherited, directory));
}

Environment Attempt::environment_for_setup(const std::string& directory) const {
  return with_secrets(setup_environment(spec_, variant_, place_, slot_.agent_.inherited, directory));
}

Execution Attempt::execute_into(const Command& command, Watch watch, const OutputSink& sink) {
  const OutputSink to_all = [this, &sink](std::string_view bytes) {
    sink(bytes);
    slot_.live.add(bytes);
    if (replay_ != nullptr) replay_->on_output(bytes);
  };
  watch.on_output = [this, &to_all](std::string_view bytes) { secrets_.pass_on(bytes, to_all); };
  Execution execution = execute(supervisor(), command, std::move(watch));
  secrets_.flush(to_all);
  return execution;
}

void Attempt::write_items() {
  Strings lines = spec_.items;
  // A narrowing among test cases leaves the spec's own lines as they are.
  if (spec_.search.kind == Search::Kind::narrow && (lines.empty() || !spec_.search.over_cases)) {
    const std::optional<Selection> selection = parse_selection(task_.run.value);
    if (!selection) throw std::runtime_error("the lines to try cannot be read");
    lines = selected_lines(spec_.search.values, *selection);
  }
  slot_.own_.known_empty = false;
  place_.items = slot_.own_.path + "/items";
  std::string text;
  for (const std::string& line : lines) text.append(line).append("\n");
  write_all(open_file(place_.items, O_WRONLY | O_CREAT).get(), text);
}

SetupResult Attempt::run_setup(const std::string& directory) {
  BoundedLog log(log_head_bytes, log_tail_bytes);
  const Execution execution =
      execute_into({shell(variant_.workspace.setup), environment_for_setup(directory), directory},
                   {.timeout = std::max(variant_.timeout, least_setup_timeout), .interrupt = &interrupt_},
                   [&](std::string_view bytes) { log.add(bytes); });
  if (execution.end == End::interrupted) throw std::runtime_error("interrupted");
  std::string output = log.take();
  return {execution.succeeded() ? "" : "the set-up " + execution.description() + last_words(output), std::move(output)};
}

std::string Attempt::run_hook(const std::string& name, const std::string& script) {
  if (script.empty()) return "";
  if (!hooks_) hooks_.emplace(isolated_ ? Supervisor::on_network_of(*isolated_) : Supervisor::on_host_network());
  slot_.own_.known_empty = false;
  // A file, not a pipe: a server that the script starts goes on writing while nobody reads.
  const Fd output = open_file(slot_.own_.path + "/" + name + ".log", O_RDWR | O_CREAT | O_APPEND);
  Watch watch{
      .timeout = std::max(variant_.timeout, least_hook_timeout), .interrupt = &interrupt_, .output_file = output.get()};
  // Cleaning up is what --after is for, so it gets a moment even after a cancel.
  if (interrupt_.raised()) watch = {.timeout = after_timeout_when_cancelled, .output_file = output.get()};
  const Execution execution = execute(*hooks_, {shell(script), command_.environment, command_.directory, true}, watch);
  // More is masked than is kept, so that the cut cannot leave half of a secret.
  const int64_t start = std::max<int64_t>(0, size_of(output) - static_cast<int64_t>(2 * hook_log_bytes));
  const std::string text = secrets_.masked(read_at(output, start, 2 * hook_log_bytes));
  append_to_log("output of --" + name, text.substr(text.size() - std::min(text.size(), hook_log_bytes)));
  return execution.succeeded() ? "" : "the --" + name + " script " + execution.description();
}

void Attempt::run_with_hooks() {
  const std::string unprepared = run_hook("before", variant_.before);
  if (unprepared.empty()) {
    run_test();
  } else {
    execution_ = {interrupt_.raised() ? End::interrupted : End::broken, unprepared};
  }
  const std::string unclean = run_hook("after", variant_.after);
  hooks_.reset();
  if (!execution_.succeeded() && (workspace_.has_been_cleaned() || !is_directory(slot_.own_.path))) throw WorkLost();
  if (execution_.end == End::broken || execution_.end == End::interrupted) return give_up(execution_.description());
  conclude(unclean);
}

Command Attempt::test_command() {
  instruments_ = instruments_for(spec_, variant_, place_);
  const bool is_needed_after = !variant_.after.empty();
  launch_ =
      launch_for(spec_, variant_, place_, is_needed_after ? command_.environment : std::move(command_.environment));
  if (cached_ == nullptr) {
    const bool has_neighbours = variant_.workspace.shared && slot_.agent_.slots > 1 && variant_.parallel != 1;
    const bool has_runner = cases_.prepare(
        launch_, {command_.directory, slot_.own_.path + "/cases", slot_.directory_, has_neighbours}, interrupt_);
    if (has_runner) slot_.own_.known_empty = false;
    instrument(launch_, instruments_, slot_.tools_.path);
    if (!has_runner) slot_.environments_.offer(task_, command_.directory, launch_.environment);
  }
  if (const auto places = grind_.counters.any_known() ? counter_places() : std::nullopt)
    copied_counters_ = grind_.counters.copy_known(*places);
  Command command{wrap_for(variant_, place_), std::move(launch_.environment), command_.directory};
  if (cached_ != nullptr) command.packed_variables = cached_->packed;
  command.arguments.insert(command.arguments.end(), launch_.arguments.begin(), launch_.arguments.end());
  if (command.arguments.empty()) throw std::runtime_error("the command is empty");
  // Valgrind would write cores of its own, under another name and with no use that its stacks do not have.
  dumps_core_ = variant_.tool.empty() && machine_core_pattern().elsewhere.empty() &&
                !core_would_overwrite(command.directory, grind_.began_at);
  command.dump_core = dumps_core_;
  if (variant_.cpus) command.cpus = cores_for(allowed_cores(), *variant_.cpus, slot_.number_);
  return command;
}

std::optional<CoverageCounters::Places> Attempt::counter_places() const {
  const Environment& environment = cached_ != nullptr ? cached_->variables : launch_.environment;
  return CoverageCounters::places_for(environment, slot_.tools_.path, command_.directory);
}

Seconds Attempt::take_stacks() {
  if (chaos_) chaos_->stop_freezing();
  const Debugging debugging{slot_.agent_.inherited, &interrupt_, launch_.vgdb_prefix};
  evidence_.stacks = stacks_under(supervisor(), debugging);
  is_past_limit_ = true;
  const RuntimeDumps dumps = ask_runtimes_for_stacks(supervisor(), evidence_.stacks, debugging);
  append_to_log("Java threads", dumps.text);
  evidence_.runtime_stacks = dumps.text;
  evidence_.was_spinning = dumps.any_running;
  return dumps.delay;
}

void Attempt::run_test() {
  Command command = test_command();
  reports_.emplace(spec_, variant_, place_, command_.directory, slot_.directory_ + "/stdout", interrupt_);
  BoundedLog log(log_head_bytes, log_tail_bytes);
  OutputScanner scanner(grind_.patterns);
  const OutputSink to_log = [&](std::string_view bytes) {
    log.add(bytes);
    scanner.add(bytes);
  };
  const auto on_output = [&](std::string_view bytes) {
    cases_.add_output(bytes, to_log);
    if (is_past_limit_ && evidence_.runtime_stacks.size() < max_appendix_bytes) evidence_.runtime_stacks += bytes;
  };
  if (variant_.is_provoked()) begin_chaos(command);
  if (replay_ != nullptr) replay_->on_start(command);
  const int64_t began_at = file_clock_now();
  search_ = {{command_.directory}, began_at, supervisor().pid(), variant_.workspace.shared && slot_.agent_.slots > 1};
  std::optional<Noise> noise;
  if (variant_.noise || (chaos_ && chaos_->wants_noise()))
    noise.emplace(command.cpus.empty() ? allowed_cores() : command.cpus, task_.run.seed);
  Watch watch{timeout_,
              silence_,
              &interrupt_,
              nullptr,
              reports_->stdout_sink(),
              -1,
              [this] { return take_stacks(); },
              variant_.tool.empty() ? grace : grace_under_valgrind};
  if (task_.run.variant > 0 || chaos_) watch.revise = [this](Watch& limits) { revise_limits(limits); };
  execution_ = execute_into(command, std::move(watch), on_output);
  launch_.environment = std::move(command.environment);
  if (chaos_) chaos_->end(launch_.environment);
  if (replay_ == nullptr && may_be_stopped_with_agent(execution_) && interrupt_.is_raised_within(1))
    execution_.end = End::interrupted;
  cases_.end_output(to_log);
  log_ = log.take();
  evidence_.output = scanner.finish();
  cases_.read_into(evidence_, log_, began_at);
}

void Attempt::append_to_log(const std::string& heading, std::string_view text) {
  if (text.empty() || appendix_.size() + text.size() > max_appendix_bytes) return;
  const std::string section = log_section(heading, secrets_.masked(text));
  appendix_ += section;
  if (replay_ != nullptr) replay_->on_output(section);
}

void Attempt::give_up(const std::string& problem) {
  result_.judgement =
      (interrupt_.raised() ? result_of(Outcome::cancelled, "cancelled") : result_of(Outcome::error, problem)).judgement;
}

std::string Attempt::launch_json() const {
  Strings words = wrap_for(variant_, place_);
  words.insert(words.end(), launch_.arguments.begin(), launch_.arguments.end());
  Environment all = launch_.environment;
  if (cached_ != nullptr) all.insert(cached_->variables.begin(), cached_->variables.end());
  Environment own;
  for (const auto& [name, value] : all) {
    const auto inherited = slot_.agent_.inherited.find(name);
    const bool is_inherited = inherited != slot_.agent_.inherited.end();
    if (secrets_.variables().contains(name)) {
      own[name] = "***";
    } else if (!is_inherited || variant_.env.contains(name) || variant_.parameters.contains(name)) {
      own[name] = secrets_.masked(value);
    } else if (inherited->second != value) {
      // What is inherited is never stored, even where a tool's options were added to it.
      const bool was_added_to = name.ends_with("OPTIONS") || name == "PYTHONPATH" || name == "PYTEST_PLUGINS";
      own[name] = Masker({was_added_to ? inherited->second : ""}).masked(value);
    }
  }
  std::string json = Json::object({{"command", words}, {"directory", command_.directory}, {"env", own}}).dump();
  return json.size() <= max_launch_bytes ? json : "";
}

RunResult Attempt::finish() {
  const Outcome outcome = result_.judgement.outcome;
  // A failure that comes early would make a variant's limit too tight. For the baseline it only makes it generous.
  const bool is_measure = outcome == Outcome::pass || (outcome == Outcome::fail && task_.run.variant == 0);
  if (is_measure) grind_.run_times.add(task_.run.variant, execution_.seconds);
  result_.exit_code = execution_.exit_code;
  result_.signal = execution_.signal;
  result_.seconds = execution_.seconds;
  result_.cpu_seconds = execution_.cpu_seconds;
  result_.peak_bytes = execution_.peak_bytes;
  result_.leaked = execution_.leaked;
  if (execution_.agent_stalled) result_.disturbances |= agent_stalled;
  if (outcome == Outcome::error && log_.empty()) log_ = "[grinder: " + result_.judgement.reason + "]\n";
  if (outcome != Outcome::pass || task_.keep_passing_log) {
    result_.packed_log = compress(log_ += appendix_);
    if (!launch_.arguments.empty()) result_.launch = launch_json();
  }
  return std::move(result_);
}

}  // namespace grinder
