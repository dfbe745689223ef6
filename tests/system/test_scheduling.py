"""Who runs what, how many at once, and when a grind stops."""

from collections import Counter

import pytest
from farm import Gate, counts, is_alive, sh, wait_until
from scripted_agent import ScriptedAgent


@pytest.fixture(scope="module")
def agents(shared_farm):
    shared_farm.agents({"left": ["pair"], "right": ["pair"]}, slots=2)
    shared_farm.agent("single")
    return shared_farm


@pytest.fixture
def fleet(agents):
    """Idle agents, even after a test that failed half way."""
    yield agents
    for grind in agents.api("GET", "/grinds")["items"]:
        if not grind["verdict"]:
            agents.api("POST", f"/grinds/{grind['id']}/cancel", {})


def outcomes(grind):
    return {name: count for name, count in grind["total"]["outcomes"].items() if count}


def test_an_even_spread_keeps_half_a_share_for_a_slow_agent(fleet, gate):
    command = sh('[ "$GRINDER_AGENT" = left ] || exec "$@"', *gate.command)
    grind = fleet.submit(command, runs=20, on="pair")
    wait_until(lambda: fleet.now(grind)["finished_runs"] >= 15, "the quick agent to take what it may")
    gate.open()
    assert counts(fleet.finish(grind)["by_agent"]) == {"left": (0, 15), "right": (0, 5)}


def test_a_few_runs_go_to_as_many_agents(fleet):
    grind = fleet.finish(fleet.submit(["true"], runs=3, on="pair || single"))
    assert counts(grind["by_agent"]) == dict.fromkeys(["left", "right", "single"], (0, 1))


def test_each_gives_every_agent_all_the_runs(fleet):
    grind = fleet.grind("--each", "-n", 7, "--on", "pair || single", "--", "true")
    assert counts(grind["by_agent"]) == dict.fromkeys(["left", "right", "single"], (0, 7))
    assert [run["run"] for run in fleet.rows(grind)] == list(range(1, 22))


@pytest.mark.parametrize(
    ("options", "width", "per_agent"),
    [([], 4, 2), (["-j", 1], 2, 1), (["--max-parallel", 3], 3, 2), (["--max-parallel", 1], 1, 1)],
    ids=["slots", "-j", "max-parallel-3", "max-parallel-1"],
)
def test_runs_at_once_reach_their_limit_and_stay_within_it(fleet, gate, options, width, per_agent):
    grind = fleet.grind("--detach", "-n", 10, "--on", "pair", *options, "--", *gate.command)
    gate.wait_for(width)
    for _ in range(10):
        held = wait_until(gate.held, "a run")
        assert len(held) <= width and max(Counter(run.agent for run in held).values()) <= per_agent
        held[0].release()
    assert outcomes(fleet.finish(grind)) == {"pass": 10}


def test_a_width_that_an_agent_cannot_reach_gets_a_warning(fleet):
    grind = fleet.finish(fleet.submit(["true"], runs=1, on="single", parallel=4))
    assert any("single has 1 slot" in warning for warning in grind["warnings"])


def test_variants_of_different_widths_never_share_the_agent(fleet, gate):
    grind = fleet.submit(gate.command, runs=4, on="left", parallel=1, variants=[{"name": "wide", "parallel": 2}])
    released = 0
    while released < 8:
        held = gate.wait_for(2 if wait_until(gate.held, "a run")[0].variant == "wide" else 1)
        assert len({run.variant for run in held}) == 1
        for run in held:
            run.release()
        released += len(held)
    assert counts(fleet.finish(grind)["by_variant"]) == {"default": (0, 4), "wide": (0, 4)}


def test_higher_priority_goes_first(fleet, gate, tmp_path):
    blocker = fleet.submit(gate.command, runs=1, on="single")
    gate.wait_for(1)
    order = tmp_path / "order"
    waiting = [
        fleet.submit(sh('echo "$1" >> "$2"', priority, order), runs=3, on="single", priority=priority)
        for priority in (-1, 0, 5)
    ]
    assert {(grind["state"], grind["waiting"]) for grind in waiting} == {("queued", "single is busy with other grinds")}
    gate.open()
    for grind in [blocker, *waiting]:
        fleet.finish(grind)
    assert order.read_text().split() == ["5"] * 3 + ["0"] * 3 + ["-1"] * 3


def test_equals_share_the_slots(fleet, gate, tmp_path):
    first = fleet.submit(gate.command, runs=10, on="left")
    held = gate.wait_for(2)
    other = Gate(tmp_path / "other")
    second = fleet.submit(other.command, runs=10, on="left")
    held[0].release()
    other.wait_for(1)
    assert gate.held() == held[1:]
    gate.open()
    other.open()
    assert [outcomes(fleet.finish(grind)) for grind in (first, second)] == [{"pass": 10}] * 2


@pytest.mark.parametrize(("code", "verdict"), [(0, "no_verdict"), (1, "failed")])
def test_cancel_kills_the_runs_and_keeps_what_is_known(fleet, gate, code, verdict):
    grind = fleet.submit(gate.command, runs=50, on="single")
    gate.wait_for(1)[0].release(code)
    [second] = gate.wait_for(1)
    cancelled = fleet.json("cancel", grind["id"])
    assert (cancelled["state"], cancelled["verdict"]) == ("cancelled", verdict)
    assert (cancelled["total"]["runs"], cancelled["total"]["failures"]) == (1, code)
    assert {run["outcome"] for run in fleet.rows(grind)[1:]} == {"cancelled"}
    wait_until(lambda: not is_alive(second.pid), "the run to be killed")
    assert fleet.finish(fleet.submit(["true"], runs=1, on="single"))["verdict"] == "passed"


