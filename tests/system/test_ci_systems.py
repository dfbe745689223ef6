"""The steps in deploy/, run with each CI system's variables. No real CI server takes part."""

import json
import re

import pytest
from access import new_token
from ci_builds import junit
from farm import BIN, ROOT

HEAD, MERGE = "a" * 40, "b" * 40


@pytest.fixture
def ci(farm):
    farm.serve()
    farm.env["PATH"] = f"{BIN}:{farm.env['PATH']}"
    farm.main_token = new_token(farm, "main", "recorder", project="shop", main_branch=True)
    farm.env["GRINDER_TOKEN"] = new_token(farm, "changes", "recorder", project="shop")
    (farm.cwd / "reports").mkdir()
    (farm.cwd / "reports/all.xml").write_bytes(junit({"pays": "broke"}))
    return farm


def step_in(file, pattern):
    (line,) = re.findall(pattern, (ROOT / "deploy" / file).read_text(), re.MULTILINE)
    return line


def run(farm, line, variables):
    """Gives the newest build, with its last part's fields."""
    assert farm.spawn("sh", "-ec", line, env=variables).wait() == 0
    build = farm.api("GET", f"/builds/{farm.api('GET', '/builds')['items'][0]['id']}")
    return build["parts"][-1] | build


def having(build, /, **fields):
    assert {name: build[name] for name in fields} == fields


def test_jenkins(ci):
    line = step_in("jenkins/record.Jenkinsfile", r"sh '(grinder record.*)'$")
    job = {"JOB_NAME": "shop", "BUILD_NUMBER": "41", "GIT_COMMIT": HEAD, "GIT_BRANCH": "origin/master"}
    job |= {"NODE_NAME": "z1", "NODE_LABELS": "s390x z1 ub18", "BUILD_URL": "https://ci.example.org/job/shop/41/"}
    main = {"GRINDER_TOKEN": ci.main_token, "CHANGE_ID": ""}
    build = run(ci, line, job | main)
    having(build, commit=HEAD, branch="master", main=True, build="shop #41", url=job["BUILD_URL"], result="failed")
    having(build, machine="z1", labels=["s390x", "ub18"])
    change = {"JOB_NAME": "shop/PR-812", "BRANCH_NAME": "PR-812", "CHANGE_ID": "812", "CHANGE_BRANCH": "main"}
    having(run(ci, line, job | change), change="812", branch="main", main=False)
    primary = {"JOB_NAME": "shop/trunk", "BRANCH_NAME": "trunk", "BRANCH_IS_PRIMARY": "true"}
    having(run(ci, line, job | main | primary), branch="trunk", main=True)
    having(
        run(ci, "grinder record reports", job | primary | {"GRINDER_TOKEN": ci.token, "JOB_NAME": "team/bank/trunk"}),
        project="team/bank",
    )
    (ci.cwd / "reports/all.xml").unlink()
    having(run(ci, line, job | change | {"BUILD_NUMBER": "42"}), result="incomplete")


def test_github_actions(ci):
    line = step_in("github/record.yml", r"run: (grinder record.*)$")
    event = ci.cwd / "event.json"
    event.write_text(json.dumps({"repository": {"default_branch": "trunk"}}))
    job = {"GITHUB_ACTIONS": "true", "GITHUB_REPOSITORY": "team/shop", "GITHUB_SERVER_URL": "https://github.com"}
    job |= {"GITHUB_RUN_ID": "900", "GITHUB_JOB": "test", "GITHUB_RUN_ATTEMPT": "1", "GITHUB_EVENT_PATH": str(event)}
    job |= {"GITHUB_SHA": MERGE, "GITHUB_REF": "refs/heads/trunk", "GITHUB_REF_NAME": "trunk", "GITHUB_HEAD_REF": ""}
    job |= {"RUNNER_NAME": "GitHub Actions 4", "RUNNER_OS": "Linux", "RUNNER_ARCH": "X64", "LEG": "0"}
    main = job | {"GRINDER_TOKEN": ci.main_token}
    build = run(ci, line, main)
    having(build, commit=MERGE, main=True, url="https://github.com/team/shop/actions/runs/900", labels=["linux", "x64"])
    having(run(ci, line, main | {"LEG": "1"}), id=build["id"], shard="test 1", summary="2 of 2 cases failed.")
    having(run(ci, line, main | {"GITHUB_RUN_ATTEMPT": "2"}), id=build["id"] + 1, attempt=2)
    having(run(ci, line, job | {"GITHUB_REF": "refs/tags/trunk"}), branch=None, main=False)

    event.write_text(json.dumps({"pull_request": {"number": 812, "head": {"sha": HEAD}}}))
    change = {"GITHUB_REF": "refs/pull/812/merge", "GITHUB_REF_NAME": "812/merge", "GITHUB_HEAD_REF": "fix"}
    having(run(ci, line, job | change), commit=HEAD, branch="fix", change="812", main=False)
    target = {"GITHUB_REF": "refs/heads/main", "GITHUB_REF_NAME": "main", "GITHUB_HEAD_REF": "main"}
    having(run(ci, line, main | target), commit=HEAD, change="812", main=False)


