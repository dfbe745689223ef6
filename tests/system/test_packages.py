"""grinder as it is installed: from the packages of scripts/package, under a real systemd, and by cmake --install."""

import contextlib
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from farm import PATIENCE, ROOT, by_name, wait_until

pytestmark = pytest.mark.full

PACKAGES = Path(os.environ.get("GRINDER_PACKAGE_DIR", ROOT / "build/packages")).resolve()
PROGRAMS = ("grinder", "grinder-agent")
URL = "http://127.0.0.1:7420"
EVERY_THIRD_FAILS = "sh -c '[ $((GRINDER_RUN % 3)) != 0 ]'"


def shell(script, *prefix, expect=0, timeout=3 * PATIENCE, **options):
    """What a bash script prints. `expect` is its exit code; None accepts any."""
    command = [*prefix, "bash", "-euo", "pipefail", "-c", script]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=timeout, **options)
    assert expect in (None, done.returncode), f"exit {done.returncode}: {script}\n{done.stdout[-3000:]}\n{done.stderr}"
    return done.stdout


class System:
    """A copy of this machine in which nothing lasts, with the packages in /mnt. See throwaway_system.sh."""

    def __init__(self, directory):
        assert os.geteuid() == 0, "installing packages, even in a namespace, needs root"
        self.shared = directory / "shared"
        self.shared.mkdir()
        for program in PROGRAMS:
            (package,) = PACKAGES.glob(f"{program}_*.deb")
            shutil.copy(package, self.shared / f"{program}.deb")
        # systemd takes over the control group that it starts in.
        own = shell("findmnt -t cgroup2 -fno TARGET; sed -n 's/^0:://p' /proc/self/cgroup").replace("\n", "")
        self.cgroup = Path(own) / f"grinder-test-{os.getpid()}-{directory.name}"
        self.cgroup.mkdir()
        unshare = ["unshare", "--mount", "--pid", "--net", "--uts", "--ipc", "--cgroup", "--fork", "--kill-child"]
        enter = ["sh", "-c", 'echo $$ > "$0/cgroup.procs" && exec "$@"', self.cgroup]
        self.process = subprocess.Popen([*enter, *unshare, ROOT / "tests/system/throwaway_system.sh", directory, ROOT])
        self.init = None

    def wait_for_boot(self):
        def booted():
            assert self.process.poll() is None, "the system did not boot"
            self.init = Path(f"/proc/{self.process.pid}/task/{self.process.pid}/children").read_text().strip()
            # Until systemd listens, a command could still land in the machine's own files.
            return self.init and Path(f"/proc/{self.init}/comm").read_text() == "systemd\n" and self.is_running()

        wait_until(booted, "systemd")

    def is_running(self):
        return self.run("systemctl is-system-running", expect=None) == "running\n"

    def run(self, script, **options):
        env = {"PATH": "/usr/sbin:/usr/bin:/sbin:/bin", "HOME": "/root", "LANG": "C.UTF-8"}
        return shell(script, "nsenter", "--all", "--target", self.init, env=env, **options)

    def remote(self, arguments, **options):
        return self.run(
            f"GRINDER_SERVER={URL} GRINDER_TOKEN=$(cat /var/lib/grinder/admin.token) grinder {arguments}", **options
        )

    def grind(self, arguments, **options):
        return json.loads(self.remote(f"run --json {arguments}", **options))

    def wait_for(self, service, condition):
        """Gives up as soon as the service does."""
        wait_until(lambda: self.run(f"systemctl status {service}") and condition(), service)

    def wait_for_coordinator(self):
        self.wait_for("grinder", lambda: self.run(f"curl -fs {URL}/healthz", expect=None))

    def start_farm(self):
        """As docs/install.md says."""
        self.run("systemctl enable --now grinder")
        self.wait_for_coordinator()
        self.run("""install -m 640 -g grinder-agent /var/lib/grinder/agent.token /etc/grinder/agent.token
            systemctl enable --now grinder-agent""")
        self.wait_for("grinder-agent", lambda: json.loads(self.remote("agents --json"))["items"])

    def property(self, service, name):
        return self.run(f"systemctl show {service} --value --property {name}").strip()

    def close(self):
        self.process.kill()
        self.process.wait()
        wait_until(lambda: "populated 0" in (self.cgroup / "cgroup.events").read_text(), "the system to end")
        for group, _, _ in os.walk(self.cgroup, topdown=False):
            os.rmdir(group)
        for log in self.shared.glob("*.log"):
            print(log.name, log.read_text(), sep="\n")


