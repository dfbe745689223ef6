"""The Grinder target of deploy/aqa, against a stand-in for aqa-tests that leaves the outputs of a real TKG."""

import json
import os
import shutil
import subprocess

import pytest
from farm import ROOT
from targets import again, bearer, commit, new_token, output, preview, request, save, start

AQA = ROOT / "deploy/aqa"
DEFINITION = json.loads((AQA / "Grinder.json").read_text())
OLD_LINK = (
    "//job/Grinder/parambuild/?JDK_VERSION=11&JDK_IMPL=openj9&BUILD_LIST=openjdk&PLATFORM=s390x_linux&TARGET=jdk_custom"
    "&SDK_RESOURCE=nightly&CUSTOM_TARGET=test/jdk/java/util/concurrent/tck/JSR166TestCase.java"
)
SDK = "https://builds.example.org/"


@pytest.fixture(scope="module")
def fleet(shared_farm):
    """Two agents, each with a file that says which nightly it gets. The target is set up as the manual says."""
    farm, repository = shared_farm, str(shared_farm.directory / "aqa-tests")
    shutil.copytree(ROOT / "tests/fixtures/aqa", repository)
    commit(repository, "master")
    for name, labels in {"z": ["s390x", "ub18", "z15"], "x": ["x86"]}.items():
        (farm.directory / name).write_text("21+35")
        farm.agent(name, *labels, arguments=["--aqa-labels"], env={"NIGHTLY": str(farm.directory / name)})
    farm.cli(
        *("target", "put", "Grinder", "--file", AQA / "Grinder.json", "-p", f"ADOPTOPENJDK_REPO={repository}"),
        *("--env", f"TRUSTED_REPOSITORIES={repository}", "--env", f"TRUSTED_SDK_URLS={SDK}"),
    )
    return farm


def grind(farm, **parameters):
    return farm.finish(start(farm, "Grinder", **{"LABEL": "x"} | parameters))


def setup_log(farm, ended):
    setup = farm.rows(ended, "setups")[0]
    return farm.http("GET", f"/api/v1/grinds/{ended['id']}/setups/{setup['id']}/log").body.decode()


def test_the_definition_holds_the_scripts_as_they_are():
    assert DEFINITION["spec"]["setup"] == (AQA / "setup.sh").read_text(), "run deploy/aqa/embed.sh"
    assert DEFINITION["spec"]["command"] == ["sh", "-c", (AQA / "run.sh").read_text()], "run deploy/aqa/embed.sh"


def test_the_old_link_opens_a_page_and_its_parameters_run_the_test(fleet):
    assert request(fleet, "GET", OLD_LINK).headers.get_content_type() == "text/html"
    token = bearer(new_token(fleet, "trigger"))
    reply = request(fleet, "POST", OLD_LINK.replace("parambuild/", "buildWithParameters"), headers=token)
    ended = fleet.finish({"id": reply.headers["Location"].split("/")[-2]})
    assert (ended["verdict"], ended["warnings"]) == ("passed", [])
    assert [(run["agent"], run["tests"]["passed"]) for run in fleet.rows(ended)] == [("z", 2)]
    assert "tests=[java/util/concurrent/tck/JSR166TestCase.java]" in output(fleet, ended)
    assert "get.sh [-p] [s390x_linux] [-r] [nightly] [-j] [11] [-i] [openj9]" in setup_log(fleet, ended)


@pytest.mark.parametrize(
    ("target", "outcome"),
    [("testList TESTLIST=bad_0", "fail"), ("only390", "empty"), ("filtered", "empty"), ("nosuch", "error")],
)
def test_an_outcome_comes_from_the_tap_and_not_from_make(fleet, target, outcome):
    ended = grind(fleet, TARGET=target)
    (run,) = fleet.rows(ended)
    assert (run["outcome"], ended["verdict"]) == (outcome, "failed" if outcome == "fail" else "no_verdict")


def test_each_run_reads_and_keeps_only_its_own_output(fleet):
    ended = grind(fleet, TARGET="bad", ITERATIONS="2")
    assert len(fleet.rows(ended, "setups")) == 1
    for run in fleet.rows(ended):
        assert (run["tests"]["failed"], run["tests"]["failed_names"]) == (1, ["bad_0"])
        assert len([file for file in run["files"] if file["name"].endswith("Test.tap")]) == 1


