#include <fmt/core.h>
#include <unistd.h>

#include <csignal>

#include "coordinator/cli/commands.hpp"
#include "coordinator/cli/progress.hpp"
#include "coordinator/text/grind_text.hpp"
#include "schema/base/startup.hpp"
#include "schema/model/result.hpp"

namespace grinder {
namespace {

volatile std::sig_atomic_t interrupted = 0;

// A private agent sees this process go, and kills its runs.
void on_interrupt(int /*signal*/) {
  if (interrupted != 0) _exit(exit_interrupted);
  interrupted = 1;
}

// The first failure, or with none the first run that said nothing about the test.
std::string first_trouble(Session& session, const Json& grind, const Style& style) {
  const int64_t id = grind["id"].integer();
  const bool failed = !grind["first_failure"].is_null();
  if (!failed && grind["total"]["outcomes"]["error"].integer() + grind["total"]["outcomes"]["empty"].integer() == 0)
    return "";
  const Json page =
      session.get(grind_path(id) + "/runs?limit=1&outcome=" + (failed ? "fail,crash,timeout" : "error,empty"));
  const Json& run = page["items"].items().at(0);
  const int64_t number = run["run"].integer();
  const std::string variant = grind["by_variant"].items().size() > 1 ? ", variant " + run["variant"].text() : "";
  const std::string agent = run["agent"].is_null() ? "" : " on " + run["agent"].text();
  std::string text =
      "\n" +
      style.bold(printable(fmt::format("First {}: run {}{}{}: {}", failed ? "failure" : "run without a result", number,
                                       agent, variant, run["reason"].text()))) +
      "\n";
  if (!run["message"].is_null()) text += "  " + printable(run["message"].text()) + "\n";
  if (!run["has_log"].flag()) return text;
  std::string log;
  session.stream(fmt::format("{}/runs/{}/log", grind_path(id), number), [&](std::string_view bytes) { log += bytes; });
  const std::string_view own = test_output_in(log);
  const std::string excerpt = log_excerpt(trimmed(own).empty() ? log : own, 12);
  text += excerpt.empty() ? style.dim("  (it printed nothing)") + "\n" : excerpt;
  const std::string which = fmt::format("{} {}{}\n", id, number, session.connection_arguments());
  if (!run["files"].items().empty()) text += "Its files: grinder fetch " + which;
  return text + "Full log:  grinder log " + which;
}

}  // namespace

std::string grind_path(int64_t id) {
  return "/grinds/" + std::to_string(id);
}

int exit_code_of(const Json& grind) {
  if (const std::string& found = grind["search"]["finding"].text(); !found.empty()) {
    return found == "fixed" || found == "found"                 ? 0
           : found == "still_fails" || found == "other_failure" ? 1
                                                                : exit_no_verdict;
  }
  const std::string& verdict = grind["verdict"].text();
  return verdict == "passed" ? 0 : verdict == "flaky" || verdict == "failed" ? 1 : exit_no_verdict;
}

bool was_interrupted() {
  return interrupted != 0;
}

void catch_interrupts() {
  for (const int signal : {SIGINT, SIGTERM}) std::signal(signal, on_interrupt);
}

void print_grind(Session& session, const Json& grind, const Invocation& invocation) {
  if (invocation.json) return print(grind.dump_pretty() + "\n");
  const Style style = Style::for_stream(STDOUT_FILENO);
  print(grind_text(grind, session.connection_arguments(), style));
  if (session.local() == nullptr || session.local()->is_lasting())
    print("\nDashboard: " + printable(grind["url"].text()) + "\n");
  print(first_trouble(session, grind, style));
}

Json await_end(Session& session, Json grind, bool owned) {
  const std::string path = grind_path(grind["id"].integer());
  Progress progress;
  bool cancelling = false;
  session.outlast_restarts([&](const std::string& problem) {
    if (interrupted != 0 && session.local() == nullptr) {
      progress.note("The coordinator cannot be reached, so the grind goes on.");
      _exit(exit_interrupted);
    }
    if (session.local() == nullptr)
      progress.note("Waiting for the coordinator to come back: " + problem.substr(0, problem.find(" after ")));
  });
  while (grind["verdict"].is_null() && (interrupted == 0 || owned)) {
    progress.show(grind);
    if (owned && interrupted != 0 && !std::exchange(cancelling, true)) {
      progress.note("Cancelling. Press Ctrl-C again to leave at once.");
      grind = session.post(path + "/cancel", Json::object());
    } else {
      grind = session.get(fmt::format("{}?wait={}", path, progress.polling_interval()));
    }
  }
  progress.clear();
  session.outlast_restarts(nullptr);
  return grind;
}

int follow(Session& session, Json grind, const Invocation& invocation, bool owned) {
  grind = await_end(session, std::move(grind), owned);
  print_grind(session, grind, invocation);
  return interrupted != 0 ? exit_interrupted : exit_code_of(grind);
}

}  // namespace grinder
