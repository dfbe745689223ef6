// What a ledger asks to have stored. An open run is stored in a batch or in a row of its own, which overrides a batch.
#include <utility>

#include "coordinator/scheduling/ledger.hpp"

namespace grinder {

void Ledger::note_changed(Seat& seat) {
  if (seat.changed_shares.none() && seat.new_runs.empty()) changed_seats_.push_back(&seat);
}

void Ledger::save_share(Seat& seat, int variant) {
  note_changed(seat);
  seat.changed_shares.set(variant);
}

void Ledger::save_in_batch(OpenRun& run, Seat& seat) {
  note_changed(seat);
  seat.new_runs.push_back({run.number, run.variant, run.round});
  run.batch = seat.new_runs[0].number;
  ++batch_sizes_[run.batch];
}

void Ledger::save(OpenRun& run) {
  if (run.batch != 0) unsave(run);
  changes_.open_runs[{record_.id, run.number}] = run;
}

void Ledger::unsave(OpenRun& run) {
  if (run.batch == 0) return changes_.open_runs[{record_.id, run.number}].reset();
  const auto batch = batch_sizes_.find(std::exchange(run.batch, 0));
  if (--batch->second > 0) return;
  changes_.batches[{record_.id, batch->first}].reset();
  batch_sizes_.erase(batch);
}

void Ledger::warn(const std::string& topic, std::string text) {
  changes_.warnings[{record_.id, topic}] = std::move(text);
}

void Ledger::write_changes() {
  for (Seat* seat : std::exchange(changed_seats_, {})) {
    const Agent& agent = *seat->agent;
    for (int variant = 0; variant < variants(); ++variant) {
      if (seat->changed_shares[variant]) changes_.shares[{record_.id, agent.id, variant}] = seat->shares[variant];
    }
    seat->changed_shares.reset();
    if (seat->new_runs.empty()) continue;
    const RunNumber first = seat->new_runs[0].number;
    changes_.batches[{record_.id, first}] = {agent.id, agent.machine_id, std::exchange(seat->new_runs, {})};
  }
  const auto first_open = open_.empty() ? std::nullopt : std::optional(open_.begin()->first);
  if (std::exchange(record_.first_open, first_open) != first_open) save();
  if (std::exchange(record_changed_, false)) changes_.grinds[record_.id] = record_;
}

}  // namespace grinder
