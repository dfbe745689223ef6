#include "agent/link/backlog.hpp"

#include <algorithm>

namespace grinder {
namespace {

// Every failure's log is kept. Of passes, a few are enough to compare with.
constexpr int passing_logs_per_variant = 3;

}  // namespace

void Backlog::add_grind(GrindInfo grind) {
  Lane& lane = lanes_[grind.key];
  if (lane.grind) return;
  if (grind.spec.control)
    lane.control = std::make_shared<const GrindInfo>(GrindInfo{grind.key, grind.id, *grind.spec.control});
  grind.spec = with_control_as_variant(std::move(grind.spec));
  lane.exclusive = grind.spec.runs_in_blocks();
  lane.passes.resize(grind.spec.variants.size());
  lane.grind = std::make_shared<const GrindInfo>(std::move(grind));
}

const GrindInfo* Backlog::grind(GrindKey key) const {
  return lanes_.contains(key) ? lanes_.at(key).grind.get() : nullptr;
}

void Backlog::add_runs(GrindKey key, const std::vector<AssignedRun>& runs, Seconds now) {
  Lane& lane = lanes_.at(key);
  for (const AssignedRun& run : runs) {
    // A run that comes back goes ahead of later ones: conclusions wait for it, and losses are blamed in that order.
    const auto place = std::upper_bound(lane.queue.begin(), lane.queue.end(), run.run,
                                        [](RunNumber number, const Queued& queued) { return number < queued.run.run; });
    lane.queue.insert(place, {run, now, ++arrivals_, !lane.exclusive});
  }
}

void Backlog::set_budget(const Budget& budget) {
  if (lanes_.contains(budget.grind)) lanes_.at(budget.grind).budget = budget;
}

void Backlog::note_unacknowledged(GrindKey key, Outcome outcome, int change) {
  if (lanes_.contains(key)) lanes_.at(key).unacknowledged[outcome] += change;
}

bool Backlog::is_paused(GrindKey key) const {
  const Lane& lane = lanes_.at(key);
  return lane.unacknowledged.failures() >= lane.budget.failures.value_or(INT64_MAX) ||
         lane.unacknowledged[Outcome::pass] >= lane.budget.passes.value_or(INT64_MAX);
}

std::optional<size_t> Backlog::next_in(const Lane& lane) {
  const Spec& spec = lane.grind->spec;
  for (size_t index = 0; index < lane.queue.size(); ++index) {
    const AssignedRun& run = lane.queue[index].run;
    if (std::ssize(lane.running) >= spec.variants[run.variant].parallel.value_or(max_slots)) break;
    if (lane.exclusive && !lane.running.empty() && lane.running[0].variant != run.variant) break;
    // The coordinator counts rounds against max_parallel.
    const auto same_round = [&](const AssignedRun& other) { return other.round == run.round; };
    if (!spec.max_parallel || std::none_of(lane.running.begin(), lane.running.end(), same_round)) return index;
  }
  return std::nullopt;
}

std::optional<Task> Backlog::start_next() {
  Lane* best = nullptr;
  size_t best_index = 0;
  const auto rank = [](const Lane& lane, size_t index) {
    return std::pair(-lane.grind->spec.priority, lane.queue[index].order);
  };
  const auto sole = std::find_if(lanes_.begin(), lanes_.end(), [](const auto& entry) {
    return entry.second.exclusive && !entry.second.running.empty();
  });
  size_t running = 0;
  for (auto& [key, lane] : lanes_) {
    running += lane.running.size();
    if (is_paused(key) || (sole != lanes_.end() && sole->first != key)) continue;
    const std::optional<size_t> index = next_in(lane);
    if (index && (best == nullptr || rank(lane, *index) < rank(*best, best_index)))
      std::tie(best, best_index) = std::pair(&lane, *index);
  }
  // A block waits until the agent has drained.
  if (best == nullptr || (best->exclusive && running > best->running.size())) return std::nullopt;

  AssignedRun run = best->queue[best_index].run;
  // The rest of a round stays on this machine, or the variants would not be compared on the same one.
  for (auto rest = best->queue.erase(best->queue.begin() + static_cast<ptrdiff_t>(best_index));
       rest != best->queue.end() && rest->run.round == run.round; ++rest) {
    rest->returnable = false;
  }
  best->running.push_back(run);
  if (!best->grind->spec.is_control(run.variant))
    return Task{best->grind, run, best->passes[run.variant] < passing_logs_per_variant};
  run.variant = 0;
  return Task{.grind = best->control, .run = run, .is_control = true};
}

void Backlog::finish(const Task& task, Outcome outcome) {
  Lane& lane = lanes_.at(task.grind->key);
  std::erase_if(lane.running,
                [&](const AssignedRun& run) { return run.run == task.run.run && run.serial == task.run.serial; });
  if (outcome == Outcome::pass && task.keep_passing_log) ++lane.passes[task.run.variant];
}

template <class Condition>
std::vector<Ticket> Backlog::give_back_if(Condition condition) {
  std::vector<Ticket> tickets;
  for (auto& entry : lanes_) {
    std::erase_if(entry.second.queue, [&](const Queued& queued) {
      if (!condition(entry.first, queued)) return false;
      tickets.push_back({entry.first, queued.run.run, queued.run.serial});
      return true;
    });
  }
  return tickets;
}

std::vector<Ticket> Backlog::give_back(GrindKey key) {
  set_budget({key, std::nullopt, std::nullopt});
  return give_back_if([key](GrindKey grind, const Queued&) { return grind == key; });
}

std::vector<Ticket> Backlog::give_back_all() {
  return give_back_if([](GrindKey, const Queued&) { return true; });
}

std::vector<Ticket> Backlog::give_back_queued_before(Seconds cutoff) {
  return give_back_if([cutoff](GrindKey, const Queued& queued) { return queued.returnable && queued.since <= cutoff; });
}

std::optional<Seconds> Backlog::oldest_returnable() const {
  std::optional<Seconds> oldest;
  for (const auto& [key, lane] : lanes_) {
    const auto first =
        std::find_if(lane.queue.begin(), lane.queue.end(), [](const Queued& queued) { return queued.returnable; });
    if (first != lane.queue.end()) oldest = std::min(first->since, oldest.value_or(first->since));
  }
  return oldest;
}

void Backlog::mark_ended(GrindKey key) {
  if (lanes_.contains(key)) lanes_.at(key).ended = true;
}

std::vector<GrindKey> Backlog::forget_ended() {
  std::vector<GrindKey> forgotten;
  std::erase_if(lanes_, [&](const auto& entry) {
    if (!entry.second.ended || !entry.second.running.empty()) return false;
    forgotten.push_back(entry.first);
    return true;
  });
  return forgotten;
}

size_t Backlog::queued(GrindKey key) const {
  return lanes_.at(key).queue.size();
}

std::vector<Ticket> Backlog::tickets() const {
  std::vector<Ticket> tickets;
  for (const auto& [key, lane] : lanes_) {
    tickets.push_back({key, 0, 0});
    for (const AssignedRun& run : lane.running) tickets.push_back({key, run.run, run.serial});
    for (const Queued& queued : lane.queue) tickets.push_back({key, queued.run.run, queued.run.serial});
  }
  return tickets;
}

}  // namespace grinder
