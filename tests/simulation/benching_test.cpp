// Agents that take no runs for a while: benched, drained or paused. And those that a pool is asked to add.

#include <gmock/gmock.h>

#include "coordinator/analysis/breakdown.hpp"
#include "coordinator/analysis/verdict.hpp"
#include "tests/simulation/world.hpp"

namespace grinder::sim {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::IsEmpty;

// Runs pass on `good`, and end on `odd` as the test says.
struct TwoAgents : testing::Test {
  TwoAgents() {
    world.step_length = 0.25;
    world.script = [this](const std::string& agent, const Task& task) {
      if (agent == "good") return Behaviour{Outcome::pass, 2};
      starts_on_odd.push_back(world.time());
      const Outcome outcome = task.grind->spec.name == works_on_odd ? Outcome::pass : outcome_on_odd;
      return Behaviour{outcome, outcome == Outcome::error ? 0.0 : 2.0};
    };
  }

  GrindId submit(const std::string& name, const std::string& fields = R"("runs": 1000)") {
    return world.submit(R"({"name": ")" + name + R"(", )" + fields + "}");
  }

  int64_t runs_on(const std::string& agent, GrindId id) {
    const GrindFacts grind = world.facts(id);
    return Breakdown(grind.machines).sum(grind.cells, std::nullopt).by_agent[agent].runs();
  }

  AgentState state_of_odd() const { return world.status("odd").state; }

  void bench_odd_altogether() {
    outcome_on_odd = Outcome::error;
    submit("one");
    submit("two");
    world.run_until([&] { return state_of_odd() == AgentState::benched; }, "the bench");
  }

