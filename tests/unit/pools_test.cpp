#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <random>
#include <thread>

#include "coordinator/pools/command.hpp"
#include "coordinator/pools/kubernetes.hpp"
#include "coordinator/pools/pool.hpp"
#include "coordinator/pools/pool_toml.hpp"
#include "coordinator/pools/slurm.hpp"
#include "schema/base/files.hpp"

namespace grinder {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

std::vector<PoolConfig> pools_in(std::string_view text) {
  return parse_pools(*toml::parse(text).get("pools"), "f");
}

template <class Action>
std::string error_of(const Action& action) {
  try {
    action();
  } catch (const std::runtime_error& error) {
    return error.what();
  }
  return "no error";
}

TEST(PoolSettings, AreRead) {
  const PoolConfig pool = pools_in(R"([pools.z15]
    engine = "Slurm"
    labels = ["arch=s390x"]
    max_agents = 8
    slots = 4
    time_limit = "2h"
    agent = ["nice", "grinder-agent"]
    server = "https://ci:7420")")[0];
  EXPECT_EQ(pool.engine, "slurm");
  EXPECT_THAT(agent_command(pool),
              ElementsAre("nice", "grinder-agent", "--server=https://ci:7420", "--label=arch=s390x", "--slots=4",
                          "--idle-exit=60s", "--retire-after=5400s"));
  EXPECT_THAT(sbatch_command(pool, "job"), testing::IsSupersetOf({"--time=120", "--cpus-per-task=4"}));
}

TEST(PoolSettings, MistakesNameTheirLine) {
  const std::string slurm = "[pools.a]\nengine = 'slurm'\nmax_agents = 1\n";
  const std::string kubernetes = "[pools.a]\nengine = 'kubernetes'\nmax_agents = 1\n";
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"pools = 3", "f, line 1: pools: expected tables"},
      {"[pools]\na = 3", "f, line 2: pools.a: expected a table"},
      {"[pools.A_b]", "f, line 1: pools.A_b: a name is"},
      {"[pools.a]\nengine = 'nomad'", "f, line 1: pools.a: engine must be"},
      {"[pools.a]\nengine = 'slurm'", "f, line 1: pools.a: max_agents is needed"},
      {slurm + "image = 'x'", "f, line 4: pools.a.image: unknown key"},
      {slurm + "slots = 1.5", "f, line 4: pools.a.slots: expected a whole number"},
      {slurm + "labels = 'x'", "f, line 4: pools.a.labels: expected a list"},
      {slurm + "labels = [1]", "f, line 4: pools.a.labels: expected text"},
      {slurm + "agent = []", "f, line 4: pools.a.agent: expected a command"},
      {slurm + "poll = nan", "f, line 4: pools.a.poll: expected a time"},
      {slurm + "server = 'ci:7420'", "f, line 4: pools.a.server: expected a URL"},
      {slurm + "retire_after = '4h'", "f, line 1: pools.a: retire_after must be less"},
      {kubernetes, "f, line 1: pools.a: image is needed"},
      {kubernetes + "pod.restartPolicy = 'Always'", "f, line 4: pools.a.pod: restartPolicy is set by the pool"},
  };
  for (const auto& mistake : cases)
    EXPECT_THAT(error_of([&] { pools_in(mistake.first); }), testing::StartsWith(mistake.second));
}

TEST(EngineCommand, GivesOutputOrTheEnginesWords) {
  const std::string large(1 << 20, 'x');
  EXPECT_EQ(run_engine_command({"cat"}, large, {}), large);
  EXPECT_EQ(error_of([] { run_engine_command({"sh", "-c", "echo no >&2; echo way >&2; exit 1"}, "", {}); }),
            "sh: no; way");
  EXPECT_EQ(error_of([] { run_engine_command({"false"}, "", {}); }), "false exited with 1");
  EXPECT_THAT(error_of([] { run_engine_command({"no-such-engine"}, "", {}); }), HasSubstr("cannot run no-such-engine"));
  EXPECT_THAT(error_of([] { run_engine_command({"sleep", "600"}, "", {}, 0.05); }), HasSubstr("did not answer"));
}

