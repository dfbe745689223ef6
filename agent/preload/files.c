// The calls on files and sockets that are only paused at.
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/uio.h>

#include "agent/preload/library.h"

#define OPEN_HOOK(name, parameters, ...)                                                            \
  DECLARE_NEXT(name);                                                                               \
  EXPORT int name parameters {                                                                      \
    va_list list;                                                                                   \
    va_start(list, flags);                                                                          \
    const int mode = (flags & O_CREAT) || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(list, int) : 0; \
    va_end(list);                                                                                   \
    BEFORE(open);                                                                                   \
    const int file = NEXT(name)(__VA_ARGS__, flags, mode);                                          \
    AFTER(open);                                                                                    \
    return file;                                                                                    \
  }

// clang-format off
OPEN_HOOK(open, (const char* path, int flags, ...), path)
OPEN_HOOK(open64, (const char* path, int flags, ...), path)
OPEN_HOOK(openat, (int directory, const char* path, int flags, ...), directory, path)
OPEN_HOOK(openat64, (int directory, const char* path, int flags, ...), directory, path)
PAUSING_HOOK(fopen, FILE*, fopen, (const char* path, const char* mode), (path, mode))
PAUSING_HOOK(fopen, FILE*, fopen64, (const char* path, const char* mode), (path, mode))
PAUSING_HOOK(close, int, close, (int file), (file))
PAUSING_HOOK(rename, int, rename, (const char* from, const char* to), (from, to))
PAUSING_HOOK(unlink, int, unlink, (const char* path), (path))
PAUSING_HOOK(mkdir, int, mkdir, (const char* path, mode_t mode), (path, mode))
PAUSING_HOOK(access, int, access, (const char* path, int mode), (path, mode))
PAUSING_HOOK(flock, int, flock, (int file, int operation), (file, operation))
PAUSING_HOOK(read, ssize_t, readv, (int file, const struct iovec* parts, int count), (file, parts, count))
PAUSING_HOOK(write, ssize_t, writev, (int file, const struct iovec* parts, int count), (file, parts, count))
PAUSING_HOOK(recv, ssize_t, recvmsg, (int file, struct msghdr* message, int flags), (file, message, flags))
PAUSING_HOOK(send, ssize_t, sendmsg, (int file, const struct msghdr* message, int flags), (file, message, flags))
PAUSING_HOOK(bind, int, bind, (int file, __CONST_SOCKADDR_ARG address, socklen_t size), (file, address, size))
PAUSING_HOOK(listen, int, listen, (int file, int backlog), (file, backlog))
PAUSING_HOOK(connect, int, connect, (int file, __CONST_SOCKADDR_ARG address, socklen_t size), (file, address, size))
PAUSING_HOOK(accept, int, accept, (int file, __SOCKADDR_ARG address, socklen_t* size), (file, address, size))
PAUSING_HOOK(accept, int, accept4,
             (int file, __SOCKADDR_ARG address, socklen_t* size, int flags), (file, address, size, flags))
// clang-format on
