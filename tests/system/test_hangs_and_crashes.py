"""Stacks before a kill, cores and their backtraces, and the files kept from a failing run."""

import os
import shutil
import signal
from pathlib import Path

import pytest
from grinds import titles
from kernel import needs_cores, needs_ptrace

STUCK = r"""
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

void await_reply(void) { for (;;) pause(); }
void drain_queue(void) { for (;;) pause(); }

int main(int argc, char** argv) {
  printf("worker %d starts\n", getpid());
  fflush(stdout);
  if (fork() != 0) return wait(NULL) < 0;
  if (strcmp(argv[1], "1") == 0) drain_queue();
  await_reply();
}
"""

DEADLOCK = r"""
#include <pthread.h>
#include <stdio.h>

pthread_mutex_t ledger = PTHREAD_MUTEX_INITIALIZER, stock = PTHREAD_MUTEX_INITIALIZER;
pthread_barrier_t both;

void* sell(void* unused) {
  pthread_mutex_lock(&ledger);
  pthread_barrier_wait(&both);
  pthread_mutex_lock(&stock);
  return unused;
}

void* restock(void* unused) {
  pthread_mutex_lock(&stock);
  pthread_barrier_wait(&both);
  pthread_mutex_lock(&ledger);
  return unused;
}

int main(void) {
  pthread_t first, second;
  pthread_barrier_init(&both, NULL, 2);
  pthread_create(&first, NULL, sell, NULL);
  pthread_create(&second, NULL, restock, NULL);
  puts("open");
  fflush(stdout);
  return pthread_join(first, NULL);
}
"""

# Holds the lock that gcov takes before it merges its counters into a file, and starts the program under it.
LOCKED_COUNTERS = r"""
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

int main(int argc, char** argv) {
  return lockf(open(argv[1], O_RDWR | O_CREAT, 0666), F_LOCK, 0) || system(argv[2]);
}
"""

CRASHES = r"""
#include <stdlib.h>

void read_header(int* header) { *header = 1; }
void close_stream(int* stream) { *stream = 2; }

int main(int argc, char** argv) {
  (atoi(argv[1]) % 2 ? read_header : close_stream)(NULL);
}
"""

JAVA_HANG = """
public class Hang {
  static void awaitShipment() throws Exception {
    new java.io.File("ready").createNewFile();
    new java.util.concurrent.CountDownLatch(1).await();
  }
  public static void main(String[] arguments) throws Exception { awaitShipment(); }
}
"""

JAVA_CRASH = """
public class Crash {
  public static void main(String[] arguments) throws Exception {
    var field = sun.misc.Unsafe.class.getDeclaredField("theUnsafe");
    field.setAccessible(true);
    ((sun.misc.Unsafe) field.get(null)).putInt(0L, 1);
  }
}
"""

