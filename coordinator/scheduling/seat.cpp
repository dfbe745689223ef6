#include "coordinator/scheduling/seat.hpp"

#include <algorithm>

namespace grinder {

namespace {

// No run counts for less, which bounds a batch.
constexpr Seconds quickest_run = 0.001;

}  // namespace

void Pace::add(Seconds duration) {
  ++samples;
  mean += (duration - mean) / static_cast<double>(std::min<int64_t>(samples, 8));
}

int64_t Pace::weight() const {
  // A few quick runs do not prove that all are, so batches grow only with the evidence.
  const double slot_part = std::max({mean, 1.0 / static_cast<double>(1 + 4 * samples), quickest_run});
  return static_cast<int64_t>(std::min(slot_part, 1.0) * whole_slot);
}

void Seat::shrink_if_idle() {
  if (runs->held.empty() && runs->waiting.empty() && runs->unwritten.empty()) runs.reset();
}

void Seat::charge_until(Seconds now) {
  used += static_cast<double>(runs->load) / whole_slot * (now - runs->charged_until);
  runs.change().charged_until = now;
}

Seconds Seat::claim() const {
  if (runs->held.empty()) return used;
  Seconds round = 0;
  for (const Pace& pace : paces) round += std::max(pace.mean, pace.samples == 0 ? 1 : quickest_run);
  return used + round * static_cast<double>(runs->held.size()) / static_cast<double>(paces.size());
}

namespace {

// One that has given results gets more patience: it may just have met a stretch of skipped tests.
int64_t patience_with(const Share& share) {
  return share.counted == 0 ? 3 : 50;
}

}  // namespace

bool is_benched(const Share& share) {
  return share.uncounted_streak >= patience_with(share);
}

Share with_one_more_chance(Share share) {
  share.uncounted_streak = patience_with(share) - 1;
  share.quota = 0;
  return share;
}

int64_t owed(const Share& share) {
  return is_benched(share) ? 0 : std::max<int64_t>(0, share.quota - share.taken);
}

}  // namespace grinder
