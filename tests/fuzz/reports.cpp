// The input is a report file: TAP, JUnit XML or neither.
#include <algorithm>

#include "schema/model/judgement.hpp"
#include "schema/reports/report.hpp"
#include "tests/fuzz/support.hpp"

namespace grinder::fuzz {
namespace {

void check_shape(const Report& report) {
  require((report.flaw == Flaw::none) == report.problem.empty(), "a flaw, and only a flaw, is put in words");
  require(is_printable_line(report.problem, max_reason_bytes), "a problem is one printable line");
  const bool is_report = report.flaw != Flaw::blank && report.flaw != Flaw::not_a_report;
  require(is_report || report.cases.empty(), "only a report has cases");
  for (const TestCase& test : report.cases) {
    require(is_printable_line(test.suite, max_case_name_bytes), "a suite's name is one printable line");
    require(is_printable_line(test.name, max_case_name_bytes), "a case's name is one printable line");
    const bool has_failed = test.result == CaseResult::failed || test.result == CaseResult::retried;
    require(has_failed || test.detail.empty(), "only a failure, retried or not, has a detail");
  }
}

bool same_cases(const Report& a, const Report& b) {
  return std::equal(a.cases.begin(), a.cases.end(), b.cases.begin(), b.cases.end(), [](const auto& x, const auto& y) {
    return x.suite == y.suite && x.name == y.name && x.result == y.result;
  });
}

// Other encodings, and line ends that are mixed already, cannot be converted byte by byte.
bool is_unix_text(std::string_view bytes) {
  return bytes.find('\r') == std::string_view::npos && bytes.find('\0') == std::string_view::npos &&
         without_bom(bytes) == bytes && bytes.find("encoding") == std::string_view::npos && valid_utf8(bytes) == bytes;
}

void check_saved_on_windows(std::string_view bytes, const Report& report) {
  if (report.flaw == Flaw::not_a_report || !is_unix_text(bytes)) return;
  const Report saved = read_report("\xef\xbb\xbf" + with_crlf(bytes));
  require(saved.flaw == report.flaw, "a byte order mark and CRLF leave the flaw as it is");
  require(same_cases(saved, report), "a byte order mark and CRLF leave the cases as they are");
}

}  // namespace
}  // namespace grinder::fuzz

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace grinder::fuzz;
  const grinder::Report report = grinder::read_report(as_text(data, size));
  check_shape(report);
  check_saved_on_windows(as_text(data, size), report);
  return 0;
}
