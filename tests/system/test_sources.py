"""Repositories, downloads and trees as users have them: private, partial, damaged, silent, or with files in Git LFS."""

import base64
import contextlib
import hashlib
import http.server
import json
import os
import random
import socket
import subprocess
import threading

import pytest
from access import output_of, serve_with, stop
from farm import PATIENCE, sh, wait_until
from grinds import output
from sites import NO_PROXY
from trees import commit, entry, git, snapshot, tar, write_tree, zipped

LARGE = "a large file\n" * 1000


@pytest.fixture(scope="module")
def fleet(shared_farm):
    shared_farm.agent("a")
    return shared_farm


class Forge(http.server.ThreadingHTTPServer):
    """Serves the repositories in `root` through git's own backend, with their Git LFS objects and any plain files.

    A path that starts with /private needs the password. `seen` lists each request's path and headers.
    """

    PASSWORD = "Basic " + base64.b64encode(b"ci:s3cret").decode()

    class Handler(http.server.BaseHTTPRequestHandler):
        def answer(self, status, body=b"", headers=()):
            self.send_response(status)
            for name, value in [*headers, ("Content-Length", len(body))]:
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

        def do_GET(self):
            forge = self.server
            path, _, query = self.path.partition("?")
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            forge.seen.append((path, self.headers))
            if path.startswith("/private") and self.headers["Authorization"] != forge.PASSWORD:
                self.answer(401, headers=[("WWW-Authenticate", "Basic")])
            elif path in forge.redirects:
                self.answer(302, headers=[("Location", forge.redirects[path])])
            elif path.endswith("/info/lfs/objects/batch"):
                offers = forge.offers(path.removesuffix("/info/lfs/objects/batch"), json.loads(body))
                self.answer(200, offers, [("Content-Type", "application/vnd.git-lfs+json")])
            elif (forge.root / path[1:]).is_file():
                self.answer(200, (forge.root / path[1:]).read_bytes())
            else:
                self.ask_git(path, query, body)

        do_POST = do_GET

        def ask_git(self, path, query, body):
            env = {
                "GIT_PROJECT_ROOT": self.server.root,
                "GIT_HTTP_EXPORT_ALL": "1",
                "GIT_PROTOCOL": self.headers.get("Git-Protocol", ""),
                "HTTP_CONTENT_ENCODING": self.headers.get("Content-Encoding", ""),
                "CONTENT_TYPE": self.headers.get("Content-Type", ""),
                "REQUEST_METHOD": self.command,
                "PATH_INFO": path,
                "QUERY_STRING": query,
                "PATH": os.environ["PATH"],
            }
            reply = subprocess.run(["git", "http-backend"], input=body, env=env, capture_output=True).stdout
            head, _, content = reply.partition(b"\r\n\r\n")
            headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
            self.answer(int(headers.pop("Status", "200")[:3]), content, headers.items())

        def log_message(self, *_):
            pass

    def __init__(self, root):
        super().__init__(("127.0.0.1", 0), self.Handler)
        self.root, self.seen, self.redirects = root, [], {}
        self.url = self.storage = f"http://127.0.0.1:{self.server_port}"

    def offers(self, repository, request):
        for wanted in request["objects"]:
            oid = wanted["oid"]
            href = f"{self.storage}{repository}/.git/lfs/objects/{oid[:2]}/{oid[2:4]}/{oid}"
            wanted["actions"] = {"download": {"href": href, "header": {"X-Ticket": "for this file"}}}
        return json.dumps({"objects": request["objects"]}).encode()

    def paths_with_password(self):
        return {path for path, headers in self.seen if headers["Authorization"]}


@pytest.fixture
def forge(tmp_path):
    with Forge(tmp_path / "forge") as server:
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        yield server
        server.shutdown()


def refusal(farm, *options):
    return farm.cli("run", "-n1", *options, "--", "true", expect=2).stderr


def clone(source, destination, *options):
    git(destination.parent, "clone", *options, source, destination)
    return destination


