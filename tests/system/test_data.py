"""Backup and restore, retention, and data directories that other releases wrote."""

import contextlib
import datetime
import hashlib
import json
import os
import random
import shutil
import signal
import socket
import sqlite3
import stat

import pytest
from access import (
    as_recorded,
    ask,
    file_token,
    files_below,
    kept_files,
    new_token,
    read,
    replies_about,
    serve_with,
    stop,
    upload,
)
from farm import PATIENCE, ROOT, sh, wait_until
from make_data_fixture import format_of, write_token_files

MIGRATIONS = sorted((ROOT / "schema/sql").glob("*.sql"))
FORMATS = range(1, len(MIGRATIONS) + 1)
NOISE = random.Random(1).randbytes(5 << 20)


def open_database(path):
    return contextlib.closing(sqlite3.connect(path, isolation_level=None))


def recorded(farm, grind):
    return {path: as_recorded(reply) for path, reply in replies_about(farm, grind).items()}


def failing(farm, blob, kept="kept", **spec):
    command = sh('echo "it broke"; echo "$1" > "$GRINDER_OUT/file"; exit 1', kept)
    return farm.finish(farm.submit(command, runs=1, ship=f"sha256:{blob}", **spec))


def test_a_backup_taken_during_a_grind_restores_everything(farm, gate):
    farm.serve()
    agent = farm.agent("a")
    blob = upload(farm, NOISE)
    empty = hashlib.sha256(b"").hexdigest()
    assert farm.http("PUT", f"/api/v1/blobs/{empty}", b"").status == 204
    done = failing(farm, blob, setup="echo built")
    farm.api("PUT", "/targets/nightly", {"spec": {"command": ["true"]}}, expect=201)
    tokens = [farm.token, new_token(farm, "dev", "user"), new_token(farm, "gone", "user")]
    farm.http("DELETE", "/api/v1/tokens/gone")
    unfinished = farm.submit(gate.command, runs=4)
    gate.wait_for(1)[0].release(1)
    wait_until(lambda: farm.now(unfinished)["total"]["runs"] == 1)
    answers, targets = recorded(farm, done), farm.api("GET", "/targets")

    backup = farm.cwd / "grinder.backup"
    assert farm.json("backup", backup.name)["bytes"] == backup.stat().st_size
    assert (list(farm.cwd.iterdir()), stat.S_IMODE(backup.stat().st_mode)) == ([backup], 0o600)
    assert not any(token.encode() in backup.read_bytes() for token in [*tokens, file_token(farm, "agent")])
    # What happens from here on is lost with the disk: the agent has been told that run 2 is stored.
    wait_until(lambda: [run for run in gate.held() if run.run == 2])[0].release(1)
    wait_until(lambda: farm.now(unfinished)["total"]["runs"] == 2)
    farm.server.kill()
    farm.server.wait()
    shutil.rmtree(farm.data)

    farm.cli("restore", backup, "--data", farm.data)
    gate.open()
    farm.serve()
    assert [ask(farm.url, token, "GET", "/api/v1/grinds").status for token in tokens] == [200, 200, 401]
    unfinished = farm.finish(unfinished)
    assert [row["outcome"] for row in farm.rows(unfinished)] == ["fail", "pass", "pass", "pass"]
    assert (unfinished["verdict"], unfinished["total"]["runs"], agent.poll()) == ("flaky", 4, None)
    assert (recorded(farm, done), farm.api("GET", "/targets")) == (answers, targets)
    assert kept_files(farm, done) == {"out/file": b"kept\n"}
    assert NOISE in read(farm, f"/blobs/{blob}").body
    assert read(farm, f"/blobs/{empty}").status == 200


