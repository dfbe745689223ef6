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
  const auto last =
      std::find_if(builds.begin(), builds.end(), [](const GrindFacts& grind) { return grind.record.ended_at; });
  const std::string_view result = last == builds.end() ? "" : *result_of(*last, target);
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

bool can_be_called(std::string_view permalink, const GrindFacts& grind, const Target& target) {
  return std::any_of(permalinks.begin(), permalinks.end(), [&](const auto& known) {
    const auto& [name, results] = known;
    return name == permalink &&
           (results.empty() || results.find(result_of(grind, target).value_or("running")) != std::string_view::npos);
  });
}

Strings permalink_names() {
  Strings names;
  for (const auto& [name, results] : permalinks) names.emplace_back(name);
  return names;
}

Json job_link(const Target& target, const std::vector<GrindFacts>& latest, const std::string& base_url) {
  return Json::object({{"_class", "hudson.model.FreeStyleProject"},
                       {"name", target.name},
                       {"url", base_url + "/job/" + target.name + "/"},
                       {"color", colour_of(target, latest)}});
}

Json job_json(const Target& target, const Builds& builds, const Tree& tree, const std::string& base_url,
              Seconds wall_now) {
  const std::vector<GrindFacts>& latest = builds.latest;
  const auto described = [&](const GrindFacts& grind, const Tree* asked) {
    const Json link = build_link(target, grind.target_build, base_url);
    return asked == nullptr ? link : asked->add_to(link, build_json(grind, target, base_url, wall_now));
  };
  const auto listed = [&](const Tree* asked, size_t most) {
    Json items = Json::array();
    const size_t end = std::min({latest.size(), most, asked == nullptr ? most : asked->end});
    for (size_t index = asked == nullptr ? 0 : asked->first; index < end; ++index)
      items.push(described(latest[index], asked));
    return items;
  };
  const auto queued = std::find_if(latest.begin(), latest.end(),
                                   [](const GrindFacts& grind) { return grind.record.state == GrindState::queued; });

  Json json = job_link(target, latest, base_url);
  for (const char* name : {"fullName", "displayName", "fullDisplayName"}) json.set(name, target.name);
  json.set("description", target.description).set("buildable", true).set("concurrentBuild", true);
  json.set("inQueue", queued != latest.end());
  json.set("queueItem", queued == latest.end() ? Json() : queue_item_json(*queued, target, base_url));
  json.set("nextBuildNumber", latest.empty() ? 1 : latest[0].target_build + 1);
  json.set("actions", definitions_of(target)).set("property", definitions_of(target));
  json.set("upstreamProjects", Json::array()).set("downstreamProjects", Json::array());
  json.set("builds", listed(tree.part("builds"), most_builds_listed));
  if (tree.parts.contains("allBuilds")) json.set("allBuilds", listed(tree.part("allBuilds"), SIZE_MAX));
  Strings names = permalink_names();
  names.emplace_back("firstBuild");
  for (const std::string& name : names)
    json.set(name,
             builds.by_permalink.contains(name) ? described(builds.by_permalink.at(name), tree.part(name)) : Json());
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
  // A grind has no one machine.
  json.set("artifacts", Json::array()).set("actions", actions_of(grind)).set("builtOn", "").set("keepLog", false);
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
    if (name == "delay" || name == "token" || name == "cause" || name == "Jenkins-Crumb") return;
    // jenkinsapi sends each one both as a field and in "json", where True is true and 5 a number.
    const auto text_of = [](const Json& any) { return any.as<std::string>() != nullptr ? any.text() : any.dump(); };
    const Json& earlier = parameters[name];
    const bool is_flag = value.as<bool>() != nullptr || earlier.as<bool>() != nullptr;
    if (!earlier.is_null() &&
        (is_flag ? lower_case(text_of(earlier)) == lower_case(text_of(value)) : text_of(earlier) == text_of(value)))
      return;
    if (!earlier.is_null()) throw BadInput(shortened(name, 100), "it is given twice, with different values");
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
    } else {
      add(name, value);
    }
  }
  return parameters;
}

}  // namespace grinder::jenkins
