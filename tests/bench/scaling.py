"""One coordinator as agents, runs and grinds grow, with simulated agents."""

import contextlib
import tempfile
import threading
import time
import urllib.request
from concurrent.futures import ThreadPoolExecutor

from measuring import finish, interleaved, memory, new_farm, show, simulated_agents, stored_bytes, timed, tool

HOME_PAGE = ["/grinds?state=running", "/grinds?state=queued", "/grinds?limit=25", "/tests", "/agents"]


def grind(farm, runs):
    """Gives the grind, and its runs a second."""
    began = time.perf_counter()
    ended = finish(farm, farm.submit(["test"], runs=runs))
    assert ended["total"]["runs"] == runs
    return ended, runs / (time.perf_counter() - began)


def fetch(farm, *paths):
    for path in paths:
        assert farm.http("GET", "/api/v1" + path).status == 200, path


def export(farm, number, stop=None):
    request = urllib.request.Request(
        f"{farm.url}/api/v1/grinds/{number}/runs?format=jsonl", headers={"Authorization": f"Bearer {farm.token}"}
    )
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as reply:
        while reply.read(1 << 20) and not (stop and stop.is_set()):
            pass


@contextlib.contextmanager
def watched(farm, number):
    """A home page and this grind's page poll every two seconds, and an earlier grind is exported, over and over."""
    stop = threading.Event()

    def repeat(pause, action):
        while not stop.wait(pause):
            action()

    jobs = [
        (2, lambda: fetch(farm, *HOME_PAGE)),
        (2, lambda: fetch(farm, f"/grinds/{number}", f"/grinds/{number}/strip", f"/grinds/{number}/runs")),
        (0, lambda: export(farm, 1, stop)),
    ]
    with ThreadPoolExecutor(len(jobs)) as pool:
        watchers = [pool.submit(repeat, *job) for job in jobs]
        try:
            yield
        finally:
            stop.set()
        for watcher in watchers:
            watcher.result()


def bare_inserts(rows):
    with tempfile.TemporaryDirectory() as directory:
        return rows / tool("insert", directory, rows)


def durable(rounds):
    runs, grinds = 500_000, []
    with new_farm() as farm:
        farm.serve()
        simulated_agents(farm, 2000)
        grinds.append(grind(farm, 100_000)[0])

        def stored():
            with watched(farm, len(grinds) + 1):
                ended, rate = grind(farm, runs)
            grinds.append(ended)
            return rate

        rates = interleaved(rounds, grinder=stored, bare=lambda: bare_inserts(runs))
        show("Durable results from 2,000 agents", rates["grinder"], "bare SQLite", rates["bare"], "/s", least=0.25)
        show("Attempts lost meanwhile", sum(ended["lost_attempts"] for ended in grinds), most=0)
        show("The coordinator's peak memory meanwhile", memory(farm.server.pid, "VmHWM"), unit=" MB", most=300)


def many_runs(rounds):
    with new_farm() as small, new_farm() as large:
        for farm in (small, large):
            farm.serve()
            simulated_agents(farm, 20)
        grind(small, 100_000)
        grind(large, 1_000_000)
        after_one = memory(large.server.pid, "VmHWM")
        grind(large, 9_000_000)
        export(large, 1)
        after_ten = memory(large.server.pid, "VmHWM")
        show("Peak memory after 10 million runs and an export", after_ten, "1 million", after_one, " MB", most=1.1)
        show("Disk for a passing run", stored_bytes(large) / 10_000_000, unit=" B", most=150)

        def pages(number, middle):
            return {
                "A grind's summary": [f"/grinds/{number}", f"/grinds/{number}/strip"],
                "A page of its runs": [f"/grinds/{number}/runs?cursor={middle}"],
                "The home page": HOME_PAGE,
            }

        for (work, few), many in zip(pages(1, 50_000).items(), pages(2, 5_000_000).values(), strict=True):
            times = interleaved(
                10 * rounds,
                few=lambda few=few: 1000 * timed(fetch, small, *few),
                many=lambda many=many: 1000 * timed(fetch, large, *many),
            )
            show(f"{work}, 10 million runs stored", times["many"], "100,000", times["few"], " ms", most=2)


def submitting(rounds):
    with new_farm() as farm:
        farm.serve()
        farm.agent("one")

        def submit(runs):
            began = time.perf_counter()
            accepted = farm.submit(["sleep", "60"], runs=runs)
            seconds = time.perf_counter() - began
            farm.api("POST", f"/grinds/{accepted['id']}/cancel")
            return 1000 * seconds

        times = interleaved(10 * rounds, many=lambda: submit(100_000_000), few=lambda: submit(100))
    show("Submitting 100 million runs", times["many"], "100", times["few"], " ms", most=2)


def runs_stored(farm):
    lines = farm.http("GET", "/metrics").body.decode().splitlines()
    return sum(int(line.split()[1]) for line in lines if line.startswith("grinder_runs_total"))


def storing_rate(farm, seconds):
    before, began = runs_stored(farm), time.perf_counter()
    time.sleep(seconds)
    return (runs_stored(farm) - before) / (time.perf_counter() - began)


def busy_fleet(rounds):
    """Tests that take time are reported one by one, and a slot stands idle until it hears of its next run."""
    agents = 2000

    def rate(seconds):
        with new_farm() as farm:
            farm.serve()
            simulated_agents(farm, agents)
            farm.submit(["sleep", str(seconds)], runs=100_000_000)
            time.sleep(4)
            return storing_rate(farm, 10)

    rates = interleaved(rounds, slow=lambda: rate(1), quick=lambda: rate(0.1))
    show("2,000 agents with 1 s tests", rates["slow"], "never idle", agents, "/s")
    show("2,000 agents with 100 ms tests", rates["quick"], "never idle", 10 * agents, "/s", least=0.9)

    with new_farm() as farm:
        farm.serve()
        simulated_agents(farm, agents)
        peaks = []
        for more in (1, 199):
            for _ in range(more):
                farm.submit(["sleep", "1"], runs=1_000_000)
            time.sleep(5)
            peaks.append(memory(farm.server.pid, "VmHWM"))
        show("Peak memory with 2,000 agents and one grind", peaks[0], unit=" MB")
        show("Peak memory with 2,000 agents and 200 grinds", peaks[1], unit=" MB", most=200)
        show("Results from them, with 1 s tests", storing_rate(farm, 10), "never idle", agents, "/s")


def many_grinds(rounds):
    def time_for_a_run(grinds):
        """The grinds are equals, and so all take turns. The clock starts once each has had its first turns."""
        with new_farm() as farm:
            farm.serve()
            for _ in range(grinds):
                farm.submit(["test"], runs=1_000_000, queue=True)
            simulated_agents(farm, 4)
            while runs_stored(farm) < 200_000:
                time.sleep(0.2)
            return 1e6 / storing_rate(farm, 2)

    times = interleaved(rounds, many=lambda: time_for_a_run(1000), few=lambda: time_for_a_run(10))
    show("Handing out and storing a run, 1,000 grinds", times["many"], "10", times["few"], " µs", most=2)


def reading(rounds):
    kinds = {"junit": ("JUnit report", 4000), "tap": ("TAP report", 4000), "log": ("log", 10_000)}
    for kind, (name, items) in (kinds | {"profile": ("profile", 1500)}).items():
        times = interleaved(
            10 * rounds,
            large=lambda kind=kind, items=items: 1000 * tool("read", kind, 10 * items),
            small=lambda kind=kind, items=items: 1000 * tool("read", kind, items),
        )
        show(f"Reading a {name} of {10 * items:,} items", times["large"], "a tenth", times["small"], " ms", most=12)
