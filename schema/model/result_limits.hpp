#pragma once

#include "schema/model/result.hpp"

namespace grinder {

// Cuts a result down until the coordinator would take it, and says so in a warning. Its outcome is given up last.
void make_acceptable(RunResult& result);

}  // namespace grinder
