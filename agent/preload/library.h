#pragma once

// The library that --chaos preloads into a test. Its hooks may run in signal handlers and after fork, so outside
// listings.c nothing allocates or waits for a lock without limit. It is linked against no C library: it takes what it
// needs, by name alone, from whichever the test has.

#include <errno.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "agent/preload/plan.h"

#define EXPORT __attribute__((visibility("default")))
#define ADD(place, amount) __atomic_fetch_add(place, amount, __ATOMIC_RELAXED)
#define SWAP_IF(place, expected, wanted) \
  __atomic_compare_exchange_n(place, expected, wanted, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE)

// A function that a hook stands in front of. All are looked up at the start, since dlsym is not safe everywhere.
struct next {
  const char* name;
  void* function;
};
void* find_next(struct next* next);
// What stands for a function that this C library lacks. It fails with ENOSYS.
long missing_function(void);

#define DECLARE_NEXT(name) static struct next next_##name __attribute__((section("next_functions"), used)) = {#name, 0}
#define NEXT(name) ((__typeof__(&name))(next_##name.function ? next_##name.function : find_next(&next_##name)))

// For the library's own system calls, which must not meet its hooks or be cancellation points.
extern struct next next_syscall;
#define SYSTEM(name, ...) NEXT(syscall)(SYS_##name, __VA_ARGS__)

// Null until the library has started, and in a program that it leaves alone.
extern struct chaos_plan* plan;
// Set also in a program that it leaves alone.
extern struct chaos_plan* mapped_plan;

void note_obstacle(enum chaos_obstacle obstacle);
uint64_t mix(uint64_t one, uint64_t other);
uint64_t hash_text(const char* text);
// The index of `key`, which is added if it is new, in a table that fills from its start. -1 if that is full.
int index_in(uint64_t* table, int size, uint64_t key);
int64_t monotonic_now(void);
void hold_for(int64_t nanoseconds);

// pauses.c
struct thread {
  uint64_t identity;  // The same in every run, as far as threads are started in the same order.
  uint64_t draws;
  uintptr_t stack_base;
  float novelty;   // The sum, over its calls so far, of how new each was.
  int64_t paused;  // In nanoseconds, by drawn pauses.
  uint32_t children;
  bool is_worker;
  bool is_busy;
};
extern __thread struct thread self __attribute__((tls_model("initial-exec")));

// Counts a new thread or process of this thread, and gives its identity.
uint64_t identity_for_child(void);
// Whether to pause here, for how long, and by which stack. The length is 0 if not.
struct chaos_pause consider_pause(enum chaos_call call, bool after, const void* caller);
void make_pause(const struct chaos_pause* pause);
void maybe_pause(enum chaos_call call, bool after, const void* caller);

#define BEFORE(call) (plan ? maybe_pause(call_##call, false, __builtin_return_address(0)) : (void)0)
#define AFTER(call) (plan ? maybe_pause(call_##call, true, __builtin_return_address(0)) : (void)0)

// A hook that may pause on either side of `call`. In a program that is left alone it leaves no frame on the stack.
#define PAUSING_HOOK(call, type, name, parameters, arguments) \
  DECLARE_NEXT(name);                                         \
  EXPORT type name parameters {                               \
    if (!plan) return NEXT(name) arguments;                   \
    BEFORE(call);                                             \
    type result = NEXT(name) arguments;                       \
    AFTER(call);                                              \
    return result;                                            \
  }

// stacks.c. Each fills in the frames, and gives a hash of them that is the same in every run of a build.
uint64_t take_stack(struct chaos_stack* stack);
uint64_t take_program_as_stack(struct chaos_stack* stack);

// clock.c
bool is_shifted(void);
// A deadline by the shifted clock, as the kernel must get it.
const struct timespec* real_deadline(const struct timespec* deadline, struct timespec* room);
#define REAL(deadline) real_deadline(deadline, &(struct timespec){0})
struct statx;
void shift_statx(struct statx* status);

// streams.c
void note_epoll_events(int operation, const void* event);
