#include "schema/reports/tkg_tap.hpp"

#include <set>

#include "schema/reports/log_lines.hpp"
#include "schema/reports/pattern.hpp"

namespace grinder {
namespace {

void read_jdk(std::string_view header, TkgTap& tap) {
  static const Pattern version{R"(DETECTED_JAVA_VERSION=.*version "(?:1\.)?(\d+))"};
  static const Pattern openj9{"^# Eclipse OpenJ9 VM"};
  static const Pattern ibm{"^# IBM J9 VM"};
  const Match found = version.first_in(header);
  if (!found) return;
  tap.jdk_version = found.text(1);
  tap.jdk_impl = openj9.found_in(header) ? "openj9" : ibm.found_in(header) ? "ibm" : "hotspot";
}

}  // namespace

std::optional<TkgTap> read_tkg_tap(std::string_view bytes) {
  static const Pattern summary{"^# (?:TEST TARGETS )?RESULTS.SUMMARY: "};
  static const Pattern custom{"^# CUSTOM_TARGET: (.*)"};
  static const Pattern point{R"(\A(not )?ok \d+ - (\S+))"};
  static const Pattern test{R"(\A\s+TEST: (\S+)\s*\z)"};
  const std::string text = plain_text(without_bom(bytes));
  const Match end_of_header = summary.first_in(text);
  if (!end_of_header) return std::nullopt;
  TkgTap tap;
  read_jdk(end_of_header.before, tap);
  for (const std::string_view word : split(custom.first_in(end_of_header.before)[1], ' ')) {
    if (!word.empty()) tap.custom_tests.emplace_back(word);
  }
  std::string failed_target;
  std::set<std::string> seen;  // With TKG_ITERATIONS a test is listed for each pass in which it failed.
  for (std::string_view rest = end_of_header.after; !rest.empty();) {
    const std::string_view line = take_line(rest);
    if (const Match target = point.first_in(line)) {
      failed_target = target[1].empty() ? "" : target.text(2);
      seen.clear();
    } else if (const Match named = test.first_in(line); named && !failed_target.empty()) {
      if (seen.insert(named.text(1)).second) tap.failed_tests[failed_target].push_back(named.text(1));
    }
  }
  return tap;
}

}  // namespace grinder
