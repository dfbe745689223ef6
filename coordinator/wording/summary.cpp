#include "coordinator/wording/summary.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "coordinator/analysis/verdict.hpp"
#include "coordinator/wording/measures.hpp"
#include "coordinator/wording/numbers.hpp"
#include "coordinator/wording/sentences.hpp"

namespace grinder {
namespace {

// Never one rate over several variants: it would describe no experiment that was run.
std::string rates_of(const GrindFacts& grind) {
  Strings parts;
  Strings clean;
  for (size_t variant = 0; variant < grind.spec.variants.size(); ++variant) {
    const Tally tally = grind.total_of(static_cast<int>(variant));
    // With many variants, such as a ladder, the table says the rest.
    if (grind.spec.variants.size() > 3 && tally.failures() == 0 && tally.runs() > 0) {
      clean.push_back(grind.spec.variants[variant].name);
      continue;
    }
    const std::string name = grind.spec.variants.size() == 1 ? "" : grind.spec.variants[variant].name + " ";
    parts.push_back(name + (tally.runs() == 0 ? "" : "failed ") + rate_text(tally.failures(), tally.runs()) +
                    (grind.spec.variants[variant].is_provoked() && tally.runs() > 0 ? " under chaos" : ""));
  }
  if (!clean.empty()) parts.push_back(list_some(clean, 8) + " did not fail");
  std::string text = join(parts, "; ");
  if (grind.spec.variants.size() == 1) text[0] = static_cast<char>(std::toupper(text[0]));
  return text + ".";
}

std::string retried_errors_text(const RetriedErrors& errors) {
  return fmt::format("{} on {} gave an error and {} tried again ({})", count_of(errors.attempts, "attempt"),
                     list_some(errors.agents, 3), errors.attempts == 1 ? "was" : "were", errors.reason);
}

std::string why_no_verdict(const GrindFacts& grind) {
  if (grind.spec.fetching) return "its sources could not be fetched";
  const Tally total = grind.total();
  Strings parts;
  if (total[Outcome::error] > 0) parts.push_back(count_of(total[Outcome::error], "run") + " could not be run");
  if (total[Outcome::empty] > 0) parts.push_back(count_of(total[Outcome::empty], "run") + " ran no test");
  if (parts.empty() && grind.record.intermittent_errors > 0)
    return "an error comes and goes. " + retried_errors_text(grind.retried_errors);
  if (parts.empty()) return "no run finished";
  return join(parts, " and ") + (grind.first_uncounted_reason.empty() ? "" : " (" + grind.first_uncounted_reason + ")");
}

std::string disturbance_text(const DisturbedRuns& disturbed) {
  const char* what = disturbed.kind == machine_busy    ? "another job had the machine"
                     : disturbed.kind == memory_short  ? "the machine was short of memory"
                     : disturbed.kind == agent_stalled ? "the agent was held up"
                                                       : "the machine's disk was full";
  return count_of(disturbed.runs, "run") + " ran while " + what + ", and " + with_commas(disturbed.failures) +
         " of those failed. They are in the rates";
}

std::string builds_text(const NamedBuilds& builds) {
  Strings parts;
  for (const auto& [build, agents] : builds) parts.push_back(build + " on " + list_some(agents, 3));
  return join(parts, "; ");
}

void warn_of_builds(const GrindFacts& grind, Strings& warnings) {
  if (grind.spec.search.chooses_runs()) return;
  for (const auto& [variant, builds] : grind.named_builds) {
    const auto is_new = [&](const auto& build) { return !grind.earlier_builds.contains(build.first); };
    if (builds.size() > 1)
      warnings.push_back("the agents' builds differ, so their rates do not compare: " +
                         shortened(builds_text(builds), 1000));
    const auto changed = std::find_if(builds.begin(), builds.end(), is_new);
    if (variant == 0 && !grind.earlier_builds.empty() && changed != builds.end()) {
      warnings.push_back("its build differs from that of grind " + std::to_string(*grind.rerun_of) + ": " +
                         changed->first + ", not " + grind.earlier_builds.begin()->first);
    }
  }
}

}  // namespace

std::string summary_of(const GrindFacts& grind) {
  // A rate over different candidates would mean nothing.
  if (grind.spec.search.chooses_runs()) return sentence_for(*conclude_search(grind));
  const auto verdict = verdict_of(grind);
  const bool any_runs = grind.total().runs() > 0;
  if (!verdict)
    return any_runs ? "Still running. " + rates_of(grind) : grind.record.started_at ? "Running." : "Queued.";
  const bool cancelled = grind.record.state == GrindState::cancelled;
  std::string opening = cancelled ? "Cancelled. " : "";
  if (verdict == Verdict::passed)
    opening += grind.retried_errors.attempts == 0 ? "Passed."
                                                  : "Passed, but " + retried_errors_text(grind.retried_errors) + ".";
  // The rate of a lone variant says this by itself.
  if (verdict == Verdict::failed && grind.spec.variants.size() == 1) return opening + rates_of(grind);
  if (verdict == Verdict::failed) opening += "Always failed.";
  if (verdict == Verdict::flaky)
    opening += grind.total().failures() > 0 ? "Flaky." : "Flaky: an attempt that came too late to count failed.";
  if (verdict == Verdict::no_verdict)
    opening += cancelled ? "No verdict." : "No verdict: " + why_no_verdict(grind) + ".";
  return any_runs ? opening + " " + rates_of(grind) : opening;
}

Strings warnings_of(const GrindFacts& grind) {
  Strings warnings = grind.warnings;
  if (grind.late_failures > 0) {
    warnings.push_back(count_of(grind.late_failures, "attempt") +
                       " failed after being given up as lost, outside the rates");
  }
  if (grind.record.intermittent_errors > 0 && grind.retried_errors.attempts > 0)
    warnings.push_back(retried_errors_text(grind.retried_errors) + ", outside the rates");
  if (const int64_t unlisted = grind.group_count - std::ssize(grind.groups); unlisted > 0) {
    warnings.push_back("only the largest groups of failures are listed, and " + with_commas(unlisted) + " more exist");
  }
  for (size_t variant = 1; variant < grind.measures.size(); ++variant) {
    const auto limit = scaled_limit(grind, static_cast<int>(variant));
    if (limit && limit->is_noticeable) warnings.push_back(limit_text(grind.spec.variants[variant].name, *limit));
  }
  for (const DisturbedRuns& disturbed : grind.disturbed) warnings.push_back(disturbance_text(disturbed));
  warn_of_builds(grind, warnings);
  if (grind.leaking_runs > 0) {
    warnings.push_back(count_of(grind.leaking_runs, "run") + " left processes running, which were killed");
  }
  if (grind.record.stopped_by == "failures" || grind.record.stopped_by == "passes") {
    const bool mixed = grind.total().failures() > 0 && grind.total()[Outcome::pass] > 0;
    if (mixed && grind.spec.search.kind == Search::Kind::none)
      warnings.push_back("it stopped on a count of " + grind.record.stopped_by +
                         ", so the rates lean that way and the intervals are approximate");
  }
  return warnings;
}

}  // namespace grinder
