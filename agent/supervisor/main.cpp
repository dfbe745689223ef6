// The supervisor: a small subreaper that starts one process at a time and answers for everything descended from it.
// It is a process of its own so that one slot's orphans cannot be taken for another's, so that something is left to
// clean up when the agent is killed, and because a child's peak memory starts from its parent's.
#include <fcntl.h>
#include <link.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>
#include <span>

#include "agent/process/process_tree.hpp"
#include "agent/process/supervisor_protocol.hpp"
#include "agent/supervisor/network_namespace.hpp"
#include "schema/base/clock.hpp"
#include "schema/base/files.hpp"

namespace grinder {
namespace {

using Failure = SupervisorReply::Failure;

constexpr rlim_t max_core_bytes = rlim_t{2} << 30;

struct Spawn {
  SupervisorRequest request;
  std::string payload;
  std::array<Fd, 2> output;
};

bool receive_all(void* bytes, size_t size) {
  return size == 0 || recv(supervisor_socket_fd, bytes, size, MSG_WAITALL) == static_cast<ssize_t>(size);
}

bool receive(Spawn& spawn) {
  alignas(cmsghdr) std::array<char, CMSG_SPACE(2 * sizeof(int))> control{};
  iovec data{&spawn.request, sizeof spawn.request};
  msghdr message{};
  message.msg_iov = &data;
  message.msg_iovlen = 1;
  message.msg_control = control.data();
  message.msg_controllen = control.size();
  if (recvmsg(supervisor_socket_fd, &message, MSG_WAITALL | MSG_CMSG_CLOEXEC) != sizeof spawn.request) return false;
  if (const cmsghdr* rights = CMSG_FIRSTHDR(&message)) {
    std::array<int, 2> fds = {-1, -1};
    std::memcpy(fds.data(), CMSG_DATA(rights), rights->cmsg_len - CMSG_LEN(0));
    spawn.output = {Fd(fds[0]), Fd(fds[1])};
  }
  spawn.payload.resize(spawn.request.payload_bytes);
  return receive_all(spawn.payload.data(), spawn.payload.size());
}

// The places to try, by the PATH of the new process and not of this one.
Strings program_candidates(std::string_view program, const std::vector<char*>& environment) {
  if (program.find('/') != std::string_view::npos) return {std::string(program)};
  std::string_view path = "/usr/local/bin:/usr/bin:/bin";
  for (const char* variable : environment) {
    if (variable != nullptr && std::strncmp(variable, "PATH=", 5) == 0) path = variable + 5;
  }
  Strings candidates;
  for (const std::string_view directory : split(path, ':')) {
    candidates.push_back(std::string(directory.empty() ? "." : directory).append("/").append(program));
  }
  return candidates;
}

// All that the child needs, made ready before vfork: until it execs it borrows this process's memory.
struct Child {
  const SupervisorRequest* request;
  const char* directory;
  std::vector<char*> arguments;
  std::vector<char*> environment;
  Strings candidates;
  int output;
  int errors;
  pid_t agent;
  std::span<const uint32_t> user;  // Its id and then its groups; empty to stay as it is.
  volatile Failure failure = Failure::none;
  volatile int error = 0;
};

// Not through glibc, whose wrappers would look for threads in the memory that the child only borrows.
bool change_user(std::span<const uint32_t> user) {
  return syscall(SYS_setgroups, user.size() - 1, &user[1]) == 0 &&
         syscall(SYS_setresgid, user[1], user[1], user[1]) == 0 &&
         syscall(SYS_setresuid, user[0], user[0], user[0]) == 0;
}

[[noreturn]] void give_up(Child& child, Failure failure, int error) {
  child.error = error;
  child.failure = failure;
  _exit(127);
}

[[noreturn]] void become(Child& child) {
  setpgid(0, 0);
  dup2(child.output, STDOUT_FILENO);
  dup2(child.errors, STDERR_FILENO);
  if (child.request->confined) sched_setaffinity(0, sizeof child.request->cpus, &child.request->cpus);
  // Where Yama allows only ancestors to attach, this lets the agent's debuggers in.
  prctl(PR_SET_PTRACER, child.agent);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  if (!child.user.empty() && !change_user(child.user)) give_up(child, Failure::user, errno);
  if (chdir(child.directory) != 0) give_up(child, Failure::directory, errno);
  int error = ENOENT;
  for (const std::string& candidate : child.candidates) {
    execve(candidate.c_str(), child.arguments.data(), child.environment.data());
    if (errno != ENOENT && errno != ENOTDIR) error = errno;
  }
  give_up(child, Failure::program, error);
}

[[gnu::noinline]] pid_t launch(Child& child) {
  const pid_t pid = vfork();  // NOLINT(bugprone-unsafe-functions): posix_spawn cannot do what `become` does.
  if (pid == 0) become(child);
  return pid;
}

// A run's peak memory starts from this process's, most of which is library code that only start-up needed.
void shrink() {
  const auto drop_read_only_pages = [](dl_phdr_info* object, size_t /*size*/, void* /*data*/) {
    const auto page = static_cast<uintptr_t>(getpagesize());
    for (const ElfW(Phdr) & segment : std::span(object->dlpi_phdr, object->dlpi_phnum)) {
      const uintptr_t start = (object->dlpi_addr + segment.p_vaddr + page - 1) / page * page;
      const uintptr_t end = (object->dlpi_addr + segment.p_vaddr + segment.p_memsz) / page * page;
      if (segment.p_type != PT_LOAD || (segment.p_flags & PF_W) != 0 || end <= start) continue;
      // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as numbers.
      madvise(reinterpret_cast<void*>(start), end - start, MADV_DONTNEED);
    }
    return 0;
  };
  dl_iterate_phdr(drop_read_only_pages, nullptr);
  const Fd reset_peak(open("/proc/self/clear_refs", O_WRONLY | O_CLOEXEC));
  [[maybe_unused]] const ssize_t written = write(reset_peak.get(), "5", 1);
}

class SupervisorLoop {
 public:
  SupervisorLoop(std::string_view network, std::span<char*> user) {
    for (const char* number : user) user_.push_back(static_cast<uint32_t>(std::stoul(number)));
    for (const std::string& name : list_directory("/proc/self/fd")) {
      if (const int fd = std::stoi(name); fd > supervisor_socket_fd) close(fd);
    }
    fcntl(supervisor_socket_fd, F_SETFD, FD_CLOEXEC);
    setsid();
    // Its name would be that of a descriptor. Without "grinder" in it, it outlasts a `pkill grinder`, and cleans up.
    prctl(PR_SET_NAME, "test-supervisor");
    // qemu-user has no subreaper. There, only the run's process group can be killed.
    is_subreaper_ = prctl(PR_SET_CHILD_SUBREAPER, 1) == 0;
    // Not through glibc, which will not reset the two signals that its own posix_spawn leaves ignored.
    const std::array<unsigned long, 8> default_action{};
    for (int signal = 1; signal < NSIG; ++signal)
      syscall(SYS_rt_sigaction, signal, default_action.data(), nullptr, NSIG / 8);
    sigset_t signals;
    sigfillset(&signals);
    sigprocmask(SIG_SETMASK, &signals, nullptr);
    sigemptyset(&signals);
    for (const int signal : {SIGCHLD, SIGTERM}) sigaddset(&signals, signal);
    signals_ = Fd(signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK));
    getrlimit(RLIMIT_CORE, &inherited_core_limit_);
    if (network == "isolated") network_error_ = isolate_network();
    if (const auto other = to_integer(network)) network_error_ = join_network_of(static_cast<pid_t>(*other));
    shrink();
    send_reply();
  }

