"""The commands as a person or a script meets them."""

import csv
import io
import json
import os
import pty
import re
import signal
import socket
from xml.etree import ElementTree

import pytest
from farm import BIN, PATIENCE, counts, is_alive, sh, wait_until
from scripted_agent import ScriptedAgent

COLOUR = re.compile(r"\x1b\[[\d;]*m")
RAW_LOG = b"\xff\x00\x1b[2Jcaf\xc3\xa9\r\nno newline"


@pytest.fixture(scope="module")
def fleet(shared_farm):
    shared_farm.agents({"a": ["pool", "ub18"], "b": ["pool"]})
    return shared_farm


@pytest.fixture(scope="module")
def flaky(fleet):
    """Runs 2 and 4 of 5 fail, on agent a."""
    script = r"printf '\377\000\033[2Jcaf\303\251\r\nno newline'; [ $((GRINDER_RUN % 2)) = 1 ] || exit 7"
    return fleet.finish(fleet.submit(sh(script), runs=5, on="a", name="odd, <even>"))


class Terminal:
    """`grinder` with its output on a pseudo-terminal."""

    def __init__(self, farm, *arguments, env):
        self.screen, tty = pty.openpty()
        self.process = farm.start(*arguments, stdout=tty, stderr=tty, env={"TERM": "xterm"} | env)
        os.close(tty)
        os.set_blocking(self.screen, False)
        self.text = ""
        self.ended = False

    def read(self):
        try:
            self.text += os.read(self.screen, 65536).decode()
        except BlockingIOError:
            pass
        except OSError:
            self.ended = True
        return self

    def wait_for(self, pattern):
        wait_until(lambda: re.search(pattern, COLOUR.sub("", self.read().text)), pattern)

    def finish(self):
        wait_until(lambda: self.read().ended, "the command to end")
        os.close(self.screen)
        return self.process.wait()


@pytest.mark.parametrize("env", [{}, {"NO_COLOR": "1"}], ids=["colour", "NO_COLOR"])
def test_a_terminal_gets_a_live_bar(fleet, gate, env):
    terminal = Terminal(fleet, "run", "-n", 4, "--on", "a", "--", *gate.command, env=env)
    for code in (1, 0):
        gate.wait_for(1)[0].release(code)
    terminal.wait_for(r"\r\[#+-+\] 2 of 4 runs, 1 failed, about .* left")
    gate.open()
    assert terminal.finish() == 1
    assert "Failed 1 of 4" in terminal.text
    assert bool(COLOUR.search(terminal.text)) == (not env)


def test_a_pipe_gets_plain_lines(fleet, gate):
    command = fleet.start("run", "-n", 3, "--on", "b", "--", *gate.command)
    [run] = gate.wait_for(1)
    lines = [command.stderr.readline(), command.stderr.readline()]
    run.release()
    gate.open()
    out, err = command.communicate(timeout=PATIENCE)
    assert lines[1] == b"0 of 3 runs, 0 failed\n"
    assert not re.search(b"[\r\x1b]", b"".join(lines) + out + err)


def test_a_clean_grind_says_what_it_rules_out(fleet):
    assert "0 of 300: below 1.0%" in fleet.cli("run", "-n", 300, "--on", "pool", "--", "true").stdout


def test_ctrl_c_cancels_and_prints_what_is_known(fleet, gate):
    command = fleet.start("run", "--on", "a", "--", *gate.command)
    gate.wait_for(1)[0].release(1)
    [second] = gate.wait_for(1)
    command.send_signal(signal.SIGINT)
    text = command.communicate(timeout=PATIENCE)[0].decode()
    assert command.returncode == 130
    assert "Cancelled" in text and "1 of 1" in text
    assert not is_alive(second.pid)


def test_a_second_ctrl_c_leaves_without_waiting_for_the_agent(fleet):
    with ScriptedAgent(fleet) as agent:
        agent.join("deaf")
        command = fleet.start("run", "--on", "deaf", "--", "true")
        agent.take()
        command.send_signal(signal.SIGINT)
        assert agent.receive("stop")["kill"]
        command.send_signal(signal.SIGINT)
        out, err = command.communicate(timeout=PATIENCE)
    assert (command.returncode, out) == (130, b"")
    assert b"Ctrl-C again" in err


