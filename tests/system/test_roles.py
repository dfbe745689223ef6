"""Who may do what: roles, tokens, an agent's reach, and what a browser may be made to send."""

import contextlib
import hashlib
import json
import sqlite3
import stat
from pathlib import Path

import pytest
from access import (
    UPGRADE,
    agent_command,
    archive_of,
    ask,
    file_token,
    files_below,
    new_token,
    output_of,
    refusal,
    scripted,
    stop,
    upload,
)
from farm import PATIENCE, ROOT, by_name, counts, sh, wait_until
from scripted_agent import hello

ADMIN = {"admin"}
USER = ADMIN | {"user"}
TRIGGER = USER | {"trigger"}
SIGN_IN = TRIGGER | {"viewer"}
READ = SIGN_IN | {"anonymous reader"}
AGENT = {"agent"}
ANYONE = READ | AGENT | {"nobody", "stranger"}

WHO_MAY = {
    "GET /healthz": ANYONE,
    "GET /api/v1/openapi.json": ANYONE,
    "POST /api/v1/session": SIGN_IN,
    "DELETE /api/v1/session": ANYONE,
    "GET /api/v1/session": READ,
    "GET /api/v1/grinds": READ,
    "POST /api/v1/grinds": TRIGGER,
    "GET /api/v1/grinds/{id}": READ,
    "POST /api/v1/grinds/{id}/rerun": TRIGGER,
    "POST /api/v1/grinds/{id}/verify": TRIGGER,
    "POST /api/v1/grinds/{id}/candidate": USER | AGENT,
    "POST /api/v1/grinds/{id}/cancel": TRIGGER,
    "GET /api/v1/grinds/{id}/report": READ,
    "GET /api/v1/grinds/{id}/strip": READ,
    "GET /api/v1/grinds/{id}/running": READ,
    "GET /api/v1/grinds/{id}/runs": READ,
    "GET /api/v1/grinds/{id}/runs/{run}": READ,
    "GET /api/v1/grinds/{id}/runs/{run}/log": READ,
    "GET /api/v1/grinds/{id}/runs/{run}/live": READ,
    "GET /api/v1/grinds/{id}/runs/{run}/marks": READ,
    "GET /api/v1/grinds/{id}/runs/{run}/files": READ,
    "GET /api/v1/grinds/{id}/runs/{run}/replay": USER | AGENT,
    "GET /api/v1/grinds/{id}/attempts": READ,
    "GET /api/v1/grinds/{id}/attempts/{attempt}/log": READ,
    "GET /api/v1/grinds/{id}/setups": READ,
    "GET /api/v1/grinds/{id}/setups/{setup}/log": READ,
    "GET /api/v1/history": READ,
    "GET /api/v1/tests": READ,
    "GET /api/v1/agents": READ,
    "POST /api/v1/agents/{name}/drain": ADMIN,
    "POST /api/v1/agents/{name}/resume": ADMIN,
    "GET /api/v1/pools": READ,
    "PUT /api/v1/blobs/{hash}": USER | AGENT,
    "GET /api/v1/blobs/{hash}": USER | AGENT,
    "HEAD /api/v1/blobs/{hash}": USER | AGENT,
    "GET /api/v1/agent/connect": AGENT,
    "POST /api/v1/agent/files": AGENT,
    "GET /api/v1/targets": READ,
    "GET /api/v1/targets/{name}": READ,
    "PUT /api/v1/targets/{name}": ADMIN,
    "DELETE /api/v1/targets/{name}": ADMIN,
    "GET /api/v1/tokens": ADMIN,
    "POST /api/v1/tokens": ADMIN,
    "DELETE /api/v1/tokens/{name}": ADMIN,
    "POST /api/v1/backup": ADMIN,
    "GET /metrics": READ,
    "GET /api/json": READ,
    "GET /me/api/json": READ,
    "GET /crumbIssuer/api/json": READ,
    "GET /crumbIssuer/api/xml": READ,
    "GET /job/{name}/api/json": READ,
    "POST /job/{name}/build": TRIGGER,
    "POST /job/{name}/buildWithParameters": TRIGGER,
    "GET /job/{name}/{build}/api/json": READ,
    "GET /job/{name}/{build}/consoleText": READ,
    "GET /job/{name}/{build}/logText/progressiveText": READ,
    "POST /job/{name}/{build}/logText/progressiveText": READ,
    "POST /job/{name}/{build}/stop": TRIGGER,
    "GET /queue/api/json": READ,
    "GET /queue/item/{id}/api/json": READ,
    "POST /queue/cancelItem": TRIGGER,
    "POST /queue/item/{id}/cancelQueue": TRIGGER,
}
JSON = {"Content-Type": "application/json"}
QUEUED = {"command": ["true"], "runs": 1, "on": "nowhere", "queue": True}


