"""One investigation across four labelled agents, and what a run is told about itself."""

import os
import platform
import re

import pytest
from farm import by_name, counts, sh

LABELS = {
    "ub16-390-1": ["ub16", "s390x", "z13"],
    "ub18-390-1": ["ub18", "s390x", "z15"],
    "ub18-ppcle-1": ["ub18", "ppcle"],
    "ub18-x86-1": ["ub18", "x86", "jdk=11"],
}
# Fails on one machine, unless a flag is set.
SUM_TEST = sh("""echo summing
    if [ "$GRINDER_AGENT" = ub18-390-1 ] && [ -z "$NO_Z15" ]; then echo "expected 6.0 but was 7.5"; exit 1; fi""")


@pytest.fixture(scope="module")
def fleet(shared_farm):
    shared_farm.agents(LABELS, slots=2, env={"FROM_AGENT": "inherited"})
    return shared_farm


@pytest.fixture(scope="module")
def nightly(fleet):
    return fleet.grind("--each", "-n", 5, "--name", "sum", "--", *SUM_TEST, expect=1)


def test_a_failure_on_one_machine_is_counted_under_each_of_its_labels(nightly):
    assert (nightly["state"], nightly["verdict"]) == ("done", "flaky")
    assert counts(nightly["by_agent"]) == {name: (5 if name == "ub18-390-1" else 0, 5) for name in LABELS}
    assert counts(nightly["by_label"]) == {
        "ub16": (0, 5),
        "ub18": (5, 15),
        "s390x": (5, 10),
        "z13": (0, 5),
        "z15": (5, 5),
        "ppcle": (0, 5),
        "x86": (0, 5),
        "jdk=11": (0, 5),
    }
    assert {name: n for name, n in nightly["total"]["outcomes"].items() if n} == {"pass": 15, "fail": 5}
    assert counts(nightly["by_variant"][0]["by_label"]) == counts(nightly["by_label"])


def test_intervals_are_exact_and_one_sided_without_failures(nightly):
    labels = by_name(nightly["by_label"])
    found = [labels[name][end] for name in ("s390x", "z15", "ub16") for end in ("low", "rate", "high")]
    expected = [0.187086, 0.5, 0.812914, 0.025 ** (1 / 5), 1, 1, 0, 0, 1 - 0.05 ** (1 / 5)]
    assert found == pytest.approx(expected, abs=1e-5)


def test_the_table_has_every_label_and_ends_with_the_first_failure(fleet, nightly):
    text = fleet.cli("show", nightly["id"]).stdout
    for name, (failures, runs) in counts(nightly["by_label"] + nightly["by_agent"]).items():
        assert re.search(rf"^{name} +{failures} of {runs} ", text, re.MULTILINE), text
    assert "expected 6.0 but was 7.5" in text.splitlines()[-2]
    assert text.endswith(f"grinder log {nightly['id']} {nightly['first_failure']}\n")


def test_where_failed_lands_on_that_agent_alone_and_later_reruns_stay_there(fleet, nightly):
    again = fleet.json("rerun", nightly["id"], "--where-failed", "-n", 4, expect=1)
    assert (again["verdict"], again["rerun_of"]) == ("failed", nightly["id"])
    assert counts(again["by_agent"]) == {"ub18-390-1": (4, 4)}

    experiment = fleet.json("rerun", again["id"], "--vs", "no-z15", "--env", "NO_Z15=1", expect=1)
    assert counts(experiment["by_agent"]) == {"ub18-390-1": (4, 8)}
    assert counts(experiment["by_variant"]) == {"default": (4, 4), "no-z15": (0, 4)}


def test_where_failed_needs_a_failure(fleet):
    clean = fleet.finish(fleet.submit(["true"], runs=1))
    assert "failed nowhere" in fleet.cli("rerun", clean["id"], "--where-failed", expect=2).stderr


@pytest.mark.parametrize(
    ("expression", "agents"),
    [
        ("s390x && ub18", ["ub18-390-1"]),
        ("ub16 || x86", ["ub16-390-1", "ub18-x86-1"]),
        ("!(s390x || ppcle)", ["ub18-x86-1"]),
        ("ub18 -> z15", ["ub16-390-1", "ub18-390-1"]),
        ("s390x <-> ub18", ["ub18-390-1"]),
        ('"jdk=11"||ub18-ppcle-1', ["ub18-ppcle-1", "ub18-x86-1"]),
    ],
)
def test_an_expression_chooses_the_agents(fleet, expression, agents):
    grind = fleet.finish(fleet.submit(["true"], on=expression, spread="each", runs=1))
    assert counts(grind["by_agent"]) == dict.fromkeys(agents, (0, 1))


def test_an_expression_that_nothing_matches_is_refused_with_the_labels_that_exist(fleet):
    message = fleet.cli("run", "--on", "ub16 && z15", "--", "true", expect=3).stderr
    assert all(label in message for labels in LABELS.values() for label in labels), message
    assert "--queue" in message


