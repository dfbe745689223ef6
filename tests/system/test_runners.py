"""Real GoogleTest, pytest, ctest and jtreg runs, above all those that look green and ran nothing."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from farm import by_name

GOOGLETEST = r"""
#include <gtest/gtest.h>

#include <cstdlib>

TEST(Cart, Adds) {}
TEST(Cart, Sums) { EXPECT_NE(std::atoi(std::getenv("GRINDER_RUN")) % 3, 0); }
TEST(Odd, Skips) { GTEST_SKIP(); }
TEST(Odd, Exits) { std::exit(0); }
TEST(Odd, Aborts) { std::abort(); }
TEST(Odd, FailsAtFirst) {
  static int calls = 0;
  EXPECT_GT(calls++, 0);
}
"""

PYTEST = """
import os
import pytest

def test_adds():
    pass

def test_sums():
    assert int(os.environ["GRINDER_RUN"]) % 2

def test_skips():
    pytest.skip("no printer")

def test_exits():
    os._exit(0)
"""

CTEST = """
add_test(adds /bin/true)
add_test(sums /bin/false)
add_test(absent /no/such/program)
add_test(skips /bin/sh -c "exit 77")
set_tests_properties(skips PROPERTIES SKIP_RETURN_CODE 77)
"""

JTREG = """
/* @test
 * @run main Sums
 */
