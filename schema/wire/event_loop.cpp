#include "schema/wire/event_loop.hpp"

#include <atomic>
#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/thread_pool.hpp>
#include <optional>

namespace grinder::wire {

namespace asio = boost::asio;

struct EventLoop::State {
  asio::io_context context{1};
  asio::signal_set signals{context};
  std::function<void()> on_signal;

  void await_signal() {
    signals.async_wait([this](boost::system::error_code error, int /*signal*/) {
      if (error) return;
      await_signal();
      on_signal();
    });
  }
};

EventLoop::EventLoop() : state_(std::make_unique<State>()) {}
EventLoop::~EventLoop() = default;

void EventLoop::run() {
  const auto keep_running = asio::make_work_guard(state_->context);
  state_->context.run();
}

void EventLoop::stop() {
  state_->context.stop();
}

void EventLoop::post(std::function<void()> action) {
  asio::post(state_->context, std::move(action));
}

void EventLoop::after(Seconds delay, std::function<void()> action) {
  auto timer = std::make_shared<asio::steady_timer>(state_->context);
  timer->expires_after(std::chrono::ceil<std::chrono::microseconds>(std::chrono::duration<double>(delay)));
  timer->async_wait([timer, action = std::move(action)](boost::system::error_code /*error*/) { action(); });
}

void EventLoop::when_readable(int fd, std::function<void()> action) {
  auto watched = std::make_shared<asio::posix::stream_descriptor>(state_->context, fcntl(fd, F_DUPFD_CLOEXEC, 0));
  watched->async_wait(asio::posix::stream_descriptor::wait_read,
                      [watched, action = std::move(action)](boost::system::error_code /*error*/) { action(); });
}

void EventLoop::on_signals(std::initializer_list<int> signals, std::function<void()> action) {
  for (const int signal : signals) state_->signals.add(signal);
  state_->on_signal = std::move(action);
  state_->await_signal();
}

asio::io_context& EventLoop::context() {
  return state_->context;
}

struct Workers::State {
  State(size_t threads, size_t spare_threads) : threads(threads), usual(threads) {
    if (spare_threads > 0) spare.emplace(spare_threads);
  }

  size_t threads;
  std::atomic<size_t> usual_tasks = 0;
  asio::thread_pool usual;
  std::optional<asio::thread_pool> spare;
};

Workers::Workers(size_t threads, size_t spare_threads) : state_(std::make_unique<State>(threads, spare_threads)) {}

Workers::~Workers() {
  stop();
}

void Workers::post(std::function<void()> action) {
  if (++state_->usual_tasks > state_->threads && state_->spare) {
    --state_->usual_tasks;
    asio::post(*state_->spare, std::move(action));
    return;
  }
  asio::post(state_->usual, [state = state_.get(), action = std::move(action)] {
    action();
    --state->usual_tasks;
  });
}

void Workers::stop() {
  state_->usual.stop();
  if (state_->spare) state_->spare->stop();
  state_->usual.join();
  if (state_->spare) state_->spare->join();
}

}  // namespace grinder::wire