def add_submodule(parent, address, name):
    git(parent, "submodule", "add", address, name)
    git(parent, "commit", "--message=add a submodule")


def with_large_file(repository):
    commit(repository, {".gitattributes": "*.bin filter=lfs diff=lfs merge=lfs -text\n"})
    git(repository, "lfs", "install", "--local")
    commit(repository, {"data/large.bin": LARGE})
    assert git(repository, "show", "HEAD:data/large.bin").startswith("version https://git-lfs")
    return repository


def test_a_server_that_never_answers_holds_up_nobody_else_nor_the_shutdown(farm, tmp_path):
    farm.env |= NO_PROXY
    farm.serve()
    farm.agent("a")
    commit(tmp_path / "sound", {"f": "sound"})
    with socket.create_server(("127.0.0.1", 0)) as silent, contextlib.ExitStack() as connections:
        silent.settimeout(PATIENCE)
        address = f"127.0.0.1:{silent.getsockname()[1]}"
        for number in range(4):
            for option in f"--git=git://{address}/{number}", f"--git=http://{address}/{number}":
                farm.start("run", option, "--", "true")
            farm.start("run", f"--download=jdk=http://{address}/{number}", "--", "true")
        for _ in range(12):
            connections.enter_context(silent.accept()[0])
        assert output(farm, "cat f", "--git", tmp_path / "sound") == "sound"
        farm.server.terminate()
        assert farm.server.wait(PATIENCE / 2) == 0


@pytest.mark.parametrize("option", ["--git=git://{}/r", "--git=http://{}/r", "--download=jdk=http://{}/r"])
def test_a_server_that_never_answers_is_given_up(farm, option):
    farm.env |= NO_PROXY
    serve_with(farm, 'fetch_timeout = "1s"')
    with socket.create_server(("127.0.0.1", 0)) as silent:
        said = refusal(farm, "--queue", option.format(f"127.0.0.1:{silent.getsockname()[1]}"))
    assert "no answer for 1s" in said or "too slow" in said


