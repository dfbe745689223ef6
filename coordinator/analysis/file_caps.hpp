#pragma once

#include <cstdint>

namespace grinder {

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
  constexpr int64_t runs_per_grind = 100;
  constexpr int64_t bytes_per_grind = int64_t{4} << 30;
  return kept.earlier_runs_of_its_group == 0 || (kept.runs_of_its_group < runs_per_group &&
                                                 kept.runs < runs_per_grind && kept.bytes + bytes <= bytes_per_grind);
}

}  // namespace grinder
