"""What the build enforces, and what ./dev does where it cannot install a package."""

import collections
import re
import shutil
import subprocess

import pytest
from farm import ROOT


def check_includes(file, allowed):
    command = ["cmake", f"-DFILES={file}", f"-DALLOWED={allowed}", "-P", ROOT / "cmake/check_includes.cmake"]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def test_a_folder_may_include_only_the_folders_that_it_uses(tmp_path):
    source = tmp_path / "source.cpp"
    source.write_text('#include <vector>\n#include "schema/base/text.hpp"\n#include "schema/model/spec.hpp"\n')
    assert check_includes(source, "schema/base;schema/model").returncode == 0
    refused = check_includes(source, "schema/base")
    assert (refused.returncode, "schema/model/spec.hpp" in refused.stderr) == (1, True)


def test_no_two_headers_define_a_type_of_the_same_name():
    """The tests link the agent and the coordinator together, and the linker would pick one without a word."""
    headers = collections.defaultdict(list)
    for folder in ("agent", "coordinator", "schema"):
        for header in (ROOT / folder).rglob("*.hpp"):
            text = header.read_text()
            namespace = re.search(r"^namespace (\S+)", text, re.MULTILINE)[1]
            for name in re.findall(r"^(?:struct|class|enum class|enum) (\w+)[^;]*?\{", text, re.MULTILINE):
                headers[namespace, name].append(header.name)
    assert headers["grinder", "Spec"] == ["spec.hpp"]
    assert {name: places for name, places in headers.items() if len(places) > 1} == {}


@pytest.fixture
def install(tmp_path):
    """install(packages, **programs) runs the installer on a system that has only those shell scripts as programs."""

    def run(packages, **programs):
        for name, script in (programs | {"id": "echo 0"}).items():
            path = tmp_path / name.replace("_", "-")
            path.write_text(f"#!/bin/sh\n{script}\n")
            path.chmod(0o755)
        (tmp_path / "env").symlink_to(shutil.which("env"))
        script = 'set -euo pipefail; source scripts/packages.sh; install_packages "$@"; echo went on'
        command = [shutil.which("bash"), "-c", script, "dev", *packages]
        return subprocess.run(command, cwd=ROOT, env={"PATH": tmp_path}, capture_output=True, text=True, check=False)

    return run


def test_without_apt_it_names_what_is_missing_and_stops(install):
    result = install(["cmake", "ninja-build", "libzstd-dev", "clang-tidy-16|clang-tidy-19"], cmake="")
    assert (result.returncode, result.stdout) == (1, "")
    assert re.findall("^  (.*)", result.stderr, re.MULTILINE) == ["ninja-build", "clang-tidy-16 or clang-tidy-19"]


def test_without_apt_it_goes_on_if_nothing_is_missing(install):
    assert install(["ninja-build", "libzstd-dev", "one|other"], ninja="", other="").stdout == "went on\n"


APT = {
    "apt_get": 'echo "apt-get $*" >&2',
    "apt_cache": 'case $2 in new | plain) echo "  Candidate: 1.0" ;; virtual) echo "  Candidate: (none)" ;; esac',
    "dpkg_query": "exit 1",
}


def test_it_installs_the_first_name_that_apt_offers(install):
    result = install(["old|virtual|new", "plain"], **APT)
    assert (result.stdout, result.stderr.endswith("--no-install-recommends new plain\n")) == ("went on\n", True)


def test_it_installs_nothing_if_apt_lacks_a_package(install):
    result = install(["old|virtual", "plain"], **APT)
    assert (result.returncode, "apt-get install" in result.stderr) == (1, False)
    assert re.findall("^  (.*)", result.stderr, re.MULTILINE) == ["old or virtual"]
