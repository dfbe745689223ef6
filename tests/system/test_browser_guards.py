"""What a browser may be made to send: foreign hosts and origins, and altered cookies."""

from access import (
    JSON,
    QUEUED,
    UPGRADE,
    ask,
    file_token,
    new_token,
    sign_in,
    who,
)


def test_only_the_coordinators_own_names_are_answered(farm):
    farm.serve("--anonymous-read", "--host", "CI.example.org")

    def status(host, path="/api/v1/grinds"):
        return ask(farm.url, None, "GET", path, headers={"Host": host}).status

    own = ("localhost:7420", "127.0.0.1", "[::1]:7420", "ci.example.org", "CI.Example.org:443")
    foreign = ("rebound.example.org", "localhost.example.org", "127.0.0.1.example.org", "ci.example.org.example.net")
    assert {status(host) for host in own} == {200}
    assert {status(host, path) for host in foreign for path in ("/api/v1/grinds", "/", "/metrics")} == {421}
    assert status(foreign[0], "/healthz") == 200


def test_another_sites_page_can_neither_write_nor_connect_nor_read(shared_farm):
    cookie = sign_in(shared_farm, shared_farm.token)
    for origin in ("http://other.example.org", shared_farm.url + "0", shared_farm.url + ".example.org", "null"):
        page = {"Origin": origin} | JSON
        assert ask(shared_farm.url, shared_farm.token, "POST", "/api/v1/grinds", QUEUED, page).status == 403
        assert ask(shared_farm.url, None, "POST", "/api/v1/grinds", QUEUED, page | cookie).status == 403
        assert ask(shared_farm.url, None, "DELETE", "/api/v1/session", None, page | cookie).status == 403
        connecting = ask(
            shared_farm.url, file_token(shared_farm, "agent"), "GET", "/api/v1/agent/connect", None, page | UPGRADE
        )
        assert connecting.status == 403
        for method in ("GET", "OPTIONS"):
            reply = ask(shared_farm.url, None, method, "/api/v1/grinds", None, page | cookie)
            assert [name for name in reply.headers if name.lower().startswith("access-control")] == []


def test_a_cookie_has_its_tokens_role_and_cannot_be_altered(shared_farm):
    cookie = sign_in(shared_farm, new_token(shared_farm, "onlooker", "viewer"))
    assert (
        ask(shared_farm.url, None, "POST", "/api/v1/grinds", QUEUED, cookie | JSON | {"Origin": shared_farm.url}).status
        == 403
    )
    name, value = cookie["Cookie"].split("=")
    expires, whose, signature = value.split(".")
    admins = sign_in(shared_farm, shared_farm.token)["Cookie"].split(".")[1]
    for parts in ((expires + "0", whose, signature), (expires, admins, signature), (expires, whose, ""), ("", "", "")):
        assert who(shared_farm, None, {"Cookie": f"{name}={'.'.join(parts)}"}) == 401
    assert who(shared_farm, value) == 401