class World:
    """A farm in which every route has something to succeed on, so that only a caller's rights can stop it."""

    def __init__(self, farm, holder):
        self.farm = farm
        self.tokens = {role: new_token(farm, role, role) for role in ("viewer", "trigger", "user")}
        self.tokens |= {"admin": farm.token, "agent": file_token(farm, "agent"), "stranger": "0" * 64}
        new_token(farm, "spare", "viewer")
        self.blob = upload(farm, b"a tree")
        script = '[ -e erred ] || { touch erred; echo not yet; exit 127; }; echo wrong | tee "$GRINDER_OUT/f"; exit 1'
        for name in ("smoke", "spare"):
            spec = {"command": sh(script), "name": "smoke", "runs": 4, "on": "a", "setup": "echo built"}
            farm.api("PUT", f"/targets/{name}", {"spec": spec}, expect=201)
        agent = farm.agent("a")
        self.grind = farm.finish(
            ask(farm.url, self.tokens["trigger"], "POST", "/api/v1/grinds", {"target": "smoke"}).json
        )
        stop(agent)
        farm.wait_for_agent("a", "offline")
        holder.join("holder")
        search = {"kind": "bisect", "range": [1, 2]}
        self.bisection = farm.submit(
            ["false"], on="holder", ship=f"sha256:{self.blob}", setup="echo $GRINDER_VALUE", search=search
        )
        self.ticket = holder.take()
        self.ids = {kind: farm.rows(self.grind, kind + "s")[0]["id"] for kind in ("attempt", "setup")}

    def path(self, method, template):
        grind = self.bisection if template.endswith("/candidate") else self.grind
        name = "a" if "/agents/" in template else "spare" if method == "DELETE" else "smoke"
        query = {"/api/v1/history": "?name=smoke", "/queue/cancelItem": f"?id={grind['id']}"}.get(template, "")
        return template.format(id=grind["id"], run=1, build=1, hash=self.blob, name=name, **self.ids) + query

    def call(self, route, caller):
        method, template = route.split()
        token = self.tokens.get(caller)
        body = {
            "POST /api/v1/session": {"token": token or ""},
            "POST /api/v1/grinds": {"target": "smoke"},
            "POST /api/v1/grinds/{id}/verify": {"same_build": True},
            "POST /api/v1/grinds/{id}/candidate": {"value": "1", "machine": {"name": "holder"}},
            "PUT /api/v1/blobs/{hash}": archive_of(b"a tree"),
            "POST /api/v1/agent/files": self.ticket | {"signature": "s", "bytes": 1},
            "PUT /api/v1/targets/{name}": {"spec": QUEUED},
            "POST /api/v1/tokens": {"name": "new", "role": "admin"},
        }.get(route)
        headers = UPGRADE if template.endswith("/connect") else None
        return ask(self.farm.url, token, method, self.path(method, template), body, headers)

    def stored(self):
        with contextlib.closing(sqlite3.connect(f"file:{self.farm.data}/grinder.db?mode=ro", uri=True)) as database:
            # The scheduler words what a grind is waiting for in its own time.
            rows = [line for line in database.iterdump() if not line.startswith('INSERT INTO "grinds"')]
            rows += database.execute("SELECT id, spec, state, cancelling, expired FROM grinds")
        return rows, files_below(self.farm.data / "logs"), files_below(self.farm.data / "blobs")


