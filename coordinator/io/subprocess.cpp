#include "coordinator/io/subprocess.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <system_error>

namespace grinder {
namespace {

std::vector<char*> pointers_to(Strings& words) {
  std::vector<char*> pointers;
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

Strings environment_with(const Strings& extra) {
  Strings environment = extra;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view variable = *entry;
    const auto same_name = [&](const std::string& other) {
      return variable.starts_with(other.substr(0, other.find('=') + 1));
    };
    if (std::none_of(extra.begin(), extra.end(), same_name)) environment.emplace_back(variable);
  }
  return environment;
}

}  // namespace

pid_t start(const Subprocess& process) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  int target = 0;
  for (const int source : {process.input, process.output, process.errors}) {
    if (source < 0) {
      posix_spawn_file_actions_addopen(&actions, target++, "/dev/null", O_RDWR, 0);
    } else {
      posix_spawn_file_actions_adddup2(&actions, source, target++);
    }
  }
  posix_spawn_file_actions_addclosefrom_np(&actions, target);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK);

  Strings arguments = process.arguments;
  Strings environment = environment_with(process.extra_variables);
  pid_t pid = 0;
  const int error = posix_spawnp(&pid, arguments[0].c_str(), &actions, &attributes, pointers_to(arguments).data(),
                                 pointers_to(environment).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw std::system_error(error, std::generic_category(), "cannot run " + arguments[0]);
  return pid;
}

void replace_process(Strings arguments) {
  execvp(arguments[0].c_str(), pointers_to(arguments).data());
  throw std::system_error(errno, std::generic_category(), "cannot run " + arguments[0]);
}

std::string own_host_name() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

int wait_for(pid_t pid) {
  int status = 0;
  TEMP_FAILURE_RETRY(waitpid(pid, &status, 0));
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

}  // namespace grinder
