#include "coordinator/api/fleet_json.hpp"
#include "coordinator/api/grind_json.hpp"
#include "coordinator/api/metrics_text.hpp"
#include "coordinator/api/routes.hpp"
#include "schema/base/error.hpp"

namespace grinder::routes {
namespace {

std::vector<AgentStatus> all_agents(const ApiCall& call) {
  std::vector<AgentStatus> agents;
  call.api.state.call([&](Service& service) { agents = service.scheduler().agents(); });
  return agents;
}

Answer set_draining(const ApiCall& call, bool draining) {
  call.api.state.call([&](Service& service) { service.set_draining(call.names[0], draining); });
  for (const AgentStatus& agent : all_agents(call)) {
    if (agent.machine.name == call.names[0]) return json_response(agent_json(agent, steady_now()));
  }
  throw HttpError(404, "there is no agent named " + shortened(call.names[0], 200));
}

LabelExpression placement_of(const ApiCall& call) {
  try {
    return call.text_parameter("on") ? LabelExpression::parse(*call.text_parameter("on")) : LabelExpression();
  } catch (const BadInput& error) {
    throw BadInput("on", error.what());
  }
}

}  // namespace

Answer list_agents(const ApiCall& call) {
  const int64_t limit = call.integer_parameter("limit", 1, 10'000).value_or(10'000);
  const std::string after = call.request.parameter("cursor");
  const LabelExpression placement = placement_of(call);
  Json::Array items;
  Json cursor;
  for (const AgentStatus& agent : all_agents(call)) {
    if (agent.machine.name <= after || !placement.matches(agent.machine)) continue;
    // A pool's agents on one node share its name, and so stay on one page.
    if (std::ssize(items) >= limit && items.back()["name"].text() != agent.machine.name) {
      cursor = items.back()["name"];
      break;
    }
    items.push_back(agent_json(agent, steady_now()));
  }
  return json_response(Json::object({{"items", items}, {"next_cursor", cursor}}));
}

Answer drain_agent(const ApiCall& call) {
  return set_draining(call, true);
}

Answer resume_agent(const ApiCall& call) {
  return set_draining(call, false);
}

Answer list_pools(const ApiCall& call) {
  std::map<std::string, PoolStatus> pools;
  call.api.state.call([&](Service& service) { pools = service.scheduler().pools(); });
  Json items = Json::array();
  for (const auto& [name, pool] : pools) {
    const auto& [engine, max_agents] = call.api.settings.pools.at(name);
    items.push(Json::object({{"name", name},
                             {"engine", engine},
                             {"labels", pool.offer.machine.labels},
                             {"max_agents", max_agents},
                             {"jobs", pool.offer.jobs},
                             {"agents", pool.tokens.size()},
                             {"problem", text_or_null(pool.offer.problem)}}));
  }
  return json_response(Json::object({{"items", items}}));
}

Answer get_metrics(const ApiCall& call) {
  std::string text;
  call.api.state.call([&](Service& service) {
    text = metrics_text(service.metrics(), service.scheduler().queue(), service.scheduler().agents());
  });
  return response_of(200, "text/plain; version=0.0.4; charset=utf-8", text);
}

}  // namespace grinder::routes