def test_ctrl_c_on_wait_leaves_the_grind_alone(fleet):
    grind = fleet.submit(["true"], on="not-yet", queue=True)
    command = fleet.start("wait", grind["id"])
    assert command.stderr.readline().startswith(b"Waiting")
    command.send_signal(signal.SIGINT)
    assert command.wait(PATIENCE) == 130
    assert fleet.now(grind)["state"] == "queued"
    fleet.cli("cancel", grind["id"])
    assert fleet.json("wait", grind["id"], expect=3)["state"] == "cancelled"


def test_show_wait_and_cancel_agree_on_a_grind_that_has_ended(fleet, flaky):
    assert fleet.json("show", flaky["id"]) == flaky
    assert fleet.json("wait", flaky["id"], expect=1) == flaky
    assert fleet.json("cancel", flaky["id"]) == flaky


def test_test_output_cannot_drive_the_terminal(fleet, flaky):
    text = fleet.cli("show", flaky["id"]).stdout
    assert "café" in text and not re.search("[\0\r\x1b]", text)


def test_log_gives_the_bytes(fleet, flaky):
    assert fleet.log(flaky, 2) == RAW_LOG


def test_list_is_newest_first_and_paged(fleet, flaky):
    newer = fleet.finish(fleet.submit(["true"], runs=1, on="a"))
    assert [grind["id"] for grind in fleet.json("list", "--limit", 1)["items"]] == [newer["id"]]
    text = fleet.cli("list", "--state", "done", "--cursor", flaky["id"] + 1).stdout
    assert re.fullmatch(rf" *{flaky['id']} .* done +flaky +2 of 5 +odd, <even>", text.splitlines()[1])


def test_runs_in_every_format(fleet, flaky):
    def runs(*options):
        return fleet.cli("runs", flaky["id"], *options).stdout

    rows = fleet.runs(flaky)
    assert [(row["run"], row["exit_code"]) for row in rows] == [(1, 0), (2, 7), (3, 0), (4, 7), (5, 0)]
    assert json.loads(runs("--json", "--outcome", "fail"))["items"] == [rows[1], rows[3]]
    columns = ["run", "variant", "agent", "outcome", "seed"]
    expected = [[str(row[column]) for column in columns] for row in rows]
    assert [line.split()[:5] for line in runs().splitlines()[1:]] == expected
    assert [[row[c] for c in columns] for row in csv.DictReader(io.StringIO(runs("--format", "csv")))] == expected
    suite = ElementTree.fromstring(runs("--format", "junit")).find("testsuite")
    assert (suite.get("name"), suite.get("failures")) == ("odd, <even>", "1")
    assert "2 of 5" in suite.find("testcase/failure").get("message")


def test_agents_lists_state_slots_and_labels(fleet):
    assert re.search(r"^a +online +0 of 1 +pool ub18$", fleet.cli("agents").stdout, re.MULTILINE)


def test_options_become_spec_fields_and_a_shown_spec_starts_again(fleet):
    options = "-n 2 --name twice --on pool --each --agent-wait 2h --max-parallel 3 --until-passes 50 --for 10m"
    options += " --priority -2 --seed 9 -j 1 --timeout 1m30s --env A=x=y --vs slow --timeout 90.5 --env B="
    grind = fleet.grind(*options.split(), "--", "echo", "--json", "--", "")
    shown = fleet.cli("show", grind["id"], "--spec").stdout
    assert json.loads(shown) == {
        "command": ["echo", "--json", "--", ""],
        "name": "twice",
        "runs": 2,
        "on": "pool",
        "spread": "each",
        "agent_wait": 7200,
        "max_parallel": 3,
        "stop": {"passes": 50, "seconds": 600},
        "priority": -2,
        "seed": 9,
        "parallel": 1,
        "timeout": 90,
        "env": {"A": "x=y"},
        "variants": [{"name": "slow", "timeout": 90.5, "env": {"B": ""}}],
    }
    assert fleet.grind("--spec", "-", stdin=shown.encode())["spec"] == grind["spec"]
    (fleet.cwd / "spec.json").write_text("\ufeff" + shown, newline="\r\n")
    assert fleet.grind("--spec", "spec.json", "-n", 1)["spec"] == grind["spec"] | {"runs": 1}


