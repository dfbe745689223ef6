#include "coordinator/targets/aqavit.hpp"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "coordinator/targets/jvm_flags.hpp"
#include "coordinator/targets/target.hpp"
#include "schema/base/files.hpp"
#include "tests/unit/support.hpp"

namespace grinder {
namespace {

Spec grinder_job(const Parameters& given) {
  static const Target target = parse_target("Grinder", Json::parse(read_file("deploy/aqa/Grinder.json")));
  Parameters parameters = given;
  parameters.try_emplace("TARGET", "jdk_math");
  return parse_spec(resolve(target, Json::object({{"parameters", parameters}}), aqavit_platforms()).spec);
}

std::string refusal_of_job(const Parameters& parameters) {
  return test::refusal([&] { aqavit::check(grinder_job(parameters)); });
}

TEST(Aqavit, AValueThatCouldRunOtherCodeIsRefusedByName) {
  const std::map<std::string, Strings> refused = {
      {"TARGET", {"a; id", "a SHELL=id", "-f other.mk", "a\nb", "a\n", "testList TESTLIST=a b=c", "a:=b"}},
      {"CUSTOM_TARGET", {"$(shell id)", "a.java -jdk:/tmp", "../../a.java", "a/../../b.sh", "/tmp/a.sh", "a'b"}},
      {"BUILD_LIST", {"openjdk`id`", "../other", "a/../b"}},
      {"JDK_VERSION", {"11,17"}},
      {"JDK_IMPL", {"hotspot|id"}},
      {"SDK_RESOURCE", {"upstream"}},
      {"TEST_FLAG", {"AOT;id", "$(shell id)"}},
      {"OPENJDK_SHA", {"--upload-pack=id", "HEAD"}},
      {"CUSTOMIZED_SDK_URL",
       {"https://example.org/jdk.tar.gz", "https://api.adoptium.net/v3/binary/a -Kfile",
        "https://api.adoptium.net/v3/binary/%2E%2E/a", "https://api.adoptium.net/v3/binary/a&id"}},
      {"ADOPTOPENJDK_REPO", {"https://example.org/aqa-tests.git", "https://github.com/adoptium/aqa-tests.git.x", "*"}},
      {"ADOPTOPENJDK_BRANCH",
       {"refs/pull/1/head", "refs/merge-requests/1/head", std::string(40, 'a'), "v1-1-gabcd123"}},
      {"JDK_REPO", {"https://github.com/someone/jdk21u.git", "ext::sh -c id"}},
      {"JDK_BRANCH", {"pull/1/head", "0123abcd", "--upload-pack=id", "a b"}},
      {"OPENJ9_REPO", {"https://github.com/someone/openj9.git"}},
      {"TKG_OWNER_BRANCH", {"someone:master", "adoptium:refs/pull/1/head", "adoptium", "../someone:master"}},
      {"STF_OWNER_BRANCH", {"someone:master"}},
      {"JVM_OPTIONS", {"-XX:OnError=id"}},
      {"EXTRA_OPTIONS", {"-XX:OnError=id"}},
      {"APPLICATION_OPTIONS", {"-XX:OnError=id", "-jar other.jar"}},
  };
  for (const auto& [name, values] : refused) {
    for (const std::string& value : values)
      EXPECT_TRUE(refusal_of_job({{name, value}}).starts_with(name + ": ")) << name << "=" << value;
  }
  EXPECT_TRUE(refusal_of_job({{"TARGET", "jdk_custom"}}).starts_with("CUSTOM_TARGET: it is missing"));
  EXPECT_TRUE(refusal_of_job({{"JDK_IMPL", "ibm"}}).starts_with("CUSTOMIZED_SDK_URL: it is missing"));
  EXPECT_EQ(refusal_of_job({{"TARGET", "disabled.sanity.openjdk"},
                            {"JDK_REPO", "https://github.com/adoptium/jdk21u"},
                            {"JDK_BRANCH", "jdk-21.0.4+7"},
                            {"OPENJ9_SYSTEMTEST_OWNER_BRANCH", "eclipse:master"}}),
            "accepted");
}

TEST(Aqavit, EachPlatformOfTheMachinesGetsAJdk) {
  const auto names = [](const Parameters& parameters, const std::vector<Machine>& machines) {
    Strings all;
    const auto by_variant = aqavit::sources_of(grinder_job(parameters), machines);
    for (const Source& source : by_variant.at(0)) all.push_back(source.name);
    return join(all, " ");
  };
  const Machine x86{.facts = {{"arch", "x86_64"}}};
  const Machine alpine{.facts = {{"arch", "aarch64"}, {"os", "alpine-3.20"}}};
  EXPECT_EQ(names({}, {x86, alpine}), "SDK_aarch64_alpine_linux SDK_x86_64_linux TKG JDK_TESTS");
  EXPECT_EQ(names({{"PLATFORM", "S390X_linux"}, {"BUILD_LIST", "system"}}, {x86}),
            "SDK_s390x_linux TKG STF SYSTEMTEST OPENJ9_SYSTEMTEST");
  EXPECT_EQ(names({{"BUILD_LIST", "perf"}}, {}),
            "SDK_aarch64_linux SDK_ppc64le_linux SDK_s390x_linux SDK_x86_64_linux TKG");
}

TEST(JvmFlags, ThoseOfEverydayWorkPass) {
  for (const char* flags :
       {"-Xint -Xnojit -Xbatch -Xmx512m -Xgcpolicy:gencon -Xshareclasses:none -ea -ea:java.util... --enable-preview "
        "-Da.b=1",
        "-Xjit:count=0,disableInlining,optLevel=hot -Xjit:verbose,vlog=jit.log -Xjit:limitFile=(jit.log,1,50)",
        "-Xjit:exclude={java/lang/Math.max(II)I} -Xjit:{java/util/HashMap$TreeNode.*}(optLevel=cold) "
        "-Xjit:{*/Foo$1.*}(count=0)",
        "-Xdump:system:events=throw,filter=java/lang/AssertionError -Xdump:java:file=core.%pid.%seq.txt -Xcheck:jni",
        "-Xlog:gc* -Xlog:gc+heap=debug:file=gc-%p.log:uptime,tags -verbose:gc -XX:ErrorFile=hs_%p.log",
        "--add-opens=java.base/java.lang=ALL-UNNAMED --add-exports java.base/jdk.internal.misc=ALL-UNNAMED",
        "-XX:TieredStopAtLevel=1 -XX:+UseG1GC -XX:CompileCommand=exclude,Shift$Add::kernel "
        "-XX:+HeapDumpOnOutOfMemoryError",
        "-XX:ReservedCodeCacheSize=64m -XX:CompileThresholdScaling=0.1 -Djava.awt.headless=true"})
    EXPECT_EQ(problem_with_jvm_flags(flags), "");
}

TEST(JvmFlags, ThoseThatRunCodeOrReachOutsideAreRefused) {
  for (const char* flags : {"-Xint; id",
                            "-Xint\" & id",
                            "-Xint\nid",
                            "-Xint id",
                            "-Xjit:{a|b}",
                            "$(shell id)",
                            "-Xjit:a$(id)",
                            "-Xjit:a${x}",
                            "-Xjit:a$IFS-javaagent:a.jar",
                            "-Xjit:vlog=$HOME/a",
                            "-XX:OnError=id",
                            "-XX:OnOutOfMemoryError=id",
                            "-XX:On{E,E}rror=id",
                            "-Xdump:tool:events=vmstop,exec=id",
                            "-Xtrace:trigger=method{a,tool}",
                            "-javaagent:a.jar",
                            "-agentlib:jdwp=server=y",
                            "-Xrunjdwp:server=y",
                            "-Xoptionsfile=a",
                            "-XX:VMOptionsFile=a",
                            "-XX:Flags=a",
                            "@options",
                            "-XX:JITServerAddress=host",
                            "-Xbootclasspath/a:a.jar",
                            "--patch-module=java.base=a",
                            "--module-path=a",
                            "--add-opens=a --module-path a",
                            "-Dcom.sun.management.jmxremote.port=1",
                            "-Djdk.test.container.command=reboot",
                            "-Djava.security.policy=a",
                            "-Xjit:vlog=/etc/a",
                            "-Xjit:vlog={,}/etc/a",
                            "-Xlog:gc:/tmp/a",
                            "-Xlog:gc:file=/tmp/a",
                            "-Xloggc:/tmp/a",
                            "-Xlog:gc:file=../a",
                            "-Xverbosegclog:/tmp/a",
                            "-Xdump:directory=/tmp",
                            "-Xdump:java:file=%home/a",
                            "-Xjit:limitFile=(/etc/a,1,2)",
                            "-XX:ErrorFile=/etc/a",
                            "-XX:HeapDumpPath=a/../../b",
                            "-Xlog:gc:file=~/a",
                            "-Xlog:gc:file=.*/a",
                            "-Xlog:gc:file=.[.]/a"})
    EXPECT_NE(problem_with_jvm_flags(flags), "") << flags;
}

RC_GTEST_PROP(JvmFlags, WhatPassesHasNothingThatMakeOrAShellWouldRun, ()) {
  const Strings pieces = {"-Xjit:", "-XX:", "-D", "a", "B", "=", ",", "$",  "(", ")",
                          "{",      "}",    "/",  ".", " ", ";", "`", "\n", "*"};
  const std::string flags =
      "-Xjit:" + join(*rc::gen::resize(6, rc::gen::container<Strings>(rc::gen::elementOf(pieces))), "");
  if (!problem_with_jvm_flags(flags).empty()) return;
  for (const char* harmful : {";", "`", "\n", "$(", "${", "..", "=/", ":/", " a"})
    RC_ASSERT(flags.find(harmful) == std::string::npos);
}

}  // namespace
}  // namespace grinder
