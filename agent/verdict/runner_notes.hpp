#pragma once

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

  bool tests_ran() const { return ran_ || failed_ || (go_package_passed_ && !go_test_skipped_); }
  bool tests_failed() const { return failed_; }
  // The runner that started its tests and never summed them up, or "".
  std::string_view unfinished() const { return unfinished_; }
  // Why no test ran, if some runner said so and exits with `status` for that; otherwise "".
  std::string why_nothing_ran(int status) const { return explanation(nothing_ran_, status); }
  std::string why_not_started(int status) const { return explanation(not_started_, status); }

  bool operator==(const RunnerNotes&) const = default;

 private:
  using ByStatus = std::map<int, std::string>;

  std::string explanation(const ByStatus& reasons, int status) const;

  ByStatus nothing_ran_;
  ByStatus not_started_;
  std::string_view unfinished_;
  std::optional<int> status_under_make_;
  bool ran_ = false;
  bool failed_ = false;
  bool go_package_passed_ = false;
  bool go_test_skipped_ = false;
  bool target_selected_nothing_ = false;
};

}  // namespace grinder
