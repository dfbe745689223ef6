#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>

#include "agent/cases/plugins.hpp"
#include "schema/reports/case_matching.hpp"

namespace grinder {

// The driver that edits the command's arguments. Null unless the command shows exactly one runner, and that has one.
const Driver* driver_of(const RunnerCalls& found);

// Makes a command list, select, shuffle or just show its cases. The result is null if its output stays the same.
// Throws std::runtime_error if its runner cannot be told that.
OutputRestorer steer_arguments(const CaseRequest& request, const RunnerCalls& found, SteeredCommand& command);

struct CaseSelection {
  std::vector<ListedCase> cases;
  std::string problem;      // Why some name does not fit exactly one case.
  bool is_missing = false;  // That is so because the last name fits none.
};

// `driver` may be null.
CaseSelection select_cases(const Strings& typed, std::span<const ListedCase> listed, const Driver* driver);

}  // namespace grinder
