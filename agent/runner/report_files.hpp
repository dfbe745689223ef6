#pragma once

#include <string>
#include <vector>

#include "agent/process/execution.hpp"
#include "agent/runner/globs.hpp"
#include "agent/runner/launch_plan.hpp"
#include "agent/verdict/judge.hpp"

namespace grinder {

// Finds the reports that one run wrote, and no others. Make it just before the run starts.
class ReportFiles {
 public:
  // Waits while any other run on this machine could be writing to the same paths.
  ReportFiles(const Spec& spec, const Variant& variant, const RunPlace& place, std::string directory,
              const std::string& scratch, const Interrupt& interrupt);

  // Takes stdout, if that is a report.
  OutputSink stdout_sink();

  void read_into(Evidence& evidence, bool out_has_files) const;

 private:
  struct Pattern {
    std::string as_given;
    std::string expanded;
  };

  std::string directory_;
  std::string out_;
  std::vector<Pattern> patterns_;
  std::vector<Fd> locks_;
  FileSnapshot before_;
  Fd stdout_copy_;
  std::string stdout_problem_;
};

}  // namespace grinder
