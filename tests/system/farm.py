"""Real coordinators, agents and commands in a temporary directory."""

import contextlib
import json
import os
import subprocess
import time
import urllib.error
import urllib.request
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BIN = Path(os.environ.get("GRINDER_BIN_DIR", ROOT / "build/check/bin"))
PATIENCE = 120


def wait_until(condition, what="the condition"):
    """Returns the first true value of condition()."""
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.02)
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


class Reply:
    def __init__(self, response):
        self.status, self.headers, self.body = response.status, response.headers, response.read()

    @property
    def json(self):
        return json.loads(self.body)


class Farm:
    """Commands are local until serve() is called, and then go to that coordinator."""

    def __init__(self, directory):
        self.directory = directory
        self.data = directory / "data"
        self.cwd = directory / "cwd"
        self.cwd.mkdir()
        self.env = {k: v for k, v in os.environ.items() if not k.startswith("GRINDER_") and k != "NO_COLOR"}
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

    def serve(self, *arguments):
        """Called again after the coordinator has ended, it comes back on the same port."""
        listen = self.url.removeprefix("http://") if self.url else "127.0.0.1:0"
        url_file = self.data / "url"
        url_file.unlink(missing_ok=True)
        self.server = self.daemon("serve", BIN / "grinder", "serve", "--data", self.data, "--listen", listen, *arguments)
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

    def close(self):
        for process in reversed(self.processes):
            process.terminate()
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(20)
            process.kill()
            process.wait()
        for log in [*self.directory.glob("*.log"), *self.data.glob("coordinator.log")]:
            text = log.read_text(errors="replace")
            assert "Sanitizer" not in text and "runtime error" not in text, f"{log.name}:\n{text}"
