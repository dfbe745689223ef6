"""Which role may use which route, and who may start what."""

import contextlib
import json
import sqlite3

import pytest
from access import (
    QUEUED,
    UPGRADE,
    archive_of,
    ask,
    file_token,
    files_below,
    new_token,
    refusal,
    scripted,
    stop,
    upload,
)
from ci_builds import record
from farm import ROOT, sh

ADMIN = {"admin"}
USER = ADMIN | {"user"}
TRIGGER = USER | {"trigger"}
SIGN_IN = TRIGGER | {"viewer"}
READ = SIGN_IN | {"anonymous reader"}
AGENT = {"agent"}
ANYONE = READ | AGENT | {"nobody", "stranger", "recorder"}

GREEN_TRIAGE = {"target": "smoke", "base": "main", "build": {"project": "shop", "reports": [{"text": "1..1\nok 1\n"}]}}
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
    "POST /api/v1/grinds/{id}/bisect": USER,
    "POST /api/v1/grinds/{id}/narrow": USER,
    "POST /api/v1/grinds/{id}/candidate": USER | AGENT,
    "POST /api/v1/grinds/{id}/cancel": TRIGGER,
    "GET /api/v1/grinds/{id}/report": READ,
    "GET /api/v1/grinds/{id}/strip": READ,
    "GET /api/v1/grinds/{id}/running": READ,
    "GET /api/v1/grinds/{id}/cases": READ,
    "GET /api/v1/grinds/{id}/runs": READ,
    "GET /api/v1/grinds/{id}/runs/{run}/cases": READ,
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
    "GET /api/v1/hunts": READ,
    "POST /api/v1/hunts": TRIGGER,
    "GET /api/v1/hunts/{id}": READ,
    "GET /api/v1/hunts/{id}/report": READ,
    "POST /api/v1/hunts/{id}/cancel": TRIGGER,
    "POST /api/v1/hunts/{id}/verify": TRIGGER,
    "GET /api/v1/triages": READ,
    "POST /api/v1/triages": TRIGGER,
    "GET /api/v1/triages/{id}": READ,
    "GET /api/v1/triages/{id}/report": READ,
    "POST /api/v1/triages/{id}/cancel": TRIGGER,
    "GET /api/v1/history": READ,
    "GET /api/v1/history/runs": READ,
    "GET /api/v1/tests": READ,
    "POST /api/v1/builds": USER | {"recorder"},
    "GET /api/v1/builds": READ,
    "GET /api/v1/builds/{id}": READ,
    "GET /api/v1/builds/{id}/failures": READ,
    "GET /api/v1/builds/{id}/cases": READ,
    "GET /api/v1/projects": READ,
    "GET /api/v1/projects/cases": READ,
    "GET /api/v1/projects/history": READ,
    "GET /api/v1/agents": READ,
    "POST /api/v1/agents/{name}/drain": ADMIN,
    "POST /api/v1/agents/{name}/resume": ADMIN,
    "GET /api/v1/pools": READ,
    "POST /api/v1/blobs": USER,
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
    "GET /job/{name}/{build}/buildNumber": READ,
    "GET /job/{name}/{build}/consoleText": READ,
    "GET /job/{name}/{build}/logText/progressiveText": READ,
    "POST /job/{name}/{build}/logText/progressiveText": READ,
    "POST /job/{name}/{build}/stop": TRIGGER,
    "GET /queue/api/json": READ,
    "GET /queue/item/{id}/api/json": READ,
    "POST /queue/cancelItem": TRIGGER,
    "POST /queue/item/{id}/cancelQueue": TRIGGER,
}


class World:
    """A farm in which every route has something to succeed on, so that only a caller's rights can stop it."""

    def __init__(self, farm, holder):
        self.farm = farm
        self.tokens = {role: new_token(farm, role, role) for role in ("viewer", "trigger", "user")}
        self.tokens |= {"admin": farm.token, "agent": file_token(farm, "agent"), "stranger": "0" * 64}
        self.tokens["recorder"] = new_token(farm, "recorder", "recorder", project="shop", main_branch=True)
        record(farm, {"a": "broke"})
        new_token(farm, "spare", "viewer")
        self.blob = upload(farm, b"a tree")
        script = """[ -e erred ] || { touch erred; echo not yet; exit 127; }
            printf '1..1\\nnot ok 1 - a\\n' | tee "$GRINDER_OUT/f.tap"; exit 1"""
        for name in ("smoke", "spare"):
            spec = {"command": sh(script), "name": "smoke", "runs": 4, "on": "a", "setup": "echo built"}
            farm.api("PUT", f"/targets/{name}", {"spec": spec}, expect=201)
        agent = farm.agent("a")
        self.grind = farm.finish(
            ask(farm.url, self.tokens["trigger"], "POST", "/api/v1/grinds", {"target": "smoke"}).json
        )
        started = ask(farm.url, self.tokens["trigger"], "POST", "/api/v1/hunts", {"target": "smoke"}).json
        self.hunt = farm.finish_hunt(started)
        self.triage = ask(farm.url, self.tokens["trigger"], "POST", "/api/v1/triages", GREEN_TRIAGE).json
        farm.api("GET", f"/triages/{self.triage['id']}?wait=100")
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
        if template.startswith(("/api/v1/builds/", "/api/v1/projects/history")):
            return template.format(id=1) + ("?project=shop&case=a" if "history" in template else "")
        if "/triages/" in template:
            return template.format(id=self.triage["id"])
        grind = (
            self.bisection if template.endswith("/candidate") else self.hunt if "/hunts/" in template else self.grind
        )
        name = "a" if "/agents/" in template else "spare" if method == "DELETE" else "smoke"
        query = "?name=smoke" if "/history" in template else f"?id={grind['id']}" if "cancelItem" in template else ""
        return template.format(id=grind["id"], run=1, build=1, hash=self.blob, name=name, **self.ids) + query

    def call(self, route, caller):
        method, template = route.split()
        token = self.tokens.get(caller)
        body = {
            "POST /api/v1/session": {"token": token or ""},
            "POST /api/v1/grinds": {"target": "smoke"},
            "POST /api/v1/grinds/{id}/verify": {"same_build": True},
            "POST /api/v1/hunts": {"target": "smoke"},
            "POST /api/v1/triages": GREEN_TRIAGE,
            "POST /api/v1/hunts/{id}/verify": {"same_build": True},
            "POST /api/v1/grinds/{id}/bisect": {"search": {"range": [1, 2]}},
            "POST /api/v1/grinds/{id}/narrow": {"search": {"items": ["a", "b"]}},
            "POST /api/v1/grinds/{id}/candidate": {"value": "1", "machine": {"name": "holder"}},
            "POST /api/v1/builds": {"project": "shop", "reports": [{"text": "1..1\nok 1\n"}]},
            "POST /api/v1/blobs": archive_of(b"a tree"),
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