  void run() {
    while (!reply_.retiring) {
      std::array<pollfd, 2> watched{{{signals_.get(), POLLIN, 0}, {supervisor_socket_fd, POLLIN, 0}}};
      poll(watched.data(), watched.size(), -1);
      if (watched[0].revents != 0 && !on_signals()) break;
      if (watched[1].revents != 0 && !on_request()) break;
    }
    sweep();
  }

 private:
  // A TERM that reaches the supervisor is meant for the whole agent, and what it does to the test proves nothing.
  bool on_signals() {
    std::array<signalfd_siginfo, 2> pending{};
    const ssize_t size = read(signals_.get(), pending.data(), sizeof pending);
    if (size > 0 && (pending[0].ssi_signo == SIGTERM || pending[1].ssi_signo == SIGTERM)) return false;
    reap();
    return true;
  }

  bool on_request() {
    Spawn spawn;
    if (!receive(spawn)) return false;
    if (spawn.request.kind == SupervisorRequest::Kind::spawn) {
      start(spawn);
    } else if (main_ != 0 && spawn.request.kind == SupervisorRequest::Kind::terminate) {
      terminate();
    } else if (main_ != 0 && spawn.request.kind == SupervisorRequest::Kind::await_all) {
      terminating_ = true;
    } else if (main_ != 0) {
      sweep();
      send_reply();
    }
    return true;
  }

