"""What receivers on loopback are told, and when."""

import hashlib
import hmac
import json
import socket
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import urlsplit

import pytest
from access import output_of, serve_with, stop
from ci_builds import record
from farm import sh, wait_until


class Delivery(NamedTuple):
    path: str
    headers: dict
    body: bytes
    status: int
    at: float

    @property
    def json(self):
        return json.loads(self.body)

    def is_signed_with(self, secret):
        return (
            self.headers["X-Grinder-Signature"] == "sha256=" + hmac.new(secret, self.body, hashlib.sha256).hexdigest()
        )


class Receiver(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.status = 200
        self.deliveries = []

    def wait_for(self, count, path="/", status=200):
        def found():
            matching = [it for it in self.deliveries if (it.path, it.status) == (path, status)]
            return len(matching) >= count and matching

        return wait_until(found, f"{count} webhooks")


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body, status = self.rfile.read(int(self.headers["Content-Length"])), self.server.status
        self.server.deliveries.append(Delivery(self.path, self.headers, body, status, time.monotonic()))
        self.send_response(status)
        self.send_header("Content-Length", "0")
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def receiver():
    with Receiver() as server:
        threading.Thread(target=server.serve_forever, args=(0.05,)).start()
        yield server
        server.shutdown()


def hook(url, more=""):
    return f'[[webhooks]]\nurl = "{url}"\n{more}\n'


def flake(farm, name):
    record(farm, {name: "retry"})


def test_ends_and_new_flakes_are_told_signed_though_another_receiver_hangs(farm, receiver):
    (farm.directory / "secret").write_text("hush\n")
    with socket.create_server(("127.0.0.1", 0)) as silent:
        only_flakes = hook(receiver.url + "/flakes", 'events = ["new_flake"]\nsecret_file = "secret"')
        serve_with(farm, hook(f"http://127.0.0.1:{silent.getsockname()[1]}/") + hook(receiver.url + "/") + only_flakes)
        farm.agent("a")
        grind = farm.finish(farm.submit(sh("[ $GRINDER_RUN != 2 ]"), runs=4, name="<!channel> @here"))
        flake(farm, "pays [a b]")
        record(farm, {"pays [a b]": "retry"}, commit="c2")
        flake(farm, "last")
        ended, found, last = receiver.wait_for(3)
        told = receiver.wait_for(2, "/flakes")
        page = urlsplit(found.json["url"])
        assert farm.http("GET", f"{page.path}?{page.query}").status == 200
        assert farm.api("GET", f"/projects/history?{page.query}")["flake"]
        stop(farm.server)

    assert (ended.json["event"], ended.json["grind"]["verdict"]) == ("grind_ended", "flaky")
    assert ended.json["url"] == f"{farm.url}/grinds/{grind['id']}" and ended.json["text"].endswith(ended.json["url"])
    assert (
        "1 of 4" in ended.json["text"] and "<!channel>" not in ended.json["text"] and "@here" not in ended.json["text"]
    )
    assert ended.is_signed_with((farm.data / "webhook.secret").read_bytes().strip())
    assert (ended.headers["X-Grinder-Event"], ended.headers["X-Grinder-Delivery"]) == ("grind_ended", "1")
    assert found.json["text"].startswith("New flake in shop: Shop.pays [a b] passed only on a retry")
    assert [it.body for it in told] == [found.body, last.body] and told[0].is_signed_with(b"hush")


def test_a_hunt_is_told_once_and_its_steps_are_not(farm, receiver):
    serve_with(farm, hook(receiver.url + "/"))
    farm.agent("a")
    hunt = farm.json("hunt", "--", "false")
    flake(farm, "last")
    ended, last = receiver.wait_for(2)
    assert hunt["steps"] and (ended.json["event"], last.json["event"]) == ("hunt_ended", "new_flake")
    assert (ended.json["hunt"]["finding"], ended.json["url"]) == ("always_fails", f"{farm.url}/hunts/{hunt['id']}")
    assert hunt["summary"] in ended.json["text"]
    assert farm.http("GET", f"/hunts/{hunt['id']}").status == 200


def test_it_backs_off_and_misses_nothing_over_a_crash(farm, receiver):
    farm.serve()
    flake(farm, "before there was a webhook")
    stop(farm.server)
    settings = 'public_url = "https://grinder.example.org/"\n' + hook(receiver.url + "/T0PSECRET")
    receiver.status = 503
    serve_with(farm, settings)
    flake(farm, "one")
    flake(farm, "two")
    first, second, third, *_ = receiver.wait_for(3, "/T0PSECRET", 503)
    assert first.body == second.body == third.body
    assert second.at - first.at >= 1 and third.at - second.at >= 2
    farm.server.kill()
    farm.server.wait()
    receiver.status = 200
    serve_with(farm, settings)
    told = receiver.wait_for(2, "/T0PSECRET")
    assert [it.json["flake"]["case"] for it in told] == ["Shop.one", "Shop.two"]
    assert told[0].json["url"] == "https://grinder.example.org/history?project=shop&case=Shop.one"
    assert "it answered 503" in output_of(farm, "serve") and "T0PSECRET" not in output_of(farm, "serve")


@pytest.mark.parametrize(
    ("settings", "problem"),
    [
        (hook("file:///tmp/x"), "starts with http:// or https://"),
        (hook("http://127.0.0.1/", 'events = ["ended"]'), "expected some of grind_ended"),
        (hook("http://127.0.0.1/", 'secret_file = "absent"'), "absent is empty, or cannot be read"),
        (2 * hook("http://127.0.0.1/"), "two webhooks have the same"),
    ],
)
def test_a_bad_webhook_is_refused_at_the_start(farm, settings, problem):
    (farm.cwd / "grinder.toml").write_text(settings)
    assert problem in farm.cli("serve", "--config", "grinder.toml", "--listen", "127.0.0.1:0", expect=2).stderr
