#include "schema/reports/report.hpp"

#include <new>
#include <numeric>

#include "schema/base/text.hpp"
#include "schema/model/judgement.hpp"
#include "schema/reports/formats.hpp"

namespace grinder {
namespace {

Report flawed(Flaw flaw, const char* problem) {
  return {.flaw = flaw, .problem = problem};
}

// Either format may quote the other, so the first character decides. Byte order marks and the zeros of UTF-16 are
// not characters.
bool starts_with_tag(std::string_view bytes) {
  using namespace std::string_view_literals;
  const size_t first = bytes.find_first_not_of(" \t\r\n\xef\xbb\xbf\xfe\xff\0"sv);
  return first != std::string_view::npos && bytes[first] == '<';
}

std::optional<Report> read_either(std::string_view bytes) {
  if (!starts_with_tag(bytes)) {
    if (auto tap = read_tap(bytes)) return tap;
  }
  return read_junit(bytes);
}

}  // namespace

bool Report::add(TestCase test) {
  if (cases.size() >= most_kept_cases + (has_failed_a_try(test.result) ? max_failed_names : 0)) {
    ++left_out.at(static_cast<size_t>(test.result));
    return false;
  }
  test.left_out_before = cases_left_out();
  cases.push_back(std::move(test));
  return true;
}

size_t Report::cases_left_out() const {
  return std::reduce(left_out.begin(), left_out.end());
}

std::string case_name(std::string_view bytes) {
  return shortened(printable(bytes.substr(0, 2 * max_case_name_bytes)), max_case_name_bytes);
}

std::string case_detail(std::string_view bytes) {
  // Java names the failing line first, and Python last.
  constexpr size_t each_end = 16 << 10;
  if (bytes.size() <= 2 * each_end) return std::string(bytes);
  return std::string(bytes.substr(0, each_end)) + "\n" + std::string(bytes.substr(bytes.size() - each_end));
}

Report read_report(std::string_view bytes) {
  if (bytes.size() > max_report_bytes) return flawed(Flaw::unreadable, "is larger than 256 MiB");
  if (trimmed(without_bom(bytes)).empty()) return flawed(Flaw::blank, "is empty");
  try {
    if (auto report = read_either(bytes)) return std::move(*report);
    return flawed(Flaw::not_a_report, "is neither JUnit XML nor TAP");
  } catch (const std::bad_alloc&) {
    return flawed(Flaw::unreadable, "does not fit in memory");
  }
}

}  // namespace grinder
