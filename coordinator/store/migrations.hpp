#pragma once

#include "coordinator/store/sqlite.hpp"

namespace grinder {

// Applies the files of schema/sql that the database has not had, each in one transaction.
// A database from a newer release is refused untouched.
void migrate(Database& database);

}  // namespace grinder