@contextlib.contextmanager
def installed_system(directory):
    with contextlib.closing(System(directory)) as system:
        system.wait_for_boot()
        system.run("dpkg --install /mnt/grinder-agent.deb /mnt/grinder.deb")
        yield system


@pytest.fixture(scope="module")
def system(tmp_path_factory):
    with installed_system(tmp_path_factory.mktemp("system")) as system:
        system.start_farm()
        yield system


def assert_serves_the_dashboard(run, url):
    page = run(f"curl -fsS --noproxy '*' {url}/grinds/1")
    assets = re.findall(r'"(/assets/[^"]+)"', page)
    assert "/assets/app.js" in assets
    for asset in assets:
        assert run(f"curl -fsS --noproxy '*' {url}{asset}") not in ("", page)


def test_the_command_grinds_locally_for_any_user(system):
    script = f"cd /tmp; runuser -u nobody -- grinder run --data /tmp/history --json -n 9 -- {EVERY_THIRD_FAILS}"
    total = json.loads(system.run(script, expect=1))["total"]
    assert (total["failures"], total["runs"]) == (3, 9)
    assert system.run(f"ls -A {ROOT}", expect=None) == ""


def test_the_services_run_a_grind_and_serve_the_dashboard(system):
    total = system.grind(f"-n 9 -- {EVERY_THIRD_FAILS}", expect=1)["total"]
    assert (total["failures"], total["runs"]) == (3, 9)
    assert_serves_the_dashboard(system.run, URL)


def test_the_hardened_coordinator_fetches_with_git(system):
    system.run("""cd /srv; git init -q tests; cd tests; echo 'echo from git' > test.sh; git add .
        git -c user.name=test -c user.email=test@localhost commit -qm test; chown -R grinder .""")
    assert system.grind("-n 1 --git /srv/tests --require 'from git' -- sh test.sh")["verdict"] == "passed"


@pytest.mark.parametrize("program", PROGRAMS)
def test_the_service_is_valid_and_has_a_user_of_its_own(system, program):
    assert system.run(f"systemd-analyze verify /lib/systemd/system/{program}.service 2>&1") == ""
    assert system.run(f"stat -c %U /proc/{system.property(program, 'MainPID')}") == f"{program}\n"
    version = system.run(f"dpkg-query --show --showformat='${{Version}}' {program}")
    assert system.run(f"{program} --version") == f"{program} {version}\n"


def test_a_run_cannot_change_the_system_or_read_the_coordinators_data(system):
    system.run("mkdir -m 777 /srv/open; touch /tmp/outside")
    script = (
        "touch /srv/open/file; cat /var/lib/grinder/admin.token; ls /tmp/outside; grep NoNewPrivs /proc/self/status"
    )
    grind = system.grind(f"-n 1 -- sh -c '{script}'")
    problems = [line.rpartition(":")[2].strip() for line in system.remote(f"log {grind['id']} 1").splitlines()]
    assert problems == ["Read-only file system", "Permission denied", "No such file or directory", "1"]


FAULTY = """
#include <stdlib.h>
#include <unistd.h>
void await_reply(void) { for (;;) pause(); }
int overrun(void) { return ((volatile char*)malloc(1))[1] * 0; }
int main(int argc, char** argv) { if (argc > 1) await_reply(); return overrun(); }
"""


def test_debuggers_and_valgrind_work_under_the_service(system):
    (system.shared / "faulty.c").write_text(FAULTY)
    faulty = "-n 1 --ship /mnt/faulty.c --setup 'cc -g faulty.c -o faulty'"
    (group,) = system.grind(f"{faulty} --tool memcheck -- ./faulty", expect=1)["groups"]
    assert "overrun" in group["title"]
    (group,) = system.grind(f"{faulty} --timeout 2 -- ./faulty hang", expect=1)["groups"]
    assert "await_reply" in group["title"]
    grind = system.grind(f"{faulty} -- gdb -batch -ex 'break overrun' -ex run ./faulty")
    log = system.remote(f"log {grind['id']} 1")
    assert "Breakpoint 1, overrun" in log and "randomization" not in log


