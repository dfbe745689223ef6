"""The same five cases for each test runner.

In their order: `adds` passes, `broken` fails, `flaky` fails if the seed is odd, and `victim` fails after `pollutes`.
"""

import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

NODE_PACKAGES = Path(__file__).parent / "javascript" / "node_modules"
JDK = Path(shutil.which("javac")).resolve().parents[1]
QUICK_JVM = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"]


@dataclass
class Suite:
    files: dict
    command: list
    name: str  # The full name of each case, with {} for its own word.
    build: tuple = ()
    shuffles: bool = True

    def write(self, directory):
        for name, text in self.files.items():
            (directory / name).parent.mkdir(parents=True, exist_ok=True)
            (directory / name).write_text(text)
        if "package.json" in self.files:
            (directory / "node_modules").symlink_to(NODE_PACKAGES)
        if self.build:
            subprocess.run(self.build, cwd=directory, check=True, capture_output=True)


PYTEST = """
import os
import pytest

state = []

@pytest.mark.parametrize("_", ["a b"])
class TestShop:
    def test_adds(self, _): pass
    def test_broken(self, _): assert 1 + 1 == 3
    def test_flaky(self, _): assert int(os.environ["GRINDER_SEED"]) % 2 == 0
    def test_pollutes(self, _): state.append(1)
    def test_victim(self, _): assert not state
"""

GOOGLETEST = """
#include <gtest/gtest.h>
#include <cstdlib>

bool polluted = false;
TEST(Shop, adds) {}
TEST(Shop, broken) { EXPECT_EQ(1 + 1, 3); }
TEST(Shop, flaky) { EXPECT_EQ(std::atoi(std::getenv("GRINDER_SEED")) % 2, 0); }
TEST(Shop, pollutes) { polluted = true; }
TEST(Shop, victim) { EXPECT_FALSE(polluted); }
"""

SCRIPTS = {
    "adds": "true",
    "broken": "echo error: no shelf; false",
    "flaky": "[ $((GRINDER_SEED % 2)) = 0 ]",
    "pollutes": "touch $TMPDIR/polluted",
    "victim": "[ ! -e $TMPDIR/polluted ]",
}

GO = """
package shop

import ("os"; "strconv"; "testing")

var polluted bool

func Test_adds(t *testing.T) { t.Log("all is well") }
func Test_broken(t *testing.T) { t.Error("got 2, want 3") }
func Test_flaky(t *testing.T) {
	if seed, _ := strconv.Atoi(os.Getenv("GRINDER_SEED")); seed%2 == 1 { t.Error("got an odd seed, want an even one") }
}
func Test_pollutes(t *testing.T) { polluted = true }
func Test_victim(t *testing.T) { if polluted { t.Fatal("got dirt, want none") } }
"""

RUST = """
#![cfg(test)]
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
static POLLUTED: AtomicBool = AtomicBool::new(false);
mod t {
    use super::*;
    #[test] fn adds() {}
    #[test] fn broken() { assert_eq!(1 + 1, 3); }
    #[test] fn flaky() { assert_eq!(std::env::var("GRINDER_SEED").unwrap().parse::<u32>().unwrap() % 2, 0); }
    #[test] fn pollutes() { POLLUTED.store(true, SeqCst); }
    #[test] fn victim() { assert!(!POLLUTED.load(SeqCst)); }
}
"""

JAVASCRIPT = """
let polluted = false;
describe("shop (1)", () => {
  it("adds", () => {});
  it("broken", () => { assert.equal(1 + 1, 3); });
  it("flaky", () => { assert.equal(process.env.GRINDER_SEED % 2, 0); });
  it("pollutes", () => { polluted = true; });
  it("victim", () => { assert.equal(polluted, false); });
});
"""
REQUIRE_ASSERT = 'const assert = require("assert");'

JAVA = """
package shop;
import org.junit.*;

@FixMethodOrder(org.junit.runners.MethodSorters.NAME_ASCENDING)
public class ShopTest {
  static boolean polluted;
  @Test public void adds() {}
  @Test public void broken() { Assert.assertEquals(3, 1 + 1); }
  @Test public void flaky() { Assert.assertEquals(0, Integer.parseInt(System.getenv("GRINDER_SEED")) % 2); }
  @Test public void pollutes() { polluted = true; }
  @Test public void victim() { Assert.assertFalse(polluted); }
}
"""

