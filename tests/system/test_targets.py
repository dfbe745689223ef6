"""Saved targets: their commands, their parameters, and what a trigger token may do with them."""

import json

import pytest
from farm import Farm, by_name, counts, sh
from targets import again, bearer, commit, new_token, newest, preview, save, start

PLATFORMS = '[platforms]\nBig-Iron = "s390x && z15"\nx86-64_mac = "plain"\n'
SHOW = {"command": sh('printf "%s|%s" "${WORD-unset}" "$1"', "<{{WORD}}>"), "runs": 1, "on": "plain"}


@pytest.fixture(scope="module")
def fleet(tmp_path_factory):
    farm = Farm(tmp_path_factory.mktemp("farm"))
    try:
        (farm.cwd / "grinder.toml").write_text(PLATFORMS)
        farm.serve("--config", "grinder.toml")
        farm.agent("plain", env={"WORD": "the agent's"})
        farm.agent("z", "s390x", "ub18", "z15", arguments=["--aqa-labels"])
        farm.agent("guarded", detect=True, arguments=["--aqa-labels", "--targets-only"])
        save(farm, SHOW, {"WORD": ""}, "show")
        save(farm, {"command": sh('[ "$GRINDER_RUN" -lt "$FROM" ]'), "runs": 7}, {"FROM": "1"}, "failing")
        yield farm
    finally:
        farm.close()


@pytest.fixture(scope="module")
def trigger(fleet):
    return bearer(new_token(fleet, "trigger"))


def test_a_target_is_saved_shown_edited_run_and_deleted(fleet):
    options = ("-n", 2, "--on", "plain", "-p", "SUITE=all", "--description", "Every night", "--gate")
    fleet.cli("target", "put", "nightly", *options, "--", "echo", "check-{{SUITE}}")
    assert any(
        line.split() == ["nightly", "SUITE", "Every", "night"] for line in fleet.cli("target").stdout.split("\n")
    )
    shown = fleet.cli("target", "show", "nightly").stdout
    fleet.cli("target", "put", "nightly", "--file", "-", "-n", 1, stdin=shown.encode())
    saved = by_name(fleet.json("target", "list")["items"])["nightly"]
    assert (saved["spec"]["runs"], saved["gate"], saved["parameters"]) == (1, True, {"SUITE": "all"})

    grind = fleet.grind("--target", "nightly", "-p", "SUITE=net")
    assert (grind["name"], fleet.output(grind)) == ("nightly", "check-net\n")
    fleet.cli("target", "delete", "nightly")
    for words in (("target", "show", "nightly"), ("target", "delete", "nightly"), ("run", "--target", "nightly")):
        assert "nightly" in fleet.cli(*words, expect=2).stderr
    assert fleet.output(again(fleet, grind)) == "check-net\n"


def test_a_save_does_not_undo_one_that_it_has_not_seen(fleet):
    def put(runs, headers):
        return fleet.http("PUT", "/api/v1/targets/shared", {"spec": {"command": ["true"], "runs": runs}}, headers)

    first = put(1, {"If-None-Match": "*"})
    seen = {"If-Match": first.headers["ETag"]}
    assert (first.status, seen["If-Match"]) == (201, f'"{first.json["revision"]}"')
    assert put(2, {"If-None-Match": "*"}).status == 412
    second = put(3, seen)
    assert (second.status, put(4, seen).status) == (200, 412)
    for words in (("put", "shared", "--spec", "-"), ("delete", "shared")):
        stale = ("--revision", first.json["revision"])
        refused = fleet.cli("target", *words, *stale, stdin=b'{"command": ["true"]}', expect=2)
        assert "has been changed since it was read" in refused.stderr
    assert fleet.api("GET", "/targets/shared") == second.json
    fleet.cli("target", "delete", "shared", "--revision", second.json["revision"])
    assert "has been deleted" in put(5, {"If-Match": second.headers["ETag"]}).json["detail"]


