// How often the conclusions are right, measured through the real scheduler and strategies with seeded chance.
// Its 1,000 trials a row give the figures in docs/conclusions.md. With sanitizers it gets only a few, by
// GRINDER_TRIALS. The bounds then allow for sampling error, so that run finds faults of memory and not of method.
#include <fmt/core.h>
#include <gtest/gtest-spi.h>
#include <gtest/gtest.h>

#include <cmath>
#include <deque>
#include <numeric>
#include <random>

#include "coordinator/analysis/conclusions.hpp"
#include "coordinator/scheduling/scheduler.hpp"
#include "coordinator/search/strategies.hpp"

namespace grinder {
namespace {

struct Draw {
  bool fails = false;
  Seconds seconds = 1;
};

// Agents that do at once what they are told, and the facts that a store would hold.
class Bench {
 public:
  using Script = std::function<Draw(size_t host, const AssignedRun& run)>;

  Bench(const std::vector<Machine>& hosts, int slots, Json fields)
      : slots_(slots), queues_(hosts.size()), busy_(hosts.size()) {
    for (const Machine& host : hosts) {
      scheduler_.on_hello({host, slots, "s"}, {}, {});
      index_of_[host.name] = names_.size();
      names_.push_back(host.name);
    }
    grind.spec = parse_spec(fields.set("command", Strings{"test"}));
    scheduler_.submit({.spec = grind.spec}, 1, "", {});
  }

  // `look` is called after each result.
  const GrindFacts& run(const Script& script, const std::function<void()>& look = {}) {
    for (apply(scheduler_.advance({time_, time_})); !grind.record.ended_at; apply(scheduler_.advance({time_, time_}))) {
      if (look) look();
      for (size_t host = 0; host < queues_.size(); ++host) {
        for (; busy_[host] < slots_ && !queues_[host].empty(); ++busy_[host], queues_[host].pop_front()) {
          const Draw draw = script(host, queues_[host].front());
          running_.insert({time_ + draw.seconds, {host, queues_[host].front(), draw}});
        }
      }
      if (running_.empty()) throw std::logic_error("the grind is stuck");
      time_ = running_.begin()->first;
      const Running ended = running_.extract(running_.begin()).mapped();
      --busy_[ended.host];
      RunResult result = result_of(ended.draw.fails ? Outcome::fail : Outcome::pass, "");
      result.judgement.signature = ended.draw.fails ? "bug" : "";
      result.slot_seconds = ended.draw.seconds;
      scheduler_.on_reports(names_[ended.host], {0, {{{1, ended.run.run, ended.run.serial}, result}}}, {time_, time_});
    }
    return grind;
  }

  GrindFacts grind;

 private:
  struct Running {
    size_t host;
    AssignedRun run;
    Draw draw;
  };

  void apply(const Effects& effects) {
    grind.machines.insert(effects.changes.machines.begin(), effects.changes.machines.end());
    for (const auto& [id, record] : effects.changes.grinds) grind.record = record;
    for (const FinishedRun& run : effects.changes.runs) {
      const auto [cell, is_new] = cell_of_.try_emplace({run.variant, *run.machine}, grind.cells.size());
      if (is_new) grind.cells.push_back({run.variant, *run.machine});
      ++grind.cells[cell->second].counts[run.result.judgement.outcome];
      if (is_failure(run.result.judgement.outcome) && grind.groups.empty()) grind.groups.push_back({"bug"});
    }
    for (const auto& [agent, message] : effects.messages) {
      std::deque<AssignedRun>& queue = queues_[index_of_.at(agent)];
      if (const auto* assign = std::get_if<Assign>(&message))
        queue.insert(queue.end(), assign->runs.begin(), assign->runs.end());
    }
  }

  Scheduler scheduler_{{}, make_strategy, 30, {}};
  int slots_;
  Seconds time_ = 0;
  Strings names_;
  std::map<std::string, size_t> index_of_;
  std::map<std::pair<int, MachineId>, size_t> cell_of_;
  std::vector<std::deque<AssignedRun>> queues_;
  std::vector<int> busy_;
  std::multimap<Seconds, Running> running_;
};

template <class Result>
std::optional<Result> result_if_found(const GrindFacts& grind) {
  const SearchConclusion search = *conclude_search(grind);
  return search.finding == SearchFinding::found ? std::optional(std::get<Result>(search.result)) : std::nullopt;
}

bool shows_difference(PairVerdict finding) {
  return finding == PairVerdict::lower || finding == PairVerdict::higher;
}

bool shows_lower(PairVerdict finding) {
  return finding == PairVerdict::lower;
}

class ErrorRates : public testing::Test {
 protected:
  bool chance(double probability) { return static_cast<double>(random() >> 11) / 0x1p53 < probability; }

  static std::vector<Machine> fleet(size_t size) {
    std::vector<Machine> hosts;
    for (size_t host = 0; host < size; ++host) {
      hosts.push_back({fmt::format("h{:02}", host),
                       {fmt::format("os={}", host % 4), fmt::format("arch={}", host / 2 % 3),
                        fmt::format("cpu={}", host * 4 / size)}});
    }
    return hosts;
  }

