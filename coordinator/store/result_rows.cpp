#include "coordinator/store/result_rows.hpp"

#include <algorithm>
#include <set>

#include "coordinator/store/bulk_insert.hpp"
#include "coordinator/store/chaos_rows.hpp"
#include "coordinator/store/group_merging.hpp"
#include "coordinator/store/measure_rows.hpp"
#include "coordinator/store/sequence_rows.hpp"
#include "schema/base/bytes.hpp"

namespace grinder {
namespace {

constexpr int max_warnings_from_runs = 20;

bool killed_by_agent(Outcome outcome) {
  return outcome == Outcome::timeout || outcome == Outcome::cancelled;
}

std::string totals_json(const Profile& profile) {
  Json totals = Json::object();
  for (size_t event = 0; event < profile.events.size(); ++event)
    totals.set(profile.events[event], profile.totals[event]);
  return totals.dump();
}

std::string failed_cases_json(const RunResult& result) {
  Strings names;
  for (const CaseCounts& counts : result.sheet ? result.sheet->troubled : result.judgement.cases) {
    if (counts.failed + counts.retried > 0 && names.size() < max_failed_names) names.push_back(counts.name);
  }
  return names.empty() ? "" : Json(names).dump();
}

// Most passes have nothing for half of the columns, and are written quicker without them.
bool has_details(const FinishedRun& run) {
  const RunResult& result = run.result;
  const Judgement& judgement = result.judgement;
  return judgement.outcome != Outcome::pass || !judgement.reason.empty() || judgement.tests ||
         !judgement.cases.empty() || result.sheet || !result.packed_log.empty() || !result.launch.empty() ||
         !result.files_blob.empty() || result.profile || result.disturbances != 0 || !run.value.empty();
}

const BulkInsert::Sql& plain_row_sql() {
  static const BulkInsert::Sql sql(
      "INSERT INTO runs (grind, run, variant, round, machine, outcome, exit_code, signal, seed, seconds, cpu_seconds, "
      "peak_bytes, leaked, attempts, serial, ended_at)",
      16);
  return sql;
}

class ResultWriter {
 public:
  ResultWriter(Database& database, LogPackWriter& logs) : database_(database), logs_(logs) {}

  void write_runs(const FinishedRuns& runs) {
    for (const FinishedRun& run : runs) write_run(run);
    plain_rows_.flush();
  }

  void write_attempt(const UncountedAttempt& attempt) {
    const std::optional<Whereabouts> run = find_run(attempt.ticket);
    // What happens to the attempts of a control says nothing about the new build.
    if (!run || run->variant == stored_control) return;
    const auto& [key, number, serial] = attempt.ticket;
    if (attempt.kind == AttemptKind::recovered) {
      return database_.run("DELETE FROM attempts WHERE grind = ? AND run = ? AND serial = ? AND kind = 0", run->grind,
                           number, serial);
    }
    const Judgement& judgement = attempt.result.judgement;
    if (attempt.kind == AttemptKind::late && was_lost_by_another(*run, attempt)) return;
    // No pass, whoever sent it, may stand in the way of a failure.
    if (attempt.is_late_failure()) {
      database_.run("DELETE FROM attempts WHERE grind = ? AND run = ? AND serial = ? AND kind = 2 AND outcome = 0",
                    run->grind, number, serial);
    }
    if (attempt.kind == AttemptKind::late && !is_news(*run, attempt.ticket)) return;
    const LogPlace log = logs_.append(run->grind, attempt.result.packed_log);
    database_.run("INSERT OR IGNORE INTO attempts VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", run->grind, number,
                  serial, attempt.kind, run->variant, attempt.machine,
                  attempt.kind == AttemptKind::lost ? std::nullopt : std::optional(judgement.outcome), judgement.reason,
                  attempt.ended_at, log.offset, log.size);
    write_setup(run->grind, run->variant, attempt.machine, attempt.result);
    write_warnings(run->grind, judgement);
  }

  void finish() {
    static const BulkInsert::Sql sql(
        "INSERT INTO rollups", 7,
        "ON CONFLICT DO UPDATE SET runs = runs + excluded.runs, leaking_runs = leaking_runs + excluded.leaking_runs");
    BulkInsert rows(database_, sql);
    for (const auto& [key, rollup] : rollups_) {
      const auto& [grind, variant, machine, day, outcome] = key;
      rows.add(grind, variant, machine, day, outcome, rollup.runs, rollup.leaking_runs);
    }
    rows.flush();
    for (const auto& [grind, runs] : unstarted_)
      database_.run("UPDATE grinds SET unstarted_runs = unstarted_runs + ? WHERE id = ?", runs, grind);
    // A run that was given up between tries shows the log of its last one.
    for (const auto& [grind, run] : without_log_) {
      database_.run(
          "UPDATE runs SET (log_offset, log_size) = (SELECT log_offset, log_size FROM attempts "
          "WHERE grind = ?1 AND run = ?2 AND kind = 1 ORDER BY serial DESC) WHERE grind = ?1 AND run = ?2",
          grind, run);
    }
  }