@pytest.mark.parametrize(
    ("options", "stopped_by", "expected"),
    [
        (["--until-failures", 2], "failures", (2, 6)),
        (["--until-passes", 5], "passes", (2, 7)),
        (["--until-failures", 9, "-n", 4], None, (1, 4)),
    ],
    ids=["failures", "passes", "runs-first"],
)
def test_a_stop_rule_on_one_slot_stops_exactly(fleet, options, stopped_by, expected, tmp_path):
    every_third_fails = sh('echo >> "$1"; [ $(($(wc -l < "$1") % 3)) != 0 ]', tmp_path / "starts")
    grind = fleet.grind("--on", "single", *options, "--", *every_third_fails, expect=1)
    assert (grind["state"], grind["stopped_by"]) == ("done", stopped_by)
    assert (grind["total"]["failures"], grind["total"]["runs"]) == expected
    assert grind["spec"]["runs"] == (1_000_000 if stopped_by else 4)


def test_a_stop_rule_holds_across_the_fleet_and_lets_started_runs_finish(fleet, gate):
    grind = fleet.submit(gate.command, on="pair", stop={"failures": 1})
    first, *others = gate.wait_for(4)
    first.release(1)
    wait_until(lambda: fleet.now(grind)["stopped_by"] == "failures", "the stop")
    assert gate.held() == others
    for run, code in zip(others, (0, 0, 1), strict=True):
        run.release(code)
    assert outcomes(fleet.finish(grind)) == {"pass": 2, "fail": 2}


def test_a_hang_that_outlasts_for_is_a_timeout(fleet):
    command = sh('if [ "$GRINDER_RUN" = 2 ]; then exec sleep 600; fi; sleep 0.1')
    grind = fleet.grind("--on", "left", "--for", "0.5s", "--timeout", "2s", "--", *command, expect=1)
    assert grind["stopped_by"] == "time"
    hang = fleet.rows(grind)[1]
    assert hang["outcome"] == "timeout" and hang["seconds"] >= 2


def test_queue_waits_for_an_agent_that_is_not_known_yet(fleet):
    grind = fleet.grind("--detach", "--queue", "--on", "riscv", "-n", 1, "--", "true")
    assert (grind["state"], grind["verdict"]) == ("queued", None)
    assert "riscv" in grind["waiting"]
    with ScriptedAgent(fleet) as agent:
        agent.join("late", machine={"name": "late", "labels": ["riscv"]})
        agent.report(agent.take(), "pass")
    done = fleet.finish(grind)
    assert (counts(done["by_agent"]), done["warnings"]) == ({"late": (0, 1)}, [])


def test_a_grind_for_an_offline_agent_says_so_and_gives_up_after_agent_wait(fleet):
    with ScriptedAgent(fleet) as agent:
        agent.join("away")
    fleet.wait_for_agent("away", "offline")
    assert "away is offline" in fleet.cli("run", "--detach", "--on", "away", "--", "true").stderr
    grind = fleet.grind("--on", "away", "-n", 3, "--agent-wait", "0.2s", "--", "true", expect=3)
    assert (grind["verdict"], outcomes(grind)) == ("no_verdict", {"error": 3})
    assert any("away" in warning for warning in grind["warnings"])


@pytest.mark.parametrize(
    ("spread", "verdict", "expected"),
    [("even", "passed", {"pass": 6}), ("each", "no_verdict", {"pass": 6, "error": 6})],
)
def test_after_agent_wait_an_even_share_moves_and_a_pinned_one_errs(fleet, spread, verdict, expected):
    name = f"leaves-{spread}"
    with ScriptedAgent(fleet) as agent:
        agent.join(name)
        grind = fleet.submit(["true"], runs=6, on=f"single || {name}", spread=spread, agent_wait=0.2)
        agent.take()
    grind = fleet.finish(grind)
    assert (grind["verdict"], outcomes(grind), grind["lost_attempts"]) == (verdict, expected, 1)
    assert counts(grind["by_agent"])["single"] == (0, 6)
    assert any(name in warning for warning in grind["warnings"]) == (spread == "each")


def test_a_broken_agent_among_good_ones_is_named_and_costs_no_run(fleet, gate):
    command = sh('[ "$GRINDER_AGENT" != single ] || exit 127; exec "$@"', *gate.command)
    grind = fleet.submit(command, runs=30, on="pair || single")
    wait_until(lambda: any("no more runs" in warning for warning in fleet.now(grind)["warnings"]), "the warning")
    gate.open()
    grind = fleet.finish(grind)
    assert (grind["verdict"], outcomes(grind)) == ("passed", {"pass": 30})
    assert [warning.split()[0] for warning in grind["warnings"]] == ["single"]
    assert {(attempt["agent"], attempt["kind"]) for attempt in fleet.rows(grind, "attempts")} == {("single", "error")}


def test_a_missing_program_is_an_error_after_a_few_tries(fleet):
    grind = fleet.grind("-n", 1000, "--on", "pair", "--", "no-such-program", expect=3)
    assert (grind["verdict"], grind["total"]["runs"], grind["total"]["rate"]) == ("no_verdict", 0, None)
    assert 1 <= grind["total"]["outcomes"]["error"] <= 20
    assert "no-such-program" in grind["summary"]