def test_every_log_in_a_backup_is_whole_while_results_stream_in(farm, tmp_path):
    farm.serve()
    farm.agent("a", slots=2)
    grind = farm.submit(sh("echo run $GRINDER_RUN; exit 1"), runs=1_000_000)
    stored = wait_until(lambda: (runs := farm.now(grind)["total"]["runs"]) >= 20 and runs)
    (tmp_path / "backup").write_bytes(farm.http("POST", "/api/v1/backup").body)
    farm.close()
    farm.data = tmp_path / "restored"
    farm.cli("restore", tmp_path / "backup", "--data", farm.data)
    farm.serve()
    rows = farm.runs(grind)
    assert len(rows) == farm.now(grind)["total"]["runs"] >= stored
    for run in (row["run"] for row in rows[-20:]):
        assert read(farm, f"/grinds/{grind['id']}/runs/{run}/log").body == b"run %d\n" % run


@pytest.fixture(scope="module")
def backup(shared_farm):
    upload(shared_farm, NOISE[:50_000])
    return shared_farm.http("POST", "/api/v1/backup").body


def altered(sql):
    def alter(path):
        with open_database(path) as database:
            database.execute(sql)

    return alter


def overwritten(place):
    def overwrite(path):
        content = path.read_bytes()
        at = place(content)
        path.write_bytes(content[:at] + b"damage" + content[at + 6 :])

    return overwrite


BAD_BACKUPS = {
    "missing": (os.unlink, "backup"),
    "empty": (lambda path: path.write_bytes(b""), "not from grinder backup"),
    "text": (lambda path: path.write_text("my notes\n" * 100), "not a database"),
    "cut short": (lambda path: os.truncate(path, path.stat().st_size - 8192), "damaged|malformed"),
    "damaged table": (overwritten(lambda _: 4096), "damaged|malformed"),
    "damaged file": (overwritten(lambda content: content.index(NOISE[:16])), "damaged"),
    "plain database": (altered("DROP TABLE backup_files"), "not from grinder backup"),
    "newer": (altered("PRAGMA user_version = 9999"), "newer grinder"),
    "foreign path": (altered("UPDATE backup_files SET name = 'logs/../../escaped'"), "not grinder's|damaged"),
}


@pytest.mark.parametrize("case", BAD_BACKUPS)
def test_a_bad_backup_is_refused_and_leaves_no_database(farm, backup, case):
    spoil, message = BAD_BACKUPS[case]
    path = farm.cwd / "backup"
    path.write_bytes(backup)
    spoil(path)
    error = farm.cli("restore", path, "--data", farm.data, expect=2).stderr
    assert any(words in error for words in message.split("|")), error
    assert list(farm.directory.rglob("grinder.db*")) + list(farm.directory.rglob("escaped")) == []


def test_neither_backup_nor_restore_replaces_anything(shared_farm, farm, backup):
    path = farm.cwd / "backup"
    path.write_bytes(backup)
    assert "exists already" in shared_farm.cli("backup", path, expect=2).stderr
    assert "a coordinator is serving" in farm.cli("restore", path, "--data", shared_farm.data, expect=2).stderr
    install_fixture(farm, 1)
    before = files_below(farm.data)
    assert "has a database already" in farm.cli("restore", path, "--data", farm.data, expect=2).stderr
    assert (files_below(farm.data), path.read_bytes()) == (before | {"lock": b""}, backup)


def blobs_in(farm):
    return {path.name for path in (farm.data / "blobs").iterdir()} - {"incoming"}


