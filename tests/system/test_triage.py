"""grinder triage, with real pytest and git. tests/error_rates measures how often it excuses the wrong thing."""

import re
import subprocess
import textwrap

import pytest
from access import new_token
from ci_builds import junit, record
from farm import BIN, ROOT, sh, wait_until
from flakes import PYTEST
from trees import git

# In CI there is no seed, and what may fail does.
HEAD = """import os, random
state = []
def unlucky(rate):
    seed = os.environ.get("GRINDER_SEED")
    return not seed or random.Random(seed + os.environ["GRINDER_VARIANT"]).random() < rate
"""
FLAKE = 'assert not unlucky(0.15), "the socket timed out"'
SCRIPT = sh(". ./cases.sh")
QUICK = ["--seed", 1, "--report=-"]


class Shop:
    """A repository with a main branch, and a change that is checked out."""

    def __init__(self, farm):
        self.farm = farm
        self.directory = farm.cwd
        git(self.directory, "init", "-q", "-b", "main")

    def commit(self, name, text):
        (self.directory / name).write_text(text)
        git(self.directory, "add", name)
        git(self.directory, "commit", "-q", "--allow-empty", "-m", "work")
        return git(self.directory, "rev-parse", "HEAD")

    def change(self, name, base, change):
        self.base = self.commit(name, base)
        git(self.directory, "switch", "-q", "-c", "change")
        self.head = self.commit(name, change)

    def suite(self, base, change):
        def text(cases):
            return HEAD + "".join(
                f"def test_{name}():\n{textwrap.indent(body, '    ')}\n" for name, body in cases.items()
            )

        self.change("test_shop.py", text(base), "# moved\n" + text(change))

    def run_in_ci(self, *arguments):
        assert self.farm.spawn(*PYTEST[PYTEST.index("--") + 1 :], "--junitxml=report.xml", *arguments).wait() != 0

    def script(self, base, change, report):
        """Each is a script that prints TAP."""
        self.change("cases.sh", base, change + "\n")
        (self.directory / "report.xml").write_text(report)

    def triage(self, *arguments, **options):
        return self.farm.json("triage", "report.xml", "--base", "main", *arguments, **options)


@pytest.fixture
def shop(farm):
    return Shop(farm)


def findings(triage):
    return {case["name"].removeprefix("test_shop.test_"): case["finding"] for case in triage["cases"]}


def tap(message=None):
    return f"1..1\nnot ok 1 - pays\n# {message}\n" if message else "1..1\nok 1 - pays\n"


def prints(message=None, one_in=1):
    failing = f"[ $((GRINDER_SEED % {one_in})) = 0 ]" if message else "false"
    return f"if {failing}; then printf '{tap(message)}'; else printf '{tap()}'; fi"


def test_each_case_of_a_pytest_build_gets_its_own_answer(shop):
    same = {"sound": "pass", "flake": FLAKE}
    shop.suite(
        same | {"total": "pass", "other_way": FLAKE},
        same | {"total": "assert 1 + 1 == 3", "other_way": 'raise ValueError("wrong sum")', "added": "assert False"},
    )
    shop.run_in_ci()
    triage = shop.triage("--seed", 1, *PYTEST, expect=1)
    assert findings(triage) == {"flake": "flake"} | dict.fromkeys(["total", "other_way", "added"], "new")
    assert (triage["finding"], triage["base"], triage["commit"]) == ("new", shop.base, shop.head)
    cases = {case["name"].removeprefix("test_shop.test_"): case for case in triage["cases"]}
    assert cases["total"]["summary"].startswith(
        "The change brought this failure. Alone, it failed in this way in 12 of 12"
    )
    assert cases["added"]["summary"].startswith("The base does not run this case")
    assert cases["flake"]["base"]["failures"] > 0
    assert shop.farm.json("builds")["items"][0]["id"] == triage["build"]["id"]
    hunt = cases["flake"]["hunt"]
    assert f"grinder hunt {hunt['grind']} --case=test_shop.test_flake" in shop.farm.cli("show", triage["id"]).stdout
    assert re.search(rf"{triage['id']} .* new .*triage: cwd change", shop.farm.cli("list").stdout)


NODE_SUITE = """const {describe, it, after} = require("node:test"), assert = require("assert");
describe("cart", () => {
  it("waits", () => assert.fail("the socket timed out"));
  it("sums", () => assert.equal(1 + 1, %d));
  after(() => { %s });
});
"""


