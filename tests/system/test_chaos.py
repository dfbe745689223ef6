"""--chaos and --pause-at, on real programs."""

import os
import platform
import re
import shutil

import pytest
from farm import by_name, counts, sh
from flakes import FLAKES, NAMES, flake

# Runs mostly sleep, so more go at once than there are cores.
WIDE = "-j6"
# The benchmark runs these too. They need a compiler that is not installed here, or add nothing to the others.
FOR_THE_BENCHMARK = {"go-lost-update", "same-second", "lost-wake-up", "lock-file"}
SAMPLES = [name for name in NAMES if not name.startswith("rust-") and name not in FOR_THE_BENCHMARK]
NOTHING = "int main(void) { return 0; }"
LIBRARY_CONDITIONS = "--chaos=pauses,heap,short-io,file-order,clock"


def failures_of(farm, grind):
    return [run for run in farm.runs(grind) if run["outcome"] in ("fail", "crash", "timeout")]


@pytest.mark.parametrize("name", SAMPLES)
def test_its_condition_brings_out_a_flake_and_leaves_its_sound_twin_passing(farm, name):
    sample = flake(name, farm.directory).build()
    options = [WIDE, f"--chaos={sample.condition}", "--seed", 1]
    limit = ["--timeout", 3] if name == "lock-order" else []
    grind = farm.grind(*options, *limit, "--until-failures", 1, "-n", 1000, *sample.arguments(), expect=1)
    assert failures_of(farm, grind)[0]["chaos"] == [sample.condition]
    twin = farm.grind(*options, "-n", 6, "--env", "FIXED=1", *sample.arguments())
    assert counts(twin["by_condition"]) == {sample.condition: (0, 6)}


def test_what_the_system_promises_still_holds(farm, compile_c):
    program = compile_c("sound", (FLAKES.parent / "chaos" / "sound.c").read_text(), "-pthread")
    grind = farm.grind(WIDE, "--chaos", "-n", 60, "--seed", 1, "--timeout", 60, "--", program)
    assert grind["spec"]["chaos"] == ["all"]
    assert all(runs > 0 for name, (_, runs) in counts(grind["by_condition"]).items() if name != "one-core")


def test_unbuffered_python_loses_none_of_its_output(farm):
    script = """[ "$(/usr/bin/python3 -Su -c 'print("x" * 99999)' | wc -c)" = 100000 ]"""
    farm.grind("--chaos=short-io", "-n", 4, "--seed", 1, "--", *sh(script))


def test_the_event_of_a_removal_from_epoll_is_not_read(farm, compile_c):
    source = """
#include <sys/epoll.h>
#include <sys/syscall.h>
#include <unistd.h>
int main(void) { syscall(SYS_epoll_ctl, epoll_create1(0), EPOLL_CTL_DEL, 0, (void*)1); return 0; }
"""
    assert farm.grind("--chaos=short-io", "-n", 1, "--", compile_c("removes", source))["verdict"] == "passed"


def test_a_failing_run_gives_a_place_that_outlasts_a_rebuild(farm):
    sample = flake("check-then-act", farm.directory).build()
    grind = farm.grind(WIDE, "--chaos=pauses", "--until-failures", 12, "--seed", 1, *sample.arguments(), expect=1)
    pauses = [pause for run in failures_of(farm, grind) for pause in run["chaos_details"]["pauses"]]
    in_window = {("after", "pthread_mutex_unlock", "in_stock", 11), ("before", "pthread_mutex_lock", "take", 15)}
    pause = next(p for p in pauses if (p["side"], p["call"], p["function"], p["line"]) in in_window)
    assert pause["file"] == "t.c"
    assert "--pause-at" in farm.cli("show", grind["id"]).stdout

    source = sample.directory / "t.c"
    source.write_text("int unused(void) { return 1; }\n\n\n" + source.read_text())
    sample.build()
    # The other buyer must come within the pause, however slow this machine is.
    assert pause["place"].split(",")[0].endswith(("in_stock+3", "take+1"))
    place = re.sub(r"\d+ms$", "400ms", pause["place"])
    moved = farm.grind(WIDE, "--pause-at", place, "-n", 12, *sample.arguments(), expect=1)
    failures = failures_of(farm, moved)
    paused = [run for run in failures if run["chaos_details"]["pauses"]]
    assert len(failures) >= 8 and len(paused) >= 4
    assert {run["chaos_details"]["pauses"][0]["line"] for run in paused} == {pause["line"] + 3}
    # On a busy machine the race can also strike unaided, and then no stall was needed.
    stall = moved["chaos"]["least_stall_seconds"]
    assert stall >= 0.4 if paused == failures else stall is None
    assert "sold more" in farm.cli("replay", moved["id"], paused[0]["run"], expect=1).stdout


