#include <fmt/core.h>

#include <algorithm>

#include "coordinator/api/conclusions_json.hpp"
#include "coordinator/api/grind_json.hpp"
#include "coordinator/api/routes.hpp"
#include "coordinator/application/case_choice.hpp"
#include "coordinator/text/markdown.hpp"
#include "schema/base/error.hpp"

namespace grinder {
namespace {

GrindFacts facts_of(const ApiCall& call, GrindId id) {
  GrindFacts grind = call.api.grinds.facts(id);
  if (const auto typed = call.text_parameter("case")) {
    if (grind.spec.search.kind != Search::Kind::none)
      throw BadInput("case", "the runs of a search are not judged again");
    const auto reader = call.api.readers.borrow();
    return reader->seen_by_case(std::move(grind), case_named(*typed, id, *reader));
  }
  call.api.group_lines.add_to(grind, *call.api.readers.borrow());
  return grind;
}

Json full_json(const ApiCall& call, const GrindFacts& grind) {
  Json json = grind_json(grind, call.base_url(), wall_now());
  add_conclusions(json, grind, call.api.grinds.conclusions(grind));
  return json;
}

}  // namespace

Json full_json(const ApiCall& call, GrindId id) {
  return full_json(call, facts_of(call, id));
}

wire::Response grind_response(const ApiCall& call, GrindId id, int status) {
  wire::Response response = json_response(full_json(call, facts_of(call, id)), status);
  if (status == 201) response.headers.emplace_back("Location", fmt::format("{}/api/v1/grinds/{}", call.base_url(), id));
  return response;
}

namespace routes {
namespace {

wire::Response own_grind(const ApiCall& call) {
  return grind_response(call, call.numbers[0]);
}

}  // namespace

Answer cancel_grind(const ApiCall& call) {
  call.api.grinds.cancel(call.numbers[0], call.requester());
  return respond_at_end(call, wait_for_cancel, own_grind);
}

Answer get_grind(const ApiCall& call) {
  const Seconds wait = call.wait_parameter();
  return wait > 0 ? respond_at_end(call, wait, own_grind) : own_grind(call);
}

Answer get_report(const ApiCall& call) {
  const GrindFacts grind = facts_of(call, call.numbers[0]);
  return response_of(200, "text/markdown; charset=utf-8", markdown_report(full_json(call, grind), grind.machines));
}

Answer list_grinds(const ApiCall& call) {
  const int64_t limit = call.integer_parameter("limit", 1, 200).value_or(50);
  const auto state = call.choice_parameter<GrindState>("state", state_names);
  Json::Array items;
  GrindFilter filter{call.integer_parameter("cursor", 0, INT64_MAX).value_or(INT64_MAX),
                     limit + 1,
                     state,
                     std::nullopt,
                     call.text_parameter("name"),
                     call.text_parameter("target")};
  if (const std::string text(trimmed(call.request.parameter("q"))); !text.empty()) filter.text = text;
  filter.day = call.day_parameter();
  const auto verdict = call.choice_parameter<Verdict>("verdict", verdict_names);
  const bool lists_steps = !call.text_parameter("steps") || call.flag_parameter("steps");
  filter.condition = [=](const GrindFacts& grind) {
    return (lists_steps || grind.spec.step_of == 0) && (!verdict || listed_verdict_of(grind) == verdict);
  };
  for (const GrindFacts& grind : call.api.readers.borrow()->grinds(filter)) {
    items.push_back(brief_json(grind, call.base_url(), wall_now()));
  }
  return json_response(page_of(std::move(items), limit, "id"));
}

}  // namespace routes
}  // namespace grinder
