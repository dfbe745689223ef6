// Shifts the wall clock forward, as if the run had been started later. Deadlines and the times of files go with it.
#include <fcntl.h>
#include <mqueue.h>
#include <pthread.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/timerfd.h>
#include <threads.h>

#include "agent/preload/library.h"

enum { billion = 1000000000 };

DECLARE_NEXT(clock_gettime);

bool is_shifted(void) {
  return plan && plan->orders.first_reading != 0;
}

// It is fixed when it is first needed, so that however long the test takes to start, it is in time for the moment.
static int64_t shift(void) {
  if (!is_shifted()) return 0;
  int64_t unset = 0;
  struct timespec now;
  if (plan->progress.clock_shift == 0 && NEXT(clock_gettime)(CLOCK_REALTIME, &now) == 0)
    SWAP_IF(&plan->progress.clock_shift, &unset, plan->orders.first_reading - now.tv_sec * billion - now.tv_nsec);
  return __atomic_load_n(&plan->progress.clock_shift, __ATOMIC_ACQUIRE);
}

static struct timespec moved(struct timespec time, int64_t nanoseconds) {
  const int64_t fraction = time.tv_nsec + nanoseconds % billion + billion;
  return (struct timespec){time.tv_sec + (nanoseconds / billion + fraction / billion - 1), fraction % billion};
}

// A condition variable does not tell which clock it goes by. But no machine has been up for thirty years.
const struct timespec* real_deadline(const struct timespec* deadline, struct timespec* room) {
  if (!is_shifted() || !deadline || deadline->tv_sec < billion || (uint64_t)deadline->tv_nsec >= billion)
    return deadline;
  *room = moved(*deadline, -shift());
  return room;
}

EXPORT int clock_gettime(clockid_t clock, struct timespec* now) {
  const int result = NEXT(clock_gettime)(clock, now);
  const bool is_wall = clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE || clock == CLOCK_TAI;
  if (result == 0 && is_wall && is_shifted()) *now = moved(*now, shift());
  return result;
}

static struct timespec wall_now(void) {
  struct timespec now;
  NEXT(clock_gettime)(CLOCK_REALTIME, &now);
  return moved(now, shift());
}

DECLARE_NEXT(gettimeofday);
EXPORT int gettimeofday(struct timeval* now, void* zone) {
  const int result = NEXT(gettimeofday)(now, zone);
  // Its declaration says that it is never null, but the system allows that.
  struct timeval* volatile given = now;
  if (result != 0 || !is_shifted() || !given) return result;
  const struct timespec exact = wall_now();
  *given = (struct timeval){exact.tv_sec, exact.tv_nsec / 1000};
  return 0;
}

DECLARE_NEXT(time);
EXPORT time_t time(time_t* now) {
  if (!is_shifted()) return NEXT(time)(now);
  const time_t seconds = wall_now().tv_sec;
  return now ? *now = seconds : seconds;
}

DECLARE_NEXT(timespec_get);
EXPORT int timespec_get(struct timespec* now, int base) {
  const int result = NEXT(timespec_get)(now, base);
  if (result == TIME_UTC) *now = moved(*now, shift());
  return result;
}

// A test that sets the clock to what it has read would move the machine's own by the shift. So it sets only the run's.
static int set_shifted_clock(struct timespec wanted) {
  const bool is_valid = (uint64_t)wanted.tv_sec < INT64_MAX / billion && (uint64_t)wanted.tv_nsec < billion;
  if (!is_valid || geteuid() != 0) {
    errno = is_valid ? EPERM : EINVAL;
    return -1;
  }
  struct timespec now;
  NEXT(clock_gettime)(CLOCK_REALTIME, &now);
  plan->progress.clock_shift = ((wanted.tv_sec - now.tv_sec) * billion + wanted.tv_nsec - now.tv_nsec) | 1;
  return 0;
}

DECLARE_NEXT(clock_settime);
EXPORT int clock_settime(clockid_t clock, const struct timespec* now) {
  return is_shifted() && clock == CLOCK_REALTIME ? set_shifted_clock(*now) : NEXT(clock_settime)(clock, now);
}

DECLARE_NEXT(settimeofday);
EXPORT int settimeofday(const struct timeval* now, const struct timezone* zone) {
  if (!is_shifted() || !now) return NEXT(settimeofday)(now, zone);
  return set_shifted_clock((struct timespec){now->tv_sec, (long)((unsigned long)now->tv_usec * 1000)});
}

// Programs that were built before glibc 2.31 may have it.
EXPORT int stime(const time_t* now) {
  return settimeofday(&(struct timeval){*now, 0}, NULL);
}

#define DEADLINE_HOOK(type, name, parameters, arguments) \
  DECLARE_NEXT(name);                                    \
  EXPORT type name parameters {                          \
    return NEXT(name) arguments;                         \
  }

typedef const struct timespec* deadline;

static const struct itimerspec* real_timer(const struct itimerspec* timer, int flags, struct itimerspec* room) {
  if (!timer || !(flags & TIMER_ABSTIME)) return timer;
  *room = (struct itimerspec){timer->it_interval, *REAL(&timer->it_value)};
  return room;
}

