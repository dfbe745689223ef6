#include "coordinator/store/state_rows.hpp"

#include "coordinator/store/blob_store.hpp"

#include <fmt/core.h>
#include <iterator>

namespace grinder {
namespace {

void write_agents(Database& database, const Changes& changes) {
  for (const auto& [id, machine] : changes.machines) {
    // Apart, because it is the larger part and is seldom read.
    Json description = to_json(machine);
    description.erase("environment");
    database.run("INSERT OR IGNORE INTO machines VALUES (?, ?, ?, ?)", id, machine.name, description.dump(),
                 Json(machine.environment).dump());
  }
  for (const auto& [id, agent] : changes.agents) {
    if (agent) {
      const std::optional<Departure>& left = agent->departure;
      database.run("REPLACE INTO agents VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", id, agent->machine_id, agent->slots,
                   agent->session, agent->is_private, agent->credential.token, agent->credential.pool, agent->draining,
                   left ? std::optional(left->at) : std::nullopt, left ? std::optional(left->reason) : std::nullopt);
    } else {
      database.run("DELETE FROM agents WHERE id = ?", id);
    }
  }
}

void write_pins(Database& database, const NewGrind& grind) {
  for (const std::string& hash : blobs_named_in(grind.spec.given))
    database.run("INSERT OR IGNORE INTO grind_blobs VALUES (?, ?)", grind.id, hash);
  for (const CommitNote& commit : grind.commits)
    database.run("INSERT OR IGNORE INTO commits VALUES (?, ?, ?, ?)", commit.hash, commit.subject, commit.author,
                 commit.date);
}

void write_new_grind(Database& database, const NewGrind& grind, const GrindRecord& record) {
  database.run(
      "INSERT INTO grinds (id, key, owner, name, spec, created_at, rerun_of, changes, idempotency_key, request_hash, "
      "root, build, started_by, target, target_build, in_history) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?14, "
      "(SELECT IFNULL(MAX(target_build), 0) + (?14 IS NOT NULL) FROM grinds WHERE target = ?14), ?15)",
      grind.id, record.key, record.owner, grind.spec.name, grind.spec.given.dump(), grind.created_at, grind.rerun_of,
      grind.changes.dump(), unless_empty(grind.idempotency_key), grind.request_hash, grind.root.value_or(grind.id),
      grind.build.value_or(grind.id), grind.started_by,
      grind.spec.step_of == 0 ? unless_empty(grind.spec.target) : std::nullopt,
      grind.spec.step_of == 0 && grind.spec.search.kind == Search::Kind::none && !grind.spec.run_seed &&
          !grind.spec.variants[0].is_provoked());
  write_pins(database, grind);
}

void write_record(Database& database, const GrindRecord& record) {
  database.run(
      "UPDATE grinds SET state = ?, cancelling = ?, stopped_by = ?, waiting = ?, started_at = ?, ended_at = ?, "
      "planned = ?, shares_dealt = ?, last_run = ?, last_round = ?, issued = ?, observed = ?, findings = ?, "
      "first_open = ?, intermittent_errors = ? WHERE id = ?",
      record.state, record.cancelling, record.stopped_by, record.waiting, record.started_at, record.ended_at,
      record.planned, record.shares_dealt, record.last_run, record.last_round,
      Json(Json::Array(record.issued.begin(), record.issued.end())).dump(), record.observed, record.findings.dump(),
      record.first_open, record.intermittent_errors, record.id);
  if (record.ended_at) database.run("DELETE FROM shares WHERE grind = ?", record.id);
}

void write_open_run(Database& database, GrindId grind, const OpenRun& run) {
  database.run("REPLACE INTO open_runs VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", grind, run.number,
               run.variant, run.round, run.serial, run.state, run.agent, run.machine, run.attempts, run.errors,
               run.losses, unless_empty(run.erred_on.empty() ? "" : Json(run.erred_on).dump()), run.problem, run.value);
}

void write_batches(Database& database, const Changes& changes) {
  for (const auto& [key, batch] : changes.batches) {
    const auto& [grind, first_run] = key;
    if (!batch) {
      database.run("DELETE FROM batches WHERE grind = ? AND first_run = ?", grind, first_run);
      continue;
    }
    std::string runs;
    for (const Batch::Run& run : batch->runs)
      fmt::format_to(std::back_inserter(runs), "{}[{},{},{}]", runs.empty() ? '[' : ',', run.number, run.variant,
                     run.round);
    database.run("INSERT INTO batches VALUES (?, ?, ?, ?, ?)", grind, first_run, batch->agent, batch->machine,
                 runs += ']');
  }
}

void load_batches(Database& database, SavedGrind& grind) {
  for (Query row = database.query(
           "SELECT json_extract(item.value, '$[0]') AS number, json_extract(item.value, '$[1]'), "
           "json_extract(item.value, '$[2]'), agent, machine, first_run FROM batches, json_each(runs) item "
           "WHERE grind = ?1 AND NOT EXISTS (SELECT 1 FROM runs WHERE grind = ?1 AND run = number) "
           "AND NOT EXISTS (SELECT 1 FROM open_runs WHERE grind = ?1 AND run = number)",
           grind.record.id);
       row.next();) {
    grind.open_runs.push_back({.number = row.integer(),
                               .variant = row.small(),
                               .round = row.integer(),
                               .serial = 1,
                               .state = RunState::held,
                               .agent = row.text(),
                               .machine = row.integer(),
                               .batch = row.integer()});
  }
}

void load_runs_and_shares(Database& database, SavedGrind& grind) {
  const GrindId id = grind.record.id;
  grind.tally = read_tally(database, id);
  for (Query row = database.query(
           "SELECT agent, variant, quota, taken, counted, unusable_streak FROM shares WHERE grind = ?", id);
       row.next();) {
    const ShareKey key{id, row.text(), row.small()};
    grind.shares[key] = {row.integer(), row.integer(), row.integer(), row.integer()};
  }
  for (Query row =
           database.query("SELECT run, variant, round, serial, state, agent, machine, attempts, errors, losses, "
                          "problem, value, erred_on FROM open_runs WHERE grind = ?",
                          id);
       row.next();) {
    OpenRun run{row.integer(), row.small(),   row.integer(), row.small(), static_cast<RunState>(row.integer()),
                row.text(),    row.integer(), row.small(),   row.small(), row.small()};
    run.problem = row.text();
    run.value = row.text();
    if (!row.skip_null()) run.erred_on = Field(Json::parse(row.text())).texts();
    grind.open_runs.push_back(std::move(run));
  }
}

void load_observations(Database& database, SavedGrind& grind) {
  const bool replays = grind.spec.replays_runs();
  if (!replays && grind.spec.variants.size() == 1) return;
  // Earlier releases stored only the title of a run's group.
  for (Query row = database.query(
           "SELECT runs.run, IIF(variant < 0, 1, variant), round, name, outcome, attempts, signature, value, alias, "
           "IFNULL(s.title, g.title), "
           "test_is_missing FROM runs LEFT JOIN failure_details USING (grind, run) "
           "LEFT JOIN search_runs s USING (grind, run) LEFT JOIN failure_groups g USING (grind, signature) "
           "LEFT JOIN machines m ON m.id = machine WHERE runs.grind = ? AND runs.run > ?",
           grind.record.id, replays ? 0 : grind.record.observed);
       row.next();) {
    grind.observations.push_back({row.integer(), row.small(), row.integer(), row.text(),
                                  static_cast<Outcome>(row.integer()), row.integer() > 0, row.text(), row.text(),
                                  row.text(), row.text(), row.integer() != 0});
  }
}

}  // namespace

void write_state(Database& database, const Changes& changes) {
  write_agents(database, changes);
  for (const NewGrind& grind : changes.new_grinds) write_new_grind(database, grind, changes.grinds.at(grind.id));
  for (const NewGrind& grind : changes.fetched_grinds) {
    database.run("UPDATE grinds SET spec = ? WHERE id = ?", grind.spec.given.dump(), grind.id);
    write_pins(database, grind);
  }
  for (const auto& [key, share] : changes.shares) {
    const auto& [grind, agent, variant] = key;
    database.run("REPLACE INTO shares VALUES (?, ?, ?, ?, ?, ?, ?)", grind, agent, variant, share.quota, share.taken,
                 share.counted, share.uncounted_streak);
  }
  for (const auto& [id, record] : changes.grinds) write_record(database, record);
  for (const auto& [key, run] : changes.open_runs) {
    if (run) {
      write_open_run(database, key.first, *run);
    } else {
      database.run("DELETE FROM open_runs WHERE grind = ? AND run = ?", key.first, key.second);
    }
  }
  write_batches(database, changes);
  for (const auto& [key, text] : changes.warnings) {
    if (text.empty()) {
      database.run("DELETE FROM warnings WHERE grind = ? AND topic = ?", key.first, key.second);
    } else {
      database.run("REPLACE INTO warnings VALUES (?, ?, ?)", key.first, key.second, text);
    }
  }
}

GrindRecord read_record(Query& row) {
  GrindRecord record{row.integer(),      row.integer(), row.text(),         static_cast<GrindState>(row.integer()),
                     row.integer() != 0, row.text(),    row.text(),         row.real_or_null(),
                     row.real_or_null(), row.integer(), row.integer() != 0, row.integer(),
                     row.integer()};
  const Json issued = Json::parse(row.text());
  for (const Json& count : issued.items()) record.issued.push_back(count.integer());
  record.observed = row.integer();
  record.findings = Json::parse(row.text());
  record.first_open = row.integer_or_null();
  record.intermittent_errors = row.integer();
  return record;
}

Tally read_tally(Database& database, GrindId grind) {
  Tally tally;
  for (Query row = database.query("SELECT outcome, SUM(runs) FROM rollups WHERE grind = ? GROUP BY 1", grind);
       row.next();) {
    const auto outcome = static_cast<Outcome>(row.integer());
    tally[outcome] = row.integer();
  }
  return tally;
}

Machine read_machine(Query& row) {
  return load_machine(Json::parse(row.text()));
}

SavedState load_state(Database& database) {
  SavedState state;
  if (Query row = database.query(
          "SELECT MAX(id) FROM (SELECT MAX(id) AS id FROM grinds UNION ALL SELECT MAX(id) FROM inquiries)");
      row.next())
    state.last_grind = row.integer();
  for (Query row =
           database.query("SELECT a.id, m.description, m.id, slots, session, is_private, token, pool, draining, "
                          "left_at, left_because FROM agents a JOIN machines m ON m.id = a.machine");
       row.next();) {
    state.agents.push_back({row.text(),
                            read_machine(row),
                            row.integer(),
                            row.small(),
                            row.text(),
                            row.integer() != 0,
                            {row.text(), row.text()},
                            row.integer() != 0});
    if (const auto left_at = row.real_or_null()) state.agents.back().departure = {*left_at, row.text()};
  }
  for (Query row = database.query(std::string("SELECT ") + record_columns + ", spec FROM grinds WHERE state < 2");
       row.next();) {
    state.grinds.push_back({read_record(row), load_spec(Json::parse(row.text()))});
    load_runs_and_shares(database, state.grinds.back());
    load_batches(database, state.grinds.back());
    load_observations(database, state.grinds.back());
  }
  for (Query row = database.query("SELECT key, id FROM grinds WHERE cancelling ORDER BY id DESC LIMIT 10000");
       row.next();)
    state.cancelled.insert({row.integer(), row.integer()});
  return state;
}

}  // namespace grinder