def test_the_variants_of_a_round_share_a_seed_and_an_agent(fleet):
    options = [
        "-n",
        8,
        "--env",
        "A=base",
        "--env",
        "B=base",
        "--vs",
        "b",
        "--env",
        "B=own",
        "--vs",
        "c",
        "--env",
        "C=3",
    ]
    grind = fleet.grind(*options, "--", *sh('echo "$GRINDER_VARIANT $A $B $C"; exit 1'), expect=1)
    rounds = {}
    for run in fleet.rows(grind):
        rounds.setdefault((run["seed"], run["agent"]), []).append(fleet.output(grind, run["run"]))
    assert [sorted(one) for one in rounds.values()] == [
        ["b base own \n", "c base base 3\n", "default base base \n"]
    ] * 8
    assert len({seed for seed, _ in rounds}) == 8


def test_a_seed_gives_the_same_run_seeds_again(fleet):
    def seeds(seed):
        return [run["seed"] for run in fleet.rows(fleet.finish(fleet.submit(["true"], runs=4, seed=seed)))]

    first = seeds(7)
    assert first == seeds(7)
    assert not set(first) & set(seeds(8))
    assert all(re.fullmatch(r"[1-9]\d{8}", str(seed)) for seed in first)


def test_variables_and_placeholders_agree(fleet):
    script = """echo "$GRINDER_RUN $GRINDER_SEED $GRINDER_SLOT $GRINDER_PORT $GRINDER_OUT $TMPDIR"; echo "$*"
        echo "$GRINDER_AGENT $GRINDER_VARIANT $MIXED"; ls -A "$GRINDER_OUT"; ls -A "$TMPDIR"; touch "$TMPDIR/litter"
        exit 1"""
    command = sh(script, "{{run}}", "{{seed}}", "{{slot}}", "{{port}}", "{{out}}", "{{tmp}}")
    env = {"MIXED": "jdk{{label:jdk}}-{{run}}-{{.Name}}"}
    grind = fleet.finish(fleet.submit(command, runs=4, on="x86", env=env))
    assert grind["total"]["failures"] == 4
    for run in fleet.rows(grind):
        variables, placeholders, names = fleet.output(grind, run["run"]).splitlines()
        assert variables == placeholders
        number, seed, slot, port, out, tmp = variables.split()
        assert (number, seed) == (str(run["run"]), str(run["seed"]))
        assert slot in ("1", "2") and 1024 <= int(port) <= 65436 and out != tmp
        assert names == f"ub18-x86-1 default jdk11-{number}-{{{{.Name}}}}"


def test_runs_at_the_same_time_have_ports_of_their_own(fleet, gate):
    grind = fleet.submit(gate.command, runs=2, spread="each", on="s390x")
    ports = []
    for run in gate.wait_for(4):
        with open(f"/proc/{run.pid}/environ") as environment:
            ports += map(int, re.findall(r"(?:^|\0)GRINDER_PORT=(\d+)", environment.read()))
    gate.open()
    assert fleet.finish(grind)["verdict"] == "passed"
    ports.sort()
    assert len(ports) == 4 and all(ports[i + 1] - ports[i] >= 100 for i in range(3))


def test_a_label_that_the_agent_lacks_is_an_error_that_names_it(fleet):
    grind = fleet.finish(fleet.submit(["echo", "{{label:jdk}}"], runs=1, on="ppcle"))
    assert grind["verdict"] == "no_verdict"
    assert "ub18-ppcle-1 has no label jdk=" in fleet.rows(grind)[0]["reason"]


def test_a_run_inherits_the_agents_environment_less_the_tokens(fleet):
    text = fleet.output(fleet.finish(fleet.submit(["env"], runs=1)))
    assert "FROM_AGENT=inherited" in text.splitlines()
    assert fleet.token not in text and (fleet.data / "agent.token").read_text().strip() not in text

    clean = fleet.output(fleet.finish(fleet.submit(["env"], runs=1, clean_env=True)))
    assert re.findall(r"^(?:PATH|HOME|FROM_AGENT)=.*", clean, re.MULTILINE) == [f"PATH={fleet.env['PATH']}"]


def test_detected_labels_and_short_forms(farm):
    farm.serve()
    farm.agents({"plain": [], "mainframe": ["arch=s390x", "os=ubuntu18.04", "cpu=z15"]}, detect=True)
    agents = by_name(farm.api("GET", "/agents")["items"])
    detected = dict(label.split("=") for label in agents["plain"]["labels"])
    assert detected.keys() == {"arch", "os", "kernel", "cpu", "glibc"}
    assert detected["arch"] == platform.machine()
    assert detected["kernel"] == re.match(r"\d+\.\d+", platform.release())[0]
    assert detected["glibc"] == os.confstr("CS_GNU_LIBC_VERSION").split()[1]

    grind = farm.finish(farm.submit(["true"], on="s390x && ub18 && z15", spread="each", runs=1))
    assert counts(grind["by_agent"]) == {"mainframe": (0, 1)}
    given = {"arch=s390x", "os=ubuntu18.04", "cpu=z15"}
    assert counts(grind["by_label"]).keys() == given | {f"{kind}={detected[kind]}" for kind in ("kernel", "glibc")}


def test_a_run_keeps_the_labels_that_its_agent_had(farm):
    farm.serve()
    agent = farm.agent("a", "ub16")
    before = farm.finish(farm.submit(["true"], runs=2))
    agent.terminate()
    assert agent.wait() == 0
    farm.wait_for_agent("a", "offline")
    farm.agent("a", "ub18")
    assert counts(farm.finish(farm.submit(["true"], runs=2))["by_label"]) == {"ub18": (0, 2)}
    assert counts(farm.now(before)["by_label"]) == {"ub16": (0, 2)}
