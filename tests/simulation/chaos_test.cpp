#include "tests/simulation/chaos.hpp"

#include <gmock/gmock.h>

#include <iostream>

namespace grinder::sim {
namespace {

using testing::HasSubstr;

struct Story {
  std::string broken_promise;  // Empty if there was none.
  Census census;
};

Story tell(int64_t seed, const std::shared_ptr<Disk>& disk, std::string* transcript = nullptr,
           std::function<void(Changes&)> sabotage = nullptr) {
  disk->wipe();
  World world(seed, {}, disk);
  world.transcript = transcript;
  world.sabotage = std::move(sabotage);
  try {
    live_through_chaos(world);
  } catch (const std::exception& error) {
    return {"seed " + std::to_string(seed) + " at " + std::to_string(world.time()) + " s: " + error.what()};
  }
  return {"", std::move(world.census)};
}

// GRINDER_SEEDS=FIRST,LAST tries other seeds. GRINDER_SEEDS=N replays one, and prints its messages.
TEST(Chaos, EveryRunCountsOnceNoResultIsLostAndEveryGrindEnds) {
  const std::string range = from_environment("GRINDER_SEEDS");
  const int64_t first = to_integer(split(range, ',').front()).value_or(1);
  const int64_t last = to_integer(split(range, ',').back()).value_or(1000);
  const auto disk = std::make_shared<Disk>();
  Census census;
  std::string transcript;
  for (int64_t seed = first, broken = 0; seed <= last && broken < 10; ++seed) {
    const Story story = tell(seed, disk, first == last ? &transcript : nullptr);
    if (!story.broken_promise.empty()) ADD_FAILURE() << story.broken_promise << " (number " << ++broken << ")";
    for (const auto& [event, count] : story.census) census[event] += count;
  }
  std::cout << transcript;
  for (const auto& [event, count] : range.empty() ? Census() : census) std::cout << count << "\t" << event << "\n";
  if (last - first < 999) return;
  // A simulation in which nothing happens would pass too.
  EXPECT_EQ(census.size(), 36);
  for (const auto& [event, count] : census) EXPECT_GE(count, 3) << event;
}

struct PlantedFault {
  const char* noticed_as;
  std::function<void(Changes&)> sabotage;
};

std::vector<PlantedFault> planted_faults(Disk& disk) {
  return {
      {"acknowledged but is not stored",
       [](Changes& changes) {
         std::erase_if(changes.attempts,
                       [](const UncountedAttempt& attempt) { return attempt.kind == AttemptKind::late; });
       }},
      {"what is stored did not happen",
       [](Changes& changes) {
         for (FinishedRun& run : changes.runs) run.result.judgement.outcome = Outcome::pass;
       }},
      {"UNIQUE constraint failed: runs",
       [](Changes& changes) {
         if (!changes.runs.empty()) changes.runs.push_back(changes.runs.back());
       }},
      {"the open runs differ",
       [](Changes& changes) { std::erase_if(changes.batches, [](const auto& entry) { return !entry.second; }); }},
      {"its row has gone", [&disk](Changes&) { disk.inspector.run("DELETE FROM attempts WHERE kind = 2"); }},
      {"the log of events lacks", [&disk](Changes&) { disk.inspector.run("DELETE FROM events"); }},
      {"the rollups differ", [&disk](Changes&) { disk.inspector.run("UPDATE rollups SET runs = 2"); }},
      {"another number of failures", [&disk](Changes&) { disk.inspector.run("UPDATE grinds SET late_failures = 9"); }}};
}

TEST(Chaos, APlantedFaultIsNoticedAndItsSeedReplaysExactly) {
  const auto used = std::make_shared<Disk>();
  for (size_t index = 0; index < planted_faults(*used).size(); ++index) {
    const PlantedFault fault = planted_faults(*used)[index];
    int64_t seed = 0;
    std::string promise;
    std::string transcript;
    while (promise.empty() && ++seed < 200) {
      transcript.clear();
      promise = tell(seed, used, &transcript, fault.sabotage).broken_promise;
    }
    EXPECT_THAT(promise, HasSubstr(fault.noticed_as));

    const auto fresh = std::make_shared<Disk>();
    std::string replayed;
    EXPECT_EQ(tell(seed, fresh, &replayed, planted_faults(*fresh)[index].sabotage).broken_promise, promise);
    EXPECT_THAT(replayed, HasSubstr("assign"));
    EXPECT_TRUE(replayed == transcript) << fault.noticed_as;
  }
}

}  // namespace
}  // namespace grinder::sim
