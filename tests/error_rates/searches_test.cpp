#include "tests/error_rates/error_rates.hpp"

namespace grinder {
namespace {

template <class Result>
std::optional<Result> result_if_found(const GrindFacts& grind) {
  const SearchConclusion search = *conclude_search(grind);
  return search.finding == SearchFinding::found ? std::optional(std::get<Result>(search.result)) : std::nullopt;
}

class BisectionRates : public ErrorRates {
 protected:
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

  struct Naming {
    bool is_right = false;
    bool is_wrong = false;
    int64_t runs = 0;
  };

  // Commit 0 is the good end. If lines move, about every eighth commit moves the failing assertion.
  Naming bisect_commits(const Climate& climate, bool lines_move, int64_t culprit) {
    Strings commits;
    std::vector<int> lines = {7};
    for (int commit = 1; commit <= 64; ++commit) {
      commits.push_back(std::to_string(commit));
      lines.push_back(lines.back() + (lines_move && chance(0.125) ? 1 : 0));
    }
    const Json search =
        Json::object({{"kind", "bisect"}, {"good", "0"}, {"bad", "64"}, {"base", "0"}, {"values", commits}});
    Bench bench(fleet(1), 1, Json::object({{"git", "/repository"}, {"search", search}, {"seed", random() % 100'000}}));
    Weather weather(climate, random);
    const GrindFacts& grind = bench.run([&](size_t, const AssignedRun& run) {
      const int64_t commit = *to_integer(run.value);
      return Draw{weather.fails_at(bench.time()) && commit >= culprit, 1, lines[commit]};
    });
    const std::optional<BisectResult> found = result_if_found<BisectResult>(grind);
    const bool is_right = culprit == 0 ? conclude_search(grind)->finding == SearchFinding::older
                                       : found && found->first == std::to_string(culprit);
    return {is_right, found && !is_right, grind.total().runs()};
  }

  // Both rows come from the same trials.
  void expect_naming(const std::string& name, double least_right, const std::function<Naming()>& trial) {
    std::vector<Naming> namings;
    expect(name + ": wrong commit", -0.05, 0, [&] {
      const Naming& naming = namings.emplace_back(trial());
      return Trial{naming.is_wrong, naming.runs};
    });
    auto next = namings.begin();
    expect(name + ": right", least_right, 0, [&] {
      const Naming& naming = *next++;
      return Trial{naming.is_right, naming.runs};
    });
  }
};

TEST_F(BisectionRates, IndependentRuns) {
  expect("bisect 64 at 10%", 0.94, 289, [&] { return bisect(1, 1, 64, 0.1, 0, 1); });
  expect("bisect 64 at 30%", 0.94, 97, [&] { return bisect(1, 1, 64, 0.3, 0, 1); });
  expect("bisect 64 at 30%, good side 1%", 0.94, 117, [&] { return bisect(1, 1, 64, 0.3, 0.01, 1); });
  expect("bisect 1,024 at 60%", 0.94, 55, [&] { return bisect(1, 1, 1024, 0.6, 0, 1); });
  expect("bisect 64 at 30%, one host in four, 4 slots, failures ten times slower", 0.94, 0,
         [&] { return bisect(4, 4, 64, 0.3, 0, 10); });
}

TEST_F(BisectionRates, DriftSpellsAndMovingLines) {
  std::vector<Climate> climates = {steady(0, 0.3), drift};
  climates.insert(climates.end(), spells.begin(), spells.end());
  for (const Climate& climate : climates) {
    for (const bool lines_move : {false, true}) {
      expect_naming("bisect 64 commits, " + climate.name + (lines_move ? ", lines move" : ""), 0.9,
                    [&] { return bisect_commits(climate, lines_move, 1 + static_cast<int64_t>(random() % 64)); });
    }
  }
}

TEST_F(BisectionRates, TheGoodEndFailsToo) {
  for (const Climate& climate : {steady(0, 0.3), drift, spells[1]})
    expect_naming("the good end fails too, " + climate.name + ", lines move", 0.9,
                  [&] { return bisect_commits(climate, true, 0); });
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