def test_the_table_has_every_route():
    paths = json.loads((ROOT / "schema/openapi.json").read_text())["paths"]
    routes = {f"{method.upper()} {path}" for path, item in paths.items() for method in item if method != "parameters"}
    assert set(WHO_MAY) == routes


@pytest.mark.parametrize("tokenless", ["nobody", "anonymous reader"])
def test_every_route_with_every_role_and_with_none(farm, tokenless):
    farm.serve(*(["--anonymous-read"] if tokenless == "anonymous reader" else []))
    with scripted(farm, file_token(farm, "agent")) as holder:
        world = World(farm, holder)
        cases = [(route, caller) for route in WHO_MAY for caller in [*world.tokens, tokenless]]
        refused = [(route, caller) for route, caller in cases if caller not in WHO_MAY[route]]
        allowed = [case for case in cases if case not in refused]
        reads = [(route, caller) for route, caller in allowed if route.startswith(("GET", "HEAD"))]
        before = world.stored()

        expected = {case: 401 if case[1] in (tokenless, "stranger") else 403 for case in refused}
        assert {case: world.call(*case).status for case in refused} == expected
        assert world.stored() == before, "a refused request changed something"

        assert [(case, r.body) for case in reads if (r := world.call(*case)).status >= 400] == []
        only_writes = {route.split()[1] for route in WHO_MAY} - {route.split()[1] for route, _ in reads}
        assert {ask(farm.url, farm.token, "GET", world.path("GET", path)).status for path in only_writes} == {405}
        assert world.stored() == before, "a GET changed something"

        writes = [case for case in allowed if case not in reads]
        assert [(case, r.body) for case in writes if (r := world.call(*case)).status >= 400] == []
        assert world.stored() != before


@pytest.mark.parametrize("may_read", [True, False])
def test_a_command_without_a_token_reads_only_where_anyone_may(farm, may_read):
    farm.serve(*(["--anonymous-read"] if may_read else []))
    grind = farm.submit(["true"], name="queued-one", queue=True)
    del farm.env["GRINDER_TOKEN"]
    listing = farm.cli("list", expect=0 if may_read else 3)
    assert "queued-one" in listing.stdout if may_read else "a token is needed" in listing.stderr
    assert "a token is needed" in farm.cli("cancel", grind["id"], expect=3).stderr


def test_a_trigger_token_starts_targets_as_saved_and_cancels_only_its_own(shared_farm):
    token = new_token(shared_farm, "ci", "trigger")
    shared_farm.api("PUT", "/targets/saved", {"spec": QUEUED}, expect=201)
    others = shared_farm.api("POST", "/grinds", QUEUED, expect=201)

    def post(path, body=None):
        return ask(shared_farm.url, token, "POST", "/api/v1" + path, body)

    own = post("/grinds", {"target": "saved", "runs": 2}).json
    assert (own["started_by"], others["started_by"]) == ("ci", "admin")
    assert refusal(post("/grinds", QUEUED)) == (403, "a trigger token can start only saved targets")
    assert post(f"/grinds/{others['id']}/rerun").status == 403
    for change in (
        {"command": ["id"]},
        {"env": {"LD_PRELOAD": "x"}},
        {"before": "id"},
        {"wrap": ["id"]},
        {"keep": ["/etc/*"]},
        {"secrets": ["KEY"]},
        {"as_saved": True},
        {"variants": [{"name": "b", "setup": "id"}]},
    ):
        assert post("/grinds", {"target": "saved"} | change).status == 403, change
        assert post(f"/grinds/{own['id']}/rerun", change).status == 403, change
    assert post("/grinds?local_dir=/etc", {"target": "saved"}).status == 403
    undeclared = post("/grinds", {"target": "saved", "parameters": {"LD_PRELOAD": "x"}}).json
    assert "LD_PRELOAD" not in json.dumps(undeclared["spec"])
    assert post(f"/grinds/{others['id']}/cancel").status == 403
    assert shared_farm.now(others)["state"] == "queued"
    assert post(f"/grinds/{own['id']}/cancel").json["state"] == "cancelled"


