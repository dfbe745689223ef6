"""Real programs under kills, dead links, full disks, damaged files and jumping clocks.

GRINDER_KILLS raises the number of random kills, and GRINDER_SEED chooses others.
"""

import contextlib
import hashlib
import os
import random
import signal
import subprocess
from collections import Counter
from datetime import datetime

import pytest
from farm import BIN, counts, processes_with, sh, wait_until
from isolation import COORDINATOR, Clock, IsolatedFarm, private_network

SLOTS = 2
RUNS = 120
# Each execution leaves its own record. Whether it fails depends on the machine too, so a repeat may differ.
RECORDING = """sleep 0.02; code=$(((GRINDER_RUN + ${#GRINDER_AGENT}) % 5 ? 0 : 1 + GRINDER_RUN % 50))
    echo "$GRINDER_RUN $GRINDER_AGENT $code" >> "$1"; exit $code"""


@pytest.fixture
def farm(tmp_path):
    with private_network():
        farm = IsolatedFarm(tmp_path)
        farm.url = f"http://{COORDINATOR}:7420"
        yield farm
        farm.close()


def serve(farm, lease="1h"):
    farm.serve_with_lease(lease, "--allow-plain-http")


def kill(process):
    assert process.poll() is None, "it had died by itself"
    process.kill()
    process.wait()


def outcomes(farm, grind):
    return [(run["outcome"], run["attempts"]) for run in farm.rows(farm.finish(grind))]


class RecordedGrind:
    def __init__(self, farm, file):
        self.farm, self.file = farm, file
        file.touch()
        self.grind = farm.submit(sh(RECORDING, file), runs=RUNS)
        self.shown = set()

    def executions(self):
        lines = self.file.read_text().split("\n")[:-1]
        return Counter((int(run), agent, int(code)) for run, agent, code in map(str.split, lines))

    def has_ended(self):
        return self.farm.now(self.grind)["verdict"]

    def let_run(self, more):
        target = self.executions().total() + more
        wait_until(lambda: self.executions().total() >= target or self.has_ended(), "more runs")

    def look(self):
        rows = self.farm.rows(self.grind)
        self.shown |= (results := {(row["run"], row["agent"], row["exit_code"]) for row in rows})
        return rows, results

    def check(self):
        """Gives the executions that are neither counted nor listed as late, by agent."""
        grind = self.farm.finish(self.grind)
        rows, results = self.look()
        assert [row["run"] for row in rows] == list(range(1, RUNS + 1))
        assert self.shown == results, "a result that had been shown has gone or changed"
        assert all("lost with its agent 3 times" in row["reason"] for row in rows if row["exit_code"] is None)
        counted = Counter(result for result in results if result[2] is not None)
        assert counted <= self.executions()
        assert grind["total"]["runs"] == counted.total()
        assert grind["total"]["failures"] == sum(code != 0 for _, _, code in counted)
        unreported = Counter(agent for _, agent, _ in (self.executions() - counted).elements())
        unreported.subtract(row["agent"] for row in self.farm.rows(grind, "attempts") if row["kind"] == "late")
        return unreported


def test_random_kills_of_either_side_lose_no_result_and_count_none_twice(farm):
    chance = random.Random(int(os.environ.get("GRINDER_SEED", "1")))
    names = ["a", "bb"]
    serve(farm)
    for name in names:
        farm.cable(name)
    agents = farm.agents(dict.fromkeys(names, ()), slots=SLOTS)
    grinds, kills = [], Counter()
    for _ in range(int(os.environ.get("GRINDER_KILLS", "12"))):
        if not grinds or grinds[-1].has_ended():
            grinds.append(RecordedGrind(farm, farm.directory / f"truth-{len(grinds)}"))
        grinds[-1].let_run(chance.randint(1, 16))
        grinds[-1].look()
        victim = chance.choice([*names, "serve", "serve"])
        kills[victim] += 1
        if victim == "serve":
            kill(farm.server)
            serve(farm)
        else:
            kill(agents[victim])
            agents[victim] = farm.agent(victim, slots=SLOTS, wait=False)

    unreported = Counter()
    for grind in grinds:
        unreported.update(grind.check())
    # A killed agent takes with it at most the runs that had just ended in its slots. Those have been run again.
    assert all(0 <= unreported[name] <= SLOTS * kills[name] for name in names), (unreported, kills)
    ended = [farm.now(grind.grind) for grind in grinds]
    print(
        f"kills {dict(kills)}; executions {sum(grind.executions().total() for grind in grinds)};",
        f"counted {sum(grind['total']['runs'] for grind in ended)} of {RUNS * len(grinds)};",
        f"lost attempts {sum(grind['lost_attempts'] for grind in ended)}; unreported {unreported.total()}",
    )


