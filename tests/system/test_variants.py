"""Variants: their options, how they take turns, what they cost, their time limits and the Markdown report."""

import html
import itertools
import json
import math
import os
import re
import subprocess
import sys

import pytest
from farm import by_name, counts, sh, wait_until
from grinds import ground, outputs, rendered

BUCKET_WIDTH = 0.045
MIB = 1 << 20


@pytest.fixture(scope="module")
def fleet(shared_farm):
    shared_farm.agent("pair", slots=2, env={"INHERITED": "agent's"})
    shared_farm.agent("single")
    return shared_farm


OPTIONS = {
    "env adds and overrides": (
        ["--env", "A=1", "--env", "B=2", "--vs", "v", "--env", "B=3", "--env", "C=4"],
        'echo "$A$B$C"',
        {"default": "12", "v": "134"},
    ),
    "a variant inherits nothing from the one before": (
        ["--vs", "v", "--env", "A=1", "--vs", "w", "--env", "B=2"],
        'echo "$GRINDER_VARIANT:$A$B"',
        {"default": "default:", "v": "v:1", "w": "w:2"},
    ),
    "clean-env": (
        ["--env", "A=1", "--vs", "v", "--clean-env"],
        'echo "$A$INHERITED"',
        {"default": "1agent's", "v": "1"},
    ),
    "before replaces": (
        ["--before", 'echo 1 >>"$TMPDIR/f"', "--vs", "v", "--before", 'echo 2 >>"$TMPDIR/f"', "--vs", "w"],
        'cat "$TMPDIR/f"',
        {"default": "1", "v": "2", "w": "1"},
    ),
    "wrap replaces": (
        ["--wrap", "env", "--wrap", "A=1", "--vs", "v", "--wrap", "env", "--wrap", "B=two words", "--vs", "w"],
        'echo "$A$B"',
        {"default": "1", "v": "two words", "w": "1"},
    ),
    "setup replaces": (
        ["--setup", "echo old >built", "--vs", "v", "--setup", "echo new >>built"],
        "cat built",
        {"default": "old", "v": "new"},
    ),
    "cpus": (["--vs", "v", "--cpus", 1], "nproc", {"default": str(len(os.sched_getaffinity(0))), "v": "1"}),
}


@pytest.mark.parametrize(("options", "script", "expected"), OPTIONS.values(), ids=OPTIONS)
def test_an_option_after_vs_is_that_variants_alone(fleet, options, script, expected):
    assert outputs(fleet, "--on", "pair", *options, "--", *sh(script)) == expected


def test_after_runs_only_in_its_variant(fleet, tmp_path):
    after = f'echo "$GRINDER_VARIANT" >>{tmp_path}/after'
    fleet.grind("-n", 2, "--vs", "v", "--after", after, "--", "true")
    assert (tmp_path / "after").read_text() == "v\nv\n"


def test_isolate_net_applies_only_to_its_variant(fleet):
    if subprocess.run(["unshare", "-rn", "true"], capture_output=True).returncode != 0:
        pytest.skip("this machine allows no network namespaces")
    seen = outputs(fleet, "--vs", "v", "--isolate-net", "--", "readlink", "/proc/self/ns/net")
    assert seen["default"] == os.readlink("/proc/self/ns/net") != seen["v"]


def test_shared_applies_only_to_its_variant(fleet, gate):
    for variant, directories in [({"name": "v"}, 2), ({"name": "v", "shared": True}, 1)]:
        command = sh('[ "$GRINDER_VARIANT" = default ] || { pwd; exec "$@"; }', *gate.command)
        grind = fleet.submit(command, runs=2, on="pair", setup="true", variants=[variant])
        for run in gate.wait_for(2):
            run.release()
        fleet.finish(grind)
        logs = {fleet.output(grind, run["run"]) for run in fleet.rows(grind) if run["variant"] == "v"}
        assert len(logs) == directories


