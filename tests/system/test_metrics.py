"""/metrics, as Prometheus reads it."""

import subprocess

from farm import wait_until
from scripted_agent import ScriptedAgent


def scrape(farm):
    lines = farm.http("GET", "/metrics").body.decode().splitlines()
    samples = (line.removeprefix("grinder_").split() for line in lines if not line.startswith("#"))
    return {name.replace('"', ""): float(value) for name, value in samples}


def assert_values(farm, expected):
    found = scrape(farm)
    assert {name: found[name] for name in expected} == expected
    checked = subprocess.run(
        ["promtool", "check", "metrics"], input=farm.http("GET", "/metrics").body, capture_output=True
    )
    assert checked.returncode == 0, checked.stdout + checked.stderr


def test_the_figures_follow_the_farm(farm, gate):
    farm.serve()
    assert_values(farm, {"queued_runs": 0, "agents{state=online}": 0, "runs_total{outcome=pass}": 0})

    farm.agent("a", slots=3)
    running = farm.submit(gate.command, runs=2)
    queued = farm.submit(["true"], runs=7, on="nowhere", queue=True)
    first, second = gate.wait_for(2)
    busy = {"slots{state=busy}": 2, "slots{state=idle}": 1, "agents{state=online}": 1}
    assert_values(farm, busy | {"grinds{state=queued}": 1, "grinds{state=running}": 1, "queued_runs": 7})

    first.release(0)
    second.release(1)
    farm.finish(running)
    farm.api("POST", f"/grinds/{queued['id']}/cancel", {})
    outcomes = {"runs_total{outcome=pass}": 1, "runs_total{outcome=fail}": 1, "runs_total{outcome=crash}": 0}
    assert_values(farm, outcomes | {"slots{state=idle}": 3, "grinds{state=running}": 0, "queued_runs": 0})

    farm.api("POST", "/agents/a/drain", {})
    with ScriptedAgent(farm) as agent:
        agent.join("b")
        farm.submit(["true"], runs=1, on="b")
        agent.take()
    with ScriptedAgent(farm) as agent:
        agent.join("b", session="after a reboot")
        wait_until(lambda: scrape(farm)["lost_attempts_total"])
        assert_values(farm, {"lost_attempts_total": 1, "agents{state=draining}": 1, "failed_commits_total": 0})

    found = scrape(farm)
    buckets = [value for name, value in found.items() if name.startswith("commit_duration_seconds_bucket")]
    assert buckets == sorted(buckets) and buckets[-1] == found["commit_duration_seconds_count"] >= 3
    assert found["commit_duration_seconds_sum"] > 0
