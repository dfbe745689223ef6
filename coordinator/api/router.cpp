#include <algorithm>
#include <array>

#include "coordinator/api/api.hpp"
#include "schema/base/error.hpp"
#include "schema/model/spec_fields.hpp"

namespace grinder {
namespace {

enum class Access : uint8_t { anyone, admin, agent, either };

struct Route {
  std::string_view method;
  std::string_view path;  // "#" is a number, "*" any one segment, and "..." all the rest.
  Access access;
  Answer (*handle)(const ApiCall&) = nullptr;
  std::string_view parameters;  // Any other is refused, since a misspelt filter would give wrong counts.
  wire::Admission (*admit)(Api&, const wire::Request&) = nullptr;  // Instead of `handle`.
};

using namespace routes;

constexpr auto table = std::to_array<Route>({
    {"POST", "api/v1/grinds", Access::admin, submit_grind, "local_agent local_dir"},
    {"GET", "api/v1/grinds", Access::admin, list_grinds, "limit cursor state"},
    {"GET", "api/v1/grinds/#", Access::admin, get_grind, "wait"},
    {"POST", "api/v1/grinds/#/rerun", Access::admin, rerun_grind, "local_agent local_dir"},
    {"POST", "api/v1/grinds/#/verify", Access::admin, verify_grind, "local_agent local_dir"},
    {"POST", "api/v1/grinds/#/candidate", Access::either, prepare_candidate},
    {"POST", "api/v1/grinds/#/cancel", Access::admin, cancel_grind},
    {"GET", "api/v1/grinds/#/report", Access::admin, get_report},
    {"GET", "api/v1/grinds/#/runs", Access::admin, list_runs, "limit cursor outcome agent variant signature format"},
    {"GET", "api/v1/grinds/#/runs/#", Access::admin, get_run},
    {"GET", "api/v1/grinds/#/runs/#/log", Access::admin, get_run_log},
    {"GET", "api/v1/grinds/#/runs/#/files", Access::admin, get_run_files},
    {"GET", "api/v1/grinds/#/runs/#/replay", Access::either, get_replay},
    {"GET", "api/v1/grinds/#/attempts", Access::admin, list_attempts, "limit cursor"},
    {"GET", "api/v1/grinds/#/attempts/#/log", Access::admin, get_attempt_log},
    {"GET", "api/v1/grinds/#/setups", Access::admin, list_setups, "limit cursor"},
    {"GET", "api/v1/grinds/#/setups/#/log", Access::admin, get_setup_log},
    {"GET", "api/v1/history", Access::admin, get_history, "name case"},
    {"GET", "api/v1/agents", Access::admin, list_agents, "limit cursor"},
    {"GET", "api/v1/blobs/*", Access::either, get_blob},
    {"PUT", "api/v1/blobs/*", Access::either, nullptr, "", put_blob},
    {"GET", "api/v1/agent/connect", Access::agent, nullptr, "", connect_agent},
    {"POST", "api/v1/agent/files", Access::agent, offer_files},
    {"POST", "api/v1/session", Access::anyone, open_session},
    {"DELETE", "api/v1/session", Access::anyone, close_session},
    {"GET", "api/v1/openapi.json", Access::anyone, get_openapi},
    {"GET", "healthz", Access::anyone, get_health},
    // The dashboard's files hold no data, and are needed to sign in.
    {"GET", "assets/*", Access::anyone, get_asset},
    {"GET", "", Access::anyone, get_page},
    {"GET", "agents", Access::anyone, get_page},
    {"GET", "grinds/...", Access::anyone, get_page},
});

// The numbers in the path, if it matches.
std::optional<std::vector<int64_t>> match(std::string_view pattern, const Strings& path) {
  std::vector<int64_t> numbers;
  size_t at = 0;
  for (const std::string_view part : split(pattern, '/')) {
    if (part.empty()) continue;
    if (part == "...") return numbers;
    if (at == path.size()) return std::nullopt;
    const std::string& segment = path[at++];
    if (part == "#" && to_integer(segment).value_or(-1) >= 0) {
      numbers.push_back(*to_integer(segment));
    } else if (part != "*" && (part != segment || part == "#")) {
      return std::nullopt;
    }
  }
  return at == path.size() ? std::optional(numbers) : std::nullopt;
}

void check_access(const Api& api, Access access, const wire::Request& head) {
  if (access == Access::anyone) return;
  const Role role = api.authenticator.authenticate(head, wall_now());
  if (access == Access::admin && role != Role::admin) throw HttpError(403, "an agent's token cannot do this");
  if (access == Access::agent && role != Role::agent) throw HttpError(403, "this needs the agent token");
}

void check_parameters(const Route& route, const wire::Request& head) {
  const auto known = split(route.parameters, ' ');
  for (const auto& [name, value] : head.query) {
    if (route.access != Access::anyone && std::find(known.begin(), known.end(), name) == known.end()) {
      throw BadInput(shortened(name, 80), "unknown parameter");
    }
  }
}

wire::Accept accept(Api& api, const Route& route, std::vector<int64_t> numbers) {
  constexpr std::array slow = {submit_grind, rerun_grind, verify_grind, prepare_candidate};
  wire::Workers& workers =
      std::find(slow.begin(), slow.end(), route.handle) != slow.end() ? api.slow_workers : api.workers;
  const auto handle = [&api, &route, &workers, numbers = std::move(numbers)](wire::Request request,
                                                                             wire::Respond respond) {
    workers.post([&route, call = ApiCall{api, std::move(request), numbers, std::move(respond)}] {
      try {
        if (Answer answer = route.handle(call)) call.respond(std::move(*answer));
      } catch (const std::exception&) {
        call.respond(problem_from_exception());
      }
    });
  };
  return {max_spec_bytes, problem(413, "the limit for a request is 1 MiB"), nullptr, handle};
}

}  // namespace

wire::Admission admit(Api& api, const wire::Request& head) {
  try {
    Strings allowed;
    for (const Route& route : table) {
      auto numbers = match(route.path, head.path);
      if (!numbers) continue;
      allowed.emplace_back(route.method);
      if (route.method != (head.method == "HEAD" ? "GET" : head.method)) continue;
      check_access(api, route.access, head);
      check_parameters(route, head);
      return route.admit != nullptr ? route.admit(api, head) : accept(api, route, std::move(*numbers));
    }
    check_access(api, Access::either, head);
    if (allowed.empty()) throw HttpError(404, "there is no such route");
    wire::Response response = problem(405, "this route takes " + join(allowed, " and "));
    response.headers.emplace_back("Allow", join(allowed, ", "));
    return response;
  } catch (const std::exception&) {
    return problem_from_exception();
  }
}

}  // namespace grinder