def test_a_jit_and_a_private_network_work_under_the_service(system):
    grind = system.grind("-n 1 --isolate-net --jit=-XX:+PrintCompilation --require 'java.lang.*bytes' -- java -version")
    assert grind["verdict"] == "passed"


def options_in(text):
    return set(re.findall(r"--[a-z][-a-z0-9]*", text))


@pytest.mark.parametrize("command", ["grinder run", "grinder bisect", "grinder serve", "grinder-agent"])
def test_the_manual_page_has_every_option(system, command):
    page = system.run(f"man --warnings {command.split()[0]} 2>&1")
    assert "warning:" not in page
    assert options_in(system.run(f"{command} --help")) <= options_in(page)


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("grinder re", ["record", "replay", "rerun", "restore"]),
        ("grinder token cr", ["create"]),
        ("grinder run -n 5 --until-", ["--until-decided", "--until-failures", "--until-passes"]),
        ("grinder --local serve --li", ["--listen"]),
        ("grinder --data li", []),
        ("grinder-agent --slo", ["--slots"]),
        ("grinder-agent replay --sh", ["--shell"]),
    ],
)
def test_bash_completes(system, line, expected):
    script = f"""set +eu; source /usr/share/bash-completion/bash_completion
        COMP_WORDS=({line}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1)); _completion_loader "$COMP_WORDS"
        function=$(complete -p "$COMP_WORDS" | grep -oP -- '-F \\K\\S+')
        $function "$COMP_WORDS" "${{COMP_WORDS[-1]}}" "${{COMP_WORDS[-2]}}"
        echo "${{COMPREPLY[@]}}" """
    assert sorted(system.run(script).split()) == expected


def test_an_upgrade_keeps_settings_and_results_and_removal_stops_the_services(tmp_path):
    with installed_system(tmp_path) as system:
        assert [system.property(program, "ActiveState") for program in PROGRAMS] == ["inactive"] * 2
        system.run("echo 'name = \"kept\"' >> /etc/grinder/agent.toml")
        system.start_farm()
        system.grind("-n 2 -- true")
        before = {system.property(program, "MainPID") for program in PROGRAMS}

        system.run("dpkg --install /mnt/grinder-agent.deb /mnt/grinder.deb")
        system.wait_for_coordinator()
        after = {system.property(program, "MainPID") for program in PROGRAMS}
        assert not after & {"0", *before}
        grind = system.grind("-n 1 -- true")
        assert (grind["id"], list(by_name(grind["by_agent"]))) == (2, ["kept"])

        system.run("dpkg --purge grinder grinder-agent")
        assert system.run("pgrep grinder", expect=1) == ""
        assert system.run("find /etc/systemd /etc/grinder -name '*.service' -o -name '*.toml'") == ""
        system.run("test -s /var/lib/grinder/grinder.db")


def test_a_clone_installs_with_cmake_and_works_once_the_clone_is_gone(farm, tmp_path):
    script = f"""git clone --quiet {ROOT.as_uri()} clone; cd clone
        cmake -S . -B build -G Ninja; cmake --build build --parallel {os.cpu_count()}
        cmake --install build --prefix ../prefix --strip; cd ..; rm -rf clone"""
    shell(script, cwd=tmp_path, timeout=3600)
    prefix = tmp_path / "prefix"
    for program in PROGRAMS:
        assert (prefix / f"share/man/man1/{program}.1.gz").exists()
        assert (prefix / f"share/bash-completion/completions/{program}").exists()

    grinder = prefix / "bin/grinder"
    grind = json.loads(shell(f"{grinder} run --json -n 9 -- {EVERY_THIRD_FAILS}", cwd=farm.cwd, env=farm.env, expect=1))
    assert (grind["total"]["failures"], grind["total"]["runs"]) == (3, 9)
    farm.daemon("serve", grinder, "serve", "--data", tmp_path / "served", "--listen", "127.0.0.1:0")
    wait_until((tmp_path / "served/url").exists, "the coordinator")
    assert_serves_the_dashboard(shell, (tmp_path / "served/url").read_text().strip())
