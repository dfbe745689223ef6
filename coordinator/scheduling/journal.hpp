#pragma once

#include <map>
#include <vector>

#include "coordinator/scheduling/seat.hpp"

namespace grinder {

// What an unfinished grind asks to have stored. It holds the grind's record, so that no change to that goes unsaved.
// An open run is stored in a batch or in a row of its own, which overrides a batch.
class Journal {
 public:
  // Takes the record and the spec out of `saved`.
  Journal(SavedGrind& saved, Changes& changes);

  const Spec& spec() const { return spec_; }
  int variants() const { return static_cast<int>(spec_.variants.size()); }
  // " for variant NAME", or nothing if there is only one.
  std::string for_variant(int variant) const;

  const GrindRecord& record() const { return record_; }
  GrindRecord& change_record();
  bool stopping() const { return record_.cancelling || !record_.stopped_by.empty(); }

  void save_share(Seat& seat, int variant);
  void save(OpenRun& run);
  void save_in_batch(OpenRun& run, Seat& seat);
  // Replaces the open run with its result.
  void save_settled(OpenRun& run, RunResult&& result, int serial, Now now);
  void save_attempt(const OpenRun& run, AttemptKind kind, RunResult&& result, Now now);
  // A warning replaces the one with the same topic. Empty text removes it.
  void warn(const std::string& topic, std::string text);

  // Completes the changes with what is written once for a commit, and not once for each run.
  void finish_commit(std::optional<RunNumber> first_open);

 private:
  void note_changed(Seat& seat);
  void unsave(OpenRun& run);

  GrindRecord record_;
  Spec spec_;
  Changes& changes_;
  bool record_changed_ = false;
  std::vector<Seat*> changed_seats_;
  std::map<RunNumber, int64_t> batch_sizes_;  // How many runs each batch still stands for.
};

}  // namespace grinder
