#pragma once

#include <memory>
#include <optional>
#include <string>

#include "agent/cases/console.hpp"
#include "agent/cases/steering.hpp"
#include "agent/process/execution.hpp"
#include "agent/runner/context.hpp"
#include "agent/tools/instruments.hpp"
#include "agent/verdict/judge.hpp"

namespace grinder {

// Follows the test cases of one attempt, and makes its runner select or shuffle them.
//
// To select a case, the runner has to be given its own id for it. If the agent knows none yet, the attempt only lists
// the cases, and is then repeated.
class CaseWatch {
 public:
  struct Place {
    std::string directory;  // Where the run starts.
    std::string own;        // For its own files. It does not exist yet.
    std::string slot;       // What is below this is no other run's.
    bool has_neighbours = false;
  };

  CaseWatch(const Task& task, GrindContext& grind) : task_(task), spec_(task.grind->spec), grind_(grind) {}

  // Returns whether the command shows any sign of a runner. If not, nothing was changed and no file touched.
  // Throws std::runtime_error if the runner cannot be told what the spec asks.
  bool prepare(Launch& launch, Place place, const Interrupt& interrupt);

  // Passes the output on as it would have been without this watch. Call `end_output` when the process has ended.
  void add_output(std::string_view bytes, const OutputSink& sink);
  void end_output(const OutputSink& sink);

  // The evidence must have the run's output. `began_at` is by the file clock.
  void read_into(Evidence& evidence, std::string_view log, int64_t began_at);
  // It only found out how to select the case.
  bool must_be_repeated() const { return must_be_repeated_; }
  const Strings& warnings() const { return warnings_; }

 private:
  std::string build() const;
  Strings wanted_cases() const;
  bool is_googletest(const std::string& word, const Environment& environment) const;
  void plan_selection();
  void add_plugins(SteeredCommand& command);
  std::string launcher_scripts(const Strings& words) const;
  void take_turn(const Interrupt& interrupt);
  void read_own_files(ObservedCases& cases) const;
  void read_result_files(const Driver& driver, std::string_view log, ObservedCases& cases);
  void learn_from_listing(ObservedCases& cases);
  void stop_selecting_files();
  bool needs_whole_run(const CaseListing& list) const;

  const Task& task_;
  const Spec& spec_;
  GrindContext& grind_;
  Place place_;
  RunnerCalls found_;
  const Driver* driver_ = nullptr;
  CaseRequest request_;
  CaseQuestion question_;
  bool has_files_ = false;
  bool is_learning_ = false;  // By a listing, or by a run of all the cases.
  bool must_be_repeated_ = false;
  Fd turn_;
  int64_t began_at_ = 0;
  std::optional<ConsoleCases> console_;
  OutputRestorer restore_output_;
  LineSplitter restored_lines_;
  std::string listing_;
  Strings warnings_;
};

}  // namespace grinder