def test_an_agent_for_targets_only_runs_nothing_else(shared_farm):
    shared_farm.agent("guarded", arguments=["--targets-only"])
    spec = {"command": ["true"], "runs": 1, "on": "guarded"}
    shared_farm.api("PUT", "/targets/blessed", {"spec": spec}, expect=201)
    for request in (spec, {"target": "blessed", "before": "id"}):
        assert "only saved targets" in shared_farm.api("POST", "/grinds", request, expect=422)["detail"]
    assert shared_farm.http("POST", "/api/v1/grinds", spec | {"as_saved": True}).status in (400, 422)
    waiting = shared_farm.submit(**spec, queue=True)
    assert (
        shared_farm.finish(shared_farm.api("POST", "/grinds", {"target": "blessed"}, expect=201))["verdict"] == "passed"
    )
    assert shared_farm.now(waiting)["state"] == "queued"


def sign_in(farm, token, headers=None):
    reply = ask(farm.url, None, "POST", "/api/v1/session", {"token": token}, headers)
    return {"Cookie": reply.headers["Set-Cookie"].split(";")[0]}


def who(farm, token, headers=None):
    reply = ask(farm.url, token, "GET", "/api/v1/session", headers=headers)
    return (reply.json["name"], reply.json["role"]) if reply.status == 200 else reply.status


def test_tokens_by_command_are_shown_once_stored_as_hashes_and_stay_revoked(farm):
    farm.serve()
    token = farm.cli("token", "create", "dev", "--role", "user", "--expires", "90d").stdout.strip()
    cookie = sign_in(farm, token)
    assert who(farm, token) == who(farm, None, cookie) == ("dev", "user")
    assert "revoke it first" in farm.cli("token", "create", "dev", "--role", "admin", expect=2).stderr
    assert "needs the role admin" in farm.cli("token", "list", env={"GRINDER_TOKEN": token}, expect=3).stderr
    listing = farm.cli("token", "list").stdout
    assert "dev" in listing and "until" in listing and token not in listing

    stored = files_below(farm.data)
    for secret, home in ((token, []), (farm.token, ["admin.token"]), (file_token(farm, "agent"), ["agent.token"])):
        assert [name for name, content in stored.items() if secret.encode() in content] == home
        assert any(hashlib.sha256(secret.encode()).hexdigest().encode() in content for content in stored.values())
    private = (farm.data, farm.data / "admin.token", farm.data / "agent.token")
    assert [stat.S_IMODE(path.stat().st_mode) for path in private] == [0o700, 0o600, 0o600]

    farm.cli("token", "revoke", "dev")
    assert who(farm, token) == who(farm, None, cookie) == 401
    farm.server.kill()
    farm.server.wait()
    farm.serve()
    assert "revoked" in farm.cli("list", env={"GRINDER_TOKEN": token}, expect=3).stderr
    assert by_name(farm.json("token", "list")["items"])["dev"]["revoked"]
    assert who(farm, new_token(farm, "dev", "viewer")) == ("dev", "viewer")
    assert who(farm, token) == who(farm, None, cookie) == 401


def short_lived(farm, name, role, use):
    """use(token) raises if the token has ended, and is then given one that lives longer."""
    for seconds in (1, 4, 16, 64):
        token = new_token(farm, f"{name}-{seconds}", role, expires_in=seconds)
        with contextlib.suppress(Exception):
            return token, use(token)
    raise AssertionError("no token lived long enough to be used")


def test_an_expired_token_ends_with_its_sessions(shared_farm):
    token, cookie = short_lived(shared_farm, "brief", "viewer", lambda token: sign_in(shared_farm, token))
    wait_until(lambda: who(shared_farm, token) == 401, "the token to expire")
    assert "expired" in ask(shared_farm.url, token, "GET", "/api/v1/grinds").json["detail"]
    assert who(shared_farm, None, cookie) == 401


