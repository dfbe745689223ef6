"""JIT flags, with a real JVM and jtreg."""

import shutil
from pathlib import Path

import pytest
from farm import ROOT, by_name, counts, sh
from grinds import described, ground, outputs

SUITE = ROOT / "tests/fixtures/jit"
JAVA = Path(shutil.which("java")).resolve()
NO_SIGN = "no sign that the test's JVM took the JIT flags"
MERGE = "-XX:+MergeCompilerOptions"
ODD_FLAG = "-Xjit:{Foo.bar*}(optLevel=cold)"


@pytest.fixture(scope="module")
def fleet(shared_farm):
    shared_farm.agent("a", slots=2)
    return shared_farm


def assert_only_the_compiled_variant_fails(grind, runs):
    assert counts(grind["by_variant"]) == {"default": (runs, runs), "interp": (0, runs)}
    (group,) = grind["groups"]
    assert "AssertionError" in group["title"]
    assert not any(NO_SIGN in warning for warning in grind["warnings"])


def test_a_miscompile_shows_in_one_variant_only(farm, classes, fails_under_c2):
    options = ["-n", 20, "--jit=-Xbatch", "--vs", "interp", "--jit=-Xint"]
    grind = described(farm.grind(*options, "--", "java", *fails_under_c2, cwd=classes, expect=1))
    assert_only_the_compiled_variant_fails(grind, 20)


def test_a_miscompile_shows_through_jtreg(fleet, fails_under_c2):
    options = ["-n", 1, "--ship", SUITE, "--env", f"JAVA_HOME={JAVA.parents[1]}"]
    options += ["--jit=-Xbatch", "--vs", "interp", "--jit=-Xint"]
    jtreg = ["jtreg", "-J-XX:TieredStopAtLevel=1", "-w:{{tmp}}/work", "-noreport", "-verbose:fail,error"]
    grind = described(fleet.grind(*options, "--", *jtreg, fails_under_c2[0] + ".java", expect=1))
    assert_only_the_compiled_variant_fails(grind, 1)


def test_the_stand_in_for_the_miscompile_fails_only_under_c2(fleet, classes):
    variants = [{"name": "interp", "jit": ["-Xint"]}]
    command = ["java", "FastThrow", "50000"]
    grind = ground(fleet, command, runs=1, dir=str(classes), jit=["-Xbatch"], variants=variants)
    assert_only_the_compiled_variant_fails(grind, 1)


PLACES = {
    "alone": ([], ["{{jit}}"], "<-Da=1 2>", f"<-Da=1 2><{ODD_FLAG}><{MERGE}>"),
    "in a word": ([], ["-o:{{jit}}"], "<-o:-Da=1 2>", f"<-o:-Da=1 2 {ODD_FLAG} {MERGE}>"),
    "in a variable": (["--env", "EXTRA={{jit}}"], [], "<>-Da=1 2", f"<>-Da=1 2 {ODD_FLAG} {MERGE}"),
    "nowhere": ([], [], '<>"-Da=1 2"', f'<>"-Da=1 2" {ODD_FLAG} {MERGE}'),
}


@pytest.mark.parametrize(("options", "words", "baseline", "variant"), PLACES.values(), ids=PLACES)
def test_flags_go_to_the_placeholder_or_else_to_java_tool_options(fleet, options, words, baseline, variant):
    command = sh('printf "<%s>" "$@"; echo "$EXTRA$JAVA_TOOL_OPTIONS"', *words)
    seen = outputs(fleet, *options, "--jit=-Da=1 2", "--vs", "v", f"--jit={ODD_FLAG}", "--", *command)
    assert seen == {"default": baseline, "v": variant}


def test_a_placeholder_without_flags_leaves_no_argument(fleet):
    seen = outputs(fleet, "--vs", "v", "--jit=-Xint", "--", *sh("echo $#", "{{jit}}"))
    assert seen == {"default": "0", "v": "1"}


