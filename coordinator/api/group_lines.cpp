#include "coordinator/api/group_lines.hpp"

#include "schema/base/log.hpp"
#include "schema/reports/log_lines.hpp"

namespace grinder {

void GroupLines::add_to(GrindFacts& grind, Reader& reader) {
  try {
    for (FailureGroup& group : grind.groups) group.lines = lines_of(grind.record.id, group, reader);
  } catch (const std::runtime_error& error) {
    // The counts are worth having without them.
    log::warn(error.what());
  }
}

Strings GroupLines::lines_of(GrindId grind, const FailureGroup& group, Reader& reader) {
  std::vector<RunRow> failures = reader.runs(grind, {.limit = 3, .signature = group.signature});
  std::erase_if(failures, [](const RunRow& run) { return !run.log.size; });
  if (failures.empty()) return {};
  const std::vector<RunRow> passes = reader.passes_with_logs(grind, failures[0], 6);
  if (passes.empty()) return {};

  std::vector<int64_t> key = {grind};
  for (const RunRow& run : failures) key.push_back(run.run);
  for (const RunRow& run : passes) key.push_back(run.run);
  std::unique_lock lock(mutex_);
  if (known_.contains(key)) return known_.at(key);
  lock.unlock();

  const auto logs_of = [&](const std::vector<RunRow>& runs) {
    Strings logs;
    for (const RunRow& run : runs) logs.emplace_back(test_output_in(reader.log(grind, run.log)));
    return logs;
  };
  Strings lines = distinctive_lines(logs_of(failures), logs_of(passes), 10);
  lock.lock();
  if (known_.size() >= 2000) known_.clear();
  return known_[key] = std::move(lines);
}

}  // namespace grinder
