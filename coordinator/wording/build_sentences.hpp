#pragma once

#include "coordinator/builds/case_conclusion.hpp"
#include "coordinator/wording/history_sentences.hpp"

namespace grinder {

// "2 of 1,200 cases failed."
std::string sentence_for(const Build& build);
std::string sentence_for(const Flake& flake);
HistoryWords words_for(const CaseInBuilds& record, const SuspectConclusion& suspects);

}  // namespace grinder
