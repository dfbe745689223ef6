#include "agent/process/execution.hpp"

#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

#include "agent/process/bounded_log.hpp"

namespace grinder {
namespace {

using End = Execution::End;
using Kind = SupervisorRequest::Kind;

// Less than the time for which a coordinator waits for the runs of a cancelled grind.
constexpr Seconds most_grace_after_interrupt = 5;
// The longest between two looks at the clock. If twice that has passed, the agent itself was held up.
constexpr Seconds longest_wait = 0.25;

std::string why_not_started(const SupervisorReply& reply, const Command& command) {
  const std::string error = std::strerror(reply.error);
  if (reply.failure == SupervisorReply::Failure::network) return "cannot isolate the network: " + error;
  if (reply.failure == SupervisorReply::Failure::user) return "cannot change to the test's user: " + error;
  if (reply.failure == SupervisorReply::Failure::directory) return "cannot enter " + command.directory + ": " + error;
  const std::string& program = command.arguments[0];
  const bool is_shell_text = reply.error == ENOENT && program.find(' ') != std::string::npos;
  const char* hint = reply.error == ENOEXEC ? " (a script needs a #! line)"
                     : is_shell_text        ? " (no shell reads the command; use sh -c)"
                                            : "";
  return "cannot run " + program + ": " + error + hint;
}

class Follower {
 public:
  Follower(Supervisor& supervisor, Watch& watch) : supervisor_(supervisor), watch_(watch) {}

  Execution run(const Command& command) {
    // The write ends stay open here too, so the only news of the end comes from the supervisor.
    if (watch_.output_file < 0) pipes_[0] = make_pipe();
    if (watch_.on_stdout) pipes_[1] = make_pipe();
    const int errors = watch_.output_file < 0 ? pipes_[0].write.get() : watch_.output_file;
    supervisor_.spawn(command, watch_.on_stdout ? pipes_[1].write.get() : errors, errors);
    if (watch_.revise) watch_.revise(watch_);
    last_output_ = started_ = last_look_ = steady_now();
    while (!wait_for_news()) enforce_limits();
    const std::optional<SupervisorReply> reply = supervisor_.reply();
    drain();
    Execution execution = outcome(reply, command);
    execution.agent_stalled = longest_stall_ >= 1;
    return execution;
  }

 private:
  enum class Stage : uint8_t { running, past_limit, terminated, killed };

  Seconds next_deadline() const {
    if (stage_ != Stage::running) return next_signal_at_;
    return std::min(started_ + watch_.timeout, last_output_ + watch_.silence.value_or(watch_.timeout));
  }

  // True once the supervisor has something to say.
  bool wait_for_news() {
    const int interrupt = watch_.interrupt != nullptr && !saw_interrupt_ ? watch_.interrupt->fd() : -1;
    std::array<pollfd, 4> watched{{{pipes_[0].read.get(), POLLIN, 0},
                                   {pipes_[1].read.get(), POLLIN, 0},
                                   {supervisor_.socket(), POLLIN, 0},
                                   {interrupt, POLLIN, 0}}};
    const Seconds patience =
        stage_ == Stage::killed ? longest_wait : std::clamp(next_deadline() - steady_now(), 0.0, longest_wait);
    poll(watched.data(), watched.size(), static_cast<int>(std::ceil(patience * 1000)));
    for (const size_t pipe : {0, 1}) {
      if (watched[pipe].revents != 0) read_from(pipe);
    }
    allow_for_stall();
    return watched[2].revents != 0;
  }

  // While the agent does not read, a test that prints cannot go on. So that time is not held against the test.
  void allow_for_stall() {
    const Seconds now = steady_now();
    const Seconds gap = now - std::exchange(last_look_, now);
    if (stage_ != Stage::running || gap < 2 * longest_wait) return;
    longest_stall_ = std::max(longest_stall_, gap);
    started_ += gap;
    last_output_ = std::min(now, last_output_ + gap);
  }

  size_t read_from(size_t pipe) {
    std::array<char, 65536> buffer;
    const ssize_t size = read(pipes_[pipe].read.get(), buffer.data(), buffer.size());
    if (size <= 0) return 0;
    const std::string_view bytes(buffer.data(), size);
    if (watch_.on_output) watch_.on_output(bytes);
    if (pipe == 1) watch_.on_stdout(bytes);
    last_output_ = steady_now();
    return size;
  }