  World world;
  SimulatedAgent& good = world.add_agent("good");
  SimulatedAgent& odd = world.add_agent("odd");
  Outcome outcome_on_odd = Outcome::pass;
  std::string works_on_odd;
  std::vector<Seconds> starts_on_odd;
};

using Benching = TwoAgents;
using Draining = TwoAgents;
using Pausing = TwoAgents;

TEST_F(Benching, ErrorsInOneTestBenchAnAgentForThatGrindAlone) {
  outcome_on_odd = Outcome::error;
  works_on_odd = "portable";
  const GrindId picky = submit("picky", R"("runs": 10)");
  const GrindId portable = submit("portable");
  world.run_for(15);
  EXPECT_EQ(state_of_odd(), AgentState::online);
  EXPECT_THAT(world.status("odd").benched_in, testing::ElementsAre(testing::Field(&BenchedIn::grind, picky)));
  EXPECT_EQ(verdict_of(world.finish(picky)), Verdict::passed);
  EXPECT_EQ(runs_on("good", picky), 10);
  EXPECT_GT(runs_on("odd", portable), 5);
}

TEST_F(Benching, ErrorsInTwoTestsBenchItAltogetherAndANewGrindCostsOneProbe) {
  bench_odd_altogether();
  EXPECT_EQ(world.status("odd").reason, "errors that other agents do not have: it cannot start");
  const GrindId third = submit("three", R"("runs": 2, "priority": 1)");
  const GrindFacts grind = world.finish(third);
  EXPECT_EQ(verdict_of(grind), Verdict::passed);
  EXPECT_EQ(grind.error_attempts, 1);
}

TEST_F(Benching, ProbesComeSingleAndEverMoreSlowlyAndOneThatWorksEndsIt) {
  outcome_on_odd = Outcome::error;
  const GrindId id = submit("one");
  world.run_for(2);
  ASSERT_EQ(starts_on_odd.size(), 3);
  world.run_until([&] { return starts_on_odd.size() == 9; }, "six probes");
  const std::array leases = {1, 2, 4, 8, 10, 10};
  for (size_t probe = 0; probe < leases.size(); ++probe)
    EXPECT_NEAR(starts_on_odd[probe + 3] - starts_on_odd[probe + 2], leases[probe] * World::lease, 1) << probe;

  outcome_on_odd = Outcome::pass;
  world.run_for(10 * World::lease + 10);
  EXPECT_THAT(world.status("odd").benched_in, IsEmpty());
  EXPECT_GE(runs_on("odd", id), 3);
  EXPECT_THAT(world.facts(id).warnings, IsEmpty());
}

TEST_F(Benching, AMendedAgentComesBackByItself) {
  bench_odd_altogether();
  outcome_on_odd = Outcome::pass;
  world.run_for(5 * World::lease);
  EXPECT_EQ(state_of_odd(), AgentState::online);
  EXPECT_GT(runs_on("odd", 1) + runs_on("odd", 2), 1);
}

TEST_F(Benching, ResumingOrRestartingItEndsTheWait) {
  bench_odd_altogether();
  outcome_on_odd = Outcome::pass;
  world.service().set_draining("odd", false);
  world.run_for(1);
  EXPECT_EQ(odd.running(), 1);

  outcome_on_odd = Outcome::error;
  world.run_until([&] { return state_of_odd() == AgentState::benched; }, "the bench");
  outcome_on_odd = Outcome::pass;
  odd.kill();
  odd.start();
  world.run_for(1);
  EXPECT_EQ(odd.running(), 1);
  EXPECT_EQ(state_of_odd(), AgentState::online);
}

TEST_F(Benching, FailuresNeverBench) {
  for (const Outcome outcome : {Outcome::fail, Outcome::crash, Outcome::timeout}) {
    outcome_on_odd = outcome;
    const std::array ids = {submit("one", R"("runs": 12)"), submit("two", R"("runs": 12)")};
    world.run_for(20);
    EXPECT_EQ(state_of_odd(), AgentState::online);
    EXPECT_THAT(world.status("odd").benched_in, IsEmpty());
    for (const GrindId id : ids) EXPECT_GE(world.finish(id).total()[outcome], 5);
  }
}

TEST_F(Benching, ErrorsThatEveryAgentHasAreTheTests) {
  world.script = [](const std::string&, const Task&) { return Behaviour{Outcome::error, 0}; };
  for (const char* name : {"one", "two", "three"})
    EXPECT_EQ(verdict_of(world.finish(submit(name))), Verdict::no_verdict);
  EXPECT_EQ(state_of_odd(), AgentState::online);
  EXPECT_EQ(world.status("good").state, AgentState::online);
}

TEST_F(Benching, AGrindThatOnlyTheBenchedAgentMatchesGetsItsErrorsAtOnce) {
  bench_odd_altogether();
  const Seconds start = world.time();
  EXPECT_EQ(verdict_of(world.finish(submit("own", R"("runs": 50, "on": "odd")"))), Verdict::no_verdict);
  EXPECT_LT(world.time() - start, World::lease);
}

TEST_F(Draining, ItFinishesItsRunAndItsShareGoesToOthersAtOnce) {
  const GrindId id = submit("one", R"("runs": 8)");
  world.run_for(1);
  ASSERT_TRUE(world.service().set_draining("odd", true));
  EXPECT_EQ(state_of_odd(), AgentState::draining);
  const GrindFacts grind = world.finish(id);
  EXPECT_EQ(runs_on("odd", id), 1);
  EXPECT_EQ(runs_on("good", id), 7);
  EXPECT_EQ(grind.lost_attempts, 0);
  EXPECT_LT(world.time(), 25);
}

TEST_F(Draining, ItGivesBackABatchOfQuickRuns) {
  world.script = [](const std::string&, const Task&) { return Behaviour{Outcome::pass, 0.01}; };
  const GrindId id = submit("one", R"("runs": 1000, "on": "odd")");
  world.run_for(3);
  const int64_t before = runs_on("odd", id);
  ASSERT_GT(world.facts(id).record.last_run, before + 5);
  world.service().set_draining("odd", true);
  world.run_for(5);
  EXPECT_LE(runs_on("odd", id), before + 3);
  EXPECT_THAT(world.status("odd").runs, IsEmpty());
}

TEST_F(Draining, ItOutlastsRestartsOfBothSides) {
  world.service().set_draining("odd", true);
  const GrindId id = submit("one", R"("runs": 2, "on": "odd")");
  odd.kill();
  odd.start();
  world.restart_coordinator();
  world.run_for(20);
  EXPECT_THAT(starts_on_odd, IsEmpty());
  EXPECT_THAT(world.facts(id).record.waiting, HasSubstr("odd (it was told to drain) is taking no runs"));
  world.service().set_draining("odd", false);
  EXPECT_EQ(verdict_of(world.finish(id)), Verdict::passed);
}

TEST_F(Draining, APinnedShareEndsAsErrorsAfterTheWait) {
  const GrindId id = submit("one", R"("runs": 3, "spread": "each", "agent_wait": 20)");
  world.run_for(1);
  world.service().set_draining("odd", true);
  const GrindFacts grind = world.finish(id);
  EXPECT_GT(world.time(), 20);
  EXPECT_EQ(grind.total()[Outcome::error], 2);
  EXPECT_THAT(grind.warnings, Contains(HasSubstr("odd (it was told to drain) was absent")));
}

TEST_F(Pausing, ABusyAgentIsWaitedForWithoutLimitButNotWhileOthersCanWork) {
  odd.set_pause({Pause::Kind::busy, "busy"});
  const GrindId shared = submit("shared", R"("runs": 6)");
  const GrindId own = submit("own", R"("runs": 2, "on": "odd", "agent_wait": 5)");
  EXPECT_EQ(verdict_of(world.finish(shared)), Verdict::passed);
  world.run_for(60);
  EXPECT_THAT(starts_on_odd, IsEmpty());
  EXPECT_THAT(world.facts(own).record.waiting, HasSubstr("odd (busy)"));
  odd.set_pause({});
  EXPECT_EQ(verdict_of(world.finish(own)), Verdict::passed);
}

TEST_F(Pausing, AnAgentThatIsLowOnDiskIsWaitedForLikeAnAbsentOne) {
  odd.set_pause({Pause::Kind::low_on_disk, "low on disk"});
  const GrindFacts grind = world.finish(submit("own", R"("runs": 2, "on": "odd", "agent_wait": 20)"));
  EXPECT_NEAR(world.time(), 20, 2);
  EXPECT_EQ(verdict_of(grind), Verdict::no_verdict);
  EXPECT_THAT(grind.warnings, Contains(HasSubstr("odd (low on disk)")));
}

TEST_F(Pausing, TimeSpentBusyDoesNotUseUpTheWait) {
  odd.set_pause({Pause::Kind::busy, "busy"});
  const GrindId id = submit("own", R"("runs": 2, "on": "odd", "agent_wait": 20)");
  world.run_for(60);
  // The other job fills the disk, and cleans up after itself.
  odd.set_pause({Pause::Kind::low_on_disk, "low on disk"});
  world.run_for(2);
  odd.set_pause({});
  EXPECT_EQ(verdict_of(world.finish(id)), Verdict::passed);
}

struct PoolDemand : testing::Test {
  int64_t wanted() { return world.service().scheduler().pools().at("cluster").more_agents; }
  SimulatedAgent& start_agent(const std::string& name, const Strings& labels = {"big"}) {
    return world.add_agent(name, 4, labels, {}, {"token of " + name, "cluster"});
  }

