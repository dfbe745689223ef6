"""TLS with a private authority, served by the coordinator or by nginx, and listening beyond loopback."""

import os
import random
import re
import shutil
import socket
import ssl
import subprocess

import pytest
from access import agent_command, ask, kept_files, output_of
from farm import BIN, PATIENCE, ROOT, sh, wait_until
from targets import ended, script

NGINX = shutil.which("nginx", path=os.environ["PATH"] + ":/usr/sbin")


@pytest.fixture(scope="module")
def pems(tmp_path_factory):
    """A directory with two authorities, and two servers' certificates that the first has signed."""
    directory = tmp_path_factory.mktemp("pems")
    authority = "-addext keyUsage=keyCertSign"
    signed = "-CA ca.pem -CAkey ca.key -addext basicConstraints=CA:FALSE -addext subjectAltName="
    for name, options in {
        "ca": authority,
        "other-ca": authority,
        "server": signed + "DNS:localhost,IP:127.0.0.1,IP:192.0.2.1",
        "misnamed": signed + "DNS:ci.example.org",
    }.items():
        key = f"-newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -keyout {name}.key"
        command = f"openssl req -x509 -days 2 -subj /CN={name} -out {name}.pem {key} {options}"
        subprocess.run(command.split(), cwd=directory, check=True, capture_output=True)
    return directory


def tls_options(pems, name="server"):
    return ["--tls-cert", pems / f"{name}.pem", "--tls-key", pems / f"{name}.key"]


def serve_tls(farm, pems, name="server"):
    """Gives the https URL. The harness itself goes on by the port for local commands."""
    farm.serve(*tls_options(pems, name))
    public, farm.url = farm.url, (farm.data / "local.url").read_text().strip()
    assert public.startswith("https://")
    return public