@pytest.fixture(scope="module")
def original(fleet):
    variants = [{"name": "x", "env": {"X": "1"}, "timeout": 70}, {"name": "y"}]
    spec = {"runs": 1, "on": "b", "env": {"A": "1", "B": "1"}, "keep": ["*.log"], "variants": variants}
    return fleet.finish(fleet.submit(["true"], **spec))


def test_rerun_keeps_everything_but_the_seed(fleet, original):
    again = fleet.json("rerun", original["id"])
    assert [change["field"] for change in again["changes"]] == ["seed"]
    assert again["spec"] == original["spec"] | {"seed": again["spec"]["seed"]}
    assert counts(again["by_agent"]) == {"b": (0, 3)}


def test_rerun_merges_its_changes_and_prints_them(fleet, original):
    options = "-n 2 --seed 5 --env B=2 --env C=3 --keep *.dmp --vs x --env Y=2 --vs z"
    done = fleet.cli("rerun", original["id"], "--json", *options.split())
    assert json.loads(done.stdout)["spec"] == original["spec"] | {
        "runs": 2,
        "seed": 5,
        "env": {"A": "1", "B": "2", "C": "3"},
        "keep": ["*.log", "*.dmp"],
        "variants": [{"name": "x", "env": {"X": "1", "Y": "2"}, "timeout": 70}, {"name": "y"}, {"name": "z"}],
    }
    assert set(re.findall(r"^  (\w+)", done.stderr, re.MULTILINE)) == {"runs", "seed", "env", "keep", "variants"}
    assert "runs: 1 -> 2" in done.stderr


def test_rerun_unsets_fields_and_replaces_the_command(fleet, original):
    options = "--unset keep --unset env.A --unset variants.x"
    spec = fleet.json("rerun", original["id"], *options.split(), "--", "false", expect=1)["spec"]
    assert "keep" not in spec
    assert (spec["command"], spec["env"], spec["variants"]) == (["false"], {"B": "1"}, [{"name": "y"}])


def test_rerun_of_one_run_repeats_its_seed_on_its_agent(fleet):
    grind = fleet.finish(fleet.submit(["true"], runs=4, on="pool"))
    third = fleet.rows(grind)[2]
    again = fleet.json("rerun", grind["id"], "--run", 3, "-n", 3)
    assert [(run["seed"], run["agent"]) for run in fleet.rows(again)] == [(third["seed"], third["agent"])] * 3


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("run", "after --"),
        ("run ./test", "after --"),
        ("run -n 0 -- true", "--runs"),
        ("run -n 100000001 -- true", "100,?000,?000"),
        ("run --timeout 5x -- true", "--timeout.*5x"),
        ("run --on a&&(b -- true", "--on.*position 6"),
        ("run --env NAME -- true", "--env.*K=V"),
        ("run --vs default -- true", "--vs.*baseline"),
        ("run --on a --vs other --on b -- true", "--on.*whole grind"),
        ("run --secret ../KEY -- true", "--secret.*a name has letters"),
        ("run --target nightly", 'no target "nightly"'),
        ("target frobnicate", 'unknown command "frobnicate"'),
        ("run --until-decided -- true", "needs a variant"),
        ("run --same-build -- true", "grinder: --same-build: it is for rerun"),
        ("run --alone -- true", "grinder: --alone: it needs a test case"),
        ("run -- ./test", "grinder: the test's command: an agent starts.*--ship"),
        ("list --limit 0", "grinder: --limit: expected"),
        ("token create brief --role user --expires soon", "grinder: --expires: expected"),
        ("run --spec absent.json", "absent.json"),
        ("rerun ID --unset colour", "colour"),
        ("rerun ID --run 99", "run"),
        ("show 99999", "no grind 99999"),
        ("log ID 99", "run 99"),
        ("runs ID --format xml", "--format"),
        ("list --server localhost:7420", "--server.*URL"),
    ],
)
def test_bad_usage_exits_2_and_names_the_cause(fleet, flaky, words, message):
    done = fleet.cli(*words.replace("ID", str(flaky["id"])).split(), expect=2)
    assert done.stdout == "" and re.search(message, done.stderr), done.stderr


