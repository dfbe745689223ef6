#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "agent/cases/driver.hpp"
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

// What the spec asks about a run's test cases.
struct CaseQuestion {
  std::string name;          // The run is judged by this case alone, unless it is empty.
  Strings selected;          // Exactly these were to run, in this order. Empty if all were.
  bool is_shuffled = false;  // They were to be.
  Entailed entailed = Entailed::nothing;
  bool start_may_not_show = false;  // The runner says nothing of a case during which it ends.
  bool only_listed = false;         // The run was to find out how to select them.
  std::string problem;              // Why they cannot be selected.
  bool is_missing = false;          // That is because there is no such case.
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
  ObservedCases cases;   // They have no part in the judgement of a whole run.
  CaseQuestion question;
};

// docs/outcomes.md gives the rules.
Judgement judge(const Evidence& evidence);

// The outcome and the reason of a run that a signal or a limit ended.
std::optional<Judgement> how_it_was_killed(const Evidence& evidence);

}  // namespace grinder
