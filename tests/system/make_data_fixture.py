#!/usr/bin/python3 -B
"""make_data_fixture.py BIN_DIR FIXTURES_DIR [data|searches]

Writes data-N or searches-N, a data directory in those binaries' format N, with the answers that they gave.
"""

import contextlib
import json
import os
import shutil
import sqlite3
import sys
from pathlib import Path

from access import as_recorded, new_token, read, replies_about, stop, upload
from farm import Farm, Reply, sh, wait_until

# What the token files hold, so that a later release must hash them to the same. They guard nothing.
TOKEN_FILES = {"admin.token": "fixture-admin", "agent.token": "fixture-agent"}

# A machine of its own, so that nothing of this one is recorded.
DISGUISE = """set -e
    mount -t tmpfs tmpfs /srv; mkdir /srv/bin /srv/farm; mount --bind "$1" /srv/bin
    echo 'model name : Example' > /srv/cpuinfo; mount --bind /srv/cpuinfo /proc/cpuinfo
    echo 'PRETTY_NAME=Example' > /srv/os-release; mount --bind /srv/os-release /etc/os-release
    hostname example; ip link set lo up
    exec env -i PATH=/usr/bin:/bin GRINDER_BIN_DIR=/srv/bin "$2" -B "$3" --disguised "$4" "$5"
"""

SHOP = r"""cat shipped; echo "run $GRINDER_RUN, $MODE"
    if [ "$GRINDER_AGENT,$MODE" = b,plain ]; then
        printf '1..2\nok 1 - adds\nnot ok 2 - sums\n' > "$GRINDER_OUT/shop.tap"; echo 41 > "$GRINDER_OUT/total"; exit 1
    fi
    printf '1..2\nok 1 - adds\nok 2 - sums\n' > "$GRINDER_OUT/shop.tap"
"""
UNLUCKY = """cd /srv/farm; mkdir erred 2> /dev/null && { echo not yet; exit 127; }
    mkdir lost 2> /dev/null && exec sleep 600; echo at last"""
HALF_FAILS = "[ $((GRINDER_SEED % 2)) = 0 ]"
STALLS = '[ "$GRINDER_RUN" = 9 ] && touch /srv/farm/stalled 2> /dev/null && exec sleep 600'


def format_of(data: Path) -> int:
    with contextlib.closing(sqlite3.connect(data / "grinder.db")) as database:
        return database.execute("PRAGMA user_version").fetchone()[0]


def write_token_files(data: Path) -> None:
    for name, token in TOKEN_FILES.items():
        (data / name).write_text(token)


def fill_with_searches(farm: Farm) -> dict[str, Reply]:
    """One search with each finding, a rerun with another command, and a last search that is left half done."""
    agent = farm.agent("a")
    from_5 = sh(f'[ "$GRINDER_VALUE" -lt 5 ] || {HALF_FAILS}')
    bisection = {"kind": "bisect", "range": [0, 9]}
    narrowing = {"kind": "narrow", "items": ["a", "b", "c"]}
    for command, search, runs in (
        (from_5, bisection, 1000),
        (from_5, bisection, 8),
        (["false"], bisection, 1000),
        (["true"], bisection, 3),
        (sh('! grep -q b "$GRINDER_ITEMS"'), narrowing, 1000),
        (["false"], narrowing, 1000),
    ):
        farm.finish(farm.submit(command, search=search, runs=runs, seed=1))
    broken = farm.finish(farm.submit(["false"], name="broken", runs=5))
    for verb, request in (
        ("verify", {"command": ["true"]}),
        ("verify", {}),
        ("verify", {"command": ["true"], "runs": 1}),
        ("rerun", {"command": ["true"]}),
    ):
        farm.finish(farm.api("POST", f"/grinds/{broken['id']}/{verb}", request, expect=201))
    paths = [f"/grinds/{grind['id']}" for grind in farm.api("GET", "/grinds")["items"]]
    farm.submit(sh(f'{STALLS}; [ "$GRINDER_VALUE" -lt 5 ] || {HALF_FAILS}'), search=bisection, seed=1)
    wait_until((farm.directory / "stalled").exists)
    stop(agent)
    farm.wait_for_agent("a", "offline")
    return {path: read(farm, path) for path in paths}


