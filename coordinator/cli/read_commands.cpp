#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include "coordinator/cli/commands.hpp"
#include "coordinator/io/subprocess.hpp"
#include "coordinator/text/grind_text.hpp"
#include "coordinator/text/history_text.hpp"
#include "coordinator/text/markdown.hpp"
#include "schema/archive/archive.hpp"
#include "schema/base/error.hpp"
#include "schema/model/duration.hpp"
#include "schema/model/label_expression.hpp"
#include "schema/wire/http.hpp"

namespace grinder {
namespace {

std::string run_path(const Invocation& invocation) {
  return fmt::format("{}/runs/{}", grind_path(invocation.grind), invocation.run);
}

void for_each_page(Session& session, const std::string& path, const std::function<void(const Json::Array&)>& action) {
  for (Json page = session.get(path);;
       page = session.get(path + "&cursor=" + wire::percent_encoded(page["next_cursor"].text()))) {
    action(page["items"].items());
    if (page["next_cursor"].is_null()) return;
  }
}

void print_run_table(const Json::Array& runs) {
  const Style style = Style::for_stream(STDOUT_FILENO);
  std::vector<Strings> rows = {{"Run", "Variant", "Agent", "Outcome", "Seed", "Time", "CPU", "Memory",
                                !runs.empty() && !runs[0]["value"].is_null() ? "Tried" : "", ""}};
  for (const Json& run : runs) {
    rows.push_back({run["run"].dump(), printable(run["variant"].text()), printable(run["agent"].text()),
                    coloured_verdict(run["outcome"].text(), run["outcome"].text(), style), run["seed"].dump(),
                    format_duration(run["seconds"].number()), format_duration(run["cpu_seconds"].number()),
                    fmt::format("{:.1f} MiB", run["peak_bytes"].number() / (1 << 20)), printable(run["value"].text()),
                    printable(run["reason"].text())});
  }
  print(table(rows, "rlllrrrrll", style));
}

std::string setup_log_path(Session& session, const Invocation& invocation) {
  const Json run = session.get(run_path(invocation));
  const std::string setups = grind_path(invocation.grind) + "/setups";
  Json best;
  // Variants that need the same workspace share one set-up, which is listed under the first to run.
  for_each_page(session, setups + "?limit=1000", [&](const Json::Array& items) {
    for (const Json& setup : items) {
      if (setup["agent"] == run["agent"] &&
          (best.is_null() || (best["variant"] != run["variant"] && setup["variant"] == run["variant"])))
        best = setup;
    }
  });
  if (best.is_null()) throw BadInput("--setup", "that run's agent ran no set-up");
  return fmt::format("{}/{}/log", setups, best["id"].integer());
}

// Pages as one list, as far as all reach, and the cursor for what is older; 0 if nothing is.
std::pair<Json::Array, int64_t> newest_of(const Json::Array& pages) {
  Json::Array items;
  int64_t cursor = 0;
  for (const Json& page : pages) {
    items.insert(items.end(), page["items"].items().begin(), page["items"].items().end());
    cursor = std::max(cursor, to_integer(page["next_cursor"].text()).value_or(0));
  }
  std::erase_if(items, [&](const Json& item) { return item["id"].integer() < cursor; });
  std::sort(items.begin(), items.end(),
            [](const Json& a, const Json& b) { return a["id"].integer() > b["id"].integer(); });
  return {std::move(items), cursor};
}

}  // namespace

std::string query_from(const Invocation& invocation, std::initializer_list<const char*> settings) {
  std::string query;
  for (const char* name : settings) {
    if (invocation.has(name)) query += fmt::format("&{}={}", name, wire::percent_encoded(invocation.setting(name)));
  }
  return query;
}

std::string whole_query_from(const Invocation& invocation, std::initializer_list<const char*> settings) {
  const std::string query = query_from(invocation, settings);
  return query.empty() ? "" : "?" + query.substr(1);
}

int list_grinds(const Invocation& invocation) {
  Session session(invocation.connection);
  const std::string filters = query_from(invocation, {"state", "verdict", "target"});
  const std::string paging = "?limit=20" + query_from(invocation, {"limit", "cursor"});
  if (invocation.has("hunts") && !filters.empty()) throw BadInput("--hunts", "it goes with no filter");
  // A script gets every grind, as it always did. A reader sees a hunt or triage in place of its steps.
  const bool folds_steps = !invocation.json && filters.empty() && !invocation.has("steps") && !invocation.has("hunts");
  const std::optional<Json> hunts = folds_steps ? session.find("/hunts" + paging) : std::nullopt;
  const Json page = session.get(invocation.has("hunts") ? "/hunts" + paging
                                                        : "/grinds" + paging + filters + (hunts ? "&steps=false" : ""));
  if (invocation.json) {
    print(page.dump_pretty() + "\n");
    return 0;
  }
  const auto [items, cursor] =
      newest_of({page, hunts.value_or(Json()), hunts ? session.get("/triages" + paging) : Json()});
  if (items.empty()) {
    print("No grinds. Start one with: grinder run -n 200 -- ./test\n");
    return 0;
  }
  const Style style = Style::for_stream(STDOUT_FILENO);
  std::vector<Strings> rows = {{"ID", "Submitted (UTC)", "State", "Verdict", "Failed", "Name"}};
  for (const Json& grind : items) {
    Strings counts;
    for (const Json& variant : grind["by_variant"].items())
      counts.push_back(fmt::format("{} of {}", variant["failures"].integer(), variant["runs"].integer()));
    const std::string& verdict = is_inquiry(grind) ? grind["finding"].text() : result_word(grind);
    rows.push_back(
        {grind["id"].dump(), minute_of(grind["created_at"].text()), grind["state"].text(),
         coloured_verdict(verdict, verdict, style), list_some(counts, 3),
         (is_inquiry(grind) ? grind["kind"].text() + ": " : "") + shortened(printable(grind["name"].text()), 70)});
  }
  print(table(rows, "rlllrl", style));
  if (cursor > 0)
    print(style.dim(fmt::format("Older ones: grinder list {}--cursor {}", invocation.has("hunts") ? "--hunts " : "",
                                cursor)) +
          "\n");
  return 0;
}

int show_grind(const Invocation& invocation) {
  if (invocation.has("markdown") && (invocation.json || invocation.has("spec")))
    throw BadInput("--markdown", "it goes with neither --json nor --spec");
  Session session(invocation.connection);
  const std::string by_case = whole_query_from(invocation, {"case"});
  const Json grind = get_numbered(session, invocation.grind, by_case);
  if (invocation.has("markdown")) {
    session.stream(path_of(grind) + "/report" + by_case, print);
  } else if (invocation.has("spec")) {
    print(standalone_spec(grind["spec"]).dump_pretty() + "\n");
  } else if (is_inquiry(grind)) {
    print_inquiry(session, grind, invocation, true);
  } else {
    print_grind(session, grind, invocation);
  }
  return 0;
}

int wait_for_grind(const Invocation& invocation) {
  Session session(invocation.connection);
  catch_interrupts();
  return follow(session, get_numbered(session, invocation.grind), invocation, false);
}

int cancel_grind(const Invocation& invocation) {
  Session session(invocation.connection);
  const Json grind = session.post(path_of(get_numbered(session, invocation.grind)) + "/cancel", Json::object());
  if (grind["state"].text() == "done") tell(fmt::format("{} {} had ended already.", noun_of(grind), invocation.grind));
  is_inquiry(grind) ? print_inquiry(session, grind, invocation, true) : print_grind(session, grind, invocation);
  return 0;
}

int list_runs(const Invocation& invocation) {
  const std::string format = invocation.has("format") ? lower_case(invocation.setting("format")) : "table";
  if (format != "table" && format != "jsonl" && format != "csv" && format != "junit")
    throw BadInput("--format", "expected table, jsonl, csv or junit");
  if (invocation.json && invocation.has("format")) throw BadInput("--json", "it does not go with --format");
  Session session(invocation.connection);
  const std::string path = grind_path(invocation.grind) + "/runs?limit=1000" +
                           query_from(invocation, {"outcome", "agent", "label", "case", "variant", "signature"});
  if (format != "table") {
    session.stream(path + "&format=" + format, print);
    return 0;
  }
  if (!invocation.json) {
    for_each_page(session, path, print_run_table);
    return 0;
  }
  std::string text = "{\"items\": [";
  const char* separator = "\n";
  for_each_page(session, path, [&](const Json::Array& runs) {
    for (const Json& run : runs) text += std::exchange(separator, ",\n") + run.dump();
    print(std::exchange(text, ""));
  });
  print("\n], \"next_cursor\": null}\n");
  return 0;
}

int print_log(const Invocation& invocation) {
  Session session(invocation.connection);
  session.stream(invocation.has("setup") ? setup_log_path(session, invocation) : run_path(invocation) + "/log", print);
  return 0;
}

int fetch_files(const Invocation& invocation) {
  Session session(invocation.connection);
  const Json run = session.get(run_path(invocation));
  const std::string directory = invocation.has("output")
                                    ? invocation.setting("output")
                                    : fmt::format("grind-{}-run-{}", invocation.grind, invocation.run);
  Strings paths;
  for (const Json& file : run["files"].items()) {
    paths.push_back(directory + "/" + printable(file["name"].text()));
    if (path_exists(paths.back()))
      throw BadInput("", paths.back() + " exists already; remove it, or choose another directory with -o");
  }
  const Fd archive = nameless_file();
  session.stream(run_path(invocation) + "/files", [&](std::string_view bytes) { write_all(archive.get(), bytes); });
  // Cores compress a thousandfold, so the limit is the agent's own for a run.
  unpack(archive, directory, int64_t{4} << 30);
  print((invocation.json ? Json::object({{"files", paths}}).dump_pretty() : join(paths, "\n")) + "\n");
  return 0;
}

int replay_run(const Invocation& invocation) {
  Session session(invocation.connection);
  session.get(run_path(invocation));
  // A local coordinator must stay for as long as the replay, so the claim on it outlives the exec.
  if (session.local() != nullptr) session.local()->keep_across_exec();
  Strings words = {agent_program(), "replay",     std::to_string(invocation.grind), std::to_string(invocation.run),
                   "--server",      session.url()};
  if (!session.ca_file().empty()) words.insert(words.end(), {"--ca-file", session.ca_file()});
  if (invocation.has("shell")) words.emplace_back("--shell");
  setenv("GRINDER_TOKEN", session.token().c_str(), 1);
  replace_process(words);
}

int show_history(const Invocation& invocation) {
  if (invocation.has("project")) return show_case_history(invocation);
  if (invocation.name.empty()) throw BadInput("", "history needs a grind's NAME, or --project and --case");
  const std::string test = "?name=" + wire::percent_encoded(invocation.name) + query_from(invocation, {"case"});
  const std::string filters = query_from(invocation, {"outcome", "agent", "label", "signature", "day", "cursor"});
  if (!filters.empty() && !invocation.has("runs")) throw BadInput("", "its filters go with --runs");
  Session session(invocation.connection);
  const Style style = Style::for_stream(STDOUT_FILENO);
  if (invocation.has("runs")) {
    const Json page = session.get("/history/runs" + test + filters);
    print(invocation.json ? page.dump_pretty() + "\n" : history_runs_text(page, style));
  } else {
    const Json history = session.get("/history" + test);
    print(invocation.json ? history.dump_pretty() + "\n" : history_text(history, style));
  }
  return 0;
}

}  // namespace grinder
