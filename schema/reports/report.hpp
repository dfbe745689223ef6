#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace grinder {

inline constexpr size_t max_report_bytes = 256 << 20;

enum class CaseResult : uint8_t { passed, retried, failed, skipped };  // `retried` passed, but not at first.

inline bool has_failed_a_try(CaseResult result) {
  return result == CaseResult::failed || result == CaseResult::retried;
}

struct TestCase {
  std::string suite;  // Its class, or else the suite around it. TAP has neither.
  std::string name;   // A TAP test may have none.
  CaseResult result = CaseResult::passed;
  std::string detail;  // Of a failure, even a retried one: its message, stack and output.
  size_t left_out_before = 0;
};

enum class Flaw : uint8_t {
  none,
  blank,         // An empty file.
  not_a_report,  // Neither JUnit XML nor TAP.
  unreadable,    // A report whose writer finished, but whose content is unknown from some point on.
  failing,       // Shows a failure outside any case: cut short, bailed out, off its plan, or an error in a suite.
};

// What lies within the points of node:test's TAP, where a point may be a whole suite.
struct Subtests {
  std::vector<TestCase> cases;
  std::string failed_parent;  // A suite or a test that failed by itself, and not through its subtests.
};

// Names are valid UTF-8 on one line. With a flaw, `cases` holds those that could still be read.
struct Report {
  std::vector<TestCase> cases;
  Flaw flaw = Flaw::none;
  std::string problem;  // The flaw in words that follow the file's name: "is cut short".
  std::string detail;   // Of a failure outside any case.
  // A case takes far more memory than its line of a report. Past 200,000, most are only counted, here by result.
  std::array<size_t, 4> left_out{};
  bool is_cut_short = false;  // Its XML just ends. TAP cannot tell that from tests that broke off.
  std::optional<Subtests> subtests;

  // What a user means by its cases. A run's verdict and its counts go by `cases`.
  const std::vector<TestCase>& finest_cases() const { return subtests ? subtests->cases : cases; }
  // False if it is left out.
  bool add(TestCase test);
  size_t cases_left_out() const;
};

// JUnit XML or TAP, told apart by content. Never throws.
Report read_report(std::string_view bytes);

// "Suite.name"; a case without a name goes by its position in the report.
std::string qualified_name(const Report& report, const TestCase& test);
std::string qualified_name(const std::string& suite, const std::string& name);

}  // namespace grinder
