#pragma once

#include "coordinator/store/sqlite.hpp"

namespace grinder {

// Applies the files of schema/sql that the database has not had, all in one transaction.
// A database from a newer release is refused untouched.
void migrate(Database& database);
void check_not_newer(Database& database);

}  // namespace grinder
