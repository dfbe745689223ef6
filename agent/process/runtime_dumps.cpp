#include "agent/process/runtime_dumps.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <set>

#include "agent/process/process_tree.hpp"

namespace grinder {
namespace {

constexpr Seconds time_to_print = 2;
constexpr Seconds time_for_all_to_print = 6;

enum class Runtime : uint8_t { go, python, jvm };

struct DumpRequest {
  pid_t pid = 0;
  Runtime runtime = Runtime::go;
  int signal = 0;
};

bool catches(pid_t pid, int signal) {
  return (caught_signals(pid) >> (signal - 1) & 1) != 0;
}

std::optional<pid_t> running_thread_of(pid_t pid) {
  for (const pid_t thread : threads_of(pid)) {
    if (thread_state(pid, thread) == 'R') return thread;
  }
  return std::nullopt;
}

// Those of the names that the program's file holds.
std::set<std::string_view> names_in_program(pid_t pid, std::initializer_list<std::string_view> names) {
  constexpr size_t step = 4 << 20;
  constexpr size_t overlap = 100;
  std::set<std::string_view> found;
  const Fd file(open(proc_path(pid, "exe").c_str(), O_RDONLY | O_CLOEXEC));
  for (int64_t offset = 0; file && offset < size_of(file); offset += step) {
    const std::string bytes = read_at(file, offset, step + overlap);
    for (const std::string_view name : names) {
      if (bytes.find(name) != std::string::npos) found.insert(name);
    }
  }
  return found;
}

// Go catches every signal, so only its list of functions tells whether a program waits for TERM to clean up.
// That spares the go command too.
bool is_go_program_to_quit(pid_t pid) {
  if (!catches(pid, SIGQUIT) || !catches(pid, SIGURG)) return false;
  const auto names = names_in_program(pid, {"runtime.goexit", "testing.tRunner", "os/signal.Notify"});
  return names.contains("runtime.goexit") && (names.contains("testing.tRunner") || !names.contains("os/signal.Notify"));
}

// With faulthandler, which pytest turns on, ABRT prints all threads. Otherwise INT prints the main one.
std::optional<int> signal_for_python(pid_t pid) {
  if (catches(pid, SIGTERM)) return std::nullopt;
  if (catches(pid, SIGABRT) && catches(pid, SIGSEGV)) return SIGABRT;
  return catches(pid, SIGINT) ? std::optional(SIGINT) : std::nullopt;
}

std::string program_name(pid_t pid) {
  std::array<char, 4096> path{};
  const ssize_t size = readlink(proc_path(pid, "exe").c_str(), path.data(), path.size());
  return size > 0 ? base_name(std::string(path.data(), size)) : "";
}

bool has_java_stacks(std::string_view stacks, pid_t pid) {
  const size_t start = stacks.find(fmt::format("== process {} ", pid));
  if (start == std::string_view::npos) return false;
  return stacks.substr(start, stacks.find("\n== process ", start) - start).find(" prio=") != std::string_view::npos;
}

// What to send to the process, if anything. A JVM's stacks are fetched into `dumps` where that works.
std::optional<DumpRequest> request_for(pid_t pid, std::string_view stacks, const Debugging& debugging,
                                       RuntimeDumps& dumps) {
  const std::string maps = try_read_file(proc_path(pid, "maps"), 8 << 20).value_or("");
  if (maps.find("/libjvm.so") != std::string::npos) {
    if (has_java_stacks(stacks, pid)) return std::nullopt;
    const std::string threads = java_stacks_of(pid, debugging);
    dumps.text += threads;
    // OpenJ9 would write a file, and print nothing.
    const bool prints = threads.empty() && catches(pid, SIGQUIT) && maps.find("/libj9vm") == std::string::npos;
    return prints ? std::optional(DumpRequest{pid, Runtime::jvm, SIGQUIT}) : std::nullopt;
  }
  if (program_name(pid).starts_with("python")) {
    const std::optional<int> signal = signal_for_python(pid);
    return signal ? std::optional(DumpRequest{pid, Runtime::python, *signal}) : std::nullopt;
  }
  return is_go_program_to_quit(pid) ? std::optional(DumpRequest{pid, Runtime::go, SIGQUIT}) : std::nullopt;
}

bool is_script_shell(pid_t pid) {
  const std::string program = program_name(pid);
  return is_posix_shell(program) || program == "busybox";
}

void await_exit(pid_t pid, Seconds deadline, const Interrupt* interrupt) {
  while (steady_now() < deadline && (interrupt == nullptr || !interrupt->raised())) {
    const char state = thread_state(pid, pid);
    if (state == '?' || state == 'Z') return;
    sleep_for(0.005);
  }
}

}  // namespace

RuntimeDumps ask_runtimes_for_stacks(const Supervisor& supervisor, std::string_view stacks,
                                     const Debugging& debugging) {
  RuntimeDumps dumps;
  if (!debugging.vgdb_prefix.empty()) return dumps;
  std::map<pid_t, DumpRequest> requests;
  for (const ProcessInfo& process : descendants_of(supervisor.pid())) {
    if (const auto request = request_for(process.pid, stacks, debugging, dumps)) requests[process.pid] = *request;
  }
  if (requests.empty()) return dumps;

  // They print one at a time, children first. Meanwhile a parent must not notice that its child has gone.
  // The list is made afresh, since the ids of processes that have ended may have passed to others.
  std::vector<std::pair<DumpRequest, pid_t>> turns;
  for (const ProcessInfo& process : descendants_of(supervisor.pid())) {
    const auto request = requests.find(process.pid);
    if (request != requests.end()) {
      const std::optional<pid_t> running = running_thread_of(process.pid);
      dumps.any_running = dumps.any_running || running;
      // Go can print a goroutine that is running only from that goroutine's thread.
      turns.emplace_back(request->second,
                         request->second.runtime == Runtime::go ? running.value_or(process.pid) : process.pid);
    }
    if (request != requests.end() || is_script_shell(process.pid)) kill(process.pid, SIGSTOP);
  }
  std::reverse(turns.begin(), turns.end());
  const Seconds deadline = steady_now() + time_for_all_to_print;
  for (const auto& [request, thread] : turns) {
    if (steady_now() >= deadline) break;
    const rlimit no_core{0, 0};
    prlimit(request.pid, RLIMIT_CORE, &no_core, nullptr);
    syscall(SYS_tgkill, request.pid, thread, request.signal);
    kill(request.pid, SIGCONT);
    if (request.runtime != Runtime::python) dumps.delay = time_to_print;
    if (request.runtime != Runtime::jvm)
      await_exit(request.pid, std::min(deadline, steady_now() + time_to_print), debugging.interrupt);
  }
  return dumps;
}

}  // namespace grinder
