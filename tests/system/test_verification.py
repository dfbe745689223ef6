"""`verify`: beside the old build as a control where that is pinned, and by counting clean runs where it is not."""

import json
import re

import pytest
from farm import counts, sh, wait_until
from grinds import described, follow_advice, ground, rerun, said
from scripted_agent import ScriptedAgent
from searches import FLAKE
from suspects import FLEET, SUMS, TWO_KINDS
from targets import commit
from trees import git, packed_test


@pytest.fixture(scope="module")
def fleet(shared_farm):
    shared_farm.agents(FLEET)
    return shared_farm


@pytest.fixture
def broken(fleet, tmp_path):
    """A grind of tmp_path/test.sh that failed 4 of 5 on one agent. Its rerun on another was clean."""
    (tmp_path / "test.sh").write_text(SUMS)
    first = fleet.grind("-n5", "--on", "ub18-390-1", "--ship", tmp_path, "--", "sh", "test.sh", expect=1)
    rerun(fleet, first, on="x86")
    return first


def test_verify_says_the_need_first_and_runs_the_new_files_where_it_failed(fleet, broken, tmp_path):
    (tmp_path / "test.sh").write_text("true")
    result = fleet.cli("verify", broken["id"], "--json")
    assert "demands 8 clean runs and 7 failures of the old build" in result.stderr.splitlines()[0]
    grind = described(json.loads(result.stdout))
    assert (grind["search"]["finding"], grind["search"]["needed_runs"]) == ("fixed", 8)
    assert list(counts(grind["by_agent"])) == ["ub18-390-1"]
    assert re.search(r"Fixed: \d+ clean runs, while the old build failed", fleet.cli("show", grind["id"]).stdout)
    alone = fleet.json("verify", broken["id"], "--no-control")
    assert counts(alone["by_agent"]) == {"ub18-390-1": (0, 4 + 8)}
    assert re.search(r"Fixed: 8 clean runs.*4 of 5.*4 seeds.*below 31", alone["search"]["text"])


@pytest.mark.parametrize(
    ("script", "finding"),
    [(SUMS + "# no fix\n", "still_fails"), ('echo "error: no such table"; exit 3', "other_failure")],
    ids=["same", "other"],
)
def test_verify_ends_at_a_failure(fleet, broken, tmp_path, script, finding):
    (tmp_path / "test.sh").write_text(script)
    grind = described(fleet.json("verify", broken["id"], expect=1))
    assert grind["search"]["finding"] == finding
    assert grind["total"]["runs"] < 8
    assert grind["search"]["command"].endswith(f" {grind['id']} {grind['first_failure']}")


def test_verify_refuses_an_unchanged_build_unless_told(fleet, broken):
    assert "have not changed" in fleet.cli("verify", broken["id"], expect=2).stderr
    assert fleet.json("verify", broken["id"], "--same-build", expect=1)["search"]["finding"] == "still_fails"


def test_verify_refuses_a_baseline_or_a_place_without_failures(fleet, broken):
    clean = rerun(fleet, broken, on="ppcle")
    assert "no failure" in fleet.cli("verify", clean["id"], expect=2).stderr
    assert "no failure" in fleet.cli("verify", broken["id"], "--on", "x86", "--", "true", expect=2).stderr


def test_verify_always_runs_where_it_failed(fleet, broken):
    path, request = f"/grinds/{broken['id']}/verify", {"command": ["true"], "no_control": True}
    grind = fleet.finish(fleet.api("POST", path, request | {"where_failed": True}, expect=201))
    assert counts(grind["by_agent"]) == {"ub18-390-1": (0, 4 + 8)}
    assert "always runs where" in fleet.api("POST", path, request | {"where_failed": False}, expect=400)["detail"]


def test_runs_of_no_test_verify_nothing(fleet, broken):
    grind = described(fleet.json("verify", broken["id"], "--require", "tests ran", "--", "true", expect=3))
    assert grind["search"]["finding"] == "undecided"


def test_verify_over_budget_suggests_more_failures(fleet):
    rare = ground(fleet, sh('[ "$GRINDER_RUN" != 3 ]'), runs=10, on="x86")
    result = fleet.cli("verify", rare["id"], "--json", "-n", 5, "--", "true", expect=3)
    assert "990 clean runs, more than the budget" in result.stderr
    search = described(json.loads(result.stdout))["search"]
    assert (search["finding"], search["needed_runs"]) == ("undecided", 990)
    assert search["command"].startswith(f"grinder rerun {rare['id']} ") and "--until-failures" in search["command"]


