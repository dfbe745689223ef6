#pragma once

#include <map>
#include <string>
#include <vector>

#include "schema/base/field.hpp"
#include "schema/model/case_sheet.hpp"

// From the reports of a CI job to what is stored of them.
namespace grinder {

inline constexpr int64_t max_build_request_bytes = 64 << 20;
inline constexpr size_t max_reports_per_request = 20'000;
inline constexpr size_t max_cases_per_request = 100'000;
inline constexpr size_t digest_bytes = 6;

struct SentReport {
  std::string name;  // For messages.
  std::string bytes;
};

// Each item has a "name", and its "text" or that as "zstd", in base64. Throws BadInput.
std::vector<SentReport> parse_sent_reports(const Field& list);
Json to_json(const SentReport& report);

// One for each. Two files of a request that have the same content get different ones, since both ran.
Strings digests_of(const std::vector<SentReport>& reports);

struct FailureText {
  std::string message;  // One line.
  std::string packed;   // The whole, compressed. Empty if there was none, or no room for it.
};

struct BuildResults {
  CaseSheet sheet;
  CaseCounts counts;
  std::map<std::string, FailureText> failures;  // By case.
  Strings problems;                             // Why cases may be missing: "a.tap bailed out".
};

// A report that says that its tests broke off is a result. One that cannot be read to its end is refused with BadInput,
// as are reports without any case, unless `is_partial` asks for whatever there is.
BuildResults read_results(const std::vector<SentReport>& reports, bool is_partial);

std::string unpack_failure_text(std::string_view packed);

}  // namespace grinder