def test_an_expired_token_ends_its_agents_connection(shared_farm):
    with contextlib.ExitStack() as stack:

        def join(token):
            agent = stack.enter_context(scripted(shared_farm, token))
            agent.join("lapsing")
            return agent

        token, agent = short_lived(shared_farm, "lapsing", "agent", join)
        wait_until(lambda: who(shared_farm, token) == 401, "the token to expire")
        shared_farm.submit(["true"], runs=1, on="lapsing", queue=True)
        message = json.loads(agent.call(agent.socket.recv()))
        assert message["type"] == "refused" and "expired" in message["reason"], message


def test_revoking_an_agents_token_puts_it_out_and_its_run_moves(shared_farm, gate, tmp_path):
    (tmp_path / "token").write_text(new_token(shared_farm, "leaked", "agent"))
    words = agent_command(shared_farm, "outcast", "--token-file", tmp_path / "token", "--label", "moving")
    outcast = shared_farm.daemon("outcast", *words)
    grind = shared_farm.submit(gate.command, runs=1, on="moving", queue=True, agent_wait=1)
    gate.wait_for(1)
    shared_farm.http("DELETE", "/api/v1/tokens/leaked")
    assert outcast.wait(PATIENCE) == 3
    assert "revoked" in output_of(shared_farm, "outcast")
    gate.open()
    shared_farm.agent("heir", "moving")
    assert counts(shared_farm.finish(grind)["by_agent"])["heir"] == (0, 1)


def test_replacing_a_token_file_ends_the_old_token(farm):
    farm.serve()
    old, cookie, old_agents = farm.token, sign_in(farm, farm.token), file_token(farm, "agent")
    stop(farm.server)
    (farm.data / "admin.token").unlink()
    (farm.data / "agent.token").write_bytes(b"\xef\xbb\xbfchosen-by-the-owner\r\n")
    farm.serve()
    assert who(farm, farm.token) == ("admin", "admin")
    assert who(farm, old) == who(farm, None, cookie) == who(farm, old_agents) == 401
    with scripted(farm, "chosen-by-the-owner") as agent:
        agent.join("a")


def test_a_coordinator_whose_admin_token_is_revoked_says_how_to_get_one(farm):
    farm.serve()
    other = new_token(farm, "other", "admin")
    farm.cli("token", "revoke", "admin", env={"GRINDER_TOKEN": other})
    stop(farm.server)
    farm.serve()
    wait_until(lambda: "revoked: to get a new one, delete it and restart" in output_of(farm, "serve"))
    stop(farm.server)
    (farm.data / "admin.token").unlink()
    farm.serve()
    assert who(farm, farm.token) == ("admin", "admin")


def test_an_agents_token_reaches_only_its_own_runs_and_their_files(shared_farm):
    tokens = {name: new_token(shared_farm, f"of-{name}", "agent", agent=name) for name in ("left", "right")}
    blobs = {name: upload(shared_farm, name.encode()) for name in tokens}
    loose = archive_of(b"kept")
    put_loose = ("PUT", "/blobs/" + hashlib.sha256(loose).hexdigest(), loose)

    def status(method, path, body=None):
        return ask(shared_farm.url, tokens["left"], method, "/api/v1" + path, body).status

    with scripted(shared_farm, tokens["left"]) as left, scripted(shared_farm, tokens["right"]) as right:
        left.join("left")
        right.join("right")
        theirs = shared_farm.submit(["true"], runs=1, on="right", ship="sha256:" + blobs["right"])
        their_ticket = right.take()
        assert (status("GET", "/blobs/" + blobs["left"]), status(*put_loose)) == (403, 403)

        mine = shared_farm.submit(["true"], runs=1, on="left", ship="sha256:" + blobs["left"])
        my_ticket = left.take()
        assert (status("GET", "/blobs/" + blobs["left"]), status(*put_loose)) == (200, 204)
        assert [status(method, "/blobs/" + blobs["right"]) for method in ("GET", "HEAD")] == [403, 403]
        offers = [ticket | {"signature": "s", "bytes": 1} for ticket in (my_ticket, their_ticket)]
        assert [status("POST", "/agent/files", offer) for offer in offers] == [200, 403]
        assert status("POST", f"/grinds/{theirs['id']}/candidate", {"value": "1"}) == 403

        left.report(my_ticket, "pass")
        right.report(their_ticket, "pass")
        assert status("GET", "/blobs/" + blobs["left"]) == 403
        assert [status("GET", f"/grinds/{grind['id']}/runs/1/replay") for grind in (mine, theirs)] == [200, 403]
        assert [status("GET", "/blobs/" + blobs[name]) for name in ("left", "right")] == [200, 403]