def test_old_logs_and_files_expire_and_results_stay(farm, gate):
    farm.serve()
    farm.agent("a")
    blobs = {name: upload(farm, name.encode()) for name in ("old", "running", "target", "fresh upload")}
    variants = [{"name": name, "ship": f"sha256:{blobs[name]}"} for name in ("running", "target")]
    old = failing(farm, blobs["old"], setup="echo built", variants=variants)
    farm.api("PUT", "/targets/t", {"spec": {"command": ["true"], "ship": f"sha256:{blobs['target']}"}}, expect=201)
    running = farm.submit(gate.command, runs=2, ship=f"sha256:{blobs['running']}")
    gate.wait_for(1)[0].release(1)
    wait_until(lambda: farm.now(running)["total"]["runs"] == 1)
    setup = farm.rows(old, "setups")[0]["id"]
    outcomes = [(row["outcome"], row["signature"]) for row in farm.rows(old)]
    stop(farm.server)

    serve_with(farm, 'keep_for = "1s"')
    wait_until(lambda: blobs_in(farm) == set(blobs.values()) - {blobs["old"]}, "files to be removed")
    assert f"{old['id']}.pack" not in os.listdir(farm.data / "logs")
    expired = farm.now(old)
    assert (expired["expired"], farm.now(running)["expired"]) == (True, False)
    assert [expired[key] for key in ("verdict", "by_variant", "groups")] == [
        old[key] for key in ("verdict", "by_variant", "groups")
    ]
    assert [(row["outcome"], row["signature"]) for row in farm.rows(old)] == outcomes
    for command in ("log", "fetch"):
        assert "have expired; its results stay" in farm.cli(command, old["id"], 1, expect=2).stderr
    assert "expired" in farm.api("POST", f"/grinds/{old['id']}/rerun", expect=400)["detail"]
    assert read(farm, f"/grinds/{running['id']}/runs/1/log").status == 200
    assert "expired" in farm.api("GET", f"/grinds/{old['id']}/setups/{setup}/log", expect=404)["detail"]


def test_past_keep_size_the_oldest_grinds_expire_and_shared_files_stay(farm):
    serve_with(farm, 'keep_for = 0\nkeep_size = "300KiB"')
    farm.agent("a")
    trees = [NOISE[n * 100_000 :][:100_000] for n in range(3)]
    grinds, blobs = [], []
    # The first grind's going frees nothing, since the third uses its tree. So the second has to go too.
    for number, tree in enumerate([trees[0], trees[1], trees[0], trees[2]]):
        assert not any(farm.now(grind)["expired"] for grind in grinds)
        blobs.append(upload(farm, tree))
        grinds.append(failing(farm, blobs[-1], kept=number))
    wait_until(lambda: blobs[1] not in blobs_in(farm), "the second tree to be removed")
    assert [farm.now(grind)["expired"] for grind in grinds] == [True, True, False, False]
    assert {blobs[0], blobs[3]} <= blobs_in(farm)
    assert kept_files(farm, grinds[2]) == {"out/file": b"2\n"}


def install_fixture(farm, number, kind="data"):
    """Gives the answers that were recorded with it."""
    fixture = ROOT / f"tests/fixtures/{kind}-{number}"
    shutil.copytree(fixture / "data", farm.data)
    write_token_files(farm.data)
    assert format_of(farm.data) == number
    return json.loads((fixture / "answers.json").read_text())


# Sentences and advice are made anew from the facts at each request, and so may improve.
WORDING = {"summary", "text", "text_parts", "crowding", "description", "notes", "conclusions", "details"}
ADVICE = {"command", "step"}


def differences(old, new, place):
    """Where `new` does not give the facts that `old` did. It may have more fields."""
    if isinstance(old, dict) and isinstance(new, dict):
        return [d for key in old for d in differences_in_field(key, old, new, f"{place}.{key}")]
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return [d for index, item in enumerate(old) for d in differences(item, new[index], f"{place}[{index}]")]
    is_same = new == (pytest.approx(old, rel=1e-9) if isinstance(old, float) else old)
    return [] if is_same else [f"{place}: {old!r} became {new!r}"]


def differences_in_field(key, old, new, place):
    if key not in new:
        return [f"{place} is missing"]
    if key in ADVICE and ("finding" in old or "details" in old):
        return []
    # A target's description is its author's. That of a parameter is ours.
    if key in WORDING and (key != "description" or "standard" in old):
        return [f"{place}: {old[key]!r} became {new[key]!r}"] if old[key] and not new[key] else []
    return differences(old[key], new[key], place)


