"""Suspects, investigations, comparisons and history, and the sentences that state them."""

import datetime
import html
import json
import re

import pytest
from farm import by_name, counts, sh
from grinds import described, follow_advice, ground, rerun, said
from scripted_agent import ScriptedAgent
from suspects import FLEET, SUMS, TWO_KINDS

TIE = ["ub18 && s390x", "ub18-390-1", "z15"]


@pytest.fixture(scope="module")
def fleet(shared_farm):
    shared_farm.agents(FLEET)
    return shared_farm


def sums_by_machine(farm):
    """Five small grinds, of which only the third fails."""
    grinds = [ground(farm, sh(SUMS, "{{jit}}"), runs=10, on="ub16-390-1")]
    for runs, on in (30, "ub16-390-1"), (5, "ub18-390-1"), (5, "ub18-ppcle-1"), (5, "ub18-x86-1"):
        grinds.append(rerun(farm, grinds[-1], runs=runs, on=on, same_build=True))
    assert [grind["total"]["failures"] for grind in grinds] == [0, 0, 4, 0, 0]
    return grinds


def test_seven_small_grinds_add_up_to_a_tie_and_an_unproven_flag(fleet):
    grinds = sums_by_machine(fleet)
    assert [grind["suspects"]["finding"] for grind in grinds] == ["no_evidence"] * 5
    pooled = grinds[-1]["investigation"]
    assert pooled["grinds"] == [grind["id"] for grind in grinds]
    suspects = pooled["suspects"]
    assert (suspects["finding"], sorted(suspects["tie"]), suspects["next"]) == ("named", TIE, None)
    assert "4 of 5 there, 0 of 50 elsewhere" in suspects["text"]
    assert all(explanation in said(grinds[-1]) for explanation in TIE)
    assert "follow" in suspects["text"] and "cause" not in suspects["text"]

    flag = ["--same-build", "--jit=-Xjit:disableZ15"]
    astray = fleet.cli("rerun", grinds[2]["id"], "--json", "--on", "ub16-390-1", *flag)
    assert re.search(r"Warning: .*cannot reach any machine .*ub18-390-1", astray.stderr)
    astray = described(json.loads(astray.stdout))
    assert any("cannot reach any machine" in warning for warning in astray["warnings"])
    (comparison,) = astray["investigation"]["comparisons"]
    assert comparison["finding"] == "no_evidence"
    assert "no evidence" in said(astray) and "never failed" in said(astray)

    placed = follow_advice(fleet, comparison["command"])
    assert counts(placed["by_agent"]) == {"ub18-390-1": (2, 5)}
    assert not any("cannot reach" in warning for warning in placed["warnings"])
    (comparison,) = placed["investigation"]["comparisons"]
    assert (comparison["finding"], comparison["interleaved"]) == ("no_evidence", False)
    for words in "still fails, no evidence of a change", "2 of 5 against 4 of 5", "p = 0.52", "weaker evidence":
        assert words in said(placed)
    assert sorted(placed["investigation"]["suspects"]["tie"]) == TIE


def test_advice_about_the_baseline_can_be_followed(fleet):
    failed = ground(fleet, sh(SUMS, "{{jit}}"), runs=5, on="z15")
    clean = rerun(fleet, failed, runs=8, on="!z15", spread="each", same_build=True)
    flagged = rerun(fleet, failed, jit=["-Xjit:disableZ15"], same_build=True)
    for grind in clean, flagged:
        if command := grind["investigation"]["suspects"]["command"]:
            assert not follow_advice(fleet, command)["spec"].get("jit")
        assert sorted(grind["investigation"]["suspects"]["tie"]) == TIE


def test_an_idle_agent_that_breaks_the_tie_is_next(farm):
    farm.serve()
    farm.agents(FLEET | {"ub18-390-2": ["ub18", "s390x", "z15"]})
    suspects = sums_by_machine(farm)[-1]["investigation"]["suspects"]
    assert (sorted(suspects["tie"]), suspects["next"]) == (TIE, "ub18-390-2")
    tried = follow_advice(farm, suspects["command"])
    assert counts(tried["by_agent"]) == {"ub18-390-2": (0, 5)}
    suspects = rerun(farm, tried, runs=10, same_build=True)["investigation"]["suspects"]
    assert (suspects["finding"], suspects["tie"]) == ("named", ["ub18-390-1"])


def test_machines_that_are_alike_are_not_blamed(fleet):
    grind = ground(fleet, sh('[ "$GRINDER_SEED" -gt 370000000 ]'), runs=15, spread="each", seed=1)
    assert grind["verdict"] == "flaky"
    assert (grind["suspects"]["finding"], grind["suspects"]["tie"]) == ("no_evidence", [])
    assert "no evidence that the 4 agents differ" in said(grind)


