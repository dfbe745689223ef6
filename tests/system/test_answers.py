"""A result begins with its answer, has one next step, and agrees with its own tables."""

import re

import pytest
from farm import counts, sh, wait_until
from grinds import described, follow_advice, ground, rerun, said
from suspects import FLEET
from targets import save, start

NEEDS_C2 = """case "$*" in *-Xint*|*StopAtLevel*) ;; *) echo "error: wrong sum"; exit 1;; esac"""


@pytest.fixture(scope="module")
def fleet(shared_farm):
    shared_farm.agents(FLEET)
    return shared_farm


def test_a_ladder_says_what_the_failure_needs_on_one_screen(fleet):
    options = ["-n2", "--each", "--ladder", "hotspot", "--", *sh(NEEDS_C2, "{{jit}}")]
    grind = described(fleet.grind(*options, expect=1))
    assert (grind["ladder"]["finding"], grind["ladder"]["needs"]) == ("needs", "C2")
    text = fleet.cli("show", grind["id"]).stdout
    assert text.splitlines()[1].startswith("The failure needs C2: interpreter, c1, c1-profiled failed 0 of 24")
    assert re.findall(r"^([\w-]+) +\d+ of 8 ", text, re.MULTILINE) == [row["name"] for row in grind["by_variant"]]
    assert len(text.splitlines()) <= 40 and text.count("Next:") == 1 and "no evidence" not in text
    assert f"grinder show {grind['id']} --full" in text
    full = fleet.cli("show", grind["id"], "--full").stdout
    assert all(conclusion["text"] in full for conclusion in grind["conclusions"]) and full.count("Next:") == 1


def test_a_ladder_with_few_failures_names_no_level_and_the_interpreter_needs_none(fleet):
    options = ["-n3", "--on", "x86", "--ladder", "hotspot", "--"]
    seldom = described(fleet.grind(*options, *sh('[ "$GRINDER_VARIANT" != c2 ]', "{{jit}}"), expect=1))["ladder"]
    assert (seldom["finding"], seldom["needs"]) == ("undecided", None) and "-n 12" in seldom["command"]
    assert fleet.grind(*options, *sh("false", "{{jit}}"), expect=1)["ladder"]["finding"] == "needs_no_jit"


def test_a_slow_run_on_one_agent_does_not_hide_the_evidence_of_the_others(farm, gate):
    farm.serve()
    farm.agents({"bad": [], "good": []})
    farm.agent("stuck", slots=2)
    first = farm.directory / "first"
    script = f"""case $GRINDER_AGENT in bad) exit 1;; good) exit 0;; esac
        [ -e {first} ] || {{ mkdir {first} 2>/dev/null && exec "$@"; }}; exit 0"""
    grind = farm.submit(sh(script, *gate.command), runs=20, spread="each")
    wait_until(lambda: farm.now(grind)["total"]["runs"] == 59, "all runs but one")
    farm.cli("cancel", grind["id"])
    suspects = described(farm.finish(grind))["suspects"]
    assert (suspects["finding"], suspects["tie"]) == ("named", ["bad"])
    assert "20 of 20 there" in suspects["text"] and suspects["runs_left_out"] in (18, 19)
    assert f"leaves out {suspects['runs_left_out']} runs" in suspects["text"]


def test_each_variant_gets_one_answer(fleet):
    script = sh('[ "$GRINDER_VARIANT" = cured ] || [ $((GRINDER_SEED % 10)) -ge 6 ]')
    first = ground(fleet, script, runs=10, seed=1, on="x86")
    grind = rerun(fleet, first, seed=2, same_build=True, variants=[{"name": "cured", "env": {"CURED": "1"}}])
    for result in grind, rerun(fleet, grind, seed=3, runs=3, same_build=True):
        assert len([line for line in said(result).splitlines() if "cured: " in line]) == 1
        assert fleet.cli("show", result["id"], "--full").stdout.count("cured: ") == 1


