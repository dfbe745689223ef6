"""A farm whose programs each get a network, a small disk or a clock of their own. It needs root.

Everything lives in namespaces that end with the test, so the machine's own network, mounts and clock are not touched.
"""

import contextlib
import ctypes
import os
import subprocess
from pathlib import Path

import pytest
from farm import Farm

CLONE_NEWNET = 0x40000000
COORDINATOR = "10.77.0.1"
HARDWARE = "02:00:00:00:01"  # How the addresses of both ends of a cable begin.


def skip_unless_root():
    if os.geteuid() != 0:
        pytest.skip("only root can make these namespaces")


def check(result):
    if result != 0:
        raise OSError(ctypes.get_errno(), "cannot change the network namespace")


@contextlib.contextmanager
def private_network():
    """Moves this thread, and so all that it starts, to an empty network."""
    skip_unless_root()
    libc = ctypes.CDLL(None, use_errno=True)
    with open("/proc/thread-self/ns/net") as home:
        check(libc.unshare(CLONE_NEWNET))
        try:
            ip(f"link set lo up\naddress add {COORDINATOR}/32 dev lo")
            yield
        finally:
            check(libc.setns(home.fileno(), CLONE_NEWNET))


def ip(commands, prefix=()):
    subprocess.run([*prefix, "ip", "-batch", "-"], input=commands.encode(), check=True)


class Cable:
    """A veth pair from the coordinator's network to an agent's."""

    def __init__(self, number, holder, enter):
        self.number, self.enter = number, enter
        ip(f"""link add veth{number} address {HARDWARE}:01 type veth peer eth0 address {HARDWARE}:02 netns {holder}
            address add {COORDINATOR} peer 10.77.1.{number} dev veth{number}
            link set veth{number} up""")
        ip(f"address add 10.77.1.{number} peer {COORDINATOR} dev eth0\nlink set eth0 up", enter)

    def address_frames_to(self, prefix):
        ip(f"neighbour replace 10.77.1.{self.number} lladdr {prefix}:02 dev veth{self.number}")
        ip(f"neighbour replace {COORDINATOR} lladdr {prefix}:01 dev eth0", self.enter)

    def cut(self):
        """Frames go to an address that nobody has, so neither side gets an error."""
        self.address_frames_to("02:00:00:00:99")

    def mend(self):
        self.address_frames_to(HARDWARE)


class SmallDisk:
    def __init__(self, path):
        self.path = path

    def fill(self, leaving=0):
        space = os.statvfs(self.path)
        (self.path / "filler").write_bytes(bytes(space.f_bavail * space.f_frsize - leaving))

    def make_room(self):
        (self.path / "filler").unlink()


class Clock:
    """The wall clock of the programs that get `env`."""

    def __init__(self, file):
        self.file = file
        self.set("+0")
        [library] = Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1")
        self.env = {
            "LD_PRELOAD": str(library),
            "FAKETIME_TIMESTAMP_FILE": str(file),
            "FAKETIME_NO_CACHE": "1",
            "FAKETIME_DONT_FAKE_MONOTONIC": "1",
            "FAKETIME_FORCE_MONOTONIC_FIX": "0",
            "NO_FAKE_STAT": "1",
            # ASan's allocator would otherwise ask for the time, which allocates.
            "ASAN_OPTIONS": "verify_asan_link_order=0:allocator_release_to_os_interval_ms=-1",
        }

    def set(self, offset):
        draft = self.file.with_suffix(".new")
        draft.write_text(offset + "\n")
        draft.replace(self.file)


class IsolatedFarm(Farm):
    """Programs go by the names of their logs: `serve` and `agent-NAME`."""

    def __init__(self, directory):
        super().__init__(directory)
        self.entries = {}
        self.environments = {}

    def daemon(self, name, *arguments, env=None, **options):
        enter, root = self.entries.get(name, ((), ""))
        words = [str(word).removeprefix(root) for word in arguments]
        return super().daemon(name, *enter, *words, env=self.environments.get(name, {}) | (env or {}), **options)

    def serve_with_lease(self, lease, *arguments):
        config = self.directory / "grinder.toml"
        config.write_text(f'lease = "{lease}"\n')
        return self.serve("--config", config, *arguments)

    def said(self, name):
        return (self.directory / f"{name}.log").read_text(errors="replace")

    def isolate(self, name, kind, *setup):
        """Makes a namespace for the program, and gives the process that holds it."""
        skip_unless_root()
        words = ["unshare", kind, "sh", "-c", '"$@" && echo ready && exec cat', "sh", *setup]
        holder = self.spawn(*words, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        assert holder.stdout.readline() == b"ready\n", "cannot make a namespace"
        self.entries[name] = (("nsenter", f"--target={holder.pid}", kind), f"/proc/{holder.pid}/root")
        return holder.pid

    def cable(self, agent):
        """Only within private_network()."""
        holder = self.isolate(f"agent-{agent}", "--net", "true")
        return Cable(len(self.entries), holder, self.entries[f"agent-{agent}"][0])

    def small_disk(self, name, directory):
        directory.mkdir()
        holder = self.isolate(name, "--mount", "mount", "-t", "tmpfs", "-o", "size=16m,mode=700", "tmpfs", directory)
        return SmallDisk(Path(f"/proc/{holder}/root{directory}"))
