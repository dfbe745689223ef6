#include <gtest/gtest.h>
#include <rapidcheck.h>

#include "agent/tools/profile_file.hpp"
#include "tests/unit/tools_support.hpp"

namespace grinder::test {
namespace {

Profile profile_of(std::string_view text) {
  ProfileSum sum;
  sum.add(text, "out");
  return sum.finish();
}

// "NAME SELF[/INCLUSIVE]" for the first event, with a star after the loader's functions.
Strings costs_of(const Profile& profile) {
  Strings costs;
  for (const FunctionCost& function : profile.functions) {
    costs.push_back(function.name + (function.in_loader ? "* " : " ") + std::to_string(function.self[0]) +
                    (function.inclusive.empty() ? "" : "/" + std::to_string(function.inclusive[0])));
  }
  return costs;
}

std::string callgrind_file(const std::string& body, int total, int part = 1) {
  return "creator: callgrind-3.19.0\npart: " + std::to_string(part) + "\nevents: Ir\n" + body +
         "totals: " + std::to_string(total) + "\n";
}

Profile sent(const Profile& profile) {
  const Json json = Json::parse(to_json(profile).dump());
  return parse_profile(Field(json));
}

TEST(ProfileFile, AgreesWithCgAnnotate) {
  const Profile profile = profile_of(tool_output("cachegrind.out"));
  EXPECT_EQ(join(profile.events, " "), "Ir I1mr ILmr Dr D1mr DLmr Dw D1mw DLmw");
  EXPECT_EQ(profile.totals, (std::vector<int64_t>{2924, 2, 2, 1004, 0, 0, 733, 9, 9}));
  EXPECT_EQ(costs_of(profile), (Strings{"fib 2902", "work 15", "(below main) 7"}));
}

// callgrind_annotate gives fib'2 an inclusive cost of 15,580, five times the whole program's.
TEST(ProfileFile, AgreesWithCallgrindAnnotateButCountsRecursionOnce) {
  const Profile profile = profile_of(tool_output("callgrind.out"));
  EXPECT_EQ(profile.totals, (std::vector<int64_t>{2924, 1004, 733, 2, 0, 9, 2, 0, 9}));
  EXPECT_EQ(costs_of(profile), (Strings{"fib'2 2860/2860", "fib 42/2902", "work 15/2917", "(below main) 3/2920"}));
  EXPECT_EQ(profile.valgrind_version_or_empty, "3.19.0");
}

TEST(ProfileFile, MarksTheLoaderAndTellsNamesakesApart) {
  EXPECT_EQ(
      costs_of(profile_of(callgrind_file("ob=/lib/ld-linux-x86-64.so.2\nfl=???\nfn=strcmp\n0 5\nob=/lib/libc.so.6\n"
                                         "fn=strcmp\n0 4\nfl=/a.c\nfn=init\n0 2\nfl=/b.c\nfn=init\n0 1\n",
                                         12))),
      (Strings{"strcmp [loader]* 5/5", "strcmp 4/4", "init [a.c] 2/2", "init [b.c] 1/1"}));
  EXPECT_EQ(
      costs_of(profile_of("events: Ir\nfl=./elf/./elf/dl-lookup.c\nfn=check_match\n1 5\n"
                          "fl=./string/../sysdeps/x86_64/multiarch/strcmp.S\nfn=strcmp\n1 4\nfn=__strcmp_avx2\n1 3\n"
                          "fl=???\nfn=_dl_start\n0 2\nfl=/app/elf/read.c\nfn=read_elf\n1 1\nsummary: 15\n")),
      (Strings{"check_match* 5", "strcmp* 4", "__strcmp_avx2 3", "_dl_start* 2", "read_elf 1"}));
}

TEST(ProfileFile, RefusesWhatDoesNotAddUp) {
  const std::string text = tool_output("cachegrind.out");
  EXPECT_EQ(refusal([&] { profile_of(replaced(text, "6 2902", "6 2901")); }),
            "out, line 18: states a total that its costs do not add up to");
  EXPECT_EQ(refusal([&] { profile_of(replaced(text, "6 2902", "6 99999999999999999999")); }),
            "out, line 12: has a cost that is not a count");
  EXPECT_EQ(refusal([] { profile_of(callgrind_file("fn=(3)\n0 1\n", 1)); }),
            "out, line 4: uses a name that it has not defined");
}

TEST(ProfileFile, RefusesEveryPrefix) {
  for (const char* name : {"cachegrind.out", "callgrind.out"}) {
    const std::string text = tool_output(name);
    for (size_t size = 0; size < text.size(); ++size) {
      ASSERT_NE(refusal([&] { profile_of(text.substr(0, size)); }), "accepted") << name << " " << size;
    }
  }
}

TEST(ProfileFile, ArbitraryBytesAreRefusedOrGiveAProfileThatCanBeSent) {
  for (const char* name : {"cachegrind.out", "callgrind.out"}) {
    const std::string text = tool_output(name);
    EXPECT_TRUE(rc::check([&](const std::string& bytes) {
      const auto at = *rc::gen::resize(100, rc::gen::inRange<size_t>(0, text.size()));
      Profile profile;
      if (refusal([&] { profile = profile_of(text.substr(0, at) + bytes + text.substr(at)); }) != "accepted") return;
      RC_ASSERT(sent(profile).functions == profile.functions);
      int64_t self = 0;
      for (const FunctionCost& function : profile.functions) self += function.self[0];
      RC_ASSERT(self <= profile.totals[0]);
    }));
  }
}

TEST(ProfileFile, KeepsNamesApartThatWouldBeShownAlike) {
  const Profile profile = profile_of("events: Ir\nfn=f\xfe\n1 3\nfn=f\xff\n1 2\nfn=(others)\n1 1\nsummary: 6\n");
  EXPECT_EQ(costs_of(profile), (Strings{"f\uFFFD 3", "f\uFFFD #3 2", "(others) #1 1"}));
}

TEST(ProfileFile, KeepsLongNamesApart) {
  const std::string stem = "fn=" + std::string(500, 'x');
  const Profile profile = sent(profile_of("events: Ir\n" + stem + "a\n1 2\n" + stem + "b\n1 1\nsummary: 3\n"));
  ASSERT_EQ(profile.functions.size(), 2U);
  EXPECT_EQ(profile.functions[0].name.size(), max_function_name_bytes);
}

TEST(RunProfile, SumsProcessesAndTheirDumpsButNotThoseBeforeAnExec) {
  const ToolResults results = ToolRun{{"callgrind"},
                                      {{"callgrind.out.5.1", callgrind_file("fn=f\n0 100\n", 100)},
                                       {"callgrind.out.5", callgrind_file("fn=f\n0 20\n", 20, 2)},
                                       {"callgrind.out.5.2", callgrind_file("fn=old\n0 7000\n", 7000, 2)},
                                       {"callgrind.out.6", callgrind_file("fn=g\n0 3\n", 3)}}}
                                  .results();
  ASSERT_TRUE(results.profile);
  EXPECT_EQ(results.profile->totals[0], 123);
  EXPECT_EQ(costs_of(*results.profile), (Strings{"f 120/120", "g 3/3"}));
  EXPECT_EQ(results.profile->raw_files.size(), 3U);
  EXPECT_EQ(results.warnings, Strings{});
}

TEST(RunProfile, WarnsThatCachegrindMayCountAForkTwice) {
  const std::string text = tool_output("cachegrind.out");
  ToolRun run{{"cachegrind"}, {{"cachegrind.out.5", text}, {"cachegrind.out.6", replaced(text, "./tiny", "./other")}}};
  EXPECT_EQ(run.results().profile.value().totals[0], 2 * 2924);
  EXPECT_EQ(run.results().warnings, Strings{});
  run.files["cachegrind.out.6"] = text;
  EXPECT_TRUE(contains(run.results().warnings.at(0), "before the fork in both"));
}

TEST(RunProfile, HasNoCountsUnlessEveryProcessFinished) {
  const ToolRun whole{{"cachegrind"}, {{"cachegrind.out.5", tool_output("cachegrind.out")}}};
  std::vector<ToolRun> runs(3, whole);
  runs[0].killed = true;
  runs[1].files["valgrind.log.6"] = "";
  runs[2].files["cachegrind.out.6"] = tool_output("cachegrind.out").substr(0, 300);
  for (const ToolRun& run : runs) {
    const ToolResults results = run.results();
    EXPECT_FALSE(results.profile);
    EXPECT_TRUE(contains(results.warnings.at(0), "no counts"));
    EXPECT_EQ(results.error, "");
  }
}

TEST(Profile, SumsTheCheapestFunctionsBeyondTheLimit) {
  Profile profile{.events = {"Ir"}, .functions = {{"_dl_start", true, {1}}}};
  for (size_t i = 0; i <= max_profile_functions; ++i) {
    profile.functions.push_back({"f" + std::to_string(i), false, {i < 3 ? 2 : 10}});
  }
  rank_functions(profile);
  const Strings costs = costs_of(profile);
  ASSERT_EQ(costs.size(), max_profile_functions);
  EXPECT_EQ(Strings(costs.end() - 2, costs.end()), (Strings{"(others) 6", "_dl_start* 1"}));
}

TEST(Profile, TravelsWholeButForItsPaths) {
  const Profile profile = profile_of(tool_output("callgrind.out"));
  const Profile received = sent(profile);
  EXPECT_EQ(received.events, profile.events);
  EXPECT_EQ(received.totals, profile.totals);
  EXPECT_EQ(received.functions, profile.functions);
  EXPECT_EQ(received.valgrind_version_or_empty, "3.19.0");
  EXPECT_EQ(received.raw_files, Strings{});
}

TEST(Profile, RefusesWhatNoAgentShouldSend) {
  const auto problem = [](const std::string& functions, const std::string& events = R"(["Ir"])") {
    const Json json = Json::parse(R"({"totals":[1],"events":)" + events + R"(,"functions":[)" + functions + "]}");
    return refusal([&] { parse_profile(Field(json)); });
  };
  EXPECT_EQ(problem(R"(["f",false,[1]])"), "accepted");
  EXPECT_TRUE(problem("", R"(["Ir","Ir"])").starts_with("events: "));
  EXPECT_TRUE(problem(R"(["f",false])").starts_with("functions[0]: "));
  EXPECT_TRUE(problem(R"(["f",false,[-1]])").starts_with("functions[0][2][0]: "));
  EXPECT_TRUE(problem(R"(["f",false,[1,1]])").starts_with("functions[0][2]: "));
  EXPECT_TRUE(problem("[\"" + std::string(401, 'f') + "\",false,[]]").starts_with("functions[0][0]: "));
  EXPECT_TRUE(contains(problem(R"(["f",false,[]],["f",true,[]])"), "repeats"));
  EXPECT_TRUE(contains(problem(R"(["f",false,[]],["g",false,[],[]])"), "inclusive"));
  EXPECT_TRUE(contains(problem(R"(["f",false,[9007199254740992]],["g",false,[1]])"), "add up"));
}

}  // namespace
}  // namespace grinder::test