def test_a_placeholder_that_is_no_parameter_is_warned_of(fleet):
    command = ["echo", "{{SUIT}}", "{{SUITE}} {{seed}} {{CASE}} {{label:arch}} {{.Id}}{{end}}", "{{colour}}"]
    expected = [
        "{{SUIT}} is not a parameter, so it stays as that text. Did you mean {{SUITE}}?",
        "{{colour}} is not a parameter, so it stays as that text",
    ]
    definition = {"spec": {"command": command}, "parameters": {"SUITE": "{{all}}"}}
    assert fleet.api("PUT", "/targets/misspelt?dry_run=true", definition)["warnings"] == expected
    fleet.api("GET", "/targets/misspelt", expect=404)
    saved = fleet.cli("target", "put", "misspelt", "-n", 1, "--on", "guarded", "-p", "SUITE={{all}}", "--", *command)
    assert saved.stderr.splitlines() == [f"Warning: {warning}" for warning in expected]
    assert preview(fleet, "misspelt")["warnings"] == expected
    assert sorted(fleet.finish(start(fleet, "misspelt"))["warnings"]) == expected
    (warning,) = fleet.api("POST", "/grinds?dry_run=true", {"command": ["echo", "{{SEED}} {{colour}}"]})["warnings"]
    assert warning.endswith("Did you mean {{seed}}?")


BAD_TARGETS = [
    ({"spec": {"command": ["sh", "-c", "echo {{A}}"]}, "parameters": {"A": ""}}, "command", '"$A"'),
    ({"spec": {"command": ["env", "bash", "-o", "pipefail", "-ec", "echo {{LABEL}}"]}}, "command", '"$LABEL"'),
    ({"spec": {"command": ["echo {{CASE}}"], "wrap": ["sh", "-c"]}}, "command", '"$CASE"'),
    ({"spec": {"command": ["true"], "setup": "make {{A}}"}, "parameters": {"A": "1"}}, "setup", '"$A"'),
    ({"spec": {"command": ["true"], "variants": [{"name": "b", "after": "{{CASE}}"}]}}, "after", '"$CASE"'),
    ({"spec": {"command": ["true"]}, "parameters": {"A-B": ""}}, "parameters.A-B", "letters"),
    ({"spec": {"command": ["true"]}, "parameters": {"GRINDER_RUN": "1"}}, "parameters.GRINDER_RUN", "itself"),
    ({"spec": {"command": ["true"]}, "parameters": {"ITERATIONS": "many"}}, "ITERATIONS", "number"),
    ({"spec": {"command": ["true"]}, "case_parameter": "TEST"}, "case_parameter", "no such"),
    ({"spec": {"command": ["true"], "as_saved": True}}, "spec.as_saved", "cannot"),
    ({"spec": {"command": ["true"]}, "gaet": True}, "gaet", "unknown"),
    ({}, "spec", "missing"),
]


@pytest.mark.parametrize(("definition", "field", "detail"), BAD_TARGETS, ids=[case[1] for case in BAD_TARGETS])
def test_a_bad_target_is_not_saved(fleet, definition, field, detail):
    problem = fleet.api("PUT", "/targets/bad", definition, expect=400)
    assert problem["field"] == field and detail in problem["detail"]
    fleet.api("GET", "/targets/bad", expect=404)


@pytest.mark.parametrize(
    "word", ["$(id) `id`; \"a' \\ *\r\nb", "--help", "{{run}} {{WORD}} {{jit}} {{label:no}}", "{{value}} {{items}}"]
)
def test_a_value_stays_text(fleet, word):
    assert fleet.output(fleet.finish(start(fleet, "show", WORD=word))) == f"{word}|<{word}>"


def test_an_empty_value_is_the_default_or_unset_and_an_undeclared_one_is_dropped(fleet):
    assert fleet.output(fleet.finish(start(fleet, "show", WORD=""))) == "unset|<>"
    name = save(fleet, {"command": sh('echo "$A ${BASH_ENV-unset}"'), "runs": 1, "setup": 'test "$A" = a'}, {"A": "a"})
    grind = fleet.finish(start(fleet, name, A="", BASH_ENV="x", BLANK=""))
    (warning,) = grind["warnings"]
    assert fleet.output(grind) == "a unset\n" and warning.endswith(": BASH_ENV")


