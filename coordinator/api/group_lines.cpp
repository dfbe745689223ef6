#include "coordinator/api/group_lines.hpp"

#include <algorithm>

#include "schema/base/log.hpp"
#include "schema/reports/log_comparer.hpp"

namespace grinder {
namespace {

std::vector<RunNumber> numbers_of(std::initializer_list<const std::vector<RunRow>*> lists) {
  std::vector<RunNumber> numbers;
  for (const std::vector<RunRow>* runs : lists) {
    for (const RunRow& run : *runs) numbers.push_back(run.run);
  }
  return numbers;
}

// Reads the logs of one grind. Its groups mostly share their passing runs.
class GroupComparer {
 public:
  GroupComparer(GrindId grind, Reader& reader) : grind_(grind), reader_(reader) {}

  Strings lines_of(const std::vector<RunRow>& failures, const std::vector<RunRow>& passes) {
    const auto [usual, is_new] = usual_.try_emplace(numbers_of({&passes}));
    if (is_new) usual->second = comparer_.shapes_in(logs_of(passes));
    return comparer_.distinctive_lines(logs_of(failures), usual->second, 10);
  }

 private:
  Strings logs_of(const std::vector<RunRow>& runs) {
    Strings logs;
    for (const RunRow& run : runs) {
      std::string& log = logs.emplace_back(reader_.log(grind_, run.log));
      log.resize(test_output_in(log).size());
    }
    return logs;
  }

  GrindId grind_;
  Reader& reader_;
  LogComparer comparer_;
  std::map<std::vector<RunNumber>, LogComparer::Shapes> usual_;
};

}  // namespace

std::shared_ptr<GroupLines::OfGrind> GroupLines::known_of(GrindId grind) {
  constexpr size_t most_grinds = 200;
  const std::lock_guard lock(mutex_);
  if (grinds_.size() >= most_grinds && !grinds_.contains(grind)) {
    const auto is_older = [](const auto& a, const auto& b) { return a.second->last_use < b.second->last_use; };
    grinds_.erase(std::min_element(grinds_.begin(), grinds_.end(), is_older));
  }
  std::shared_ptr<OfGrind>& known = grinds_[grind];
  if (!known) known = std::make_shared<OfGrind>();
  known->last_use = ++uses_;
  return known;
}

void GroupLines::add_to(GrindFacts& grind, Reader& reader) {
  if (grind.groups.empty()) return;
  const GrindId id = grind.record.id;
  const std::shared_ptr<OfGrind> known = known_of(id);
  const std::lock_guard lock(known->mutex);
  GroupComparer comparer(id, reader);
  std::map<std::vector<RunNumber>, Strings> current;
  try {
    for (FailureGroup& group : grind.groups) {
      std::vector<RunRow> failures = reader.runs(id, {.limit = 3, .signature = group.signature});
      std::erase_if(failures, [](const RunRow& run) { return !run.log.size; });
      const auto passes = failures.empty() ? std::vector<RunRow>() : reader.passes_with_logs(id, failures[0], 6);
      if (passes.empty()) continue;
      const std::vector<RunNumber> key = numbers_of({&failures, &passes});
      group.lines = current[key] =
          known->by_runs.contains(key) ? known->by_runs.at(key) : comparer.lines_of(failures, passes);
    }
  } catch (const std::runtime_error& error) {
    // The counts are worth having without them.
    log::warn(error.what());
    grind.warnings.push_back(
        std::string("some of its logs cannot be read, so groups may lack the lines that set them apart: ") +
        error.what());
  }
  known->by_runs = std::move(current);
}

}  // namespace grinder
