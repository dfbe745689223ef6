"""Pools on a real Slurm. n1 and n3 are red and have one CPU each; n2 is blue and has two."""

import shutil
from typing import NamedTuple

import pytest
from clusters import Cluster, command_lines, crash, eventually, pool_named, running, serve_pools, wait_for_problem
from farm import BIN, ROOT, counts, sh, wait_until

ENDED = {"COMPLETED", "CANCELLED", "FAILED"}


class Job(NamedTuple):
    id: str
    state: str
    node: str
    name: str


class Slurm(Cluster):
    def history(self):
        lines = self.run("squeue", "--noheader", "--states=all", "--sort=i", "--format=%i|%T|%N|%j").splitlines()
        return [Job(*line.split("|")) for line in lines]

    def queue(self):
        return [job for job in self.history() if job.state not in ENDED]

    def wait_until_empty(self):
        eventually(lambda: not self.queue(), "the queue to empty")


class Hold:
    """A test whose runs note their node and job, and wait until it is opened. They fail on n3."""

    SCRIPT = """cd "$1"; env; touch "$GRINDER_AGENT,$SLURM_JOB_ID"
        until [ -e open ]; do sleep 0.1; done; [ "$SLURMD_NODENAME" != n3 ]"""

    def __init__(self, directory):
        directory.mkdir()
        self.directory = directory
        self.command = sh(self.SCRIPT, directory)

    def wait_for(self, count):
        """Gives (agent, job id) for each job that has started a run."""
        wait_until(lambda: len(list(self.directory.glob("*,*"))) >= count, f"runs in {count} jobs")
        return sorted(tuple(mark.name.split(",")) for mark in self.directory.glob("*,*"))

    def open(self):
        (self.directory / "open").touch()


@pytest.fixture
def slurm(farm, tmp_path_factory):
    directory = tmp_path_factory.mktemp("slurm")
    cluster = Slurm(directory, {"SLURM_CONF": str(directory / "slurm.conf")})
    farm.env |= cluster.env
    with running("slurm.sh", cluster):
        yield cluster


@pytest.fixture
def hold(tmp_path):
    return Hold(tmp_path / "hold")


def serve(farm, **pools):
    work = farm.directory / "node's work"
    work.mkdir(exist_ok=True)
    serve_pools(farm, pools, engine="slurm", agent=str(BIN / "grinder-agent"), work=str(work), max_agents=2)
    return work


def tokens_on_nodes(slurm):
    """As slurmctld stores them, in the jobs' environments."""
    stored = b"\0".join(path.read_bytes() for path in slurm.directory.glob("state/hash.*/job.*/environment"))
    return {entry.partition(b"GRINDER_TOKEN=")[2].decode() for entry in stored.split(b"\0")} - {""}


def test_a_grind_brings_up_agents_on_the_right_nodes(farm, slurm, hold):
    farm.env["COORDINATORS_SECRET"] = "stays behind"
    work = serve(farm, red={"constraint": "red"}, blue={"constraint": "blue"}, unused={})
    red = farm.submit(hold.command, on="red", runs=6)
    blue = farm.submit(hold.command, on="blue", runs=6)
    assert [node for node, _ in hold.wait_for(4)] == ["n1", "n2", "n2", "n3"]
    wait_until(lambda: (pool := pool_named(farm, "blue"))["jobs"] == pool["agents"] == 2, "the pool's counts")

    tokens = tokens_on_nodes(slurm)
    assert len(tokens) == 4
    shown = command_lines() + slurm.run("scontrol", "--details", "show", "job") + slurm.run("squeue", "--format=%all")
    shown += "".join(slurm.run("scontrol", "write", "batch_script", job.id, "-") for job in slurm.queue())

    hold.open()
    rates = counts(farm.finish(red)["by_agent"])
    assert rates.keys() == {"n1", "n3"}
    assert rates["n1"][0] == 0 and rates["n3"][0] == rates["n3"][1] == 6 - rates["n1"][1]
    assert counts(farm.finish(blue)["by_agent"]) == {"n2": (0, 6)}

    environment = farm.log(red, 1).decode()
    assert "SLURM_JOB_ID=" in environment and "COORDINATORS_SECRET" not in environment
    slurm.wait_until_empty()
    assert [job.state for job in slurm.history()] == ["COMPLETED"] * 4
    assert list(work.iterdir()) == []
    shown += environment + (farm.directory / "serve.log").read_text() + (slurm.directory / "cluster.log").read_text()
    assert [token for token in tokens if token in shown] == []
    wait_until(lambda: pool_named(farm, "red")["jobs"] == 0, "the pool to count no job")


def test_a_pools_labels_match_their_short_forms(farm, slurm):
    serve(farm, old={"labels": ["os=ubuntu18.04"]})
    assert farm.finish(farm.submit(["true"], on="ub18", runs=1))["verdict"] == "passed"
    slurm.wait_until_empty()


def test_verify_waits_for_a_node_that_has_left_only_when_queued(farm, slurm):
    serve(farm, blue={"constraint": "blue"})
    failed = farm.finish(farm.submit(["false"], on="blue", runs=5))
    slurm.wait_until_empty()
    wait_until(lambda: pool_named(farm, "blue")["agents"] == 0, "the agent to leave")
    route, fix = f"/grinds/{failed['id']}/verify", {"command": ["true"]}
    assert "no agent matches" in farm.api("POST", route, fix, expect=422)["detail"]
    queued = farm.api("POST", route, fix | {"queue": True}, expect=201)
    farm.submit(["true"], on="blue", runs=1)
    assert farm.finish(queued)["search"]["finding"] == "fixed"
    slurm.wait_until_empty()


