#include "coordinator/application/flake_hunts.hpp"

#include <algorithm>

#include "coordinator/application/hunts.hpp"
#include "coordinator/builds/case_conclusion.hpp"
#include "coordinator/steps/resemblance.hpp"
#include "coordinator/store/build_reader.hpp"
#include "coordinator/targets/target.hpp"
#include "coordinator/triage/reported_failure.hpp"
#include "schema/base/bytes.hpp"

namespace grinder {
namespace {

constexpr Seconds one_day = 86400;
constexpr int64_t priority_of_unasked_hunts = -100;

// Cases that fail with one telling message share a cause.
std::string key_of_kind(const std::string& project, const BuildFailure& failure) {
  return "flake " + sha256_hex(Json(Strings{project, is_telling(failure.message) ? "" : failure.name,
                                            kind_of_message(failure.message)})
                                   .dump());
}

// Nothing while one of its hunts is under way.
std::optional<Seconds> time_used(const std::string& starter, Seconds since, Reader& reader) {
  Seconds used = 0;
  for (const Inquiry& hunt : reader.inquiries({.started_by = starter, .limit = 1000})) {
    if (!hunt.ended_at) return std::nullopt;
    if (*hunt.ended_at > since) used += hunt.report["seconds"].number();
  }
  return used;
}

}  // namespace

std::optional<GrindId> hunt_next_flake(const HuntedProject& project, Seconds now, Grinds& grinds, Inquiries& inquiries,
                                       ReaderPool& readers) {
  std::vector<BuildFailure> failures =
      BuildReader(readers).failures_of_flakes(project.name, now - 7 * one_day, most_failures_of_flakes, 1000);
  const std::vector<SavedTarget> saved = readers.borrow()->targets(project.target);
  const std::string parameter =
      saved.empty() ? "" : parameter_for_case(load_target(saved[0].name, saved[0].definition));
  const auto is_due = [&](const BuildFailure& failure) {
    return !could_be_option(failure.name, parameter) &&
           readers.borrow()->inquiries({.idempotency_key = key_of_kind(project.name, failure)}).empty();
  };
  const auto failure = std::find_if(failures.begin(), failures.end(), is_due);
  if (failure == failures.end()) return std::nullopt;
  // With the rights of a trigger token, nothing that a build has sent can choose what runs.
  const Requester requester{"project:" + project.name, Role::trigger};
  const Seconds budget = std::min(project.hunt_budget, project.daily_budget);
  const std::optional<Seconds> used = time_used(requester.name, now - one_day, *readers.borrow());
  if (!used || *used + budget > project.daily_budget) return std::nullopt;

  Draft draft{.request = Json::object({{"target", project.target}, {"for", budget}}),
              .defaults = Json::object({{"priority", priority_of_unasked_hunts}})};
  parameter.empty() ? draft.request.set("case", failure->name)
                    : draft.request.set("parameters", parameters_of_case(failure->name, parameter));
  for (const auto& [build, stored] : BuildReader(readers).failures_of_case(project.name, failure->name, true, 100)) {
    if (stored.id == failure->id && plain_words(stored.text).size() > 1)
      draft.request.set("like", printable(stored.text));
  }
  return start_hunt(draft, requester, {key_of_kind(project.name, *failure)}, grinds, inquiries, readers);
}

}  // namespace grinder
