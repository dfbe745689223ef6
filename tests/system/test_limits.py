"""Limits, slow clients and agents that break the protocol."""

import base64
import contextlib
import json
import random
import select
from pathlib import Path
from urllib.parse import quote

import pytest
import websockets
from access import ask, dial, head, refusal, replies_about, reply_on, serve_with, upload
from farm import counts, sh, wait_until
from scripted_agent import ScriptedAgent, hello

MIB = 1 << 20
QUEUED = {"runs": 1, "on": "nowhere", "queue": True}


@pytest.fixture(scope="module")
def fleet(shared_farm):
    shared_farm.agent("good")
    return shared_farm


def assert_unharmed(fleet):
    assert fleet.finish(fleet.submit(["true"], runs=2, on="good"))["verdict"] == "passed"
    assert "\ngrinder_failed_commits_total 0\n" in fleet.http("GET", "/metrics").body.decode()


def assert_readable(fleet, grind):
    replies_about(fleet, grind)
    exports = [f"runs?format={form}" for form in ("csv", "jsonl", "junit")]
    paths = [f"/api/v1/grinds/{grind['id']}/{part}" for part in ("report", *exports)]
    for path in (*paths, "/api/v1/grinds", "/api/v1/agents", "/api/v1/tests"):
        assert fleet.http("GET", path).status == 200, path


@pytest.mark.parametrize(
    ("request_line", "size", "limit"),
    [
        ("PUT /api/v1/blobs/" + "0" * 64, (16 << 30) + 1, "16 GiB"),
        ("POST /api/v1/grinds", MIB + 1, "1 MiB"),
        ("POST /api/v1/session", 4097, "4 KiB"),
    ],
    ids=["upload", "spec", "no token"],
)
def test_a_body_past_its_limit_is_refused_before_any_of_it_is_sent(fleet, request_line, size, limit):
    with dial(fleet, head(fleet.token, request_line, f"Content-Length: {size}")) as connection:
        status, detail = refusal(reply_on(connection))
    assert status == 413 and limit in detail
    at_limit = head(fleet.token, request_line, f"Content-Length: {size - 1}", "Expect: 100-continue")
    with dial(fleet, at_limit) as connection:
        assert connection.recv(12) == b"HTTP/1.1 100"


def test_a_body_of_unstated_length_is_refused_at_the_limit(fleet):
    start = head(fleet.token, "POST /api/v1/grinds", "Transfer-Encoding: chunked")
    with dial(fleet, start + f"{MIB:x}\r\n{' ' * MIB}\r\n" + f"1000\r\n{' ' * 0x1000}\r\n") as connection:
        assert refusal(reply_on(connection)) == (413, "the limit for a request is 1 MiB")


def test_an_upload_without_a_token_is_refused_unread(fleet):
    with dial(fleet, head(None, "PUT /api/v1/blobs/" + "0" * 64, f"Content-Length: {1 << 30}")) as connection:
        assert reply_on(connection).status == 401


@pytest.mark.parametrize(
    "text",
    [
        head(None, "GET /healthz", "Padding: " + "x" * 33_000),
        head(None, "POST /api/v1/session", "Content-Length: -1"),
        head(None, "POST /api/v1/session", "Content-Length: 5", "Content-Length: 6"),
        head(None, "GET /%zz"),
        "\x16\x03\x01 not HTTP\r\n\r\n",
    ],
    ids=["long head", "negative length", "two lengths", "bad escape", "not HTTP"],
)
def test_a_malformed_request_gets_400(fleet, text):
    with dial(fleet, text) as connection:
        assert reply_on(connection).status == 400


@pytest.mark.parametrize("path", ["/api/v1/blobs/..%2Fadmin.token", "/api/v1/blobs/incoming", "/assets/..%2Flock.js"])
def test_a_path_names_no_file_of_the_data_directory(fleet, path):
    assert ask(fleet.url, fleet.token, "GET", path).status in (400, 404)


