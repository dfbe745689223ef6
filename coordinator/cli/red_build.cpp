#include "coordinator/cli/red_build.hpp"

#include <fmt/core.h>

#include <set>

#include "coordinator/targets/target.hpp"
#include "schema/base/error.hpp"
#include "schema/reports/report.hpp"
#include "schema/reports/tkg_tap.hpp"

namespace grinder {
namespace {

// A custom target runs what it is told to, so each test that failed in it gets a grind. Any other target stays whole,
// since its variation's flags may be what the failure needs.
std::vector<FailedTest> in_tkg_target(FailedTest target, const TkgTap& tap, const Json& given) {
  for (const auto& [name, value] : {std::pair("JDK_VERSION", tap.jdk_version), {"JDK_IMPL", tap.jdk_impl}}) {
    if (!value.empty() && given[name].text().empty()) target.parameters[name] = value;
  }
  if (target.name.find("custom") == std::string::npos || !given["CUSTOM_TARGET"].text().empty()) return {target};
  const Strings tests = tap.failed_tests.contains(target.name) ? tap.failed_tests.at(target.name)
                        : tap.custom_tests.empty()             ? Strings()
                                                               : Strings{join(tap.custom_tests, " ")};
  if (tests.empty())
    throw BadInput("--from-report",
                   fmt::format("it does not say which tests {} ran; add -p CUSTOM_TARGET=...", target.name));
  std::vector<FailedTest> each;
  for (const std::string& test : tests) {
    each.push_back({target.name + " " + test, target.parameters});
    each.back().parameters["CUSTOM_TARGET"] = test;
  }
  return each;
}

// jtreg's own report names a test by its path, and says nothing of the target.
FailedTest in_jtreg_report(FailedTest failed, const TestCase& test, const Json& given) {
  failed.parameters["TARGET"] = given["TARGET"].text().empty() ? "jdk_custom" : given["TARGET"].text();
  failed.parameters["CUSTOM_TARGET"] = failed.name = test.suite;
  return failed;
}

}  // namespace

RedBuild read_red_build(std::string_view bytes, const std::string& file_name, const Json& target,
                        const std::string& key, const Json& given, bool judges_by_case) {
  const Report report = read_report(bytes);
  const bool runs_tkg = key == "TARGET" && !target["parameters"]["CUSTOM_TARGET"].is_null();
  const std::optional<TkgTap> tap = runs_tkg ? read_tkg_tap(bytes) : std::nullopt;
  RedBuild build;
  std::set<std::string> seen;
  for (const TestCase& test : judges_by_case ? report.finest_cases() : report.cases) {
    // A case that passed only on a retry is the flakiest kind.
    if (test.result != CaseResult::failed && test.result != CaseResult::retried) continue;
    const std::string name = qualified_name(report, test);
    const FailedTest failed{name, parameters_of_case(name, test.suite, test.name, key)};
    if (!seen.insert(failed.name).second) continue;
    const bool is_jtreg = runs_tkg && (test.suite.find(".java") != std::string::npos || test.suite.ends_with(".sh"));
    for (FailedTest& one : tap        ? in_tkg_target(failed, *tap, given)
                           : is_jtreg ? std::vector{in_jtreg_report(failed, test, given)}
                                      : std::vector{failed})
      build.tests.push_back(std::move(one));
  }
  if (report.left_out.at(static_cast<size_t>(CaseResult::failed)) > 0)
    build.warnings.push_back(file_name + " has so many cases that some of its last failures are left out");
  if (report.flaw == Flaw::none) return build;
  // Starting nothing would exit 0, and say that all is well.
  if (build.tests.empty())
    throw BadInput("--from-report", file_name + " " + report.problem + ", and names no case that failed");
  build.warnings.push_back(file_name + " " + report.problem + ", so more cases may have failed");
  return build;
}

}  // namespace grinder