def test_verify_takes_a_variant(fleet):
    failing = [{"name": "small", "env": {"HEAP": "small"}}]
    grind = ground(fleet, sh('[ "$HEAP" != small ]'), runs=5, on="x86", variants=failing)
    assert "--variant" in fleet.cli("verify", grind["id"], expect=2).stderr
    assert "no such variant" in fleet.cli("verify", grind["id"], "--variant", "big", expect=2).stderr
    assert fleet.json("verify", grind["id"], "--variant", "small", expect=1)["search"]["finding"] == "still_fails"
    fixed = fleet.json("verify", grind["id"], "--variant", "small", "--", *sh('[ "$HEAP" = small ]'))
    assert fixed["search"]["finding"] == "fixed"


def test_verify_takes_a_group(fleet):
    grind = ground(fleet, sh(TWO_KINDS), runs=5, spread="each")
    (sums,) = [group["signature"] for group in grind["groups"] if "wrong sum" in group["title"]]
    half_fixed = sh(TWO_KINDS.replace("ub18-390-1", "nowhere"))
    fixed = fleet.json("verify", grind["id"], "--group", sums[:8], "--", *half_fixed)
    assert fixed["search"]["finding"] == "fixed" and list(counts(fixed["by_agent"])) == ["ub18-390-1"]
    assert fleet.json("verify", grind["id"], "--", *half_fixed, expect=1)["search"]["finding"] == "still_fails"
    assert "no group" in fleet.cli("verify", grind["id"], "--group", "zz", expect=2).stderr


def test_verify_works_locally(farm):
    (farm.cwd / "test.sh").write_text('[ "$GRINDER_RUN" = 5 ]')
    grind = farm.grind("-n5", "--", "sh", "test.sh", expect=1)
    (farm.cwd / "test.sh").write_text("true")
    fixed = farm.json("verify", grind["id"])
    assert (fixed["search"]["finding"], fixed["total"]["runs"]) == ("fixed", 4 + 8)


def shipped_flake(farm, directory, script=FLAKE, runs=40):
    (directory / "test.sh").write_text(script)
    return farm.grind("-n", runs, "--seed", 1, "--on", "x86", "--ship", directory, "--", "sh", "test.sh", expect=1)


def verified(farm, grind, *arguments, expect=0):
    return described(farm.json("verify", grind["id"], "--seed", 2, *arguments, expect=expect))


def test_the_control_is_in_no_tally_list_or_export_unless_asked_for(fleet, tmp_path):
    old = shipped_flake(fleet, tmp_path)
    (tmp_path / "test.sh").write_text("true")
    grind = verified(fleet, old)
    control = grind["search"]["control"]
    assert (grind["search"]["finding"], grind["verdict"]) == ("fixed", "passed") and control["failures"] >= 7
    assert (grind["total"]["failures"], grind["groups"], len(grind["by_variant"])) == (0, [], 1)
    assert {run["outcome"] for run in fleet.runs(grind)} <= {"pass", "cancelled"}
    assert "lost update" not in fleet.cli("runs", grind["id"], "--format", "junit").stdout
    listed = fleet.api("GET", f"/grinds/{grind['id']}/runs?variant=control&outcome=fail&limit=1000")["items"]
    assert len(listed) == control["failures"] and {run["variant"] for run in listed} == {"control"}
    assert b"lost update" in fleet.log(grind, listed[0]["run"])
    assert "lost update" in fleet.cli("replay", grind["id"], listed[0]["run"], expect=1).stdout
    assert "control" not in fleet.api("POST", f"/grinds/{grind['id']}/rerun?dry_run=true", {})["spec"]


def test_nothing_is_proved_on_a_day_when_the_old_build_passes_too(fleet, tmp_path_factory):
    build, load = tmp_path_factory.mktemp("build"), tmp_path_factory.mktemp("machine") / "load"
    script = f"[ ! -e {load} ] || {FLAKE}\n"
    load.touch()
    old = shipped_flake(fleet, build, script)
    load.unlink()
    (build / "test.sh").write_text("# a comment\n" + script)
    search = verified(fleet, old, expect=3)["search"]
    assert (search["finding"], search["control"]["failures"]) == ("undecided", 0)
    assert "the failure is not showing today" in search["text"]
    load.touch()
    assert follow_advice(fleet, search["command"])["search"]["finding"] == "still_fails"


