#include "agent/process/supervisor.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>
#include <mutex>
#include <set>

#include "agent/process/process_tree.hpp"
#include "agent/process/test_user.hpp"
#include "schema/base/embedded.hpp"
#include "schema/base/error.hpp"
#include "schema/base/startup.hpp"

namespace grinder {

std::span<const EmbeddedFile> supervisor_program();

namespace {

// The supervisors that are alive. The lock is held from a spawn until its id is listed, and during a sweep.
std::mutex supervisors_mutex;
std::set<pid_t> supervisors;
// Tests get the limit that the agent was started with, since select() fails above 1,023.
std::optional<rlimit> open_files_of_tests;

// The program is run from memory, so that the agent stays one file and needs no directory that allows execution.
std::string supervisor_path() {
  static const Fd program = [] {
    const Fd memory(memfd_create("grinder-supervisor", MFD_CLOEXEC));
    if (!memory) throw_errno("cannot start a supervisor");
    write_all(memory.get(), supervisor_program()[0].bytes);
    return Fd(fcntl(memory.get(), F_DUPFD_CLOEXEC, supervisor_socket_fd + 1));
  }();
  return "/proc/self/fd/" + std::to_string(program.get());
}

pid_t spawn_supervisor(const std::string& network, const Fd& socket) {
  const FileRights rights(FileRights::agent);
  const std::string path = supervisor_path();
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, socket.get(), supervisor_socket_fd);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
  Strings words = {"grinder-agent", supervisor_flag, network};
  if (const std::optional<User>& user = test_user()) {
    words.push_back(std::to_string(user->id));
    for (const gid_t group : user->groups) words.push_back(std::to_string(group));
  }
  std::vector<char*> arguments(words.size() + 1);
  std::transform(words.begin(), words.end(), arguments.begin(), [](std::string& word) { return word.data(); });
  pid_t pid = 0;
  const std::lock_guard lock(supervisors_mutex);
  const int error = posix_spawn(&pid, path.c_str(), &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw std::system_error(error, std::generic_category(), "cannot start a supervisor");
  supervisors.insert(pid);
  if (open_files_of_tests) prlimit(pid, RLIMIT_NOFILE, &*open_files_of_tests, nullptr);
  return pid;
}

}  // namespace

std::string packed(const Environment& variables) {
  std::string text;
  for (const auto& [name, value] : variables) text.append(name).append("=").append(value).push_back('\0');
  return text;
}

Supervisor::Supervisor(const std::string& network) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) throw_errno("cannot start a supervisor");
  socket_ = Fd(ends[0]);
  pid_ = spawn_supervisor(network, Fd(ends[1]));
  // Its first reply says that it has its network, so another supervisor can now join it there.
  reply();
}

Supervisor::Supervisor(Supervisor&& other) noexcept
    : pid_(std::exchange(other.pid_, 0)), socket_(std::move(other.socket_)), usable_(other.usable_) {}

Supervisor::~Supervisor() {
  if (pid_ == 0) return;
  socket_ = Fd();
  kill(pid_, SIGCONT);
  siginfo_t ending{};
  TEMP_FAILURE_RETRY(waitid(P_PID, pid_, &ending, WEXITED | WNOWAIT));
  const std::lock_guard lock(supervisors_mutex);
  waitpid(pid_, nullptr, 0);
  supervisors.erase(pid_);
  if (ending.si_code != CLD_EXITED || ending.si_status != 0) {
    sweep_children([](pid_t child) { return supervisors.contains(child); }, nullptr);
  }
}

void Supervisor::spawn(const Command& command, int output, int errors) {
  SupervisorRequest header{.leave_survivors = command.leave_survivors,
                           .dump_core = command.dump_core,
                           .confined = !command.cpus.empty(),
                           .arguments = static_cast<uint32_t>(command.arguments.size())};
  for (const int cpu : command.cpus) CPU_SET(cpu, &header.cpus);
  std::string payload;
  payload.reserve(512);
  payload.append(command.directory).push_back('\0');
  for (const std::string& argument : command.arguments) payload.append(argument).push_back('\0');
  payload += packed(command.environment);
  header.payload_bytes = static_cast<uint32_t>(payload.size() + command.packed_variables.size());

  std::array<iovec, 3> parts{{{&header, sizeof header},
                              {payload.data(), payload.size()},
                              {const_cast<char*>(command.packed_variables.data()), command.packed_variables.size()}}};
  const std::array<int, 2> fds = {output, errors};
  const size_t fd_bytes = output == errors ? sizeof(int) : sizeof fds;
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof fds)> control{};
  msghdr message{nullptr, 0, parts.data(), parts.size(), control.data(), CMSG_SPACE(fd_bytes), 0};
  cmsghdr* rights = CMSG_FIRSTHDR(&message);
  *rights = {CMSG_LEN(fd_bytes), SOL_SOCKET, SCM_RIGHTS};
  std::memcpy(CMSG_DATA(rights), fds.data(), fd_bytes);
  // If it did not all go, ending the conversation makes the reply say that the supervisor is gone.
  if (sendmsg(socket_.get(), &message, MSG_NOSIGNAL) != static_cast<ssize_t>(sizeof header + header.payload_bytes)) {
    shutdown(socket_.get(), SHUT_WR);
  }
}

void Supervisor::request(SupervisorRequest::Kind kind) {
  const SupervisorRequest header{.kind = kind};
  send(socket_.get(), &header, sizeof header, MSG_NOSIGNAL);
  // A test may have stopped its parent.
  kill(pid_, SIGCONT);
}

std::optional<SupervisorReply> Supervisor::reply() {
  SupervisorReply reply;
  const bool whole = TEMP_FAILURE_RETRY(recv(socket_.get(), &reply, sizeof reply, MSG_WAITALL)) == sizeof reply;
  usable_ = whole && !reply.retiring;
  return whole ? std::optional(reply) : std::nullopt;
}

Environment prepare_to_supervise(const std::string& token) {
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  open_files_of_tests = allow_most_open_files();
  std::signal(SIGCHLD, SIG_DFL);
  std::signal(SIGPIPE, SIG_IGN);
  Environment inherited;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (const char* equals = std::strchr(*entry, '='))
      inherited.emplace(std::string(*entry, equals - *entry), equals + 1);
  }
  std::erase_if(inherited, [&](const auto& variable) {
    const auto& [name, value] = variable;
    const bool is_token = (name.starts_with("GRINDER_") && name.find("TOKEN") != std::string::npos) ||
                          value.find(token) != std::string::npos;
    if (!is_token) return false;
    // Unsetting alone would leave it where `ps e` reads.
    if (char* original = getenv(name.c_str())) explicit_bzero(original, std::strlen(original));
    unsetenv(name.c_str());
    return true;
  });
  if (const std::optional<User>& user = test_user()) {
    inherited["HOME"] = user->home;
    inherited["USER"] = inherited["LOGNAME"] = user->name;
  }
  return inherited;
}

}  // namespace grinder