  // Only what is there now: a process that could not be killed might write for ever.
  void drain() {
    for (const size_t pipe : {0, 1}) {
      int waiting = 0;
      if (pipes_[pipe].read) ioctl(pipes_[pipe].read.get(), FIONREAD, &waiting);
      for (size_t done = 0; done < static_cast<size_t>(waiting);) done += read_from(pipe);
    }
  }

  void enforce_limits() {
    if (!saw_interrupt_ && watch_.interrupt != nullptr && watch_.interrupt->raised()) return on_interrupt();
    if (watch_.revise && stage_ == Stage::running) watch_.revise(watch_);
    // Not the clock, since the agent may have been held up again since it looked.
    const Seconds now = last_look_;
    if (stage_ == Stage::killed || now < next_deadline()) return;
    if (stage_ == Stage::running) return on_limit(now);
    if (stage_ == Stage::past_limit) return terminate();
    stage_ = Stage::killed;
    supervisor_.request(Kind::kill);
  }

  void on_interrupt() {
    saw_interrupt_ = true;
    if (stage_ == Stage::running) end_ = End::interrupted;
    if (stage_ < Stage::terminated) terminate();
    next_signal_at_ = std::min(next_signal_at_, steady_now() + most_grace_after_interrupt);
  }

  void on_limit(Seconds now) {
    stage_ = Stage::past_limit;
    end_ = now >= started_ + watch_.timeout ? End::time_limit : End::silence_limit;
    seconds_to_limit_ = now - started_;
    // If the main process ends as it prints its stacks, the others must still get their TERM.
    supervisor_.request(Kind::await_all);
    const Seconds delay = watch_.at_limit ? watch_.at_limit() : 0;
    next_signal_at_ = steady_now() + delay;
  }

  void terminate() {
    stage_ = Stage::terminated;
    supervisor_.request(Kind::terminate);
    next_signal_at_ = steady_now() + watch_.grace;
  }

  Execution outcome(const std::optional<SupervisorReply>& reply, const Command& command) const {
    if (!reply && end_ == End::exited)
      return {.end = End::broken,
              .problem = "the run's supervisor was killed, perhaps by the test",
              .lost_supervisor = true};
    if (!reply) return {.end = end_, .seconds = seconds_to_limit_.value_or(0)};
    if (reply->failure != SupervisorReply::Failure::none) return {End::broken, why_not_started(*reply, command)};
    const int status = reply->status;
    return {.end = end_,
            .exit_code = WIFEXITED(status) ? std::optional(WEXITSTATUS(status)) : std::nullopt,
            .signal = WIFSIGNALED(status) ? std::optional(WTERMSIG(status)) : std::nullopt,

            .seconds = seconds_to_limit_.value_or(reply->seconds),
            .cpu_seconds = reply->cpu_seconds,
            .peak_bytes = reply->peak_bytes,
            .leaked = reply->leaked};
  }

  Supervisor& supervisor_;
  Watch& watch_;
  std::array<Pipe, 2> pipes_;
  Seconds started_ = 0;
  Seconds last_look_ = 0;
  Seconds longest_stall_ = 0;
  Seconds last_output_ = 0;
  Seconds next_signal_at_ = 0;
  std::optional<Seconds> seconds_to_limit_;
  End end_ = End::exited;
  Stage stage_ = Stage::running;
  bool saw_interrupt_ = false;
};

}  // namespace

std::string Execution::description() const {
  if (end == End::broken) return problem;
  if (end == End::interrupted) return "was interrupted";
  if (end != End::exited) return "timed out";
  return signal ? "was killed by signal " + std::to_string(*signal)
                : "exited with " + std::to_string(exit_code.value_or(0));
}

Execution execute(Supervisor& supervisor, const Command& command, Watch watch) {
  return Follower(supervisor, watch).run(command);
}

std::optional<std::string> output_of(Supervisor& supervisor, const Command& command, Seconds timeout,
                                     const Interrupt* interrupt) {
  BoundedLog log(256 << 10, 64 << 10);
  const Watch watch{
      .timeout = timeout, .interrupt = interrupt, .on_output = [&](std::string_view bytes) { log.add(bytes); }};
  return execute(supervisor, command, watch).end == End::broken ? std::nullopt : std::optional(log.take());
}

}  // namespace grinder
