"""--secret: a test gets a credential from its agent, and the coordinator never does."""

import base64
import hashlib
import os

import pytest
from access import files_below, kept_files, replies_about
from farm import sh, wait_until
from kernel import needs_cores

VALUE = "correct-horse-battery"
PEM = "-----BEGIN KEY-----\r\nfirst-line-of-the-key\r\nsecond-line-of-the-key\r\n-----END KEY-----"
FILES = {
    "KEY": VALUE.encode() + b"\n",
    "FROM_WINDOWS": b"\xef\xbb\xbf" + VALUE.encode() + b"\r\n",
    "PEM": PEM.encode() + b"\r\n",
    "OTHER": b"staple-and-paper-clip",
    "EMPTY": b"",
    "WIDE": VALUE.encode("utf-16"),
    "VAST": b"x" * 65537,
}
WITHHELD = "some files were not kept, because a secret is in them"


@pytest.fixture(scope="module")
def fleet(shared_farm):
    secrets = shared_farm.directory / "secrets"
    secrets.mkdir()
    for name, content in FILES.items():
        (secrets / name).write_bytes(content)
    shared_farm.agent("keeper", arguments=["--secrets", secrets])
    return shared_farm


def run(fleet, command, secrets=("KEY",), **spec):
    return fleet.finish(fleet.submit(command, **{"runs": 1, "on": "keeper", "secrets": secrets} | spec))


def assert_nowhere(farm, grind, part=VALUE[:13]):
    """Logs and kept files are compressed on disk, so they are searched as the coordinator serves them."""
    places = {path: reply.body for path, reply in replies_about(farm, grind).items()}
    if f"/grinds/{grind['id']}/runs/1/files" in places:
        places |= kept_files(farm, grind)
    places |= files_below(farm.data) | {"its log": (farm.directory / "serve.log").read_bytes()}
    assert [place for place, content in places.items() if part.encode() in content] == []


def test_a_secret_reaches_every_step_and_is_masked_wherever_it_comes_out(fleet):
    script = """echo "test $KEY"; echo "stderr $KEY" >&2; printf %s "$KEY" | sha256sum; cd "$GRINDER_OUT"
        printf '1..1\\nnot ok 1 - logs in as %s\\n# refused %s\\n' "$KEY" "$KEY" > "$KEY.tap"
        echo "<testsuite name='$KEY'><testcase name='$KEY'><failure message='$KEY'/></testcase></testsuite>" > r.xml
        echo "$KEY" > content; touch "name-$KEY"; echo harmless > harmless; echo "$KEY" > "$OLDPWD/extra"; exit 1"""
    steps = {"setup": 'echo "grinder-build: $KEY"', "before": 'echo "before $KEY"', "after": 'echo "after $KEY"'}
    grind = run(fleet, sh(script), keep=["extra"], **steps)
    lines = fleet.output(grind).splitlines()
    assert {"test ***", "stderr ***", "before ***", "after ***"} <= set(lines)
    assert f"{hashlib.sha256(VALUE.encode()).hexdigest()}  -" in lines
    assert fleet.rows(grind, "setups")[0]["build"] == "***"
    details = fleet.api("GET", f"/grinds/{grind['id']}/runs/1")
    assert details["launch"]["env"]["KEY"] == "***"
    assert details["tests"]["failed"] == 2 and all("***" in name for name in details["tests"]["failed_names"])
    assert ([file["name"] for file in details["files"]], WITHHELD in grind["warnings"]) == (["out/harmless"], True)
    assert_nowhere(fleet, grind)


@pytest.mark.parametrize("step", ["setup", "before"])
def test_a_step_that_fails_gives_away_nothing(fleet, step):
    grind = run(fleet, ["true"], **{step: 'echo "cannot use $KEY"; exit 1'})
    assert "cannot use ***" in fleet.output(grind)
    assert_nowhere(fleet, grind)


def test_live_output_holds_back_the_first_half_of_a_secret(fleet, tmp_path):
    fifo = tmp_path / "fifo"
    os.mkfifo(fifo)
    script = 'printf "[%.13s" "$KEY"; read -r _ < "$1"; printf "%s]" "${KEY#?????????????}"; read -r _ < "$1.2"'
    os.mkfifo(f"{fifo}.2")
    grind = fleet.submit(sh(script, fifo), runs=1, on="keeper", secrets=["KEY"])

    def live():
        return base64.b64decode(fleet.api("GET", f"/grinds/{grind['id']}/runs/1/live")["bytes"])

    assert wait_until(live, "output") == b"["
    fifo.write_text("\n")
    assert wait_until(lambda: (text := live()).endswith(b"]") and text, "the rest") == b"[***]"
    (tmp_path / "fifo.2").write_text("\n")
    assert fleet.output(fleet.finish(grind)) == "[***]"


