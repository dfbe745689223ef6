#include "agent/test_runners/runner.hpp"

#include <algorithm>
#include <tuple>

namespace grinder {
namespace {

Runners& registry() {
  static auto* const runners = new Runners();
  return *runners;
}

}  // namespace

const Runners& all_runners() {
  return registry();
}

KnownRunner::KnownRunner(Runner runner) : runner_(new Runner(std::move(runner))) {
  const auto comes_first = [](const Runner* a, const Runner* b) {
    return std::tie(a->role, a->name) < std::tie(b->role, b->name);
  };
  registry().insert(std::upper_bound(registry().begin(), registry().end(), runner_, comes_first), runner_);
}

}  // namespace grinder
