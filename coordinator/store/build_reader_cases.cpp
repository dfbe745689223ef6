#include <algorithm>

#include "coordinator/store/build_reader.hpp"
#include "coordinator/store/list_indexes.hpp"

namespace grinder {
namespace {

// As if it had passed in all these parts.
CaseCounts listed_counts(BuildReader& reader, int64_t list, const std::string& name, int64_t parts) {
  // A list's id stands for its content, so this is right for any database.
  static ListIndexes indexes;
  const CaseCounts one = indexes.find(list, name, [&] { return reader.list(list); });
  return {.passed = one.passed * parts, .skipped = one.skipped * parts};
}

}  // namespace

std::optional<CaseInBuilds> BuildReader::case_record(const std::string& project, const std::string& name) {
  CaseInBuilds record;
  std::map<std::pair<int64_t, MachineId>, CaseCounts> on_main;
  const auto sum_for = [&](Query& row) -> CaseCounts& {
    const bool is_main = row.integer() != 0;
    const std::pair<int64_t, MachineId> place{row.integer(), row.integer()};
    return is_main ? on_main[place] : record.elsewhere;
  };
  for (Query row = database_.query("SELECT is_main, day, machine, list, COUNT(*) FROM build_parts INDEXED BY "
                                   "parts_by_list WHERE project = ? GROUP BY list, is_main, day, machine",
                                   project);
       row.next();) {
    CaseCounts& sum = sum_for(row);
    const int64_t id = row.integer();
    sum += listed_counts(*this, id, name, row.integer());
  }
  std::optional<StoredPart> first;
  for (Query row = database_.query("SELECT is_main, day, machine, ran - c.failed, c.failed, c.skipped, c.retried, "
                                   "build, part FROM build_cases c CROSS JOIN build_parts p ON p.id = part "
                                   "WHERE key = ? ORDER BY part",
                                   key_of_case(project, name));
       row.next();) {
    CaseCounts& sum = sum_for(row);
    const CaseCounts counts = read_case_counts(row);
    sum += counts;
    if (!first && &sum != &record.elsewhere && counts.failed + counts.retried > 0)
      first = StoredPart{row.integer(), row.integer()};
  }
  for (const auto& [place, counts] : on_main) {
    if (!has_appeared(counts)) continue;
    const auto [day, host] = place;
    record.on_main.push_back({day, host, counts});
    if (!record.machines.contains(host)) record.machines[host] = machine(host);
  }
  if (record.on_main.empty() && !has_appeared(record.elsewhere)) return std::nullopt;
  if (!first) return record;
  record.first_failure = build(first->build);
  for (const CaseInPart& run : runs_of_case(project, name, {.limit = 20, .before = first->part})) {
    if (run.counts.passed == 0 || run.build == first->build) continue;
    record.pass_before = build(run.build);
    break;
  }
  return record;
}

std::vector<CaseInPart> BuildReader::runs_of_case(const std::string& project, const std::string& name,
                                                  const CaseRunFilter& filter) {
  std::vector<CaseInPart> runs;
  const auto labels = filter.labels ? std::optional(Json(*filter.labels).dump()) : std::nullopt;
  for (Query row = database_.query(
           "SELECT build, p.id, recorded_at, commit_id, machine, p.failed + p.retried, ran - c.failed, c.failed, "
           "c.skipped, c.retried, list FROM build_parts p INDEXED BY parts_by_project CROSS JOIN builds b ON b.id = "
           "build LEFT JOIN build_cases c ON key = ?1 AND part = p.id WHERE p.project = ?2 AND p.id < ?3 AND "
           "(p.is_main OR NOT ?4) AND (?5 IS NULL OR ?5 = (SELECT labels FROM build_machines WHERE id = machine)) "
           "ORDER BY p.id DESC LIMIT 2000",
           key_of_case(project, name), project, filter.before, filter.only_main, labels);
       runs.size() < filter.limit && row.next();) {
    CaseInPart run{row.integer(), row.integer(), row.real(),           row.text(),
                   row.integer(), row.integer(), read_case_counts(row)};
    run.counts += listed_counts(*this, row.integer(), name, 1);
    if (has_appeared(run.counts)) runs.push_back(std::move(run));
  }
  return runs;
}

std::vector<std::pair<Build, BuildFailure>> BuildReader::failures_of_case(const std::string& project,
                                                                          const std::string& name, bool only_main,
                                                                          int64_t limit) {
  std::vector<std::pair<Build, BuildFailure>> found;
  for (Query row = database_.query(
           "SELECT build, c.id, part, c.failed > 0, message, text FROM build_cases c CROSS JOIN build_parts p ON p.id "
           "= "
           "part WHERE key = ? AND c.failed + c.retried > 0 AND (is_main OR NOT ?) ORDER BY part DESC LIMIT ?",
           key_of_case(project, name), only_main, limit);
       row.next();) {
    Build its = build(row.integer()).value_or(Build());
    found.emplace_back(std::move(its), BuildFailure{row.integer(), row.integer(), row.integer() != 0, name, row.text(),
                                                    unpack_failure_text(row.text())});
  }
  return found;
}

std::vector<CaseInGrind> BuildReader::grinds_of_case(const std::string& name, size_t limit) {
  std::vector<CaseInGrind> grinds;
  for (Query row =
           database_.query("SELECT id, name, created_at FROM grinds WHERE in_history AND id IN (SELECT DISTINCT "
                           "grind FROM case_list_rollups ORDER BY grind DESC LIMIT 100) ORDER BY id DESC");
       grinds.size() < limit && row.next();) {
    CaseInGrind grind{row.integer(), row.text(), row.real()};
    for (const DayOfCase& day : reader_->days_of_case(grind.grind, name)) {
      if (day.cell.variant == 0) grind.counts += day.cell.counts;
    }
    if (has_appeared(grind.counts)) grinds.push_back(std::move(grind));
  }
  return grinds;
}

Strings BuildReader::case_names(const std::string& project) {
  Strings names;
  for (const int64_t id : latest_lists(project, "", 50)) {
    const auto cases = list(id);
    for (const CaseList::Entry& entry : cases->entries()) names.emplace_back(entry.name);
  }
  for (Query row = database_.query("SELECT DISTINCT name FROM build_cases WHERE part IN "
                                   "(SELECT id FROM build_parts WHERE project = ? ORDER BY id DESC LIMIT 500)",
                                   project);
       row.next();)
    names.push_back(row.text());
  return names;
}

std::vector<BuildFailure> BuildReader::failures_of_flakes(const std::string& project, Seconds since,
                                                          int64_t most_in_part, int64_t limit) {
  std::vector<BuildFailure> found;
  for (Query row = database_.query(
           "SELECT c.id, part, c.failed > 0, c.name, message FROM build_parts p INDEXED BY parts_by_project "
           "CROSS JOIN build_cases c ON part = p.id CROSS JOIN flakes f ON f.project = p.project AND f.name = c.name "
           "WHERE p.project = ? AND is_main AND day >= ? AND p.failed + p.retried BETWEEN 1 AND ? "
           "AND c.failed + c.retried > 0 ORDER BY p.id DESC LIMIT ?",
           project, day_of(since), most_in_part, limit);
       row.next();)
    found.push_back({row.integer(), row.integer(), row.integer() != 0, row.text(), row.text()});
  return found;
}

bool BuildReader::is_flake(const std::string& project, const std::string& name) {
  return database_.query("SELECT 1 FROM flakes WHERE project = ? AND name = ?", project, name).next();
}

}  // namespace grinder