POM = """
<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>shop</groupId><artifactId>shop</artifactId><version>1</version>
  <dependencies>
    <dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.x</version></dependency>
  </dependencies>
</project>
"""
SUREFIRE = sorted(Path("/usr/share/maven-repo/org/apache/maven/plugins/maven-surefire-plugin").glob("*/*.jar"))

# It prints what TKG's makefiles do around each target.
TKG = """
TESTLIST = shop_adds_0,shop_broken_0,shop_flaky_0,shop_pollutes_0,shop_victim_0
_sanity _testList:
\t@status=0; for target in $$(echo $(TESTLIST) | tr , ' '); do \\
\t  echo "Running test $$target ..."; echo TESTING:; \\
\t  if sh $$target.sh; then echo $${target}_PASSED; else echo $${target}_FAILED; status=1; fi; \\
\tdone; exit $$status
"""

SUITES = {
    "pytest": Suite(
        {"tests/test_shop.py": PYTEST, "pytest.ini": ""},
        [sys.executable, "-m", "pytest", "-q"],
        "tests.test_shop.TestShop.test_{}[a b]",
    ),
    "googletest": Suite(
        {"shop.cpp": GOOGLETEST},
        ["./shop"],
        "Shop.{}",
        ("g++", "shop.cpp", "-o", "shop", "-lgtest_main", "-lgtest", "-pthread"),
    ),
    "ctest": Suite(
        {f"{name}.sh": script for name, script in SCRIPTS.items()}
        | {"CTestTestfile.cmake": "".join(f"add_test(shop.{name} /bin/sh {name}.sh)\n" for name in SCRIPTS)},
        ["ctest"],
        "shop.{}",
        shuffles=False,
    ),
    "go": Suite(
        {"go.mod": "module example.org/shop\n", "shop_test.go": GO},
        ["sh", "-c", "cd . && go test -count=1 -vet=off ./..."],
        "example.org/shop.Test_{}",
    ),
    "cargo": Suite(
        {"Cargo.toml": '[package]\nname = "shop"\nversion = "1.0.0"\nedition = "2021"\n', "src/lib.rs": RUST},
        ["cargo", "test", "--offline", "--", "--test-threads=1"],
        "shop.t::{}",
        shuffles=False,
    ),
    "jest": Suite(
        {"package.json": '{"jest": {"transform": {}}}', "shop.test.js": REQUIRE_ASSERT + JAVASCRIPT},
        ["node_modules/.bin/jest", "--no-watchman"],
        "shop (1) {}",
    ),
    "vitest": Suite(
        {"package.json": "{}", "shop.test.mjs": 'import {assert, describe, it} from "vitest";' + JAVASCRIPT},
        ["node_modules/.bin/vitest", "run", "--no-cache"],
        "shop.test.mjs.shop (1) > {}",
    ),
    "mocha": Suite(
        {"package.json": '{"scripts": {"test": "mocha"}}', "test/shop.js": REQUIRE_ASSERT + JAVASCRIPT},
        ["npm", "test", "--no-update-notifier"],
        "shop (1).{}",
    ),
    "node": Suite(
        {"shop.test.js": 'const {describe, it} = require("node:test");' + REQUIRE_ASSERT + JAVASCRIPT},
        ["node", "--test", "shop.test.js"],
        "test.{}",
        shuffles=False,
    ),
    "maven": Suite(
        {"pom.xml": POM, "ShopTest.java": JAVA},
        ["env", "MAVEN_OPTS=" + " ".join(QUICK_JVM), "mvn", "-o", "-B", "-Dmaven.repo.local=/usr/share/maven-repo"]
        + ["-DforkCount=0", f"org.apache.maven.plugins:maven-surefire-plugin:{SUREFIRE[-1].parent.name}:test"],
        "shop.ShopTest.{}",
        ("javac", "-cp", "/usr/share/java/junit4.jar", "-d", "target/test-classes", "ShopTest.java"),
        shuffles=False,
    ),
    "jtreg": Suite(
        {f"a/{name}.sh": f"# @test\n\n{script}\n" for name, script in SCRIPTS.items()} | {"TEST.ROOT": ""},
        ["jtreg", f"-jdk:{JDK}", *(f"-J{flag}" for flag in QUICK_JVM), "-noreport", "-e:GRINDER_SEED,TMPDIR", "a"],
        "a/{0}.sh.{0}",
        shuffles=False,
    ),
    "tkg": Suite(
        {f"shop_{name}_0.sh": script for name, script in SCRIPTS.items()} | {"makefile": TKG},
        ["make", "_sanity"],
        "shop_{}_0",
        shuffles=False,
    ),
}
