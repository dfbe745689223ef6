#include "coordinator/application/search_from_grind.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "coordinator/application/old_failure.hpp"
#include "coordinator/application/spec_review.hpp"
#include "schema/base/error.hpp"
#include "schema/model/spec_changes.hpp"

namespace grinder {
namespace {

// The signature of the variant's commonest failure, or "".
std::string commonest_failure(const GrindFacts& grind, int variant) {
  std::pair<int64_t, std::string> commonest;
  for (const FailureGroup& group : grind.groups) {
    int64_t failures = 0;
    for (const auto& cell : group.cells) failures += cell.variant == variant ? cell.counts : 0;
    if (failures > commonest.first) commonest = {failures, group.signature};
  }
  return commonest.second;
}

}  // namespace

Json search_spec(std::string_view kind, const GrindFacts& grind, const std::vector<GrindFacts>& investigation,
                 const Json& request) {
  const Field fields(request);
  for (const char* name : {"run", "where_failed"}) {
    if (fields[name]) fields[name].refuse("a search chooses its own runs, on the agents that failed");
  }
  fields["search"].members();
  Json search = request["search"];
  if (!search["kind"].is_null() && search["kind"].text() != kind) fields["search"]["kind"].expected(std::string(kind));
  Json choice = request;
  if (request["group"].is_null()) choice.set("group", search["group"]);
  if (choice["group"].is_null())
    choice.set("group", commonest_failure(grind, old_failure_of(grind, investigation, fields).variant));
  const OldFailure old = old_failure_of(grind, investigation, Field(choice));
  if (old.agents.empty() || (old.titles.empty() && !grind.is_seen_by_case)) {
    throw BadInput("", fmt::format("grind {} has no failure{} to search for", grind.record.id,
                                   fields["on"] ? " on those agents" : ""));
  }

  // The signature of an old group may be the alias of several, and then the user's words name them all.
  // An old agent does not say how each case failed.
  const auto [signature, title] =
      old.titles.empty() ? std::pair<const std::string, std::string>() : *old.titles.begin();
  search.set("kind", kind).set("group", old.titles.size() <= 1 ? Json(signature) : choice["group"]);
  const std::string& own_commit = grind.spec.variants[old.variant].workspace.commit;
  const bool knows_commit = !own_commit.empty() && request["git"].is_null() && request["ref"].is_null();
  if (!search["good"].is_null() && search["bad"].is_null())
    search.set("bad", knows_commit ? own_commit : request["ref"].is_null() ? "HEAD" : request["ref"].text());
  if (kind == "bisect" && (!knows_commit || search["bad"].text() != own_commit)) search.set("title", title);

  Json changes = request;
  for (const char* name : {"variant", "group"}) changes.erase(name);
  changes.set("search", search).set("on", on_agents(names_in(old.agents), ""));
  return rerun_of(as_a_grind_of_its_own(grind, old.variant), changes);
}

}  // namespace grinder