 private:
  struct Rollup {
    int64_t runs = 0;
    int64_t leaking_runs = 0;
  };

  struct Whereabouts {
    GrindId grind;
    int variant;
    int first_serial_not_late;
  };

  void write_run(const FinishedRun& run) {
    const RunResult& result = run.result;
    const Judgement& judgement = result.judgement;
    has_details(run) ? write_full_row(run) : write_plain_row(run);
    if (!result.files_blob.empty())
      database_.run("INSERT OR IGNORE INTO grind_blobs VALUES (?, ?)", run.grind, result.files_blob);

    const MachineId machine = run.machine.value_or(0);
    if (!judgement.alias.empty())
      database_.run("INSERT INTO failure_details VALUES (?, ?, ?, ?)", run.grind, run.number, judgement.alias,
                    judgement.message);
    if (judgement.test_is_missing || ((run.is_control() || !run.value.empty()) && is_failure(judgement.outcome)))
      database_.run("INSERT INTO search_runs VALUES (?, ?, ?, ?)", run.grind, run.number, judgement.title,
                    judgement.test_is_missing);
    write_setup(run.grind, run.variant, machine, result);
    if (run.is_control()) {
      return database_.run("INSERT INTO control_rollups VALUES (?, ?, 1) ON CONFLICT DO UPDATE SET runs = runs + 1",
                           run.grind, judgement.outcome);
    }
    Rollup& rollup = rollups_[{run.grind, run.variant, machine, day_of(run.ended_at), judgement.outcome}];
    ++rollup.runs;
    if (run.attempts == 0) ++unstarted_[run.grind];
    rollup.leaking_runs += result.leaked > 0 && !killed_by_agent(judgement.outcome) ? 1 : 0;
    if (is_failure(judgement.outcome)) write_failure(run);
    if (is_counted(judgement.outcome)) write_disturbances(run);
    write_warnings(run.grind, judgement);
    if (judgement.outcome == Outcome::error && result.packed_log.empty())
      without_log_.emplace_back(run.grind, run.number);
  }

  void write_plain_row(const FinishedRun& run) {
    const RunResult& result = run.result;
    plain_rows_.add(run.grind, run.number, run.variant, run.round, run.machine, result.judgement.outcome,
                    result.exit_code, result.signal, run.seed, result.seconds, result.cpu_seconds, result.peak_bytes,
                    result.leaked, run.attempts, run.serial, run.ended_at);
  }

  void write_full_row(const FinishedRun& run) {
    const RunResult& result = run.result;
    const Judgement& judgement = result.judgement;
    const LogPlace log = logs_.append(run.grind, result.packed_log);
    const LogPlace launch = result.launch.empty() ? LogPlace() : logs_.append(run.grind, compress(result.launch));
    database_.run(
        "INSERT INTO runs VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, "
        "?)",
        run.grind, run.number, run.variant, run.round, run.machine, judgement.outcome, result.exit_code, result.signal,
        run.seed, result.seconds, result.cpu_seconds, result.peak_bytes, result.leaked, run.attempts, run.serial,
        run.ended_at, unless_empty(judgement.reason), unless_empty(judgement.signature), log.offset, log.size,
        unless_empty(judgement.tests ? to_json(*judgement.tests).dump() : ""),
        unless_empty(result.files.empty() ? "" : to_json(result.files).dump()), unless_empty(result.files_blob),
        unless_empty(result.profile ? totals_json(*result.profile) : ""), unless_empty(run.value), launch.offset,
        launch.size, unless_empty(failed_cases_json(result)), result.disturbances);
  }

  // No attempt is recorded for a run that only a batch stands for: it is still on its first.
  std::optional<Whereabouts> find_run(const Ticket& ticket) {
    Query row = database_.query(
        "SELECT id, variant, serial FROM grinds JOIN runs ON grind = id WHERE key = ?1 AND run = ?2 UNION ALL "
        "SELECT id, IIF(variant > 0 AND json_type(spec, '$.control') IS NOT NULL, -1, variant), serial + 1 "
        "FROM grinds JOIN open_runs ON grind = id WHERE key = ?1 AND run = ?2",
        ticket.grind, ticket.run);
    if (!row.next()) return std::nullopt;
    return Whereabouts{row.integer(), row.small(), row.small()};
  }

