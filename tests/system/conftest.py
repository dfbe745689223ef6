import os
import re
import subprocess
import threading

import pytest
from farm import ROOT, Farm, Gate
from sites import Site

# Test runners print differently in a CI job, and grinder itself reads the job's variables. So the tests hide the job
# that runs them, and the options of their own pytest.
SURROUNDINGS = re.compile(
    r"CI|CONTINUOUS_INTEGRATION|BUILD_(ID|NUMBER|URL)|BUILDKITE|(CI|GITHUB|GITLAB|JENKINS|BUILDKITE|TEAMCITY)_.*"
    r"|(RUNNER|BRANCH|CHANGE)_.*|JOB_NAME|GIT_(BRANCH|COMMIT)|NODE_(NAME|LABELS)"
    r"|PYTEST_ADDOPTS|FORCE_COLOR|NO_COLOR"
)
for variable in list(filter(SURROUNDINGS.fullmatch, os.environ)):
    del os.environ[variable]


@pytest.fixture
def farm(tmp_path):
    farm = Farm(tmp_path)
    yield farm
    farm.close()


@pytest.fixture(scope="module")
def shared_farm(tmp_path_factory):
    """A coordinator for all the tests of a file, which must not count on being its only user."""
    farm = Farm(tmp_path_factory.mktemp("farm"))
    try:
        farm.serve()
        yield farm
    finally:
        farm.close()


@pytest.fixture
def gate(tmp_path):
    return Gate(tmp_path / "gate")


@pytest.fixture
def compile_c(tmp_path):
    """compile_c(name, source, *flags) gives the path of a program. A name ending in ++ is C++."""

    def build(name, source, *flags):
        program = tmp_path / "bin" / name.rstrip("+")
        program.parent.mkdir(exist_ok=True)
        source_file = program.with_suffix(".cpp" if name.endswith("++") else ".c")
        source_file.write_text(source)
        subprocess.run(["g++" if name.endswith("++") else "gcc", "-g", source_file, "-o", program, *flags], check=True)
        return program

    return build


@pytest.fixture
def site():
    with Site() as server:
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        yield server
        server.shutdown()


@pytest.fixture(scope="module")
def classes(tmp_path_factory):
    directory = tmp_path_factory.mktemp("classes")
    sources = (ROOT / "tests/fixtures/jit").glob("*.java")
    subprocess.run(["javac", "-J-XX:TieredStopAtLevel=1", "-d", directory, *sources], check=True)
    return directory


@pytest.fixture(scope="module")
def fails_under_c2(classes):
    """ShiftAdd, which some builds of JDK 17 miscompile, or else FastThrow."""
    probe = subprocess.run(["java", "-Xbatch", "ShiftAdd", "5000"], cwd=classes, capture_output=True, text=True)
    return ["ShiftAdd", "5000"] if "AssertionError" in probe.stderr else ["FastThrow", "50000"]
