#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>

#include "schema/model/case_sheet.hpp"

namespace grinder {

// A case's history asks every list of its project about one name. Unpacking a list takes milliseconds, so each is kept
// as hashes of its names, at a sixth of its size. Threads may share it.
class ListIndexes {
 public:
  // As if every run had passed. `load` is called for a list that is not kept.
  CaseCounts find(int64_t list, std::string_view name, const std::function<std::shared_ptr<const CaseList>()>& load);

 private:
  struct Entry {
    size_t hash = 0;
    int32_t ran = 0;
    int32_t skipped = 0;
  };
  using Index = std::vector<Entry>;

  std::shared_ptr<const Index> kept(int64_t list);
  void keep(int64_t list, const std::shared_ptr<const Index>& index);

  std::mutex mutex_;
  std::map<int64_t, std::shared_ptr<const Index>> indexes_;
  size_t entries_ = 0;
};

}  // namespace grinder
