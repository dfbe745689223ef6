#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include <future>

#include "coordinator/analysis/breakdown.hpp"
#include "coordinator/analysis/costs.hpp"
#include "coordinator/analysis/counts.hpp"
#include "coordinator/cli/shipping.hpp"
#include "coordinator/fetch/host_policy.hpp"
#include "coordinator/fetch/large_files.hpp"
#include "coordinator/retention/file_caps.hpp"
#include "coordinator/statistics/rates.hpp"
#include "coordinator/store/bulk_insert.hpp"
#include "coordinator/store/sqlite_storage.hpp"
#include "coordinator/wording/measures.hpp"
#include "coordinator/wording/numbers.hpp"
#include "schema/model/limit_scale.hpp"
#include "schema/wire/event_loop.hpp"
#include "tests/unit/support.hpp"

namespace grinder {
namespace {

using testing::HasSubstr;

TEST(Rates, MatchTheReferenceValues) {
  const Json reference = Json::parse(read_file(test::fixture("statistics-vectors.json")));
  ASSERT_GT(reference["intervals"].items().size(), 10);
  const auto expect_close = [](double value, const Json& wanted) {
    EXPECT_NEAR(value, wanted.number(), 1e-6 * wanted.number() + 1e-12);
  };
  for (const Json& row : reference["intervals"].items()) {
    const Interval interval = rate_interval(row["k"].integer(), row["n"].integer());
    expect_close(interval.low, row["clopper_pearson_95"].items()[0]);
    if (row["k"].integer() > 0) expect_close(interval.high, row["clopper_pearson_95"].items()[1]);
  }
  for (const Json& row : reference["zero_bound"].items())
    if (row["alpha"].number() == 0.05) expect_close(rate_interval(0, row["n"].integer()).high, row["bound"]);
}

TEST(Rates, ReadAsPeopleWouldSayThem) {
  EXPECT_EQ(rate_text(0, 0), "not run");
  EXPECT_EQ(rate_text(0, 10), "0 of 10: below 26%");
  EXPECT_EQ(rate_text(0, 30), "0 of 30: below 9.5%");
  EXPECT_EQ(rate_text(0, 300), "0 of 300: below 1.0%");
  EXPECT_EQ(rate_text(4, 5), "4 of 5: 80% (28% to 99.5%)");
  EXPECT_EQ(rate_text(1, 100'000), "1 of 100,000: 0.0010% (0.000025% to 0.0056%)");
  EXPECT_THAT(rate_words(4, 5), testing::FieldsAre("4 of 5", "80%", "28% to 99.5%"));
  EXPECT_THAT(rate_words(0, 300), testing::FieldsAre("0 of 300", "below 1.0%", ""));
  EXPECT_THAT(rate_words(0, 0), testing::FieldsAre("", "not run", ""));
  EXPECT_THAT(rate_text(99'999, 100'000), HasSubstr(": 99.999% ("));
}

RC_GTEST_PROP(Rates, TheIntervalHoldsTheRateAndNoPartRoundsToAllOrNothing, ()) {
  const int64_t runs = *rc::gen::inRange<int64_t>(2, 100'000'001);
  const int64_t few = *rc::gen::inRange<int64_t>(1, std::min<int64_t>(runs, 1000));
  for (const int64_t failures : {few, runs - few, runs / 2}) {
    const double rate = static_cast<double>(failures) / static_cast<double>(runs);
    const Interval interval = rate_interval(failures, runs);
    RC_ASSERT(0 < interval.low && interval.low < rate && rate < interval.high && interval.high < 1);
    RC_ASSERT(std::stod(percent(rate)) > 0 && std::stod(percent(rate)) < 100);
  }
}

TEST(Breakdown, ALabelsRowCountsEveryMachineThatAnswersToIt) {
  const Breakdown breakdown(
      {{1, {"a", {"x86"}}}, {2, {"b", {"arch=x86_64"}, {"x86", "x86_64"}}}, {3, {"a", {"s390x"}}}});
  const auto sums =
      breakdown.sum(std::vector<Cell<int64_t>>{{0, 1, 1}, {0, 2, 10}, {0, 3, 100}, {1, 1, 1000}, {0, 0, 5}}, 0);
  EXPECT_EQ(sums.by_label, (std::map<std::string, int64_t>{{"arch=x86_64", 10}, {"s390x", 100}, {"x86", 11}}));
  EXPECT_EQ(sums.by_agent, (std::map<std::string, int64_t>{{"a", 101}, {"b", 10}}));
  EXPECT_EQ(sums.total, 116);
}

RC_GTEST_PROP(Histogram, AQuantileIsWithinABucketOfTheTruth, ()) {
  auto values = *rc::gen::nonEmpty(rc::gen::container<std::vector<int>>(rc::gen::inRange(1, 1'000'000)));
  Histogram histogram;
  for (const int value : values) histogram.add(value);
  std::sort(values.begin(), values.end());
  RC_ASSERT(std::abs(histogram.median() / values[(values.size() - 1) / 2] - 1) < 0.045);
}

Costs passes_taking(double seconds, int runs) {
  Costs costs;
  for (int run = 0; run < runs; ++run) costs.passes[Costs::wall].add(seconds);
  return costs;
}

TEST(Costs, ASlowMachineCannotPassForASlowVariant) {
  const VariantMeasures baseline{{{"fast", passes_taking(1, 90)}, {"slow", passes_taking(10, 10)}}};
  const VariantMeasures variant{
      {{"fast", passes_taking(2, 10)}, {"slow", passes_taking(20, 90)}, {"third", passes_taking(500, 50)}}};
  const CostRatios ratios = cost_ratios(baseline, variant);
  EXPECT_EQ(ratios.agents, 2);
  EXPECT_NEAR(*ratios.time, 2, 1e-9);
  EXPECT_EQ(cost_ratios(baseline, {{{"third", passes_taking(1, 1)}}}).time, std::nullopt);
}

TEST(LimitScale, IsGenerousUntilMeasuredAndThenFollowsTheSlowdown) {
  Variant variant{.timeout = 10, .tool = "memcheck", .inherits_timeout = true};
  EXPECT_EQ(limit_scale(variant, std::nullopt, std::nullopt), 200);
  EXPECT_EQ(limit_scale(variant, 1, std::nullopt), 23);
  EXPECT_EQ(limit_scale(variant, 1, 16), 16);
  EXPECT_EQ(limit_scale(variant, 1, 0.5), 1);
  EXPECT_EQ(limit_scale(variant, 0.001, 0.5), 5);
  variant.inherits_timeout = false;
  EXPECT_EQ(limit_scale(variant, 1, 16), 1);
}

TEST(Counts, TellTheLoadersNoiseFromTheProgramsOwn) {
  Counts counts{{{"Ir", 3, 100, 130, 345}},
                {{{"main", 3, 80, 80, 240}}, {{"_dl_init", 3, 20, 50, 105}, std::nullopt, true}}};
  EXPECT_THAT(counts_text(counts, counts.events[0]),
              HasSubstr("from 100 to 130 (23%). Only the dynamic loader varies"));
  counts.functions.push_back({{"retry", 1, 7, 7, 7}});
  EXPECT_THAT(counts_text(counts, counts.events[0]), HasSubstr("retry varies most"));
  EXPECT_EQ(varying_functions(counts).back().self.min, 0);
  EXPECT_EQ(is_deterministic({"Ir", 1, 5, 5, 5}), std::nullopt);
  EXPECT_EQ(differing_variables({{{"A", "1"}, {"B", "1"}}, {{"A", "1"}, {"B", "2"}, {"C", "1"}}}), (Strings{"B", "C"}));
}

TEST(FileCaps, NeverDropAGroupsFirstExampleOrAnExtremeProfile) {
  EXPECT_TRUE(is_worth_keeping(1, {500, int64_t{9} << 30, 5, 0}));
  EXPECT_FALSE(is_worth_keeping(1, {10, 10, 5, 1}));
  EXPECT_FALSE(is_worth_keeping(1, {100, 10, 1, 1}));
  std::vector<int64_t> kept;
  for (int64_t count = 100; count <= 5000; count += 100) kept.push_back(count);
  for (const int64_t count : {99, 5001, 2540}) EXPECT_TRUE(is_profile_worth_keeping(count, kept, 2550)) << count;
  for (const int64_t count : {100, 150}) EXPECT_FALSE(is_profile_worth_keeping(count, kept, 2550)) << count;
}

TEST(HostPolicy, ReadsEveryFormOfAddress) {
  const Strings allowed = {"Code.example", "*.mirror.example"};
  const auto verdict = [&](const char* address) { return test::refusal([&] { check_allowed(address, allowed); }); };
  for (const char* address : {"https://code.example/r.git", "git@code.example:team/r.git",
                              "ssh://git@CODE.example:22/r", "http://a.mirror.example/x"}) {
    EXPECT_EQ(verdict(address), "accepted") << address;
  }
  for (const char* address : {"https://code.example@other.example/", "http://notmirror.example/", "/srv/r.git",
                              "file:///srv/r", "http://127.0.0.1/", "r.git"}) {
    EXPECT_NE(verdict(address), "accepted") << address;
  }
  for (const char* address :
       {"http://127.0.0.1.example.org/x", "http://u@127.0.0.1.example.org:80", "127.0.0.1.example.org:r"}) {
    EXPECT_EQ(host_of_source(address), "127.0.0.1.example.org") << address;
  }
  EXPECT_EQ(resolve_submodule("git@code.example:team/r.git", "../../lib.git"), "git@code.example:lib.git");
  EXPECT_EQ(resolve_submodule("/srv/app/", "../lib"), "/srv/lib");
}

TEST(Credentials, GoOnlyBelowTheirPrefix) {
  for (const char* url : {"https://code.example/team/app", "HTTPS://Code.Example/team/app.git/info/lfs",
                          "https://code.example/team/app?raw=1", "https://code.example/team/app/a%2Fb"})
    EXPECT_TRUE(is_below(url, "https://code.example/team/app")) << url;
  for (const char* url :
       {"https://code.example/team/apple", "http://code.example/team/app", "https://code.example/team/App",
        "https://code.example/team/app/../other", "https://code.example/team/app/%2E%2e/other",
        "https://code.example/team/app/%252e%252e%5cother"})
    EXPECT_FALSE(is_below(url, "https://code.example/team/app")) << url;
  for (const char* url : {"https://code.example.org/", "https://code.example:8443/",
                          "https://code.example@other.example/", "https://code.example.git/"})
    EXPECT_FALSE(is_below(url, "https://code.example")) << url;
}

TEST(LargeFiles, AreAskedForWhereGitLfsWouldAsk) {
  for (const char* url : {"https://code.example/team/app", "https://code.example/team/app.git/",
                          "git@code.example:team/app.git", "ssh://git@code.example:2222/team/app"})
    EXPECT_EQ(large_file_server_of(url), "https://code.example/team/app.git/info/lfs") << url;
  EXPECT_FALSE(parse_pointer("version https://git-lfs.github.com/spec/v1\noid sha256:../../token\nsize 1\n"));
}

TEST(Exclusions, ReadAsInAGitignoreFile) {
  const std::vector<std::tuple<const char*, const char*, bool>> cases = {
      {".venv", "app/.venv", true},   {"*.o", "build/a.o", true},       {"./build", "build", true},
      {"/build", "app/build", false}, {"build/*.o", "build/a.o", true}, {"build/*.o", "build/x/a.o", false},
      {"**/cache", "cache", true},    {"**/cache", "a/b/cache", true},  {"a/**/z", "a/z", true},
      {"a/**/z", "a/b/c/z", true},    {"venv", ".venv", false}};
  for (const auto& [pattern, path, is_excluded] : cases)
    EXPECT_EQ(is_excluded_by(pattern, path, false), is_excluded) << pattern << " " << path;
  EXPECT_TRUE(is_excluded_by("build/", "app/build", true));
  EXPECT_FALSE(is_excluded_by("build/", "app/build", false));
}

TEST(Proxies, AreSkippedForTheHostsThatAreListed) {
  for (const char* list : {"ci.example.org", "other, .Example.org", "*.example.org", "*"})
    EXPECT_TRUE(wire::is_listed("CI.example.org", list)) << list;
  for (const char* list : {"", "ample.org", "ci", ".", "10.0.0.0/8"})
    EXPECT_FALSE(wire::is_listed("ci.example.org", list)) << list;
  EXPECT_TRUE(wire::is_listed("10.77.0.1", "192.0.2.0/24,10.64.0.0/10"));
  EXPECT_FALSE(wire::is_listed("10.77.0.1", "10.0.0.0/10"));
}

TEST(Workers, ASpareThreadTakesWhatWouldWaitBehindASlowTask) {
  std::promise<void> quick_task;
  std::promise<std::future_status> slow_task;
  std::future<std::future_status> waiting = slow_task.get_future();
  wire::Workers workers(1, 1);
  workers.post(
      [&, ended = quick_task.get_future().share()] { slow_task.set_value(ended.wait_for(std::chrono::minutes(1))); });
  workers.post([&] { quick_task.set_value(); });
  EXPECT_EQ(waiting.get(), std::future_status::ready);
}

TEST(Storage, ABulkInsertWritesEveryRowWhateverTheirNumber) {
  Database database(":memory:", Database::Access::write);
  const BulkInsert::Sql sql("INSERT INTO numbers", 3);
  for (int count = 0; count < 75; ++count) {
    database.execute("DROP TABLE IF EXISTS numbers; CREATE TABLE numbers (whole, half, odd)");
    BulkInsert rows(database, sql);
    for (int number = 1; number <= count; ++number)
      rows.add(number, number / 2.0, number % 2 == 1 ? std::optional(number) : std::nullopt);
    rows.flush();
    Query stored = database.query(
        "SELECT COUNT(*), TOTAL(whole = rowid AND half = rowid / 2.0 AND odd IS IIF(rowid % 2, rowid, NULL)) "
        "FROM numbers");
    ASSERT_TRUE(stored.next());
    EXPECT_EQ(stored.integer(), count);
    EXPECT_EQ(stored.integer(), count);
  }
}

TEST(Storage, ADatabaseFromANewerReleaseIsRefusedUntouched) {
  const TemporaryDirectory data;
  Database(database_path(data.path()), Database::Access::write).execute("PRAGMA user_version = 999");
  const std::string before = read_file(database_path(data.path()));
  EXPECT_THAT([&] { SqliteStorage storage(data.path()); },
              testing::ThrowsMessage<std::runtime_error>(HasSubstr("newer grinder")));
  EXPECT_EQ(read_file(database_path(data.path())), before);
}

}  // namespace
}  // namespace grinder