def test_a_pass_that_missed_its_place_is_empty_unless_pauses_are_drawn_too(farm):
    sample = flake("check-then-act", farm.directory).build()
    variants = ["--vs", "line", "--pause-at", "t.c:11,1ms", "--vs", "drawn", "--chaos=pauses"]
    options = ["-n", 2, "--env", "FIXED=1", "--pause-at", "no_such_function"]
    grind = farm.grind(*options, *sample.arguments(*variants), expect=3)
    outcomes = {(run["variant"], run["outcome"], run["reason"]) for run in farm.runs(grind) if run["agent"]}
    assert outcomes == {
        ("default", "empty", "it never got to no_such_function"),
        ("line", "pass", None),
        ("drawn", "pass", None),
    }


def test_the_result_names_the_condition_and_stays_out_of_the_history(farm):
    sample = flake("fresh-heap", farm.directory).build()
    options = ["--name", "heap", "--seed", 1, "-n", 60]
    farm.grind(*options, *sample.arguments("--vs", "provoked", "--chaos=heap"), expect=1)
    grind = farm.grind(*options, "--chaos=heap,time-zone,hash-seed", *sample.arguments(), expect=1)
    runs = farm.runs(grind)
    assert all((run["outcome"] == "fail") == ("heap" in run["chaos"]) for run in runs)
    for name, tally in by_name(grind["by_condition"]).items():
        assert tally["runs"] == sum(name in run["chaos"] for run in runs)
    assert (grind["chaos"]["conditions"], grind["provoked"]) == (["heap"], True)
    for options in ([], ["--markdown"]):
        text = farm.cli("show", grind["id"], *options).stdout
        assert re.search(r"under chaos.*follow the condition heap.*Condition.*time-zone", text, re.DOTALL)
    total = farm.json("history", "heap")["total"]
    assert (total["failures"], total["runs"]) == (0, 60)


def test_a_seed_brings_the_same_conditions_in_a_rerun_and_a_replay(farm):
    script = 'echo "$TZ $PYTHONHASHSEED $LC_ALL" $(ls -f /usr/bin | head -3); exit 1'
    chaos = "--chaos=time-zone,hash-seed,locale,file-order"
    grind = farm.grind(chaos, "-n", 8, "--seed", 1, "--", *sh(script), expect=1)
    printed = [farm.log(grind, run).splitlines()[0] for run in range(1, 9)]
    assert len(set(printed)) > 4
    again = farm.json("rerun", grind["id"], "--run", 3, "-n", 2, expect=1)
    assert [run["chaos"] for run in farm.runs(again)] == 2 * [farm.runs(grind)[2]["chaos"]]
    assert farm.log(again, 2).splitlines()[0] == printed[2]
    assert farm.cli("replay", grind["id"], 3, expect=1, text=False).stdout.splitlines()[0] == printed[2]


