#include "coordinator/wording/sentences.hpp"

#include <fmt/core.h>

namespace grinder {
namespace {

std::string command_text(const RerunStep& step) {
  Strings words = {"grinder", "rerun", std::to_string(step.grind)};
  if (step.on) words.insert(words.end(), {"--on", *step.on});
  if (step.each) words.emplace_back("--each");
  if (step.where_failed) words.emplace_back("--where-failed");
  if (step.until_decided) words.emplace_back("--until-decided");
  if (step.until_failures) words.insert(words.end(), {"--until-failures", std::to_string(*step.until_failures)});
  if (step.runs) words.insert(words.end(), {"-n", std::to_string(*step.runs)});
  if (step.parallel) words.push_back("-j" + std::to_string(*step.parallel));
  if (step.same_build) words.emplace_back("--same-build");
  if (!step.test_case.empty()) words.push_back("--case=" + step.test_case);
  if (step.alone) words.emplace_back("--alone");
  for (const std::string& name : step.preceded_by) words.push_back("--preceded-by=" + name);
  return shell_words(words);
}

std::string command_text(const VerifyStep& step) {
  return fmt::format("grinder verify {} -n {}", step.grind, step.runs);
}

std::string command_text(const ReplayStep& step) {
  return fmt::format("grinder replay {} {}", step.grind, step.run);
}

std::string command_text(const ReadLogStep& step) {
  return fmt::format("grinder log {} {}", step.grind, step.run);
}

std::string command_text(const ListCasesStep& step) {
  return fmt::format("grinder cases {}", step.grind);
}

std::string command_text(const FindForerunnerStep& step) {
  return shell_words({"grinder", "narrow", std::to_string(step.grind), "--case=" + step.test_case, "--find", "pass"});
}

std::string command_text(const ShowCommitStep& step) {
  return shell_words({"git", "show", step.commit});
}

using Topic = Statement::Topic;
using Weight = Statement::Weight;

// `otherwise` is its weight if it has found nothing.
void add_if_notable(std::vector<Statement>& statements, const SuspectConclusion& suspects, Weight otherwise) {
  if (!suspects.is_notable) return;
  const bool has_found = suspects.finding != Suspects::Finding::no_evidence;
  statements.push_back(
      {Topic::suspects, sentence_for(suspects), suspects.step, has_found ? Weight::finding : otherwise});
}

void add_if_notable(std::vector<Statement>& statements, const Comparison& comparison, bool is_on_ladder) {
  if (!comparison.is_notable) return;
  const std::string opening = comparison.grinds.empty() ? "" : "Over " + grinds_text(comparison.grinds) + ": ";
  const Weight weight = is_on_ladder ? Weight::detail : comparison.is_decided() ? Weight::finding : Weight::no_evidence;
  statements.push_back({Topic::comparison, opening + sentence_for(comparison), comparison.step, weight});
}

}  // namespace

std::string command_for(const NextStep& step) {
  return std::visit([](const auto& action) { return command_text(action); }, step);
}

std::string grinds_text(const std::vector<GrindId>& grinds) {
  Strings numbers;
  for (const GrindId id : grinds) numbers.push_back(std::to_string(id));
  return (grinds.size() == 1 ? "grind " : "grinds ") + list_some(numbers, 8);
}

Strings notes_on(const InvestigationConclusion& investigation) {
  Strings notes;
  if (investigation.repeats_seeds)
    notes.emplace_back("This grind repeats seeds, so its runs are not added to those of the others.");
  if (investigation.unpinned_rerun_of) {
    notes.push_back(
        "Nothing pins this build, so its runs are not added to the earlier grinds'. If it is unchanged, say so: " +
        command_for(RerunStep{.grind = *investigation.unpinned_rerun_of, .same_build = true}));
  }
  return notes;
}

std::vector<Statement> statements_of(const Conclusions& conclusions) {
  std::vector<Statement> statements;
  const bool has_ladder = conclusions.ladder.has_value();
  if (const auto& search = conclusions.search)
    statements.push_back({Topic::search, sentence_for(*search), search->step, Weight::answer});
  if (const auto& ladder = conclusions.ladder)
    statements.push_back({Topic::ladder, sentence_for(*ladder), ladder->step, Weight::answer});
  if (const auto& cases = conclusions.cases) {
    const bool has_troubles = cases->first.has_troubles();
    statements.push_back({Topic::cases, sentence_for(cases->first),
                          has_troubles ? std::optional<NextStep>(cases->second) : std::nullopt,
                          has_troubles && conclusions.comparisons.empty() ? Weight::answer : Weight::caution});
  }
  if (const auto& chaos = conclusions.chaos) {
    statements.push_back(
        {Topic::chaos, sentence_for(*chaos), chaos->step, chaos->named.empty() ? Weight::caution : Weight::finding});
  }
  for (size_t variant = 0; variant < conclusions.suspects_by_variant.size(); ++variant) {
    const bool speaks_for_all = variant == conclusions.worst_variant && !has_ladder;
    add_if_notable(statements, conclusions.suspects_by_variant[variant],
                   speaks_for_all ? Weight::no_evidence : Weight::detail);
  }
  for (const SuspectConclusion& suspects : conclusions.suspects_by_group)
    add_if_notable(statements, suspects, Weight::detail);
  for (const Comparison& comparison : conclusions.comparisons) add_if_notable(statements, comparison, has_ladder);
  if (const auto& investigation = conclusions.investigation) {
    for (std::string& note : notes_on(*investigation)) statements.push_back({Topic::note, std::move(note)});
    if (investigation->suspects) add_if_notable(statements, *investigation->suspects, Weight::no_evidence);
    for (const Comparison& comparison : investigation->comparisons) add_if_notable(statements, comparison, has_ladder);
  }
  if (const auto& bursts = conclusions.bursts) statements.push_back({Topic::note, sentence_for(*bursts)});
  if (const auto& shared = conclusions.shared_directory)
    statements.push_back({Topic::note, sentence_for(*shared), shared->step});
  return statements;
}

}  // namespace grinder
