#pragma once

#include <functional>
#include <optional>
#include <string>

#include "agent/process/interrupt.hpp"
#include "agent/process/supervisor.hpp"

namespace grinder {

using OutputSink = std::function<void(std::string_view)>;

// How to follow a process.
struct Watch {
  Seconds timeout = 60;
  std::optional<Seconds> silence;
  const Interrupt* interrupt = nullptr;
  OutputSink on_output;
  OutputSink on_stdout;  // If set, stdout has a pipe of its own, and goes to both sinks.
  int output_file = -1;  // Takes all output instead, also from what outlives the process.
  // Called at a limit, while the tree is still alive. Returns how long to go on reading before TERM is sent.
  std::function<Seconds()> at_limit;
  Seconds grace = 2;                   // From TERM to KILL.
  std::function<void(Watch&)> revise;  // May change the limits. Called at the start, and then at least every second.
};

struct Execution {
  enum class End : uint8_t { exited, time_limit, silence_limit, interrupted, broken };

  End end = End::exited;
  std::string problem;  // If broken: why nothing can be said of the program.
  std::optional<int> exit_code;
  std::optional<int> signal;
  Seconds seconds = 0;
  Seconds cpu_seconds = 0;
  int64_t peak_bytes = 0;
  int leaked = 0;
  bool lost_supervisor = false;
  bool agent_stalled = false;  // For a second or more.

  bool succeeded() const { return end == End::exited && exit_code == 0; }
  // "exited with 1", "timed out"
  std::string description() const;
};

// Runs a command to its end. That is when its main process exits, whoever still holds its output.
Execution execute(Supervisor& supervisor, const Command& command, Watch watch);

// The output of one of the agent's own tools, such as a debugger; nothing if it could not be started.
std::optional<std::string> output_of(Supervisor& supervisor, const Command& command, Seconds timeout,
                                     const Interrupt* interrupt);

}  // namespace grinder