def test_recorded_answers_may_change_their_wording_but_not_their_facts():
    suspects = {"finding": "named", "text": "Failures follow a.", "command": "grinder rerun 1"}
    old = {"summary": "Flaky.", "spec": {"command": ["t"]}, "total": {"runs": 4}, "suspects": suspects}
    reworded = {"summary": "It is flaky.", "suspects": suspects | {"text": "Only a fails.", "command": None}}
    assert differences(old, old | reworded, "") == []
    for change in (
        {"summary": ""},
        {"spec": {"command": ["u"]}},
        {"total": {"runs": 5}},
        {"total": {}},
        {"suspects": suspects | {"finding": "differ"}},
    ):
        assert len(differences(old, old | change, "")) == 1, change


def assert_answers(farm, answers):
    found = [d for path, old in answers.items() for d in differences(old, as_recorded(read(farm, path)), path)]
    assert not found, "\n".join(found)


def downgrade(path, number):
    """Leaves only the tables and columns of an earlier format."""
    newer = path.rename(path.with_suffix(".newer"))
    with open_database(path) as database:
        database.executescript("".join(file.read_text() for file in MIGRATIONS[:number]))
        tables = [name for (name,) in database.execute("SELECT name FROM sqlite_schema WHERE type = 'table'")]
        database.execute("ATTACH ? AS newer", (str(newer),))
        for table in tables:
            columns = ", ".join(f'"{row[1]}"' for row in database.execute(f"PRAGMA main.table_info({table})"))
            database.executescript(
                f"DELETE FROM main.{table}; INSERT INTO main.{table} SELECT {columns} FROM newer.{table}"
            )
        for pragma in ("application_id", "journal_mode"):
            database.execute(f"PRAGMA main.{pragma} = {database.execute(f'PRAGMA newer.{pragma}').fetchone()[0]}")
        database.execute(f"PRAGMA main.user_version = {number}")


def schema_of(database):
    return database.execute("SELECT name, sql FROM sqlite_schema ORDER BY name").fetchall()


@pytest.mark.parametrize("number", FORMATS)
def test_a_released_migration_has_not_changed(farm, number):
    install_fixture(farm, number)
    with open_database(farm.data / "grinder.db") as released, open_database(":memory:") as made:
        made.executescript("".join(file.read_text() for file in MIGRATIONS[:number]))
        assert schema_of(made) == schema_of(released)


@pytest.mark.parametrize("number", FORMATS)
def test_the_data_of_every_format_gives_its_recorded_answers_and_can_be_added_to(farm, number):
    answers = install_fixture(farm, number)
    # Retention removes an old file that no grind is known to use.
    stray = farm.data / "blobs" / ("f" * 64)
    stray.touch()
    for blob in stray.parent.iterdir():
        os.utime(blob, (0, 0))
    serve_with(farm, "keep_for = 0")
    wait_until(lambda: not stray.exists(), "the first sweep")
    assert_answers(farm, answers)

    strips = farm.api("GET", "/grinds/1/strip")["items"]
    sums = {
        strip["agent"]: [sum(cell[key] for cell in strip["cells"]) for key in ("failures", "runs")] for strip in strips
    }
    assert sums == {"a": [0, 2], "b": [2, 2]}
    farm.agent("b", "big")
    rerun = farm.finish(farm.api("POST", "/grinds/2/rerun", expect=201))
    assert rerun["groups"][0]["signature"] == answers["/grinds/2"]["groups"][0]["signature"]
    stop(farm.server)
    assert format_of(farm.data) == len(MIGRATIONS)


