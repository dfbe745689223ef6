#include "coordinator/api/event_json.hpp"

#include <fmt/core.h>

#include "coordinator/api/build_json.hpp"
#include "coordinator/api/grind_json.hpp"
#include "coordinator/wording/brief.hpp"
#include "coordinator/wording/build_sentences.hpp"

namespace grinder {
namespace {

// Chat tools take <...> for links and mentions, [...](...) for links, and @word for a call to everyone.
std::string safe_for_chat(std::string_view text) {
  std::string safe;
  for (const char letter : shortened(printable(text), 1500)) {
    if (letter == '(' && safe.ends_with(']')) safe += ' ';
    safe += letter == '<' ? "\u2039" : letter == '>' ? "\u203a" : letter == '@' ? "@\u2060" : std::string(1, letter);
  }
  return safe;
}

Json announcement(const std::string& name, const std::string& text, const std::string& url) {
  return Json::object({{"event", name}, {"text", safe_for_chat(text) + " " + url}, {"url", url}});
}

Json grind_announcement(Api& api, const GrindEvent& event, const std::string& base_url) {
  const std::optional<GrindFacts> grind = api.readers.borrow()->grind(event.grind);
  if (!grind || grind->spec.step_of != 0) return {};
  const bool is_end = event.kind == GrindEvent::Kind::ended;
  const Json brief = brief_json(*grind, base_url, wall_now());
  const std::string text =
      fmt::format("Grind {} ({}) {}. {}", event.grind, shortened(brief["name"].text(), 100),
                  is_end ? "has ended" : "has a late failure", brief_of(*grind, api.grinds.conclusions(*grind)).answer);
  return announcement(is_end ? "grind_ended" : "verdict_changed", text,
                      fmt::format("{}/grinds/{}", base_url, event.grind))
      .set("grind", brief);
}

Json inquiry_announcement(Api& api, GrindId id, const std::string& base_url) {
  const std::vector<Inquiry> found = api.readers.borrow()->inquiries({.id = id});
  if (found.empty()) return {};
  const Inquiry& inquiry = found[0];
  const std::string kind = name_of(inquiry.kind);
  const Json& report = inquiry.report;
  const std::string text =
      fmt::format("The {} {} ({}) has ended. {}", kind, id, shortened(inquiry.name, 100), report["summary"].text());
  return announcement(kind + "_ended", text, fmt::format("{}/{}s/{}", base_url, kind, id))
      .set(kind, Json::object({{"id", id},
                               {"name", inquiry.name},
                               {"state", state_names.at(static_cast<size_t>(inquiry.state))},
                               {"finding", report["finding"]},
                               {"summary", report["summary"]}}));
}

Json flake_announcement(Api& api, int64_t id, const std::string& base_url) {
  BuildReader reader(api.readers);
  const std::optional<Flake> flake = reader.flake(id);
  if (!flake) return {};
  const std::optional<Build> build = reader.build(flake->build);
  const std::string url = fmt::format("{}/history?project={}&case={}", base_url, wire::percent_encoded(flake->project),
                                      wire::percent_encoded(flake->name));
  return announcement("new_flake", sentence_for(*flake), url)
      .set("flake", Json::object({{"project", flake->project},
                                  {"case", flake->name},
                                  {"sign", flake_sign_names.at(static_cast<size_t>(flake->sign))},
                                  {"build", build ? build_brief_json(*build, base_url) : Json()}}));
}

}  // namespace

Json event_json(Api& api, const GrindEvent& event, const std::string& base_url) {
  Json json;
  if (event.kind == GrindEvent::Kind::flake_found) {
    json = flake_announcement(api, event.grind, base_url);
  } else if (event.kind == GrindEvent::Kind::inquiry_ended) {
    json = inquiry_announcement(api, event.grind, base_url);
  } else {
    json = grind_announcement(api, event, base_url);
  }
  return json.is_null() ? json : json.set("id", event.id).set("at", iso_time(event.at));
}

}  // namespace grinder
