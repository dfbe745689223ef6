#pragma once

#include "coordinator/scheduling/records.hpp"
#include "coordinator/store/sqlite.hpp"

namespace grinder {

// Joins the groups that one bug has been split into. Only at a grind's end is it known that a group fits no other.
void merge_groups(Database& database, const GrindRecord& grind);

}  // namespace grinder
