"""The REST API and the agents' socket, held to schema/openapi.json."""

import base64
import hashlib
import re
import tempfile
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

import pytest
from ci_builds import record
from farm import ROOT, sh
from grinds import OPENAPI, mismatches
from scripted_agent import ScriptedAgent, hello
from targets import bearer, request, save, start
from trees import git

OPERATIONS = [
    (method.upper(), path) for path, item in OPENAPI["paths"].items() for method in item if method != "parameters"
]
OPEN_TO_ALL = {
    ("GET", "/healthz"),
    ("GET", "/api/v1/openapi.json"),
    ("POST", "/api/v1/session"),
    ("DELETE", "/api/v1/session"),
}
FOR_AGENTS = ("/api/v1/agent/connect", "/api/v1/agent/files")
PAGES = {"get_page", "get_asset"}
OPEN_TO_AGENTS = re.compile("/api/v1/agent/|/blobs/|/replay$|/candidate$")
BLOB = b"some bytes"
BLOB_HASH = hashlib.sha256(BLOB).hexdigest()
SPEC = {"command": ["true"], "runs": 1, "on": "a"}
POOL = '[pools.batch]\nengine = "slurm"\nlabels = ["batch"]\nmax_agents = 1\nagent = "/opt/agent"\n'
ANONYMOUS = {"Authorization": None}


@pytest.fixture(scope="module")
def fleet(shared_farm):
    shared_farm.agent("a", "pool", detect=True)
    return shared_farm


@pytest.fixture(scope="module")
def rich(fleet):
    """A grind with something behind every route: set-up, variants, an erring attempt, reports and kept files."""
    script = """if [ ! -e erred ]; then touch erred; echo not yet; exit 127; fi
        [ "$GRINDER_RUN" = 6 ] && exit 0
        printf 0123456789; printf '1..2\\nok 1 - adds\\nnot ok 2 - sums\\n' > "$GRINDER_OUT/report.tap"; exit 1"""
    variants = [{"name": "other", "env": {"A": "1"}}]
    spec = {"command": sh(script), "runs": 3, "on": "a", "setup": "echo built", "variants": variants}
    return fleet.finish(start(fleet, save(fleet, spec, {"WORD": "a", "FLAG": "true"}, "rich")))


def agent_token(farm):
    return bearer((farm.data / "agent.token").read_text().strip())


def assert_described(method, template, reply):
    response = OPENAPI["paths"][template][method.lower()]["responses"][str(reply.status)]
    if "$ref" in response:
        response = OPENAPI["components"]["responses"][response["$ref"].rpartition("/")[2]]
    assert all(header in reply.headers for header in response.get("headers", {}))
    if "content" not in response:
        assert reply.body == b""
        return
    assert reply.headers.get_content_type() in response["content"]
    if schema := response["content"][reply.headers.get_content_type()].get("schema"):
        assert mismatches(reply.json, schema) == []


def assert_problem(reply, status, detail=""):
    assert (reply.status, reply.headers.get_content_type()) == (status, "application/problem+json"), reply.body
    assert mismatches(reply.json, {"$ref": "#/components/schemas/Problem"}) == []
    assert reply.json["status"] == status and re.search(detail, reply.json["detail"]), reply.body


def test_the_served_description_is_the_file(fleet):
    assert fleet.http("GET", "/api/v1/openapi.json", headers=ANONYMOUS).json == OPENAPI


def test_the_description_has_every_route_of_the_router():
    table = re.findall(r'\{"([A-Z]+)", "(.*?)", Access::\w+, (\w+)', (ROOT / "coordinator/api/router.cpp").read_text())
    # The description has the usual form of a path that Jenkins' clients spell in several ways.
    usual = [(method, re.sub(r"\|\w+|/\.\.\.$", "", path)) for method, path, handler in table if handler not in PAGES]
    routes = {(method, "/" + path.replace("#", "*")) for method, path in usual}
    assert routes == {(method, re.sub("{.*?}", "*", path)) for method, path in OPERATIONS if method != "HEAD"}


