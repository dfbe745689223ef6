#include "agent/chaos/freezer.hpp"

#include <fmt/core.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "agent/process/process_tree.hpp"
#include "agent/process/test_user.hpp"
#include "schema/base/files.hpp"
#include "schema/model/chaos.hpp"

namespace grinder {
namespace {

std::string about_thread(pid_t process, pid_t thread, std::string_view file) {
  return try_read_file(proc_path(process, thread, file), 4096).value_or("");
}

// A short test is over before all of /proc has been read, so the kernel's lists of children are used where it has them.
std::vector<pid_t> processes_under(pid_t supervisor) {
  static const bool lists_children = path_exists(proc_path(getpid(), getpid(), "children"));
  std::vector<pid_t> found = {supervisor};
  for (size_t next = 0; lists_children && next < found.size() && next < 1000; ++next) {
    for (const pid_t thread : threads_of(found[next])) {
      const std::string children = about_thread(found[next], thread, "children");
      // The last may be cut short, and so be another process's number.
      for (const std::string_view child : split(std::string_view(children).substr(0, children.rfind(' ') + 1), ' ')) {
        if (const auto pid = to_integer(child)) found.push_back(static_cast<pid_t>(*pid));
      }
    }
  }
  if (!lists_children) {
    for (const ProcessInfo& process : descendants_of(supervisor)) found.push_back(process.pid);
  }
  found.erase(found.begin());
  return found;
}

// A stop makes some calls fail with EINTR, such as epoll_wait, though the program handles no signal. These resume.
bool resumes_unharmed(int64_t call) {
  switch (call) {
#ifdef SYS_poll
    case SYS_poll:
#endif
    case -1:
    case SYS_futex:
    case SYS_nanosleep:
    case SYS_clock_nanosleep:
    case SYS_ppoll:
    case SYS_pselect6:
    case SYS_wait4:
    case SYS_waitid:
    case SYS_restart_syscall: return true;
    default: return false;
  }
}

bool is_epoll_wait(int64_t call) {
#ifdef SYS_epoll_wait
  if (call == SYS_epoll_wait) return true;
#endif
  return call == SYS_epoll_pwait;
}

// Faults are left out, and the two signals that glibc keeps for itself.
bool handles_signals(pid_t process) {
  uint64_t handled = caught_signals(process);
  for (const int signal : {SIGILL, SIGTRAP, SIGABRT, SIGBUS, SIGFPE, SIGSEGV, SIGSYS, 32, 33})
    handled &= ~(uint64_t{1} << (signal - 1));
  return handled != 0;
}

bool can_be_held(pid_t process, pid_t thread) {
  const char state = thread_state(process, thread);
  if (state != 'S') return state == 'R' || state == 'D';
  const std::string call = about_thread(process, thread, "syscall");
  const int64_t number = to_integer(call.substr(0, call.find(' '))).value_or(-1);
  // Go and Node sleep in epoll_wait. Any signal that they handle would interrupt it too, so they must expect that.
  return resumes_unharmed(number) || (is_epoll_wait(number) && handles_signals(process));
}

// LeakSanitizer traces its own process at the end, which it cannot if we do. Sanitizers reserve terabytes.
bool may_trace_itself(pid_t process) {
  const std::string sizes = about_thread(process, process, "statm");
  return to_integer(sizes.substr(0, sizes.find(' '))).value_or(0) * getpagesize() > int64_t{2} << 40;
}

// Holds threads by tracing them, which their parents cannot see. They go on, with any signal that came meanwhile, when
// the thread that traces them ends. Where tracing is not allowed, it stops their whole process.
class Hold {
 public:
  Hold() = default;
  Hold(const Hold&) = delete;
  Hold& operator=(const Hold&) = delete;
  ~Hold() {
    for (const pid_t process : stopped_) kill(process, SIGCONT);
  }

  void add(pid_t process, const std::vector<pid_t>& threads) {
    if (may_trace_itself(process)) return stop_whole(process);
    for (const pid_t thread : threads) {
      if (ptrace(PTRACE_SEIZE, thread, nullptr, nullptr) == 0) {
        holds_any = ptrace(PTRACE_INTERRUPT, thread, nullptr, nullptr) == 0 || holds_any;
      } else if (errno != ESRCH) {
        return stop_whole(process);
      }
    }
  }