def test_a_download_that_is_a_pipe_is_refused(fleet, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    assert "is not a file" in refusal(fleet, "--download", f"jdk={tmp_path}/pipe")


def test_a_remote_tracking_branch_is_a_commit(fleet, tmp_path):
    first = commit(tmp_path / "origin", {"test.sh": "true"})
    checkout = clone(tmp_path / "origin", tmp_path / "checkout")
    second = commit(tmp_path / "origin", {"test.sh": "false"})
    git(checkout, "fetch")
    options = ["--good", "main", "--bad", "origin/main", "--", "sh", "test.sh"]
    grind = fleet.json("bisect", *options, cwd=checkout)
    assert (grind["spec"]["search"]["base"], grind["search"]["culprit"]) == (first, second)


def test_a_bisection_tells_a_missing_repository_from_a_missing_commit(fleet, tmp_path):
    commit(tmp_path / "app", {"f": ""})
    for repository, field in ("absent", "git"), ("app", "good"):
        options = ["--git", tmp_path / repository, "--good", "v0", "--bad", "main"]
        said = fleet.cli("bisect", *options, "--", "true", expect=2).stderr
        assert said.startswith(f"grinder: --{field}: ") and "git: git" not in said


def test_on_a_server_origin_means_its_own_branches(fleet, forge):
    commit(forge.root / "app.git", {"f": "main"})
    assert output(fleet, "cat f", "--git", forge.url + "/app.git", "--ref", "origin/main") == "main"


@pytest.mark.parametrize("state", ["not checked out", "with a commit that was never pushed"])
def test_a_relative_submodule_of_a_checkout_starts_from_its_remote(fleet, tmp_path, state):
    commit(tmp_path / "server/library", {"f": "pushed"})
    commit(tmp_path / "server/app", {"main": ""})
    add_submodule(tmp_path / "server/app", "../library", "lib")
    checkout = clone(tmp_path / "server/app", tmp_path / "checkout")
    if "pushed" in state:
        git(checkout, "submodule", "update", "--init")
        (checkout / "lib/f").write_text("unpushed")
        git(checkout / "lib", "commit", "-am", "change")
        git(checkout, "commit", "-am", "change")
    assert output(fleet, "cat lib/f", "--git", checkout) == ("unpushed" if "pushed" in state else "pushed")


def test_a_submodule_with_update_none_is_left_out_and_one_that_is_gone_is_named(fleet, tmp_path):
    commit(tmp_path / "library", {"f": ""})
    commit(tmp_path / "app", {"main": ""})
    add_submodule(tmp_path / "app", tmp_path / "library", "lib")
    checkout = clone(tmp_path / "app", tmp_path / "checkout")
    (tmp_path / "library").rename(tmp_path / "gone")
    assert "the submodule lib cannot be fetched" in refusal(fleet, "--git", checkout)
    git(checkout, "config", "--file", ".gitmodules", "submodule.lib.update", "none")
    git(checkout, "commit", "-am", "Leave it out")
    assert output(fleet, "ls -A lib; ls main", "--git", checkout) == "main\n"


@pytest.mark.parametrize("options", [["--filter=blob:none"], ["--filter=tree:0"], ["--filter=blob:none", "--depth=2"]])
def test_a_partial_clone_gets_what_it_lacks_from_its_remote_and_is_left_alone(fleet, forge, tmp_path, options):
    commits = [commit(forge.root / "app.git", {"deep/er/f": f"version {number}"}) for number in range(3)]
    git(forge.root / "app.git", "config", "uploadpack.allowFilter", "true")
    checkout = clone(forge.url + "/app.git", tmp_path / "checkout", *options)
    commit(checkout, {"own": ", and its own"})
    before = snapshot(checkout)
    assert output(fleet, "cat deep/er/f", "--git", checkout, "--ref", commits[1]) == "version 1"
    (forge.root / "app.git").rename(forge.root / "gone")
    assert output(fleet, "cat deep/er/f own", "--git", checkout) == "version 2, and its own"
    said = refusal(fleet, "--git", checkout, "--ref", commits[0])
    assert ("has no commit" if "--depth=2" in options else "is a partial clone that lacks files") in said
    assert snapshot(checkout) == before


def test_large_files_come_from_the_checkout_or_are_refused_by_name(fleet, tmp_path):
    checkout = with_large_file(tmp_path / "checkout")
    assert output(fleet, "cat data/large.bin", "--git", checkout) == LARGE
    (stored,) = checkout.glob(".git/lfs/objects/*/*/*")
    stored.write_text("damaged")
    assert "data/large.bin is in Git LFS, and cannot be fetched" in refusal(fleet, "--git", checkout)


def test_large_files_come_from_the_server_once_and_are_checked(fleet, forge, tmp_path):
    repository = with_large_file(forge.root / "app.git")
    (stored,) = repository.glob(".git/lfs/objects/*/*/*")
    stored.write_text(LARGE.upper())
    assert "copy of data/large.bin is damaged" in refusal(fleet, "--git", forge.url + "/app.git")
    stored.write_text(LARGE)
    forge.seen.clear()
    for _ in range(2):
        assert output(fleet, "cat data/large.bin", "--git", forge.url + "/app.git") == LARGE
    (headers,) = [headers for path, headers in forge.seen if hashlib.sha256(LARGE.encode()).hexdigest() in path]
    assert headers["X-Ticket"] == "for this file" and headers["User-Agent"].startswith("grinder/")
    without_lfs = [f"--config=filter.lfs.{setting}" for setting in ("process=", "smudge=", "required=false")]
    pointers = clone(forge.url + "/app.git", tmp_path / "clone", *without_lfs)
    assert (pointers / "data/large.bin").read_text() != LARGE
    assert output(fleet, "cat data/large.bin", "--git", pointers) == LARGE
    # git-lfs itself takes this server for a real one.
    git(pointers, "lfs", "fetch")
    assert [path.read_text() for path in pointers.glob(".git/lfs/objects/*/*/*")] == [LARGE]


def test_the_addresses_of_large_files_must_be_allowed(fleet, forge):
    repository = with_large_file(forge.root / "app.git")
    forge.storage = "http://storage.invalid"
    assert "may not fetch from storage.invalid" in refusal(fleet, "--git", forge.url + "/app.git")
    commit(repository, {".lfsconfig": "[lfs]\nurl = https://lfs.invalid/app\n"})
    assert "may not fetch from lfs.invalid" in refusal(fleet, "--git", forge.url + "/app.git")


def test_credentials_go_to_their_prefix_alone_and_are_stored_nowhere(farm, forge):
    farm.env |= NO_PROXY
    commit(forge.root / "public/library.git", {"f": "public\n"})
    app = with_large_file(forge.root / "private/app.git")
    add_submodule(app, forge.url + "/public/library.git", "lib")
    for folder in "private", "public", "private-too":
        (forge.root / folder).mkdir(exist_ok=True)
        (forge.root / folder / "jdk.tar.gz").write_bytes(tar(entry("release", folder.encode())))
    forge.redirects["/private/latest"] = forge.url + "/public/jdk.tar.gz"
    (farm.directory / "password").write_text("s3cret\r\n", encoding="utf-8-sig")
    serve_with(farm, f'[[credentials]]\nprefix = "{forge.url}/private"\nusername = "ci"\nsecret_file = "password"\n')
    farm.agent("a")

    assert output(farm, "cat lib/f data/large.bin", "--git", forge.url + "/private/app.git") == "public\n" + LARGE
    for path, content in ("/private/jdk.tar.gz", "private"), ("/private/latest", "public"):
        assert output(farm, "cat jdk/release", "--download", f"jdk={forge.url}{path}") == content
    for path in "/private-too/jdk.tar.gz", "/private/../private-too/jdk.tar.gz":
        assert "401. If it is private, add its [[credentials]]" in refusal(farm, f"--download=jdk={forge.url}{path}")
    assert "[[credentials]]" in refusal(farm, "--git", forge.url + "/private-too/app.git")
    assert all(path.startswith("/private/") for path in forge.paths_with_password())

    (farm.directory / "password").write_text("outdated")
    for option in f"--git={forge.url}/private/app.git", f"--download=jdk={forge.url}/private/jdk.tar.gz":
        assert f"The [[credentials]] for {forge.url}/private were sent" in refusal(farm, option)

    stop(farm.server)
    stored = b"".join(snapshot(farm.data).values()) + output_of(farm, "serve").encode()
    assert b"s3cret" not in stored and Forge.PASSWORD[6:].encode() not in stored


@pytest.mark.parametrize(
    ("table", "words"),
    [
        ('prefix = "http://git.example.org/"\nsecret_file = "grinder.toml"', "Plain http is only for loopback"),
        ('prefix = "https://git.example.org/"\nsecret_file = "absent"', "absent"),
        ('prefix = "https://git.example.org/"\npassword = "p"', "the keys are prefix, username and secret_file"),
    ],
)
def test_credentials_that_cannot_work_are_refused_at_the_start(farm, table, words):
    (farm.cwd / "grinder.toml").write_text(f"[[credentials]]\n{table}\n")
    assert words in farm.cli("serve", "--config", "grinder.toml", "--listen", "127.0.0.1:0", expect=2).stderr


def test_a_password_in_a_url_is_warned_of(fleet):
    spec = {"command": ["true"], "git": "https://ci:s3cret@127.0.0.1:9/app.git"}
    assert "has a password" in fleet.api("POST", "/grinds?dry_run=true", spec)["warnings"][0]


def flipped(content, at):
    return content[:at] + bytes([content[at] ^ 1]) + content[at:][1:]


NOISE = random.Random(1).randbytes(300_000)
# Reading stops at a tar archive's end, long before the end of this padding.
PADDED = tar(entry("a", NOISE), compression="") + bytes(3 << 20)


def compressed(program):
    return subprocess.check_output([program, "-c"], input=PADDED)


DAMAGED = {
    "zip": lambda: flipped(zipped("a", NOISE), 5000),
    "gzip": lambda: flipped(tar(entry("a", NOISE)), 5000),
    "gzip cut short": lambda: compressed("gzip")[:-4],
    "xz cut short": lambda: compressed("xz")[:-20],
    "bzip2": lambda: flipped(tar(entry("a", NOISE), compression="bz2"), -3),
    "tar header": lambda: flipped(tar(entry("a"), entry("b"), entry("c"), compression=""), 512),
}


@pytest.mark.parametrize("kind", DAMAGED)
def test_a_damaged_download_is_refused(fleet, site, kind):
    site.files["/jdk"] = DAMAGED[kind]()
    said = refusal(fleet, "--download", f"jdk={site.url}/jdk")
    assert "--download jdk:" in said and ("damaged" in said or "cannot be read" in said)


def test_gzip_in_several_members_is_sound(fleet, site):
    members = [subprocess.check_output(["gzip", "-c"], input=part) for part in (PADDED[:1000], PADDED[1000:])]
    site.files["/jdk"] = b"".join(members) + bytes(100)
    assert output(fleet, "wc -c < jdk/a", "--download", f"jdk={site.url}/jdk") == "300000\n"


def test_a_run_of_a_bisection_is_replayed_with_the_same_files_long_after(farm, site):
    farm.env |= NO_PROXY
    farm.serve()
    farm.agent("a")
    site.files |= {f"/{n}": tar(entry("test.sh", f"echo night {n}; [ {n} = 1 ]".encode())) for n in (1, 2)}
    options = ["--range", "1..2", "--download", f"jdk={site.url}/{{{{value}}}}"]
    grind = farm.json("bisect", *options, "--", "sh", "jdk/test.sh")
    stop(farm.server)
    site.files.clear()
    stray = farm.data / "blobs" / ("f" * 64)
    stray.touch()
    for blob in stray.parent.iterdir():
        os.utime(blob, (0, 0))
    farm.serve()
    wait_until(lambda: not stray.exists(), "the first sweep")
    assert "night 2" in farm.cli("replay", grind["id"], 1, expect=1).stdout


def test_a_virtual_environment_is_refused_with_the_way_out_and_verify_remembers_it(fleet, tmp_path):
    write_tree(tmp_path, {"test.sh": "find . -type f | sort; false", "a.log": "", "sub/b.log": "", "sub/kept": ""})
    subprocess.run(["/usr/bin/python3", "-m", "venv", "--without-pip", tmp_path / ".venv"], check=True)
    assert "Leave it out with --exclude .venv" in refusal(fleet, "--ship", tmp_path)
    options = ["--ship", tmp_path, "--exclude", ".venv", "--exclude", "*.log"]
    grind = fleet.grind("-n3", *options, "--", "sh", "test.sh", expect=1)
    assert fleet.log(grind, 1) == b"./sub/kept\n./test.sh\n"
    (tmp_path / "test.sh").write_text("[ ! -e .venv ] && [ ! -e sub ]")
    assert fleet.json("verify", grind["id"], "--exclude", "sub/")["search"]["finding"] == "fixed"
    assert "--exclude: it goes with --ship" in refusal(fleet, "--exclude", "*.o")


def test_a_path_too_long_to_ship_is_refused_and_not_dropped(fleet, tmp_path):
    nest = "import os\nfor _ in range(30): os.mkdir('d' * 200); os.chdir('d' * 200)"
    subprocess.run(["/usr/bin/python3", "-c", nest], cwd=tmp_path, check=True)
    try:
        assert "File name too long" in refusal(fleet, "--ship", tmp_path)
        assert fleet.grind("-n1", "--ship", tmp_path, "--exclude", "d*", "--", *sh("true"))["verdict"] == "passed"
    finally:
        subprocess.run(["rm", "-r", tmp_path / ("d" * 200)], check=True)