def test_a_report_past_its_limit_is_named_and_not_read(fleet):
    script = 'truncate -s $((256 * 1024 * 1024 + 1)) "$1"'
    grind = fleet.finish(fleet.submit(sh(script, "big.xml"), runs=1, on="good", reports=["big.xml"]))
    assert grind["verdict"] != "passed"
    assert "big.xml is larger than the limit of 256 MiB" in fleet.rows(grind)[0]["reason"]


def is_closed(connection):
    try:
        return bool(select.select([connection], [], [], 0)[0]) and connection.recv(1) == b""
    except ConnectionResetError:
        return True


def test_at_the_connection_limit_idle_clients_make_way(farm):
    serve_with(farm, "max_connections = 8")
    beginnings = ["", "GET /healthz HTTP/1.1\r\nHo", head(None, "POST /api/v1/session", "Content-Length: 100") + "{"]
    with ScriptedAgent(farm) as agent, contextlib.ExitStack() as stack:
        agent.join("a")
        idlers = [stack.enter_context(dial(farm, text)) for text in beginnings * 10]
        grind = farm.submit(["true"], runs=1)
        assert sum(map(is_closed, idlers)) >= len(idlers) - 8
        agent.report(agent.take(), "pass")
        assert farm.finish(grind)["verdict"] == "passed"


def begin_submission(farm):
    """A connection that is busy for certain: the coordinator has asked it for its body."""
    connection = dial(farm, head(farm.token, "POST /api/v1/grinds", "Content-Length: 2", "Expect: 100-continue"))
    assert connection.recv(25) == b"HTTP/1.1 100 Continue\r\n\r\n"
    return connection


def test_when_every_connection_is_busy_the_next_gets_503(farm):
    serve_with(farm, "max_connections = 8")
    with contextlib.ExitStack() as stack:
        busy = [stack.enter_context(begin_submission(farm)) for _ in range(8)]
        assert refusal(farm.http("GET", "/healthz")) == (503, "the coordinator is at its limit of 8 connections")
        busy[0].sendall(b"{}")
        assert reply_on(busy[0]).json["field"] == "command"
        assert farm.http("GET", "/healthz").status == 200


def has_been_read(farm, connection):
    """By the kernel's table of sockets: nothing is on its way to the coordinator, or waiting there."""
    ports = {f"{port:04X}" for port in (connection.getsockname()[1], connection.getpeername()[1])}
    rows = [line.split() for line in Path(f"/proc/{farm.server.pid}/net/tcp").read_text().splitlines()[1:]]
    return all(row[4] == "00000000:00000000" for row in rows if {row[1][-4:], row[2][-4:]} == ports)


@pytest.mark.parametrize("who", ["gone", "anonymous"])
def test_waiting_for_a_grind_cannot_lock_others_out(farm, who):
    serve_with(farm, "max_connections = 8", "--anonymous-read")
    wait = head(
        farm.token if who == "gone" else None, f"GET /api/v1/grinds/{farm.submit(['true'], **QUEUED)['id']}?wait=9999"
    )
    with contextlib.ExitStack() as stack:
        for _ in range(8):
            connection = stack.enter_context(dial(farm, wait))
            wait_until(lambda connection=connection: has_been_read(farm, connection), "the request to be read")
        if who == "gone":
            stack.close()
        wait_until(lambda: farm.http("GET", "/api/v1/agents").status == 200, "a place to come free")


def test_slow_clients_hold_up_nobody_and_are_served_in_the_end(fleet):
    content = random.Random(1).randbytes(24 * MIB)
    digest = upload(fleet, content)
    slow_upload = head(fleet.token, f"PUT /api/v1/blobs/{digest}", f"Content-Length: {len(content)}") + "x" * 2 * MIB
    with contextlib.ExitStack() as stack:
        # Of each kind, there are more than the coordinator has threads.
        for _ in range(13):
            stack.enter_context(dial(fleet, slow_upload))
            stack.enter_context(begin_submission(fleet))
            reader = stack.enter_context(dial(fleet, head(fleet.token, f"GET /api/v1/blobs/{digest}")))
        assert_unharmed(fleet)
        assert content in reply_on(reader).body
    wait_until(lambda: not any((fleet.data / "blobs/incoming").iterdir()), "broken uploads to be cleared away")


