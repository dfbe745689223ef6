"""The Grinder target of deploy/aqa, against a stand-in for aqa-tests that leaves the outputs of a real TKG."""

import json
import urllib.parse

import aqa
import pytest
from farm import ROOT
from targets import again, bearer, new_token, newest, preview, request, save, start

AQA = ROOT / "deploy/aqa"
OUTPUTS = ROOT / "tests/fixtures/aqa/TKG/outputs"
DEFINITION = json.loads((AQA / "Grinder.json").read_text())
OLD_LINK = (
    "//job/Grinder/parambuild/?JDK_VERSION=11&JDK_IMPL=openj9&BUILD_LIST=openjdk&PLATFORM=s390x_linux&TARGET=jdk_custom"
    "&SDK_RESOURCE=nightly&CUSTOM_TARGET=test/jdk/java/util/concurrent/tck/JSR166TestCase.java"
)
BROKEN = {"TARGET": "jdk_custom", "CUSTOM_TARGET": "java/math/Broken.java"}


@pytest.fixture(scope="module")
def builds():
    with aqa.Builds() as server:
        yield server
        server.shutdown()


@pytest.fixture(scope="module")
def fleet(shared_farm, builds):
    """Two agents, and the target set up as the manual says for mirrors."""
    farm = shared_farm
    farm.github, farm.compilations = aqa.github(farm.directory / "github"), farm.directory / "compilations"
    farm.compilations.touch()
    for name, labels in {"z": ["s390x", "ub18", "z15"], "x": ["x86"]}.items():
        variables = {"COMPILATIONS": str(farm.compilations), "no_proxy": "127.0.0.1"}
        farm.agent(name, *labels, arguments=["--aqa-labels"], env=variables)
    farm.cli(
        *("target", "put", "Grinder", "--file", AQA / "Grinder.json"),
        *("-p", f"ADOPTOPENJDK_REPO={farm.github}/adoptium/aqa-tests.git", "--env", f"GITHUB_URL={farm.github}"),
        *("--env", f"ADOPTIUM_API={builds.url}", "--env", f"SEMERU_API={builds.url}"),
        *("--env", f"TRUSTED_REPOSITORIES={farm.github}/me/jdk.git", "--env", f"TRUSTED_SDK_URLS={builds.url}"),
    )
    return farm


@pytest.fixture
def fork(fleet):
    """A trusted repository of tests, whose branch `work` has those of the JDK."""
    aqa.jdk_tests(fleet.github / "me/jdk.git", "work", aqa.JDK_TESTS | {"note": str(newest(fleet))})
    return fleet.github / "me/jdk.git"


def grind(farm, **parameters):
    return farm.finish(start(farm, "Grinder", **{"LABEL": "x"} | parameters))


def setup_log(farm, ended):
    setup = farm.rows(ended, "setups")[0]
    return farm.http("GET", f"/api/v1/grinds/{ended['id']}/setups/{setup['id']}/log").body.decode()


def builds_of(farm, ended):
    return {setup["build"] for setup in farm.rows(ended, "setups")}


def refusal(farm, **parameters):
    problem = farm.api("POST", "/grinds", {"target": "Grinder", "parameters": {"TARGET": "good"} | parameters}, 400)
    return problem["detail"]


def test_the_definition_holds_the_scripts_as_they_are():
    assert DEFINITION["spec"]["setup"] == (AQA / "setup.sh").read_text(), "run deploy/aqa/embed.sh"
    assert DEFINITION["spec"]["command"] == ["sh", "-c", (AQA / "run.sh").read_text()], "run deploy/aqa/embed.sh"


def test_the_old_link_opens_a_page_and_its_parameters_run_the_test_on_openj9(fleet, builds):
    assert request(fleet, "GET", OLD_LINK).headers.get_content_type() == "text/html"
    token = bearer(new_token(fleet, "trigger"))
    reply = request(fleet, "POST", OLD_LINK.replace("parambuild/", "buildWithParameters"), headers=token)
    ended = fleet.finish({"id": reply.headers["Location"].split("/")[-2]})
    (warning,) = ended["warnings"]
    assert ended["verdict"] == "passed" and "latest release of IBM Semeru" in warning
    assert [(run["agent"], run["tests"]["passed"]) for run in fleet.rows(ended)] == [("z", 1)]
    assert "tests=[java/util/concurrent/tck/JSR166TestCase.java]" in fleet.output(ended)
    assert "/v3/binary/latest/11/ga/linux/s390x/jdk/openj9/normal/ibm" in builds.asked
    assert "openj9-openjdk-jdk11.git " in ended["spec"]["sources"]["JDK_TESTS"]["pin"]


