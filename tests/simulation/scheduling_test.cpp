#include <gmock/gmock.h>

#include <set>

#include "coordinator/analysis/breakdown.hpp"
#include "coordinator/analysis/investigation.hpp"
#include "coordinator/analysis/verdict.hpp"
#include "tests/simulation/world.hpp"

namespace grinder::sim {
namespace {

using testing::Contains;
using testing::HasSubstr;

Tally on_agent(const GrindFacts& grind, const std::string& agent, std::optional<int> variant = std::nullopt) {
  return Breakdown(grind.machines).sum(grind.cells, variant).by_agent[agent];
}

Script taking(Seconds seconds) {
  return [seconds](const std::string&, const Task&) { return Behaviour{Outcome::pass, seconds}; };
}

TEST(Spread, ASlowAgentStillGetsHalfAnEvenShareAndTheFastOneTheRest) {
  World world;
  world.script = [](const std::string& agent, const Task&) {
    return Behaviour{Outcome::pass, agent == "slow" ? 2 : 0.05};
  };
  world.add_agent("fast");
  world.add_agent("slow");
  const GrindFacts grind = world.finish(world.submit(R"({"runs": 40})"));
  EXPECT_EQ(on_agent(grind, "slow").runs(), 10);
  EXPECT_EQ(on_agent(grind, "fast").runs(), 30);
}

TEST(Spread, AnEvenShareMovesAfterTheWaitAndAPinnedOneEndsAsErrors) {
  World world;
  world.add_agent("stays");
  SimulatedAgent& leaves = world.add_agent("leaves");
  const GrindId even = world.submit(R"({"runs": 20, "agent_wait": 8})");
  const GrindId each = world.submit(R"({"runs": 20, "agent_wait": 8, "spread": "each"})");
  leaves.kill();
  world.run_for(7);
  EXPECT_THAT(world.facts(even).record.waiting, HasSubstr("leaves is offline"));

  EXPECT_EQ(on_agent(world.finish(even), "stays").runs(), 20);
  const GrindFacts pinned = world.finish(each);
  EXPECT_EQ(on_agent(pinned, "stays").runs(), 20);
  EXPECT_EQ(on_agent(pinned, "leaves")[Outcome::error], 20);
  EXPECT_EQ(verdict_of(pinned), Verdict::no_verdict);
  EXPECT_THAT(pinned.warnings, Contains(HasSubstr("20 runs could not be run: leaves was absent")));
}

TEST(Spread, EachOfManyGrindsGivesUpOnAnAbsentAgentInTime) {
  World world;
  world.audited = false;
  world.add_agent("leaves").kill();
  std::vector<GrindId> grinds(500);
  for (GrindId& id : grinds) id = world.submit(R"({"runs": 1, "agent_wait": 30})");
  world.run_for(30 + 20 * Scheduler::tick);
  for (const GrindId id : grinds) ASSERT_EQ(world.facts(id).total()[Outcome::error], 1) << id;
}

TEST(Spread, ALongTestIsNeverHoarded) {
  World world;
  world.script = taking(5);
  world.add_agent("first");
  const GrindId id = world.submit(R"({"runs": 4})");
  world.run_for(6);
  EXPECT_EQ(world.facts(id).record.last_run, 2);
}

TEST(Spread, QuickRunsAreHandedOutSeveralAtOnceAndTheSlotIsNeverIdle) {
  World world;
  world.audited = false;
  world.script = [](const std::string&, const Task&) { return Behaviour{Outcome::fail, 0.1}; };
  world.step_length = 0.01;
  world.add_agent("agent");
  const GrindId id = world.submit(R"({"runs": 100000})");
  world.run_for(5);
  const GrindFacts before = world.facts(id);
  int64_t hand_outs = 0;
  for (RunNumber last = before.record.last_run; world.time() < 15; world.step()) {
    const RunNumber previous = std::exchange(last, world.facts(id).record.last_run);
    hand_outs += last > previous ? 1 : 0;
    ASSERT_EQ(world.agents.at("agent").running(), 1) << world.time();
  }
  EXPECT_GE(world.facts(id).record.last_run - before.record.last_run, 3 * hand_outs);
  EXPECT_GT(hand_outs, 10);
}

TEST(Spread, RunsStuckBehindAHangGoToAnotherAgent) {
  World world;
  world.script = [](const std::string&, const Task& task) {
    return task.run.run == 100 ? Behaviour{Outcome::timeout, 60} : Behaviour{};
  };
  world.add_agent("one");
  world.add_agent("two");
  const GrindId id = world.submit(R"({"runs": 160})");
  world.run_for(30);
  EXPECT_EQ(world.facts(id).total().runs(), 159);
}

TEST(Fairness, EqualGrindsShareSlotTimeWhateverTheirRunsTake) {
  World world;
  world.audited = false;
  world.script = [](const std::string&, const Task& task) {
    return Behaviour{Outcome::pass, task.grind->id == 1 ? 0.1 : 4};
  };
  world.add_agent("agent", 2);
  const GrindId quick = world.submit(R"({"runs": 100000})");
  world.run_for(10);
  const int64_t head_start = world.facts(quick).total().runs();
  const GrindId slow = world.submit(R"({"runs": 100000})");
  world.run_for(80);
  const double quick_time = 0.1 * static_cast<double>(world.facts(quick).total().runs() - head_start);
  const double slow_time = 4 * static_cast<double>(world.facts(slow).total().runs());
  EXPECT_NEAR(quick_time / slow_time, 1, 0.3);
  EXPECT_GT(quick_time + slow_time, 0.85 * 160);
}

TEST(Fairness, EachOfManyQuickGrindsGetsItsShare) {
  World world;
  world.audited = false;
  world.script = taking(0.1);
  world.add_agent("agent", 2);
  std::vector<GrindId> grinds(20);
  for (GrindId& id : grinds) id = world.submit(R"({"runs": 100000})");
  world.run_for(60);
  int64_t all = 0;
  for (const GrindId id : grinds) all += world.facts(id).total().runs();
  EXPECT_GT(all, 1000);
  // It may be a turn ahead or behind, which is ten runs.
  for (const GrindId id : grinds) EXPECT_NEAR(20 * world.facts(id).total().runs(), all, 20 * 12) << id;
}

TEST(Fairness, AHigherPriorityTakesEverySlotAsItComesFree) {
  World world;
  world.script = taking(2);
  world.add_agent("agent", 2);
  const GrindId low = world.submit(R"({"runs": 20})");
  world.finish(world.submit(R"({"runs": 10, "priority": 1})"));
  EXPECT_EQ(world.facts(low).total().runs(), 2);
}

TEST(Limits, MaxParallelHoldsAcrossTheFleetWithVariants) {
  World world;
  int most = 0;
  world.script = [&](const std::string&, const Task&) {
    most = std::max(most, 1 + world.agents.at("a").running() + world.agents.at("b").running());
    return Behaviour{Outcome::pass, 0.2};
  };
  world.add_agent("a", 4);
  world.add_agent("b", 4);
  EXPECT_EQ(
      world.finish(world.submit(R"({"runs": 20, "max_parallel": 3, "variants": [{"name": "x"}]})")).total().runs(), 40);
  EXPECT_EQ(most, 3);
}

TEST(Variants, ARoundSharesItsAgentAndSeedAndEitherMayGoFirst) {
  World world;
  world.add_agent("a", 2);
  world.add_agent("b");
  const GrindId id = world.submit(R"({"runs": 40, "variants": [{"name": "x"}]})");
  world.finish(id);
  const std::vector<RunRow> runs = world.runs(id);
  ASSERT_EQ(runs.size(), 80);
  std::set<int64_t> seeds;
  int baseline_first = 0;
  for (size_t index = 0; index < runs.size(); index += 2) {
    EXPECT_EQ(runs[index].seed, runs[index + 1].seed);
    EXPECT_EQ(runs[index].agent, runs[index + 1].agent);
    EXPECT_NE(runs[index].variant, runs[index + 1].variant);
    seeds.insert(runs[index].seed);
    baseline_first += runs[index].variant == 0 ? 1 : 0;
  }
  EXPECT_EQ(seeds.size(), 40);
  EXPECT_NEAR(baseline_first, 20, 12);
}

TEST(Variants, ThoseThatDifferInWidthAlternateWithTheAgentToThemselves) {
  World world;
  std::array<int, 2> most{};
  std::vector<int> turns;
  world.script = [&](const std::string&, const Task& task) {
    const SimulatedAgent& agent = world.agents.at("a");
    EXPECT_EQ(agent.running(task.grind->id == 1 ? 2 : 1), 0);
    if (task.grind->id == 1) {
      most[task.run.variant] = std::max(most[task.run.variant], agent.running() + 1);
      const bool is_new_turn = turns.empty() || turns.back() != task.run.variant;
      EXPECT_TRUE(!is_new_turn || agent.running() == 0);
      if (is_new_turn) turns.push_back(task.run.variant);
    }
    return Behaviour{Outcome::pass, 1};
  };
  world.add_agent("a", 4);
  const GrindId id = world.submit(R"({"runs": 16, "parallel": 1, "variants": [{"name": "many", "parallel": 4}]})");
  const GrindId other = world.submit(R"({"runs": 1000})");
  EXPECT_EQ(world.finish(id).total().runs(), 32);
  EXPECT_EQ(most, (std::array{1, 4}));
  EXPECT_GE(turns.size(), 5);
  EXPECT_GT(world.facts(other).total().runs(), 0);
}

TEST(Variants, OneGoesOnlyWhereItsToolIs) {
  World world;
  world.add_agent("bare");
  const std::string spec = R"({"runs": 10, "spread": "each", "variants": [{"name": "m", "tool": "memcheck"}]})";
  EXPECT_THROW(world.submit(spec), Unplaceable);
  world.add_agent("equipped", 1, {}, {"valgrind"});
  const GrindFacts grind = world.finish(world.submit(spec));
  EXPECT_EQ(on_agent(grind, "bare", 0).runs(), 10);
  EXPECT_EQ(on_agent(grind, "bare", 1).finished(), 0);
  EXPECT_EQ(on_agent(grind, "equipped", 1).runs(), 10);
  EXPECT_EQ(grind.record.planned, 30);
  EXPECT_EQ(verdict_of(grind), Verdict::passed);
}

TEST(StopRules, OneSlotStopsAtExactlyThatFailureThoughItHoldsABatch) {
  World world;
  world.script = [](const std::string&, const Task& task) {
    return Behaviour{task.run.run < 60 ? Outcome::pass : Outcome::fail, 0.001};
  };
  world.add_agent("a");
  world.delivery_chance = 0.3;
  const GrindFacts grind = world.finish(world.submit(R"({"stop": {"failures": 2}})"));
  EXPECT_EQ(grind.total().runs(), 61);
  EXPECT_GT(grind.total()[Outcome::cancelled], 0);
}

TEST(StopRules, ARunThatHasStartedIsNotCutShortWhenTheTimeIsUp) {
  World world;
  world.script = [&](const std::string&, const Task&) {
    return world.time() < 2.5 ? Behaviour{} : Behaviour{Outcome::timeout, 30};
  };
  world.add_agent("a");
  const GrindFacts grind = world.finish(world.submit(R"({"stop": {"seconds": 3}})"));
  EXPECT_EQ(grind.total()[Outcome::timeout], 1);
  EXPECT_EQ(verdict_of(grind), Verdict::flaky);
}

TEST(Errors, BrokenAgentsAreNamedAndCostNoRun) {
  World world;
  world.script = [](const std::string& agent, const Task&) {
    return agent == "good" ? Behaviour{Outcome::pass, 0.5} : Behaviour{Outcome::error, 0};
  };
  for (const char* name : {"bad1", "bad2", "bad3", "bad4", "good"}) world.add_agent(name);
  const GrindFacts grind = world.finish(world.submit(R"({"runs": 20})"));
  EXPECT_EQ(on_agent(grind, "good").runs(), 20);
  EXPECT_EQ(verdict_of(grind), Verdict::passed);
  EXPECT_THAT(grind.warnings, Contains(HasSubstr("bad3 gave nothing but errors")));
}

TEST(Errors, ATestThatCannotRunEndsSoonWithoutWaitingForAnAgentThatWasNeverThere) {
  for (const Outcome outcome : {Outcome::error, Outcome::empty}) {
    World world;
    world.script = [outcome](const std::string&, const Task&) { return Behaviour{outcome, 0}; };
    world.add_agent("retired").kill();
    world.add_agent("a");
    const GrindFacts grind = world.finish(world.submit(R"({"runs": 1000000})"));
    EXPECT_EQ(verdict_of(grind), Verdict::no_verdict);
    EXPECT_LT(world.auditor.finished(), 10);
    EXPECT_LT(world.time(), 10);
  }
}

TEST(Losses, ATestThatKillsItsAgentIsTriedThreeTimesAndItsNeighboursAreNotBlamed) {
  World world;
  SimulatedAgent& agent = world.add_agent("a", 3);
  world.script = [&](const std::string&, const Task& task) {
    if (task.run.run == 5) agent.kill();
    return Behaviour{Outcome::pass, 0.3};
  };
  const GrindId id = world.submit(R"({"runs": 12})");
  for (int step = 0; step < 400; ++step) {
    if (!agent.alive()) agent.start();
    world.step();
  }
  const GrindFacts grind = world.finish(id);
  EXPECT_EQ(grind.total().runs(), 11);
  EXPECT_THAT(world.runs(id)[4].reason, HasSubstr("lost with its agent 3 times"));
}

TEST(Losses, AnAgentThatComesBackInTimeKeepsItsRun) {
  World world;
  world.script = taking(10);
  SimulatedAgent& agent = world.add_agent("a");
  const GrindId id = world.submit(R"({"runs": 1})");
  world.run_for(1);
  agent.partitioned = true;
  world.run_for(World::lease + 1);
  EXPECT_EQ(world.facts(id).lost_attempts, 1);
  agent.partitioned = false;
  EXPECT_EQ(world.finish(id).lost_attempts, 0);
  EXPECT_EQ(world.auditor.finished(), 1);
}

TEST(Losses, ABatchThatIsPartlyDoneOutlastsARestartAndNoRunIsRepeated) {
  World world;
  world.script = taking(0.1);
  world.add_agent("a");
  const GrindId id = world.submit(R"({"runs": 100})");
  for (const int64_t done : {20, 45, 70}) {
    world.run_until([&] { return world.facts(id).total().runs() >= done; }, "some results");
    EXPECT_GT(world.facts(id).record.last_run, world.facts(id).total().runs() + 1);
    world.restart_coordinator();
  }
  const GrindFacts grind = world.finish(id);
  EXPECT_EQ(grind.total().runs(), 100);
  EXPECT_EQ(grind.lost_attempts, 0);
  EXPECT_EQ(world.auditor.finished(), 100);
}

TEST(Losses, AFailureThatComesTooLateIsNotCountedButForbidsAPass) {
  World world;
  world.script = [](const std::string& agent, const Task&) {
    return Behaviour{agent == "cut" ? Outcome::fail : Outcome::pass, 2};
  };
  SimulatedAgent& cut = world.add_agent("cut");
  const GrindId id = world.submit(R"({"runs": 1})");
  world.run_for(1);
  cut.partitioned = true;
  world.add_agent("other");
  EXPECT_EQ(verdict_of(world.finish(id)), Verdict::passed);
  cut.partitioned = false;
  world.step();
  world.step();
  // The acknowledgement is lost, so it is sent twice.
  cut.cut_connection();
  world.run_for(1);
  const GrindFacts grind = world.facts(id);
  EXPECT_EQ(grind.total().failures(), 0);
  EXPECT_EQ(grind.late_failures, 1);
  EXPECT_EQ(verdict_of(grind), Verdict::flaky);
}

TEST(Losses, ACancelReachesAnAgentThatWasAway) {
  World world;
  world.script = taking(1000);
  SimulatedAgent& agent = world.add_agent("a");
  const GrindId id = world.submit(R"({"runs": 1})");
  world.run_for(1);
  agent.partitioned = true;
  world.service().cancel(id);
  world.finish(id);
  agent.partitioned = false;
  world.run_for(1);
  EXPECT_EQ(agent.running(), 0);
}

TEST(LaunchOrder, ConclusionsLeaveOutWhatFinishedAheadOfASlowRunAndARestartChangesNothing) {
  World world;
  world.script = [](const std::string&, const Task& task) {
    if (task.run.run == 2) return Behaviour{Outcome::fail, 1};
    return task.run.run == 7 ? Behaviour{Outcome::timeout, 60} : Behaviour{Outcome::pass, 1};
  };
  world.add_agent("a", 2);
  const GrindId id = world.submit(R"({"runs": 10, "variants": [{"name": "x"}]})");
  world.run_for(30);
  const GrindFacts waiting = world.facts(id);
  EXPECT_EQ(waiting.total().runs(), 19);
  EXPECT_EQ(trials_by_agent(waiting, 0).at("a").runs + trials_by_agent(waiting, 1).at("a").runs, 6);
  const auto rounds_paired = [](const GrindFacts& grind) {
    return grind.record.findings["pairs"].items().at(0).items().at(2).integer();
  };
  EXPECT_EQ(rounds_paired(waiting), 3);
  world.restart_coordinator();
  EXPECT_EQ(rounds_paired(world.finish(id)), 10);
}

}  // namespace
}  // namespace grinder::sim
