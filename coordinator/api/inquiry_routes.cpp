#include <fmt/core.h>

#include "coordinator/api/grind_json.hpp"
#include "coordinator/api/routes.hpp"
#include "coordinator/application/hunts.hpp"
#include "coordinator/application/triages.hpp"
#include "coordinator/text/hunt_text.hpp"
#include "coordinator/text/triage_text.hpp"
#include "schema/base/bytes.hpp"
#include "schema/base/error.hpp"

namespace grinder::routes {
namespace {

// From /api/v1/hunts/... or /api/v1/triages/...
InquiryKind kind_in_path(const ApiCall& call) {
  return call.request.path.at(2) == "hunts" ? InquiryKind::hunt : InquiryKind::triage;
}

Json current_step(const ApiCall& call, const Inquiry& inquiry) {
  if (inquiry.ended_at || inquiry.steps.items().empty() || inquiry.steps.items().back().integer() == 0) return {};
  const GrindFacts step = brief_of(call, inquiry.steps.items().back().integer());
  return Json::object({{"id", step.record.id},
                       {"question", inquiry.report["question"]},
                       {"runs", step.total().runs()},
                       {"failures", step.total().failures()},
                       {"waiting", text_or_null(step.record.waiting)}});
}

Json inquiry_json(const ApiCall& call, const Inquiry& inquiry) {
  Json json = Json::object({{"id", inquiry.id},
                            {"kind", name_of(inquiry.kind)},
                            {"url", fmt::format("{}/{}s/{}", call.base_url(), name_of(inquiry.kind), inquiry.id)},
                            {"name", inquiry.name},
                            {"state", state_names.at(static_cast<size_t>(inquiry.state))},
                            {"cancelling", inquiry.cancelling && !inquiry.ended_at},
                            {"local", !inquiry.owner.empty()},
                            {"started_by", text_or_null(inquiry.started_by)},
                            {"created_at", iso_time(inquiry.created_at)},
                            {"ended_at", inquiry.ended_at ? Json(iso_time(*inquiry.ended_at)) : Json()},
                            {"budget", inquiry.goal["budget"]},
                            {"spec", with_defaults(load_spec(inquiry.goal["base"]))},
                            {"warnings", inquiry.warnings},
                            {"current", current_step(call, inquiry)}});
  for (const auto& [name, value] : inquiry.report.members()) {
    if (name != "question") json.set(name, value);
  }
  return json;
}

wire::Response inquiry_response(const ApiCall& call, GrindId id, InquiryKind kind, int status = 200) {
  wire::Response response = json_response(inquiry_json(call, call.api.inquiries.find(id, kind)), status);
  if (status == 201)
    response.headers.emplace_back("Location", fmt::format("{}/api/v1/{}s/{}", call.base_url(), name_of(kind), id));
  return response;
}

Answer inquiry_at_end(const ApiCall& call, Seconds patience) {
  return respond_at_end(call, patience,
                        [](const ApiCall& own) { return inquiry_response(own, own.numbers[0], kind_in_path(own)); });
}

wire::Response submit_triage(ApiCall& call) {
  Api& api = call.api;
  Draft draft = call.draft(Draft::Kind::first, 0, call.body());
  const IdempotencyKey key{call.idempotency_key(), sha256_hex(std::exchange(call.request.body, ""))};
  const Field build = Field(draft.request)["build"];
  const Field part = Field(draft.request)["part"];
  const bool has_reports = build.json().as<Json::Object>() != nullptr;
  if (!has_reports && build.json().as<int64_t>() == nullptr) build.expected("a build's number, or its results");
  if (has_reports && part) part.refuse("it goes with a build's number");
  const FailedJob job =
      has_reports ? job_of_reports(parse_build_request(build, Json::object(), call.caller), call.caller, api.builds,
                                   api.readers)
                  : job_of_build(build.integer(1, INT64_MAX),
                                 part ? std::optional(part.integer(1, INT64_MAX)) : std::nullopt, api.readers);
  for (const char* field : {"build", "part"}) draft.request.erase(field);
  const GrindId id =
      start_triage(job, draft, call.requester(), key, api.grinds, api.inquiries, api.pinner, api.readers);
  return inquiry_response(call, id, InquiryKind::triage, 201);
}

}  // namespace

wire::Admission post_triage(Api& api, const wire::Request& /*head*/, const Caller& caller) {
  return admit_results(api, caller, submit_triage);
}

Answer get_triage_report(const ApiCall& call) {
  return response_of(
      200, "text/markdown; charset=utf-8",
      triage_markdown(inquiry_json(call, call.api.inquiries.find(call.numbers[0], InquiryKind::triage))));
}

Answer submit_hunt(const ApiCall& call) {
  Draft draft = call.draft(Draft::Kind::first, 0, call.body());
  if (const Field origin = Field(draft.request)["grind"]) {
    draft.kind = Draft::Kind::rerun;
    draft.origin = origin.integer(1, INT64_MAX);
  }
  draft.request.erase("grind");
  Api& api = call.api;
  return inquiry_response(
      call, start_hunt(draft, call.requester(), {call.idempotency_key()}, api.grinds, api.inquiries, api.readers),
      InquiryKind::hunt, 201);
}

Answer get_inquiry(const ApiCall& call) {
  const Seconds wait = call.wait_parameter();
  return wait > 0 ? inquiry_at_end(call, wait) : inquiry_response(call, call.numbers[0], kind_in_path(call));
}

Answer cancel_inquiry(const ApiCall& call) {
  call.api.inquiries.cancel(call.api.inquiries.find(call.numbers[0], kind_in_path(call)), call.requester());
  return inquiry_at_end(call, wait_for_cancel);
}

Answer list_inquiries(const ApiCall& call) {
  const int64_t limit = call.integer_parameter("limit", 1, 200).value_or(50);
  const InquiryFilter filter{.kind = kind_in_path(call),
                             .build = call.integer_parameter("build", 1, INT64_MAX),
                             .before = call.integer_parameter("cursor", 0, INT64_MAX).value_or(INT64_MAX),
                             .limit = limit + 1};
  Json::Array items;
  for (const Inquiry& inquiry : call.api.readers.borrow()->inquiries(filter))
    items.push_back(inquiry_json(call, inquiry));
  return json_response(page_of(std::move(items), limit, "id"));
}

Answer get_hunt_report(const ApiCall& call) {
  const Json hunt = inquiry_json(call, call.api.inquiries.find(call.numbers[0], InquiryKind::hunt));
  const Json& recipe = hunt["recipe"];
  return response_of(200, "text/markdown; charset=utf-8",
                     hunt_markdown(hunt, recipe.is_null() ? Json() : full_json(call, recipe["id"].integer())));
}

Answer verify_hunt(const ApiCall& call) {
  const Inquiry hunt = call.api.inquiries.find(call.numbers[0], InquiryKind::hunt);
  return start_or_preview(call, verification_of_hunt(call.draft(Draft::Kind::verify, 0, call.body()), hunt));
}

}  // namespace grinder::routes