def test_a_parameter_fills_fields_of_any_type(fleet):
    spec = {"command": ["true"], "name": "{{N}}", "runs": "{{N}}", "timeout": "{{LIMIT}}", "noise": "{{NOISE}}"}
    name = save(fleet, spec, {"N": "3", "LIMIT": "", "NOISE": "false"})
    filled = preview(fleet, name, N="5", LIMIT="2m", NOISE="TRUE")["spec"]
    assert [filled[field] for field in ("name", "runs", "timeout", "noise")] == ["5", 5, 120, True]
    assert preview(fleet, name)["spec"]["timeout"] == 600
    assert fleet.api("POST", "/grinds", {"target": name, "parameters": {"N": "x"}}, expect=400)["field"] == "runs"


@pytest.mark.parametrize(
    ("parameters", "runs", "stop"),
    [
        ({"ITERATIONS": "", "PARALLEL": "", "TIME_LIMIT": "", "EXIT_FAILURE": ""}, 7, {}),
        ({"ITERATIONS": " 50 "}, 50, {}),
        ({"ITERATIONS": "5", "NUM_MACHINES": "3", "PARALLEL": "NodesByIterations"}, 15, {}),
        ({"ITERATIONS": "5", "NUM_MACHINES": "30", "PARALLEL": "NodesByIterations"}, 100, {}),
        ({"ITERATIONS": "5", "NUM_MACHINES": "3", "PARALLEL": "None"}, 5, {}),
        ({"ITERATIONS": "5", "NUM_MACHINES": "3", "PARALLEL": "Dynamic"}, 5, {}),
        ({"ITERATIONS": "5", "PLATFORM": "s390x_linux, x86-64_linux"}, 10, {}),
        ({"ITERATIONS": "5", "PLATFORM": "all_linux"}, 20, {}),
        ({"TIME_LIMIT": "2"}, 7, {"seconds": 7200}),
        ({"EXIT_FAILURE": "True", "EXIT_SUCCESS": "false"}, 7, {"failures": 1}),
        ({"EXIT_FAILURE": "true", "EXIT_SUCCESS": "true"}, 7, {"passes": 1}),
        ({"EXIT_FAILURE": "yes"}, 7, {}),
    ],
)
def test_grinders_parameters_say_how_often(fleet, parameters, runs, stop):
    spec = preview(fleet, "failing", **parameters)["spec"]
    assert (spec["runs"], {rule: value for rule, value in (spec.get("stop") or {}).items() if value}) == (runs, stop)


@pytest.mark.parametrize(
    ("parameters", "agents"),
    [
        ({"LABEL": "", "PLATFORM": ""}, ["plain"]),
        ({"PLATFORM": "s390x_linux", "LABEL_ADDITION": "z15"}, ["z"]),
        ({"PLATFORM": "s390_linux"}, []),
        ({"PLATFORM": "s390x_linux", "LABEL": "plain"}, ["plain"]),
        ({"PLATFORM": "s390x_linux", "LABEL_ADDITION": "z15||plain"}, ["z"]),
        ({"LABEL": "plain||z", "LABEL_ADDITION": "!plain"}, ["z"]),
        ({"LABEL": "'hw.arch.s390x.z15&&sw.os.ubuntu.18'"}, ["z"]),
        ({"LABEL": "ci.role.test&&sw.os.linux&&hw.bits.64"}, ["guarded", "z"]),
        ({"PLATFORM": "BIG-IRON"}, ["z"]),
        ({"PLATFORM": "big-iron,x86-64_mac"}, ["plain", "z"]),
    ],
)
def test_grinders_parameters_say_where(fleet, parameters, agents):
    assert [agent["name"] for agent in preview(fleet, "show", **parameters)["agents"]] == agents


def test_aqa_labels_take_the_place_of_the_detected_ones(fleet):
    agent = by_name(fleet.api("GET", "/agents")["items"])["guarded"]
    assert len([label for label in agent["labels"] if label.startswith("hw.arch.")]) == 1
    assert [label for label in agent["labels"] if label.startswith(("arch=", "os="))] == []
    assert any(alias.startswith("arch=") for alias in agent["aliases"])


def test_a_bad_platform_in_the_configuration_is_named(farm):
    (farm.cwd / "grinder.toml").write_text('[platforms]\nvax = "a &&"\n')
    assert "vax" in farm.cli("serve", "--listen", "127.0.0.1:0", "--config", "grinder.toml", expect=2).stderr