def red_build(fleet):
    """A triage of a case that fails at both commits of a repository."""
    repository = tempfile.mkdtemp(dir=fleet.directory)
    git(repository, "init", "-q")
    for _ in range(2):
        git(repository, "commit", "-q", "--allow-empty", "-m", "work")
    report = "1..1\nnot ok 1 - a\n"
    build = {"project": "red", "commit": git(repository, "rev-parse", "HEAD"), "reports": [{"text": report}]}
    return {
        "build": build,
        "base": "HEAD~1",
        "git": repository,
        "command": ["printf", report],
        "reports": ["-"],
        "on": "a",
    }


def example(fleet, rich, method, template):
    """The path and body of a request that succeeds."""
    fleet.http("PUT", f"/api/v1/blobs/{BLOB_HASH}", BLOB)
    ids = {kind: fleet.rows(rich, kind + "s")[0]["id"] for kind in ("attempt", "setup")}
    values = ids | {"id": rich["id"], "run": 1, "hash": BLOB_HASH, "name": "rich", "build": 1}
    query = ""
    bodies = {
        "/api/v1/session": {"token": fleet.token},
        "/api/v1/grinds": SPEC,
        "/api/v1/grinds/{id}/rerun": {"runs": 1, "where_failed": True, "unset": ["variants"]},
        "/api/v1/grinds/{id}/verify": {"runs": 1},
        "/api/v1/grinds/{id}/bisect": {"runs": 1, "search": {"range": [1, 2]}},
        "/api/v1/grinds/{id}/narrow": {"runs": 1, "search": {"items": ["a", "b"]}},
        "/api/v1/grinds/{id}/candidate": {"value": "1", "machine": {"name": "a"}},
        "/api/v1/hunts": {"command": ["false"], "on": "a", "for": "1m"},
        "/api/v1/hunts/{id}/verify": {"runs": 1, "same_build": True},
        "/api/v1/builds": {"project": "shop", "change": 7, "reports": [{"name": "a.tap", "text": "1..1\nnot ok 1\n"}]},
        "/api/v1/blobs": BLOB,
        "/api/v1/blobs/{hash}": BLOB,
        "/api/v1/targets/{name}": {"spec": SPEC, "parameters": {"A": "1"}, "gate": True, "case_parameter": "A"},
        "/api/v1/tokens": {"name": "new", "role": "agent", "agent": "b", "expires_in": "1h"},
    }
    if template.startswith("/api/v1/triages"):
        bodies["/api/v1/triages"] = triage = red_build(fleet)
        values["id"] = fleet.api("POST", "/triages", triage, 201)["id"]
        assert fleet.api("GET", f"/triages/{values['id']}?wait=100")["cases"][0]["finding"] == "broken_before"
    elif template.startswith(("/api/v1/builds", "/api/v1/projects")):
        values["id"] = record(fleet, {"a": "broke", "b": "pass"}, build=method + template, label="x")["id"]
        query = "?project=shop&case=a" if "/history" in template else ""
    elif "/history" in template:
        query = "?name=rich"
    elif "/hunts/" in template:
        values["id"] = fleet.finish_hunt(fleet.api("POST", "/hunts", {"command": sh("exit 1"), "on": "a"}, 201))["id"]
    elif template.endswith("/cancelItem"):
        query = f"?id={rich['id']}"
    elif template.endswith("/candidate"):
        search = {"kind": "bisect", "range": [1, 2]}
        values["id"] = fleet.finish(fleet.submit(["false"], on="a", setup="echo $GRINDER_VALUE", search=search))["id"]
    elif template.startswith("/api/v1/agents/"):
        values["name"] = "spare"
        with ScriptedAgent(fleet) as agent:
            agent.join("spare")
        fleet.wait_for_agent("spare", "offline")
    elif template == "/api/v1/tokens/{name}":
        values["name"] = fleet.api("POST", "/tokens", {"name": "old", "role": "user"}, expect=201)["name"]
    elif method != "GET" and template.endswith(("/targets/{name}", "/build", "/buildWithParameters")):
        values["name"] = save(fleet, SPEC)
    return template.format(**values) + query, bodies.get(template) if method in ("POST", "PUT") else None


