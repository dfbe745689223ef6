"""The static agents from scripts/dist: on other architectures, an old C library and an old kernel."""

import hashlib
import os
import shutil
import subprocess
import tarfile
import zipfile

import pytest
from farm import BIN, PATIENCE, by_name, counts, is_alive, sh, wait_until
from kernel import OLD_KERNEL
from static_programs import DIST, EXAMPLE, OLD_GLIBC, output_of, serve_tls

pytestmark = pytest.mark.full

ELF_MACHINES = {"x86_64": "X86-64", "s390x": "IBM S/390", "ppc64le": "PowerPC64", "aarch64": "AArch64"}
# The second is as macOS spells it, with the accent apart.
NAMES = ["größe-日本.txt", "e\u0301te\u0301.txt"]

every_architecture = pytest.mark.parametrize("arch", ELF_MACHINES)


def static_agent(arch):
    program = DIST / f"grinder-agent-{arch}"
    return [program] if arch == os.uname().machine else [EXAMPLE / "emulate.sh", arch, program]


def agent_log(farm, name):
    return (farm.directory / f"agent-{name}.log").read_text()


def start_agent(farm, name, *command):
    return farm.daemon(f"agent-{name}", *command, "--name", name, env={"GRINDER_TOKEN": "", "GRINDER_CA_FILE": ""})


def join(farm, name, *command):
    """Starts an agent, and gives the coordinator's view of it."""
    agent = start_agent(farm, name, *command)

    def listed():
        assert agent.poll() is None, f"exit {agent.returncode}: {agent_log(farm, name)}"
        return by_name(farm.json("agents")["items"]).get(name)

    return wait_until(listed, f"{name} to join")


def join_here(farm, name, *command):
    return join(farm, name, *command, "--token-file", farm.data / "agent.token", "--work", farm.directory / name)


def assert_tells_outcomes_apart(farm):
    script = """case $GRINDER_RUN in
        2) echo '<testsuite><testcase name="größe"><failure/></testcase></testsuite>' > "$GRINDER_OUT/r.xml" ;;
        3) kill -SEGV $$ ;;
        4) echo "Fehler 42" ;;
        5) echo kept > "$GRINDER_OUT/größe"; exit 7 ;;
    esac"""
    grind = farm.grind("-n", 5, "--fail-on", r"Fehler \d+", "--", *sh(script), expect=1)
    runs = farm.runs(grind)
    assert [run["outcome"] for run in runs] == ["pass", "fail", "crash", "fail", "fail"]
    assert (runs[1]["tests"]["failed_names"], runs[4]["exit_code"]) == (["größe"], 7)
    farm.cli("fetch", grind["id"], 5, "-o", farm.directory / "kept")
    assert [path.read_text() for path in (farm.directory / "kept").rglob("größe")] == ["kept\n"]
    assert farm.runs(farm.grind("-n", 1, "--timeout", 0.2, "--", "sleep", 600, expect=1))[0]["outcome"] == "timeout"