def test_each_group_has_its_own_suspects_and_every_format_says_the_same(fleet):
    grind = ground(fleet, sh(TWO_KINDS), runs=12, spread="each")
    ties = {group["title"].rpartition(": ")[2]: sorted(group["suspects"]["tie"]) for group in grind["groups"]}
    assert ties == {"wrong sum": TIE, "connection refused": ["ub18-x86-1", "x86"]}
    assert len(grind["conclusions"]) == 3
    assert fleet.json("show", grind["id"])["conclusions"] == grind["conclusions"]
    text, full = (fleet.cli("show", grind["id"], *options).stdout for options in ([], ["--full"]))
    markdown = html.unescape(re.sub(r"\\(\W|_)", r"\1", fleet.cli("show", grind["id"], "--markdown").stdout))
    answer = grind["answer"]
    for words in answer["text"], *answer["details"], answer["command"]:
        assert words in text and words in markdown
    for conclusion in grind["conclusions"]:
        for words in conclusion["text"], conclusion["command"]:
            assert words is None or words in full


def test_an_unpinned_build_is_pooled_only_on_a_promise(fleet):
    first = ground(fleet, sh(SUMS), runs=5, on="ub18-390-1")
    apart = rerun(fleet, first, runs=30, on="x86")
    assert apart["investigation"]["suspects"]["finding"] == "no_evidence"
    assert "--same-build" in said(apart)
    promised = rerun(fleet, first, runs=25, on="x86", same_build=True)
    assert "4 of 5 there, 0 of 25 elsewhere" in said(promised)


def test_a_shipped_build_is_pooled_until_it_changes_and_repeated_seeds_never(fleet, tmp_path):
    (tmp_path / "test.sh").write_text(SUMS)
    first = fleet.grind("-n5", "--seed", 1, "--on", "ub18-390-1", "--ship", tmp_path, "--", "sh", "test.sh", expect=1)
    assert "repeats seeds" in said(rerun(fleet, first, seed=1))
    assert "repeats seeds" in said(rerun(fleet, first, run=1))
    (tmp_path / "test.sh").write_text(SUMS + "# changed\n")
    fleet.cli("rerun", first["id"], "--ship", tmp_path, expect=1)
    assert "4 of 5 there, 0 of 25 elsewhere" in said(rerun(fleet, first, runs=25, on="x86"))


def variants(*names):
    return [{"name": name} for name in names]


def test_variants_are_compared_with_the_baseline(fleet):
    script = 'case $GRINDER_VARIANT in cured) ;; worse) exit 1;; *) [ "$GRINDER_SEED" -gt 550000000 ];; esac'
    grind = ground(fleet, sh(script), runs=24, seed=1, on="x86", variants=variants("cured", "worse", "same"))
    findings = {row["variant"]: row["finding"] for row in grind["comparisons"]}
    assert findings == {"cured": "lower", "worse": "higher", "same": "no_evidence"}
    assert "cured: fails less often" in said(grind) and "same: still fails, no evidence of a change" in said(grind)
    assert "weaker" not in said(grind)


def test_until_decided_stops_at_seven_pairs_to_none(fleet):
    options = ["-n", 500, "--on", "x86", "--until-decided", "--vs", "cured", "--env", "CURED=1"]
    grind = described(fleet.grind(*options, "--", *sh('[ -n "$CURED" ]'), expect=1))
    assert grind["comparisons"][0]["finding"] == "lower"
    assert re.search(r"\(.*\b7\b.*\b(0|no|none)\b.*\)", said(grind))
    assert 14 <= grind["total"]["runs"] < 100


def test_until_decided_needs_a_variant(fleet):
    assert "--vs" in fleet.cli("run", "--until-decided", "-n2", "--", "true", expect=2).stderr


def test_failures_that_vanish_at_one_slot_suggest_a_shared_port(farm):
    script = sh('[ "$GRINDER_VARIANT" = alone ]')
    grind = described(farm.grind("-n12", "-j2", "--vs", "alone", "-j1", "--", *script, expect=1))
    assert grind["comparisons"][0]["finding"] == "lower"
    assert "share a port or path" in said(grind)
    other = farm.grind("-n12", "-j2", "--vs", "alone", "--env", "A=1", "--", *script, expect=1)
    assert other["comparisons"][0]["finding"] == "lower" and "port" not in said(other)


