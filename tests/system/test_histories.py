"""`bisect` on histories as projects have them: lines move, words change, and tests come and go."""

import csv
import io
import re
import subprocess
import xml.etree.ElementTree

import pytest
from farm import sh
from grinds import described, ground
from searches import ALWAYS_FROM_37, FLAKE, outcome, search
from targets import save
from trees import git

PYTHON = ["/usr/bin/python3", "-S", "test_queue.py"]
UNITTEST = ["/usr/bin/python3", "-S", "-B", "-m", "unittest", "-k", "test_drain"]
LOST = "assert seed % 10 >= 3, 'an item was lost from the queue'"


@pytest.fixture(scope="module")
def fleet(shared_farm):
    shared_farm.agent("only")
    return shared_farm


def script(*statements, comments=0):
    body = "".join(f"    {statement}\n" for statement in statements or ["pass"])
    return (
        "import os\n"
        + "# a comment\n" * comments
        + f"def test_drain(seed):\n{body}"
        + ("test_drain(int(os.environ['GRINDER_SEED']))\n")
    )


def suite(statement="pass", name="test_drain", decorator=""):
    return f"""import os, unittest
class Queue(unittest.TestCase):
    {decorator}
    def {name}(self):
        seed = int(os.environ['GRINDER_SEED'])
        {statement}
"""


def history(directory, text_of, name="test_queue.py"):
    """Fourteen commits. `text_of` gives the file of each by its number, or None where there is none."""
    git(directory, "init", "-q", "-b", "main")
    for number in range(14):
        (directory / name).unlink(missing_ok=True)
        if (text := text_of(number)) is not None:
            (directory / name).write_text(text)
        (directory / "version").write_text(str(number))
        git(directory, "add", "-A")
        git(directory, "commit", "-q", "-m", f"Change {number}", "--date", f"2024-03-{number + 1:02}T12:00:00Z")
    return git(directory, "rev-list", "--reverse", "main").split()


def bisected(farm, directory, commits, command=PYTHON, expect=0):
    return search(farm, "bisect", "--good", commits[0], "--bad", "main", "--", *command, cwd=directory, expect=expect)


def bisected_for_fix(farm, directory, commits, command=PYTHON, expect=0):
    ends = ["--find", "fix", "--bad", commits[0], "--good", "main"]
    return search(farm, "bisect", *ends, "--", *command, cwd=directory, expect=expect)