  bool holds_any = false;
  bool was_refused = false;

 private:
  void stop_whole(pid_t process) {
    const std::vector<pid_t> threads = threads_of(process);
    if (!std::all_of(threads.begin(), threads.end(), [&](pid_t thread) { return can_be_held(process, thread); }))
      return;
    if (kill(process, SIGSTOP) != 0) {
      was_refused = was_refused || errno == EPERM;
      return;
    }
    stopped_.push_back(process);
    holds_any = true;
  }

  std::vector<pid_t> stopped_;
};

}  // namespace

Freezer::Freezer(pid_t supervisor, Luck luck)
    : supervisor_(supervisor),
      luck_(luck),
      scope_(static_cast<Scope>(std::max<size_t>(luck_.below(4), 1) - 1)),
      length_(luck_.below(8) == 0 ? luck_.between(0.0002, 0.002) : luck_.between(0.002, 1)),
      thread_([this] { keep_freezing(); }) {}

void Freezer::stop() {
  {
    const std::lock_guard lock(mutex_);
    is_stopped_ = true;
  }
  stopped_.notify_all();
  if (thread_.joinable()) thread_.join();
}

std::string Freezer::description() const {
  const char* what = scope_ == Scope::thread ? "a thread" : scope_ == Scope::process ? "a process" : "the whole run";
  if (count_ == 0) return "nothing was held";
  return fmt::format("{}, {}, for up to {}", what, count_of(count_, "time"), stall_text(longest_));
}

bool Freezer::wait(Seconds length) {
  std::unique_lock lock(mutex_);
  return !stopped_.wait_for(lock, std::chrono::duration<double>(length), [this] { return is_stopped_; });
}

// The gaps grow with the run's age, so that a run of any length is held about as often in each part of its life.
void Freezer::keep_freezing() {
  const FileRights rights(FileRights::agent);
  while (processes_under(supervisor_).empty()) {
    if (!wait(0.0001)) return;
  }
  const Seconds began = steady_now();
  const auto own_time = [&] { return steady_now() - began - taken_; };
  for (Seconds gap = luck_.between(0.0002, 0.02); wait(gap);) {
    if (taken_ < 3 * length_ + own_time() / 2) {
      try {
        std::thread([this] { freeze(processes_under(supervisor_), length_ * (1 - luck_.fraction() / 2)); }).join();
      } catch (const std::system_error&) {
        // The test may have used up the machine's threads. The next freeze may find one.
      }
    }
    gap = luck_.fraction() * std::max({0.001, own_time() / 4, std::min(length_, 0.02)});
  }
}

void Freezer::freeze(const std::vector<pid_t>& processes, Seconds length) {
  std::vector<std::pair<pid_t, pid_t>> candidates;
  for (const pid_t process : processes) {
    for (const pid_t thread : threads_of(process)) {
      // A runtime has many idle threads, and the one that is at work matters more.
      if (can_be_held(process, thread))
        candidates.insert(candidates.end(), thread_state(process, thread) == 'S' ? 1 : 8, {process, thread});
    }
  }
  if (candidates.empty()) return;
  const auto chosen = candidates[luck_.below(candidates.size())];
  candidates.erase(std::unique(candidates.begin(), candidates.end()), candidates.end());
  Hold hold;
  for (const pid_t process : processes) {
    std::vector<pid_t> threads;
    for (const auto& candidate : candidates) {
      const bool is_in_scope =
          scope_ == Scope::run || (scope_ == Scope::process ? process == chosen.first : candidate == chosen);
      if (candidate.first == process && is_in_scope) threads.push_back(candidate.second);
    }
    if (!threads.empty()) hold.add(process, threads);
  }
  was_refused_ = was_refused_ || hold.was_refused;
  if (!hold.holds_any) return;
  ++count_;
  const Seconds before = taken_;
  const Seconds began = steady_now();
  // The limits are put off first, so that none can pass while the run is held.
  taken_ = before + length;
  wait(length);
  const Seconds held = steady_now() - began;
  taken_ = before + held;
  longest_ = std::max(longest_, held);
}

}  // namespace grinder
