#include "coordinator/api/jenkins_json.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "coordinator/analysis/verdict.hpp"
#include "coordinator/wording/summary.hpp"
#include "schema/base/error.hpp"

namespace grinder::jenkins {
namespace {

// Each with the results that it takes; any at all if there are none.
constexpr auto permalinks = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"lastBuild", ""},
    {"lastCompletedBuild", "SUCCESS UNSTABLE FAILURE ABORTED"},
    {"lastSuccessfulBuild", "SUCCESS UNSTABLE"},
    {"lastStableBuild", "SUCCESS"},
    {"lastUnstableBuild", "UNSTABLE"},
    {"lastFailedBuild", "FAILURE"},
    {"lastUnsuccessfulBuild", "UNSTABLE FAILURE ABORTED"},
});

int64_t milliseconds(Seconds seconds) {
  return std::llround(seconds * 1000);
}

Json build_link(const Target& target, int64_t number, const std::string& base_url) {
  return Json::object({{"_class", "hudson.model.FreeStyleBuild"},
                       {"number", number},
                       {"url", fmt::format("{}/job/{}/{}/", base_url, target.name, number)}});
}

std::string colour_of(const Target& target, const std::vector<GrindFacts>& builds) {
  const GrindFacts* last = build_called("lastCompletedBuild", builds, target);
  const std::string_view result = last == nullptr ? "" : *result_of(*last, target);
  const char* colour = result == "SUCCESS"    ? "blue"
                       : result == "UNSTABLE" ? "yellow"
                       : result == "FAILURE"  ? "red"
                       : result == "ABORTED"  ? "aborted"
                                              : "notbuilt";
  return std::string(colour) + (!builds.empty() && !builds[0].record.ended_at ? "_anime" : "");
}

Json definitions_of(const Target& target) {
  Json definitions = Json::array();
  for (const FormField& field : form_of(target)) {
    const std::string type = std::string(field.is_boolean        ? "Boolean"
                                         : field.choices.empty() ? "String"
                                                                 : "Choice") +
                             "ParameterDefinition";
    const Json value = field.is_boolean ? Json(lower_case(field.default_value) == "true") : Json(field.default_value);
    Json definition = Json::object({{"_class", "hudson.model." + type},
                                    {"name", field.name},
                                    {"type", type},
                                    {"description", field.description},
                                    {"defaultParameterValue", Json::object({{"name", field.name}, {"value", value}})}});
    if (!field.choices.empty()) definition.set("choices", field.choices);
    definitions.push(definition);
  }
  return Json::Array{
      Json::object({{"_class", "hudson.model.ParametersDefinitionProperty"}, {"parameterDefinitions", definitions}})};
}

Json actions_of(const GrindFacts& grind) {
  Json parameters = Json::array();
  for (const auto& [name, value] : grind.spec.variants[0].parameters)
    parameters.push(Json::object({{"name", name}, {"value", value}}));
  return Json::Array{Json::object({{"_class", "hudson.model.ParametersAction"}, {"parameters", parameters}})};
}

bool ran_out_of_time(const GrindFacts& grind) {
  const Tally total = grind.total();
  return grind.record.stopped_by == "time" && !grind.spec.given["parameters"]["TIME_LIMIT"].text().empty() &&
         total.runs() + total.uncounted() < grind.record.planned;
}

}  // namespace

std::optional<std::string_view> result_of(const GrindFacts& grind, const Target& target) {
  const auto verdict = verdict_of(grind);
  if (!verdict) return std::nullopt;
  if (grind.record.state == GrindState::cancelled) return "ABORTED";
  if (verdict == Verdict::flaky || verdict == Verdict::failed) return target.gate ? "FAILURE" : "UNSTABLE";
  if (verdict != Verdict::passed) return "FAILURE";
  return ran_out_of_time(grind) ? "ABORTED" : "SUCCESS";
}

const GrindFacts* build_called(std::string_view name, const std::vector<GrindFacts>& builds, const Target& target) {
  for (const auto& [permalink, results] : permalinks) {
    if (permalink != name) continue;
    for (const GrindFacts& grind : builds) {
      if (results.empty() || results.find(result_of(grind, target).value_or("running")) != std::string_view::npos)
        return &grind;
    }
  }
  return nullptr;
}

Json job_link(const Target& target, const std::vector<GrindFacts>& builds, const std::string& base_url) {
  return Json::object({{"_class", "hudson.model.FreeStyleProject"},
                       {"name", target.name},
                       {"url", base_url + "/job/" + target.name + "/"},
                       {"color", colour_of(target, builds)}});
}

