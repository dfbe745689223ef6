import os
import re
import subprocess

import pytest
from farm import Farm, Gate

# Test runners print differently in a CI job, and grinder itself reads the job's variables. So the tests hide the job
# that runs them, and the options of their own pytest.
SURROUNDINGS = re.compile(
    r"CI|CONTINUOUS_INTEGRATION|BUILD_(ID|NUMBER|URL)|BUILDKITE|(CI|GITHUB|GITLAB|JENKINS|BUILDKITE|TEAMCITY)_.*"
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