def test_gitlab(ci):
    line = step_in("gitlab/record.gitlab-ci.yml", r"^    - (.*grinder record.*)$")
    job = {"GITLAB_CI": "true", "CI_PROJECT_PATH": "team/shop", "CI_PIPELINE_ID": "50", "CI_DEFAULT_BRANCH": "main"}
    job |= {"CI_JOB_ID": "501", "CI_JOB_NAME": "test 1/2", "CI_NODE_INDEX": "1", "CI_NODE_TOTAL": "2"}
    job |= {"CI_COMMIT_SHA": MERGE, "CI_JOB_URL": "https://gitlab.example.org/team/shop/-/jobs/501"}
    job |= {"CI_RUNNER_DESCRIPTION": "box 3", "CI_RUNNER_TAGS": '["docker", "arm64"]'}
    job |= {"CI_REPOSITORY_URL": "https://gitlab-ci-token:hush@gitlab.example.org/team/shop.git"}
    main = job | {"CI_COMMIT_BRANCH": "main", "GRINDER_MAIN_TOKEN": ci.main_token}
    build = run(ci, line, main)
    having(build, commit=MERGE, main=True, shard="test 1/2", machine="box 3", labels=["arm64", "docker"])
    assert "hush" not in json.dumps(build)
    second = {"CI_JOB_ID": "502", "CI_JOB_NAME": "test 2/2", "CI_NODE_INDEX": "2"}
    having(run(ci, line, main | second), id=build["id"], summary="2 of 2 cases failed.")
    for _ in range(2):
        having(run(ci, line, main | {"CI_JOB_ID": "503"}), attempt=2, summary="1 of 1 case failed.")
    having(run(ci, line, main | {"CI_JOB_ID": "509", "CI_JOB_RETRY_COUNT": "4"}), attempt=5)
    change = {"CI_MERGE_REQUEST_IID": "7", "CI_MERGE_REQUEST_SOURCE_BRANCH_NAME": "fix"}
    having(run(ci, line, job | change | {"CI_MERGE_REQUEST_SOURCE_BRANCH_SHA": HEAD}), commit=HEAD, change="7")


def test_buildkite(ci):
    job = {"BUILDKITE": "true", "BUILDKITE_BUILD_ID": "f62a", "BUILDKITE_COMMIT": HEAD, "BUILDKITE_BRANCH": "main"}
    job |= {"BUILDKITE_PULL_REQUEST": "false", "BUILDKITE_RETRY_COUNT": "0", "BUILDKITE_PARALLEL_JOB": "0"}
    job |= {"BUILDKITE_STEP_KEY": "unit", "BUILDKITE_AGENT_NAME": "mac-1", "BUILDKITE_PIPELINE_DEFAULT_BRANCH": "main"}
    build = run(ci, "grinder record reports", job | {"GRINDER_TOKEN": ci.main_token})
    having(build, commit=HEAD, change=None, main=True, attempt=1, shard="unit 0", machine="mac-1")
    fork = {"BUILDKITE_PULL_REQUEST": "5", "BUILDKITE_COMMIT": "HEAD"}
    having(run(ci, "grinder record reports --machine m", job | fork), commit=None, change="5", main=False, machine="m")
