#include "tests/error_rates/error_rates.hpp"

namespace grinder {
namespace {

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

TEST_F(ErrorRates, SuspectsUnderBursts) {
  const std::vector<Machine> hosts = fleet(4);
  const FleetSource known{[] { return fleet(4); }, [](MachineId) { return HashedEnvironment(); }};
  const auto alarm = [&](const Climate& climate, size_t weathers) {
    std::vector<Weather> weather;
    weather.reserve(weathers);
    while (weather.size() < weathers) weather.emplace_back(climate, random);
    const GrindFacts grind = plain_grind(hosts, climate.baseline_runs, [&](size_t host, Seconds time) {
      return weather[host % weathers].fails_at(time);
    });
    return Trial{conclude(grind, {}, known).suspects_by_variant[0].finding != Suspects::Finding::no_evidence,
                 grind.total().runs()};
  };
  for (const Climate& climate : spells)
    expect("alarm when alike, each with its own " + climate.name, -0.05, 0,
           [&] { return alarm(climate, hosts.size()); });
  expect("alarm when alike, all with one " + drift.name, -0.05, 0, [&] { return alarm(drift, 1); });
  expect("alarm when alike, each with its own " + drift.name, -0.05, 0, [&] { return alarm(drift, hosts.size()); });
  expect("a difference seen where one host of 4 has a " + drift.name + " and the rest never fail", 0.95, 0, [&] {
    Weather weather(drift, random);
    const GrindFacts grind =
        plain_grind(hosts, 1000, [&](size_t host, Seconds time) { return host == 0 && weather.fails_at(time); });
    return Trial{conclude(grind, {}, known).suspects_by_variant[0].finding != Suspects::Finding::no_evidence,
                 grind.total().runs()};
  });
}

TEST_F(ErrorRates, Bursts) {
  const auto has_bursts = [&](size_t hosts, int64_t runs, const std::function<bool(size_t, Seconds)>& fails) {
    return Trial{bursts_in(plain_grind(fleet(hosts), runs, fails), 0).has_value(), runs};
  };
  expect("bursts seen in independent runs at 10%", -0.025, 0,
         [&] { return has_bursts(1, 200, [&](size_t, Seconds) { return chance(0.1); }); });
  expect("bursts seen in one bad host of 8", -0.025, 0,
         [&] { return has_bursts(8, 100, [&](size_t host, Seconds) { return chance(host == 3 ? 0.5 : 0.02); }); });
  expect("bursts seen in " + spells[3].name, 0.95, 0, [&] {
    Weather weather(spells[3], random);
    return has_bursts(1, 1000, [&](size_t, Seconds time) { return weather.fails_at(time); });
  });
}

}  // namespace
}  // namespace grinder