def test_each_variant_can_be_another_build(fleet, tmp_path):
    def tree(name):
        (tmp_path / name).mkdir()
        (tmp_path / name / "version").write_text(name)
        return tmp_path / name

    def git(*arguments):
        env = {"PATH": os.environ["PATH"], "GIT_CONFIG_GLOBAL": os.devnull}
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
        subprocess.run(["git", "-C", repository, *identity, *arguments], env=env, check=True, capture_output=True)

    repository = tree("repository")
    git("init")
    for version in ("old", "new"):
        (repository / "version").write_text(version)
        git("add", "version")
        git("commit", "--message", version)
        git("tag", version)
    options = ["--git", repository, "--ref", "old", "--vs", "ref", "--ref", "new", "--vs", "same"]
    options += ["--vs", "ship", "--ship", tree("shipped"), "--vs", "dir", "--dir", tree("installed")]
    expected = {"default": "old", "ref": "new", "same": "old", "ship": "shipped", "dir": "installed"}
    assert outputs(fleet, *options, "--", "cat", "version") == expected

    # A local grind's baseline runs where the caller is.
    options = ["--local", "--data", tmp_path / "history", "-n", 1, "--vs", "ship", "--ship", tmp_path / "shipped"]
    grind = fleet.grind(*options, "--", "grep", "-q", "shipped", "version", cwd=tmp_path / "installed", expect=1)
    assert counts(grind["by_variant"]) == {"default": (1, 1), "ship": (0, 1)}


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        (["--vs", "default"], "default"),
        (["--vs", "v", "--vs", "v"], 'two variants are named "v"'),
        (["--vs", "v", "--tool", "massif"], "memcheck, helgrind"),
        (["--vs", "v", "--tool-arg=-v"], "tool"),
        (["--vs", "v", "--cpus", 0], "cpus"),
        ([word for number in range(32) for word in ("--vs", f"v{number}")], "32 variants"),
    ],
)
def test_a_bad_variant_is_refused(fleet, options, complaint):
    assert complaint in fleet.cli("run", *options, "--", "true", expect=2).stderr


def test_every_round_runs_each_variant_on_one_agent_with_one_seed(fleet):
    grind = ground(fleet, ["true"], runs=12, seed=1, variants=[{"name": "b"}, {"name": "c"}])
    runs = fleet.rows(grind)
    rounds = [runs[first : first + 3] for first in range(0, 36, 3)]
    for one in rounds:
        assert sorted(run["variant"] for run in one) == ["b", "c", "default"]
        assert len({(run["agent"], run["seed"]) for run in one}) == 1
    assert len({one[0]["seed"] for one in rounds}) == 12
    assert len({one[0]["variant"] for one in rounds}) > 1


def test_different_widths_alternate_in_blocks_and_drain_between_them(fleet, tmp_path):
    script = 'echo "$GRINDER_VARIANT 1" >>"$1"; cat /dev/null; echo "$GRINDER_VARIANT -1" >>"$1"'
    variants = [{"name": "wide", "parallel": 2}]
    grind = ground(fleet, sh(script, tmp_path / "events"), runs=40, on="pair", parallel=1, variants=variants)
    assert counts(grind["by_variant"]) == {"default": (0, 40), "wide": (0, 40)}
    events = [line.split() for line in (tmp_path / "events").read_text().splitlines()]
    blocks = [(name, [int(step) for _, step in steps]) for name, steps in itertools.groupby(events, lambda e: e[0])]
    assert len(blocks) >= 4
    for name, steps in blocks:
        running = list(itertools.accumulate(steps))
        assert running[-1] == 0 and max(running) <= {"default": 1, "wide": 2}[name]


def test_a_variant_that_is_wider_than_an_agent_gets_a_warning(fleet):
    result = fleet.cli("run", "-n", 1, "-j1", "--vs", "many", "-j2", "--", "true")
    assert "single has 1 slot" in result.stdout + result.stderr
    assert "pair has" not in result.stdout + result.stderr


@pytest.mark.parametrize(
    ("agent", "other_changes"), [("single", {}), ("pair", {"env": {"SIZE": "big"}})], ids=["one slot", "env"]
)
def test_crowding_is_not_blamed_without_a_fair_experiment(fleet, agent, other_changes):
    variants = [{"name": "many", "parallel": 2} | other_changes]
    grind = ground(fleet, ["true"], runs=10, on=agent, parallel=1, variants=variants)
    assert grind["comparisons"][0]["crowding"] is None


def test_slots_are_confined_to_different_cores(fleet, gate):
    grind = fleet.submit(gate.command, runs=2, on="pair", cpus=1)
    cores = [os.sched_getaffinity(run.pid) for run in gate.wait_for(2)]
    gate.open()
    fleet.finish(grind)
    assert [len(allowed) for allowed in cores] == [1, 1]
    assert len(cores[0] | cores[1]) == min(2, len(os.sched_getaffinity(0)))