def send_reports(agent, *items):
    agent.sequence += 1
    agent.send({"type": "reports", "sequence": agent.sequence, "items": items})


def item(ticket, **result):
    return ticket | {"result": {"outcome": "fail", "seconds": 1} | result}


def profile(events=("Ir",), totals=(5,), functions=(["main", False, [5]],)):
    return {"profile": {"events": events, "totals": totals, "functions": functions}}


REFUSED_RESULTS = {
    "seconds": {"seconds": 1e300},
    "exit_code": {"exit_code": 256},
    "signal": {"signal": 0},
    "peak_bytes": {"peak_bytes": 1 << 63},
    "signature": {"signature": "s" * 65},
    "tests.passed": {"tests": {"passed": 1 << 40, "failed": 0, "skipped": 0, "failed_names": []}},
    "cases[0]": {"cases": [["short", 1]]},
    "cases": {"cases": [["a", 1, 0, 0, 0]] * 50_001},
    "warnings": {"warnings": "w"},
    "outcome": {"outcome": "meh"},
    "log": {"log": "A" * (12 * MIB + 4)},
    "files_blob": {"files_blob": "../admin.token", "files": []},
    "launch.command": {"launch": {"command": 1}},
    "profile.events": profile(events=["Ir", "Ir"]),
    "profile.totals": profile(totals=[1, 2]),
    "profile.totals[0]": profile(totals=[-1]),
    "profile.functions[0][2]": profile(functions=[["main", False, [1, 2]]]),
    "profile.functions[1]: repeats": profile(functions=[["main", False, [1]]] * 2),
    "profile.functions[1]: either": profile(functions=[["a", False, [1], [1]], ["b", False, [1]]]),
    "profile.functions[1]: the costs": profile(functions=[["a", False, [1 << 53]], ["b", False, [1]]]),
}


def test_a_result_out_of_range_costs_only_its_run_and_counts_for_nothing(fleet):
    with ScriptedAgent(fleet) as agent:
        agent.join("wild", slots=2)
        for field, result in REFUSED_RESULTS.items():
            bad, good = (fleet.submit(["true"], runs=1, on="wild", spread="each") for _ in range(2))
            tickets = [agent.take(), agent.take()]
            send_reports(agent, item(tickets[0], **result), item(tickets[1], outcome="pass"))
            assert fleet.finish(good)["verdict"] == "passed"
            (attempt,) = wait_until(lambda bad=bad: fleet.rows(bad, "attempts"), "the attempt")
            assert f"cannot be read: items[0].result.{field}" in attempt["reason"]
            assert (attempt["kind"], fleet.now(bad)["total"]["runs"]) == ("error", 0)
            retry = agent.take()
            send_reports(agent, item(retry))
            fleet.finish(bad)
    assert_unharmed(fleet)


def test_an_agent_of_the_first_release_may_send_any_number_of_warnings(fleet):
    with ScriptedAgent(fleet) as agent:
        agent.join("wordy")
        grind = fleet.submit(["true"], runs=1, on="wordy")
        agent.report(agent.take(), "pass", warnings=["an empty file"] * 101)
    ended = fleet.finish(grind)
    assert (ended["verdict"], ended["warnings"]) == ("passed", ["an empty file"])


@pytest.mark.parametrize(
    "message",
    [
        b"\xff\x00",
        "[" * 100_000,
        '{"type": "reports", "sequence": 1e-99999, "items": 3}',
        json.dumps(hello("many", slots=513)),
        json.dumps(hello("many", machine={"name": "many", "labels": [f"l{n}" for n in range(1001)]})),
        json.dumps(hello("x" * 201)),
        json.dumps(hello("nul\0")),
    ],
    ids=["binary", "deep", "numbers", "slots", "labels", "long name", "NUL"],
)
def test_a_malformed_message_ends_only_its_connection(fleet, message):
    with ScriptedAgent(fleet) as agent:
        agent.send(message)
        assert agent.receive("refused")["final"]
    assert_unharmed(fleet)


