"""Nothing that a test does may stop an agent or spoil a slot, and no error may pass for "nothing there".

Root can read and remove anything, so where the tests run as root the agent is an ordinary user.
GRINDER_SEED chooses other ill-behaved tests.
"""

import os
import random
import shutil
import signal
import subprocess
import tempfile
import xml.dom.minidom
from pathlib import Path

import pytest
from access import kept_files, stop
from farm import BIN, Farm, sh, wait_until
from isolation import skip_unless_root

NOBODY = 65534
AS_NOBODY = ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"] if os.geteuid() == 0 else []
FAILING_REPORT = """echo '<testsuite><testcase name="a"><failure/></testcase></testsuite>'"""


def nest(place, depth, name="d"):
    loop = f"[(os.mkdir('{name}'), os.chdir('{name}')) for _ in range({depth})]"
    return f'cd "{place}"; /usr/bin/python3 -S -c "import os; {loop}"'


MISCHIEF = [
    'cd "$GRINDER_OUT"; for i in $(seq 150); do : > $i.xml; done',
    nest("$TMPDIR", 1500),
    nest("$GRINDER_OUT", 30, "d" * 200),
    nest("$PWD", 1500),
    'mkdir -p "$TMPDIR/a/b"; touch "$TMPDIR/a/b/c"; chmod 0 "$TMPDIR/a/b" "$TMPDIR/a" "$TMPDIR"',
    'chmod 0 "$TMPDIR/.."',
    'chmod 0 "$TMPDIR/../.."',
    'chmod 0 "$TMPDIR/../../.."',
    "chmod 0 .",
    'rm -rf "$PWD"',
    'slot=$(dirname "$TMPDIR"); rm -rf "$slot"; echo > "$slot"',
    'rm -rf "$(dirname "$(dirname "$TMPDIR")")"',
    'rmdir "$GRINDER_OUT"; ln -s out "$GRINDER_OUT"',
    'mkfifo "$GRINDER_OUT/report.xml" "$TMPDIR/hs_err_pid1.log"; echo "# $TMPDIR/hs_err_pid1.log"',
    r"""printf '\377\376\0' | tee "$GRINDER_OUT/$(printf 'a\nb\377').tap" """,
    'ln -s . "$GRINDER_OUT/loop"; ln -s /dev/zero "$GRINDER_OUT/zero.xml"',
    'cd "$GRINDER_OUT"; seq 1200 | xargs touch',
    "setsid sleep 600 & sleep 600 &",
    "kill -STOP $PPID",
    "head -c 9000000 /dev/urandom",
]


class Host:
    """An agent under the usual limit of open files, in a directory that its user can reach."""

    def __init__(self, farm, directory):
        self.farm, self.directory, self.work = farm, directory, directory / "work"
        shutil.copy(BIN / "grinder-agent", directory)
        directory.chmod(0o777)
        self.agent = None

    def start(self, *arguments, user=AS_NOBODY, files="1024:"):
        token = (self.farm.data / "agent.token").read_text()
        words = ["prlimit", f"--nofile={files}", *user, self.directory / "grinder-agent", "--name", "a"]
        options = {"env": {"GRINDER_TOKEN": token, "HOME": str(self.directory)}, "cwd": self.directory}
        self.agent = self.farm.daemon("agent", *words, "--work", self.work, *arguments, **options)
        return self.agent

    def join(self, *arguments, **options):
        self.start(*arguments, **options)
        self.farm.wait_for_agent("a", "online")

    def run(self, script, **spec):
        # Whatever is wrong with the agent, the mischief must stay inside its directory.
        guard = f"case $TMPDIR,$PWD in {self.work}/slots/???/tmp,{self.work}/*/*) ;; *) exit 9;; esac\n"
        return self.farm.finish(self.farm.submit(sh(guard + script), **({"runs": 1} | spec)))

    def files(self):
        return sorted(str(path.relative_to(self.work)) for path in self.work.rglob("*"))


@pytest.fixture
def host(tmp_path):
    farm = Farm(tmp_path)
    with tempfile.TemporaryDirectory() as directory:
        try:
            farm.serve()
            yield Host(farm, Path(directory))
        finally:
            farm.close()


