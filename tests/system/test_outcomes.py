"""From exit status, reports and output to an outcome, a log and a group."""

import random
import signal
import sys

import pytest
from farm import by_name

MIB = 1 << 20
# Prints a line in the part of the output that a log leaves out.
MIDDLE = "printf '# %4000d\\n' $(seq 300); echo {}; printf '# %4000d\\n' $(seq 1100)"


def junit(*cases):
    return f'<testsuite name="shop">{"".join(cases)}</testsuite>'


def case(name, inside=""):
    return f'<testcase classname="Cart" name="{name}">{inside}</testcase>'


PASSING = junit(case("adds"))
FAILING = junit(case("adds"), case("sums", '<failure message="expected 3"/>'), case("ships", "<skipped/>"))


def writes(path, content):
    return f"printf '%s' '{content}' > {path}"


@pytest.fixture(scope="module")
def fleet(shared_farm):
    shared_farm.agent("a")
    return shared_farm


def only_run(farm, command, **fields):
    (run,) = farm.rows(farm.finish(farm.submit(command, runs=1, **fields)))
    return run


@pytest.mark.parametrize(
    ("script", "outcome", "exit_code", "killed_by"),
    [
        ("true", "pass", 0, None),
        ("exit 3", "fail", 3, None),
        ("exit 139", "fail", 139, None),
        ("exit 255", "fail", 255, None),
        ("kill -ABRT $$", "crash", None, signal.SIGABRT),
        ("kill -TERM $$", "crash", None, signal.SIGTERM),
        ("kill -KILL $$", "crash", None, signal.SIGKILL),
        ("kill -PIPE $$", "crash", None, signal.SIGPIPE),
        ("no-such-tool --check", "error", 127, None),
        ("touch plain; ./plain", "error", 126, None),
        ("exec > /dev/null 2>&1; sleep 0.1; exit 4", "fail", 4, None),
    ],
)
def test_how_a_process_ends(fleet, script, outcome, exit_code, killed_by):
    run = only_run(fleet, ["sh", "-c", script])
    assert (run["outcome"], run["exit_code"], run["signal"]) == (outcome, exit_code, killed_by)


@pytest.mark.parametrize(
    ("content", "mode", "reason"),
    [(None, 0, "No such file"), ("#!/bin/sh\n", 0o644, "Permission denied"), ("exit 0\n", 0o755, "#!")],
)
def test_a_program_that_cannot_start_is_an_error(fleet, tmp_path, content, mode, reason):
    program = tmp_path / "program"
    if content is not None:
        program.write_text(content)
        program.chmod(mode)
    run = only_run(fleet, [str(program)])
    assert run["outcome"] == "error"
    assert reason in run["reason"]


