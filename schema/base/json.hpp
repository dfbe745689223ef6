#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

namespace grinder {

// A JSON value. Objects keep their order. Input from outside is read through Field, which checks it.
class Json {
 public:
  using Array = std::vector<Json>;
  using Member = std::pair<std::string, Json>;
  using Object = std::vector<Member>;

  // These are out of line because every file that builds JSON would otherwise compile them again.
  Json();
  Json(const Json&);
  Json(Json&&) noexcept;
  Json& operator=(const Json&);
  Json& operator=(Json&&) noexcept;
  ~Json();

  Json(std::nullptr_t);
  Json(bool value);
  Json(int64_t value);
  Json(double value);
  Json(const char* value);
  Json(std::string_view value);
  Json(std::string value);
  Json(Array value);
  Json(Object value);
  Json(const std::vector<std::string>& values);
  Json(const std::map<std::string, std::string>& values);
  template <std::integral Integer>
  Json(Integer value) : Json(static_cast<int64_t>(value)) {}
  template <class Value>
  Json(const std::optional<Value>& value) : Json(value ? Json(*value) : Json()) {}

  static Json object(std::initializer_list<Member> members = {});
  static Json array();

  // Throws BadInput with the line and column. Refuses duplicate keys, invalid UTF-8 and nesting past 32.
  static Json parse(std::string_view text);
  // Null where `parse` would throw.
  static Json parse_or_null(std::string_view text);

  // Always valid JSON: broken UTF-8 is repaired, and a number that is not finite becomes null.
  std::string dump() const;
  std::string dump_pretty() const;

  // The value if it has this type, else null.
  template <class Type>
  const Type* as() const {
    return std::get_if<Type>(&value_);
  }
  bool is_null() const { return value_.index() == 0; }

  // For documents that this program wrote. What is absent, or of another type, reads as empty.
  const Json& operator[](std::string_view key) const;
  const std::string& text() const;
  const Array& items() const;
  const Object& members() const;
  std::vector<std::string> texts() const;
  std::map<std::string, std::string> text_map() const;
  int64_t integer() const;
  double number() const;
  bool flag() const;

  Json& set(std::string_view key, Json value);
  void erase(std::string_view key);
  void push(Json value);

  bool operator==(const Json& other) const;

 private:
  std::variant<std::nullptr_t, bool, int64_t, double, std::string, Array, Object> value_;
};

inline Json text_or_null(const std::string& text) {
  return text.empty() ? Json() : Json(text);
}

}  // namespace grinder
