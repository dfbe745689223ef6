"""Test cases on real runners: knowing them with no report, judging by one, and selecting and shuffling them."""

import re
import subprocess
import sys

import pytest
from case_suites import SUITES, Suite

ODD, EVEN = 100000001, 100000002
PYTEST = [sys.executable, "-m", "pytest", "-q"]
# A seed for which the victim comes before what pollutes it, and one for which it comes after.
SHUFFLES = {
    "pytest": (216519611, 214336741),
    "googletest": (214336741, 276619036),
    "go": (214336741, 443178975),
    "jest": (214336741, 216519611),
    "vitest": (214336741, 443178975),
    "mocha": (214336741, 443178975),
}


@pytest.fixture(scope="module")
def fleet(shared_farm):
    shared_farm.agent("a")
    return shared_farm


class Project:
    def __init__(self, farm, directory, suite):
        self.farm, self.directory, self.command = farm, directory, suite.command
        suite.write(directory)

    def grind(self, command=None, **spec):
        spec = {"runs": 1, "dir": str(self.directory)} | spec
        return self.farm.finish(self.farm.submit(command or self.command, **spec))

    def run(self, command=None, **spec):
        """The one run of a grind, with the tallies of its cases that failed."""
        grind = self.grind(command, **spec)
        (run,) = self.farm.rows(grind)
        return run | {"grind": grind, "failed": {case["name"] for case in grind["cases"] if case["failed"]}}

    def refusal(self, command=None, **spec):
        spec = {"command": command or self.command, "dir": str(self.directory)} | spec
        return str(self.farm.api("POST", "/grinds", spec, expect=400))


def counts(run):
    return run["outcome"], run["tests"]["passed"], run["tests"]["failed"]


@pytest.fixture
def python(fleet, tmp_path):
    return lambda source, **files: Project(fleet, tmp_path, Suite({"test_a.py": source} | files, PYTEST, ""))


@pytest.mark.parametrize("runner", SUITES)
def test_cases_are_known_judged_and_selected(fleet, tmp_path, runner):
    suite = SUITES[runner]
    project, name = Project(fleet, tmp_path, suite), suite.name.format

    in_suite = project.run(case=name("victim"), run_seed=ODD)
    assert counts(in_suite) == ("fail", 2, 3)
    assert in_suite["failed"] == {name("broken"), name("flaky"), name("victim")}

    unasked = project.run(run_seed=EVEN)
    assert counts(unasked) == ("fail", 3, 2)
    assert unasked["failed"] == {name("broken"), name("victim")}

    # Only TKG needs a full name.
    end = name("victim")[name("victim").rindex("victim") :]
    assert counts(project.run(case=name("victim") if runner == "tkg" else end, alone=True)) == ("pass", 1, 0)

    polluted = project.run(case=name("victim"), preceded_by=[name("broken"), name("pollutes")])
    assert counts(polluted) == ("fail", 1, 2)
    assert polluted["signature"] == in_suite["signature"]

    if not suite.shuffles:
        assert "cannot shuffle" in project.refusal(shuffle=True)
        return
    for seed, outcome in zip(SHUFFLES[runner], ["pass", "fail"], strict=True):
        assert project.run(case=name("victim"), shuffle=True, run_seed=seed)["outcome"] == outcome


def test_a_run_that_ends_during_a_case_fails_that_case_and_no_later_one(python):
    project = python("""
import os, signal
def test_first(): pass
def test_ends():
    {"exit": lambda: os._exit(0), "abort": os.abort, "hang": signal.pause}[os.environ["HOW"]]()
def test_last(): pass
""")
    exits = {"env": {"HOW": "exit"}}
    assert project.run(case="test_first", **exits)["outcome"] == "pass"
    assert project.run(case="test_ends", **exits)["outcome"] == "fail"
    unreached = project.run(case="test_last", **exits)
    assert counts(unreached) == ("empty", 1, 1)
    assert "never reached test_a.test_last" in unreached["reason"]

    crash = project.run(case="test_ends", env={"HOW": "abort"})
    assert (crash["outcome"], crash["failed"]) == ("crash", {"test_a.test_ends"})
    assert project.run(case="test_ends", alone=True, env={"HOW": "abort"})["signature"] == crash["signature"]


def test_names_that_fit_no_case_or_several_get_the_nearest(python):
    project = python(
        "import pytest\ndef test_sums(): pass\ndef test_skips(): pytest.skip()",
        **{"test_b.py": "def test_sums(): assert False"},
    )
    typo = project.run(case="test_a.py::test_sumz", alone=True)
    assert (typo["outcome"], typo["tests"]) == ("empty", None)
    assert "the nearest are test_a.test_sums" in typo["reason"]
    assert "such as test_a.test_sums, test_b.test_sums" in project.run(case="test_sums")["reason"]
    assert project.run(case="test_a.py::test_sums")["outcome"] == "pass"
    assert project.run(case="test_skips", alone=True)["reason"] == "test_a.test_skips was skipped"


