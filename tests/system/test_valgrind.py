"""Real Valgrind, sanitizers and coverage: findings, instruction counts and profiles."""

import os
import re
import signal
import subprocess

import pytest
from farm import by_name, counts, sh, wait_until
from grinds import described, ground, rendered

# Does what its first argument names. With a second, a child does so unseen, and the parent exits 0.
FAULTS = r"""
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>
volatile int sink, largest = INT_MAX;
void read_past_end(void) { char* p = calloc(8, 1); sink = p[8]; free(p); }
void read_elsewhere(void) { char* p = calloc(8, 1); sink = p[8]; free(p); }
void write_past_end(void) { volatile char* p = malloc(8); p[8] = 1; free((char*)p); }
void lose_blocks(void) { for (int i = 0; i < 9; ++i) sink = malloc(40) != NULL; }
void overflow(void) { sink = largest + 1; }
void* bump(void* unused) { ++sink; return unused; }
int done[2];
void* bump_and_stay(void* unused) { bump(0); close(done[1]); pause(); return unused; }
void race(void) {
  pthread_t thread;
  pipe(done);
  pthread_create(&thread, 0, bump_and_stay, 0);
  read(done[0], &(char){0}, 1);
  bump(0);
  pthread_cancel(thread);
  pthread_join(thread, 0);
}
void wait_forever(void) { write(1, "stuck\n", 6); for (;;) pause(); }
int main(int argc, char** argv) {
  if (argc > 2 && fork() != 0) return wait(0) < 0;
  if (argc > 2) freopen("/dev/null", "w", stderr);
#define OFFER(f) if (strstr(argv[1], #f)) f();
  OFFER(read_past_end) OFFER(read_elsewhere) OFFER(write_past_end) OFFER(lose_blocks) OFFER(overflow) OFFER(race)
  OFFER(wait_forever)
  if (strstr(argv[1], "exec")) execl(argv[0], argv[0], "nothing", NULL);
  return 0;
}
"""

# Its count follows the size of its environment and of its directory's name, and the digit in WORK.
COUNTED = r"""
#include <stdlib.h>
#include <unistd.h>
extern char** environ;
volatile int sink;
void measure(const char* text) { while (*text++) ++sink; }
void steady(void) { for (int i = 0; i < 3000; ++i) ++sink; }
void work(int amount) { for (int i = 0; i < amount * 1000; ++i) ++sink; }
void both(int amount) { steady(); work(amount); }
int main(void) {
  static char directory[4096];
  measure(getcwd(directory, sizeof directory));
  for (char** variable = environ; *variable; ++variable) measure(*variable);
  both(getenv("WORK") ? *getenv("WORK") - '0' : 1);
  steady();
}
"""
QUICK_START = ["--read-inline-info=no"]
ONLY_INSTRUCTIONS = ["--cache-sim=no"]


@pytest.fixture(scope="module")
def fleet(shared_farm):
    shared_farm.agent("a", slots=2)
    return shared_farm


@pytest.fixture
def faults(compile_c):
    return lambda *flags: str(compile_c("faults", FAULTS, "-w", "-pthread", *flags))


@pytest.fixture
def counted(compile_c):
    """Static, since Valgrind then starts several times faster."""
    return str(compile_c("counted", COUNTED, "-static"))


def test_a_variant_goes_only_where_its_tool_is(farm, counted):
    farm.serve()
    farm.agent("bare", env={"PATH": str(farm.cwd)})
    arguments = ["-n", 2, "--vs", "counted", "--tool", "cachegrind", "--", counted]
    assert "valgrind" in farm.cli("run", *arguments, expect=3).stderr
    assert "valgrind" in farm.api("POST", "/grinds", {"command": [counted], "tool": "drd"}, expect=422)["detail"]

    farm.agent("full")
    agents = by_name(farm.api("GET", "/agents")["items"])
    assert "valgrind" in agents["full"]["tools"] and agents["bare"]["tools"] == []
    grind = described(farm.grind(*arguments))
    variants = by_name(grind["by_variant"])
    assert counts(variants["counted"]["by_agent"]) == {"full": (0, 2)}
    assert variants["default"]["runs"] == 2
    assert "variant counted does not run where valgrind is missing: bare" in grind["warnings"]
    assert "valgrind" in farm.cli("run", "--on", "bare", *arguments, expect=3).stderr


