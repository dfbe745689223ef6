// Short reads and writes, where the system's contract allows them.
#include <fcntl.h>
#include <limits.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "agent/preload/library.h"

// Runtimes pass a number or two through a pipe in one piece, and rightly expect them in one piece.
enum { least_pipe_read = 16 };

// With edge-triggered epoll, a short read means that there is no more, and a short write that there is no room.
static bool is_edge_triggered;

void note_epoll_events(int operation, const void* event) {
  // A removal ignores its event, which may be anything.
  if (operation == EPOLL_CTL_DEL || !event) return;
  if (((const struct epoll_event*)event)->events & EPOLLET) is_edge_triggered = true;
}

DECLARE_NEXT(epoll_ctl);
EXPORT int epoll_ctl(int poller, int operation, int file, struct epoll_event* event) {
  note_epoll_events(operation, event);
  return NEXT(epoll_ctl)(poller, operation, file, event);
}

static int socket_option(int file, int name) {
  int value = -1;
  socklen_t size = sizeof value;
  getsockopt(file, SOL_SOCKET, name, &value, &size);
  return value;
}

// The fewest bytes that a call on this file may be cut to, or 0 if it may not be cut.
static size_t least_for(int file, bool writes) {
  // Unbuffered Python drops the rest of a short write to these. On a real machine only a signal could cut one that
  // blocks.
  if (writes && file <= STDERR_FILENO && (SYSTEM(fcntl, file, F_GETFL) & O_NONBLOCK) == 0) return 0;
  struct stat status;
  if (SYSTEM(fstat, file, &status) != 0) return 0;
  if (S_ISSOCK(status.st_mode))
    return socket_option(file, SO_TYPE) == SOCK_STREAM && socket_option(file, SO_RCVLOWAT) == 1;
  const uint64_t* own_output = plan->progress.own_output;
  if (!S_ISFIFO(status.st_mode) || status.st_ino == own_output[0] || status.st_ino == own_output[1]) return 0;
  return writes ? PIPE_BUF : least_pipe_read;
}

static size_t cut(int file, size_t size, int flags, bool writes) {
  if (!plan || plan->orders.short_io_one_in == 0 || is_edge_triggered || size < 2) return size;
  if (flags & (MSG_WAITALL | MSG_PEEK | MSG_OOB | MSG_TRUNC | MSG_ERRQUEUE)) return size;
  const uint64_t luck = mix(mix(plan->orders.seed, self.identity), ++self.draws);
  if (luck % plan->orders.short_io_one_in != 0) return size;
  const int error = errno;
  const size_t least = least_for(file, writes);
  int waiting = 0;
  if (least != 0 && !writes) SYSTEM(ioctl, file, FIONREAD, &waiting);
  errno = error;
  // What has not come yet may well be much less than there is room for.
  const size_t expected = writes ? size : waiting > 0 ? (size_t)waiting : (size_t)32 << (luck >> 61);
  const size_t most = expected < size ? expected : size;
  return least == 0 || most <= least ? size : least + mix(luck, 0) % (most - least);
}

ssize_t __read_chk(int file, void* bytes, size_t size, size_t room);
ssize_t __recv_chk(int file, void* bytes, size_t size, size_t room, int flags);

// clang-format off
PAUSING_HOOK(read, ssize_t, read, (int file, void* bytes, size_t size), (file, bytes, cut(file, size, 0, false)))
PAUSING_HOOK(read, ssize_t, __read_chk, (int file, void* bytes, size_t size, size_t room),
             (file, bytes, cut(file, size, 0, false), room))
PAUSING_HOOK(recv, ssize_t, recv, (int file, void* bytes, size_t size, int flags),
             (file, bytes, cut(file, size, flags, false), flags))
PAUSING_HOOK(recv, ssize_t, __recv_chk, (int file, void* bytes, size_t size, size_t room, int flags),
             (file, bytes, cut(file, size, flags, false), room, flags))
PAUSING_HOOK(recv, ssize_t, recvfrom,
             (int file, void* bytes, size_t size, int flags, __SOCKADDR_ARG from, socklen_t* from_size),
             (file, bytes, cut(file, size, flags, false), flags, from, from_size))
PAUSING_HOOK(write, ssize_t, write, (int file, const void* bytes, size_t size), (file, bytes, cut(file, size, 0, true)))
PAUSING_HOOK(send, ssize_t, send, (int file, const void* bytes, size_t size, int flags),
             (file, bytes, cut(file, size, flags, true), flags))
PAUSING_HOOK(send, ssize_t, sendto,
             (int file, const void* bytes, size_t size, int flags, __CONST_SOCKADDR_ARG to, socklen_t to_size),
             (file, bytes, cut(file, size, flags, true), flags, to, to_size))
// clang-format on
