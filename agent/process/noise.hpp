#pragma once

#include <cstdint>
#include <thread>
#include <vector>

namespace grinder {

// The cores that this process may use.
std::vector<int> allowed_cores();

// While it exists, a thread on each of these cores spins in bursts. Waking up, it pre-empts the test at odd moments,
// which shakes out more races than a steady load does.
class Noise {
 public:
  Noise(const std::vector<int>& cores, int64_t seed);
  ~Noise();

 private:
  std::vector<std::jthread> threads_;
};

}  // namespace grinder