@pytest.mark.parametrize("when", ["held", "finished"])
def test_an_agent_cannot_report_anothers_run(shared_farm, when):
    tokens = [new_token(shared_farm, f"{role}-{when}", "agent") for role in ("owner", "meddler")]
    with scripted(shared_farm, tokens[0]) as owner, scripted(shared_farm, tokens[1]) as meddler:
        owner.join(f"owner-{when}")
        meddler.join(f"meddler-{when}")
        grind = shared_farm.submit(["true"], runs=1, on=f"owner-{when}")
        ticket = owner.take()
        if when == "held":
            meddler.report(ticket, "fail")
        owner.report(ticket, "pass")
        if when == "finished":
            for serial in range(3):
                meddler.report(ticket | {"serial": serial}, "fail")
    grind = shared_farm.finish(grind)
    assert counts(grind["by_agent"]) == {f"owner-{when}": (0, 1)}
    assert (grind["verdict"], shared_farm.rows(grind, "attempts")) == ("passed", [])


def test_an_agent_cannot_take_the_place_of_anothers_late_failure(shared_farm):
    tokens = [new_token(shared_farm, name, "agent") for name in ("absentee", "stand-in")]
    with scripted(shared_farm, tokens[0]) as absentee:
        absentee.join("", machine={"name": "absentee", "labels": ["pair"]})
        grind = shared_farm.submit(["true"], runs=1, on="pair", agent_wait=0.1)
        ticket = absentee.take()
    with scripted(shared_farm, tokens[1]) as stand_in:
        stand_in.join("", machine={"name": "stand-in", "labels": ["pair"]})
        stand_in.report(stand_in.take(), "pass")
        stand_in.report(ticket, "pass")
    with scripted(shared_farm, tokens[0]) as absentee:
        absentee.join("absentee", held=[ticket])
        absentee.report(ticket, "fail")
    late = [(row["agent"], row["outcome"]) for row in shared_farm.rows(grind, "attempts") if row["kind"] == "late"]
    assert (shared_farm.finish(grind)["verdict"], late) == ("flaky", [("absentee", "fail")])


BINDINGS = {
    "another name": ("bound", hello("elsewhere"), "for the name mine alone"),
    "another name, privately": ("bound", hello("elsewhere", private_key="key"), "for the name mine alone"),
    "the bound name": ("shared", hello("mine"), "bound to another token"),
    "the bound name as a label": ("shared", hello("", machine={"name": "x", "labels": ["mine"]}), "bound to another"),
    "the bound name as an alias": ("shared", hello("", machine={"name": "y", "aliases": ["mine"]}), "bound to another"),
}


@pytest.fixture(scope="module")
def bound_token(shared_farm):
    return new_token(shared_farm, "bound", "agent", agent="mine")


@pytest.mark.parametrize("case", BINDINGS)
def test_a_bound_name_and_its_token_go_only_together(shared_farm, bound_token, case):
    kind, message, reason = BINDINGS[case]
    with scripted(shared_farm, bound_token if kind == "bound" else file_token(shared_farm, "agent")) as agent:
        agent.send(message)
        answer = json.loads(agent.call(agent.socket.recv()))
    assert answer["type"] == "refused" and reason in answer["reason"], answer


def test_only_the_coordinators_own_names_are_answered(farm):
    farm.serve("--anonymous-read", "--host", "CI.example.org")

    def status(host, path="/api/v1/grinds"):
        return ask(farm.url, None, "GET", path, headers={"Host": host}).status

    own = ("localhost:7420", "127.0.0.1", "[::1]:7420", "ci.example.org", "CI.Example.org:443")
    foreign = ("rebound.example.org", "localhost.example.org", "127.0.0.1.example.org", "ci.example.org.example.net")
    assert {status(host) for host in own} == {200}
    assert {status(host, path) for host in foreign for path in ("/api/v1/grinds", "/", "/metrics")} == {421}
    assert status(foreign[0], "/healthz") == 200