def fill(farm: Farm) -> dict[str, Reply]:
    """Gives the replies to record."""
    agents = farm.agents({"a": ["small"], "b": ["big"]})
    ship = "sha256:" + upload(farm, b"a shop\n")
    variants = [{"name": "careful", "env": {"MODE": "careful"}}]
    spec = {"name": "shop", "runs": 2, "spread": "each", "seed": 1, "ship": ship, "setup": "echo built"}
    shop = farm.finish(farm.submit(sh(SHOP), env={"MODE": "plain"}, variants=variants, **spec))
    change = {"where_failed": True, "runs": 1, "unset": ["variants"]}
    farm.finish(farm.api("POST", f"/grinds/{shop['id']}/rerun", change, expect=201))

    unlucky = farm.submit(sh(UNLUCKY), name="unlucky", runs=1, on="a")
    wait_until((farm.directory / "lost").exists)
    stop(agents["a"])
    farm.wait_for_agent("a", "offline")
    agents["a"] = farm.agent("a", "small")
    assert farm.finish(unlucky)["lost_attempts"] == 1

    paths = ["/grinds", "/agents", "/history?name=shop", "/blobs/" + ship.removeprefix("sha256:")]
    if format_of(farm.data) > 1:
        target = {"spec": {"command": ["echo", "{{SUITE}}"], "runs": 1, "on": "a"}, "parameters": {"SUITE": "all"}}
        farm.api("PUT", "/targets/nightly", target, expect=201)
        farm.finish(farm.api("POST", "/grinds", {"target": "nightly", "parameters": {"SUITE": "net"}}, expect=201))
        new_token(farm, "of-c", "agent", agent="c")
        new_token(farm, "retired", "trigger")
        farm.http("DELETE", "/api/v1/tokens/retired")
        paths += ["/targets", "/tokens"]
    for name, agent in agents.items():
        stop(agent)
        farm.wait_for_agent(name, "offline")
    replies = {path: read(farm, path) for path in paths}
    for grind in replies["/grinds"].json["items"]:
        replies |= replies_about(farm, grind)
    return replies


def write_fixture(fixtures: Path, kind: str) -> None:
    farm = Farm(Path("/srv/farm"))
    farm.data.mkdir()
    write_token_files(farm.data)
    try:
        farm.serve()
        replies = {"data": fill, "searches": fill_with_searches}[kind](farm)
    finally:
        farm.close()
    assert {reply.status for reply in replies.values()} == {200}
    fixture = fixtures / f"{kind}-{format_of(farm.data)}"
    left_out = shutil.ignore_patterns("*.token", "*url", "lock", "git", "incoming", "reserve")
    shutil.copytree(farm.data, fixture / "data", ignore=left_out)
    # No namespace hides the kernel's name.
    kernel = (os.uname().release, "6.1.0")
    with contextlib.closing(sqlite3.connect(fixture / "data/grinder.db", isolation_level=None)) as database:
        database.execute("UPDATE machines SET description = replace(description, ?, ?)", kernel)
        database.execute("VACUUM")
    lines = [f"{json.dumps(path)}: {json.dumps(as_recorded(reply))}" for path, reply in sorted(replies.items())]
    (fixture / "answers.json").write_text("{\n" + ",\n".join(lines).replace(*kernel) + "\n}\n")


if __name__ == "__main__":
    if len(sys.argv) not in (3, 4):
        sys.exit(__doc__)
    if sys.argv[1] == "--disguised":
        write_fixture(Path(sys.argv[2]), sys.argv[3])
    else:
        binaries, fixtures = (Path(word).resolve() for word in sys.argv[1:3])
        kind = sys.argv[3] if len(sys.argv) == 4 else "data"
        namespaces = ["unshare", "--map-root-user", "--mount", "--uts", "--net"]
        os.execvp("unshare", namespaces + sh(DISGUISE, binaries, sys.executable, __file__, fixtures, kind))
