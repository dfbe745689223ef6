#include <fmt/core.h>

#include <algorithm>

#include "coordinator/api/build_json.hpp"
#include "coordinator/api/grind_json.hpp"
#include "coordinator/api/routes.hpp"
#include "coordinator/application/builds.hpp"
#include "schema/base/error.hpp"
#include "schema/reports/case_matching.hpp"

namespace grinder::routes {
namespace {

// The same fields as a JSON body has. "label" may be repeated.
Json build_fields_in_query(const ApiCall& call) {
  Json fields = Json::object();
  Strings labels;
  for (const auto& [name, value] : wire::parse_form(call.request.raw_query)) {
    if (name == "label") {
      for (const std::string_view label : split(value, ',')) labels.emplace_back(label);
    } else if (name == "attempt") {
      fields.set(name, call.integer_parameter(name, 0, 1'000'000));
    } else {
      fields.set(name, name == "partial" ? Json(call.flag_parameter(name)) : Json(value));
    }
  }
  return labels.empty() ? fields : fields.set("labels", labels);
}

// The body is a report, or JSON, as which no report starts.
BuildRequest build_request_in(ApiCall& call) {
  if (lower_case(call.request.header("content-type")).starts_with("multipart/"))
    throw BadInput("", "send the report itself as the body, as curl does with --data-binary @FILE");
  const bool is_json = trimmed(call.request.body).starts_with('{');
  const Json body = is_json ? call.body() : Json::object({{"reports", Json::array()}});
  std::string bytes = std::exchange(call.request.body, "");
  BuildRequest request = parse_build_request(Field(body), build_fields_in_query(call), call.caller);
  if (!is_json) request.reports.push_back({"the report", std::move(bytes)});
  return request;
}

wire::Response store_build(ApiCall& call) {
  const RecordedBuild recorded = call.api.builds.record(build_request_in(call), call.caller);
  BuildReader reader(call.api.readers);
  const std::optional<Build> build = reader.build(recorded.build);
  if (!build) throw NotFound("the build has just expired");
  return json_response(build_json(reader, *build, call.base_url())
                           .set("repeated", recorded.is_repeat)
                           .set("repeated_reports", recorded.repeated_reports),
                       recorded.is_repeat ? 200 : 201);
}

Build numbered_build(const ApiCall& call, BuildReader& reader) {
  if (auto build = reader.build(call.numbers[0])) return std::move(*build);
  throw NotFound(fmt::format("there is no build {}; it may have expired", call.numbers[0]));
}

std::string full_case_name(BuildReader& reader, const std::string& project, const std::string& typed) {
  const Strings names = reader.case_names(project);
  if (names.empty()) {
    throw NotFound(fmt::format("no build of a project \"{}\" is stored; grinder builds shows the projects",
                               shortened(project, 200)));
  }
  const std::vector<std::string_view> views(names.begin(), names.end());
  const CaseMatch match = match_case(typed, views);
  if (match.name) return *match.name;
  throw HttpError(match.is_ambiguous ? 400 : 404, why_no_case(typed, match));
}

const char* result_of_case(const CaseCounts& counts) {
  return counts.failed > 0 ? "failed" : counts.retried > 0 ? "retried" : counts.passed > 0 ? "passed" : "skipped";
}

}  // namespace

wire::Admission admit_results(Api& api, const Caller& caller, wire::Response (*respond_to)(ApiCall&)) {
  const auto handle = [&api, caller, respond_to](wire::Request request, const wire::Respond& respond) {
    const auto call = std::make_shared<ApiCall>(ApiCall{api, std::move(request), {}, {}, caller, respond});
    const auto work = [call, respond_to] {
      try {
        call->respond(respond_to(*call));
      } catch (const std::exception&) {
        call->respond(problem_from_exception());
      }
    };
    api.do_apart(work, respond);
  };
  return wire::Accept{max_build_request_bytes,
                      problem(413, "the limit for a build's request is 64 MiB; send its reports in several"), nullptr,
                      handle};
}

wire::Admission post_build(Api& api, const wire::Request& /*head*/, const Caller& caller) {
  return admit_results(api, caller, store_build);
}

Answer list_builds(const ApiCall& call) {
  const int64_t limit = call.integer_parameter("limit", 1, 200).value_or(20);
  const BuildFilter filter{.before = call.integer_parameter("cursor", 0, INT64_MAX).value_or(INT64_MAX),
                           .limit = limit + 1,
                           .project = call.text_parameter("project"),
                           .branch = call.text_parameter("branch"),
                           .change = call.text_parameter("change"),
                           .commit = call.text_parameter("commit"),
                           .only_red = call.flag_parameter("red")};
  Json::Array items;
  for (const Build& build : BuildReader(call.api.readers).builds(filter))
    items.push_back(build_brief_json(build, call.base_url()));
  return json_response(page_of(std::move(items), limit, "id"));
}

Answer get_build(const ApiCall& call) {
  BuildReader reader(call.api.readers);
  return json_response(build_json(reader, numbered_build(call, reader), call.base_url()));
}

Answer list_build_failures(const ApiCall& call) {
  const int64_t limit = call.integer_parameter("limit", 1, 200).value_or(50);
  const int64_t after = call.integer_parameter("cursor", 0, INT64_MAX).value_or(0);
  BuildReader reader(call.api.readers);
  Json::Array items;
  for (const BuildFailure& failure : reader.failures(numbered_build(call, reader).id, after, limit + 1))
    items.push_back(failure_json(failure));
  return json_response(page_of(std::move(items), limit, "id"));
}

Answer list_build_cases(const ApiCall& call) {
  const int64_t limit = call.integer_parameter("limit", 1, 10'000).value_or(100);
  const int64_t start = call.integer_parameter("cursor", 0, INT32_MAX).value_or(0);
  const std::string text = lower_case(trimmed(call.request.parameter("q")));
  BuildReader reader(call.api.readers);
  Json items = Json::array();
  int64_t matches = 0;
  for (const BuildPart& part : reader.parts(numbered_build(call, reader).id)) {
    for (const CaseCounts& counts : reader.cases_of(part.id)) {
      if (!text.empty() && lower_case(counts.name).find(text) == std::string::npos) continue;
      ++matches;
      if (matches <= start || matches > start + limit) continue;
      items.push(Json::object({{"name", counts.name}, {"part", part.id}, {"result", result_of_case(counts)}}));
    }
  }
  const Json cursor = start + limit < matches ? Json(std::to_string(start + limit)) : Json();
  return json_response(Json::object({{"items", std::move(items)}, {"next_cursor", cursor}, {"matches", matches}}));
}

Answer list_projects(const ApiCall& call) {
  Json items = Json::array();
  for (const ProjectSummary& project : BuildReader(call.api.readers).projects())
    items.push(Json::object({{"name", project.name}, {"builds", project.builds}, {"last_build", project.last_build}}));
  return json_response(Json::object({{"items", std::move(items)}}));
}

Answer get_case_history(const ApiCall& call) {
  const std::string project = call.required_parameter("project");
  std::string name = call.required_parameter("case");
  BuildReader reader(call.api.readers);
  std::optional<CaseInBuilds> record = reader.case_record(project, name);
  if (!record) record = reader.case_record(project, name = full_case_name(reader, project, name));
  if (!record) throw NotFound("the builds that had this case have expired");
  return json_response(case_history_json(reader, project, name, *record));
}

Answer list_red_cases(const ApiCall& call) {
  const int64_t days = call.integer_parameter("days", 1, 3650).value_or(14);
  const int64_t limit = call.integer_parameter("limit", 1, 100).value_or(10);
  const int64_t today = day_of(wall_now());
  const auto [cases, count] =
      BuildReader(call.api.readers).red_cases(call.text_parameter("project"), today - days, limit);
  Json items = Json::array();
  for (const RedCase& test : cases) {
    items.push(Json::object({{"project", test.project},
                             {"name", test.name},
                             {"builds", test.builds},
                             {"on_main", test.on_main},
                             {"last_build", test.last_build},
                             {"flake", test.is_flake}}));
  }
  return json_response(Json::object({{"days", days}, {"count", count}, {"items", std::move(items)}}));
}

Json projects_with_case(const ApiCall& call, const std::string& name) {
  constexpr size_t most_asked = 20;
  BuildReader reader(call.api.readers);
  std::vector<ProjectSummary> projects = reader.projects();
  projects.resize(std::min(projects.size(), most_asked));
  Json items = Json::array();
  for (const ProjectSummary& project : projects) {
    if (const auto record = reader.case_record(project.name, name))
      items.push(tally_json(total_of(*record)).set("name", project.name));
  }
  return items;
}

}  // namespace grinder::routes