REPORTS = {
    "passing": (writes("r.xml", PASSING), ["r.xml"], "pass"),
    "failing at exit 0": (writes("r.xml", FAILING), ["r.xml"], "fail"),
    "passing at exit 1": (writes("r.xml", PASSING) + "; exit 1", ["r.xml"], "fail"),
    "missing": ("true", ["r.xml"], "error"),
    "missing at exit 1": ("exit 1", ["r.xml"], "fail"),
    "one of two missing": (writes("r.xml", PASSING), ["r.xml", "s.xml"], "error"),
    "empty file": (": > r.xml", ["r.xml"], "error"),
    "a pipe": ("mkfifo r.xml", ["r.xml"], "error"),
    "neither format": ("echo all is well > r.xml", ["r.xml"], "error"),
    "past the size limit": (writes("r.xml", PASSING) + "; truncate -s 257M r.xml", ["r.xml"], "error"),
    "cut XML": (writes("r.xml", PASSING[:-8]), ["r.xml"], "fail"),
    "no case": (writes("r.xml", junit()), ["r.xml"], "empty"),
    "all skipped": (writes("r.xml", junit(case("adds", "<skipped/>"))), ["r.xml"], "empty"),
    "a failure deep in a glob": (
        f"mkdir -p a/b; {writes('a/r.xml', PASSING)}; {writes('a/b/s.xml', FAILING)}",
        ["**/*.xml"],
        "fail",
    ),
    "named by run": (writes("r-$GRINDER_RUN.xml", PASSING), ["r-{{run}}.xml"], "pass"),
    "TAP file": (writes("r.tap", "1..2\nok 1\nnot ok 2\n"), ["r.tap"], "fail"),
    "TAP on stdout": ("echo 1..1; echo ok 1", ["-"], "pass"),
    "failing TAP on stdout": ("echo 1..1; echo not ok 1", ["-"], "fail"),
    "cut TAP on stdout": ("echo 1..2; echo ok 1", ["-"], "fail"),
    "stderr is not TAP": ("echo 1..1; echo not ok 1 >&2; echo ok 1", ["-"], "pass"),
    "no TAP on stdout": ("echo hello", ["-"], "error"),
    "TAP that the log leaves out": ("echo 1..1; " + MIDDLE.format("not ok 1"), ["-"], "fail"),
    "XML found unasked": (writes("$GRINDER_OUT/r.xml", FAILING), [], "fail"),
    "TAP found unasked": (writes("$GRINDER_OUT/r.tap", "1..1\nnot ok 1\n"), [], "fail"),
    "unrelated XML is ignored": (writes("$GRINDER_OUT/pom.xml", "<project/>"), [], "pass"),
    "not named, not in the output directory": (writes("r.xml", FAILING), [], "pass"),
}


@pytest.mark.parametrize(("script", "reports", "outcome"), REPORTS.values(), ids=REPORTS)
def test_reports(fleet, script, reports, outcome):
    run = only_run(fleet, ["sh", "-c", script], reports=reports)
    assert run["outcome"] == outcome, run["reason"]


def test_a_helper_among_the_tests_of_node_does_not_spoil_its_report(farm):
    (farm.cwd / "test").mkdir()
    (farm.cwd / "test/a.js").write_text('for (const name of "abc") require("node:test")(name, () => {});')
    (farm.cwd / "test/helper.js").write_text("exports.total = 1;")
    assert farm.grind("-n", 1, "--report=-", "--", "node", "--test", "--test-reporter=tap")["verdict"] == "passed"


def test_a_report_that_is_named_and_found_counts_once(fleet):
    run = only_run(fleet, ["sh", "-c", writes("$GRINDER_OUT/r.xml", FAILING)], reports=["{{out}}/r.xml", "{{out}}/*"])
    assert run["tests"] == {"passed": 1, "failed": 1, "skipped": 1, "failed_names": ["sums"]}


@pytest.mark.parametrize("stale", [PASSING, FAILING], ids=["passing", "failing"])
def test_a_report_from_before_the_run_is_not_read(fleet, tmp_path, stale):
    (tmp_path / "r.xml").write_text(stale)
    run = only_run(fleet, ["true"], reports=["r.xml"], dir=str(tmp_path))
    assert (run["outcome"], run["tests"]) == ("error", None)
    assert (tmp_path / "r.xml").read_text() == stale


def test_an_earlier_runs_report_is_not_read_but_an_identical_new_one_is(farm):
    (farm.cwd / "model").write_text(PASSING)
    script = '[ "$GRINDER_RUN" = 20 ] || cp -p model r.xml'
    grind = farm.grind("-n", 20, "-j", 1, "--report", "r.xml", "--", "sh", "-c", script, expect=3)
    assert [run["outcome"] for run in farm.runs(grind)] == ["pass"] * 19 + ["error"]


