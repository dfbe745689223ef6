#include <fmt/core.h>
#include <unistd.h>

#include "coordinator/cli/commands.hpp"
#include "coordinator/cli/request.hpp"
#include "coordinator/text/terminal.hpp"
#include "schema/base/error.hpp"
#include "schema/model/spec_changes.hpp"
#include "schema/model/spec_fields.hpp"
#include "schema/wire/http.hpp"

namespace grinder {
namespace {

std::string target_path(const Invocation& invocation) {
  if (invocation.name.empty() || invocation.name.starts_with('.'))
    throw BadInput("NAME", "a target's name is not empty, and does not start with a dot");
  return "/targets/" + wire::percent_encoded(invocation.name);
}

Json definition_from(const Invocation& invocation, Session& session) {
  Json definition = invocation.has("file") ? read_json(invocation.setting("file"), "--file") : Json::object();
  if (!invocation.spec_file.empty()) definition.set("spec", read_json(invocation.spec_file, "--spec"));
  if (!definition["spec"].is_null()) Field(definition)["spec"].members();
  Json spec =
      with_changes(without_local_paths(definition["spec"].is_null() ? Json::object() : definition["spec"], session),
                   without_local_paths(invocation.changes, session));
  if (!spec["parameters"].is_null())
    definition = with_changes(definition, Json::object({{"parameters", spec["parameters"]}}));
  spec.erase("parameters");
  definition.set("spec", spec);
  if (invocation.has("description")) definition.set("description", invocation.setting("description"));
  if (invocation.has("gate")) definition.set("gate", true);
  if (invocation.has("case-parameter")) definition.set("case_parameter", invocation.setting("case-parameter"));
  if (!invocation.triage_refs.empty()) definition.set("triage_refs", invocation.triage_refs);
  return definition;
}

}  // namespace

int list_targets(const Invocation& invocation) {
  const Json page = Session(invocation.connection).get("/targets");
  std::vector<Strings> rows = {{"Target", "Parameters", ""}};
  for (const Json& target : page["items"].items()) {
    Strings names;
    for (const auto& [name, value] : target["parameters"].members()) names.push_back(name);
    rows.push_back({printable(target["name"].text()), printable(list_some(names, 5)),
                    shortened(printable(target["description"].text()), 70)});
  }
  print(invocation.json    ? page.dump_pretty() + "\n"
        : rows.size() == 1 ? "No targets. Save one with: grinder target put NAME [OPTIONS] -- COMMAND\n"
                           : table(rows, "lll", Style::for_stream(STDOUT_FILENO)));
  return 0;
}

int show_target(const Invocation& invocation) {
  Json target = Session(invocation.connection).get(target_path(invocation));
  if (!invocation.json) target.erase("form");
  print(target.dump_pretty() + "\n");
  return 0;
}

int put_target(const Invocation& invocation) {
  Session session(invocation.connection);
  const Json target =
      session.put(target_path(invocation), definition_from(invocation, session), invocation.setting("revision"));
  for (const std::string& warning : target["warnings"].texts()) tell("Warning: " + printable(warning));
  print(invocation.json ? target.dump_pretty() + "\n"
                        : fmt::format("Saved. Start it with: grinder run --target {}{}\n", invocation.name,
                                      session.connection_arguments()));
  return 0;
}

int delete_target(const Invocation& invocation) {
  Session(invocation.connection).remove(target_path(invocation), invocation.setting("revision"));
  print(invocation.json ? Json::object({{"deleted", invocation.name}}).dump_pretty() + "\n" : "Deleted.\n");
  return 0;
}

}  // namespace grinder
