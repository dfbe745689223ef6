#include "agent/process/machine_lock.hpp"

#include <sys/socket.h>
#include <sys/un.h>

#include <cstddef>

#include "schema/base/error.hpp"

namespace grinder {

Fd try_machine_lock(const std::string& name) {
  sockaddr_un address{AF_UNIX, {}};
  const size_t length = ("grinder-" + name).copy(address.sun_path + 1, sizeof address.sun_path - 1);
  Fd lock(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  const auto size = static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + 1 + length);
  if (lock && bind(lock.get(), reinterpret_cast<const sockaddr*>(&address), size) == 0) return lock;
  if (errno != EADDRINUSE) throw_errno("cannot take a lock");
  return {};
}

PortRange reserve_ports() {
  // Last come the ports from which Linux picks for outgoing connections, 32768 to 60999.
  for (const auto& [from, to] : {std::pair(20000, 32700), {10000, 20000}, {61000, 65500}, {32800, 61000}}) {
    for (int first = from; first < to; first += 100) {
      if (Fd lock = try_machine_lock("ports-" + std::to_string(first))) return {first, std::move(lock)};
    }
  }
  throw std::runtime_error("every port range on this machine is taken by another slot");
}

}  // namespace grinder
