"""Real cluster engines, each in namespaces of its own, and what the tests of pools share."""

import contextlib
import ctypes
import hashlib
import io
import json
import os
import subprocess
import tarfile
import time
from pathlib import Path

import pytest
from farm import PATIENCE, by_name, wait_until

SCRIPTS = Path(__file__).parent / "engines"
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "grinder"
KUBERNETES_BIN = CACHE / "kubernetes-1.34.3/bin"
CLONE_NEWNET = 0x40000000


def eventually(condition, what):
    """Like wait_until, for a condition that costs a process."""

    def paced():
        return condition() or time.sleep(0.25)

    return wait_until(paced, what)


def enter_network(namespace):
    if ctypes.CDLL(None, use_errno=True).setns(namespace.fileno(), CLONE_NEWNET) != 0:
        raise OSError(ctypes.get_errno(), "setns")


class Cluster:
    def __init__(self, directory, env):
        self.directory = directory
        self.env = env

    def run(self, *arguments, stdin=""):
        words = [str(word) for word in arguments]
        done = subprocess.run(
            words, env=os.environ | self.env, input=stdin, capture_output=True, text=True, timeout=PATIENCE
        )
        assert done.returncode == 0, f"{words}: {done.stderr}"
        return done.stdout


@contextlib.contextmanager
def running(script, cluster, launcher=()):
    """Runs a cluster, with the calling thread, and so all that it starts, in the cluster's network.

    The script is process 1 of its namespace, so the kernel ends every daemon and job with it.
    """
    unshare = ["unshare", "--net", "--mount", "--pid", "--cgroup", "--uts", "--ipc", "--mount-proc", "--kill-child"]
    trial = subprocess.run([*unshare, "true"], capture_output=True, text=True)
    if trial.returncode != 0:
        pytest.skip(f"cannot make namespaces, which takes root: {trial.stderr.strip()}")
    log = cluster.directory / "cluster.log"
    with open(log, "wb") as output, open("/proc/thread-self/ns/net") as home:
        process = subprocess.Popen(
            [*launcher, *unshare, "bash", SCRIPTS / script],
            cwd=cluster.directory,
            env=os.environ | cluster.env,
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=output,
        )
        try:
            wait_until(lambda: (cluster.directory / "ready").exists() or process.poll() is not None, f"{log}")
            assert process.poll() is None, log.read_text()
            with open(f"/proc/{process.pid}/ns/net") as network:
                enter_network(network)
            yield cluster
        finally:
            enter_network(home)
            process.stdin.close()
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(20)
            process.kill()
            process.wait()


def remove_cgroup(group):
    with contextlib.suppress(OSError):
        for directory, _, _ in os.walk(group, topdown=False):
            os.rmdir(directory)
    return not group.exists()


@contextlib.contextmanager
def child_cgroups():
    """Gives a launcher that runs a command in a new child of each of this process's cgroups."""
    root = Path("/sys/fs/cgroup")
    if not os.access(root / "memory", os.W_OK):
        pytest.skip("cannot make a cgroup namespace with controllers of its own, which takes root and cgroup v1")
    groups = []
    try:
        for line in Path("/proc/self/cgroup").read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            parent = root / (controllers.removeprefix("name=") or "unified") / path.lstrip("/")
            if not parent.is_dir():
                continue
            group = parent / f"grinder-test-{os.getpid()}"
            group.mkdir()
            groups.append(group)
            if controllers == "cpuset":
                for name in ("cpuset.cpus", "cpuset.mems"):
                    (group / name).write_text((parent / name).read_text())
        script = 'while [ "$1" != -- ]; do echo $$ >"$1/cgroup.procs"; shift; done; shift; exec "$@"'
        yield ["sh", "-ec", script, "sh", *groups, "--"]
    finally:
        wait_until(lambda: all([remove_cgroup(group) for group in groups]), "the cgroups to empty")


def add_to_tar(archive, name, content=b"", **attributes):
    entry = tarfile.TarInfo(name)
    entry.size, entry.mode = len(content), 0o755
    for key, value in attributes.items():
        setattr(entry, key, value)
    archive.addfile(entry, io.BytesIO(content))


def write_image(path, agent):
    """BusyBox and the agent, as `docker save` would write them. It sleeps, so it is the pods' pause image too."""
    layer = io.BytesIO()
    with tarfile.open(fileobj=layer, mode="w") as files:
        add_to_tar(files, "tmp", type=tarfile.DIRTYPE, mode=0o1777)
        add_to_tar(files, "bin/grinder-agent", agent.read_bytes())
        add_to_tar(files, "bin/busybox", Path("/bin/busybox").read_bytes())
        for name in ("sh", "sleep", "env"):
            add_to_tar(files, f"bin/{name}", type=tarfile.SYMTYPE, linkname="busybox")
    config = {
        "architecture": "amd64",
        "os": "linux",
        "config": {"Env": ["PATH=/bin"], "Cmd": ["sleep", "86400"]},
        "rootfs": {"type": "layers", "diff_ids": ["sha256:" + hashlib.sha256(layer.getvalue()).hexdigest()]},
    }
    manifest = [{"Config": "config.json", "RepoTags": ["localhost/agent:test"], "Layers": ["layer.tar"]}]
    with tarfile.open(path, "w") as image:
        add_to_tar(image, "layer.tar", layer.getvalue())
        add_to_tar(image, "config.json", json.dumps(config).encode())
        add_to_tar(image, "manifest.json", json.dumps(manifest).encode())


def as_toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{json.dumps(key)} = {as_toml(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(as_toml, value)) + "]"
    return json.dumps(value)


def serve_pools(farm, pools, **common):
    """Starts the coordinator with {name: settings}."""
    lines = []
    for name, settings in pools.items():
        settings = {"labels": [name], "poll": "1s", "idle_exit": "2s"} | common | settings
        lines += [f"[pools.{name}]", *(f"{key} = {as_toml(value)}" for key, value in settings.items())]
    config = farm.directory / "grinder.toml"
    config.write_text("\n".join(lines))
    farm.serve("--config", config)


def pool_named(farm, name):
    return by_name(farm.api("GET", "/pools")["items"])[name]


def wait_for_problem(farm, name, words):
    wait_until(lambda: words in (pool_named(farm, name).get("problem") or ""), f"{name} to say {words!r}")


def command_lines():
    lines = []
    for entry in Path("/proc").glob("[0-9]*/cmdline"):
        with contextlib.suppress(OSError):
            lines.append(entry.read_bytes().decode(errors="replace"))
    return "\n".join(lines)


def crash(farm):
    farm.server.kill()
    farm.server.wait()
