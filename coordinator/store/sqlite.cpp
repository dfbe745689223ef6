#include "coordinator/store/sqlite.hpp"

#include <sqlite3.h>

#include <stdexcept>
#include <utility>

#include "schema/base/log.hpp"

namespace grinder {
namespace {

[[noreturn]] void fail(sqlite3* connection) {
  throw std::runtime_error(std::string("database: ") + sqlite3_errmsg(connection));
}

}  // namespace

Query::Query(Query&& other) noexcept
    : statement_(std::exchange(other.statement_, nullptr)), parameter_(other.parameter_) {}

Query::~Query() {
  sqlite3_reset(statement_);
}

void Query::check(int status) const {
  if (status != SQLITE_OK && status != SQLITE_ROW && status != SQLITE_DONE) fail(sqlite3_db_handle(statement_));
}

bool Query::next() {
  column_ = 0;
  const int status = sqlite3_step(statement_);
  check(status);
  return status == SQLITE_ROW;
}

int64_t Query::integer() {
  return sqlite3_column_int64(statement_, column_++);
}

double Query::real() {
  return sqlite3_column_double(statement_, column_++);
}

std::string Query::text() {
  const auto* bytes = reinterpret_cast<const char*>(sqlite3_column_text(statement_, column_));
  const auto size = static_cast<size_t>(sqlite3_column_bytes(statement_, column_++));
  return size == 0 ? std::string() : std::string(bytes, size);
}

bool Query::skip_null() {
  if (sqlite3_column_type(statement_, column_) != SQLITE_NULL) return false;
  ++column_;
  return true;
}

void Query::bind(int64_t value) {
  check(sqlite3_bind_int64(statement_, ++parameter_, value));
}

void Query::bind(double value) {
  check(sqlite3_bind_double(statement_, ++parameter_, value));
}

void Query::bind(std::string_view value) {
  const char* bytes = value.empty() ? "" : value.data();
  // NOLINTNEXTLINE(performance-no-int-to-ptr): SQLITE_TRANSIENT is defined that way.
  check(sqlite3_bind_text64(statement_, ++parameter_, bytes, value.size(), SQLITE_TRANSIENT, SQLITE_UTF8));
}

void Query::bind(std::nullopt_t) {
  check(sqlite3_bind_null(statement_, ++parameter_));
}

void Database::Closer::operator()(sqlite3* connection) const {
  sqlite3_close_v2(connection);
}

void Database::Closer::operator()(sqlite3_stmt* statement) const {
  sqlite3_finalize(statement);
}

Database::Database(const std::string& path, Access access) {
  // Counting memory takes a lock that all connections share, at every allocation.
  [[maybe_unused]] static const int configured = sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
  const int flags = access == Access::read ? SQLITE_OPEN_READONLY : SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE;
  sqlite3* connection = nullptr;
  const int status = sqlite3_open_v2(path.c_str(), &connection, flags | SQLITE_OPEN_NOMUTEX, nullptr);
  connection_.reset(connection);
  if (status != SQLITE_OK) throw std::runtime_error("cannot open " + path + ": " + sqlite3_errstr(status));
  sqlite3_busy_timeout(connection, 5000);
}

void Database::execute(const std::string& sql) {
  if (sqlite3_exec(connection_.get(), sql.c_str(), nullptr, nullptr, nullptr) != SQLITE_OK) fail(connection_.get());
}

bool Database::in_transaction() const {
  return sqlite3_get_autocommit(connection_.get()) == 0;
}

sqlite3_stmt* Database::prepared(std::string_view sql) {
  if (const auto known = statements_.find(sql); known != statements_.end()) return known->second.get();
  sqlite3_stmt* statement = nullptr;
  if (sqlite3_prepare_v2(connection_.get(), sql.data(), static_cast<int>(sql.size()), &statement, nullptr) !=
      SQLITE_OK) {
    fail(connection_.get());
  }
  statements_[std::string(sql)].reset(statement);
  return statement;
}

Transaction::Transaction(Database& database, Database::Access access) : database_(database) {
  database_.run(access == Database::Access::write ? "BEGIN IMMEDIATE" : "BEGIN");
}

Transaction::~Transaction() {
  try {
    // A full disk may have rolled it back already.
    if (database_.in_transaction()) database_.run("ROLLBACK");
  } catch (const std::exception& error) {
    log::error(error.what());
  }
}

}  // namespace grinder