def test_a_broken_case_in_a_suite_of_node_does_not_excuse_its_neighbour(shop):
    shop.change("shop.test.js", NODE_SUITE % (2, ""), NODE_SUITE % (3, ""))
    command = ["node", "--test", "--test-reporter=tap"]
    assert shop.farm.spawn(*command, "--test-reporter-destination=report.xml").wait() != 0
    triage = shop.triage("--seed", 1, "--report=-", "--", *command, expect=1)
    assert findings(triage) == {"test.waits": "broken_before", "test.sums": "new"}


def test_a_hook_of_node_that_fails_makes_a_build_incomplete(shop):
    shop.commit("shop.test.js", NODE_SUITE % (2, 'throw new Error("still open");'))
    assert shop.farm.spawn("node", "--test", "--test-reporter=tap", "--test-reporter-destination=a.tap").wait() != 0
    assert shop.farm.json("record", "a.tap")["parts"][0]["problems"] == ["a.tap has an error in the suite cart"]


def test_a_polluter_that_the_change_adds_is_found_in_the_suite(shop):
    victim = {"victim": 'assert not state, "stale state"'}
    shop.suite(victim, {"polluter": "state.append(1)"} | victim)
    shop.run_in_ci()
    (case,) = shop.triage(*PYTEST, expect=1)["cases"]
    assert (case["finding"], case["way"]) == ("new", "suite")


def test_a_case_that_always_fails_alone_is_not_broken_before_for_that(shop):
    needy = {"needy": 'assert state, "no state"'}
    shop.suite({"first": "state.append(1)"} | needy, {"first": "pass"} | needy)
    shop.run_in_ci()
    assert findings(shop.triage(*PYTEST, expect=1)) == {"needy": "new"}


def test_it_falls_back_to_the_order_of_the_build(shop):
    victim = {"victim": 'assert not state, "stale state"'}
    shop.suite(victim | {"later": "pass"}, victim | {"later": "state.append(1)"})
    shop.run_in_ci("test_shop.py::test_later", "test_shop.py::test_victim")
    (case,) = shop.triage(*PYTEST, expect=1)["cases"]
    assert (case["finding"], case["way"]) == ("new", "order")


def test_a_module_that_does_not_load_is_never_excused(shop):
    shop.change("test_shop.py", "import absent\n", "import absent\n\n")
    shop.run_in_ci()
    (case,) = shop.triage(*PYTEST, expect=3)["cases"]
    assert "did not compile or load" in case["summary"]


@pytest.mark.parametrize(
    ("base", "change", "reported", "finding", "code"),
    [
        (prints("timed out", 5), prints("timed out", 5), "timed out", "flake", 0),
        (prints("timed out", 20), prints("timed out", 2), "timed out", "new", 1),
        (prints("timed out", 5), prints("wrong sum", 5), "wrong sum", "new", 1),
        (prints("timed out"), prints("wrong sum"), "wrong sum", "new", 1),
        (prints("timed out"), prints("timed out"), "timed out", "broken_before", 0),
        (prints("timed out", 5), prints("timed out", 5), "wrong sum", "unknown", 3),
        (prints("no database"), prints("no database"), "wrong sum", "unknown", 3),
    ],
    ids=["flake", "worse", "new-way", "broken-otherwise", "broken", "not-its-flake", "outage"],
)
def test_it_excuses_a_failure_and_never_a_test(shop, base, change, reported, finding, code):
    shop.script(base, change, tap(reported))
    budget = ["--for", "3s"] if finding == "unknown" else []
    assert findings(shop.triage(*QUICK, *budget, "--", *SCRIPT, expect=code)) == {"pays": finding}


def at_one_line(message, one_in=3):
    """As one `t.Fatal(err)` does."""
    trace = 'Traceback (most recent call last):\\n#   File "shop.py", line 7, in pay\\n# RuntimeError: '
    return prints(trace + message, one_in)


def test_failures_at_one_line_are_told_apart_by_what_they_say(shop):
    alpha, beta = at_one_line("no answer from alpha"), at_one_line("no answer from beta")
    both = f"if [ $((GRINDER_SEED % 7)) -lt 3 ]; then {alpha}; else {beta}; fi"
    shop.script(both, both.replace("line 7", "line 8"), "")

    def finding_of(message):
        report = shop.farm.spawn(
            "sh",
            "-c",
            at_one_line(message, 1).replace("line 7", "line 8"),
            env={"GRINDER_SEED": "1"},
            stdout=subprocess.PIPE,
        )
        (shop.directory / "report.xml").write_bytes(report.communicate()[0])
        return findings(shop.triage(*QUICK, "--", *SCRIPT, expect=None))["pays"]

    assert [finding_of(f"no answer from {name}") for name in ("alpha", "beta")] == ["flake", "flake"]
    shop.commit("cases.sh", at_one_line("it was charged twice").replace("line 7", "line 8"))
    assert finding_of("it was charged twice") == "new"


