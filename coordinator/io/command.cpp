#include "coordinator/io/command.hpp"

#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "coordinator/io/subprocess.hpp"
#include "schema/base/error.hpp"
#include "schema/base/files.hpp"
#include "schema/model/duration.hpp"

namespace grinder {
namespace {

// Unlike a pipe, it cannot block either side.
Fd memory_file(std::string_view content = "") {
  Fd file(memfd_create("command", MFD_CLOEXEC));
  if (!file) throw_errno("cannot make a file in memory");
  write_all(file.get(), content);
  lseek(file.get(), 0, SEEK_SET);
  return file;
}

std::string content_of(const Fd& file) {
  return read_at(file, 0, static_cast<size_t>(size_of(file)));
}

// Leaves it unreaped, so that its id cannot be reused.
bool has_exited(pid_t pid) {
  siginfo_t info{};
  return waitid(P_PID, static_cast<id_t>(pid), &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid != 0;
}

// TERM comes first, so that git can remove its lock files.
[[noreturn]] void cut_short(pid_t pid, const std::string& why) {
  kill(-pid, SIGTERM);
  for (const Seconds deadline = steady_now() + 0.5; !has_exited(pid) && steady_now() < deadline;) sleep_for(0.005);
  kill(-pid, SIGKILL);
  wait_for(pid);
  throw CutShort(why);
}

}  // namespace

CommandEnd run_command(const CommandCall& call) {
  const std::string& program = call.arguments.front();
  if (call.stop.stop_requested()) throw CutShort(program + " was not run: the coordinator is stopping");
  const Fd in = memory_file(call.input);
  const Fd out = memory_file();
  const Fd errors = memory_file();
  const pid_t pid = start({call.arguments, call.extra_variables, in.get(), out.get(), errors.get()});
  const Seconds began = steady_now();
  Seconds last_output = began;
  for (int64_t printed = 0; !has_exited(pid);) {
    const Seconds now = steady_now();
    const int64_t size = size_of(out) + size_of(errors);
    if (std::exchange(printed, size) != size) last_output = now;
    if (call.stop.stop_requested()) cut_short(pid, program + " was cut short: the coordinator is stopping");
    if (now - began > call.time_limit)
      cut_short(pid, fmt::format("{} did not answer within {}", program, format_duration(call.time_limit)));
    if (call.patience && now - last_output > *call.patience)
      cut_short(pid, fmt::format("{} had no answer for {}", program, format_duration(*call.patience)));
    sleep_for(std::clamp((now - began) / 8, 0.0003, 0.05));
  }
  return {wait_for(pid), content_of(out), content_of(errors)};
}

}  // namespace grinder