Json job_json(const Target& target, const std::vector<GrindFacts>& builds, const std::string& base_url) {
  Json json = job_link(target, builds, base_url);
  for (const char* name : {"fullName", "displayName", "fullDisplayName"}) json.set(name, target.name);
  json.set("description", target.description).set("buildable", true).set("concurrentBuild", true);
  json.set("inQueue", std::any_of(builds.begin(), builds.end(),
                                  [](const GrindFacts& grind) { return grind.record.state == GrindState::queued; }));
  json.set("nextBuildNumber", builds.empty() ? 1 : builds[0].target_build + 1);
  json.set("actions", definitions_of(target)).set("property", definitions_of(target));
  Json links = Json::array();
  for (const GrindFacts& grind : builds) links.push(build_link(target, grind.target_build, base_url));
  json.set("builds", links).set("firstBuild", builds.empty() ? Json() : build_link(target, 1, base_url));
  for (const auto& [name, results] : permalinks) {
    const GrindFacts* grind = build_called(name, builds, target);
    json.set(name, grind == nullptr ? Json() : build_link(target, grind->target_build, base_url));
  }
  return json;
}

Json build_json(const GrindFacts& grind, const Target& target, const std::string& base_url, Seconds wall_now) {
  const GrindRecord& record = grind.record;
  const Seconds start = record.started_at.value_or(grind.created_at);
  const std::optional<Seconds> end = record.ended_at ? record.ended_at
                                     : seconds_left(grind, wall_now)
                                         ? std::optional(wall_now + *seconds_left(grind, wall_now))
                                         : std::nullopt;
  const std::string number = std::to_string(grind.target_build);
  Json json = build_link(target, grind.target_build, base_url);
  json.set("id", number).set("queueId", record.id).set("grind", record.id);
  json.set("building", !record.ended_at).set("inProgress", !record.ended_at).set("result", result_of(grind, target));
  json.set("timestamp", milliseconds(start))
      .set("duration", milliseconds(std::max(0.0, record.ended_at.value_or(start) - start)));
  json.set("estimatedDuration", end ? milliseconds(*end - start) : -1);
  json.set("displayName", "#" + number)
      .set("fullDisplayName", target.name + " #" + number)
      .set("description", summary_of(grind));
  json.set("artifacts", Json::array()).set("actions", actions_of(grind));
  return json;
}

Json queue_item_json(const GrindFacts& grind, const Target& target, const std::string& base_url) {
  const GrindRecord& record = grind.record;
  const bool waits = record.state == GrindState::queued;
  std::string parameters;
  for (const auto& [name, value] : grind.spec.variants[0].parameters) parameters += fmt::format("\n{}={}", name, value);
  Json json =
      Json::object({{"_class", waits ? "hudson.model.Queue$BuildableItem" : "hudson.model.Queue$LeftItem"},
                    {"id", record.id},
                    {"url", fmt::format("queue/item/{}/", record.id)},
                    {"blocked", false},
                    {"buildable", waits},
                    {"stuck", false},
                    {"why", waits ? Json(record.waiting.empty() ? "Waiting for a slot" : record.waiting) : Json()},
                    {"inQueueSince", milliseconds(grind.created_at)},
                    {"params", parameters},
                    {"task", job_link(target, {grind}, base_url)},
                    {"actions", actions_of(grind)}});
  if (waits) return json;
  const bool cancelled = record.state == GrindState::cancelled && !record.started_at;
  json.set("cancelled", cancelled)
      .set("executable", cancelled ? Json() : build_link(target, grind.target_build, base_url));
  return json;
}

std::string console_so_far(const GrindFacts& grind, const ConsoleRecord& record, const std::string& base_url) {
  Strings lines = {"Started by " + grind.started_by,
                   fmt::format("Grind {0}: {1}/grinds/{0}", grind.record.id, base_url)};
  for (const auto& [name, value] : grind.spec.variants[0].parameters) {
    if (!value.empty()) lines.push_back(fmt::format("  {}={}", name, value));
  }
  for (const std::string& note : record.notes) lines.push_back("Warning: " + note);
  for (const ConsoleRecord::Progress& step : record.progress) {
    lines.push_back(fmt::format("[{}] {} finished, {} failed", iso_time(step.at), count_of(step.finished, "run"),
                                with_commas(step.failures)));
  }
  std::string text;
  for (const std::string& line : lines) text += printable(line) + "\n";
  return text;
}

Json parameters_from(const std::vector<std::pair<std::string, std::string>>& fields) {
  constexpr size_t most = 1000;
  Json parameters = Json::object();
  const auto add = [&](const std::string& name, const Json& value) {
    if (!parameters[name].is_null()) throw BadInput(shortened(name, 100), "it is given twice");
    if (parameters.members().size() == most) throw BadInput("", "the limit is " + count_of(most, "parameter"));
    parameters.set(name, value);
  };
  for (const auto& [typed_name, value] : fields) {
    // Links that were copied from a console have &amp; between their parameters.
    const std::string name = typed_name.starts_with("amp;") ? typed_name.substr(4) : typed_name;
    if (valid_utf8(value) != value) throw BadInput(shortened(name, 100), "it is not UTF-8");
    if (name == "json") {
      const Json form = Json::parse(value);
      const Json& listed = form["parameter"];
      for (const Json& item : listed.as<Json::Object>() != nullptr ? Json::Array{listed} : listed.items())
        add(item["name"].text(), item["value"]);
    } else if (name != "delay" && name != "token" && name != "cause" && name != "Jenkins-Crumb") {
      add(name, value);
    }
  }
  return parameters;
}

}  // namespace grinder::jenkins