def test_another_sites_page_can_neither_write_nor_connect_nor_read(shared_farm):
    cookie = sign_in(shared_farm, shared_farm.token)
    for origin in ("http://other.example.org", shared_farm.url + "0", shared_farm.url + ".example.org", "null"):
        page = {"Origin": origin} | JSON
        assert ask(shared_farm.url, shared_farm.token, "POST", "/api/v1/grinds", QUEUED, page).status == 403
        assert ask(shared_farm.url, None, "POST", "/api/v1/grinds", QUEUED, page | cookie).status == 403
        assert ask(shared_farm.url, None, "DELETE", "/api/v1/session", None, page | cookie).status == 403
        connecting = ask(
            shared_farm.url, file_token(shared_farm, "agent"), "GET", "/api/v1/agent/connect", None, page | UPGRADE
        )
        assert connecting.status == 403
        for method in ("GET", "OPTIONS"):
            reply = ask(shared_farm.url, None, method, "/api/v1/grinds", None, page | cookie)
            assert [name for name in reply.headers if name.lower().startswith("access-control")] == []


def test_a_cookie_has_its_tokens_role_and_cannot_be_altered(shared_farm):
    cookie = sign_in(shared_farm, new_token(shared_farm, "onlooker", "viewer"))
    assert (
        ask(shared_farm.url, None, "POST", "/api/v1/grinds", QUEUED, cookie | JSON | {"Origin": shared_farm.url}).status
        == 403
    )
    name, value = cookie["Cookie"].split("=")
    expires, whose, signature = value.split(".")
    admins = sign_in(shared_farm, shared_farm.token)["Cookie"].split(".")[1]
    for parts in ((expires + "0", whose, signature), (expires, admins, signature), (expires, whose, ""), ("", "", "")):
        assert who(shared_farm, None, {"Cookie": f"{name}={'.'.join(parts)}"}) == 401
    assert who(shared_farm, value) == 401


def test_a_token_in_a_url_is_not_taken(shared_farm):
    for name in ("token", "access_token"):
        assert ask(shared_farm.url, None, "GET", f"/api/json?{name}={shared_farm.token}").status == 401


def test_no_token_is_in_a_log_a_command_line_or_a_tests_environment(farm, gate):
    farm.env["SPDLOG_LEVEL"] = "trace"
    farm.serve()
    tokens = [farm.token, new_token(farm, "of-a", "agent"), file_token(farm, "agent"), "f" * 64]
    assert who(farm, tokens[3]) == 401
    sign_in(farm, farm.token)
    agent = farm.daemon("a", *agent_command(farm, "a"), env={"GRINDER_TOKEN": tokens[1], "COPY": f"x{tokens[1]}"})
    farm.wait_for_agent("a", "online")
    commands = [farm.start("run", *where, "-n", "1", "--", *gate.command) for where in ([], ["--local"])]
    held = gate.wait_for(2)

    def family(pid):
        children = [path.read_text().split() for path in Path(f"/proc/{pid}/task").glob("*/children")]
        return [pid] + [member for group in children for child in group for member in family(int(child))]

    pids = [pid for process in (farm.server, agent, *commands) for pid in family(process.pid)]
    assert {run.pid for run in held} <= set(pids)
    seen = {f"cmdline of {pid}": Path(f"/proc/{pid}/cmdline").read_bytes() for pid in pids}
    seen |= {f"environ of {run.agent}'s test": Path(f"/proc/{run.pid}/environ").read_bytes() for run in held}
    assert tokens[1].encode() not in Path(f"/proc/{agent.pid}/environ").read_bytes()
    gate.open()
    seen |= {f"output of {command.pid}": b"".join(command.communicate(timeout=PATIENCE)) for command in commands}
    seen |= {name: output_of(farm, name).encode() for name in ("serve", "a")}
    assert [place for place, content in seen.items() if any(token.encode() in content for token in tokens)] == []
