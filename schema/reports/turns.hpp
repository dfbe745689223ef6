#pragma once

#include "schema/reports/runner_calls.hpp"

// A file of results does not say which run wrote it, so the runs on a machine that would write the same one take turns.
namespace grinder {

// The spec's report paths that are the same for every run.
Strings shared_reports(const Spec& spec, const Variant& variant);

// Whether the runner's own files of results are.
bool shares_result_files(const Spec& spec, const Variant& variant, RunnerKind runner);

bool runs_take_turns(const Spec& spec, const Variant& variant);

}  // namespace grinder
