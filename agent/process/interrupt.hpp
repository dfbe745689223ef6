#pragma once

#include <poll.h>
#include <sys/eventfd.h>

#include <atomic>
#include <stdexcept>

#include "schema/base/clock.hpp"
#include "schema/base/files.hpp"

namespace grinder {

// Lets another thread, or a signal handler, cut a slot's work short.
class Interrupt {
 public:
  void raise() {
    raised_ = true;
    eventfd_write(event_.get(), 1);
  }

  void clear() {
    eventfd_t count = 0;
    if (raised_.exchange(false)) eventfd_read(event_.get(), &count);
  }

  bool raised() const { return raised_; }
  int fd() const { return event_.get(); }

  bool is_raised_within(Seconds duration) const {
    pollfd watched{event_.get(), POLLIN, 0};
    poll(&watched, 1, static_cast<int>(duration * 1000));
    return raised();
  }

  // Throws if it is raised before the time is up.
  void pause(Seconds duration) const {
    if (is_raised_within(duration)) throw std::runtime_error("interrupted");
  }

 private:
  std::atomic<bool> raised_ = false;
  Fd event_{eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)};
};

}  // namespace grinder