def test_what_was_stored_under_other_rules_still_loads(farm):
    answers = install_fixture(farm, 3)
    odd = {"on": "a &&", "timeout": 10**9, "cpus": 5000, "retired_field": 1, "ref": "-x", "downloads": {"a/b": "c"}}
    with open_database(farm.data / "grinder.db") as database:
        database.execute("UPDATE grinds SET spec = json_patch(spec, ?)", [json.dumps(odd)])
        database.execute("UPDATE grinds SET state = 1, ended_at = NULL WHERE id = 3")
        database.execute("UPDATE targets SET definition = json_set(definition, '$.retired_field', 1)")
        database.execute("UPDATE machines SET description = json_set(description, '$.tools', json_array(''))")
    serve_with(farm, "keep_for = 0")
    grind = farm.api("GET", "/grinds/1")
    assert grind["spec"].items() >= odd.items()
    assert differences(answers["/grinds/1"]["by_agent"], grind["by_agent"], "") == []
    assert len(farm.api("GET", "/grinds")["items"]) == len(answers["/grinds"]["items"])
    assert farm.http("GET", "/job/nightly/api/json").json["name"] == "nightly"
    assert farm.finish({"id": 3})["total"]["runs"] == 1
    # A new grind must meet today's rules.
    farm.agent("b", "big")
    assert farm.api("POST", "/grinds/1/rerun", expect=400)["field"] in odd


def test_the_janitor_keeps_its_place_in_the_log_of_events(farm):
    def cursor_and_log():
        with open_database(farm.data / "grinder.db") as database:
            cursor = database.execute("SELECT event FROM event_cursors WHERE consumer = 'janitor'").fetchone()
            return cursor, database.execute("SELECT id, kind, grind, verdict FROM events").fetchall()

    serve_with(farm, 'keep_size = "1GiB"')
    farm.agent("a")
    farm.finish(farm.submit(["true"], runs=1))
    wait_until(lambda: cursor_and_log() == ((1,), [(1, 0, 1, 0)]), "the janitor to read the first event")
    stop(farm.server)
    # A temporary coordinator has no janitor.
    farm.cli("run", "--local", "--data", farm.data, "-n", 1, "--", "false", expect=1)
    assert cursor_and_log() == ((1,), [(1, 0, 1, 0), (2, 0, 2, 2)])
    serve_with(farm, 'keep_size = "1GiB"')
    wait_until(lambda: cursor_and_log()[0] == (2,), "the janitor to catch up")


def test_a_grind_is_listed_under_every_day_on_which_it_ran(farm):
    install_fixture(farm, 1)
    midnight = datetime.datetime(2020, 1, 3, tzinfo=datetime.UTC).timestamp()
    times = [(midnight - 60, midnight + 60, 1), (midnight, midnight + 86399, 2), (None, midnight, 3)]
    with open_database(farm.data / "grinder.db") as database:
        database.executemany("UPDATE grinds SET started_at = ?, ended_at = ? WHERE id = ?", times)
    serve_with(farm, "keep_for = 0")
    days = [farm.api("GET", f"/grinds?day=2020-01-0{day}")["items"] for day in (1, 2, 3, 4)]
    assert [[grind["id"] for grind in grinds] for grinds in days] == [[], [1], [2, 1], []]
    for day in ("2020-02-30", "2020-01", "2020-01-03x", "today"):
        assert "expected a date" in farm.api("GET", f"/grinds?day={day}", expect=400)["detail"]


def test_searches_of_the_first_release_keep_their_findings_and_figures(farm):
    answers = install_fixture(farm, 3, "searches")
    findings = {grind["search"]["finding"] for grind in answers.values() if grind["search"]}
    assert findings == {"found", "undecided", "not_reproduced", "fixed", "still_fails"}
    serve_with(farm, "keep_for = 0")
    assert_answers(farm, answers)
    total = farm.json("history", "broken")["total"]
    assert (total["failures"], total["runs"]) == (5, 5)

    farm.agent("a")
    search = farm.finish({"id": len(answers) + 1})["search"]
    assert (search["finding"], search["culprit"]) == ("found", "5")


