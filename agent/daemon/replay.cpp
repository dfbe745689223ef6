#include "agent/daemon/replay.hpp"

#include <fmt/core.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "agent/runner/slot.hpp"
#include "schema/model/agent_spec.hpp"

namespace grinder {
namespace {

Interrupt& keyboard_interrupt() {
  static Interrupt interrupt;
  return interrupt;
}

void say(const std::string& text) {
  std::fputs(("grinder: " + printable(text) + "\n").c_str(), stderr);
}

std::string fact(const Machine& machine, const std::string& name) {
  return machine.facts.contains(name) ? machine.facts.at(name) : "unknown";
}

void warn_if_elsewhere(const Machine& original, const Machine& here) {
  if (fact(original, "hostname") != fact(here, "hostname")) {
    say(fmt::format("warning: this is not the machine that ran it. That was {} ({}, {}); this is {} ({}, {})",
                    original.name, fact(original, "arch"), fact(original, "os"), fact(here, "hostname"),
                    fact(here, "arch"), fact(here, "os")));
  } else if (original.name != here.name) {
    say(
        fmt::format("warning: this is not the agent that ran it. {} has this host name, but may be another machine, "
                    "user or environment",
                    original.name));
  }
}

void open_shell(const Command& command) {
  Strings words = {from_environment("SHELL").empty() ? "/bin/sh" : from_environment("SHELL")};
  for (const auto& [name, value] : command.environment) words.push_back(fmt::format("{}={}", name, value));
  std::vector<char*> environment;
  for (size_t index = 1; index < words.size(); ++index) environment.push_back(words[index].data());
  environment.push_back(nullptr);
  const std::array<char*, 2> arguments = {words[0].data(), nullptr};
  say("this shell has the run's directory and environment; leave it when you are done");
  pid_t shell = 0;
  if (chdir(command.directory.c_str()) != 0 ||
      posix_spawn(&shell, arguments[0], nullptr, nullptr, arguments.data(), environment.data()) != 0) {
    throw std::runtime_error("cannot start " + words[0]);
  }
  TEMP_FAILURE_RETRY(waitpid(shell, nullptr, 0));
  keyboard_interrupt().raise();
}

}  // namespace

int replay(const AgentContext& here, const ReplayRequest& request) {
  const Interrupt& interrupt = keyboard_interrupt();
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) std::signal(signal, [](int) { keyboard_interrupt().raise(); });

  const Json stored =
      here.coordinator.get(fmt::format("/api/v1/grinds/{}/runs/{}/replay", request.grind, request.run), interrupt);
  AgentContext agent = here;
  // Placeholders and GRINDER_AGENT get the values that they had.
  if (!stored["machine"].is_null()) agent.machine = parse_machine(Field(stored)["machine"]);
  warn_if_elsewhere(agent.machine, here.machine);

  const auto grind = std::make_shared<const GrindInfo>(
      GrindInfo{0, request.grind, parse_spec(with_hints(stored["spec"], stored["hints"]))});
  const auto variant = static_cast<int>(Field(stored)["variant"].integer(0, std::ssize(grind->spec.variants) - 1));
  const Task task{
      grind,
      {.run = request.run, .variant = variant, .seed = stored["seed"].integer(), .value = stored["value"].text()}};
  const ReplayHooks hooks{[&](const Command& command) {
                            say(fmt::format("run {} of grind {}, seed {}, in {}", request.run, request.grind,
                                            task.run.seed, command.directory));
                            say(shell_words(command.arguments));
                            if (!request.shell) return;
                            open_shell(command);
                            throw std::runtime_error("left the shell");
                          },
                          [](std::string_view bytes) {
                            std::fwrite(bytes.data(), 1, bytes.size(), stdout);
                            std::fflush(stdout);
                          }};
  GrindContext grind_context(agent, *grind, [] {});
  const Judgement judgement = Slot(agent, 1).run(task, grind_context, interrupt, &hooks).judgement;
  if (judgement.outcome == Outcome::cancelled) return request.shell ? 0 : 130;
  say(fmt::format("{}{}{} (it was {})", name_of(judgement.outcome), judgement.reason.empty() ? "" : ": ",
                  judgement.reason, stored["outcome"].text()));
  return judgement.outcome == Outcome::pass ? 0 : is_failure(judgement.outcome) ? 1 : 3;
}

}  // namespace grinder
