#include "schema/base/json.hpp"

#include <fmt/core.h>
#include <rapidjson/error/en.h>
#include <rapidjson/memorystream.h>
#include <rapidjson/prettywriter.h>
#include <rapidjson/reader.h>
#include <rapidjson/stringbuffer.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <span>

#include "schema/base/error.hpp"
#include "schema/base/text.hpp"

namespace grinder {

Json::Json() = default;
Json::Json(const Json&) = default;
Json::Json(Json&&) noexcept = default;
Json& Json::operator=(const Json&) = default;
Json& Json::operator=(Json&&) noexcept = default;
Json::~Json() = default;
Json::Json(std::nullptr_t) {}
Json::Json(bool value) : value_(value) {}
Json::Json(int64_t value) : value_(value) {}
Json::Json(double value) : value_(value) {}
Json::Json(const char* value) : value_(std::string(value)) {}
Json::Json(std::string_view value) : value_(std::string(value)) {}
Json::Json(std::string value) : value_(std::move(value)) {}
Json::Json(Array value) : value_(std::move(value)) {}
Json::Json(Object value) : value_(std::move(value)) {}
Json::Json(const std::vector<std::string>& values) : value_(Array(values.begin(), values.end())) {}
Json::Json(const std::map<std::string, std::string>& values) : value_(Object(values.begin(), values.end())) {}

Json Json::object(std::initializer_list<Member> members) {
  return Object(members);
}

Json Json::array() {
  return Array();
}

namespace {

template <class Type>
const Type& or_empty(const Type* value) {
  static const Type empty{};
  return value != nullptr ? *value : empty;
}

}  // namespace

const Json& Json::operator[](std::string_view key) const {
  for (const auto& [name, value] : members()) {
    if (name == key) return value;
  }
  return or_empty<Json>(nullptr);
}

const std::string& Json::text() const {
  return or_empty(as<std::string>());
}

const Json::Array& Json::items() const {
  return or_empty(as<Array>());
}

const Json::Object& Json::members() const {
  return or_empty(as<Object>());
}

std::vector<std::string> Json::texts() const {
  std::vector<std::string> texts;
  texts.reserve(items().size());
  for (const Json& item : items()) texts.push_back(item.text());
  return texts;
}

std::map<std::string, std::string> Json::text_map() const {
  std::map<std::string, std::string> texts;
  for (const auto& [key, value] : members()) texts[key] = value.text();
  return texts;
}

int64_t Json::integer() const {
  return or_empty(as<int64_t>());
}

double Json::number() const {
  return as<double>() != nullptr ? *as<double>() : static_cast<double>(integer());
}

bool Json::flag() const {
  return or_empty(as<bool>());
}

Json& Json::set(std::string_view key, Json value) {
  if (is_null()) value_ = Object();
  auto& members = std::get<Object>(value_);
  const auto old = std::find_if(members.begin(), members.end(), [&](const Member& m) { return m.first == key; });
  if (old == members.end()) {
    members.emplace_back(key, std::move(value));
  } else {
    old->second = std::move(value);
  }
  return *this;
}

void Json::erase(std::string_view key) {
  std::erase_if(std::get<Object>(value_), [&](const Member& member) { return member.first == key; });
}

void Json::push(Json value) {
  if (is_null()) value_ = Array();
  std::get<Array>(value_).push_back(std::move(value));
}

bool Json::operator==(const Json& other) const {
  return value_ == other.value_;
}

namespace {

// Receives RapidJSON's parse events, whose names it has to follow.
class JsonBuilder : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, JsonBuilder> {
 public:
  std::string problem;

  Json take_result() { return std::move(values_.back()); }

  bool Null() { return add(nullptr); }
  bool Bool(bool value) { return add(value); }
  bool StartObject() { return open(); }
  bool StartArray() { return open(); }

  bool EndArray(rapidjson::SizeType size) {
    const auto first = values_.end() - size;
    return close(Json::Array(std::make_move_iterator(first), std::make_move_iterator(values_.end())), size);
  }

  // RapidJSON 1.1.0 reads outside its table of powers for some numbers, so it only says where each one is.
  bool RawNumber(const char* text, rapidjson::SizeType size, bool /*copy*/) {
    if (const auto whole = to_integer({text, size})) return add(*whole);
    double real = 0;
    if (std::from_chars(text, text + size, real).ec == std::errc()) return add(real);
    problem = "a number is out of range";
    return false;
  }

  bool String(const char* text, rapidjson::SizeType size, bool /*copy*/) {
    return is_text({text, size}) && add(std::string(text, size));
  }

  bool Key(const char* text, rapidjson::SizeType size, bool /*copy*/) {
    // Errors start with the name, and a NUL would cut them short.
    if (std::string_view(text, size).find('\0') != std::string_view::npos) problem = "a name contains a NUL";
    if (!is_text({text, size})) return false;
    keys_.emplace_back(text, size);
    return true;
  }

  bool EndObject(rapidjson::SizeType size) {
    const std::span keys = std::span(keys_).last(size);
    if (!are_distinct(keys)) return false;
    Json::Object members;
    members.reserve(size);
    auto value = values_.end() - size;
    for (std::string& key : keys) members.emplace_back(std::move(key), std::move(*value++));
    keys_.resize(keys_.size() - size);
    return close(std::move(members), size);
  }