  World world{1, {{"cluster", {{.labels = {"big"}}, 4}}}};
};

TEST_F(PoolDemand, FollowsTheRunsThatWait) {
  world.script = [](const std::string&, const Task&) { return Behaviour{Outcome::pass, 1}; };
  EXPECT_EQ(wanted(), 0);
  const GrindId id = world.submit(R"({"runs": 10, "on": "big"})");
  EXPECT_EQ(wanted(), 3);
  EXPECT_EQ(world.facts(id).record.waiting, "pool cluster is starting agents");
  start_agent("node");
  EXPECT_EQ(wanted(), 2);
  EXPECT_EQ(verdict_of(world.finish(id)), Verdict::passed);
  EXPECT_EQ(wanted(), 0);
}

TEST_F(PoolDemand, KeepsToWhatTheGrindCanUse) {
  const std::array<std::pair<const char*, int>, 4> cases = {{{R"({"runs": 100, "max_parallel": 6})", 2},
                                                             {R"({"runs": 6, "parallel": 1})", 6},
                                                             {R"({"runs": 100, "spread": "each"})", 1},
                                                             {R"({"runs": 100, "on": "small", "queue": true})", 0}}};
  for (const auto& [spec, agents] : cases) {
    const GrindId id = world.submit(spec);
    EXPECT_EQ(wanted(), agents) << spec;
    world.service().cancel(id);
    world.step();
    EXPECT_EQ(wanted(), 0) << spec;
  }
}

TEST_F(PoolDemand, APreemptedAgentIsReplaced) {
  const GrindId id = world.submit(R"({"runs": 4})");
  start_agent("first").kill();
  world.run_for(World::lease + 1);
  EXPECT_EQ(wanted(), 1);
  start_agent("second");
  EXPECT_EQ(world.finish(id).total()[Outcome::pass], 4);
}

TEST_F(PoolDemand, EndsIfThePoolsAgentsCannotRunTheTest) {
  world.script = [](const std::string&, const Task&) { return Behaviour{Outcome::error, 0}; };
  const GrindId id = world.submit(R"({"runs": 1000})");
  start_agent("node");
  EXPECT_EQ(verdict_of(world.finish(id)), Verdict::no_verdict);
  EXPECT_LT(world.auditor.finished(), 20);
}

TEST_F(PoolDemand, EndsIfThePoolsAgentsLackItsLabels) {
  const GrindId id = world.submit(R"({"runs": 10, "on": "big"})");
  start_agent("node", {"small"});
  EXPECT_EQ(wanted(), 0);
  EXPECT_EQ(verdict_of(world.finish(id)), Verdict::no_verdict);
}

}  // namespace
}  // namespace grinder::sim
