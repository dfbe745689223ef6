#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "schema/model/judgement.hpp"
#include "schema/reports/report.hpp"

// The readers behind read_report. Each returns nothing if the bytes are not in its format.
namespace grinder {

inline constexpr size_t most_kept_cases = 4 * max_cases_per_run;

std::optional<Report> read_junit(std::string_view bytes);
std::optional<Report> read_tap(std::string_view bytes);

// A name and a detail as a Report holds them.
std::string case_name(std::string_view bytes);
std::string case_detail(std::string_view bytes);

}  // namespace grinder
