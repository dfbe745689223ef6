#include <fmt/core.h>

#include "coordinator/api/fleet_json.hpp"
#include "coordinator/api/routes.hpp"
#include "schema/base/bytes.hpp"

namespace grinder::routes {
namespace {

wire::Response live_response(const char* state, const std::optional<HeldRun>& run, int64_t offset,
                             const std::string& bytes) {
  return json_response(Json::object({{"state", state},
                                     {"agent", run ? Json(run->agent_name) : Json()},
                                     {"attempt", run ? run->ticket.serial : 0},
                                     {"offset", offset},
                                     {"next_offset", offset + std::ssize(bytes)},
                                     {"bytes", to_base64(bytes)}}));
}

}  // namespace

Answer get_strip(const ApiCall& call) {
  const auto reader = call.api.readers.borrow();
  const int variant = call.variant_parameter(call.spec_of_grind(*reader)).value_or(0);
  const int64_t limit = call.integer_parameter("limit", 1, 100).value_or(20);
  const int64_t skipped = call.integer_parameter("cursor", 0, INT32_MAX).value_or(0);
  const Strips strips = reader->strips(call.numbers[0], variant, skipped, limit + 1);
  Json::Array items;
  for (const auto& [agent, cells] : strips.agents) {
    if (std::ssize(items) == limit) break;
    Json list = Json::array();
    for (const StripCell& cell : cells) {
      list.push(Json::object({{"column", cell.position},
                              {"first_run", cell.first_run},
                              {"last_run", cell.last_run},
                              {"runs", cell.runs},
                              {"failures", cell.failures},
                              {"others", cell.others}}));
    }
    items.push_back(Json::object({{"agent", agent}}));
    items.back().set("cells", std::move(list));
  }
  Json json = Json::object(
      {{"width", strips.width},
       {"columns", strips.positions},
       {"next_cursor", std::ssize(strips.agents) > limit ? Json(std::to_string(skipped + limit)) : Json()}});
  return json_response(json.set("items", std::move(items)));
}

Answer list_running(const ApiCall& call) {
  call.spec_of_grind(*call.api.readers.borrow());
  std::vector<HeldRun> runs;
  call.api.state.call([&](Service& service) { runs = service.scheduler().running(call.numbers[0]); });
  runs.resize(std::min<size_t>(runs.size(), 1000));
  Json items = Json::array();
  for (const HeldRun& run : runs) items.push(held_run_json(run, steady_now()));
  return json_response(Json::object({{"items", items}}));
}

Answer get_live_output(const ApiCall& call) {
  const int64_t offset = call.integer_parameter("offset", 0, int64_t{1} << 53).value_or(0);
  std::optional<HeldRun> held;
  call.api.state.call([&](Service& service) { held = service.scheduler().held_run(call.numbers[0], call.numbers[1]); });
  if (!held) {
    // In this order: once the grind has ended, every run that it has is stored.
    const GrindRecord grind = brief_of(call, call.numbers[0]).record;
    if (call.api.readers.borrow()->run(grind.id, call.numbers[1])) return live_response("finished", held, offset, "");
    if (!grind.ended_at && call.numbers[1] > 0) return live_response("waiting", held, offset, "");
    throw HttpError(404, fmt::format("grind {} has no run {}", grind.id, call.numbers[1]));
  }
  call.api.state.post([held, offset, respond = call.respond](Service& service) {
    service.peek(*held, offset, [=](const Output& output) {
      respond(output.running ? live_response("running", held, output.offset, output.bytes)
                             : live_response("waiting", held, offset, ""));
    });
  });
  return std::nullopt;
}

}  // namespace grinder::routes
