"""How tokens are made, stored and ended, and where they must never appear."""

import contextlib
import hashlib
import json
import stat
from pathlib import Path

from access import (
    agent_command,
    ask,
    file_token,
    files_below,
    new_token,
    output_of,
    scripted,
    sign_in,
    stop,
    who,
)
from farm import PATIENCE, by_name, counts, wait_until


def test_tokens_by_command_are_shown_once_stored_as_hashes_and_stay_revoked(farm):
    farm.serve()
    token = farm.cli("token", "create", "dev", "--role", "user", "--expires", "90d").stdout.strip()
    cookie = sign_in(farm, token)
    assert who(farm, token) == who(farm, None, cookie) == ("dev", "user")
    assert "revoke it first" in farm.cli("token", "create", "dev", "--role", "admin", expect=2).stderr
    assert "needs the role admin" in farm.cli("token", "list", env={"GRINDER_TOKEN": token}, expect=3).stderr
    listing = farm.cli("token", "list").stdout
    assert "dev" in listing and "until" in listing and token not in listing

    stored = files_below(farm.data)
    for secret, home in ((token, []), (farm.token, ["admin.token"]), (file_token(farm, "agent"), ["agent.token"])):
        assert [name for name, content in stored.items() if secret.encode() in content] == home
        assert any(hashlib.sha256(secret.encode()).hexdigest().encode() in content for content in stored.values())
    private = (farm.data, farm.data / "admin.token", farm.data / "agent.token")
    assert [stat.S_IMODE(path.stat().st_mode) for path in private] == [0o700, 0o600, 0o600]

    farm.cli("token", "revoke", "dev")
    assert who(farm, token) == who(farm, None, cookie) == 401
    farm.server.kill()
    farm.server.wait()
    farm.serve()
    assert "revoked" in farm.cli("list", env={"GRINDER_TOKEN": token}, expect=3).stderr
    assert by_name(farm.json("token", "list")["items"])["dev"]["revoked"]
    assert who(farm, new_token(farm, "dev", "viewer")) == ("dev", "viewer")
    assert who(farm, token) == who(farm, None, cookie) == 401


def test_a_refusal_says_what_became_of_the_token(farm):
    def reasons(token, cookie):
        replies = (
            ask(farm.url, token, "GET", "/api/v1/tokens"),
            ask(farm.url, None, "GET", "/api/v1/tokens", headers=cookie),
        )
        session = ask(farm.url, None, "GET", "/api/v1/session", headers=cookie).json
        return [reply.json.get("reason") for reply in replies] + [session["refused"]]

    farm.serve("--anonymous-read")
    assert reasons(None, None) == [None] * 3
    token = new_token(farm, "dev", "admin")
    cookie = sign_in(farm, token)
    farm.cli("token", "revoke", "dev")
    assert reasons(token, cookie) == ["revoked"] * 3
    new_token(farm, "dev", "admin")
    assert reasons(token, cookie) == ["unknown"] * 3
    token, cookie = short_lived(farm, "brief", "admin", lambda token: sign_in(farm, token))
    wait_until(lambda: who(farm, token) == 401, "the token to expire")
    assert reasons(token, cookie) == ["expired"] * 3


def test_no_token_is_made_for_another_data_directory_unawares(farm):
    create = ("token", "create", "--role", "user")
    unset = {"GRINDER_DATA": "", "XDG_DATA_HOME": str(farm.directory)}
    default = farm.directory / "grinder"
    assert f"no coordinator has used {default}" in farm.cli(*create, "a", env=unset, expect=2).stderr
    assert not default.exists()
    assert f"no coordinator has used {default}" in farm.cli(*create, "a", "--data", default).stderr
    assert f"the tokens of {default}" in farm.cli(*create, "b", env=unset).stderr
    assert farm.cli(*create, "c", "--data", default).stderr == ""


def short_lived(farm, name, role, use):
    """use(token) raises if the token has ended, and is then given one that lives longer."""
    for seconds in (1, 4, 16, 64):
        token = new_token(farm, f"{name}-{seconds}", role, expires_in=seconds)
        with contextlib.suppress(Exception):
            return token, use(token)
    raise AssertionError("no token lived long enough to be used")


def test_an_expired_token_ends_with_its_sessions(shared_farm):
    token, cookie = short_lived(shared_farm, "brief", "viewer", lambda token: sign_in(shared_farm, token))
    wait_until(lambda: who(shared_farm, token) == 401, "the token to expire")
    assert "expired" in ask(shared_farm.url, token, "GET", "/api/v1/grinds").json["detail"]
    assert who(shared_farm, None, cookie) == 401


