"""Agents of the first release, and the groups that it stored, sign a failure by other rules than today's."""

import pytest
from farm import sh
from scripted_agent import ScriptedAgent

# The first release took the last line for the failure, so its agent gives this for every line number.
OLD = "f664f1ad1ee5fd9e"
BUG = "printf -- '--- FAIL: TestA (0.00s)\\n    a_test.go:%s: no leader\\n    a_test.go:5: stopped\\n' {}; exit 1"


def fail_as_first_release(agent, ticket):
    agent.report(ticket, "fail", exit_code=1, signature=OLD, title="TestA: failure at a_test.go:5: stopped")


@pytest.fixture
def old(farm):
    farm.serve()
    farm.agent("new")
    with ScriptedAgent(farm) as agent:
        agent.join("old")
        yield agent


def groups(of):
    return sorted((group["title"].split(" at ")[1], group["count"]) for group in of["groups"])


def test_a_mixed_fleet_has_one_group_for_one_bug(farm, old):
    grind = farm.submit(sh(BUG.format(8)), runs=1, spread="each")
    fail_as_first_release(old, old.take())
    grind = farm.finish(grind)
    assert groups(grind) == [("a_test.go:8: no leader", 2)]
    assert {run["signature"] for run in farm.rows(grind)} == {grind["groups"][0]["signature"]}


def test_an_old_agents_failure_stays_apart_if_it_could_be_either_of_two_bugs(farm, old):
    farm.agent("newer")
    grind = farm.submit(sh(BUG.format("$((10 + GRINDER_RUN))")), runs=1, spread="each")
    fail_as_first_release(old, old.take())
    assert [count for _, count in groups(farm.finish(grind))] == [1, 1, 1]


def test_an_old_group_is_recognised_by_verify_and_history_once_the_agent_is_upgraded(farm, old):
    baseline = farm.submit(sh(BUG.format(8)), name="elect", runs=1, on="old")
    fail_as_first_release(old, old.take())
    farm.finish(baseline)
    old.call(old.socket.close())
    farm.wait_for_agent("old", "offline")
    farm.agent("old")
    request = {"group": OLD[:6], "same_build": True}
    check = farm.finish(farm.api("POST", f"/grinds/{baseline['id']}/verify", request, expect=201))
    assert check["search"]["finding"] == "still_fails"
    farm.finish(farm.submit(sh(BUG.format(8)), name="elect", runs=2))
    assert groups(farm.api("GET", "/history?name=elect")) == [("a_test.go:8: no leader", 3)]


def test_a_hunt_takes_a_group_by_its_old_signature(farm):
    grind = farm.grind("-n", 2, "--", *sh(BUG.format(8)), expect=1)
    found = farm.json("hunt", grind["id"], "--group", OLD[:6], "--chaos=heap", "--seed", 1)
    assert found["failure"]["signature"] == grind["groups"][0]["signature"]


def test_a_search_holds_to_a_group_that_is_given_by_its_old_signature(farm, tmp_path):
    (tmp_path / "items").write_text("a\nb\nc\nd\n")
    script = f'grep -q c "$GRINDER_ITEMS" || exit 0; {BUG.format(8)}'
    found = farm.json("narrow", "--items", tmp_path / "items", "--group", OLD[:6], "--", *sh(script), expect=None)
    assert (found["search"]["finding"], found["search"]["items"]) == ("found", ["c"])
