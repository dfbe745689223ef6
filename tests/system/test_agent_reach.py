"""An agent's token reaches only its own name, runs and files."""

import hashlib
import json

import pytest
from access import (
    archive_of,
    ask,
    file_token,
    new_token,
    scripted,
    upload,
)
from farm import counts
from scripted_agent import hello


def test_an_agents_token_reaches_only_its_own_runs_and_their_files(shared_farm):
    tokens = {name: new_token(shared_farm, f"of-{name}", "agent", agent=name) for name in ("left", "right")}
    blobs = {name: upload(shared_farm, name.encode()) for name in tokens}
    loose = archive_of(b"kept")
    put_loose = ("PUT", "/blobs/" + hashlib.sha256(loose).hexdigest(), loose)

    def status(method, path, body=None):
        return ask(shared_farm.url, tokens["left"], method, "/api/v1" + path, body).status

    with scripted(shared_farm, tokens["left"]) as left, scripted(shared_farm, tokens["right"]) as right:
        left.join("left")
        right.join("right")
        theirs = shared_farm.submit(["true"], runs=1, on="right", ship="sha256:" + blobs["right"])
        their_ticket = right.take()
        assert (status("GET", "/blobs/" + blobs["left"]), status(*put_loose)) == (403, 403)

        mine = shared_farm.submit(["true"], runs=1, on="left", ship="sha256:" + blobs["left"])
        my_ticket = left.take()
        assert (status("GET", "/blobs/" + blobs["left"]), status(*put_loose)) == (200, 204)
        assert [status(method, "/blobs/" + blobs["right"]) for method in ("GET", "HEAD")] == [403, 403]
        offers = [ticket | {"signature": "s", "bytes": 1} for ticket in (my_ticket, their_ticket)]
        assert [status("POST", "/agent/files", offer) for offer in offers] == [200, 403]
        assert status("POST", f"/grinds/{theirs['id']}/candidate", {"value": "1"}) == 403

        left.report(my_ticket, "pass")
        right.report(their_ticket, "pass")
        assert status("GET", "/blobs/" + blobs["left"]) == 403
        assert [status("GET", f"/grinds/{grind['id']}/runs/1/replay") for grind in (mine, theirs)] == [200, 403]
        assert [status("GET", "/blobs/" + blobs[name]) for name in ("left", "right")] == [200, 403]


@pytest.mark.parametrize("when", ["held", "finished"])
def test_an_agent_cannot_report_anothers_run(shared_farm, when):
    tokens = [new_token(shared_farm, f"{role}-{when}", "agent") for role in ("owner", "meddler")]
    with scripted(shared_farm, tokens[0]) as owner, scripted(shared_farm, tokens[1]) as meddler:
        owner.join(f"owner-{when}")
        meddler.join(f"meddler-{when}")
        grind = shared_farm.submit(["true"], runs=1, on=f"owner-{when}")
        ticket = owner.take()
        if when == "held":
            meddler.report(ticket, "fail")
        owner.report(ticket, "pass")
        if when == "finished":
            for serial in range(3):
                meddler.report(ticket | {"serial": serial}, "fail")
    grind = shared_farm.finish(grind)
    assert counts(grind["by_agent"]) == {f"owner-{when}": (0, 1)}
    assert (grind["verdict"], shared_farm.rows(grind, "attempts")) == ("passed", [])


def test_an_agent_cannot_take_the_place_of_anothers_late_failure(shared_farm):
    tokens = [new_token(shared_farm, name, "agent") for name in ("absentee", "stand-in")]
    with scripted(shared_farm, tokens[0]) as absentee:
        absentee.join("", machine={"name": "absentee", "labels": ["pair"]})
        grind = shared_farm.submit(["true"], runs=1, on="pair", agent_wait=0.1)
        ticket = absentee.take()
    with scripted(shared_farm, tokens[1]) as stand_in:
        stand_in.join("", machine={"name": "stand-in", "labels": ["pair"]})
        stand_in.report(stand_in.take(), "pass")
        stand_in.report(ticket, "pass")
    with scripted(shared_farm, tokens[0]) as absentee:
        absentee.join("absentee", held=[ticket])
        absentee.report(ticket, "fail")
    late = [(row["agent"], row["outcome"]) for row in shared_farm.rows(grind, "attempts") if row["kind"] == "late"]
    assert (shared_farm.finish(grind)["verdict"], late) == ("flaky", [("absentee", "fail")])


BINDINGS = {
    "another name": ("bound", hello("elsewhere"), "for the name mine alone"),
    "another name, privately": ("bound", hello("elsewhere", private_key="key"), "for the name mine alone"),
    "the bound name": ("shared", hello("mine"), "bound to another token"),
    "the bound name as a label": ("shared", hello("", machine={"name": "x", "labels": ["mine"]}), "bound to another"),
    "the bound name as an alias": ("shared", hello("", machine={"name": "y", "aliases": ["mine"]}), "bound to another"),
}


@pytest.fixture(scope="module")
def bound_token(shared_farm):
    return new_token(shared_farm, "bound", "agent", agent="mine")


@pytest.mark.parametrize("case", BINDINGS)
def test_a_bound_name_and_its_token_go_only_together(shared_farm, bound_token, case):
    kind, message, reason = BINDINGS[case]
    with scripted(shared_farm, bound_token if kind == "bound" else file_token(shared_farm, "agent")) as agent:
        agent.send(message)
        answer = json.loads(agent.call(agent.socket.recv()))
    assert answer["type"] == "refused" and reason in answer["reason"], answer