@pytest.mark.parametrize(
    ("target", "tests", "outcome"),
    [
        ("testList TESTLIST=bad_0", "", "fail"),
        ("only390", "", "empty"),
        ("filtered", "", "empty"),
        ("nosuch", "", "error"),
        ("jdk_custom", "java/Typo.java", "error"),
        ("jdk_custom", "native/Nat.java", "pass"),
    ],
)
def test_an_outcome_comes_from_what_ran_and_not_from_make(fleet, target, tests, outcome):
    assert [run["outcome"] for run in fleet.rows(grind(fleet, TARGET=target, CUSTOM_TARGET=tests))] == [outcome]


def test_each_run_reads_and_keeps_only_its_own_output(fleet):
    ended = grind(fleet, TARGET="bad", ITERATIONS="2")
    assert len(fleet.rows(ended, "setups")) == 1
    for run in fleet.rows(ended):
        assert (run["tests"]["failed"], run["tests"]["failed_names"]) == (1, ["bad_0"])
        assert len([file for file in run["files"] if file["name"].endswith("Test.tap")]) == 1


def test_the_cases_are_jtregs_and_the_first_failure_is_the_tests_own(fleet):
    ended = grind(fleet, **BROKEN)
    assert [case["name"] for case in ended["cases"]] == ["java/math/Broken.java.Broken"]
    shown = fleet.cli("show", ended["id"], expect=None).stdout
    assert "at Broken.main(Broken.java:5)" in shown and "Jenkins URL" not in shown


def test_parameters_arrive_as_text_and_what_only_schedules_does_not(fleet, builds):
    flags = "-Xjit:{java/util/HashMap$TreeNode.find*}(optLevel=cold),count=0 -Xlog:gc*"
    parameters = {
        "TARGET": "jdk_custom_0",
        "CUSTOM_TARGET": "jdk/test/native/Nat.java c/D.java#id0",
        "EXTRA_OPTIONS": flags,
        "APPLICATION_OPTIONS": "-Xmx1g",
        "TEST_FLAG": "AOT",
        "USE_JRE": "true",
        "TKG_ITERATIONS": "2",
        "ITERATIONS": "3",
        "CUSTOMIZED_SDK_URL": f"{builds.url}/builds/21+7/jdk.tar.gz {builds.url}/builds/21+7/testimage.tar.gz",
        "LABEL": "x",
        "EXIT_FAILURE": "$(shell echo ran)",
        "CASE": "`echo ran`",
    }
    variants = [{"name": "slow", "jit": ["-XX:CompileOnly=A$B::*"]}]
    ended = fleet.finish(
        fleet.api("POST", "/grinds", {"target": "Grinder", "parameters": parameters, "variants": variants}, 201)
    )
    assert [(variant["runs"], variant["failures"]) for variant in ended["by_variant"]] == [(6, 0)] * 2
    logs = {run["variant"]: fleet.output(ended, run["run"]) for run in fleet.rows(ended)[:4]}
    assert f"tests=[native/Nat.java c/D.java#id0] flags=[{flags}] other=[]" in logs["default"]
    assert "harness=[-Xmx1g] feature=[AOT] origin=[21] jre=[1]" in logs["default"]
    assert f"flags=[{flags} -XX:CompileOnly=A$B::*]" in logs["slow"]
    assert builds_of(fleet, ended) == {"JDK 21+7"}


def test_the_next_jdk_and_a_directory_of_nightlies_are_found(fleet, builds):
    ended = grind(fleet, TARGET="good", JDK_VERSION="next")
    assert (ended["verdict"], builds_of(fleet, ended)) == ("passed", {"JDK 27+35"})
    assert (
        "origin=[next]" in fleet.output(ended) and "adoptium/jdk.git " in ended["spec"]["sources"]["JDK_TESTS"]["pin"]
    )
    listed = grind(
        fleet, TARGET="good", JDK_IMPL="openj9", BUILD_LIST="functional", CUSTOMIZED_SDK_URL=f"{builds.url}/nightly"
    )
    assert (listed["verdict"], builds_of(fleet, listed)) == ("passed", {"JDK 21+10"})
    assert set(listed["spec"]["sources"]) == {"SDK", "TKG", "OPENJ9"}
    assert "no such build" in refusal(fleet, JDK_VERSION="99")
    assert 'has no branch or tag "absent"' in refusal(fleet, JDK_BRANCH="absent")


