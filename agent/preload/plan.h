#pragma once

#include <stdint.h>

// What the agent and the preloaded library share: one file, which every process of a run maps. The agent writes the
// orders before the run, and reads the rest afterwards. It carries the library within it, so plain structs will do.
// NOLINTBEGIN: this is C, which the agent's C++ includes.

#define CHAOS_PLAN_VARIABLE "GRINDER_CHAOS_PLAN"

// Where a pause can be. The first five are moments, not functions.
// clang-format off
#define CHAOS_CALLS(X) \
  X(start) X(exit) X(thread_start) X(fork_child) X(futex) \
  X(pthread_create) X(pthread_join) X(pthread_mutex_lock) X(pthread_mutex_trylock) X(pthread_mutex_unlock) \
  X(pthread_rwlock_rdlock) X(pthread_rwlock_wrlock) X(pthread_rwlock_unlock) \
  X(pthread_cond_wait) X(pthread_cond_timedwait) X(pthread_cond_signal) X(pthread_cond_broadcast) \
  X(sem_post) X(sem_wait) X(sem_timedwait) X(nanosleep) X(usleep) \
  X(fork) X(execve) X(posix_spawn) X(waitpid) X(kill) \
  X(open) X(fopen) X(close) X(rename) X(unlink) X(mkdir) X(access) X(stat) X(flock) X(read) X(write) \
  X(bind) X(listen) X(connect) X(accept) X(send) X(recv)
// clang-format on

enum chaos_call {
#define X(name) call_##name,
  CHAOS_CALLS(X)
#undef X
      chaos_call_count
};

// Why the library leaves a program alone.
enum chaos_obstacle {
  obstacle_none,
  obstacle_static,
  obstacle_setuid,
  obstacle_foreign,  // 32-bit, or of another architecture.
  obstacle_other_libc,
  obstacle_valgrind,
  obstacle_sanitizer,
  obstacle_allocator,  // It has a malloc of its own. That is only in the way of `heap`.
  obstacle_out_of_sight,
  chaos_obstacle_count
};

enum {
  chaos_frames = 8,
  chaos_max_targets = 256,
  chaos_max_pauses = 256,
  chaos_max_modules = 64,
  chaos_max_sites = 2048,
  chaos_max_directories = 256,
  chaos_path_bytes = 512,
};

// One side of a call, and the way that led to it. Return addresses are as their files have them.
struct chaos_stack {
  uint8_t call;
  uint8_t after;
  uint8_t in_worker;  // Not in its process's first thread.
  uint8_t depth;
  uint8_t modules[chaos_frames];
  uint32_t addresses[chaos_frames];
};

struct chaos_pause {
  struct chaos_stack stack;
  uint32_t microseconds;
};

// A stack that the run came by. Its key is the same in every run of a build.
struct chaos_site {
  uint64_t key;
  struct chaos_stack stack;
};

// A site that the agent has found to be one of the places of --pause-at.
struct chaos_target {
  uint64_t key;
  uint32_t microseconds;
  uint32_t visits;
};

struct chaos_orders {
  uint64_t seed;
  int64_t first_reading;  // What the wall clock is to say when it is first read, in nanoseconds. 0 to leave it alone.
  int64_t began_at;       // In seconds, by the real clock.
  uint32_t pause_microseconds;  // 0 for no drawn pauses.
  float eagerness;              // About how many of a thread's first calls are paused at.
  uint32_t short_io_one_in;     // 0 for never.
  uint8_t heap_byte;            // 0 to leave the heap alone.
  uint8_t shuffles_listings;
  uint8_t elf_kind[4];                // The library's class, byte order and machine.
  uint8_t watched[chaos_call_count];  // For --pause-at. Bit 0 is before the call, and bit 1 after it.
  uint32_t target_count;
  char library[chaos_path_bytes];
};

struct chaos_progress {
  int64_t first_start;  // These three are in nanoseconds of the monotonic clock.
  int64_t paused_until;
  int64_t paused;       // How long at least one thread has been held.
  int64_t clock_shift;  // In nanoseconds. 0 until the first reading.
  uint32_t pause_count;
  uint32_t processes;  // That the library acts in.
  uint32_t programs;   // Those of them that are more than a shell or a launcher.
  uint32_t heaps;      // Those of the programs whose malloc is the C library's.
  uint32_t tasks;      // How many threads and processes the run has started.
  uint32_t obstacles;  // A bit for each kind that was met.
  uint32_t starts_by_name[64];
  uint64_t own_output[2];  // The inodes of the pipes that the agent reads.
  uint64_t module_keys[chaos_max_modules];
  uint64_t directories[chaos_max_directories];
};

struct chaos_plan {
  struct chaos_orders orders;
  struct chaos_progress progress;
  struct chaos_target targets[chaos_max_targets];
  struct chaos_pause pauses[chaos_max_pauses];
  char modules[chaos_max_modules][chaos_path_bytes];
  struct chaos_site sites[chaos_max_sites];
};

// NOLINTEND