  bool was_lost_by_another(const Whereabouts& run, const UncountedAttempt& late) {
    return database_
        .query(
            "SELECT 1 FROM attempts JOIN machines m ON m.id = machine WHERE grind = ? AND run = ? AND serial = ? "
            "AND kind = 0 AND name <> (SELECT name FROM machines WHERE id = ?)",
            run.grind, late.ticket.run, late.ticket.serial, late.machine)
        .next();
  }

  // An agent that missed an acknowledgement sends the same report again.
  bool is_news(const Whereabouts& run, const Ticket& ticket) {
    return ticket.serial < run.first_serial_not_late &&
           !database_
                .query("SELECT 1 FROM attempts WHERE grind = ? AND run = ? AND serial = ? AND kind <> 0", run.grind,
                       ticket.run, ticket.serial)
                .next();
  }

  void write_failure(const FinishedRun& run) {
    const Judgement& judgement = run.result.judgement;
    database_.run(
        "INSERT INTO failure_groups VALUES (?, ?, ?3, ?4, 1, ?5, ?6) ON CONFLICT DO UPDATE SET runs = runs + 1, "
        "likeness = IFNULL(likeness, ?5), lost_cores = lost_cores + ?6, "
        "title = IIF(?4 < example, ?3, title), example = MIN(example, ?4)",
        run.grind, judgement.signature, judgement.title, run.number, unless_empty(run.result.signature_without_core),
        run.result.lost_core);
    database_.run("INSERT INTO group_rollups VALUES (?, ?, ?, ?, ?, 1) ON CONFLICT DO UPDATE SET runs = runs + 1",
                  run.grind, judgement.signature, run.variant, run.machine, day_of(run.ended_at));
    if (judgement.alias.empty()) return;
    database_.run("INSERT OR IGNORE INTO group_aliases VALUES (?, ?, ?)", run.grind, judgement.signature,
                  judgement.alias);
  }

  void write_disturbances(const FinishedRun& run) {
    for (const Disturbance kind : {machine_busy, memory_short, disk_short, agent_stalled}) {
      if ((run.result.disturbances & kind) == 0) continue;
      database_.run(
          "INSERT INTO disturbance_rollups VALUES (?, ?, 1, ?3) ON CONFLICT DO UPDATE SET runs = runs + 1, failures = "
          "failures + ?3",
          run.grind, kind, is_failure(run.result.judgement.outcome));
    }
  }

  void write_setup(GrindId grind, int variant, MachineId machine, const RunResult& result) {
    if (!result.setup) return;
    const LogPlace log = logs_.append(grind, result.setup->packed_log);
    database_.run("INSERT INTO setups VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)", grind, variant, machine, result.setup->ok,
                  log.offset, log.size, result.setup->build);
  }

  void write_warnings(GrindId grind, const Judgement& judgement) {
    for (const std::string& text : judgement.warnings) {
      if (!warned_.emplace(grind, text).second) continue;
      database_.run(
          "INSERT OR IGNORE INTO warnings SELECT ?1, 'run ' || ?2, ?2 "
          "WHERE (SELECT COUNT(*) FROM warnings WHERE grind = ?1 AND topic GLOB 'run *') < ?3",
          grind, text, max_warnings_from_runs);
    }
  }

  Database& database_;
  LogPackWriter& logs_;
  BulkInsert plain_rows_{database_, plain_row_sql()};
  std::map<std::tuple<GrindId, int, MachineId, int64_t, Outcome>, Rollup> rollups_;
  std::vector<std::pair<GrindId, RunNumber>> without_log_;
  std::map<GrindId, int64_t> unstarted_;
  std::set<std::pair<GrindId, std::string>> warned_;
};

}  // namespace

void write_results(Database& database, LogPackWriter& logs, const Changes& changes) {
  ResultWriter writer(database, logs);
  writer.write_runs(changes.runs);
  for (const UncountedAttempt& attempt : changes.attempts) writer.write_attempt(attempt);
  writer.finish();
  write_measures(database, changes.runs);
  write_chaos(database, changes.runs);
  write_sequences(database, changes.runs);
  for (const auto& [id, record] : changes.grinds) {
    if (record.ended_at) merge_groups(database, record);
  }
}

}  // namespace grinder
