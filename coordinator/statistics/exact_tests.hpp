#pragma once

#include <optional>
#include <vector>

#include "coordinator/statistics/trials.hpp"

// The tests behind comparisons and `verify`. docs/methods.md says when each is valid.
namespace grinder {

double log_beta(double a, double b);
double log_choose(int64_t n, int64_t k);

// The log of the chance of these results, in their order, at the one rate that fits them best.
double best_log_likelihood(const Trials& trials);

struct HostComparison {
  Trials baseline;
  Trials variant;

  // Otherwise it says nothing about a difference.
  bool is_informative() const;
};

struct Tails {
  double lower = 1;  // The chance of so few failures in the variant, if it makes no difference.
  double higher = 1;

  double p() const;
};

// Fisher's test within each host, combined exactly. Nothing if no host is informative. It is good for one look only.
std::optional<Tails> test_within_hosts(const std::vector<HostComparison>& hosts);

// Rounds in which one of two variants failed and the other did not.
struct Discordance {
  int64_t baseline_only = 0;
  int64_t variant_only = 0;
};

enum class PairVerdict : uint8_t { undecided, lower, higher, similar };

// The evidence against the baseline having this share of such rounds. It may be looked at after every round.
double log_e_value(const Discordance& pairs, double share);
// `comparisons` is how many variants are set against the one baseline.
PairVerdict judge_pairs(const Discordance& pairs, int comparisons);

// For runs that a fair coin has dealt to two builds: how much likelier these counts of failures are if the one build is
// clearly better than if both are alike. If they are alike, the chance that it ever reaches E is at most 1/E, however
// the rate drifts and whichever agents run.
double evidence_of_step(int64_t on_bad_side, int64_t on_good_side);

// How many clean runs it takes before the baseline's rate is ruled out at this level, allowing for how little its
// counts say about that rate. Nothing if it never failed.
std::optional<int64_t> clean_runs_needed(const Trials& baseline, double alpha);

}  // namespace grinder
