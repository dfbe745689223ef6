#pragma once

#include <optional>
#include <string>
#include <vector>

#include "coordinator/analysis/conclusions.hpp"

// Conclusions in plain sentences with their numbers. The terminal, the Markdown report and the dashboard all show
// these. Nothing reads a sentence back: whatever a program needs is in the conclusion itself.
namespace grinder {

std::string sentence_for(const SuspectConclusion& suspects);                           // (suspect_sentences.cpp)
std::string sentence_for(const Comparison& comparison);                                // (comparison_sentences.cpp)
std::string sentence_for(const SearchConclusion& search);                              // (search_sentences.cpp)
std::string sentence_for(const SearchConclusion& search, const VerifyResult& result);  // (verify_sentences.cpp)
std::string sentence_for(const LadderConclusion& ladder);                              // (cause_sentences.cpp)
std::string sentence_for(const CaseOverview& overview);                                // (case_sentences.cpp)
std::string sentence_for(const ChaosConclusion& chaos);                                // (chaos_sentences.cpp)
std::string sentence_for(const Bursts& bursts);
std::string sentence_for(const SharedDirectory& shared);

// Why a grind's runs are not added to those of the others.
Strings notes_on(const InvestigationConclusion& investigation);

// (suspect_sentences.cpp) "z15, ub18 && s390x or ub18-390-1"
std::string either(const Strings& explanations);

// "grind 3", "grinds 3, 4"
std::string grinds_text(const std::vector<GrindId>& grinds);

// The step as it is typed into a shell.
std::string command_for(const NextStep& step);

struct Statement {
  enum class Topic : uint8_t { search, suspects, comparison, note, ladder, cases, chaos };

  Topic topic = Topic::note;
  std::string text;
  std::optional<NextStep> step;

  // How soon a reader needs it.
  enum class Weight : uint8_t { answer, finding, caution, no_evidence, detail };
  Weight weight = Weight::caution;
};

// The conclusions that are worth a reader's time, in the order in which to read them.
std::vector<Statement> statements_of(const Conclusions& conclusions);

}  // namespace grinder