  void start(Spawn& spawn) {
    reply_ = {};
    main_exited_ = terminating_ = false;
    leave_survivors_ = spawn.request.leave_survivors;
    if (network_error_ != 0) return fail(Failure::network, network_error_);
    if (spawn.request.dump_core != dumps_core_) allow_core(spawn.request.dump_core);

    Child child{&spawn.request,
                spawn.payload.data(),
                {},
                {},
                {},
                spawn.output[0].get(),
                spawn.output[spawn.output[1] ? 1 : 0].get(),
                agent_,
                user_};
    child.environment.reserve(128);
    for (size_t at = std::strlen(child.directory) + 1; at < spawn.payload.size();
         at += std::strlen(&spawn.payload[at]) + 1) {
      (child.arguments.size() < spawn.request.arguments ? child.arguments : child.environment)
          .push_back(&spawn.payload[at]);
    }
    child.arguments.push_back(nullptr);
    child.environment.push_back(nullptr);
    child.candidates = program_candidates(child.arguments[0], child.environment);
    started_at_ = steady_now();
    main_ = launch(child);
    if (main_ < 0) return fail(Failure::program, errno);
    reply_.failure = child.failure;
    reply_.error = child.error;
  }

  void allow_core(bool allowed) {
    dumps_core_ = allowed;
    rlimit limit = inherited_core_limit_;
    if (allowed) limit.rlim_cur = std::max(limit.rlim_cur, std::min(limit.rlim_max, max_core_bytes));
    setrlimit(RLIMIT_CORE, &limit);
  }

  void fail(Failure failure, int error) {
    reply_.failure = failure;
    reply_.error = error;
    send_reply();
  }

  // After a TERM the whole tree has until the KILL to leave in good order.
  void terminate() {
    terminating_ = true;
    for (const ProcessInfo& process : descendants_of(getpid())) {
      if (process.pid != main_) ++reply_.leaked;
      kill(process.pid, SIGTERM);
      kill(process.pid, SIGCONT);
    }
  }

  void reap() {
    int status = 0;
    rusage usage{};
    pid_t pid = 0;
    while ((pid = wait4(-1, &status, WNOHANG | __WALL, &usage)) > 0) account(pid, status, usage);
    if (main_ == 0 || !main_exited_) return;
    const bool all_gone = pid < 0;
    if (terminating_ && !all_gone) return;
    if (!leave_survivors_ && (!all_gone || !is_subreaper_)) sweep();
    send_reply();
  }

  void sweep() {
    if (main_ != 0 && !is_subreaper_) kill(-main_, SIGKILL);
    int killed = 0;
    const OnReaped on_reaped = [&](pid_t pid, int status, const rusage& usage) {
      if (pid != main_ && WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL) ++killed;
      account(pid, status, usage);
    };
    siginfo_t any{};
    // A process that forks and exits can slip through one reading of /proc. The kernel's word is the last.
    do {
      reply_.retiring = !sweep_children([](pid_t) { return false; }, on_reaped);
    } while (!reply_.retiring && waitid(P_ALL, 0, &any, WEXITED | WNOHANG | WNOWAIT) == 0 && reap_strays(on_reaped));
    reply_.leaked = std::max(reply_.leaked, killed);
  }

  // False if children remain that /proc never shows.
  bool reap_strays(const OnReaped& on_reaped) {
    int status = 0;
    rusage usage{};
    for (pid_t pid = 0; (pid = wait4(-1, &status, WNOHANG | __WALL, &usage)) > 0;) on_reaped(pid, status, usage);
    reply_.retiring = ++stray_rounds_ > 10'000;
    return !reply_.retiring;
  }

  void account(pid_t pid, int status, const rusage& usage) {
    const auto seconds = [](timeval time) {
      return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_usec) / 1e6;
    };
    reply_.cpu_seconds += seconds(usage.ru_utime) + seconds(usage.ru_stime);
    reply_.peak_bytes = std::max<int64_t>(reply_.peak_bytes, usage.ru_maxrss * 1024);
    if (pid != main_ || main_exited_) return;
    main_exited_ = true;
    reply_.status = status;
    reply_.seconds = steady_now() - started_at_;
  }

  void send_reply() {
    main_ = 0;
    stray_rounds_ = 0;
    send(supervisor_socket_fd, &reply_, sizeof reply_, MSG_NOSIGNAL);
  }

  pid_t agent_ = getppid();
  std::vector<uint32_t> user_;
  Fd signals_;
  bool is_subreaper_ = false;
  int network_error_ = 0;
  rlimit inherited_core_limit_{};
  bool dumps_core_ = false;

  pid_t main_ = 0;
  bool main_exited_ = false;
  bool terminating_ = false;
  bool leave_survivors_ = false;
  int stray_rounds_ = 0;
  Seconds started_at_ = 0;
  SupervisorReply reply_;
};

}  // namespace

}  // namespace grinder

int main(int argc, char** argv) {
  if (argc < 3) return 2;
  grinder::SupervisorLoop(argv[2], {argv + 3, argv + argc}).run();
  return 0;
}
