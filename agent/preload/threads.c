// The calls of threads, locks and sleeps.
#include <linux/futex.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdarg.h>
#include <sys/time.h>

#include "agent/preload/library.h"

// What a new thread needs before its own function. Its creator takes a free one, and the thread gives it back.
struct launch {
  bool is_taken;
  void* (*function)(void*);
  void* argument;
  uint64_t identity;
  struct chaos_pause pause;  // It has the creator's stack, which says more than the new thread's.
};

enum { max_launches = 64 };
static struct launch launches[max_launches];

static struct launch* free_launch(void) {
  for (int index = 0; index < max_launches; ++index) {
    if (!__atomic_test_and_set(&launches[index].is_taken, __ATOMIC_ACQUIRE)) return &launches[index];
  }
  return NULL;
}

__attribute__((noinline)) static void enter_thread(struct launch* launch) {
  const struct chaos_pause pause = launch->pause;
  self = (struct thread){
      .identity = launch->identity, .stack_base = (uintptr_t)__builtin_frame_address(0), .is_worker = true};
  __atomic_clear(&launch->is_taken, __ATOMIC_RELEASE);
  make_pause(&pause);
}

// It ends in a tail call, so the thread's stack is as it would have been.
static void* run_thread(void* argument) {
  struct launch* launch = argument;
  void* (*const function)(void*) = launch->function;
  void* const its_argument = launch->argument;
  enter_thread(launch);
  return function(its_argument);
}

DECLARE_NEXT(pthread_create);
EXPORT int pthread_create(pthread_t* thread, const pthread_attr_t* attributes, void* (*function)(void*),
                          void* argument) {
  if (!plan) return NEXT(pthread_create)(thread, attributes, function, argument);
  BEFORE(pthread_create);
  const uint64_t identity = identity_for_child();
  struct launch* launch = free_launch();
  if (!launch) return NEXT(pthread_create)(thread, attributes, function, argument);
  launch->function = function;
  launch->argument = argument;
  launch->identity = identity;
  launch->pause = consider_pause(call_thread_start, true, __builtin_return_address(0));
  const int error = NEXT(pthread_create)(thread, attributes, run_thread, launch);
  if (error != 0) __atomic_clear(&launch->is_taken, __ATOMIC_RELEASE);
  AFTER(pthread_create);
  return error;
}

typedef const struct timespec* time_limit;

// clang-format off
PAUSING_HOOK(pthread_join, int, pthread_join, (pthread_t thread, void** value), (thread, value))
PAUSING_HOOK(pthread_mutex_lock, int, pthread_mutex_lock, (pthread_mutex_t* lock), (lock))
PAUSING_HOOK(pthread_mutex_trylock, int, pthread_mutex_trylock, (pthread_mutex_t* lock), (lock))
PAUSING_HOOK(pthread_mutex_unlock, int, pthread_mutex_unlock, (pthread_mutex_t* lock), (lock))
PAUSING_HOOK(pthread_rwlock_rdlock, int, pthread_rwlock_rdlock, (pthread_rwlock_t* lock), (lock))
PAUSING_HOOK(pthread_rwlock_wrlock, int, pthread_rwlock_wrlock, (pthread_rwlock_t* lock), (lock))
PAUSING_HOOK(pthread_rwlock_unlock, int, pthread_rwlock_unlock, (pthread_rwlock_t* lock), (lock))
PAUSING_HOOK(pthread_cond_signal, int, pthread_cond_signal, (pthread_cond_t* condition), (condition))
PAUSING_HOOK(pthread_cond_broadcast, int, pthread_cond_broadcast, (pthread_cond_t* condition), (condition))
PAUSING_HOOK(pthread_cond_wait, int, pthread_cond_wait,
             (pthread_cond_t* condition, pthread_mutex_t* lock), (condition, lock))
PAUSING_HOOK(pthread_cond_timedwait, int, pthread_cond_timedwait,
             (pthread_cond_t* condition, pthread_mutex_t* lock, time_limit until), (condition, lock, REAL(until)))
PAUSING_HOOK(pthread_cond_timedwait, int, pthread_cond_clockwait,
             (pthread_cond_t* condition, pthread_mutex_t* lock, clockid_t clock, time_limit until),
             (condition, lock, clock, REAL(until)))
PAUSING_HOOK(sem_post, int, sem_post, (sem_t* semaphore), (semaphore))
PAUSING_HOOK(sem_wait, int, sem_wait, (sem_t* semaphore), (semaphore))
PAUSING_HOOK(sem_timedwait, int, sem_timedwait, (sem_t* semaphore, time_limit until), (semaphore, REAL(until)))
PAUSING_HOOK(sem_timedwait, int, sem_clockwait,
             (sem_t* semaphore, clockid_t clock, time_limit until), (semaphore, clock, REAL(until)))
PAUSING_HOOK(usleep, int, usleep, (useconds_t length), (length))
PAUSING_HOOK(nanosleep, int, nanosleep, (time_limit length, struct timespec* left), (length, left))
PAUSING_HOOK(nanosleep, int, clock_nanosleep, (clockid_t clock, int flags, time_limit time, struct timespec* left),
             (clock, flags, flags & TIMER_ABSTIME ? REAL(time) : time, left))
// clang-format on

static bool has_deadline(long operation) {
  const long command = operation & FUTEX_CMD_MASK;
  return command == FUTEX_WAIT_BITSET || command == FUTEX_LOCK_PI || command == FUTEX_WAIT_REQUEUE_PI;
}

__attribute__((noinline)) static long futex(const void* caller, long a, long b, long c, long d, long e, long f) {
  maybe_pause(call_futex, false, caller);
  const long result = SYSTEM(futex, a, b, c, has_deadline(b) ? (long)REAL((time_limit)d) : d, e, f);
  maybe_pause(call_futex, true, caller);
  return result;
}

// Rust's locks, C++'s futures and some of libuv come this way.
EXPORT long syscall(long number, ...) {
  va_list list;
  va_start(list, number);
  const long a = va_arg(list, long), b = va_arg(list, long), c = va_arg(list, long);
  const long d = va_arg(list, long), e = va_arg(list, long), f = va_arg(list, long);
  va_end(list);
  if (plan && number == SYS_futex) return futex(__builtin_return_address(0), a, b, c, d, e, f);
  if (is_shifted() && number == SYS_clock_settime && b) return clock_settime((clockid_t)a, (time_limit)b);
  if (is_shifted() && number == SYS_settimeofday && a) return settimeofday((const struct timeval*)a, (const void*)b);
  if (plan && number == SYS_epoll_ctl) note_epoll_events((int)b, (const void*)d);
  if (!plan || number != SYS_statx) return NEXT(syscall)(number, a, b, c, d, e, f);
  const long result = SYSTEM(statx, a, b, c, d, e);
  if (result == 0) shift_statx((struct statx*)e);
  return result;
}
