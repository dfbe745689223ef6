"""`bisect` and `narrow`. Failures follow from the seed, and each agent has one slot, so a search repeats exactly."""

import json
import re

import pytest
from farm import sh, wait_until
from grinds import described
from searches import ALWAYS_FROM_37, FLAKE, outcome, search
from trees import git, packed_test, snapshot

FROM_37 = f'[ "$GRINDER_VALUE" -lt 37 ] || {FLAKE}'


@pytest.fixture(scope="module")
def fleet(shared_farm):
    shared_farm.agent("only")
    return shared_farm


def repository(directory, first_bad, unbuildable):
    """Twelve commits, in which build.sh makes the test."""
    git(directory, "init", "-q", "-b", "main")
    commits = []
    for number in range(12):
        (directory / "source").write_text(f"# {number}\n{FLAKE if number >= first_bad else 'true'}\n")
        (directory / "build.sh").write_text("exit 1" if number in unbuildable else "cp source built")
        git(directory, "add", ".")
        git(directory, "commit", "-q", "-m", f"Change {number}")
        commits.append(git(directory, "rev-parse", "HEAD"))
    return commits


def bisect_commits(farm, checkout, good, setup="sh build.sh", **options):
    arguments = ["--good", good, "--bad", "main", "--setup", setup, "--", "sh", "built"]
    return search(farm, "bisect", *arguments, cwd=checkout, **options)


def test_bisect_finds_a_commit_and_leaves_the_checkout_alone(fleet, tmp_path):
    checkout, builds = tmp_path / "checkout", tmp_path / "builds"
    checkout.mkdir()
    commits = repository(checkout, first_bad=8, unbuildable={3, 4, 5})
    (checkout / "source").write_text("work in progress")
    before = snapshot(checkout)
    grind = bisect_commits(fleet, checkout, commits[0], f"head -1 source >> {builds}; sh build.sh")
    assert outcome(grind) == ("found", commits[8])
    assert grind["search"]["confidence"] >= 0.95
    assert grind["search"]["command"] == f"git show {commits[8]}"
    assert grind["search"]["skipped"] and set(grind["search"]["skipped"]) <= set(commits[3:6])
    assert "did not build" in grind["search"]["text"]
    assert snapshot(checkout) == before
    built = [line for line in builds.read_text().splitlines() if line not in ("# 3", "# 4", "# 5")]
    assert len(built) == len(set(built))


def test_a_culprit_beside_a_commit_that_does_not_build_is_a_range(fleet, tmp_path):
    commits = repository(tmp_path, first_bad=8, unbuildable={7})
    grind = bisect_commits(fleet, tmp_path, commits[0], expect=3)
    assert outcome(grind) == ("undecided", None)
    assert (grind["search"]["range"], grind["search"]["skipped"]) == (commits[7:9], [commits[7]])
    assert re.search(rf"{commits[7][:8]}\w* +skipped", fleet.cli("show", grind["id"]).stdout)


def test_a_bad_commit_that_does_not_build_ends_the_search_and_says_so(fleet, tmp_path):
    commits = repository(tmp_path, first_bad=8, unbuildable={11})
    grind = bisect_commits(fleet, tmp_path, commits[0], expect=3)
    assert outcome(grind) == ("undecided", None)
    assert "could not be run" in grind["search"]["text"] or "did not build" in grind["search"]["text"]


def test_bisect_over_a_range_and_replay_of_one_of_its_runs(fleet):
    grind = search(fleet, "bisect", "--range", "0..63", "--", *sh(f"echo value $1; {FROM_37}", "{{value}}"))
    assert outcome(grind) == ("found", "37")
    for format_ in [], ["--markdown"]:
        assert "The first bad value is 37 " in fleet.cli("show", grind["id"], *format_).stdout
    run = [run for run in fleet.runs(grind) if run["outcome"] == "fail"][-1]
    log = fleet.log(grind, run["run"]).decode()
    assert log.startswith("value ") and log != "value 63\nerror: lost update\n"
    assert log in fleet.cli("replay", grind["id"], run["run"], expect=1).stdout


def test_bisect_downloads_each_nightly_that_it_tries_once(fleet, tmp_path, site):
    nights = [f"03-{day:02}" for day in range(1, 17)]
    for night in nights:
        site.files[f"/{night}.tar.gz"] = packed_test(f"# {night}\n{FLAKE if night >= '03-11' else 'true'}\n")
    (tmp_path / "nights").write_text("\r\n".join(nights) + "\r\n\r\n", encoding="utf-8-sig")
    download = f"jdk={site.url}/{{{{value}}}}.tar.gz"
    grind = search(fleet, "bisect", "--values", tmp_path / "nights", "--download", download, "--", "sh", "jdk/test.sh")
    assert outcome(grind) == ("found", "03-11")
    assert len(site.requests) == len(set(site.requests)) < len(nights)


