#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "schema/model/judgement.hpp"

// A run's test cases in a form that is quick to store. Most runs of a suite have the same cases, so the list of them is
// stored once, and each run adds only what failed.
namespace grinder {

// Compressed bytes, with a number that is derived from them.
struct PackedText {
  int64_t id = 0;
  std::string bytes;
};

struct CaseSheet {
  PackedText list;                   // The cases by name, with how often each ran and was skipped.
  PackedText order;                  // Their places in the list, in the order in which they ran.
  std::vector<CaseCounts> troubled;  // Those that failed or were retried.
  std::vector<uint32_t> troubled_places;
};

// It may take 20 ms, so the thread that stores results should not be the one to call it.
CaseSheet sheet_of(std::vector<CaseCounts> cases);

// A sheet's list, unpacked.
class CaseList {
 public:
  struct Entry {
    std::string_view name;
    int64_t ran = 0;
    int64_t skipped = 0;
  };

  explicit CaseList(std::string_view packed);
  CaseList(const CaseList&) = delete;
  CaseList& operator=(const CaseList&) = delete;

  const std::vector<Entry>& entries() const { return entries_; }
  // Null if it has no such case.
  const Entry* find(std::string_view name) const;
  size_t bytes() const { return text_.size() + entries_.size() * sizeof(Entry); }

  // What must be added to `base` to make this list.
  std::vector<Entry> less(const CaseList& base) const;

 private:
  std::string text_;
  std::vector<Entry> entries_;  // They point into the text.
};

PackedText pack_places(const std::vector<uint32_t>& places);
std::vector<uint32_t> unpack_places(std::string_view packed);

}  // namespace grinder