@pytest.mark.parametrize(("method", "template"), [op for op in OPERATIONS if op[1] not in FOR_AGENTS])
def test_a_real_reply_fits_the_description(fleet, rich, method, template):
    path, body = example(fleet, rich, method, template)
    if isinstance(body, dict):
        described = OPENAPI["paths"][template][method.lower()]["requestBody"]["content"]["application/json"]
        assert mismatches(body, described["schema"]) == []
    reply = request(fleet, method, path, body)
    assert reply.status < 400, reply.body
    assert_described(method, template, reply)


def test_an_agent_connects_and_offers_files_as_described(fleet):
    with ScriptedAgent(fleet) as agent:
        agent.join("offering")
        fleet.submit(["false"], runs=1, on="offering")
        ticket = agent.take()
        offer = {"grind": ticket["grind"], "run": ticket["run"], "signature": "abc", "bytes": 10}
        reply = fleet.http("POST", FOR_AGENTS[1], offer, agent_token(fleet))
        agent.report(ticket, "fail")
    assert reply.status == 200
    assert_described("POST", FOR_AGENTS[1], reply)


def test_replies_about_unfinished_work_fit_the_description(fleet, gate):
    name = save(fleet, {"command": gate.command, "runs": 1, "queue": True})
    running, queued = start(fleet, name, LABEL="a"), start(fleet, name, LABEL="nowhere")
    gate.wait_for(1)
    templates = ["/api/v1/grinds", "/api/v1/agents", "/api/json", "/queue/api/json", "/queue/item/{id}/api/json"]
    templates += ["/job/{name}/api/json", "/job/{name}/{build}/api/json"]
    templates += ["/api/v1/grinds/{id}" + rest for rest in ("", "/strip", "/running", "/runs/{run}/live")]
    for build, grind in enumerate((running, queued), 1):
        for template in templates:
            reply = fleet.http("GET", template.format(id=grind["id"], run=1, name=name, build=build))
            assert reply.status == 200, template
            assert_described("GET", template, reply)
    gate.open()
    fleet.api("POST", f"/grinds/{queued['id']}/cancel", {})
    assert_described("GET", "/queue/item/{id}/api/json", fleet.http("GET", f"/queue/item/{queued['id']}/api/json"))


@pytest.mark.parametrize("template", ["/api/v1/grinds", "/api/v1/grinds/{id}/rerun", "/api/v1/grinds/{id}/verify"])
def test_a_preview_fits_the_description(fleet, rich, template):
    path, body = example(fleet, rich, "POST", template)
    reply = fleet.http("POST", path + "?dry_run=true", body)
    assert reply.status == 200
    assert_described("POST", template, reply)


def test_a_pool_fits_the_description(farm):
    (farm.cwd / "grinder.toml").write_text(POOL)
    farm.env["PATH"] = str(farm.cwd)
    farm.serve("--config", "grinder.toml")
    reply = farm.http("GET", "/api/v1/pools")
    assert len(reply.json["items"]) == 1
    assert_described("GET", "/api/v1/pools", reply)


@pytest.mark.parametrize(
    ("method", "template"), [op for op in OPERATIONS if op[0] != "PUT" and re.search("{id}|{name}", op[1])]
)
def test_an_unknown_grind_or_name_is_404(fleet, method, template):
    reply = fleet.http(method, re.sub("{.*?}", "99999", template), {} if method == "POST" else None)
    assert_problem(reply, 404)
    assert_described(method, template, reply)


@pytest.mark.parametrize("form", ["jsonl", "csv", "junit"])
def test_an_export_fits_the_description(fleet, rich, form):
    reply = fleet.http("GET", f"/api/v1/grinds/{rich['id']}/runs?format={form}")
    assert reply.status == 200
    assert_described("GET", "/api/v1/grinds/{id}/runs", reply)


@pytest.mark.parametrize(("method", "template"), [op for op in OPERATIONS if op not in OPEN_TO_ALL])
def test_every_route_needs_the_right_token(fleet, method, template):
    path = re.sub("{.*?}", "1", template)
    for headers in (ANONYMOUS, bearer("wrong"), bearer(fleet.token[:-1]), bearer(""), {"Authorization": "Basic ?"}):
        assert fleet.http(method, path, headers=headers).status == 401
    if not OPEN_TO_AGENTS.search(template):
        assert_problem(fleet.http(method, path, headers=agent_token(fleet)), 403)


