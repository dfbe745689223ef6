// Following one failure across builds, in which its line, file or words may have changed.
#include <fmt/core.h>
#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include "coordinator/failures/lineages.hpp"

namespace grinder {
namespace {

// The title stands in for the signature, since both change with the line.
FailureForm titled(const std::string& title) {
  return {{title}, title};
}

SeenFailure assertion_seen(int line, const std::string& message, std::set<int64_t> builds) {
  const std::string site = fmt::format("AssertionError in test_drain (queue.py:{})", line);
  return {{{site}, site + ": " + message}, std::move(builds)};
}

TEST(TitleParts, SeparateTheKindThePlaceAndTheWords) {
  const TitleParts parts = parts_of("KeyError in load (cache.py:7): expected the key: user");
  EXPECT_EQ(parts.head, "KeyError");
  EXPECT_EQ(parts.files, Strings{"cache.py"});
  EXPECT_EQ(parts.line, 7);
  EXPECT_EQ(parts.message, "expected the key: user");
  EXPECT_THAT(parts.words, testing::ElementsAre("key", "user"));
  EXPECT_EQ(parts_of("SIGSEGV at libshop.so+0x1f0").files, Strings{"libshop.so"});
  EXPECT_EQ(parts_of("exit code 1: lost update").files, Strings());
}

TEST(Likeness, RanksWhatAnEditCanDoToAFailure) {
  const FailureForm old = titled("AssertionError in test_drain (queue.py:7): an item was lost from the queue");
  const std::vector<std::pair<std::string, Likeness>> cases = {
      {old.title, Likeness::same},
      {"AssertionError in test_drain (queue.py:9): an item was lost from the queue", Likeness::moved},
      {"AssertionError in test_drain (queues.py:70): an item was lost from the queue", Likeness::moved},
      {"AssertionError in test_drain (queue.py:9): the queue lost one item", Likeness::reworded},
      {"AssertionError in test_empty (queue.py:9): an item was lost from the queue", Likeness::reworded},
      {"AssertionError in test_drain (queue.py:9): the lock is held", Likeness::nearby},
      {"AssertionError in test_empty (queue.py:30): the lock is held", Likeness::none},
      {"KeyError in test_drain (queue.py:7): no such key", Likeness::none},
  };
  for (const auto& [title, likeness] : cases) {
    EXPECT_EQ(likeness_of(old, titled(title)), likeness) << title;
    EXPECT_EQ(likeness_of(titled(title), old), likeness) << title;
  }
}

TEST(Lineages, AnAssertionThatMovesToTheLineOfAnotherStaysItself) {
  const std::vector<SeenFailure> seen = {
      assertion_seen(7, "an item was lost", {1}), assertion_seen(8, "wrong order here", {1}),
      assertion_seen(8, "an item was lost", {2}), assertion_seen(9, "wrong order here", {2})};
  EXPECT_THAT(lineages_of(seen, Likeness::reworded), testing::ElementsAre(0, 1, 0, 1));
}

TEST(Lineages, TwinsAreToldApartByTheirOrderAndALoneOneJoinsNeither) {
  std::vector<SeenFailure> seen = {assertion_seen(7, "", {1}), assertion_seen(12, "", {1}),
                                   assertion_seen(20, "", {2})};
  EXPECT_THAT(lineages_of(seen, Likeness::reworded), testing::ElementsAre(0, 1, 2));
  seen.push_back(assertion_seen(15, "", {2}));
  EXPECT_THAT(lineages_of(seen, Likeness::reworded), testing::ElementsAre(0, 1, 1, 0));
}

RC_GTEST_PROP(Lineages, NeverJoinTwoFailuresOfOneBuild, ()) {
  const Strings messages = {"", "an item was lost", "one item is lost", "wrong order here"};
  std::vector<SeenFailure> seen;
  for (int line = *rc::gen::inRange(1, 12); line > 0; --line)
    seen.push_back(assertion_seen(line, *rc::gen::elementOf(messages), {*rc::gen::inRange<int64_t>(0, 5)}));
  const std::vector<size_t> lineages = lineages_of(seen, Likeness::nearby);
  for (size_t one = 0; one < seen.size(); ++one) {
    RC_ASSERT(lineages[one] <= one);
    for (size_t other = 0; other < one; ++other)
      RC_ASSERT(lineages[one] != lineages[other] || seen[one].builds != seen[other].builds);
  }
}

RC_GTEST_PROP(TitleParts, ComeFromAnyText, ()) {
  const Strings pieces = {" in ", " at ", "(", ")", ":", ": ", "7", "+0x", "f", "a.c", " ", "...", ","};
  const std::string title = join(*rc::gen::container<Strings>(rc::gen::elementOf(pieces)), "");
  const TitleParts parts = parts_of(title);
  RC_ASSERT(title.starts_with(parts.head) && title.ends_with(parts.message));
  RC_ASSERT(likeness_of(titled(title), titled(title)) == Likeness::same);
}

}  // namespace
}  // namespace grinder
