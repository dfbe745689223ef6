#include "schema/model/messages.hpp"

#include <fmt/core.h>
#include <algorithm>
#include <array>
#include <iterator>

#include "schema/base/bytes.hpp"
#include "schema/base/error.hpp"
#include "schema/model/seeds.hpp"
#include "schema/model/spec_fields.hpp"

namespace grinder {
namespace {

int64_t whole(const Field& field) {
  return field.integer(0, int64_t{1} << 53);
}

int small(const Field& field) {
  return static_cast<int>(field.integer(0, 1'000'000'000));
}

template <class Parse>
auto list_of(const Field& field, Parse parse) {
  std::vector<decltype(parse(field))> list;
  if (!field) return list;
  const std::vector<Field> items = field.items();
  list.reserve(std::min<size_t>(items.size(), 4096));
  for (const Field& item : items) list.push_back(parse(item));
  return list;
}

Json to_json(const Ticket& ticket) {
  return Json::object({{"grind", ticket.grind}, {"run", ticket.run}, {"serial", ticket.serial}});
}

Ticket parse_ticket(const Field& field) {
  return {whole(field["grind"]), whole(field["run"]), small(field["serial"])};
}

Json to_json(const Budget& budget) {
  return Json::object({{"grind", budget.grind}, {"failures_left", budget.failures}, {"passes_left", budget.passes}});
}

Budget parse_budget(const Field& field) {
  const auto left = [](const Field& count) { return count ? std::optional(whole(count)) : std::nullopt; };
  return {whole(field["grind"]), left(field["failures_left"]), left(field["passes_left"])};
}

// Written directly, because the coordinator's one scheduling thread does this for every run.
void append_run(std::string& text, const AssignedRun& run) {
  fmt::format_to(std::back_inserter(text), R"({{"run":{},"serial":{},"variant":{},"round":{},"seed":{})", run.run,
                 run.serial, run.variant, run.round, run.seed);
  if (!run.value.empty()) text.append(R"(,"value":)").append(Json(run.value).dump());
  text += '}';
}

AssignedRun parse_assigned_run(const Field& field) {
  return {whole(field["run"]),
          small(field["serial"]),
          static_cast<int>(field["variant"].integer(0, max_variants - 1)),
          whole(field["round"]),
          field["seed"].integer(lowest_run_seed, highest_run_seed),
          field["value"] ? field["value"].text() : ""};
}

template <class Item>
Json list_json(const std::vector<Item>& items) {
  Json list = Json::array();
  for (const Item& item : items) list.push(to_json(item));
  return list;
}

constexpr std::array<std::string_view, 4> pause_kinds = {"none", "busy", "unfit", "retiring"};

Json message_json(const Pause& pause) {
  return Json::object(
      {{"type", "pause"}, {"kind", pause_kinds[static_cast<size_t>(pause.kind)]}, {"reason", pause.reason}});
}

Pause parse_pause(const Field& field) {
  if (!field) return {};
  const auto* kind = std::find(pause_kinds.begin(), pause_kinds.end(), field["kind"].text());
  if (kind == pause_kinds.end()) field["kind"].expected("none, busy, unfit or retiring");
  return {static_cast<Pause::Kind>(kind - pause_kinds.begin()),
          shortened(printable(field["reason"].text()), max_reason_bytes)};
}

Json message_json(const Output& output) {
  return Json::object({{"type", "output"},
                       {"request", output.request},
                       {"running", output.running},
                       {"offset", output.offset},
                       {"bytes", to_base64(output.bytes)}});
}

Json message_json(const Peek& peek) {
  Json json = to_json(peek.ticket);
  json.set("type", "peek").set("request", peek.request).set("offset", peek.offset);
  return json;
}

Json message_json(const Unknown& /*unknown*/) {
  return Json::object({{"type", "unknown"}});
}

Json message_json(const Hello& hello) {
  Json json = Json::object({{"type", "hello"},
                            {"protocol", protocol_version},
                            {"machine", to_json(hello.machine)},
                            {"slots", hello.slots},
                            {"session", hello.session},
                            {"held", list_json(hello.held)}});
  if (!hello.private_key.empty()) json.set("private_key", hello.private_key);
  if (hello.pause != Pause()) json.set("pause", message_json(hello.pause));
  return json;
}

Json message_json(const Goodbye& /*goodbye*/) {
  return Json::object({{"type", "goodbye"}});
}

Json message_json(const Welcome& /*welcome*/) {
  return Json::object({{"type", "welcome"}, {"protocol", protocol_version}});
}

Json message_json(const Refused& refused) {
  return Json::object({{"type", "refused"}, {"reason", refused.reason}, {"final", refused.final}});
}

Json message_json(const Stop& stop) {
  return Json::object({{"type", "stop"}, {"grind", stop.grind}, {"kill", stop.kill}, {"ended", stop.ended}});
}

Json message_json(const Ack& ack) {
  return Json::object({{"type", "ack"}, {"sequence", ack.sequence}, {"budgets", list_json(ack.budgets)}});
}

template <class Message>
std::string message_text(const Message& message) {
  return message_json(message).dump();
}

std::string message_text(const Reports& reports) {
  Strings items;
  std::transform(reports.items.begin(), reports.items.end(), std::back_inserter(items), encode_report);
  return encode_reports(reports.sequence, items);
}

std::string message_text(const Assign& assign) {
  std::string text =
      to_json(assign.budget).set("type", "assign").set("id", assign.grind_id).set("spec", assign.spec).dump();
  text.pop_back();
  if (!assign.hints.is_null()) text.append(R"(,"hints":)").append(assign.hints.dump());
  text += R"(,"runs":[)";
  for (const AssignedRun& run : assign.runs) {
    if (&run != assign.runs.data()) text += ',';
    append_run(text, run);
  }
  return text += "]}";
}

Hello parse_hello(const Field& field) {
  const int64_t protocol = whole(field["protocol"]);
  if (protocol < 1 || protocol > protocol_version) {
    field["protocol"].refuse(fmt::format("this coordinator speaks version {}, not {}", protocol_version, protocol));
  }
  return {parse_machine(field["machine"]),      static_cast<int>(field["slots"].integer(1, max_slots)),
          parse_name(field["session"]),         field["private_key"] ? parse_name(field["private_key"]) : "",
          list_of(field["held"], parse_ticket), parse_pause(field["pause"])};
}

}  // namespace

std::string encode(const AgentMessage& message) {
  return std::visit([](const auto& body) { return message_text(body); }, message);
}

std::string encode(const CoordinatorMessage& message) {
  return std::visit([](const auto& body) { return message_text(body); }, message);
}

std::string encode_report(const AttemptReport& report) {
  const auto& [grind, run, serial] = report.ticket;
  return fmt::format(R"({{"grind":{},"run":{},"serial":{},"result":{}}})", grind, run, serial,
                     report.result ? encode(*report.result) : "null");
}

std::string encode_reports(int64_t sequence, const Strings& encoded_items) {
  return fmt::format(R"({{"type":"reports","sequence":{},"items":[{}]}})", sequence, join(encoded_items, ","));
}

AttemptReport parse_report(const Field& field) {
  AttemptReport report{parse_ticket(field)};
  try {
    if (const Field result = field["result"]) report.result = parse_result(result);
  } catch (const BadInput& error) {
    // To refuse the message would stop the agent, and then each other agent that was given the run.
    report.result =
        result_of(Outcome::error, std::string("its agent sent a result that cannot be read: ") + error.what());
  }
  return report;
}

AgentMessage parse_agent_message(std::string_view text) {
  const Json json = Json::parse(text);
  const Field field(json);
  const std::string type = field["type"].text();
  if (type == "reports") return Reports{whole(field["sequence"]), list_of(field["items"], parse_report)};
  if (type == "hello") return parse_hello(field);
  if (type == "goodbye") return Goodbye{};
  if (type == "pause") return parse_pause(field);
  if (type == "output")
    return Output{whole(field["request"]), field["running"].flag(), whole(field["offset"]),
                  from_base64(field["bytes"].text(2 * live_output_bytes))};
  field["type"].expected("hello, reports, goodbye, pause or output");
}

CoordinatorMessage parse_coordinator_message(std::string_view text) {
  const Json json = Json::parse(text);
  const Field field(json);
  const std::string type = field["type"].text();
  if (type == "ack") return Ack{whole(field["sequence"]), list_of(field["budgets"], parse_budget)};
  if (type == "assign") {
    return Assign{parse_budget(field), whole(field["id"]), json["spec"], list_of(field["runs"], parse_assigned_run),
                  json["hints"]};
  }
  if (type == "stop") return Stop{whole(field["grind"]), field["kill"].flag(), field["ended"].flag()};
  if (type == "welcome") return Welcome{};
  if (type == "refused") return Refused{field["reason"].text(), field["final"].flag()};
  if (type == "peek") return Peek{whole(field["request"]), parse_ticket(field), whole(field["offset"])};
  return Unknown{};
}

}  // namespace grinder