def test_a_message_past_64_mib_is_refused_by_its_header(fleet):
    with ScriptedAgent(fleet) as agent:
        agent.join("vast")
        header = b"\x81\xff" + (64 * MIB + 1).to_bytes(8, "big") + bytes(4)
        agent.loop.call_soon_threadsafe(agent.socket.transport.write, header)
        with pytest.raises(websockets.ConnectionClosed, match="1009"):
            agent.receive("ack")
    assert_unharmed(fleet)


HUGE = 1_000_000_000
ODD_RESULTS = [
    {"signature": "", "title": ""},
    {"signature": "../../escaped", "title": "\x1b[2J<b>", "reason": "x" * 100_000, "likeness": "../../escaped"},
    {"seconds": 1e9, "cpu_seconds": 1e12, "peak_bytes": 1 << 53, "leaked": HUGE, "disturbances": 255},
    {"seconds": 0, "outcome": "pass", "exit_code": 255, "signal": 127, "lost_core": True, "likeness": "fail"},
    {"tests": {"passed": HUGE, "failed": HUGE, "skipped": HUGE, "failed_names": [""]}},
    {"cases": [["twice", HUGE, HUGE, HUGE, HUGE]] * 2 + [["", 0, 0, 0, 0]]},
    {"files_blob": "0" * 64, "files": [{"name": "../../escaped", "size": 1 << 53}]},
    {"setup": {"ok": False, "build": "../../escaped"}, "warnings": ["", "'); DROP TABLE runs; --"]},
    {"launch": {"command": [], "directory": "../../escaped", "env": {"": ""}}},
    profile(totals=[0], functions=[["main", False, [1 << 53], [0]]]),
    profile(totals=[1 << 53], functions=[["main", True, []]]),
    profile(events=["Dr", "Ir", ""], totals=[1], functions=[]),
]


def tickets_in(assign):
    return [{"grind": assign["grind"], "run": run["run"], "serial": run["serial"]} for run in assign["runs"]]


def test_odd_results_and_repeats_are_counted_once_and_read_back(fleet):
    with ScriptedAgent(fleet) as agent:
        agent.join("", machine={"name": "odd", "tools": ["valgrind"]})
        variants = [{"name": "other", "env": {"A": "1"}}]
        grind = fleet.submit(["true"], runs=len(ODD_RESULTS), on="odd", tool="cachegrind", variants=variants)
        results = ODD_RESULTS * 2
        random.Random(1).shuffle(results)
        while results:
            for ticket in tickets_in(agent.receive("assign")):
                send_reports(agent, *[item(ticket, **results.pop())] * 2)
        grind = fleet.finish(grind)
    assert counts(grind["by_agent"]) == {"odd": (2 * len(ODD_RESULTS) - 2, 2 * len(ODD_RESULTS))}
    assert grind["late_failures"] == 0
    assert_readable(fleet, grind)
    assert list(fleet.directory.parent.glob("escaped*")) + list(fleet.directory.rglob("escaped*")) == []
    assert_unharmed(fleet)


def test_a_log_that_cannot_be_unpacked_spoils_nothing_else(fleet):
    # The second is a zstd header that promises an exabyte.
    logs = [b"not zstd", b"\x28\xb5\x2f\xfd\xe0" + (1 << 60).to_bytes(8, "little")]
    with ScriptedAgent(fleet) as agent:
        agent.join("garbled")
        grind = fleet.submit(["true"], runs=2, on="garbled")
        while logs:
            for ticket in tickets_in(agent.receive("assign")):
                outcome = "pass" if len(logs) == 1 else "fail"
                send_reports(agent, item(ticket, outcome=outcome, log=base64.b64encode(logs.pop()).decode()))
        assert fleet.finish(grind)["verdict"] == "flaky"
    for run in (1, 2):
        assert "cannot be read" in fleet.http("GET", f"/api/v1/grinds/{grind['id']}/runs/{run}/log").json["detail"]
    assert_unharmed(fleet)


