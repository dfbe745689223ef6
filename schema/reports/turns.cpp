#include "schema/reports/turns.hpp"

#include "schema/reports/pattern.hpp"

namespace grinder {

Strings shared_reports(const Spec& spec, const Variant& variant) {
  static const Pattern of_its_own{R"(\{\{(?:out|tmp|run|slot|port)\}\})"};
  Strings shared = spec.reports;
  std::erase_if(shared, [&](const std::string& path) {
    return path == "-" || of_its_own.found_in(path) || (!path.starts_with('/') && !variant.workspace.shared);
  });
  return shared;
}

bool shares_result_files(const Spec& spec, const Variant& variant, RunnerKind runner) {
  static const Pattern own_directory{R"(\{\{(?:tmp|out|run|slot)\}\}|TMPDIR|GRINDER_(?:OUT|RUN|SLOT))"};
  if (!spec.reports.empty() || !variant.workspace.shared) return false;
  if (runner == RunnerKind::jtreg) return !own_directory.found_in(join(spec.command, " "));
  return runner == RunnerKind::maven || runner == RunnerKind::gradle;
}

bool runs_take_turns(const Spec& spec, const Variant& variant) {
  const std::vector<RunnerCall> calls = find_runner_calls(spec.command).calls;
  return !shared_reports(spec, variant).empty() ||
         (calls.size() == 1 && shares_result_files(spec, variant, calls[0].kind));
}

}  // namespace grinder
