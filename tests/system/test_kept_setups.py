"""A set-up is reused within an investigation, and nothing that a run wrote is."""

import os

import pytest
from farm import sh, wait_until
from targets import again, commit

BUILD = """echo "$PWD" >> "$LOG"; mkdir -p deep/locked empty; echo "$PWD" > home; echo built > deep/locked/file
    echo same > other; echo gone > deleted; ln -s home link; chmod 750 other; chmod 555 deep/locked
    touch -d 2020-01-01 other deep; echo 'grinder-build: one'"""
LISTING = "find .. -printf '%p %y %m %l %T@\\n' | sort; cat home other deleted deep/locked/file"
MISCHIEF = """chmod 755 deep/locked; echo spoilt > deep/locked/file; touch deep/locked/new ../beside
    chmod 0 deep/locked; echo SAME > other; touch -d 2020-01-01 other; rm deleted link; ln -s "$1" link; mkdir deleted
    rmdir empty; ln -s "$1" empty; mkfifo pipe"""


@pytest.fixture(scope="module")
def fleet(shared_farm):
    shared_farm.agent("a")
    return shared_farm


class Counted:
    """A set-up that notes each time that it runs."""

    def __init__(self, directory):
        self.log = directory / "set-ups"
        self.log.touch()

    def spec(self, **fields):
        return {"setup": BUILD, "runs": 1} | fields | {"env": {"LOG": str(self.log)} | fields.get("env", {})}

    def count(self):
        return len(self.log.read_text().splitlines())


@pytest.fixture
def counted(tmp_path):
    return Counted(tmp_path)


def setup_log(farm, grind):
    return farm.cli("log", grind["id"], 1, "--setup").stdout


def test_a_rerun_finds_the_workspace_as_the_set_up_left_it(fleet, counted, tmp_path):
    outside = tmp_path / "outside"
    outside.mkdir()
    (outside / "precious").touch()
    first = fleet.finish(fleet.submit(sh(f"{LISTING}; {MISCHIEF}", outside), **counted.spec()))
    for _ in range(2):
        second = again(fleet, first)
        assert second["verdict"] == "passed" and fleet.output(second) == fleet.output(first)
    assert counted.count() == 1 and os.listdir(outside) == ["precious"]
    assert "set up earlier" in setup_log(fleet, second) and "set up earlier" not in setup_log(fleet, first)
    assert [setup["build"] for setup in fleet.rows(second, "setups")] == ["one"]


def test_only_the_same_inputs_in_the_same_investigation_are_reused(fleet, counted):
    spec = counted.spec(env={"FLAGS": "{{jit}}"}, run_only=["QUIET"], setup=BUILD + '; echo "saw [$FLAGS$QUIET]"')
    first = fleet.finish(fleet.submit(sh('echo "[$FLAGS$QUIET]"'), **spec))

    def new_setups(**changes):
        before = counted.count()
        assert again(fleet, first, **changes)["verdict"] == "passed"
        return counted.count() - before

    assert new_setups(runs=3, seed=7, timeout=50) == new_setups(command=["true"]) == 0
    assert new_setups(variants=[{"name": "jit", "jit": ["-Xint"]}, {"name": "quiet", "env": {"QUIET": "1"}}]) == 0
    assert new_setups(env={"CC": "clang"}) == new_setups(setup=BUILD) == new_setups(unset=["setup_family"]) == 1
    assert new_setups(env={"CC": "clang"}) == 0
    fleet.finish(fleet.api("POST", "/grinds", first["spec"], 201))
    assert counted.count() == 5
    fresh = fleet.json("rerun", first["id"], "--fresh-setup", "--jit=-Xint", "--env", "QUIET=1")
    assert "saw []" in setup_log(fleet, fresh) and fleet.output(fresh) == "[-Xint1]\n" and counted.count() == 6


def test_a_set_up_that_names_the_seed_or_failed_is_not_reused(fleet, counted, tmp_path):
    again(fleet, fleet.finish(fleet.submit(["true"], **counted.spec(setup=BUILD + '; echo "$GRINDER_SEED"'))))
    assert counted.count() == 2
    broken = fleet.finish(fleet.submit(["true"], **counted.spec(setup=f"{BUILD}; test -e {tmp_path}/mended")))
    (tmp_path / "mended").touch()
    assert (broken["verdict"], again(fleet, broken)["verdict"]) == ("no_verdict", "passed")