@pytest.mark.parametrize(
    ("text", "message"),
    [(b'{"command": ["true"],\n "runs": }', "line 2"), (b'{"command": ["true"], "run": 5}', "run: unknown field")],
    ids=["syntax", "field"],
)
def test_a_bad_spec_file_is_refused_with_the_place(fleet, text, message):
    assert message in fleet.cli("run", "--spec", "-", stdin=text, expect=2).stderr


def test_a_refused_token_and_a_closed_port_exit_3(fleet):
    assert "token was refused" in fleet.cli("list", env={"GRINDER_TOKEN": "wrong"}, expect=3).stderr
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}"
        assert url in fleet.cli("run", "--server", url, "--", "true", expect=3).stderr


def test_an_agent_with_a_refused_token_exits_3(fleet):
    words = ["--server", fleet.url, "--work", fleet.directory / "refused"]
    assert fleet.daemon("refused", BIN / "grinder-agent", *words, env={"GRINDER_TOKEN": "wrong"}).wait(PATIENCE) == 3
    assert "refused the token" in (fleet.directory / "refused.log").read_text()


def test_a_token_file_saved_on_windows_is_read(fleet):
    (fleet.cwd / "token").write_text(f"\ufeff{fleet.token}\n", newline="\r\n")
    assert fleet.json("agents", "--token-file", "token", env={"GRINDER_TOKEN": "wrong"})["items"]


@pytest.mark.parametrize("command", [[], ["run"], ["rerun"]], ids=str)
def test_help_has_examples(fleet, command):
    assert re.search(r"Examples:\n  grinder \w+", fleet.cli(*command, "--help").stdout)


def test_serve_writes_private_tokens_and_has_its_directory_to_itself(fleet):
    assert [(fleet.data / f"{role}.token").stat().st_mode & 0o777 for role in ("admin", "agent")] == [0o600] * 2
    assert re.fullmatch(r"http://127\.0\.0\.1:\d+", fleet.url)
    assert "another coordinator" in fleet.cli("serve", "--listen", "127.0.0.1:0", expect=2).stderr


def test_serve_reads_a_config_file_with_paths_relative_to_it(farm):
    config = farm.directory / "grinder.toml"
    config.write_text('data = "elsewhere"\nlisten = "127.0.0.1:0"\nlease = "1m"\nfetch_hosts = []\n')
    farm.daemon("serve", BIN / "grinder", "serve", "--config", config)
    wait_until((farm.directory / "elsewhere/url").exists, "the coordinator")
    farm.url = (farm.directory / "elsewhere/url").read_text().strip()
    assert farm.http("GET", "/healthz").json == {"status": "ok"}


@pytest.mark.parametrize(("line", "message"), [("leese = 5", "leese"), ('lease = "soon"', "lease"), ("lease =", "")])
def test_a_bad_config_file_is_refused_with_the_line(farm, line, message):
    (farm.cwd / "grinder.toml").write_text(f'listen = "127.0.0.1:0"\n{line}\n')
    assert f"grinder.toml, line 2: {message}" in farm.cli("serve", "--config", "grinder.toml", expect=2).stderr


def test_help_leads_with_what_most_people_need(farm):
    def first_list(*command):
        heading, *lines = farm.cli(*command, "--help").stdout.split("\n\n")[1].splitlines()
        return heading, [line.split()[0] for line in lines]

    assert first_list() == ("Everyday commands:", ["hunt", "triage", "run", "verify", "show"])
    heading, options = first_list("run")
    assert heading == "Common options:" and options[0] == "-n,--runs" and len(options) < 15