public class Sums {
  public static void main(String[] arguments) {
    if (System.getProperty("run").equals("2")) throw new IllegalStateException("expected 1275");
  }
}
"""


@pytest.fixture(scope="module")
def suites(shared_farm):
    """A coordinator and an agent. Runs are to start in its `cwd`, which holds a suite for each runner."""
    farm = shared_farm
    for name, text in {
        "shop.cpp": GOOGLETEST,
        "test_shop.py": PYTEST,
        "CTestTestfile.cmake": CTEST,
        "TEST.ROOT": "",
        "Sums.java": JTREG,
    }.items():
        (farm.cwd / name).write_text(text)
    farm.agent("a", "z15", env={"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"})
    return farm


def grind_in(suites, *arguments, **options):
    return suites.grind("--dir", suites.cwd, *arguments, **options)


def outcome_of(suites, *command):
    (run,) = suites.rows(suites.finish(suites.submit(command, runs=1, dir=str(suites.cwd))))
    return run["outcome"]


def test_googletest(suites):
    """One test, so that the suite is compiled once however the tests are spread over processes."""
    googletest = "./shop"
    subprocess.run(["g++", "shop.cpp", "-o", "shop", "-lgtest_main", "-lgtest", "-pthread"], cwd=suites.cwd, check=True)
    expected = {
        "--gtest_filter=Cart.Adds": "pass",
        "--gtest_filter=Cart.Adds:Odd.Skips": "pass",
        "--gtest_filter=Cart.Typo": "empty",
        "--gtest_filter=Odd.Skips": "empty",
        "--gtest_no_such_flag": "empty",
        "--gtest_list_tests": "empty",
        "--gtest_filter=Cart.Typo --gtest_brief=1 --gtest_color=yes": "empty",
        "--gtest_filter=Cart.Adds:Odd.Exits": "fail",
        "--gtest_filter=Odd.Aborts": "crash",
        "--gtest_filter=Odd.FailsAtFirst --gtest_repeat=2 --gtest_output=xml:{{out}}/": "fail",
    }
    assert {flags: outcome_of(suites, googletest, *flags.split()) for flags in expected} == expected

    flags = ["--gtest_filter=Cart.*:Odd.Skips", "--gtest_output=xml:{{out}}/"]
    grind = grind_in(suites, "-n", 9, "--", googletest, *flags, expect=1)
    (group,) = grind["groups"]
    assert (grind["verdict"], group["count"], group["example"]) == ("flaky", 3, 3)
    assert "Cart.Sums" in group["title"]
    assert [(test["name"], test["passed"], test["failed"]) for test in grind["cases"]] == [("Cart.Sums", 6, 3)]
    assert suites.rows(grind)[2]["tests"] == {"passed": 1, "failed": 1, "skipped": 1, "failed_names": ["Sums"]}

    grind = grind_in(suites, "-n", 100_000, "--", googletest, "--gtest_filter=Cart.Typo", expect=3)
    assert (grind["verdict"], grind["total"]["runs"], grind["total"]["rate"]) == ("no_verdict", 0, None)
    assert 0 < grind["total"]["outcomes"]["empty"] < 100
    assert "GoogleTest" in grind["summary"]
    assert any("nothing but" in warning for warning in grind["warnings"])


@pytest.mark.parametrize(
    ("flags", "outcome"),
    [
        ("-k adds", "pass"),
        ("-k typo", "empty"),
        ("-q -k skips", "empty"),
        ("--collect-only", "empty"),
        ("-k exits", "fail"),
        ("--no-such-flag", "error"),
    ],
)
def test_pytest_outcomes(suites, flags, outcome):
    assert outcome_of(suites, sys.executable, "-m", "pytest", *flags.split()) == outcome


def test_a_pytest_report_shows_the_flaky_case_even_if_a_script_hides_the_status(suites):
    script = f'{sys.executable} -m pytest -k "not exits" --junitxml "$GRINDER_OUT/report.xml" || true'
    grind = grind_in(suites, "-n", 2, "--", "sh", "-c", script, expect=1)
    (test,) = grind["cases"]
    assert (test["name"], test["passed"], test["failed"]) == ("test_shop.test_sums", 1, 1)
    assert by_name(test["by_label"])["z15"]["failed"] == 1
    assert "test_sums" in grind["groups"][0]["title"]


@pytest.mark.parametrize(
    ("flags", "outcome"),
    [
        ("-R adds", "pass"),
        ("-R adds|sums", "fail"),
        ("-R typo", "empty"),
        ("-R typo --no-tests=error", "empty"),
        ("-R skips", "empty"),
        ("-R absent", "error"),
        ("-R absent --output-junit {{out}}/report.xml", "error"),
        ("-R absent|sums", "fail"),
    ],
)
def test_ctest_outcomes(suites, flags, outcome):
    assert outcome_of(suites, "ctest", *flags.split()) == outcome


def jtreg(*arguments):
    home = Path(shutil.which("javac")).resolve().parents[1]
    quick = ["-J-XX:TieredStopAtLevel=1", "-J-XX:+UseSerialGC", "-noreport", "-w", "{{tmp}}/work"]
    return ["jtreg", f"-jdk:{home}", *quick, *arguments]


def test_jtreg_passes_and_fails_with_its_report(suites):
    command = jtreg("-xml", "-v:fail,error", "-Drun={{run}}", "Sums.java")
    grind = grind_in(suites, "-n", 2, "--report", "{{tmp}}/work/**/*.jtr.xml", "--", *command, expect=1)
    assert [(run["outcome"], run["tests"]["failed"]) for run in suites.rows(grind)] == [("pass", 0), ("fail", 1)]
    assert "IllegalStateException" in grind["groups"][0]["title"]


@pytest.mark.parametrize(("flag", "outcome"), [("-status:fail", "empty"), ("-no-such-option", "error")])
def test_jtreg_that_runs_nothing(suites, flag, outcome):
    assert outcome_of(suites, *jtreg(flag, "Sums.java")) == outcome


def test_a_grind_of_a_missing_program_stops_early_and_says_why(farm):
    result = farm.cli("run", "-n", 100_000, "--", "no-such-runner", expect=3)
    assert "no-such-runner: No such file" in result.stdout
    assert farm.json("show", 1)["finished_runs"] < 100


def test_only_the_agent_that_runs_nothing_is_left_out(farm):
    farm.serve()
    farm.agent("good")
    farm.agent("bare")
    script = '[ "$GRINDER_AGENT" = bare ] || echo checked'
    grind = farm.grind("--each", "-n", 200, "--require", "checked", "--", "sh", "-c", script, expect=3)
    agents = by_name(grind["by_agent"])
    assert (agents["good"]["runs"], agents["bare"]["runs"]) == (200, 0)
    assert 0 < agents["bare"]["outcomes"]["empty"] < 100
    assert any("bare" in warning for warning in grind["warnings"])