def test_more_cpus_than_the_agent_has_gets_a_warning(fleet):
    cpus = len(os.sched_getaffinity(0)) + 1
    grind = ground(fleet, ["true"], runs=1, on="single", cpus=cpus)
    assert grind["warnings"] == [f"single has fewer cores than --cpus {cpus}"]


def test_noise_shares_the_runs_core_and_never_meets_a_quiet_run(farm, gate):
    if len(os.sched_getaffinity(0)) < 2:
        pytest.skip("a pinned thread cannot be told from others on one core")
    farm.serve()
    agent = farm.agent("a", slots=2)

    def pinned_cores():
        try:
            allowed = [os.sched_getaffinity(int(thread)) for thread in os.listdir(f"/proc/{agent.pid}/task")]
        except ProcessLookupError:
            return pinned_cores()
        return {core for cores in allowed if len(cores) == 1 for core in cores}

    command = ["run", "--json", "-n", 1, "--cpus", 1, "--vs", "noisy", "--noise", "--", *gate.command]
    client = farm.start(*command)
    seen = []
    while len(seen) < 2:
        (run,) = wait_until(gate.held, "a run")
        expected = os.sched_getaffinity(run.pid) if run.variant == "noisy" else set()
        wait_until(lambda expected=expected: pinned_cores() == expected, f"noise on {expected}")
        seen.append(run.variant)
        run.release()
    assert json.loads(client.communicate()[0])["verdict"] == "passed"
    assert sorted(seen) == ["default", "noisy"]
    wait_until(lambda: not pinned_cores(), "the noise to end")


def test_peak_memory_is_the_runs_own(fleet):
    grind = ground(fleet, ["true"], runs=1)
    assert 0 < fleet.rows(grind)[0]["peak_bytes"] < 16 * MIB


def test_costs_and_ratios_follow_from_the_runs_on_each_agent(fleet):
    program = "import os; block = b'x' * (int(os.environ['MIB']) << 20)"
    variants = [{"name": "big", "env": {"MIB": "160"}}]
    command = [sys.executable, "-S", "-c", program]
    grind = ground(fleet, command, runs=3, spread="each", env={"MIB": "1"}, variants=variants)
    runs = fleet.rows(grind)

    def quantile(field, fraction, variant, agents=("pair", "single")):
        values = sorted(run[field] for run in runs if run["variant"] == variant and run["agent"] in agents)
        return values[math.ceil(fraction * len(values)) - 1]

    (comparison,) = grind["comparisons"]
    assert (comparison["variant"], comparison["agents"], comparison["instruction_ratio"]) == ("big", 2, None)
    for field, fraction, figure, ratio in [
        ("seconds", 0.5, "median_seconds", "time_ratio"),
        ("seconds", 0.95, "p95_seconds", "p95_ratio"),
        ("cpu_seconds", 0.5, "median_cpu_seconds", "cpu_ratio"),
        ("peak_bytes", 0.5, "median_peak_bytes", "memory_ratio"),
    ]:
        for variant in grind["by_variant"]:
            exact = quantile(field, fraction, variant["name"])
            assert variant["cost"][figure] == pytest.approx(exact, rel=BUCKET_WIDTH)
        ratios = [
            quantile(field, fraction, "big", [agent]) / quantile(field, fraction, "default", [agent])
            for agent in ("pair", "single")
        ]
        assert comparison[ratio] == pytest.approx(math.sqrt(math.prod(ratios)), rel=2.1 * BUCKET_WIDTH)

    big = by_name(grind["by_variant"])["big"]["cost"]
    assert 160 * MIB < big["median_peak_bytes"] < 200 * MIB
    by_time = sorted((run for run in runs if run["variant"] == "big"), key=lambda run: -run["seconds"])
    for listed, run in zip(big["slowest"][:3], by_time[:3], strict=True):
        assert listed == pytest.approx({key: run[key] for key in ("run", "agent", "seconds")}, abs=1e-6)
    text = fleet.cli("show", grind["id"]).stdout
    assert re.search(rf"^big .* MiB \([\d.]+x\) +{by_time[0]['run']} \(", text, re.MULTILINE), text


