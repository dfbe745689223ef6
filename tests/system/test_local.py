"""Local mode: nothing configured, one data directory, and nothing left running."""

import json
import os
import signal

from farm import PATIENCE, is_alive, processes_with, sh, wait_until

NO_SERVER = {"GRINDER_SERVER": "", "GRINDER_TOKEN": ""}


def wait_for_quiet(farm):
    wait_until(lambda: not processes_with("GRINDER_DATA", farm.data), "every process of local mode to end")


def result_of(command, expect=0):
    out, err = command.communicate(timeout=PATIENCE)
    assert command.returncode == expect, err
    return json.loads(out)


def test_a_first_grind_needs_no_settings_and_leaves_nothing_running(farm):
    test = farm.cwd / "test"
    test.write_text('#!/bin/sh\necho "in $PWD with $FLAVOUR"\n[ $((GRINDER_RUN % 50)) != 0 ]\n')
    test.chmod(0o755)
    home = farm.directory / "xdg"
    env = {"GRINDER_DATA": "", "XDG_DATA_HOME": str(home), "FLAVOUR": "mint-condition"}
    text = farm.cli("run", "-n", 200, "--", "./test", env=env, expect=1).stdout
    assert "Failed 4 of 200" in text
    assert text.endswith(f"  | in {farm.cwd} with mint-condition\nFull log:  grinder log 1 50\n")
    wait_until(lambda: not processes_with("XDG_DATA_HOME", home), "every process of local mode to end")
    assert os.listdir(farm.cwd) == ["test"]

    assert farm.cli("log", 1, 50, "--data", home / "grinder").stdout == f"in {farm.cwd} with mint-condition\n"
    wait_for_quiet(farm)


def test_two_at_once_each_have_their_own_directory_and_environment(farm, gate):
    commands = {}
    for name in ("one", "two"):
        (farm.cwd / name).mkdir()
        script = sh('echo "$WHO" >> seen; exec "$@"', *gate.command)
        commands[name] = farm.start(
            "run", "--json", "-n", 5, "-j", 1, "--", *script, cwd=farm.cwd / name, env={"WHO": name}
        )
    gate.wait_for(2)
    gate.open()
    grinds = [result_of(command) for command in commands.values()]
    assert sorted((grind["id"], grind["total"]["runs"]) for grind in grinds) == [(1, 5), (2, 5)]
    assert grinds[0]["url"].rpartition("/")[0] == grinds[1]["url"].rpartition("/")[0]
    for name in commands:
        assert (farm.cwd / name / "seen").read_text().split() == [name] * 5
    wait_for_quiet(farm)


def test_beside_a_coordinator_neither_side_takes_the_others_runs(farm, gate):
    farm.serve()
    farm.agent("remote")
    command = farm.start("run", "--json", "-n", 4, "-j", 1, "--", *gate.command, env=NO_SERVER)
    [held] = gate.wait_for(1)
    fleet_grind = farm.finish(farm.submit(["true"], runs=2, spread="each"))
    assert [agent["name"] for agent in fleet_grind["by_agent"]] == ["remote"]
    assert [agent["name"] for agent in farm.api("GET", "/agents")["items"]] == ["remote"]
    gate.open()
    local = result_of(command)
    assert local["local"] and local["url"].startswith(farm.url)
    assert [(agent["name"], agent["runs"]) for agent in local["by_agent"]] == [(held.agent, 4)]
    assert "grinder rerun 1" in farm.api("POST", "/grinds/1/rerun", {}, expect=409)["detail"]


def test_a_coordinator_takes_over_from_under_a_local_grind(farm, gate):
    command = farm.start("run", "--json", "-n", 6, "-j", 2, "--", *gate.command)
    gate.wait_for(2)
    farm.serve()
    gate.open()
    grind = result_of(command)
    assert (grind["total"]["runs"], grind["lost_attempts"]) == (6, 0)
    assert [run["run"] for run in farm.rows(grind)] == [1, 2, 3, 4, 5, 6]


def test_a_local_grind_outlasts_the_coordinator_that_it_began_on(farm, gate):
    farm.serve()
    command = farm.start("run", "--local", "--json", "-n", 3, "-j", 1, "--", *gate.command)
    gate.wait_for(1)
    farm.server.kill()
    gate.open()
    assert result_of(command)["total"]["runs"] == 3
    wait_for_quiet(farm)


def test_detach_returns_while_the_grind_runs(farm, gate):
    assert "grinder wait 1" in farm.cli("run", "--detach", "-n", 3, "-j", 1, "--", *gate.command).stdout
    gate.wait_for(1)[0].release(1)
    gate.open()
    grind = farm.json("wait", 1, expect=1)
    assert (grind["total"]["failures"], grind["total"]["runs"]) == (1, 3)
    wait_for_quiet(farm)


def test_the_commands_death_cancels_its_grind(farm, gate):
    command = farm.start("run", "-j", 1, "--", *gate.command)
    [run] = gate.wait_for(1)
    command.kill()
    wait_for_quiet(farm)
    assert not is_alive(run.pid)
    assert farm.json("show", 1)["state"] == "cancelled"
    wait_for_quiet(farm)


def test_ctrl_c_to_the_whole_process_group_blames_no_run(farm, gate):
    command = farm.start("run", "--json", "-j", 2, "--", *gate.command, start_new_session=True)
    gate.wait_for(2)
    os.killpg(command.pid, signal.SIGINT)
    grind = result_of(command, expect=130)
    assert (grind["state"], grind["verdict"]) == ("cancelled", "no_verdict")
    assert (grind["total"]["outcomes"]["cancelled"], grind["lost_attempts"]) == (2, 0)
    wait_for_quiet(farm)


def test_a_rerun_keeps_the_directory_and_inherited_values_are_not_stored(farm):
    farm.cli("run", "-n", 1, "-j", 1, "--", *sh('echo "$WHO" >> seen'), env={"WHO": "first-private-value"})
    assert farm.json("rerun", 1, cwd=farm.directory, env={"WHO": "second"})["verdict"] == "passed"
    assert (farm.cwd / "seen").read_text().split() == ["first-private-value", "second"]
    wait_for_quiet(farm)
    stored = b"".join(path.read_bytes() for path in farm.data.rglob("*") if path.is_file())
    assert b">> seen" in stored and b"first-private-value" not in stored


def test_a_missing_program_exits_3(farm):
    text = farm.cli("run", "-j", 1, "--", "./absent", expect=3).stdout
    assert "No verdict" in text and "./absent: No such file" in text and "First run" not in text
    wait_for_quiet(farm)
