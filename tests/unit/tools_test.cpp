#include <gtest/gtest.h>
#include <rapidcheck.h>
#include <sys/stat.h>

#include "agent/tools/valgrind_xml.hpp"
#include "agent/verdict/judge.hpp"
#include "schema/model/ladders.hpp"
#include "tests/unit/tools_support.hpp"

namespace grinder::test {
namespace {

Launch launched(Launch launch, const Instruments& instruments, const std::string& directory = "/run/1") {
  instrument(launch, instruments, directory);
  return launch;
}

std::string title_of(const ToolRun& run) {
  Evidence evidence{.exit_code = 0};
  evidence.output.tool_finding = run.results().finding;
  return judge(evidence).title;
}

std::string leak_only_xml() {
  const std::string xml = tool_output("memcheck.xml");
  return xml.substr(0, xml.find("<error>")) + xml.substr(xml.rfind("<error>"));
}

TEST(Valgrind, PutsTheUsersOptionsLastAndEscapesTheDirectory) {
  const Launch launch = launched({{"./t", "-x"}}, {"cachegrind", {"--cache-sim=no"}}, "/a b:%p");
  EXPECT_EQ(launch.arguments, (Strings{"valgrind", "--cachegrind-out-file=/a b:%%p/cachegrind.out.%p",
                                       "--cache-sim=yes", "--quiet", "--sigill-diagnostics=yes", "--tool=cachegrind",
                                       "--trace-children=yes", "--log-file=/a b:%%p/valgrind.log.%p",
                                       "--vgdb-prefix=/a b:%p/vgdb", "--cache-sim=no", "--", "./t", "-x"}));
  EXPECT_EQ(launch.vgdb_prefix, "/a b:%p/vgdb");
}

TEST(Valgrind, RelaunchesThroughAScriptThatReplacesTheFirstOption) {
  const TemporaryDirectory directory;
  replace_file(directory.path() + "/valgrind", "", 0700);
  const Launch launch = launched({{"./t"}, {{"PATH", directory.path()}}}, {"drd"}, directory.path());
  const std::string script = read_file(launch.environment.at("VALGRIND_LAUNCHER"));
  EXPECT_TRUE(launch.arguments[1].starts_with("--xml-file="));
  EXPECT_TRUE(contains(script, shell_words({directory.path() + "/valgrind", launch.arguments[1] + "."}))) << script;
}

TEST(Valgrind, FindingsGroupLikeItsText) {
  const auto title = [](const std::string& tool) {
    return title_of({{tool}, {{"valgrind.xml.7", tool_output(tool + ".xml")}}});
  };
  EXPECT_EQ(title("memcheck"), "Valgrind: Invalid read in stale (bugs.c:9)");
  EXPECT_EQ(title("helgrind"), "Valgrind: Possible data race in bump (bugs.c:11)");
  EXPECT_EQ(title("drd"), "Valgrind: Conflicting access in bump (bugs.c:11)");
}

TEST(Valgrind, AnErrorInAnyProcessComesBeforeALeak) {
  const ToolResults results =
      ToolRun{{"memcheck"}, {{"valgrind.xml.9", leak_only_xml()}, {"valgrind.xml.10.1", tool_output("memcheck.xml")}}}
          .results();
  EXPECT_TRUE(results.finding.starts_with("==10== Invalid read of size 4\n==10==    at 0x")) << results.finding;
  EXPECT_TRUE(contains(results.text, "==10== Process terminating with default action of signal 11 (SIGSEGV)"));
  EXPECT_TRUE(contains(results.text, "==9== 40 bytes in 1 blocks are definitely lost"));
}

TEST(Valgrind, LeaksFollowTheUsersOptions) {
  const auto fails = [](const Strings& options) {
    return !ToolRun{{"memcheck", options}, {{"valgrind.xml.7", leak_only_xml()}}}.results().finding.empty();
  };
  EXPECT_TRUE(fails({}));
  EXPECT_TRUE(fails({"--errors-for-leak-kinds=all"}));
  EXPECT_TRUE(fails({"--leak-check=no", "--leak-check=full"}));
  EXPECT_FALSE(fails({"--leak-check=no"}));
  EXPECT_FALSE(fails({"--errors-for-leak-kinds=possible"}));
}

TEST(Valgrind, AThreadCutShortByASignalIsNoLeak) {
  const std::string xml = tool_output("memcheck-term.xml");
  EXPECT_EQ((ToolRun{{"memcheck"}, {{"valgrind.xml.7", xml}}}.results().finding), "");
  ToolRun unsignalled{{"memcheck"}, {{"valgrind.xml.7", replaced(xml, "<fatal_signal>", "<other>")}}};
  EXPECT_TRUE(contains(unsignalled.results().finding, "possibly lost"));
  unsignalled.killed = true;
  EXPECT_EQ(unsignalled.results().finding, "");
}

TEST(Valgrind, ARunThatItDidNotCheckIsAnError) {
  ToolRun run{{"memcheck"}, {}, "valgrind: Unknown option: --foo\nvalgrind: Use --help\n", 1};
  EXPECT_EQ(run.results().error, "Valgrind could not run the test: Unknown option: --foo");
  run = {{"memcheck"}, {{"valgrind.xml.7", ""}}};
  EXPECT_TRUE(run.results().error.starts_with("Valgrind left no report"));
  run.killed = true;
  EXPECT_EQ(run.results().error, "");
  run = {{"memcheck"}, {{"valgrind.log.7", "==7== FATAL: can't open suppressions file \"x\"\n"}}};
  EXPECT_EQ(run.results().error, "Valgrind could not run the test: FATAL: can't open suppressions file \"x\"");
  run.files["valgrind.xml.6"] = tool_output("memcheck.xml");
  EXPECT_EQ(run.results().error, "") << "a finding is worth more";
}

TEST(Valgrind, EveryPrefixOfTheXmlKeepsTheErrorsSoFar) {
  const std::string xml = tool_output("memcheck.xml");
  const ValgrindReport whole = read_valgrind_xml(xml, 7);
  ASSERT_EQ(whole.errors.size(), 3U);
  size_t opened = 0;
  size_t closed = 0;
  for (size_t size = 0; size <= xml.size(); ++size) {
    const std::string_view prefix = std::string_view(xml).substr(0, size);
    opened += prefix.ends_with("<error>") ? 1 : 0;
    closed += prefix.ends_with("</error>") ? 1 : 0;
    const ValgrindReport report = read_valgrind_xml(prefix, 7);
    ASSERT_EQ(report.errors.size(), opened) << size;
    for (size_t i = 0; i < closed; ++i) ASSERT_EQ(report.errors[i].text, whole.errors[i].text) << size;
  }
}

TEST(Valgrind, ArbitraryBytesHideNoLaterError) {
  const std::string xml = tool_output("memcheck.xml");
  const std::string last = read_valgrind_xml(xml, 7).errors.back().text;
  EXPECT_TRUE(rc::check([&](const std::string& bytes) {
    const auto at = *rc::gen::resize(100, rc::gen::inRange<size_t>(0, xml.rfind("<error>")));
    RC_ASSERT(read_valgrind_xml(xml.substr(0, at) + bytes + xml.substr(at), 7).errors.back().text == last);
  }));
}

TEST(Sanitizers, TheUsersOptionsWin) {
  auto environment = launched({{"./t"}, {{"ASAN_OPTIONS", "detect_leaks=0"}, {"GCOV_PREFIX", "/g"}}}, {}).environment;
  EXPECT_EQ(environment["ASAN_OPTIONS"], "log_path=\"/run/1/sanitizer\":detect_leaks=0");
  EXPECT_EQ(environment["GCOV_PREFIX"], "/g");
  EXPECT_EQ(environment["LLVM_PROFILE_FILE"], "/run/1/coverage/%p-%m.profraw");
  environment = launched({{"./t"}, {{"ASAN_OPTIONS", "log_path=stderr"}}}, {}).environment;
  EXPECT_EQ(environment["ASAN_OPTIONS"], "log_path=stderr");
  EXPECT_FALSE(environment.contains("LSAN_OPTIONS"));
  EXPECT_EQ(launched({}, {}, "/a\"b").environment["TSAN_OPTIONS"], "log_path='/a\"b/sanitizer'");
}

TEST(Sanitizers, ReportsAreFindingsAndChatterIsNot) {
  const std::string chatter =
      "==5==AddressSanitizer: failed to intercept 'crypt'\n"
      "==5==WARNING: AddressSanitizer failed to allocate 0x10 bytes\n"
      "WARNING: ThreadSanitizer: memory layout is incompatible, possibly due to high-entropy ASLR.\n";
  const ToolResults quiet = ToolRun{{}, {{"sanitizer.5", chatter}}}.results();
  EXPECT_EQ(quiet.finding + quiet.error, "");
  EXPECT_EQ(quiet.text, chatter);
  EXPECT_EQ(title_of({{}, {{"sanitizer.5", chatter + tool_output("asan.log")}}}),
            "AddressSanitizer: heap-use-after-free in stale (bugs.c:9)");
  EXPECT_EQ(title_of({{}, {{"sanitizer.5", chatter}, {"sanitizer.6", tool_output("tsan.log")}}}),
            "ThreadSanitizer: data race in bump (bugs.c:11)");
}

TEST(Sanitizers, ASummaryAloneShowsUndefinedBehaviour) {
  ToolRun run{{}, {{"sanitizer.5", "SUMMARY: UndefinedBehaviorSanitizer: signed-integer-overflow a.c:13:32 in \n"}}};
  EXPECT_EQ(run.results().finding, "a.c:13:32: runtime error: signed-integer-overflow\n");
  run.log = "a.c:13:32: runtime error: signed integer overflow: 2 + 2147483647\n";
  EXPECT_EQ(run.results().finding, run.log);
}

TEST(Sanitizers, RefusedOptionsAreAnError) {
  ToolRun run{.log = "AddressSanitizer: ERROR: Flag parsing failed.\n", .exit_code = 1};
  EXPECT_EQ(run.results().error, "a sanitizer could not run: AddressSanitizer: ERROR: Flag parsing failed.");
  run.exit_code = 0;
  EXPECT_EQ(run.results().error, "");
}

TEST(Tools, TextIsBoundedAndLaterFindingsStillCount) {
  const ToolResults results =
      ToolRun{{}, {{"sanitizer.5", std::string(600 << 10, '\n') + "x"}, {"sanitizer.6", tool_output("asan.log")}}}
          .results();
  EXPECT_EQ(results.text.size(), 512U << 10);
  EXPECT_TRUE(contains(results.finding, "heap-use-after-free"));
}

TEST(Tools, AFifoInTheDirectoryDoesNotBlock) {
  const TemporaryDirectory directory;
  ASSERT_EQ(mkfifo((directory.path() + "/sanitizer.5").c_str(), 0600), 0);
  EXPECT_EQ(read_tool_results({}, {}, directory.path(), "", 0, false).text, "");
}

TEST(JitFlags, SeveralXjitBecomeOne) {
  EXPECT_EQ(jit_flags({"-Xjit:count=0", "-Xint", "-Xjit", "-Xjit:{Foo.bar*}(optLevel=cold)", "-Xjitter"}),
            (Strings{"-Xint", "-Xjit:count=0,{Foo.bar*}(optLevel=cold)", "-Xjitter", "-XX:+MergeCompilerOptions"}));
  EXPECT_EQ(jit_flags({"-Xjit", "-XX:-MergeCompilerOptions"}), (Strings{"-Xjit", "-XX:-MergeCompilerOptions"}));
  EXPECT_EQ(jit_flags({"-Xint"}), Strings{"-Xint"});
}

TEST(JitFlags, JoinWhatIsInTheVariable) {
  Launch launch{{"java", "T"}, {{"JAVA_TOOL_OPTIONS", "-Xjit:a  -Dold='x y'"}}};
  const Instruments instruments{.jit = {"-Xjit:b", "-Dq=\"it's\""}};
  EXPECT_EQ(launched(launch, instruments).environment["JAVA_TOOL_OPTIONS"],
            R"("-Dold=x y" -Xjit:a,b "-Dq="'"'"it's"'"'"" -XX:+MergeCompilerOptions)");
  launch.jit_placed = true;
  EXPECT_EQ(launched(launch, instruments).environment["JAVA_TOOL_OPTIONS"], "-Xjit:a  -Dold='x y'");
}

TEST(JitFlags, GoToJtregAsItsOptions) {
  const auto command = [](const Strings& words) { return join(launched({words}, {.jit = {"-Xint"}}).arguments, " "); };
  EXPECT_EQ(command({"/opt/bin/jtreg", "dir"}), "/opt/bin/jtreg -javaoption:-Xint dir");
  EXPECT_EQ(command({"env", "JT_HOME=/opt/jtreg", "jtreg", "d"}), "env JT_HOME=/opt/jtreg jtreg -javaoption:-Xint d");
  EXPECT_EQ(command({"./wrap", "jtreg", "T.java"}), "./wrap jtreg -javaoption:-Xint T.java");
  EXPECT_EQ(command({"java", "-jar", "lib/jtreg.jar", "d"}), "java -jar lib/jtreg.jar -javaoption:-Xint d");
  EXPECT_EQ(command({"make", "jtreg"}), "make jtreg");
  EXPECT_EQ(command({"make", "-C", "test/jtreg", "TEST=T.java"}), "make -C test/jtreg TEST=T.java");
}

TEST(JitFlags, WarnWithoutASignThatAJvmTookThem) {
  const auto warns = [](const Strings& words, const std::string& log, bool placed = false) {
    const ToolRun run{.instruments = {.jit = {"-Xint"}}, .log = log, .launch = {words, {}, "", placed}};
    return !run.results().warnings.empty();
  };
  const std::string picked_up = "Picked up JAVA_TOOL_OPTIONS: -Xmx1g -Xint\n";
  EXPECT_FALSE(warns({"./t"}, picked_up));
  EXPECT_TRUE(warns({"./t"}, ""));
  EXPECT_TRUE(warns({"./t"}, "Picked up JAVA_TOOL_OPTIONS: -Xmx1g\n"));
  EXPECT_FALSE(warns({"jtreg", "T.java"}, "Test results: passed: 1\n"));
  EXPECT_TRUE(warns({"./t"}, picked_up + "Test results: passed: 1\n"));
  EXPECT_FALSE(warns({"java", "-cp", "x", "-Xint", "T"}, "", true));
  EXPECT_FALSE(warns({"sh", "-c", "cd x && java -Xint T"}, "", true));
  EXPECT_TRUE(warns({"java", "T", "-Xint"}, "", true));
}

TEST(JitFlags, OpenJ9AndTkgNeedNoPickedUpLine) {
  ToolRun run{.instruments = {.jit = {"-Xint"}, .for_openj9 = true}};
  EXPECT_EQ(run.results().warnings, Strings());
  run.log = "Test results: passed: 1\n";
  EXPECT_EQ(run.results().warnings.size(), 1U);
  run.instruments.for_openj9 = false;
  run.log.insert(0, "variation: Mode110\nJVM_OPTIONS:  -Xgcpolicy:gencon -Xint \n");
  EXPECT_EQ(run.results().warnings, Strings());
}

TEST(JitFlags, OpenJ9IsKnownByItsLibraries) {
  const TemporaryDirectory jdk;
  make_directories(jdk.path() + "/bin");
  replace_file(jdk.path() + "/bin/java", "");
  const ToolRun run{.instruments = {.jit = {"-Xint"}}, .launch = {{"./t"}, {{"PATH", jdk.path() + "/bin"}}}};
  EXPECT_EQ(run.results().warnings.size(), 1U);
  make_directories(jdk.path() + "/jre/lib/amd64/j9vm");
  EXPECT_EQ(run.results().warnings, Strings());
}

TEST(JitFlags, WarnOfAnXjitThatWouldOverrideThem) {
  const auto warns = [](const Launch& launch) {
    return !ToolRun{.instruments = {.jit = {"-Xjit:count=0"}, .for_openj9 = true}, .launch = launch}
                .results()
                .warnings.empty();
  };
  EXPECT_FALSE(warns({{"java", "-Xjit:verbose", "T"}}));
  EXPECT_TRUE(warns({{"java", "-Xjit:verbose,count=5", "T"}}));
  EXPECT_TRUE(warns({{"java", "T"}, {{"OPENJ9_JAVA_OPTIONS", "-Xjit:count=5"}}}));
  EXPECT_TRUE(warns({{"java", "-XX:-MergeCompilerOptions", "-Xjit:verbose", "T"}}));
}

TEST(JitFlags, OnlyARefusalOfOursIsAnError) {
  const auto refused = [](const std::string& flag, const std::string& log) {
    return !ToolRun{.instruments = {.jit = {flag}}, .log = log + "\n"}.results().error.empty();
  };
  EXPECT_TRUE(refused("-XX:+Foo", "Unrecognized VM option 'Foo'"));
  EXPECT_TRUE(refused("-Xjit:count=0", "Unrecognized option: -Xjit:count=0"));
  EXPECT_TRUE(refused("-XX:Level=9", "Improperly specified VM option 'Level=9'"));
  EXPECT_TRUE(
      refused("-XX:+UseG1GC", "Error occurred during initialization of VM\nMultiple garbage collectors selected"));
  EXPECT_TRUE(
      refused("-XX:CompileCommand=zz,a",
              "CompileCommand: An error occurred during parsing\nError: Unrecognized option 'zz'\nLine: 'zz,a'"));
  EXPECT_TRUE(refused("-Xfoo", "JVMJ9VM007E Command-line option unrecognised: -Xfoo"));
  EXPECT_TRUE(refused("-Xjit:foo", "<JIT: unrecognized option --> 'foo'>"));
  EXPECT_FALSE(refused("-XX:+Foo", "Unrecognized VM option 'FooBar'"));
  EXPECT_FALSE(refused("-XX:Level=1", "Improperly specified VM option 'Level=19'"));
  EXPECT_FALSE(refused("-Xint", "Error occurred during initialization of VM\nCould not reserve enough space"));
}

TEST(Ladders, StartAtTheInterpreter) {
  for (const char* name : {"HotSpot", "openj9"}) {
    EXPECT_EQ(ladder_variants(name).items().front().dump(), R"({"name":"interpreter","jit":["-Xint"]})");
  }
  EXPECT_EQ(ladder_variants("openj9").items().back()["jit"].dump(), R"(["-Xjit:count=0,optLevel=scorching"])");
  EXPECT_EQ(refusal([] { ladder_variants("graal"); }), "ladder: expected hotspot or openj9, got \"graal\"");
}

}  // namespace
}  // namespace grinder::test
