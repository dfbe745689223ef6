"""The archives from scripts/dist, unpacked and used by an ordinary user on systems that have nothing else."""

import hashlib
import json
import os
import shutil
import subprocess
import tarfile

import pytest
from farm import PATIENCE, sh
from manual import dead_links
from static_programs import CACHE, DIST, EXAMPLE, OLD_GLIBC, output_of, serve_tls

pytestmark = pytest.mark.full

# The user has neither a name nor a group that the system knows, and the system has no /etc/hosts.
ENTER = """root=$1 home=$2; shift 2
    mount --rbind /proc "$root/proc"; mount --rbind /dev "$root/dev"; mount --bind "$home" "$root/tmp"
    exec chroot --userspec 4321:4321 "$root" /bin/sh -ec "$1"
"""
FIRST_STEPS = """cd /tmp; export HOME=/tmp PATH=/tmp/grinder-x86_64/bin:/usr/bin:/bin
    tar -xzf archive.tar.gz
    grinder run -n 20 --json -- sh -c 'test $((GRINDER_RUN % 4)) != 0' > run.json || true
    grinder hunt --json --seed 1 --chaos=heap,time-zone -- ./t > hunt.json
    grinder serve --data farm --listen localhost:0 & coordinator=$!
    until [ -s farm/url ]; do kill -0 $coordinator; sleep 0.1; done
    GRINDER_SERVER=$(cat farm/url) GRINDER_TOKEN=$(cat farm/admin.token); export GRINDER_SERVER GRINDER_TOKEN
    grinder-agent --token-file farm/agent.token --work work & agent=$!
    grinder run -n 2 --queue --json --ship t -- ./t > farm.json
    kill $agent $coordinator; wait
"""
# It passes as long as new memory happens to be zero.
READS_NEW_MEMORY = "#include <stdlib.h>\nint main(void) { return ((volatile char*)malloc(64))[40] != 0; }\n"


def old_root(directory):
    shutil.copytree(OLD_GLIBC / "lib64", directory / "lib64", symlinks=True)
    for name in ("bin", "dev", "etc", "proc", "tmp"):
        (directory / name).mkdir()
    shutil.copy("/bin/busybox", directory / "bin")
    for name in ("sh", "cat", "sleep", "tar", "gzip"):
        (directory / "bin" / name).symlink_to("busybox")
    return directory


@pytest.mark.skipif(os.geteuid() != 0, reason="it takes root to enter another system as another user")
@pytest.mark.parametrize("system", ["debian-12", "debian-13", "glibc-2.17"])
def test_it_runs_hunts_and_serves_in_an_empty_system(farm, system):
    root = old_root(farm.directory / "root") if system == "glibc-2.17" else CACHE / "grinder" / system
    home = farm.cwd
    home.chmod(0o1777)
    shutil.copy(DIST / "grinder-x86_64.tar.gz", home / "archive.tar.gz")
    (home / "t.c").write_text(READS_NEW_MEMORY)
    old_files = [f"--sysroot={OLD_GLIBC}", f"-B{OLD_GLIBC}/usr/lib64", f"-L{OLD_GLIBC}/usr/lib64", "-no-pie"]
    output_of("gcc", *old_files, home / "t.c", "-o", home / "t")
    enter = ["env", "-i", "PATH=/usr/sbin:/usr/bin:/bin", "unshare", "--mount", *sh(ENTER, root, home, FIRST_STEPS)]
    assert farm.spawn(*enter).wait(3 * PATIENCE) == 0
    run, hunt, remote = (json.loads((home / f"{name}.json").read_text()) for name in ("run", "hunt", "farm"))
    assert (run["verdict"], run["total"]["failures"], remote["verdict"]) == ("flaky", 5, "passed")
    assert (hunt["finding"], hunt["needs"]["chaos"]) == ("explained", ["heap"])


@pytest.mark.parametrize("arch", ["x86_64", "aarch64"])
def test_its_programs_are_static_and_serve_the_dashboard_over_tls(farm, arch):
    archive = DIST / f"grinder-{arch}.tar.gz"
    assert f"{hashlib.sha256(archive.read_bytes()).hexdigest()}  {archive.name}" in (DIST / "SHA256SUMS").read_text()
    with tarfile.open(archive) as files:
        files.extractall(farm.directory)
    assert dead_links(farm.directory / f"grinder-{arch}") == []
    programs = farm.directory / f"grinder-{arch}/bin"
    for name in ("grinder", "grinder-agent"):
        assert "INTERP" not in output_of("readelf", "--program-headers", programs / name)
    grinder = [*([] if arch == os.uname().machine else [EXAMPLE / "emulate.sh", arch]), programs / "grinder"]
    ca = serve_tls(farm, grinder)
    assert "<title>" in output_of("curl", "-fsS", "--noproxy", "*", "--cacert", ca, farm.url)
    farm.agent("one", arguments=["--ca-file", ca], wait=False)
    run = [*grinder, "run", "-n", 3, "--queue", "--json", "--", "true"]
    assert json.load(farm.spawn(*run, stdout=subprocess.PIPE).stdout)["verdict"] == "passed"
    stranger = farm.spawn(*run, env={"GRINDER_CA_FILE": ""}, stderr=subprocess.PIPE)
    assert b"certificate" in stranger.communicate()[1] and stranger.returncode == 3
