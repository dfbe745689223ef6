#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "coordinator/analysis/investigation.hpp"

// Findings as JSON objects, each with "text", a plain sentence with its numbers, and "command", the next useful one or
// null. The terminal, the Markdown report and the dashboard all show these.
namespace grinder {

// (suspect_findings.cpp) The hosts are those that ran, as they were then, and the rest of the fleet.
class SuspectFinder {
 public:
  SuspectFinder(GrindId grind, std::vector<Machine> hosts);

  // `subject` starts the sentence: "Failures", "Failures of interp".
  Json find(const std::map<std::string, Trials>& agents, const std::string& subject) const;

 private:
  std::string named_text(const Suspects& suspects, const Trials& all) const;
  Json differing_facts(const std::vector<Trials>& results) const;

  GrindId grind_;
  std::vector<Machine> hosts_;
  Explanations explanations_;
};

// (comparison_findings.cpp)
struct ComparisonEvidence {
  GrindId grind = 0;
  std::string name;
  std::map<std::string, Trials> baseline;
  std::map<std::string, Trials> variant;
  Discordance pairs;
  int comparisons = 1;
  bool interleaved = true;
  bool one_look = false;       // The number of runs was fixed in advance, and all have ended.
  bool only_narrower = false;  // It differs only in running one at a time.
  bool only_wider = false;     // The baseline does.
};

ComparisonEvidence evidence_within(const GrindFacts& grind, int variant);
ComparisonEvidence evidence_across(GrindId grind, const Arm& baseline, const Arm& arm, int comparisons);
Json compare(const ComparisonEvidence& evidence);

// (search_findings.cpp) Null for a grind that is no search.
Json search_finding(const GrindFacts& grind);

// `text` and `command` set on `json`.
Json with_words(Json json, const std::string& text, const std::string& command = "");
Trials sum_of(const std::map<std::string, Trials>& agents);
std::string k_of_n(const Trials& trials);

}  // namespace grinder
