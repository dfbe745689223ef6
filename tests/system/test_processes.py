"""What a run starts with, and that nothing it starts outlives it."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from farm import BIN, Farm, is_alive, sh, wait_until
from kernel import OLD_KERNEL

NOBODY = 65534


# Leaves daemons, lists them in $1.pids once they have detached, and stays until $1.gate exists.
DAEMON_COUNT = 5
DAEMONS = f"""
echo starting
: > "$1.pids"
stay='echo $$ >> "$0"; exec sleep 300'
(sh -c "$stay" "$1.pids" > /dev/null 2>&1 &)
setsid sh -c "$stay" "$1.pids" > /dev/null 2>&1 &
(setsid env -i /bin/sh -c "$stay" "$1.pids" > /dev/null 2>&1 &)
(setsid sh -c "trap '' TERM HUP INT; $stay" "$1.pids" > /dev/null 2>&1 &)
sh -c "$stay" "$1.pids" &
until [ "$(wc -l < "$1.pids")" = {DAEMON_COUNT} ]; do echo waiting; sleep 0.02; done
[ -e "$1.gate" ] || read line <> "$1.fifo"
"""

LISTENER = """
import os, socket
server = socket.create_server(("127.0.0.1", int(os.environ["GRINDER_PORT"])))
if os.fork() == 0:
    while True:
        with server.accept()[0] as client:
            client.sendall(b"served by %d" % os.getpid())
