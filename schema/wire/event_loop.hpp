#pragma once

#include <functional>
#include <initializer_list>
#include <memory>

#include "schema/base/clock.hpp"

namespace boost::asio {
class io_context;
}

namespace grinder::wire {

// The one thread on which sockets are served. Any thread may call `post`, `after` and `stop`.
class EventLoop {
 public:
  EventLoop();
  ~EventLoop();

  // Returns after `stop`.
  void run();
  void stop();
  void post(std::function<void()> action);
  void after(Seconds delay, std::function<void()> action);
  // Once, when the descriptor has input or has ended.
  void when_readable(int fd, std::function<void()> action);
  void on_signals(std::initializer_list<int> signals, std::function<void()> action);

  boost::asio::io_context& context();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// Threads for work that may block. Destroying it drops what has not started and waits for the rest.
class Workers {
 public:
  // A thread keeps the memory of its largest task, so the spare ones get work only while all the others have some.
  explicit Workers(size_t threads, size_t spare_threads = 0);
  ~Workers();

  void post(std::function<void()> action);
  void stop();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace grinder::wire
