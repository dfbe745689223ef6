"""Saved targets, tokens and Jenkins' routes, for the tests that share a farm."""

import contextlib
import http.client
import http.server
import itertools
import json
import subprocess
import urllib.parse

from farm import PATIENCE, ROOT, Reply
from trees import git

serials = itertools.count(1)


def save(farm, spec, parameters=None, name=None, **definition):
    """Gives the target's name, which is new unless one is given."""
    name = name or f"target-{next(serials)}"
    reply = farm.http("PUT", f"/api/v1/targets/{name}", {"spec": spec, "parameters": parameters or {}} | definition)
    assert reply.status in (200, 201), reply.body
    return name


def new_token(farm, role):
    return farm.api("POST", "/tokens", {"name": f"{role}-{next(serials)}", "role": role}, expect=201)["token"]


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


def start(farm, target, **parameters):
    return farm.api("POST", "/grinds", {"target": target, "parameters": parameters}, expect=201)


def preview(farm, target, **parameters):
    return farm.api("POST", "/grinds?dry_run=true", {"target": target, "parameters": parameters})


def again(farm, grind, **changes):
    return farm.finish(farm.api("POST", f"/grinds/{grind['id']}/rerun", changes, expect=201))


def newest(farm):
    """The number of the last grind, or 0."""
    return max((grind["id"] for grind in farm.api("GET", "/grinds?limit=1")["items"]), default=0)


def request(farm, method, path, body=None, headers=None):
    """As Farm.http, but it follows no redirect, and text is sent as a form."""
    kind = "application/x-www-form-urlencoded" if isinstance(body, str) else "application/json"
    data = body if isinstance(body, str | bytes | None) else json.dumps(body)
    address = urllib.parse.urlsplit(farm.url).netloc
    with contextlib.closing(http.client.HTTPConnection(address, timeout=PATIENCE)) as connection:
        connection.request(method, path, data, bearer(farm.token) | {"Content-Type": kind} | (headers or {}))
        return Reply(connection.getresponse())


def commit(directory, branch):
    """Commits all that is in the directory to this branch, making the repository if need be."""
    for words in (["init", "-q"], ["checkout", "-qB", branch], ["add", "."], ["commit", "-qm", branch]):
        git(directory, *words)


def script(farm, *arguments, **variables):
    environment = {"GRIND_REPORT": "junit.xml", "BUILD_TAG": "", "no_proxy": "127.0.0.1"} | variables
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True, "start_new_session": True}
    return farm.spawn(ROOT / "deploy/jenkins/grind.sh", *arguments, env=environment, **options)


def ended(process, code):
    text = process.communicate(timeout=PATIENCE)[0]
    assert process.returncode == code, text
    return text
