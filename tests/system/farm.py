"""Real coordinators, agents and commands in a temporary directory."""

import contextlib
import json
import os
import re
import subprocess
import time
import urllib.error
import urllib.request
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[2]
BIN = Path(os.environ.get("GRINDER_BIN_DIR", ROOT / "build/check/bin")).resolve()
PATIENCE = 120


def wait_until(condition, what="the condition"):
    """Returns the first true value of condition()."""
    began = time.monotonic()
    while not (value := condition()):
        waited = time.monotonic() - began
        assert waited < PATIENCE, f"gave up waiting for {what}"
        # Asking often for long would take the cores from what is waited for.
        time.sleep(min(0.02 + waited / 10, 0.25))
    return value


def is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


def by_name(rows):
    return {row["name"]: row for row in rows}


def counts(rows):
    """{name: (failures, runs)} of a list of tallies."""
    return {row["name"]: (row["failures"], row["runs"]) for row in rows}


def sh(script, *arguments):
    return ["sh", "-c", script, "sh", *map(str, arguments)]


def processes_with(variable, value):
    """The live processes that have this in their environment. They inherited it, so they are one test's own."""
    found = []
    for entry in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if f"{variable}={value}".encode() in (entry / "environ").read_bytes().split(b"\0"):
                found.append(int(entry.name))
    return found


class Reply:
    def __init__(self, response):
        self.status, self.headers, self.body = response.status, response.headers, response.read()

    @property
    def json(self):
        return json.loads(self.body)


class Held(NamedTuple):
    run: int
    agent: str
    variant: str
    pid: int
    fifo: Path

    def release(self, code=0):
        """Lets the run exit with this code."""

        def told():
            try:
                fifo = os.open(self.fifo, os.O_WRONLY | os.O_NONBLOCK)
            except OSError:
                return not is_alive(self.pid)
            with contextlib.suppress(BrokenPipeError):
                self.fifo.unlink()
                os.write(fifo, b"%d\n" % code)
            os.close(fifo)
            return True

        wait_until(told, f"run {self.run} to listen")


class Gate:
    """A test whose runs wait, each on a FIFO of its own, until they are released."""

    # The second look at `open` is for a run that was making its FIFO while the gate opened.
    SCRIPT = """cd "$1"; [ -e open ] && exit 0
        fifo=$GRINDER_RUN,$GRINDER_AGENT,$GRINDER_VARIANT,$$; mkfifo "$fifo"; [ -e open ] && exit 0
        read -r code < "$fifo"; exit "$code"
    """

    def __init__(self, directory):
        directory.mkdir()
        self.directory = directory
        self.command = sh(self.SCRIPT, directory)

    def held(self):
        names = [(fifo, *fifo.name.split(",")) for fifo in self.directory.glob("*,*")]
        runs = [Held(int(run), agent, variant, int(pid), fifo) for fifo, run, agent, variant, pid in names]
        return sorted(run for run in runs if is_alive(run.pid))

    def wait_for(self, count):
        """Gives the waiting runs once there are this many, and fails if there are more."""
        held = wait_until(lambda: len(held := self.held()) >= count and held, f"{count} runs to start")
        assert len(held) == count, held
        return held

    def open(self):
        """Every run passes from now on."""
        (self.directory / "open").touch()
        for run in self.held():
            run.release()