def test_failing_runs_count_towards_the_cost_only_where_none_passed(fleet):
    command = sh('[ "$GRINDER_VARIANT" = default ] && [ "$GRINDER_RUN" -gt 2 ]')
    grind = ground(fleet, command, runs=3, on="single", variants=[{"name": "broken"}])
    costs = [variant["cost"] for variant in grind["by_variant"]]
    assert [(cost["runs"], cost["failing_runs"]) for cost in costs] == [(2, 0), (3, 3)]
    text = fleet.cli("show", grind["id"]).stdout
    assert "broken rest on 3 failing runs" in text and "too few runs" in text


@pytest.mark.parametrize(("limit", "words"), [("timeout", "timeout"), ("silence", "silence limit")])
def test_an_inherited_limit_is_scaled_and_a_variants_own_is_not(fleet, limit, words):
    variants = [{"name": "slow", "env": {"PAUSE": "2.5"}}, {"name": "strict", "env": {"PAUSE": "25"}, limit: 2}]
    command = sh('exec sleep "$PAUSE"')
    grind = ground(fleet, command, runs=2, on="pair", env={"PAUSE": "0"}, variants=variants, **{limit: 2})
    outcomes = {variant["name"]: variant["outcomes"] for variant in grind["by_variant"]}
    assert (outcomes["slow"]["pass"], outcomes["strict"]["timeout"]) == (2, 2)
    assert grind["comparisons"][0]["limit_scale"] > 1.25
    assert any(re.match(f"slow inherits .*{words} of 2s.* scaled to", warning) for warning in grind["warnings"])
    assert not any(warning.startswith(f"strict inherits the {words}") for warning in grind["warnings"])


def test_the_markdown_report_has_what_a_bug_needs(fleet):
    script = '[ "$GRINDER_VARIANT.$GRINDER_AGENT" != new.single ] || { echo "error: lost a ticket"; exit 1; }'
    grind = ground(fleet, sh(script), runs=3, spread="each", variants=[{"name": "new", "env": {"MODE": "fast"}}])
    page = rendered(fleet.cli("show", grind["id"], "--markdown").stdout)
    sections = dict(re.findall(r"<h3>(.*?)</h3>(.*?)(?=<h3>|\Z)", page, re.DOTALL))
    assert script in html.unescape(sections["Command"]) and "fast" in sections["Command"]
    assert re.search(r"<td>single</td>\s*<td>0 of 3.*</td>\s*<td>3 of 3", sections["Rates"])
    assert "lost a ticket" in sections["Failures"] and "3 of 6 in new" in sections["Failures"]
    assert "<td>new</td>" in sections["Time and memory"]
    assert "<td>pair</td>" in sections["Machines"] and "<td>single</td>" in sections["Machines"]
    assert f"grinder rerun {grind['id']}\n" in sections["To run it again"]
    assert f"grinder replay {grind['id']} {grind['first_failure']}\n" in sections["To run it again"]


@pytest.mark.parametrize(
    "text",
    [
        "<img src=x onerror=alert> <!-- &amp;",
        "[a](http://example.invalid) ![b](c) www.example.invalid x@example.invalid",
        "a | b \\| c ``` `d` *e* __f__ ~~g~~ \\",
        "# @team",
    ],
)
def test_users_text_stays_text_in_markdown(fleet, text):
    script = 'printf "1..1\\nnot ok 1 - %s\\n" "$1" >"$GRINDER_OUT/r.tap"; printf "error: %s\\n\\140\\140\\140\\n" "$1"'
    variants = [{"name": "_v_", "env": {"TEXT": text}}]
    grind = ground(fleet, sh(script, text, "\n```\n# heading"), name=text, runs=1, on="single", variants=variants)
    page = rendered(fleet.cli("show", grind["id"], "--markdown").stdout)
    allowed = {"h2", "h3", "p", "strong", "pre", "code", "table", "thead", "tbody", "tr", "th", "td"}
    assert set(re.findall(r"</?([^\s>]+)", page)) <= allowed
    assert not re.search(r"@\w", re.sub("<pre>.*?</pre>", "", page, flags=re.DOTALL))
    shown = [html.unescape(cell).replace("\u200b", "") for cell in re.findall(r"<(?:h2|td)[^>]*>(.*)</", page)]
    assert {f"Grind {grind['id']}: {text}", "_v_", *(case["name"] for case in grind["cases"])} <= set(shown)
    assert grind["cases"] and "<h3>To run it again</h3>" in page
