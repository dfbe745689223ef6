#pragma once

#include <random>
#include <string>
#include <vector>

#include "schema/base/clock.hpp"

namespace grinder {

inline bool happens(std::mt19937_64& random, double probability) {
  return static_cast<double>(random() >> 11) / 0x1p53 < probability;
}

// A failure rate that is high in spells and low between them. Both have geometric lengths. A run takes one second.
struct Climate {
  std::string name;
  int64_t baseline_runs = 0;
  double high = 0;
  double low = 0;
  double spell_length = 1;
  double share_of_spells = 0.5;
};

inline Climate steady(int64_t baseline_runs, double rate) {
  return {"independent runs at " + std::to_string(std::lround(100 * rate)) + "%", baseline_runs, rate, rate};
}

inline const Climate drift{"drift between 30% and 3%", 200, 0.3, 0.03, 100, 0.5};

inline const std::vector<Climate> spells = {
    {"spells of 5 runs, all failing", 200, 1, 0, 5, 0.1},
    {"spells of 20 runs, half failing", 200, 0.5, 0, 20, 0.2},
    {"spells of 50 runs, 30% failing", 1000, 0.3, 0, 50, 1.0 / 6},
    {"spells of 20 runs, 80% failing", 1000, 0.8, 0, 20, 0.125},
};

class Weather {
 public:
  Weather(Climate climate, std::mt19937_64& random)
      : climate_(std::move(climate)), random_(random), in_spell_(happens(random, climate_.share_of_spells)) {}

  // The times must not go back.
  bool fails_at(Seconds time) {
    const double ends = 1 / climate_.spell_length;
    const double begins = ends * climate_.share_of_spells / (1 - climate_.share_of_spells);
    for (; static_cast<Seconds>(seconds_) < time; ++seconds_)
      in_spell_ = in_spell_ != happens(random_, in_spell_ ? ends : begins);
    return happens(random_, in_spell_ ? climate_.high : climate_.low);
  }

 private:
  Climate climate_;
  std::mt19937_64& random_;
  bool in_spell_;
  int64_t seconds_ = 0;
};

}  // namespace grinder
