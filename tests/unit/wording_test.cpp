// What users read where a count is one, or where two parts of a result would say the same.
#include <gmock/gmock.h>

#include "coordinator/text/grind_text.hpp"
#include "coordinator/wording/sentences.hpp"
#include "coordinator/wording/summary.hpp"

namespace grinder {
namespace {

GrindFacts grind_on_two_slots(const Json& spec, int64_t passes, int64_t failures) {
  GrindFacts grind{.spec = load_spec(spec)};
  grind.record.state = GrindState::done;
  grind.record.ended_at = 1;
  grind.machines[1].name = "a";
  grind.machines[1].facts["slots"] = "2";
  Tally tally;
  tally[Outcome::pass] = passes;
  tally[Outcome::fail] = failures;
  grind.cells.push_back({0, 1, tally});
  return grind;
}

TEST(Wording, AGrindThatAlwaysFailedSaysSoOnce) {
  const GrindFacts grind = grind_on_two_slots(Json::parse(R"({"command": ["t"]})"), 0, 2);
  EXPECT_EQ(summary_of(grind), "Failed 2 of 2: 100% (16% to 100%).");
}

TEST(Wording, ASharedDirectoryIsNotBlamedForShuffledRuns) {
  Json spec = Json::parse(R"({"command": ["t"], "dir": "/src"})");
  EXPECT_TRUE(conclude(grind_on_two_slots(spec, 3, 3), {}, {}).shared_directory);
  EXPECT_FALSE(conclude(grind_on_two_slots(spec.set("shuffle", true), 3, 3), {}, {}).shared_directory);
}

TEST(Wording, TheOnlyCaseOrLineIsNotCounted) {
  const auto sentence = [](const NarrowResult& result) {
    return sentence_for(SearchConclusion{.finding = SearchFinding::found, .result = result});
  };
  EXPECT_THAT(sentence({.items = {"a"}, .lines = 1, .test_case = "b"}),
              testing::StartsWith("b fails after a, the only case before it ("));
  EXPECT_THAT(sentence({.items = {"a"}, .lines = 3, .test_case = "b"}),
              testing::StartsWith("b fails after a: 1 of the 3 cases before it ("));
  EXPECT_THAT(sentence({.items = {"a"}, .lines = 1}), testing::StartsWith("The failure needs the file's one line ("));
}

TEST(Wording, ChangesShortenTheHashesOfBuildsAndNoOtherValue) {
  const std::string hash(64, 'a');
  const auto text = [](const char* field, const std::string& to) {
    const Json change = Json::object({{"field", field}, {"to", to}});
    return changes_text(Json::object({{"changes", Json::Array{change}}}));
  };
  EXPECT_EQ(text("commit", hash.substr(0, 40)), "  commit: (unset) -> \"aaaaaaaaaaaa\"\n");
  EXPECT_EQ(text("ship", "sha256:" + hash), "  ship: (unset) -> \"sha256:aaaaaaaaaaaa\"\n");
  EXPECT_THAT(text("name", hash), testing::HasSubstr(hash));
}

}  // namespace
}  // namespace grinder