  struct Trial {
    bool hit = false;
    int64_t runs = 0;
  };

  // `share` is the least that must hit, or if negative the most that may. `runs` is the method's own mean, if any.
  void expect(const std::string& name, double share, double runs, const std::function<Trial()>& trial) {
    std::vector<double> lengths;
    double hits = 0;
    for (int64_t done = 0; done < trials; ++done) {
      const Trial result = trial();
      hits += result.hit ? 1 : 0;
      lengths.push_back(static_cast<double>(result.runs));
    }
    const auto n = static_cast<double>(trials);
    const double mean = std::accumulate(lengths.begin(), lengths.end(), 0.0) / n;
    const double variance = std::inner_product(lengths.begin(), lengths.end(), lengths.begin(), 0.0) / n - mean * mean;
    if (trials >= 1000) fmt::print("{}: {:.1f}%, {:.0f} runs\n", name, 100 * hits / n, mean);
    const double errors = trials >= 1000 ? 0 : 3;
    const double slack = errors * std::sqrt(std::abs(share) * (1 - std::abs(share)) / n);
    EXPECT_TRUE(share > 0 ? hits / n >= share - slack : hits / n <= -share + slack)
        << name << ": " << hits << " of " << n;
    EXPECT_TRUE(runs == 0 || mean <= 1.15 * runs + errors * std::sqrt(variance / n)) << name << ": " << mean << " runs";
  }

  Trial bisect(size_t hosts, int slots, int candidates, double rate, double good_rate, Seconds failure_time) {
    const auto culprit = static_cast<int64_t>(random() % candidates);
    Bench bench(fleet(hosts), slots,
                Json::parse(fmt::format(R"({{"search": {{"kind": "bisect", "range": [0, {}]}}}})", candidates - 1)));
    const GrindFacts& grind = bench.run([&](size_t host, const AssignedRun& run) {
      const bool fails = host == 0 && chance(*to_integer(run.value) >= culprit ? rate : good_rate);
      return Draw{fails, fails ? failure_time : 1};
    });
    const std::optional<BisectResult> found = result_if_found<BisectResult>(grind);
    return {found && found->first == std::to_string(culprit), grind.total().runs()};
  }

