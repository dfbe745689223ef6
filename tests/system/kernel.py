"""What this machine's kernel allows, and a way to imitate an old one."""

import os
import resource
from pathlib import Path

import pytest

CORE_PATTERN = Path("/proc/sys/kernel/core_pattern").read_text().strip()
needs_cores = pytest.mark.skipif(
    CORE_PATTERN[:1] in "|/@" or resource.getrlimit(resource.RLIMIT_CORE)[1] == 0,
    reason="this machine writes no core into a process's directory",
)
YAMA = Path("/proc/sys/kernel/yama/ptrace_scope")
needs_ptrace = pytest.mark.skipif(
    YAMA.exists() and int(YAMA.read_text()) > (2 if os.getuid() == 0 else 0),
    reason="this machine lets no debugger attach to a test's children",
)
# Runs its arguments as on Linux 4.4, whose newest system call is mlock2.
OLD_KERNEL = r"""
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(int argc, char** argv) {
  struct sock_filter rules[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JGT | BPF_K, SYS_mlock2, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | ENOSYS),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
  struct sock_fprog program = {4, rules};
  if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) || prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program)) return 125;
  if (syscall(SYS_close_range, 1000, 1000, 0) != -1 || errno != ENOSYS) return 125;
  execvp(argv[1], argv + 1);
  return 127;
}
"""
