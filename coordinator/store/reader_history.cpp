#include "coordinator/store/reader.hpp"

namespace grinder {
namespace {

// A search runs other builds, and a repeated seed says nothing about the rate.
constexpr const char* is_plain_baseline =
    " t.variant = 0 AND t.machine <> 0 AND json_type(spec, '$.search') IS NULL "
    "AND json_type(spec, '$.run_seed') IS NULL ";

std::string of_plain_grinds(std::string_view columns, std::string_view table, std::string_view rest) {
  return "SELECT " + std::string(columns) + " FROM grinds g JOIN " + std::string(table) +
         " t ON t.grind = g.id WHERE g.name = ?1 AND" + is_plain_baseline + std::string(rest);
}

// A group that the first release signed goes by today's signature, if just one of the test's has it as an alias.
std::vector<GroupHistory> read_group_history(Database& database, const std::string& name) {
  const std::string sql =
      "WITH renamed AS MATERIALIZED (SELECT alias, MIN(signature) AS today FROM grinds JOIN group_aliases ON grind = "
      "id "
      "WHERE name = ?1 GROUP BY 1 HAVING COUNT(DISTINCT signature) = 1), signed AS (" +
      of_plain_grinds("grind, signature, runs, day", "group_rollups", "") +
      "), folded AS (SELECT IFNULL(today, signature) AS folded_signature, SUM(runs) AS runs, MIN(day) AS first_day, "
      "MAX(day) AS last_day FROM signed LEFT JOIN renamed ON alias = signature GROUP BY 1 ORDER BY 2 DESC LIMIT 100) "
      "SELECT folded_signature, (SELECT title FROM grinds JOIN failure_groups ON grind = id WHERE name = ?1 "
      "AND signature = folded_signature ORDER BY id DESC), runs, first_day, last_day FROM folded ORDER BY runs DESC";
  std::vector<GroupHistory> groups;
  for (Query row = database.query(sql, name); row.next();)
    groups.push_back({row.text(), row.text(), row.integer(), row.integer(), row.integer()});
  return groups;
}

}  // namespace

History Reader::history(const std::string& name, const std::optional<std::string>& test_case) {
  const Transaction view(database_, Database::Access::read);
  History history;
  const auto add_cell = [&](Query& row) -> Tally& {
    std::vector<Cell<Tally>>& cells = history.cells[row.integer()];
    const MachineId id = row.integer();
    if (!history.machines.contains(id)) history.machines[id] = machine(id);
    return cells.emplace_back(Cell<Tally>{0, id}).counts;
  };
  if (test_case) {
    // A case that passed only on a retry did fail.
    for (Query row = database_.query(of_plain_grinds("day, machine, passed - retried, failed + retried, skipped",
                                                     "case_rollups", "AND t.name = ?2 ORDER BY g.id"),
                                     name, *test_case);
         row.next();) {
      Tally& tally = add_cell(row);
      for (const Outcome outcome : {Outcome::pass, Outcome::fail, Outcome::empty}) tally[outcome] = row.integer();
    }
    return history;
  }
  for (Query row = database_.query(of_plain_grinds("day, machine, outcome, runs", "rollups", "ORDER BY g.id"), name);
       row.next();) {
    Tally& tally = add_cell(row);
    const auto outcome = static_cast<Outcome>(row.integer());
    tally[outcome] = row.integer();
  }
  history.groups = read_group_history(database_, name);
  return history;
}

std::vector<TestRecord> Reader::tests_with_failures(Seconds since) {
  // The newest thousand at most, so that the home page takes no longer on a busy coordinator.
  const std::string sql =
      std::string(
          "SELECT name, g.id, outcome, SUM(runs) FROM (SELECT id, name, spec FROM grinds WHERE created_at >= ? ORDER "
          "BY created_at DESC LIMIT 1000) g JOIN rollups t ON t.grind = g.id WHERE") +
      is_plain_baseline + "GROUP BY 1, 2, 3 ORDER BY 1, 2";
  std::vector<TestRecord> tests;
  for (Query row = database_.query(sql, since); row.next();) {
    std::string name = row.text();
    if (tests.empty() || tests.back().name != name) tests.push_back({std::move(name)});
    TestRecord& test = tests.back();
    const GrindId grind = row.integer();
    if (std::exchange(test.last_grind, grind) != grind) ++test.grinds;
    const auto outcome = static_cast<Outcome>(row.integer());
    test.tally[outcome] += row.integer();
  }
  std::erase_if(tests, [](const TestRecord& test) { return test.tally.failures() == 0; });
  return tests;
}

}  // namespace grinder
