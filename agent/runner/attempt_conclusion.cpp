#include <fcntl.h>
#include <unistd.h>

#include "agent/process/core_file.hpp"
#include "agent/process/noise.hpp"
#include "agent/runner/attempt.hpp"
#include "agent/test_runners/reading.hpp"
#include "agent/verdict/diagnosis.hpp"

// What an attempt does once its test has ended: it gathers the evidence, judges it, and keeps or removes the files.
namespace grinder {

// `unclean` is why the --after script failed, if it did.
void Attempt::conclude(const std::string& unclean) {
  reports_->read_into(evidence_, slot_.out_.has_files());
  read_tools();
  judge_run();
  // These are emptied after the run, so only a failure is worth searching them for.
  for (Slot::PrivateDirectory* directory : {&slot_.out_, &slot_.tmp_}) {
    if (is_failure(result_.judgement.outcome) && directory->has_files()) search_.directories.push_back(directory->path);
  }
  // A wrapper may hide both the status and the output of a JVM that crashed. Where slots share, it may be another's.
  if (!search_.shared || is_failure(result_.judgement.outcome)) read_crash_files();
  dump_paths_ = openj9_dumps(search_, log_);
  note_counters();
  if (is_failure(result_.judgement.outcome)) {
    examine_crash();
    if (replay_ == nullptr) keep_files();
    // A failure is evidence whatever became of the clean-up. Trying again could only hide it.
    if (!unclean.empty()) result_.judgement.warnings.push_back("after a failing run, " + unclean);
  } else {
    // Another case than the one that is judged may have crashed, and its signature needs the core too.
    if (!spec_.test_case.empty() && !execution_.succeeded()) examine_crash();
    conclude_without_failure(unclean);
  }
  if (chaos_) conclude_chaos();
  if (replay_ == nullptr) remove_dumps();
}

void Attempt::conclude_without_failure(const std::string& unclean) {
  take_core(search_, "");
  if (!unclean.empty()) give_up(unclean);
  if (result_.judgement.outcome != Outcome::pass || lacked_counters_) result_.profile.reset();
  if (result_.profile && replay_ == nullptr) keep_files();
}

void Attempt::note_counters() {
  const auto places = slot_.tools_.has_files() ? counter_places() : std::nullopt;
  lacked_counters_ =
      places && grind_.counters.learn(*places, copied_counters_) && !is_failure(result_.judgement.outcome);
}

void Attempt::read_crash_files() {
  crash_paths_ = jvm_crash_files(search_, log_);
  for (const std::string& path : crash_paths_)
    evidence_.crash_files.push_back(try_read_file(path, 64 << 10).value_or(""));
  if (!crash_paths_.empty()) judge_run();
}

void Attempt::remove_dumps() {
  for (const std::string& path : dump_paths_) unlink(path.c_str());
}

void Attempt::read_tools() {
  const bool killed = execution_.end != Execution::End::exited;
  if (execution_.succeeded() && variant_.tool.empty() && variant_.jit.empty() && !slot_.tools_.has_files()) return;
  tools_ = read_tool_results(instruments_, launch_, slot_.tools_.path, log_, execution_.exit_code, killed);
  if (evidence_.output.tool_finding.empty()) evidence_.output.tool_finding = tools_.finding;
  append_to_log("tools", tools_.text);
  // The counts of a run that was cut short say nothing about the others.
  if (!killed && !execution_.signal) result_.profile = std::move(tools_.profile);
  if (result_.profile && result_.profile->totals.empty()) result_.profile.reset();
}

void Attempt::judge_run() {
  secrets_.mask(evidence_);
  evidence_.only_lists_tests = only_lists_tests(launch_.arguments);
  evidence_.allows_retries = spec_.allow_retries;
  evidence_.exit_code = execution_.exit_code;
  evidence_.signal = execution_.signal;
  if (execution_.end == Execution::End::time_limit)
    std::tie(evidence_.limit, evidence_.limit_seconds) = std::pair(Limit::time, timeout_);
  if (execution_.end == Execution::End::silence_limit)
    std::tie(evidence_.limit, evidence_.limit_seconds) = std::pair(Limit::silence, *silence_);
  evidence_.log = log_;
  evidence_.run_specific = {place_.out, place_.tmp, command_.directory, slot_.directory_, place_.machine.name};
  result_.judgement =
      tools_.error.empty() ? judge(evidence_) : result_of(Outcome::error, secrets_.masked(tools_.error)).judgement;
  // Taking a log out of its wrapping may bring back a secret that was escaped in it.
  for (std::string* text : {&result_.judgement.title, &result_.judgement.message}) {
    if (!text->empty()) *text = secrets_.masked(*text);
  }
  for (CaseCounts& test : result_.judgement.cases) {
    if (!test.title.empty()) test.title = secrets_.masked(test.title);
  }
  Strings& warnings = result_.judgement.warnings;
  warnings.insert(warnings.end(), cases_.warnings().begin(), cases_.warnings().end());
  for (const std::string& warning : tools_.warnings)
    warnings.push_back(spec_.variants.size() == 1 || spec_.control ? warning : variant_.name + ": " + warning);
  if (variant_.cpus && *variant_.cpus > std::ssize(allowed_cores())) {
    warnings.push_back(place_.machine.name + " has fewer cores than --cpus " + std::to_string(*variant_.cpus));
  }
}

void Attempt::examine_crash() {
  slot_.own_.known_empty = false;
  const std::string plain_signature = result_.judgement.signature;
  const std::optional<Core> core = take_core(search_, slot_.own_.path + "/core");
  if (core && evidence_.stacks.empty())
    evidence_.stacks = backtrace_of_core(core->path, core->program, {slot_.agent_.inherited, &interrupt_});
  if (core) judge_run();

  Judgement& judgement = result_.judgement;
  if (!is_failure(judgement.outcome)) return append_to_log("stacks", evidence_.stacks);
  if (core) result_.signature_without_core = plain_signature;
  // A shell reports a child's fatal signal as 128 plus its number.
  const bool lacks_core = !core && crash_paths_.empty() && execution_.end == Execution::End::exited &&
                          dumps_core(execution_.signal.value_or(execution_.exit_code.value_or(0) - 128));
  if (lacks_core && search_.shared && dumps_core_ && variant_.parallel != 1) {
    result_.signature_without_core = plain_signature;
    result_.lost_core = true;
    judgement.reason += ", with no core; another slot's may have replaced it";
  }
  if (lacks_core && !machine_core_pattern().elsewhere.empty()) {
    judgement.warnings.push_back("no core or backtrace is kept on " + place_.machine.name + ", which hands cores to " +
                                 machine_core_pattern().elsewhere);
  }
  if (lacks_core && !dumps_core_ && variant_.tool.empty() && machine_core_pattern().elsewhere.empty()) {
    judgement.warnings.push_back("no core or backtrace is kept, since it would replace the file " +
                                 machine_core_pattern().glob + " in the run's directory");
  }
  append_to_log("stacks", evidence_.stacks);
  append_to_log("the report's failure", unprinted_report_failure(evidence_));
}

void Attempt::keep_files() {
  if (!evidence_.stacks.empty())
    write_all(open_file(slot_.own_.path + "/stacks.txt", O_WRONLY | O_CREAT).get(), evidence_.stacks);
  KeptFiles files(secrets_);
  if (result_.profile) files.add(result_.profile->raw_files, slot_.tools_.path);
  if (is_failure(result_.judgement.outcome)) add_failure_files(files);
  slot_.own_.known_empty = false;
  files.deliver(slot_.agent_, grind_, task_, slot_.own_.path + "/files.tar.zst", interrupt_, result_);
}

void Attempt::add_failure_files(KeptFiles& files) {
  files.add(Strings{slot_.own_.path + "/stacks.txt", slot_.own_.path + "/core"}, slot_.own_.path);
  if (slot_.out_.has_files()) files.add(files_matching(place_.out, "."), place_.out, "out/");
  files.add(crash_paths_, command_.directory);
  files.add(dump_paths_, command_.directory);
  for (const std::string& pattern : spec_.keep) {
    files.add(files_matching(command_.directory, with_run_values(pattern, place_)), command_.directory);
  }
  for (const char* pattern : {"**/*.gcda", "**/*.profraw"}) {
    if (slot_.tools_.has_files()) files.add(files_matching(slot_.tools_.path, pattern), slot_.tools_.path);
  }
}

}  // namespace grinder