@pytest.mark.parametrize(
    ("tool", "arguments", "title"),
    [
        ("memcheck", ["read_past_end"], "(?i)invalid ?read.*read_past_end"),
        ("memcheck", ["write_past_end", "in a child"], "(?i)invalid ?write.*write_past_end"),
        ("memcheck", ["read_past_end, then exec"], "read_past_end"),
        ("memcheck", ["lose_blocks"], "(?i)definitely ?lost.*lose_blocks"),
        ("helgrind", ["race", "in a child"], "(?i)race.*bump"),
        ("drd", ["race"], "(?i)conflicting.*bump"),
    ],
)
def test_a_valgrind_finding_fails_a_run_that_passes_without_the_tool(fleet, faults, tool, arguments, title):
    variants = [{"name": tool, "tool": tool, "tool_args": QUICK_START}]
    grind = ground(fleet, [faults(), *arguments], runs=1, variants=variants)
    assert counts(grind["by_variant"]) == {"default": (0, 1), tool: (1, 1)}
    (group,) = grind["groups"]
    assert re.search(title, group["title"])
    (run,) = (run for run in fleet.rows(grind) if run["variant"] == tool)
    assert run["outcome"] == "fail" and "faults.c" in fleet.output(grind, run["run"])


def test_findings_are_grouped_by_kind_and_stack(fleet, faults):
    script = 'program=$1; shift "$GRINDER_RUN"; exec "$program" "$1"'
    command = sh(script, faults(), "read_past_end", "read_elsewhere", "write_past_end", "read_past_end", "nothing")
    grind = ground(fleet, command, runs=5, tool="memcheck", tool_args=QUICK_START)
    signatures = [run["signature"] for run in fleet.rows(grind)]
    assert [signatures.index(signature) for signature in signatures] == [0, 1, 2, 0, 4]
    assert (signatures[4], grind["verdict"]) == (None, "flaky")


def test_a_variants_suppressions_add_to_the_baselines(fleet, faults, tmp_path):
    def suppress(function):
        (tmp_path / function).write_text(f"{{\n known\n Memcheck:Addr1\n fun:{function}\n}}\n")
        return f"--tool-arg=--suppressions={tmp_path / function}"

    options = ["-n", 1, "--tool", "memcheck", suppress("read_past_end"), "--vs", "both", suppress("write_past_end")]
    grind = fleet.grind(*options, "--", faults(), "read_past_end write_past_end", expect=1)
    assert counts(grind["by_variant"]) == {"default": (1, 1), "both": (0, 1)}
    assert "write_past_end" in grind["groups"][0]["title"]


def test_an_option_that_valgrind_refuses_is_an_error(fleet):
    grind = ground(fleet, ["true"], runs=1, tool="memcheck", tool_args=["--no-such-option"])
    (run,) = fleet.rows(grind)
    assert (grind["verdict"], run["outcome"]) == ("no_verdict", "error")
    assert "--no-such-option" in run["reason"]


def test_a_hang_under_valgrind_has_the_programs_own_stack(fleet, faults):
    # The limit must not pass while Valgrind is still starting, which takes as long as the machine's load makes it.
    for timeout in (3, 15, 75):
        spec = {"runs": 1, "tool": "memcheck", "tool_args": QUICK_START, "timeout": timeout}
        grind = ground(fleet, [faults(), "wait_forever"], **spec)
        (run,) = fleet.rows(grind)
        if (log := fleet.output(grind, run["run"])).startswith("stuck\n"):
            break
    assert run["outcome"] == "timeout" and "wait_forever" in grind["groups"][0]["title"]
    assert re.search(r"wait_forever.*faults\.c:\d+", log)


def test_findings_survive_a_kill(fleet, faults, tmp_path):
    script = 'sh -c \'echo $$ >"$1/pid"; exec "$2" "read_past_end wait_forever"\' sh "$@" >"$1/out"; true'
    grind = fleet.submit(sh(script, tmp_path, faults()), runs=1, tool="memcheck", tool_args=QUICK_START)
    wait_until(lambda: (tmp_path / "out").exists() and (tmp_path / "out").read_text(), "the program to hang")
    os.kill(int((tmp_path / "pid").read_text()), signal.SIGKILL)
    (group,) = fleet.finish(grind)["groups"]
    assert "read_past_end" in group["title"]


