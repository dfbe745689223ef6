#include <fmt/core.h>

#include <algorithm>

#include "coordinator/api/grind_json.hpp"
#include "coordinator/api/routes.hpp"
#include "coordinator/api/run_formats.hpp"
#include "schema/base/error.hpp"
#include "schema/model/agent_spec.hpp"
#include "schema/reports/log_comparer.hpp"

namespace grinder::routes {
namespace {

constexpr int64_t max_page = 1000;

int64_t limit_of(const ApiCall& call) {
  return call.integer_parameter("limit", 1, max_page).value_or(100);
}

int64_t cursor_of(const ApiCall& call) {
  return call.integer_parameter("cursor", 0, INT64_MAX).value_or(0);
}

RunFilter filter_of(const ApiCall& call, const Spec& spec) {
  RunFilter filter{
      .after = cursor_of(call), .agent = call.text_parameter("agent"), .signature = call.text_parameter("signature")};
  filter.outcomes = call.outcomes_parameter();
  filter.variant = call.variant_parameter(spec);
  filter.label = call.text_parameter("label");
  filter.failed_case = call.text_parameter("case");
  filter.value = call.text_parameter("value");
  filter.after = std::max(filter.after, call.integer_parameter("from", 1, INT64_MAX).value_or(1) - 1);
  filter.last = call.integer_parameter("to", 1, INT64_MAX).value_or(INT64_MAX);
  return filter;
}

// A page at a time, as the client takes it, so that a slow one holds neither memory nor a read open.
wire::Response export_runs(const ApiCall& call, const Spec& spec, RunFilter filter, bool csv) {
  wire::Response response = response_of(200, csv ? "text/csv; charset=utf-8" : "application/x-ndjson");
  response.headers.emplace_back("Content-Disposition", fmt::format("attachment; filename=\"grind-{}.{}\"",
                                                                   call.numbers[0], csv ? "csv" : "jsonl"));
  filter.limit = max_page;
  response.source = [&readers = call.api.readers, id = call.numbers[0], spec, filter, csv,
                     heading = csv ? csv_header(spec) : ""]() mutable {
    std::string text = std::exchange(heading, "");
    for (const RunRow& run : readers.borrow()->runs(id, filter)) {
      text += csv ? csv_row(run, spec) : run_json(run, spec).dump() + "\n";
      filter.after = run.run;
    }
    return text;
  };
  return response;
}

void check_not_expired(const ApiCall& call, Reader& reader) {
  if (reader.has_expired(call.numbers[0]))
    throw HttpError(404, fmt::format("the logs and files of grind {} have expired; its results stay", call.numbers[0]));
}

template <class Row>
wire::Response log_of_row(const ApiCall& call, const std::vector<Row>& from_that_id, Reader& reader) {
  check_not_expired(call, reader);
  if (from_that_id.empty() || from_that_id[0].id != call.numbers[1] || !from_that_id[0].log.size)
    throw HttpError(404, "there is no such log");
  return log_response(reader.log(call.numbers[0], from_that_id[0].log), call.request.header("range"));
}

}  // namespace

Answer list_runs(const ApiCall& call) {
  const auto reader = call.api.readers.borrow();
  const Spec spec = call.spec_of_grind(*reader);
  RunFilter filter = filter_of(call, spec);
  if (filter.agent && !reader->knows_agent(*filter.agent)) throw BadInput("agent", "no agent has ever had this name");
  const std::string format = lower_case(call.text_parameter("format").value_or("json"));
  if (format == "jsonl" || format == "csv") return export_runs(call, spec, filter, format == "csv");
  if (format == "junit") {
    if (!filter.outcomes.empty() || filter.agent || filter.variant || filter.signature || filter.label ||
        filter.failed_case || filter.value || call.text_parameter("from") || call.text_parameter("to"))
      throw BadInput("format", "junit covers the whole grind, and takes no filter");
    const GrindFacts grind = *reader->grind(call.numbers[0]);
    return response_of(200, "application/xml",
                       spec.search.chooses_runs() ? junit_report(grind, reader->tallies_by_value(call.numbers[0]))
                                                  : junit_report(grind));
  }
  if (format != "json") throw BadInput("format", "expected json, jsonl, csv or junit");
  filter.limit = limit_of(call) + 1;
  Json::Array items;
  for (const RunRow& run : reader->runs(call.numbers[0], filter)) items.push_back(run_json(run, spec));
  return json_response(page_of(std::move(items), limit_of(call), "run"));
}

Answer get_run(const ApiCall& call) {
  const auto reader = call.api.readers.borrow();
  const RunRow run = call.run(*reader);
  const Machine machine = run.machine ? reader->machine(*run.machine) : Machine();
  Json json = run_json(run, call.spec_of_grind(*reader));
  Strings inherited;
  for (const auto& [name, hash] : reader->environment(run.machine.value_or(0))) inherited.push_back(name);
  json.set("labels", machine.labels).set("facts", machine.facts).set("inherited", inherited);
  return json_response(
      json.set("launch", run.launch.size ? Json::parse(reader->log(call.numbers[0], run.launch)) : Json()));
}

Answer get_run_log(const ApiCall& call) {
  const auto reader = call.api.readers.borrow();
  const RunRow run = call.run(*reader);
  if (run.log.size) return log_response(reader->log(call.numbers[0], run.log), call.request.header("range"));
  check_not_expired(call, *reader);
  throw HttpError(
      404, run.outcome == Outcome::pass
               ? fmt::format("run {} passed, and only the first few passes on each agent keep their logs", run.run)
               : fmt::format("run {} has no log: {}", run.run, run.reason));
}

Answer get_log_marks(const ApiCall& call) {
  const auto reader = call.api.readers.borrow();
  const RunRow run = call.run(*reader);
  Strings passing;
  if (is_failure(run.outcome) && run.log.size) {
    for (const RunRow& pass : reader->passes_with_logs(call.numbers[0], run, 6))
      passing.push_back(reader->log(call.numbers[0], pass.log));
  }
  const std::string log = passing.empty() ? "" : reader->log(call.numbers[0], run.log);
  LogComparer comparer;
  const std::vector<int64_t> lines = comparer.unusual_lines(test_output_in(log), comparer.shapes_in(passing), 10'000);
  return json_response(
      Json::object({{"lines", Json::Array(lines.begin(), lines.end())}, {"compared_with", passing.size()}}));
}

Answer get_run_files(const ApiCall& call) {
  const RunRow run = call.run(*call.api.readers.borrow());
  if (!run.files_blob.empty() && call.api.blobs.has(run.files_blob)) {
    return download_response(call.api.blobs.path_of(run.files_blob),
                             fmt::format("grind-{}-run-{}.tar.zst", call.numbers[0], run.run));
  }
  check_not_expired(call, *call.api.readers.borrow());
  throw HttpError(
      404, fmt::format(
               "run {} has no kept files. They are kept for the first few failures of each group, if those leave any",
               run.run));
}

Answer get_replay(const ApiCall& call) {
  const auto reader = call.api.readers.borrow();
  const RunRow run = call.run(*reader);
  const Spec whole = call.spec_of_grind(*reader);
  const bool is_control = run.variant == stored_control;
  const Json spec = spec_for_replay(is_control ? *whole.control : whole);
  if (call.caller.role == Role::agent) {
    bool is_own = false;
    call.api.state.call(
        [&](Service& service) { is_own = service.scheduler().joined_with(call.caller.name, run.agent.value_or("")); });
    if (!is_own) throw HttpError(403, "an agent's token can replay only the runs of the agents that use it");
    call.api.grants.grant(call.caller.name, spec, steady_now());
    call.api.grants.grant_grind(call.caller.name, call.numbers[0], steady_now());
  }
  return json_response(Json::object({{"spec", spec},
                                     {"hints", hints_for_agents(is_control ? *whole.control : whole)},
                                     {"variant", is_control ? 0 : run.variant},
                                     {"seed", run.seed},
                                     {"value", run.value},
                                     {"outcome", name_of(run.outcome)},
                                     {"machine", run.machine ? to_json(reader->machine(*run.machine)) : Json()}}));
}

Answer list_attempts(const ApiCall& call) {
  constexpr std::array<std::string_view, 3> kinds = {"lost", "error", "late"};
  const auto reader = call.api.readers.borrow();
  const Spec spec = call.spec_of_grind(*reader);
  Json::Array items;
  for (const AttemptRow& row : reader->attempts(call.numbers[0], cursor_of(call), limit_of(call) + 1)) {
    items.push_back(Json::object({{"id", row.id},
                                  {"run", row.run},
                                  {"variant", spec.name_of_variant(row.variant)},
                                  {"agent", row.agent},
                                  {"kind", kinds[static_cast<size_t>(row.kind)]},
                                  {"outcome", row.outcome ? Json(outcome_names[*row.outcome]) : Json()},
                                  {"reason", row.reason},
                                  {"ended_at", iso_time(row.ended_at)},
                                  {"has_log", row.log.size.has_value()}}));
  }
  return json_response(page_of(std::move(items), limit_of(call), "id"));
}

Answer get_attempt_log(const ApiCall& call) {
  const auto reader = call.api.readers.borrow();
  return log_of_row(call, reader->attempts(call.numbers[0], call.numbers[1] - 1, 1), *reader);
}

Answer list_setups(const ApiCall& call) {
  const auto reader = call.api.readers.borrow();
  const Spec spec = call.spec_of_grind(*reader);
  Json::Array items;
  for (const SetupRow& row : reader->setups(call.numbers[0], cursor_of(call), limit_of(call) + 1)) {
    items.push_back(Json::object({{"id", row.id},
                                  {"agent", row.agent},
                                  {"variant", spec.name_of_variant(row.variant)},
                                  {"ok", row.ok},
                                  {"build", text_or_null(row.build)}}));
  }
  return json_response(page_of(std::move(items), limit_of(call), "id"));
}

Answer get_setup_log(const ApiCall& call) {
  const auto reader = call.api.readers.borrow();
  return log_of_row(call, reader->setups(call.numbers[0], call.numbers[1] - 1, 1), *reader);
}

}  // namespace grinder::routes
