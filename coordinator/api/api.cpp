#include "coordinator/api/api.hpp"

#include <fmt/core.h>

#include "schema/base/error.hpp"

namespace grinder {

Json ApiCall::body() const {
  Json json = trimmed(request.body).empty() ? Json::object() : Json::parse(request.body);
  if (json.as<Json::Object>() == nullptr) Field(json).expected("a JSON object");
  return json;
}

std::optional<std::string> ApiCall::text_parameter(const std::string& name) const {
  return request.parameter(name).empty() ? std::nullopt : std::optional(request.parameter(name));
}

std::optional<int64_t> ApiCall::integer_parameter(const std::string& name, int64_t low, int64_t high) const {
  const auto text = text_parameter(name);
  if (!text) return std::nullopt;
  return Field(to_integer(*text) ? Json(to_integer(*text)) : Json(*text), name).integer(low, high);
}

std::string ApiCall::base_url() const {
  return (request.header("x-forwarded-proto") == "https" ? "https://" : "http://") + request.header("host");
}

Spec ApiCall::spec_of_grind(Reader& reader) const {
  if (auto spec = reader.spec(numbers[0])) return std::move(*spec);
  throw HttpError(404, fmt::format("there is no grind {}", numbers[0]));
}

RunRow ApiCall::run(Reader& reader) const {
  if (auto found = reader.run(numbers[0], numbers[1])) return std::move(*found);
  spec_of_grind(reader);
  throw HttpError(404, fmt::format("grind {} has no finished run {}", numbers[0], numbers[1]));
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

}  // namespace grinder
