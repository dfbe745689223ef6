#include <fmt/core.h>

#include <algorithm>

#include "coordinator/wording/numbers.hpp"
#include "coordinator/wording/sentences.hpp"

namespace grinder {
namespace {

std::string subject_text(const SuspectConclusion::Subject& subject) {
  if (!subject.grinds.empty()) return "Over " + grinds_text(subject.grinds) + ", failures";
  if (subject.group_title) return fmt::format("Failures like \"{}\"", shortened(*subject.group_title, 60));
  return subject.variant ? "Failures of " + *subject.variant : "Failures";
}

std::string named_text(const SuspectConclusion& suspects) {
  const Tie& tie = suspects.leaders[0];
  const Trials all = sum_of(suspects.agents);
  std::string text = fmt::format("follow {}: {} there, {} elsewhere.", either(tie.explanations), k_of_n(tie.inside),
                                 k_of_n({all.failures - tie.inside.failures, all.runs - tie.inside.runs}));
  if (tie.explanations.size() > 1 && suspects.next_agent) {
    text += fmt::format(" These runs cannot tell those apart; runs on {} could.", *suspects.next_agent);
  } else if (tie.explanations.size() > 1) {
    text += fmt::format(" No known agent can tell those apart. It would take a new one that matches {}{}.",
                        tie.explanations[0], suspects.runner_up_is_the_host ? "" : " but not " + tie.explanations[1]);
  }
  if (tie.has_label && tie.hosts.size() == 2) text += " On only two hosts that may be coincidence; try a third.";
  return text;
}

std::string differing_text(const SuspectConclusion& suspects) {
  Strings parts;
  if (suspects.follows_no_label) {
    for (const auto& [agent, trials] : suspects.agents) {
      if (trials.failures > 0) parts.push_back(agent + " " + k_of_n(trials));
    }
    return "differ between agents, and follow no label: " + list_some(parts, 5) + ".";
  }
  for (const Tie& tie : suspects.leaders)
    parts.push_back(fmt::format("{} ({})", either(tie.explanations), percent(std::min(0.999, tie.share))));
  return "differ between agents, but no one explanation leads yet: " + join(parts, "; ") + ".";
}

std::string facts_text(const std::vector<DifferingFact>& facts) {
  Strings parts;
  for (const DifferingFact& fact : facts)
    parts.push_back(fmt::format("{} {} (clean: {})", fact.fact, list_some(fact.failing, 3), list_some(fact.clean, 3)));
  return parts.empty() ? "" : " The failing machines have " + join(parts, "; ") + ".";
}

std::string variables_text(const Strings& variables) {
  if (variables.empty()) return "";
  return fmt::format(" The failing agents inherit another value of {} than the clean ones, which may be the cause.",
                     list_some(variables, 5));
}

std::string finding_text(const SuspectConclusion& suspects) {
  const Trials all = sum_of(suspects.agents);
  if (all.failures == 0)
    return suspects.runs_left_out == 0 ? "No failure, so nothing to explain."
                                       : "No failure is among the runs that can be compared.";
  if (suspects.agents.size() < 2) return "It ran on one agent, which cannot show whether machines differ.";
  const std::string subject = subject_text(suspects.subject);
  if (suspects.finding == Suspects::Finding::no_evidence) {
    return fmt::format("{} show no evidence that the {} agents differ ({} in all{}).", subject, suspects.agents.size(),
                       k_of_n(all), suspects.allows_for_bursts ? ", allowing for their bursts and drift" : "");
  }
  const bool is_named = suspects.finding == Suspects::Finding::named;
  return subject + " " + (is_named ? named_text(suspects) : differing_text(suspects)) + facts_text(suspects.facts) +
         variables_text(suspects.variables);
}

}  // namespace

std::string either(const Strings& explanations) {
  if (explanations.empty()) return "hosts that share no label";
  if (explanations.size() == 1) return explanations[0];
  return join({explanations.begin(), explanations.end() - 1}, ", ") + " or " + explanations.back();
}

std::string sentence_for(const SuspectConclusion& suspects) {
  return finding_text(suspects) + left_out_text(suspects.runs_left_out);
}

}  // namespace grinder
