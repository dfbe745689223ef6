#include <unistd.h>

#include "coordinator/cli/build_options.hpp"
#include "coordinator/cli/commands.hpp"
#include "coordinator/cli/request.hpp"
#include "coordinator/text/build_text.hpp"
#include "schema/base/error.hpp"

namespace grinder {
namespace {

int print_as(const Invocation& invocation, const Json& json, std::string (*text_for)(const Json&, const Style&)) {
  print(invocation.json ? json.dump_pretty() + "\n" : text_for(json, Style::for_stream(STDOUT_FILENO)));
  return 0;
}

}  // namespace

int record_build(const Invocation& invocation) {
  const CiJob job = current_ci_job();
  const bool is_partial = invocation.has("partial");
  Json request = build_fields(invocation, job);
  request.set("reports", reports_at(invocation.reports, is_partial)).set("partial", is_partial);
  Session session(invocation.connection);
  if (session.local() != nullptr && !job.system.empty() && !invocation.connection.local)
    tell("Warning: GRINDER_SERVER is not set, so the build is stored on this machine alone.");
  const Json build = session.post("/builds", request);
  if (build["repeated"].flag()) {
    tell("These results were recorded before, and count once.");
  } else if (const int64_t count = build["repeated_reports"].integer()) {
    tell("Left out as recorded before: " + count_of(count, "report") + ".");
  }
  print_as(invocation, build, build_text);
  if (!invocation.json && session.local() == nullptr) print(printable(build["page"].text()) + "\n");
  return 0;
}

int triage_build(const Invocation& invocation) {
  const CiJob job = current_ci_job();
  if (invocation.has("markdown") && invocation.json) throw BadInput("--markdown", "it does not go with --json");
  if (invocation.detach && is_local(invocation.connection))
    throw BadInput("--detach", "a triage needs a server for that");
  if (!invocation.has("base") && job.target_branch.empty())
    throw BadInput("--base", "it is missing; name the branch or commit that the change starts from");
  if (invocation.changes["command"].is_null() && invocation.changes["target"].is_null())
    throw BadInput("", "give the command that runs the tests after --, or a saved one with --target");
  const std::optional<int64_t> exit_code = to_integer(invocation.setting("exit-code"));
  if (invocation.has("exit-code") && !exit_code) throw BadInput("--exit-code", "expected a number");
  const Json build = build_fields(invocation, job).set("reports", reports_at(invocation.reports, true));

  Session session(invocation.connection);
  Json request = without_local_paths(invocation.changes, session);
  std::optional<PrivateAgent> agent;
  const std::string query =
      session.local() != nullptr ? start_private_agent(agent, session, Json(request), request, false) : "";
  if (request["git"].is_null() && request["target"].is_null()) request.set("repository", enclosing_repository());
  request.set("base", invocation.has("base") ? invocation.setting("base") : "origin/" + job.target_branch);
  request.set("build", build).set("exit_code", exit_code);
  catch_interrupts();
  const Json triage = session.post("/triages" + query, request);
  if (session.local() == nullptr) tell(printable("Triage " + triage["id"].dump() + ": " + triage["url"].text()));
  if (!invocation.detach) return follow(session, triage, invocation, true);
  if (invocation.json) print(triage.dump_pretty() + "\n");
  return 0;
}

int show_builds(const Invocation& invocation) {
  Session session(invocation.connection);
  if (invocation.has_grind)
    return print_as(invocation, session.get("/builds/" + std::to_string(invocation.grind)), build_text);
  if (invocation.has("cases")) {
    const std::string query = whole_query_from(invocation, {"project", "days", "limit"});
    return print_as(invocation, session.get("/projects/cases" + query), red_cases_text);
  }
  const std::string query =
      whole_query_from(invocation, {"project", "branch", "change", "commit", "red", "limit", "cursor"});
  return print_as(invocation, session.get("/builds" + query), build_list_text);
}

int show_case_history(const Invocation& invocation) {
  if (!invocation.name.empty()) throw BadInput("--project", "it takes the place of a grind's name");
  if (!invocation.has("case")) throw BadInput("--project", "it needs --case; grinder builds --cases lists some");
  if (!query_from(invocation, {"runs", "outcome", "agent", "label", "signature", "day", "cursor"}).empty())
    throw BadInput("--project", "it takes neither --runs nor its filters");
  const std::string query = whole_query_from(invocation, {"project", "case"});
  return print_as(invocation, Session(invocation.connection).get("/projects/history" + query), case_history_text);
}

}  // namespace grinder
