#include "schema/base/field.hpp"

#include <fmt/core.h>

#include <cmath>

#include "schema/base/error.hpp"

namespace grinder {
namespace {

std::string member_path(const std::string& path, std::string_view key) {
  return (path.empty() ? path : path + ".") + shortened(key, 80);
}

// The path of `wanted`, if it lies within `json`, whose own path is given.
std::optional<std::string> path_to(const Json& wanted, const Json& json, const std::string& path) {
  if (&json == &wanted) return path;
  const auto may_hold = [&](const Json& part) {
    return &part == &wanted || !part.members().empty() || !part.items().empty();
  };
  for (const auto& [key, value] : json.members()) {
    if (!may_hold(value)) continue;
    if (auto found = path_to(wanted, value, member_path(path, key))) return found;
  }
  for (const Json& item : json.items()) {
    if (!may_hold(item)) continue;
    if (auto found = path_to(wanted, item, fmt::format("{}[{}]", path, &item - json.items().data()))) return found;
  }
  return std::nullopt;
}

}  // namespace

std::string Field::path() const {
  const std::string found =
      path_to(absent_from_ != nullptr ? *absent_from_ : *json_, *document_, document_name_).value_or(document_name_);
  return absent_from_ != nullptr ? member_path(found, absent_key_) : found;
}

void Field::refuse(const std::string& problem) const {
  throw BadInput(path(), problem);
}

void Field::expected(const std::string& what) const {
  refuse(fmt::format("expected {}, got {}", what, json_->is_null() ? "nothing" : shortened(json_->dump(), 60)));
}

Field Field::operator[](std::string_view key) const {
  if (json_->as<Json::Object>() == nullptr) expected("an object");
  Field member = part((*json_)[key]);
  if (member) return member;
  member.absent_from_ = json_;
  member.absent_key_ = key;
  return member;
}

std::vector<std::pair<std::string, Field>> Field::members() const {
  if (json_->as<Json::Object>() == nullptr) expected("an object");
  std::vector<std::pair<std::string, Field>> fields;
  for (const auto& [key, value] : json_->members()) fields.emplace_back(key, part(value));
  return fields;
}

std::vector<Field> Field::items(size_t most) const {
  if (json_->as<Json::Array>() == nullptr) expected("a list");
  if (json_->items().size() > most) refuse(fmt::format("the limit is {} items, got {}", most, json_->items().size()));
  std::vector<Field> fields;
  fields.reserve(json_->items().size());
  for (const Json& item : json_->items()) fields.push_back(part(item));
  return fields;
}

std::string Field::text(size_t max_bytes) const {
  const auto* text = json_->as<std::string>();
  if (text == nullptr) expected("text");
  if (text->size() > max_bytes) refuse(fmt::format("the limit is {} bytes, got {}", max_bytes, text->size()));
  if (text->find('\0') != std::string::npos) refuse("contains a NUL character");
  if (valid_utf8(*text) != *text) refuse("is not valid UTF-8");
  return *text;
}

Strings Field::texts(size_t most, size_t max_bytes) const {
  Strings texts;
  for (const Field& item : items(most)) texts.push_back(item.text(max_bytes));
  return texts;
}

std::map<std::string, std::string> Field::text_map() const {
  std::map<std::string, std::string> texts;
  for (const auto& [key, value] : members()) texts[key] = value.text();
  return texts;
}

int64_t Field::integer(int64_t low, int64_t high) const {
  // Some JSON writers know only floating point, and send 100 as 100.0.
  const auto* real = json_->as<double>();
  const bool whole = real != nullptr && std::abs(*real) < 0x1p53 && *real == std::floor(*real);
  const int64_t value = whole ? static_cast<int64_t>(*real) : json_->integer();
  if ((!whole && json_->as<int64_t>() == nullptr) || value < low || value > high) {
    expected(fmt::format("a whole number from {} to {}", with_commas(low), with_commas(high)));
  }
  return value;
}

double Field::number(double low, double high) const {
  const bool numeric = json_->as<double>() != nullptr || json_->as<int64_t>() != nullptr;
  if (!numeric || json_->number() < low || json_->number() > high) {
    expected(fmt::format("a number from {} to {}", low, high));
  }
  return json_->number();
}

bool Field::flag() const {
  if (json_->as<bool>() == nullptr) expected("true or false");
  return json_->flag();
}

}  // namespace grinder
