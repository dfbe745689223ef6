#include "coordinator/serve/janitor.hpp"

#include <algorithm>

#include "coordinator/application/builds.hpp"
#include "schema/base/log.hpp"

namespace grinder {

Janitor::Janitor(Api& api, const RetentionRule& rule, Seconds keep_builds_for)
    : api_(api), rule_(rule), keep_builds_for_(keep_builds_for), thread_([this] { run(); }) {}

Janitor::~Janitor() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
    changed_.notify_one();
  }
  thread_.join();
}

void Janitor::wake() {
  const std::lock_guard lock(mutex_);
  wanted_ = rule_.keep_size > 0;
  changed_.notify_one();
}

void Janitor::run() {
  using Duration = std::chrono::duration<double>;
  const auto period_for = [](Seconds kept) { return kept > 0 ? std::clamp(kept / 10, 1.0, 600.0) : 600; };
  const Seconds period = std::min(period_for(rule_.keep_for), period_for(keep_builds_for_));
  Seconds next_sweep = 0;
  for (std::unique_lock lock(mutex_); !stopping_;) {
    wanted_ = false;
    lock.unlock();
    const Seconds began = steady_now();
    const bool sweep_is_due = began >= next_sweep;
    if (sweep_is_due) next_sweep = began + period;
    try {
      catch_up(sweep_is_due);
    } catch (const std::runtime_error& error) {
      log::warn(std::string("old logs and files cannot be removed: ") + error.what());
    }
    const Seconds took = steady_now() - began;
    lock.lock();
    // However much is stored, sweeping takes at most a twentieth of the time.
    changed_.wait_for(lock, Duration(20 * took), [this] { return stopping_; });
    changed_.wait_for(lock, Duration(next_sweep - steady_now()), [this] { return stopping_ || wanted_; });
  }
}

void Janitor::catch_up(bool sweep_is_due) {
  constexpr int64_t most_at_once = 100'000;
  const std::vector<GrindEvent> events = events_.unread(most_at_once);
  const auto is_end = [](const GrindEvent& event) { return event.kind == GrindEvent::Kind::ended; };
  if (sweep_is_due || std::any_of(events.begin(), events.end(), is_end)) sweep();
  if (!events.empty()) events_.mark_read(events.back());
}

void Janitor::sweep() {
  const std::lock_guard lock(api_.removing);
  const Seconds now = std::min(wall_now(), started_.wall + steady_now() - started_.steady);
  const Removals removals = plan_removals(api_.readers.borrow()->holdings(), rule_, now);
  if (!removals.grinds.empty()) {
    api_.catalog.change([&](Catalog& catalog) { catalog.mark_expired(removals.grinds); });
    log::info("the logs and files of " + count_of(std::ssize(removals.grinds), "grind") + " have expired");
  }
  for (const GrindId grind : removals.packs) remove_tree(pack_path(api_.settings.data_directory, grind));
  for (const std::string& hash : removals.blobs) remove_tree(api_.blobs.path_of(hash));
  if (const int64_t count = keep_builds_for_ > 0 ? api_.builds.expire(now - keep_builds_for_) : 0)
    log::info("removed " + count_of(count, "old CI build"));
}

}  // namespace grinder