@pytest.mark.parametrize(
    ("path", "pattern", "warns"),
    [
        ("r.xml", "r.xml", True),
        ("r-$GRINDER_RUN.xml", "r-*.xml", True),
        ("r-$GRINDER_RUN.xml", "r-{{run}}.xml", False),
    ],
)
def test_parallel_runs_never_read_each_others_reports(farm, path, pattern, warns):
    script = f"if [ $((GRINDER_RUN % 3)) = 0 ]; then {writes(path, FAILING)}; else {writes(path, PASSING)}; fi"
    grind = farm.grind("-n", 30, "-j", 4, "--report", pattern, "--", "sh", "-c", f"{script}; sleep 0.01", expect=1)
    assert [run["outcome"] for run in farm.runs(grind)] == ["pass", "pass", "fail"] * 10
    assert any("share" in warning for warning in grind["warnings"]) == warns


@pytest.mark.parametrize(
    ("script", "fields", "outcome"),
    [
        ("echo ERROR: disk", {"fail_on": ["^ERROR"]}, "fail"),
        ("echo ERROR: disk >&2", {"fail_on": ["^FATAL", "^ERROR"]}, "fail"),
        ("echo no ERROR", {"fail_on": ["^ERROR"]}, "pass"),
        ("printf ERR; sleep 0.05; printf OR", {"fail_on": ["^ERROR$"]}, "fail"),
        (r"printf '\377\n\033[31mERROR\033[0m\n'", {"fail_on": ["^ERROR$"]}, "fail"),
        (MIDDLE.format("ERROR"), {"fail_on": ["^ERROR"]}, "fail"),
        ("true", {"fail_on": ["^ERROR"], "before": "echo ERROR", "after": "echo ERROR"}, "pass"),
        ("echo checked 3 rows", {"require": [r"^checked \d+"]}, "pass"),
        ("echo checked", {"require": ["checked", "rows"]}, "empty"),
        ("exit 1", {"require": ["checked"]}, "fail"),
        (MIDDLE.format("checked"), {"require": ["^checked$"]}, "pass"),
        ("echo ERROR", {"fail_on": ["ERROR"], "require": ["checked"]}, "fail"),
    ],
)
def test_patterns_in_the_output(fleet, script, fields, outcome):
    assert only_run(fleet, ["sh", "-c", script], **fields)["outcome"] == outcome


@pytest.mark.parametrize(
    ("options", "outcome", "status"),
    [(["--fail-on", "^ERROR"], "fail", 1), (["--require", "^checked"], "empty", 3), (["--report", "-"], "error", 3)],
)
def test_options_reach_the_agent_and_the_exit_code(fleet, options, outcome, status):
    grind = fleet.grind("-n", 1, *options, "--", "echo", "ERROR", expect=status)
    assert grind["total"]["outcomes"][outcome] == 1


def test_a_bad_pattern_is_refused_before_any_run(fleet):
    assert "regular expression" in fleet.cli("run", "--fail-on", "(", "--", "true", expect=2).stderr


