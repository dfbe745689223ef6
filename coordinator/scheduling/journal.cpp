#include "coordinator/scheduling/journal.hpp"

#include <utility>

namespace grinder {

Journal::Journal(SavedGrind& saved, Changes& changes)
    : record_(std::move(saved.record)), spec_(with_control_as_variant(std::move(saved.spec))), changes_(changes) {
  record_.issued.resize(variants());
  if (spec_.replays_runs()) record_.observed = 0;
  for (const OpenRun& run : saved.open_runs) {
    if (run.batch != 0) ++batch_sizes_[run.batch];
  }
}

std::string Journal::for_variant(int variant) const {
  if (spec_.control) return spec_.is_control(variant) ? " for the old build" : "";
  return variants() == 1 ? "" : " for variant " + spec_.variants[variant].name;
}

GrindRecord& Journal::change_record() {
  record_changed_ = true;
  return record_;
}

void Journal::note_changed(Seat& seat) {
  if (seat.changed_shares.none() && seat.runs->unwritten.empty()) changed_seats_.push_back(&seat);
}

void Journal::save_share(Seat& seat, int variant) {
  note_changed(seat);
  seat.changed_shares.set(variant);
}

void Journal::save_in_batch(OpenRun& run, Seat& seat) {
  note_changed(seat);
  seat.runs.change().unwritten.push_back({run.number, run.variant, run.round});
  run.batch = seat.runs->unwritten[0].number;
  ++batch_sizes_[run.batch];
}

void Journal::save(OpenRun& run) {
  if (run.batch != 0) unsave(run);
  changes_.open_runs[{record_.id, run.number}] = run;
}

void Journal::unsave(OpenRun& run) {
  if (run.batch == 0) return changes_.open_runs[{record_.id, run.number}].reset();
  const auto batch = batch_sizes_.find(std::exchange(run.batch, 0));
  if (--batch->second > 0) return;
  changes_.batches[{record_.id, batch->first}].reset();
  batch_sizes_.erase(batch);
}

void Journal::save_settled(OpenRun& run, RunResult&& result, int serial, Now now) {
  changes_.runs.push_back({.grind = record_.id,
                           .number = run.number,
                           .variant = spec_.is_control(run.variant) ? stored_control : run.variant,
                           .round = run.round,
                           .seed = spec_.seed_for(run.round),
                           .machine = run.agent.empty() ? std::nullopt : std::optional(run.machine),
                           .attempts = run.attempts,
                           .serial = serial,
                           .ended_at = now.wall,
                           .result = std::move(result),
                           .value = run.value});
  unsave(run);
}

void Journal::save_attempt(const OpenRun& run, AttemptKind kind, RunResult&& result, Now now) {
  changes_.attempts.push_back({{record_.key, run.number, run.serial}, kind, run.machine, now.wall, std::move(result)});
}

void Journal::warn(const std::string& topic, std::string text) {
  changes_.warnings[{record_.id, topic}] = std::move(text);
}

void Journal::finish_commit(std::optional<RunNumber> first_open) {
  for (Seat* seat : std::exchange(changed_seats_, {})) {
    const Agent& agent = *seat->agent;
    for (int variant = 0; variant < variants(); ++variant) {
      if (seat->changed_shares[variant]) changes_.shares[{record_.id, agent.id, variant}] = seat->shares[variant];
    }
    seat->changed_shares.reset();
    if (seat->runs->unwritten.empty()) continue;
    const RunNumber first = seat->runs->unwritten[0].number;
    changes_.batches[{record_.id, first}] = {agent.id, agent.machine_id,
                                             std::exchange(seat->runs.change().unwritten, {})};
  }
  if (record_.first_open != first_open) change_record().first_open = first_open;
  if (std::exchange(record_changed_, false)) changes_.grinds[record_.id] = record_;
}

}  // namespace grinder