@pytest.mark.parametrize("option", ["--no-control", "--same-build"])
def test_without_a_control_it_says_that_the_evidence_is_weaker(fleet, tmp_path, option):
    old = shipped_flake(fleet, tmp_path)
    (tmp_path / "test.sh").write_text("true")
    search = verified(fleet, old, option)["search"]
    assert (search["finding"], search["control"]) == ("fixed", None)
    assert "weaker evidence" in search["text"] and "drift" in search["text"]


def test_a_control_survives_a_killed_coordinator(farm, tmp_path_factory):
    build, signals = tmp_path_factory.mktemp("build"), tmp_path_factory.mktemp("signals")
    farm.serve()
    farm.agent("only", "x86")
    old = shipped_flake(farm, build)
    pause = f"touch {signals}/reached; until [ -e {signals}/resume ]; do sleep 0.05; done"
    (build / "test.sh").write_text(f"echo >> {signals}/runs; [ $(wc -l < {signals}/runs) != 25 ] || {{ {pause}; }}")
    grind = farm.json("verify", old["id"], "--seed", 2, "--detach")
    wait_until((signals / "reached").exists, "the 25th run of the new build")
    farm.server.kill()
    farm.server.wait()
    farm.serve()
    (signals / "resume").touch()
    search = described(farm.json("wait", grind["id"]))["search"]
    assert search["finding"] == "fixed" and search["control"]["failures"] >= 7


def test_an_agent_of_the_first_release_verifies_without_a_control_and_says_so(farm):
    farm.serve()
    with ScriptedAgent(farm) as agent:
        agent.join("old")
        blob = farm.json("run", "--detach", "-n1", "--ship", farm.cwd, "--", "test")
        agent.report(agent.take(), "fail", signature="ab", title="lost update")
        farm.finish(blob)
        preview = farm.api("POST", f"/grinds/{blob['id']}/verify?dry_run=true", {"command": ["fixed"]})
    assert "control" not in preview["spec"]
    assert any("no control" in warning and "too old" in warning for warning in preview["warnings"])


def test_nobody_but_the_coordinator_sets_a_control(fleet):
    problem = fleet.api("POST", "/grinds", {"command": ["true"], "control": {"command": ["false"]}}, expect=400)
    assert problem["detail"].startswith("control: ")


def test_seeds_that_failed_come_first_and_prove_nothing(fleet, tmp_path):
    old = shipped_flake(fleet, tmp_path)
    failed = [run["seed"] for run in fleet.runs(old) if run["outcome"] == "fail"]
    (tmp_path / "test.sh").write_text("# a comment\n" + FLAKE)
    refuted = verified(fleet, old, expect=1)
    assert (fleet.runs(refuted)[0]["seed"], fleet.runs(refuted)[0]["outcome"]) == (failed[0], "fail")

    (tmp_path / "test.sh").write_text("true")
    fixed = described(fleet.json("verify", old["id"], "--no-control", "--seed", 1))
    seeds = [run["seed"] for run in fleet.runs(fixed)]
    assert seeds[: len(failed)] == failed
    fresh = set(seeds) - {run["seed"] for run in fleet.runs(old)}
    assert len(fresh) == fixed["search"]["needed_runs"] == len(seeds) - len(failed)


@pytest.mark.parametrize(("rate", "options"), [("2%", []), ("0.02", ["--no-control"])])
def test_below_goes_on_until_the_rate_is_shown_to_be_below_it(fleet, tmp_path, rate, options):
    old = shipped_flake(fleet, tmp_path)
    (tmp_path / "test.sh").write_text("true")
    search = verified(fleet, old, "--below", rate, *options)["search"]
    assert (search["finding"], search["needed_runs"]) == ("fixed", 149)
    assert float(re.search(r"now below ([\d.]+)%", search["text"])[1]) <= 2


@pytest.mark.parametrize("rate", ["0", "5", "100%", "-1%", "few", "nan"])
def test_below_refuses_what_is_no_rate(fleet, broken, rate):
    assert "1% or 0.001" in fleet.cli("verify", broken["id"], f"--below={rate}", "--", "true", expect=2).stderr


