"""Real processes: grinder beside other ways to run a test many times."""

import asyncio
import json
import re
import subprocess
import threading
import time
from pathlib import Path

from measuring import BIN, interleaved, memory, new_farm, show, timed, tool

RUNS = 20_000


def rate(runs, *command, **options):
    return runs / timed(subprocess.run, command, check=True, stdout=subprocess.DEVNULL, **options)


def grind_seconds(farm, runs, *arguments):
    began = time.perf_counter()
    command = [BIN / "grinder", "run", "--json", "-n", str(runs), *arguments]
    done = subprocess.run(command, env=farm.env, cwd=farm.cwd, check=True, capture_output=True)
    seconds = time.perf_counter() - began
    assert json.loads(done.stdout)["total"]["runs"] == runs
    return seconds


def ctest_project(farm):
    (farm.cwd / "CTestTestfile.cmake").write_text("add_test(one /bin/true)\nadd_test(two /bin/true)\n")
    return farm.cwd


def stress_rate(farm):
    """It has no end of its own, and says every five seconds how far it has come."""
    process = farm.spawn("golang-stress", "-p", 2, "/bin/true", stdout=subprocess.PIPE)
    runs = int(re.search(rb"(\d+) runs so far", process.stdout.readline())[1])
    process.kill()
    process.wait()
    return runs / 5


def shell_rate(shell, loops, runs):
    loop = f"(i=0; while [ $i -lt {runs // loops} ]; do /bin/true || exit; i=$((i+1)); done) & "
    return rate(runs, shell, "-c", loop * loops + "wait")


def peers(rounds):
    with new_farm() as local, new_farm() as fleet:
        fleet.serve()
        fleet.agents({"one": [], "two": []})
        # The slowest get fewer runs. Their start-up is still under a fiftieth of their time.
        rates = interleaved(
            rounds,
            grinder=lambda: RUNS / grind_seconds(local, RUNS, "-j2", "--", "/bin/true"),
            bare=lambda: RUNS / tool("spawn", 2, RUNS),
            served=lambda: RUNS / grind_seconds(fleet, RUNS, "--", "/bin/true"),
            dash=lambda: shell_rate("dash", 2, RUNS),
            bash=lambda: shell_rate("bash", 2, 10_000),
            one_dash=lambda: shell_rate("dash", 1, 5000),
            stress=lambda: stress_rate(local),
            xargs=lambda: rate(8000, "xargs", "-P2", "-n1", "/bin/true", input=b"x\n" * 8000),
            ctest=lambda: rate(2000, "ctest", "-j2", "--repeat", "until-fail:1000", cwd=ctest_project(local)),
            parallel=lambda: rate(1500, "parallel", "-j2", "/bin/true", input=b"x\n" * 1500),
        )
    names = {"stress": "Go's stress", "xargs": "xargs", "ctest": "ctest", "parallel": "GNU parallel"}
    work = "20,000 x /bin/true, -j2"
    for peer, name in names.items():
        show(work, rates["grinder"], name, rates[peer], "/s", least=1.3)
    for peer, name in {"one_dash": "a dash loop", "bash": "two bash loops", "dash": "two dash loops"}.items():
        show(work, rates["grinder"], name, rates[peer], "/s", least=1)
    show(work, rates["grinder"], "bare posix_spawn", rates["bare"], "/s", least=0.9)
    show("The same through serve and two agents", rates["served"], "local", rates["grinder"], "/s", least=0.9)


def delaying_proxy(port, one_way):
    """Gives the port of a proxy on loopback that holds back every byte for that long."""
    loop = asyncio.new_event_loop()

    async def carry(reader, writer):
        while data := await reader.read(65536):
            loop.call_later(one_way, writer.write, data)
        loop.call_later(one_way, writer.close)

    async def serve(reader, writer):
        far_reader, far_writer = await asyncio.open_connection("127.0.0.1", port)
        await asyncio.gather(carry(reader, far_writer), carry(far_reader, writer), return_exceptions=True)

    server = loop.run_until_complete(asyncio.start_server(serve, "127.0.0.1", 0))
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return server.sockets[0].getsockname()[1]