class Farm:
    """Commands are local until serve() is called, and then go to that coordinator."""

    def __init__(self, directory):
        self.directory = directory
        self.data = directory / "data"
        self.cwd = directory / "cwd"
        self.cwd.mkdir()
        self.env = {k: v for k, v in os.environ.items() if not k.startswith("GRINDER_")}
        self.env["GRINDER_DATA"] = str(self.data)
        self.url = self.token = self.server = None
        self.processes = []

    def spawn(self, *arguments, cwd=None, env=None, **options):
        """Starts any program, and sees that it ends with the test."""
        process = subprocess.Popen(
            [str(word) for word in arguments], cwd=cwd or self.cwd, env=self.env | (env or {}), **options
        )
        self.processes.append(process)
        return process

    def daemon(self, name, *arguments, **options):
        with open(self.directory / f"{name}.log", "ab") as log:
            return self.spawn(*arguments, stdin=subprocess.DEVNULL, stdout=log, stderr=log, **options)

    def serve(self, *arguments, program=None):
        """Called again after the coordinator has ended, it comes back on the same port."""
        listen = self.url.removeprefix("http://") if self.url else "127.0.0.1:0"
        url_file = self.data / "url"
        url_file.unlink(missing_ok=True)
        self.server = self.daemon(
            "serve", *(program or [BIN / "grinder"]), "serve", "--data", self.data, "--listen", listen, *arguments
        )
        wait_until(lambda: url_file.exists() or self.server.poll() is not None, "the coordinator")
        self.url = url_file.read_text().strip()
        self.token = (self.data / "admin.token").read_text().strip()
        self.env |= {"GRINDER_SERVER": self.url, "GRINDER_TOKEN": self.token}
        return self.server

    def agent(self, name, *labels, slots=1, detect=False, arguments=(), wait=True, **options):
        words = [BIN / "grinder-agent", "--server", self.url, "--token-file", self.data / "agent.token"]
        words += ["--name", name, "--slots", slots, "--work", self.directory / f"work-{name}", *arguments]
        words += [f"--label={label}" for label in labels] + ([] if detect else ["--no-auto-labels"])
        process = self.daemon(f"agent-{name}", *words, **options)
        if wait:
            self.wait_for_agent(name, "online")
        return process

    def wait_for_agent(self, name, state):
        wait_until(
            lambda: by_name(self.http("GET", "/api/v1/agents").json["items"]).get(name, {}).get("state") == state,
            f"{name} to be {state}",
        )

    def start(self, *arguments, **options):
        """`grinder` in the background."""
        options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
        return self.spawn(BIN / "grinder", *arguments, **options)

    def cli(self, *arguments, expect=0, stdin=b"", text=True, **options):
        """`grinder`, to its end. `expect` is its exit code; None accepts any."""
        process = self.start(*arguments, stdin=subprocess.PIPE, **options)
        out, err = process.communicate(stdin, timeout=3 * PATIENCE)
        err = err.decode(errors="replace")
        assert expect in (None, process.returncode), f"exit {process.returncode}\n{out[-3000:]}\n{err}"
        return subprocess.CompletedProcess(arguments, process.returncode, out.decode() if text else out, err)

    def json(self, command, *arguments, **options):
        return json.loads(self.cli(command, "--json", *arguments, **options).stdout)

    def grind(self, *arguments, **options):
        return self.json("run", *arguments, **options)

    def runs(self, grind):
        lines = self.cli("runs", grind["id"], "--format", "jsonl").stdout.splitlines()
        return [json.loads(line) for line in lines]

    def log(self, grind, run):
        return self.cli("log", grind["id"], run, text=False).stdout

    def output(self, grind, run=1):
        """A run's log as text, over REST. It must have been kept."""
        reply = self.http("GET", f"/api/v1/grinds/{grind['id']}/runs/{run}/log")
        assert reply.status == 200, reply.body
        return reply.body.decode()

    def http(self, method, path, body=None, headers=None):
        """With the admin token, unless `headers` has its own Authorization. A header of None is left out."""
        data = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
        headers = {"Authorization": f"Bearer {self.token}", "Content-Type": "application/json"} | (headers or {})
        request = urllib.request.Request(
            self.url + path, data, {k: v for k, v in headers.items() if v is not None}, method=method
        )
        try:
            response = urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=PATIENCE)
        except urllib.error.HTTPError as error:
            response = error
        with response:
            return Reply(response)

    def agents(self, labels_by_name, **options):
        """Starts several at once, and gives their processes by name."""
        started = {name: self.agent(name, *labels, wait=False, **options) for name, labels in labels_by_name.items()}
        for name in started:
            self.wait_for_agent(name, "online")
        return started

    def api(self, method, path, body=None, expect=200):
        reply = self.http(method, "/api/v1" + path, body)
        assert reply.status == expect, reply.body
        return reply.json

    def submit(self, command, **spec):
        """Starts a grind over REST, which costs no process."""
        return self.api("POST", "/grinds", {"command": command} | spec, expect=201)

    def now(self, grind):
        return self.api("GET", f"/grinds/{grind['id']}")

    def finish(self, grind):
        ended = self.api("GET", f"/grinds/{grind['id']}?wait={PATIENCE - 10}")
        assert ended["verdict"], f"gave up waiting for {ended}"
        return ended

    def finish_hunt(self, hunt):
        ended = self.api("GET", f"/hunts/{hunt['id']}?wait={PATIENCE - 10}")
        assert ended["finding"], f"gave up waiting for {ended}"
        return ended

    def rows(self, grind, of="runs"):
        return self.api("GET", f"/grinds/{grind['id']}/{of}?limit=1000")["items"]

    def close(self):
        for process in reversed(self.processes):
            process.terminate()
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(20)
            process.kill()
            process.wait()
        for log in [*self.directory.glob("*.log"), *self.data.glob("coordinator.log")]:
            text = log.read_text(errors="replace")
            assert not re.search("Sanitizer|runtime error|terminate called", text), f"{log.name}:\n{text}"