def test_basic_takes_the_token_as_its_password(fleet):
    def status(pair):
        headers = {"Authorization": "Basic " + base64.b64encode(pair.encode()).decode()}
        return fleet.http("GET", "/api/v1/agents", headers=headers).status

    assert (status(f"anyone:{fleet.token}"), status(f"{fleet.token}:")) == (200, 401)


def test_health_and_the_sign_in_page_need_no_token(fleet):
    assert [fleet.http("GET", path, headers=ANONYMOUS).status for path in ("/healthz", "/", "/grinds/1")] == [200] * 3


def test_a_browser_gets_the_dashboard_at_an_unknown_address_and_a_program_gets_an_error(fleet):
    def answer(path, accept):
        reply = fleet.http("GET", path, headers={"Accept": accept})
        return reply.status, reply.headers.get_content_type()

    assert {answer(path, "text/html,*/*") for path in ("/tests", "/login", "/no/such/page")} == {(200, "text/html")}
    for path, accept in (("/no/such/page", "*/*"), ("/api/v1/nothing", "text/html")):
        assert answer(path, accept) == (404, "application/problem+json")


def test_a_session_cookie_reads_but_writes_only_from_the_dashboards_origin(fleet):
    def sign_in(token, **headers):
        return fleet.http("POST", "/api/v1/session", {"token": token}, ANONYMOUS | headers)

    elsewhere = "http://127.0.0.1:1"
    assert_problem(sign_in("wrong"), 401)
    assert_problem(sign_in((fleet.data / "agent.token").read_text()), 403)
    assert_problem(sign_in(fleet.token, Origin=elsewhere), 403)
    cookie, *attributes = sign_in(fleet.token).headers["Set-Cookie"].split("; ")
    assert {"HttpOnly", "SameSite=Strict"} <= set(attributes) and fleet.token not in cookie

    session = ANONYMOUS | {"Cookie": f"other=1; {cookie}"}
    assert fleet.http("GET", "/api/v1/grinds", headers=session).status == 200
    assert_problem(fleet.http("GET", "/api/v1/grinds", headers=ANONYMOUS | {"Cookie": cookie.replace("=", "=9")}), 401)
    for headers in ({}, {"Origin": elsewhere}, {"Origin": "null"}, {"Origin": fleet.url, "Content-Type": "text/plain"}):
        assert_problem(fleet.http("POST", "/api/v1/grinds", SPEC, session | headers), 403)
    assert fleet.http("POST", "/api/v1/grinds", SPEC, session | {"Origin": fleet.url}).status == 201

    upload = session | {"Content-Type": "application/octet-stream"}
    assert_problem(fleet.http("POST", "/api/v1/blobs", BLOB, upload | {"Origin": elsewhere}), 403)
    assert fleet.http("POST", "/api/v1/blobs", BLOB, upload | {"Origin": fleet.url}).json == {
        "hash": f"sha256:{BLOB_HASH}"
    }


def test_location_leads_to_the_new_grind(fleet):
    reply = fleet.http("POST", "/api/v1/grinds", SPEC)
    assert fleet.http("GET", reply.headers["Location"].removeprefix(fleet.url)).json["id"] == reply.json["id"]


def test_an_idempotency_key_starts_one_grind_even_across_a_restart(farm):
    def post(spec=SPEC):
        return farm.http("POST", "/api/v1/grinds", spec | {"queue": True}, {"Idempotency-Key": "build-7"})

    farm.serve()
    with ThreadPoolExecutor(6) as pool:
        assert set(pool.map(lambda _: post().json["id"], range(6))) == {1}
    farm.server.kill()
    farm.server.wait()
    farm.serve()
    assert post().json["id"] == 1
    assert_problem(post(SPEC | {"runs": 2}), 409, "Idempotency-Key")
    assert len(farm.api("GET", "/grinds")["items"]) == 1