@pytest.mark.parametrize("size", [0, 1000, 5 * MIB, 7 * MIB + 13])
def test_a_log_is_the_exact_bytes_or_their_head_and_tail(fleet, tmp_path, size):
    lines = (b"%1000d\n" % number for number in range(size // 1000))
    output = (b"\0\xff\r\n\x1b[2J" + random.Random(size).randbytes(2000) + b"".join(lines))[:size]
    (tmp_path / "output").write_bytes(output)
    grind = fleet.finish(fleet.submit(["cat", f"{tmp_path}/output"], runs=1))
    if size > 5 * MIB:
        output = output[:MIB] + b"\n[grinder: %d bytes cut]\n" % (size - 5 * MIB) + output[-4 * MIB :]
    same = fleet.log(grind, 1) == output
    assert same


def test_both_streams_are_kept_in_the_order_written(fleet):
    script = "for n in $(seq 200); do echo out $n; echo err $n >&2; done"
    log = fleet.log(fleet.grind("-n", 1, "--", "sh", "-c", script), 1).decode()
    assert log == "".join(f"out {n}\nerr {n}\n" for n in range(1, 201))


def test_time_and_memory_are_those_of_each_run(fleet):
    work = "import time\nheld = b'x' * (300 << 20)\nwhile time.process_time() < 0.5: pass\ntime.sleep(0.5)"
    script = f'[ "$GRINDER_RUN" = 2 ] || {sys.executable} -c "$0"; true'
    heavy, light = fleet.rows(fleet.grind("-n", 2, "--", "sh", "-c", script, work))
    assert heavy["cpu_seconds"] >= 0.5 > light["cpu_seconds"]
    assert heavy["seconds"] >= heavy["cpu_seconds"] + 0.4
    assert 600 * MIB > heavy["peak_bytes"] >= 300 * MIB > light["peak_bytes"] > 0


def test_cases_are_tallied_by_label(farm):
    farm.serve()
    farm.agents({"old": ["z13"], "new": ["z15"]})
    steady = junit(case("adds"), case("sums"), case("ships"))
    troubled = junit(case("adds"), case("sums", "<failure/>"), case("ships"))
    retried = junit(case("adds"), case("sums"), case("ships", "<flakyFailure/>"))
    script = f"""
        echo >> {farm.cwd}/$GRINDER_AGENT
        case $GRINDER_AGENT-$(wc -l < {farm.cwd}/$GRINDER_AGENT) in
          new-[12]) {writes("$GRINDER_OUT/r.xml", troubled)} ;;
          old-3) {writes("$GRINDER_OUT/r.xml", retried)} ;;
          *) {writes("$GRINDER_OUT/r.xml", steady)} ;;
        esac
    """
    grind = farm.grind("--each", "-n", 5, "--", "sh", "-c", script, expect=1)
    tallies = {
        (test["name"], label): (row["passed"], row["failed"], row["retried"])
        for test in grind["cases"]
        for label, row in by_name(test["by_label"]).items()
        if label.startswith("z")
    }
    assert tallies == {
        ("Cart.sums", "z13"): (5, 0, 0),
        ("Cart.sums", "z15"): (3, 2, 0),
        ("Cart.ships", "z13"): (5, 0, 1),
        ("Cart.ships", "z15"): (5, 0, 0),
    }
    shown = farm.cli("show", grind["id"]).stdout
    assert "Cart.sums" in shown
    assert "Cart.ships" in shown


def test_failures_are_grouped_by_cause_with_the_lines_that_only_they_print(farm):
    (farm.cwd / "job.py").write_text("""
import os, time

def refund(orders):
    print("cache miss for order", os.environ["GRINDER_SEED"], flush=True)
    return orders[os.getpid()]

def average(prices):
    print("the price list is empty", flush=True)
    return sum(prices) / len(prices)

print("started at", time.time(), "in", os.environ["TMPDIR"], flush=True)
agent = os.environ["GRINDER_AGENT"]
with open(agent, "a") as tally:
    turn = tally.tell()
    tally.write(".")
if turn == 1:
    refund({})
if turn >= 2 and agent == "new":
    average([])
""")
    farm.serve()
    farm.agents({"old": ["z13"], "new": ["z15"]})
    grind = farm.grind("--each", "-n", 5, "--dir", farm.cwd, "--", sys.executable, "job.py", expect=1)
    groups = {group["title"].split(" (")[0]: group for group in grind["groups"]}
    assert set(groups) == {"KeyError in refund", "ZeroDivisionError in average"}
    for title, counts, own, other in [
        ("KeyError in refund", [1, 1], "cache miss", "price list"),
        ("ZeroDivisionError in average", [0, 3], "price list", "cache miss"),
    ]:
        labels = by_name(groups[title]["by_variant"][0]["by_label"])
        assert [labels[label]["count"] for label in ("z13", "z15")] == counts
        lines = "\n".join(groups[title]["lines"])
        assert own in lines
        assert other not in lines
        assert "started at" not in lines
        assert own.encode() in farm.log(grind, groups[title]["example"])
