#pragma once

#include "agent/process/stacks.hpp"
#include "agent/runner/case_watch.hpp"
#include "agent/runner/crash_files.hpp"
#include "agent/runner/kept_files.hpp"
#include "agent/runner/launch_plan.hpp"
#include "agent/runner/report_files.hpp"
#include "agent/runner/secrets.hpp"
#include "agent/runner/slot.hpp"
#include "agent/verdict/judge.hpp"

namespace grinder {

// One attempt, from workspace to result. It throws std::runtime_error if it cannot be run.
class Attempt {
 public:
  Attempt(Slot& slot, const Task& task, GrindContext& grind, const Interrupt& interrupt, const ReplayHooks* replay);

  RunResult run();
  // It did not fail, but it lacked coverage counters that it would have found in a shell. The next attempt has them.
  bool lacked_counters() const { return lacked_counters_; }
  // It only found out how to select the test case. The next attempt knows more.
  bool only_listed_cases() const { return cases_.must_be_repeated(); }
  // It only found out where a place of --pause-at is. The next attempt pauses there.
  bool has_found_place() const { return chaos_ && chaos_->has_found_new_place(); }

 private:
  void empty_directories();
  void write_items();
  Environment with_secrets(Environment environment) const;
  Environment environment_in(const std::string& directory) const;
  Environment environment_for_setup(const std::string& directory) const;
  // Runs a process whose output is the log's.
  Execution execute_into(const Command& command, Watch watch, const OutputSink& sink);
  SetupResult run_setup(const std::string& directory);
  // Why it failed, or nothing.
  std::string run_hook(const std::string& name, const std::string& script);
  void run_with_hooks();
  void run_test();
  void conclude(const std::string& unclean);
  Command test_command();
  std::optional<CoverageCounters::Places> counter_places() const;
  void begin_chaos(Command& command);
  void conclude_chaos();
  Seconds take_stacks();
  void revise_limits(Watch& watch);
  void read_tools();
  void judge_run();
  void note_counters();
  void read_crash_files();
  void conclude_without_failure(const std::string& unclean);
  void examine_crash();
  void remove_dumps();
  void keep_files();
  void add_failure_files(KeptFiles& files);
  void append_to_log(const std::string& heading, std::string_view text);
  std::string launch_json() const;
  RunResult finish();
  void give_up(const std::string& problem);
  void note_if_test_is_missing(const Strings& words);
  Supervisor& supervisor() { return isolated_ ? *isolated_ : *slot_.supervisor_; }

  Slot& slot_;
  const Task& task_;
  const Spec& spec_;
  const Variant& variant_;
  GrindContext& grind_;
  const Interrupt& interrupt_;
  const ReplayHooks* replay_;
  Secrets secrets_;
  RunPlace place_;
  Seconds timeout_;
  std::optional<Seconds> silence_;
  CaseWatch cases_;
  Workspace workspace_;
  Command command_;  // The directory and environment, as the scripts around the test see them.
  const EnvironmentCache::Entry* cached_ = nullptr;  // If it is set, the environments below hold only the rest.
  Instruments instruments_;
  Launch launch_;
  ToolResults tools_;
  std::optional<Supervisor> isolated_;
  std::optional<Supervisor> hooks_;  // Apart from the test's, so that what they start is not swept with it.

  std::optional<RunChaos> chaos_;
  std::optional<ReportFiles> reports_;
  bool dumps_core_ = false;
  CrashSearch search_;
  bool is_past_limit_ = false;
  Execution execution_;
  std::string log_;
  std::string appendix_;
  Evidence evidence_;
  Strings crash_paths_;
  Strings dump_paths_;
  Strings copied_counters_;
  bool lacked_counters_ = false;
  RunResult result_;
};

}  // namespace grinder
