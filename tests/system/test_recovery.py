"""Coordinators and agents that die in mid-grind. Every run is still counted once."""

import contextlib
import json

import pytest
from farm import PATIENCE, counts, is_alive, sh, wait_until
from scripted_agent import ScriptedAgent

RUNS = 60


def pausing_half_way(gate):
    """Every fifth run fails, whoever runs it, and those of the second half wait at the gate."""
    return sh(f'[ "$GRINDER_RUN" -le {RUNS // 2} ] || "$@"; [ $((GRINDER_RUN % 5)) != 0 ]', *gate.command)


def assert_counted_once(farm, grind):
    grind = farm.finish(grind)
    expected = [(run, "pass" if run % 5 else "fail") for run in range(1, RUNS + 1)]
    assert [(run["run"], run["outcome"]) for run in farm.rows(grind)] == expected
    assert counts(grind["by_label"]) == {"farm": (RUNS // 5, RUNS)}
    assert sum(agent["runs"] for agent in grind["by_agent"]) == grind["total"]["runs"] == RUNS
    return grind


def kill(process):
    process.kill()
    process.wait()


def serve_with_lease(farm, lease):
    config = farm.directory / "grinder.toml"
    config.write_text(f'lease = "{lease}"\n')
    farm.serve("--config", config)


@pytest.mark.parametrize("stop", ["kill", "terminate"])
def test_the_coordinator_dies_and_the_command_outlasts_it(farm, gate, stop):
    serve_with_lease(farm, "1h")
    farm.agents({"a": ["farm"], "b": ["farm"]}, slots=2)
    command = farm.start("run", "--json", "-n", RUNS, "--", *pausing_half_way(gate))
    assert command.stderr.readline().startswith(b"Grind 1")
    gate.wait_for(4)
    getattr(farm.server, stop)()
    farm.server.wait()
    gate.open()
    serve_with_lease(farm, "1h")
    grind = json.loads(command.communicate(timeout=PATIENCE)[0])
    assert command.returncode == 1
    assert assert_counted_once(farm, grind)["lost_attempts"] == 0


def test_the_coordinator_is_killed_while_results_stream_in(farm, gate):
    farm.serve()
    farm.agent("a", slots=2)
    grind = farm.submit(sh('[ "$GRINDER_RUN" != 600 ] || exec "$@"', *gate.command), runs=600)
    for finished in (50, 250):
        wait_until(lambda finished=finished: farm.now(grind)["finished_runs"] >= finished, "some results")
        kill(farm.server)
        farm.serve()
    gate.open()
    assert counts(farm.finish(grind)["by_agent"]) == {"a": (0, 600)}
    assert [run["run"] for run in farm.rows(grind)] == list(range(1, 601))


@pytest.mark.parametrize("comes_back", [True, False], ids=["comes-back", "stays-away"])
def test_an_agent_is_killed(farm, gate, comes_back):
    farm.serve()
    agents = farm.agents({"a": ["farm"], "b": ["farm"]})
    grind = farm.submit(pausing_half_way(gate), runs=RUNS, agent_wait=600 if comes_back else 0.2)
    [victim] = [run for run in gate.wait_for(2) if run.agent == "a"]
    kill(agents["a"])
    wait_until(lambda: not is_alive(victim.pid), "the dead agent's run to end")
    gate.open()
    if comes_back:
        farm.agent("a", "farm")
    grind = assert_counted_once(farm, grind)
    [lost] = farm.rows(grind, "attempts")
    assert (grind["lost_attempts"], lost["kind"], lost["agent"]) == (1, "lost", "a")
    assert farm.rows(grind)[lost["run"] - 1]["attempts"] == 2


def test_a_spooled_result_outlives_both_programs(farm, gate):
    farm.serve()
    agent = farm.agent("a")
    grind = farm.submit(gate.command, runs=1)
    [run] = gate.wait_for(1)
    kill(farm.server)
    run.release(1)
    wait_until(lambda: b'"fail"' in (farm.directory / "work-a/spool").read_bytes(), "the result to be spooled")
    kill(agent)
    gate.open()
    farm.serve()
    farm.agent("a")
    assert [(run["outcome"], run["attempts"]) for run in farm.rows(farm.finish(grind))] == [("fail", 1)]


def test_a_stopped_agents_run_is_tried_again_and_not_blamed(farm, gate):
    farm.serve()
    agent = farm.agent("a")
    grind = farm.submit(gate.command, runs=2)
    gate.wait_for(1)
    agent.terminate()
    assert agent.wait() == 0
    gate.open()
    farm.agent("a")
    grind = farm.finish(grind)
    assert (grind["verdict"], grind["total"]["runs"], grind["lost_attempts"]) == ("passed", 2, 1)


def test_within_its_lease_an_agent_keeps_its_run_and_a_repeated_report_counts_once(farm):
    serve_with_lease(farm, "1h")
    with ScriptedAgent(farm) as agent:
        agent.join("a")
        grind = farm.submit(["true"], runs=1)
        ticket = agent.take()
    farm.wait_for_agent("a", "offline")
    with ScriptedAgent(farm) as other, ScriptedAgent(farm) as agent:
        other.join("idle")
        agent.join("a", held=[ticket])
        agent.report(ticket, "fail")
        agent.report(ticket, "fail")
    grind = farm.finish(grind)
    assert (counts(grind["by_agent"]), grind["lost_attempts"], grind["late_failures"]) == ({"a": (1, 1)}, 0, 0)


def test_after_its_lease_a_run_moves_and_a_late_failure_makes_the_grind_flaky(farm):
    serve_with_lease(farm, "1s")
    with ScriptedAgent(farm) as agent:
        agent.join("a")
        grind = farm.submit(["true"], runs=1)
        ticket = agent.take()
    with ScriptedAgent(farm) as other:
        other.join("b")
        other.report(other.take(), "pass")
    assert farm.finish(grind)["verdict"] == "passed"
    with ScriptedAgent(farm) as agent:
        agent.join("a", held=[ticket])
        agent.report(ticket, "fail")
    grind = farm.now(grind)
    assert (grind["verdict"], grind["late_failures"], counts(grind["by_agent"])) == ("flaky", 1, {"b": (0, 1)})


def test_a_late_failure_forbids_fixed(farm):
    def answer(agent, runs, outcome):
        while runs > 0:
            assign = agent.receive("assign")
            items = [
                run | {"grind": assign["grind"], "result": {"outcome": outcome, "seconds": 9}} for run in assign["runs"]
            ]
            agent.sequence += len(items)
            agent.send({"type": "reports", "sequence": agent.sequence, "items": items})
            runs -= len(items)

    farm.serve()
    with ScriptedAgent(farm) as agent:
        agent.join("a")
        baseline = farm.submit(["true"], runs=8)
        answer(agent, 8, "fail")
        farm.finish(baseline)
        grind = farm.api("POST", f"/grinds/{baseline['id']}/verify", {}, expect=201)
        lost = agent.take()
    farm.wait_for_agent("a", "offline")
    with ScriptedAgent(farm) as agent:
        agent.join("a", session="second")
        answer(agent, grind["planned_runs"], "pass")
        assert farm.finish(grind)["search"]["finding"] == "fixed"
        agent.report(lost, "fail")
        assert wait_until(lambda: farm.now(grind)["late_failures"]) == 1
    assert farm.now(grind)["search"]["finding"] == "other_failure"


def test_a_run_that_keeps_killing_its_agent_ends_as_an_error(shared_farm):
    grind = shared_farm.submit(["true"], runs=1, on="doomed", queue=True)
    for life in range(4):
        with ScriptedAgent(shared_farm) as agent:
            agent.join("doomed", session=f"life-{life}")
            if life < 3:
                agent.take()
        shared_farm.wait_for_agent("doomed", "offline")
    grind = shared_farm.finish(grind)
    assert (grind["verdict"], grind["total"]["outcomes"]["error"], grind["lost_attempts"]) == ("no_verdict", 1, 3)
    assert any("may be what kills it" in warning for warning in grind["warnings"])


def test_the_cancel_of_an_absent_agents_run_outlasts_a_restart(farm):
    serve_with_lease(farm, "1h")
    with ScriptedAgent(farm) as agent:
        agent.join("a")
        grind = farm.submit(["true"], runs=1)
        ticket = agent.take()
    farm.wait_for_agent("a", "offline")
    assert farm.json("cancel", grind["id"])["state"] == "cancelled"
    farm.server.terminate()
    farm.server.wait()
    serve_with_lease(farm, "1h")
    with ScriptedAgent(farm) as agent:
        agent.join("a", held=[ticket])
        assert agent.receive("stop")["kill"]


def test_a_rerun_and_a_verification_reach_100_agents_that_failed(farm):
    farm.serve()
    names = [f"test-osuosl-ubuntu2204-ppc64le-{number:03}.example.org" for number in range(100)]
    with contextlib.ExitStack() as stack:
        agents = [stack.enter_context(ScriptedAgent(farm)) for _ in names]
        for agent, name in zip(agents, names, strict=True):
            agent.join(name)
        grind = farm.submit(["true"], runs=1, spread="each")
        for agent in agents:
            agent.report(agent.take(), "fail")
        farm.finish(grind)
        for verb, request in ("rerun", {"where_failed": True}), ("verify", {"env": {"FIX": "1"}}):
            started = farm.api("POST", f"/grinds/{grind['id']}/{verb}", request, expect=201)
            again = farm.api("POST", f"/grinds/{started['id']}/rerun?dry_run=true", {})
            assert [agent["name"] for agent in again["agents"]] == names
