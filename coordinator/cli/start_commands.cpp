#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "coordinator/cli/commands.hpp"
#include "coordinator/cli/request.hpp"
#include "coordinator/io/subprocess.hpp"
#include "coordinator/store/disk_space.hpp"
#include "coordinator/text/grind_text.hpp"
#include "schema/archive/archive.hpp"
#include "schema/base/error.hpp"
#include "schema/base/startup.hpp"
#include "schema/model/spec.hpp"
#include "schema/model/spec_changes.hpp"
#include "schema/model/spec_fields.hpp"
#include "schema/wire/http.hpp"

namespace grinder {
namespace {

void announce(Session& session, const Json& grind, const Invocation& invocation) {
  const int64_t id = grind["id"].integer();
  if (invocation.command == "rerun") {
    const std::string changes = changes_text(grind);
    std::fputs(fmt::format("Grind {} repeats grind {}{}\n{}", id, invocation.grind,
                           changes.empty() ? "." : ", except:", changes)
                   .c_str(),
               stderr);
  }
  if (const Json& search = grind["spec"]["search"]; invocation.command == "verify") {
    const int64_t needed = search["needed_runs"].integer();
    const bool has_control = !grind["spec"]["control"].is_null();
    tell(printable(fmt::format(
        "Grind {} verifies grind {}. The baseline failed {} of {} on {}. That demands {}{}{}.", id,
        search["baseline"].integer(), search["failures"].integer(), search["runs"].integer(),
        shortened(grind["spec"]["on"].text(), 200), count_of(needed, "clean run"),
        has_control ? fmt::format(" and {} failures of the old build beside them", pairs_for_a_fix) : "",
        needed > grind["spec"]["runs"].integer() ? ", more than the budget, so it cannot end as fixed" : "")));
    // Every verification sets these, and the sentence above has said how.
    Json::Array changes = grind["changes"].items();
    std::erase_if(changes, [](const Json& change) {
      const std::string& field = change["field"].text();
      return field == "spread" || field == "stop" || field == "runs" || field == "on" || field == "seed" ||
             field == "tree";
    });
    std::fputs(changes_text(Json::object({{"changes", changes}})).c_str(), stderr);
  }
  if (!invocation.detach) {
    if (session.local() == nullptr) tell(fmt::format("{} {}: {}", noun_of(grind), id, printable(grind["url"].text())));
    for (const Json& warning : is_inquiry(grind) ? Json::Array() : grind["warnings"].items()) {
      if (warning != grind["waiting"]) tell("Warning: " + printable(warning.text()));
    }
    return;
  }
  for (const Json& warning : grind["warnings"].items())
    tell((warning == grind["waiting"] ? "Waiting: " : "Warning: ") + printable(warning.text()));
  print(invocation.json ? grind.dump_pretty() + "\n"
                        : fmt::format("{2} {0} accepted. Follow it with: grinder wait {0}{1}\n", id,
                                      session.connection_arguments(), noun_of(grind)));
}

// A detached local grind needs a process to keep its agent and coordinator. That is the child, which returns from
// here with the pipe on which to say that the grind is accepted. The parent exits.
Fd continue_in_background() {
  Pipe accepted = make_pipe();
  const pid_t child = fork();
  if (child < 0) throw_errno("cannot detach");
  if (child == 0) {
    setsid();
    return std::move(accepted.write);
  }
  accepted.write = Fd();
  _exit(read_up_to(accepted.read, 1).empty() ? wait_for(child) : 0);
}

void leave_terminal(const Fd& accepted) {
  const Fd nowhere = open_file("/dev/null", O_RDWR);
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) dup2(nowhere.get(), stream);
  write_all(accepted.get(), "y");
}

// A hunt can be verified, and is then as its recipe was.
Json origin_of_command(Session& session, const Invocation& invocation) {
  Json origin = get_numbered(session, invocation.grind);
  if (!is_inquiry(origin) || (invocation.command == "verify" && origin["kind"].text() == "hunt")) return origin;
  const Json& recipe = origin["recipe"]["id"];
  throw BadInput("", fmt::format("{} is a {}, not a grind", invocation.grind, origin["kind"].text()) +
                         (recipe.is_null() ? "" : fmt::format(". Its recipe is grind {}", recipe.integer())));
}

}  // namespace

int start_grind(const Invocation& invocation) {
  if (invocation.has("from-report")) return start_from_report(invocation);
  if (invocation.has("max-cases") || invocation.has("case-parameter"))
    throw BadInput("", "--max-cases and --case-parameter go with --from-report");
  const bool has_origin = invocation.has_grind;
  const bool is_hunt = invocation.command == "hunt";
  const Json file = invocation.spec_file.empty() ? Json::object() : read_json(invocation.spec_file, "--spec");
  if (!has_origin && invocation.spec_file.empty() && invocation.changes["command"].is_null() &&
      invocation.changes["target"].is_null()) {
    throw BadInput("", std::string("give the test's command after --, as in: grinder ") +
                           (is_hunt ? "hunt" : "run -n 200") + " -- ./test");
  }
  const Fd accepted = invocation.detach && is_local(invocation.connection) ? continue_in_background() : Fd();
  Session session(invocation.connection);
  // Its agent could not even join.
  if (session.local() != nullptr && has_full_disk(session.local()->directory()))
    throw std::runtime_error(full_disk_text(session.local()->directory()) +
                             ". Make room, or give another directory with --data");
  const Json origin = has_origin ? origin_of_command(session, invocation) : Json();
  const Json& old_spec = origin["spec"];
  Json request = invocation.changes;
  if (!is_hunt) add_search(request, invocation, old_spec);
  const Json& unset = request["unset"];
  const bool forgets_exclusions = std::count(unset.items().begin(), unset.items().end(), Json("exclude")) > 0;
  request = without_local_paths(request, session, forgets_exclusions ? Json() : has_origin ? old_spec : file);
  if (!has_origin) request = first_request(file, request, session);

  std::string path = is_hunt ? "/hunts" : has_origin ? path_of(origin) + "/" + invocation.command : "/grinds";
  std::optional<PrivateAgent> agent;
  if (session.local() != nullptr) {
    Json changes = request;
    for (const char* field : {"variant", "group", "parameters", "search", "below", "no_control"}) changes.erase(field);
    const Json spec = has_origin ? rerun_of(old_spec, changes) : request;
    path += start_private_agent(agent, session, spec, request, invocation.detach);
  }
  if (is_hunt) add_hunt(request, invocation, has_origin ? old_spec : request);
  catch_interrupts();
  const Json grind = session.post(path, request);
  announce(session, grind, invocation);
  if (invocation.detach && !accepted) return 0;
  if (accepted) leave_terminal(accepted);
  return follow(session, grind, invocation, true);
}

}  // namespace grinder
