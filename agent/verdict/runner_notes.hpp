#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "schema/reports/pattern.hpp"

namespace grinder {

// What known test runners said about themselves, anywhere in a run's output.
class RunnerNotes {
 public:
  // Matches every line that `read` has a use for.
  static const Pattern& telling_lines();
  void read(std::string_view line);

  bool tests_failed() const { return failed_; }
  // Single test cases were seen to run.
  bool cases_ran() const { return failed_ || cases_passed_; }
  // Something ran, though a report may know that it skipped all its cases.
  bool anything_ran() const { return cases_ran() || something_passed_ || go_package_ == GoPackage::some_passed; }
  // go test printed the result of an earlier run.
  bool replayed() const { return replayed_; }
  // The runner that started its tests and never summed them up, or "".
  std::string_view unfinished() const { return unfinished_; }
  // Why no test ran, if some runner said so and exits with `status` for that; otherwise "".
  std::string why_nothing_ran(int status) const { return explanation(nothing_ran_, status); }
  std::string why_not_started(int status) const { return explanation(not_started_, status); }

  bool operator==(const RunnerNotes&) const = default;

 private:
  using ByStatus = std::map<int, std::string>;
  enum class GoPackage : uint8_t { quiet, all_skipped, some_passed };

  std::string explanation(const ByStatus& reasons, int status) const;

  ByStatus nothing_ran_;
  ByStatus not_started_;
  std::string_view unfinished_;
  std::optional<int> status_under_make_;
  std::string_view program_ran_nothing_;     // The runner inside ctest's or TKG's current test, if it said so.
  GoPackage go_package_ = GoPackage::quiet;  // Since the last package's summary.
  bool failed_ = false;
  bool cases_passed_ = false;
  bool something_passed_ = false;
  bool replayed_ = false;
};

}  // namespace grinder
