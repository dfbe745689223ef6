#include "coordinator/pools/command.hpp"

#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "coordinator/io/subprocess.hpp"
#include "schema/base/error.hpp"
#include "schema/base/files.hpp"
#include "schema/model/duration.hpp"

namespace grinder {
namespace {

// Unlike a pipe, it cannot block either side.
Fd memory_file(std::string_view content = "") {
  Fd file(memfd_create("engine", MFD_CLOEXEC));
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

// kubectl repeats itself, and puts its conclusion last.
std::string last_lines(std::string_view text) {
  constexpr size_t most = 3;
  Strings lines;
  for (const std::string_view line : split(text, '\n')) {
    if (!trimmed(line).empty()) lines.emplace_back(trimmed(line));
    if (lines.size() > most) lines.erase(lines.begin());
  }
  return join(lines, "; ");
}

}  // namespace

std::string run_engine_command(const Strings& arguments, std::string_view input, const std::stop_token& stop,
                               Seconds timeout) {
  const std::string& program = arguments.front();
  if (stop.stop_requested()) throw std::runtime_error(program + " was not run: the coordinator is stopping");
  const Fd in = memory_file(input);
  const Fd out = memory_file();
  const Fd errors = memory_file();
  const pid_t pid = start({arguments, {}, in.get(), out.get(), errors.get()});
  const Seconds deadline = steady_now() + timeout;
  while (!has_exited(pid)) {
    if (stop.stop_requested() || steady_now() > deadline) {
      kill(-pid, SIGKILL);
      wait_for(pid);
      if (stop.stop_requested()) throw std::runtime_error(program + " was cut short: the coordinator is stopping");
      throw std::runtime_error(fmt::format("{} did not answer within {}", program, format_duration(timeout)));
    }
    sleep_for(0.01);
  }
  const int code = wait_for(pid);
  if (code == 0) return content_of(out);
  const std::string words = last_lines(content_of(errors));
  if (words.empty()) throw std::runtime_error(fmt::format("{} exited with {}", program, code));
  throw std::runtime_error(words.starts_with(program) ? words : program + ": " + words);
}

}  // namespace grinder
