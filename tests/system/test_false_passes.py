"""Runs that exit with 0, or are tried again, and must not end as a pass."""

import platform
import signal
import subprocess

import pytest
from farm import sh, wait_until

FLAKY_REPORT = """<testsuite><testcase classname="Shelf" name="restocks">
<flakyFailure message="expected 4 but was 17"/></testcase></testsuite>"""

CRASH = """
public class Crash {
  public static void main(String[] words) throws Exception {
    var field = sun.misc.Unsafe.class.getDeclaredField("theUnsafe");
    field.setAccessible(true);
    ((sun.misc.Unsafe) field.get(null)).putInt(0, 1);
  }
}
"""

# It fails if the counters of earlier runs are there when it starts.
READS_COUNTERS = r"""
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
int main(void) {
  char path[4096];
  snprintf(path, sizeof path, "%s%s", getenv("GCOV_PREFIX") ? getenv("GCOV_PREFIX") : "", COUNTERS);
  if (access(path, F_OK) == 0 && getenv("STRICT")) return 3;
}
"""


def outcomes(farm, grind):
    return [run["outcome"] for run in farm.runs(grind)]


def test_a_retried_failure_fails_unless_retries_are_allowed(farm):
    command = sh('printf %s "$1" > "$GRINDER_OUT/report.xml"', FLAKY_REPORT)
    grind = farm.grind("-n", 2, "--", *command, expect=None)
    assert grind["verdict"] == "failed"
    assert [(case["passed"], case["retried"]) for case in grind["cases"]] == [(2, 2)]
    assert grind["groups"][0]["title"] == "Shelf.restocks: failure: expected N but was N"
    assert grind["groups"][0]["message"] == farm.runs(grind)[1]["message"] == "expected 4 but was 17"
    assert b"expected 4 but was 17" in farm.log(grind, 1)
    assert "expected 4 but was 17" in farm.cli("run", "-n", 1, "--", *command, expect=None).stdout
    assert farm.json("rerun", grind["id"], "--allow-retries")["verdict"] == "passed"


@pytest.mark.parametrize("redirection", ["", "> /dev/null 2>&1"], ids=["printed", "silent"])
def test_a_jvm_crash_fails_though_its_wrapper_exits_with_0(farm, tmp_path, redirection):
    source = tmp_path / "Crash.java"
    source.write_text(CRASH)
    script = f'java -XX:-CreateCoredumpOnCrash "$1" {redirection}; echo PASSED'
    grind = farm.grind("-n", 1, "-j", 1, "--", *sh(script, source), expect=None)
    assert [group["title"] for group in grind["groups"]] == ["JVM crash: SIGSEGV in Unsafe_PutInt"]


def every_fifth_start(tmp_path, script):
    return sh(f'echo >> "$1"; [ $(($(wc -l < "$1") % 5)) = 0 ] || exit 0; {script}', tmp_path / "starts")


def test_a_jvm_that_sometimes_cannot_start_is_flaky(farm, tmp_path):
    # No address space is this small, so the JVM takes the flags and then fails.
    command = every_fifth_start(tmp_path, "ulimit -v 1500000; java -Xms4g -Xmx4g -version")
    grind = farm.grind("-n", 10, "-j", 1, "--", *command, expect=None)
    assert (grind["verdict"], grind["total"]["failures"]) == ("flaky", 2)
    assert grind["groups"][0]["title"].startswith("JVM failed to start")


def test_an_error_that_comes_and_goes_gives_no_verdict(farm, tmp_path):
    grind = farm.grind("-n", 10, "-j", 1, "--", *every_fifth_start(tmp_path, "no-such-tool"), expect=None)
    assert (grind["verdict"], grind["intermittent_errors"], grind["total"]["runs"]) == ("no_verdict", 2, 10)
    assert grind["summary"].startswith("No verdict: an error comes and goes. 2 attempts on ")


def test_a_fix_is_not_verified_while_an_error_comes_and_goes(farm, tmp_path):
    broken = farm.grind("-n", 20, "--", *sh("exit $((GRINDER_RUN % 2))"), expect=None)
    check = farm.json("verify", broken["id"], "-j", 1, "--", *every_fifth_start(tmp_path, "no-such-tool"), expect=None)
    assert check["search"]["finding"] == "undecided"


def test_an_error_at_the_start_is_named_beside_the_pass(farm, tmp_path):
    grind = farm.grind("-n", 3, "-j", 1, "--", *sh('[ -e "$1" ] || { touch "$1"; no-such-tool; }', tmp_path / "seen"))
    assert grind["summary"].startswith("Passed, but 1 attempt on ")


@pytest.mark.parametrize("options", ["log_exe_name=1", "log_suffix=.txt", "log_exe_name=1:log_suffix=-x"])
def test_a_sanitizers_finding_is_found_under_any_file_name(farm, compile_c, options):
    program = compile_c("over.1", "int main(int n) { volatile int sum = n + 2147483647; }", "-fsanitize=undefined")
    grind = farm.grind("-n", 1, "--env", f"UBSAN_OPTIONS={options}", "--", program, expect=None)
    assert grind["groups"][0]["title"].startswith("undefined behaviour")


def test_every_run_starts_from_the_counters_that_a_shell_would_find(farm, compile_c, tmp_path):
    counters = tmp_path / "bin/counted.gcda"
    program = compile_c("counted", READS_COUNTERS, "--coverage", f'-DCOUNTERS="{counters}"')
    arguments = ["-n", 6, "-j", 3, "--env", "STRICT=1", "--", program]
    assert outcomes(farm, farm.grind(*arguments)) == ["pass"] * 6
    subprocess.run([program], check=True)
    before = counters.read_bytes()
    assert outcomes(farm, farm.grind(*arguments, expect=None)) == ["fail"] * 6
    assert counters.read_bytes() == before


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the instructions are x86's")
@pytest.mark.parametrize("tool", ["memcheck", "cachegrind"])
def test_an_instruction_that_valgrind_lacks_is_an_error_and_a_trap_is_a_crash(farm, compile_c, tool):
    # An instruction of AVX-512, which no Valgrind so far can translate.
    unknown = compile_c("unknown", 'int main(void) { __asm__(".byte 0x62,0xf1,0x7d,0x48,0xef,0xc0"); }')
    (run,) = farm.runs(farm.grind("-n", 1, "--tool", tool, "--", unknown, expect=None))
    assert run["outcome"] == "error"
    assert "unhandled instruction bytes: 0x62" in run["reason"]
    trap = compile_c("trap", "int main(void) { __builtin_trap(); }")
    assert outcomes(farm, farm.grind("-n", 1, "--tool", tool, "--", trap, expect=None)) == ["crash"]


TIDY = """trap 'touch "$1/tidied"; exit' TERM; touch "$1/started"; while :; do sleep 0.05; done"""


def test_a_cancel_lets_the_test_tidy_up(farm, tmp_path):
    farm.serve()
    farm.agent("a")
    grind = farm.submit(sh(TIDY, str(tmp_path)), runs=1)
    wait_until((tmp_path / "started").exists)
    farm.api("POST", f"/grinds/{grind['id']}/cancel", {})
    assert [run["outcome"] for run in farm.rows(farm.finish(grind))] == ["cancelled"]
    assert (tmp_path / "tidied").exists()


def test_ctrl_c_lets_the_test_tidy_up(farm, tmp_path):
    process = farm.start("run", "-n", 1, "--", *sh(TIDY, tmp_path))
    wait_until((tmp_path / "started").exists)
    process.send_signal(signal.SIGINT)
    process.communicate()
    assert (tmp_path / "tidied").exists()