@pytest.mark.parametrize("where", [[], ["in a child"]], ids=["itself", "child"])
@pytest.mark.parametrize(
    ("sanitizer", "fault", "title"),
    [
        ("address", "read_past_end", "heap-buffer-overflow.*read_past_end"),
        ("address", "lose_blocks", "(?i)leak.*lose_blocks"),
        ("leak", "lose_blocks", "(?i)leak.*lose_blocks"),
        ("thread", "race", "data race.*bump"),
        ("undefined", "overflow", "signed.integer.overflow"),
    ],
)
def test_a_sanitizer_report_fails_the_run_with_no_option(fleet, faults, sanitizer, fault, title, where):
    grind = ground(fleet, [faults(f"-fsanitize={sanitizer}"), fault, *where], runs=2)
    (group,) = grind["groups"]
    assert group["count"] == 2 and re.search(title, group["title"])
    run = fleet.rows(grind)[0]
    assert run["outcome"] == "fail" and "faults.c" in fleet.output(grind, run["run"])
    assert (run["exit_code"] == 0) == (bool(where) or sanitizer == "undefined")


def test_a_clean_sanitized_program_passes(fleet, faults):
    assert ground(fleet, [faults("-fsanitize=address,undefined"), "nothing"], runs=1)["verdict"] == "passed"


def test_the_users_sanitizer_options_win(fleet, faults, tmp_path):
    options = {"no-leaks": "detect_leaks=0", "code": "exitcode=42", "own-log": f"log_path={tmp_path}/report"}
    variants = [{"name": name, "env": {"ASAN_OPTIONS": value}} for name, value in options.items()]
    grind = ground(fleet, [faults("-fsanitize=address"), "lose_blocks"], runs=1, variants=variants)
    assert {run["variant"]: (run["outcome"], run["exit_code"]) for run in fleet.rows(grind)} == {
        "default": ("fail", 1),
        "no-leaks": ("pass", 0),
        "code": ("fail", 42),
        "own-log": ("fail", 1),
    }
    (report,) = tmp_path.glob("report.*")
    assert "lose_blocks" in report.read_text()


def test_each_run_has_coverage_files_of_its_own(fleet, faults, tmp_path):
    script = 'count() { find "$GCOV_PREFIX" -name "*.gcda" 2>/dev/null | wc -l; }; count; "$1" nothing; count'
    command = sh(script + '; echo "${LLVM_PROFILE_FILE:+set}"', faults("--coverage"))
    grind = ground(fleet, command, runs=4)
    assert [fleet.output(grind, run["run"]) for run in fleet.rows(grind)] == ["0\n1\nset\n"] * 4
    assert list(tmp_path.rglob("*.gcda")) == []

    ground(fleet, command, runs=1, env={"GCOV_PREFIX": str(tmp_path / "chosen")})
    assert len(list((tmp_path / "chosen").rglob("*.gcda"))) == 1


def test_a_deterministic_program_has_one_count_in_120_runs_on_two_slots(fleet, counted):
    options = ["-n", 120, "--ship", counted, "--tool", "cachegrind", "--tool-arg=--cache-sim=no"]
    grind = described(fleet.grind(*options, "--", "./counted"))
    (count,) = grind["counts"]
    assert (count["runs"], count["deterministic"], count["varying"]) == (120, True, [])
    assert {run["counts"]["Ir"] for run in fleet.rows(grind)} == {count["min"]} == {count["max"]}


def test_neither_a_variants_name_nor_a_slots_number_moves_the_count(farm, counted, gate):
    # The gate holds every run until all are in a slot, so slots 1 to 12 are used.
    before = f"sh -c '{gate.SCRIPT}' sh {gate.directory}"
    options = ["-n", 6, "-j", 12, "--ship", counted, "--tool", "cachegrind", "--before", before]
    client = farm.start("run", *options, "--vs", "a-name-that-is-much-longer", "--", "./counted")
    gate.wait_for(12)
    gate.open()
    assert client.wait() == 0
    assert len({run["counts"]["Ir"] for run in farm.runs({"id": 1})}) == 1


def test_one_run_does_not_show_determinism(fleet, counted):
    grind = ground(fleet, [counted], runs=1, tool="cachegrind")
    assert {"Ir", "D1mr", "DLmr"} <= {count["event"] for count in grind["counts"]}
    assert {count["deterministic"] for count in grind["counts"]} == {None}


