#pragma once

#include <cstdint>
#include <vector>

namespace grinder {

inline constexpr int64_t lowest_run_seed = 100'000'000;
inline constexpr int64_t highest_run_seed = 999'999'999;

// The seed that the runs of one round share. No two of a grind's first 900 million rounds get the same one.
int64_t seed_of_round(int64_t grind_seed, int64_t round);

// The order in which a round runs its variants. It is shuffled so that going first favours none of them.
std::vector<int> variant_order(int64_t grind_seed, int64_t round, int variants);

}  // namespace grinder
