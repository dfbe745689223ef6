#include "agent/supervisor/network_namespace.hpp"

#include <fcntl.h>
#include <net/if.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cstring>

#include "schema/base/error.hpp"
#include "schema/base/files.hpp"

namespace grinder {
namespace {

void must(int result) {
  if (result != 0) throw_errno("");
}

template <class Action>
int errno_of(Action action) {
  try {
    action();
    return 0;
  } catch (const std::system_error& error) {
    return error.code().value();
  }
}

// The user stays who they are inside it.
void enter_user_namespace() {
  const std::string user = std::to_string(geteuid());
  const std::string group = std::to_string(getegid());
  must(unshare(CLONE_NEWUSER | CLONE_NEWNET));
  write_all(open_file("/proc/self/setgroups", O_WRONLY).get(), "deny");
  write_all(open_file("/proc/self/uid_map", O_WRONLY).get(), user + " " + user + " 1");
  write_all(open_file("/proc/self/gid_map", O_WRONLY).get(), group + " " + group + " 1");
}

}  // namespace

int isolate_network() {
  return errno_of([] {
    if (unshare(CLONE_NEWNET) != 0) enter_user_namespace();
    const Fd control(socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0));
    ifreq loopback{};
    std::memcpy(loopback.ifr_name, "lo", 3);
    loopback.ifr_flags = IFF_UP | IFF_LOOPBACK | IFF_RUNNING;
    must(ioctl(control.get(), SIOCSIFFLAGS, &loopback));
  });
}

int join_network_of(pid_t process) {
  return errno_of([process] {
    const std::string namespaces = "/proc/" + std::to_string(process) + "/ns/";
    const Fd network = open_file(namespaces + "net", O_RDONLY);
    if (setns(network.get(), CLONE_NEWNET) == 0) return;
    must(setns(open_file(namespaces + "user", O_RDONLY).get(), CLONE_NEWUSER));
    must(setns(network.get(), CLONE_NEWNET));
  });
}

}  // namespace grinder