@pytest.mark.parametrize("name", ["../../escaped", "/tmp/..", "a\"b\\c'd", "<script>&", "%2e%2e ü"])
def test_an_odd_name_is_only_a_name(fleet, name):
    before = {path.name for path in fleet.data.iterdir()}
    label = f"odd-{name.encode().hex()}"
    with ScriptedAgent(fleet) as agent:
        agent.join("", machine={"name": name, "labels": [label, name + "=x"]}, session=name)
        grind = fleet.submit(["true"], runs=1, on=label)
        agent.report(agent.take(), "fail")
    assert counts(fleet.finish(grind)["by_agent"]) == {name: (1, 1)}
    assert fleet.api("POST", f"/agents/{quote(name, safe='')}/drain")["name"] == name
    assert_readable(fleet, grind)
    assert {path.name for path in fleet.data.iterdir()} == before
    assert list(fleet.directory.parent.glob("escaped*")) + list(fleet.directory.rglob("escaped*")) == []


def test_messages_in_any_order_leave_the_grind_whole(fleet):
    draw = random.Random(1)
    grind = fleet.submit(["true"], runs=60, on="restless", queue=True, agent_wait=0.1)
    tickets = []

    def any_ticket():
        ticket = draw.choice(tickets[-6:])
        return ticket | draw.choice([{}] * 6 + [{"run": 0}, {"run": 1 << 53}, {"serial": HUGE}, {"grind": 0}])

    def any_report():
        outcome = draw.choice(["pass", "fail", "crash", "timeout", "empty", "error", "cancelled", None])
        return item(any_ticket(), outcome=outcome) if outcome else any_ticket()

    with ScriptedAgent(fleet) as agent:
        agent.join("restless", slots=4)
        tickets += tickets_in(agent.receive("assign"))
    for life in range(25):
        fleet.wait_for_agent("restless", "offline")
        with ScriptedAgent(fleet) as agent:
            held = [any_ticket() for _ in range(draw.randrange(4))]
            agent.join("restless", session=f"life-{life // 2}", slots=draw.choice([1, 4, 512]), held=held)
            for _ in range(6):
                pause = {"type": "pause", "kind": draw.choice(["none", "busy", "unfit", "retiring"]), "reason": ""}
                output = {"type": "output", "request": 1, "running": True, "offset": 0, "bytes": ""}
                agent.send(draw.choice([pause, pause, output, output, {"type": "goodbye"}]))
                send_reports(agent, *[any_report() for _ in range(draw.randrange(4))])
                while (message := json.loads(agent.call(agent.socket.recv())))["type"] != "ack":
                    tickets += tickets_in(message) if message["type"] == "assign" else []
    fleet.agent("steady", "restless")
    grind = fleet.finish(grind)
    assert [row["run"] for row in fleet.rows(grind)] == list(range(1, 61))
    assert sum(grind["total"]["outcomes"].values()) == 60
    assert_readable(fleet, grind)
    assert_unharmed(fleet)


def test_a_flood_of_reports_does_not_stop_another_agents_grind(fleet):
    stray = item({"grind": 1, "run": 1, "serial": 1})
    message = json.dumps({"type": "reports", "sequence": 1, "items": [stray] * 20})

    async def flood(socket):
        with contextlib.suppress(websockets.ConnectionClosed):
            for _ in range(1000):
                await socket.send(message)

    with ScriptedAgent(fleet) as agent:
        agent.join("flooding")
        # It reads no acknowledgement either.
        agent.loop.call_soon_threadsafe(agent.socket.transport.pause_reading)
        grind = fleet.submit(["true"], runs=20, on="good")
        agent.call(flood(agent.socket))
        assert counts(fleet.finish(grind)["by_agent"]) == {"good": (0, 20)}
        agent.loop.call_soon_threadsafe(agent.socket.transport.abort)
    assert_unharmed(fleet)
