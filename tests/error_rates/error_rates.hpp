// How often the conclusions are right, measured through the real scheduler and strategies with seeded chance.
// Its 1,000 trials a row give the figures in docs/methods.md. With sanitizers it gets only a few, by
// GRINDER_TRIALS. The bounds then allow for sampling error, so that run finds faults of memory and not of method.
#pragma once

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <cmath>
#include <numeric>

#include "coordinator/statistics/exact_tests.hpp"
#include "tests/error_rates/bench.hpp"
#include "tests/error_rates/weather.hpp"

namespace grinder {

class ErrorRates : public testing::Test {
 protected:
  bool chance(double probability) { return happens(random, probability); }

  static std::vector<Machine> fleet(size_t size) {
    std::vector<Machine> hosts;
    hosts.reserve(size);
    for (size_t host = 0; host < size; ++host) {
      hosts.push_back({fmt::format("h{:02}", host),
                       {fmt::format("os={}", host % 4), fmt::format("arch={}", host / 2 % 3),
                        fmt::format("cpu={}", host * 4 / size)}});
    }
    return hosts;
  }

  static double chance_of_at_least(double count, double tries, double chance) {
    double sum = 0;
    for (int64_t all = std::llround(tries), some = std::llround(count); some <= all; ++some)
      sum += std::exp(log_choose(all, some)) * std::pow(chance, some) * std::pow(1 - chance, all - some);
    return sum;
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
    const double misses = share > 0 ? n - hits : hits;
    const double allowed = share > 0 ? 1 - share : -share;
    // The normal curve is no guide to a few trials, so they get the exact chance of three standard errors.
    EXPECT_TRUE(misses / n <= allowed + 1e-9 || (errors > 0 && chance_of_at_least(misses, n, allowed) > 0.00135))
        << name << ": " << hits << " of " << n;
    EXPECT_TRUE(runs == 0 || mean <= 1.15 * runs + errors * std::sqrt(variance / n)) << name << ": " << mean << " runs";
  }

  // The facts of a grind in which each host runs one test a second. Nothing needs scheduling for that.
  static GrindFacts plain_grind(const std::vector<Machine>& hosts, int64_t runs_each,
                                const std::function<bool(size_t host, Seconds time)>& fails) {
    GrindFacts grind;
    grind.spec = parse_spec(Json::parse(R"({"command": ["test"]})"));
    for (size_t host = 0; host < hosts.size(); ++host) {
      grind.machines[static_cast<MachineId>(host)] = hosts[host];
      grind.cells.push_back({0, static_cast<MachineId>(host)});
    }
    for (int64_t time = 0; time < runs_each; ++time) {
      for (size_t host = 0; host < hosts.size(); ++host) {
        const bool failed = fails(host, static_cast<Seconds>(time));
        ++grind.cells[host].counts[failed ? Outcome::fail : Outcome::pass];
        grind.sequences[{0, hosts[host].name}].add(failed);
      }
    }
    return grind;
  }

  std::mt19937_64 random{1};
  int64_t trials = to_integer(from_environment("GRINDER_TRIALS")).value_or(1000);
};

}  // namespace grinder
