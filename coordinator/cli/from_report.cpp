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
#include "schema/reports/runner_calls.hpp"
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

// As far as its text shows. A script that it runs may still read the variable.
bool ignores_case(const Json& target, const Json& request, const std::string& key) {
  const auto mentions_case = [](const Json& json) { return json.dump().find("CASE") != std::string::npos; };
  return key == "CASE" && !mentions_case(target["spec"]) && !mentions_case(target["parameters"]) &&
         request["case"].is_null();
}

bool has_known_cases(const Json& spec) {
  const std::vector<RunnerCall> calls = find_runner_calls(spec["command"].texts()).calls;
  return !spec["reports"].items().empty() ||
         std::any_of(calls.begin(), calls.end(), [](const RunnerCall& call) { return call.kind != RunnerKind::other; });
}

Json request_for(const FailedTest& test, Json request, bool judges_by_case) {
  if (judges_by_case) request.set("case", test.name);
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
  const std::string key = case_parameter(invocation, target);
  const bool runs_whole_suite = ignores_case(target, request, key);
  const bool judges_by_case = runs_whole_suite && (has_known_cases(target["spec"]) || has_known_cases(request));
  auto [cases, warnings] = read_red_build(report, path, target, key, request["parameters"], judges_by_case);
  if (runs_whole_suite && !judges_by_case && !cases.empty())
    warnings.emplace_back(
        "the target does not mention CASE. Unless its test reads that variable, each verdict is about the whole test, "
        "and not about one case");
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
    grinds.push_back(session.post("/grinds" + query, request_for(test, request, judges_by_case)));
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