def test_the_candidates_shown_include_those_that_were_run(fleet):
    grind = search(fleet, "bisect", "--range", "0..5000", "--", *sh(ALWAYS_FROM_37))
    ran = {shown["value"]: shown["failures"] for shown in grind["search"]["candidates"] if shown["runs"]}
    # No fewer than twelve questions tell 5,001 values apart, and the search begins by seeing the last one fail twice.
    assert len(ran) >= 12 and ran["5000"] >= 2


def test_out_of_budget_bisect_gives_a_range(fleet):
    grind = search(fleet, "bisect", "--range", "0..63", "-n", 30, "--", *sh(FROM_37), expect=3)
    assert (*outcome(grind), grind["total"]["runs"]) == ("undecided", None, 30)
    first, last = map(int, grind["search"]["range"])
    assert first <= 37 <= last and last - first < 63


def test_a_failure_that_never_shows_is_not_reproduced(fleet, tmp_path):
    (tmp_path / "items").write_text("a\nb\n")
    for arguments in ["bisect", "--range", "0..9"], ["narrow", "--items", tmp_path / "items"]:
        grind = search(fleet, *arguments, "-n", 10, "--", "true", expect=3)
        assert outcome(grind) == ("not_reproduced", None)
        assert "0 of 10" in grind["search"]["text"]


def test_a_failure_at_the_first_value_may_be_older(fleet):
    grind = search(fleet, "bisect", "--range", "5..9", "--", "false")
    assert outcome(grind) == ("found", "5") and "may be older" in grind["search"]["text"]


def test_bisect_holds_to_one_group(fleet):
    script = sh(f'[ $((GRINDER_SEED / 10 % 4)) != 0 ] || {{ echo "error: disk full"; exit 2; }}; {ALWAYS_FROM_37}')
    plain = fleet.finish(fleet.submit(script, runs=20, seed=1, env={"GRINDER_VALUE": "63"}))
    (wanted,) = [group["signature"] for group in plain["groups"] if "lost update" in group["title"]]
    grind = search(fleet, "bisect", "--range", "30..45", "--group", wanted[:8], "--", *script)
    assert outcome(grind) == ("found", "37")
    assert "of other kinds did not count" in grind["search"]["text"]


def test_one_stray_failure_does_not_capture_the_search(fleet):
    script = sh(f'[ "$GRINDER_RUN" != 1 ] || {{ echo "error: disk full"; exit 2; }}; {ALWAYS_FROM_37}')
    assert outcome(search(fleet, "bisect", "--range", "30..45", "-n", 200, "--", *script)) == ("found", "37")


def test_bisect_survives_a_killed_coordinator(farm, tmp_path):
    farm.serve()
    farm.agent("only")
    reached, resume = tmp_path / "reached", tmp_path / "resume"
    pause = f'if [ "$GRINDER_RUN" = 25 ]; then touch {reached}; until [ -e {resume} ]; do sleep 0.05; done; fi'
    grind = farm.json("bisect", "--detach", "--seed", 1, "--range", "0..63", "--", *sh(f"{pause}; {FROM_37}"))
    wait_until(reached.exists, "run 25")
    farm.server.kill()
    farm.server.wait()
    farm.serve()
    resume.touch()
    ended = described(farm.json("wait", grind["id"]))
    assert outcome(ended) == ("found", "37")
    assert [run["run"] for run in farm.runs(ended)] == list(range(1, len(farm.runs(ended)) + 1))


def test_bisect_keeps_to_the_agent_that_can_fail(farm):
    farm.serve()
    farm.agents({"a": [], "b": [], "c": [], "weak": []})
    # Which agent gets which seed is a race, so here the failure is certain.
    grind = search(farm, "bisect", "--range", "0..63", "--", *sh(f'[ "$GRINDER_AGENT" != weak ] || {ALWAYS_FROM_37}'))
    assert outcome(grind) == ("found", "37")
    assert [run["agent"] for run in farm.runs(grind) if run["agent"]][-3:] == ["weak"] * 3


def test_searches_work_locally(farm):
    assert outcome(search(farm, "bisect", "-j1", "--range", "30..45", "--", *sh(FROM_37))) == ("found", "37")
    (farm.cwd / "flags").write_text("-Xa\n-Xb\n-Xc\n")
    grind = search(farm, "narrow", "-j1", "--items", "flags", "--", *sh('! grep -qx -- -Xb "$1"', "{{items}}"))
    assert grind["search"]["items"] == ["-Xb"]


def test_narrow_finds_two_of_64_lines_in_their_order(fleet, tmp_path):
    lines = [f"test{number:02}" for number in reversed(range(64))]
    (tmp_path / "tests").write_text("\n".join(lines))
    script = sh(f'cat "$GRINDER_ITEMS"; case $(cat "$GRINDER_ITEMS") in *test50*test11*) {FLAKE};; esac')
    grind = search(fleet, "narrow", "--items", tmp_path / "tests", "--", *script)
    assert (grind["search"]["finding"], grind["search"]["items"]) == ("found", ["test50", "test11"])
    assert "needs 2 of the 64 lines" in grind["search"]["text"]
    run = [run for run in fleet.runs(grind) if run["outcome"] == "fail"][-1]
    replayed = fleet.cli("replay", grind["id"], run["run"], expect=1).stdout
    assert "test50\ntest11\n" in replayed and fleet.log(grind, run["run"]).decode() in replayed