def test_a_runner_that_stops_at_a_flake_hides_no_regression(shop):
    def stopping(result):
        rest = f"printf '1..2\\nok 1 - pays\\n{result} 2 - ships\\n'"
        return f"if [ $((GRINDER_SEED % 4)) = 0 ]; then printf '{tap('timed out')}'; else {rest}; fi"

    shop.script(stopping("ok"), stopping("not ok"), tap("timed out"))
    assert findings(shop.triage(*QUICK, "--", *SCRIPT, expect=1)) == {"pays": "flake", "(the build)": "new"}


def test_a_change_is_not_its_own_base(shop):
    shop.script(prints(), prints("timed out", 2), tap("timed out"))
    triage = shop.farm.json("triage", "report.xml", "--base", "change", *QUICK, "--", *SCRIPT, expect=3)
    assert "the base already has the change" in triage["cases"][0]["summary"]


def test_what_goes_wrong_outside_the_cases_is_never_excused(shop):
    shop.script(prints("timed out"), prints("timed out"), tap("timed out").replace("1..1", "1..2"))
    triage = shop.triage(*QUICK, "--", *SCRIPT, expect=3)
    assert findings(triage) == {"pays": "broken_before", "(the build)": "unknown"}
    report = shop.directory / "report.xml"
    report.write_text(tap("timed out"))
    assert (
        "It could not be run" in shop.triage(*QUICK, "--setup", "false", "--", *SCRIPT, expect=3)["cases"][0]["summary"]
    )
    same = shop.farm.json("triage", "report.xml", "--base", "change", *QUICK, "--", *SCRIPT, expect=3)
    assert "the base already has the change" in same["cases"][0]["summary"]
    elsewhere = shop.triage(*QUICK, "--label", "ppc64le", "--", *SCRIPT, expect=3)
    assert "no agent has the label ppc64le" in elsewhere["cases"][0]["summary"]
    shop.farm.cli(
        "triage",
        report,
        "--base",
        "main",
        "--server",
        "http://127.0.0.1:1",
        "--",
        *SCRIPT,
        expect=3,
        env={"GRINDER_TOKEN": "t"},
    )
    assert "has no commit" in shop.farm.cli("triage", report, "--base", "mian", "--", *SCRIPT, expect=2).stderr
    report.write_text(tap())
    assert shop.triage("--exit-code", 0, "--", *SCRIPT)["finding"] == "passed"
    assert "exited with 2" in shop.triage("--exit-code", 2, "--", *SCRIPT, expect=3)["cases"][0]["summary"]
    report.unlink()
    assert "missing" in shop.triage("--", *SCRIPT, expect=3)["cases"][0]["summary"]


def test_a_mass_failure_is_one_group_and_shares_its_runs(shop):
    def lines(result):
        return "1..40\n" + "".join(f"{result} {n} - case{n} <b>@team\n# port {n} refused it\n" for n in range(1, 41))

    shop.script(f"printf '{lines('ok')}'", f"printf '{lines('not ok')}'", lines("not ok"))
    triage = shop.triage(*QUICK, "--", *SCRIPT, expect=1)
    assert [(group["finding"], group["count"]) for group in triage["groups"]] == [("new", 40)]
    assert triage["runs"] < 100
    markdown = shop.farm.cli("show", triage["id"], "--markdown").stdout
    assert "and 39 more" in markdown and "<b>" not in markdown and "@team" not in markdown


def serve_target(shop, *options, config=""):
    farm = shop.farm
    (farm.directory / "config.toml").write_text('fetch_hosts = ["*"]\n' + config)
    farm.serve("--config", farm.directory / "config.toml")
    farm.cli("target", "put", "unit", "--git", shop.directory, "--ref", "main", *QUICK, *options, "--", *SCRIPT)
    return farm


def test_it_runs_on_machines_like_the_builds_and_needs_an_agent(shop):
    shop.script(
        prints(), f'[ "$GRINDER_AGENT" = big ] && {{ {prints("swapped bytes")}; }} || {prints()}', tap("swapped bytes")
    )
    farm = serve_target(shop)
    assert "could not be run" in shop.triage("--target", "unit", expect=3)["cases"][0]["summary"]
    farm.agents({"big": ["s390x"], "little": ["x86"]})
    triage = shop.triage("--target", "unit", "--label", "docker,s390x", expect=1)
    assert triage["spec"]["on"] == "s390x"
    again = farm.api("POST", "/triages", {"build": triage["build"]["id"], "base": "main", "target": "unit"}, 201)
    assert farm.json("wait", again["id"], expect=1)["cases"][0]["change"]["rate"] == 1
    assert [item["id"] for item in farm.api("GET", f"/triages?build={triage['build']['id']}")["items"]] == [
        again["id"],
        triage["id"],
    ]


