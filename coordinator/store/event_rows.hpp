#pragma once

#include <map>

#include "coordinator/analysis/verdict.hpp"
#include "coordinator/store/sqlite.hpp"

namespace grinder {

struct GrindEvent {
  // The numbers are stored, so they never change.
  // An inquiry is a hunt or a triage. Its event has its number as `grind`, and no verdict.
  // A flake that CI builds have shown has its id there.
  enum class Kind : uint8_t { ended = 0, verdict_changed = 1, inquiry_ended = 2, flake_found = 3 };

  int64_t id = 0;
  Kind kind = Kind::ended;
  GrindId grind = 0;
  Verdict verdict = Verdict::no_verdict;  // From this event on.
  Seconds at = 0;
};

// Adds the events of one commit to the log. Make it before the changes are written and call `write` after, all in
// their transaction, so that there is never an event without its change or a change without its event.
class EventWriter {
 public:
  EventWriter(Database& database, const Changes& changes);
  void write();

 private:
  struct AtStake {
    Verdict verdict;
    Seconds at;
  };

  Database& database_;
  const Changes& changes_;
  std::map<GrindId, AtStake> at_stake_;  // The grinds that had ended, and now get a late failure.
};

}  // namespace grinder
