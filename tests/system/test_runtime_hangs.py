"""Real Go, Python and Java programs that hang, and real go test."""

import os
import shutil
import subprocess
import sys

import pytest
from farm import sh
from grinds import titles

GO = """package depot

import (
	"os"
	"testing"
	"time"
)

var turns int

//go:noinline
func drain() { time.Sleep(time.Hour) }

//go:noinline
func refill() { time.Sleep(time.Hour) }

//go:noinline
func turn() { turns++ }

func TestHangs(t *testing.T) {
	os.WriteFile(os.Getenv("READY"), nil, 0o600)
	switch os.Getenv("GRINDER_RUN") {
	case "1", "2":
		drain()
	case "3":
		t.Run("inner", func(t *testing.T) { refill() })
	}
	for {
		turn()
	}
}

func TestPasses(t *testing.T) {}
"""

PYTHON = """
import os, threading, time

def drain():
    time.sleep(3600)

def refill():
    threading.Event().wait()

def turn():
    return 1

def test_hangs():
    open(os.environ["READY"], "w").close()
    run = int(os.environ["GRINDER_RUN"])
    if run < 4:
        (drain if run < 3 else refill)()
    while True:
        turn()

if __name__ == "__main__":
    test_hangs()
"""

SLEEP = 'import os, time; open(os.environ["READY"], "w").close(); time.sleep(3600)'

JAVA = """
public class Depot {
  static void drain() throws Exception { Thread.sleep(3600000); }
  public static void main(String[] words) throws Exception {
    new java.io.File(System.getenv("READY")).createNewFile();
    drain();
  }
}
"""


@pytest.fixture(scope="module")
def go(tmp_path_factory):
    """The options that run go in a module whose tests are compiled, in the cache and as `depot.bin`."""
    directory = tmp_path_factory.mktemp("depot")
    (directory / "go.mod").write_text("module depot\ngo 1.19\n")
    (directory / "depot_test.go").write_text(GO)
    variables = {"GOCACHE": str(directory / "cache"), "GOFLAGS": "-vet=off", "GOPROXY": "off", "CGO_ENABLED": "0"}
    subprocess.run(["go", "test", "-c", "-o", "depot.bin"], cwd=directory, env=os.environ | variables, check=True)
    return ["--dir", directory, *(f"--env={name}={value}" for name, value in variables.items())]


def grind_of(farm, command, *options, runs=1):
    """However slowly the program starts, the run is silent only once the program has made the file that READY names."""
    script = 'export READY=$TMPDIR/ready; (until [ -e "$READY" ]; do echo; sleep 0.1; done) & exec "$@"'
    return farm.grind("-n", runs, "-j", 4, "--silence", 2, *options, "--", *sh(script, *command), expect=None)


@pytest.mark.parametrize("command", [["./depot.bin"], sh("go test -json ./...; echo done")], ids=["binary", "go test"])
def test_go(farm, go, command):
    assert titles(grind_of(farm, command, *go, runs=4)) == {
        "hang in depot.drain (depot_test.go)": 2,
        "hang in depot.refill (depot_test.go)": 1,
        "hang in depot.TestHangs (depot_test.go)": 1,
    }


def test_go_tests_that_are_cached_or_not_selected_are_empty(farm, go):
    def reasons(*flags):
        grind = farm.grind("-n", 2, "-j", 1, *go, "--", "go", "test", "-json", *flags, ".", expect=None)
        return [run["reason"] for run in farm.runs(grind)]

    assert reasons("-run=Passes", "-count=1") == [None, None]
    assert reasons("-run=Passes")[1].endswith("add -count=1")
    assert reasons("-run=Renamed", "-count=1")[0].startswith("go test ran no test; check -run")


@pytest.mark.parametrize("runner", [[], ["-m", "pytest", "-p", "no:cacheprovider"]], ids=["script", "pytest"])
def test_python(farm, tmp_path, runner):
    (tmp_path / "test_depot.py").write_text(PYTHON)
    command = [sys.executable, "-B", *runner, "test_depot.py"]
    assert titles(grind_of(farm, command, "--dir", tmp_path, runs=4)) == {
        "hang in drain (test_depot.py)": 2,
        "hang in refill (test_depot.py)": 1,
        "hang in test_hangs (test_depot.py)": 1,
    }


def test_a_python_program_that_waits_for_term_still_gets_it(farm, tmp_path):
    script = "import signal, sys; signal.signal(15, lambda *_: sys.exit(7)); " + SLEEP
    (run,) = farm.runs(grind_of(farm, [sys.executable, "-c", script]))
    assert (run["outcome"], run["exit_code"]) == ("timeout", 7)


def test_a_script_does_not_go_on_after_its_program_has_printed_its_stacks(farm, tmp_path):
    grind_of(farm, sh('"$1" -c "$2"; touch "$3"', sys.executable, SLEEP, tmp_path / "next"))
    assert not (tmp_path / "next").exists()


def test_a_jvm_that_jcmd_cannot_reach(farm, tmp_path):
    (tmp_path / "Depot.java").write_text(JAVA)
    subprocess.run(["javac", "Depot.java"], cwd=tmp_path, check=True)
    command = [shutil.which("java"), "-XX:+DisableAttachMechanism", "Depot"]
    assert titles(grind_of(farm, command, "--dir", tmp_path)) == {"hang in Depot.drain (Depot.java:3)": 1}
