#include <gmock/gmock.h>

#include "agent/chaos/run_chaos.hpp"
#include "schema/model/spec.hpp"
#include "tests/unit/support.hpp"

namespace grinder {
namespace {

TEST(Chaos, ConditionsAreStoredInOneFormAndAVariantsReplaceTheBaselines) {
  const Spec spec = parse_spec(Json::parse(R"({"command": ["t"], "chaos": ["Heap, pauses", "heap"],
    "variants": [{"name": "a", "chaos": ["clock", "all"]}, {"name": "b", "chaos": "clock"}, {"name": "c", "chaos": []}]})"));
  EXPECT_EQ(spec.variants[0].chaos, (Strings{"pauses", "heap"}));
  EXPECT_EQ(spec.variants[1].chaos, Strings{"all"});
  EXPECT_EQ(spec.variants[2].chaos, Strings{"clock"});
  EXPECT_FALSE(spec.variants[3].is_provoked());
}

TEST(Chaos, ARunDrawsSomeOfWhatIsOfferedAndNothingElse) {
  const ConditionSet offered = conditions_named({"heap", "clock"});
  std::set<Strings> draws;
  for (int64_t seed = 0; seed < 50; ++seed) draws.insert(names_of(draw_conditions(offered, seed)));
  EXPECT_EQ(draws, (std::set<Strings>{{"heap"}, {"clock"}, {"heap", "clock"}}));
}

TEST(Chaos, APlaceIsReadWhateverColonsItHas) {
  const auto parts = [](const char* text) {
    const PausePlace place = parse_pause_place(text);
    EXPECT_EQ(text_of_place(place), text);
    return place.call + " " + place.where;
  };
  EXPECT_EQ(parts("after:pthread_mutex_unlock:shop::in_stock,worker,12ms"), "pthread_mutex_unlock shop::in_stock");
  EXPECT_EQ(parts("read:load+3,main"), "read load");
  EXPECT_EQ(parts("read:dash+0x12"), "read dash+0x12");
  EXPECT_EQ(parts("shop::in_stock"), " shop::in_stock");
  EXPECT_EQ(parts("before:shop.c:11,main"), " shop.c:11");
  EXPECT_EQ(parts("read:shop:11"), "read shop:11");
  EXPECT_EQ(parts("shop:11"), " shop:11");
}

TEST(Chaos, AListedPauseIsAtItsOwnPlaceAndNotItsCallers) {
  const CallSite site{
      "read", true, true, {{"std::istream::get", "", 0, true}, {"shop::load", "shop.c", 7}, {"main", "shop.c", 20}}};
  const std::vector<ListedPause> listed = listed_pauses({{site, 0.0004}, {site, 0.0312}});
  ASSERT_EQ(listed.size(), 1U);
  EXPECT_EQ(listed[0].place, "after:read:shop::load,worker,32ms");
  EXPECT_EQ(listed[0].count, 2);
  for (const char* place : {listed[0].place.c_str(), "load", "main", "src/shop.c:7"})
    EXPECT_TRUE(is_at(site, parse_pause_place(place))) << place;
  for (const char* place : {"read:main", "before:load", "load,main", "write:load", "oad", "shop.c:8"})
    EXPECT_FALSE(is_at(site, parse_pause_place(place))) << place;
}

TEST(Chaos, ARuntimesPlaceIsNamedForWhatItLocksFor) {
  const CallSite site{"futex", true, true, {{"Mutex::lock", "", 0, true}, {"JavaThread::run", "", 0, true}}};
  EXPECT_EQ(site.own_frame().function, "JavaThread::run");
}

TEST(Chaos, AnyCallInAFunctionStandsInUntilTheExactOneIsSeen) {
  ChaosMemory::Sites sites{.matches = {{10, {0, false}}, {11, {0, false}}, {20, {1, false}}}};
  EXPECT_EQ(sites.targets().size(), 3U);
  sites.matches[12] = {0, true};
  EXPECT_EQ(sites.targets(), (std::map<uint64_t, size_t>{{12, 0}, {20, 1}}));
}

TEST(Chaos, AMomentIsWhatItsNameSaysInTheRunsZone) {
  constexpr int64_t now = 1'798'600'000;
  std::set<std::string> names;
  for (int64_t seed = 0; seed < 300; ++seed) {
    Luck luck(seed, 0);
    const Zone zone = draw_zone(luck, [](int64_t) { return 0; }, now);
    const Moment moment = draw_moment(luck, zone.offset, now);
    const std::string local = iso_time(static_cast<Seconds>(moment.at + zone.offset(moment.at)));
    names.insert(moment.name);
    EXPECT_GT(moment.at, now + int64_t{2} * 86400);
    const std::map<std::string, std::string> endings = {{"midnight", "T00:00:00.000Z"},
                                                        {"the end of a month", "-01T00:00:00.000Z"},
                                                        {"the end of a year", "-01-01T00:00:00.000Z"},
                                                        {"a change of summer time", "2027-03-28T03:00:00.000Z"}};
    EXPECT_TRUE(!endings.contains(moment.name) || local.ends_with(endings.at(moment.name))) << moment.name << local;
  }
  EXPECT_EQ(names.size(), 6U);
}

TEST(Chaos, ALocaleIsNeverTheUsersOwn) {
  Luck luck(1, 0);
  EXPECT_EQ(draw_locale(luck, {"C", "C.utf8", "POSIX"}, "C.UTF-8"), "C");
  EXPECT_EQ(draw_locale(luck, {"C", "POSIX"}, "POSIX"), std::nullopt);
  int commas = 0;
  for (int draw = 0; draw < 100; ++draw)
    commas += draw_locale(luck, {"C", "C.utf8", "de_DE.utf8", "en_GB.utf8"}, "C") == "de_DE.utf8" ? 1 : 0;
  EXPECT_GT(commas, 70);
}

}  // namespace
}  // namespace grinder