"""

CALLER = """
import os, socket
print(socket.create_connection(("127.0.0.1", int(os.environ["GRINDER_PORT"]))).recv(100).decode())
"""


class Daemons:
    """A command that leaves daemons behind, and a view of them from outside."""

    def __init__(self, farm, name):
        self.stem = farm.cwd / name
        self.command = sh(DAEMONS, self.stem)
        os.mkfifo(self.stem.with_suffix(".fifo"))
        self.stem.with_suffix(".fifo").chmod(0o666)

    def pids(self):
        listing = self.stem.with_suffix(".pids")
        wait_until(lambda: listing.exists() and listing.read_text().count("\n") == DAEMON_COUNT, "the daemons")
        return [int(word) for word in listing.read_text().split()]

    def alive(self):
        return sum(is_alive(pid) for pid in self.pids())

    def open_gate(self):
        """Later runs do not stay."""
        self.stem.with_suffix(".gate").touch()

    def release(self):
        self.stem.with_suffix(".fifo").write_text("go\n")


class ConfinedFarm(Farm):
    """Starts every program through `launcher`, and never as root."""

    def __init__(self, directory, launcher):
        super().__init__(directory)
        self.env["HOME"] = str(directory)
        self.launcher = shutil.copy(launcher, directory)
        # The build directory may be out of that user's reach.
        for name in ("grinder", "grinder-agent"):
            try:
                os.link(BIN / name, directory / name)
            except OSError:
                shutil.copy(BIN / name, directory / name)
        self.identity = {}
        if os.getuid() == 0:
            self.identity = {"user": NOBODY, "group": NOBODY, "extra_groups": []}
            for path in (directory, self.cwd):
                os.chown(path, NOBODY, NOBODY)

    def spawn(self, program, *arguments, **options):
        if Path(program).parent == BIN:
            program = self.directory / Path(program).name
        return super().spawn(self.launcher, program, *arguments, **self.identity, **options)


@pytest.fixture
def confined_farm(compile_c):
    """The least that an agent needs: no root, and no system call newer than Linux 4.4."""
    launcher = compile_c("old-kernel", OLD_KERNEL)
    if subprocess.run([launcher, "true"]).returncode != 0:
        pytest.skip("this machine allows no seccomp filter")
    # Only its owner can enter pytest's own directory.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as directory:
        farm = ConfinedFarm(Path(directory), launcher)
        yield farm
        farm.close()


@pytest.fixture(params=["farm", "confined_farm"])
def any_farm(request):
    return request.getfixturevalue(request.param)


def need_network_namespaces(farm):
    if all(farm.spawn("unshare", flags, "true", stderr=subprocess.DEVNULL).wait() != 0 for flags in ("-n", "-Urn")):
        pytest.skip("this user may not make a network namespace")


def environment_in(log):
    return dict(entry.split("=", 1) for entry in log.decode().split("\0") if entry)


def meet(farm, runs):
    """Shell text that goes on only when that many runs have reached it."""
    place = farm.cwd / "arrived"
    place.mkdir()
    place.chmod(0o777)
    return f'touch {place}/$GRINDER_RUN; until [ "$(ls {place} | wc -l)" -ge {runs} ]; do sleep 0.02; done'


def test_daemons_die_with_their_run_and_no_other(any_farm):
    farm = any_farm
    farm.serve()
    farm.agent("a", slots=2)
    bystanders = Daemons(farm, "bystanders")
    other = farm.submit(bystanders.command, runs=1)
    assert bystanders.alive() == DAEMON_COUNT

    exiting = Daemons(farm, "exiting")
    exiting.open_gate()
    grind = farm.grind("-n", 1, "--", *exiting.command)
    assert [(run["outcome"], run["leaked"]) for run in farm.rows(grind)] == [("pass", DAEMON_COUNT)]
    assert any("left processes running" in warning for warning in grind["warnings"])
    assert (exiting.alive(), bystanders.alive()) == (0, DAEMON_COUNT)

    hanging = Daemons(farm, "hanging")
    grind = farm.grind("-n", 1, "--silence", 2, "--", *hanging.command, expect=1)
    assert [(run["outcome"], run["leaked"]) for run in farm.rows(grind)] == [("timeout", DAEMON_COUNT)]
    assert (hanging.alive(), bystanders.alive()) == (0, DAEMON_COUNT)

    cancelled = Daemons(farm, "cancelled")
    grind = farm.submit(cancelled.command, runs=1)
    assert cancelled.alive() == DAEMON_COUNT
    farm.cli("cancel", grind["id"])
    assert farm.finish(grind)["total"]["failures"] == 0
    wait_until(lambda: cancelled.alive() == 0, "the cancelled run's daemons to die")
    assert [run["outcome"] for run in wait_until(lambda: farm.rows(grind))] == ["cancelled"]
    assert bystanders.alive() == DAEMON_COUNT

    bystanders.release()
    assert farm.finish(other)["verdict"] == "passed"
    assert bystanders.alive() == 0


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL], ids=lambda ending: ending.name)
def test_daemons_die_with_the_agent_and_the_run_is_no_failure(confined_farm, ending):
    farm = confined_farm
    farm.serve()
    agent = farm.agent("a")
    daemons = Daemons(farm, "daemons")
    grind = farm.submit(daemons.command, runs=1)
    assert daemons.alive() == DAEMON_COUNT
    agent.send_signal(ending)
    agent.wait()
    wait_until(lambda: daemons.alive() == 0, "the daemons to die")

    daemons.open_gate()
    farm.agent("a")
    total = farm.finish(grind)["total"]
    assert (total["runs"], total["failures"]) == (1, 0)


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL], ids=lambda ending: ending.name)
def test_daemons_die_with_a_local_command(confined_farm, ending):
    farm = confined_farm
    daemons = Daemons(farm, "daemons")
    command = farm.start("run", "-n", 1, "-j", 1, "--", *daemons.command)
    assert daemons.alive() == DAEMON_COUNT
    command.send_signal(ending)
    command.communicate()
    wait_until(lambda: daemons.alive() == 0, "the daemons to die")
    grind = farm.json("wait", 1, expect=3)
    assert (grind["state"], grind["total"]["failures"]) == ("cancelled", 0)


def test_ctrl_c_reaches_the_command_but_is_no_crash_of_the_test(farm):
    daemons = Daemons(farm, "daemons")
    command = farm.start("run", "--json", "-n", 1, "-j", 1, "--", *daemons.command, start_new_session=True)
    assert daemons.alive() == DAEMON_COUNT
    os.killpg(command.pid, signal.SIGINT)
    grind = json.loads(command.communicate()[0])
    assert (command.returncode, grind["total"]["failures"], daemons.alive()) == (130, 0, 0)


def test_children_that_ended_are_not_leaks(farm):
    grind = farm.grind("-n", 4, "--", "sh", "-c", "true & true | cat; wait")
    assert [run["leaked"] for run in farm.runs(grind)] == [0] * 4
    assert grind["warnings"] == []


def test_a_test_that_signals_its_process_group_harms_only_itself(farm):
    script = f'{meet(farm, 2)}; [ "$GRINDER_RUN" != 1 ] || kill -KILL 0'
    grind = farm.grind("-n", 4, "-j", 2, "--", "sh", "-c", script, expect=1)
    assert [(run["outcome"], run["attempts"]) for run in farm.runs(grind)] == [("crash", 1)] + [("pass", 1)] * 3


def test_a_test_inherits_no_input_signal_handling_or_descriptor(confined_farm):
    def disturb_signals():
        for number in (signal.SIGINT, signal.SIGHUP, signal.SIGPIPE, signal.SIGUSR1, signal.SIGCHLD):
            signal.signal(number, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR2, signal.SIGALRM])

    farm = confined_farm
    farm.serve()
    with open(os.devnull) as extra:
        farm.agent("a", pass_fds=[extra.fileno()], preexec_fn=disturb_signals)
    status = farm.log(farm.grind("-n", 1, "--", "grep", "-E", "^Sig(Blk|Ign)", "/proc/self/status"), 1)
    assert [int(mask, 16) for mask in status.split()[1::2]] == [0, 0]
    descriptors = farm.log(farm.grind("-n", 1, "--", "sh", "-c", "cat; ls /proc/$$/fd; exit"), 1)
    assert descriptors.split() == [b"0", b"1", b"2"]


def test_a_local_test_does_not_read_the_callers_input(farm):
    grind = farm.grind("-n", 1, "--", "wc", "-c", stdin=b"typed at the terminal\n")
    assert farm.log(grind, 1) == b"0\n"


def test_no_token_reaches_a_test_or_its_scripts(farm):
    farm.serve()
    agent_token = (farm.data / "agent.token").read_text().strip()
    farm.agent("a", env={"COPY": f"Bearer {agent_token}", "HARMLESS": "kept"})
    grind = farm.grind("-n", 1, "--setup", "env", "--before", "env", "--after", "env", "--", "env")
    output = farm.log(grind, 1).decode() + farm.cli("log", grind["id"], 1, "--setup").stdout
    assert output.count("HARMLESS=kept") == 4
    assert agent_token not in output
    assert farm.token not in output


def test_variables_and_placeholders_agree(farm):
    farm.serve()
    farm.agent("a", "cpu=z15")
    names = ["run", "seed", "out", "tmp", "port", "slot"]
    words = [f"SAID_{name}={{{{{name}}}}}" for name in names]
    grind = farm.grind("-n", 1, "--env", "CPU={{label:cpu}}", "--", "env", "-0", *words)
    seen = environment_in(farm.log(grind, 1))
    for name in names:
        assert seen[f"SAID_{name}"] == seen["TMPDIR" if name == "tmp" else f"GRINDER_{name.upper()}"]
    assert seen["GRINDER_SEED"] == str(farm.rows(grind)[0]["seed"])
    expected = {"GRINDER_RUN": "1", "GRINDER_SLOT": "1", "GRINDER_AGENT": "a", "GRINDER_VARIANT": "default"}
    assert (expected | {"CPU": "z15"}).items() <= seen.items()


@pytest.mark.parametrize("given", ["fixed", "{{seed}}", "{{run}}"])
def test_each_run_in_a_slot_has_its_own_environment_and_records_it(farm, given):
    farm.serve()
    farm.agent("a")
    variant = {"name": "other", "env": {"ONLY_HERE": "yes"}}
    for grind_name in ("first", "second"):
        spec = {"runs": 3, "env": {"GIVEN": given, "GRIND": grind_name}, "variants": [variant]}
        grind = farm.finish(farm.submit(sh("cat /proc/$$/environ; exit 1"), **spec))
        rows = farm.rows(grind)
        assert len(rows) == 6
        for row in rows:
            log = farm.http("GET", f"/api/v1/grinds/{grind['id']}/runs/{row['run']}/log").body
            seen = environment_in(log)
            assert len(seen) == log.count(b"\0"), "a variable is there twice"
            expected = {"GRINDER_RUN": str(row["run"]), "GRINDER_SEED": str(row["seed"]), "GRIND": grind_name}
            expected |= {"GRINDER_VARIANT": row["variant"], "GIVEN": str(row.get(given.strip("{}"), given))}
            recorded = farm.api("GET", f"/grinds/{grind['id']}/runs/{row['run']}")["launch"]["env"]
            assert expected.items() <= recorded.items() <= seen.items()
            assert ("ONLY_HERE" in seen) == (row["variant"] == "other")


def test_clean_env_inherits_only_the_path(farm):
    grind = farm.grind("-n", 1, "--env", "GIVEN=1", "--vs", "clean", "--clean-env", "--", "env", "-0", env={"OWN": "1"})
    seen = {run["variant"]: environment_in(farm.log(grind, run["run"])) for run in farm.runs(grind)}
    assert seen["default"]["OWN"] == "1"
    assert dict(seen["clean"].items() & (farm.env | {"OWN": "1"}).items()) == {"PATH": farm.env["PATH"]}
    assert {"GIVEN", "TMPDIR", "GRINDER_SEED"} <= set(seen["clean"])


def test_slots_of_two_agents_share_no_directory_or_port(farm):
    farm.serve()
    farm.agent("a", slots=2)
    farm.agent("b", slots=2)
    script = f'echo "$TMPDIR $GRINDER_OUT $PWD $GRINDER_PORT" >> {farm.cwd}/seen; {meet(farm, 4)}'
    farm.grind("--each", "-n", 2, "--", "sh", "-c", script)
    rows = [line.split() for line in (farm.cwd / "seen").read_text().splitlines()]
    assert len({directory for row in rows for directory in row[:3]}) == 12
    ports = sorted(int(row[3]) for row in rows)
    assert all(later - earlier >= 100 for earlier, later in zip(ports, ports[1:], strict=False))


def test_private_directories_start_empty_whatever_the_last_run_did(confined_farm):
    farm = confined_farm
    farm.serve()
    farm.agent("a")
    precious = farm.cwd / "precious"
    precious.mkdir()
    (precious / "file").touch()
    script = f"""
        set -e
        for place in "$TMPDIR" "$GRINDER_OUT" "$PWD"; do
          [ -z "$(ls -A "$place")" ]
          [ "$(stat -c %F:%a "$place")" = directory:700 ]
          case $GRINDER_RUN in
            1) mkdir -p "$place/a/b"; touch "$place/a/b/c"; chmod 0 "$place/a/b" "$place/a" ;;
            2) rmdir "$place" ;;
            3) rmdir "$place"; ln -s {precious} "$place" ;;
            4) chmod 0 "$place" ;;
            5) ln -s {precious} "$place/link"; touch "$place/.hidden" ;;
          esac
        done
    """
    grind = farm.grind("-n", 6, "--", "sh", "-c", script)
    assert (grind["total"]["outcomes"]["pass"], grind["error_attempts"]) == (6, 0)
    assert (precious / "file").exists()


def test_a_local_run_leaves_no_temporary_directory(farm):
    grind = farm.grind("-n", 1, "--", "sh", "-c", 'touch "$TMPDIR/file"; printf %s "$TMPDIR"')
    assert not Path(farm.log(grind, 1).decode()).exists()


def test_isolated_runs_bind_one_port_at_once_and_see_no_other_network(any_farm):
    farm = any_farm
    need_network_namespaces(farm)
    farm.serve()
    farm.agent("a", slots=2)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        program = f"""
