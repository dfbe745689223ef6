#include <fmt/core.h>
#include <unistd.h>

#include <csignal>

#include "coordinator/cli/commands.hpp"
#include "coordinator/cli/progress.hpp"
#include "coordinator/store/disk_space.hpp"
#include "coordinator/text/grind_text.hpp"
#include "schema/base/startup.hpp"

namespace grinder {
namespace {

volatile std::sig_atomic_t interrupted = 0;

// A private agent sees this process go, and kills its runs.
void on_interrupt(int /*signal*/) {
  if (interrupted != 0) _exit(exit_interrupted);
  interrupted = 1;
}

void add_first_trouble(GrindView& view, Session& session, const Json& grind) {
  const bool failed = !grind["first_failure"].is_null();
  const Json& outcomes = grind["total"]["outcomes"];
  if (!failed && outcomes["error"].integer() + outcomes["empty"].integer() == 0) return;
  const std::string runs = grind_path(grind["id"].integer()) + "/runs";
  view.trouble = failed ? session.get(fmt::format("{}/{}", runs, grind["first_failure"].integer()))
                        : session.get(runs + "?limit=1&outcome=error,empty")["items"].items().at(0);
  if (!view.trouble["has_log"].flag()) return;
  session.stream(fmt::format("{}/{}/log", runs, view.trouble["run"].integer()),
                 [&](std::string_view bytes) { view.log_of_trouble += bytes; });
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
  GrindView view{.is_full = invocation.has("full"),
                 .connection = session.connection_arguments(),
                 .has_dashboard = session.local() == nullptr || session.local()->is_lasting()};
  // The runs' own reasons are of the whole suite.
  if (!invocation.has("case")) add_first_trouble(view, session, grind);
  print(grind_text(grind, view, Style::for_stream(STDOUT_FILENO)));
}

Json await_end(Session& session, Json grind, bool owned, const std::function<void(Progress&, const Json&)>& show) {
  const std::string path = path_of(grind);
  Progress progress;
  bool cancelling = false;
  bool knows_of_disk = false;
  session.outlast_restarts([&](const std::string& problem) {
    if (interrupted != 0 && session.local() == nullptr) {
      progress.note("The coordinator cannot be reached, so the grind goes on.");
      _exit(exit_interrupted);
    }
    if (session.local() == nullptr)
      progress.note("Waiting for the coordinator to come back: " + problem.substr(0, problem.find(" after ")));
  });
  while (grind[is_inquiry(grind) ? "ended_at" : "verdict"].is_null() && (interrupted == 0 || owned)) {
    if (session.local() != nullptr && has_full_disk(session.local()->directory()) &&
        !std::exchange(knows_of_disk, true))
      progress.note("Warning: " + printable(full_disk_text(session.local()->directory())) +
                    ", so results wait until there is room.");
    show(progress, grind);
    if (owned && interrupted != 0 && !std::exchange(cancelling, true)) {
      progress.note("Cancelling. Press Ctrl-C again to leave at once.");
      grind = session.post(path + "/cancel", Json::object());
    } else {
      grind = session.get(fmt::format("{}?wait={}", path, progress.polling_interval()));
    }
  }
  if (is_inquiry(grind)) show(progress, grind);
  progress.clear();
  session.outlast_restarts(nullptr);
  return grind;
}

int follow(Session& session, Json grind, const Invocation& invocation, bool owned) {
  if (is_inquiry(grind)) return follow_inquiry(session, std::move(grind), invocation, owned);
  grind = await_end(session, std::move(grind), owned);
  print_grind(session, grind, invocation);
  return interrupted != 0 ? exit_interrupted : exit_code_of(grind);
}

}  // namespace grinder