def test_a_grind_under_way_in_format_2_goes_on(farm, gate):
    farm.serve()
    farm.agent("a", slots=2)
    grind = farm.submit(gate.command, runs=3)
    first, second = gate.wait_for(2)
    second.release(1)
    wait_until(lambda: [run.run for run in gate.held()] == [1, 3])
    stop(farm.server)
    # Format 2 had a row for each run in hand.
    with open_database(farm.data / "grinder.db") as database:
        database.executescript("""
            INSERT INTO open_runs SELECT grind, value ->> 0, 0, value ->> 2, 1, 0, agent, machine, 0, 0, 0, NULL, '', ''
              FROM batches, json_each(runs) WHERE value ->> 0 NOT IN (SELECT run FROM runs);
        """)
    downgrade(farm.data / "grinder.db", 2)
    with open_database(farm.data / "grinder.db") as database:
        assert database.execute("SELECT run FROM open_runs").fetchall() == [(1,), (3,)]
    farm.serve()
    with open_database(farm.data / "grinder.db") as database:
        assert database.execute("SELECT first_open FROM grinds").fetchall() == [(first.run,)]
    farm.wait_for_agent("a", "online")
    gate.open()
    grind = farm.finish(grind)
    assert [row["outcome"] for row in farm.rows(grind)] == ["pass", "fail", "pass"]
    assert grind["lost_attempts"] == 0


def test_a_migration_that_fails_half_way_leaves_the_old_database_whole(farm):
    answers = install_fixture(farm, 1)
    path = farm.data / "grinder.db"
    with open_database(path) as database:
        # The last table that migration 2 makes.
        database.execute("CREATE TABLE grind_blobs (in_the_way)")
        before = list(database.iterdump())
    assert (
        "grind_blobs already exists"
        in farm.cli("serve", "--data", farm.data, "--listen", "127.0.0.1:0", expect=3).stderr
    )
    with open_database(path) as database:
        assert (list(database.iterdump()), format_of(farm.data)) == (before, 1)
        database.execute("DROP TABLE grind_blobs")
    serve_with(farm, "keep_for = 0")
    assert_answers(farm, answers)


@pytest.mark.parametrize("ended", ["cleanly", "killed"])
def test_a_newer_database_is_refused_untouched(farm, tmp_path, ended):
    install_fixture(farm, len(MIGRATIONS))
    with open_database(farm.data / "grinder.db") as database:
        database.execute(f"PRAGMA user_version = {len(MIGRATIONS) + 1}")
        if ended == "killed":
            # The new number is then only in the write-ahead log.
            farm.data = shutil.copytree(farm.data, tmp_path / "killed")

    def contents():
        return {name: content for name, content in files_below(farm.data).items() if not name.endswith("-shm")}

    before = contents()
    assert ("grinder.db-wal" in before) == (ended == "killed")
    assert "from a newer grinder" in farm.cli("serve", "--data", farm.data, "--listen", "127.0.0.1:0", expect=3).stderr
    assert contents() == before | {"lock": b""}
    assert "from a newer grinder" in farm.cli("list", "--data", farm.data, expect=3).stderr
    assert contents().items() >= before.items()


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGINT], ids=lambda ending: ending.name)
def test_a_backup_that_is_stopped_leaves_nothing_behind(farm, ending):
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(PATIENCE)
        url = f"http://127.0.0.1:{server.getsockname()[1]}"
        command = farm.start(
            "backup", "saved", "--server", url, preexec_fn=lambda: signal.signal(ending, signal.SIG_DFL)
        )
        with server.accept()[0] as connection:
            connection.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: 100\r\n\r\nhalf")
            wait_until(lambda: [path for path in farm.cwd.iterdir() if path.stat().st_size], "the first bytes")
            command.send_signal(ending)
            assert command.wait(PATIENCE) == -ending
    assert list(farm.cwd.iterdir()) == []