TEST(EngineCommand, IsEndedByAStop) {
  const TemporaryDirectory directory;
  const std::string started = directory.path() + "/started";
  std::string error;
  {
    const std::jthread waiter([&](const std::stop_token& stop) {
      error = error_of([&] { run_engine_command({"sh", "-c", R"(: >"$0"; sleep 600)", started}, "", stop, 600); });
    });
    while (!path_exists(started)) sleep_for(0.01);
  }
  EXPECT_EQ(error, "sh was cut short: the coordinator is stopping");
}

TEST(Squeue, OnlyThisPoolsJobsAreRead) {
  const auto jobs = parse_squeue(
      "1|PENDING||grinder-c-a-00000001|Resources|(null)\n"
      "2|FAILED|n1|grinder-c-a-00000002|NonZeroExitCode|exit 3: a|b \n"
      "3|PREEMPTED|n2|grinder-c-a-00000003|None|(null)\n"
      "4|RUNNING|n1|grinder-c-a-b-00000004|None|(null)\n"
      "5|RUNNING|n1|grinder-d-a-00000005|None|(null)\n"
      "the rest of a comment\n",
      "c", "a");
  ASSERT_EQ(jobs.size(), 3);
  EXPECT_EQ(jobs[0].state, JobState::queued);
  EXPECT_EQ(jobs[0].detail, "Resources");
  EXPECT_EQ(jobs[1].detail, "FAILED on n1, exit 3: a|b");
  EXPECT_EQ(jobs[2].state, JobState::taken_away);
}

TEST(KubernetesJob, AdditionsKeepThePoolsOwnVariables) {
  const PoolConfig pool = pools_in(R"([pools.a]
    engine = "kubernetes"
    max_agents = 1
    image = "i"
    container.env = [{name = "TZ", value = "UTC"}]
    container.resources = {limits = {cpu = 2}})")[0];
  const Json container = job_manifest(pool, "c", "job")["spec"]["template"]["spec"]["containers"].items()[0];
  Strings names;
  for (const Json& variable : container["env"].items()) names.push_back(variable["name"].text());
  EXPECT_THAT(names, ElementsAre("GRINDER_NODE", "GRINDER_TOKEN", "TZ"));
  EXPECT_EQ(container["resources"].dump(), R"({"limits":{"cpu":2}})");
}

TEST(KubernetesJob, AnEvictionIsNotTheAgentsFailure) {
  const auto jobs = parse_jobs_and_pods(Json::parse(R"({"items": [
    {"kind": "Job", "metadata": {"name": "j", "labels": {"grinder/instance": "j"}}},
    {"kind": "Pod", "metadata": {"labels": {"grinder/instance": "j"}},
     "status": {"phase": "Failed", "reason": "Evicted", "message": "low on memory"}}]})"));
  ASSERT_EQ(jobs.size(), 1);
  EXPECT_EQ(jobs[0].state, JobState::taken_away);
  EXPECT_EQ(jobs[0].detail, "Evicted: low on memory");
}

// Not a runtime_error, so nothing in a pool catches it.
struct Crash {};

// A coordinator, an engine and a clock around one pool.
class PoolRounds : public testing::Test, public PoolHost, public Engine, public Clock {
 protected:
  PoolRounds() {
    config.name = "p";
    config.max_agents = 3;
    config.poll = 1;
    restart();
  }

  void restart() { pool.emplace(config, "c", *this, *this, *this); }

  void pass(int seconds) {
    for (int second = 0; second < seconds; ++second) {
      time += 1;
      try {
        pool->step();
        pool->report();
      } catch (const Crash&) {
        restart();
      }
    }
  }

  void join(size_t index) {
    jobs[index].state = JobState::running;
    wanted.joined.insert(jobs[index].instance);
    --wanted.more_agents;
  }

  void end(size_t index, JobState state, const std::string& detail = "") {
    jobs[index].state = state;
    jobs[index].detail = detail;
    wanted.joined.erase(jobs[index].instance);
  }

  int64_t live() const {
    return std::count_if(jobs.begin(), jobs.end(), [](const EngineJob& job) { return !has_ended(job.state); });
  }