def test_tests_see_their_own_environment_and_a_nested_pytest_is_left_alone(python):
    project = python(
        """
import os, subprocess, sys, pytest
def test_environment():
    assert os.environ["PYTHONPATH"] == "src" and "PYTEST_PLUGINS" not in os.environ
def test_nested():
    inner = subprocess.run([sys.executable, "-m", "pytest", "inner.py"], capture_output=True, text=True).stdout
    assert "1 failed, 1 passed" in inner and "grinder" not in inner.partition("plugins:")[2].partition("\\n")[0]
    assert pytest.main(["inner.py"]) == 1
""",
        **{"inner.py": "def test_one(): pass\ndef test_two(): assert False"},
    )
    script = ["sh", "-c", f"PYTHONPATH=src {sys.executable} -m pytest --junitxml=$GRINDER_OUT/own.xml"]
    assert counts(project.run(script)) == ("pass", 2, 0)
    variables = {"PYTHONPATH": "src", "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    assert counts(project.run(case="test_a.test_nested", alone=True, env=variables)) == ("pass", 1, 0)


def test_a_module_that_cannot_be_imported_by_itself_still_runs_alone(python):
    files = {"test_b.py": "import shelf\ndef test_b(): pass", "lib/shelf.py": "", "test_c.py": "import absent"}
    project = python("import sys\nsys.path.append('lib')\ndef test_a(): pass", **files)
    assert counts(project.run(case="test_b", alone=True)) == ("pass", 1, 0)


def test_pytest_is_steered_under_make_and_xdist(fleet, tmp_path):
    suite = SUITES["pytest"]
    project = Project(fleet, tmp_path, suite)
    (tmp_path / "makefile").write_text(f"check:\n\t{sys.executable} -m pytest -n1\n")
    victim = suite.name.format("victim")
    assert counts(project.run(["make"], case=victim, shuffle=True, run_seed=SHUFFLES["pytest"][0])) == ("pass", 3, 2)
    assert counts(project.run(["make"], case=victim, preceded_by=["test_pollutes[a b]"])) == ("fail", 1, 1)


def test_a_makefile_keeps_its_default_for_pythonpath(python):
    makefile = f"export PYTHONPATH ?= lib\ncheck:\n\t{sys.executable} -m pytest\n"
    project = python("import shelf\ndef test_a(): pass", **{"lib/shelf.py": "", "makefile": makefile})
    assert project.run(["make"])["outcome"] == "pass"


def test_an_unknown_runner_is_given_the_name_and_checked(fleet, tmp_path):
    script = 'for name in "${@:-a}" $EXTRA; do echo "ok - $name"; n=$((n + 1)); done; echo 1..$n'
    project = Project(fleet, tmp_path, Suite({"runner": script}, ["sh", "runner", "{{case}}"], ""))
    spec = {"case": "a $(b) c", "alone": True, "reports": ["-"]}
    assert counts(project.run(**spec)) == ("pass", 1, 0)
    assert counts(project.run(["sh", "-c", 'sh runner "$GRINDER_CASE"'], **spec)) == ("pass", 1, 0)
    assert "also ran other" in project.run(env={"EXTRA": "other"}, **spec)["reason"]
    assert project.run(["sh", "runner"], **spec)["outcome"] == "empty"
    assert "no runner shuffled" in project.run(["sh", "runner"], reports=["-"], shuffle=True)["reason"]

    assert "$GRINDER_CASE" in project.refusal(["sh", "-c", "sh runner {{case}}"], **spec)
    assert "would be an option" in project.refusal(**spec | {"case": "--help"})
    assert "cannot select" in project.refusal(["rspec"], **spec)


def test_go_subtests_and_the_log_that_go_prints_without_v(fleet, tmp_path):
    source = """
package shop
import ("fmt"; "testing")
func TestQuiet(t *testing.T) { t.Log("not shown") }
func TestTable(t *testing.T) {
	t.Log("before")
	t.Run("a b", func(t *testing.T) { fmt.Println("printed") })
	t.Run("a c", func(t *testing.T) { t.Error("got 1,\\nwant 2") })
	t.Log("after")
}
"""
    files = {"go.mod": "module shop\n", "shop_test.go": source}
    project = Project(fleet, tmp_path, Suite(files, ["go", "test", "-vet=off", "-count=1", "."], ""))
    run = project.run()
    assert run["failed"] == {"shop.TestTable", "shop.TestTable/a_c"}
    plain = subprocess.run(project.command, cwd=tmp_path, capture_output=True).stdout
    assert re.sub(rb"[\d.]+s", b"", fleet.log(run["grind"], 1)) == re.sub(rb"[\d.]+s", b"", plain)
    assert counts(project.run(case="shop.TestTable/a_b", alone=True)) == ("pass", 2, 0)
    assert counts(project.run(case="a_b", alone=True)) == ("pass", 2, 0)
