#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include "agent/daemon/identity.hpp"
#include "agent/link/link.hpp"
#include "agent/process/bounded_log.hpp"
#include "agent/process/core_file.hpp"
#include "agent/runner/globs.hpp"
#include "agent/runner/launch_plan.hpp"
#include "schema/archive/tree_guard.hpp"
#include "tests/unit/support.hpp"

namespace grinder {
namespace {

using testing::HasSubstr;

const SystemReadings mainframe{
    "host",
    "s390x",
    "4.15.0-20-generic",
    "2.27",
    "ID=ubuntu\nVERSION_ID=\"18.04\"\n",
    "vendor_id : IBM/S390\nprocessor 0: version = FF,  identification = 0A1B2C,  machine = 8561\n"};

TEST(Identity, ListsOneFormOfEachLabelAndAnswersToBoth) {
  const Machine machine = describe_machine("m", {"lab"}, true, mainframe);
  EXPECT_EQ(machine.labels, (Strings{"arch=s390x", "cpu=z15", "glibc=2.27", "kernel=4.15", "lab", "os=ubuntu18.04"}));
  EXPECT_EQ(machine.aliases, (Strings{"s390x", "ub18", "z15"}));
  EXPECT_EQ(describe_machine("m", {"lab"}, false, mainframe).labels, Strings{"lab"});
}

TEST(Identity, AGivenLabelWinsOverADetectedOneOfItsKind) {
  const Machine machine = describe_machine("m", {"ub18", "x86"}, true, mainframe);
  EXPECT_EQ(machine.labels, (Strings{"cpu=z15", "glibc=2.27", "kernel=4.15", "ub18", "x86"}));
  EXPECT_TRUE(machine.answers_to("os=ubuntu18.04"));
  EXPECT_FALSE(machine.answers_to("s390x"));
}

RC_GTEST_PROP(BoundedLog, KeepsExactlyTheHeadAndTailHoweverItIsFed, (const Strings& chunks)) {
  BoundedLog log(5, 20);
  for (const std::string& chunk : chunks) log.add(chunk);
  const std::string all = join(chunks, "");
  const std::string cut = "\n[grinder: " + std::to_string(all.size() - 25) + " bytes cut]\n";
  RC_ASSERT(log.take() == (all.size() <= 25 ? all : all.substr(0, 5) + cut + all.substr(all.size() - 20)));
}

TEST(LaunchPlan, JitFlagsAreWordsWhereTheyStandAloneAndOneWordInsideAnother) {
  const Spec spec = parse_spec(
      Json::parse(R"({"command": ["java", "{{jit}}", "-vm:{{jit}}", "{{seed}}"], "jit": ["-Xa b", "-Dn={{run}}"]})"));
  const Machine machine{"m"};
  const Launch launch = launch_for(spec, spec.variants[0], {machine, {.run = 7, .seed = 123456789}}, {});
  EXPECT_EQ(launch.arguments, (Strings{"java", "-Xa b", "-Dn=7", "-vm:-Xa b -Dn=7", "123456789"}));
  EXPECT_TRUE(launch.jit_placed);
  EXPECT_EQ(cores_for({2, 4, 6}, 2, 2), (std::vector{6, 2}));
}

TEST(CorePattern, BecomesAGlobOrNamesWhoTakesTheCores) {
  EXPECT_EQ(parse_core_pattern("core\n", true).glob, "core.*");
  EXPECT_EQ(parse_core_pattern("/var/crash/%e.%p", true).glob, "/var/crash/*.*");
  EXPECT_EQ(parse_core_pattern("|/usr/share/apport/apport %p", false).elsewhere, "/usr/share/apport/apport");
}

TEST(Globs, MatchAtAnyDepthAndSeeARewriteWithinTheSameInstant) {
  const TemporaryDirectory root;
  const std::string base = root.path() + "/odd [name]";
  make_directories(base + "/a/b");
  for (const char* name : {"/top.xml", "/a/b/deep.xml", "/a/other.txt"}) replace_file(base + name, "x");
  EXPECT_EQ(files_matching(base, "**/*.xml").paths, (Strings{base + "/a/b/deep.xml", base + "/top.xml"}));
  EXPECT_EQ(files_matching(base, "./a").paths.size(), 2);

  FileSnapshot before;
  before.add(files_matching(base, "**").paths);
  replace_file(base + "/top.xml", "x");
  EXPECT_FALSE(before.is_unchanged(base + "/top.xml"));
  EXPECT_TRUE(before.is_unchanged(base + "/a/b/deep.xml"));
}

TEST(TreeGuard, FollowsLinksAsTheKernelWould) {
  const auto verdict = [](const std::vector<std::pair<std::string, std::string>>& links) {
    return test::refusal([&] {
      TreeGuard guard;
      for (const auto& [name, target] : links) guard.add_link(guard.admit(name), target);
      guard.check_links();
    });
  };
  EXPECT_EQ(verdict({{"./bin/java", "../lib/java"}, {"loop", "loop"}}), "accepted");
  EXPECT_THAT(verdict({{"out", "here/.."}, {"here", "."}}), HasSubstr("\"out\" is a link that leads outside"));
  EXPECT_THAT(verdict({{"a", "b"}, {"a/c", "d"}}), HasSubstr("through a link"));
}

struct RecordingHost : LinkHost {
  void send(std::string message) override { sent.push_back(std::move(message)); }
  void kill_runs_of(GrindKey /*grind*/) override {}
  void forget(GrindKey /*grind*/) override {}
  Strings sent;
};

TEST(Spool, CutAtAnyByteItGivesTheWholeReportsBeforeTheCutAndStillTakesMore) {
  const TemporaryDirectory directory;
  const std::string path = directory.path() + "/spool";
  const auto report = [](RunNumber run) { return encode_report({{1, run, 1}, result_of(Outcome::fail, "exit 1")}); };
  for (const RunNumber run : {1, 2}) SpoolFile(path).append(report(run));
  const std::string whole = read_file(path);
  for (size_t size = 0; size <= whole.size(); ++size) {
    SpoolFile spool(path);
    spool.replace({});
    spool.append(whole.substr(0, size));
    spool.append(report(3));
    RecordingHost host;
    const SystemClock clock;
    Link({{"m"}, 1, "s"}, host, spool, clock).on_connected();
    const std::vector<Ticket> held = std::get<Hello>(parse_agent_message(host.sent.at(0))).held;
    ASSERT_EQ(held.size(), 1 + size / (whole.size() / 2)) << size;
    EXPECT_EQ(held.back().run, 3);
  }
}

}  // namespace
}  // namespace grinder