def test_an_agent_starts_the_runs_in_hand_while_the_coordinator_is_dead(farm, gate):
    serve(farm)
    farm.cable("a")
    farm.agent("a")
    grind = farm.submit(gate.command, runs=1, variants=[{"name": "other"}])
    [first] = gate.wait_for(1)
    kill(farm.server)
    first.release(1)
    [second] = gate.wait_for(1)
    second.release()
    assert second.run != first.run
    serve(farm)
    assert outcomes(farm, grind) == [("fail", 1), ("pass", 1)]


def test_a_frozen_agent_and_a_dead_link_lose_their_runs_but_not_their_failures(farm, gate):
    """One test for both, since each has to wait out the 30 seconds of silence."""
    serve(farm, lease="1s")
    cable = farm.cable("cut")
    frozen = farm.agents({"cut": [], "frozen": []})["frozen"]
    grind = farm.submit(gate.command, runs=2)
    held = gate.wait_for(2)
    cable.cut()
    frozen.send_signal(signal.SIGSTOP)
    try:
        for run in held:
            run.release(1)
        gate.open()
        farm.agent("spare")
        grind = farm.finish(grind)
        assert (grind["verdict"], grind["lost_attempts"], counts(grind["by_agent"])) == ("passed", 2, {"spare": (0, 2)})
        wait_until(lambda: "no connection to the coordinator" in farm.said("agent-cut"), "the agent to notice")
    finally:
        frozen.send_signal(signal.SIGCONT)
    cable.mend()
    wait_until(lambda: farm.now(grind)["late_failures"] == 2, "the late failures")
    grind = farm.now(grind)
    assert (grind["verdict"], grind["total"]["runs"], grind["total"]["failures"]) == ("flaky", 2, 0)
    late = {(row["agent"], row["outcome"]) for row in farm.rows(grind, "attempts") if row["kind"] == "late"}
    assert late == {("cut", "fail"), ("frozen", "fail")}
    assert farm.finish(farm.submit(["true"], runs=1, spread="each"))["total"]["runs"] == 3


def test_a_full_disk_at_the_coordinator_holds_results_back_until_there_is_room(farm, gate):
    disk = farm.small_disk("serve", farm.data)
    farm.data = disk.path
    serve(farm)
    farm.agent("a")
    grind = farm.submit(gate.command, runs=2)
    complaints = []
    for stored in range(2):
        [run] = gate.wait_for(1)
        disk.fill()
        run.release(1)
        wait_until(lambda seen=stored: farm.said("agent-a").count("nothing can be stored") > seen, "the refusal")
        refusal = farm.http("POST", "/api/v1/grinds", {"command": ["true"], "runs": 1})
        assert refusal.status == 503
        assert b"full" in refusal.body or b"No space" in refusal.body
        assert farm.now(grind)["finished_runs"] == stored
        complaints.append(farm.said("serve").count("error: nothing can be stored"))
        disk.make_room()
        wait_until(lambda seen=stored: farm.now(grind)["finished_runs"] > seen, "the result")
    assert outcomes(farm, grind) == [("fail", 1), ("fail", 1)]
    assert [item["id"] for item in farm.api("GET", "/grinds")["items"]] == [grind["id"]]
    assert 0 < complaints[0] < complaints[1], farm.said("serve")


def test_a_full_disk_at_an_agent_marks_the_run_and_benches_it_until_there_is_room(farm, gate):
    serve(farm)
    disk = farm.small_disk("agent-a", farm.directory / "work-a")
    farm.agent("a")
    grind = farm.submit(gate.command, runs=2)
    [run] = gate.wait_for(1)
    disk.fill()
    run.release(1)
    farm.wait_for_agent("a", "benched")
    [row] = wait_until(lambda: farm.rows(grind), "the result")
    assert (row["outcome"], "disk" in row["disturbed"]) == ("fail", True)
    assert "No space left on device; results wait in memory only" in farm.said("agent-a")
    assert "a takes no runs: low on disk" in farm.cli("agents").stdout
    assert not gate.held()
    gate.open()
    disk.make_room()
    assert outcomes(farm, grind) == [("fail", 1), ("pass", 1)]


