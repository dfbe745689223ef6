"""Agents that should take no runs for a while: broken, short of disk, busy with another job, draining or doubled."""

import os
import signal
from pathlib import Path

import pytest
from farm import PATIENCE, by_name, counts, is_alive, sh, wait_until
from isolation import IsolatedFarm


@pytest.fixture
def farm(tmp_path):
    farm = IsolatedFarm(tmp_path)
    try:
        # The lease is also the wait before a benched agent's first probe.
        farm.serve_with_lease("1s")
        yield farm
    finally:
        farm.close()


def status(farm, name):
    return by_name(farm.api("GET", "/agents")["items"])[name]


def test_a_broken_agent_is_benched_and_comes_back_when_a_probe_works(farm, gate):
    """`bad` lacks a program until it is installed. Runs on `good` wait, so that the grinds last."""
    tools = {name: farm.directory / f"bin-{name}" for name in ("good", "bad")}
    for name, directory in tools.items():
        directory.mkdir()
        farm.agent(name, slots=2, env={"PATH": f"{directory}:{os.environ['PATH']}"})
    (tools["good"] / "launcher").symlink_to("/usr/bin/env")
    command = ["launcher", *gate.command]
    grinds = []
    for name in ("one", "two"):
        grinds.append(grind := farm.submit(command, name=name, runs=40))
        while not farm.now(grind)["total"]["runs"]:
            wait_until(gate.held, "a run")[0].release()
        wait_until(
            lambda grind=grind: any(
                (bench["grind"], bench["variant"]) == (grind["id"], "default") and "launcher" in bench["reason"]
                for bench in status(farm, "bad")["benched_in"]
            )
        )
        if name == "one":
            assert status(farm, "bad")["state"] == "online"
    farm.wait_for_agent("bad", "benched")
    assert "bad takes no runs: errors that other agents do not have" in farm.cli("agents").stdout
    assert "launcher" in status(farm, "bad")["reason"]

    (tools["bad"] / "launcher").symlink_to("/usr/bin/env")
    wait_until(lambda: [run for run in gate.held() if run.agent == "bad"], "a probe")[0].release()
    farm.wait_for_agent("bad", "online")
    gate.open()
    for grind in map(farm.finish, grinds):
        assert (grind["verdict"], grind["total"]["runs"]) == ("passed", 40)
        assert {(row["agent"], row["kind"]) for row in farm.rows(grind, "attempts")} == {("bad", "error")}


def test_an_agent_on_which_every_test_fails_is_not_benched(farm):
    farm.agents({"good": [], "odd": []})
    for name in ("one", "two", "three"):
        grind = farm.finish(farm.submit(sh('[ "$GRINDER_AGENT" = good ]'), name=name, runs=20))
        failures, runs = counts(grind["by_agent"])["odd"]
        assert failures == runs >= 5
        assert status(farm, "odd")["state"] == "online"


def test_below_min_free_an_agent_takes_no_runs(farm):
    disk = farm.small_disk("agent-tight", farm.directory / "work-tight")
    disk.fill(leaving=4 << 20)
    farm.agent("tight", arguments=["--min-free", "8MiB"], wait=False)
    farm.agent("roomy")
    farm.wait_for_agent("tight", "benched")
    assert "low on disk: less than 8,192 KiB is free" in status(farm, "tight")["reason"]
    own = farm.submit(["true"], runs=2, on="tight")
    assert counts(farm.finish(farm.submit(["true"], runs=6))["by_agent"]) == {"roomy": (0, 6)}
    assert "low on disk" in farm.now(own)["waiting"]
    disk.make_room()
    assert farm.finish(own)["verdict"] == "passed"


def test_a_busy_file_stops_new_runs_and_marks_the_one_that_overlapped_it(farm, gate):
    busy = farm.directory / "jenkins-is-building"
    farm.agent("a", arguments=["--busy-file", busy])
    grind = farm.submit(gate.command, runs=2)
    [run] = gate.wait_for(1)
    busy.touch()
    farm.wait_for_agent("a", "benched")
    assert status(farm, "a")["status"] == "paused"
    run.release(1)
    wait_until(lambda: f"{busy} exists" in (farm.now(grind)["waiting"] or ""), "the grind to wait")
    assert not gate.held()
    gate.open()
    busy.unlink()
    grind = farm.finish(grind)
    assert [(row["outcome"], "busy" in row["disturbed"]) for row in farm.rows(grind)] == [
        ("fail", True),
        ("pass", False),
    ]
    assert any("1 run ran while another job had the machine" in warning for warning in grind["warnings"])


def test_a_run_is_marked_if_memory_ran_short(farm):
    meminfo = farm.directory / "meminfo"
    meminfo.write_text("MemTotal:  8000000 kB\nMemAvailable:  4000000 kB\n")
    farm.isolate("agent-a", "--mount", "mount", "--bind", meminfo, "/proc/meminfo")
    farm.agent("a")
    hog = '[ "$GRINDER_RUN" = 1 ] || printf "MemTotal:  8000000 kB\\nMemAvailable:  9000 kB\\n" > "$1"; exit 1'
    grind = farm.finish(farm.submit(sh(hog, meminfo), runs=2))
    assert [row["disturbed"] for row in farm.rows(grind)] == [[], ["memory"]]
    assert any("1 run ran while the machine was short of memory" in warning for warning in grind["warnings"])


