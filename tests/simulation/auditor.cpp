#include "tests/simulation/auditor.hpp"

#include <algorithm>

#include "coordinator/analysis/verdict.hpp"

namespace grinder::sim {
namespace {

[[noreturn]] void broken(const Ticket& ticket, const std::string& problem) {
  throw BrokenPromise("run " + std::to_string(ticket.run) + " of the grind with key " + std::to_string(ticket.grind) +
                      ", hand-out " + std::to_string(ticket.serial) + ": " + problem);
}

[[noreturn]] void broken(const GrindFacts& grind, const std::string& problem) {
  throw BrokenPromise("grind " + std::to_string(grind.record.id) + ": " + problem);
}

}  // namespace

void Auditor::on_start(const Ticket& ticket, MachineId machine) {
  if (!executions_.emplace(ticket, Execution{machine}).second) broken(ticket, "it was started twice");
}

void Auditor::on_finish(const Ticket& ticket, Outcome outcome) {
  executions_.at(ticket).outcome = outcome;
  ++finished_;
}

void Auditor::on_arrival(const Ticket& ticket) {
  if (executions_.at(ticket).stored) ++census_["repeated result ignored"];
}

void Auditor::check_acknowledged(const Ticket& ticket) {
  check_step();
  if (!executions_.at(ticket).stored) broken(ticket, "it was acknowledged but is not stored");
}

void Auditor::check_step() {
  if (!std::exchange(is_stale_, false)) return;
  const size_t late_before = late_.size();
  {
    const Transaction view(disk_.inspector, Database::Access::read);
    read_rows("SELECT key, run, serial, outcome, machine FROM grinds CROSS JOIN runs ON grind = id ORDER BY key, run",
              runs_, false);
    read_rows(
        "SELECT key, run, serial, outcome, machine FROM grinds g CROSS JOIN attempts ON grind = g.id WHERE kind = 2 "
        "ORDER BY key, run, serial",
        late_, true);
    expect_none(
        "SELECT 1 FROM rollups s WHERE runs <> (SELECT COUNT(*) FROM runs r WHERE r.grind = s.grind AND "
        "r.outcome = s.outcome AND IFNULL(r.machine, 0) = s.machine AND r.variant = s.variant AND "
        "CAST(ended_at / 86400 AS INTEGER) = day) UNION ALL "
        "SELECT 1 WHERE (SELECT TOTAL(runs) FROM rollups) <> (SELECT COUNT(*) FROM runs)",
        "the rollups differ from the rows");
    check_open_runs();
  }
  if (late_.size() == late_before) return;
  for (const Row& row : late_) {
    if (is_failure(row.outcome)) check_verdict(row.ticket.grind);
  }
}

// Each numbered run is stored as finished or as open, and no batch outlasts the runs that it stands for.
void Auditor::check_open_runs() {
  expect_none(
      "WITH batched AS (SELECT grind, json_extract(value, '$[0]') AS run, first_run FROM batches, json_each(runs)), "
      "open AS (SELECT grind, run, NULL AS batch FROM open_runs UNION ALL SELECT * FROM batched b "
      "WHERE NOT EXISTS (SELECT 1 FROM runs WHERE grind = b.grind AND run = b.run) "
      "AND NOT EXISTS (SELECT 1 FROM open_runs WHERE grind = b.grind AND run = b.run)) "
      "SELECT 1 FROM grinds g WHERE (last_run - (SELECT COUNT(*) FROM runs WHERE grind = g.id), first_open, "
      "(SELECT COUNT(*) FROM batches WHERE grind = g.id)) IS NOT "
      "(SELECT COUNT(*), MIN(run), COUNT(DISTINCT batch) FROM open WHERE grind = g.id)",
      "the open runs differ from those without a result");
}

void Auditor::read_rows(std::string_view sql, std::vector<Row>& known, bool late) {
  size_t index = 0;
  for (Query query = disk_.inspector.query(sql); query.next(); ++index) {
    const Row row{
        {query.integer(), query.integer(), query.small()}, static_cast<Outcome>(query.integer()), query.integer()};
    const Row* earlier = index < known.size() ? &known[index] : nullptr;
    if (earlier != nullptr && earlier->ticket == row.ticket) {
      if (earlier->outcome != row.outcome || earlier->machine != row.machine) broken(row.ticket, "its row has changed");
      continue;
    }
    if (earlier != nullptr && earlier->ticket < row.ticket) break;
    const auto is_same_run = [&](const Row& other) {
      return other.ticket.run == row.ticket.run && other.ticket.grind == row.ticket.grind;
    };
    if (!late && ((earlier != nullptr && is_same_run(*earlier)) || (index > 0 && is_same_run(known[index - 1]))))
      broken(row.ticket, "the run is counted twice");
    check_new(row, late);
    known.insert(known.begin() + static_cast<ptrdiff_t>(index), row);
  }
  if (index < known.size()) broken(known[index].ticket, "its row has gone");
}

void Auditor::check_new(const Row& row, bool late) {
  if (!is_counted(row.outcome)) return;
  const auto found = executions_.find(row.ticket);
  if (found == executions_.end() || found->second.outcome != row.outcome || found->second.machine != row.machine)
    broken(row.ticket, "what is stored did not happen");
  if (std::exchange(found->second.stored, true)) broken(row.ticket, "it is both counted and late");
  ++census_[!late ? "run counted" : is_failure(row.outcome) ? "late failure kept" : "late pass kept"];
}

void Auditor::check_verdict(GrindKey key) {
  GrindId id = 0;
  if (Query row = disk_.inspector.query("SELECT id FROM grinds WHERE key = ? AND ended_at", key); row.next())
    id = row.integer();
  if (id != 0 && verdict_of(*disk_.reader.brief(id)) == Verdict::passed)
    throw BrokenPromise("grind " + std::to_string(id) + " has passed in spite of a late failure");
}

void Auditor::expect_none(std::string_view sql, const char* problem) {
  if (disk_.inspector.query(sql).next()) throw BrokenPromise(problem);
}

void Auditor::check_events(const GrindFacts& grind) {
  std::optional<Verdict> logged;
  for (const GrindEvent& event : disk_.reader.unread_events("auditor", INT64_MAX)) {
    if (event.grind != grind.record.id) continue;
    const bool is_end = event.kind == GrindEvent::Kind::ended;
    if (is_end == logged.has_value() || logged == event.verdict) broken(grind, "the log has an event too many");
    if (!is_end) ++census_["verdict changed after the end"];
    logged = event.verdict;
  }
  if (logged != verdict_of(grind)) broken(grind, "the log of events lacks its verdict");
}

void Auditor::check_complete(const GrindFacts& grind) {
  const GrindRecord& record = grind.record;
  const Tally total = grind.total();
  if (!record.ended_at) broken(grind, "it has not ended");
  if (total.finished() != record.last_run) broken(grind, "a numbered run has no row");
  int64_t failures = 0;
  for (const auto& [ticket, execution] : executions_)
    failures += ticket.grind == record.key && execution.stored && is_failure(*execution.outcome) ? 1 : 0;
  if (total.failures() + grind.late_failures != failures) broken(grind, "it shows another number of failures");
  if (failures > 0 && verdict_of(grind) == Verdict::passed) broken(grind, "it has passed in spite of a failure");
  if (failures > 0 && total.failures() == 0) ++census_["late failure decided the verdict"];
  check_events(grind);
  if (record.cancelling || !record.stopped_by.empty()) return;
  // Where nobody can run the test, a few errors stand for the rest.
  const bool gave_up = grind.error_attempts > 0 && total[Outcome::error] > 0;
  if (total[Outcome::cancelled] > 0 && !gave_up) broken(grind, "a run was cancelled for no reason");
  if (total.finished() > record.planned || (total.finished() < record.planned && !gave_up))
    broken(grind, std::to_string(total.finished()) + " runs, of " + std::to_string(record.planned) + " planned");
}

void Auditor::check_end() {
  check_step();
  for (const auto& [ticket, execution] : executions_) {
    if (!execution.outcome || !is_counted(*execution.outcome) || execution.stored) continue;
    if (!execution.destroyed) broken(ticket, "its result was lost");
    ++census_["result destroyed with its spool"];
  }
  for (const GrindFacts& grind : disk_.reader.grinds({})) check_complete(grind);
  expect_none(
      "SELECT 1 FROM (SELECT id, lost_attempts, error_attempts, "
      "(SELECT TOTAL(outcome <= 3) FROM runs WHERE grind = g.id) AS counted, "
      "(SELECT TOTAL(outcome BETWEEN 1 AND 3) FROM runs WHERE grind = g.id) AS failed FROM grinds g) g "
      "WHERE failed <> (SELECT TOTAL(runs) FROM failure_groups WHERE grind = g.id) "
      "OR failed <> (SELECT TOTAL(runs) FROM group_rollups WHERE grind = g.id) "
      "OR (counted, failed) <> (SELECT TOTAL(runs), TOTAL(failures) FROM strips WHERE grind = g.id) "
      "OR (lost_attempts, error_attempts) <> (SELECT TOTAL(kind = 0), TOTAL(kind = 1) FROM attempts WHERE grind = "
      "g.id)",
      "the groups, strips or counts of attempts differ from the rows");
}

}  // namespace grinder::sim
