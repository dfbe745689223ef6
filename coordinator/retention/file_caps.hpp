#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <vector>

namespace grinder {

inline constexpr int64_t most_runs_with_files = 100;

// Runs of one grind whose files are kept, as seen from one more run that offers some.
struct FilesKeptSoFar {
  int64_t runs = 0;
  int64_t bytes = 0;
  int64_t runs_of_its_group = 0;
  int64_t earlier_runs_of_its_group = 0;
};

// A group's first example is always kept, even if it finishes after later ones.
constexpr bool is_worth_keeping(int64_t bytes, const FilesKeptSoFar& kept) {
  constexpr int64_t runs_per_group = 5;
  constexpr int64_t bytes_per_grind = int64_t{4} << 30;
  return kept.earlier_runs_of_its_group == 0 ||
         (kept.runs_of_its_group < runs_per_group && kept.runs < most_runs_with_files &&
          kept.bytes + bytes <= bytes_per_grind);
}

// Raw profiles are kept so that the lowest, median and highest run can be opened. `kept` holds the counts of those kept
// so far, in order. Up to 50 different counts the median's file is always there; past that, one that was the nearest.
inline bool is_profile_worth_keeping(int64_t count, const std::vector<int64_t>& kept, int64_t median) {
  if (std::binary_search(kept.begin(), kept.end(), count)) return false;
  if (kept.size() < 50 || count < kept.front() || count > kept.back()) return true;
  return std::all_of(kept.begin(), kept.end(),
                     [&](int64_t other) { return std::abs(count - median) < std::abs(other - median); });
}

}  // namespace grinder
