"""The programs of tests/fixtures/flakes, each with one planted bug, and a pytest suite with a polluter."""

import json
import shutil
import subprocess
from pathlib import Path
from typing import NamedTuple

FLAKES = Path(__file__).resolve().parents[1] / "fixtures" / "flakes"
NAMES = sorted(path.parent.name for path in FLAKES.glob("*/case.json"))


class Flake(NamedTuple):
    directory: Path
    setup: str
    command: list
    condition: str
    functions: list

    def build(self):
        subprocess.run(self.setup, shell=True, cwd=self.directory, check=True)
        return self

    def arguments(self, *variants):
        return ["--dir", self.directory, *variants, "--", *self.command]


def flake(name, directory):
    """A copy in `directory`, not yet built."""
    copy = shutil.copytree(FLAKES / name, directory / name)
    case = json.loads((copy / "case.json").read_text())
    return Flake(copy, case["setup"] or ":", case["command"], case["condition"], case.get("functions", []))


PYTEST = [
    "--env",
    "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1",
    "--",
    "/usr/bin/python3",
    "-m",
    "pytest",
    "-p",
    "no:cacheprovider",
]
POLLUTED = """
import pytest
cache = {}
@pytest.mark.parametrize("word", ["a b", "c", "d e f", "g"])
def test_harmless(word): pass
@pytest.mark.parametrize("word", ["with space"])
def test_fills(word): cache[word] = 1
def test_late(): pass
def test_victim(): assert not cache
def test_leans(): assert cache
"""
