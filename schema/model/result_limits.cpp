#include "schema/model/result_limits.hpp"

#include "schema/base/error.hpp"
#include "schema/model/messages.hpp"

namespace grinder {
namespace {

// Most results are such, and checking them would be a good part of the agent's work.
bool is_plain_pass(const RunResult& result) {
  const Judgement& judgement = result.judgement;
  return judgement.outcome == Outcome::pass && !judgement.tests && judgement.warnings.empty() && !result.profile &&
         !result.setup && result.packed_log.empty();
}

// Why the coordinator would refuse it, or "".
std::string objection_to(const RunResult& result) {
  try {
    const std::string text = encode(result);
    // It shares a message with others.
    if (text.size() > max_message_bytes / 2) return "it is larger than 32 MiB";
    parse_result(Field(Json::parse(text)));
    return "";
  } catch (const BadInput& error) {
    return error.what();
  }
}

}  // namespace

void make_acceptable(RunResult& result) {
  if (is_plain_pass(result)) return;
  Judgement& judgement = result.judgement;
  judgement.warnings = distinct_warnings(std::move(judgement.warnings));
  const std::string objection = objection_to(result);
  if (objection.empty()) return;
  judgement.cases.clear();
  judgement.tests.reset();
  judgement.warnings = {
      shortened(printable("a run's cases, profile and files were left out, since its result could not be sent whole: " +
                          objection),
                max_reason_bytes)};
  result.profile.reset();
  result.files_blob.clear();
  result.launch.clear();
  if (!objection_to(result).empty()) result = result_of(Outcome::error, "its result could not be sent: " + objection);
}

}  // namespace grinder
