#include "coordinator/analysis/history_conclusion.hpp"
#include "tests/error_rates/error_rates.hpp"

namespace grinder {
namespace {

constexpr int64_t nights = 30;
constexpr int64_t runs_a_night = 20;

// The rate on a host in a night; nothing if it did not run then.
using NightlyRate = std::function<std::optional<double>(size_t host, int64_t night)>;

// Each night has one grind, whose number is the night's.
HistoryConclusion conclude_nights(const std::vector<Machine>& hosts, std::mt19937_64& random,
                                  const NightlyRate& rate_of) {
  History history;
  for (size_t host = 0; host < hosts.size(); ++host) history.machines[static_cast<MachineId>(host)] = hosts[host];
  for (int64_t night = 0; night < nights; ++night) {
    GrindHistory& grind = history.grinds.emplace_back(GrindHistory{night, static_cast<Seconds>(night) * 86400});
    for (size_t host = 0; host < hosts.size(); ++host) {
      const std::optional<double> rate = rate_of(host, night);
      if (!rate) continue;
      Tally& tally = grind.cells.emplace_back(Cell<Tally>{0, static_cast<MachineId>(host)}).counts;
      for (int64_t run = 0; run < runs_a_night; ++run) ++tally[happens(random, *rate) ? Outcome::fail : Outcome::pass];
    }
  }
  return conclude_history(history, [&] { return hosts; });
}

bool places_change(const HistoryConclusion& found, bool is_rise, int64_t night) {
  const auto& change = found.change;
  return change && change->is_rise == is_rise && change->earliest.id <= night && night <= change->latest.id;
}

TEST_F(ErrorRates, HistoriesWithoutAChange) {
  const auto conclude = [&](const NightlyRate& rate) { return conclude_nights(fleet(4), random, rate); };
  const auto sees_change = [&](const NightlyRate& rate) { return Trial{conclude(rate).change.has_value()}; };
  expect("a change seen in a steady rate", -0.05, 0, [&] { return sees_change([](size_t, int64_t) { return 0.1; }); });
  expect("a change seen when a bad host joins", -0.05, 0, [&] {
    return sees_change([](size_t host, int64_t night) {
      return host > 0 ? std::optional(0.01) : night >= 15 ? std::optional(0.3) : std::nullopt;
    });
  });
  expect("a change seen when one night in five is bad for all", -0.05, 0, [&] {
    double rate = 0;
    return sees_change([&](size_t host, int64_t) { return rate = host > 0 ? rate : chance(0.2) ? 0.3 : 0.01; });
  });
  expect("hosts told apart that each have a bad night in five", -0.05, 0, [&] {
    const HistoryConclusion found = conclude([&](size_t, int64_t) { return chance(0.2) ? 0.3 : 0.01; });
    return Trial{found.suspects.finding != Suspects::Finding::no_evidence};
  });
}

TEST_F(ErrorRates, HistoriesWithAChange) {
  const auto conclude = [&](const NightlyRate& rate) { return conclude_nights(fleet(4), random, rate); };
  expect("a rise on one host placed, and the host named", 0.9, 0, [&] {
    const HistoryConclusion found =
        conclude([](size_t host, int64_t night) { return host == 3 && night >= 20 ? 0.2 : 0.01; });
    const bool is_named =
        found.suspects.finding == Suspects::Finding::named && found.suspects.leaders[0].hosts == std::vector<size_t>{3};
    return Trial{places_change(found, true, 20) && is_named};
  });
  expect("a fix placed after ten bad nights", 0.75, 0, [&] {
    const HistoryConclusion found =
        conclude([](size_t, int64_t night) { return night >= 10 && night < 20 ? 0.1 : 0.0; });
    return Trial{places_change(found, false, 20) && found.has_stopped};
  });
}

}  // namespace
}  // namespace grinder
