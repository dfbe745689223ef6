"""Callers with tokens of their own, and requests that reach the server exactly as written."""

import hashlib
import http.client
import io
import json
import socket
import tarfile
import urllib.parse

from farm import BIN, PATIENCE, Reply
from scripted_agent import ScriptedAgent

UPGRADE = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "AAAAAAAAAAAAAAAAAAAAAA==",
}
JSON = {"Content-Type": "application/json"}
QUEUED = {"command": ["true"], "runs": 1, "on": "nowhere", "queue": True}


def ask(url, token, method, path, body=None, headers=None, tls=None):
    """Follows no redirect, and adds no header that the server judges."""
    address = urllib.parse.urlsplit(url).netloc
    if tls:
        connection = http.client.HTTPSConnection(address, timeout=PATIENCE, context=tls)
    else:
        connection = http.client.HTTPConnection(address, timeout=PATIENCE)
    data = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
    try:
        connection.request(
            method, path, data, ({"Authorization": f"Bearer {token}"} if token else {}) | (headers or {})
        )
        return Reply(connection.getresponse())
    finally:
        connection.close()


def dial(farm, text=""):
    """A bare connection that has sent this much."""
    address = urllib.parse.urlsplit(farm.url)
    connection = socket.create_connection((address.hostname, address.port), PATIENCE)
    connection.sendall(text.encode())
    return connection


def head(token, request, *headers):
    lines = [f"{request} HTTP/1.1", "Host: localhost", *([f"Authorization: Bearer {token}"] if token else []), *headers]
    return "\r\n".join(lines) + "\r\n\r\n"


def reply_on(connection):
    response = http.client.HTTPResponse(connection)
    response.begin()
    return Reply(response)


def refusal(reply):
    return reply.status, reply.json["detail"]


def file_token(farm, name):
    return (farm.data / f"{name}.token").read_text().strip()


def new_token(farm, name, role, **fields):
    return farm.api("POST", "/tokens", {"name": name, "role": role} | fields, expect=201)["token"]


def sign_in(farm, token, headers=None):
    reply = ask(farm.url, None, "POST", "/api/v1/session", {"token": token}, headers)
    return {"Cookie": reply.headers["Set-Cookie"].split(";")[0]}


def who(farm, token, headers=None):
    reply = ask(farm.url, token, "GET", "/api/v1/session", headers=headers)
    return (reply.json["name"], reply.json["role"]) if reply.status == 200 else reply.status


def scripted(farm, token):
    agent = ScriptedAgent(farm)
    agent.headers = {"Authorization": f"Bearer {token}"}
    return agent


def agent_command(farm, name, *arguments):
    """For an agent that needs another server, token or work directory than Farm.agent gives."""
    defaults = {"--server": farm.url, "--work": farm.directory / f"work-{name}"}
    words = [word for option in defaults.items() if option[0] not in arguments for word in option]
    return [BIN / "grinder-agent", "--name", name, "--no-auto-labels", *words, *arguments]


def output_of(farm, name):
    return (farm.directory / f"{name}.log").read_text(errors="replace")


def serve_with(farm, settings, *arguments):
    (farm.directory / "grinder.toml").write_text(settings)
    return farm.serve("--config", farm.directory / "grinder.toml", *arguments)


def stop(process):
    process.terminate()
    assert process.wait(PATIENCE) == 0


def archive_of(content):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        entry = tarfile.TarInfo("shipped")
        entry.size = len(content)
        archive.addfile(entry, io.BytesIO(content))
    return packed.getvalue()


def upload(farm, content):
    """Stores an archive with one file, `shipped`, and gives its hash."""
    archive = archive_of(content)
    digest = hashlib.sha256(archive).hexdigest()
    assert farm.http("PUT", f"/api/v1/blobs/{digest}", archive).status == 204
    return digest


def files_below(directory):
    return {str(path.relative_to(directory)): path.read_bytes() for path in directory.rglob("*") if path.is_file()}


def kept_files(farm, grind, run=1):
    destination = farm.directory / f"kept-{grind['id']}-{run}"
    farm.cli("fetch", grind["id"], run, "-o", destination)
    return files_below(destination)


def read(farm, path):
    """Links in the answer do not depend on the coordinator's port."""
    return farm.http("GET", "/api/v1" + path, headers={"Host": "localhost:7420"})


def replies_about(farm, grind):
    """{path: reply} of all that is stored of a grind."""
    base = f"/grinds/{grind['id']}"
    paths = [base, f"{base}/strip"]
    for kind, key, parts in (
        ("runs", "run", ("", "/log", "/files", "/replay")),
        ("attempts", "id", ("/log",)),
        ("setups", "id", ("/log",)),
    ):
        paths.append(f"{base}/{kind}?limit=1000")
        paths += [f"{base}/{kind}/{row[key]}{part}" for row in farm.rows(grind, kind) for part in parts]
    replies = {path: read(farm, path) for path in paths}
    assert {path: reply.body for path, reply in replies.items() if reply.status not in (200, 404)} == {}
    return {path: reply for path, reply in replies.items() if reply.status == 200}


def as_recorded(reply):
    kind = reply.headers.get_content_type()
    if kind == "application/json":
        return reply.json
    return reply.body.decode() if kind == "text/plain" else "sha256:" + hashlib.sha256(reply.body).hexdigest()