def test_varying_counts_name_the_function_and_keep_three_raw_files(fleet, counted, tmp_path):
    spec = {"runs": 5, "tool": "callgrind", "tool_args": ONLY_INSTRUCTIONS}
    amounts = sh('export WORK=$(echo 49125 | cut -c "$GRINDER_RUN"); exec "$@"')
    grind = ground(fleet, [counted], wrap=amounts, **spec)
    totals = {run["run"]: run["counts"]["Ir"] for run in fleet.rows(grind)}
    (count,) = grind["counts"]
    assert (grind["verdict"], count["deterministic"]) == ("passed", False)
    assert (count["min"], count["max"]) == (totals[3], totals[2])
    (varying,) = count["varying"]
    assert (varying["function"], varying["loader"]) == ("work", False)
    assert varying["max"] - varying["min"] == totals[2] - totals[3]

    assert grind["profiles"][0]["raw"] == {"lowest": 3, "median": 1, "highest": 2}
    for run in (3, 1, 2):
        fleet.cli("fetch", grind["id"], run, "-o", tmp_path / str(run))
        (raw,) = (tmp_path / str(run)).glob("callgrind.out.*")
        assert f"\ntotals: {totals[run]}\n" in raw.read_text()

    page = rendered(fleet.cli("show", grind["id"], "--markdown").stdout)
    assert f"{totals[3]:,} to {totals[2]:,}" in page and "<td>work</td>" in page


@pytest.mark.parametrize("tool", ["cachegrind", "callgrind"])
def test_a_changing_environment_is_put_down_to_the_loader(fleet, compile_c, tool):
    program = compile_c("empty", "int main(void) { return 0; }")
    grows = sh('[ "$GRINDER_RUN" = 1 ] || export A=1 B=2 C=3 D=4; exec "$@"')
    grind = ground(fleet, [str(program)], runs=2, tool=tool, tool_args=ONLY_INSTRUCTIONS, wrap=grows)
    (count,) = grind["counts"]
    assert count["deterministic"] is False and count["varying"][0]["loader"]
    assert 0.8 < count["loader_share"] < 1
    assert "main" not in [function["function"] for function in count["varying"]]


def test_counts_of_different_tools_are_not_compared(fleet, counted):
    grind = ground(fleet, [counted], runs=1, tool="cachegrind", variants=[{"name": "other", "tool": "callgrind"}])
    assert grind["comparisons"][0]["instruction_ratio"] is None
    assert [profile["compared_with"] for profile in grind["profiles"]] == [None, None]


def test_counts_are_per_agent_and_differing_variables_are_named(farm, counted):
    farm.serve()
    farm.agent("a", env={"SAME": "1", "LOCALE": "private-value"})
    farm.agent("b", env={"SAME": "1", "LOCALE": "another-private-value", "ONLY_HERE": "1"})
    grind = ground(farm, [counted], runs=2, spread="each", tool="cachegrind", tool_args=ONLY_INSTRUCTIONS)
    on_a, on_b = sorted(grind["counts"], key=lambda count: count["agent"])
    assert on_a["deterministic"] and on_b["deterministic"] and on_a["min"] < on_b["min"]
    assert grind["differing_variables"] == ["LOCALE", "ONLY_HERE"]
    text = farm.cli("show", grind["id"]).stdout
    assert "LOCALE, ONLY_HERE" in text and "private-value" not in text + str(grind)


def test_profiles_match_callgrind_annotate_and_variants_differ_by_function(fleet, counted, tmp_path):
    variants = [{"name": "more", "env": {"WORK": "7"}}]
    grind = ground(fleet, [counted], runs=1, tool="callgrind", env={"WORK": "2"}, variants=variants)
    own_costs = []
    for profile in grind["profiles"]:
        directory = tmp_path / profile["variant"]
        fleet.cli("fetch", grind["id"], profile["raw"]["median"], "-o", directory)
        functions = {function["function"]: function for function in profile["functions"]}
        for measure, option in [("self", "--inclusive=no"), ("inclusive", "--inclusive=yes")]:
            command = ["callgrind_annotate", option, "--show=Ir", "--threshold=100", "--auto=no", *directory.iterdir()]
            text = subprocess.run(command, capture_output=True, text=True, check=True).stdout
            rows = re.findall(r"^ *([\d,]+) .*counted\.c:(\w+) \[", text, re.MULTILINE)
            expected = {name: int(cost.replace(",", "")) for cost, name in rows}
            assert set(expected) == {"main", "both", "work", "steady", "measure"}
            assert {name: functions[name][measure] for name in expected} == expected
        own_costs.append(functions["work"]["self"])

    before, after = grind["profiles"]
    assert (before["compared_with"], after["compared_with"]) == (None, "default")
    assert after["difference"] == [{"function": "work", "before": own_costs[0], "after": own_costs[1], "loader": False}]
    assert grind["comparisons"][0]["instruction_ratio"] == pytest.approx(after["total"] / before["total"])
    text = fleet.cli("show", grind["id"]).stdout
    assert re.search(rf"^work .* \+{own_costs[1] - own_costs[0]:,}$", text, re.MULTILINE)
