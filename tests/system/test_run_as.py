"""--run-as: a root agent's tests run as another user, who cannot get at what is the agent's."""

import os
import pwd
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from access import agent_command, file_token, kept_files, output_of, replies_about, upload
from farm import PATIENCE, Farm, sh
from kernel import needs_cores, needs_ptrace

pytestmark = pytest.mark.skipif(os.geteuid() != 0, reason="only root can run tests as another user")

NOBODY = pwd.getpwnam("nobody")
SECRET = "only-for-those-who-ask"
FAULTS = r"""
#include <stdlib.h>
#include <unistd.h>
void await_reply(void) { write(1, "waiting\n", 8); for (;;) pause(); }
void give_up(void) { abort(); }
int read_past_end(void) { volatile char* block = malloc(8); return block[8] & 0; }
int main(int argc, char** argv) {
  if (argv[1][0] == 'h') await_reply();
  if (argv[1][0] == 'c') give_up();
  return read_past_end();
}
"""


@pytest.fixture(scope="module")
def fleet():
    """Not in pytest's directory, which other users cannot enter. Only their own modes guard the agent's files here."""
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        directory.chmod(0o755)
        farm = Farm(directory)
        try:
            farm.serve()
            shutil.copy(farm.data / "agent.token", directory / "token")
            (directory / "secrets").mkdir()
            (directory / "secrets/KEY").write_text(SECRET)
            (directory / "secrets/KEY").chmod(0o600)
            options = ["--run-as", "nobody", "--token-file", directory / "token", "--secrets", directory / "secrets"]
            farm.daemon("a", *agent_command(farm, "a", *options), extra_groups=[0])
            farm.wait_for_agent("a", "online")
            yield farm
        finally:
            farm.close()


@pytest.fixture(scope="module")
def faults(fleet):
    program = fleet.directory / "faults"
    subprocess.run(["gcc", "-g", "-xc", "-", "-o", program], input=FAULTS, text=True, check=True)
    program.chmod(0o755)
    return str(program)


def run(fleet, command, **spec):
    grind = fleet.finish(fleet.submit(command, runs=1, on="a", **spec))
    return grind, fleet.output(grind)


def test_every_step_is_that_user_with_no_way_back(fleet):
    who = 'echo "$(id -u):$(id -G) $USER $HOME"'
    script = f"""{who}; grep -E '^(Uid|CapPrm|CapEff)' /proc/self/status
        cat shipped from-setup; echo more >> shipped && touch "$TMPDIR/f" "$GRINDER_OUT/f" && echo "${{#KEY}}" """
    ship = "sha256:" + upload(fleet, b"shipped bytes\n")
    grind, log = run(fleet, sh(script), ship=ship, setup=f"{who} > from-setup", before=who, after=who, secrets=["KEY"])
    lines = log.splitlines()
    assert grind["verdict"] == "passed", log
    assert lines.count(f"{NOBODY.pw_uid}:{NOBODY.pw_gid} nobody {NOBODY.pw_dir}") == 4, log
    no_rights = {"Uid:" + f"\t{NOBODY.pw_uid}" * 4, "CapPrm:\t" + "0" * 16, "CapEff:\t" + "0" * 16}
    assert no_rights | {"shipped bytes", str(len(SECRET))} <= set(lines)


def test_a_test_can_neither_read_nor_change_what_is_the_agents(fleet):
    agent = fleet.processes[1].pid
    tries = ["cat token", "cat secrets/KEY", f"cat /proc/{agent}/environ", f"ls /proc/{agent}/fd", "cat work-a/spool"]
    tries += ["touch work-a/spool", "mv work-a/slots work-a/moved", "truncate -s 0 work-a/agent.lock"]
    script = 'cd "$1"; shift; for try in "$@"; do LC_ALL=C $try; done'
    _, log = run(fleet, sh(script, fleet.directory, *tries))
    assert [line.endswith("Permission denied") for line in log.splitlines()] == [True] * len(tries), log


def test_the_agent_fetches_nothing_for_a_test_that_it_could_not_read_itself(fleet):
    token, secret = fleet.directory / "token", fleet.directory / "secrets/KEY"
    report = fleet.directory / "private.tap"
    report.write_text(f"1..1\nnot ok 1 - {SECRET}\n")
    report.chmod(0o640)
    script = """ln -s "$1" here; ln -s "$3" here.tap; ln -s "$1" core; ln -s "$1" hs_err_pid1.log; cd "$GRINDER_OUT"
        ln -s "$1" token; ln -s "$2" secret; ln -s "$3" report.tap; ln -s "${2%/*}" folder
        ln -s /proc/self/environ environ; ln -s "/proc/self/root$1" by-proc; echo mine > own; exit 1"""
    grind, _ = run(
        fleet, sh(script, token, secret, report), keep=[str(token), f"{secret.parent}/*", "here"], reports=["here.tap"]
    )
    assert kept_files(fleet, grind) == {"out/own": b"mine\n"}
    served = b"".join(reply.body for reply in replies_about(fleet, grind).values()).decode(errors="replace")
    assert file_token(fleet, "agent") not in served and SECRET not in served


def test_the_agent_follows_no_link_when_it_cleans_up(fleet):
    treasure = fleet.directory / "treasure"
    treasure.mkdir()
    (treasure / "file").write_text("whole")
    run(fleet, sh('for d in "$TMPDIR" "$GRINDER_OUT"; do rmdir "$d"; ln -s "$1" "$d"; done; exit 1', treasure))
    grind, log = run(fleet, sh('find "$TMPDIR/" "$GRINDER_OUT/" -mindepth 1'))
    assert (grind["verdict"], log) == ("passed", "")
    assert [(path.name, path.read_text(), path.owner()) for path in treasure.iterdir()] == [("file", "whole", "root")]


@needs_ptrace
def test_a_hang_still_has_its_stacks(fleet, faults):
    grind, _ = run(fleet, [faults, "hang"], silence=2)
    assert grind["groups"][0]["title"].startswith("hang in await_reply")


@needs_cores
def test_a_crash_still_has_its_core(fleet, faults):
    grind, _ = run(fleet, [faults, "crash"])
    assert "give_up" in grind["groups"][0]["title"]
    assert {file["name"] for file in fleet.rows(grind)[0]["files"]} == {"core", "stacks.txt"}


def test_valgrind_still_finds_a_bad_read(fleet, faults):
    grind, _ = run(fleet, [faults, "read"], tool="memcheck")
    assert "read_past_end" in grind["groups"][0]["title"]


@pytest.mark.parametrize(
    ("user", "token_mode", "work_is_reachable", "problem"),
    [
        ("nobody", 0o644, True, "that user can read"),
        ("nobody", 0o600, False, "nobody cannot reach"),
        ("root", 0o600, True, "that user is root"),
        ("no-such-user", 0o600, True, "has no user"),
    ],
)
def test_an_agent_that_would_protect_nothing_does_not_start(fleet, user, token_mode, work_is_reachable, problem):
    token = Path(shutil.copy(fleet.data / "agent.token", fleet.directory / "second-token"))
    token.chmod(token_mode)
    work = (fleet.directory if work_is_reachable else fleet.data) / "work-b"
    agent = fleet.daemon("b", *agent_command(fleet, "b", "--run-as", user, "--token-file", token, "--work", work))
    assert agent.wait(PATIENCE) == 2
    assert problem in output_of(fleet, "b").splitlines()[-1]