def test_history_adds_up_a_name_by_day_label_and_case(fleet):
    script = """echo 1..2; echo ok 1 - steady
        [ "$GRINDER_AGENT" = ub18-390-1 ] && printf 'not '; echo ok 2 - sums"""
    days = {datetime.datetime.now(datetime.UTC).date().isoformat()}
    for runs in 2, 3:
        ground(fleet, sh(script), name="nightly sums", runs=runs, spread="each", reports=["-"])
    days.add(datetime.datetime.now(datetime.UTC).date().isoformat())
    history = described(fleet.json("history", "nightly sums"), "History")
    assert (history["total"]["failures"], history["total"]["runs"]) == (5, 20)
    assert set(by_name(history["by_day"])) <= days and sum(day["runs"] for day in history["by_day"]) == 20
    assert counts(history["by_label"]).items() >= {"z15": (5, 5), "s390x": (5, 10), "x86": (0, 5)}.items()
    (group,) = history["groups"]
    assert group["count"] == 5 and {group["first_seen"], group["last_seen"]} <= days
    for case, failures in ("steady", 0), ("sums", 5):
        total = described(fleet.json("history", "nightly sums", "--case", case), "History")["total"]
        assert (total["failures"], total["runs"]) == (failures, 20)
    assert re.search(r"z15 +5 of 5", fleet.cli("history", "nightly sums").stdout)
    assert history["answer"]["text"].startswith("It fails on z15, ub18 && s390x or ub18-390-1, and first failed on ")
    assert (sorted(history["suspects"]["tie"]), history["change"]) == (TIE, None)
    assert history["answer"]["text"] in fleet.cli("history", "nightly sums").stdout
    for filters, count in (
        (("--label", "s390x"), 10),
        (("--label", "s390x", "--outcome", "fail"), 5),
        (("--agent", "ub18-x86-1"), 5),
        (("--case", "sums"), 5),
        (("--case", "steady"), 0),
        (("--signature", group["signature"]), 5),
        (("--day", "2020-01-01"), 0),
    ):
        assert len(fleet.json("history", "nightly sums", "--runs", *filters)["items"]) == count, filters
    assert fleet.cli("history", "nightly sums", "--runs", "--label", "z15").stdout.count("ub18-390-1") == 5
    assert "nightly sumz" in fleet.cli("history", "nightly sumz", expect=2).stderr


def test_history_says_where_and_since_when(fleet):
    def nights(count, broken, **spec):
        script = sh('[ "$GRINDER_AGENT" != "$BROKEN" ]')
        spec = {"name": "dated", "runs": 8, "spread": "each", "env": {"BROKEN": broken}} | spec
        return [ground(fleet, script, **spec)["id"] for _ in range(count)]

    def answer():
        history = described(fleet.json("history", "dated"), "History")
        return re.sub(r"\d{4}-\d\d-\d\d", "DAY", history["answer"]["text"]), history

    nights(2, "none", on="x86")
    assert answer()[0] == "It has not failed in 16 runs."
    # An agent that fails from its first grind on says nothing about when.
    (first,) = nights(1, "ub16-390-1", on="ub16")
    text, history = answer()
    assert (text, history["change"]) == (
        f"It fails on ub16-390-1, and first failed on DAY (grind {first}).",
        None,
    )
    assert "a change in the test would look the same" in history["answer"]["where"]

    since, _ = nights(2, "ub18-x86-1", on="x86")
    text, history = answer()
    assert text == f"It fails on ub18-x86-1, and more often since about DAY (grind {since})."
    assert [history["change"][side] for side in ("before", "after")] == [
        {"failures": 0, "runs": 16},
        {"failures": 16, "runs": 16},
    ]
    fixed, *_ = nights(3, "none", on="x86")
    assert answer()[0] == f"It failed on ub18-x86-1, but has not since DAY (grind {fixed})."

    seen, cursor = [], ""
    while cursor is not None:
        page = fleet.api("GET", f"/history/runs?name=dated&outcome=fail&limit=5&cursor={cursor}")
        seen += [(item["grind"], item["run"]["run"]) for item in page["items"]]
        cursor = page["next_cursor"]
    assert seen == [(grind, run) for grind in (since + 1, since, first) for run in range(1, 9)]


def test_history_of_grinds_that_do_not_count_is_empty_and_says_so(fleet):
    queued = fleet.submit(["true"], name="uncounted", on="nowhere", queue=True)
    search = ground(fleet, ["true"], name="uncounted", runs=3, search={"kind": "bisect", "range": [0, 9]})
    assert (queued["in_history"], search["in_history"]) == (True, False)
    text = fleet.cli("history", "uncounted").stdout
    assert "No run of this test counts yet." in text and "leaves out 1 grind" in text
    fleet.cli("cancel", queued["id"])


def test_history_marks_a_changed_fact(farm):
    farm.serve()
    for kernel, outcome in ("4.15", "pass"), ("5.4", "fail"):
        with ScriptedAgent(farm) as agent:
            agent.join("box", machine={"name": "box", "facts": {"kernel": kernel}}, session=kernel)
            grind = farm.submit(["true"], name="nightly", runs=1)
            agent.report(agent.take(), outcome)
            farm.finish(grind)
        farm.wait_for_agent("box", "offline")
    history = described(farm.json("history", "nightly"), "History")
    assert history["by_day"][-1]["changes"] == ["box: kernel 4.15 -> 5.4"]
    assert "box: kernel 4.15 -> 5.4" in farm.cli("history", "nightly").stdout
