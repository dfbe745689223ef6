#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "schema/base/json.hpp"
#include "schema/base/text.hpp"

namespace grinder {

// A checked view of part of a JSON document from outside. Every accessor throws a BadInput that names the path,
// such as "variants[1].timeout". A null counts as absent. The document must outlive the view.
class Field {
 public:
  explicit Field(const Json& json, std::string name = "") : Field(json, std::move(name), json) {}

  explicit operator bool() const { return !json_->is_null(); }
  const Json& json() const { return *json_; }
  // It searches the document, so that reading costs nothing for the paths that no error needs.
  std::string path() const;

  Field operator[](std::string_view key) const;
  std::vector<std::pair<std::string, Field>> members() const;
  std::vector<Field> items(size_t most = SIZE_MAX) const;

  // Text without NULs, which no argument, path or variable can hold.
  std::string text(size_t max_bytes = SIZE_MAX) const;
  Strings texts(size_t most = SIZE_MAX, size_t max_bytes = SIZE_MAX) const;
  std::map<std::string, std::string> text_map() const;
  int64_t integer(int64_t low, int64_t high) const;
  double number(double low, double high) const;
  bool flag() const;

  [[noreturn]] void refuse(const std::string& problem) const;
  [[noreturn]] void expected(const std::string& what) const;

 private:
  Field(const Json& document, std::string name, const Json& json)
      : document_(&document), document_name_(std::move(name)), json_(&json) {}

  Field part(const Json& json) const { return {*document_, document_name_, json}; }

  const Json* document_;
  std::string document_name_;
  const Json* json_;
  // What is absent has no place in the document, only in the object that lacks it.
  const Json* absent_from_ = nullptr;
  std::string absent_key_;
};

}  // namespace grinder
