#pragma once

#include <sys/types.h>

// Both need a process with one thread, and return 0 or an errno. Without root they go through a user namespace.
namespace grinder {

// Gives this process a network of its own, with only a loopback.
int isolate_network();
int join_network_of(pid_t process);

}  // namespace grinder
