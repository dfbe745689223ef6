#pragma once

#include <string>

#include "coordinator/analysis/history_conclusion.hpp"

namespace grinder {

struct HistoryWords {
  std::string answer;  // Where and since when, in one sentence.
  // The figures behind its two halves. Both are empty if nothing failed.
  std::string where;
  std::string when;
};

HistoryWords words_for(const HistoryConclusion& history);

// "2026-01-31"
std::string date_of(int64_t day);

}  // namespace grinder
