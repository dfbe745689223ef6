#include <fmt/core.h>

#include <algorithm>

#include "coordinator/api/api.hpp"
#include "coordinator/api/grind_json.hpp"
#include "coordinator/api/markdown.hpp"
#include "coordinator/api/spec_review.hpp"
#include "schema/base/bytes.hpp"
#include "schema/base/error.hpp"
#include "schema/model/duration.hpp"
#include "schema/model/spec_fields.hpp"

namespace grinder::routes {
namespace {

constexpr Seconds longest_wait = 86400;
constexpr Seconds wait_for_cancel = 15;

GrindFacts facts_of(const ApiCall& call, GrindId id) {
  const auto reader = call.api.readers.borrow();
  std::optional<GrindFacts> grind = reader->grind(id);
  if (!grind) throw HttpError(404, fmt::format("there is no grind {}", id));
  call.api.group_lines.add_to(*grind, *reader);
  return std::move(*grind);
}

wire::Response grind_response(const ApiCall& call, GrindId id, int status = 200) {
  wire::Response response = json_response(grind_json(facts_of(call, id), call.base_url(), wall_now()), status);
  if (status == 201) response.headers.emplace_back("Location", fmt::format("{}/api/v1/grinds/{}", call.base_url(), id));
  return response;
}

// No thread waits meanwhile.
Answer respond_at_end(const ApiCall& call, Seconds patience) {
  const auto answer = [call] {
    try {
      call.respond(grind_response(call, call.numbers[0]));
    } catch (const std::exception&) {
      call.respond(problem_from_exception());
    }
  };
  call.api.state.post([&api = call.api, id = call.numbers[0], patience, answer](Service& service) {
    service.await_end(id, patience, [&api, answer] { api.workers.post(answer); });
  });
  return std::nullopt;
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

wire::Response start(const ApiCall& call, const Json& given, const std::optional<Spec>& original) {
  Submission submission{.key = static_cast<GrindKey>(random_bits() >> 12), .owner = owner_of(call)};
  NewGrind& grind = submission.grind;
  grind.idempotency_key = call.request.header("idempotency-key");
  if (grind.idempotency_key.size() > 255) throw BadInput("Idempotency-Key", "the limit is 255 bytes");
  grind.request_hash = sha256_hex(join(call.request.path, "/") + call.body().dump());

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
  if (original) {
    grind.rerun_of = call.numbers[0];
    grind.changes = differences(with_defaults(*original), with_defaults(grind.spec));
  }
  call.api.state.call([&](Service& service) { id = service.submit(std::move(submission)); });
  return grind_response(call, *id, 201);
}

// The spec of a rerun, with the placement that the request asks for.
Json rerun_spec(const ApiCall& call, const GrindFacts& old, Reader& reader) {
  const Json body = call.body();
  const Field request(body);
  const GrindId id = old.record.id;
  Json given = rerun_of(old.spec.given, body);
  const bool where_failed = request["where_failed"] && request["where_failed"].flag();
  if (where_failed && request["run"])
    request["run"].refuse("it names its agent already, so it does not go with where_failed");
  if (where_failed) {
    const Strings names = reader.agents_with_failures(id);
    if (names.empty()) request["where_failed"].refuse(fmt::format("grind {} failed nowhere", id));
    given.set("on", on_agents(names, body["on"].text()));
  }
  if (request["run"]) {
    const std::optional<RunRow> run = reader.run(id, request["run"].integer(1, INT64_MAX));
    if (!run || !run->agent) request["run"].refuse(fmt::format("no agent has finished such a run in grind {}", id));
    given.set("run_seed", run->seed);
    if (!request["on"]) given.set("on", quote_label(*run->agent));
  }
  if (!old.record.owner.empty() && owner_of(call).empty() && !request["on"]) {
    throw Conflict(
        fmt::format("grind {0} ran in a terminal's directory and environment. Run it again there: grinder rerun {0} "
                    "--local --data DIR",
                    id));
  }
  return given;
}

}  // namespace

Answer submit_grind(const ApiCall& call) {
  return start(call, checked_fields(call.body()), std::nullopt);
}

Answer rerun_grind(const ApiCall& call) {
  auto reader = call.api.readers.borrow();
  const Spec original = call.spec_of_grind(*reader);
  const Json given = rerun_spec(call, *reader->grind(call.numbers[0]), *reader);
  reader.reset();
  return start(call, given, original);
}

Answer cancel_grind(const ApiCall& call) {
  call.api.state.call([&](Service& service) { service.cancel(call.numbers[0]); });
  return respond_at_end(call, wait_for_cancel);
}

Answer get_grind(const ApiCall& call) {
  const std::optional<Seconds> wait = parse_duration(call.text_parameter("wait").value_or("0"));
  if (!wait) throw BadInput("wait", "expected a number of seconds");
  return *wait > 0 ? respond_at_end(call, std::min(*wait, longest_wait)) : grind_response(call, call.numbers[0]);
}

Answer get_report(const ApiCall& call) {
  const GrindFacts grind = facts_of(call, call.numbers[0]);
  return response_of(200, "text/markdown; charset=utf-8",
                     markdown_report(grind_json(grind, call.base_url(), wall_now()), grind.machines));
}

Answer list_grinds(const ApiCall& call) {
  const int64_t limit = call.integer_parameter("limit", 1, 200).value_or(50);
  std::optional<GrindState> state;
  if (const auto name = call.text_parameter("state")) {
    const auto* found = std::find(state_names.begin(), state_names.end(), lower_case(*name));
    if (found == state_names.end()) throw BadInput("state", "expected queued, running, done or cancelled");
    state = static_cast<GrindState>(found - state_names.begin());
  }
  Json::Array items;
  const GrindId before = call.integer_parameter("cursor", 0, INT64_MAX).value_or(INT64_MAX);
  for (const GrindFacts& grind : call.api.readers.borrow()->grinds_before(before, state, limit + 1)) {
    items.push_back(brief_json(grind, call.base_url(), wall_now()));
  }
  return json_response(page_of(std::move(items), limit, "id"));
}

}  // namespace grinder::routes
