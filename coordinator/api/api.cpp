#include "coordinator/api/api.hpp"

#include <fmt/core.h>
#include <algorithm>
#include <ctime>

#include "coordinator/api/responses.hpp"
#include "schema/base/error.hpp"
#include "schema/model/duration.hpp"

namespace grinder {

void Api::store_tokens(const std::function<void(Catalog&)>& change, const std::string& ended) {
  catalog.change([&](Catalog& stored) {
    change(stored);
    authenticator.set_tokens(stored.tokens());
  });
  if (ended.empty()) return;
  state.call([&](Service& service) {
    for (const ConnectionId connection : agents.connections_of(ended))
      service.refuse(connection, "its token has been revoked", true);
  });
}

void Api::do_apart(std::function<void()> work, const wire::Respond& respond) {
  if (!own_threads.start(std::move(work)))
    respond(problem(503, "too many submissions and uploads are under way; try again"));
}

Json ApiCall::body() const {
  Json json = trimmed(request.body).empty() ? Json::object() : Json::parse(request.body);
  if (json.as<Json::Object>() == nullptr) Field(json).expected("a JSON object");
  return json;
}

std::optional<std::string> ApiCall::text_parameter(const std::string& name) const {
  return request.parameter(name).empty() ? std::nullopt : std::optional(request.parameter(name));
}

std::string ApiCall::required_parameter(const std::string& name) const {
  if (auto text = text_parameter(name)) return std::move(*text);
  throw BadInput(name, "it is missing");
}

std::optional<int64_t> ApiCall::integer_parameter(const std::string& name, int64_t low, int64_t high) const {
  const auto text = text_parameter(name);
  if (!text) return std::nullopt;
  return Field(to_integer(*text) ? Json(to_integer(*text)) : Json(*text), name).integer(low, high);
}

std::optional<int64_t> ApiCall::day_parameter() const {
  const auto date = text_parameter("day");
  if (!date) return std::nullopt;
  std::tm parts{};
  const char* rest = strptime(date->c_str(), "%Y-%m-%d", &parts);
  const int day_of_month = parts.tm_mday;
  const int64_t seconds = timegm(&parts);
  // timegm moves 30 February into March.
  if (rest == nullptr || *rest != '\0' || parts.tm_mday != day_of_month)
    throw BadInput("day", "expected a date such as 2026-01-31");
  return seconds / 86400;
}

std::vector<Outcome> ApiCall::outcomes_parameter() const {
  std::vector<Outcome> outcomes;
  const std::string names = lower_case(request.parameter("outcome"));
  for (const std::string_view name : names.empty() ? std::vector<std::string_view>() : split(names, ',')) {
    const auto outcome = outcome_named(trimmed(name));
    if (!outcome) throw BadInput("outcome", "expected pass, fail, crash, timeout, empty, error or cancelled");
    outcomes.push_back(*outcome);
  }
  return outcomes;
}

std::optional<size_t> ApiCall::index_parameter(const std::string& name,
                                               std::span<const std::string_view> choices) const {
  const auto word = text_parameter(name);
  if (!word) return std::nullopt;
  const auto found = std::find(choices.begin(), choices.end(), lower_case(*word));
  if (found != choices.end()) return static_cast<size_t>(found - choices.begin());
  const Strings others(choices.begin(), choices.end() - 1);
  throw BadInput(name, fmt::format("expected {} or {}", join(others, ", "), choices.back()));
}

bool ApiCall::flag_parameter(const std::string& name) const {
  const std::string word = lower_case(request.parameter(name));
  if (!word.empty() && word != "true" && word != "false" && word != "1" && word != "0")
    throw BadInput(name, "expected true or false");
  return request.query.contains(name) && word != "false" && word != "0";
}

std::string ApiCall::base_url() const {
  return (request.secure || request.header("x-forwarded-proto") == "https" ? "https://" : "http://") +
         request.header("host");
}

std::string ApiCall::idempotency_key() const {
  std::string key = request.header("idempotency-key");
  if (key.size() > 255) throw BadInput("Idempotency-Key", "the limit is 255 bytes");
  return key;
}

Seconds ApiCall::wait_parameter() const {
  constexpr Seconds longest_wait = 86400;
  const std::optional<Seconds> wait = parse_duration(text_parameter("wait").value_or("0"));
  if (!wait) throw BadInput("wait", "expected a number of seconds");
  return std::min(*wait, longest_wait);
}

Answer respond_at_end(const ApiCall& call, Seconds patience, wire::Response (*response)(const ApiCall&)) {
  const auto answer = [call, response] {
    try {
      call.respond(response(call));
    } catch (const std::exception&) {
      call.respond(problem_from_exception());
    }
  };
  call.api.state.post([&api = call.api, id = call.numbers[0], patience, answer](Service& service) {
    service.await_end(id, patience, [&api, answer] { api.workers.post(answer); });
  });
  return std::nullopt;
}

Draft ApiCall::draft(Draft::Kind kind, GrindId origin, Json fields) const {
  return {kind, origin, std::move(fields), text_parameter("local_agent"), text_parameter("local_dir")};
}

Spec ApiCall::spec_of_grind(Reader& reader) const {
  if (auto spec = reader.spec(numbers[0])) return std::move(*spec);
  throw no_such_grind(numbers[0], reader);
}

RunRow ApiCall::run(Reader& reader) const {
  if (auto found = reader.run(numbers[0], numbers[1])) return std::move(*found);
  spec_of_grind(reader);
  throw HttpError(404, fmt::format("grind {} has no finished run {}", numbers[0], numbers[1]));
}

std::optional<int> ApiCall::variant_parameter(const Spec& spec) const {
  const auto name = text_parameter("variant");
  if (!name) return std::nullopt;
  if (spec.control && *name == control_name) return stored_control;
  const auto found =
      std::find_if(spec.variants.begin(), spec.variants.end(), [&](const Variant& v) { return v.name == *name; });
  if (found == spec.variants.end()) throw BadInput("variant", "this grind has no such variant");
  return static_cast<int>(found - spec.variants.begin());
}

Json page_of(Json::Array items, int64_t limit, std::string_view cursor_field) {
  Json cursor;
  if (std::ssize(items) > limit) {
    items.resize(limit);
    cursor = std::to_string(items.back()[cursor_field].integer());
  }
  Json page;
  page.set("items", std::move(items)).set("next_cursor", cursor);
  return page;
}

GrindFacts brief_of(const ApiCall& call, GrindId id) {
  if (auto grind = call.api.readers.borrow()->brief(id)) return std::move(*grind);
  throw no_such_grind(id, *call.api.readers.borrow());
}

Target target_named(const ApiCall& call, const std::string& name) {
  const std::vector<SavedTarget> found = call.api.readers.borrow()->targets(name);
  if (!found.empty()) return load_target(name, found[0].definition);
  throw no_such_target(name);
}

}  // namespace grinder
