"""What the Grinder target fetches, on this machine: GitHub as a directory, and Adoptium's API as a small server."""

import http.server
import io
import shutil
import subprocess
import tarfile
import threading

from farm import ROOT
from targets import commit

JDK_TESTS = {
    "java/math/BigInteger/BigIntegerTest.java": "passes",
    "java/util/concurrent/tck/JSR166TestCase.java": "passes",
    "java/math/Broken.java": "fails",
    "native/Nat.java": "native",
}


def archive(files):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as tar:
        for name, text in files.items():
            entry = tarfile.TarInfo(name)
            entry.size, entry.mode = len(text), 0o755
            tar.addfile(entry, io.BytesIO(text.encode()))
    return packed.getvalue()


def image(build, kind):
    if kind == "testimage":
        return archive({f"jdk-{build}-test-image/{path}/lib.so": "" for path in ("jdk/jtreg/native", "openj9")})
    version = f'openjdk version "{build.split("+")[0]}"\nOpenJDK Runtime Environment (build {build})'
    return archive({f"jdk-{build}/bin/java": f"#!/bin/sh\necho '{version}' >&2\n"})


class Builds(http.server.ThreadingHTTPServer):
    """`latest` is the number of the newest nightly. There is no build for aarch64, nor of JDK 99."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.server.asked.append(self.path)
            match self.path.partition("?")[0].split("/")[1:]:
                case ["v3", "info", "available_releases"]:
                    self.answer(b'{"tip_version": 27}')
                case ["v3", "binary", "latest", version, _, _, arch, kind, *_] if version != "99" and arch != "aarch64":
                    self.send_response(307)
                    self.send_header(
                        "Location", f"{self.server.url}/builds/{version}+{self.server.latest}/{kind}.tar.gz"
                    )
                    self.end_headers()
                case ["builds", build, name]:
                    self.answer(image(build, name.removesuffix(".tar.gz")))
                case ["nightly", ""]:
                    self.answer(b'<a href="../">../</a> <a href="9/">9/</a> <a href="10/">10/</a>')
                case ["nightly", _, ""]:
                    self.answer(b'<a href="jdk.tar.gz">jdk.tar.gz</a> <a href="notes.txt">notes.txt</a>')
                case ["nightly", number, "jdk.tar.gz"]:
                    self.answer(image(f"21+{number}", "jdk"))
                case _:
                    self.send_error(404)

        def answer(self, body):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    def __init__(self):
        super().__init__(("127.0.0.1", 0), self.Handler)
        self.url, self.latest, self.asked = f"http://127.0.0.1:{self.server_port}", 35, []
        threading.Thread(target=self.serve_forever, daemon=True).start()


def jdk_tests(repository, branch, endings=JDK_TESTS):
    """Commits tests that end in these ways to a branch, which may exist. Gives the commit."""
    for path, ending in endings.items():
        (repository / "test/jdk" / path).parent.mkdir(parents=True, exist_ok=True)
        (repository / "test/jdk" / path).write_text(ending)
    commit(repository, branch)
    return subprocess.check_output(["git", "-C", repository, "rev-parse", "HEAD"], text=True).strip()


def github(directory):
    for name in ("aqa-tests", "TKG"):
        shutil.copytree(ROOT / "tests/fixtures/aqa" / name, directory / f"adoptium/{name}.git")
        commit(directory / f"adoptium/{name}.git", "master")
    for name in (
        "adoptium/jdk21u",
        "adoptium/jdk",
        "ibmruntimes/openj9-openjdk-jdk11",
        "ibmruntimes/openj9-openjdk-jdk21",
    ):
        jdk_tests(directory / f"{name}.git", "dev" if name.startswith("adoptium") else "openj9")
    jdk_tests(directory / "eclipse-openj9/openj9.git", "master")
    return directory
