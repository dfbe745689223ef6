#include <fmt/core.h>

#include <algorithm>

#include "coordinator/api/grind_json.hpp"
#include "coordinator/api/history_json.hpp"
#include "coordinator/api/routes.hpp"
#include "coordinator/api/run_formats.hpp"
#include "coordinator/statistics/rates.hpp"
#include "schema/base/error.hpp"

namespace grinder::routes {
namespace {

// "12.7" is run 7 of grind 12.
HistoryPlace place_in(const ApiCall& call) {
  const auto cursor = call.text_parameter("cursor");
  if (!cursor) return {};
  const auto parts = split(*cursor, '.');
  const auto grind = to_integer(parts.front());
  const auto run = to_integer(parts.back());
  if (parts.size() != 2 || !grind || !run) throw BadInput("cursor", "expected the next_cursor of the page before");
  return {*grind, *run};
}

}  // namespace

Answer get_history(const ApiCall& call) {
  const std::string name = call.required_parameter("name");
  const auto test_case = call.text_parameter("case");
  const auto reader = call.api.readers.borrow();
  const std::optional<History> history = reader->history(name, test_case);
  if (!history) {
    throw HttpError(404, fmt::format("no run is stored under the name \"{}\"{}; grinder list shows the names", name,
                                     test_case ? " with that test case" : ""));
  }
  const HistoryConclusion conclusion = conclude_history(*history, [&] { return reader->fleet(); });
  return json_response(history_json(*history, conclusion)
                           .set("name", name)
                           .set("case", test_case)
                           .set("projects", test_case ? projects_with_case(call, *test_case) : Json::array()));
}

Answer list_history_runs(const ApiCall& call) {
  const int64_t limit = call.integer_parameter("limit", 1, 1000).value_or(100);
  const RunFilter filter{.limit = limit + 1,
                         .outcomes = call.outcomes_parameter(),
                         .agent = call.text_parameter("agent"),
                         .signature = call.text_parameter("signature"),
                         .label = call.text_parameter("label"),
                         .failed_case = call.text_parameter("case"),
                         .day = call.day_parameter()};
  const auto reader = call.api.readers.borrow();
  std::vector<HistoryRun> runs = reader->history_runs(call.required_parameter("name"), filter, place_in(call));
  Json cursor;
  if (std::ssize(runs) > limit) {
    runs.resize(limit);
    cursor = fmt::format("{}.{}", runs.back().grind, runs.back().run.run);
  }
  std::map<GrindId, Spec> specs;
  Json items = Json::array();
  for (const auto& [grind, run] : runs) {
    if (!specs.contains(grind)) specs.emplace(grind, *reader->spec(grind));
    items.push(Json::object({{"grind", grind},
                             {"title", text_or_null(reader->failure_title(grind, run.signature))},
                             {"run", run_json(run, specs.at(grind))}}));
  }
  return json_response(Json::object({{"items", items}, {"next_cursor", cursor}}));
}

// By the low end of the interval, so that one failure in two runs does not outrank a hundred in a thousand.
namespace {

Json flakiest(std::vector<FlakyCase> cases, int64_t limit) {
  std::vector<std::pair<double, FlakyCase>> ranked;
  ranked.reserve(cases.size());
  for (FlakyCase& test : cases) {
    const double low = rate_interval(test.tally.failures(), test.tally.runs()).low;
    ranked.emplace_back(low, std::move(test));
  }
  std::stable_sort(ranked.begin(), ranked.end(), [](const auto& a, const auto& b) { return a.first > b.first; });
  ranked.resize(std::min(std::ssize(ranked), limit));
  Json items = Json::array();
  for (const auto& [low, test] : ranked)
    items.push(Json::object({{"name", test.name},
                             {"test", test.test},
                             {"total", tally_json(test.tally)},
                             {"last_grind", test.last_grind}}));
  return items;
}

}  // namespace

Answer list_flaky_tests(const ApiCall& call) {
  const int64_t days = call.integer_parameter("days", 1, 3650).value_or(14);
  const int64_t limit = call.integer_parameter("limit", 1, 100).value_or(10);
  std::vector<std::pair<double, TestRecord>> ranked;
  for (TestRecord& test :
       call.api.readers.borrow()->tests_with_failures(wall_now() - static_cast<Seconds>(days) * 86400)) {
    const Tally tally = test.tally;
    if (tally[Outcome::pass] > 0)
      ranked.emplace_back(rate_interval(tally.failures(), tally.runs()).low, std::move(test));
  }
  std::stable_sort(ranked.begin(), ranked.end(), [](const auto& a, const auto& b) { return a.first > b.first; });
  const size_t count = ranked.size();
  ranked.resize(std::min(std::ssize(ranked), limit));
  Json items = Json::array();
  for (const auto& [low, test] : ranked) {
    items.push(Json::object({{"name", test.name},
                             {"total", tally_json(test.tally)},
                             {"grinds", test.grinds},
                             {"last_grind", test.last_grind}}));
  }
  std::vector<FlakyCase> cases =
      call.api.readers.borrow()->flaky_cases(wall_now() - static_cast<Seconds>(days) * 86400);
  const size_t case_count = cases.size();
  return json_response(Json::object({{"days", days},
                                     {"count", count},
                                     {"items", items},
                                     {"case_count", case_count},
                                     {"cases", flakiest(std::move(cases), limit)}}));
}

}  // namespace grinder::routes
