#include <fmt/core.h>

#include <algorithm>

#include "coordinator/api/fleet_json.hpp"
#include "coordinator/api/routes.hpp"
#include "coordinator/api/spec_review.hpp"
#include "coordinator/api/verification.hpp"
#include "schema/base/bytes.hpp"
#include "schema/base/error.hpp"
#include "schema/model/spec_fields.hpp"

namespace grinder {
namespace {

// The grind that a rerun or verify starts from.
struct Origin {
  GrindFacts grind;
  std::vector<GrindFacts> investigation;
};

Origin origin_of(GrindId id, Reader& reader) {
  std::optional<GrindFacts> grind = reader.grind(id);
  if (!grind) throw HttpError(404, fmt::format("there is no grind {}", id));
  return {*grind, reader.investigation(grind->root)};
}

AgentId owner_of(const ApiCall& call) {
  const auto key = call.text_parameter("local_agent");
  return key ? private_agent_id(*key) : "";
}

Json with_submission_defaults(Json given, const ApiCall& call) {
  if (given["seed"].is_null()) given.set("seed", random_bits() % 1'000'000'000);
  const bool has_source = !given["dir"].is_null() || !given["ship"].is_null() || !given["git"].is_null() ||
                          !given["downloads"].members().empty();
  if (!has_source && call.text_parameter("local_dir")) given.set("dir", call.text_parameter("local_dir"));
  return given;
}

// A spec, and what is known about where it came from.
struct Draft {
  Json request;
  Json given;
  Strings warnings;
  const Origin* origin = nullptr;
};

// Whether a request to start from a saved spec leaves what is run as it was saved. A trigger token's must.
bool keeps_to_target(const ApiCall& call, const Json& request, bool starts_as_saved) {
  const std::string field = call.text_parameter("local_dir")     ? "local_dir"
                            : call.text_parameter("local_agent") ? "local_agent"
                                                                 : field_beyond_target(request);
  if (call.caller.role == Role::trigger && !starts_as_saved)
    throw HttpError(403, "a trigger token can start only saved targets");
  if (call.caller.role == Role::trigger && !field.empty())
    throw HttpError(403, "a trigger token cannot change a target's " + shortened(field, 100));
  return starts_as_saved && field.empty();
}

Spec checked_spec(const ApiCall& call, const Draft& draft) {
  const Origin* origin = draft.origin;
  if (origin != nullptr && !origin->grind.record.owner.empty() && owner_of(call).empty() &&
      draft.request["on"].is_null()) {
    throw Conflict(
        fmt::format("grind {0} ran in a terminal's directory and environment. Run it again there: grinder {1} {0} "
                    "--local --data DIR",
                    call.numbers[0], call.request.path.back()));
  }
  Spec spec = parse_spec(with_submission_defaults(draft.given, call));
  check_runnable(spec);
  return spec;
}

std::vector<Machine> machines_of(const std::vector<AgentStatus>& agents) {
  std::vector<Machine> machines;
  machines.reserve(agents.size());
  for (const AgentStatus& agent : agents) machines.push_back(agent.machine);
  return machines;
}

// The agents that a spec matches, and the pools that could add more.
struct Reach {
  std::vector<AgentStatus> agents;
  Strings pools;
  std::vector<Machine> machines;  // Of both.
};

Reach reach_of(const Scheduler& scheduler, const Spec& spec, const AgentId& owner) {
  Reach reach{scheduler.matching(spec, owner), owner.empty() ? scheduler.matching_pools(spec) : Strings()};
  reach.machines = machines_of(reach.agents);
  for (const std::string& pool : reach.pools) reach.machines.push_back(scheduler.pools().at(pool).offer.machine);
  return reach;
}

Strings warnings_for(const Draft& draft, const Spec& spec, const Reach& reach) {
  Strings warnings = submission_warnings(spec, reach.agents);
  warnings.insert(warnings.begin(), draft.warnings.begin(), draft.warnings.end());
  // Which nodes a pool will give is not known yet.
  if (draft.origin == nullptr || !reach.pools.empty()) return warnings;
  if (auto warning = pointless_rerun_warning(draft.origin->investigation, reach.machines))
    warnings.push_back(std::move(*warning));
  return warnings;
}

Json changes_in(const Draft& draft, const Spec& spec) {
  return draft.origin == nullptr ? Json::array()
                                 : differences(with_defaults(draft.origin->grind.spec), with_defaults(spec));
}

GrindId start(const ApiCall& call, const Draft& draft) {
  Submission submission{.key = static_cast<GrindKey>(random_bits() >> 12), .owner = owner_of(call)};
  NewGrind& grind = submission.grind;
  grind.started_by = call.caller.name;
  grind.idempotency_key = call.request.header("idempotency-key");
  if (grind.idempotency_key.size() > 255) throw BadInput("Idempotency-Key", "the limit is 255 bytes");
  grind.request_hash = sha256_hex(join(call.request.path, "/") + draft.request.dump());
  const Spec spec = checked_spec(call, draft);

  std::optional<GrindId> id;
  Reach reach;
  // Before anything is fetched: a repeat needs nothing, and a refusal should be quick.
  call.api.state.call([&](Service& service) {
    id = service.repeat_of(grind);
    if (!id) service.scheduler().check_placement(spec, submission.owner);
    reach = reach_of(service.scheduler(), spec, submission.owner);
  });
  if (id) return *id;

  grind.spec = call.api.pinner.pin(spec, reach.machines);
  if (grind.spec.given.dump().size() > max_spec_bytes) throw HttpError(413, "the limit for a spec is 1 MiB");
  grind.warnings = warnings_for(draft, grind.spec, reach);
  grind.changes = changes_in(draft, grind.spec);
  if (draft.origin != nullptr) {
    const GrindFacts& old = draft.origin->grind;
    check_build_has_changed(grind.spec, draft.origin->investigation);
    grind.rerun_of = old.record.id;
    grind.root = old.root;
    if (grind.spec.given["same_build"].flag()) grind.build = old.build;
  }
  call.api.state.call([&](Service& service) { id = service.submit(std::move(submission)); });
  return *id;
}

Json preview(const ApiCall& call, const Draft& draft) {
  const Spec spec = checked_spec(call, draft);
  Reach reach;
  Json refusal;
  call.api.state.call([&](Service& service) {
    reach = reach_of(service.scheduler(), spec, owner_of(call));
    try {
      service.scheduler().check_placement(spec, owner_of(call));
    } catch (const Unplaceable& error) {
      refusal = error.what();
    }
  });
  Json agents = Json::array();
  for (const AgentStatus& agent : reach.agents)
    agents.push(Json::object({{"name", agent.machine.name}, {"state", name_of(agent.state)}}));
  return Json::object({{"spec", with_defaults(spec)},
                       {"changes", changes_in(draft, spec)},
                       {"warnings", warnings_for(draft, spec, reach)},
                       {"agents", agents},
                       {"pools", reach.pools},
                       {"refusal", refusal}});
}

wire::Response answer(const ApiCall& call, const Draft& draft) {
  return call.flag_parameter("dry_run") ? json_response(preview(call, draft))
                                        : grind_response(call, start(call, draft), 201);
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
  if (body["search"]["kind"].text() == "verify")
    request["search"].refuse("a verification is started with grinder verify");
  given = rerun_of(given, body);
  const bool where_failed = request["where_failed"] && request["where_failed"].flag();
  if (where_failed && request["run"])
    request["run"].refuse("it names its agent already, so it does not go with where_failed");
  if (where_failed) {
    const Strings names = reader.agents_with_failures(id);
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

// Only the coordinator may vouch for a spec, whatever the request says.
void vouch(Json& spec, bool as_saved) {
  spec.erase("as_saved");
  if (as_saved) spec.set("as_saved", true);
}

Draft first_draft(const ApiCall& call, const Json& request) {
  const Field target = Field(request)["target"];
  const bool as_saved = keeps_to_target(call, request, static_cast<bool>(target));
  Draft draft{request};
  if (target) {
    const std::vector<SavedTarget> saved = call.api.readers.borrow()->targets(target.text());
    if (saved.empty()) target.refuse(no_such_target(target.text()).what());
    const Resolved resolved =
        resolve(parse_target(saved[0].name, saved[0].definition), request, call.api.settings.platforms);
    draft.given = with_changes(resolved.spec, checked_fields(resolved.changes));
    draft.warnings = resolved.warnings;
  } else {
    draft.given = checked_fields(request);
  }
  if (draft.given["search"]["kind"].text() == "verify")
    throw BadInput("search", "a verification is started from its baseline, with grinder verify");
  if (draft.given["same_build"].flag())
    throw BadInput("same_build", "it is for rerun and verify, which have a build to compare with");
  vouch(draft.given, as_saved);
  return draft;
}

// `derive` makes the new spec from the old grind and the changes to it.
Draft repeat_draft(const ApiCall& call, const Origin& origin,
                   const std::function<Json(const GrindFacts&, const Json&)>& derive) {
  Draft draft{.request = call.body(), .origin = &origin};
  if (!draft.request["target"].is_null())
    throw BadInput("target", "a grind that repeats another keeps that one's target");
  GrindFacts old = origin.grind;
  const std::vector<SavedTarget> saved =
      old.spec.target.empty() ? std::vector<SavedTarget>() : call.api.readers.borrow()->targets(old.spec.target);
  const bool as_saved = keeps_to_target(call, draft.request, old.spec.as_saved && !saved.empty());
  Json changes = draft.request;
  if (!saved.empty()) {
    const Resolved resolved = resolve_again(parse_target(saved[0].name, saved[0].definition), old.spec.given,
                                            draft.request, call.api.settings.platforms);
    old.spec.given = resolved.spec;
    changes = resolved.changes;
    draft.warnings = resolved.warnings;
  }
  draft.given = derive(old, changes);
  vouch(draft.given, as_saved);
  return draft;
}

}  // namespace

GrindId submit(const ApiCall& call, const Json& request) {
  return start(call, first_draft(call, request));
}

namespace routes {

Answer submit_grind(const ApiCall& call) {
  return answer(call, first_draft(call, call.body()));
}

Answer rerun_grind(const ApiCall& call) {
  const auto reader = call.api.readers.borrow();
  const Origin origin = origin_of(call.numbers[0], *reader);
  return answer(call, repeat_draft(call, origin, [&](const GrindFacts& old, const Json& changes) {
                  return rerun_spec(changes, old, *reader);
                }));
}

Answer verify_grind(const ApiCall& call) {
  const auto reader = call.api.readers.borrow();
  Origin origin = origin_of(call.numbers[0], *reader);
  if (origin.grind.spec.search.kind == Search::Kind::verify)
    origin = origin_of(origin.grind.spec.search.baseline, *reader);
  return answer(call, repeat_draft(call, origin, [&](const GrindFacts& old, const Json& changes) {
                  return verification_spec(old, origin.investigation, changes);
                }));
}

Answer prepare_candidate(const ApiCall& call) {
  const GrindId id = call.numbers[0];
  const Spec spec = call.spec_of_grind(*call.api.readers.borrow());
  bool is_allowed = call.caller.role != Role::agent || call.api.grants.allows_grind(call.caller.name, id, steady_now());
  if (!is_allowed)
    call.api.state.call(
        [&](Service& service) { is_allowed = service.scheduler().work_of(call.caller.name).contains(id); });
  if (!is_allowed) throw HttpError(403, "no agent with this token holds a run of that grind");
  const Json body = call.body();
  const std::string value = Field(body)["value"].text();
  if (!spec.builds_each_value() ||
      std::find(spec.search.values.begin(), spec.search.values.end(), value) == spec.search.values.end()) {
    throw BadInput("value", "this grind builds no such candidate");
  }
  const Json pinned = call.api.pinner.pin_candidate(id, spec, value, parse_machine(Field(body)["machine"])).given;
  call.api.grants.grant(call.caller.name, pinned, steady_now());
  return json_response(pinned);
}

}  // namespace routes
}  // namespace grinder
