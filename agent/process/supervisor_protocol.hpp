#pragma once

#include <sched.h>
#include <sys/types.h>

#include <cstdint>

// What the agent and a supervisor say over their socket. The one carries the other within it, so plain structs will do.
namespace grinder {

// The argument after the flag is "host", "isolated", or the id of a supervisor whose isolated network to join.
// If processes are to run as another user, its id and its groups follow.
inline constexpr const char* supervisor_flag = "--supervisor";
inline constexpr int supervisor_socket_fd = 3;

struct SupervisorRequest {
  // After `await_all`, as after `terminate`, the end of the main process does not end the others.
  enum class Kind : uint8_t { spawn, await_all, terminate, kill };

  // A spawn comes with a descriptor for stdout, and one for stderr if that differs. It is followed by `payload_bytes`
  // of NUL-ended strings: the directory, the arguments, and the environment.
  Kind kind = Kind::spawn;
  bool leave_survivors = false;  // What the process leaves behind lives until the supervisor goes.
  bool dump_core = false;
  bool confined = false;  // To `cpus`.
  uint32_t arguments = 0;
  uint32_t payload_bytes = 0;
  cpu_set_t cpus{};
};

// One for each spawn, when the process and whatever it left are gone.
struct SupervisorReply {
  enum class Failure : uint8_t { none, network, user, directory, program };

  Failure failure = Failure::none;
  int error = 0;  // The errno of the failure.
  int status = 0;
  int leaked = 0;
  double seconds = 0;
  double cpu_seconds = 0;
  int64_t peak_bytes = 0;
  bool retiring = false;  // Something would not die, so the supervisor takes no more runs.
};

}  // namespace grinder
