"""What agents are told of a spec, and which agents get a grind when not all understand it."""

from farm import by_name, counts, wait_until
from scripted_agent import ScriptedAgent

TOO_OLD = "these agents get no runs, since their grinder-agent is too old for cpus: old"


def without_cpus(farm, name="old"):
    """The description of an agent that is like a real one, but has never heard of --cpus."""
    abilities = by_name(farm.api("GET", "/agents")["items"])["new"]["abilities"]
    assert "cpus" in abilities
    return {"name": name, "abilities": [ability for ability in abilities if ability != "cpus"]}


def test_an_agent_that_states_no_abilities_is_sent_just_what_it_needs(farm):
    farm.serve()
    with ScriptedAgent(farm) as agent:
        agent.join("first-release")
        variants = [{"name": "b", "cpus": 1, "shipped_from": "/home"}]
        unneeded = {"runs": 1, "on": "first-release", "stop": {"decided": True}, "seed": 3, "noise": False}
        farm.submit(["true"], timeout=5, variants=variants, **unneeded)
        spec = agent.receive("assign")["spec"]
    assert spec == {"command": ["true"], "timeout": 5, "variants": [{"name": "b", "cpus": 1}]}


def test_work_goes_only_to_agents_that_can_do_it_and_a_warning_names_the_others(farm):
    farm.serve()
    farm.agent("new")
    with ScriptedAgent(farm) as old:
        old.join("old", machine=without_cpus(farm))
        spec = {"runs": 3, "spread": "each", "variants": [{"name": "pinned", "cpus": 1}]}
        preview = farm.api("POST", "/grinds?dry_run", {"command": ["true"]} | spec)
        assert ([agent["name"] for agent in preview["agents"]], preview["warnings"]) == (["new"], [TOO_OLD])
        grind = farm.submit(["true"], **spec)
        assert grind["warnings"] == [TOO_OLD]
        grind = farm.finish(grind)
        assert (grind["verdict"], counts(grind["by_agent"]), grind["warnings"]) == (
            "passed",
            {"new": (0, 6)},
            [TOO_OLD],
        )

        refusal = farm.cli("run", "--on", "old", "--cpus", 1, "--", "true", expect=None)
        assert (refusal.returncode, TOO_OLD in refusal.stderr) == (3, True)
        plain = farm.submit(["true"], runs=1, on="old")
        assign = old.receive("assign")
        assert (assign["id"], plain["warnings"]) == (plain["id"], [])


def test_a_queued_grind_waits_until_an_agent_is_upgraded(farm):
    farm.serve()
    farm.agent("new")
    grind = farm.submit(["true"], runs=2, on="old", queue=True, cpus=1)
    with ScriptedAgent(farm) as old:
        old.join("old", machine=without_cpus(farm))
        wait_until(lambda: farm.now(grind)["waiting"] == "no matching agent is new enough yet")
        assert TOO_OLD in farm.now(grind)["warnings"]
    farm.wait_for_agent("old", "offline")
    farm.agent("old")
    grind = farm.finish(grind)
    assert (grind["verdict"], grind["warnings"]) == ("passed", [])