def test_a_grind_survives_scancel_and_a_crash_of_the_coordinator(farm, slurm, hold):
    pool = {"constraint": "blue", "max_agents": 1}
    work = serve(farm, blue=pool)
    grind = farm.submit(hold.command, on="blue", runs=3)
    [(_, first)] = hold.wait_for(1)
    slurm.run("scancel", first)
    [_, (_, second)] = hold.wait_for(2)

    crash(farm)
    # Like one of the pool's own, but with no token; and like another coordinator's.
    name = slurm.history()[0].name
    stray, foreign = name[:-8] + "0" * 8, "grinder-00000000-blue-00000000"
    for job_name in (stray, foreign):
        slurm.run("sbatch", "--hold", f"--job-name={job_name}", "--wrap=true")
    serve(farm, blue=pool)
    eventually(lambda: stray not in [job.name for job in slurm.queue()], "the stray job to be cancelled")
    wait_until(lambda: pool_named(farm, "blue")["agents"] == 1, "the agent to return")

    hold.open()
    ended = farm.finish(grind)
    assert (ended["verdict"], counts(ended["by_agent"])) == ("passed", {"n2": (0, 3)})
    assert [(attempt["agent"], attempt["kind"]) for attempt in farm.rows(grind, "attempts")] == [("n2", "lost")]
    eventually(lambda: [job.name for job in slurm.queue()] == [foreign], "only the foreign job to stay")
    assert [job.id for job in slurm.history() if job.name not in (stray, foreign)] == [first, second]
    assert list(work.iterdir()) == []


def test_an_agent_retires_between_runs_and_is_replaced(farm, slurm, hold):
    serve(farm, blue={"constraint": "blue", "max_agents": 1, "retire_after": "3s", "idle_exit": "10m"})
    grind = farm.submit(hold.command, on="blue", runs=2)
    hold.wait_for(1)
    wait_until(lambda: "time is nearly up" in str(farm.api("GET", "/agents")), "the agent to stop taking runs")
    hold.open()
    ended = farm.finish(grind)
    assert (ended["verdict"], ended["lost_attempts"]) == ("passed", 0)
    assert len(list(hold.directory.glob("n2,*"))) == 2
    slurm.wait_until_empty()


@pytest.mark.parametrize("moment", ["before", "after"])
def test_a_crash_in_the_middle_of_a_submission_neither_leaks_nor_doubles(farm, slurm, hold, moment):
    # The real sbatch, which the first time pauses on one side of its work.
    slow = farm.directory / "slow"
    slow.mkdir()
    (slow / "sbatch").write_text(f"""#!/bin/sh
        cd {slow}
        pause() {{
            [ $1 = {moment} ] && mkdir paused || return 0
            timeout 120 sh -c 'until [ -e go ]; do sleep 0.1; done'
        }}
        pause before; {shutil.which("sbatch")} "$@"; pause after\n""")
    (slow / "sbatch").chmod(0o755)
    farm.env["PATH"] = f"{slow}:{farm.env['PATH']}"
    serve(farm, blue={"constraint": "blue"})
    grind = farm.submit(hold.command, on="blue", runs=1)
    try:
        wait_until((slow / "paused").exists, "sbatch")
        crash(farm)
        serve(farm, blue={"constraint": "blue"})
        [(_, worker)] = hold.wait_for(1)
    finally:
        (slow / "go").touch()
    if moment == "before":
        eventually(lambda: len(slurm.history()) == 2, "the late job to arrive")
    eventually(lambda: [job.id for job in slurm.queue()] == [worker], "one job to be left")
    hold.open()
    assert farm.finish(grind)["verdict"] == "passed"
    slurm.wait_until_empty()
    assert len(slurm.history()) == {"before": 2, "after": 1}[moment]


def test_the_sample_configuration_is_accepted(farm, slurm):
    farm.serve("--config", ROOT / "deploy/slurm/grinder.toml")
    assert [pool["name"] for pool in farm.api("GET", "/pools")["items"]] == ["s390x", "x86-spare"]


def test_trouble_is_shown_in_the_engines_words_and_retried(farm, slurm):
    late_agent = farm.directory / "late-agent"
    serve(
        farm,
        refused={"partition": "later"},
        dying={"agent": str(late_agent)},
        held={"sbatch_args": ["--hold"]},
    )
    refused, dying, held = (farm.submit(["true"], on=name, runs=1) for name in ("refused", "dying", "held"))

    wait_for_problem(farm, "refused", "invalid partition specified: later")
    wait_until(lambda: "invalid partition" in str(farm.now(refused)["waiting"]), "the grind to say why it waits")
    slurm.run("scontrol", "create", "PartitionName=later", "Nodes=ALL")
    wait_for_problem(farm, "dying", "late-agent: not found")
    late_agent.symlink_to(BIN / "grinder-agent")
    wait_for_problem(farm, "held", "JobHeld")
    farm.cli("cancel", held["id"])

    assert farm.finish(refused)["verdict"] == farm.finish(dying)["verdict"] == "passed"
    slurm.wait_until_empty()
    assert [job.state for job in slurm.history() if "-held-" in job.name] == ["CANCELLED"]
    wait_until(lambda: not any(pool["problem"] for pool in farm.api("GET", "/pools")["items"]), "no problem to be left")