  Now now() const override { return {time, time}; }

  PoolDemand demand(const std::string&) override { return wanted; }
  void report(const std::string&, const PoolReport& news) override { shown = news; }
  std::string issue_token(const std::string&, const std::string& instance, Seconds lifetime) override {
    expiries[instance] = time + lifetime;
    return "secret";
  }
  void renew_token(const std::string&, const std::string& instance, Seconds lifetime) override {
    expiries.at(instance) = time + lifetime;
  }
  void drop_token(const std::string&, const std::string& instance) override {
    hazard();
    expiries.erase(instance);
  }
  std::map<std::string, Seconds> tokens(const std::string&) override {
    auto left = expiries;
    for (auto& entry : left) entry.second -= time;
    return left;
  }

  std::vector<EngineJob> list() override {
    ++lists;
    if (!outage.empty()) throw std::runtime_error(outage);
    return jobs;
  }
  void submit(const std::string& instance, const std::string& token) override {
    submissions.push_back(time);
    hazard();
    if (!refusal.empty()) throw std::runtime_error(refusal + token);
    jobs.push_back({instance, std::to_string(jobs.size()), JobState::queued, ""});
    hazard();
  }
  void remove(const EngineJob& removed) override {
    hazard();
    for (EngineJob& job : jobs) {
      if (job.id == removed.id && !has_ended(job.state)) job.state = JobState::taken_away;
    }
  }

  PoolConfig config;
  std::optional<Pool> pool;
  Seconds time = 0;
  PoolDemand wanted;
  PoolReport shown;
  std::map<std::string, Seconds> expiries;
  std::vector<EngineJob> jobs;
  std::vector<Seconds> submissions;
  int lists = 0;
  std::string refusal;
  std::string outage;
  std::function<void()> hazard = [] {};
};

TEST_F(PoolRounds, AnIdlePoolAsksTheEngineOnce) {
  pass(100);
  EXPECT_EQ(lists, 1);
}

TEST_F(PoolRounds, QueuedJobsCountTowardsTheDemandAndAllTowardsTheMaximum) {
  wanted.more_agents = 2;
  pass(20);
  EXPECT_EQ(jobs.size(), 2);
  join(0);
  wanted.more_agents = 50;
  pass(20);
  EXPECT_EQ(jobs.size(), 3);
  EXPECT_EQ(shown.jobs, 3);
}

TEST_F(PoolRounds, TheNewestQueuedJobsAreCancelledWhenUnwanted) {
  for (wanted.more_agents = 1; wanted.more_agents <= 3; ++wanted.more_agents) pass(1);
  jobs[2].state = JobState::running;
  wanted.more_agents = 2;
  pass(2);
  EXPECT_EQ(live(), 3);
  pass(3);
  EXPECT_EQ(jobs[0].state, JobState::queued);
  EXPECT_EQ(jobs[1].state, JobState::taken_away);
  wanted.more_agents = 0;
  pass(10);
  EXPECT_EQ(live(), 1);
  EXPECT_EQ(shown.problem, "");

  end(2, JobState::succeeded);
  pass(2);
  EXPECT_THAT(expiries, IsEmpty());
  const int lists_so_far = lists;
  pass(100);
  EXPECT_EQ(lists, lists_so_far);
}

TEST_F(PoolRounds, ARefusalIsShownWithoutTheTokenAndRetriedEverMoreSlowly) {
  refusal = "no room for ";
  wanted.more_agents = 3;
  pass(1000);
  EXPECT_THAT(submissions, ElementsAre(1, 6, 16, 36, 76, 156, 316, 616, 916));
  EXPECT_EQ(shown.problem, "no room for ***");
  EXPECT_THAT(expiries, IsEmpty());
  refusal.clear();
  pass(300);
  EXPECT_EQ(live(), 3);
  EXPECT_EQ(shown.problem, "");
}

