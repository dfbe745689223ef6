#pragma once

#include <optional>
#include <vector>

#include "coordinator/scheduling/records.hpp"

// A grind that the coordinator runs in order to answer a question of its own.
namespace grinder {

// All that a hunt or a triage varies about how the test is run.
struct Conditions {
  Strings chaos;
  Strings pause_at;
  bool company = false;  // Other copies of the test run beside it.
  bool shuffle = false;
  bool alone = false;
  Strings preceded_by;
  Strings jit;
  std::string tool;

  bool is_provoked() const { return !chaos.empty() || !pause_at.empty(); }
  bool is_plain() const { return *this == Conditions(); }
  bool operator==(const Conditions&) const = default;
};

// One way to run the test, among those that a step sets side by side.
struct Setting {
  std::string name;
  Conditions conditions;
};

struct Step {
  enum class Kind : uint8_t { runs, narrow_lines, narrow_cases, bisect };

  std::string question;
  std::vector<Setting> settings;
  int64_t runs = 0;  // For each setting.
  StopRules stop;
  bool each = false;
  std::string on;  // Among the machines that its owner allows.
  std::string test_case;
  std::optional<Seconds> timeout;
  std::optional<int64_t> run_seed;
  Strings items;         // What {{items}} holds, or the lines to narrow.
  Strings judged_cases;  // If there are any, its result has just these of a suite's cases, in this order.
  bool reads_orders = false;
  bool goes_by_wording = false;  // Failures at one place are of two kinds if they say different things.
  Kind kind = Kind::runs;
  Json search;         // What a search's request adds.
  GrindId origin = 0;  // A search over cases or commits takes its failure from this grind.
};

// The spec of a step that has no origin. `width` is how many runs at once make company.
Json spec_of(const Step& step, const Json& base, int64_t width);

// The changes to its origin's spec.
Json changes_of(const Step& step);

// The variant of the step's grind that runs this setting.
std::string variant_of(const Step& step, size_t setting);

}  // namespace grinder
