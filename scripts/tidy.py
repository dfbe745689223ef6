"""Runs clang-tidy on each translation unit that has changed since it last passed.

Usage: tidy.py BUILD_DIR CACHE_DIR, from the root of the checkout.
"""

import bisect
import functools
import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

CLANG_TIDY = "clang-tidy-22"
ROOT = Path.cwd()


class Unit(NamedTuple):
    sources: list[Path]
    flags: list[str]


def included_by(path: Path) -> list[Path]:
    return [ROOT / name for name in re.findall(r'^#include "(.+)"', path.read_text(), re.MULTILINE)]


@functools.cache
def with_headers(path: Path) -> frozenset[Path]:
    return frozenset({path}).union(*map(with_headers, included_by(path)))


def units_in(build: Path) -> list[Unit]:
    """What the build generates is left out, except for the files that only list a folder's sources."""
    units = []
    for entry in json.loads((build / "compile_commands.json").read_text()):
        file = Path(entry["file"])
        words = shlex.split(entry["command"])
        flags = words[1 : words.index("-o")]
        # The checks are for C++. The preloaded library is C, and has only the compiler's warnings.
        if file.suffix == ".c":
            continue
        if not file.is_relative_to(build):
            units.append(Unit([file], flags))
        elif file.parent.name == "units":
            units.append(Unit(included_by(file), flags))
    return units


def fingerprint(unit: Unit, version: bytes) -> str:
    digest = hashlib.sha256(version + " ".join(unit.flags).replace(str(ROOT), "").encode())
    for path in [ROOT / ".clang-tidy", *sorted(frozenset().union(*map(with_headers, unit.sources)))]:
        digest.update(path.read_bytes())
    return digest.hexdigest()


def findings_in(unit: Unit) -> str:
    """Some checks look only at the main file, so the sources are pasted into one rather than included."""
    text = ""
    lines_before = []
    for source in unit.sources:
        lines_before.append(text.count("\n"))
        text += source.read_text()

    def original_place(match: re.Match[str]) -> str:
        index = bisect.bisect_left(lines_before, int(match[1])) - 1
        return f"{unit.sources[index].relative_to(ROOT)}:{int(match[1]) - lines_before[index]}"

    with tempfile.NamedTemporaryFile("w", suffix=".cpp") as pasted:
        pasted.write(text)
        pasted.flush()
        # The flags are g++'s, and clang does not know all of its warnings.
        flags = [*unit.flags, "-Wno-unknown-warning-option"]
        command = [CLANG_TIDY, "--quiet", f"--config-file={ROOT}/.clang-tidy", pasted.name, "--", *flags]
        result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode == 0:
        return ""
    output = result.stdout or result.stderr or f"{CLANG_TIDY} ended with {result.returncode}"
    return re.sub(re.escape(pasted.name) + r":(\d+)", original_place, output)


def check(unit: Unit, marker: Path) -> bool:
    findings = findings_in(unit)
    if findings:
        print(findings, flush=True)
    else:
        marker.touch()
    return not findings


def main(build: Path, cache: Path) -> int:
    cache.mkdir(parents=True, exist_ok=True)
    version = subprocess.run([CLANG_TIDY, "--version"], capture_output=True, check=True).stdout
    units = [(unit, cache / fingerprint(unit, version)) for unit in units_in(build)]
    stale = [(unit, marker) for unit, marker in units if not marker.exists()]
    # The largest go first, so that no core is left with one of them at the end.
    stale.sort(key=lambda job: -sum(source.stat().st_size for source in job[0].sources))
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        failed = list(pool.map(lambda job: check(*job), stale)).count(False)
    print(f"clang-tidy: {len(stale)} units checked, {len(units) - len(stale)} unchanged, {failed} with findings")
    return 1 if failed or not units else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]).resolve(), Path(sys.argv[2])))
