#pragma once

#include <list>
#include <map>
#include <memory>

#include "coordinator/scheduling/records.hpp"
#include "coordinator/store/sqlite.hpp"
#include "schema/model/case_sheet.hpp"

// A case's counts in a grind are those of the lists in case_list_rollups, as if every case that ran had passed, plus
// its rows in case_rollups, which hold the differences. Earlier releases wrote only the rows.
namespace grinder {

// The lists that were used last, unpacked. One thread uses it.
class CaseLists {
 public:
  std::shared_ptr<const CaseList> get(Database& database, int64_t id);

 private:
  std::list<std::pair<int64_t, std::shared_ptr<const CaseList>>> recent_;
};

void write_cases(Database& database, CaseLists& lists, const FinishedRuns& runs);

// The next four columns: passed, failed, skipped and retried.
CaseCounts read_case_counts(Query& row);

// Whether the case was there at all, if only to be skipped.
inline bool has_appeared(const CaseCounts& counts) {
  return counts.passed + counts.failed + counts.skipped > 0;
}

// The bytes of a list or an order.
std::string read_case_text(Database& database, int64_t id);

}  // namespace grinder
