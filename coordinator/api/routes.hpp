#pragma once

#include "coordinator/api/api.hpp"

namespace grinder::routes {

// submission_routes.cpp. These may wait for a clone or a download.
Answer submit_grind(const ApiCall& call);
Answer rerun_grind(const ApiCall& call);
Answer verify_grind(const ApiCall& call);
Answer bisect_grind(const ApiCall& call);
Answer narrow_grind(const ApiCall& call);
Answer prepare_candidate(const ApiCall& call);

// grind_routes.cpp
Answer cancel_grind(const ApiCall& call);
Answer get_grind(const ApiCall& call);
Answer get_report(const ApiCall& call);
Answer list_grinds(const ApiCall& call);

// history_routes.cpp
Answer get_history(const ApiCall& call);
Answer list_history_runs(const ApiCall& call);
Answer list_flaky_tests(const ApiCall& call);

// build_routes.cpp
// For a request that may carry reports, and so is large and slow.
wire::Admission admit_results(Api& api, const Caller& caller, wire::Response (*respond_to)(ApiCall&));
wire::Admission post_build(Api& api, const wire::Request& head, const Caller& caller);
Answer list_builds(const ApiCall& call);
Answer get_build(const ApiCall& call);
Answer list_build_failures(const ApiCall& call);
Answer list_build_cases(const ApiCall& call);
Answer list_projects(const ApiCall& call);
Answer get_case_history(const ApiCall& call);
Answer list_red_cases(const ApiCall& call);
// A NamedTally for each project whose builds have the case, among those that recorded last.
Json projects_with_case(const ApiCall& call, const std::string& name);

// run_routes.cpp
Answer list_runs(const ApiCall& call);
Answer get_run(const ApiCall& call);
Answer get_run_log(const ApiCall& call);
Answer get_run_files(const ApiCall& call);
Answer get_log_marks(const ApiCall& call);
Answer get_replay(const ApiCall& call);
Answer list_attempts(const ApiCall& call);
Answer get_attempt_log(const ApiCall& call);
Answer list_setups(const ApiCall& call);
Answer get_setup_log(const ApiCall& call);

// agent_routes.cpp
Answer offer_files(const ApiCall& call);
Answer get_blob(const ApiCall& call);
wire::Admission post_blob(Api& api, const wire::Request& head, const Caller& caller);
wire::Admission put_blob(Api& api, const wire::Request& head, const Caller& caller);
wire::Admission connect_agent(Api& api, const wire::Request& head, const Caller& caller);

// site_routes.cpp
Answer open_session(const ApiCall& call);
Answer close_session(const ApiCall& call);
Answer get_session(const ApiCall& call);
Answer get_health(const ApiCall& call);
Answer get_openapi(const ApiCall& call);
Answer get_page(const ApiCall& call);
Answer get_asset(const ApiCall& call);

// live_routes.cpp
Answer get_strip(const ApiCall& call);
Answer list_running(const ApiCall& call);
Answer get_live_output(const ApiCall& call);

// case_routes.cpp
Answer list_cases(const ApiCall& call);
Answer list_cases_of_run(const ApiCall& call);

// inquiry_routes.cpp. Those for any inquiry take its kind from the path.
Answer submit_hunt(const ApiCall& call);
Answer get_inquiry(const ApiCall& call);
Answer cancel_inquiry(const ApiCall& call);
Answer list_inquiries(const ApiCall& call);
Answer get_hunt_report(const ApiCall& call);
Answer verify_hunt(const ApiCall& call);
wire::Admission post_triage(Api& api, const wire::Request& head, const Caller& caller);
Answer get_triage_report(const ApiCall& call);

// fleet_routes.cpp
Answer list_agents(const ApiCall& call);
Answer drain_agent(const ApiCall& call);
Answer resume_agent(const ApiCall& call);
Answer list_pools(const ApiCall& call);
Answer get_metrics(const ApiCall& call);

// target_routes.cpp
Answer list_targets(const ApiCall& call);
Answer get_target(const ApiCall& call);
Answer save_target(const ApiCall& call);
Answer delete_target(const ApiCall& call);

// admin_routes.cpp
Answer list_tokens(const ApiCall& call);
Answer create_token(const ApiCall& call);
Answer revoke_token(const ApiCall& call);
Answer back_up(const ApiCall& call);

// jenkins_routes.cpp
Answer jenkins_root(const ApiCall& call);
Answer jenkins_user(const ApiCall& call);
Answer jenkins_crumb(const ApiCall& call);
Answer jenkins_crumb_text(const ApiCall& call);
Answer jenkins_job(const ApiCall& call);
Answer jenkins_start(const ApiCall& call);
Answer jenkins_build(const ApiCall& call);
Answer jenkins_build_number(const ApiCall& call);
Answer jenkins_console(const ApiCall& call);
Answer jenkins_tail(const ApiCall& call);
Answer jenkins_stop(const ApiCall& call);
Answer jenkins_queue(const ApiCall& call);
Answer jenkins_queue_item(const ApiCall& call);
Answer jenkins_cancel_item(const ApiCall& call);
Answer jenkins_cancel_queue(const ApiCall& call);

}  // namespace grinder::routes
