#pragma once

#include "coordinator/analysis/history_conclusion.hpp"

namespace grinder {

// The History of schema/openapi.json, without its name and case.
Json history_json(const History& history, const HistoryConclusion& conclusion);

}  // namespace grinder
