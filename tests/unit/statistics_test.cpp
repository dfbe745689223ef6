#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include <algorithm>
#include <cmath>

#include "coordinator/statistics/bursts.hpp"
#include "coordinator/statistics/change_point.hpp"
#include "coordinator/statistics/exact_tests.hpp"
#include "tests/unit/support.hpp"

namespace grinder {
namespace {

const Json& reference(const char* section) {
  static const Json all = Json::parse(read_file(test::fixture("statistics-vectors.json")));
  EXPECT_FALSE(all[section].is_null()) << section;
  return all[section];
}

void expect_close(double value, const Json& wanted) {
  EXPECT_NEAR(value, wanted.number(), 1e-6 * std::abs(wanted.number()) + 1e-11);
}

void expect_close(const std::vector<double>& values, const Json& wanted) {
  ASSERT_EQ(values.size(), wanted.items().size());
  for (size_t index = 0; index < values.size(); ++index) expect_close(values[index], wanted.items()[index]);
}

TEST(Reference, TestWithinHosts) {
  for (const Json& row : reference("stratified").items()) {
    std::vector<HostComparison> hosts;
    for (const Json& host : row["kA_nA_kB_nB"].items()) {
      const Json::Array& n = host.items();
      hosts.push_back({{n[0].integer(), n[1].integer()}, {n[2].integer(), n[3].integer()}});
    }
    const std::optional<Tails> tails = test_within_hosts(hosts);
    expect_close(tails ? std::vector{tails->lower, tails->higher, tails->p()} : std::vector<double>(),
                 row["b_lower_b_higher_doubled"]);
  }
  for (const Json& row : reference("fisher").items()) {
    const auto trials = [&](const char* side) {
      return Trials{row[side].items()[0].integer(), row[side].items()[1].integer()};
    };
    expect_close(test_within_hosts({{trials("a"), trials("b")}}).value_or(Tails()).p(), row["doubled"]);
  }
}

TEST(Reference, Pairs) {
  for (const Json& row : reference("pairs").items()) {
    const Discordance pairs{row["a"].integer(), row["b"].integer()};
    expect_close(log_e_value(pairs, 0.5), row["ln_E_half"]);
    expect_close(log_e_value(pairs, 1.0 / 3), row["ln_E_third"]);
    const PairVerdict verdict = judge_pairs(pairs, 1);
    EXPECT_EQ(verdict == PairVerdict::undecided, row["verdict"].text() == "undecided") << row.dump();
    EXPECT_EQ(verdict == PairVerdict::lower || verdict == PairVerdict::higher,
              row["verdict"].text().starts_with("differ"))
        << row.dump();
  }
}

TEST(Reference, CleanRunsNeeded) {
  for (const Json& row : reference("clean_runs_from_counts").items()) {
    EXPECT_EQ(Json(clean_runs_needed({row["k"].integer(), row["n"].integer()}, row["alpha"].number())), row["runs"])
        << row.dump();
  }
  EXPECT_EQ(clean_runs_needed({1, 500}, 0.01), 49'500);
  EXPECT_EQ(clean_runs_needed({10, 5000}, 0.01), 2922);
}

TEST(Reference, Suspects) {
  for (const auto& [name, row] : reference("suspects").members()) {
    SCOPED_TRACE(name);
    std::vector<Machine> hosts;
    std::vector<Trials> results;
    for (const auto& [host, labels] : row["hosts"].members()) {
      results.push_back({row["k"].items()[hosts.size()].integer(), row["n"].items()[hosts.size()].integer()});
      hosts.push_back({host, Field(labels).texts()});
    }
    const Suspects suspects = Explanations(hosts).weigh(results);
    expect_close(suspects.log_evidence, row["ln_E"]);
    expect_close(suspects.next_run_values, row["next_run_value"]);
    for (size_t rank = 0; rank < row["top_groups"].items().size(); ++rank)
      expect_close(suspects.leaders.at(rank).share, row["top_groups"].items()[rank]["share"]);
    if (name != "seed_two_idle_hosts") continue;
    EXPECT_EQ(suspects.finding, Suspects::Finding::named);
    EXPECT_EQ(suspects.leaders[0].explanations, (Strings{"cpu=z15", "os=ub18 && arch=s390x", "ub18-390-1"}));
    EXPECT_EQ(hosts[*suspects.next].name, "ub18-z14");
  }
}

TEST(Reference, ChangePoint) {
  for (const Json& row : reference("bisect").items()) {
    ChangePoint beliefs(std::vector(row["candidates"].integer(), 1 / row["candidates"].number()));
    for (const Json& seen : row["index_fails_runs"].items()) {
      const Json::Array& n = seen.items();
      beliefs.observe(n[0].integer(), true, n[1].integer());
      beliefs.observe(n[0].integer(), false, n[2].integer() - n[1].integer());
    }
    expect_close(beliefs.posterior(), row["posterior"]);
    expect_close(beliefs.gains(), row["gain"]);
  }
}

FailureSequence sequence_of(std::string_view results) {
  FailureSequence sequence;
  for (const char result : results) sequence.add(result == 'F');
  return sequence;
}

TEST(Bursts, AreCountedAndEvenlySpreadFailuresAreNone) {
  const std::string calm(60, '.');
  const FailureSequence two = sequence_of(calm + "FFFFFF" + calm + "FFF.FF" + calm);
  EXPECT_LT(two.chance_of_clustering(), 1e-6);
  EXPECT_EQ(two.bursts(), 3);
  EXPECT_LE(two.episodes(), 2);
  EXPECT_NEAR(sequence_of("...F...F...F...F...F").chance_of_clustering(), 1, 1e-9);
}

TEST(Bursts, ARateThatDriftsMakesRunsWorthLess) {
  FailureSequence steady;
  FailureSequence drifting;
  for (int run = 0; run < 1000; ++run) {
    steady.add(run % 7 == 0);
    drifting.add(run % (run < 500 ? 4 : 30) == 0);
  }
  EXPECT_EQ(steady.unevenness().overdispersion(), 1);
  EXPECT_GT(drifting.unevenness().overdispersion(), 10);
  EXPECT_EQ(sequence_of("FFFF................").unevenness().overdispersion(), 1);
}

// It is the lesser of two chances, so it may be this small twice as often.
TEST(Bursts, TheChanceOfClusteringHoldsOverEveryOrderOfTheRuns) {
  std::string results = std::string(15, '.') + std::string(5, 'F');
  std::vector<double> chances;
  for (bool has_more = true; has_more; has_more = std::next_permutation(results.begin(), results.end()))
    chances.push_back(sequence_of(results).chance_of_clustering());
  for (const double level : {0.005, 0.05}) {
    const auto share = static_cast<double>(std::count_if(chances.begin(), chances.end(),
                                                         [&](double chance) { return chance <= level; })) /
                       static_cast<double>(chances.size());
    EXPECT_GT(share, 0);
    EXPECT_LE(share, 2 * level);
  }
}

RC_GTEST_PROP(Bursts, DoNotDependOnWhereTheRunsBegin, ()) {
  std::string results = *rc::gen::container<std::string>(rc::gen::element('.', '.', 'F')) + "F";
  const FailureSequence before = sequence_of(results);
  std::rotate(results.begin(), results.begin() + *rc::gen::inRange<ptrdiff_t>(0, std::ssize(results)), results.end());
  const FailureSequence after = sequence_of(results);
  RC_ASSERT(after.chance_of_clustering() == before.chance_of_clustering());
  RC_ASSERT(after.bursts() == before.bursts());
  RC_ASSERT(1 <= after.episodes() && after.episodes() <= after.bursts() && after.bursts() <= after.trials().failures);
}

}  // namespace
}  // namespace grinder