// clang-format off
DEADLINE_HOOK(int, pthread_mutex_timedlock, (pthread_mutex_t* lock, deadline at), (lock, REAL(at)))
DEADLINE_HOOK(int, pthread_rwlock_timedrdlock, (pthread_rwlock_t* lock, deadline at), (lock, REAL(at)))
DEADLINE_HOOK(int, pthread_rwlock_timedwrlock, (pthread_rwlock_t* lock, deadline at), (lock, REAL(at)))
DEADLINE_HOOK(int, pthread_mutex_clocklock, (pthread_mutex_t* lock, clockid_t by, deadline at), (lock, by, REAL(at)))
DEADLINE_HOOK(int, pthread_rwlock_clockrdlock, (pthread_rwlock_t* lock, clockid_t by, deadline at), (lock, by, REAL(at)))
DEADLINE_HOOK(int, pthread_rwlock_clockwrlock, (pthread_rwlock_t* lock, clockid_t by, deadline at), (lock, by, REAL(at)))
DEADLINE_HOOK(int, pthread_timedjoin_np, (pthread_t thread, void** value, deadline at), (thread, value, REAL(at)))
DEADLINE_HOOK(int, cnd_timedwait, (cnd_t* condition, mtx_t* lock, deadline at), (condition, lock, REAL(at)))
DEADLINE_HOOK(int, mtx_timedlock, (mtx_t* lock, deadline at), (lock, REAL(at)))
DEADLINE_HOOK(int, mq_timedsend, (mqd_t queue, const char* bytes, size_t size, unsigned priority, deadline at),
              (queue, bytes, size, priority, REAL(at)))
DEADLINE_HOOK(ssize_t, mq_timedreceive, (mqd_t queue, char* bytes, size_t size, unsigned* priority, deadline at),
              (queue, bytes, size, priority, REAL(at)))
DEADLINE_HOOK(int, timer_settime, (timer_t timer, int flags, const struct itimerspec* wanted, struct itimerspec* old),
              (timer, flags, real_timer(wanted, flags, &(struct itimerspec){0}), old))
DEADLINE_HOOK(int, timerfd_settime, (int timer, int flags, const struct itimerspec* wanted, struct itimerspec* old),
              (timer, flags, real_timer(wanted, flags, &(struct itimerspec){0}), old))
// clang-format on

// Only a time that the kernel gave a file during the run is shifted. The shift is over a day, so a time that the test
// worked out from its own clock does not fall among those.
static struct timespec file_time(struct timespec time) {
  if (time.tv_sec < plan->orders.began_at - 1) return time;
  return time.tv_sec <= moved(wall_now(), -shift()).tv_sec + 1 ? moved(time, shift()) : time;
}

void shift_statx(struct statx* status) {
  struct statx_timestamp* const times[] = {&status->stx_atime, &status->stx_btime, &status->stx_ctime,
                                           &status->stx_mtime};
  for (int index = 0; is_shifted() && index < 4; ++index) {
    const struct timespec time = file_time((struct timespec){times[index]->tv_sec, times[index]->tv_nsec});
    *times[index] = (struct statx_timestamp){time.tv_sec, (uint32_t)time.tv_nsec};
  }
}

DECLARE_NEXT(statx);
EXPORT int statx(int directory, const char* path, int flags, unsigned mask, struct statx* status) {
  const int result = NEXT(statx)(directory, path, flags, mask, status);
  if (result == 0) shift_statx(status);
  return result;
}

// glibc had only the __xstat kind until 2.33, and now hides that from dlsym. What it lacks goes to the kernel.
#define STAT_HOOK(name, parameters, arguments, directory, path, flags)                \
  EXPORT int name parameters;                                                         \
  DECLARE_NEXT(name);                                                                 \
  int name parameters {                                                               \
    const int result = (void*)NEXT(name) != (void*)missing_function                   \
                           ? NEXT(name) arguments                                     \
                           : (int)SYSTEM(newfstatat, directory, path, status, flags); \
    if (result == 0 && is_shifted()) {                                                \
      status->st_atim = file_time(status->st_atim);                                   \
      status->st_mtim = file_time(status->st_mtim);                                   \
      status->st_ctim = file_time(status->st_ctim);                                   \
    }                                                                                 \
    if (((flags) & AT_EMPTY_PATH) == 0) AFTER(stat);                                  \
    return result;                                                                    \
  }

// clang-format off
#define STAT_HOOKS(suffix) \
  STAT_HOOK(stat##suffix, (const char* path, struct stat##suffix* status), (path, status), AT_FDCWD, path, 0) \
  STAT_HOOK(lstat##suffix, (const char* path, struct stat##suffix* status), (path, status), \
            AT_FDCWD, path, AT_SYMLINK_NOFOLLOW) \
  STAT_HOOK(fstat##suffix, (int file, struct stat##suffix* status), (file, status), file, "", AT_EMPTY_PATH) \
  STAT_HOOK(fstatat##suffix, (int in, const char* path, struct stat##suffix* status, int flags), \
            (in, path, status, flags), in, path, flags) \
  STAT_HOOK(__xstat##suffix, (int version, const char* path, struct stat##suffix* status), (version, path, status), \
            AT_FDCWD, path, 0) \
  STAT_HOOK(__lxstat##suffix, (int version, const char* path, struct stat##suffix* status), (version, path, status), \
            AT_FDCWD, path, AT_SYMLINK_NOFOLLOW) \
  STAT_HOOK(__fxstat##suffix, (int version, int file, struct stat##suffix* status), (version, file, status), \
            file, "", AT_EMPTY_PATH) \
  STAT_HOOK(__fxstatat##suffix, (int version, int in, const char* path, struct stat##suffix* status, int flags), \
            (version, in, path, status, flags), in, path, flags)
// clang-format on

STAT_HOOKS()
STAT_HOOKS(64)
