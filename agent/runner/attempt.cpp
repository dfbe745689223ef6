#include "agent/runner/attempt.hpp"

#include <fcntl.h>

#include <algorithm>

#include "agent/process/bounded_log.hpp"
#include "agent/process/core_file.hpp"
#include "agent/runner/kept_files.hpp"
#include "schema/base/bytes.hpp"

namespace grinder {
namespace {

using End = Execution::End;

constexpr Seconds least_setup_timeout = 3600;
constexpr Seconds least_hook_timeout = 60;
constexpr Seconds after_timeout_when_cancelled = 5;
constexpr size_t hook_log_bytes = 64 << 10;
constexpr size_t max_appendix_bytes = 2 << 20;

Strings shell(const std::string& script) {
  return {"/bin/sh", "-c", script};
}

}  // namespace

Attempt::Attempt(Slot& slot, const Task& task, GrindSite& grind, const Interrupt& interrupt, const ReplayHooks* replay)
    : slot_(slot),
      task_(task),
      spec_(task.grind->spec),
      variant_(task.variant()),
      grind_(grind),
      interrupt_(interrupt),
      replay_(replay),
      place_{slot.site_.machine, task.run, slot.number_, slot.ports_->first, slot.out_.path, slot.tmp_.path} {}

void Attempt::empty_directories() {
  for (Slot::PrivateDirectory* directory : {&slot_.out_, &slot_.tmp_, &slot_.cwd_, &slot_.own_}) directory->make_empty();
  slot_.out_.known_empty = slot_.tmp_.known_empty = false;
}

RunResult Attempt::run() {
  empty_directories();
  if (Workspaces::needed_by(variant_)) {
    const auto set_up = [this](const std::string& directory) { return run_setup(directory); };
    const Workspace workspace = grind_.workspaces.prepare(task_.run.variant, slot_.number_, set_up, interrupt_);
    if (workspace.ran_setup) result_.setup = {workspace.problem.empty(), compress(workspace.setup->log)};
    if (!workspace.problem.empty()) {
      log_ = workspace.setup->log;
      give_up(workspace.problem);
      return finish();
    }
    if (workspace.ran_setup) empty_directories();
    command_.directory = workspace.path;
  } else {
    command_.directory = slot_.cwd_.path;
    slot_.cwd_.known_empty = false;
  }
  command_.arguments = arguments_for(spec_, variant_, place_);
  command_.environment = environment_for(variant_, place_, slot_.site_.inherited, command_.directory);
  if (variant_.isolate_net) isolated_.emplace(Supervisor::on_own_network());
  run_with_hooks();
  return finish();
}

SetupResult Attempt::run_setup(const std::string& directory) {
  BoundedLog log(log_head_bytes, log_tail_bytes);
  const Command command{shell(variant_.workspace.setup), environment_for(variant_, place_, slot_.site_.inherited, directory), directory};
  const auto on_output = [&](std::string_view bytes) {
    log.add(bytes);
    if (replay_ != nullptr) replay_->on_output(bytes);
  };
  const Execution execution =
      execute(supervisor(), command, {.timeout = std::max(variant_.timeout, least_setup_timeout), .interrupt = &interrupt_, .on_output = on_output});
  if (execution.end == End::interrupted) throw std::runtime_error("interrupted");
  return {execution.succeeded() ? "" : "the set-up " + execution.description(), log.take()};
}

std::string Attempt::run_hook(const std::string& name, const std::string& script) {
  if (script.empty()) return "";
  if (!hooks_) hooks_.emplace(isolated_ ? Supervisor::on_network_of(*isolated_) : Supervisor::on_host_network());
  slot_.own_.known_empty = false;
  // A file, not a pipe: a server that the script starts goes on writing while nobody reads.
  const Fd output = open_file(slot_.own_.path + "/" + name + ".log", O_RDWR | O_CREAT | O_APPEND);
  Watch watch{.timeout = std::max(variant_.timeout, least_hook_timeout), .interrupt = &interrupt_, .output_file = output.get()};
  // Cleaning up is what --after is for, so it gets a moment even after a cancel.
  if (interrupt_.raised()) watch = {.timeout = after_timeout_when_cancelled, .output_file = output.get()};
  const Execution execution = execute(*hooks_, {shell(script), command_.environment, command_.directory, true}, watch);
  const int64_t start = std::max<int64_t>(0, size_of(output) - static_cast<int64_t>(hook_log_bytes));
  append_to_log("output of --" + name, read_at(output, start, hook_log_bytes));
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
  if (execution_.end == End::broken || execution_.end == End::interrupted) return give_up(execution_.description());
  conclude(unclean);
}

void Attempt::run_test() {
  reports_.emplace(spec_, variant_, place_, command_.directory, slot_.directory_ + "/stdout", interrupt_);
  BoundedLog log(log_head_bytes, log_tail_bytes);
  OutputScanner scanner(grind_.patterns);
  const auto on_output = [&](std::string_view bytes) {
    log.add(bytes);
    scanner.add(bytes);
    if (replay_ != nullptr) replay_->on_output(bytes);
  };
  const auto take_stacks = [&] { evidence_.stacks = stacks_under(supervisor(), {slot_.site_.inherited, &interrupt_}); };
  command_.dump_core = machine_core_pattern().elsewhere.empty() && !core_would_overwrite(command_.directory);
  if (replay_ != nullptr) replay_->on_start(command_);
  search_ = {{command_.directory}, file_clock_now(), supervisor().pid(), variant_.workspace.shared && slot_.site_.slots > 1};
  execution_ = execute(supervisor(), command_,
                       {variant_.timeout, variant_.silence, &interrupt_, on_output, reports_->stdout_sink(), -1, take_stacks});
  log_ = log.take();
  evidence_.output = scanner.finish();
}

// `unclean` is why the --after script failed, if it did.
void Attempt::conclude(const std::string& unclean) {
  reports_->read_into(evidence_, slot_.out_.has_files());
  judge_run();
  for (Slot::PrivateDirectory* directory : {&slot_.out_, &slot_.tmp_}) {
    if (directory->has_files()) search_.directories.push_back(directory->path);
  }
  if (!is_failure(result_.judgement.outcome)) {
    take_core(search_, "");
    if (!unclean.empty()) give_up(unclean);
    return;
  }
  examine_crash();
  if (replay_ == nullptr) keep_files();
  // A failure is evidence whatever became of the clean-up. Trying again could only hide it.
  if (!unclean.empty()) result_.judgement.warnings.push_back("after a failing run, " + unclean);
}

void Attempt::judge_run() {
  evidence_.exit_code = execution_.exit_code;
  evidence_.signal = execution_.signal;
  if (execution_.end == End::time_limit) std::tie(evidence_.limit, evidence_.limit_seconds) = std::pair(Limit::time, variant_.timeout);
  if (execution_.end == End::silence_limit) std::tie(evidence_.limit, evidence_.limit_seconds) = std::pair(Limit::silence, *variant_.silence);
  evidence_.log = log_;
  evidence_.run_specific = {place_.out, place_.tmp, command_.directory, slot_.directory_, place_.machine.name};
  result_.judgement = judge(evidence_);
}

void Attempt::examine_crash() {
  slot_.own_.known_empty = false;
  const std::string plain_signature = result_.judgement.signature;
  crash_paths_ = jvm_crash_files(search_, log_);
  for (const std::string& path : crash_paths_) evidence_.crash_files.push_back(try_read_file(path, 64 << 10).value_or(""));
  const std::optional<Core> core = take_core(search_, slot_.own_.path + "/core");
  if (core && evidence_.stacks.empty()) evidence_.stacks = backtrace_of_core(core->path, core->program, {slot_.site_.inherited, &interrupt_});
  if (core || !crash_paths_.empty()) judge_run();

  Judgement& judgement = result_.judgement;
  if (core) grind_.crashes.remember(plain_signature, judgement);
  const bool lacks_core = !core && crash_paths_.empty() && dumps_core(execution_.signal);
  if (lacks_core && search_.shared && command_.dump_core && grind_.crashes.regroup(judgement)) {
    judgement.reason += "; another slot's core replaced its own, and it is grouped with crashes that look the same";
  }
  if (lacks_core && !machine_core_pattern().elsewhere.empty()) {
    judgement.warnings.push_back("no core or backtrace is kept on " + place_.machine.name + ", which hands cores to " + machine_core_pattern().elsewhere);
  }
  append_to_log("stacks", evidence_.stacks);
}

void Attempt::keep_files() {
  if (!evidence_.stacks.empty()) write_all(open_file(slot_.own_.path + "/stacks.txt", O_WRONLY | O_CREAT).get(), evidence_.stacks);
  KeptFiles files;
  files.add({slot_.own_.path + "/stacks.txt", slot_.own_.path + "/core"}, slot_.own_.path);
  if (slot_.out_.has_files()) files.add(files_matching(place_.out, "."), place_.out, "out/");
  files.add(crash_paths_, command_.directory);
  for (const std::string& pattern : spec_.keep) {
    files.add(files_matching(command_.directory, with_run_values(pattern, place_)), command_.directory);
  }
  files.deliver(slot_.site_, grind_, task_.ticket(), slot_.own_.path + "/files.tar.zst", interrupt_, result_);
}

void Attempt::append_to_log(const std::string& heading, std::string_view text) {
  if (text.empty() || appendix_.size() + text.size() > max_appendix_bytes) return;
  const std::string section = log_section(heading, text);
  appendix_ += section;
  if (replay_ != nullptr) replay_->on_output(section);
}

void Attempt::give_up(const std::string& problem) {
  result_.judgement = (interrupt_.raised() ? result_of(Outcome::cancelled, "cancelled") : result_of(Outcome::error, problem)).judgement;
}

RunResult Attempt::finish() {
  const Outcome outcome = result_.judgement.outcome;
  result_.exit_code = execution_.exit_code;
  result_.signal = execution_.signal;
  result_.seconds = execution_.seconds;
  result_.cpu_seconds = execution_.cpu_seconds;
  result_.peak_bytes = execution_.peak_bytes;
  result_.leaked = execution_.leaked;
  if (outcome == Outcome::error && log_.empty()) log_ = "[grinder: " + result_.judgement.reason + "]\n";
  if (outcome != Outcome::pass || task_.keep_passing_log) result_.packed_log = compress(log_ += appendix_);
  return std::move(result_);
}

}  // namespace grinder
