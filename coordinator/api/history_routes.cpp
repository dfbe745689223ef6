#include <fmt/core.h>

#include <map>

#include "coordinator/api/grind_json.hpp"
#include "coordinator/api/history_json.hpp"
#include "coordinator/api/routes.hpp"
#include "coordinator/api/run_formats.hpp"
#include "coordinator/statistics/rates.hpp"
#include "coordinator/store/history_reader.hpp"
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

// By the low end of the interval, so that one failure in two runs does not outrank a hundred in a thousand.
template <class Test>
std::vector<const Test*> flakiest(const std::vector<Test>& tests, int64_t limit) {
  std::multimap<double, const Test*, std::greater<>> ranked;
  for (const Test& test : tests) ranked.emplace(rate_interval(test.tally.failures(), test.tally.runs()).low, &test);
  std::vector<const Test*> first;
  for (auto entry = ranked.begin(); entry != ranked.end() && std::ssize(first) < limit; ++entry)
    first.push_back(entry->second);
  return first;
}

}  // namespace

Answer get_history(const ApiCall& call) {
  const std::string name = call.required_parameter("name");
  const auto test_case = call.text_parameter("case");
  const auto reader = call.api.readers.borrow();
  const std::optional<History> history = HistoryReader(*reader).history(name, test_case);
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
  std::vector<HistoryRun> runs =
      HistoryReader(*reader).history_runs(call.required_parameter("name"), filter, place_in(call));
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

Answer list_flaky_tests(const ApiCall& call) {
  const int64_t days = call.integer_parameter("days", 1, 3650).value_or(14);
  const int64_t limit = call.integer_parameter("limit", 1, 100).value_or(10);
  const Seconds since = wall_now() - static_cast<Seconds>(days) * 86400;
  const auto reader = call.api.readers.borrow();

  std::vector<TestRecord> tests = HistoryReader(*reader).tests_with_failures(since);
  std::erase_if(tests, [](const TestRecord& test) { return test.tally[Outcome::pass] == 0; });
  Json test_items = Json::array();
  for (const TestRecord* test : flakiest(tests, limit)) {
    test_items.push(Json::object({{"name", test->name},
                                  {"total", tally_json(test->tally)},
                                  {"grinds", test->grinds},
                                  {"last_grind", test->last_grind}}));
  }

  const std::vector<FlakyCase> cases = HistoryReader(*reader).flaky_cases(since);
  Json case_items = Json::array();
  for (const FlakyCase* test : flakiest(cases, limit)) {
    case_items.push(Json::object({{"name", test->name},
                                  {"test", test->test},
                                  {"total", tally_json(test->tally)},
                                  {"last_grind", test->last_grind}}));
  }
  return json_response(Json::object({{"days", days},
                                     {"count", tests.size()},
                                     {"items", test_items},
                                     {"case_count", cases.size()},
                                     {"cases", case_items}}));
}

}  // namespace grinder::routes
