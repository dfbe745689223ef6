#include "coordinator/application/proposal.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "coordinator/application/case_choice.hpp"
#include "coordinator/application/search_from_grind.hpp"
#include "coordinator/application/spec_review.hpp"
#include "coordinator/application/verification.hpp"
#include "coordinator/service/service.hpp"
#include "coordinator/targets/aqavit.hpp"
#include "schema/base/bytes.hpp"
#include "schema/base/error.hpp"
#include "schema/model/spec_changes.hpp"
#include "schema/model/spec_fields.hpp"

namespace grinder {
namespace {

// A spec as a document, before it is checked as a whole.
struct ProposedFields {
  Json given;
  Strings warnings;
  bool as_saved = false;
};

GrindFacts facts_of_grind(GrindId id, Reader& reader) {
  std::optional<GrindFacts> grind = reader.grind(id);
  if (!grind) throw no_such_grind(id, reader);
  return std::move(*grind);
}

Origin origin_of(GrindId id, Reader& reader) {
  Origin origin{facts_of_grind(id, reader)};
  origin.investigation = reader.investigation(origin.grind.root);
  origin.shown_spec = with_defaults(origin.grind.spec);
  return origin;
}

// Whether a request to start from a saved spec leaves what is run as it was saved. A trigger token's must.
bool keeps_to_target(const Draft& draft, const Requester& requester, bool starts_as_saved) {
  if (draft.step_of != 0) return starts_as_saved && draft.kind != Draft::Kind::bisect;
  const std::string field = draft.local_dir     ? "local_dir"
                            : draft.local_agent ? "local_agent"
                                                : field_beyond_target(draft.request);
  if (requester.role == Role::trigger && !starts_as_saved)
    throw Forbidden("a trigger token can start only saved targets");
  if (requester.role == Role::trigger && !field.empty())
    throw Forbidden("a trigger token cannot change a target's " + shortened(field, 100));
  return starts_as_saved && field.empty();
}

Strings failing_agents(const GrindFacts& grind, Reader& reader) {
  if (!grind.is_seen_by_case) return reader.agents_with_failures(grind.record.id);
  std::set<std::string> names;
  for (const Cell<Tally>& cell : grind.cells) {
    if (cell.counts.failures() > 0) names.insert(grind.machines.at(cell.machine).name);
  }
  return {names.begin(), names.end()};
}

// The spec of a rerun, with the placement that the request asks for.
Json rerun_spec(const Json& body, const GrindFacts& old, Reader& reader) {
  const Field request(body);
  const GrindId id = old.record.id;
  Json given = old.spec.given;
  // Repeating a verification until it passes would prove nothing, so its rerun is an ordinary grind.
  if (old.spec.search.kind == Search::Kind::verify) {
    for (const char* field : {"search", "spread", "stop"}) given.erase(field);
  }
  // With the cases given, there is nothing left to search for.
  if (old.spec.search.over_cases && (!body["preceded_by"].is_null() || body["alone"].flag())) given.erase("search");
  if (body["alone"].flag()) given.erase("preceded_by");
  if (!body["preceded_by"].is_null()) given.erase("alone");
  if (body["search"]["kind"].text() == "verify")
    request["search"].refuse("a verification is started with grinder verify");
  given = rerun_of(given, body);
  const bool where_failed = request["where_failed"] && request["where_failed"].flag();
  if (where_failed && request["run"])
    request["run"].refuse("it names its agent already, so it does not go with where_failed");
  if (where_failed) {
    const Strings names = failing_agents(old, reader);
    if (names.empty()) request["where_failed"].refuse(fmt::format("grind {} failed nowhere", id));
    given.set("on", on_agents(names, body["on"].text()));
  }
  if (request["run"]) {
    if (old.spec.search.chooses_runs()) request["run"].refuse("a run of a search is repeated with grinder replay");
    const std::optional<RunRow> run = reader.run(id, request["run"].integer(1, INT64_MAX));
    if (!run || !run->agent) request["run"].refuse(fmt::format("no agent has finished such a run in grind {}", id));
    given.set("run_seed", run->seed);
    if (!request["on"]) given.set("on", quote_label(*run->agent));
  }
  return given;
}

ProposedFields first_fields(const Draft& draft, const Requester& requester, Reader& reader,
                            const Platforms& platforms) {
  if (draft.step_of != 0) return {checked_fields(draft.request), {}, draft.request["as_saved"].flag()};
  const Field target = Field(draft.request)["target"];
  ProposedFields fields{.as_saved = keeps_to_target(draft, requester, static_cast<bool>(target))};
  if (target) {
    const std::vector<SavedTarget> saved = reader.targets(target.text());
    if (saved.empty()) target.refuse(no_such_target(target.text()).what());
    const Resolved resolved = resolve(load_target(saved[0].name, saved[0].definition), draft.request, platforms);
    fields.given = with_changes(resolved.spec, checked_fields(resolved.changes));
    fields.warnings = resolved.warnings;
  } else {
    fields.given = checked_fields(draft.request);
  }
  if (fields.given["search"]["kind"].text() == "verify")
    throw BadInput("search", "a verification is started from its baseline, with grinder verify");
  if (fields.given["same_build"].flag())
    throw BadInput("same_build", "it is for rerun and verify, which have a build to compare with");
  return fields;
}

ProposedFields repeated_fields(const Draft& draft, const Requester& requester, const Origin& origin, Reader& reader,
                               const Platforms& platforms) {
  if (!draft.request["target"].is_null())
    throw BadInput("target", "a grind that repeats another keeps that one's target");
  GrindFacts old = origin.grind;
  const std::vector<SavedTarget> saved =
      old.spec.target.empty() ? std::vector<SavedTarget>() : reader.targets(old.spec.target);
  ProposedFields fields{.as_saved = keeps_to_target(draft, requester, old.spec.as_saved && !saved.empty())};
  Json changes = draft.request;
  if (!saved.empty()) {
    const Resolved resolved =
        resolve_again(load_target(saved[0].name, saved[0].definition), old.spec.given, draft.request, platforms);
    old.spec.given = resolved.spec;
    changes = resolved.changes;
    fields.warnings = resolved.warnings;
  }
  for (const auto& [name, value] : draft.defaults.members()) {
    if (changes[name].is_null()) changes.set(name, value);
  }
  if (draft.kind == Draft::Kind::rerun) {
    fields.given = rerun_spec(changes, old, reader);
  } else if (draft.kind == Draft::Kind::verify) {
    const Search& search = old.spec.search;
    GrindFacts baseline = search.kind == Search::Kind::verify ? facts_of_grind(search.baseline, reader) : origin.grind;
    const std::string& test_case = changes["case"].is_null() ? old.spec.test_case : changes["case"].text();
    if (!test_case.empty() && baseline.spec.test_case.empty()) baseline = reader.seen_by_case(baseline, test_case);
    fields.given = verification_spec({old, baseline, origin.investigation, changes}, reader, fields.warnings);
  } else {
    const bool is_over_cases = draft.kind == Draft::Kind::narrow && changes["search"]["items"].is_null();
    fields.given = is_over_cases ? search_over_cases(changes, old, origin, reader, fields.warnings)
                                 : search_spec(draft.verb(), old, origin.investigation, changes);
  }
  // Another command is another test. It must not enter the old one's history, nor be a build of its Jenkins job.
  if (!draft.request["command"].is_null() && fields.given["command"] != old.spec.given["command"]) {
    if (draft.request["name"].is_null()) fields.given.erase("name");
    fields.given.erase("target");
  }
  if (!old.record.owner.empty() && !draft.local_agent && draft.step_of == 0 && draft.request["on"].is_null()) {
    throw Conflict(
        fmt::format("grind {0} ran in a terminal's directory and environment. Run it again there: grinder {1} {0} "
                    "--local --data DIR",
                    draft.origin, draft.verb()));
  }
  return fields;
}

Json completed(const ProposedFields& fields, const Draft& draft) {
  Json given = fields.given;
  // Only the coordinator may vouch for a spec, whatever the request says.
  given.erase("as_saved");
  given.erase("fetching");
  given.erase("step_of");
  if (draft.step_of != 0) given.set("step_of", draft.step_of);
  if ((draft.kind == Draft::Kind::first && draft.step_of == 0) || draft.kind == Draft::Kind::verify)
    given.erase("setup_family");
  const auto has_setup = [](const Json& own) { return !own["setup"].is_null(); };
  const Json::Array& variants = given["variants"].items();
  const bool sets_up = has_setup(given) || std::any_of(variants.begin(), variants.end(), has_setup);
  if (fields.as_saved) given.set("as_saved", true);
  if (given["seed"].is_null()) given.set("seed", random_bits() % 1'000'000'000);
  const bool has_source = !given["dir"].is_null() || !given["ship"].is_null() || !given["git"].is_null() ||
                          !given["downloads"].members().empty();
  if (!has_source && draft.local_dir) given.set("dir", draft.local_dir);
  if (sets_up && given["setup_family"].is_null()) given.set("setup_family", random_hex(8));
  return given;
}

}  // namespace

Proposal proposal_from(Draft draft, const Requester& requester, Reader& reader, const Platforms& platforms) {
  if (!draft.request["control"].is_null())
    throw BadInput("control", "the coordinator sets it, in a verification. To have none, give no_control");
  if (draft.step_of == 0) check_typed_expression(draft.request["on"].text());
  Proposal proposal;
  if (draft.kind != Draft::Kind::first)
    apply_case(draft, proposal.origin.emplace(origin_of(draft.origin, reader)), reader);
  const ProposedFields fields = proposal.origin ? repeated_fields(draft, requester, *proposal.origin, reader, platforms)
                                                : first_fields(draft, requester, reader, platforms);
  proposal.spec = parse_spec(completed(fields, draft));
  // A target's parameters may have made it longer.
  if (draft.kind == Draft::Kind::first && draft.step_of == 0) check_typed_expression(proposal.spec.given["on"].text());
  check_runnable(proposal.spec);
  proposal.warnings = fields.warnings;
  for (std::string& warning : proposal.spec.harness == aqavit_harness ? aqavit::check(proposal.spec) : Strings())
    proposal.warnings.push_back(std::move(warning));
  if (draft.kind == Draft::Kind::rerun && draft.request["where_failed"].flag())
    proposal.wanted_agents = failing_agents(proposal.origin->grind, reader);
  return proposal;
}

}  // namespace grinder
