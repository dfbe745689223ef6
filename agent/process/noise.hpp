#pragma once

#include <atomic>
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
  void spin(int core, uint64_t state) const;

  std::atomic<bool> stopping_ = false;
  std::vector<std::thread> threads_;
};

}  // namespace grinder
