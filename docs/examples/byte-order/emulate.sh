#!/bin/sh
# Runs a program of another architecture, and all that it starts, under Debian's qemu-user-static.
# Usage: emulate.sh ARCH PROGRAM [ARG...]
set -e
arch=$1
shift
# Where systemd runs, installing qemu-user-static has told the kernel already.
[ ! -e "/proc/sys/fs/binfmt_misc/qemu-$arch" ] || exec "$@"

# Since Linux 6.7 a user namespace can have its own list of emulators, which leaves the machine's alone.
# shellcheck disable=SC2016
exec unshare --map-root-user --mount sh -ec '
  mount -t binfmt_misc none /proc/sys/fs/binfmt_misc
  cat "/usr/lib/binfmt.d/qemu-$0.conf" >/proc/sys/fs/binfmt_misc/register
  exec "$@"' "$arch" "$@"
