#include "coordinator/store/event_rows.hpp"

#include <set>

#include "coordinator/store/state_rows.hpp"

namespace grinder {
namespace {

// Only for a grind that has ended.
Verdict stored_verdict(Database& database, GrindId grind) {
  Query row = database.query("SELECT state, late_failures, intermittent_errors FROM grinds WHERE id = ?", grind);
  row.next();
  const auto state = static_cast<GrindState>(row.integer());
  const UncountedTrouble trouble{row.integer(), row.integer()};
  return verdict_from(state, read_tally(database, grind), trouble);
}

void append_event(Database& database, GrindEvent::Kind kind, GrindId grind, Verdict verdict, Seconds at) {
  database.run("INSERT INTO events VALUES (NULL, ?, ?, ?, ?)", kind, grind, verdict, at);
}

}  // namespace

EventWriter::EventWriter(Database& database, const Changes& changes) : database_(database), changes_(changes) {
  std::set<GrindKey> seen;
  for (const UncountedAttempt& attempt : changes.attempts) {
    if (!attempt.is_late_failure() || !seen.insert(attempt.ticket.grind).second) continue;
    Query row = database.query("SELECT id FROM grinds WHERE key = ? AND ended_at IS NOT NULL", attempt.ticket.grind);
    if (!row.next()) continue;
    const GrindId grind = row.integer();
    at_stake_[grind] = {stored_verdict(database, grind), attempt.ended_at};
  }
}

void EventWriter::write() {
  for (const auto& [grind, before] : at_stake_) {
    const Verdict verdict = stored_verdict(database_, grind);
    if (verdict != before.verdict)
      append_event(database_, GrindEvent::Kind::verdict_changed, grind, verdict, before.at);
  }
  for (const auto& [grind, record] : changes_.grinds) {
    if (record.ended_at)
      append_event(database_, GrindEvent::Kind::ended, grind, stored_verdict(database_, grind), *record.ended_at);
  }
}

}  // namespace grinder
