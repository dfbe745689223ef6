#include <fmt/core.h>

#include <algorithm>

#include "coordinator/api/api.hpp"
#include "coordinator/api/spec_review.hpp"
#include "coordinator/api/verification.hpp"
#include "schema/base/bytes.hpp"
#include "schema/base/error.hpp"
#include "schema/model/spec_fields.hpp"

namespace grinder::routes {
namespace {

// The grind that a rerun or verify starts from.
struct Origin {
  GrindFacts grind;
  std::vector<GrindFacts> investigation;
};

Origin origin_of(GrindId id, Reader& reader) {
  std::optional<GrindFacts> grind = reader.grind(id);
  if (!grind) throw HttpError(404, fmt::format("there is no grind {}", id));
  return {*grind, reader.investigation(grind->root)};
}

AgentId owner_of(const ApiCall& call) {
  const auto key = call.text_parameter("local_agent");
  return key ? private_agent_id(*key) : "";
}

Json with_submission_defaults(Json given, const ApiCall& call) {
  if (given["seed"].is_null()) given.set("seed", random_bits() % 1'000'000'000);
  const bool has_source = !given["dir"].is_null() || !given["ship"].is_null() || !given["git"].is_null() ||
                          !given["downloads"].members().empty();
  if (!has_source && call.text_parameter("local_dir")) given.set("dir", call.text_parameter("local_dir"));
  return given;
}

wire::Response start(const ApiCall& call, const Json& given, const Origin* origin) {
  Submission submission{.key = static_cast<GrindKey>(random_bits() >> 12), .owner = owner_of(call)};
  NewGrind& grind = submission.grind;
  grind.idempotency_key = call.request.header("idempotency-key");
  if (grind.idempotency_key.size() > 255) throw BadInput("Idempotency-Key", "the limit is 255 bytes");
  grind.request_hash = sha256_hex(join(call.request.path, "/") + call.body().dump());

  if (origin != nullptr && !origin->grind.record.owner.empty() && submission.owner.empty() &&
      call.body()["on"].is_null()) {
    throw Conflict(
        fmt::format("grind {0} ran in a terminal's directory and environment. Run it again there: grinder {1} {0} "
                    "--local --data DIR",
                    call.numbers[0], call.request.path.back()));
  }

  const Spec spec = parse_spec(with_submission_defaults(given, call));
  check_runnable(spec);
  std::optional<GrindId> id;
  std::vector<AgentStatus> matching;
  // Before anything is fetched: a repeat needs nothing, and a refusal should be quick.
  call.api.state.call([&](Service& service) {
    id = service.repeat_of(grind);
    if (!id) service.scheduler().check_placement(spec, submission.owner);
    matching = service.scheduler().matching(spec.placement, submission.owner);
  });
  if (id) return grind_response(call, *id, 201);

  std::vector<Machine> machines;
  machines.reserve(matching.size());
  for (const AgentStatus& agent : matching) machines.push_back(agent.machine);
  grind.spec = call.api.pinner.pin(spec, machines);
  if (grind.spec.given.dump().size() > max_spec_bytes) throw HttpError(413, "the limit for a spec is 1 MiB");
  grind.warnings = submission_warnings(grind.spec, matching);
  if (origin != nullptr) {
    const GrindFacts& old = origin->grind;
    check_build_has_changed(grind.spec, origin->investigation);
    grind.rerun_of = old.record.id;
    grind.root = old.root;
    if (grind.spec.given["same_build"].flag()) grind.build = old.build;
    grind.changes = differences(with_defaults(old.spec), with_defaults(grind.spec));
    if (auto warning = pointless_rerun_warning(origin->investigation, machines))
      grind.warnings.push_back(std::move(*warning));
  }
  call.api.state.call([&](Service& service) { id = service.submit(std::move(submission)); });
  return grind_response(call, *id, 201);
}

// The spec of a rerun, with the placement that the request asks for.
Json rerun_spec(const ApiCall& call, const GrindFacts& old, Reader& reader) {
  const Json body = call.body();
  const Field request(body);
  const GrindId id = old.record.id;
  Json given = old.spec.given;
  // Repeating a verification until it passes would prove nothing, so its rerun is an ordinary grind.
  if (old.spec.search.kind == Search::Kind::verify) {
    for (const char* field : {"search", "spread", "stop"}) given.erase(field);
  }
  if (body["search"]["kind"].text() == "verify")
    request["search"].refuse("a verification is started with grinder verify");
  given = rerun_of(given, body);
  const bool where_failed = request["where_failed"] && request["where_failed"].flag();
  if (where_failed && request["run"])
    request["run"].refuse("it names its agent already, so it does not go with where_failed");
  if (where_failed) {
    const Strings names = reader.agents_with_failures(id);
    if (names.empty()) request["where_failed"].refuse(fmt::format("grind {} failed nowhere", id));
    given.set("on", on_agents(names, body["on"].text()));
  }
  if (request["run"]) {
    if (old.spec.search.chooses_runs()) request["run"].refuse("a run of a search is repeated with grinder replay");
    const std::optional<RunRow> run = reader.run(id, request["run"].integer(1, INT64_MAX));
    if (!run || !run->agent) request["run"].refuse(fmt::format("no agent has finished such a run in grind {}", id));
    given.set("run_seed", run->seed);
    if (!request["on"]) given.set("on", quote_label(*run->agent));
  }
  return given;
}

}  // namespace

Answer submit_grind(const ApiCall& call) {
  const Json given = checked_fields(call.body());
  if (given["search"]["kind"].text() == "verify")
    throw BadInput("search", "a verification is started from its baseline, with grinder verify");
  if (given["same_build"].flag())
    throw BadInput("same_build", "it is for rerun and verify, which have a build to compare with");
  return start(call, given, nullptr);
}

Answer rerun_grind(const ApiCall& call) {
  const auto reader = call.api.readers.borrow();
  const Origin origin = origin_of(call.numbers[0], *reader);
  return start(call, rerun_spec(call, origin.grind, *reader), &origin);
}

Answer verify_grind(const ApiCall& call) {
  const auto reader = call.api.readers.borrow();
  Origin origin = origin_of(call.numbers[0], *reader);
  if (origin.grind.spec.search.kind == Search::Kind::verify)
    origin = origin_of(origin.grind.spec.search.baseline, *reader);
  return start(call, verification_spec(origin.grind, origin.investigation, call.body()), &origin);
}

Answer prepare_candidate(const ApiCall& call) {
  const Spec spec = call.spec_of_grind(*call.api.readers.borrow());
  const Json body = call.body();
  const std::string value = Field(body)["value"].text();
  if (!spec.builds_each_value() ||
      std::find(spec.search.values.begin(), spec.search.values.end(), value) == spec.search.values.end()) {
    throw BadInput("value", "this grind builds no such candidate");
  }
  return json_response(
      call.api.pinner.pin_candidate(call.numbers[0], spec, value, parse_machine(Field(body)["machine"])).given);
}

}  // namespace grinder::routes
