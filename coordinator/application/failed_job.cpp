#include "coordinator/application/failed_job.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "coordinator/application/draft.hpp"
#include "coordinator/builds/case_conclusion.hpp"
#include "schema/base/error.hpp"

namespace grinder {
namespace {

// A triage's goal is read for each of its steps, so its size is bounded.
constexpr size_t bytes_for_texts = 1 << 20;
constexpr size_t bytes_for_an_order = 200 << 10;
constexpr size_t most_with_order = 5;
constexpr size_t most_with_history = 100;

Strings names_before(const std::string& name, const Strings& order) {
  const auto end = std::find(order.begin(), order.end(), name);
  auto start = end;
  for (size_t bytes = 0; start != order.begin() && bytes < bytes_for_an_order;) bytes += (--start)->size() + 4;
  return {start, end};
}

// `orders` has the cases that ran, for each failure's part.
void add_cases(FailedJob& job, std::vector<BuildFailure> failures, const std::map<PartId, Strings>& orders) {
  std::set<std::string> seen;
  std::erase_if(failures,
                [&](const BuildFailure& failure) { return !failure.has_failed || !seen.insert(failure.name).second; });
  if (failures.size() > max_triaged_cases) {
    job.problems.push_back(fmt::format("only {} of the failed cases were tried", with_commas(max_triaged_cases)));
    failures.resize(max_triaged_cases);
  }
  for (const BuildFailure& failure : failures) {
    const std::string text =
        shortened(failure.text.empty() ? failure.message : failure.text, bytes_for_texts / failures.size());
    job.cases.push_back(
        {failure.name, failure.message, reported_failure(text), is_build_error(text),
         failures.size() <= most_with_order ? names_before(failure.name, orders.at(failure.part)) : Strings()});
  }
}

// Only what the main branch showed before this build, at other commits and outside outages, says what is normal.
void add_history(RedBuildCase& test, const FailedJob& job, BuildReader& reader) {
  constexpr Seconds month = 30 * 86400.0;
  const BuildOrigin& origin = job.origin;
  std::set<PartId> alike;
  for (const auto& [build, failure] : reader.failures_of_case(origin.project, test.name, true, 500)) {
    if (are_reports_alike(test.message, test.failure, failure.message, failure.text)) alike.insert(failure.part);
  }
  const Seconds since = wall_now() - month;
  for (const CaseInPart& run :
       reader.runs_of_case(origin.project, test.name, {.limit = 1000, .labels = origin.machine.labels})) {
    const bool is_own = (job.build != 0 && run.build >= job.build) || run.commit == origin.commit;
    if (is_own || run.at < since || run.failures_of_part > most_failures_of_flakes) continue;
    if (run.counts.passed + run.counts.failed == 0) continue;
    if (test.on_main.runs == 0) test.is_broken_on_main = alike.contains(run.part) && run.counts.passed == 0;
    test.on_main += {alike.contains(run.part) ? 1 : 0, 1};
  }
  test.is_flaky_on_main = test.on_main.failures > 0 && reader.is_flake(origin.project, test.name);
}

void add_histories(FailedJob& job, BuildReader& reader) {
  for (size_t index = 0; index < std::min(job.cases.size(), most_with_history); ++index)
    add_history(job.cases[index], job, reader);
}

Strings order_of(const CaseSheet& sheet) {
  const CaseList list(sheet.list.bytes);
  Strings names;
  for (const uint32_t place : unpack_places(sheet.order.bytes)) {
    if (const CaseList::Entry& entry = list.entries().at(place); entry.ran > 0) names.emplace_back(entry.name);
  }
  return names;
}

}  // namespace

FailedJob job_of_reports(BuildRequest request, const Token& token, Builds& builds, ReaderPool& readers) {
  request.is_partial = true;
  BuildResults results = read_results(request.reports, true);
  FailedJob job{.origin = request.origin, .problems = results.problems};
  try {
    job.build = builds.record(std::move(request), token).build;
  } catch (const Forbidden& error) {
    job.warnings.push_back(std::string("the build was not recorded: ") + error.what());
  }
  std::vector<BuildFailure> failures;
  for (const CaseCounts& counts : results.sheet.troubled) {
    const FailureText& text = results.failures[counts.name];
    failures.push_back({0, 0, counts.failed > 0, counts.name, text.message, unpack_failure_text(text.packed)});
  }
  add_cases(job, std::move(failures), {{0, order_of(results.sheet)}});
  BuildReader reader(readers);
  add_histories(job, reader);
  return job;
}

FailedJob job_of_build(BuildId id, std::optional<PartId> part, ReaderPool& readers) {
  BuildReader reader(readers);
  const std::optional<Build> build = reader.build(id);
  if (!build) throw NotFound(fmt::format("there is no build {}; it may have expired", id));
  FailedJob job{{.project = build->project,
                 .commit = build->commit,
                 .branch = build->branch,
                 .change = build->change,
                 .url = build->url},
                id};
  std::vector<BuildPart> parts = reader.parts(id);
  std::erase_if(parts, [&](const BuildPart& own) { return part && own.id != part; });
  if (parts.empty()) throw BadInput("part", "the build has no such part");
  job.origin.machine = parts[0].machine;
  std::map<PartId, Strings> orders;
  for (const BuildPart& own : parts) {
    job.problems.insert(job.problems.end(), own.problems.begin(), own.problems.end());
    if (own.counts.failed == 0) continue;
    if (!orders.empty() && own.machine.labels != job.origin.machine.labels)
      throw BadInput("part", "the build failed on machines with different labels, so choose one of its parts");
    job.origin.machine = own.machine;
    Strings& order = orders[own.id];
    for (const CaseCounts& counts :
         orders.size() <= most_with_order ? reader.cases_of(own.id) : std::vector<CaseCounts>()) {
      if (counts.passed + counts.failed > 0) order.push_back(counts.name);
    }
  }
  std::vector<BuildFailure> failures;
  for (int64_t after = 0; failures.size() <= max_triaged_cases;) {
    const std::vector<BuildFailure> page = reader.failures(id, after, max_triaged_cases);
    if (page.empty()) break;
    std::copy_if(page.begin(), page.end(), std::back_inserter(failures),
                 [&](const BuildFailure& failure) { return failure.has_failed && orders.contains(failure.part); });
    after = page.back().id;
  }
  const bool is_cut = failures.size() > max_triaged_cases;
  add_cases(job, std::move(failures), orders);
  if (is_cut && job.problems.empty()) job.problems.emplace_back("not all of the failed cases were tried");
  add_histories(job, reader);
  return job;
}

}  // namespace grinder