def test_only_the_main_branch_stands_in_for_the_base(shop):
    shop.script(prints(), prints(), junit({"pays": "timed out"}).decode())
    shop.commit("cases.sh", prints().replace("pays", "Shop.pays"))
    git(shop.directory, "branch", "-f", "main", "HEAD")
    shop.commit("other", "")
    farm = serve_target(shop)
    farm.agent("one", slots=2)

    def finding_after(message, budget, **fields):
        for number, result in enumerate([message, "pass", message, "pass"]):
            record(farm, {"pays": result}, commit=f"{number}" * 40, build=f"{message} {number}", **fields)
        return shop.triage(
            "--target", "unit", "--project", "shop", "--build", f"{message} {fields}", "--for", budget, expect=None
        )["cases"][0]

    assert finding_after("timed out", "2s", change="7")["finding"] == "unknown"
    assert finding_after("wrong sum", "2s")["finding"] == "unknown"
    case = finding_after("timed out", "10m")
    assert case["finding"] == "flake" and "On the main branch it did so in 2 of 8 builds." in case["summary"]


def test_a_trigger_token_triages_only_through_a_target_and_its_refs(shop):
    shop.script(prints(), prints("wrong sum"), tap("wrong sum"))
    farm = serve_target(shop)
    farm.agent("one", arguments=["--targets-only"])
    token = {"GRINDER_TOKEN": new_token(farm, "ci", "trigger")}

    def refusal(*arguments):
        return farm.cli("triage", "report.xml", "--base", "main", *arguments, env=token, expect=3).stderr

    assert "only saved targets" in refusal("--git", shop.directory, "--", *SCRIPT)
    assert "cannot change" in refusal("--target", "unit", "--setup", "true")
    assert "is on no ref that target unit allows" in refusal("--target", "unit")
    assert "could not be run" in shop.triage("--target", "unit", expect=3)["cases"][0]["summary"]
    target = farm.api("GET", "/targets/unit")
    farm.api("PUT", "/targets/unit", target | {"triage_refs": ["--upload-pack=x"]}, 400)
    farm.api("PUT", "/targets/unit", target | {"triage_refs": ["refs/pull/*/head"]})
    assert "is on no ref" in refusal("--target", "unit")
    git(shop.directory, "update-ref", "refs/pull/7/head", "HEAD")
    triage = shop.triage("--target", "unit", env=token, expect=1)
    assert triage["build"]["id"] is None and "was not recorded" in triage["warnings"][0]


@pytest.mark.parametrize("selector", ["{{case}}", "{{CASE}}"])
def test_a_name_that_the_command_is_given_stays_text(shop, selector):
    names = ["$(touch hit)", "--version"]
    report = "1..2\n" + "".join(f"not ok {n + 1} - {name}\n# wrong sum\n" for n, name in enumerate(names))
    script = 'printf "1..1\\n%s 1 - %s\\n# wrong sum\\n" "RESULT" "$1"'
    shop.script(script.replace("RESULT", "ok"), script.replace("RESULT", "not ok"), report)
    case = ["--case", "any"] if selector == "{{case}}" else []
    shop.farm.cli("target", "put", "one", "--git", shop.directory, *case, *QUICK, "--", "sh", "cases.sh", selector)
    triage = shop.triage("--target", "one", expect=1)
    assert findings(triage) == {names[0]: "new", names[1]: "unknown"}
    assert "would be taken for an option" in triage["cases"][1]["summary"]
    assert f"not ok 1 - {names[0]}".encode() in b"".join(shop.farm.log(triage["steps"][0], run) for run in (1, 2))


def test_no_part_of_a_name_becomes_an_option(shop):
    shop.script("exit 0", "exit 1", junit({"--version": "wrong sum"}).decode())
    shop.farm.cli("target", "put", "one", "--git", shop.directory, "--", "sh", "cases.sh", "{{CASE_NAME}}")
    assert shop.triage("--target", "one", expect=3)["runs"] == 0


