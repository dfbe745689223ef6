#pragma once

#include <concepts>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>

struct sqlite3;
struct sqlite3_stmt;

// SQLite with every result checked. Failures throw std::runtime_error.
namespace grinder {

// One execution of a cached statement. Columns are read in order.
class Query {
 public:
  explicit Query(sqlite3_stmt* statement) : statement_(statement) {}
  Query(Query&& other) noexcept;
  ~Query();

  // Moves to the next row. False after the last.
  bool next();

  int64_t integer();
  int small() { return static_cast<int>(integer()); }
  double real();
  std::string text();
  // True, and moves past the column, if it is NULL.
  bool skip_null();
  std::optional<int64_t> integer_or_null() { return skip_null() ? std::nullopt : std::optional(integer()); }
  std::optional<double> real_or_null() { return skip_null() ? std::nullopt : std::optional(real()); }

  void bind(int64_t value);
  void bind(double value);
  void bind(std::string_view value);
  void bind(std::nullopt_t);
  template <class Number>
    requires std::integral<Number> || std::is_enum_v<Number>
  void bind(Number value) {
    bind(static_cast<int64_t>(value));
  }
  template <class Value>
  void bind(const std::optional<Value>& value) {
    value ? bind(*value) : bind(std::nullopt);
  }

 private:
  void check(int status) const;

  sqlite3_stmt* statement_;
  int parameter_ = 0;
  int column_ = 0;
};

// For a column that is NULL rather than empty.
inline std::optional<std::string_view> unless_empty(const std::string& text) {
  return text.empty() ? std::nullopt : std::optional<std::string_view>(text);
}

class Database {
 public:
  enum class Access : uint8_t { read, write };

  Database(const std::string& path, Access access);

  // Any number of statements, without parameters.
  void execute(const std::string& sql);

  // The statement is compiled once, so only one Query may use the same text at a time.
  template <class... Values>
  Query query(std::string_view sql, const Values&... values) {
    Query query(prepared(sql));
    (query.bind(values), ...);
    return query;
  }

  template <class... Values>
  void run(std::string_view sql, const Values&... values) {
    query(sql, values...).next();
  }

  bool in_transaction() const;

 private:
  struct Closer {
    void operator()(sqlite3* connection) const;
    void operator()(sqlite3_stmt* statement) const;
  };

  sqlite3_stmt* prepared(std::string_view sql);

  std::unique_ptr<sqlite3, Closer> connection_;
  std::map<std::string, std::unique_ptr<sqlite3_stmt, Closer>, std::less<>> statements_;
};

// Rolls back unless committed. On a reading connection it gives all its queries one view of the data.
class Transaction {
 public:
  Transaction(Database& database, Database::Access access);
  Transaction(const Transaction&) = delete;
  Transaction& operator=(const Transaction&) = delete;
  ~Transaction();

  void commit() { database_.run("COMMIT"); }

 private:
  Database& database_;
};

}  // namespace grinder
