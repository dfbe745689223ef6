"""grinder hunt, with real programs. tests/error_rates measures how often its choices mislead it."""

import json

import pytest
from access import ask, new_token, stop
from farm import sh, wait_until
from flakes import POLLUTED, PYTEST, flake
from trees import git

ZONED = 'case ${TZ:-UTC} in UTC) ;; *) echo "wrong day" >&2; exit 1 ;; esac'
IN_UTC = ["--clean-env"]


def hunt(farm, *arguments, **options):
    return farm.json("hunt", "--seed", 1, *arguments, **options)


def story(found):
    return {line["label"]: line["text"] for line in found["story"]}


def test_a_race_is_narrowed_to_its_place_and_only_a_real_fix_is_verified(farm):
    race = flake("check-then-act", farm.cwd)
    found = hunt(farm, "--chaos=pauses", "--ship", race.directory, "--setup", race.setup, "--", *race.command)
    assert (found["kind"], found["finding"], found["needs"]["chaos"]) == ("hunt", "explained", ["pauses"])
    (place,) = found["needs"]["places"]
    assert place["function"] in race.functions and place["file"] == "t.c"
    assert "sold more than was in stock" in found["failure"]["title"]
    assert found["recipe"]["rate"] >= 0.5 and found["where"] == [] and found["since"] is None
    assert farm.json("rerun", found["recipe"]["id"], "-n", 5, expect=1)["total"]["failures"] >= 3
    assert "step_of" not in farm.json("list")["items"][0]["spec"]

    report = farm.cli("show", found["id"], "--markdown").stdout
    assert place["function"] in report and '"pause_at"' in report and "step_of" not in report
    assert f"Then     grinder verify {found['id']}" in farm.cli("show", found["id"]).stdout

    source = race.directory / "t.c"
    original = source.read_text()
    source.write_text(original.replace("in_stock", "has_some").replace("take(", "sell(").replace("buyer", "client"))
    assert farm.json("verify", found["id"], "--seed", 1, expect=1)["search"]["finding"] == "still_fails"
    source.write_text(original)
    fixed = farm.json("verify", found["id"], "--env", "FIXED=1", "--below", "20%", "--seed", 1)
    assert fixed["search"]["finding"] == "fixed" and fixed["search"]["control"]["failures"] >= 7


def test_the_commit_is_found_with_the_recipe(farm):
    git(farm.cwd, "init", "-q")
    commits = []
    for number in range(6):
        (farm.cwd / "test.sh").write_text(f"# {number}\n" + (ZONED if number >= 4 else ":"))
        git(farm.cwd, "add", ".")
        git(farm.cwd, "commit", "-qm", f"Change {number}")
        commits.append(git(farm.cwd, "rev-parse", "HEAD"))
    assert "nowhere" in farm.cli("hunt", "--good", "nowhere", "--", "sh", "test.sh", expect=2).stderr
    found = hunt(farm, *IN_UTC, "--chaos=time-zone,heap", "--good", commits[0], "--", "sh", "test.sh")
    assert (found["needs"], found["since"]) == ({"chaos": ["time-zone"]}, commits[4])
    assert found["plainly"]["failures"] == 0 and '"Change 4"' in story(found)["Since"]


def test_the_label_the_compiler_and_the_method_are_named(farm, classes, fails_under_c2):
    farm.serve()
    for name, label in {"a": "z15", "b": "z15", "c": "z14", "d": "z14"}.items():
        farm.agent(name, label, env={"_JAVA_OPTIONS": "-XX:TieredStopAtLevel=1"} if label == "z14" else {})
    found = hunt(farm, "--dir", classes, "--", "java", "-Xbatch", "-Xshare:auto", *fails_under_c2)
    assert (found["finding"], found["where"]) == ("explained", ["z15"]), json.dumps(found["steps"], indent=1)
    assert found["needs"]["variant"] in ("c2", "tiered") and story(found)["Needs"].startswith("C2")
    if fails_under_c2[0] == "ShiftAdd":
        assert found["needs"]["items"] == ["ShiftAdd::kernel"]


def test_a_polluter_is_named(farm):
    (farm.cwd / "test_cache.py").write_text(POLLUTED)
    found = hunt(farm, *PYTEST)
    assert (found["case"], found["needs"]) == (
        "test_cache.test_victim",
        {"after": ["test_cache.test_fills[with space]"]},
    )


POLLUTER_LAST = """#include <gtest/gtest.h>
int items;
TEST(Cart, Sums) { EXPECT_EQ(items, 0); }
TEST(Cart, Prints) {}
TEST(Cart, Adds) { ++items; }
"""


def test_a_polluter_is_named_where_only_a_shuffle_can_put_it_first(farm, compile_c):
    libraries = ["-lgtest_main", "-lgtest", "-pthread"]
    program = compile_c("cart++", POLLUTER_LAST, *libraries)
    found = hunt(farm, "--chaos=heap", "--case", "Cart.Sums", "--ship", program, "--", "./cart")
    assert (found["finding"], found["needs"]) == ("explained", {"after": ["Cart.Adds"]}), found["steps"]
    assert "Not done" not in story(found)
    assert farm.json("rerun", found["recipe"]["id"], "-n", 20, expect=1)["total"]["failures"] >= 5
    # One more case changes the order that each seed gives.
    compile_c("cart++", POLLUTER_LAST.replace("{ EXPECT", "{ items = 0; EXPECT") + "TEST(Cart, Is) {}", *libraries)
    assert farm.json("verify", found["id"], "--seed", 1)["search"]["finding"] == "fixed"
    for command in (["cases", found["id"]], ["log", found["id"], 1], ["runs", found["id"]]):
        assert f"{found['id']} is a hunt, not a grind" in farm.cli(*command, expect=2).stderr