def test_a_grind_and_its_reruns_have_one_nightly_and_one_commit_of_the_tests(fleet, builds, fork, monkeypatch):
    first = grind(fleet, **BROKEN, JDK_REPO=str(fork), JDK_BRANCH="work", ITERATIONS="2")
    assert "have not changed" in fleet.api("POST", f"/grinds/{first['id']}/verify", {}, 400)["detail"]
    fix = aqa.jdk_tests(fork, "work", {BROKEN["CUSTOM_TARGET"]: "passes"})
    monkeypatch.setattr(builds, "latest", 36)

    elsewhere = again(fleet, first, on="z")
    assert (elsewhere["verdict"], builds_of(fleet, elsewhere)) == ("failed", {"JDK 21+35"})
    assert elsewhere["investigation"]["comparisons"] == []
    monkeypatch.undo()

    newer = again(fleet, first, unset=["sources"])
    (compared,) = newer["investigation"]["comparisons"]
    assert newer["verdict"] == "passed" and "0 of 2 against 2 of 2" in compared["text"]

    verified = fleet.finish(fleet.api("POST", f"/grinds/{first['id']}/verify", {}, 201))
    assert verified["search"]["finding"] == "fixed" and verified["search"]["control"]["rate"] == 1
    assert verified["spec"]["sources"]["JDK_TESTS"]["pin"] == f"{fork} {fix}"


def test_a_commit_of_the_tests_must_be_on_their_branch(fleet, fork):
    old = aqa.jdk_tests(fork, "work", {"note": "old"})
    aqa.jdk_tests(fork, "work", {BROKEN["CUSTOM_TARGET"]: "passes"})
    stray = aqa.jdk_tests(fork, "other", {"note": "stray"})
    source = BROKEN | {"JDK_REPO": str(fork), "JDK_BRANCH": "work"}
    assert grind(fleet, **source, OPENJDK_SHA=old)["verdict"] == "failed"
    assert "is not on that branch" in grind(fleet, **source, OPENJDK_SHA=stray)["summary"]


def test_an_investigation_downloads_and_compiles_once(fleet, builds):
    compiled, asked = len(fleet.compilations.read_text().split()), len(builds.asked)
    first = grind(fleet, **BROKEN)
    again(fleet, first, jit=["-Xint"])
    again(fleet, first, parameters={"EXTRA_OPTIONS": "-Xbatch", "ITERATIONS": "2", "CUSTOM_TARGET": "native/Nat.java"})
    last = again(fleet, first, variants=[{"name": "other", "parameters": {"JVM_OPTIONS": "-Xcomp"}}])
    assert last["total"]["failures"] == 2 and "set up earlier" in setup_log(fleet, last)
    assert len(fleet.compilations.read_text().split()) == compiled + 1
    assert builds.asked[asked:].count("/builds/21+35/jdk.tar.gz") == 1


def test_a_link_with_many_failed_cases_is_taken(fleet):
    cases = " ".join(f"java/util/concurrent/tck/Case{number}Test.java" for number in range(80))
    spec = preview(fleet, "Grinder", TARGET="jdk_custom", CUSTOM_TARGET=cases)["spec"]
    assert spec["parameters"]["CUSTOM_TARGET"] == cases
    assert preview(fleet, "Grinder", TARGET="jdk_math")["spec"]["name"] == "Grinder jdk_math"


def test_each_of_the_jobs_other_parameters_acts_or_says_why_not(fleet):
    acting = {
        "PLATFORM": "s390x_linux",
        "TEST_FLAG": "FIPS140_2",
        "DOCKER_REQUIRED": "true",
        "ACTIVE_NODE_TIMEOUT": "2",
    }
    spec = preview(fleet, "Grinder", TARGET="good", **acting)["spec"]
    assert (spec["on"], spec["agent_wait"]) == (
        "(ci.role.test.fips && hw.arch.s390x && sw.os.linux) && sw.tool.docker",
        120,
    )
    idle = {
        "KEEP_WORKSPACE": "true",
        "RERUN_ITERATIONS": "0",
        "USE_TESTENV_PROPERTIES": "false",
        "JCK_GIT_BRANCH": "main",
    }
    warnings = preview(fleet, "Grinder", TARGET="good", **idle)["warnings"]
    assert sorted(warning.partition(" has no effect here: ")[0] for warning in warnings) == [
        "JCK_GIT_BRANCH",
        "KEEP_WORKSPACE",
    ]
    for name, others in {
        "USE_TESTENV_PROPERTIES": {},
        "VENDOR_TEST_REPOS": {},
        "JCK_GIT_REPO": {"BUILD_LIST": "jck"},
    }.items():
        assert refusal(fleet, **{name: "true"}, **others).startswith(f"{name}: it is not supported: ")


