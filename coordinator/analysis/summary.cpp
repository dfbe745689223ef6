#include "coordinator/analysis/summary.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "coordinator/analysis/conclusions.hpp"
#include "coordinator/analysis/costs.hpp"
#include "coordinator/analysis/rates.hpp"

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
    parts.push_back(name + (tally.runs() == 0 ? "" : "failed ") + rate_text(tally.failures(), tally.runs()));
  }
  if (!clean.empty()) parts.push_back(list_some(clean, 8) + " did not fail");
  std::string text = join(parts, "; ");
  if (grind.spec.variants.size() == 1) text[0] = static_cast<char>(std::toupper(text[0]));
  return text + ".";
}

std::string why_no_verdict(const GrindFacts& grind) {
  const Tally total = grind.total();
  Strings parts;
  if (total[Outcome::error] > 0) parts.push_back(count_of(total[Outcome::error], "run") + " could not be run");
  if (total[Outcome::empty] > 0) parts.push_back(count_of(total[Outcome::empty], "run") + " ran no test");
  if (parts.empty()) return "no run finished";
  return join(parts, " and ") + (grind.first_unusable_reason.empty() ? "" : " (" + grind.first_unusable_reason + ")");
}

std::string disturbance_text(const DisturbedRuns& disturbed) {
  const char* what = disturbed.kind == machine_busy   ? "another job had the machine"
                     : disturbed.kind == memory_short ? "the machine was short of memory"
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

std::optional<std::string_view> verdict_of(const GrindFacts& grind) {
  if (!grind.record.ended_at) return std::nullopt;
  const Tally total = grind.total();
  if (total.failures() > 0 && total.failures() == total.runs()) return "failed";
  if (total.failures() > 0 || grind.late_failures > 0) return "flaky";
  if (grind.record.state == GrindState::cancelled || total.unusable() > 0 || total.runs() == 0) return "no_verdict";
  return "passed";
}

std::string summary_of(const GrindFacts& grind) {
  // A rate over different candidates would mean nothing.
  if (grind.spec.search.chooses_runs()) return search_finding(grind)["text"].text();
  const auto verdict = verdict_of(grind);
  const bool any_runs = grind.total().runs() > 0;
  if (!verdict)
    return any_runs ? "Still running. " + rates_of(grind) : grind.record.started_at ? "Running." : "Queued.";
  const bool cancelled = grind.record.state == GrindState::cancelled;
  std::string opening = cancelled ? "Cancelled. " : "";
  if (*verdict == "passed") opening += "Passed.";
  if (*verdict == "failed") opening += "Always failed.";
  if (*verdict == "flaky")
    opening += grind.total().failures() > 0 ? "Flaky." : "Flaky: an attempt that came too late to count failed.";
  if (*verdict == "no_verdict") opening += cancelled ? "No verdict." : "No verdict: " + why_no_verdict(grind) + ".";
  return any_runs ? opening + " " + rates_of(grind) : opening;
}

Strings warnings_of(const GrindFacts& grind) {
  Strings warnings = grind.warnings;
  if (grind.late_failures > 0) {
    warnings.push_back(count_of(grind.late_failures, "attempt") +
                       " failed after being given up as lost, outside the rates");
  }
  if (const int64_t unlisted = grind.group_count - std::ssize(grind.groups); unlisted > 0) {
    warnings.push_back("only the largest groups of failures are listed, and " + with_commas(unlisted) + " more exist");
  }
  for (size_t variant = 1; variant < grind.measures.size(); ++variant) {
    const auto limit = scaled_limit(grind, static_cast<int>(variant));
    if (limit && !limit->text.empty()) warnings.push_back(limit->text);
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

std::optional<Seconds> seconds_left(const GrindFacts& grind, Seconds wall_now) {
  const GrindRecord& record = grind.record;
  const StopRules& stop = grind.spec.stop;
  if (record.ended_at || !record.started_at || !record.waiting.empty()) return std::nullopt;
  const Seconds elapsed = std::max(0.0, wall_now - *record.started_at);
  const auto finished = static_cast<double>(grind.total().finished());
  std::optional<Seconds> left;
  const bool open_ended = (stop.any() && grind.spec.given["runs"].is_null()) || grind.spec.search.chooses_runs();
  if (finished > 0 && !open_ended) left = elapsed / finished * (static_cast<double>(record.planned) - finished);
  if (stop.seconds) left = std::min(std::max(0.0, *stop.seconds - elapsed), left.value_or(*stop.seconds));
  return left;
}

}  // namespace grinder