def assert_unpacks_any_name(farm):
    """Each format states its encoding in its own way, and libarchive converts by the locale."""
    tree = farm.directory / "tree"
    tree.mkdir()
    (tree / NAMES[0]).write_text("one ")
    (tree / NAMES[1]).write_text("two ")
    (tree / os.fsdecode(b"latin-\xe9")).write_text("three ")
    grind = farm.grind("-n", 1, "--ship", tree, "--", *sh('cat "$@" latin-*', *NAMES))
    assert farm.log(grind, 1) == b"one two three "

    with tarfile.open(tree / "pax", "w:xz", format=tarfile.PAX_FORMAT) as archive:
        archive.add(tree / NAMES[0], NAMES[0])
    with zipfile.ZipFile(tree / "zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.write(tree / NAMES[0], NAMES[0])
    for archive in (tree / "pax", tree / "zip"):
        digest = hashlib.sha256(archive.read_bytes()).hexdigest()
        trust = ["--cacert", farm.env["GRINDER_CA_FILE"], "--noproxy", "*", "--oauth2-bearer", farm.token]
        output_of("curl", "-fsS", *trust, "-T", archive, f"{farm.url}/api/v1/blobs/{digest}")
        spec = f'{{"command": ["cat", "{NAMES[0]}"], "runs": 1, "ship": "sha256:{digest}"}}'
        assert farm.log(farm.grind("--spec", "-", stdin=spec.encode()), 1) == b"one "


@every_architecture
def test_it_is_one_static_file_with_a_checksum_and_a_version(arch):
    program = DIST / f"grinder-agent-{arch}"
    elf = output_of("readelf", "--file-header", "--program-headers", "--wide", program)
    assert ELF_MACHINES[arch] in elf and "INTERP" not in elf and "DYNAMIC" not in elf
    digest = hashlib.sha256(program.read_bytes()).hexdigest()
    assert f"{digest}  {program.name}" in (DIST / "SHA256SUMS").read_text().splitlines()
    assert output_of(*static_agent(arch), "--version") == output_of(BIN / "grinder-agent", "--version")


@every_architecture
def test_it_joins_over_tls_labels_itself_and_runs_grinds(farm, arch):
    ca = serve_tls(farm)
    assert f"arch={arch}" in join_here(farm, "a", *static_agent(arch), "--ca-file", ca)["labels"]
    assert_tells_outcomes_apart(farm)
    assert_unpacks_any_name(farm)


def test_a_byte_order_bug_fails_on_s390x_alone_and_the_grind_says_so(farm):
    farm.serve()
    join_here(farm, "pc", *static_agent("x86_64"))
    join_here(farm, "mainframe", *static_agent("s390x"))
    path = {"PATH": f"{BIN}:{os.environ['PATH']}"}
    script = farm.spawn(EXAMPLE / "run.sh", "--seed", 1, env=path, stdout=subprocess.PIPE, text=True)
    text = script.communicate(timeout=3 * PATIENCE)[0]
    assert script.returncode == 1, text

    grind = farm.json("show", 1, expect=None)
    long_lengths = sum(run["seed"] % 400 >= 128 for run in farm.runs(grind) if run["agent"] == "mainframe")
    assert counts(grind["by_agent"]) == {"pc": (0, 30), "mainframe": (long_lengths, 30)}
    assert (grind["verdict"], grind["suspects"]["finding"]) == ("flaky", "named")
    assert "arch=s390x" in grind["suspects"]["tie"] and "arch=s390x" in grind["suspects"]["text"]
    assert f"{long_lengths} of 30 there, 0 of 30 elsewhere" in " ".join(text.split())


class OldSystem:
    """A chroot of glibc 2.17 and BusyBox, with settings that make a static program load that glibc's plug-ins."""

    def __init__(self, farm):
        self.farm, self.root = farm, farm.directory / "root"
        self.ca = serve_tls(farm)
        shutil.copytree(OLD_GLIBC / "lib64", self.root / "lib64", symlinks=True)
        (self.root / "lib").symlink_to("lib64")
        for directory in ("bin", "dev", "proc", "tmp"):
            (self.root / directory).mkdir()
        for program in (DIST / "grinder-agent-x86_64", OLD_GLIBC / "usr/bin/getconf", "/bin/busybox"):
            shutil.copy(program, self.root / "bin")
        for name in ("sh", "cat", "sleep"):
            (self.root / "bin" / name).symlink_to("busybox")
        self.write("etc/agent.token", (farm.data / "agent.token").read_text())
        self.write("etc/hosts", "127.0.0.1 coordinator.example\n")
        self.write("etc/nsswitch.conf", "".join(f"{kind}: db files\n" for kind in ("hosts", "passwd", "group")))
        providers = "openssl_conf = all\n[all]\nproviders = these\n[these]\nbase = on\n[on]\nactivate = 1\n"
        self.write("usr/lib/ssl/openssl.cnf", providers)

    def write(self, path, text):
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).write_text(text)

    def agent(self):
        script = 'mount --rbind /proc "$1/proc"; mount --rbind /dev "$1/dev"; exec unshare --root "$@"'
        url = self.farm.url.replace("127.0.0.1", "coordinator.example")
        enter = ["env", "-i", "PATH=/usr/bin:/bin", "unshare", "--map-root-user", "--mount", *sh(script, self.root)]
        options = ["--server", url, "--token-file", "/etc/agent.token", "--work", "/work"]
        return [*enter, "/bin/grinder-agent-x86_64", *options]


def test_it_works_where_glibc_is_2_17(farm):
    system = OldSystem(farm)
    system.write("etc/ca.pem", system.ca.read_text())
    assert "glibc=2.17" in join(farm, "old", *system.agent(), "--ca-file", "/etc/ca.pem")["labels"]
    assert farm.log(farm.grind("-n", 1, "--", "getconf", "GNU_LIBC_VERSION"), 1) == b"glibc 2.17\n"
    provoked = farm.grind("-n", 1, "--chaos=clock", "--", "getconf", "GNU_LIBC_VERSION")
    assert (farm.log(provoked, 1), provoked["by_condition"][0]["runs"]) == (b"glibc 2.17\n", 1)
    assert_tells_outcomes_apart(farm)
    assert_unpacks_any_name(farm)


def test_it_trusts_the_machines_authorities_wherever_they_are_kept_and_no_others(farm):
    system = OldSystem(farm)
    stranger = start_agent(farm, "stranger", *system.agent())
    wait_until(lambda: "certificate is refused" in agent_log(farm, "stranger"), "the refusal")
    stranger.terminate()
    stranger.wait(PATIENCE)
    assert farm.json("agents")["items"] == []

    system.write("etc/pki/tls/certs/ca-bundle.crt", system.ca.read_text())
    assert join(farm, "red-hat", *system.agent())["state"] == "online"


def test_it_needs_no_system_call_newer_than_linux_4_4(farm, compile_c):
    ca = serve_tls(farm)
    join_here(farm, "a", compile_c("linux-4.4", OLD_KERNEL), *static_agent("x86_64"), "--ca-file", ca)
    probe = farm.grind("-n", 1, "--", "/usr/bin/python3", "-c", "import os; os.pidfd_open(os.getpid())", expect=1)
    assert b"Function not implemented" in farm.log(probe, 1)
    assert_tells_outcomes_apart(farm)
    assert_unpacks_any_name(farm)

    daemon = farm.grind("-n", 1, "--", *sh("setsid sleep 600 & echo $!"))
    assert farm.runs(daemon)[0]["leaked"] == 1 and not is_alive(int(farm.log(daemon, 1)))