def test_an_expired_token_ends_its_agents_connection(shared_farm):
    with contextlib.ExitStack() as stack:

        def join(token):
            agent = stack.enter_context(scripted(shared_farm, token))
            agent.join("lapsing")
            return agent

        token, agent = short_lived(shared_farm, "lapsing", "agent", join)
        wait_until(lambda: who(shared_farm, token) == 401, "the token to expire")
        shared_farm.submit(["true"], runs=1, on="lapsing", queue=True)
        message = json.loads(agent.call(agent.socket.recv()))
        assert message["type"] == "refused" and "expired" in message["reason"], message


def test_revoking_an_agents_token_puts_it_out_and_its_run_moves(shared_farm, gate, tmp_path):
    (tmp_path / "token").write_text(new_token(shared_farm, "leaked", "agent"))
    words = agent_command(shared_farm, "outcast", "--token-file", tmp_path / "token", "--label", "moving")
    outcast = shared_farm.daemon("outcast", *words)
    grind = shared_farm.submit(gate.command, runs=1, on="moving", queue=True, agent_wait=1)
    gate.wait_for(1)
    shared_farm.http("DELETE", "/api/v1/tokens/leaked")
    assert outcast.wait(PATIENCE) == 3
    assert "revoked" in output_of(shared_farm, "outcast")
    gate.open()
    shared_farm.agent("heir", "moving")
    assert counts(shared_farm.finish(grind)["by_agent"])["heir"] == (0, 1)


def test_replacing_a_token_file_ends_the_old_token(farm):
    farm.serve()
    old, cookie, old_agents = farm.token, sign_in(farm, farm.token), file_token(farm, "agent")
    stop(farm.server)
    (farm.data / "admin.token").unlink()
    (farm.data / "agent.token").write_bytes(b"\xef\xbb\xbfchosen-by-the-owner\r\n")
    farm.serve()
    assert who(farm, farm.token) == ("admin", "admin")
    assert who(farm, old) == who(farm, None, cookie) == who(farm, old_agents) == 401
    with scripted(farm, "chosen-by-the-owner") as agent:
        agent.join("a")


def test_a_coordinator_whose_admin_token_is_revoked_says_how_to_get_one(farm):
    farm.serve()
    other = new_token(farm, "other", "admin")
    farm.cli("token", "revoke", "admin", env={"GRINDER_TOKEN": other})
    stop(farm.server)
    farm.serve()
    wait_until(lambda: "revoked: to get a new one, delete it and restart" in output_of(farm, "serve"))
    stop(farm.server)
    (farm.data / "admin.token").unlink()
    farm.serve()
    assert who(farm, farm.token) == ("admin", "admin")


def test_a_token_in_a_url_is_not_taken(shared_farm):
    for name in ("token", "access_token"):
        assert ask(shared_farm.url, None, "GET", f"/api/json?{name}={shared_farm.token}").status == 401


def test_no_token_is_in_a_log_a_command_line_or_a_tests_environment(farm, gate):
    farm.env["SPDLOG_LEVEL"] = "trace"
    farm.serve()
    tokens = [farm.token, new_token(farm, "of-a", "agent"), file_token(farm, "agent"), "f" * 64]
    assert who(farm, tokens[3]) == 401
    sign_in(farm, farm.token)
    agent = farm.daemon("a", *agent_command(farm, "a"), env={"GRINDER_TOKEN": tokens[1], "COPY": f"x{tokens[1]}"})
    farm.wait_for_agent("a", "online")
    commands = [farm.start("run", *where, "-n", "1", "--", *gate.command) for where in ([], ["--local"])]
    held = gate.wait_for(2)

    def family(pid):
        children = [path.read_text().split() for path in Path(f"/proc/{pid}/task").glob("*/children")]
        return [pid] + [member for group in children for child in group for member in family(int(child))]

    pids = [pid for process in (farm.server, agent, *commands) for pid in family(process.pid)]
    assert {run.pid for run in held} <= set(pids)
    seen = {f"cmdline of {pid}": Path(f"/proc/{pid}/cmdline").read_bytes() for pid in pids}
    seen |= {f"environ of {run.agent}'s test": Path(f"/proc/{run.pid}/environ").read_bytes() for run in held}
    assert tokens[1].encode() not in Path(f"/proc/{agent.pid}/environ").read_bytes()
    gate.open()
    seen |= {f"output of {command.pid}": b"".join(command.communicate(timeout=PATIENCE)) for command in commands}
    seen |= {name: output_of(farm, name).encode() for name in ("serve", "a")}
    assert [place for place, content in seen.items() if any(token.encode() in content for token in tokens)] == []
