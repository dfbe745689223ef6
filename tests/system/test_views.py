"""The routes that the dashboard draws from, compared with the runs themselves."""

import base64
import http.server
import threading
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlencode

import pytest
from farm import sh, wait_until
from targets import newest, save, start

TWO_CASES = """result() { [ $((GRINDER_RUN % $1)) = 0 ] && printf 'not '; echo "ok - $2"; }
    { echo 1..2; result 3 adds; result 4 sums; } > "$GRINDER_OUT/a.tap"
    echo "starting run $GRINDER_RUN"; [ $((GRINDER_RUN % 3)) = 0 ] && echo the cache is cold; echo done"""


@pytest.fixture(scope="module")
def fleet(shared_farm):
    shared_farm.agents({"a": ["real", "red"], "b": ["real", "blue"]})
    return shared_farm


@pytest.fixture(scope="module")
def mixed(fleet):
    return fleet.finish(fleet.submit(sh(TWO_CASES), name="mixed", runs=6, spread="each", on="real"))


def view(farm, grind, path, **query):
    return farm.api("GET", f"/grinds/{grind['id']}/{path}?{urlencode(query)}")


def strip_from(runs, width):
    columns = defaultdict(lambda: defaultdict(list))
    for run in runs:
        columns[run["agent"]][(run["run"] - 1) // width].append(run)
    return {
        agent: [
            {
                "column": column,
                "first_run": inside[0]["run"],
                "last_run": inside[-1]["run"],
                "runs": sum(run["outcome"] != "empty" for run in inside),
                "failures": sum(run["outcome"] == "fail" for run in inside),
                "others": sum(run["outcome"] == "empty" for run in inside),
            }
            for column, inside in sorted(cells.items())
        ]
        for agent, cells in columns.items()
    }


def assert_strip_equals_runs(farm, grind, variant="default"):
    strip = view(farm, grind, "strip", variant=variant)
    runs = view(farm, grind, "runs", variant=variant, limit=1000)["items"]
    assert {row["agent"]: row["cells"] for row in strip["items"]} == strip_from(runs, strip["width"])
    assert max(cell["column"] for row in strip["items"] for cell in row["cells"]) < strip["columns"] <= 256
    return strip


def test_the_strip_equals_the_runs_while_it_widens(fleet, gate):
    script = """case $GRINDER_RUN in 2 | 260 | 520) exec "$@" ;; *[37]) exit 1 ;; *4) exit 0 ;; esac; echo ran"""
    grind = fleet.submit(sh(script, *gate.command), runs=530, on="a", require=["ran"], name="long")
    widths = []
    for _ in range(3):
        (held,) = gate.wait_for(1)
        wait_until(lambda held=held: fleet.now(grind)["finished_runs"] == held.run - 1)
        widths.append(assert_strip_equals_runs(fleet, grind)["width"])
        held.release(1)
    assert fleet.finish(grind)["total"]["outcomes"]["empty"] == 53
    # Runs are handed out ahead, so at run 260 it may have widened twice.
    assert [*widths, assert_strip_equals_runs(fleet, grind)["width"]] in ([1, 2, 4, 4], [1, 4, 4, 4])


def test_the_strip_has_a_row_for_each_agent_worst_first(fleet):
    script = '[ "$GRINDER_AGENT$GRINDER_VARIANT" != bother ]'
    grind = fleet.finish(fleet.submit(sh(script), runs=3, spread="each", on="real", variants=[{"name": "other"}]))
    for variant, order in (("default", ["a", "b"]), ("other", ["b", "a"])):
        assert [row["agent"] for row in assert_strip_equals_runs(fleet, grind, variant)["items"]] == order
    first = view(fleet, grind, "strip", variant="other", limit=1)
    second = view(fleet, grind, "strip", variant="other", limit=1, cursor=first["next_cursor"])
    assert ([row["agent"] for row in first["items"] + second["items"]], second["next_cursor"]) == (["b", "a"], None)


def test_a_running_run_is_listed_and_its_output_is_read_as_it_comes(fleet, gate):
    grind = fleet.submit(sh('printf "first \\377"; exec "$@"', *gate.command), runs=2, on="a")
    gate.wait_for(1)
    (held,) = view(fleet, grind, "running")["items"]
    assert (held["run"], held["agent"], held["variant"]) == (1, "a", "default")
    live = wait_until(lambda: (live := view(fleet, grind, "runs/1/live"))["bytes"] and live)
    assert (live["state"], base64.b64decode(live["bytes"]), live["next_offset"]) == ("running", b"first \xff", 7)
    assert base64.b64decode(view(fleet, grind, "runs/1/live", offset=3)["bytes"]) == b"st \xff"
    assert view(fleet, grind, "runs/2/live")["state"] == "waiting"
    gate.open()
    fleet.finish(grind)
    assert (view(fleet, grind, "runs/1/live")["state"], view(fleet, grind, "running")["items"]) == ("finished", [])
    fleet.api("GET", f"/grinds/{grind['id']}/runs/3/live", expect=404)


def test_marks_are_the_lines_that_no_pass_printed(fleet, mixed):
    marks = view(fleet, mixed, "runs/3/marks")
    assert marks["lines"] == [2] and marks["compared_with"] > 0
    assert (view(fleet, mixed, "runs/4/marks")["lines"], view(fleet, mixed, "runs/1/marks")["lines"]) == ([], [])


def test_runs_are_filtered_by_label_case_and_number(fleet, mixed):
    def numbers(**query):
        return [run["run"] for run in view(fleet, mixed, "runs", **query)["items"]]

    on_a = [run["run"] for run in fleet.rows(mixed) if run["agent"] == "a"]
    assert len(on_a) == 6 and numbers(label="red") == on_a and numbers(label="re") == []
    assert (numbers(case="adds"), numbers(case="sums"), numbers(case="add")) == ([3, 6, 9, 12], [4, 8, 12], [])
    assert (numbers(**{"from": 4, "to": 6}), numbers(to=2), numbers(**{"from": 12})) == ([4, 5, 6], [1, 2], [12])
    assert numbers(label="red", case="adds", to=11, cursor=3) == [run for run in (6, 9) if run in on_a]


def test_a_run_says_how_it_was_launched(fleet):
    command = sh('echo "$PWD $SEEDED"', "{{run}}")
    grind = fleet.finish(fleet.submit(command, runs=1, on="a", wrap=["env"], env={"SEEDED": "{{seed}}"}))
    run = view(fleet, grind, "runs/1")
    launch = run["launch"]
    assert launch["command"] == ["env", *command[:-1], "1"] and launch["env"]["SEEDED"] == str(run["seed"])
    assert fleet.output(grind).split() == [launch["directory"], str(run["seed"])]
    assert "PATH" in run["inherited"] and "PATH" not in launch["env"]


def test_flaky_tests_are_ranked_by_what_is_sure_and_grinds_are_filtered(fleet, mixed):
    def grind(name, script, runs):
        return fleet.finish(fleet.submit(sh(script), name=name, runs=runs, on="a"))["id"]

    lucky = [grind("100% lucky", '[ "$GRINDER_RUN" = 1 ]', 2) for _ in range(2)]
    broken, sound = grind("100 broken", "false", 1), grind("sound", "true", 1)
    tests = [test for test in fleet.api("GET", "/tests")["items"] if test["name"] != "long"]
    assert [(test["name"], test["total"]["failures"], test["total"]["runs"], test["grinds"]) for test in tests] == [
        ("mixed", 6, 12, 1),
        ("100% lucky", 2, 4, 2),
    ]
    assert tests[1]["last_grind"] == lucky[1] and len(fleet.api("GET", "/tests?limit=1")["items"]) == 1

    def found(**query):
        return [grind["id"] for grind in fleet.api("GET", "/grinds?" + urlencode(query))["items"]]

    target = save(fleet, {"command": ["true"], "runs": 1, "on": "nowhere", "queue": True})
    queued = start(fleet, target)["id"]
    assert found(target=target) == found(state="queued") == [queued]
    assert found(name="100% lucky") == found(q="0% LUCK") == lucky[::-1] and found(name="lucky") == []
    assert (found(verdict="failed"), found(verdict="passed", limit=1)) == ([broken], [sound])
    assert found(q="100", verdict="flaky", state="done", limit=1, cursor=lucky[1]) == [lucky[0]]
    for name in ("state", "verdict"):
        assert fleet.api("GET", f"/grinds?{name}=green", expect=400)["field"] == name


def test_a_dry_run_starts_and_fetches_nothing(fleet, mixed):
    asked = []

    class Recorder(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_error(404)

    before = newest(fleet)
    with http.server.HTTPServer(("127.0.0.1", 0), Recorder) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/"
        try:
            spec = {"command": ["true"], "on": "blue", "downloads": {"jdk": url + "jdk.tar"}}
            seen = fleet.api("POST", "/grinds?dry_run=true", spec | {"git": url + "app.git"})
            assert (seen["agents"], seen["refusal"], asked) == ([{"name": "b", "state": "online"}], None, [])
            assert fleet.http("POST", "/api/v1/grinds", spec).status == 400 and asked == ["/jdk.tar"]
        finally:
            server.shutdown()
    assert "vax" in fleet.api("POST", "/grinds?dry_run=true", spec | {"on": "vax"})["refusal"]
    assert fleet.api("POST", "/grinds?dry_run=true", spec | {"runs": 0}, expect=400)["field"] == "runs"
    rerun = fleet.api("POST", f"/grinds/{mixed['id']}/rerun?dry_run=true", {"runs": 9})
    assert {"field": "runs", "from": 6, "to": 9} in rerun["changes"]
    assert fleet.api("POST", f"/grinds/{mixed['id']}/verify?dry_run=true", {})["spec"]["search"]["needed_runs"] > 0
    assert newest(fleet) == before


def test_agents_are_filtered_by_an_expression(fleet):
    def names(on):
        return [agent["name"] for agent in fleet.api("GET", "/agents?" + urlencode({"on": on}))["items"]]

    assert (names("real && !red"), names("a || blue"), names("vax")) == (["b"], ["a", "b"], [])
    assert fleet.api("GET", "/agents?on=a+b", expect=400)["field"] == "on"


def test_viewers_who_come_at_once_all_get_each_groups_own_lines(fleet):
    script = """seq -f 'step %.0f is done' 2000; [ $((GRINDER_RUN % 2)) = 1 ] && exit 0
        part=$(echo $GRINDER_RUN | tr 0-9 g-p); echo "opening $part"; echo "FATAL: $part is broken"; exit 1"""
    number = fleet.submit(sh(script), runs=16)["id"]
    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(lambda _: fleet.finish({"id": number})["groups"], range(4)))
    assert len(answers[0]) == 8 and answers == answers[:1] * 4
    for group in answers[0]:
        part = group["title"].split()[-3]
        assert sorted(group["lines"]) == [f"FATAL: {part} is broken", f"opening {part}"]