def test_a_stop_rule_holds_across_the_fleet(fleet):
    grind = fleet.finish(start(fleet, "failing", ITERATIONS="100000", FROM="3", EXIT_FAILURE="true", LABEL="plain||z"))
    assert (grind["stopped_by"], grind["verdict"]) == ("failures", "flaky") and grind["finished_runs"] < 100


def test_a_rerun_changes_only_what_its_parameters_change(fleet):
    name = save(fleet, SHOW, {"WORD": "old"})
    first = fleet.finish(start(fleet, name, ITERATIONS="2"))
    save(fleet, SHOW | {"command": ["false"], "on": "guarded"}, {"WORD": "newer"}, name)
    second = again(fleet, first, parameters={"WORD": "new", "LABEL": "z"})
    assert (fleet.output(second), counts(second["by_agent"])) == ("new|<new>", {"z": (0, 2)})
    assert {"parameters", "on"} <= {change["field"] for change in second["changes"]}
    third = again(fleet, second, parameters={"ITERATIONS": "1"})
    assert (fleet.output(third), counts(third["by_agent"])) == ("new|<new>", {"z": (0, 1)})


def test_variants_and_reruns_check_out_the_ref_that_their_parameter_names(fleet, tmp_path):
    for branch in ("one", "two", "three"):
        (tmp_path / "file").write_text(branch)
        commit(tmp_path, f"release-{branch}")
    spec = {"command": ["cat", "file"], "git": str(tmp_path), "ref": "release-{{R}}", "runs": 1, "on": "plain"}

    def contents(grind):
        return {run["variant"]: fleet.output(grind, run["run"]) for run in fleet.rows(grind)}

    first = fleet.grind("--target", save(fleet, spec, {"R": "one"}), "--vs", "next", "-p", "R=two", "--vs", "same")
    assert contents(first) == {"default": "one", "next": "two", "same": "one"}
    second = again(fleet, first, parameters={"R": "three"})
    assert contents(second) == {"default": "three", "next": "two", "same": "three"}
    third = again(fleet, second, variants=[{"name": "next", "parameters": {"R": "one"}}])
    assert contents(third) == {"default": "three", "next": "one", "same": "three"}


@pytest.fixture(scope="module")
def failed(fleet, trigger):
    """A grind that a trigger token started, and that can be verified."""
    spec = {"target": "failing", "on": "plain", "parameters": {"ITERATIONS": 3}}
    return fleet.finish(fleet.http("POST", "/api/v1/grinds", spec, trigger).json)


OWN_CODE = {
    "command": ["id"],
    "wrap": ["id"],
    "setup": "id",
    "before": "id",
    "after": "id",
    "env": {"BASH_ENV": "$(id)"},
    "jit": ["-XX:OnError=id"],
    "tool": "memcheck",
    "tool_args": ["--log-file=a"],
    "dir": "/tmp",
    "git": "/tmp",
    "ref": "other",
    "ship": "sha256:" + "0" * 64,
    "downloads": {"bin": "/tmp/a.tar"},
}
BEYOND_THE_TARGET = [
    *({field: value} for field, value in OWN_CODE.items()),
    *({"variants": [{"name": "b", field: value}]} for field, value in OWN_CODE.items()),
    *({"unset": paths} for paths in (["setup"], "env.SAFE", ["on", "parameters.FROM"], [""], [1])),
    {"variants": {"name": "b", "before": "id"}},
    {"secrets": ["KEY"]},
    {"keep": ["/etc/*"]},
    {"reports": ["/etc/*"]},
    {"search": {"kind": "bisect", "values": ["a", "b"]}},
    {"tree": "sha256:" + "0" * 64},
    {"pins": {"a": "sha256:" + "0" * 64}},
    {"as_saved": True},
]


