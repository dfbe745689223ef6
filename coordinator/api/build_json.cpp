#include "coordinator/api/build_json.hpp"

#include <algorithm>

#include "coordinator/analysis/breakdown.hpp"
#include "coordinator/analysis/cases.hpp"
#include "coordinator/api/conclusions_json.hpp"
#include "coordinator/api/grind_json.hpp"
#include "coordinator/wording/build_sentences.hpp"

namespace grinder {
namespace {

constexpr size_t entries_of_a_kind = 20;

Json build_counts_json(const CaseCounts& counts) {
  return Json::object(
      {{"passed", counts.passed}, {"failed", counts.failed}, {"skipped", counts.skipped}, {"retried", counts.retried}});
}

const char* result_of_build(const Build& build) {
  if (build.counts.failed > 0) return "failed";
  return build.problems > 0 || build.counts.passed == 0 ? "incomplete" : "passed";
}

Json build_mention(const Build& build) {
  return Json::object({{"id", build.id},
                       {"commit", text_or_null(build.commit)},
                       {"branch", text_or_null(build.branch)},
                       {"change", text_or_null(build.change)},
                       {"main", build.is_main},
                       {"attempt", build.attempt},
                       {"recorded_at", iso_time(build.recorded_at)}});
}

// Builds and grinds together, newest first.
Json latest_entries(BuildReader& reader, const std::string& project, const std::string& name) {
  std::vector<std::pair<Seconds, Json>> entries;
  const auto add = [&](const char* kind, int64_t id, Seconds at, const CaseCounts& counts) -> Json& {
    const Tally tally = tally_of(counts);
    const Json entry = Json::object(
        {{"kind", kind}, {"id", id}, {"at", iso_time(at)}, {"runs", tally.runs()}, {"failures", tally.failures()}});
    return entries.emplace_back(at, entry).second;
  };
  std::map<BuildId, CaseCounts, std::greater<>> builds;
  for (const CaseInPart& run : reader.runs_of_case(project, name, {.limit = entries_of_a_kind, .only_main = false}))
    builds[run.build] += run.counts;
  for (const auto& [id, counts] : builds) {
    const Build build = reader.build(id).value_or(Build());
    add("build", id, build.recorded_at, counts).set("build", build_mention(build));
  }
  for (const CaseInGrind& grind : reader.grinds_of_case(name, entries_of_a_kind))
    add("grind", grind.grind, grind.at, grind.counts).set("name", grind.name);
  std::stable_sort(entries.begin(), entries.end(), [](const auto& a, const auto& b) { return a.first > b.first; });
  Json items = Json::array();
  for (auto& [at, entry] : entries) items.push(std::move(entry));
  return items;
}

// Machines that last for one build would fill the page.
Json worst_machines(const std::map<std::string, Tally>& machines) {
  constexpr size_t most = 100;
  std::vector<std::pair<std::string, Tally>> rows(machines.begin(), machines.end());
  std::stable_sort(rows.begin(), rows.end(),
                   [](const auto& a, const auto& b) { return a.second.failures() > b.second.failures(); });
  rows.resize(std::min(rows.size(), most));
  return tally_rows({rows.begin(), rows.end()});
}

}  // namespace

Json build_brief_json(const Build& build, const std::string& base_url) {
  return build_mention(build)
      .set("project", build.project)
      .set("build", text_or_null(build.name))
      .set("url", text_or_null(build.url))
      .set("page", base_url + "/builds/" + std::to_string(build.id))
      .set("recorded_by", build.recorded_by)
      .set("result", result_of_build(build))
      .set("counts", build_counts_json(build.counts))
      .set("summary", sentence_for(build));
}

Json failure_json(const BuildFailure& failure) {
  return Json::object({{"id", failure.id},
                       {"part", failure.part},
                       {"name", failure.name},
                       {"result", failure.has_failed ? "failed" : "retried"},
                       {"message", failure.message},
                       {"text", failure.text}});
}

Json build_json(BuildReader& reader, const Build& build, const std::string& base_url) {
  Json parts = Json::array();
  for (const BuildPart& part : reader.parts(build.id)) {
    parts.push(Json::object({{"id", part.id},
                             {"shard", text_or_null(part.shard)},
                             {"url", text_or_null(part.url)},
                             {"machine", part.machine.name},
                             {"labels", part.machine.labels},
                             {"counts", build_counts_json(part.counts)},
                             {"problems", part.problems}}));
  }
  Json attempts = Json::array();
  for (const Build& other : reader.attempts_of(build.id))
    attempts.push(Json::object({{"id", other.id}, {"attempt", other.attempt}, {"result", result_of_build(other)}}));
  constexpr int64_t most_named = 20;
  std::vector<BuildFailure> named = reader.failures(build.id, 0, most_named + 1);
  const bool has_more = std::ssize(named) > most_named;
  if (has_more) named.pop_back();
  Json failures = Json::array();
  for (const BuildFailure& failure : named) failures.push(failure_json(failure));
  return build_brief_json(build, base_url)
      .set("parts", std::move(parts))
      .set("attempts", std::move(attempts))
      .set("failures", std::move(failures))
      .set("more_failures", has_more);
}

Tally total_of(const CaseInBuilds& record) {
  Tally total;
  for (const CaseDay& day : record.on_main) total += tally_of(day.counts);
  return total;
}

Json case_history_json(BuildReader& reader, const std::string& project, const std::string& name,
                       const CaseInBuilds& record) {
  std::vector<Cell<Tally>> cells;
  std::map<std::string, Tally> days;
  for (const CaseDay& day : record.on_main) {
    cells.push_back({0, day.machine, tally_of(day.counts)});
    days[date_of(day.day)] += cells.back().counts;
  }
  const auto sums = Breakdown(record.machines).sum(cells, std::nullopt);
  const SuspectConclusion suspects = suspects_in(record);
  const HistoryWords words = words_for(record, suspects);
  Json failures = Json::array();
  for (const auto& [build, failure] : reader.failures_of_case(project, name, false, 10))
    failures.push(Json::object({{"build", build_mention(build)}, {"message", failure.message}}));
  const auto mention = [](const std::optional<Build>& build) { return build ? build_mention(*build) : Json(); };
  return Json::object(
      {{"project", project},
       {"case", name},
       {"answer",
        Json::object(
            {{"text", words.answer}, {"where", text_or_null(words.where)}, {"when", text_or_null(words.when)}})},
       {"total", tally_json(sums.total)},
       {"elsewhere", tally_json(tally_of(record.elsewhere))},
       {"flake", reader.is_flake(project, name)},
       {"suspects", sums.total.failures() > 0 ? suspects_json(suspects).set("text", words.where) : Json()},
       {"first_commit", record.first_failure ? text_or_null(record.first_failure->commit) : Json()},
       {"first_failure", mention(record.first_failure)},
       {"pass_before", mention(record.pass_before)},
       {"by_day", tally_rows(days)},
       {"by_label", tally_rows(sums.by_label)},
       {"by_agent", worst_machines(sums.by_agent)},
       {"machines", sums.by_agent.size()},
       {"latest", latest_entries(reader, project, name)},
       {"failures", std::move(failures)}});
}

}  // namespace grinder
