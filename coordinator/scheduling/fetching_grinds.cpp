// Grinds that have a number, and wait for the coordinator to fetch and pin their sources.
#include "coordinator/scheduling/scheduler.hpp"

namespace grinder {

GrindRecord Scheduler::hold_while_fetching(GrindRecord record) {
  record.waiting = "the coordinator is fetching its sources";
  return fetching_[record.id] = record;
}

void Scheduler::on_fetched(NewGrind pinned, Now now) {
  auto held = fetching_.extract(pinned.id);
  if (!held) return;
  held.mapped().waiting.clear();
  effects_.changes.grinds[pinned.id] = activate({held.mapped(), pinned.spec}, now).record();
  effects_.changes.fetched_grinds.push_back(std::move(pinned));
}

void Scheduler::on_fetch_failed(GrindId id, const std::string& problem, Now now) {
  if (fetching_.contains(id)) effects_.changes.warnings[{id, "fetch"}] = problem;
  end_unfetched(id, GrindState::done, now);
}

void Scheduler::end_unfetched(GrindId id, GrindState state, Now now) {
  auto held = fetching_.extract(id);
  if (!held) return;
  GrindRecord& record = effects_.changes.grinds[id] = held.mapped();
  record.state = state;
  record.cancelling = state == GrindState::cancelled;
  record.ended_at = now.wall;
  record.waiting.clear();
  effects_.ended.push_back(id);
}

std::vector<GrindId> Scheduler::fetching_grinds() const {
  std::vector<GrindId> ids;
  ids.reserve(fetching_.size());
  for (const auto& [id, record] : fetching_) ids.push_back(id);
  return ids;
}

}  // namespace grinder