@pytest.mark.parametrize(
    ("path", "key"),
    [("/grinds?", "id"), ("/grinds/ID/runs?", "run"), ("/grinds/ID/runs?variant=other&", "run"), ("/agents?", "name")],
)
def test_pages_join_up(fleet, rich, path, key):
    for name in ("page 1&", "page 2+"):
        fleet.submit(**SPEC)
        with ScriptedAgent(fleet) as agent:
            agent.join(name)
        fleet.wait_for_agent(name, "offline")
    path = path.replace("ID", str(rich["id"]))
    page = fleet.api("GET", path + "limit=2")
    items = page["items"]
    assert len(items) == 2
    while page["next_cursor"]:
        page = fleet.api("GET", f"{path}limit=2&cursor={quote(page['next_cursor'])}")
        items += page["items"]
    whole = fleet.api("GET", path + "limit=200")["items"]
    assert len(whole) > 2 and [item[key] for item in items] == [item[key] for item in whole]


@pytest.mark.parametrize(
    ("wanted", "status", "body", "content_range"),
    [
        ("bytes=2-4", 206, b"234", "bytes 2-4/10"),
        ("bytes=7-", 206, b"789", "bytes 7-9/10"),
        ("bytes=-2", 206, b"89", "bytes 8-9/10"),
        ("bytes=8-500", 206, b"89", "bytes 8-9/10"),
        ("bytes=10-", 416, None, "bytes */10"),
        ("lines=1-2", 200, b"0123456789", None),
    ],
)
def test_a_log_honours_range(fleet, wanted, status, body, content_range):
    grind = fleet.finish(fleet.submit(["printf", "0123456789"], runs=1, on="a"))
    reply = fleet.http("GET", f"/api/v1/grinds/{grind['id']}/runs/1/log", headers={"Range": wanted})
    assert (reply.status, reply.headers["Content-Range"]) == (status, content_range)
    assert body in (None, reply.body)
    assert_described("GET", "/api/v1/grinds/{id}/runs/{run}/log", reply)


def test_wait_holds_the_reply_until_the_end_and_blocks_nobody(fleet, gate):
    grind = fleet.submit(gate.command, runs=1, on="a")
    gate.wait_for(1)
    with ThreadPoolExecutor(16) as pool:
        waiting = [pool.submit(fleet.finish, grind) for _ in range(16)]
        running = fleet.http("GET", f"/api/v1/grinds/{grind['id']}?wait=0.2")
        gate.open()
        assert {future.result()["verdict"] for future in waiting} == {"passed"}
    assert (running.json["state"], running.json["verdict"]) == ("running", None)
    assert_described("GET", "/api/v1/grinds/{id}", running)


BAD_FIELDS = [
    ({"command": None}, "command", "missing"),
    ({"command": "make test"}, "command", "list"),
    ({"command": []}, "command", "program"),
    ({"command": ["echo", 1]}, "command[1]", ""),
    ({"command": ["echo", "a\0b"]}, "command[1]", ""),
    ({"rnus": 5}, "rnus", "unknown"),
    ({"runs": 1.5}, "runs", ""),
    ({"runs": -1}, "runs", ""),
    ({"runs": 100_000_001}, "runs", "100,?000,?000"),
    ({"runs": 60_000_000, "variants": [{"name": "b"}]}, "runs", "100,?000,?000"),
    ({"spread": "thin"}, "spread", "each"),
    ({"timeout": "soon"}, "timeout", "10m"),
    ({"timeout": 0}, "timeout", "above zero"),
    ({"stop": {"seconds": "-1s"}}, "stop.seconds", ""),
    ({"stop": {"crashes": 1}}, "stop.crashes", "unknown"),
    ({"env": {"A": 1}}, "env.A", ""),
    ({"on": "a &&"}, "on", "position 5"),
    ({"on": "a b"}, "on", "position 3"),
    ({"on": "a" * 4097}, "on", "4 KiB"),
    ({"on": "(" * 65 + "a" + ")" * 65}, "on", "64"),
    ({"variants": [{"name": f"v{n}"} for n in range(32)]}, "variants", "32"),
    ({"variants": [{"name": "b"}, {"name": "b"}]}, "variants[1].name", "two"),
    ({"variants": [{"name": "b", "runs": 5}]}, "variants[0].runs", "whole grind"),
    ({"command": ["echo", "{{items}}"]}, "command", "only for narrow"),
    ({"secrets": ["A KEY"]}, "secrets", "letters"),
    ({"target": "nightly"}, "target", "nightly"),
    ({"stop": {"decided": True}}, "stop.decided", "needs a variant"),
]


