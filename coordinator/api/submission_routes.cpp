#include <algorithm>

#include "coordinator/api/fleet_json.hpp"
#include "coordinator/api/routes.hpp"
#include "schema/base/error.hpp"
#include "schema/model/agent_spec.hpp"

namespace grinder {
namespace {

Json preview_json(const Preview& preview) {
  Json agents = Json::array();
  for (const AgentStatus& agent : preview.agents)
    agents.push(Json::object({{"name", agent.machine.name}, {"state", name_of(agent.state)}}));
  return Json::object({{"spec", with_defaults(preview.spec)},
                       {"changes", preview.changes},
                       {"warnings", preview.warnings},
                       {"agents", agents},
                       {"pools", preview.pools},
                       {"refusal", preview.refusal}});
}

}  // namespace

wire::Response start_or_preview(const ApiCall& call, const Draft& draft) {
  if (call.flag_parameter("dry_run"))
    return json_response(preview_json(call.api.grinds.preview(draft, call.requester())));
  return grind_response(call, call.api.grinds.start(draft, call.requester(), {call.idempotency_key()}), 201);
}

}  // namespace grinder

namespace grinder::routes {

Answer submit_grind(const ApiCall& call) {
  return start_or_preview(call, call.draft(Draft::Kind::first, 0, call.body()));
}

Answer rerun_grind(const ApiCall& call) {
  return start_or_preview(call, call.draft(Draft::Kind::rerun, call.numbers[0], call.body()));
}

Answer verify_grind(const ApiCall& call) {
  return start_or_preview(call, call.draft(Draft::Kind::verify, call.numbers[0], call.body()));
}

Answer bisect_grind(const ApiCall& call) {
  return start_or_preview(call, call.draft(Draft::Kind::bisect, call.numbers[0], call.body()));
}

Answer narrow_grind(const ApiCall& call) {
  return start_or_preview(call, call.draft(Draft::Kind::narrow, call.numbers[0], call.body()));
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
  const Strings& values = spec.search.values;
  const bool is_candidate =
      std::count(values.begin(), values.end(), value) > 0 || (!value.empty() && value == spec.search.base);
  if (!spec.builds_each_value() || !is_candidate) throw BadInput("value", "this grind builds no such candidate");
  Api& api = call.api;
  const CandidateStore store{[&] { return api.readers.borrow()->candidate_spec(id, value); },
                             [&](const Json& given) {
                               api.catalog.change([&](Catalog& catalog) { catalog.save_candidate(id, value, given); });
                             }};
  const Json pinned =
      spec_for_replay(api.pinner.pin_candidate(id, spec, value, parse_machine(Field(body)["machine"]), store));
  call.api.grants.grant(call.caller.name, pinned, steady_now());
  return json_response(pinned);
}

}  // namespace grinder::routes
