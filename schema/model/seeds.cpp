#include "schema/model/seeds.hpp"

#include <numeric>
#include <utility>

#include "schema/base/bytes.hpp"

namespace grinder {

// A Feistel network over two digits of base 30,000 is a permutation of the 900 million seeds.
int64_t seed_of_round(int64_t grind_seed, int64_t round) {
  constexpr uint64_t base = 30'000;
  uint64_t high = static_cast<uint64_t>(round) / base % base;
  uint64_t low = static_cast<uint64_t>(round) % base;
  uint64_t key = grind_seed;
  for (int pass = 0; pass < 6; ++pass) {
    key = scramble(key);
    high = std::exchange(low, (high + scramble(key ^ low) % base) % base);
  }
  return lowest_run_seed + static_cast<int64_t>(high * base + low);
}

std::vector<int> variant_order(int64_t grind_seed, int64_t round, int variants) {
  std::vector<int> order(variants);
  std::iota(order.begin(), order.end(), 0);
  uint64_t state = scramble(grind_seed) ^ static_cast<uint64_t>(round);
  for (int last = variants - 1; last > 0; --last) {
    state = scramble(state);
    std::swap(order[last], order[state % (last + 1)]);
  }
  return order;
}

}  // namespace grinder
