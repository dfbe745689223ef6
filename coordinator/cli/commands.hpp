#pragma once

#include "coordinator/cli/invocation.hpp"
#include "coordinator/cli/progress.hpp"
#include "coordinator/cli/session.hpp"

// Each returns its exit code.
namespace grinder {

// start_commands.cpp
int start_grind(const Invocation& invocation);  // run, rerun, verify, bisect, narrow and hunt

// from_report.cpp
int start_from_report(const Invocation& invocation);

// search_options.cpp. Adds what verify, bisect or narrow needs to the request; `old_spec` is that of grind ID.
void add_search(Json& request, const Invocation& invocation, const Json& old_spec);
// The git repository around the current directory. Throws BadInput.
std::string enclosing_repository();
// `spec` is that of the grind that the hunt goes on from, or else its own.
void add_hunt(Json& request, const Invocation& invocation, const Json& spec);

// follow.cpp
// From here on, Ctrl-C and TERM are noted for `follow`, and a second one ends the program.
void catch_interrupts();
// Shows progress until the grind ends, then prints the result. If `owned`, an interrupt cancels it.
int follow(Session& session, Json grind, const Invocation& invocation, bool owned);
// The same without printing. Gives the grind as it last was.
Json await_end(Session& session, Json grind, bool owned,
               const std::function<void(Progress&, const Json&)>& show = &Progress::show);
bool was_interrupted();
int exit_code_of(const Json& grind);
void print_grind(Session& session, const Json& grind, const Invocation& invocation);
std::string grind_path(int64_t id);

// inquiry_commands.cpp. Hunts and triages are numbered among the grinds, so a number may stand for any of them.
Json get_numbered(Session& session, int64_t id, const std::string& query = "");
bool is_inquiry(const Json& numbered);
std::string path_of(const Json& numbered);
// "Grind", "Hunt" or "Triage"
std::string noun_of(const Json& numbered);
void print_inquiry(Session& session, const Json& inquiry, const Invocation& invocation, bool with_steps);
int follow_inquiry(Session& session, Json inquiry, const Invocation& invocation, bool owned);

// case_commands.cpp
int list_cases(const Invocation& invocation);

// read_commands.cpp
// "&NAME=VALUE" for each of these options that is given.
std::string query_from(const Invocation& invocation, std::initializer_list<const char*> settings);
// The same as a whole query: it starts with "?", or is empty.
std::string whole_query_from(const Invocation& invocation, std::initializer_list<const char*> settings);
int list_grinds(const Invocation& invocation);
int show_grind(const Invocation& invocation);
int wait_for_grind(const Invocation& invocation);
int cancel_grind(const Invocation& invocation);
int list_runs(const Invocation& invocation);
int print_log(const Invocation& invocation);
int fetch_files(const Invocation& invocation);
int replay_run(const Invocation& invocation);
int show_history(const Invocation& invocation);

// build_commands.cpp
int record_build(const Invocation& invocation);
int triage_build(const Invocation& invocation);
int show_builds(const Invocation& invocation);
int show_case_history(const Invocation& invocation);

// farm_commands.cpp
int list_agents(const Invocation& invocation);
int drain_agent(const Invocation& invocation);
int resume_agent(const Invocation& invocation);
int list_tokens(const Invocation& invocation);
int create_token(const Invocation& invocation);
int revoke_token(const Invocation& invocation);
int back_up(const Invocation& invocation);

// target_commands.cpp
int list_targets(const Invocation& invocation);
int show_target(const Invocation& invocation);
int put_target(const Invocation& invocation);
int delete_target(const Invocation& invocation);

}  // namespace grinder
