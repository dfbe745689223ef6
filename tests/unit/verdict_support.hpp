#pragma once

#include <string>
#include <string_view>

#include "agent/verdict/judge.hpp"

namespace grinder::test {

// A run that printed `log` and ended with `status`: an exit code, or minus a signal. It refers to `log`.
inline Evidence run_of(int status, std::string_view log, const OutputPatterns& patterns = OutputPatterns({}, {})) {
  Evidence evidence{.log = log};
  if (status < 0) {
    evidence.signal = -status;
  } else {
    evidence.exit_code = status;
  }
  OutputScanner scanner(patterns);
  scanner.add(log);
  evidence.output = scanner.finish();
  return evidence;
}

inline Judgement judge_with_report(int status, std::string_view log, std::string_view report) {
  Evidence evidence = run_of(status, log);
  evidence.reports.push_back({"report", read_report(report), true});
  return judge(evidence);
}

}  // namespace grinder::test
