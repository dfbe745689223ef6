// How the library starts in a process, and what its parts share.
#include <dlfcn.h>
#include <fcntl.h>
#include <gnu/libc-version.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "agent/preload/library.h"

// musl has none of these.
#pragma weak dlvsym
#pragma weak gnu_get_libc_version
#pragma weak mallopt
extern void* __libc_malloc(size_t) __attribute__((weak));
extern void __asan_init(void) __attribute__((weak));
extern void __tsan_init(void) __attribute__((weak));
extern void __msan_init(void) __attribute__((weak));

extern struct next __start_next_functions[] __attribute__((visibility("hidden")));
extern struct next __stop_next_functions[] __attribute__((visibility("hidden")));

struct chaos_plan* plan;
struct chaos_plan* mapped_plan;
struct next next_syscall __attribute__((section("next_functions"))) = {"syscall", 0};

// AddressSanitizer would refuse to start behind another library. It asks for this even if the test has its own options.
EXPORT const char* __asan_default_options(void) {
  return "verify_asan_link_order=0";
}

long missing_function(void) {
  errno = ENOSYS;
  return -1;
}

// Before glibc 2.36, dlsym may give the oldest version of a function, and these have changed.
static const char* version_of(const char* name) {
  if (strncmp(name, "pthread_cond_", 13) == 0) return "GLIBC_2.3.2";
  if (strncmp(name, "posix_spawn", 11) == 0) return "GLIBC_2.15";
  return strcmp(name, "timer_settime") == 0 ? "GLIBC_2.3.3" : NULL;
}

void* find_next(struct next* next) {
  const int error = errno;
  // A sanitizer's own hooks have no version, and must not be passed over.
  const char* version = dlvsym && !__asan_init && !__tsan_init && !__msan_init ? version_of(next->name) : NULL;
  void* function = version ? dlvsym(RTLD_NEXT, next->name, version) : NULL;
  if (!function) function = dlsym(RTLD_NEXT, next->name);
  errno = error;
  return next->function = function ? function : (void*)missing_function;
}

uint64_t mix(uint64_t one, uint64_t other) {
  uint64_t value = one * 0x9e3779b97f4a7c15U + other + 1;
  value = (value ^ (value >> 30)) * 0xbf58476d1ce4e5b9U;
  value = (value ^ (value >> 27)) * 0x94d049bb133111ebU;
  return value ^ (value >> 31);
}

uint64_t hash_text(const char* text) {
  uint64_t hash = 1;
  while (*text) hash = mix(hash, (unsigned char)*text++);
  return hash;
}

int index_in(uint64_t* table, int size, uint64_t key) {
  for (int index = 0; index < size; ++index) {
    uint64_t found = 0;
    if (SWAP_IF(&table[index], &found, key) || found == key) return index;
  }
  return -1;
}

int64_t monotonic_now(void) {
  struct timespec now;
  SYSTEM(clock_gettime, CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1000000000L + now.tv_nsec;
}

void hold_for(int64_t nanoseconds) {
  struct timespec left = {nanoseconds / 1000000000, nanoseconds % 1000000000};
  while (SYSTEM(nanosleep, &left, &left) != 0 && errno == EINTR) {
  }
}

void note_obstacle(enum chaos_obstacle obstacle) {
  if (obstacle != obstacle_none) __atomic_fetch_or(&mapped_plan->progress.obstacles, 1U << obstacle, __ATOMIC_RELAXED);
}

static struct chaos_plan* map_plan(void) {
  const char* path = getenv(CHAOS_PLAN_VARIABLE);
  const long file = path ? SYSTEM(openat, AT_FDCWD, path, O_RDWR | O_CLOEXEC) : -1;
  if (file < 0) return NULL;
  const bool is_whole = SYSTEM(lseek, file, 0L, SEEK_END) == sizeof *plan;
  void* memory = is_whole ? mmap(NULL, sizeof *plan, PROT_READ | PROT_WRITE, MAP_SHARED, (int)file, 0) : MAP_FAILED;
  SYSTEM(close, file);
  return memory == MAP_FAILED ? NULL : memory;
}

static enum chaos_obstacle own_obstacle(void) {
  if (!gnu_get_libc_version) return obstacle_other_libc;
  if (__tsan_init || __msan_init) return obstacle_sanitizer;
  const char* preloaded = getenv("LD_PRELOAD");
  return preloaded && strstr(preloaded, "vgpreload") ? obstacle_valgrind : obstacle_none;
}

// To have acted in one of these says nothing about the program that it starts.
static bool is_launcher(const char* name) {
  static const char* const launchers[] = {"sh",   "bash", "dash",  "env",      "timeout",
                                          "nice", "make", "ctest", "valgrind", "valgrind.bin"};
  for (size_t index = 0; index < sizeof launchers / sizeof *launchers; ++index) {
    if (strcmp(name, launchers[index]) == 0) return true;
  }
  return false;
}

static void note_first_process(struct chaos_progress* progress) {
  progress->first_start = monotonic_now();
  for (int stream = 0; stream < 2; ++stream) {
    struct stat status;
    if (SYSTEM(fstat, stream + 1, &status) == 0) progress->own_output[stream] = status.st_ino;
  }
}

static void join_run(void) {
  struct chaos_progress* progress = &mapped_plan->progress;
  if (ADD(&progress->processes, 1) == 0) {
    note_first_process(progress);
  } else {
    ADD(&progress->tasks, 1);
  }
  char program[chaos_path_bytes] = "";
  SYSTEM(readlinkat, AT_FDCWD, "/proc/self/exe", program, sizeof program - 1);
  const char* name = strrchr(program, '/') ? strrchr(program, '/') + 1 : program;
  const bool has_plain_heap = dlsym(RTLD_DEFAULT, "malloc") == (void*)__libc_malloc;
  if (!is_launcher(name)) {
    ADD(&progress->programs, 1);
    ADD(&progress->heaps, has_plain_heap);
  }
  if (mapped_plan->orders.heap_byte != 0) {
    has_plain_heap ? (void)mallopt(M_PERTURB, mapped_plan->orders.heap_byte) : note_obstacle(obstacle_allocator);
  }
  const uint64_t name_hash = hash_text(name);
  self.identity = mix(name_hash, ADD(&progress->starts_by_name[name_hash % 64], 1));
  self.stack_base = (uintptr_t)__builtin_frame_address(0);
  plan = mapped_plan;
}

__attribute__((constructor)) static void start(void) {
  const int error = errno;
  for (struct next* next = __start_next_functions; next < __stop_next_functions; ++next) find_next(next);
  // The test must not find our failed look-ups there.
  dlerror();
  mapped_plan = map_plan();
  if (mapped_plan) own_obstacle() == obstacle_none ? join_run() : note_obstacle(own_obstacle());
  if (plan) maybe_pause(call_start, true, NULL);
  errno = error;
}

__attribute__((destructor)) static void finish(void) {
  if (plan) maybe_pause(call_exit, false, NULL);
}