def test_after_ill_behaved_tests_at_random_an_ordinary_grind_passes_and_the_disk_is_as_it_was(host):
    host.join()
    ordinary = 'touch "$TMPDIR/f" "$GRINDER_OUT/f" f'
    host.run(ordinary)
    before = host.files()
    chooser = random.Random(int(os.environ.get("GRINDER_SEED", "1")))
    for mischief in chooser.sample(MISCHIEF * 2, 2 * len(MISCHIEF)):
        spec = chooser.choice([{}, {"setup": "true"}, {"keep": ["**"]}])
        script = f"{mischief}\nexit {chooser.choice([0, 1])}"
        host.run(script, runs=chooser.choice([1, 2]), timeout=1 if "STOP" in mischief else 60, **spec)
        after = host.run(ordinary)
        assert (after["verdict"], after["error_attempts"], after["lost_attempts"]) == ("passed", 0, 0), script
    assert host.agent.poll() is None

    def but_kept_setups(files):
        return [path for path in files if not path.startswith("setups")]

    wait_until(lambda: but_kept_setups(host.files()) == but_kept_setups(before), "the work directory to be as it was")
    host.agent.terminate()
    host.agent.wait()
    host.start("--setups-size", 0)
    wait_until(lambda: not any(path.is_dir() for path in host.work.glob("setups/*")), "the kept set-ups to be removed")


def test_many_empty_xml_files_give_one_warning(host):
    host.join()
    grind = host.run(MISCHIEF[0], runs=2)
    assert (grind["verdict"], len(grind["warnings"])) == ("passed", 1)


@pytest.mark.parametrize("locked", ["$GRINDER_OUT", "$GRINDER_OUT/sub"])
def test_a_failing_report_in_a_locked_folder_of_its_own_is_read(host, locked):
    host.join()
    script = f'mkdir "$GRINDER_OUT/sub"; {FAILING_REPORT} > "$GRINDER_OUT/sub/r.xml"; chmod 0 "{locked}"'
    assert host.run(script)["verdict"] == "failed"


@pytest.mark.parametrize("mode", ["0", "400", "100"])
def test_a_report_that_may_be_in_a_folder_which_cannot_be_searched_is_an_error(host, mode):
    host.join()
    passing = """echo '<testsuite><testcase name="b"/></testsuite>' > ok.xml"""
    grind = host.run(f"{passing}; mkdir sub; {FAILING_REPORT} > sub/r.xml; chmod {mode} sub", reports=["**/*.xml"])
    assert grind["verdict"] == "no_verdict"
    assert "a report may have been missed" in grind["summary"] and "Permission denied" in grind["summary"]


def test_a_report_too_deep_to_reach_is_an_error(host):
    host.join()
    assert "File name too long" in host.farm.rows(host.run(MISCHIEF[2]))[0]["reason"]


def test_kept_files_that_cannot_be_read_are_warned_of(host):
    host.join()
    grind = host.run("echo > open; echo > shut; chmod 0 shut; exit 1", keep=["*"])
    assert list(kept_files(host.farm, grind)) == ["open"]
    assert grind["warnings"] == ["some files were not kept, because they could not be read: Permission denied"]


def test_kept_files_of_one_name_can_all_be_fetched(farm):
    script = 'cd "$TMPDIR"; for i in $(seq 300); do mkdir $i; echo $i > $i/log; done'
    script += '; echo > "$GRINDER_OUT/f"; echo > 1/out; exit 1'
    grind = farm.grind("-n1", "--keep", "{{tmp}}/*/*", "--", *sh(script), expect=1)
    files = [farm.cwd / path for path in farm.json("fetch", grind["id"], 1)["files"]]
    assert len(files) == 302 and max(len(path.name) for path in files) == len("log.300")
    assert sorted(int(path.read_text()) for path in files if path.name.startswith("log")) == list(range(1, 301))