TEST_F(PoolRounds, AgentsThatDieAtOnceAreTriedOneAtATime) {
  wanted.more_agents = 3;
  for (int second = 0; second < 60; ++second) {
    pass(1);
    for (size_t index = 0; index < jobs.size(); ++index) end(index, JobState::failed, "not found");
  }
  EXPECT_THAT(submissions, ElementsAre(1, 1, 1, 7, 18, 39));
  EXPECT_EQ(shown.problem, "job 5 ended early: not found");
  pass(30);
  join(6);
  pass(1);
  EXPECT_EQ(live(), 3);
  EXPECT_EQ(shown.problem, "");
}

TEST_F(PoolRounds, JoiningBeforeDyingDoesNotEscapeTheBackoff) {
  wanted.more_agents = 1;
  while (time < 60) {
    pass(1);
    if (live() == 0) continue;
    join(jobs.size() - 1);
    pass(1);
    end(jobs.size() - 1, JobState::failed, "disk full");
    wanted.more_agents = 1;
  }
  EXPECT_THAT(submissions, ElementsAre(1, 8, 20, 42));
  EXPECT_THAT(shown.problem, HasSubstr("disk full"));
}

TEST_F(PoolRounds, APreemptedAgentIsReplacedAtOnce) {
  wanted.more_agents = 1;
  pass(1);
  join(0);
  pass(1);
  end(0, JobState::taken_away);
  wanted.more_agents = 1;
  pass(1);
  EXPECT_EQ(live(), 1);
  EXPECT_EQ(shown.problem, "");
}

TEST_F(PoolRounds, AJobMayQueueForEverButMustJoinOnceItRuns) {
  wanted.more_agents = 1;
  pass(1);
  jobs[0].detail = "Priority";
  pass(5000);
  EXPECT_EQ(shown.problem, "job 0 waits: Priority");
  EXPECT_GT(expiries.at(jobs[0].instance), time);
  jobs[0].state = JobState::running;
  pass(602);
  EXPECT_EQ(live(), 0);
  EXPECT_THAT(shown.problem, HasSubstr("job 0 brought no agent"));
}

TEST_F(PoolRounds, AgentsOutlastAnOutageOfTheEngine) {
  wanted.more_agents = 1;
  pass(1);
  join(0);
  wanted.more_agents = 1;
  outage = "cannot reach the controller";
  pass(3000);
  EXPECT_EQ(shown.problem, outage);
  EXPECT_LT(lists, 20);
  EXPECT_EQ(jobs.size(), 1);
  EXPECT_GT(expiries.at(jobs[0].instance), time);
}

TEST_F(PoolRounds, TokensOutlastARoundWithASlowEngine) {
  config.max_agents = wanted.more_agents = 20;
  restart();
  hazard = [&] {
    time += 29;
    for (const auto& entry : expiries) EXPECT_GT(entry.second, time);
  };
  pass(1);
  EXPECT_EQ(live(), 20);
}

TEST_F(PoolRounds, ARestartAdoptsJobsWithTokensAndCancelsTheRest) {
  wanted.more_agents = 2;
  pass(1);
  expiries.erase(jobs[1].instance);
  wanted.more_agents = 1;
  restart();
  pass(20);
  ASSERT_EQ(jobs.size(), 2);
  EXPECT_EQ(jobs[0].state, JobState::queued);
  EXPECT_EQ(jobs[1].state, JobState::taken_away);
}

TEST_F(PoolRounds, CrashesAtAnyStepNeitherLeakNorDouble) {
  std::mt19937 random(7);
  int crashes = 0;
  hazard = [&] {
    if (random() % 4 != 0) return;
    ++crashes;
    throw Crash();
  };
  for (int second = 0; second < 3000; ++second) {
    if (random() % 10 == 0) wanted.more_agents = static_cast<int64_t>(random() % 5);
    const int64_t before = live();
    pass(1);
    ASSERT_LE(live(), std::max(before, std::min(wanted.more_agents, config.max_agents))) << second;
    for (const EngineJob& job : jobs) ASSERT_TRUE(has_ended(job.state) || expiries.contains(job.instance)) << second;
  }
  EXPECT_GT(crashes, 100);
  EXPECT_THAT(jobs, Not(IsEmpty()));
  wanted.more_agents = 0;
  pass(100);
  EXPECT_EQ(live(), 0);
  EXPECT_THAT(expiries, IsEmpty());
}

}  // namespace
}  // namespace grinder
