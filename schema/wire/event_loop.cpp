#include "schema/wire/event_loop.hpp"

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/thread_pool.hpp>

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

struct Workers::State : asio::thread_pool {
  using thread_pool::thread_pool;
};

Workers::Workers(size_t threads) : state_(std::make_unique<State>(threads)) {}
Workers::~Workers() = default;

void Workers::post(std::function<void()> action) {
  asio::post(static_cast<asio::thread_pool&>(*state_), std::move(action));
}

void Workers::stop() {
  state_->stop();
  state_->join();
}

}  // namespace grinder::wire
