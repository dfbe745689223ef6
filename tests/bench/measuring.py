"""What all lines of the benchmark share."""

import contextlib
import re
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "system"))
from farm import BIN, Farm, wait_until  # noqa: E402

TOOL = BIN / "grinder-bench"


@contextlib.contextmanager
def new_farm():
    with tempfile.TemporaryDirectory() as directory:
        farm = Farm(Path(directory))
        try:
            yield farm
        finally:
            farm.close()


def agents_online(farm):
    return int(re.search(rb'grinder_agents{state="online"} (\d+)', farm.http("GET", "/metrics").body)[1])


def simulated_agents(farm, count):
    wanted = agents_online(farm) + count
    token = (farm.data / "agent.token").read_text().strip()
    process = farm.daemon("simulated", TOOL, "agents", farm.url, count, env={"GRINDER_TOKEN": token})
    wait_until(lambda: agents_online(farm) == wanted, "the simulated agents")
    return process


def finish(farm, grind):
    """As Farm.finish, but for as long as it takes."""
    while not grind["verdict"]:
        grind = farm.api("GET", f"/grinds/{grind['id']}?wait=100")
    return grind


def tool(*arguments):
    return float(subprocess.run([TOOL, *map(str, arguments)], check=True, stdout=subprocess.PIPE).stdout)


def timed(action, *arguments, **options):
    began = time.perf_counter()
    action(*arguments, **options)
    return time.perf_counter() - began


def interleaved(rounds, **measures):
    """The median of each. They take turns, so that the machine's moods fall on all alike."""
    samples = {name: [] for name in measures}
    for _ in range(rounds):
        for name, measure in measures.items():
            samples[name].append(measure())
    return {name: statistics.median(values) for name, values in samples.items()}


def memory(pid, field):
    """In MB. `field` is a line of /proc/PID/status."""
    return int(re.search(rf"{field}:\s*(\d+) kB", Path(f"/proc/{pid}/status").read_text())[1]) * 1024 / 1e6


def stored_bytes(farm):
    with contextlib.closing(sqlite3.connect(f"file:{farm.data}/grinder.db?mode=ro", uri=True)) as database:
        return database.execute("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size").fetchone()[0]


def show(work, own, beside="", other=None, unit="", least=None, most=None):
    """One row of the table. With `other`, the goal is for the ratio."""
    figure = own if other is None else own / other
    goal = f"at least {least}" if least is not None else f"at most {most}" if most is not None else ""
    missed = (least is not None and figure < least) or (most is not None and figure > most)

    def number(value):
        return f"{value:,.0f}{unit}" if value >= 100 else f"{value:.3g}{unit}"

    compared = ["", ""] if other is None else [f"{beside}: {number(other)}", f"{figure:.2f}"]
    print("|", " | ".join([work, number(own), *compared, goal + (", **missed**" if missed else "")]), "|", flush=True)