def serve_behind_nginx(farm, pems):
    """With the configuration in the docs, given this test's ports and files."""
    farm.serve("--host", "ci.example.org")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    (site,) = re.findall(r"```nginx\n(.*?)```", (ROOT / "docs/security.md").read_text(), re.DOTALL)
    for documented, ours in {
        "listen 443": f"listen {address}",
        "/etc/grinder": pems,
        "http://127.0.0.1:7420": farm.url,
    }.items():
        assert documented in site
        site = site.replace(documented, str(ours))
    scratch = "".join(f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    process = "daemon off; master_process off; pid nginx.pid; error_log stderr; events {}"
    (farm.directory / "nginx.conf").write_text(f"{process} http {{ access_log off; {scratch}\n{site} }}")
    nginx = farm.daemon("nginx", NGINX, "-p", farm.directory, "-c", "nginx.conf", "-e", "stderr")
    wait_until(lambda: (farm.directory / "nginx.pid").exists() or nginx.poll() is not None, "nginx")
    assert nginx.poll() is None, output_of(farm, "nginx")
    return f"https://{address}"


def start_agent(farm, name, server, *arguments):
    token_file = farm.data / "agent.token"
    return farm.daemon(name, *agent_command(farm, name, "--server", server, "--token-file", token_file, *arguments))


def curl(*arguments, before=()):
    command = [*before, "curl", "--silent", "--show-error", "--noproxy", "*", *arguments]
    return subprocess.run([str(word) for word in command], capture_output=True, text=True, timeout=PATIENCE)


@pytest.mark.parametrize("serve", [serve_tls, serve_behind_nginx], ids=["itself", "nginx"])
def test_a_whole_grind_goes_over_tls(farm, pems, serve):
    public = serve(farm, pems).replace("127.0.0.1", "localhost")
    farm.env |= {"GRINDER_SERVER": public, "GRINDER_CA_FILE": str(pems / "ca.pem")}
    start_agent(farm, "a", public)
    farm.wait_for_agent("a", "online")
    large = random.Random(1).randbytes(6 << 20)
    (farm.cwd / "large").write_bytes(large)
    loud = 'head -c 5000000 large; cp large "$GRINDER_OUT"; exit 1'
    grind = farm.grind("-n", 1, "--ship", ".", "--", *sh(loud), expect=1)
    assert grind["url"].startswith(public + "/")
    assert farm.log(grind, 1) == large[:5_000_000]
    assert kept_files(farm, grind) == {"out/large": large}
    assert farm.json("backup", farm.directory / "backup")["bytes"] > 2 * len(large)

    assert '"online"' in curl("--cacert", pems / "ca.pem", "-u", f":{farm.token}", public + "/api/v1/agents").stdout
    tls = ssl.create_default_context(cafile=pems / "ca.pem")
    page = {"Host": "ci.example.org", "Origin": "https://ci.example.org", "Content-Type": "application/json"}
    cookie = ask(public, None, "POST", "/api/v1/session", {"token": farm.token}, page, tls).headers["Set-Cookie"]
    assert "Secure" in cookie.split("; ")
    page["Cookie"] = cookie.split(";")[0]
    reply = ask(public, None, "POST", "/api/v1/grinds", {"command": ["true"], "runs": 1}, page, tls)
    assert (reply.status, reply.headers["Location"]) == (201, "https://ci.example.org/api/v1/grinds/2")


@pytest.mark.parametrize(
    ("certificate", "host", "authority", "agent_says", "command_says"),
    [
        ("server", "127.0.0.1", "other-ca", "unable to get local issuer", "unable to get local issuer"),
        ("server", "127.0.0.1", None, "certificate (--ca-file names", "certificate (--ca-file names"),
        ("misnamed", "localhost", "ca", "hostname mismatch", "subject name matches"),
        ("misnamed", "127.0.0.1", "ca", "IP address mismatch", "subject name matches"),
    ],
    ids=["wrong authority", "system's authorities", "wrong name", "wrong address"],
)
def test_a_certificate_that_does_not_verify_is_refused(
    farm, pems, certificate, host, authority, agent_says, command_says
):
    public = serve_tls(farm, pems, certificate).replace("127.0.0.1", host)
    trust = ["--ca-file", pems / f"{authority}.pem"] if authority else []
    start_agent(farm, "a", public, *trust)
    assert command_says in farm.cli("list", "--server", public, *trust, expect=3).stderr
    wait_until(lambda: "its certificate is refused" in output_of(farm, "a"), "the agent's complaint")
    assert agent_says in output_of(farm, "a")
    assert farm.api("GET", "/agents")["items"] == []


def test_the_jenkins_script_trusts_the_authority_that_it_is_given(farm, pems):
    public = serve_tls(farm, pems)
    farm.agent("a")
    farm.api("PUT", "/targets/quick", {"spec": {"command": ["true"], "runs": 1}}, expect=201)
    assert "GRINDER_CA_FILE names who" in ended(script(farm, "quick", GRINDER_SERVER=public), 3)
    ended(script(farm, "quick", GRINDER_SERVER=public, GRINDER_CA_FILE=pems / "ca.pem"), 0)


def test_local_commands_work_beside_tls_and_plain_http_gets_nothing(farm, pems):
    public = serve_tls(farm, pems, "misnamed")
    grind = farm.grind("--local", "-n", 2, "--", "true")
    assert farm.now(grind)["verdict"] == "passed"
    assert ask(farm.url, None, "GET", "/api/v1/grinds").status == 401
    plain = curl(public.replace("https", "http") + "/healthz")
    assert (plain.returncode != 0, plain.stdout) == (True, "")


@pytest.mark.parametrize(
    ("certificate", "key", "problem"),
    [
        ("server.pem", None, "both --tls-cert and --tls-key"),
        ("server.pem", "misnamed.key", "--tls-key:"),
        ("server.key", "server.key", "--tls-cert:"),
        ("absent.pem", "server.key", "absent.pem"),
    ],
)
def test_an_unusable_certificate_is_refused_before_the_data_is_touched(farm, pems, certificate, key, problem):
    options = ["--tls-cert", pems / certificate, *(["--tls-key", pems / key] if key else [])]
    assert problem in farm.cli("serve", "--data", farm.data, "--listen", "127.0.0.1:0", *options, expect=2).stderr
    assert not farm.data.exists()


def test_chromium_loads_the_dashboard_once_it_trusts_the_authority(farm, pems, tmp_path):
    public = serve_tls(farm, pems)
    store = tmp_path / "home/.pki/nssdb"
    store.mkdir(parents=True)
    subprocess.run(["certutil", "-d", f"sql:{store}", "-N", "--empty-password"], check=True)
    subprocess.run(["certutil", "-d", f"sql:{store}", "-A", "-n", "ca", "-t", "C,,", "-i", pems / "ca.pem"], check=True)
    offline = ["--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
    words = ["chromium", "--headless", "--no-sandbox", "--disable-gpu", *offline, "--dump-dom", public]
    browser = farm.spawn(*words, env={"HOME": str(tmp_path / "home")}, stdout=subprocess.PIPE, text=True)
    assert "/assets/" in browser.communicate(timeout=PATIENCE)[0]


def in_own_network(farm, *options):
    """`grinder serve` in a namespace whose only interface has an address that is not loopback's."""
    if subprocess.run(["unshare", "-rn", "true"], capture_output=True).returncode != 0:
        pytest.skip("this machine allows no network namespace")
    script = 'PATH=$PATH:/usr/sbin; ip link set lo up && ip address add 192.0.2.1/32 dev lo && exec "$@"'
    return farm.daemon("serve", "unshare", "-rn", *sh(script, BIN / "grinder", "serve", "--data", farm.data, *options))


@pytest.mark.parametrize("listen", ["0.0.0.0:7420", "192.0.2.1:7420", "[::]:7420"])
def test_beyond_loopback_plain_http_is_refused(farm, listen):
    assert in_own_network(farm, "--listen", listen).wait(PATIENCE) == 2
    assert "--allow-plain-http" in output_of(farm, "serve")


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_beyond_loopback_the_flag_or_tls_will_do(farm, pems, scheme):
    options = tls_options(pems) if scheme == "https" else ["--allow-plain-http"]
    server = in_own_network(farm, "--listen", "0.0.0.0:7420", *options)
    wait_until(lambda: (farm.data / "url").exists() or server.poll() is not None, "the coordinator")
    inside = ["nsenter", "--target", server.pid, "--user", "--net", "--preserve-credentials"]
    assert '"ok"' in curl("--cacert", pems / "ca.pem", f"{scheme}://192.0.2.1:7420/healthz", before=inside).stdout
    assert ("in the clear" in output_of(farm, "serve")) == (scheme == "http")


def test_the_servers_own_certificate_serves_as_the_authority_for_both_programs(farm, pems):
    public = serve_tls(farm, pems)
    farm.env |= {"GRINDER_SERVER": public, "GRINDER_CA_FILE": str(pems / "server.pem")}
    start_agent(farm, "a", public)
    farm.wait_for_agent("a", "online")
    assert farm.grind("-n1", "--", "true")["verdict"] == "passed"


def test_tls_goes_through_a_proxy(farm, pems):
    public = serve_tls(farm, pems)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    (farm.directory / "proxy.conf").write_text(f"Port {port}\nListen 127.0.0.1\n")
    farm.daemon("proxy", "tinyproxy", "-d", "-c", farm.directory / "proxy.conf")
    start_agent(farm, "a", public, "--ca-file", pems / "ca.pem", "--proxy", f"http://127.0.0.1:{port}")
    farm.wait_for_agent("a", "online")
    assert f"CONNECT {public.removeprefix('https://')} " in output_of(farm, "proxy")
