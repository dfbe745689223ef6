"""How soon --chaos finds a failure."""

import os
import re
import select
import shutil
import signal
import statistics
import subprocess
import time

from measuring import new_farm, show

# isort: split
from flakes import NAMES, flake

# Two of the flakes hang, and every side must wait for this before it knows.
TIME_LIMIT = "2s"
GOAL = 100
# A peer gets this many times what chaos took, within these bounds, until most flakes have met the goal.
PATIENCE = 105
LEAST_SECONDS = 5
MOST_SECONDS = float(os.environ.get("GRINDER_BENCH_PEER_SECONDS", 120))


def until_failure(farm, sample, *options):
    """The seconds, the runs, and whether one failed."""
    began = time.perf_counter()
    grind = farm.grind(
        "-j2", "--until-failures", 1, "--timeout", TIME_LIMIT, *options, *sample.arguments(), expect=None
    )
    return time.perf_counter() - began, grind["first_failure"] or grind["total"]["runs"], grind["verdict"] != "passed"


def plain_until_failure(farm, sample, budget):
    seconds, _, has_failed = until_failure(farm, sample, "--for", f"{budget:.1f}")
    return seconds, has_failed


def stress_until_failure(farm, sample, budget):
    """The seconds, and whether a run failed."""
    command = sample.command
    # It gives all runs one TMPDIR, where a script would find the files of an earlier run.
    if command[0] == "sh":
        command = ["sh", "-c", 'export TMPDIR=$TMPDIR/$$; mkdir -p "$TMPDIR"; rm -f "$TMPDIR/ready"; . ./t.sh']
    began = time.perf_counter()
    process = farm.spawn(
        *["golang-stress", "-p", 2, "-timeout", TIME_LIMIT, shutil.which(command[0]) or command[0], *command[1:]],
        cwd=sample.directory,
        env={"TMPDIR": str(farm.cwd)},
        stdout=subprocess.PIPE,
        start_new_session=True,
    )
    output = b""
    while not re.search(rb"go-stress-", output) and (left := began + budget - time.perf_counter()) > 0:
        if select.select([process.stdout], [], [], left)[0]:
            output += os.read(process.stdout.fileno(), 4096)
    seconds = time.perf_counter() - began
    os.killpg(process.pid, signal.SIGKILL)
    process.wait()
    return seconds, b"go-stress-" in output


def first_failure(rounds):
    with new_farm() as farm:
        samples, tries = {}, {}
        for name in NAMES:
            sample = flake(name, farm.directory)
            if not shutil.which(sample.setup.split()[0]) and sample.setup != ":":
                print(f"| First failure of {name} | not run: it needs {sample.setup.split()[0]} | | | |")
                continue
            sample.build()
            samples[name] = sample
            tries[name] = [until_failure(farm, sample, "--chaos", "-n", 3000, "--seed", seed) for seed in range(rounds)]
        times = {name: statistics.median(seconds for seconds, _, _ in tries[name]) for name in samples}
        runs = {name: max(runs for _, runs, _ in tries[name]) for name in samples}
        ratios = {"plain reruns": [], "Go's stress": []}
        for name in sorted(samples, key=times.get):
            beside = []
            for peer, measure in {"plain reruns": plain_until_failure, "Go's stress": stress_until_failure}.items():
                is_median_shown = sum(ratio >= GOAL for ratio in ratios[peer]) > len(samples) / 2
                budget = LEAST_SECONDS if is_median_shown else max(PATIENCE * times[name], LEAST_SECONDS)
                seconds, has_failed = measure(farm, samples[name], min(budget, MOST_SECONDS))
                ratios[peer].append(seconds / times[name])
                beside.append(f"{peer}: {'' if has_failed else 'none in '}{seconds:.3g} s")
            own = f"{times[name]:.3g} s, by run {runs[name]}"
            print(f"| First failure of {name} | {own} | {'; '.join(beside)} | | |", flush=True)
    show("Most runs of --chaos to a first failure", max(runs.values()), most=300)
    for peer, values in ratios.items():
        show(f"Times sooner than {peer}, at least, for the median flake", statistics.median(values), least=GOAL)