def latency(rounds):
    with new_farm() as farm:
        farm.serve()
        direct = farm.url
        for name, delay in {"near": 0, "far": 0.025}.items():
            farm.url = f"http://127.0.0.1:{delaying_proxy(int(direct.rpartition(':')[2]), delay)}"
            farm.agent(name)
        rates = interleaved(
            rounds,
            far=lambda: 60 / grind_seconds(farm, 60, "--on", "far", "--", "sleep", "0.1"),
            near=lambda: 60 / grind_seconds(farm, 60, "--on", "near", "--", "sleep", "0.1"),
        )
    show("100 ms tests, 50 ms round trips", rates["far"], "no delay", rates["near"], "/s", least=0.95)


def start_up(rounds):
    with new_farm() as farm:
        grind_seconds(farm, 1, "--", "/bin/true")

        def from_cold():
            while (farm.data / "url").exists():
                time.sleep(0.05)
            time.sleep(0.1)
            return grind_seconds(farm, 1, "--", "/bin/true")

        seconds = interleaved(
            2 * rounds + 1,
            cold=from_cold,
            warm=lambda: grind_seconds(farm, 1, "--", "/bin/true"),
            ctest=lambda: 1 / rate(1, "ctest", "-R", "one", cwd=ctest_project(farm)),
        )
    for state, work in {"cold": "One run, no coordinator yet", "warm": "One run, just after another"}.items():
        show(work, 1000 * seconds[state], "ctest", 1000 * seconds["ctest"], " ms", most=5)


def kept_setup(_rounds):
    """The set-up takes 30 s and leaves 5,000 files of 40 kB, a tenth of which each run changes."""
    setup = "head -c 200M /dev/urandom | split -b 40k -a 4 -d - part; sleep 30"
    test = ["sh", "-c", 'date +%s.%N; for file in part*0; do echo >> "$file"; done']

    def wait_for_first_run(farm, *arguments):
        began = time.time()
        return float(farm.log(farm.json(*arguments), 1)) - began

    with new_farm() as local, new_farm() as fleet:
        fleet.serve()
        fleet.agent("one")
        for where, farm in {"a farm": fleet, "a terminal": local}.items():
            (farm.cwd / "file").touch()
            first = wait_for_first_run(farm, "run", "-n1", "--ship", ".", "--setup", setup, "--", *test)
            again = wait_for_first_run(farm, "rerun", 1)
            show(
                f"A rerun's wait for its first run in {where}, with a 30 s set-up",
                again,
                "the first grind",
                first,
                " s",
                most=0.1,
            )


def idle_agent(_rounds):
    def wake_ups(pid):
        texts = [status.read_text() for status in Path(f"/proc/{pid}/task").glob("*/status")]
        return sum(int(count) for text in texts for count in re.findall(r"\nvoluntary_ctxt_switches:\s*(\d+)", text))

    with new_farm() as farm:
        farm.serve()
        agent = farm.agent("idle")
        grind_seconds(farm, 10, "--", "/bin/true")
        time.sleep(4)
        before = wake_ups(agent.pid)
        time.sleep(5)
        show("An idle agent's wake-ups in 5 s, between pings", wake_ups(agent.pid) - before, most=0)
        show("An idle agent's memory", memory(agent.pid, "VmRSS"), unit=" MB", most=15)


def loud_test(_rounds):
    """It fails, so that its log is also searched for a cause, compressed and sent."""

    def peak(size):
        with new_farm() as farm:
            farm.serve()
            agent = farm.agent("loud")
            script = f"yes 'worker 17 finished a step and has nothing more to say' | head -c {size}; exit 1"
            farm.grind("-n", 1, "--", "sh", "-c", script, expect=1)
            return memory(agent.pid, "VmHWM")

    show("An agent's peak memory with 1 GB of output", peak(10**9), "none", peak(0), " MB")
