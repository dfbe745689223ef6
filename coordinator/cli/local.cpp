#include "coordinator/cli/local.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <sys/wait.h>

#include <csignal>

#include "coordinator/io/subprocess.hpp"
#include "coordinator/store/disk_space.hpp"
#include "schema/base/bytes.hpp"
#include "schema/base/clock.hpp"
#include "schema/base/startup.hpp"

namespace grinder {

using Flag = DataLock::Flag;

namespace {

std::string why_coordinator_ended(const std::string& directory, int status) {
  if (has_full_disk(directory)) return full_disk_text(directory) + ". Make room, or give another directory with --data";
  if (WIFSIGNALED(status))
    return "it ended with signal " + std::to_string(WTERMSIG(status)) + "; see " + directory + "/coordinator.log";
  const std::string log = read_file(directory + "/coordinator.log");
  return std::string(split(trimmed(log), '\n').back());
}

}  // namespace

std::string data_directory(const std::string& given) {
  const std::string named = given.empty() ? from_environment("GRINDER_DATA") : given;
  return absolute_path(named.empty() ? user_directory("XDG_DATA_HOME", ".local/share") + "/grinder" : named);
}

std::string agent_program() {
  const std::string beside = parent_of(own_executable()) + "/grinder-agent";
  return path_exists(beside) ? beside : "grinder-agent";
}

int usable_cores() {
  cpu_set_t cpus{};
  return sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? CPU_COUNT(&cpus) : 1;
}

LocalCoordinator::LocalCoordinator(std::string data_directory)
    : directory_(std::move(data_directory)), lock_(directory_) {
  lock_.share(Flag::in_use);
}

// Two commands may each launch one. The lock lets one of those serve, and the other exits.
void LocalCoordinator::launch() {
  const Fd log = open_file(directory_ + "/coordinator.log", O_WRONLY | O_CREAT | O_TRUNC | O_APPEND);
  launched_ = start({{own_executable(), "serve", "--temporary", "--data", directory_, "--listen", "127.0.0.1:0"},
                     {},
                     -1,
                     -1,
                     log.get()});
}

std::string LocalCoordinator::url() {
  for (const Seconds deadline = steady_now() + 60; steady_now() < deadline; sleep_for(0.001)) {
    if (lock_.is_held_by_another(Flag::ready)) {
      if (const auto url = try_read_file(directory_ + "/local.url")) return std::string(trimmed(*url));
    }
    int status = 0;
    if (launched_ != 0 && waitpid(launched_, &status, WNOHANG) != 0) launched_ = 0;
    // One that was killed from outside is replaced. One that gave up or crashed would only do so again.
    const bool was_killed = WIFSIGNALED(status) && (WTERMSIG(status) == SIGKILL || WTERMSIG(status) == SIGTERM);
    if (status != 0 && !was_killed)
      throw std::runtime_error("the local coordinator cannot start: " + why_coordinator_ended(directory_, status));
    if (launched_ == 0 && !lock_.is_held_by_another(Flag::owner) && !is_lasting()) launch();
  }
  throw std::runtime_error("the coordinator of " + directory_ + " is not ready after a minute");
}

PrivateAgent::PrivateAgent(LocalCoordinator& coordinator, int slots, bool quiet) : key_(random_hex(12)) {
  const std::string& data = coordinator.directory();
  const std::string setups_size = from_environment("GRINDER_SETUPS_SIZE");
  Pipe lifeline = make_pipe();
  Pipe news = make_pipe();
  coordinator.url();
  const Strings words = {agent_program(),
                         "--private",
                         key_,
                         "--server-file",
                         data + "/local.url",
                         "--token-file",
                         data + "/agent.token",
                         "--slots",
                         std::to_string(slots),
                         "--setups",
                         data + "/setups",
                         "--setups-size",
                         setups_size.empty() ? "10GiB" : setups_size};
  try {
    pid_ = start({words, {}, lifeline.read.get(), news.write.get(), quiet ? -1 : STDERR_FILENO});
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(std::string(error.what()) + ". It must lie beside grinder, or be in the PATH");
  }
  lifeline_ = std::move(lifeline.write);
  news.write = Fd();
  // The coordinator may be replaced before the agent has joined.
  for (pollfd watched{news.read.get(), POLLIN, 0}; poll(&watched, 1, 200) <= 0;) coordinator.url();
  if (read_up_to(news.read, 1).empty()) throw std::runtime_error("the local agent could not start");
}

PrivateAgent::~PrivateAgent() {
  lifeline_ = Fd();
  wait_for(pid_);
}

}  // namespace grinder
