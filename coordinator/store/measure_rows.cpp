#include "coordinator/store/measure_rows.hpp"

#include <algorithm>

#include "coordinator/analysis/counts.hpp"
#include "coordinator/retention/file_caps.hpp"
#include "coordinator/store/bulk_insert.hpp"

namespace grinder {
namespace {

constexpr size_t slowest_kept = 5;

std::string name_of_machine(Database& database, MachineId machine) {
  Query row = database.query("SELECT name FROM machines WHERE id = ?", machine);
  return row.next() ? row.text() : "";
}

void write_profile(Database& database, const FinishedRun& run, const Profile& profile) {
  const std::string agent = name_of_machine(database, *run.machine);
  for (size_t event = 0; event < profile.events.size(); ++event) {
    database.run(
        "INSERT INTO event_rollups VALUES (?, ?, ?, ?, ?, 1, ?6, ?6, ?6) ON CONFLICT DO UPDATE SET "
        "runs = runs + 1, min = MIN(min, ?6), max = MAX(max, ?6), sum = sum + ?6",
        run.grind, run.variant, agent, profile.events[event], event, profile.totals[event]);
  }
  for (const FunctionCost& function : profile.functions) {
    database.run(
        "INSERT INTO function_rollups VALUES (?, ?, ?, ?, ?, 1, ?6, ?6, ?6, ?7) ON CONFLICT DO UPDATE SET runs = runs "
        "+ 1, "
        "min = MIN(min, ?6), max = MAX(max, ?6), self_sum = self_sum + ?6, inclusive_sum = inclusive_sum + ?7",
        run.grind, run.variant, agent, function.name, function.in_loader, function.self[0],
        function.inclusive.empty() ? std::nullopt : std::optional(function.inclusive[0]));
  }
  database.run("INSERT INTO run_counts VALUES (?, ?, ?, ?)", run.grind, run.variant, profile.totals[0], run.number);
}

// What a run must exceed to be among the slowest.
Seconds bar_for_slowest(Database& database, GrindId grind, int variant) {
  Query row =
      database.query("SELECT COUNT(*), MIN(seconds) FROM slowest_runs WHERE grind = ? AND variant = ?", grind, variant);
  return row.next() && row.integer() == slowest_kept ? row.real() : -1;
}

void write_slowest(Database& database, GrindId grind, int variant, std::vector<const FinishedRun*>& runs) {
  const Seconds bar = bar_for_slowest(database, grind, variant);
  std::erase_if(runs, [bar](const FinishedRun* run) { return run->result.seconds <= bar; });
  if (runs.empty()) return;
  std::sort(runs.begin(), runs.end(),
            [](const auto* a, const auto* b) { return a->result.seconds > b->result.seconds; });
  runs.resize(std::min(runs.size(), slowest_kept));
  for (const FinishedRun* run : runs) {
    database.run("INSERT INTO slowest_runs VALUES (?, ?, ?, ?, ?)", grind, variant, run->number, run->machine,
                 run->result.seconds);
  }
  database.run(
      "DELETE FROM slowest_runs WHERE grind = ?1 AND variant = ?2 AND run NOT IN "
      "(SELECT run FROM slowest_runs WHERE grind = ?1 AND variant = ?2 ORDER BY seconds DESC, run LIMIT ?3)",
      grind, variant, slowest_kept);
}

std::optional<int64_t> median_count(Database& database, GrindId grind, int variant) {
  Query row = database.query(
      "SELECT count FROM run_counts WHERE grind = ?1 AND variant = ?2 ORDER BY count LIMIT 1 "
      "OFFSET (SELECT (COUNT(*) - 1) / 2 FROM run_counts WHERE grind = ?1 AND variant = ?2)",
      grind, variant);
  return row.next() ? std::optional(row.integer()) : std::nullopt;
}

CountRange read_range(Query& row) {
  return {row.text(), row.integer(), row.integer(), row.integer(), row.real()};
}

void read_counts(Database& database, GrindId grind, int variant, VariantMeasures& measures) {
  for (Query row = database.query("SELECT agent, event, runs, min, max, sum FROM event_rollups "
                                  "WHERE grind = ? AND variant = ? ORDER BY position",
                                  grind, variant);
       row.next();) {
    Counts& counts = measures.counts[row.text()];
    counts.events.push_back(read_range(row));
  }
  for (Query row = database.query("SELECT agent, name, runs, min, max, self_sum, inclusive_sum, in_loader "
                                  "FROM function_rollups WHERE grind = ? AND variant = ?",
                                  grind, variant);
       row.next();) {
    Counts& counts = measures.counts[row.text()];
    counts.functions.push_back({read_range(row), row.real_or_null(), row.integer() != 0});
  }
  for (Query row = database.query("SELECT k.run, k.count FROM kept_files k JOIN runs r USING (grind, run) "
                                  "JOIN run_counts USING (grind, variant, count, run) "
                                  "WHERE k.grind = ? AND k.variant = ? AND files_blob IS NOT NULL ORDER BY 2, 1",
                                  grind, variant);
       row.next();) {
    measures.raw_profiles.push_back({row.integer(), row.integer()});
  }
  measures.median_count = median_count(database, grind, variant);
}

Strings read_differing_variables(Database& database, const GrindFacts& grind) {
  std::vector<std::map<std::string, std::string>> environments;
  for (const auto& cell : grind.cells) {
    const Variant& variant = grind.spec.variants[cell.variant];
    if (!variant.counts_events() || cell.counts.runs() == 0) continue;
    Query row = database.query("SELECT environment FROM machines WHERE id = ?", cell.machine);
    if (!row.next()) continue;
    auto& environment = environments.emplace_back(Field(Json::parse(row.text())).text_map());
    // Only what some counted variant really inherits can matter.
    std::erase_if(environment, [&](const auto& variable) {
      return std::none_of(grind.spec.variants.begin(), grind.spec.variants.end(), [&](const Variant& any) {
        return any.counts_events() && !any.env.contains(variable.first) && (!any.clean_env || variable.first == "PATH");
      });
    });
  }
  return differing_variables(environments);
}

}  // namespace

void write_measures(Database& database, const FinishedRuns& runs) {
  std::map<std::tuple<GrindId, int, MachineId, bool>, Costs::Histograms> costs;
  std::map<std::pair<GrindId, int>, std::vector<const FinishedRun*>> timed;
  for (const FinishedRun& run : runs) {
    const RunResult& result = run.result;
    const Outcome outcome = result.judgement.outcome;
    if (!is_counted(outcome) || outcome == Outcome::timeout || run.is_control()) continue;
    Costs::Histograms& histograms = costs[{run.grind, run.variant, *run.machine, outcome == Outcome::pass}];
    histograms[Costs::wall].add(result.seconds);
    histograms[Costs::cpu].add(result.cpu_seconds);
    histograms[Costs::memory].add(static_cast<double>(result.peak_bytes));
    timed[{run.grind, run.variant}].push_back(&run);
    if (result.profile && !result.profile->events.empty()) write_profile(database, run, *result.profile);
  }
  static const BulkInsert::Sql sql("INSERT INTO cost_rollups", 8,
                                   "ON CONFLICT DO UPDATE SET runs = runs + excluded.runs, sum = sum + excluded.sum");
  BulkInsert rows(database, sql);
  for (const auto& [key, histograms] : costs) {
    const auto& [grind, variant, machine, passed] = key;
    for (const Costs::Measure measure : {Costs::wall, Costs::cpu, Costs::memory}) {
      for (const auto& [bucket, content] : histograms[measure].buckets()) {
        rows.add(grind, variant, machine, passed, measure, bucket, content.runs, content.sum);
      }
    }
  }
  rows.flush();
  for (auto& [key, of_variant] : timed) write_slowest(database, key.first, key.second, of_variant);
}

void read_measures(Database& database, GrindFacts& grind) {
  const GrindId id = grind.record.id;
  grind.measures.resize(grind.spec.variants.size());
  for (Query row = database.query(
           "SELECT variant, machine, passed, measure, bucket, runs, sum FROM cost_rollups WHERE grind = ?", id);
       row.next();) {
    VariantMeasures& measures = grind.measures.at(row.integer());
    Costs& costs = measures.costs[grind.machines.at(row.integer()).name];
    Costs::Histograms& histograms = row.integer() != 0 ? costs.passes : costs.failures;
    Histogram& histogram = histograms.at(row.integer());
    const int bucket = row.small();
    histogram.add(bucket, {row.integer(), row.real()});
  }
  for (Query row = database.query(
           "SELECT variant, run, machine, seconds FROM slowest_runs WHERE grind = ? ORDER BY seconds DESC", id);
       row.next();) {
    VariantMeasures& measures = grind.measures.at(row.integer());
    measures.slowest.push_back({row.integer(), grind.machines.at(row.integer()).name, row.real()});
  }
  for (size_t variant = 0; variant < grind.measures.size(); ++variant) {
    if (grind.spec.variants[variant].counts_events())
      read_counts(database, id, static_cast<int>(variant), grind.measures[variant]);
  }
  grind.differing_variables = read_differing_variables(database, grind);
}

bool wants_profile(Database& database, GrindId grind, const FileOffer& offer) {
  if (!offer.count) return false;
  std::vector<int64_t> kept;
  for (Query row = database.query(
           "SELECT count FROM kept_files WHERE grind = ? AND variant = ? AND run <> ? AND count IS NOT NULL ORDER BY 1",
           grind, offer.variant, offer.run);
       row.next();) {
    kept.push_back(row.integer());
  }
  return is_profile_worth_keeping(*offer.count, kept,
                                  median_count(database, grind, offer.variant).value_or(*offer.count));
}

}  // namespace grinder