import os, socket
address = {taken.getsockname()}
assert socket.socket().connect_ex(address) != 0
server = socket.create_server(address)
socket.create_connection(address)
assert os.system({meet(farm, 2)!r}) == 0
print(os.getuid())
"""
        grind = farm.grind("-n", 2, "--isolate-net", "--", sys.executable, "-c", program)
    assert int(farm.log(grind, 1)) == farm.cwd.stat().st_uid


@pytest.mark.parametrize(
    ("kind", "options"), [("farm", []), ("farm", ["--isolate-net"]), ("confined_farm", ["--isolate-net"])]
)
def test_a_server_from_before_lives_until_the_run_ends(request, kind, options):
    farm = request.getfixturevalue(kind)
    if options:
        need_network_namespaces(farm)
    (farm.cwd / "listen.py").write_text(LISTENER)
    (farm.cwd / "call.py").write_text(CALLER)
    farm.serve()
    farm.agent("a")
    hooks = ["--before", f"{sys.executable} listen.py", "--after", f"{sys.executable} call.py >> calls"]
    grind = farm.grind("-n", 2, "--dir", farm.cwd, *options, *hooks, "--", sys.executable, "call.py")
    calls = (farm.cwd / "calls").read_text().splitlines()
    assert len(set(calls)) == 2
    assert farm.log(grind, 1).decode().startswith(calls[0])
    assert not any(is_alive(int(call.split()[-1])) for call in calls)
    assert [run["leaked"] for run in farm.rows(grind)] == [0, 0]


@pytest.mark.parametrize(
    ("before", "test", "after", "outcome", "steps"),
    [
        (0, 0, 0, "pass", ["before", "test", "after"]),
        (1, 0, 0, "error", ["before", "after"]),
        (0, 0, 1, "error", ["before", "test", "after"]),
        (0, 1, 1, "fail", ["before", "test", "after"]),
    ],
)
def test_a_failing_script_is_an_error_but_hides_no_failure(farm, before, test, after, outcome, steps):
    def step(name, status):
        return f"echo {name} >> steps; echo said in {name}; exit {status}"

    hooks = ["--before", step("before", before), "--after", step("after", after)]
    grind = farm.grind("-n", 1, *hooks, "--", "sh", "-c", step("test", test), expect=None)
    (run,) = farm.runs(grind)
    assert run["outcome"] == outcome
    assert (farm.cwd / "steps").read_text().split() == steps * run["attempts"]
    log = farm.log(grind, 1).decode()
    assert all(f"said in {name}" in log for name in steps)


def test_after_runs_when_the_test_is_cancelled(farm):
    daemons = Daemons(farm, "daemons")
    command = farm.start("run", "-n", 1, "--after", "touch cleaned", "--", *daemons.command)
    daemons.pids()
    command.send_signal(signal.SIGINT)
    command.communicate()
    assert (farm.cwd / "cleaned").exists()