def test_several_xjit_flags_become_one(fleet):
    options = ["--env", "JAVA_TOOL_OPTIONS=-Xjit:verbose -Xss1m", "--jit=-Xjit:count=0"]
    seen = outputs(fleet, *options, "--vs", "v", f"--jit={ODD_FLAG}", "--", "printenv", "JAVA_TOOL_OPTIONS")
    assert seen["v"] == "-Xss1m -Xjit:verbose,count=0,{Foo.bar*}(optLevel=cold) " + MERGE


@pytest.mark.parametrize("placeholder", [[], ["{{jit}}"]], ids=["variable", "placeholder"])
def test_odd_flags_reach_the_jvm_intact_beside_those_already_set(fleet, classes, placeholder):
    odd = """{Foo.bar*}(a=b) 'one' "two" $HOME \\ ;"""
    spec = {"runs": 1, "dir": str(classes), "env": {"JAVA_TOOL_OPTIONS": "-Dold=kept"}, "jit": [f"-Dodd={odd}"]}
    grind = ground(fleet, ["java", *placeholder, "Show", "old", "odd"], **spec)
    assert fleet.output(grind).splitlines()[-2:] == ["old=kept", f"odd={odd}"]
    assert grind["warnings"] == []


@pytest.mark.parametrize("flag", ["-Xjit:count=0", "-XX:+NoSuchFlag", "-XX:TieredStopAtLevel=x"])
def test_a_flag_that_the_jvm_refuses_is_an_error(fleet, classes, flag):
    grind = ground(fleet, ["java", "Show"], runs=1, dir=str(classes), variants=[{"name": "bad", "jit": [flag]}])
    runs = {run["variant"]: run for run in fleet.rows(grind)}
    assert (grind["verdict"], runs["default"]["outcome"], runs["bad"]["outcome"]) == ("no_verdict", "pass", "error")
    assert "refused" in runs["bad"]["reason"]


@pytest.mark.parametrize("command", [["true"], ["env", "-i", str(JAVA), "Show"]], ids=["no JVM", "stripped"])
def test_flags_that_reach_no_jvm_get_a_warning(fleet, classes, command):
    grind = ground(fleet, command, runs=2, dir=str(classes), variants=[{"name": "interp", "jit": ["-Xint"]}])
    (warning,) = (warning for warning in grind["warnings"] if NO_SIGN in warning)
    assert grind["verdict"] == "passed" and warning.startswith("interp: ")


LADDERS = {
    "hotspot": {
        "interpreter": "-Xint",
        "c1": "-Xbatch -XX:TieredStopAtLevel=1",
        "c1-profiled": "-Xbatch -XX:TieredStopAtLevel=3",
        "tiered": "-Xbatch",
        "c2": "-Xbatch -XX:-TieredCompilation",
        "compile-all": "-Xcomp",
    },
    "openj9": {"interpreter": "-Xint"}
    | {
        level.lower(): f"-Xjit:count=0,optLevel={level} {MERGE}"
        for level in ("noOpt", "cold", "warm", "hot", "veryHot", "scorching")
    },
}


@pytest.mark.parametrize("ladder", LADDERS)
def test_a_ladder_expands_to_variants(fleet, ladder):
    assert outputs(fleet, "--ladder", ladder, "--", "echo", "{{jit}}") == {"default": ""} | LADDERS[ladder]


def test_the_hotspot_ladder_shows_where_a_failure_starts(fleet, classes, fails_under_c2):
    grind = fleet.grind("-n", 1, "--dir", classes, "--ladder", "hotspot", "--", "java", *fails_under_c2, expect=1)
    variants = by_name(grind["by_variant"])
    assert list(variants) == ["default", *LADDERS["hotspot"]]
    assert {variant["runs"] for variant in variants.values()} == {1}
    assert [variants[name]["failures"] for name in ("interpreter", "c1", "c1-profiled", "tiered")] == [0, 0, 0, 1]
