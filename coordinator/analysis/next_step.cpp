#include "coordinator/analysis/next_step.hpp"

namespace grinder {

Json request_for(const RerunStep& step) {
  Json request = Json::object();
  Json stop;
  if (step.until_decided) stop.set("decided", true);
  if (step.until_failures) stop.set("failures", step.until_failures);
  if (step.on) request.set("on", step.on);
  if (step.each) request.set("spread", "each");
  if (step.where_failed) request.set("where_failed", true);
  if (!stop.is_null()) request.set("stop", stop);
  if (step.runs) request.set("runs", step.runs);
  if (step.parallel) request.set("parallel", step.parallel);
  if (step.same_build) request.set("same_build", true);
  if (!step.test_case.empty()) request.set("case", step.test_case);
  if (step.alone) request.set("alone", true);
  if (!step.preceded_by.empty()) request.set("preceded_by", step.preceded_by);
  return request;
}

}  // namespace grinder
