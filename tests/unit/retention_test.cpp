#include "coordinator/retention/retention.hpp"

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <algorithm>

namespace grinder {
namespace {

constexpr Seconds day = 86400;
constexpr Seconds now = 100 * day;

int below(int limit) {
  return *rc::gen::resize(100, rc::gen::inRange(0, limit));
}

template <class Item>
bool has(const std::vector<Item>& items, const Item& item) {
  return std::find(items.begin(), items.end(), item) != items.end();
}

// Grinds share a few blobs. Some of those are not on disk, and some packs are left from grinds that have expired.
Holdings any_holdings() {
  Holdings holdings;
  const auto any_blob = [] { return std::to_string(below(8)); };
  for (int count = below(8); count > 0; --count) holdings.blobs[any_blob()] = {below(100), now - below(30) * day};
  for (int count = below(3); count > 0; --count) holdings.blobs_of_targets.insert(any_blob());
  for (GrindId id = below(10); id > 0; --id) {
    if (below(4) > 0) holdings.packs[id] = {below(100), now};
    if (below(6) == 0) continue;
    const Seconds ended_at = now - below(20) * day;
    const std::set<std::string> blobs = {any_blob(), any_blob()};
    holdings.grinds.push_back({id, ended_at - below(5) * day, below(5) > 0 ? std::optional(ended_at) : std::nullopt,
                               Strings(blobs.begin(), blobs.end())});
  }
  std::ranges::stable_sort(holdings.grinds, {}, &UnexpiredGrind::ended_at);
  return holdings;
}

RetentionRule any_rule() {
  return {below(2) * below(20) * day, int64_t{below(2)} * below(600)};
}

Holdings without(Holdings holdings, const Removals& removals) {
  std::erase_if(holdings.grinds, [&](const UnexpiredGrind& grind) { return has(removals.grinds, grind.id); });
  for (const GrindId id : removals.packs) RC_ASSERT(holdings.packs.erase(id) == 1U);
  for (const std::string& hash : removals.blobs) RC_ASSERT(holdings.blobs.erase(hash) == 1U);
  return holdings;
}

int64_t bytes_in(const Holdings& holdings) {
  int64_t bytes = 0;
  for (const auto& [id, pack] : holdings.packs) bytes += pack.bytes;
  for (const auto& [hash, blob] : holdings.blobs) bytes += blob.bytes;
  return bytes;
}

std::vector<UnexpiredGrind> ended_in(Holdings holdings) {
  std::erase_if(holdings.grinds, [](const UnexpiredGrind& grind) { return !grind.ended_at; });
  return holdings.grinds;
}

bool is_old(const UnexpiredGrind& grind, const RetentionRule& rule) {
  return rule.keep_for > 0 && grind.ended_at.value_or(now) + rule.keep_for < now;
}

TEST(RetentionProperties, NothingInUseIsRemoved) {
  EXPECT_TRUE(rc::check([] {
    const Holdings holdings = any_holdings();
    const Removals removals = plan_removals(holdings, any_rule(), now);
    for (const std::string& hash : holdings.blobs_of_targets) RC_ASSERT(!has(removals.blobs, hash));
    for (const UnexpiredGrind& grind : without(holdings, removals).grinds) {
      RC_ASSERT(!has(removals.packs, grind.id));
      for (const std::string& hash : grind.blobs) RC_ASSERT(!has(removals.blobs, hash));
    }
  }));
}

TEST(RetentionProperties, OnlyEndedGrindsExpireAndTheOldestFirst) {
  EXPECT_TRUE(rc::check([] {
    const Holdings holdings = any_holdings();
    const RetentionRule rule = any_rule();
    const std::vector<UnexpiredGrind> ended = ended_in(holdings);
    const std::vector<GrindId> expired = plan_removals(holdings, rule, now).grinds;
    RC_ASSERT(expired.size() <= ended.size());
    for (size_t index = 0; index < expired.size(); ++index) {
      RC_ASSERT(expired[index] == ended[index].id);
      RC_ASSERT(is_old(ended[index], rule) || (rule.keep_size > 0 && index + 1 < ended.size()));
    }
  }));
}

TEST(RetentionProperties, WhatIsLeftKeepsToTheRule) {
  EXPECT_TRUE(rc::check([] {
    const Holdings holdings = any_holdings();
    const RetentionRule rule = any_rule();
    const Holdings left = without(holdings, plan_removals(holdings, rule, now));
    for (const UnexpiredGrind& grind : left.grinds) RC_ASSERT(!is_old(grind, rule));
    for (const auto& pack : left.packs)
      RC_ASSERT(std::ranges::count(left.grinds, pack.first, &UnexpiredGrind::id) == 1);
    RC_ASSERT(rule.keep_size == 0 || bytes_in(left) <= rule.keep_size || ended_in(left).size() <= 1U);
  }));
}

TEST(RetentionProperties, WhatFitsIsKept) {
  EXPECT_TRUE(rc::check([] {
    const Holdings holdings = any_holdings();
    RC_ASSERT(plan_removals(holdings, {0, bytes_in(holdings)}, now).grinds.empty());
  }));
}

TEST(Retention, SizeTakesNoMoreGrindsThanItMust) {
  const Holdings holdings{.packs = {{1, {10}}, {2, {10}}, {3, {10}}},
                          .blobs = {{"tree", {5}}},
                          .grinds = {{2, 0, 1, {"tree"}}, {1, 0, 2, {}}, {3, 0, 3, {}}}};
  EXPECT_EQ(plan_removals(holdings, {0, 20}, now).grinds, std::vector<GrindId>{2});
  EXPECT_EQ(plan_removals(holdings, {0, 19}, now).grinds, (std::vector<GrindId>{2, 1}));
}

TEST(Retention, AnUnusedUploadStaysForADayAndWhileAnOlderGrindRuns) {
  Holdings holdings{.blobs = {{"fresh", {1, now - day / 2}}, {"old", {1, now - 2 * day}}}};
  EXPECT_EQ(plan_removals(holdings, {}, now).blobs, Strings{"old"});
  holdings.grinds.push_back({1, now - 3 * day, std::nullopt, {}});
  EXPECT_EQ(plan_removals(holdings, {}, now).blobs, Strings());
}

TEST(Retention, ABlobThatWasAskedForAgainOutlivesItsGrind) {
  const Holdings holdings{.blobs = {{"asked for", {1, now}}, {"forgotten", {1, 0}}},
                          .grinds = {{1, 0, day, {"asked for", "forgotten"}}}};
  EXPECT_EQ(plan_removals(holdings, {}, now).blobs, Strings{"forgotten"});
}

}  // namespace
}  // namespace grinder
