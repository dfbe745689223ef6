"""The agent's side of test cases, on real runners: listing them with no report, judging by one, selecting, shuffling."""

import sys

import pytest
from case_suites import SUITES, Suite

ODD, EVEN = 100000001, 100000002
PYTEST = [sys.executable, "-m", "pytest", "-q"]


@pytest.fixture(scope="module")
def fleet(shared_farm):
    shared_farm.agent("a", env={"PYTEST_ADDOPTS": ""})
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
    # Seeds for which the victim comes before what pollutes it, and after.
    for seed, outcome in zip(SHUFFLES[runner], ["pass", "fail"], strict=True):
        assert project.run(case=name("victim"), shuffle=True, run_seed=seed)["outcome"] == outcome


SHUFFLES = {}
