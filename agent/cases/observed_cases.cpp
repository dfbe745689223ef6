#include "agent/cases/observed_cases.hpp"

#include "schema/model/judgement.hpp"
#include "schema/reports/formats.hpp"

namespace grinder {
namespace {

constexpr size_t max_case_records = 4 * max_cases_per_run;
constexpr size_t full_details_bytes = 64 << 20;
constexpr size_t short_detail_bytes = 500;
constexpr size_t case_output_end_bytes = 32 << 10;

}  // namespace

size_t ObservedCases::start(std::string_view suite, std::string_view name, std::string_view id) {
  if (records.size() == max_case_records) {
    is_cut = true;
    records.pop_back();
  }
  records.push_back({case_name(suite), case_name(name), std::string(id.substr(0, 4 * max_case_name_bytes))});
  return records.size() - 1;
}

void ObservedCases::end(size_t record, CaseResult result, std::string_view detail) {
  CaseRecord& test = records.at(record);
  test.result = result;
  test.is_unfinished = false;
  if (has_failed_a_try(result)) explain(record, detail);
}

void ObservedCases::explain(size_t record, std::string_view detail) {
  std::string& kept = records.at(record).detail;
  kept = case_detail(detail_bytes_ < full_details_bytes ? detail : detail.substr(0, short_detail_bytes));
  detail_bytes_ += kept.size();
}

void ObservedCases::leave_unfinished(size_t record, std::string_view output) {
  records.at(record).has_own_output = true;
  explain(record, output);
}

void ObservedCases::forget(size_t record) {
  records.at(record).name.clear();
}

void ObservedCases::tidy() {
  std::erase_if(records, [](const CaseRecord& record) { return record.name.empty(); });
}

void CaseOutput::add_line(std::string_view line) {
  text_.append(line).push_back('\n');
  if (text_.size() > 4 * case_output_end_bytes)
    text_.erase(case_output_end_bytes, text_.size() - 2 * case_output_end_bytes);
}

}  // namespace grinder
