#include <gtest/gtest.h>

#include <csignal>
#include <map>
#include <set>

#include "tests/unit/recorded_runs.hpp"
#include "tests/unit/verdict_support.hpp"

namespace grinder {
namespace {

using test::judge_with_report;
using test::run_of;

struct Bug {
  std::string name;
  int status;
  const char* title;
};

// Each has two real runs in tests/fixtures/logs/failures.
const Bug bugs[] = {
    {"cpp-index", -SIGABRT, "assertion `i < 3 && \"index\"` failed in shop::Cart::operator[] (bugs.cpp:17)"},
    {"cpp-throw", -SIGABRT, "uncaught std::runtime_error: order N is gone"},
    {"cpp-free", -SIGABRT, "abort: free(): double free detected in tcache N"},
    {"asan-name", 1, "AddressSanitizer: heap-buffer-overflow in copy_name (bugs.cpp:22)"},
    {"asan-city", 1, "AddressSanitizer: heap-buffer-overflow in copy_city (bugs.cpp:23)"},
    {"asan-leak", 1, "LeakSanitizer: detected memory leaks in leak_buffer (bugs.cpp:24)"},
    {"asan-deep", 1, "AddressSanitizer: stack-overflow in even"},
    {"asan-overflow", 0,
     "undefined behaviour at bugs.cpp:27: signed integer overflow: N * N cannot be represented in type 'int'"},
    {"tsan-race", 66, "ThreadSanitizer: data race in bump (bugs.cpp:31) and in reset (bugs.cpp:31)"},
    {"memcheck-leak", 99, "Valgrind: memory definitely lost in leak_buffer (bugs.cpp:24)"},
    {"helgrind-race", 0, "Valgrind: Possible data race in bump (bugs.cpp:31) and in reset (bugs.cpp:31)"},
    {"gtest-sums", 1, "Cart.Sums: failure at g.cpp:4: Expected: (getpid()) < (N), actual: N vs N"},
    {"gtest-throws", 1, "Cart.Throws: failure: C++ exception with description \"slot N\" thrown in the test body."},
    {"gtest-exits", 0, "Cart.Exits: early exit 0"},
    {"gtest-segv", -SIGSEGV, "Cart.Segv: SIGSEGV"},
    {"ctest-sums", 8, "sums: ctest: Failed"},
    {"java-price", 1, "AssertionError in Bugs.check (Bugs.java:4), from Bugs.price (Bugs.java:5): value N"},
    {"java-stock", 1, "AssertionError in Bugs.check (Bugs.java:4), from Bugs.stock (Bugs.java:6): value N"},
    {"java-future", 1, "IndexOutOfBoundsException in Bugs.lookup (Bugs.java:7): Index N out of bounds for length N"},
    {"java-deep", 1, "StackOverflowError in Bugs.even"},
    {"java-crash", 1, "JVM crash: SIGSEGV in Unsafe_PutInt"},
    {"python-parse", 1,
     "JSONDecodeError in parse (bugs.py:2): Expecting property name enclosed in double quotes: line N column N (char "
     "N)"},
    {"python-load", 1, "RuntimeError in load (bugs.py:5): no config"},
    {"python-unittest", 1, "AssertionError in test_list (bugs.py:7): Lists differ: [N] != [N]"},
    {"python-segv", -SIGSEGV, "Python: Segmentation fault in <module> (bugs.py:12)"},
    {"pytest-sum", 1, "AssertionError in test_sum (test_cart.py:6): assert N == N"},
    {"pytest-parse", 1, "JSONDecodeError in helper (test_cart.py:3): Expecting value: line N column N (char N)"},
    {"node-price", 1, "TypeError in price (bugs.js:2): Cannot read properties of undefined (reading 'total')"},
    {"node-stock", 1, "AssertionError at bugs.js:3: Expected values to be strictly deep-equal:"},
    {"node-test", 1, "sums: AssertionError at bugs.js:10: N == N"},
    {"perl-is", 1, "pid is one: failure at cart.t:2: got: 'N'"},
    {"cargo-sums", 101, "panic at lib.rs:2: assertion `left == right` failed"},
    {"cargo-unwraps", 101, "panic at lib.rs:3: called `Option::unwrap()` on a `None` value"},
    {"go-sums", 1, "TestSums/small: failure at a_test.go:5: got N"},
    {"go-nilmap", 1, "panic in a.(*Cart).add (a_test.go:4): assignment to entry in nil map"},
    {"go-hangs", 1, "panic in a.drain (a_test.go:7): test timed out after N"},
    {"shell-cat", 1, "exit 1: cat: <path>: No such file or directory"},
    {"shell-unset", 1, "exit 1 at bugs.sh:4: nothing: unbound variable"},
    {"shell-sum", 1, "exit 1: checksum N differs"},
};

std::string failure_log(const std::string& name) {
  return read_file(test::fixture("logs/failures/" + name + ".log"));
}

std::string signature(int status, const std::string& log) {
  return judge(run_of(status, log)).signature;
}

TEST(Signature, EachBugIsOneGroup) {
  std::set<std::string> signatures;
  for (const auto& [name, status, title] : bugs) {
    const Judgement first = judge(run_of(status, failure_log(name + ".1")));
    EXPECT_EQ(first.title, title);
    EXPECT_EQ(first.signature, signature(status, failure_log(name + ".2"))) << name;
    EXPECT_TRUE(signatures.insert(first.signature).second) << name;
  }
}

TEST(Signature, NoiseBeforeAFailureChangesNothing) {
  const std::string noise = "ERROR upload failed, will retry\njava.io.IOException: reset\nTypeError: logged\n";
  for (const auto& [name, status, title] : bugs) {
    const std::string log = failure_log(name + ".1");
    EXPECT_EQ(signature(status, noise + log), signature(status, log)) << name;
  }
}

TEST(Signature, KindsWithoutAFixture) {
  const struct {
    int status;
    const char* log;
    const char* title;
  } table[] = {
      {7, "", "exit 7"},
      {139, "run.sh: line 3: 41 Segmentation fault ./a\n", "exit 139 (SIGSEGV)"},
      {-SIGBUS, "ERROR: no cache\n", "SIGBUS"},
      {1, "FATAL: no lock\ncannot remove it\n", "exit 1: FATAL: no lock"},
      {1, "Tests: 2 failed, 5 passed (0.3 s)\nSuite shelf: 3 checks, 1 failure\n", "exit 1"},
      {1, "shelf.lua:12: expected 4\nerror: see above\n", "exit 1 at shelf.lua:12: expected N"},
      {1, "[w-1] Traceback (most recent call last):\n[w-1]   File \"a.py\", line 2, in f\n[w-1] KeyError: 1\n",
       "KeyError in f (a.py:2)"},
      {1, "java.lang.Error: a\n\tat A.main(A.java:1)\nCaused by: java.io.IOException: b\n\tat A.read(A.java:9)\n",
       "IOException in A.read (A.java:9): b"},
      {-SIGABRT, "FATAL: the pool is reused\n", "SIGABRT: FATAL: the pool is reused"},
      {134, "FATAL: the pool is reused\nAborted\n", "exit 134 (SIGABRT): FATAL: the pool is reused"},
      {-SIGABRT, "error: no cache\nloading\n", "SIGABRT"},
      {1, "the queue is empty\n2 tests failed\n", "exit 1: the queue is empty"},
      {-SIGABRT, "Assertion failed: n > 0 (src/a.c: pop: 9)\n", "assertion `n > 0` failed in pop (a.c:9)"},
      {-SIGABRT, "F0102 10:00:00.1 77 pool.cc:31] Check failed: free > 0\n", "check failed at pool.cc:31: free > N"},
      {1, "Gone [Error]: order 7\n    at pay (file:///a/e.mjs:2:23)\n", "Gone [Error] in pay (e.mjs:2): order N"},
      {1, "no peer\n(Use `node --trace-uncaught ...` to show where)\n\nNode.js v20.1.0\n", "exit 1: no peer"},
      {1, "==1==ERROR: AddressSanitizer: SEGV on unknown address 0x0\n    #0 0x55e1  (/a/cart+0x11b0)\n",
       "AddressSanitizer: SEGV at cart+0x11b0"},
      {101, "thread 'main' panicked at 'no peer', src/net.rs:4:5\n", "panic at net.rs:4: no peer"},
      {66,
       "WARNING: DATA RACE\nWrite at 0x1 by goroutine 7:\n  main.put()\n      /a/m.go:9 +0x1\n\n"
       "Previous read at 0x1 by goroutine 6:\n  main.get()\n      /a/m.go:4 +0x2\n\n",
       "data race in main.get (m.go:4) and in main.put (m.go:9)"},
      {255, "Unhandled exception\nType=Segmentation error vmState=0x00000000\nCompiled_method=shop/Cart.sum(I)D\n",
       "JVM crash: Segmentation error in shop/Cart.sum"},
  };
  for (const auto& [status, log, title] : table) EXPECT_EQ(judge(run_of(status, log)).title, title);
}

TEST(Signature, ARaceIsTheSameInEitherOrder) {
  const auto race = [](const std::string& first, const std::string& second) {
    return "WARNING: ThreadSanitizer: data race (pid=1)\n  Write of size 8 at 0x1 by thread T1:\n    #0 " + first +
           " (a+0x1)\n\n  Previous write of size 8 at 0x1 by thread T2:\n    #0 " + second + " (a+0x2)\n";
  };
  EXPECT_EQ(signature(66, race("put a.c:1", "get a.c:2")), signature(66, race("get a.c:2", "put a.c:1")));
  EXPECT_NE(signature(66, race("put a.c:1", "get a.c:2")), signature(66, race("put a.c:1", "drop a.c:3")));
}

TEST(Signature, LeavesOutWhatBelongsToTheRun) {
  const auto on = [](const std::string& agent, const std::string& log) {
    Evidence evidence = run_of(1, log);
    evidence.run_specific = {agent, "/my work/" + agent};
    return judge(evidence);
  };
  const Judgement first = on("ci", "ci cannot decide on 1 item in /my work/ci/out\n");
  EXPECT_EQ(first.title, "exit 1: <agent> cannot decide on N item in <path>");
  EXPECT_EQ(first.signature, on("big-iron", "big-iron cannot decide on 2 items in /my work/big-iron/out\n").signature);
}

TEST(Signature, ComesFromCrashFilesReportsAndCores) {
  Evidence jvm = run_of(1, "");
  jvm.crash_files = {
      "# A fatal error has been detected by the Java Runtime Environment:\n#\n#  SIGILL (0x4) at pc=0x1, pid=2\n#\n"
      "# Problematic frame:\n# J 512 c2 shop.Cart.sum([D)D (41 bytes) @ 0x1 [0x1+0x2]\n"};
  EXPECT_EQ(judge(jvm).title, "JVM crash: SIGILL in Cart.sum");

  EXPECT_EQ(judge_with_report(1, "", read_file(test::fixture("reports/shop.xml"))).title,
            "AssertionError in CartTest.sums (CartTest.java:12): expected N but was N");
  const auto of_tap = [](const char* tap) { return judge_with_report(0, "", tap).signature; };
  EXPECT_NE(of_tap("1..2\nnot ok\nok\n"), of_tap("1..2\nok\nnot ok\n"));
  EXPECT_NE(of_tap("1..1\nnot ok - utf8\n"), of_tap("1..1\nnot ok - utf16\n"));
  EXPECT_EQ(of_tap("1..1\nnot ok - seed 17\n"), of_tap("1..1\nnot ok - seed 9\n"));

  Evidence crash = run_of(-SIGSEGV, "");
  crash.stacks = read_file(test::fixture("logs/stacks/core.txt"));
  const Judgement by_gdb = judge(crash);
  EXPECT_EQ(by_gdb.title, "SIGSEGV in deref");
  crash.stacks =
      "== core core: ./plain\nPID 7 - core\nTID 7:\n#0  0x000055bab06eb67e deref\n#1  0x000055bab06ebbc4 main\n";
  EXPECT_EQ(judge(crash).signature, by_gdb.signature);
}

Judgement hang(const std::string& stacks, std::string_view log = "") {
  Evidence evidence = run_of(-SIGKILL, log);
  evidence.limit = Limit::time;
  evidence.stacks = stacks;
  return judge(evidence);
}

TEST(Signature, AHangIsNamedAlikeByEveryTool) {
  const std::pair<std::string, const char*> table[] = {
      {"read-eu", "hang in read_reply"},
      {"read-gdb", "hang in read_reply"},
      {"read-vgdb", "hang in read_reply"},
      {"pysub-eu", "hang in read_reply"},
      {"poll-eu", "hang in await_ready"},
      {"spin-eu", "hang in converge"},
      {"deadlock-eu", "hang in pay and in refund"},
      {"deadlock-gdb", "hang in pay and in refund"},
      {"java-deadlock", "hang in Bugs.pay (Bugs.java:10) and in Bugs.refund (Bugs.java:11)"},
      {"java-latch", "hang in Bugs.drain (Bugs.java:12)"},
      {"sleep-eu", "hang in sleep (sleeping)"},
  };
  std::map<std::string, std::string> titles;
  for (const auto& [name, title] : table) {
    const Judgement judgement = hang(read_file(test::fixture("logs/stacks/" + name + ".txt")));
    EXPECT_EQ(judgement.title, title) << name;
    EXPECT_EQ(titles.emplace(judgement.signature, title).first->second, title) << name;
  }
  EXPECT_EQ(titles.size(), 7U);
}

TEST(Signature, AHangWhileMergingCoverageCounters) {
  EXPECT_EQ(
      hang("== process 9 (parent 1): ./python\nTID 9:\n#0  0x1 __read\n#1  0x2 _IO_file_underflow\n#2  0x3 fread\n"
           "#3  0x4 __gcov_read_counter\n#4  0x5 __gcov_merge_topn\n#5  0x6 gcov_do_dump\n")
          .title,
      "hang in __gcov_merge_topn");
}

TEST(Signature, AHangWithoutFramesGoesByProgramAndTest) {
  const std::string stacks =
      "== process 8 (parent 1): ./harness\nthread 8: state S, waiting in do_wait\n"
      "== process 9 (parent 8): /usr/bin/python3 -u /a/sync.py 17\nthread 9: state S, waiting in pipe_read\n";
  EXPECT_EQ(hang(stacks).title, "hang in python3 sync.py (in I/O)");
  const std::string perl = "== process 9 (parent 1): perl a.t\nTID 9:\n#0  0x1 sleep\n#1  0x2 perl_run\n#2  0x3 main\n";
  EXPECT_EQ(hang(perl).title, "hang in perl a.t (sleeping)");
  EXPECT_EQ(hang("", "[ RUN      ] A.b\n[       OK ] A.b\n[ RUN      ] A.c\n").title, "A.c: hang");
}

TEST(SignatureCorpus, EachDirectoryIsOneGroup) {
  if (!path_exists(test::corpus("signatures"))) GTEST_SKIP() << "GRINDER_CORPUS names no such corpus";
  std::set<std::string> signatures;
  for (const std::string& name : list_directory(test::corpus("signatures"))) {
    const std::string directory = test::corpus("signatures/" + name);
    if (!is_directory(directory)) continue;
    const int status = test::status_named(read_file(directory + "/exit"));
    const std::string first = signature(status, read_file(directory + "/1.log"));
    EXPECT_EQ(signature(status, read_file(directory + "/2.log")), first) << name;
    EXPECT_EQ(signature(status, read_file(directory + "/3.log")), first) << name;
    signatures.insert(first);
  }
  EXPECT_EQ(signatures.size(), 17U);
}

}  // namespace
}  // namespace grinder
