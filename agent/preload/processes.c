// The calls that start and end processes. A program that the library cannot enter is noted, and started without it.
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>

#include "agent/preload/library.h"
#include "agent/preload/program_kind.h"

PAUSING_HOOK(waitpid, pid_t, waitpid, (pid_t process, int* status, int options), (process, status, options))
PAUSING_HOOK(kill, int, kill, (pid_t process, int signal), (process, signal))

DECLARE_NEXT(fork);
EXPORT pid_t fork(void) {
  if (!plan) return NEXT(fork)();
  BEFORE(fork);
  const uint64_t identity = identity_for_child();
  const pid_t child = NEXT(fork)();
  if (child == 0) self = (struct thread){.identity = identity, .stack_base = self.stack_base};
  child == 0 ? AFTER(fork_child) : AFTER(fork);
  return child;
}

static enum chaos_obstacle obstacle_at(const char* path) {
  struct stat status;
  if (SYSTEM(newfstatat, AT_FDCWD, path, &status, 0) != 0 || !S_ISREG(status.st_mode)) return obstacle_none;
  char head[chaos_head_bytes];
  const long file = SYSTEM(openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
  const long size = file < 0 ? 0 : SYSTEM(read, file, head, sizeof head);
  if (file >= 0) SYSTEM(close, file);
  return chaos_obstacle_in(head, size > 0 ? (size_t)size : 0, &status, mapped_plan->orders.elf_kind);
}

static enum chaos_obstacle obstacle_on_path(const char* name) {
  if (strchr(name, '/')) return obstacle_at(name);
  for (const char* rest = getenv("PATH"); rest && *rest;) {
    char path[chaos_path_bytes];
    const size_t length = strcspn(rest, ":");
    if (length + strlen(name) + 2 <= sizeof path) {
      memcpy(path, rest, length);
      path[length] = '/';
      strcpy(path + length + 1, name);
      if (SYSTEM(faccessat, AT_FDCWD, path, X_OK) == 0) return obstacle_at(path);
    }
    rest += length + (rest[length] == ':');
  }
  return obstacle_none;
}

// Whether the loader would complain of the library on the program's stderr. It is out of sight after a chroot or a
// change of user.
static bool must_go_without(const char* program, bool searches) {
  if (!mapped_plan || !program) return false;
  const int error = errno;
  enum chaos_obstacle obstacle = searches ? obstacle_on_path(program) : obstacle_at(program);
  if (SYSTEM(faccessat, AT_FDCWD, mapped_plan->orders.library, R_OK) != 0) obstacle = obstacle_out_of_sight;
  note_obstacle(obstacle);
  errno = error;
  return obstacle == obstacle_foreign || obstacle == obstacle_out_of_sight;
}

typedef char* const* words;

static size_t count_of(words list) {
  size_t count = 0;
  while (list && list[count]) ++count;
  return count;
}

// `copy` has room for the variables and a null, and `preload` for what is left of LD_PRELOAD.
static words without_library(words environment, char** copy, char preload[chaos_path_bytes]) {
  const char* library = mapped_plan->orders.library;
  size_t count = 0;
  for (; environment && *environment; ++environment) {
    const char* ours = strncmp(*environment, "LD_PRELOAD=", 11) == 0 ? strstr(*environment, library) : NULL;
    copy[count++] = ours ? preload : *environment;
    if (!ours) continue;
    const bool fits = strlen(*environment) - strlen(library) < chaos_path_bytes;
    const size_t before = fits ? (size_t)(ours - *environment) : 11;
    memcpy(preload, *environment, before);
    strcpy(preload + before, fits ? ours + strlen(library) : "");
  }
  copy[count] = NULL;
  return copy;
}

// The copy is on the stack, since this may be the child of a vfork.
#define PREPARE_ENVIRONMENT(program, searches)                  \
  const bool goes_without = must_go_without(program, searches); \
  char* copy[goes_without ? count_of(environment) + 1 : 1];     \
  char preload[chaos_path_bytes];                               \
  if (goes_without) environment = without_library(environment, copy, preload)

#define EXEC_HOOKS(name, name_with_own_environment, searches)                  \
  DECLARE_NEXT(name);                                                          \
  EXPORT int name(const char* program, words arguments, words environment) {   \
    BEFORE(execve);                                                            \
    PREPARE_ENVIRONMENT(program, searches);                                    \
    return NEXT(name)(program, arguments, environment);                        \
  }                                                                            \
  EXPORT int name_with_own_environment(const char* program, words arguments) { \
    return name(program, arguments, environ);                                  \
  }

#define SPAWN_HOOK(name, searches)                                                              \
  DECLARE_NEXT(name);                                                                           \
  EXPORT int name(pid_t* child, const char* program, const posix_spawn_file_actions_t* actions, \
                  const posix_spawnattr_t* attributes, words arguments, words environment) {    \
    BEFORE(posix_spawn);                                                                        \
    PREPARE_ENVIRONMENT(program, searches);                                                     \
    const int error = NEXT(name)(child, program, actions, attributes, arguments, environment);  \
    if (plan) identity_for_child();                                                             \
    AFTER(posix_spawn);                                                                         \
    return error;                                                                               \
  }

EXEC_HOOKS(execve, execv, false)
EXEC_HOOKS(execvpe, execvp, true)
SPAWN_HOOK(posix_spawn, false)
SPAWN_HOOK(posix_spawnp, true)