def test_time_that_was_taken_away_does_not_count_but_a_hang_still_ends(farm, compile_c):
    program = compile_c("brief", NOTHING)
    limits = ["-n", 1, "--timeout", 2, "--silence", 2]
    grind = farm.grind(*limits, "--pause-at", "start:brief,2.5s", "--", program)
    assert farm.runs(grind)[0]["chaos_details"]["taken_seconds"] >= 2.5
    hung = farm.grind("-n", 1, "--timeout", 0.3, "--chaos=freeze", "--seed", 1, "--", "sleep", 600, expect=1)
    assert farm.runs(hung)[0]["outcome"] == "timeout"


def test_a_test_that_sets_the_shifted_clock_sets_only_its_own(farm):
    # In a user namespace it is root, but the kernel would refuse the call if it got that far.
    script = 'date -s @4000000000 && [ "$(date +%s)" -ge 4000000000 ]'
    farm.grind("-n", 1, "--chaos=clock", "--", "unshare", "--map-root-user", *sh(script))


def program_out_of_reach(kind, compile_c):
    if kind == "32-bit":
        if platform.machine() != "x86_64":
            pytest.skip("the program is for x86")
        source = 'void _start(void) { __asm__("int $0x80" : : "a"(1), "b"(0)); }'
        return compile_c("out", source, "-m32", "-nostdlib", "-static")
    program = compile_c("out", NOTHING, *{"statically linked": ["-static"]}.get(kind, []))
    if kind == "setuid":
        if os.geteuid() != 0:
            pytest.skip("it needs root")
        shutil.chown(program, "nobody")
        program.chmod(0o4755)
    return program


@pytest.mark.parametrize("kind", ["statically linked", "32-bit", "setuid", "Valgrind"])
def test_a_run_that_a_condition_could_not_reach_is_no_evidence_about_it(farm, compile_c, kind):
    program = program_out_of_reach(kind, compile_c)
    direct = ["--tool", "memcheck", "--", program] if kind == "Valgrind" else ["--", program]
    in_script = ["--", *sh('valgrind -q "$1" && :' if kind == "Valgrind" else '"$1" && :', program)]
    for arguments in direct, in_script:
        grind = farm.grind("-n", 2, "--seed", 1, LIBRARY_CONDITIONS, "--fail-on", ".", *arguments)
        assert {runs for _, runs in counts(grind["by_condition"]).values()} == {0}
        assert any("could not act" in warning and kind in warning for warning in grind["warnings"])
        assert all(run["chaos_details"]["unable"] == run["chaos"] for run in farm.runs(grind))


def test_addresssanitizer_takes_pauses_but_keeps_its_own_heap(farm, compile_c):
    program = compile_c("checked", NOTHING, "-fsanitize=address")
    grind = farm.grind(
        WIDE, "-n", 8, "--seed", 1, "--chaos=pauses,freeze,heap", "--", *sh('ASAN_OPTIONS= "$1"', program)
    )
    runs = {name: tally["runs"] for name, tally in by_name(grind["by_condition"]).items()}
    assert runs["pauses"] > 0 and runs["heap"] == 0
    assert any(warning.startswith("heap could not act") for warning in grind["warnings"])


def test_the_library_is_loaded_only_with_chaos_and_from_any_directory(farm):
    farm.serve()
    farm.directory /= "a space"
    farm.directory.mkdir()
    farm.agent("one")
    command = sh("! grep -q libgrinder-chaos /proc/self/maps")
    grind = farm.finish(farm.submit(command, runs=2, variants=[{"name": "heap", "chaos": "heap"}]))
    assert counts(grind["by_variant"]) == {"default": (0, 2), "heap": (2, 2)}


@pytest.mark.parametrize(
    ("option", "words"),
    [
        ("--chaos=pauses,gremlins", 'no condition "gremlins"'),
        ("--pause-at=after:read:", "expected a place"),
        ("--pause-at=main,soon", "a time up to 60s"),
    ],
)
def test_bad_options_are_refused(farm, option, words):
    assert words in farm.cli("run", option, "--", "true", expect=2).stderr