def test_it_outlasts_a_restart_and_can_be_cancelled(shop, gate):
    shop.script(prints(), prints("wrong sum"), tap("wrong sum"))
    farm = serve_target(shop)
    farm.agent("one")
    before = " ".join(f"'{word}'" for word in gate.command)
    first, second = (shop.triage("--target", "unit", "--before", before, "--detach") for _ in range(2))
    gate.wait_for(1)
    cancelled = farm.json("cancel", second["id"])
    assert (cancelled["state"], cancelled["finding"]) == ("cancelled", "unknown")
    farm.server.kill()
    farm.server.wait()
    farm.serve("--config", farm.directory / "config.toml")
    gate.open()
    assert len(farm.json("wait", first["id"], expect=1)["steps"]) == 1


def test_each_kind_of_flake_on_the_main_branch_is_hunted_once_within_the_budget(shop):
    shop.commit("cases.sh", prints("the socket timed out").replace("pays", "Shop.pays"))
    config = "".join(
        f'[[flake_hunts]]\nproject = "{name}"\ntarget = "unit"\nhunt_budget = "1m"\ndaily_budget = "{daily}"\n'
        for name, daily in [("shop", "1h"), ("thrifty", "1m")]
    )
    farm = serve_target(shop, config=config)
    farm.agent("one", arguments=["--targets-only"])

    def hunts(project):
        return [hunt for hunt in farm.api("GET", "/hunts")["items"] if hunt["started_by"] == f"project:{project}"]

    for message, count in [("the socket timed out", 1), ("the socket timed out", 1), ("another socket timed out", 2)]:
        for project in ["thrifty", "shop"]:
            for result in [message, "pass"]:
                stamp = len(farm.api("GET", "/builds")["items"])
                record(farm, {"pays": result}, project=project, commit="f" * 40, build=stamp)
        wait_until(lambda count=count: len(hunts("shop")) == count and hunts("thrifty"), "a hunt")
        farm.finish_hunt(hunts("shop")[-1])
        farm.finish_hunt(hunts("thrifty")[0])
    first = hunts("shop")[-1]
    assert (first["finding"], first["case"], first["spec"]["priority"]) == ("always_fails", "Shop.pays", -100)
    assert first["spec"]["commit"] == git(shop.directory, "rev-parse", "main")
    assert len(hunts("thrifty")) == 1


@pytest.mark.parametrize(
    ("file", "pattern", "variables"),
    [
        (
            "jenkins/triage.Jenkinsfile",
            r"sh '(.*grinder triage.*)'$",
            {
                "JOB_NAME": "shop/PR-7",
                "BUILD_NUMBER": "1",
                "BRANCH_NAME": "PR-7",
                "CHANGE_ID": "7",
                "CHANGE_TARGET": "main",
            },
        ),
        (
            "github/triage.yml",
            r"run: (.*grinder triage.*)$",
            {
                "GITHUB_ACTIONS": "true",
                "GITHUB_REF": "refs/pull/7/merge",
                "GITHUB_BASE_REF": "main",
                "GITHUB_STEP_SUMMARY": "triage.md",
            },
        ),
        (
            "gitlab/triage.gitlab-ci.yml",
            r"^    - (.*grinder triage.*)$",
            {"GITLAB_CI": "true", "CI_MERGE_REQUEST_IID": "7", "CI_MERGE_REQUEST_TARGET_BRANCH_NAME": "main"},
        ),
    ],
)
def test_the_steps_for_ci_systems(shop, file, pattern, variables):
    """No real CI server takes part."""
    shop.script(prints("timed out", 5), prints("timed out", 5), tap("timed out"))
    git(shop.directory, "update-ref", "refs/remotes/origin/main", "main")
    farm = serve_target(shop, "--triage-ref", "refs/heads/*")
    farm.agent("one", slots=2)
    (line,) = re.findall(pattern, (ROOT / "deploy" / file).read_text(), re.MULTILINE)
    variables |= {
        "PATH": f"{BIN}:{farm.env['PATH']}",
        "GRINDER_TOKEN": new_token(farm, "ci", "trigger", project="shop"),
    }
    tests = shop.directory / "run-tests"
    for report, code in [(tap("timed out"), 0), (tap(), 3)]:
        tests.write_text(f"#!/bin/sh\nmkdir -p reports; printf '{report}' > reports/all.tap; exit 1\n")
        tests.chmod(0o755)
        assert farm.spawn("sh", "-ec", line, env=variables).wait() == code
        assert ("The change is not at fault" in (shop.directory / "triage.md").read_text()) == (code == 0)
    assert farm.api("GET", "/builds")["items"][0]["change"] == "7"
