#include <algorithm>

#include "coordinator/store/chaos_rows.hpp"
#include "coordinator/store/measure_rows.hpp"
#include "coordinator/store/reader.hpp"
#include "coordinator/store/sqlite_storage.hpp"
#include "coordinator/store/state_rows.hpp"

namespace grinder {
namespace {

constexpr int max_groups_shown = 100;
// A group has more only where the first release gave each run a signature of its own, which no other run can share.
constexpr int max_aliases_read = 100;

// The text is ?2. Lists show a grind as "#9 name", and people search for either part or paste both.
constexpr const char* matches_text =
    "(instr(lower(name), lower(?2)) OR ?2 IN ('#' || id, '' || id) OR instr(lower('#' || id || ' ' || name), "
    "lower(?2)) = 1 "
    "AND instr(?2, ' ')) AND ";

Strings texts_of(Query row) {
  Strings texts;
  while (row.next()) texts.push_back(row.text());
  return texts;
}

std::string select_grinds(std::string_view condition) {
  return std::string("SELECT ") + record_columns +
         ", spec, created_at, rerun_of, changes, lost_attempts, error_attempts, late_failures, root, build, "
         "started_by, target_build, expired, in_history, unstarted_runs FROM grinds " +
         std::string(condition);
}

std::map<int, NamedBuilds> read_named_builds(Database& database, GrindId grind) {
  std::map<int, NamedBuilds> builds;
  for (Query row = database.query("SELECT DISTINCT variant, build, name FROM setups JOIN machines m ON m.id = machine "
                                  "WHERE grind = ? AND ok AND build <> '' AND variant >= 0",
                                  grind);
       row.next();) {
    NamedBuilds& of_variant = builds[row.small()];
    Strings& agents = of_variant[row.text()];
    agents.push_back(row.text());
  }
  return builds;
}

void read_groups(Database& database, GrindFacts& grind) {
  const GrindId id = grind.record.id;
  if (Query row = database.query("SELECT COUNT(*) FROM failure_groups WHERE grind = ?", id); row.next()) {
    grind.group_count = row.integer();
  }
  for (Query row = database.query("SELECT signature, title, runs, example, "
                                  "(SELECT message FROM failure_details WHERE grind = ?1 AND run = example) FROM "
                                  "failure_groups WHERE grind = ?1 "
                                  "ORDER BY runs DESC, example LIMIT ?",
                                  id, max_groups_shown);
       row.next();) {
    FailureGroup group{row.text(), row.text(), row.integer(), row.integer()};
    group.message = row.text();
    group.aliases = texts_of(database.query("SELECT alias FROM group_aliases WHERE grind = ? AND signature = ? LIMIT ?",
                                            id, group.signature, max_aliases_read));
    for (Query cell = database.query(
             "SELECT variant, machine, runs FROM group_rollups WHERE grind = ? AND signature = ?", id, group.signature);
         cell.next();) {
      group.cells.push_back({cell.small(), cell.integer(), cell.integer()});
    }
    grind.groups.push_back(std::move(group));
  }
}

// The failures that a verification looks for come first, and then the others of its baseline.
void read_old_failures(Database& database, GrindFacts& grind) {
  const Search& search = grind.spec.search;
  for (const std::string& signature : search.signatures) {
    Strings aliases =
        texts_of(database.query("SELECT DISTINCT alias FROM grinds JOIN group_aliases ON grind = id "
                                "WHERE root = ? AND id < ? AND signature = ? LIMIT ?",
                                grind.root, grind.record.id, signature, max_aliases_read));
    grind.old_failures.emplace_back(FailureName{signature, std::move(aliases)},
                                    search.titles[grind.old_failures.size()]);
  }
  // A verification of the first release keeps its finding, which went by signatures alone.
  if (!search.seeds) return;
  for (Query row =
           database.query("SELECT signature, title FROM failure_groups WHERE grind = ? ORDER BY runs DESC LIMIT ?",
                          search.baseline, max_groups_shown);
       row.next();) {
    FailureForm form{FailureName{row.text()}, row.text()};
    if (std::count(search.signatures.begin(), search.signatures.end(), form.name.signature) == 0)
      grind.old_failures.push_back(std::move(form));
  }
}

RetriedErrors read_retried_errors(Database& database, GrindId grind) {
  RetriedErrors errors;
  for (Query row = database.query(
           "SELECT name, COUNT(*), MIN(reason) FROM attempts a JOIN machines m ON m.id = machine "
           "WHERE grind = ?1 AND kind = 1 AND EXISTS (SELECT 1 FROM rollups r WHERE r.grind = ?1 "
           "AND r.variant = a.variant AND r.machine = a.machine AND r.outcome <= 3) GROUP BY 1 ORDER BY 1",
           grind);
       row.next();) {
    errors.agents.push_back(row.text());
    errors.attempts += row.integer();
    errors.reason = row.text();
  }
  return errors;
}

void read_control(Database& database, GrindFacts& grind) {
  for (Query row = database.query("SELECT outcome, runs FROM control_rollups WHERE grind = ?", grind.record.id);
       row.next();) {
    const auto outcome = static_cast<Outcome>(row.integer());
    grind.control[outcome] = row.integer();
  }
}

void read_commits(Database& database, GrindFacts& grind) {
  for (const Json& candidate : grind.record.findings["candidates"].items()) {
    Query row =
        database.query("SELECT hash, subject, author, date FROM commits WHERE hash = ?", candidate["value"].text());
    if (row.next()) grind.commits[candidate["value"].text()] = {row.text(), row.text(), row.text(), row.text()};
  }
}

}  // namespace

Reader::Reader(const std::string& data_directory)
    : directory_(data_directory), database_(database_path(data_directory), Database::Access::read) {}

GrindFacts Reader::read_grind(Query& row) {
  GrindFacts grind{read_record(row),
                   load_spec(Json::parse(row.text())),
                   row.real(),
                   row.integer_or_null(),
                   Json::parse(row.text()),
                   row.integer(),
                   row.integer(),
                   row.integer()};
  grind.root = row.integer();
  grind.build = row.integer();
  grind.started_by = row.text();
  grind.target_build = row.integer();
  grind.expired = row.integer() != 0;
  grind.in_history = row.integer() != 0;
  grind.unstarted_runs = row.integer();
  const GrindId id = grind.record.id;
  for (Query cell = database_.query("SELECT variant, machine, outcome, runs, leaking_runs FROM rollups WHERE grind = ? "
                                    "ORDER BY variant, machine",
                                    id);
       cell.next();) {
    const Cell<Tally> key{cell.small(), cell.integer()};
    if (grind.cells.empty() || grind.cells.back().variant != key.variant || grind.cells.back().machine != key.machine) {
      grind.cells.push_back(key);
    }
    const auto outcome = static_cast<Outcome>(cell.integer());
    grind.cells.back().counts[outcome] += cell.integer();
    grind.leaking_runs += cell.integer();
  }
  if (grind.total().uncounted() > 0 && grind.total().failures() == 0) {
    const auto first = runs(id, {.limit = 1, .outcomes = {Outcome::error, Outcome::empty}});
    grind.first_uncounted_reason = first.at(0).reason;
  }
  if (grind.record.ended_at && grind.error_attempts > 0 && !grind.spec.search.chooses_runs())
    grind.retried_errors = read_retried_errors(database_, id);
  if (grind.spec.control) read_control(database_, grind);
  if (grind.spec.search.over_commits) read_commits(database_, grind);
  return grind;
}

void Reader::read_evidence(GrindFacts& grind) {
  for (const auto& cell : grind.cells) {
    if (cell.machine != 0 && !grind.machines.contains(cell.machine))
      grind.machines[cell.machine] = machine(cell.machine);
  }
  read_groups(database_, grind);
  if (grind.total().failures() > 0) read_old_failures(database_, grind);
  read_runs_ahead(database_, grind);
  sequences_.read(database_, grind);
  grind.named_builds = read_named_builds(database_, grind.record.id);
}

void Reader::read_details(GrindFacts& grind) {
  read_evidence(grind);
  for (Query row = database_.query("SELECT text FROM warnings WHERE grind = ?", grind.record.id); row.next();) {
    grind.warnings.push_back(row.text());
  }
  if (grind.total().failures() > 0) {
    grind.first_failure =
        runs(grind.record.id, {.limit = 1, .outcomes = {Outcome::fail, Outcome::crash, Outcome::timeout}}).at(0).run;
  }
  for (Query row =
           database_.query("SELECT kind, runs, failures FROM disturbance_rollups WHERE grind = ?", grind.record.id);
       row.next();) {
    grind.disturbed.push_back({static_cast<Disturbance>(row.integer()), row.integer(), row.integer()});
  }
  if (grind.rerun_of) grind.earlier_builds = read_named_builds(database_, *grind.rerun_of)[0];
  read_worst_cases(grind);
  read_chaos(database_, grind);
  read_measures(database_, grind);
}

std::optional<GrindFacts> Reader::grind(GrindId id) {
  const Transaction view(database_, Database::Access::read);
  Query row = database_.query(select_grinds("WHERE id = ?"), id);
  if (!row.next()) return std::nullopt;
  GrindFacts grind = read_grind(row);
  read_details(grind);
  return grind;
}

std::optional<GrindFacts> Reader::brief(GrindId id) {
  const Transaction view(database_, Database::Access::read);
  Query row = database_.query(select_grinds("WHERE id = ?"), id);
  return row.next() ? std::optional(read_grind(row)) : std::nullopt;
}

std::vector<GrindFacts> Reader::grinds(const GrindFilter& filter) {
  const Transaction view(database_, Database::Access::read);
  // Each condition is left out unless it is given, so that its index can serve.
  const std::string condition =
      std::string("WHERE ") + (filter.state ? "state = ?1 AND " : "") + (filter.text ? matches_text : "") +
      (filter.name ? "name = ?3 AND " : "") +
      (filter.day ? "started_at < (?5 + 1) * 86400 AND IFNULL(ended_at >= ?5 * 86400, 1) AND " : "") +
      (filter.target ? "target = ?4 AND id < ?6 ORDER BY target_build DESC" : "id < ?6 ORDER BY id DESC");
  std::vector<GrindFacts> grinds;
  for (Query row = database_.query(select_grinds(condition), filter.state, filter.text, filter.name, filter.target,
                                   filter.day, filter.before);
       std::ssize(grinds) < filter.limit && row.next();) {
    GrindFacts grind = read_grind(row);
    if (!filter.condition || filter.condition(grind)) grinds.push_back(std::move(grind));
  }
  return grinds;
}

std::vector<GrindFacts> Reader::investigation(GrindId root) {
  const Transaction view(database_, Database::Access::read);
  std::vector<GrindFacts> members;
  for (Query row = database_.query(
           select_grinds(
               "WHERE id = ?1 OR id IN (SELECT id FROM grinds WHERE root = ?1 ORDER BY id DESC LIMIT 200) ORDER BY id"),
           root);
       row.next();) {
    read_evidence(members.emplace_back(read_grind(row)));
  }
  return members;
}

std::vector<Machine> Reader::fleet() {
  std::vector<Machine> machines;
  for (Query row = database_.query(
           "SELECT description FROM agents JOIN machines m ON m.id = machine WHERE NOT is_private AND pool = ''");
       row.next();) {
    machines.push_back(read_machine(row));
  }
  return machines;
}

std::optional<Spec> Reader::spec(GrindId id) {
  Query row = database_.query("SELECT spec FROM grinds WHERE id = ?", id);
  return row.next() ? std::optional(load_spec(Json::parse(row.text()))) : std::nullopt;
}

std::shared_ptr<Reader> ReaderPool::borrow() {
  const std::lock_guard lock(mutex_);
  if (idle_.empty()) idle_.push_back(std::make_unique<Reader>(directory_));
  Reader* reader = idle_.back().release();
  idle_.pop_back();
  return {reader, [this](Reader* returned) {
            const std::lock_guard relock(mutex_);
            idle_.emplace_back(returned);
          }};
}

}  // namespace grinder
