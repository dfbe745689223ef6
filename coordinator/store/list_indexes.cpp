#include "coordinator/store/list_indexes.hpp"

#include <algorithm>

namespace grinder {

CaseCounts ListIndexes::find(int64_t list, std::string_view name,
                             const std::function<std::shared_ptr<const CaseList>()>& load) {
  constexpr std::hash<std::string_view> hash_of;
  const auto is_before = [](const Entry& a, const Entry& b) { return a.hash < b.hash; };
  std::shared_ptr<const Index> index = kept(list);
  if (!index) {
    const auto cases = load();
    Index made;
    made.reserve(cases->entries().size());
    for (const CaseList::Entry& entry : cases->entries())
      made.push_back({hash_of(entry.name), static_cast<int32_t>(entry.ran), static_cast<int32_t>(entry.skipped)});
    std::sort(made.begin(), made.end(), is_before);
    index = std::make_shared<const Index>(std::move(made));
    keep(list, index);
  }
  const Entry wanted{hash_of(name)};
  const auto found = std::lower_bound(index->begin(), index->end(), wanted, is_before);
  if (found == index->end() || found->hash != wanted.hash) return {};
  return {.passed = found->ran, .skipped = found->skipped};
}

std::shared_ptr<const ListIndexes::Index> ListIndexes::kept(int64_t list) {
  const std::lock_guard lock(mutex_);
  const auto found = indexes_.find(list);
  return found == indexes_.end() ? nullptr : found->second;
}

// Ids are hashes, so a neighbour is a random one. Dropping the oldest would miss every time that too many are read in
// turn.
void ListIndexes::keep(int64_t list, const std::shared_ptr<const Index>& index) {
  constexpr size_t most_entries = (32 << 20) / sizeof(Entry);
  constexpr size_t overhead = 8;
  const std::lock_guard lock(mutex_);
  while (!indexes_.empty() && entries_ + index->size() > most_entries) {
    auto neighbour = indexes_.upper_bound(list);
    if (neighbour == indexes_.end()) neighbour = indexes_.begin();
    entries_ -= neighbour->second->size() + overhead;
    indexes_.erase(neighbour);
  }
  if (indexes_.emplace(list, index).second) entries_ += index->size() + overhead;
}

}  // namespace grinder