def test_a_verification_sets_up_its_new_side_afresh_and_reuses_the_old(fleet, counted, tmp_path):
    source = tmp_path / "source"
    source.mkdir()
    (source / "test").write_text("exit 1")
    commit(source, "main")
    first = fleet.finish(fleet.submit(["sh", "test"], **counted.spec(git=str(source), runs=20)))
    fleet.finish(fleet.api("POST", f"/grinds/{first['id']}/verify", {"same_build": True}, 201))
    assert counted.count() == 2
    (source / "test").write_text("exit 0")
    commit(source, "main")
    verified = fleet.finish(fleet.api("POST", f"/grinds/{first['id']}/verify", {}, 201))
    assert (verified["search"]["finding"], counted.count()) == ("fixed", 3)
    assert verified["search"]["control"]["failures"] > 0


def test_two_grinds_at_once_never_share_a_workspace(farm, counted, gate):
    farm.serve()
    farm.agent("a", slots=2)
    first = farm.submit(gate.command, **counted.spec(shared=True))
    gate.wait_for(1)
    second = farm.api("POST", f"/grinds/{first['id']}/rerun", {}, 201)
    gate.wait_for(2)
    assert len(set(counted.log.read_text().splitlines())) == 2
    gate.open()
    assert [farm.finish(grind)["verdict"] for grind in (first, second)] == ["passed"] * 2


def test_what_a_killed_agent_left_is_put_back_or_built_again(farm, counted, gate):
    farm.serve()
    agent = farm.agent("a")
    first = farm.submit(sh('test ! -e dirt && touch dirt && exec "$@"', *gate.command), **counted.spec())
    gate.wait_for(1)
    agent.kill()
    agent.wait()
    wait_until(lambda: not gate.held(), "the run to end")
    gate.open()
    farm.agent("a")
    assert (farm.finish(first)["verdict"], counted.count()) == ("passed", 1)
    assert again(farm, first)["verdict"] == "passed"
    for damage, count in ((lambda path: path.write_text("damaged"), 2), (lambda path: path.unlink(), 3)):
        wait_until(lambda: not list(farm.directory.glob("work-a/setups/*/*/dirt")), "the workspace to be put back")
        stopped = farm.processes[-1]
        stopped.terminate()
        stopped.wait()
        damage(next(farm.directory.glob("work-a/setups/*.list")))
        farm.agent("a")
        assert (again(farm, first)["verdict"], counted.count()) == ("passed", count)


def test_the_disk_that_they_take_is_bounded(farm, counted):
    farm.serve()
    farm.agent("a", arguments=["--setups-size", "5MiB"])

    def grind(megabytes):
        return farm.finish(
            farm.submit(["true"], **counted.spec(setup=f"{BUILD}; head -c {megabytes}M /dev/zero > big"))
        )

    oldest, *_, newest = [grind(1) for _ in range(4)]
    assert len(list(farm.directory.glob("work-a/setups/*.bytes"))) == 2
    again(farm, newest)
    assert counted.count() == 4
    again(farm, oldest)
    assert counted.count() == 5
    large = grind(3)
    assert large["verdict"] == "passed" and "more than --setups-size" in setup_log(farm, large)
    wait_until(lambda: len(list(farm.directory.glob("work-a/setups/*/*/big"))) == 2, "the large one to go")


def test_a_local_rerun_reuses_it_too(farm, counted):
    (farm.cwd / "file").touch()
    options = ["-n", 1, "--ship", ".", "--setup", BUILD, "--env", f"LOG={counted.log}"]
    first = farm.grind(*options, "--", *sh("test ! -e dirt && touch dirt"))
    farm.json("rerun", first["id"])
    assert counted.count() == 1
    farm.json("rerun", first["id"], env={"CC": "clang"})
    farm.json("rerun", first["id"], env={"GRINDER_SETUPS_SIZE": "0"})
    assert counted.count() == 3 and not list(farm.data.glob("setups/*"))