def test_what_cannot_be_removed_is_moved_aside_and_goes_later(host):
    skip_unless_root()
    host.join()
    held = host.farm.submit(sh('touch "$TMPDIR/ready"; until [ -e "$TMPDIR/roots/f" ]; do sleep 0.02; done'), runs=1)
    private = host.work / "slots/001/tmp"
    wait_until((private / "ready").exists)
    (private / "roots").mkdir()
    (private / "roots/f").touch()
    assert host.farm.finish(held)["verdict"] == "passed"
    assert host.run('[ -z "$(ls -A "$TMPDIR")" ]', runs=2)["verdict"] == "passed"
    (stuck,) = host.work.glob("slots/stuck-*")
    os.chown(stuck / "tmp/roots", NOBODY, NOBODY)
    stop(host.agent)
    host.join()
    assert not stuck.exists()


def test_a_frozen_agent_does_not_hold_its_stall_against_the_test(host):
    host.join(user=[])
    started, resumed = host.directory / "started", host.directory / "resumed"
    # This is more than a pipe holds, so the agent is reading by the time that the test says it has started.
    flood = "head -c 200000 /dev/zero"
    script = f"{flood}; touch {started}; until [ -e {resumed} ]; do sleep 0.02; done; {flood}"
    grind = host.farm.submit(sh(script), runs=1, timeout=4, silence=4)
    wait_until(started.exists)
    host.agent.send_signal(signal.SIGSTOP)
    resumed.touch()
    # The stall itself is the fault, so it takes time.
    with pytest.raises(subprocess.TimeoutExpired):
        host.agent.wait(5)
    host.agent.send_signal(signal.SIGCONT)
    ended = host.farm.finish(grind)
    assert (ended["verdict"], host.farm.rows(ended)[0]["disturbed"]) == ("passed", ["stall"])
    assert host.run("sleep 600", timeout=0.2)["total"]["outcomes"]["timeout"] == 1


CLEANINGS = {"everything": "rm -rf work", "its content": "rm -rf work/*", "its files": "find work -type f -delete"}


@pytest.mark.parametrize("cleaning", CLEANINGS)
def test_an_agent_survives_the_cleaning_of_its_directory(host, gate, cleaning):
    host.join(user=[])
    (host.farm.cwd / "needed").touch()
    grind = host.farm.json("run", "--detach", "-n2", "--ship", ".", "--", *sh('"$@"; cat needed', *gate.command))
    gate.wait_for(1)
    subprocess.run(CLEANINGS[cleaning], shell=True, cwd=host.directory, check=True)
    gate.open()
    ended = host.farm.finish(grind)
    assert (ended["verdict"], ended["total"]["runs"], ended["error_attempts"]) == ("passed", 2, 0)
    assert [row["reason"] for row in host.farm.rows(ended, "attempts")] == ["a had its files removed during the run"]
    first = host.agent
    assert host.start(user=[]).wait() == 2, "a second agent took the directory"
    stop(first)
    subprocess.run(CLEANINGS[cleaning], shell=True, cwd=host.directory, check=True)
    host.join(user=[])


def test_a_directory_that_is_not_an_agents_is_left_alone(host):
    (host.work / "cache").mkdir(parents=True)
    (host.work / "cache/precious").touch()
    assert host.start(user=[]).wait() == 2
    assert host.files() == ["cache", "cache/precious"]


def test_256_slots_work_under_the_usual_limit_and_tests_keep_that_limit(host, gate):
    if int(subprocess.check_output(["sh", "-c", "ulimit -Hn"])) < 4096:
        pytest.skip("the hard limit on open files is too low")
    host.join("--slots", 256, user=[])
    grind = host.farm.submit(sh('[ "$(ulimit -n)" = 1024 ] && exec "$@"', *gate.command), runs=256)
    gate.wait_for(256)
    gate.open()
    assert host.farm.finish(grind)["total"]["outcomes"]["pass"] == 256


def test_more_slots_than_the_hard_limit_allows_are_refused_at_once(host):
    assert host.start("--slots", 256, user=[], files="1024:1024").wait() == 2
    assert "256 slots need at least 1,296 open files" in (host.farm.directory / "agent.log").read_text()


def test_the_junit_export_is_well_formed_whatever_the_command_holds(farm):
    name = "\uffff \ufffe \x0b <&"
    grind = farm.grind("-n1", "--", "true", name)
    document = xml.dom.minidom.parseString(farm.cli("runs", grind["id"], "--format", "junit").stdout)
    assert "\ufffd \ufffd   <&" in document.getElementsByTagName("testsuite")[0].getAttribute("name")