def test_failures_in_one_burst_count_as_one(fleet):
    burst = ground(fleet, sh('[ "$GRINDER_RUN" -le 40 ] || [ "$GRINDER_RUN" -gt 50 ]'), runs=100, on="x86")
    even = ground(fleet, sh("[ $((GRINDER_RUN % 10)) != 0 ]"), runs=100, on="x86")
    assert even["bursts"] is None and burst["bursts"]["count"] == 1 and "come in bursts" in said(burst)
    assert burst["bursts"]["low"] < burst["total"]["low"] == even["total"]["low"]
    assert burst["bursts"]["high"] > burst["total"]["high"]
    previews = [fleet.api("POST", f"/grinds/{old['id']}/verify?dry_run=true", {}) for old in (even, burst)]
    assert [preview["spec"]["search"]["needed_runs"] for preview in previews] == [56, 9900]


def test_one_bad_agent_is_no_burst(fleet):
    script = sh('[ "$GRINDER_AGENT" != ub18-x86-1 ] || [ $((GRINDER_RUN % 5)) = 0 ]')
    assert ground(fleet, script, runs=30, spread="each")["bursts"] is None


def test_a_failure_whose_line_moved_still_fails(fleet, tmp_path):
    script = "import os\ndef test_sum():\n    assert int(os.environ['GRINDER_SEED']) % 2, 'wrong sum'\ntest_sum()\n"
    (tmp_path / "test.py").write_text(script)
    options = ["-n10", "--seed", 1, "--on", "x86", "--name", "moving sums", "--ship", tmp_path]
    old = fleet.grind(*options, "--", "/usr/bin/python3", "-S", "test.py", expect=1)
    (tmp_path / "test.py").write_text("# a comment\n" + script)
    grind = verified(fleet, old, expect=1)
    assert grind["groups"][0]["signature"] != old["groups"][0]["signature"]
    assert grind["search"]["finding"] == "still_fails"
    again = fleet.json("rerun", old["id"], "--ship", tmp_path, "--seed", 3, expect=1)
    (group,) = fleet.json("history", "moving sums")["groups"]
    assert group["count"] == old["total"]["failures"] + again["total"]["failures"] and "test.py:4" in group["title"]


def test_verifying_from_a_verification_runs_the_branch_that_it_shows(fleet, tmp_path):
    for branch, script in ("main", FLAKE), ("no-fix", "# a comment\n" + FLAKE):
        (tmp_path / "test.sh").write_text(script)
        commit(tmp_path, branch)
    old = ground(fleet, ["sh", "test.sh"], git=f"file://{tmp_path}", ref="main", runs=30, seed=1, on="x86")
    first = verified(fleet, old, "--ref", "no-fix", expect=1)
    assert f"failed in grind {first['id']}" in fleet.cli("verify", first["id"], expect=2).stderr
    for branch, script in ("main", "true"), ("no-fix", "# another comment\n" + FLAKE):
        git(tmp_path, "checkout", "-q", branch)
        (tmp_path / "test.sh").write_text(script)
        git(tmp_path, "commit", "-qam", "Try again")
    second = verified(fleet, first, expect=1)
    assert (second["spec"]["ref"], second["spec"]["commit"]) == ("no-fix", git(tmp_path, "rev-parse", "no-fix"))
    assert (second["search"]["finding"], second["spec"]["search"]["baseline"]) == ("still_fails", old["id"])


def test_a_download_for_each_architecture_is_one_build(farm, site):
    farm.serve()
    farm.agents({"a": ["arch=x86"], "b": ["arch=s390x"]})
    site.files |= {"/x86.tar.gz": packed_test("exit 1"), "/s390x.tar.gz": packed_test("true")}
    spec = {"downloads": {"jdk": site.url + "/{{label:arch}}.tar.gz"}, "runs": 8}
    command = ["sh", "jdk/test.sh"]
    everywhere = ground(farm, command, spread="each", **spec)
    assert counts(everywhere["by_agent"]) == {"a": (8, 8), "b": (0, 8)}
    assert "have not changed" in farm.cli("verify", everywhere["id"], expect=2).stderr
    elsewhere = rerun(farm, ground(farm, command, on="a", **spec), on="b")
    assert "8 of 8 there, 0 of 8 elsewhere" in said(elsewhere)
