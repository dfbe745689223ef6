#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "coordinator/cli/commands.hpp"
#include "coordinator/cli/grind_text.hpp"
#include "coordinator/fetch/subprocess.hpp"
#include "schema/archive/archive.hpp"
#include "schema/base/error.hpp"
#include "schema/base/startup.hpp"
#include "schema/model/spec.hpp"
#include "schema/model/spec_fields.hpp"
#include "schema/wire/http.hpp"

namespace grinder {
namespace {

Json read_spec(const std::string& file) {
  const std::string name = file == "-" ? "standard input" : file;
  try {
    const std::string text =
        file == "-" ? read_up_to(Fd(dup(STDIN_FILENO)), max_spec_bytes + 1) : read_file(file, max_spec_bytes + 1);
    if (text.size() > max_spec_bytes) throw BadInput("", "the limit for a spec is 1 MiB");
    Json spec = Json::parse(text);
    if (spec.as<Json::Object>() == nullptr) Field(spec).expected("a JSON object");
    return spec;
  } catch (const BadInput& error) {
    throw BadInput(name, error.what());
  } catch (const std::system_error& error) {
    throw BadInput("--spec", error.what());
  }
}

std::string ship(Session& session, const std::string& path) {
  const TemporaryDirectory scratch;
  const std::string archive = scratch.path() + "/ship.tar.zst";
  try {
    if (access(path.c_str(), R_OK) != 0) throw_errno("cannot read " + path);
    std::vector<TreeEntry> entries = is_directory(path)
                                         ? entries_under(absolute_path(path))
                                         : std::vector<TreeEntry>{{base_name(path), absolute_path(path)}};
    // grinder's own files may lie inside the tree, and the data directory holds tokens.
    for (const std::string& own :
         {scratch.path(), session.local() != nullptr ? session.local()->directory() : scratch.path()}) {
      std::erase_if(entries,
                    [&](const TreeEntry& entry) { return entry.path == own || entry.path.starts_with(own + "/"); });
    }
    pack(entries, archive);
  } catch (const std::runtime_error& error) {
    throw BadInput("--ship", error.what());
  }
  if (size_of(open_file(archive, O_RDONLY)) > max_upload_bytes)
    throw BadInput("--ship", "the limit for an upload is 16 GiB");
  return std::string(blob_prefix) + session.upload(archive);
}

// Paths mean something only here, so they are turned into what means the same to the coordinator.
Json without_local_paths(Json fields, Session& session) {
  if (fields.as<Json::Object>() == nullptr) return fields;
  const std::string shipped = fields["ship"].text();
  if (!shipped.empty() && !shipped.starts_with(blob_prefix)) {
    fields.set("ship", ship(session, shipped)).set("shipped_from", absolute_path(shipped));
  }
  const auto pinned_down = [](const Json& value) {
    return path_exists(value.text()) ? Json(absolute_path(value.text())) : value;
  };
  if (!fields["git"].is_null()) fields.set("git", pinned_down(fields["git"]));
  if (session.local() != nullptr && !fields["dir"].text().empty())
    fields.set("dir", absolute_path(fields["dir"].text()));
  Json downloads;
  for (const auto& [name, url] : fields["downloads"].members()) downloads.set(name, pinned_down(url));
  if (!downloads.is_null()) fields.set("downloads", downloads);
  Json variants;
  for (const Json& variant : fields["variants"].items()) variants.push(without_local_paths(variant, session));
  if (!variants.is_null()) fields.set("variants", variants);
  return fields;
}

// The agent gets slots for the widest variant. The others are then held to the cores, in `request`.
int slots_for(const Json& spec, Json& request) {
  const int64_t inherited =
      spec["parallel"].is_null() ? std::min(usable_cores(), max_slots) : spec["parallel"].integer();
  int64_t slots = inherited;
  for (const Json& variant : spec["variants"].items()) slots = std::max(slots, variant["parallel"].integer());
  if (slots > inherited && request["variant"].is_null()) request.set("parallel", inherited);
  return static_cast<int>(slots);
}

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
    tell(printable(fmt::format(
        "Grind {} verifies grind {}. The baseline failed {} of {} on {}. That demands {}{}.", id,
        search["baseline"].integer(), search["failures"].integer(), search["runs"].integer(),
        grind["spec"]["on"].text(), count_of(needed, "clean run"),
        needed > grind["spec"]["runs"].integer() ? ", more than the budget, so it cannot end as fixed" : "")));
    std::fputs(changes_text(grind).c_str(), stderr);
  }
  if (!invocation.detach) {
    if (session.local() == nullptr) tell(fmt::format("Grind {}: {}", id, printable(grind["url"].text())));
    for (const Json& warning : grind["warnings"].items()) {
      if (warning != grind["waiting"]) tell("Warning: " + printable(warning.text()));
    }
    return;
  }
  for (const Json& warning : grind["warnings"].items())
    tell((warning == grind["waiting"] ? "Waiting: " : "Warning: ") + printable(warning.text()));
  print(invocation.json ? grind.dump_pretty() + "\n"
                        : fmt::format("Grind {0} accepted. Follow it with: grinder wait {0}{1}\n", id,
                                      session.connection_arguments()));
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

}  // namespace

int start_grind(const Invocation& invocation) {
  const bool is_rerun = invocation.command == "rerun" || invocation.command == "verify";
  const Json file = invocation.spec_file.empty() ? Json::object() : read_spec(invocation.spec_file);
  if (!is_rerun && invocation.spec_file.empty() && invocation.changes["command"].is_null()) {
    throw BadInput("", "give the test's command after --, as in: grinder run -n 200 -- ./test");
  }
  const Fd accepted = invocation.detach && is_local(invocation.connection) ? continue_in_background() : Fd();
  Session session(invocation.connection);
  const Json old_spec = is_rerun ? session.get(grind_path(invocation.grind))["spec"] : Json();
  Json request = invocation.changes;
  add_search(request, invocation, old_spec);
  request = without_local_paths(request, session);
  if (!is_rerun) {
    request = with_changes(checked_fields(without_local_paths(file, session)), checked_fields(request));
    parse_spec(request);
  }

  std::string path = is_rerun ? grind_path(invocation.grind) + "/" + invocation.command : "/grinds";
  std::optional<PrivateAgent> agent;
  if (session.local() != nullptr) {
    Json changes = request;
    for (const char* field : {"variant", "group"}) changes.erase(field);
    const Json spec = is_rerun ? rerun_of(old_spec, changes) : request;
    agent.emplace(*session.local(), slots_for(spec, request), invocation.detach);
    path += "?local_agent=" + agent->key() + "&local_dir=" + wire::percent_encoded(absolute_path("."));
  }
  catch_interrupts();
  const Json grind = session.post(path, request);
  announce(session, grind, invocation);
  if (invocation.detach && !accepted) return 0;
  if (accepted) leave_terminal(accepted);
  return follow(session, grind, invocation, true);
}

}  // namespace grinder