 private:
  static constexpr size_t max_depth = 32;

  // RapidJSON lets the second half of a surrogate pair stand alone. In UTF-8 that starts with this byte.
  bool is_text(std::string_view text) {
    if (text.find('\xed') != std::string_view::npos && valid_utf8(text) != text) problem = "half of a surrogate pair";
    return problem.empty();
  }

  bool are_distinct(std::span<const std::string> keys) {
    sorted_keys_.assign(keys.begin(), keys.end());
    // By length first, which tells most keys apart without reading them.
    std::sort(sorted_keys_.begin(), sorted_keys_.end(), [](std::string_view a, std::string_view b) {
      return a.size() != b.size() ? a.size() < b.size() : a < b;
    });
    const auto twice = std::adjacent_find(sorted_keys_.begin(), sorted_keys_.end());
    if (twice != sorted_keys_.end()) problem = fmt::format("the key \"{}\" appears twice", shortened(*twice, 80));
    return problem.empty();
  }

  bool open() {
    if (++depth_ > max_depth) problem = fmt::format("nested more than {} deep", max_depth);
    return problem.empty();
  }

  template <class Container>
  bool close(Container container, size_t size) {
    --depth_;
    values_.resize(values_.size() - size);
    return add(std::move(container));
  }

  template <class Value>
  bool add(Value value) {
    // A value takes twenty times the memory of its shortest text.
    if (++count_ > 4'000'000) problem = "it holds more than 4 million values";
    values_.emplace_back(std::move(value));
    return problem.empty();
  }

  // The contents of the containers that are still open. Each is then made once, at its full size.
  std::vector<Json> values_;
  Strings keys_;
  std::vector<std::string_view> sorted_keys_;
  size_t depth_ = 0;
  size_t count_ = 0;
};

}  // namespace

Json Json::parse(std::string_view text) {
  text = without_bom(text);
  rapidjson::MemoryStream input(text.data(), text.size());
  JsonBuilder builder;
  constexpr unsigned flags = rapidjson::kParseValidateEncodingFlag | rapidjson::kParseNumbersAsStringsFlag;
  const rapidjson::ParseResult parsed = rapidjson::Reader().Parse<flags>(input, builder);
  // RapidJSON takes a NUL for the end of the text.
  if (!parsed.IsError() && input.Tell() == text.size()) return builder.take_result();

  const std::string_view before = text.substr(0, parsed.IsError() ? parsed.Offset() : input.Tell());
  if (text.substr(before.size(), 2).find_first_of(std::string_view("\0\xfe\xff", 3)) != std::string_view::npos) {
    builder.problem = "the text is not UTF-8";
  }
  throw BadInput(
      "", fmt::format("invalid JSON at line {}, column {}: {}", std::count(before.begin(), before.end(), '\n') + 1,
                      before.size() - (before.rfind('\n') + 1) + 1,
                      builder.problem.empty() ? rapidjson::GetParseError_En(parsed.Code()) : builder.problem));
}

Json Json::parse_or_null(std::string_view text) {
  try {
    return parse(text);
  } catch (const BadInput&) {
    return {};
  }
}

namespace {

template <class Writer>
void write_text(Writer& writer, const std::string& bytes) {
  const bool is_ascii = std::all_of(bytes.begin(), bytes.end(), [](unsigned char byte) { return byte < 0x80; });
  const std::string repaired = is_ascii ? "" : valid_utf8(bytes);
  const std::string& text = is_ascii ? bytes : repaired;
  writer.String(text.data(), static_cast<rapidjson::SizeType>(text.size()));
}

template <class Writer>
void write(Writer& writer, const Json& json) {
  if (const auto* members = json.as<Json::Object>()) {
    writer.StartObject();
    for (const auto& [key, value] : *members) {
      write_text(writer, key);
      write(writer, value);
    }
    writer.EndObject();
  } else if (const auto* items = json.as<Json::Array>()) {
    writer.StartArray();
    for (const Json& item : *items) write(writer, item);
    writer.EndArray();
  } else if (const auto* text = json.as<std::string>()) {
    write_text(writer, *text);
  } else if (const auto* integer = json.as<int64_t>()) {
    writer.Int64(*integer);
  } else if (const auto* number = json.as<double>(); number != nullptr && std::isfinite(*number)) {
    writer.Double(*number);
  } else if (const auto* flag = json.as<bool>()) {
    writer.Bool(*flag);
  } else {
    writer.Null();
  }
}

}  // namespace

std::string Json::dump() const {
  rapidjson::StringBuffer buffer;
  rapidjson::Writer writer(buffer);
  write(writer, *this);
  return {buffer.GetString(), buffer.GetSize()};
}

std::string Json::dump_pretty() const {
  rapidjson::StringBuffer buffer;
  rapidjson::PrettyWriter writer(buffer);
  writer.SetIndent(' ', 2);
  write(writer, *this);
  return {buffer.GetString(), buffer.GetSize()};
}

}  // namespace grinder