@pytest.mark.parametrize(("changes", "field", "detail"), BAD_FIELDS, ids=[case[1] for case in BAD_FIELDS])
def test_a_bad_spec_is_refused_by_field(fleet, changes, field, detail):
    reply = fleet.http("POST", "/api/v1/grinds", SPEC | changes)
    assert_problem(reply, 400, detail)
    assert reply.json["field"] == field


def test_a_spec_at_the_limits_is_taken(fleet):
    variants = [{"name": f"v{n}"} for n in range(31)]
    on = ("(" * 64 + "nowhere" + ")" * 64).ljust(4096)
    grind = fleet.submit(["true"], runs=100_000_000 // 32, variants=variants, on=on, queue=True)
    assert grind["planned_runs"] == 100_000_000
    assert fleet.api("POST", f"/grinds/{grind['id']}/cancel", {})["state"] == "cancelled"


BAD_REQUESTS = {
    "truncated": ("POST", "/grinds", b'{"command": [', 400, "line 1"),
    "not-an-object": ("POST", "/grinds", b"[]", 400, "object"),
    "not-utf-8": ("POST", "/grinds", b'{"command": ["\xff"]}', 400, "line 1"),
    "key-twice": ("POST", "/grinds", b'{"command": ["true"], "runs": 1, "runs": 2}', 400, "runs"),
    "deep": ("POST", "/grinds", b"[" * 100_000, 400, "32"),
    "large": ("POST", "/grinds", SPEC | {"before": "x" * (1 << 20)}, 413, "1 MiB"),
    "no-match": ("POST", "/grinds", SPEC | {"on": "vax"}, 422, "pool"),
    "placeholder": ("POST", "/grinds", SPEC | {"env": {"A": "{{value}}"}}, 400, "only for bisect"),
    "rerun-field": ("POST", "/grinds/ID/rerun", {"where": True}, 400, "where"),
    "wait": ("GET", "/grinds/ID?wait=long", None, 400, "wait"),
    "limit": ("GET", "/grinds?limit=0", None, 400, "limit"),
    "cursor": ("GET", "/grinds?cursor=x", None, 400, "cursor"),
    "outcome": ("GET", "/grinds/ID/runs?outcome=flaky", None, 400, "outcome"),
    "parameter": ("GET", "/grinds/ID/runs?outcomes=fail", None, 400, "outcomes"),
    "hash": ("PUT", "/blobs/" + "0" * 64, BLOB, 400, "hash"),
    "method": ("DELETE", "/grinds", None, 405, "POST"),
    "route": ("GET", "/grind", None, 404, "route"),
}


@pytest.mark.parametrize("case", BAD_REQUESTS)
def test_a_bad_request_is_refused_and_the_server_carries_on(fleet, rich, case):
    method, path, body, status, detail = BAD_REQUESTS[case]
    before = fleet.now(rich)
    assert_problem(fleet.http(method, "/api/v1" + path.replace("ID", str(rich["id"])), body), status, detail)
    assert fleet.now(rich) == before


def reports(**result):
    item = {"grind": 1, "run": 1, "serial": 1, "result": {"outcome": "pass", "seconds": 1} | result}
    return {"type": "reports", "sequence": 1, "items": [item]}


BAD_MESSAGES = {
    "not-json": (["hello"], "line 1"),
    "type": ([{"type": "greeting"}], "type"),
    "no-hello": ([reports()], "hello"),
    "hello-twice": ([hello("twice"), hello("twice")], "only once"),
    "protocol": ([hello("future", protocol=999)], "protocol"),
    "slots": ([hello("none", slots=0)], "slots"),
    "name": ([hello("two\nlines")], "machine.name"),
    "name-taken": ([hello("a")], "--name"),
    "ticket": ([hello("ticket"), reports() | {"items": [{"grind": 1, "run": -1, "serial": 1}]}], "items[0].run"),
}


@pytest.mark.parametrize("case", BAD_MESSAGES)
def test_a_bad_agent_message_is_refused_and_the_fleet_carries_on(fleet, case):
    messages, reason = BAD_MESSAGES[case]
    with ScriptedAgent(fleet) as agent:
        for message in messages:
            agent.send(message)
        assert reason in agent.receive("refused")["reason"]
    assert fleet.finish(fleet.submit(**SPEC))["verdict"] == "passed"