def test_a_rerun_with_another_command_is_another_test(fleet):
    target = save(fleet, {"command": ["false"], "runs": 2, "on": "x86"})
    failed = fleet.finish(start(fleet, target))
    other = rerun(fleet, failed, command=["true"])
    assert (other["verdict"], other["name"]) == ("passed", "true")
    total = fleet.json("history", failed["name"])["total"]
    assert (total["failures"], total["runs"]) == (2, 2)
    assert fleet.http("GET", f"/job/{target}/lastBuild/api/json").json["result"] != "SUCCESS"


def test_where_failed_names_a_failing_agent_that_is_offline(farm):
    farm.serve()
    agents = farm.agents({"a": [], "b": []})
    failed = ground(farm, ["false"], runs=2, spread="each")
    agents["b"].terminate()
    farm.wait_for_agent("b", "offline")
    result = farm.cli("rerun", failed["id"], "--where-failed", expect=1)
    assert "b (offline)" in result.stderr and "b (offline)" in result.stdout
    assert counts(farm.json("show", failed["id"] + 1)["by_agent"]) == {"a": (2, 2)}


def test_an_inherited_variable_that_sets_the_failing_agents_apart_is_named(farm):
    farm.serve()
    for name in "abcd":
        options = {"JDK_JAVA_OPTIONS": "-Xmx8m"} if name == "c" else {}
        farm.agent(name, env=options | {"SERIAL": name})
    grind = ground(farm, sh('[ -z "$JDK_JAVA_OPTIONS" ]'), runs=8, spread="each")
    assert grind["suspects"]["variables"] == ["JDK_JAVA_OPTIONS"]
    text = farm.cli("show", grind["id"]).stdout
    assert "inherit another value of JDK_JAVA_OPTIONS" in text and "-Xmx8m" not in text


def test_runs_that_shared_a_directory_are_offered_one_slot(farm):
    grind = described(farm.grind("-n6", "-j2", "--", *sh("[ $((GRINDER_RUN % 2)) = 0 ]"), expect=1))
    assert "grinder itself may have caused" in " ".join(grind["answer"]["details"])
    assert grind["answer"]["command"] == f"grinder rerun {grind['id']} -j1 --same-build"
    alone = follow_advice(farm, grind["answer"]["command"])
    assert "grinder itself" not in said(alone) + said(farm.json("show", grind["id"]))


@pytest.mark.parametrize(("report", "is_blamed"), [("r.tap", False), ("{{out}}/r.tap", True)])
def test_a_shared_directory_is_not_blamed_where_the_runs_took_turns(farm, report, is_blamed):
    test = sh('printf "1..1\\nok 1\\n" > "$1"; test $GRINDER_RUN != 2', report)
    text = farm.cli("run", "-n", 6, "-j", 2, "--report", report, "--", *test, expect=1).stdout
    assert ("shared one directory" in text) == is_blamed


def test_a_shared_directory_is_not_blamed_where_a_ladder_has_the_answer(farm):
    script = sh(f"[ $# = 0 ] && [ $((GRINDER_SEED % 2)) = 0 ] || {NEEDS_C2}", "{{jit}}")
    grind = farm.grind("-n6", "-j2", "--seed", 1, "--ladder", "hotspot", "--", *script, expect=1)
    assert grind["ladder"]["needs"] == "C2" and "grinder itself" not in said(grind)


def test_markdown_says_how_many_groups_it_leaves_out(fleet):
    script = sh('echo "error: no $(echo $GRINDER_RUN | tr 0-9 g-p)x here"; exit 1')
    grind = ground(fleet, script, runs=13, on="x86")
    assert len(grind["groups"]) == 13
    assert "And 3 smaller groups." in fleet.cli("show", grind["id"], "--markdown").stdout
    assert re.search(r"[Aa]nd \d+ (more|smaller)", fleet.cli("show", grind["id"]).stdout)
