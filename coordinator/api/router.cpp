#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "coordinator/api/routes.hpp"
#include "schema/base/error.hpp"
#include "schema/model/spec_fields.hpp"

namespace grinder {
namespace {

// The least role that may use a route. What an agent's or a trigger's token reaches there, the route narrows further.
enum class Access : uint8_t { viewer, trigger, user, admin, agent, user_or_agent, recorder, anyone };

struct Route {
  std::string_view method;
  std::string_view path;  // "#" is a number, "*" any one segment, "a|b" either, and "..." all the rest.
  Access access;
  Answer (*handle)(const ApiCall&) = nullptr;
  std::string_view parameters;  // Any other is refused, since a misspelt filter would give wrong counts.
  wire::Admission (*admit)(Api&, const wire::Request&, const Caller&) = nullptr;  // Instead of `handle`.
};

using namespace routes;

constexpr std::string_view any = "*";
constexpr std::string_view starting = "dry_run local_agent local_dir";

constexpr auto route_table = std::to_array<Route>({
    {"POST", "api/v1/grinds", Access::trigger, submit_grind, starting},
    {"GET", "api/v1/grinds", Access::viewer, list_grinds, "limit cursor state q name verdict target day steps"},
    {"GET", "api/v1/grinds/#", Access::viewer, get_grind, "wait case"},
    {"GET", "api/v1/grinds/#/cases", Access::viewer, list_cases, "limit cursor class q variant"},
    {"POST", "api/v1/grinds/#/rerun", Access::trigger, rerun_grind, starting},
    {"POST", "api/v1/grinds/#/verify", Access::trigger, verify_grind, starting},
    {"POST", "api/v1/grinds/#/bisect", Access::user, bisect_grind, starting},
    {"POST", "api/v1/grinds/#/narrow", Access::user, narrow_grind, starting},
    {"POST", "api/v1/grinds/#/candidate", Access::user_or_agent, prepare_candidate},
    {"POST", "api/v1/grinds/#/cancel", Access::trigger, cancel_grind},
    {"GET", "api/v1/grinds/#/report", Access::viewer, get_report, "case"},
    {"GET", "api/v1/grinds/#/strip", Access::viewer, get_strip, "variant limit cursor"},
    {"GET", "api/v1/grinds/#/running", Access::viewer, list_running},
    {"GET", "api/v1/grinds/#/runs", Access::viewer, list_runs,
     "limit cursor outcome agent variant signature label case value from to format"},
    {"GET", "api/v1/grinds/#/runs/#", Access::viewer, get_run},
    {"GET", "api/v1/grinds/#/runs/#/cases", Access::viewer, list_cases_of_run},
    {"GET", "api/v1/grinds/#/runs/#/log", Access::viewer, get_run_log},
    {"GET", "api/v1/grinds/#/runs/#/live", Access::viewer, get_live_output, "offset"},
    {"GET", "api/v1/grinds/#/runs/#/marks", Access::viewer, get_log_marks},
    {"GET", "api/v1/grinds/#/runs/#/files", Access::viewer, get_run_files},
    {"GET", "api/v1/grinds/#/runs/#/replay", Access::user_or_agent, get_replay},
    {"GET", "api/v1/grinds/#/attempts", Access::viewer, list_attempts, "limit cursor"},
    {"GET", "api/v1/grinds/#/attempts/#/log", Access::viewer, get_attempt_log},
    {"GET", "api/v1/grinds/#/setups", Access::viewer, list_setups, "limit cursor"},
    {"GET", "api/v1/grinds/#/setups/#/log", Access::viewer, get_setup_log},
    {"POST", "api/v1/hunts", Access::trigger, submit_hunt, "local_agent local_dir"},
    {"GET", "api/v1/hunts", Access::viewer, list_inquiries, "limit cursor"},
    {"GET", "api/v1/hunts/#", Access::viewer, get_inquiry, "wait"},
    {"GET", "api/v1/hunts/#/report", Access::viewer, get_hunt_report},
    {"POST", "api/v1/hunts/#/cancel", Access::trigger, cancel_inquiry},
    {"POST", "api/v1/hunts/#/verify", Access::trigger, verify_hunt, starting},
    {"POST", "api/v1/triages", Access::trigger, nullptr, "local_agent local_dir", post_triage},
    {"GET", "api/v1/triages", Access::viewer, list_inquiries, "limit cursor build"},
    {"GET", "api/v1/triages/#", Access::viewer, get_inquiry, "wait"},
    {"GET", "api/v1/triages/#/report", Access::viewer, get_triage_report},
    {"POST", "api/v1/triages/#/cancel", Access::trigger, cancel_inquiry},
    {"GET", "api/v1/history", Access::viewer, get_history, "name case"},
    {"GET", "api/v1/history/runs", Access::viewer, list_history_runs,
     "name case outcome agent label signature day limit cursor"},
    {"GET", "api/v1/tests", Access::viewer, list_flaky_tests, "days limit"},
    {"POST", "api/v1/builds", Access::recorder, nullptr,
     "project commit branch change build shard attempt job url machine label main_branch partial", post_build},
    {"GET", "api/v1/builds", Access::viewer, list_builds, "limit cursor project branch change commit red"},
    {"GET", "api/v1/builds/#", Access::viewer, get_build},
    {"GET", "api/v1/builds/#/failures", Access::viewer, list_build_failures, "limit cursor"},
    {"GET", "api/v1/builds/#/cases", Access::viewer, list_build_cases, "limit cursor q"},
    {"GET", "api/v1/projects", Access::viewer, list_projects},
    {"GET", "api/v1/projects/cases", Access::viewer, list_red_cases, "project days limit"},
    {"GET", "api/v1/projects/history", Access::viewer, get_case_history, "project case"},
    {"GET", "api/v1/agents", Access::viewer, list_agents, "limit cursor on"},
    {"POST", "api/v1/agents/*/drain", Access::admin, drain_agent},
    {"POST", "api/v1/agents/*/resume", Access::admin, resume_agent},
    {"GET", "api/v1/pools", Access::viewer, list_pools},
    {"GET", "api/v1/targets", Access::viewer, list_targets},
    {"GET", "api/v1/targets/*", Access::viewer, get_target},
    {"PUT", "api/v1/targets/*", Access::admin, save_target, "dry_run"},
    {"DELETE", "api/v1/targets/*", Access::admin, delete_target},
    {"GET", "api/v1/tokens", Access::admin, list_tokens},
    {"POST", "api/v1/tokens", Access::admin, create_token},
    {"DELETE", "api/v1/tokens/*", Access::admin, revoke_token},
    {"POST", "api/v1/backup", Access::admin, back_up},
    {"GET", "api/v1/blobs/*", Access::user_or_agent, get_blob},
    {"PUT", "api/v1/blobs/*", Access::user_or_agent, nullptr, "", put_blob},
    {"POST", "api/v1/blobs", Access::user, nullptr, "", post_blob},
    {"GET", "api/v1/agent/connect", Access::agent, nullptr, "", connect_agent},
    {"POST", "api/v1/agent/files", Access::agent, offer_files},
    {"GET", "api/v1/session", Access::viewer, get_session},
    {"POST", "api/v1/session", Access::anyone, open_session},
    {"DELETE", "api/v1/session", Access::anyone, close_session},
    {"GET", "api/v1/openapi.json", Access::anyone, get_openapi},
    {"GET", "healthz", Access::anyone, get_health},
    {"GET", "metrics", Access::viewer, get_metrics},
    // Jenkins' clients add parameters of their own, so none is refused. Some add api/json to any address.
    {"GET", "api/json|python", Access::viewer, jenkins_root, any},
    {"GET", "me/api/json|python", Access::viewer, jenkins_user, any},
    {"GET", "crumbIssuer/api/json|python", Access::viewer, jenkins_crumb, any},
    {"GET", "crumbIssuer/api/xml", Access::viewer, jenkins_crumb_text, any},
    {"GET", "job/*/api/json|python", Access::viewer, jenkins_job, any},
    {"POST", "job/*/build/...", Access::trigger, jenkins_start, any},
    {"POST", "job/*/buildWithParameters", Access::trigger, jenkins_start, any},
    {"GET", "job/*/*/api/json|python", Access::viewer, jenkins_build, any},
    {"GET", "job/*/*/buildNumber", Access::viewer, jenkins_build_number, any},
    {"GET", "job/*/*/consoleText/...", Access::viewer, jenkins_console, any},
    {"GET", "job/*/*/logText/progressiveText", Access::viewer, jenkins_tail, any},
    {"POST", "job/*/*/logText/progressiveText", Access::viewer, jenkins_tail, any},
    {"POST", "job/*/*/stop", Access::trigger, jenkins_stop, any},
    {"GET", "queue/api/json|python", Access::viewer, jenkins_queue, any},
    {"GET", "queue/item/#/api/json|python", Access::viewer, jenkins_queue_item, any},
    {"POST", "queue/cancelItem/...", Access::trigger, jenkins_cancel_item, any},
    {"POST", "queue/item/#/cancelQueue", Access::trigger, jenkins_cancel_queue, any},
    // The dashboard's files hold no data, and are needed to sign in.
    {"GET", "assets/*", Access::anyone, get_asset},
    {"GET", "", Access::anyone, get_page},
    {"GET", "agents/...", Access::anyone, get_page},
    {"GET", "builds/...", Access::anyone, get_page},
    {"GET", "grinds/...", Access::anyone, get_page},
    {"GET", "history", Access::anyone, get_page},
    {"GET", "hunts/...", Access::anyone, get_page},
    {"GET", "login", Access::anyone, get_page},
    {"GET", "tests", Access::anyone, get_page},
    {"GET", "tokens", Access::anyone, get_page},
    {"GET", "triages/...", Access::anyone, get_page},
    {"GET", "targets/...", Access::anyone, get_page},
    {"GET", "job/*", Access::anyone, get_page},
    {"GET", "job/*/parambuild", Access::anyone, get_page},
    {"GET", "job/*/#", Access::anyone, get_page},
    {"GET", "job/*/lastBuild", Access::anyone, get_page},
    {"GET", "job/*/*/console|consoleFull", Access::anyone, get_page},
});

// For an address that no route has. The dashboard then says so, which serves a person better than JSON does.
constexpr Route any_page = {"GET", "...", Access::anyone, get_page};

bool is_browser_visit(const wire::Request& head) {
  return (head.method == "GET" || head.method == "HEAD") &&
         head.header("accept").find("text/html") != std::string::npos &&
         std::find(head.path.begin(), head.path.end(), "api") == head.path.end();
}

struct Variables {
  std::vector<int64_t> numbers;
  Strings names;
};

std::optional<Variables> match(std::string_view pattern, const Strings& path) {
  Variables variables;
  size_t at = 0;
  for (const std::string_view part : split(pattern, '/')) {
    if (part.empty()) continue;
    if (part == "...") return variables;
    if (at == path.size()) return std::nullopt;
    const std::string& segment = path[at++];
    if (part == "#" && to_integer(segment).value_or(-1) >= 0) {
      variables.numbers.push_back(*to_integer(segment));
    } else if (part == "*") {
      variables.names.push_back(segment);
    } else if (const auto words = split(part, '|');
               part == "#" || std::count(words.begin(), words.end(), segment) == 0) {
      return std::nullopt;
    }
  }
  return at == path.size() ? std::optional(variables) : std::nullopt;
}

bool allows(Access access, const Caller& caller) {
  const Role role = caller.role;
  if (access == Access::recorder) return caller.may_record();
  if (role == Role::recorder) return false;
  if (role == Role::agent) return access == Access::agent || access == Access::user_or_agent;
  if (access == Access::user_or_agent) return role >= Role::user;
  return static_cast<int>(role) >= static_cast<int>(access);
}

Caller identified(const Api& api, const wire::Request& head, bool anonymous_will_do) {
  if (std::optional<Caller> caller = api.authenticator.authenticate(head, wall_now())) return std::move(*caller);
  if (anonymous_will_do && api.settings.anonymous_read) return {};
  if (const auto end = api.authenticator.end_of_session(head, wall_now())) throw Unauthorized(*end);
  throw HttpError(401, "a token is needed: send Authorization: Bearer TOKEN");
}

Caller authorized(const Api& api, Access access, const wire::Request& head) {
  if (access == Access::anyone) return {};
  Caller caller = identified(api, head, access == Access::viewer);
  if (allows(access, caller)) return caller;
  if (caller.role == Role::agent) throw HttpError(403, "an agent's token cannot do this");
  if (caller.role == Role::recorder) throw HttpError(403, "a recorder's token can only record builds");
  if (access == Access::recorder)
    throw HttpError(403, "this needs a token that is bound to a project, or has the role user");
  if (access == Access::agent) throw HttpError(403, "this needs the agent token");
  const std::string_view needed = access == Access::user_or_agent ? "user" : role_names[static_cast<size_t>(access)];
  throw HttpError(403, fmt::format("this needs the role {}, and the token has the role {}", needed,
                                   role_names[static_cast<size_t>(caller.role)]));
}

void check_parameters(const Route& route, const wire::Request& head) {
  if (route.access == Access::anyone || route.parameters == any) return;
  const auto known = split(route.parameters, ' ');
  for (const auto& [name, value] : head.query) {
    if (std::find(known.begin(), known.end(), name) == known.end())
      throw BadInput(shortened(name, 80), "unknown parameter");
  }
}

wire::Accept accept(Api& api, const Route& route, Variables variables, Caller caller) {
  constexpr std::array slow = {submit_hunt,  verify_hunt,  submit_grind,      rerun_grind,   verify_grind,
                               bisect_grind, narrow_grind, prepare_candidate, jenkins_start, back_up};
  const bool is_slow = std::find(slow.begin(), slow.end(), route.handle) != slow.end();
  const bool is_anonymous = caller.name.empty();
  const auto handle = [&api, &route, is_slow, variables = std::move(variables), caller = std::move(caller)](
                          wire::Request request, const wire::Respond& respond) {
    // It may be kept for as long as the client waits.
    if (route.method == "GET") request.body = std::string();
    auto work = [&route, call = ApiCall{api, std::move(request), variables.numbers, variables.names, caller, respond}] {
      try {
        if (Answer answer = route.handle(call)) call.respond(std::move(*answer));
      } catch (const std::exception&) {
        call.respond(problem_from_exception());
      }
    };
    // A probe must not queue behind readers.
    if (route.handle == get_health) return work();
    is_slow ? api.do_apart(std::move(work), respond) : api.workers.post(std::move(work));
  };
  if (is_anonymous)
    return {wire::small_body_bytes, problem(413, "the limit for a request without a token is 4 KiB"), nullptr, handle};
  return {max_spec_bytes, problem(413, "the limit for a request is 1 MiB"), nullptr, handle};
}

}  // namespace

wire::Admission admit(Api& api, const wire::Request& head) {
  try {
    // Load balancers probe it under names of their own, and it tells nothing.
    if (head.path != Strings{"healthz"}) check_host(head, api.settings.hosts);
    Strings allowed;
    for (const Route& route : route_table) {
      auto variables = match(route.path, head.path);
      if (!variables) continue;
      allowed.emplace_back(route.method);
      if (route.method != (head.method == "HEAD" ? "GET" : head.method)) continue;
      Caller caller = authorized(api, route.access, head);
      check_parameters(route, head);
      return route.admit != nullptr ? route.admit(api, head, caller)
                                    : accept(api, route, std::move(*variables), std::move(caller));
    }
    // In a browser, Jenkins' address for starting a build shows the form.
    if ((allowed.empty() || (!head.path.empty() && head.path[0] == "job")) && is_browser_visit(head))
      return accept(api, any_page, {}, {});
    identified(api, head, true);
    if (allowed.empty()) throw HttpError(404, "there is no such route");
    wire::Response response = problem(405, "this route takes " + join(allowed, " and "));
    response.headers.emplace_back("Allow", join(allowed, ", "));
    return response;
  } catch (const std::exception&) {
    return problem_from_exception();
  }
}

}  // namespace grinder
