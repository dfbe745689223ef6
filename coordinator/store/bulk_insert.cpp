#include "coordinator/store/bulk_insert.hpp"

#include <fmt/core.h>

#include <span>

#include "schema/base/text.hpp"

namespace grinder {

BulkInsert::Sql::Sql(std::string_view head, size_t columns, std::string_view tail) : columns(columns) {
  const std::string row = "(" + join(Strings(columns, "?"), ", ") + ")";
  for_one = fmt::format("{} VALUES {} {}", head, row, tail);
  for_many = fmt::format("{} VALUES {} {}", head, join(Strings(rows_at_once, row), ", "), tail);
}

void BulkInsert::flush() {
  const bool is_full = values_.size() == rows_at_once * sql_.columns;
  const size_t step = is_full ? values_.size() : sql_.columns;
  for (size_t start = 0; start < values_.size(); start += step) {
    Query query = database_.query(is_full ? sql_.for_many : sql_.for_one);
    for (const auto& value : std::span(values_).subspan(start, step))
      std::visit([&](auto plain) { query.bind(plain); }, value);
    query.next();
  }
  values_.clear();
}

}  // namespace grinder