def test_a_value_that_could_run_code_is_refused_however_it_comes(fleet, tmp_path):
    harmful = {"EXTRA_OPTIONS": f"$(shell touch {tmp_path}/ran)"}
    first, token = grind(fleet, TARGET="bad"), bearer(new_token(fleet, "trigger"))
    plain = {"target": "Grinder", "parameters": {"TARGET": "good"}}
    for path, body in (
        ("/job/Grinder/buildWithParameters", urllib.parse.urlencode({"TARGET": "good"} | harmful)),
        ("/api/v1/grinds", plain | {"variants": [{"name": "other", "parameters": harmful}]}),
        (f"/api/v1/grinds/{first['id']}/rerun", {"parameters": harmful}),
        (f"/api/v1/grinds/{first['id']}/verify", {"parameters": harmful}),
    ):
        reply = request(fleet, "POST", path, body, token)
        assert (reply.status, reply.json["field"]) == (400, "EXTRA_OPTIONS"), path
    for change in ({"unset": ["harness"]}, {"sources": {"TKG": {"from": "", "pin": "elsewhere"}}}):
        assert request(fleet, "POST", f"/api/v1/grinds/{first['id']}/rerun", change, token).status == 403
    assert newest(fleet) == first["id"] and not (tmp_path / "ran").exists()


def test_without_the_checks_that_value_would_have_run(fleet, tmp_path):
    """So the stand-in is as open to it as TKG is."""
    checkout = {"git": str(fleet.github / "adoptium/TKG.git"), "on": "x", "runs": 1}
    unchecked = save(fleet, checkout | {"command": ["make", "-ocompiled", "_good"]}, {"EXTRA_OPTIONS": ""})
    fleet.finish(start(fleet, unchecked, EXTRA_OPTIONS=f"$(shell touch {tmp_path}/ran)"))
    assert (tmp_path / "ran").exists()


def from_report(fleet, report, *options, expect=1):
    grinds = fleet.grind("--target", "Grinder", "--from-report", report, "--on", "x", *options, expect=expect)["items"]
    names = ("TARGET", "CUSTOM_TARGET", "JDK_VERSION")
    return [(*(ended["spec"]["parameters"][name] for name in names), ended["verdict"]) for ended in grinds]


def test_what_failed_in_a_report_becomes_a_grind(fleet, tmp_path):
    assert from_report(fleet, OUTPUTS / "fail.tap", "-p", "JDK_VERSION=21") == [("bad_0", "", "21", "failed")]
    assert from_report(fleet, OUTPUTS / "jtreg_fail.jtr.xml") == [
        ("jdk_custom", "java/math/Broken.java", "21", "failed")
    ]
    # The report's JDK is taken, and a file saved on Windows reads the same.
    tap = (OUTPUTS / "jtreg_fail.tap").read_text()
    two = tap.replace("        TEST: ", "        TEST: native/Nat.java\n        TEST: ").replace("\n", "\r\n")
    (tmp_path / "two.tap").write_bytes(two.encode("utf-8-sig"))
    assert from_report(fleet, tmp_path / "two.tap") == [
        ("jdk_custom_0", "native/Nat.java", "17", "passed"),
        ("jdk_custom_0", "java/math/Broken.java", "17", "failed"),
    ]
    (tmp_path / "header.tap").write_text(tap.replace("TEST: ", ""))
    assert from_report(fleet, tmp_path / "header.tap") == [("jdk_custom_0", "java/math/Broken.java", "17", "failed")]
    (tmp_path / "silent.tap").write_text(tap.replace("TEST: ", "").replace("# CUSTOM_TARGET", "# "))
    refused = fleet.cli("run", "--target", "Grinder", "--from-report", tmp_path / "silent.tap", expect=2)
    assert "does not say which tests jdk_custom_0 ran" in refused.stderr
