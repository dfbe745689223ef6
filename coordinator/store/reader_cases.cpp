#include <algorithm>
#include <map>

#include "coordinator/analysis/cases.hpp"
#include "coordinator/store/reader.hpp"

namespace grinder {
namespace {

CaseCounts counts_over(const CaseList::Entry& entry, int64_t runs) {
  return {.passed = entry.ran * runs, .skipped = entry.skipped * runs};
}

}  // namespace

std::vector<CaseSummary> Reader::read_cases(GrindId grind, std::optional<int> only_variant) {
  std::vector<CaseSummary> cases;
  for (Query row = database_.query("SELECT list, variant, SUM(runs) FROM case_list_rollups "
                                   "WHERE grind = ? AND IFNULL(variant = ?, 1) GROUP BY 1, 2",
                                   grind, only_variant);
       row.next();) {
    const auto list = case_lists_.get(database_, row.integer());
    const int variant = row.small();
    const int64_t runs = row.integer();
    for (const CaseList::Entry& entry : list->entries()) {
      cases.push_back({counts_over(entry, runs), variant});
      cases.back().counts.name = entry.name;
    }
  }
  const auto is_before = [](const CaseSummary& a, const CaseSummary& b) {
    return std::tie(a.counts.name, a.variant) < std::tie(b.counts.name, b.variant);
  };
  if (!std::is_sorted(cases.begin(), cases.end(), is_before)) std::sort(cases.begin(), cases.end(), is_before);
  const auto listed = std::ssize(cases);
  for (Query row = database_.query(
           "SELECT SUM(passed), SUM(failed), SUM(skipped), SUM(retried), variant, SUM(fingerprint), name "
           "FROM case_rollups WHERE grind = ? AND IFNULL(variant = ?, 1) "
           "GROUP BY name, variant ORDER BY name, variant",
           grind, only_variant);
       row.next();) {
    cases.push_back({read_case_counts(row), row.small(), row.integer()});
    cases.back().counts.name = row.text();
  }
  std::inplace_merge(cases.begin(), cases.begin() + listed, cases.end(), is_before);
  std::vector<CaseSummary> sums;
  sums.reserve(cases.size());
  for (CaseSummary& test : cases) {
    if (sums.empty() || is_before(sums.back(), test)) {
      sums.push_back(std::move(test));
      continue;
    }
    sums.back().counts += test.counts;
    sums.back().fingerprint += test.fingerprint;
  }
  return ranked_cases(std::move(sums));
}

std::vector<DayOfCase> Reader::days_of_case(GrindId grind, const std::string& name) {
  std::map<std::tuple<int64_t, int, MachineId>, CaseCounts> sums;
  for (Query row =
           database_.query("SELECT day, variant, machine, list, runs FROM case_list_rollups WHERE grind = ?", grind);
       row.next();) {
    const std::tuple<int64_t, int, MachineId> key{row.integer(), row.small(), row.integer()};
    const auto list = case_lists_.get(database_, row.integer());
    if (const CaseList::Entry* entry = list->find(name)) sums[key] += counts_over(*entry, row.integer());
  }
  for (Query row = database_.query("SELECT day, variant, machine, passed, failed, skipped, retried FROM case_rollups "
                                   "WHERE grind = ? AND name = ?",
                                   grind, name);
       row.next();) {
    const std::tuple<int64_t, int, MachineId> key{row.integer(), row.small(), row.integer()};
    sums[key] += read_case_counts(row);
  }
  std::vector<DayOfCase> days;
  for (const auto& [key, counts] : sums) {
    if (has_appeared(counts)) days.push_back({std::get<0>(key), {std::get<1>(key), std::get<2>(key), counts}});
  }
  return days;
}

CaseFacts Reader::read_case(GrindId grind, const std::string& name) {
  constexpr size_t most_groups = 100;
  CaseFacts test{name};
  std::map<std::pair<int, MachineId>, CaseCounts> cells;
  for (const DayOfCase& day : days_of_case(grind, name)) cells[{day.cell.variant, day.cell.machine}] += day.cell.counts;
  for (const auto& [key, counts] : cells) test.cells.push_back({key.first, key.second, counts});
  if (Query row = database_.query("SELECT MIN(example) FROM case_rollups WHERE grind = ? AND name = ?", grind, name);
      row.next())
    test.example = row.integer_or_null();
  for (Query row =
           database_.query("SELECT signature, title, MIN(example), variant, machine, SUM(runs) FROM case_groups "
                           "WHERE grind = ? AND name = ? GROUP BY signature, variant, machine ORDER BY signature, 3",
                           grind, name);
       row.next();) {
    FailureGroup group{row.text(), row.text(), 0, row.integer()};
    if (test.groups.empty() || test.groups.back().signature != group.signature) test.groups.push_back(std::move(group));
    test.groups.back().cells.push_back({row.small(), row.integer(), row.integer()});
    test.groups.back().runs += test.groups.back().cells.back().counts;
  }
  std::stable_sort(test.groups.begin(), test.groups.end(),
                   [](const FailureGroup& a, const FailureGroup& b) { return a.runs > b.runs; });
  test.groups.resize(std::min(test.groups.size(), most_groups));
  return test;
}

std::vector<FailureGroup> Reader::wordings_of_case(GrindId step, const std::string& name) {
  std::vector<FailureGroup> wordings;
  for (Query row = database_.query("SELECT signature, title, example, variant, machine, runs FROM case_groups "
                                   "WHERE grind = ? AND name = ? ORDER BY runs DESC, example",
                                   step, name);
       row.next();) {
    FailureGroup& wording = wordings.emplace_back(FailureGroup{row.text(), row.text(), 0, row.integer()});
    wording.cells.push_back({row.small(), row.integer(), row.integer()});
  }
  return wordings;
}

// Each variant in which one of the worst cases failed has a row.
void Reader::read_worst_cases(GrindFacts& grind) {
  constexpr size_t most_shown = 100;
  const GrindId id = grind.record.id;
  const std::vector<CaseSummary> ranked = read_cases(id, std::nullopt);
  grind.case_overview = overview_of(ranked);
  if (Query row = database_.query("SELECT TOTAL(unexplained) FROM case_list_rollups WHERE grind = ?", id); row.next())
    grind.case_overview.unexplained_runs = row.integer();
  for (const CaseSummary& test : ranked) {
    if (class_of(test.counts) > CaseClass::broken || grind.cases.size() >= most_shown) break;
    std::map<int, TroubledCase> by_variant;
    for (const DayOfCase& day : days_of_case(id, test.counts.name))
      by_variant[day.cell.variant].cells.push_back(day.cell);
    for (auto& [variant, troubled] : by_variant) {
      const auto has_failed = [](const Cell<CaseCounts>& cell) { return cell.counts.failed + cell.counts.retried > 0; };
      if (grind.cases.size() < most_shown && std::any_of(troubled.cells.begin(), troubled.cells.end(), has_failed))
        grind.cases.push_back({test.counts.name, variant, std::move(troubled.cells)});
    }
  }
}

CasePage Reader::cases(GrindId grind, std::optional<int> variant,
                       const std::function<CasePlaces(const std::vector<CaseSummary>&)>& select) {
  const Transaction view(database_, Database::Access::read);
  CasePage page{read_cases(grind, variant)};
  for (const size_t index : select(page.ranked)) {
    page.shown.emplace_back(index, read_case(grind, page.ranked[index].counts.name));
    for (const Cell<CaseCounts>& cell : page.shown.back().second.cells) {
      if (!page.machines.contains(cell.machine)) page.machines[cell.machine] = machine(cell.machine);
    }
  }
  return page;
}

Strings Reader::case_names(GrindId grind) {
  const Transaction view(database_, Database::Access::read);
  Strings names;
  for (CaseSummary& test : read_cases(grind, std::nullopt)) names.push_back(std::move(test.counts.name));
  return names;
}

GrindFacts Reader::seen_by_case(GrindFacts grind, const std::string& name) {
  const Transaction view(database_, Database::Access::read);
  CaseFacts test = read_case(grind.record.id, name);
  // Earlier releases kept no example.
  const std::vector<RunRow> first =
      test.example ? std::vector<RunRow>() : runs(grind.record.id, {.limit = 1, .failed_case = name});
  if (!first.empty()) test.example = first[0].run;
  return judged_by(std::move(grind), test);
}

std::optional<std::vector<CaseOfRun>> Reader::cases_of_run(GrindId grind, RunNumber run) {
  Query row = database_.query("SELECT list, ran_in, failed FROM run_cases WHERE grind = ? AND run = ?", grind, run);
  if (!row.next()) return std::nullopt;
  const auto list = case_lists_.get(database_, row.integer());
  const std::vector<uint32_t> order = unpack_places(read_case_text(database_, row.integer()));
  const std::vector<uint32_t> failed = unpack_places(read_case_text(database_, row.integer()));
  std::vector<CaseOfRun> cases;
  cases.reserve(order.size());
  for (const uint32_t place : order) {
    const CaseList::Entry& entry = list->entries().at(place);
    const bool has_failed = std::binary_search(failed.begin(), failed.end(), place);
    cases.push_back({std::string(entry.name), has_failed      ? Outcome::fail
                                              : entry.ran > 0 ? Outcome::pass
                                                              : Outcome::empty});
  }
  return cases;
}

}  // namespace grinder
