#pragma once

#include <string>
#include <variant>
#include <vector>

#include "coordinator/store/sqlite.hpp"

namespace grinder {

// Inserts rows of numbers, many to a statement, which SQLite does in two thirds of the time.
class BulkInsert {
 public:
  // The statement, made once: `head` ends before VALUES, and `tail` follows the rows.
  struct Sql {
    Sql(std::string_view head, size_t columns, std::string_view tail = "");

    size_t columns;
    std::string for_one;
    std::string for_many;
  };

  BulkInsert(Database& database, const Sql& sql) : database_(database), sql_(sql) {}

  template <class... Values>
  void add(const Values&... values) {
    (push(values), ...);
    if (values_.size() == rows_at_once * sql_.columns) flush();
  }

  // Until then, the last rows are not in the table.
  void flush();

 private:
  static constexpr size_t rows_at_once = 24;

  void push(double value) { values_.emplace_back(value); }
  template <class Number>
    requires std::integral<Number> || std::is_enum_v<Number>
  void push(Number value) {
    values_.emplace_back(static_cast<int64_t>(value));
  }
  template <class Number>
  void push(const std::optional<Number>& value) {
    if (value) return push(*value);
    values_.emplace_back(std::nullopt);
  }

  Database& database_;
  const Sql& sql_;
  std::vector<std::variant<std::nullopt_t, int64_t, double>> values_;
};

}  // namespace grinder
