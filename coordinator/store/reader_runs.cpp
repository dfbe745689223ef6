#include "coordinator/store/reader.hpp"
#include "coordinator/store/state_rows.hpp"

namespace grinder {
namespace {

// It is NULL once the grind, which is ?1, has expired.
std::string while_kept(std::string_view column) {
  return "IIF((SELECT expired FROM grinds WHERE id = ?1), NULL, " + std::string(column) + ")";
}

std::string select_runs(std::string_view index, std::string_view condition) {
  return "SELECT run, variant, machine, m.name, outcome, exit_code, signal, seed, seconds, cpu_seconds, peak_bytes, "
         "leaked, attempts, ended_at, reason, signature, log_offset, " +
         while_kept("log_size") + ", tests, " + while_kept("files") + ", " + while_kept("files_blob") +
         ", counts, value, launch_offset, " + while_kept("launch_size") +
         ", disturbances, IIF(signature IS NULL, NULL, (SELECT message FROM failure_details d WHERE d.grind = ?1 AND "
         "d.run = runs.run)), (SELECT record FROM chaos_runs c WHERE c.grind = ?1 AND c.run = runs.run) FROM runs " +
         (index.empty() ? "" : "INDEXED BY " + std::string(index)) +
         " LEFT JOIN machines m ON m.id = machine WHERE grind = ?1 AND " + std::string(condition);
}

Json json_or_null(Query& row) {
  return row.skip_null() ? Json() : Json::parse(row.text());
}

LogPlace log_place(Query& row) {
  return {row.integer_or_null(), row.integer_or_null()};
}

std::vector<RunRow> read_runs(Query row) {
  std::vector<RunRow> runs;
  while (row.next()) {
    runs.push_back({row.integer(),
                    row.small(),
                    row.integer_or_null(),
                    row.skip_null() ? std::nullopt : std::optional(row.text()),
                    static_cast<Outcome>(row.integer()),
                    row.integer_or_null(),
                    row.integer_or_null(),
                    row.integer(),
                    row.real(),
                    row.real(),
                    row.integer(),
                    row.integer(),
                    row.integer(),
                    row.real(),
                    row.text(),
                    row.text(),
                    log_place(row),
                    json_or_null(row),
                    json_or_null(row),
                    row.text(),
                    json_or_null(row),
                    row.text(),
                    log_place(row),
                    row.small(),
                    row.text()});
    if (const Json chaos = json_or_null(row); !chaos.is_null()) runs.back().chaos = parse_chaos_record(Field(chaos));
  }
  return runs;
}

}  // namespace

int64_t RunFilter::outcome_bits() const {
  int64_t bits = outcomes.empty() ? -1 : 0;
  for (const Outcome outcome : outcomes) bits |= int64_t{1} << static_cast<int>(outcome);
  return bits;
}

RunFilter failures_in(const GrindFacts& grind, int variant, int64_t limit) {
  RunFilter filter{.limit = limit, .variant = variant};
  if (grind.is_seen_by_case) filter.failed_case = grind.spec.test_case;
  if (!grind.is_seen_by_case) filter.outcomes = {Outcome::fail, Outcome::crash, Outcome::timeout};
  return filter;
}

std::string Reader::machines_with_label(GrindId grind, const std::string& label) {
  Json ids = Json::array();
  for (Query row = database_.query(
           "SELECT id, description FROM machines WHERE id IN (SELECT machine FROM rollups WHERE grind = ?)", grind);
       row.next();) {
    const MachineId id = row.integer();
    if (read_machine(row).answers_to(label)) ids.push(id);
  }
  return ids.dump();
}

HashedEnvironment Reader::environment(MachineId id) {
  Query row = database_.query("SELECT environment FROM machines WHERE id = ?", id);
  return row.next() ? Json::parse(row.text()).text_map() : HashedEnvironment();
}

std::vector<std::pair<std::string, Tally>> Reader::tallies_by_value(GrindId grind) {
  std::vector<std::pair<std::string, Tally>> tallies;
  for (Query row = database_.query("SELECT value, outcome, COUNT(*) FROM runs WHERE grind = ? GROUP BY 1, 2", grind);
       row.next();) {
    std::string value = row.text();
    if (tallies.empty() || tallies.back().first != value) tallies.emplace_back(std::move(value), Tally());
    const auto outcome = static_cast<Outcome>(row.integer());
    tallies.back().second[outcome] = row.integer();
  }
  return tallies;
}

std::vector<RunRow> Reader::runs(GrindId grind, const RunFilter& filter) {
  const int64_t wanted = filter.outcome_bits();
  // Failures are found through an index, without reading the passes between them.
  std::string_view index;
  std::string condition = "?7 IS NULL";
  if (filter.signature) {
    index = "runs_by_signature";
    condition = "signature = ?7";
  } else if ((wanted & 1) == 0) {
    index = "runs_not_passed";
    condition += " AND outcome <> 0";
  }
  condition +=
      " AND run > ?2 AND (?4 >> outcome) & 1 AND (?5 IS NULL OR m.name = ?5) AND IFNULL(variant = ?6, variant >= 0) "
      "AND (?8 IS NULL OR machine IN (SELECT value FROM json_each(?8))) "
      "AND (?9 IS NULL OR ?9 IN (SELECT value FROM json_each(failed_cases))) AND run <= ?10 "
      "AND (?11 IS NULL OR value = ?11) AND (?12 IS NULL OR CAST(ended_at / 86400 AS INTEGER) = ?12) ORDER BY run "
      "LIMIT ?3";
  const std::optional<std::string> machines =
      filter.label ? std::optional(machines_with_label(grind, *filter.label)) : std::nullopt;
  if (machines == "[]") return {};
  return read_runs(database_.query(select_runs(index, condition), grind, filter.after, filter.limit, wanted,
                                   filter.agent, filter.variant, filter.signature, machines, filter.failed_case,
                                   filter.last, filter.value, filter.day));
}

std::optional<RunRow> Reader::run(GrindId grind, RunNumber run) {
  std::vector<RunRow> found = read_runs(database_.query(select_runs("", "run = ?2"), grind, run));
  return found.empty() ? std::nullopt : std::optional(std::move(found[0]));
}

std::vector<RunRow> Reader::passes_with_logs(GrindId grind, const RunRow& run, int64_t limit) {
  if (has_expired(grind)) return {};
  const std::string sql = select_runs(
      "passes_with_logs",
      "outcome = 0 AND log_size IS NOT NULL AND variant >= 0 ORDER BY variant <> ?2, machine <> ?3, run LIMIT ?4");
  return read_runs(database_.query(sql, grind, run.variant, run.machine, limit));
}

std::vector<AttemptRow> Reader::attempts(GrindId grind, int64_t after, int64_t limit) {
  std::vector<AttemptRow> rows;
  for (Query row = database_.query("SELECT a.id, run, variant, name, kind, outcome, reason, ended_at, log_offset, " +
                                       while_kept("log_size") +
                                       " "
                                       "FROM attempts a JOIN machines m ON m.id = machine "
                                       "WHERE grind = ?1 AND a.id > ?2 ORDER BY a.id LIMIT ?3",
                                   grind, after, limit);
       row.next();) {
    rows.push_back({row.integer(), row.integer(), row.small(), row.text(), static_cast<AttemptKind>(row.integer()),
                    row.integer_or_null(), row.text(), row.real(), log_place(row)});
  }
  return rows;
}

std::vector<SetupRow> Reader::setups(GrindId grind, int64_t after, int64_t limit) {
  std::vector<SetupRow> rows;
  for (Query row = database_.query("SELECT s.id, variant, name, ok, log_offset, " + while_kept("log_size") +
                                       ", build "
                                       "FROM setups s JOIN machines m ON m.id = machine "
                                       "WHERE grind = ?1 AND s.id > ?2 ORDER BY s.id LIMIT ?3",
                                   grind, after, limit);
       row.next();) {
    rows.push_back({row.integer(), row.small(), row.text(), row.integer() != 0, log_place(row), row.text()});
  }
  return rows;
}

std::string Reader::failure_title(GrindId grind, const std::string& signature) {
  Query row = database_.query("SELECT title FROM failure_groups WHERE grind = ? AND signature = ?", grind, signature);
  return row.next() ? row.text() : "";
}

int64_t Reader::runs_without_test(GrindId grind, int variant) {
  Query row = database_.query(
      "SELECT COUNT(*) FROM search_runs CROSS JOIN runs USING (grind, run) WHERE grind = ? AND variant = ? AND "
      "test_is_missing",
      grind, variant);
  return row.next() ? row.integer() : 0;
}

Strings Reader::agents_with_failures(GrindId grind) {
  Strings names;
  for (Query row =
           database_.query("SELECT DISTINCT name FROM machines WHERE id IN ("
                           "SELECT machine FROM rollups WHERE grind = ?1 AND outcome BETWEEN 1 AND 3 UNION "
                           "SELECT machine FROM attempts WHERE grind = ?1 AND outcome BETWEEN 1 AND 3) ORDER BY 1",
                           grind);
       row.next();) {
    names.push_back(row.text());
  }
  return names;
}

Machine Reader::machine(MachineId id) {
  Query row = database_.query("SELECT description FROM machines WHERE id = ?", id);
  if (!row.next()) throw std::runtime_error("database: a run refers to a machine that is not stored");
  return read_machine(row);
}

}  // namespace grinder