def test_out_of_budget_narrow_names_no_line_that_is_not_settled(fleet, tmp_path):
    (tmp_path / "items").write_text("".join(f"line{number}\n" for number in range(64)))
    script = sh(f'! grep -q line50 "$GRINDER_ITEMS" || {FLAKE}')
    found = search(fleet, "narrow", "--items", tmp_path / "items", "-n", 25, "--", *script, expect=3)["search"]
    assert found["finding"] == "undecided" and "no line is settled yet" in found["text"]


def test_narrow_says_when_no_line_matters(fleet, tmp_path):
    (tmp_path / "items").write_text("a\nb\nc\n")
    found = search(fleet, "narrow", "--items", tmp_path / "items", "--", "false")["search"]
    assert found["items"] == [] and "none of the lines" in found["text"]


def test_narrow_knows_that_an_empty_list_may_mean_everything(fleet, tmp_path):
    script = sh('[ -s "$GRINDER_ITEMS" ] && ! grep -qx "$1" "$GRINDER_ITEMS"', "Sum::add")
    for lines in ["Sum::add", "Sum::sub", "Sum::mul"], ["Sum::sub", "Sum::mul", "Sum::add"]:
        (tmp_path / "methods").write_text("\n".join(lines))
        assert search(fleet, "narrow", "--items", tmp_path / "methods", "--", *script)["search"]["items"] == [
            "Sum::add"
        ]
    (tmp_path / "methods").write_text("Sum::add")
    found = search(fleet, "narrow", "--items", tmp_path / "methods", "--", *script, expect=3)["search"]
    assert found["finding"] == "undecided" and "an empty file means everything" in found["text"]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["bisect"], "--good and --bad"),
        (["bisect", "--range", "1-9"], "0..200"),
        (["bisect", "--range", "4..4"], "two candidates"),
        (["bisect", "--range", "0..10000"], "10,000"),
        (["bisect", "--values", "absent"], "absent"),
        (["bisect", "--range", "0..9", "--vs", "other"], "variant"),
        (["narrow"], "--items"),
        (["narrow", "--items", "/dev/null"], "at least one line"),
    ],
)
def test_a_search_that_makes_no_sense_is_refused(fleet, arguments, words):
    assert words in fleet.cli(*arguments, "--", "true", expect=2).stderr


def test_a_placeholder_of_searches_is_refused_elsewhere_by_its_field(fleet):
    problem = fleet.api("POST", "/grinds", {"command": ["true"], "setup": "echo {{value}}"}, expect=400)
    assert problem["detail"] == "setup: {{value}} is only for bisect"


def test_a_search_can_be_posted(fleet):
    script = sh('[ "$GRINDER_VALUE" -gt 3 ]')
    grind = described(fleet.finish(fleet.submit(script, search={"kind": "bisect", "range": [9, 0]})))
    assert outcome(grind) == ("found", "3")
    assert json.loads(fleet.cli("show", grind["id"], "--spec").stdout)["search"]["range"] == [9, 0]


def test_runs_are_listed_by_their_value(fleet):
    grind = search(fleet, "bisect", "--range", "30..40", "--", *sh(ALWAYS_FROM_37))
    of_37 = [run["run"] for run in fleet.runs(grind) if run["value"] == "37"]
    listed = fleet.api("GET", f"/grinds/{grind['id']}/runs?value=37&limit=1000")["items"]
    assert [run["run"] for run in listed] == of_37 != []


def test_a_run_of_a_search_is_replayed_and_not_rerun(fleet):
    grind = search(fleet, "bisect", "--range", "36..37", "--", *sh(ALWAYS_FROM_37))
    assert "grinder replay" in fleet.cli("rerun", grind["id"], "--run", 1, expect=2).stderr


def test_a_search_is_listed_by_what_it_found_and_says_when_it_was_cancelled(farm, gate):
    def listed(verdict):
        return [grind["finding"] for grind in farm.api("GET", f"/grinds?verdict={verdict}")["items"]]

    farm.serve()
    farm.agent("a")
    search = {"kind": "bisect", "range": [0, 9]}
    from_5 = sh('[ "$GRINDER_VALUE" -lt 5 ]')
    for command, runs in ((["true"], 3), (from_5, 1000)):
        farm.finish(farm.submit(command, search=search, runs=runs))
    held = farm.submit(sh('[ "$GRINDER_RUN" -lt 4 ] && exit 1; exec "$@"', *gate.command), search=search)
    gate.wait_for(1)
    answer = farm.json("cancel", held["id"])["answer"]
    assert answer["text"].startswith("Cancelled. Undecided") and answer["command"] == f"grinder rerun {held['id']}"
    assert [listed(verdict) for verdict in ("passed", "flaky", "failed")] == [[], [], []]
    assert listed("no_verdict") == ["undecided", "not_reproduced"]
    assert "not_reproduced" in (listing := farm.cli("list").stdout) and "passed" not in listing
