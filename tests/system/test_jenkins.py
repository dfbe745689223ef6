"""Jenkins' remote API under real clients, and the script of deploy/jenkins."""

import ast
import base64
import contextlib
import http.server
import json
import os
import queue
import signal
import subprocess
import threading
from pathlib import Path
from urllib.parse import urlencode
from xml.etree import ElementTree

import aqa
import jenkins
import pytest
from farm import PATIENCE, processes_with, sh, wait_until
from targets import again, bearer, ended, new_token, newest, request, save, script, start

FAILING_RUN = {"command": sh('[ "$GRINDER_RUN" != "$FAILING" ]'), "runs": 2}


@pytest.fixture(scope="module")
def fleet(shared_farm):
    shared_farm.agent("a")
    save(shared_farm, FAILING_RUN, {"FAILING": ""}, "quick")
    return shared_farm


@pytest.fixture(scope="module")
def token(fleet):
    return new_token(fleet, "trigger")


@pytest.fixture
def endless(fleet, gate):
    yield save(fleet, {"command": gate.command, "runs": 3, "queue": True})
    gate.open()


@pytest.fixture
def client(fleet, token, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    return jenkins.Jenkins(fleet.url, "anyone", token, timeout=PATIENCE)


def build_of(fleet, target, number="lastBuild"):
    return request(fleet, "GET", f"/job/{target}/{number}/api/json").json


def console_of(fleet, target, number="lastBuild"):
    return request(fleet, "GET", f"/job/{target}/{number}/consoleText").body.decode()


def test_python_jenkins_triggers_follows_and_reads(fleet, client):
    name = save(fleet, FAILING_RUN, {"FAILING": ""})
    assert client.get_version() and client.get_whoami()["id"].startswith("trigger")
    assert client.job_exists(name) and not client.job_exists("absent")
    assert name in [job["name"] for job in client.get_jobs()]
    for parameters, result in (
        ({"ITERATIONS": 4, "FAILING": 2, "KEEP_WORKSPACE": True}, "UNSTABLE"),
        (None, "SUCCESS"),
    ):
        number = client.get_job_info(name)["nextBuildNumber"]
        item = client.build_job(name, parameters)
        assert wait_until(lambda item=item: client.get_queue_item(item).get("executable"))["number"] == number
        assert wait_until(lambda number=number: client.get_build_info(name, number)["result"]) == result
    console = client.get_build_console_output(name, 1)
    assert "1 of 4" in console and "KEEP_WORKSPACE" in console and console.endswith("Finished: UNSTABLE\n")
    assert {"name": "FAILING", "value": "2"} in client.get_build_info(name, 1)["actions"][0]["parameters"]
    job = client.get_job_info(name, fetch_all_builds=True)
    assert [job[link]["number"] for link in ("lastBuild", "lastStableBuild", "lastUnstableBuild")] == [2, 2, 1]
    assert (job["lastFailedBuild"], job["color"]) == (None, "blue")
    with pytest.raises(jenkins.JenkinsException, match="does not exist"):
        client.get_build_info(name, 3)


def test_python_jenkins_stops_and_cancels(fleet, client, endless, gate):
    client.build_job(endless)
    gate.wait_for(1)
    assert client.get_build_info(endless, 1)["building"] and client.get_build_console_output(endless, 1)
    client.stop_build(endless, 1)
    assert wait_until(lambda: client.get_build_info(endless, 1)["result"]) == "ABORTED"
    wait_until(lambda: not gate.held(), "the run to be killed")

    item = client.build_job(endless, {"LABEL": "nowhere"})
    assert [waiting["id"] for waiting in client.get_queue_info() if waiting["why"]] == [item]
    client.cancel_queue(item)
    wait_until(lambda: client.get_queue_item(item).get("cancelled"))
    assert client.get_queue_info() == []


def test_npm_jenkins_triggers_follows_reads_stops_and_cancels(fleet, token, endless):
    url = fleet.url.replace("//", f"//anyone:{token}@")
    script = Path(__file__).with_name("jenkins_client.js")
    node = fleet.spawn("node", script, "quick", endless, env={"JENKINS_URL": url}, stdout=subprocess.PIPE)
    seen = json.loads(node.communicate(timeout=PATIENCE)[0])
    assert seen["results"] == ["UNSTABLE", "ABORTED"]
    assert seen["stream"] == seen["log"] and "1 of 4" in seen["log"] and seen["stopped"].endswith("Finished: ABORTED\n")
    assert (seen["wasQueued"], seen["item"]["cancelled"], seen["exists"]) == (True, True, [True, False])


def test_the_calls_of_the_parameterized_remote_trigger(fleet, token, endless, gate):
    headers = {"Authorization": "Basic " + base64.b64encode(f"ci:{token}".encode()).decode()}

    def call(method, url, body=None):
        return request(fleet, method, url.removeprefix(fleet.url), body, headers)

    job = call("GET", f"/job/{endless}/api/json?tree=actions[parameterDefinitions],property[parameterDefinitions]").json
    for array in ("actions", "property"):
        assert "ITERATIONS" in [parameter["name"] for parameter in job[array][0]["parameterDefinitions"]]
    crumb = call("GET", "/crumbIssuer/api/xml?xpath=concat(//crumbRequestField,%22:%22,//crumb)").body.decode()
    headers.update([crumb.split(":")])

    ahead = fleet.submit(gate.command, runs=1)
    gate.wait_for(1)
    reply = call("POST", f"/job/{endless}/buildWithParameters?delay=0&token=old", "ITERATIONS=1")
    item_url = reply.headers["Location"]
    assert reply.status == 201 and item_url == f"{fleet.url}/queue/item/{ahead['id'] + 1}/"
    item = call("GET", item_url + "api/json/").json
    assert (item["blocked"], item["buildable"], "executable" in item) == (False, True, False) and item["why"]

    gate.wait_for(1)[0].release()
    fleet.finish(ahead)
    build_url = wait_until(lambda: call("GET", item_url + "api/json/").json.get("executable"))["url"]
    assert build_url == f"{fleet.url}/job/{endless}/1/"
    status, tail = build_url + "api/json/?tree=result,building&seed=1", build_url + "logText/progressiveText?start="
    assert [call("GET", status).json[key] for key in ("building", "result")] == [True, None]
    first = call("GET", tail + "0")
    assert ("X-More-Data", "true") in first.headers.items() and call("HEAD", tail + "0").status == 200
    gate.open()
    assert wait_until(lambda: call("GET", status).json["result"]) == "SUCCESS"
    last = call("GET", tail + first.headers["X-Text-Size"])
    assert "X-More-Data" not in last.headers and first.body + last.body == call("GET", build_url + "consoleText").body
    assert "Warning" not in first.body.decode()


def test_the_calls_of_jenkinsapi(fleet):
    name = save(fleet, FAILING_RUN, {"FAILING": "", "NOTE": ""})
    values = {"ITERATIONS": 3, "EXIT_FAILURE": False, "NOTE": 'True or None, "größe" \\', "cause": "a script"}
    listed = json.dumps({"parameter": [{"name": key, "value": value} for key, value in values.items()]})
    reply = request(fleet, "POST", f"/job/{name}/buildWithParameters", urlencode({"json": listed} | values))
    item = reply.headers["Location"].removeprefix(fleet.url)
    ended = fleet.finish({"id": item.split("/")[-2]})
    assert (ended["total"]["runs"], ended["warnings"], ended["build_number"]) == (3, [], 1)
    for path in ("/", "/crumbIssuer/", "/queue/", item, f"/job/{name}/", f"/job/{name}/1/"):
        text, same = (
            request(fleet, "GET", path + "api/python").body.decode(),
            request(fleet, "GET", path + "api/json").json,
        )
        assert ast.literal_eval(text) == same
        assert json.loads(text.replace("True", "true").replace("False", "false").replace("None", "null")) == same


def test_builds_are_listed_as_tree_asks_and_outlive_their_target(fleet):
    name = save(fleet, FAILING_RUN | {"runs": 1}, {"FAILING": ""})
    fleet.finish(start(fleet, name, FAILING="1"))
    for grind in [start(fleet, name) for _ in range(102)]:
        fleet.finish(grind)

    def job(query):
        return request(fleet, "GET", f"/job/{name}/api/json?{query}").json

    every = job("tree=allBuilds[id,timestamp,result,duration]")["allBuilds"]
    assert [(build["id"], build["result"]) for build in every[::102]] == [("103", "SUCCESS"), ("1", "UNSTABLE")]
    assert [(build["number"], build["result"]) for build in job("tree=builds[number,result]{1,3}")["builds"]] == [
        (102, "SUCCESS"),
        (101, "SUCCESS"),
    ]
    assert [len(job("")["builds"]), "allBuilds" in job(""), job("depth=1")["builds"][0]["result"]] == [
        100,
        False,
        "SUCCESS",
    ]
    assert job("")["lastUnstableBuild"]["number"] == 1
    jobs = request(fleet, "GET", "/api/json?tree=jobs[name,lastBuild[result]]").json["jobs"]
    assert [listed["lastBuild"]["result"] for listed in jobs if listed["name"] == name] == ["SUCCESS"]
    assert job("tree=builds[number")["field"] == "tree"

    assert fleet.http("DELETE", f"/api/v1/targets/{name}").status == 204
    for build, number in {"lastBuild": b"103", "lastUnstableBuild": b"1", "firstBuild": b"1", "7": b"7"}.items():
        assert request(fleet, "GET", f"/job/{name}/{build}/buildNumber").body == number
    assert console_of(fleet, name, 1).endswith("Finished: UNSTABLE\n")


def test_a_label_that_no_agent_has_yet_is_queued(farm):
    farm.serve()
    name = save(farm, FAILING_RUN, {"FAILING": ""})
    item = request(farm, "POST", f"/job/{name}/buildWithParameters", "LABEL=later").headers["Location"]
    assert "later" in request(farm, "GET", item.removeprefix(farm.url) + "api/json").json["why"]
    farm.agent("a", "later")
    assert farm.finish({"id": 1})["verdict"] == "passed"


@pytest.fixture
def slow_server():
    """Each request waits for a status from `answers`."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            answer = queue.Queue()
            server.answers.put(answer)
            status = answer.get(timeout=PATIENCE)
            with contextlib.suppress(OSError):
                self.send_response(status)
                self.end_headers()
                self.wfile.write(aqa.archive({"file": "text"}))

        def log_message(self, *_):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.answers = queue.Queue()
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def test_a_build_is_queued_while_its_download_is_slow_even_over_a_restart(farm, slow_server):
    farm.serve()
    farm.agent("a")
    downloads = {"data": f"http://127.0.0.1:{slow_server.server_port}/data.tar.gz"}
    name = save(farm, {"command": ["cat", "data/file"], "runs": 1, "downloads": downloads})

    def queued():
        reply = request(farm, "POST", f"/job/{name}/build")
        item = request(farm, "GET", reply.headers["Location"].removeprefix(farm.url) + "api/json").json
        assert reply.status == 201 and "fetching" in item["why"] and "executable" not in item
        return item, slow_server.answers.get(timeout=PATIENCE)

    item, answer = queued()
    answer.put(404)
    assert "sources could not be fetched" in farm.finish(item)["summary"]
    assert "data.tar.gz answered 404" in console_of(farm, name) and build_of(farm, name)["result"] == "FAILURE"

    item, answer = queued()
    request(farm, "POST", f"/queue/cancelItem?id={item['id']}")
    cancelled = farm.finish(item)
    answer.put(200)

    item, answer = queued()
    farm.server.terminate()
    farm.server.wait()
    answer.put(500)
    farm.serve()
    slow_server.answers.get(timeout=PATIENCE).put(200)
    passed = farm.finish(item)
    assert (farm.output(passed), len(passed["spec"]["pins"]), "fetching" in passed["spec"]) == ("text", 1, False)
    assert (farm.now(cancelled)["state"], farm.now(cancelled)["finished_runs"]) == ("cancelled", 0)


def test_the_console_only_grows(fleet, gate):
    name = save(fleet, {"command": gate.command, "runs": 3}, {"WORD": "größe"})
    grind = start(fleet, name, UNDECLARED="1")
    consoles = [console_of(fleet, name, 1)]
    for finished, code in enumerate((0, 1, 0), 1):
        gate.wait_for(1)[0].release(code)
        wait_until(lambda finished=finished: fleet.now(grind)["finished_runs"] == finished)
        consoles.append(console_of(fleet, name, 1))
    fleet.finish(grind)
    consoles.append(console_of(fleet, name, 1))
    assert "1 run finished, 0 failed" in consoles[1] and "1 of 3" in consoles[-1]
    gate.open()
    again(fleet, grind, runs=40)
    consoles.append(console_of(fleet, name, 1))
    for earlier, later in zip(consoles, consoles[1:], strict=False):
        assert later.startswith(earlier)


@pytest.mark.parametrize(
    ("script", "gate_asked", "result"),
    [
        ("true", True, "SUCCESS"),
        ('[ "$GRINDER_RUN" = 1 ]', False, "UNSTABLE"),
        ("false", False, "UNSTABLE"),
        ('[ "$GRINDER_RUN" = 1 ]', True, "FAILURE"),
        ("exit 127", False, "FAILURE"),
        ('echo 1..0 > "$GRINDER_OUT/none.tap"', False, "FAILURE"),
    ],
)
def test_a_verdict_gives_a_result(fleet, script, gate_asked, result):
    name = save(fleet, {"command": sh(script), "runs": 2}, gate=gate_asked)
    fleet.finish(start(fleet, name))
    assert build_of(fleet, name)["result"] == result and console_of(fleet, name).endswith(f"Finished: {result}\n")


def test_a_stop_after_a_failure_and_an_expired_time_limit_are_aborted(fleet, endless, gate):
    grind = start(fleet, endless)
    gate.wait_for(1)[0].release(1)
    wait_until(lambda: fleet.now(grind)["total"]["failures"])
    assert request(fleet, "POST", f"/job/{endless}/1/stop").status == 302
    assert (fleet.finish(grind)["verdict"], build_of(fleet, endless)["result"]) == ("failed", "ABORTED")

    ended = fleet.finish(start(fleet, "quick", ITERATIONS="1000000", TIME_LIMIT="0.0001"))
    assert (ended["stopped_by"], build_of(fleet, "quick")["result"]) == ("time", "ABORTED")


BAD_FORMS = [
    ("ITERATIONS=abc", "ITERATIONS"),
    ("ITERATIONS=0", "ITERATIONS"),
    ("ITERATIONS=1&ITERATIONS=2", "ITERATIONS"),
    ("ITERATIONS=100000000&PARALLEL=NodesByIterations&NUM_MACHINES=2", "ITERATIONS"),
    ("PLATFORM=vax_vms", "PLATFORM"),
    ("PLATFORM=all_vms&LABEL=a", "PLATFORM"),
    ("LABEL=a%26%26", "LABEL"),
    ("LABEL=a+b", "LABEL"),
    ("LABEL_ADDITION=a)||(b", "LABEL_ADDITION"),
    ("PARALLEL=Sideways", "PARALLEL"),
    ("NUM_MACHINES=-1", "NUM_MACHINES"),
    ("TIME_LIMIT=10m", "TIME_LIMIT"),
    ("FAILING=%FF", "FAILING"),
    ("FAILING=a%00b", "FAILING"),
]


@pytest.mark.parametrize(("form", "name"), BAD_FORMS)
def test_a_bad_parameter_is_named_and_nothing_is_queued(fleet, form, name):
    before = newest(fleet)
    reply = request(fleet, "POST", "/job/quick/buildWithParameters", form)
    assert (reply.status, reply.json["field"].removeprefix("parameters."), newest(fleet)) == (400, name, before)
    assert name in reply.json["detail"]


def test_parameters_come_in_every_way_that_scripts_send_them(fleet):
    name = save(fleet, {"command": sh('printf %s "$A/$B"'), "runs": 1}, {"A": "", "B": ""})
    listed = json.dumps({"parameter": [{"name": "A", "value": "é &+"}, {"name": "B", "value": True}]})
    for path, form in (
        ("buildWithParameters?A=%C3%A9+%26%2B&amp;B=true", None),
        ("buildWithParameters/?B=true", urlencode({"A": "é &+"})),
        ("build", urlencode({"json": listed})),
    ):
        assert request(fleet, "POST", f"/job/{name}/{path}", form).status == 201
        assert fleet.output(fleet.finish({"id": newest(fleet)})) == "é &+/true"


def test_a_get_or_a_viewer_starts_nothing_and_a_trigger_stops_only_its_own(fleet, token, endless):
    grind, viewer = start(fleet, endless), bearer(new_token(fleet, "viewer"))
    assert request(fleet, "GET", "/job/quick/buildWithParameters").status == 405
    assert request(fleet, "GET", "/job/quick/parambuild/?ITERATIONS=1").status == 200
    assert request(fleet, "POST", "/job/quick/build", headers=viewer).status == 403
    for path in (f"/job/{endless}/1/stop", f"/queue/cancelItem?id={grind['id']}"):
        assert request(fleet, "POST", path, headers=bearer(token)).status == 403
    assert (newest(fleet), fleet.now(grind)["verdict"]) == (grind["id"], None)


def test_the_script_starts_one_grind_for_a_build_and_leaves_its_report(fleet, token):
    def call(code, *parameters, tag="jenkins-job-7"):
        before = newest(fleet)
        text = ended(script(fleet, "quick", *parameters, GRINDER_TOKEN=token, BUILD_TAG=tag), code)
        return text, newest(fleet) - before

    text, started = call(1, "FAILING=1", "ITERATIONS=4")
    assert started == 1 and "1 of 4" in text
    (case,) = ElementTree.parse(fleet.cwd / "junit.xml").iter("testcase")
    assert (case.get("classname"), case.get("name")) == ("quick.default", "a")
    assert "1 of 4" in case.find("failure").get("message")
    assert call(1, "FAILING=1", "ITERATIONS=4")[1] == 0
    assert call(1, "FAILING=1", "ITERATIONS=4", tag="jenkins-job-8")[1] == 1
    assert call(0, 'FAILING="a=b\n$(c)\\')[1] == 1
    assert fleet.now({"id": newest(fleet)})["spec"]["parameters"]["FAILING"] == '"a=b\n$(c)\\'


def test_the_script_says_why_it_has_no_verdict(fleet):
    (fleet.cwd / "junit.xml").write_text("of an earlier build")
    assert "ITERATIONS" in ended(script(fleet, "quick", "ITERATIONS=abc"), 2)
    assert not (fleet.cwd / "junit.xml").exists()
    assert "KEY=VALUE" in ended(script(fleet, "quick", "ITERATIONS"), 2)
    assert "token" in ended(script(fleet, "quick", GRINDER_TOKEN="wrong"), 3)
    assert "No verdict" in ended(script(fleet, save(fleet, {"command": sh("exit 127"), "runs": 1})), 3)


def command_lines(tag):
    lines = []
    for pid in processes_with("BUILD_TAG", tag):
        with contextlib.suppress(OSError):
            lines.append(Path(f"/proc/{pid}/cmdline").read_text())
    return lines


@pytest.mark.parametrize("way", ["script", "group", "kill"])
def test_an_abort_cancels_the_grind_and_no_command_line_shows_the_token(fleet, token, endless, gate, way):
    variables = {"GRINDER_TOKEN": token, "BUILD_TAG": str(gate.directory), "TMPDIR": str(gate.directory.parent)}
    process = script(fleet, endless, **variables)
    gate.wait_for(1)
    lines = wait_until(lambda: "?wait=" in (lines := "".join(command_lines(variables["BUILD_TAG"]))) and lines)
    assert token not in lines
    grind = {"id": newest(fleet)}
    if way == "kill":
        os.killpg(process.pid, signal.SIGKILL)
        ended(script(fleet, "--cancel", endless, **variables), 0)
    else:
        (os.killpg if way == "group" else os.kill)(process.pid, signal.SIGTERM)
        ended(process, 130)
    assert (fleet.finish(grind)["state"], newest(fleet)) == ("cancelled", grind["id"])


def test_the_script_outlasts_a_restart_but_not_for_ever(farm, gate):
    farm.serve()
    farm.agent("a")
    name = save(farm, {"command": gate.command, "runs": 2})
    process = script(farm, name)
    assert process.stdout.readline().startswith("Grind 1: ")
    gate.wait_for(1)
    farm.server.kill()
    farm.server.wait()
    assert "no answer" in ended(script(farm, name, GRIND_PATIENCE="0"), 3)
    farm.serve()
    gate.open()
    assert "Passed" in ended(process, 0) and newest(farm) == 1
