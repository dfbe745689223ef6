#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "agent/verdict/output_scanner.hpp"
#include "schema/model/judgement.hpp"
#include "schema/reports/report.hpp"

namespace grinder {

enum class Limit : uint8_t { none, time, silence };

struct ReportFile {
  std::string name;
  Report report;
  bool named = false;  // From --report, not merely found in GRINDER_OUT.
};

// All that is known of one attempt.
struct Evidence {
  bool only_lists_tests = false;  // Its arguments say so, and its output cannot.
  std::optional<int> exit_code;   // Of the main process.
  std::optional<int> signal;
  Limit limit = Limit::none;  // The agent killed it for this.
  double limit_seconds = 0;
  std::string_view log;  // Both streams: the first 1 MiB and the last 4 MiB.
  OutputFindings output;
  std::string stacks;   // Of a hang, or the backtrace of a core. See hang_site.hpp.
  Strings crash_files;  // The first 64 KiB of each hs_err or javacore file.
  std::vector<ReportFile> reports;
  Strings report_problems;     // Such as "no report matches out/*.xml". With any, the attempt is not a pass.
  std::string runtime_stacks;  // Of a hang: what Go, Python or a JVM printed when it was asked for its stacks.
  bool was_spinning = false;
  bool allows_retries = false;
  Strings run_specific;  // Left out of signatures and titles: this run's paths and its agent's name.
};

// docs/outcomes.md gives the rules.
Judgement judge(const Evidence& evidence);

}  // namespace grinder