def test_copies_of_itself_are_named(farm):
    script = "mkdir held || exit 1; sleep 0.05; rmdir held"
    assert hunt(farm, "-j", 2, "-n", 300, "--", *sh(script))["needs"] == {"company": True}


def test_lines_are_narrowed(farm):
    (farm.cwd / "flags.txt").write_bytes(b"\xef\xbb\xbf-a\r\n-b\r\n\r\n-bad\r\n-d\r\n")
    found = hunt(farm, "--items", "flags.txt", "--", *sh('! grep -qx -- -bad "$1"', "{{items}}"))
    assert (found["needs"], found["recipe"]["rate"]) == ({"items": ["-bad"]}, 1)


def test_a_flake_that_nothing_affects_is_reproduced_and_its_seed_is_a_lead(farm):
    found = hunt(farm, "--chaos=heap", "--", *sh("[ $((GRINDER_SEED % 4)) != 0 ]"))
    assert (found["finding"], found["needs"]) == ("reproduced", {})
    assert [lead["source"] for lead in found["leads"]] == ["seed"] and found["recipe"]["rate"] < 1


TWO_WAYS = """case $((GRINDER_SEED % 8)) in
    0 | 1 | 2) echo "Error: the queue is empty after $GRINDER_RUN tries"; exit 1 ;;
    3) echo "Error: the lease ran out after $GRINDER_RUN ms"; exit 1 ;; esac"""


def test_the_failure_of_a_log_is_hunted_and_the_other_is_listed(farm):
    (farm.cwd / "build.log").write_bytes(
        b"12:00:01 starting\r\n12:00:02 \x1b[31mError: the lease ran out after 977 ms\r\n"
    )
    found = hunt(farm, "--chaos=heap", "--like", "build.log", "--", *sh(TWO_WAYS))
    assert "lease" in found["failure"]["title"] and "queue" in found["others"][0]["title"]


def test_a_hunt_goes_on_from_a_grind(farm):
    grind = farm.grind("-n", 60, "--seed", 1, "--", *sh(TWO_WAYS), expect=1)
    rarer = grind["groups"][1]
    found = farm.json("hunt", grind["id"], "--chaos=heap", "--group", rarer["signature"], "--seed", 1)
    assert (found["id"], found["failure"]["signature"]) == (grind["id"] + 1, rarer["signature"])
    assert farm.json("history", grind["name"])["total"]["runs"] == 60
    elsewhere = farm.cli("hunt", grind["id"], "--group", rarer["signature"], "--ship", ".", expect=2)
    assert "--group: a group is a failure of the grind's own command and build" in elsewhere.stderr


@pytest.mark.parametrize(
    ("script", "finding", "code"),
    [("exit 1", "always_fails", 0), ("true", "not_reproduced", 3), ("no-such-program", "no_verdict", 3)],
)
def test_each_end_has_its_exit_code(farm, script, finding, code):
    found = hunt(farm, "-n", 200, "--chaos=heap", "--", *sh(script), expect=code)
    assert found["finding"] == finding and found["runs"] <= 200
    assert farm.cli("wait", found["id"], expect=code).stdout.startswith(found["summary"])
    if finding == "not_reproduced":
        assert {"Plainly", "Tried", "Then"} <= set(story(found))
        assert "no recipe" in farm.cli("verify", found["id"], expect=2).stderr


@pytest.mark.parametrize("options", [["--vs", "a"], ["--until-failures", 1], ["--pause-at", "f"], ["--like", "absent"]])
def test_what_a_hunt_cannot_take_is_refused(farm, options):
    farm.cli("hunt", *options, "--", "true", expect=2)


def test_a_restart_repeats_no_step_and_a_cancel_ends_it(farm, gate):
    farm.serve()
    farm.agent("a")
    started = farm.api("POST", "/hunts", {"command": gate.command, "timeout": 600, "for": "10h", "priority": 7}, 201)
    gate.wait_for(1)[0].release(0)
    asking = wait_until(lambda: (now := farm.api("GET", f"/hunts/{started['id']}"))["steps"] and now)
    held = gate.wait_for(1)
    stop(farm.server)
    farm.serve()
    farm.wait_for_agent("a", "online")
    assert gate.held() == held
    cancelled = farm.json("cancel", started["id"])
    assert (cancelled["state"], cancelled["steps"]) == ("cancelled", asking["steps"])
    assert cancelled["seconds"] > asking["seconds"]
    grinds = farm.api("GET", "/grinds")["items"]
    assert [(grind["id"] - started["id"], grind["state"]) for grind in grinds] == [(2, "cancelled"), (1, "done")]
    assert {grind["spec"]["priority"] for grind in grinds} == {7}
    assert farm.api("GET", "/grinds?steps=false")["items"] == [] and "hunt: " in farm.cli("list").stdout


def test_a_trigger_token_hunts_only_targets_and_their_steps_are_no_builds(farm):
    farm.serve()
    farm.agent("guarded", arguments=["--targets-only"])
    farm.api("PUT", "/targets/zoned", {"spec": {"command": sh(ZONED), "clean_env": True, "chaos": ["time-zone"]}}, 201)
    token = new_token(farm, "jenkins", "trigger")
    for body in ({"command": ["true"]}, {"target": "zoned", "good": "main"}, {"target": "zoned", "items": ["a"]}):
        assert ask(farm.url, token, "POST", "/api/v1/hunts", body).status == 403
    farm.api("POST", "/hunts", {"command": ["true"]}, expect=422)
    found = farm.finish_hunt(ask(farm.url, token, "POST", "/api/v1/hunts", {"target": "zoned", "seed": 1}).json)
    assert found["needs"] == {"chaos": ["time-zone"]}
    assert farm.http("GET", "/job/zoned/api/json").json["builds"] == []
