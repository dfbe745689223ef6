#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>

#include "coordinator/cli/commands.hpp"
#include "coordinator/cli/progress.hpp"
#include "coordinator/text/hunt_text.hpp"
#include "coordinator/text/triage_text.hpp"

namespace grinder {
namespace {

int exit_code_of_inquiry(const Json& inquiry) {
  const std::string& finding = inquiry["finding"].text();
  constexpr std::array answers = {"explained", "reproduced", "always_fails", "passed", "flake", "broken_before"};
  if (std::count(answers.begin(), answers.end(), finding) > 0) return 0;
  return finding == "new" ? 1 : exit_no_verdict;
}

// Each answer is told once, and the question at hand stands below them.
void show_progress(Progress& progress, const Json& inquiry, size_t& told) {
  for (const Json::Array& steps = inquiry["steps"].items(); told < steps.size(); ++told)
    progress.note(step_line(steps[told]));
  const Json& current = inquiry["current"];
  if (current.is_null()) return;
  if (!current["waiting"].is_null()) progress.note("Waiting: " + current["waiting"].text());
  progress.show_line(
      printable(fmt::format("{:>4}  {} {}, {} failed", current["id"].integer(), current["question"].text(),
                            count_of(current["runs"].integer(), "run"), with_commas(current["failures"].integer()))));
}

}  // namespace

bool is_inquiry(const Json& numbered) {
  return !numbered["kind"].is_null();
}

std::string path_of(const Json& numbered) {
  const int64_t id = numbered["id"].integer();
  return is_inquiry(numbered) ? fmt::format("/{}s/{}", numbered["kind"].text(), id) : grind_path(id);
}

std::string noun_of(const Json& numbered) {
  std::string noun = is_inquiry(numbered) ? numbered["kind"].text() : "grind";
  noun[0] = static_cast<char>(std::toupper(noun[0]));
  return noun;
}

Json get_numbered(Session& session, int64_t id, const std::string& query) {
  if (std::optional<Json> grind = session.find(grind_path(id) + query)) return std::move(*grind);
  for (const char* kind : {"hunts", "triages"}) {
    if (std::optional<Json> inquiry = session.find(fmt::format("/{}/{}", kind, id))) return std::move(*inquiry);
  }
  return session.get(grind_path(id) + query);
}

void print_inquiry(Session& session, const Json& inquiry, const Invocation& invocation, bool with_steps) {
  if (invocation.json) return print(inquiry.dump_pretty() + "\n");
  if (invocation.has("markdown")) return session.stream(path_of(inquiry) + "/report", print);
  const auto text_for = inquiry["kind"].text() == "hunt" ? hunt_text : triage_text;
  print(text_for(inquiry, with_steps, session.connection_arguments(), Style::for_stream(STDOUT_FILENO)));
}

int follow_inquiry(Session& session, Json inquiry, const Invocation& invocation, bool owned) {
  size_t told = 0;
  inquiry = await_end(session, std::move(inquiry), owned,
                      [&](Progress& progress, const Json& now) { show_progress(progress, now, told); });
  print_inquiry(session, inquiry, invocation, false);
  return was_interrupted() ? exit_interrupted : exit_code_of_inquiry(inquiry);
}

}  // namespace grinder
