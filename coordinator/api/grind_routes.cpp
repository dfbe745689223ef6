#include <fmt/core.h>

#include <algorithm>

#include "coordinator/api/api.hpp"
#include "coordinator/api/conclusions_json.hpp"
#include "coordinator/api/grind_json.hpp"
#include "coordinator/api/markdown.hpp"
#include "schema/base/error.hpp"
#include "schema/model/duration.hpp"

namespace grinder::routes {
namespace {

constexpr Seconds longest_wait = 86400;
constexpr Seconds wait_for_cancel = 15;

GrindFacts facts_of(const ApiCall& call, GrindId id) {
  const auto reader = call.api.readers.borrow();
  std::optional<GrindFacts> grind = reader->grind(id);
  if (!grind) throw HttpError(404, fmt::format("there is no grind {}", id));
  call.api.group_lines.add_to(*grind, *reader);
  return std::move(*grind);
}

Json full_json(const ApiCall& call, const GrindFacts& grind) {
  Json json = grind_json(grind, call.base_url(), wall_now());
  const auto reader = call.api.readers.borrow();
  add_conclusions(json, grind, reader->investigation(grind.root), [&] { return reader->fleet(); });
  return json;
}

}  // namespace

wire::Response grind_response(const ApiCall& call, GrindId id, int status) {
  wire::Response response = json_response(full_json(call, facts_of(call, id)), status);
  if (status == 201) response.headers.emplace_back("Location", fmt::format("{}/api/v1/grinds/{}", call.base_url(), id));
  return response;
}

namespace {

// No thread waits meanwhile.
Answer respond_at_end(const ApiCall& call, Seconds patience) {
  const auto answer = [call] {
    try {
      call.respond(grind_response(call, call.numbers[0]));
    } catch (const std::exception&) {
      call.respond(problem_from_exception());
    }
  };
  call.api.state.post([&api = call.api, id = call.numbers[0], patience, answer](Service& service) {
    service.await_end(id, patience, [&api, answer] { api.workers.post(answer); });
  });
  return std::nullopt;
}

}  // namespace

Answer cancel_grind(const ApiCall& call) {
  call.api.state.call([&](Service& service) { service.cancel(call.numbers[0]); });
  return respond_at_end(call, wait_for_cancel);
}

Answer get_grind(const ApiCall& call) {
  const std::optional<Seconds> wait = parse_duration(call.text_parameter("wait").value_or("0"));
  if (!wait) throw BadInput("wait", "expected a number of seconds");
  return *wait > 0 ? respond_at_end(call, std::min(*wait, longest_wait)) : grind_response(call, call.numbers[0]);
}

Answer get_report(const ApiCall& call) {
  const GrindFacts grind = facts_of(call, call.numbers[0]);
  return response_of(200, "text/markdown; charset=utf-8", markdown_report(full_json(call, grind), grind.machines));
}

Answer get_history(const ApiCall& call) {
  const auto name = call.text_parameter("name");
  if (!name) throw BadInput("name", "it is missing");
  const History history = call.api.readers.borrow()->history(*name, call.text_parameter("case"));
  if (history.cells.empty())
    throw HttpError(404, fmt::format("no run is stored under the name \"{}\"{}; grinder list shows the names", *name,
                                     call.text_parameter("case") ? " with that test case" : ""));
  return json_response(history_json(history).set("name", *name).set("case", call.text_parameter("case")));
}

Answer list_grinds(const ApiCall& call) {
  const int64_t limit = call.integer_parameter("limit", 1, 200).value_or(50);
  std::optional<GrindState> state;
  if (const auto name = call.text_parameter("state")) {
    const auto* found = std::find(state_names.begin(), state_names.end(), lower_case(*name));
    if (found == state_names.end()) throw BadInput("state", "expected queued, running, done or cancelled");
    state = static_cast<GrindState>(found - state_names.begin());
  }
  Json::Array items;
  const GrindId before = call.integer_parameter("cursor", 0, INT64_MAX).value_or(INT64_MAX);
  for (const GrindFacts& grind : call.api.readers.borrow()->grinds_before(before, state, limit + 1)) {
    items.push_back(brief_json(grind, call.base_url(), wall_now()));
  }
  return json_response(page_of(std::move(items), limit, "id"));
}

}  // namespace grinder::routes
