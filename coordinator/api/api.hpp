#pragma once

#include <optional>
#include <string>
#include <vector>

#include "coordinator/api/agent_sockets.hpp"
#include "coordinator/api/auth.hpp"
#include "coordinator/api/group_lines.hpp"
#include "coordinator/api/responses.hpp"
#include "coordinator/fetch/pinning.hpp"
#include "schema/wire/server.hpp"

namespace grinder {

// What the routes work with.
struct Api {
  const Authenticator& authenticator;
  StateThread& state;
  AgentSockets& agents;
  ReaderPool& readers;
  const BlobStore& blobs;
  Pinner& pinner;
  wire::Workers& workers;
  wire::Workers& slow_workers;  // For submissions, which may wait minutes for a clone.
  GroupLines group_lines;
};

// (router.cpp) Authenticates a request and finds its route.
wire::Admission admit(Api& api, const wire::Request& head);

// One request on its way through a route, on a worker thread.
struct ApiCall {
  Api& api;
  wire::Request request;
  std::vector<int64_t> numbers;  // Those in the path.
  wire::Respond respond;

  // An empty body is an empty object.
  Json body() const;
  std::optional<int64_t> integer_parameter(const std::string& name, int64_t low, int64_t high) const;
  std::optional<std::string> text_parameter(const std::string& name) const;
  std::string base_url() const;
  // Throws 404.
  Spec spec_of_grind(Reader& reader) const;
  RunRow run(Reader& reader) const;
};

// A route gives nothing if it will call `respond` later.
using Answer = std::optional<wire::Response>;

// {"items", "next_cursor"}. `items` may hold one more than `limit`, which shows that there is another page.
Json page_of(Json::Array items, int64_t limit, std::string_view cursor_field);

namespace routes {

// submission_routes.cpp. These may wait for a clone or a download.
Answer submit_grind(const ApiCall& call);
Answer rerun_grind(const ApiCall& call);
Answer verify_grind(const ApiCall& call);
Answer prepare_candidate(const ApiCall& call);

// grind_routes.cpp
wire::Response grind_response(const ApiCall& call, GrindId id, int status = 200);
Answer get_history(const ApiCall& call);
Answer cancel_grind(const ApiCall& call);
Answer get_grind(const ApiCall& call);
Answer get_report(const ApiCall& call);
Answer list_grinds(const ApiCall& call);

// run_routes.cpp
Answer list_runs(const ApiCall& call);
Answer get_run(const ApiCall& call);
Answer get_run_log(const ApiCall& call);
Answer get_run_files(const ApiCall& call);
Answer get_replay(const ApiCall& call);
Answer list_attempts(const ApiCall& call);
Answer get_attempt_log(const ApiCall& call);
Answer list_setups(const ApiCall& call);
Answer get_setup_log(const ApiCall& call);

// agent_routes.cpp
Answer list_agents(const ApiCall& call);
Answer offer_files(const ApiCall& call);
Answer get_blob(const ApiCall& call);
wire::Admission put_blob(Api& api, const wire::Request& head);
wire::Admission connect_agent(Api& api, const wire::Request& head);

// site_routes.cpp
Answer open_session(const ApiCall& call);
Answer close_session(const ApiCall& call);
Answer get_health(const ApiCall& call);
Answer get_openapi(const ApiCall& call);
Answer get_page(const ApiCall& call);
Answer get_asset(const ApiCall& call);

}  // namespace routes
}  // namespace grinder