def test_a_name_that_is_cut_to_length_keeps_no_half_of_a_secret(fleet):
    """Each case has the secret at another distance, so that some lie across the cut, wherever that is."""
    script = 'echo 1..300; for n in $(seq 300); do printf "not ok $n - %0$((n * 4))d%s\\n" 0 "$OTHER"; done'
    grind = run(fleet, sh(script), ["OTHER"], reports=["-"])
    assert fleet.rows(grind)[0]["tests"]["failed"] == 300
    assert_nowhere(fleet, grind, "staple-and")


def test_a_secret_in_a_subtest_of_node_is_masked(fleet):
    test = """const {describe, it} = require("node:test"), key = process.env.KEY;
    describe("cart", () => { it("uses " + key, () => { throw new Error("refused " + key); }); });"""
    script = 'echo "$1" > a.test.js; node --test --test-reporter=tap > "$GRINDER_OUT/a.tap"'
    grind = run(fleet, sh(script, test))
    assert [case["name"] for case in fleet.api("GET", f"/grinds/{grind['id']}/cases")["items"]] == ["test.uses ***"]
    assert_nowhere(fleet, grind)


def test_files_as_editors_save_them_give_the_value_alone(fleet):
    script = (
        'for v in "$FROM_WINDOWS" "$PEM" "${EMPTY-unset}"; do printf %s "$v" | sha256sum; done; echo "$PEM" | cat -n'
    )
    grind = run(fleet, sh(script), ["FROM_WINDOWS", "PEM", "EMPTY"])
    hashes = [hashlib.sha256(value.encode()).hexdigest() for value in (VALUE, PEM, "")]
    assert [line.split()[0] for line in fleet.output(grind).splitlines()[:3]] == hashes
    assert_nowhere(fleet, grind, "line-of-the-key")


def test_a_grind_gets_only_the_secrets_that_it_names(fleet):
    assert fleet.output(run(fleet, sh('echo "${KEY-unset} ${PEM+set}"'), ["PEM"])) == "unset set\n"
    for name in ("../data/admin.token", "", "A=B"):
        problem = fleet.api("POST", "/grinds", {"command": ["true"], "secrets": [name]}, expect=400)
        assert problem["field"].startswith("secrets")


@pytest.mark.parametrize(("name", "reason"), [("ABSENT", "no such file"), ("WIDE", "UTF-16"), ("VAST", "64 KiB")])
def test_a_secret_that_cannot_be_had_is_an_error_that_names_it(farm, fleet, name, reason):
    fleet.api("POST", "/agents/keeper/resume")
    grind = run(fleet, ["touch", str(farm.cwd / "ran")], [name], name="needs a secret")
    (row,) = fleet.rows(grind)
    assert (row["outcome"], (farm.cwd / "ran").exists()) == ("error", False)
    assert f"keeper has no secret {name}" in row["reason"] and reason in row["reason"]


def test_an_agent_without_secrets_does_not_take_one_from_its_environment(fleet):
    fleet.agent("bare", env={"KEY": VALUE})
    assert "started without --secrets" in fleet.rows(run(fleet, ["true"], on="bare"))[0]["reason"]


CRASH = """
#include <stdlib.h>
void log_in(const char* key) { abort(); }
int main(int argc, char** argv) { log_in(getenv("KEY")); }
"""


@needs_cores
def test_a_core_is_withheld_and_its_backtrace_kept(fleet, compile_c):
    grind = run(fleet, [str(compile_c("crash", CRASH))])
    (row,) = fleet.rows(grind)
    assert (row["outcome"], [file["name"] for file in row["files"]]) == ("crash", ["stacks.txt"])
    assert "log_in" in grind["groups"][0]["title"] and WITHHELD in grind["warnings"]
    assert_nowhere(fleet, grind)


def test_a_hung_process_with_a_secret_in_its_arguments_is_masked(fleet):
    grind = run(fleet, sh('exec sh -c "echo up; sleep 600; :" "$KEY"'), silence=2)
    assert "sleep 600; : ***" in fleet.output(grind)
    assert_nowhere(fleet, grind)


def test_locally_a_secret_comes_from_the_environment(farm):
    farm.serve()
    command = ["--local", "-n", 1, "--clean-env", "--secret", "KEY", "--", *sh('echo "$KEY ${#KEY}"; exit 1')]
    grind = farm.grind(*command, env={"KEY": VALUE}, expect=1)
    assert farm.output(grind) == f"*** {len(VALUE)}\n"
    assert_nowhere(farm, grind)
    assert "no secret KEY: it is not in the environment" in farm.cli("run", *command, expect=3).stdout