def test_flags_and_urls_arrive_and_what_only_schedules_does_not(fleet):
    flags = "-Xjit:{java/lang/String.hash*}(optLevel=cold),count=0 -XX:-UseSuperWord"
    parameters = {
        "TARGET": "jdk_custom_0",
        "CUSTOM_TARGET": "jdk/test/a/B.java c/D.java#id0",
        "EXTRA_OPTIONS": flags,
        "SDK_RESOURCE": "customized",
        "CUSTOMIZED_SDK_URL": f"{SDK}jdk-21%2B35.tar.gz {SDK}test-image.tar.gz",
        "LABEL": "x",
        "EXIT_FAILURE": "$(shell echo ran)",
        "CASE": "`echo ran`",
    }
    spec = {"target": "Grinder", "parameters": parameters, "variants": [{"name": "slow", "jit": ["-Xint"]}]}
    ended = fleet.finish(fleet.api("POST", "/grinds", spec, expect=201))
    logs = {run["variant"]: output(fleet, ended, run["run"]) for run in fleet.rows(ended)}
    assert f"tests=[a/B.java c/D.java#id0] flags=[{flags}] other=[]" in logs["default"]
    assert f"flags=[{flags} -Xint]" in logs["slow"]
    assert f"[-c] [{parameters['CUSTOMIZED_SDK_URL']}]" in setup_log(fleet, ended)


def test_a_link_with_many_failed_cases_is_taken(fleet):
    cases = " ".join(f"java/util/concurrent/tck/Case{number}Test.java" for number in range(80))
    spec = preview(fleet, "Grinder", TARGET="jdk_custom", CUSTOM_TARGET=cases)["spec"]
    assert spec["parameters"]["CUSTOM_TARGET"] == cases
    assert preview(fleet, "Grinder", TARGET="jdk_math")["spec"]["name"] == "Grinder jdk_math"


def test_agents_and_reruns_that_get_another_nightly_are_pointed_out(fleet):
    first = grind(fleet, TARGET="good", LABEL="x||z", ITERATIONS="4")
    assert ({setup["build"] for setup in fleet.rows(first, "setups")}, first["warnings"]) == ({"JDK 21+35"}, [])
    (fleet.directory / "z").write_text("21+36")
    try:
        second = again(fleet, first)
    finally:
        (fleet.directory / "z").write_text("21+35")
    between_agents, from_first = (warning for warning in second["warnings"] if "build" in warning)
    assert "21+35" in between_agents and "21+36" in between_agents
    assert f"grind {first['id']}: JDK 21+36, not JDK 21+35" in from_first


def test_runs_on_another_nightly_are_not_pooled(fleet):
    same = again(fleet, grind(fleet, TARGET="bad"))
    (fleet.directory / "x").write_text("21+36")
    try:
        other = again(fleet, same)
    finally:
        (fleet.directory / "x").write_text("21+35")
    (compared,) = other["investigation"]["comparisons"]
    assert same["investigation"]["comparisons"] == [] and "1 of 1 against 2 of 2" in compared["text"]


def test_a_refusal_reaches_the_console_and_nothing_is_run(fleet, tmp_path):
    ended = grind(fleet, TARGET="good", EXTRA_OPTIONS=f"$(shell touch {tmp_path}/ran)")
    console = request(fleet, "GET", "/job/Grinder/lastBuild/consoleText").body.decode()
    assert ended["verdict"] == "no_verdict" and not (tmp_path / "ran").exists()
    assert "EXTRA_OPTIONS: expected JVM flags" in console and console.endswith("Finished: FAILURE\n")


def test_without_the_checks_that_value_would_have_run(fleet, tmp_path):
    """So the stand-in is as open to it as TKG is."""
    checkout = {"git": str(fleet.directory / "aqa-tests"), "on": "x", "runs": 1}
    unchecked = save(fleet, checkout | {"command": ["make", "-CTKG", "-ocompiled", "_good"]}, {"EXTRA_OPTIONS": ""})
    fleet.finish(start(fleet, unchecked, EXTRA_OPTIONS=f"$(shell touch {tmp_path}/ran)"))
    assert (tmp_path / "ran").exists()