def test_a_test_that_kills_its_agent_is_tried_three_times_and_reported_as_that(farm):
    pid_file = farm.directory / "agent.pid"
    killer = '[ "$GRINDER_RUN" != 2 ] || { kill -9 "$(cat "$1")"; exec sleep 600; }'
    grind = farm.submit(sh(killer, pid_file), runs=3, queue=True)
    # The agent writes down its own number, so the test can kill nothing else.
    farm.entries["agent-a"] = (sh('echo $$ > "$1"; shift; exec "$@"', pid_file), "")
    for _ in range(3):
        assert farm.agent("a", wait=False).wait(PATIENCE) == -signal.SIGKILL
    farm.agent("a")
    grind = farm.finish(grind)
    assert [row["outcome"] for row in farm.rows(grind)] == ["pass", "error", "pass"]
    assert "run 2 was lost with its agent 3 times; the test may be what kills it" in grind["warnings"]


def test_an_offline_agent_says_since_when_and_why_over_a_restart(farm):
    agents = farm.agents({"stopped": [], "killed": [], "unseen": []})
    agents["stopped"].terminate()
    agents["killed"].kill()
    for name in ("stopped", "killed"):
        farm.wait_for_agent(name, "offline")
    left = {name: status(farm, name)["offline"] for name in agents}
    assert (left["stopped"]["reason"], left.pop("unseen")) == ("its grinder-agent was stopped", None)
    assert left["killed"]["reason"].startswith("its connection was lost")
    for process in (farm.server, agents["unseen"]):
        process.kill()
        process.wait()
    farm.serve()
    assert {name: status(farm, name)["offline"] for name in left} == left
    assert "unseen is offline since 2" in (listing := farm.cli("agents").stdout)
    assert "it has not come back since the coordinator was restarted" in listing
    farm.agent("killed")
    assert status(farm, "killed")["offline"] is None


def test_drain_waits_for_the_run_outlasts_restarts_and_ends_with_resume(farm, gate):
    agent = farm.agent("a")
    grind = farm.submit(gate.command, runs=2)
    [run] = gate.wait_for(1)
    draining = farm.start("agents", "drain", "a", "--wait")
    # It sleeps between looks, once its request has been answered.
    wait_until(lambda: "nanosleep" in Path(f"/proc/{draining.pid}/wchan").read_text(), "the command to wait")
    farm.server.kill()
    farm.server.wait()
    farm.serve()
    farm.wait_for_agent("a", "draining")
    assert draining.poll() is None, draining.stderr.read()
    assert status(farm, "a")["status"] == "draining"
    run.release()
    assert draining.wait(PATIENCE) == 0
    assert farm.now(grind)["finished_runs"] == 1
    assert "drained" in farm.cli("agents").stdout

    agent.terminate()
    assert agent.wait(PATIENCE) == 0
    farm.wait_for_agent("a", "offline")
    farm.agent("a", wait=False)
    farm.wait_for_agent("a", "draining")
    assert "told to drain" in farm.now(grind)["waiting"]
    assert not gate.held()
    gate.open()
    farm.cli("agents", "resume", "a")
    grind = farm.finish(grind)
    assert (grind["verdict"], grind["total"]["runs"], grind["lost_attempts"]) == ("passed", 2, 0)


def test_on_term_an_agent_leaves_no_process_and_the_coordinator_no_address(farm, gate):
    agent = farm.agent("a", slots=2)
    grind = farm.submit(gate.command, runs=2)
    held = gate.wait_for(2)
    agent.terminate()
    assert agent.wait(PATIENCE) == 0
    assert not any(is_alive(run.pid) for run in held)
    wait_until(lambda: farm.now(grind)["lost_attempts"] == 2, "the runs to be given up")
    assert farm.now(grind)["finished_runs"] == 0
    farm.server.terminate()
    assert farm.server.wait(PATIENCE) == 0
    assert not (farm.data / "url").exists()


def test_a_second_agent_of_a_name_is_turned_away_until_the_first_leaves(farm):
    first = farm.agent("a", env={"WHO": "first"})
    same_directory = farm.agent("a", wait=False)
    assert same_directory.wait(PATIENCE) == 2
    assert "another agent is using" in farm.said("agent-a")

    words = [word if word != str(farm.directory / "work-a") else word + "2" for word in first.args]
    farm.daemon("second", *words, env={"WHO": "second"})
    wait_until(lambda: "another agent named a is connected" in farm.said("second"), "the refusal")
    assert farm.finish(farm.submit(sh('[ "$WHO" = first ]'), runs=3))["verdict"] == "passed"
    first.terminate()
    first.wait(PATIENCE)
    assert farm.finish(farm.submit(sh('[ "$WHO" = second ]'), runs=3))["verdict"] == "passed"


def test_a_second_coordinator_is_refused_and_the_first_goes_on(farm, gate):
    farm.agent("a")
    grind = farm.submit(gate.command, runs=1)
    gate.wait_for(1)
    assert "another coordinator is serving" in farm.cli("serve", "--listen", "127.0.0.1:0", expect=2).stderr
    assert (farm.data / "url").read_text().strip() == farm.url
    gate.open()
    grind = farm.finish(grind)
    assert (grind["verdict"], grind["lost_attempts"]) == ("passed", 0)
