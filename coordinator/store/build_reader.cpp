#include "coordinator/store/build_reader.hpp"

#include <algorithm>

namespace grinder {
namespace {

constexpr const char* select_builds =
    "SELECT id, attempt, project, name, commit_id, branch, change, is_main, url, recorded_by, recorded_at, passed, "
    "failed, skipped, retried, problems FROM builds WHERE ";

std::vector<Build> builds_in(Query row) {
  std::vector<Build> builds;
  while (row.next()) {
    builds.push_back({row.integer(), row.integer(), row.text(), row.text(), row.text(), row.text(), row.text(),
                      row.integer() != 0, row.text(), row.text(), row.real(), read_case_counts(row), row.integer()});
  }
  return builds;
}

std::set<std::string> names_in_rows(Query row) {
  std::set<std::string> names;
  while (row.next()) names.insert(row.text());
  return names;
}

}  // namespace

BuildReader::BuildReader(ReaderPool& readers)
    : reader_(readers.borrow()), database_(reader_->database_), view_(database_, Database::Access::read) {}

std::vector<Build> BuildReader::builds_where(const std::string& rest, int64_t value) {
  return builds_in(database_.query(select_builds + rest, value));
}

std::optional<Build> BuildReader::build(BuildId id) {
  std::vector<Build> found = builds_where("id = ?", id);
  return found.empty() ? std::nullopt : std::optional(std::move(found[0]));
}

std::vector<Build> BuildReader::attempts_of(BuildId id) {
  return builds_where("family = (SELECT family FROM builds WHERE id = ?) ORDER BY attempt LIMIT 100", id);
}

std::vector<Build> BuildReader::builds(const BuildFilter& filter) {
  return builds_in(database_.query(
      std::string(select_builds) + (filter.project ? "project = ?1" : "?1 IS NULL") +
          " AND id < ?2 AND IFNULL(branch = ?3, 1) AND IFNULL(change = ?4, 1) AND IFNULL(instr(commit_id, ?5) = 1, 1) "
          "AND (NOT ?6 OR failed + problems > 0 OR passed = 0) ORDER BY id DESC LIMIT ?7",
      filter.project, filter.before, filter.branch, filter.change, filter.commit, filter.only_red, filter.limit));
}

std::vector<ProjectSummary> BuildReader::projects() {
  std::vector<ProjectSummary> projects;
  for (Query row = database_.query("SELECT project, COUNT(*), MAX(id) FROM builds GROUP BY 1 ORDER BY 3 DESC");
       row.next();)
    projects.push_back({row.text(), row.integer(), row.integer()});
  return projects;
}

Machine BuildReader::machine(MachineId id) {
  Query row = database_.query("SELECT name, labels FROM build_machines WHERE id = ?", id);
  if (!row.next()) return build_machine("", {});
  std::string name = row.text();
  return build_machine(std::move(name), Json::parse(row.text()).texts());
}

std::vector<BuildPart> BuildReader::parts(BuildId id) {
  std::vector<BuildPart> parts;
  for (Query row = database_.query("SELECT id, shard, url, machine, passed, failed, skipped, retried, problems "
                                   "FROM build_parts WHERE build = ? ORDER BY id",
                                   id);
       row.next();) {
    parts.push_back({row.integer(), row.text(), row.text(), machine(row.integer()), read_case_counts(row),
                     Json::parse(row.text()).texts()});
  }
  return parts;
}

std::vector<BuildFailure> BuildReader::failures(BuildId id, int64_t after, int64_t limit) {
  std::vector<BuildFailure> found;
  for (Query row = database_.query(
           "SELECT c.id, part, c.failed > 0, name, message, text FROM build_parts p CROSS JOIN build_cases c ON part = "
           "p.id WHERE build = ? AND c.id > ? AND c.failed + c.retried > 0 ORDER BY p.id, c.id LIMIT ?",
           id, after, limit);
       row.next();) {
    found.push_back(
        {row.integer(), row.integer(), row.integer() != 0, row.text(), row.text(), unpack_failure_text(row.text())});
  }
  return found;
}

std::vector<CaseCounts> BuildReader::cases_of(PartId part) {
  Query head = database_.query("SELECT list, ran_in FROM build_parts WHERE id = ?", part);
  if (!head.next()) return {};
  std::map<std::string, CaseCounts> by_name;
  const auto base = list(head.integer());
  for (const CaseList::Entry& entry : base->entries())
    by_name.emplace_hint(by_name.end(), entry.name, CaseCounts{.passed = entry.ran, .skipped = entry.skipped});
  for (Query row =
           database_.query("SELECT name, ran - failed, failed, skipped, retried FROM build_cases WHERE part = ?", part);
       row.next();) {
    CaseCounts& counts = by_name[row.text()];
    counts += read_case_counts(row);
  }
  std::vector<CaseCounts> cases;
  for (auto& [name, counts] : by_name) {
    counts.name = name;
    if (has_appeared(counts)) cases.push_back(std::move(counts));
  }
  const std::optional<int64_t> order = head.integer_or_null();
  if (!order) return cases;
  std::vector<CaseCounts> ordered;
  ordered.reserve(cases.size());
  for (const uint32_t place : unpack_places(read_case_text(database_, *order)))
    ordered.push_back(std::move(cases.at(place)));
  return ordered;
}

std::pair<std::vector<RedCase>, int64_t> BuildReader::red_cases(const std::optional<std::string>& project,
                                                                int64_t since, int64_t limit) {
  std::vector<RedCase> cases;
  for (Query row = database_.query(
           std::string("SELECT project, name, SUM(builds), SUM(on_main), MAX(last_build) FROM red_cases WHERE ") +
               (project ? "project = ?" : "? IS NULL") + " AND day >= ? GROUP BY 1, 2",
           project, since);
       row.next();)
    cases.push_back({row.text(), row.text(), row.integer(), row.integer(), row.integer()});
  const int64_t count = std::ssize(cases);
  std::stable_sort(cases.begin(), cases.end(), [](const RedCase& a, const RedCase& b) {
    return std::tie(a.builds, a.on_main) > std::tie(b.builds, b.on_main);
  });
  cases.resize(std::min(count, limit));
  for (RedCase& test : cases) test.is_flake = is_flake(test.project, test.name);
  return {std::move(cases), count};
}

std::optional<Flake> BuildReader::flake(int64_t id) {
  Query row = database_.query("SELECT project, name, sign, build FROM flakes WHERE id = ?", id);
  if (!row.next()) return std::nullopt;
  return Flake{row.text(), row.text(), static_cast<FlakeSign>(row.integer()), row.integer()};
}

std::vector<BuildId> BuildReader::recorded_before(Seconds time, int64_t limit) {
  std::vector<BuildId> ids;
  for (Query row = database_.query("SELECT id FROM builds WHERE recorded_at < ? ORDER BY id LIMIT ?", time, limit);
       row.next();)
    ids.push_back(row.integer());
  return ids;
}

std::vector<EarlierPart> BuildReader::parts_of_shard(int64_t family, const std::string& shard) {
  std::vector<EarlierPart> parts;
  for (Query row = database_.query("SELECT b.id, p.id, attempt, machine, job, digests FROM builds b CROSS JOIN "
                                   "build_parts p ON build = b.id WHERE family = ? AND shard = ?",
                                   family, shard);
       row.next();)
    parts.push_back({{row.integer(), row.integer()}, row.integer(), row.integer(), row.text(), row.text()});
  return parts;
}

std::set<std::string> BuildReader::failed_in_family(int64_t family) {
  return names_in_rows(
      database_.query("SELECT c.name FROM builds b CROSS JOIN build_parts p ON build = b.id CROSS JOIN build_cases c "
                      "ON part = p.id WHERE family = ? AND p.failed > 0 AND c.failed > 0",
                      family));
}

std::set<std::string> BuildReader::failed_on_commit(const std::string& project, const std::string& commit,
                                                    int64_t most_in_part) {
  return names_in_rows(database_.query(
      "SELECT c.name FROM builds b INDEXED BY builds_by_commit CROSS JOIN build_parts p ON build = b.id CROSS JOIN "
      "build_cases c ON part = p.id WHERE commit_id = ? AND b.project = ? AND b.is_main AND p.failed BETWEEN 1 AND ? "
      "AND c.failed > 0 ORDER BY b.id DESC LIMIT 200",
      commit, project, most_in_part));
}

std::vector<int64_t> BuildReader::latest_lists(const std::string& project, const std::string& shard, size_t limit) {
  std::vector<int64_t> lists;
  for (Query row = database_.query(
           "SELECT list FROM (SELECT id, list, shard FROM build_parts INDEXED BY parts_by_project WHERE project = ? "
           "ORDER BY id DESC LIMIT 500) GROUP BY 1 ORDER BY MAX(shard = ?) DESC, MAX(id) DESC LIMIT ?",
           project, shard, limit);
       row.next();)
    lists.push_back(row.integer());
  return lists;
}

}  // namespace grinder
