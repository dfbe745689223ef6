#include "coordinator/store/launch_order.hpp"

#include <algorithm>

namespace grinder {
namespace {

// Reading this many takes some tens of milliseconds.
constexpr RunNumber most_runs_searched_for_bursts = 200'000;
constexpr size_t most_grinds_remembered = 500;

// By agent and in order: the runs that it has started, or may have, and that have no result.
std::map<std::string, std::vector<RunNumber>> unfinished_runs(Database& database, const GrindRecord& grind) {
  std::map<std::string, std::vector<RunNumber>> runs;
  for (Query row = database.query(
           "SELECT name, number FROM ("
           "SELECT run AS number, machine FROM open_runs WHERE grind = ?1 AND (state <> 1 OR attempts > 0) "
           "UNION ALL SELECT json_extract(item.value, '$[0]') AS number, machine FROM batches, json_each(runs) item "
           "WHERE grind = ?1 AND NOT EXISTS (SELECT 1 FROM runs WHERE grind = ?1 AND run = number) "
           "AND NOT EXISTS (SELECT 1 FROM open_runs WHERE grind = ?1 AND run = number) "
           "UNION ALL SELECT run, machine FROM runs INDEXED BY runs_not_passed "
           "WHERE ?2 AND grind = ?1 AND outcome <> 0 AND outcome = 6 AND attempts > 0"
           ") JOIN machines m ON m.id = machine ORDER BY 2",
           grind.id, grind.cancelling);
       row.next();) {
    std::vector<RunNumber>& of_agent = runs[row.text()];
    of_agent.push_back(row.integer());
  }
  return runs;
}

}  // namespace

void read_runs_ahead(Database& database, GrindFacts& grind) {
  const bool is_evidence = grind.total().failures() > 0 || grind.rerun_of;
  if (grind.record.state == GrindState::done || grind.spec.search.kind != Search::Kind::none || !is_evidence) return;
  const std::map<std::string, std::vector<RunNumber>> unfinished = unfinished_runs(database, grind.record);
  RunNumber first = INT64_MAX;
  for (const auto& [agent, runs] : unfinished) first = std::min(first, runs[0]);
  std::map<std::tuple<int, MachineId, std::string>, int64_t> ahead;
  for (Query row = database.query(
           "SELECT run, variant, machine, signature FROM runs WHERE grind = ? AND run > ? AND outcome <= 3",
           grind.record.id, first);
       row.next();) {
    const RunNumber run = row.integer();
    std::tuple key{row.small(), row.integer(), row.text()};
    const auto own = unfinished.find(grind.machines.at(std::get<1>(key)).name);
    if (own == unfinished.end() || run < own->second[0]) continue;
    ++ahead[std::move(key)];
    grind.unfinished[own->first] = std::lower_bound(own->second.begin(), own->second.end(), run) - own->second.begin();
  }
  for (const auto& [key, runs] : ahead)
    grind.ahead.push_back({std::get<0>(key), std::get<1>(key), std::get<2>(key), runs});
}

void SequenceCache::read(Database& database, GrindFacts& grind) {
  const GrindRecord& record = grind.record;
  const Tally total = grind.total();
  if (grind.spec.search.kind != Search::Kind::none || total.failures() < 2 || total[Outcome::pass] < 2) return;
  if (known_.size() >= most_grinds_remembered && !known_.contains(record.id)) known_.clear();
  const RunNumber last = std::min(record.first_open.value_or(record.last_run + 1) - 1, most_runs_searched_for_bursts);
  // It is taken out meanwhile, so that an error cannot leave it half changed.
  Known known = std::exchange(known_[record.id], {});
  for (Query row = database.query("SELECT variant, machine, outcome FROM runs WHERE grind = ? AND run > ? AND run <= ? "
                                  "AND outcome <= 3 ORDER BY run",
                                  record.id, known.through, last);
       row.next();) {
    const std::pair key{row.small(), grind.machines.at(row.integer()).name};
    known.sequences[key].add(row.integer() != 0);
  }
  known.through = std::max(known.through, last);
  grind.sequences = known.sequences;
  known_[record.id] = std::move(known);
}

}  // namespace grinder
