"""Runs clang-tidy on each C++ file that has changed, or whose headers have, since it last passed.

Usage: tidy.py BUILD_DIR CACHE_DIR, from the root of the checkout.
"""

import functools
import hashlib
import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

CLANG_TIDY = "clang-tidy-16"
ROOT = Path.cwd()


@functools.cache
def with_headers(path: Path) -> frozenset[Path]:
    included = re.findall(r'^#include "(.+)"', path.read_text(), re.MULTILINE)
    return frozenset({path}).union(*(with_headers(ROOT / name) for name in included))


def fingerprint(entry: dict[str, str], version: bytes) -> str:
    digest = hashlib.sha256(version + entry["command"].replace(str(ROOT), "").encode())
    for path in [ROOT / ".clang-tidy", *sorted(with_headers(Path(entry["file"])))]:
        digest.update(path.read_bytes())
    return digest.hexdigest()


def check(build: Path, file: str, marker: Path) -> bool:
    # The commands are g++'s, and clang does not know all of its warnings.
    command = [CLANG_TIDY, "--quiet", "-p", str(build), "--extra-arg=-Wno-unknown-warning-option", file]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode == 0:
        marker.touch()
    else:
        print(result.stdout or result.stderr, flush=True)
    return result.returncode == 0


def main(build: Path, cache: Path) -> int:
    cache.mkdir(parents=True, exist_ok=True)
    version = subprocess.run([CLANG_TIDY, "--version"], capture_output=True, check=True).stdout
    entries = json.loads((build / "compile_commands.json").read_text())
    markers = {e["file"]: cache / fingerprint(e, version) for e in entries if not Path(e["file"]).is_relative_to(build)}
    stale = [file for file, marker in markers.items() if not marker.exists()]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        failed = list(pool.map(lambda file: check(build, file, markers[file]), stale)).count(False)
    print(f"clang-tidy: {len(stale)} files checked, {len(markers) - len(stale)} unchanged, {failed} with findings")
    return 1 if failed or not markers else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]).resolve(), Path(sys.argv[2])))