def test_a_comment_above_the_failing_line_is_not_the_culprit(fleet, tmp_path):
    commits = history(tmp_path, lambda number: script(LOST if number >= 5 else "pass", comments=number // 11))
    grind = bisected(fleet, tmp_path, commits)
    assert outcome(grind) == ("found", commits[5])
    assert grind["search"]["commit"] == {"subject": "Change 5", "author": "test", "date": "2024-03-06"}
    text = fleet.cli("show", grind["id"]).stdout
    assert re.search(rf'first bad commit is {commits[5][:12]} .*"Change 5", by test on 2024-03-06', text)
    assert "of other kinds" not in text and commits[5] not in text
    tried = {row["value"]: row for row in grind["search"]["candidates"]}
    assert tried[commits[5]]["failures"] >= 5 and tried[commits[4]]["failures"] == 0 < tried[commits[4]]["runs"]


@pytest.mark.parametrize("words", ["the queue lost an item", "something is amiss"])
def test_a_failure_is_followed_when_its_words_change(fleet, tmp_path, words):
    reworded = f"assert seed % 10 >= 3, '{words}'"
    commits = history(
        tmp_path, lambda number: script(reworded, comments=2) if number >= 10 else script(LOST if number >= 4 else "0")
    )
    assert outcome(bisected(fleet, tmp_path, commits)) == ("found", commits[4])


def test_two_assertions_of_one_function_stay_two_failures(fleet, tmp_path):
    old_flake = "assert seed // 10 % 10 >= 2, 'the order is wrong'"
    commits = history(tmp_path, lambda n: script(old_flake, LOST if n >= 6 else "pass", comments=n // 9))
    plain = ground(fleet, PYTHON, git=f"file://{tmp_path}", runs=30, seed=1)
    (lost,) = [group["signature"] for group in plain["groups"] if "was lost" in group["title"]]
    assert len(plain["groups"]) == 2
    grind = search(fleet, "bisect", plain["id"], "--good", commits[0], "--group", lost)
    assert outcome(grind) == ("found", commits[6])


def test_a_failure_of_another_kind_that_ends_where_this_one_begins_leaves_it_open(fleet, tmp_path):
    earlier = "if seed % 10 < 3: os.abort()"
    commits = history(tmp_path, lambda number: script(LOST if number >= 9 else earlier if number >= 3 else "pass"))
    found = bisected(fleet, tmp_path, commits, expect=3)["search"]
    assert (found["finding"], found["culprit"]) == ("undecided", None)
    assert "failures of another kind would change the answer" in found["text"] and "SIGABRT" in found["text"]


def test_a_good_end_that_fails_too_is_said_to(fleet, tmp_path):
    commits = history(tmp_path, lambda number: script(LOST, comments=number // 5))
    grind = bisected(fleet, tmp_path, commits, expect=3)
    assert outcome(grind) == ("older", None)
    assert f"the good end, {commits[0][:12]}, fails in the same way" in grind["search"]["text"]


@pytest.mark.parametrize(
    ("command", "before", "after"),
    [(PYTHON, None, script(LOST)), (UNITTEST, suite(name="test_other"), suite(LOST))],
    ids=["no file", "no case"],
)
def test_a_test_is_flaky_since_it_was_added(fleet, tmp_path, command, before, after):
    commits = history(tmp_path, lambda number: after if number >= 6 else before)
    grind = bisected(fleet, tmp_path, commits, command)
    assert outcome(grind) == ("found", commits[6])
    assert "flaky since it was added" in grind["search"]["text"]


AWAY = {
    "skipped": suite(LOST, decorator="@unittest.skip('flaky')"),
    "renamed": suite(LOST, name="test_empty"),
    "deleted": None,
}


@pytest.mark.parametrize("how", AWAY)
def test_commits_without_the_test_are_not_good(fleet, tmp_path, how):
    commits = history(tmp_path, lambda n: AWAY[how] if 5 <= n < 11 else suite(LOST if n >= 3 else "pass"))
    assert outcome(bisected(fleet, tmp_path, commits, UNITTEST)) == ("found", commits[3])


@pytest.mark.parametrize("how", AWAY)
def test_a_commit_without_the_test_is_no_fix(fleet, tmp_path, how):
    commits = history(tmp_path, lambda number: AWAY[how] if number >= 6 else suite(LOST))
    found = bisected_for_fix(fleet, tmp_path, commits, UNITTEST, expect=3)["search"]
    assert (found["finding"], found["culprit"]) == ("undecided", None)
    assert "do not run the test" in found["text"]


def test_find_fix_names_the_first_commit_that_no_longer_fails(fleet, tmp_path):
    commits = history(tmp_path, lambda number: script("pass" if number >= 9 else LOST, comments=number // 4))
    grind = bisected_for_fix(fleet, tmp_path, commits)
    assert outcome(grind) == ("found", commits[9])
    assert "The first commit that no longer fails is" in grind["search"]["text"]


def test_find_fix_in_a_range_and_where_there_is_none(fleet):
    options = ["--find", "fix", "--range", "0..63", "--"]
    assert outcome(search(fleet, "bisect", *options, *sh(f'[ "$GRINDER_VALUE" -ge 37 ] || {FLAKE}'))) == ("found", "37")
    unfixed = search(fleet, "bisect", *options, *sh(FLAKE), expect=3)
    assert outcome(unfixed) == ("older", None) and "Not fixed in this range" in unfixed["search"]["text"]


def test_a_search_takes_the_command_agents_and_failure_from_a_grind(farm, tmp_path_factory):
    farm.serve()
    farm.agents({"sound": [], "weak": []})
    directory = tmp_path_factory.mktemp("repository")
    commits = history(directory, lambda number: "true" if number < 7 else "exit 1", "test.sh")
    command = sh(
        '[ "$GRINDER_AGENT" = sound ] || { [ -n "$GRINDER_ITEMS" ] && ! grep -q b "$GRINDER_ITEMS"; } || sh test.sh'
    )
    plain = ground(farm, command, git=f"file://{directory}", runs=4, spread="each")
    # The branch moves on, and the search keeps to the commit that failed.
    git(directory, "revert", "--no-edit", "-n", commits[13])
    git(directory, "commit", "-q", "-m", "Go back")
    grind = search(farm, "bisect", plain["id"], "--good", commits[0])
    assert outcome(grind) == ("found", commits[7])
    assert (grind["spec"]["search"]["bad"], grind["rerun_of"]) == (commits[13], plain["id"])
    assert {run["agent"] for run in farm.runs(grind)} - {None} == {"weak"}
    (farm.cwd / "items").write_text("a\nb\nc\n")
    assert search(farm, "narrow", plain["id"], "--items", "items")["search"]["items"] == ["b"]
    clean = ground(farm, ["true"], runs=1)
    assert "no failure" in farm.cli("narrow", clean["id"], "--items", "items", expect=2).stderr


def test_a_local_grind_is_bisected_in_the_repository_around_it(farm):
    commits = history(farm.cwd, lambda number: "true" if number < 7 else "exit 1", "test.sh")
    plain = farm.grind("-n2", "--", "sh", "test.sh", expect=1)
    assert outcome(search(farm, "bisect", plain["id"], "--good", commits[0])) == ("found", commits[7])
    assert subprocess.check_output(["git", "-C", farm.cwd, "status", "--porcelain"]) == b""


def test_the_parameters_of_a_rerun_change_the_range_and_a_tag_may_be_a_number(fleet, tmp_path):
    commits = history(tmp_path, lambda number: "true" if number < 7 else "exit 1", "test.sh")
    git(tmp_path, "tag", "17", commits[0])
    git(tmp_path, "tag", "21", commits[9])
    ends = {"kind": "bisect", "good": "{{GOOD}}", "bad": "main"}
    spec = {"command": ["sh", "test.sh"], "git": f"file://{tmp_path}", "search": ends}
    target = save(fleet, spec, {"GOOD": "17"})
    first = described(fleet.json("run", "--target", target))
    assert outcome(first) == ("found", commits[7])
    again = described(fleet.json("rerun", first["id"], "-p", "GOOD=21", expect=3))
    assert (again["spec"]["search"]["values"], again["search"]["finding"]) == (commits[10:], "older")


def test_reports_and_exports_of_a_search_name_the_candidate_and_pool_nothing(fleet):
    grind = search(fleet, "bisect", "--range", "30..45", "--", *sh(ALWAYS_FROM_37))
    markdown = fleet.cli("show", grind["id"], "--markdown").stdout
    assert re.search(r"\| 37 \|", markdown) and "Rates" not in markdown and "in baseline" not in markdown
    rows = list(csv.DictReader(io.StringIO(fleet.cli("runs", grind["id"], "--format", "csv").stdout)))
    counted = [row for row in rows if row["outcome"] in ("pass", "fail")]
    assert counted and all((row["outcome"] == "fail") == (int(row["value"]) >= 37) for row in counted)
    suites = xml.etree.ElementTree.fromstring(fleet.cli("runs", grind["id"], "--format", "junit").stdout)
    failures = {case.get("name"): case.findall("failure") for case in suites.iter("testcase")}
    assert failures["37"] and not failures["36"]
