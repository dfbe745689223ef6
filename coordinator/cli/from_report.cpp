// `grinder run --from-report`: from a red build to a grind for each case that failed in it.

#include <fmt/core.h>

#include <algorithm>

#include "coordinator/cli/commands.hpp"
#include "coordinator/cli/red_build.hpp"
#include "coordinator/cli/request.hpp"
#include "coordinator/text/terminal.hpp"
#include "schema/base/error.hpp"
#include "schema/base/startup.hpp"
#include "schema/model/spec_changes.hpp"
#include "schema/model/spec_fields.hpp"
#include "schema/reports/report.hpp"
#include "schema/wire/http.hpp"

namespace grinder {
namespace {

std::string case_parameter(const Invocation& invocation, const Json& target) {
  std::string key =
      invocation.has("case-parameter") ? invocation.setting("case-parameter") : target["case_parameter"].text();
  Strings own;
  for (const Json& field : target["form"].items()) {
    if (!field["standard"].flag()) own.push_back(field["name"].text());
  }
  if (key.empty())
    return own.size() == 1 && !own[0].starts_with("CASE_") && target["spec"].dump().find("CASE") == std::string::npos
               ? own[0]
               : "CASE";
  own.insert(own.end(), {"CASE", "CASE_SUITE", "CASE_NAME"});
  if (std::find(own.begin(), own.end(), key) == own.end())
    throw BadInput("--case-parameter", "the target has no such parameter");
  return key;
}

Json request_for(const FailedTest& test, const Json& request) {
  const std::string& name = (request["name"].is_null() ? request["target"] : request["name"]).text();
  return with_changes(
      request, Json::object({{"name", shortened(name + ": " + test.name, 1000)}, {"parameters", test.parameters}}));
}

// No verdict is worse than a failure, as FAILURE is worse than UNSTABLE in Jenkins.
int worst_exit_code(const Json::Array& grinds) {
  int worst = 0;
  for (const Json& grind : grinds) worst = std::max(worst, exit_code_of(grind));
  return worst;
}

}  // namespace

int start_from_report(const Invocation& invocation) {
  const int64_t most = invocation.has("max-cases") ? to_integer(invocation.setting("max-cases")).value_or(0) : 10;
  if (most < 1 || most > 1000) throw BadInput("--max-cases", "expected a number from 1 to 1,000");
  if (invocation.changes["target"].is_null() || !invocation.spec_file.empty())
    throw BadInput("--from-report", "it needs --target, and takes no --spec");
  if (invocation.detach && is_local(invocation.connection))
    throw BadInput("--detach", "with --from-report it needs a server");
  const std::string path = invocation.setting("from-report");
  const std::string report = read_option_file(invocation, "from-report", max_report_bytes);

  Session session(invocation.connection);
  Json request = without_local_paths(invocation.changes, session);
  const Json target = session.get("/targets/" + wire::percent_encoded(request["target"].text()));
  auto [cases, warnings] =
      read_red_build(report, path, target, case_parameter(invocation, target), request["parameters"]);
  for (const std::string& warning : warnings) tell(printable("Warning: " + warning));
  if (cases.empty()) tell("No case failed in the report, so there is nothing to grind.");
  if (std::ssize(cases) > most)
    tell(fmt::format("Warning: {} failed, and only the first {} are ground; see --max-cases",
                     count_of(std::ssize(cases), "case"), most));
  cases.resize(std::min(std::ssize(cases), most));

  std::optional<PrivateAgent> agent;
  const std::string query = session.local() != nullptr && !cases.empty()
                                ? start_private_agent(agent, session, Json(request), request, false)
                                : "";
  catch_interrupts();
  Json::Array grinds;
  for (const FailedTest& test : cases) {
    if (was_interrupted()) break;
    grinds.push_back(session.post("/grinds" + query, request_for(test, request)));
    tell(printable(fmt::format("Grind {}: {}", grinds.back()["id"].integer(), test.name)));
  }
  for (Json& grind : grinds) {
    if (invocation.detach) break;
    grind = await_end(session, grind, true);
    if (invocation.json) continue;
    print_grind(session, grind, invocation);
    print("\n");
  }
  if (invocation.json) print(Json::object({{"items", grinds}}).dump_pretty() + "\n");
  return was_interrupted() ? exit_interrupted : invocation.detach ? 0 : worst_exit_code(grinds);
}

}  // namespace grinder
