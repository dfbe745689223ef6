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
  for (Query row =
           database_.query(of_plain_grinds("signature, (SELECT title FROM failure_groups f WHERE f.grind = t.grind AND "
                                           "f.signature = t.signature), SUM(runs), MIN(day), MAX(day)",
                                           "group_rollups", "GROUP BY 1 ORDER BY 3 DESC LIMIT 100"),
                           name);
       row.next();) {
    history.groups.push_back({row.text(), row.text(), row.integer(), row.integer(), row.integer()});
  }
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