  Trial until_decided(double baseline, double variant, int pairs, bool (*is_hit)(PairVerdict), Seconds failure_time,
                      int slots) {
    Json fields = Json::parse(R"({"stop": {"decided": true}, "variants": [{"name": "b"}]})");
    Bench bench(fleet(1), slots, fields.set("runs", pairs).set("seed", random() % 100'000));
    const GrindFacts& grind = bench.run([&](size_t, const AssignedRun& run) {
      const bool fails = chance(run.variant == 0 ? baseline : variant);
      return Draw{fails, fails ? failure_time : 1};
    });
    return {is_hit(compare_within(grind, 1).finding), grind.total().runs()};
  }

  // A hit is a false "fixed".
  Trial verify_unchanged(double alpha, Seconds failure_time) {
    Trials seen{0, 100};
    for (int run = 0; run < 100; ++run) seen.failures += chance(0.1) ? 1 : 0;
    const int64_t needed = clean_runs_needed(seen, alpha).value_or(10'000);
    const Json search = Json::object({{"kind", "verify"},
                                      {"baseline", 1},
                                      {"failures", 1},
                                      {"runs", 100},
                                      {"needed_runs", needed},
                                      {"signatures", Strings{"bug"}},
                                      {"shares", Json::object({{"h00", needed}})}});
    Bench bench(
        fleet(1), 16,
        Json::parse(R"({"spread": "each", "stop": {"failures": 1}})").set("runs", needed).set("search", search));
    const GrindFacts& grind =
        bench.run([&](size_t, const AssignedRun&) { return chance(0.1) ? Draw{true, failure_time} : Draw{}; });
    return Trial{conclude_search(grind)->finding == SearchFinding::fixed, grind.total().runs()};
  }

  std::mt19937_64 random{1};
  int64_t trials = to_integer(from_environment("GRINDER_TRIALS")).value_or(1000);
};

TEST_F(ErrorRates, Suspects) {
  const std::vector<Machine> hosts = fleet(8);
  const Explanations explanations(hosts);
  const auto grind_with = [&](const std::function<double(size_t)>& rate,
                              const std::function<bool(const Suspects&)>& is_hit, bool peek) {
    Bench bench(hosts, 1, Json::parse(R"({"runs": 30, "spread": "each"})"));
    bool hit = false;
    const auto look = [&] {
      std::vector<Trials> results;
      for (const auto& [agent, seen] : trials_by_agent(bench.grind, 0)) results.push_back(seen);
      hit = hit || (results.size() == hosts.size() && is_hit(explanations.weigh(results)));
    };
    bench.run([&](size_t host, const AssignedRun&) { return Draw{chance(rate(host))}; },
              [&] { peek&& bench.grind.total().runs() % 8 == 0 ? look() : void(); });
    look();
    return Trial{hit, bench.grind.total().runs()};
  };
  const auto names = [](const Suspects& suspects, const std::string& explanation) {
    const Strings& tie = suspects.leaders[0].explanations;
    return suspects.finding == Suspects::Finding::named && std::find(tie.begin(), tie.end(), explanation) != tie.end();
  };
  const auto one_bad_host = [](size_t host) { return host == 3 ? 0.3 : 0.01; };
  expect("alarm when alike, looking every 8 runs", -0.05, 0, [&] {
    return grind_with([](size_t) { return 0.1; },
                      [](const Suspects& s) { return s.finding != Suspects::Finding::no_evidence; }, true);
  });
  expect("a label blamed for one bad host", -0.02, 0, [&] {
    return grind_with(
        one_bad_host, [&](const Suspects& s) { return s.finding == Suspects::Finding::named && !names(s, "h03"); },
        false);
  });
  expect("a bad label named", 0.8, 0, [&] {
    return grind_with([](size_t host) { return host % 4 == 1 ? 0.3 : 0.01; },
                      [&](const Suspects& s) { return names(s, "os=1"); }, false);
  });
}

TEST_F(ErrorRates, Comparisons) {
  expect("until decided: false difference, failures ten times slower, 16 slots", -0.05, 0,
         [&] { return until_decided(0.3, 0.3, 1000, shows_difference, 10, 16); });
  expect("until decided: 80% against 40%", 0.99, 56, [&] { return until_decided(0.8, 0.4, 1000, shows_lower, 1, 1); });
  expect("until decided: 30% against 10%", 0.97, 140, [&] { return until_decided(0.3, 0.1, 1000, shows_lower, 1, 1); });
  expect("fixed runs: false difference, hosts at 50% and 2%", -0.05, 0, [&] {
    Bench bench(fleet(2), 1, Json::parse(R"({"runs": 40, "variants": [{"name": "b"}]})"));
    const GrindFacts& grind = bench.run(
        [&](size_t host, const AssignedRun&) { return Draw{chance(host == 0 ? 0.5 : 0.02), host == 0 ? 1.0 : 3.0}; });
    return Trial{shows_difference(compare_within(grind, 1).finding), grind.total().runs()};
  });
}

TEST_F(ErrorRates, Verification) {
  for (const Seconds failure_time : {1.0, 10.0}) {
    expect(fmt::format("false fixed at 10%, failures take {}x, 16 slots", failure_time), -0.015, 0,
           [&] { return verify_unchanged(false_fixed_chance, failure_time); });
  }
}

TEST_F(ErrorRates, AMethodThatIsWrongOneTimeInTenFailsItsCheck) {
  if (trials < 1000) GTEST_SKIP() << "it takes 1,000 trials";
  const auto lax = [&] { return verify_unchanged(0.12, 1); };
  EXPECT_NONFATAL_FAILURE(expect("planted: a lax verify", -0.05, 0, lax), "planted");
}

TEST_F(ErrorRates, Bisection) {
  expect("bisect 64 at 10%", 0.94, 234, [&] { return bisect(1, 1, 64, 0.1, 0, 1); });
  expect("bisect 64 at 30%", 0.94, 73, [&] { return bisect(1, 1, 64, 0.3, 0, 1); });
  expect("bisect 64 at 30%, good side 1%", 0.94, 87, [&] { return bisect(1, 1, 64, 0.3, 0.01, 1); });
  expect("bisect 1,024 at 60%", 0.94, 43, [&] { return bisect(1, 1, 1024, 0.6, 0, 1); });
  expect("bisect 64 at 30%, one host in four, 4 slots, failures ten times slower", 0.94, 0,
         [&] { return bisect(4, 4, 64, 0.3, 0, 10); });
}

TEST_F(ErrorRates, Narrowing) {
  Strings lines;
  for (int line = 0; line < 64; ++line) lines.push_back(std::to_string(line));
  for (const auto& target : {std::pair(0.3, 153), {0.6, 65}}) {
    expect(fmt::format("narrow 64 to 2 at {:.0f}%", 100 * target.first), 0.94, target.second, [&] {
      const size_t one = random() % 64;
      const size_t other = (one + 1 + random() % 63) % 64;
      const Strings needed = {lines[std::min(one, other)], lines[std::max(one, other)]};
      Bench bench(fleet(1), 1, Json::object({{"search", Json::object({{"kind", "narrow"}, {"items", lines}})}}));
      const GrindFacts& grind = bench.run([&](size_t, const AssignedRun& run) {
        const Strings given = selected_lines(lines, *parse_selection(run.value));
        return Draw{std::count(given.begin(), given.end(), needed[0]) +
                            std::count(given.begin(), given.end(), needed[1]) ==
                        2 &&
                    chance(target.first)};
      });
      const std::optional<NarrowResult> found = result_if_found<NarrowResult>(grind);
      return Trial{found && found->items == needed, grind.total().runs()};
    });
  }
}

}  // namespace
}  // namespace grinder