@pytest.mark.parametrize("tail", [b"", bytes(4096)], ids=["cut-short", "zeros"])
def test_a_damaged_spool_tail_costs_only_its_own_run_a_repeat(farm, gate, tail):
    serve(farm)
    agent = farm.agent("a", slots=2)
    grind = farm.submit(gate.command, runs=2)
    held = gate.wait_for(2)
    kill(farm.server)
    spool = farm.directory / "work-a/spool"
    for run in held:
        run.release(1)
        wait_until(lambda run=run: spool.read_bytes().count(b'"fail"') == run.run, "the result to be spooled")
    kill(agent)
    spool.write_bytes(spool.read_bytes()[:-20] + tail)
    gate.open()
    serve(farm)
    farm.agent("a", slots=2)
    assert outcomes(farm, grind) == [("fail", 1), ("pass", 2)]
    assert "skipped a damaged result in the spool" in farm.said("agent-a")


def test_a_corrupt_file_is_fetched_again_and_a_corrupt_original_is_an_error(farm):
    serve(farm)
    farm.agent("a")
    content = random.Random(1).randbytes(50_000)
    (farm.cwd / "input").write_bytes(content)
    digest = hashlib.sha256(content).hexdigest()
    blob = farm.grind("-n", 1, "--ship", "input", "--require", digest, "--", "sha256sum", "input")["spec"]["ship"]
    name = blob.removeprefix("sha256:")

    def flip_a_bit(path):
        damaged = bytearray(path.read_bytes())
        damaged[len(damaged) // 2] ^= 1
        path.write_bytes(damaged)

    flip_a_bit(farm.directory / "work-a/cache" / name)
    assert farm.json("rerun", 1)["verdict"] == "passed"
    assert f"{name} is damaged; fetching it again" in farm.said("agent-a")

    flip_a_bit(farm.directory / "work-a/cache" / name)
    [original] = (farm.data / "blobs").rglob(f"*{name[-32:]}")
    flip_a_bit(original)
    grind = farm.json("rerun", 1, expect=3)
    assert f"the coordinator's copy of {blob} is damaged" in grind["summary"]
    # Shipping it again mends it.
    assert (
        farm.grind("-n", 1, "--ship", "input", "--require", digest, "--", "sha256sum", "input")["spec"]["ship"] == blob
    )


def test_a_jumping_clock_moves_no_limit_and_no_lease(farm, gate):
    clock = Clock(farm.directory / "offset")
    farm.environments = {"serve": clock.env, "agent-a": clock.env}
    serve(farm)
    farm.agent("a")
    grind = farm.submit(gate.command, runs=3, timeout=3600, stop={"seconds": 3600})
    for offset, direction in [("+30d", "ahead"), ("-30d", "back")]:
        [run] = gate.wait_for(1)
        clock.set(offset)
        wait_until(lambda way=direction: f"the clock has jumped {way}" in farm.said("serve"), "the warning")
        run.release()
    gate.open()
    assert outcomes(farm, grind) == [("pass", 1)] * 3
    rows = farm.rows(grind)
    assert all(0 <= row["seconds"] < 3600 for row in rows)
    ended = [datetime.fromisoformat(row["ended_at"]) for row in rows]
    assert (ended[0] - ended[2]).days in (59, 60)
    assert farm.cli("show", grind["id"]).stdout


def ship_random(farm, megabytes, seed, **options):
    (farm.cwd / "large").write_bytes(random.Random(seed).randbytes(megabytes << 20))
    return farm.grind("-n1", "--agent-wait", 5, "--ship", "large", "--", "true", **options)


def test_an_agent_makes_room_for_a_grind_and_keeps_nothing_of_one_that_cannot_fit(farm):
    serve(farm)
    disk = farm.small_disk("agent-a", farm.directory / "work-a")
    farm.agent("a")
    for seed in range(4):
        assert ship_random(farm, 5, seed)["error_attempts"] == 0
    assert "a has no space left on its disk" in ship_random(farm, 20, 9, expect=3)["summary"]
    assert list((disk.path / "cache").iterdir()) == []
    assert ship_random(farm, 1, 1)["verdict"] == "passed"


def test_an_agent_waits_for_the_room_that_an_ended_grind_is_giving_up(farm):
    serve(farm)
    farm.small_disk("agent-a", farm.directory / "work-a")
    farm.agent("a")
    blob = ship_random(farm, 5, 1)["spec"]["ship"]
    # So many files take a while to remove, and the large one goes last.
    litter = sh("rm large && seq 100000 | xargs touch && mkdir last && head -c 9M /dev/zero > last/large")
    assert farm.finish(farm.submit(litter, runs=1, ship=blob))["verdict"] == "passed"
    after = farm.finish(farm.submit(["true"], runs=1, ship=blob))
    assert (after["verdict"], after["error_attempts"]) == ("passed", 0)


def test_an_agent_that_is_low_on_disk_first_empties_its_cache(farm):
    serve(farm)
    disk = farm.small_disk("agent-a", farm.directory / "work-a")
    farm.agent("a")
    ship_random(farm, 5, 1)
    wait_until(lambda: not list((disk.path / "grinds").iterdir()), "the workspace to go")
    disk.fill()
    assert farm.grind("-n3", "--agent-wait", 5, "--", "sleep", 0.1)["verdict"] == "passed"
    wait_until(lambda: not list((disk.path / "cache").iterdir()), "the cache to be emptied")
    farm.wait_for_agent("a", "online")


def test_a_restarted_agent_removes_what_a_killed_run_has_left(farm, gate):
    serve(farm)
    disk = farm.small_disk("agent-a", farm.directory / "work-a")
    agent = farm.agent("a")
    grind = farm.submit(sh('head -c 20M /dev/zero > "$TMPDIR/large"; exec "$@"', *gate.command), runs=1)
    gate.wait_for(1)
    (disk.path / "cache" / ("0" * 64 + ".part")).touch()
    kill(agent)
    farm.cli("cancel", grind["id"])
    farm.agent("a")
    assert farm.finish(farm.submit(["true"], runs=1))["verdict"] == "passed"
    assert list((disk.path / "cache").iterdir()) == []


def test_on_a_full_disk_results_can_be_read_and_a_new_grind_is_refused_by_name(farm):
    disk = farm.small_disk("command", farm.directory / "small")
    data = farm.directory / "small/data"
    holders = [process.pid for process in farm.processes]

    def command(*arguments):
        words = [*farm.entries["command"][0], BIN / "grinder", arguments[0], "--data", data, *arguments[1:]]
        return subprocess.run([str(word) for word in words], env=farm.env, capture_output=True, text=True, timeout=50)

    def wait_for_coordinator_to_leave():
        wait_until(lambda: not list(disk.path.glob("data/*-wal")) and (disk.path / "data/reserve").exists())
        wait_until(lambda: processes_with("GRINDER_DATA", farm.data) == holders, "the local coordinator to end")

    assert command("run", "-n1", "--name", "earlier", "--", "true").returncode == 0
    for _ in range(2):
        wait_for_coordinator_to_leave()
        with contextlib.suppress(OSError), open(disk.path / "filler", "ab", buffering=0) as filler:
            for _ in range(20 << 8):
                filler.write(bytes(4096))
        assert "earlier" in command("list").stdout
    refused = command("run", "--", "true")
    assert (refused.returncode, f"the disk that holds {data} is full" in refused.stderr) == (3, True)

    wait_for_coordinator_to_leave()
    (disk.path / "data/reserve").rename(disk.path / "not the reserve")
    for arguments in ["list"], ["serve", "--listen", "127.0.0.1:0"]:
        refused = command(*arguments)
        assert (refused.returncode, f"the disk that holds {data} is full" in refused.stderr) == (3, True)


def test_an_agent_goes_through_the_proxy_that_its_environment_names(farm):
    serve(farm)
    proxy_log = farm.directory / "proxy.log"
    (farm.directory / "proxy.conf").write_text("Port 3128\nListen 127.0.0.1\nBasicAuth build s3cret\n")
    farm.daemon("proxy", "tinyproxy", "-d", "-c", farm.directory / "proxy.conf")
    wait_until(lambda: "Accepting connections" in proxy_log.read_text(), "the proxy")
    plain = {name: "" for name in ("no_proxy", "NO_PROXY", "all_proxy", "ALL_PROXY")}
    proxy = {"http_proxy": "http://build:s3cret@127.0.0.1:3128"}

    farm.agent("listed", env=plain | proxy | {"no_proxy": "example.org, 10.77.0.0/16"})
    farm.agent("direct", env=plain | {"http_proxy": "127.0.0.1:9"})
    assert "CONNECT" not in proxy_log.read_text()
    farm.agent("behind", env=plain | proxy)
    (farm.cwd / "needed").touch()
    assert farm.grind("-n1", "--on", "behind", "--ship", ".", "--", "cat", "needed")["verdict"] == "passed"
    assert proxy_log.read_text().count(f"CONNECT {COORDINATOR}:7420 HTTP/1.1") == 2

    farm.agent("refused", arguments=["--proxy", "127.0.0.1:3128"], wait=False)
    wait_until(lambda: "the proxy answered 407" in farm.said("agent-refused"), "the agent to say why")
