#pragma once

#include <cstdint>

namespace grinder {

// Each run was given some condition with a known `chance`, by a draw that nothing else had a part in. This is the log
// of how much likelier the failures' shares are if the condition brings failures on than if it makes no difference. If
// it makes none, the chance that this ever reaches log E is at most 1/E, however the rate drifts and whichever agents
// run.
double log_evidence_of_draws(int64_t failures_with, int64_t failures_without, double chance);

}  // namespace grinder
