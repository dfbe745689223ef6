#include "coordinator/store/reader.hpp"

namespace grinder {
namespace {

// A search runs other builds, and a repeated seed says nothing about the rate.
constexpr const char* is_plain_baseline =
    " t.variant = 0 AND t.machine <> 0 AND json_type(spec, '$.search') IS NULL "
    "AND json_type(spec, '$.run_seed') IS NULL AND NOT misnamed ";

std::string of_plain_grinds(std::string_view columns, std::string_view table, std::string_view rest) {
  return "SELECT " + std::string(columns) + " FROM grinds g JOIN " + std::string(table) +
         " t ON t.grind = g.id WHERE g.name = ?1 AND" + is_plain_baseline + std::string(rest);
}

// A group that the first release signed goes by today's signature, if just one of the test's has it as an alias.
// Grinds that pin the same files, or that were said to, have the same build.
std::vector<FormHistory> read_form_history(Database& database, const std::string& name) {
  const std::string sql =
      "WITH renamed AS MATERIALIZED (SELECT alias, MIN(signature) AS today FROM grinds JOIN group_aliases ON grind = "
      "id "
      "WHERE name = ?1 GROUP BY 1 HAVING COUNT(DISTINCT signature) = 1), signed AS (" +
      of_plain_grinds(
          "grind, signature, runs, day, IIF(COALESCE(json_type(spec, '$.tree'), json_type(spec, '$.ship'), "
          "json_type(spec, '$.pins')) IS NULL, build, json_extract(spec, '$.tree', '$.ship', '$.pins', '$.sources')) "
          "AS built",
          "group_rollups", "") +
      ") SELECT IFNULL(today, signature), title, SUM(signed.runs), MIN(day), MAX(day), MAX(IIF(today IS NULL, grind, "
      "0)), "
      "json_group_array(DISTINCT built || '') FROM signed JOIN failure_groups USING (grind, signature) "
      "LEFT JOIN renamed ON alias = signature GROUP BY 1, 2 ORDER BY 3 DESC, 1 LIMIT 1000";
  std::vector<FormHistory> forms;
  std::map<std::string, int64_t> build_numbers;
  for (Query row = database.query(sql, name); row.next();) {
    FormHistory form{{row.text(), row.text(), row.integer(), row.integer(), row.integer()}, row.integer()};
    for (const std::string& build : Json::parse(row.text()).texts())
      form.builds.insert(build_numbers.try_emplace(build, build_numbers.size()).first->second);
    forms.push_back(std::move(form));
  }
  return forms;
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
  history.groups = groups_over_builds(read_form_history(database_, name));
  return history;
}

std::vector<TestRecord> Reader::tests_with_failures(Seconds since) {
  // The newest thousand at most, so that the home page takes no longer on a busy coordinator.
  const std::string sql = std::string(
                              "SELECT name, g.id, outcome, SUM(runs) FROM (SELECT id, name, spec, misnamed FROM grinds "
                              "WHERE created_at >= ? ORDER "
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
