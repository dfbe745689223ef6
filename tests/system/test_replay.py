"""One stored run, again, in the caller's terminal."""

import os
import pty
import signal
import subprocess
from pathlib import Path

import pytest
from farm import BIN, PATIENCE, is_alive, wait_until

SHOW = 'echo "$GRINDER_RUN $GRINDER_SEED $0 $GRINDER_VARIANT $MODE $(cat version)"; [ "$GRINDER_RUN" != 2 ]'


@pytest.fixture
def shipped(farm):
    """A finished grind of a shipped tree on the agent "far", whose run 2 failed. The tree has changed since."""
    tree = farm.directory / "tree"
    tree.mkdir()
    (tree / "source").write_text("one")
    farm.serve()
    farm.agent("far", "cpu=z15")
    options = ["--ship", tree, "--setup", "cp source version", "--env", "MODE={{label:cpu}}"]
    grind = farm.grind("-n", 3, *options, "--", "sh", "-c", SHOW, "{{seed}}", expect=1)
    (tree / "source").write_text("two")
    return grind


def agent_replay(farm, *arguments):
    """As on a build machine, which has only the agent's token."""
    words = [BIN / "grinder-agent", "replay", *arguments, "--token-file", farm.data / "agent.token"]
    process = farm.spawn(*words, env={"GRINDER_TOKEN": ""}, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    out, err = process.communicate(timeout=PATIENCE)
    return process.returncode, out, err.decode()


def test_a_local_replay_has_the_runs_directory_seed_and_variant(farm):
    (farm.cwd / "version").write_text("one")
    options = ["--env", "MODE=plain", "--vs", "other", "--env", "MODE=fast"]
    grind = farm.grind("-n", 2, *options, "--", "sh", "-c", SHOW, "{{seed}}", expect=1)
    for run in farm.runs(grind)[:2]:
        replay = farm.cli("replay", grind["id"], run["run"], cwd=farm.directory, expect=int(run["run"] == 2))
        mode = {"default": "plain", "other": "fast"}[run["variant"]]
        assert replay.stdout == f"{run['run']} {run['seed']} {run['seed']} {run['variant']} {mode} one\n"
        assert "warning" not in replay.stderr


def test_a_replay_rebuilds_the_workspace_warns_and_is_not_counted(farm, shipped):
    replay = farm.cli("replay", shipped["id"], 2, expect=1, text=False)
    assert replay.stdout == farm.log(shipped, 2)
    assert replay.stdout.endswith(b" default z15 one\n")
    assert any("warning" in line and "far" in line for line in replay.stderr.splitlines())
    assert farm.json("show", shipped["id"])["total"] == shipped["total"]
    assert list(farm.cwd.iterdir()) == []


def test_the_agent_replays_beside_its_running_daemon(farm, shipped):
    status, out, err = agent_replay(farm, shipped["id"], 2, "--name", "far")
    assert (status, out) == (1, farm.log(shipped, 2))
    assert "warning" not in err
    assert agent_replay(farm, shipped["id"], 1)[0] == 0
    status, _, err = agent_replay(farm, shipped["id"], 4)
    assert status == 2
    assert "run" in err
    assert farm.json("rerun", shipped["id"], "-n", 1)["verdict"] == "passed"


def test_a_shell_opens_in_the_runs_directory_and_environment(farm, shipped):
    typed = b'echo "$GRINDER_SEED $MODE $(cat version) ${GRINDER_TOKEN:-no token}"; pwd\n'
    replay = farm.cli("replay", shipped["id"], 2, "--shell", stdin=typed, env={"SHELL": "/bin/sh"})
    facts, directory = replay.stdout.splitlines()
    assert facts == f"{farm.runs(shipped)[1]['seed']} z15 one no token"
    assert "sh -c" in replay.stderr
    assert not Path(directory).exists()


def test_a_shell_works_on_a_terminal(farm):
    grind = farm.grind("-n", 1, "--", "true")
    keyboard, terminal = pty.openpty()
    command = ["setsid", "--ctty", BIN / "grinder", "replay", grind["id"], 1, "--shell"]
    replay = farm.spawn(*command, env={"SHELL": "/bin/sh"}, stdin=terminal, stdout=terminal, stderr=terminal)
    os.write(keyboard, b"[ -t 0 ] && echo $GRINDER_RUN > typed; exit\n")
    status = replay.wait(PATIENCE)
    os.close(keyboard)
    os.close(terminal)
    assert (status, (farm.cwd / "typed").read_text()) == (0, "1\n")


def test_a_replay_runs_the_scripts_and_reads_the_report(farm):
    hooks = ["--before", "echo before >> steps", "--after", "echo after >> steps"]
    script = "echo test >> steps; echo 1..1; echo not ok 1"
    grind = farm.grind("-n", 1, "--report", "-", *hooks, "--", "sh", "-c", script, expect=1)
    assert "1 test failed" in farm.cli("replay", grind["id"], 1, expect=1).stderr
    assert (farm.cwd / "steps").read_text().split() == ["before", "test", "after"] * 2


def test_a_replay_that_cannot_run_is_not_a_failure(farm):
    program = farm.cwd / "check"
    program.symlink_to("/bin/false")
    grind = farm.grind("-n", 1, "--", "./check", expect=1)
    program.unlink()
    assert "./check" in farm.cli("replay", grind["id"], 1, expect=3).stderr


def test_an_interrupted_replay_leaves_no_process(farm):
    script = "[ -e again ] || exit 1; setsid sleep 300 & echo $!; wait"
    grind = farm.grind("-n", 1, "--", "sh", "-c", script, expect=1)
    (farm.cwd / "again").touch()
    replay = farm.start("replay", grind["id"], 1)
    daemon = int(replay.stdout.readline())
    replay.send_signal(signal.SIGINT)
    replay.communicate()
    assert replay.returncode == 130
    wait_until(lambda: not is_alive(daemon), "the daemon to die")