JAVA = ["java", "-Xshare:auto", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xmx64m"]


def fetched(farm, grind, run):
    """{name: bytes} of what `grinder fetch` writes."""
    directory = farm.directory / f"fetched-{grind['id']}-{run}"
    farm.cli("fetch", grind["id"], run, "-o", directory)
    return {str(path.relative_to(directory)): path.read_bytes() for path in directory.rglob("*") if path.is_file()}


def path_with(farm, *programs):
    """An environment in which only these programs are found."""
    directory = farm.directory / "path"
    directory.mkdir()
    for program in programs:
        (directory / program).symlink_to(shutil.which(program))
    return {"PATH": str(directory)}


@needs_ptrace
@pytest.mark.parametrize("debugger", ["eu-stack", "gdb"])
def test_hangs_are_grouped_by_the_function_that_hangs(farm, compile_c, debugger):
    runs = 3 if debugger == "eu-stack" else 1
    command = ["--", compile_c("stuck", STUCK), "{{run}}"]
    grind = farm.grind("-n", runs, "-j", runs, "--silence", 2, *command, env=path_with(farm, debugger), expect=1)
    assert grind["total"]["outcomes"]["timeout"] == runs
    expected = {"hang in drain_queue": 1} | ({"hang in await_reply": 2} if runs == 3 else {})
    assert {title.split(" (")[0]: count for title, count in titles(grind).items()} == expected
    stacks = fetched(farm, grind, 1)["stacks.txt"]
    assert stacks.count(b"== process ") == 2
    assert b"drain_queue" in stacks
    assert stacks.strip() in farm.log(grind, 1)


@pytest.mark.parametrize("debuggers", ["absent", "refused"])
def test_without_a_debugger_a_hang_is_described_from_proc(farm, compile_c, debuggers):
    env = path_with(farm)
    for name in ("eu-stack", "gdb") if debuggers == "refused" else ():
        script = Path(env["PATH"]) / name
        script.write_text("#!/bin/sh\necho 'ptrace: Operation not permitted.' >&2\nexit 1\n")
        script.chmod(0o755)
    grind = farm.grind("-n", 1, "--silence", 2, "--", compile_c("stuck", STUCK), "1", env=env, expect=1)
    (title,) = titles(grind)
    assert title.startswith("hang in stuck")
    assert farm.log(grind, 1).count(b"state S") == 2


@needs_ptrace
def test_a_deadlock_names_both_sides(farm, compile_c):
    grind = farm.grind("-n", 2, "-j", 2, "--silence", 2, "--", compile_c("shop", DEADLOCK, "-pthread"), expect=1)
    assert titles(grind) == {"hang in restock and in sell": 2}


@needs_ptrace
def test_a_hang_while_gcov_merges_counters_is_named_and_its_file_kept(farm, compile_c):
    program = compile_c("covered", '#include <unistd.h>\nint main(void) { write(1, "done\\n", 5); }', "--coverage")
    counters = program.with_suffix(".gcda")
    assert farm.spawn(program).wait() == 0
    # The counters go to their usual place, which is where the lock is.
    command = [compile_c("locker", LOCKED_COUNTERS), counters, f"env -u GCOV_PREFIX {program}"]
    grind = farm.grind("-n", 1, "--silence", 2, "--keep", counters, "--", *command, expect=1)
    (title,) = titles(grind)
    assert title.startswith("hang in ")
    assert "gcov" in title
    assert fetched(farm, grind, 1)["covered.gcda"] == counters.read_bytes()


def test_a_hung_jvm_is_named_by_its_java_method(farm):
    (farm.cwd / "Hang.java").write_text(JAVA_HANG)
    script = '"$@" & until [ -e ready ]; do echo starting; sleep 0.1; done; wait'
    grind = farm.grind("-n", 1, "--silence", 2, "--", "sh", "-c", script, "sh", *JAVA, "Hang.java", expect=1)
    (title,) = titles(grind)
    assert title.startswith("hang in Hang.awaitShipment")
    assert b"at Hang.awaitShipment(Hang.java:" in farm.log(grind, 1)


@pytest.mark.parametrize(
    ("handler", "ending"),
    [("echo got TERM; exit 0", (0, None)), ("echo got TERM", (None, signal.SIGKILL))],
    ids=["obeys TERM", "outstays TERM"],
)
def test_a_timeout_sends_term_then_kill_and_is_never_a_pass(farm, handler, ending):
    os.mkfifo(farm.cwd / "never")
    script = f"trap '{handler}' TERM; echo ready; while :; do read line <> never; done"
    grind = farm.grind("-n", 1, "--silence", 2, "--", "sh", "-c", script, expect=1)
    (run,) = farm.runs(grind)
    assert (run["outcome"], run["exit_code"], run["signal"]) == ("timeout", *ending)
    assert farm.log(grind, 1).startswith(b"ready\ngot TERM\n")


def test_output_resets_the_silence_limit_but_not_the_time_limit(farm):
    chatter = "while :; do echo busy; sleep 0.1; done"
    grind = farm.grind("-n", 1, "--timeout", 4, "--silence", 3, "--", "sh", "-c", chatter, expect=1)
    (run,) = farm.runs(grind)
    assert (run["outcome"], run["reason"]) == ("timeout", "still running after 4 s")
    assert run["seconds"] >= 4


def test_a_stopped_process_times_out(farm):
    grind = farm.grind("-n", 1, "--silence", 1, "--", "sh", "-c", "echo stopping; kill -STOP $$", expect=1)
    assert grind["total"]["outcomes"]["timeout"] == 1


@needs_cores
@pytest.mark.parametrize("debugger", ["eu-stack", "gdb"])
def test_crashes_are_grouped_by_the_backtrace_of_their_core(farm, compile_c, debugger):
    command = ["--", compile_c("crashes", CRASHES), "{{run}}"]
    grind = farm.grind("-n", 2, "-j", 1, *command, env=path_with(farm, debugger), expect=1)
    assert [(run["outcome"], run["signal"]) for run in farm.runs(grind)] == [("crash", signal.SIGSEGV)] * 2
    assert {title.split(" (")[0] for title in titles(grind)} == {"SIGSEGV in read_header", "SIGSEGV in close_stream"}
    files = fetched(farm, grind, 1)
    assert files["core"].startswith(b"\x7fELF")
    assert b"read_header" in files["stacks.txt"]
    assert list(farm.cwd.iterdir()) == []


@needs_cores
def test_one_crash_is_one_group_when_slots_share_a_directory(farm, compile_c):
    grind = farm.grind("-n", 12, "-j", 4, "--", compile_c("crashes", CRASHES), "1", expect=1)
    assert {title.split(" (")[0]: count for title, count in titles(grind).items()} == {"SIGSEGV in read_header": 12}
    assert "core" in fetched(farm, grind, grind["groups"][0]["example"])
    assert list(farm.cwd.iterdir()) == []


CORES_COME_AND_GO = """
#include <fcntl.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

int main(int count, char** arguments) {
  const int run = atoi(arguments[1]);
  for (int turn = 0; run % 2 && turn < 200; ++turn) {
    close(open("core", O_WRONLY | O_CREAT, 0600));
    unlink("core");
  }
  struct rlimit limit;
  return getrlimit(RLIMIT_CORE, &limit) != 0 || limit.rlim_cur == 0;
}
"""


@needs_cores
def test_another_slots_core_is_never_taken_for_a_file_that_was_there_before(farm, compile_c):
    grind = farm.grind("-n", 600, "-j", 2, "--", compile_c("cores", CORES_COME_AND_GO), "{{run}}", expect=None)
    assert grind["total"]["outcomes"]["pass"] == 600


@needs_cores
def test_a_crash_is_never_given_another_slots_backtrace(farm, compile_c):
    grind = farm.grind("-n", 12, "-j", 4, "--", compile_c("crashes", CRASHES), "{{run}}", expect=1)
    title_of = {group["signature"]: group["title"] for group in grind["groups"]}
    for run in farm.runs(grind):
        assert ("close_stream" if run["run"] % 2 else "read_header") not in title_of[run["signature"]], run


@needs_cores
@pytest.mark.parametrize(("status", "outcome"), [("$?", "fail"), ("0", "pass")])
def test_the_core_of_a_child_is_not_left_behind(farm, compile_c, status, outcome):
    script = f"{compile_c('crashes', CRASHES)} 1; exit {status}"
    grind = farm.grind("-n", 1, "--", "sh", "-c", script, expect=None)
    assert grind["total"]["outcomes"][outcome] == 1
    assert ["read_header" in title for title in titles(grind)] == [True] * grind["total"]["failures"]
    assert list(farm.cwd.iterdir()) == []


@needs_cores
@pytest.mark.parametrize("content", [b"the user's notes\n", b""], ids=["text", "empty"])
def test_a_users_own_file_named_core_survives(farm, compile_c, content):
    (farm.cwd / "core").write_bytes(content)
    grind = farm.grind("-n", 2, "--", compile_c("crashes", CRASHES), "1", expect=1)
    assert grind["total"]["outcomes"]["crash"] == 2
    assert (farm.cwd / "core").read_bytes() == content


@needs_cores
def test_a_core_from_before_the_grind_survives(farm, compile_c):
    program = compile_c("crashes", CRASHES)
    farm.spawn("sh", "-c", f"ulimit -c $(ulimit -H -c); exec {program} 2").wait()
    (core,) = farm.cwd.iterdir()
    content = core.read_bytes()
    grind = farm.grind("-n", 1, "--", program, "1", expect=1)
    assert not any("close_stream" in title for title in titles(grind))
    assert core.exists()
    assert core.read_bytes() == content


def test_a_jvm_crash_keeps_its_hs_err_file(farm):
    (farm.cwd / "Crash.java").write_text(JAVA_CRASH)
    (farm.cwd / "hs_err_pid1.log").write_text("from another day")
    grind = farm.grind("-n", 1, "--", *JAVA, "-XX:-CreateCoredumpOnCrash", "Crash.java", expect=1)
    assert titles(grind) == {"JVM crash: SIGSEGV in Unsafe_PutInt": 1}
    (report,) = [content for name, content in fetched(farm, grind, 1).items() if name.startswith("hs_err_pid")]
    assert b"Crash.main" in report


def test_a_failing_run_keeps_its_files_and_a_passing_one_none(farm):
    script = r"""
        mkdir -p "$GRINDER_OUT/deep" logs/inner
        printf 'a\0\377' > "$GRINDER_OUT/deep/state $GRINDER_RUN.bin"
        echo server > logs/inner/server.log
        echo unwanted | tee logs/other.txt > "$TMPDIR/scratch"
        echo 1TISIGINFO > javacore.20240101.1.txt
        mkfifo "$GRINDER_OUT/pipe"
        [ "$GRINDER_RUN" = 1 ]
    """
    farm.serve()
    farm.agent("a")
    grind = farm.grind("-n", 2, "--keep", "logs/**/*.log", "--keep", "absent", "--", "sh", "-c", script, expect=1)
    assert fetched(farm, grind, 2) == {
        "out/deep/state 2.bin": b"a\0\xff",
        "logs/inner/server.log": b"server\n",
        "javacore.20240101.1.txt": b"1TISIGINFO\n",
    }
    assert farm.runs(grind)[0]["files"] == []
    assert "files" in farm.cli("fetch", grind["id"], 1, expect=2).stderr
    assert list(farm.cwd.iterdir()) == []


def test_fetch_overwrites_nothing(farm):
    grind = farm.grind("-n", 1, "--", "sh", "-c", 'echo new > "$GRINDER_OUT/state"; exit 1', expect=1)
    path = farm.cwd / farm.cli("fetch", grind["id"], 1).stdout.strip()
    assert path.read_text() == "new\n"
    path.write_text("edited")
    assert "exists" in farm.cli("fetch", grind["id"], 1, expect=2).stderr
    assert path.read_text() == "edited"


def test_files_are_capped_but_every_group_keeps_its_example(farm):
    # 20 groups of 6 runs are enough to fill the grind's allowance, and there are 22.
    script = """
        echo $GRINDER_RUN | tee -a order > "$GRINDER_OUT/run"
        echo "FATAL: cannot open table $(echo $(((GRINDER_RUN - 1) / 6)) | tr 0-9 g-p)"
        exit 1
    """
    grind = farm.grind("-n", 127, "-j", 1, "--", "sh", "-c", script, expect=1)
    # On a busy machine runs are given back and handed out again, so they need not start in the order of their numbers.
    expected = []
    for run in map(int, (farm.cwd / "order").read_text().split()):
        alike = [other for other in expected if (other - 1) // 6 == (run - 1) // 6]
        if all(run < other for other in alike) or (len(alike) < 5 and len(expected) < 100):
            expected.append(run)
    kept = [run["run"] for run in farm.runs(grind) if run["files"]]
    assert kept == sorted(expected)
    assert len(grind["groups"]) == 22
    assert {group["example"] for group in grind["groups"]} <= set(kept)
    assert fetched(farm, grind, 127) == {"out/run": b"127\n"}


def test_a_run_with_too_many_files_keeps_a_thousand_and_says_so(farm):
    grind = farm.grind("-n", 1, "--", "sh", "-c", 'cd "$GRINDER_OUT"; touch $(seq 1001); exit 1', expect=1)
    assert len(fetched(farm, grind, 1)) == 1000
    assert any("not kept" in warning for warning in grind["warnings"])