def test_a_failed_target_in_a_tap_file_becomes_a_grind(fleet):
    report = ROOT / "tests/fixtures/aqa/TKG/outputs/fail.tap"
    (ended,) = fleet.grind("--target", "Grinder", "--from-report", report, "--on", "x", expect=1)["items"]
    assert (ended["spec"]["parameters"]["TARGET"], ended["verdict"]) == ("bad_0", "failed")


def set_up(directory, **parameters):
    """Runs setup.sh with a get.sh that only exits 42."""
    (directory / "get.sh").write_text("exit 42")
    variables = DEFINITION["parameters"] | DEFINITION["spec"]["env"] | {"TARGET": "jdk_math"} | parameters
    environment = {name: value for name, value in variables.items() if value} | {"PATH": os.environ["PATH"]}
    return subprocess.run(["sh", AQA / "setup.sh"], cwd=directory, env=environment, capture_output=True, text=True)


REFUSED = {
    "TARGET": ["", "a; id", "a SHELL=id", "-f other.mk", "a\nb", "testList TESTLIST=a b=c", "a:=b"],
    "CUSTOM_TARGET": ["$(shell id)", "a.java -jdk:/tmp", "../../a.java", "a/../../b.sh", "/tmp/a.sh", "a'b"],
    "BUILD_LIST": ["openjdk`id`", "../other"],
    "JDK_VERSION": ["11,17"],
    "JDK_IMPL": ["hotspot|id"],
    "SDK_RESOURCE": ["upstream"],
    "CUSTOMIZED_SDK_URL": [
        "https://example.org/jdk.tar.gz",
        "https://api.adoptium.net/v3/binary/a -Kfile",
        "https://api.adoptium.net/v3/binary/%2E%2E/a",
    ],
    "ADOPTOPENJDK_REPO": ["https://example.org/aqa-tests.git", "https://github.com/adoptium/aqa-tests.git.x", "*"],
    "ADOPTOPENJDK_BRANCH": ["refs/pull/1/head", "0123abcd" * 5],
    "JVM_OPTIONS": ["-Xint; id", '-Xint" & id', "-Xint\nid", "-Xint id", "-Xjit:{a|b}", "-XX:OnError=id"],
    "EXTRA_OPTIONS": [
        "-XX:OnOutOfMemoryError=id",
        "-XX:On{E,E}rror=id",
        "-Xdump:tool:events=vmstop,exec=id",
        "-javaagent:a.jar",
        "-agentlib:jdwp=server=y",
        "-Xrunjdwp:server=y",
        "-Xoptionsfile=a",
        "-Dcom.sun.management.jmxremote.port=1",
        "-Xjit:vlog=/etc/a",
        "-Xjit:vlog={,}/etc/a",
    ],
}


@pytest.mark.parametrize("name", REFUSED)
def test_a_value_that_could_run_other_code_is_refused_by_name(tmp_path, name):
    for value in REFUSED[name]:
        result = set_up(tmp_path, **{name: value})
        assert result.returncode == 1 and result.stderr.startswith(f"error: {name}: "), value


def test_the_flags_of_a_jit_hunt_pass(tmp_path):
    flags = """-Xint -Xnojit -Xbatch -Xmx512m -Xgcpolicy:gencon -Xshareclasses:none -ea --enable-preview -Da.b=1
        -Xjit:count=0,disableInlining,optLevel=hot -Xjit:verbose,vlog=jit.log -Xjit:limitFile=(jit.log,1,50)
        -Xjit:exclude={java/lang/Math.max(II)I} -Xdump:system:events=gpf -XX:TieredStopAtLevel=1 -XX:+UseG1GC
        -XX:CompileCommand=exclude,ShiftAdd::kernel"""
    result = set_up(tmp_path, EXTRA_OPTIONS=" ".join(flags.split()), TARGET="disabled.sanity.openjdk")
    assert (result.returncode, result.stderr) == (42, "")
