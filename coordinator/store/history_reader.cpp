#include "coordinator/store/history_reader.hpp"

#include <algorithm>
#include <map>

#include "coordinator/analysis/cases.hpp"

namespace grinder {
namespace {

// The name is ?1.
std::string of_plain_grinds(std::string_view columns, std::string_view table, std::string_view rest) {
  return "SELECT " + std::string(columns) + " FROM grinds g CROSS JOIN " + std::string(table) +
         " t ON t.grind = g.id WHERE g.name = ?1 AND in_history AND t.variant = 0 AND t.machine <> 0 " +
         std::string(rest);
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
      "json_group_array(DISTINCT built || ''), json_group_array(DISTINCT signature) FROM signed JOIN failure_groups "
      "USING (grind, signature) "
      "LEFT JOIN renamed ON alias = signature GROUP BY 1, 2 ORDER BY 3 DESC, 1 LIMIT 1000";
  std::vector<FormHistory> forms;
  std::map<std::string, int64_t> build_numbers;
  for (Query row = database.query(sql, name); row.next();) {
    FormHistory form{{row.text(), row.text(), row.integer(), row.integer(), row.integer()}, row.integer()};
    for (const std::string& build : Json::parse(row.text()).texts())
      form.builds.insert(build_numbers.try_emplace(build, build_numbers.size()).first->second);
    for (const std::string& signature : Json::parse(row.text()).texts()) form.seen.signatures.insert(signature);
    forms.push_back(std::move(form));
  }
  return forms;
}

std::set<std::string> signatures_of_group(Database& database, const std::string& name, const std::string& signature) {
  for (GroupHistory& group : groups_over_builds(read_form_history(database, name))) {
    if (group.signature == signature || group.signatures.contains(signature)) return std::move(group.signatures);
  }
  return {signature};
}

// Each row has a grind, its start, a day, a machine, and the runs with each outcome in their order.
Query history_rows(Database& database, const std::string& name) {
  Strings counts;
  for (size_t outcome = 0; outcome < outcome_names.size(); ++outcome)
    counts.push_back("runs * (outcome = " + std::to_string(outcome) + ")");
  const std::string key = "g.id, IFNULL(started_at, created_at), day, machine, ";
  return database.query(of_plain_grinds(key + join(counts, ", "), "rollups", "ORDER BY g.id"), name);
}

// The grinds and machines whose sums show that they may have such runs, newest first. Each row has a signature too.
Query places_of_runs(Database& database, const std::string& name, const RunFilter& filter, GrindId newest) {
  const std::string rest = "AND g.id <= ?2 AND IFNULL(day = ?3, 1) AND ";
  const std::string order = " ORDER BY g.id DESC";
  if (filter.signature)
    return database.query(of_plain_grinds("g.id, machine, signature", "group_rollups", rest + "1" + order), name,
                          newest, filter.day);
  if (filter.failed_case) {
    return database.query(
        of_plain_grinds("g.id, machine, ''", "case_rollups", rest + "t.name = ?4 AND failed + retried > 0" + order),
        name, newest, filter.day, *filter.failed_case);
  }
  return database.query(of_plain_grinds("g.id, machine, ''", "rollups", rest + "(?4 >> outcome) & 1" + order), name,
                        newest, filter.day, filter.outcome_bits());
}

}  // namespace

void HistoryReader::add_to_history(History& history, GrindHistory grind, int64_t day, const Cell<Tally>& cell) {
  if (history.grinds.empty() || history.grinds.back().id != grind.id) history.grinds.push_back(std::move(grind));
  if (!history.machines.contains(cell.machine)) history.machines[cell.machine] = reader_.machine(cell.machine);
  history.cells[day].push_back(cell);
  history.grinds.back().cells.push_back(cell);
}

std::optional<History> HistoryReader::history(const std::string& name, const std::optional<std::string>& test_case) {
  const Transaction view(database_, Database::Access::read);
  History history;
  bool is_known = false;
  for (Query row = database_.query(
           "SELECT id, IFNULL(started_at, created_at), in_history FROM grinds WHERE name = ? ORDER BY id", name);
       (test_case || !is_known) && row.next();) {
    const GrindHistory grind{row.integer(), row.real()};
    const bool counts = row.integer() != 0;
    const std::vector<DayOfCase> days =
        test_case ? reader_.days_of_case(grind.id, *test_case) : std::vector<DayOfCase>();
    is_known = is_known || !test_case || !days.empty();
    for (const auto& [day, cell] : days) {
      if (counts && cell.variant == 0) add_to_history(history, grind, day, {0, cell.machine, tally_of(cell.counts)});
    }
  }
  if (!is_known) return std::nullopt;
  for (Query row = history_rows(database_, name); !test_case && row.next();) {
    GrindHistory grind{row.integer(), row.real()};
    const int64_t day = row.integer();
    Cell<Tally> cell{0, row.integer()};
    for (int64_t& runs : cell.counts.outcomes) runs = row.integer();
    add_to_history(history, std::move(grind), day, cell);
  }
  std::stable_sort(history.grinds.begin(), history.grinds.end(),
                   [](const GrindHistory& a, const GrindHistory& b) { return a.started_at < b.started_at; });
  if (!test_case) history.groups = groups_over_builds(read_form_history(database_, name));
  if (Query row = database_.query("SELECT COUNT(*) FROM grinds WHERE name = ? AND NOT in_history", name); row.next())
    history.other_grinds = row.integer();
  return history;
}

std::vector<RunRow> HistoryReader::runs_with_signatures(GrindId grind, RunFilter filter,
                                                        const std::set<std::string>& signatures) {
  std::vector<RunRow> found;
  for (const std::string& signature : signatures) {
    filter.signature = signature;
    for (RunRow& run : reader_.runs(grind, filter)) found.push_back(std::move(run));
  }
  std::sort(found.begin(), found.end(), [](const RunRow& a, const RunRow& b) { return a.run < b.run; });
  found.resize(std::min(std::ssize(found), filter.limit));
  return found;
}

std::vector<HistoryRun> HistoryReader::history_runs(const std::string& name, const RunFilter& filter,
                                                    HistoryPlace place) {
  const Transaction view(database_, Database::Access::read);
  const auto signatures =
      filter.signature ? signatures_of_group(database_, name, *filter.signature) : std::set<std::string>();
  std::map<MachineId, bool> wanted_machines;
  const auto is_wanted = [&](MachineId id) {
    const auto [entry, is_new] = wanted_machines.try_emplace(id);
    if (!is_new) return entry->second;
    const Machine known = reader_.machine(id);
    return entry->second =
               known.name == filter.agent.value_or(known.name) && (!filter.label || known.answers_to(*filter.label));
  };
  std::vector<HistoryRun> found;
  GrindId last_read = 0;
  for (Query row = places_of_runs(database_, name, filter, place.grind);
       std::ssize(found) < filter.limit && row.next();) {
    const GrindId grind = row.integer();
    if (grind == last_read || !is_wanted(row.integer()) || (filter.signature && !signatures.contains(row.text())))
      continue;
    last_read = grind;
    RunFilter within = filter;
    within.variant = 0;
    within.after = grind == place.grind ? place.run : 0;
    within.limit -= std::ssize(found);
    for (RunRow& run : filter.signature ? runs_with_signatures(grind, within, signatures) : reader_.runs(grind, within))
      found.push_back({grind, std::move(run)});
  }
  return found;
}

// Most tests never fail, and their sums are not read at all.
std::vector<TestRecord> HistoryReader::tests_with_failures(Seconds since) {
  const Transaction view(database_, Database::Access::read);
  const std::string sums = of_plain_grinds("g.id, outcome, runs", "rollups", "AND created_at >= ?2 ORDER BY g.id");
  std::vector<TestRecord> tests;
  for (Query failing = database_.query("SELECT DISTINCT name FROM grinds g INDEXED BY history_by_name WHERE in_history "
                                       "AND created_at >= ? AND EXISTS ("
                                       "SELECT 1 FROM rollups INDEXED BY failing_rollups WHERE grind = g.id AND "
                                       "variant = 0 AND outcome BETWEEN 1 AND 3)",
                                       since);
       failing.next();) {
    TestRecord& test = tests.emplace_back(TestRecord{failing.text()});
    for (Query row = database_.query(sums, test.name, since); row.next();) {
      const GrindId grind = row.integer();
      if (std::exchange(test.last_grind, grind) != grind) ++test.grinds;
      const auto outcome = static_cast<Outcome>(row.integer());
      test.tally[outcome] += row.integer();
    }
  }
  return tests;
}

// A case that failed in one build and passed in another is not flaky, so each grind is asked by itself.
std::vector<FlakyCase> HistoryReader::flaky_cases(Seconds since) {
  const Transaction view(database_, Database::Access::read);
  std::map<std::pair<std::string, std::string>, FlakyCase> found;
  for (Query row = database_.query("SELECT g.id, g.name, c.name, SUM(passed) FROM grinds g INDEXED BY history_by_name "
                                   "CROSS JOIN case_rollups c "
                                   "ON c.grind = g.id WHERE in_history AND created_at >= ? AND variant = 0 "
                                   "AND EXISTS (SELECT 1 FROM case_rollups t INDEXED BY troubled_cases WHERE t.grind = "
                                   "g.id AND failed + retried > 0) "
                                   "GROUP BY g.name, g.id, c.name HAVING SUM(failed + retried) > 0",
                                   since);
       row.next();) {
    const GrindId grind = row.integer();
    FlakyCase test{row.text(), row.text()};
    int64_t passed = row.integer();
    for (Query lists = database_.query(
             "SELECT list, SUM(runs) FROM case_list_rollups WHERE grind = ? AND variant = 0 GROUP BY 1", grind);
         lists.next();) {
      const auto list = reader_.case_lists_.get(database_, lists.integer());
      if (const CaseList::Entry* entry = list->find(test.name)) passed += entry->ran * lists.integer();
    }
    if (passed == 0) continue;
    FlakyCase& known = found.try_emplace({test.test, test.name}, test).first->second;
    known.last_grind = std::max(known.last_grind, grind);
  }
  std::vector<FlakyCase> cases;
  for (auto& [key, test] : found) {
    for (Query row = database_.query(
             "SELECT id FROM grinds INDEXED BY history_by_name WHERE name = ? AND in_history AND created_at >= ?",
             test.test, since);
         row.next();) {
      for (const DayOfCase& day : reader_.days_of_case(row.integer(), test.name)) {
        if (day.cell.variant == 0) test.tally += tally_of(day.cell.counts);
      }
    }
    cases.push_back(std::move(test));
  }
  return cases;
}

}  // namespace grinder