@pytest.mark.parametrize("route", ["/grinds", "/grinds/ID/rerun", "/grinds/ID/verify"])
def test_a_trigger_token_gets_no_command_of_its_own(fleet, trigger, failed, route):
    path = "/api/v1" + route.replace("ID", str(failed["id"]))
    allowed = {"parameters": {"FROM": "9"}, "runs": 1} | ({"target": "failing"} if route == "/grinds" else {})
    before = newest(fleet)
    for changes in BEYOND_THE_TARGET:
        assert fleet.http("POST", path, allowed | changes, trigger).status == 403, changes
    for query in ("?local_dir=/tmp", "?local_agent=key"):
        assert fleet.http("POST", path + query, allowed, trigger).status == 403
    assert newest(fleet) == before
    assert fleet.finish(fleet.http("POST", path, allowed, trigger).json)["verdict"] == "passed"


def test_a_trigger_token_can_free_the_seed_that_it_fixed(fleet, trigger, failed):
    repeat = fleet.http("POST", f"/api/v1/grinds/{failed['id']}/rerun", {"run": 1, "runs": 1}, trigger).json
    freed = fleet.http("POST", f"/api/v1/grinds/{repeat['id']}/rerun", {"unset": ["run_seed"]}, trigger).json
    assert ["run_seed" in fleet.finish(grind)["spec"] for grind in (repeat, freed)] == [True, False]


def test_a_trigger_token_repeats_only_what_was_saved(fleet, trigger):
    def status(method, path, body):
        return fleet.http(method, "/api/v1" + path, body, trigger).status

    own = {"command": ["false"], "runs": 1, "on": "plain"}
    changed = fleet.finish(fleet.submit(**own, target="show", as_saved=True))
    for grind in (changed, again(fleet, changed), fleet.finish(fleet.submit(**own, as_saved=True))):
        assert [status("POST", f"/grinds/{grind['id']}/{verb}", {}) for verb in ("rerun", "verify")] == [403, 403]
    assert (status("POST", "/grinds", own), status("PUT", "/targets/show", {"spec": own})) == (403, 403)

    name = save(fleet, own)
    orphan = fleet.finish(start(fleet, name))
    fleet.http("DELETE", f"/api/v1/targets/{name}")
    assert status("POST", f"/grinds/{orphan['id']}/rerun", {"parameters": {"BASH_ENV": "a"}}) == 403


def test_a_trigger_token_sets_no_undeclared_variable(fleet, trigger):
    name = save(fleet, {"command": sh('echo "${BASH_ENV-unset}"'), "runs": 1, "on": "plain"})
    changes = {"parameters": {"BASH_ENV": "a"}, "variants": [{"name": "b", "parameters": {"BASH_ENV": "b"}}]}
    first = fleet.http("POST", "/api/v1/grinds", changes | {"target": name}, trigger).json
    second = fleet.http("POST", f"/api/v1/grinds/{first['id']}/rerun", changes, trigger).json
    assert [fleet.output(fleet.finish(grind), run) for grind in (first, second) for run in (1, 2)] == ["unset\n"] * 4


def test_a_targets_only_agent_gets_only_what_was_saved(fleet):
    saved = fleet.finish(start(fleet, "show", LABEL="guarded", WORD="a"))
    assert counts(again(fleet, saved, parameters={"WORD": "b"})["by_agent"]) == {"guarded": (0, 1)}
    for path, spec in (
        ("/grinds", {"command": ["true"], "on": "guarded", "as_saved": True}),
        ("/grinds", {"target": "show", "on": "guarded", "env": {"A": "1"}}),
        (f"/grinds/{saved['id']}/rerun", {"before": "true"}),
    ):
        assert "target" in fleet.api("POST", path, spec, expect=422)["detail"]
    anywhere = fleet.finish(fleet.submit(["true"], runs=1, spread="each"))
    assert counts(anywhere["by_agent"]) == {"plain": (0, 1), "z": (0, 1)}


JUNIT = """<testsuite name="shop"><testcase classname="Cart" name="adds"/>
    <testcase classname="Cart" name="passes $(id)"><failure/></testcase>
    <testcase classname="Cart" name="passes $(id)"><failure/></testcase>
    <testcase classname="Cart" name="skips"><skipped/></testcase>
    <testcase classname="Till" name="fails"><flakyFailure/></testcase>
    <testcase classname="Till" name="errs"><error/></testcase></testsuite>"""
ONE_CASE = sh('echo "$CASE_SUITE/$CASE_NAME/$TEST"; case $TEST in *fails) exit 1;; *errs) exit 127;; esac')


