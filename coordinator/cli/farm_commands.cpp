#include <fmt/core.h>
#include <unistd.h>

#include "coordinator/cli/commands.hpp"
#include "coordinator/cli/part_file.hpp"
#include "coordinator/store/sqlite_storage.hpp"
#include "coordinator/text/grind_text.hpp"
#include "schema/base/error.hpp"
#include "schema/model/label_expression.hpp"
#include "schema/wire/http.hpp"

namespace grinder {
namespace {

int print_either(const Invocation& invocation, const Json& json, const std::string& text) {
  print(invocation.json ? json.dump_pretty() + "\n" : text);
  return 0;
}

std::string reasons_of(const Json& agent) {
  const std::string name = printable(agent["name"].text());
  std::string text;
  if (const Json& offline = agent["offline"]; !offline.is_null())
    text += fmt::format("{} is offline since {} UTC: {}\n", name, minute_of(offline["since"].text()),
                        printable(offline["reason"].text()));
  if (agent["state"].text() == "benched")
    text += fmt::format("{} takes no runs: {}\n", name, printable(agent["reason"].text()));
  for (const Json& bench : agent["benched_in"].items()) {
    text += fmt::format("{} is benched in grind {} ({}){}\n", name, bench["grind"].integer(),
                        printable(bench["variant"].text()),
                        bench["reason"].is_null() ? "" : ": " + printable(bench["reason"].text()));
  }
  return text;
}

std::string agent_table(const Json::Array& agents) {
  const Style style = Style::for_stream(STDOUT_FILENO);
  std::vector<Strings> rows = {{"Agent", "State", "Busy", "Labels"}};
  std::string reasons;
  for (const Json& agent : agents) {
    // An older coordinator gives no status.
    const std::string& state = agent[agent["status"].is_null() ? "state" : "status"].text();
    Strings labels;
    for (const Json& label : agent["labels"].items()) labels.push_back(quote_label(label.text()));
    rows.push_back({printable(agent["name"].text()), state == "online" ? style.good(state) : style.doubtful(state),
                    fmt::format("{} of {}", agent["running"].integer(), agent["slots"].integer()),
                    printable(join(labels, " "))});
    reasons += reasons_of(agent);
  }
  return table(rows, "llrl", style) + reasons;
}

std::string agent_path(const Invocation& invocation) {
  return "/agents/" + wire::percent_encoded(invocation.name);
}

// With no server set, a command falls back on a local data directory, whose tokens no other coordinator accepts.
const ConnectionOptions& connection_for_tokens(const Invocation& invocation) {
  const ConnectionOptions& options = invocation.connection;
  if (!is_local(options)) return options;
  const std::string directory = data_directory(options.data);
  const bool is_used = path_exists(database_path(directory));
  if (!is_used && options.data.empty() && from_environment("GRINDER_DATA").empty())
    throw BadInput("", fmt::format("no server is set, and no coordinator has used {}. Name your coordinator with "
                                   "--server URL and --token-file FILE, or its directory with --data DIR",
                                   directory));
  if (!is_used) {
    tell(fmt::format("Warning: no coordinator has used {} before, and its tokens work with no other directory.",
                     directory));
  } else if (options.data.empty()) {
    tell(fmt::format("No server is set, so this is about the tokens of {}, which work with no other directory.",
                     directory));
  }
  return options;
}

}  // namespace

int list_agents(const Invocation& invocation) {
  const Json page = Session(invocation.connection).get("/agents?on=" + wire::percent_encoded(invocation.setting("on")));
  const char* none = invocation.has("on")
                         ? "No agent matches.\n"
                         : "No agent has joined. Start one with: grinder-agent --server URL --token-file FILE\n";
  return print_either(invocation, page, page["items"].items().empty() ? none : agent_table(page["items"].items()));
}

int drain_agent(const Invocation& invocation) {
  Session session(invocation.connection);
  Json agent = session.post(agent_path(invocation) + "/drain", Json::object());
  session.outlast_restarts([](const std::string& /*problem*/) {});
  // An agent that is out of touch shows no runs, but may well have some.
  const bool was_connected = agent["state"].text() != "offline";
  const Seconds patience_with_absence = 30;
  for (Seconds last_seen = steady_now(); invocation.has("wait") && was_connected; sleep_for(0.2)) {
    const Json page = session.get("/agents?on=" + wire::percent_encoded(quote_label(invocation.name)));
    bool is_working = false;
    for (const Json& item : page["items"].items()) {
      if (item["name"].text() != invocation.name) continue;
      agent = item;
      if (!agent["drained"].flag()) throw std::runtime_error(invocation.name + " has been resumed");
      if (agent["state"].text() != "offline") last_seen = steady_now();
      is_working = is_working || agent["running"].integer() > 0 ||
                   (agent["state"].text() == "offline" && steady_now() - last_seen < patience_with_absence);
    }
    if (!is_working) break;
  }
  return print_either(invocation, agent, agent_table({agent}));
}

int resume_agent(const Invocation& invocation) {
  const Json agent = Session(invocation.connection).post(agent_path(invocation) + "/resume", Json::object());
  return print_either(invocation, agent, agent_table({agent}));
}

int list_tokens(const Invocation& invocation) {
  const Json page = Session(connection_for_tokens(invocation)).get("/tokens");
  std::vector<Strings> rows = {{"Token", "Role", "Bound to", "Created (UTC)", ""}};
  for (const Json& token : page["items"].items()) {
    const std::string end = token["revoked"].flag()         ? "revoked"
                            : token["expires_at"].is_null() ? ""
                                                            : "until " + token["expires_at"].text();
    const std::string bound =
        token["project"].is_null()
            ? token["agent"].text()
            : token["project"].text() + (token["main_branch"].flag() ? ", with its main branch" : "");
    rows.push_back({printable(token["name"].text()), token["role"].text(), printable(bound),
                    token["created_at"].text().substr(0, 10), end});
  }
  return print_either(invocation, page, table(rows, "lllll", Style::for_stream(STDOUT_FILENO)));
}

int create_token(const Invocation& invocation) {
  Json request = Json::object({{"name", invocation.name}, {"role", invocation.setting("role")}});
  if (invocation.has("agent")) request.set("agent", invocation.setting("agent"));
  if (invocation.has("project")) request.set("project", invocation.setting("project"));
  if (invocation.has("main-branch")) request.set("main_branch", true);
  if (invocation.has("expires")) request.set("expires_in", invocation.setting("expires"));
  const Json token = Session(connection_for_tokens(invocation)).post("/tokens", request);
  return print_either(invocation, token, token["token"].text() + "\n");
}

int revoke_token(const Invocation& invocation) {
  Session(connection_for_tokens(invocation)).remove("/tokens/" + wire::percent_encoded(invocation.name));
  return print_either(invocation, Json::object({{"revoked", invocation.name}}), "Revoked.\n");
}

int back_up(const Invocation& invocation) {
  const std::string path = absolute_path(invocation.name);
  if (path_exists(path)) throw BadInput("", invocation.name + " exists already, and a backup replaces nothing");
  if (access(parent_of(path).c_str(), W_OK) != 0) throw BadInput("", "cannot write in " + parent_of(path));
  Session session(invocation.connection);
  PartFile backup(path);
  const Fd& file = backup.file();
  session.stream("/backup", [&](std::string_view bytes) { write_all(file.get(), bytes); }, "POST");
  backup.finish();
  return print_either(invocation, Json::object({{"file", path}, {"bytes", size_of(file)}}),
                      fmt::format("Wrote {} bytes to {}\n", with_commas(size_of(file)), printable(invocation.name)));
}

}  // namespace grinder
