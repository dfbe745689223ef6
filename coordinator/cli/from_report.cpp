// `grinder run --from-report`: from a red build to a grind for each case that failed in it.

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "coordinator/cli/commands.hpp"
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

struct FailedCase {
  std::string full_name;
  std::string suite;
  std::string name;
};

Report report_in(const std::string& path) {
  std::string bytes;
  try {
    bytes = read_file(path, max_report_bytes + 1);
  } catch (const std::system_error& error) {
    throw BadInput("--from-report", error.what());
  }
  if (bytes.size() > max_report_bytes) throw BadInput("--from-report", "the limit for a report is 256 MiB");
  return read_report(bytes);
}

// A case that passed only on a retry is the flakiest kind.
std::vector<FailedCase> failed_cases(const std::string& path) {
  const Report report = report_in(path);
  std::vector<FailedCase> cases;
  std::set<std::string> seen;
  for (const TestCase& test : report.cases) {
    if (test.result != CaseResult::failed && test.result != CaseResult::retried) continue;
    if (seen.insert(qualified_name(report, test)).second)
      cases.push_back({qualified_name(report, test), test.suite, test.name});
  }
  if (report.left_out.at(static_cast<size_t>(CaseResult::failed)) > 0)
    tell(printable("Warning: " + path + " has so many cases that some of its last failures are left out"));
  if (report.flaw == Flaw::none) return cases;
  // Starting nothing would exit 0, and say that all is well.
  if (cases.empty()) throw BadInput("--from-report", path + " " + report.problem + ", and names no case that failed");
  tell(printable("Warning: " + path + " " + report.problem + ", so more cases may have failed"));
  return cases;
}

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

Json request_for(const FailedCase& test, const std::string& key, const Json& request) {
  Json parameters = Json::object({{"CASE", test.full_name}, {"CASE_SUITE", test.suite}, {"CASE_NAME", test.name}});
  if (key != "CASE_SUITE" && key != "CASE_NAME") parameters.set(key, test.full_name);
  const std::string& name = (request["name"].is_null() ? request["target"] : request["name"]).text();
  return with_changes(
      request, Json::object({{"name", shortened(name + ": " + test.full_name, 1000)}, {"parameters", parameters}}));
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
  std::vector<FailedCase> cases = failed_cases(invocation.setting("from-report"));
  if (cases.empty()) tell("No case failed in the report, so there is nothing to grind.");
  if (std::ssize(cases) > most)
    tell(fmt::format("Warning: {} failed, and only the first {} are ground; see --max-cases",
                     count_of(std::ssize(cases), "case"), most));
  cases.resize(std::min(std::ssize(cases), most));

  Session session(invocation.connection);
  Json request = without_local_paths(invocation.changes, session);
  const std::string key =
      case_parameter(invocation, session.get("/targets/" + wire::percent_encoded(request["target"].text())));
  std::optional<PrivateAgent> agent;
  const std::string query = session.local() != nullptr && !cases.empty()
                                ? start_private_agent(agent, session, Json(request), request, false)
                                : "";
  catch_interrupts();
  Json::Array grinds;
  for (const FailedCase& test : cases) {
    if (was_interrupted()) break;
    grinds.push_back(session.post("/grinds" + query, request_for(test, key, request)));
    tell(printable(fmt::format("Grind {}: {}", grinds.back()["id"].integer(), test.full_name)));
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
