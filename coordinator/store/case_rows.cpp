#include "coordinator/store/case_rows.hpp"

#include <algorithm>

#include "schema/base/bytes.hpp"

namespace grinder {
namespace {

class CaseWriter {
 public:
  CaseWriter(Database& database, CaseLists& lists) : database_(database), lists_(lists) {}

  void add(const FinishedRun& run, const CaseSheet& sheet) {
    const Place place{run.grind, run.variant, run.machine.value_or(0), day_of(run.ended_at)};
    const PackedText failed = pack_places(sheet.troubled_places);
    for (const PackedText* text : {&sheet.list, &sheet.order, &failed})
      database_.run("INSERT OR IGNORE INTO case_texts VALUES (?, CAST(? AS BLOB))", text->id, text->bytes);
    database_.run("INSERT INTO run_cases VALUES (?, ?, ?, ?, ?)", run.grind, run.number, sheet.list.id, sheet.order.id,
                  failed.id);
    if (!is_counted(run.result.judgement.outcome)) return;
    const auto& [grind, variant, machine, day] = place;
    const bool is_unexplained = is_failure(run.result.judgement.outcome) && sheet.troubled.empty();
    database_.run(
        "INSERT INTO case_list_rollups VALUES (?, ?, ?, ?, ?, 1, ?6) "
        "ON CONFLICT DO UPDATE SET runs = runs + 1, unexplained = unexplained + ?6",
        grind, list_to_count(place, sheet.list.id), variant, machine, day, is_unexplained);
    for (const CaseCounts& counts : sheet.troubled) add_failure(place, counts, run.number);
  }

  void finish() {
    for (const auto& [key, row] : rows_) {
      const auto& [name, place] = key;
      const auto& [grind, variant, machine, day] = place;
      database_.run(
          "INSERT INTO case_rollups VALUES (?, ?, ?, ?, ?, ?6, ?7, ?8, ?9, ?10, ?11) ON CONFLICT DO UPDATE SET "
          "passed = passed + ?6, failed = failed + ?7, skipped = skipped + ?8, retried = retried + ?9, "
          "fingerprint = fingerprint + ?10, example = MIN(IFNULL(example, ?11), IFNULL(?11, example))",
          grind, name, variant, machine, day, row.counts.passed, row.counts.failed, row.counts.skipped,
          row.counts.retried, row.fingerprint, row.example);
    }
  }

 private:
  using Place = std::tuple<GrindId, int, MachineId, int64_t>;

  struct Row {
    CaseCounts counts;
    int64_t fingerprint = 0;
    std::optional<RunNumber> example;
  };

  // A reader unpacks each list of a grind, so there are few. One that differs little from the grind's first is counted
  // as that, with rows for the differences.
  int64_t list_to_count(const Place& place, int64_t own) {
    constexpr size_t most_lists = 8;
    constexpr size_t few_differences = 200;
    std::vector<int64_t> known;
    for (Query row = database_.query("SELECT DISTINCT list FROM case_list_rollups WHERE grind = ?", std::get<0>(place));
         row.next();)
      known.push_back(row.integer());
    if (known.empty() || std::count(known.begin(), known.end(), own) > 0) return own;
    const auto list = lists_.get(database_, own);
    std::shared_ptr<const CaseList> base;
    std::vector<CaseList::Entry> fewest;
    int64_t nearest = 0;
    for (const int64_t id : known) {
      auto other = lists_.get(database_, id);
      auto differences = list->less(*other);
      if (base && differences.size() >= fewest.size()) continue;
      std::tie(base, fewest, nearest) = std::tuple(std::move(other), std::move(differences), id);
    }
    if (fewest.size() > few_differences && known.size() < most_lists) return own;
    for (const CaseList::Entry& entry : fewest)
      rows_[{std::string(entry.name), place}].counts += {.passed = entry.ran, .skipped = entry.skipped};
    return nearest;
  }

  void add_failure(const Place& place, const CaseCounts& counts, RunNumber run) {
    Row& row = rows_[{counts.name, place}];
    row.counts += {.passed = -counts.failed, .failed = counts.failed, .retried = counts.retried};
    row.fingerprint += static_cast<int64_t>(scramble(run) >> 32);
    row.example = std::min(run, row.example.value_or(run));
    if (counts.signature.empty()) return;
    const auto& [grind, variant, machine, day] = place;
    database_.run(
        "INSERT INTO case_groups VALUES (?, ?, ?, ?, ?, ?, 1, ?7, ?) "
        "ON CONFLICT DO UPDATE SET runs = runs + 1, example = MIN(example, ?7)",
        grind, counts.name, counts.signature, variant, machine, counts.title, run, is_step(grind) ? counts.title : "");
  }

  bool is_step(GrindId grind) {
    const auto [known, is_new] = steps_.try_emplace(grind);
    if (is_new)
      known->second =
          database_.query("SELECT 1 FROM grinds WHERE id = ? AND json_type(spec, '$.step_of') IS NOT NULL", grind)
              .next();
    return known->second;
  }

  Database& database_;
  CaseLists& lists_;
  std::map<std::pair<std::string, Place>, Row> rows_;
  std::map<GrindId, bool> steps_;
};

}  // namespace

CaseCounts read_case_counts(Query& row) {
  return {"", row.integer(), row.integer(), row.integer(), row.integer()};
}

std::string read_case_text(Database& database, int64_t id) {
  Query row = database.query("SELECT bytes FROM case_texts WHERE id = ?", id);
  if (!row.next()) throw std::runtime_error("the database has lost a list of test cases");
  return row.text();
}

std::shared_ptr<const CaseList> CaseLists::get(Database& database, int64_t id) {
  constexpr size_t most_bytes = 16 << 20;
  constexpr size_t most_lists = 64;
  const auto found =
      std::find_if(recent_.begin(), recent_.end(), [id](const auto& entry) { return entry.first == id; });
  if (found != recent_.end()) {
    recent_.splice(recent_.begin(), recent_, found);
    return found->second;
  }
  recent_.emplace_front(id, std::make_shared<const CaseList>(read_case_text(database, id)));
  size_t bytes = 0;
  size_t kept = 0;
  for (auto entry = recent_.begin(); entry != recent_.end() && kept < most_lists && bytes < most_bytes; ++entry, ++kept)
    bytes += entry->second->bytes();
  recent_.resize(kept);
  return recent_.front().second;
}

void write_cases(Database& database, CaseLists& lists, const FinishedRuns& runs) {
  CaseWriter writer(database, lists);
  for (const FinishedRun& run : runs) {
    const RunResult& result = run.result;
    if (run.is_control() || (!result.sheet && result.judgement.cases.empty())) continue;
    result.sheet ? writer.add(run, *result.sheet) : writer.add(run, sheet_of(result.judgement.cases));
  }
  writer.finish();
}

}  // namespace grinder