def from_report(farm, text, *options, expect, json_output=True):
    (farm.cwd / "report").write_text(text)
    words = ("run", "--target", "case", "--from-report", "report", *options)
    return farm.cli(*words, *(["--json"] if json_output else []), expect=expect)


@pytest.fixture(scope="module")
def cases(fleet):
    save(fleet, {"command": ONE_CASE, "runs": 1}, {"TEST": "", "OTHER": ""}, "case", case_parameter="TEST")
    return fleet


def test_each_failed_case_of_a_report_gets_a_grind_and_the_worst_gives_the_exit_code(cases):
    grinds = json.loads(from_report(cases, JUNIT, expect=3).stdout)["items"]
    assert [(grind["name"], grind["verdict"]) for grind in grinds] == [
        ("case: Cart.passes $(id)", "passed"),
        ("case: Till.fails", "failed"),
        ("case: Till.errs", "no_verdict"),
    ]
    assert cases.output(grinds[0]) == "Cart/passes $(id)/Cart.passes $(id)\n"
    result = from_report(cases, JUNIT, "--max-cases", 2, expect=1)
    assert len(json.loads(result.stdout)["items"]) == 2 and "only the first 2" in result.stderr


def test_a_tap_report_starts_ten_grinds_at_most(cases):
    tap = "1..13\r\nnot ok 1 - later # TODO\r\n" + "".join(f"not ok {n} - case {n}\r\n" for n in range(2, 14))
    grinds = json.loads(from_report(cases, tap, "--case-parameter", "OTHER", "--detach", expect=0).stdout)["items"]
    assert [cases.finish(grind)["spec"]["parameters"]["OTHER"] for grind in grinds] == [
        f"case {n}" for n in range(2, 12)
    ]


def test_a_green_report_starts_nothing_and_a_broken_one_is_refused(cases):
    before = newest(cases)
    assert json.loads(from_report(cases, "1..1\nok 1\n", expect=0).stdout) == {"items": []}
    for text in ("", "<html/>", '<testsuite><testcase name="a"/>', "1..2\nok 1\n"):
        assert "--from-report" in from_report(cases, text, expect=2).stderr
    assert "--max-cases" in from_report(cases, JUNIT, "--max-cases", 0, expect=2).stderr
    assert "--case-parameter" in from_report(cases, JUNIT, "--case-parameter", "CASES", expect=2).stderr
    assert newest(cases) == before


def test_a_target_and_a_report_work_without_a_server(farm):
    farm.cli("target", "put", "case", "-n", 1, "-p", "TEST=", "--", *sh('echo "$TEST" >> ground; false'))
    result = from_report(farm, "1..2\nnot ok 1 - adds\nnot ok 2 - sums\n", expect=1, json_output=False)
    assert sorted((farm.cwd / "ground").read_text().split()) == ["adds", "sums"]
    assert "case: adds" in result.stdout and "case: sums" in result.stdout


def test_a_target_that_ignores_the_case_is_judged_by_it_or_warned_of(farm):
    report = "1..2\nnot ok 1 - adds\nok 2 - sums\n"
    suite = sh("printf '1..2\\nok 1 - adds\\nnot ok 2 - sums\\n'; false")
    farm.cli("target", "put", "case", "-n", 2, "--report=-", "--", *suite)
    (grind,) = json.loads(from_report(farm, report, expect=0).stdout)["items"]
    assert (grind["spec"]["case"], grind["verdict"]) == ("adds", "passed")
    farm.cli("target", "put", "case", "-n", 2, "--", "false")
    assert "each verdict is about the whole test" in from_report(farm, report, expect=1).stderr


def test_a_target_can_run_the_case_of_a_report_alone(farm):
    one = sh("printf '1..1\\nok 1 - %s\\n' \"$GRINDER_CASE\"")
    farm.cli("target", "put", "case", "-n", 1, "--report=-", "--case", "{{CASE}}", "--alone", "--", *one)
    (grind,) = json.loads(from_report(farm, "1..1\nnot ok 1 - adds\n", expect=0).stdout)["items"]
    assert (grind["spec"]["case"], grind["spec"]["alone"], grind["verdict"]) == ("adds", True, "passed")
