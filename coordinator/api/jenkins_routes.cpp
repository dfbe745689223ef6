#include <fmt/core.h>

#include <algorithm>

#include "coordinator/api/jenkins_json.hpp"
#include "coordinator/api/routes.hpp"
#include "coordinator/text/grind_text.hpp"
#include "schema/base/error.hpp"

namespace grinder::routes {
namespace {

// A token needs no crumb, but some clients fail unless they get one.
constexpr const char* crumb_field = "Jenkins-Crumb";
constexpr const char* crumb = "unused";

struct Build {
  Target target;
  GrindFacts grind;
};

std::vector<GrindFacts> latest_builds(const ApiCall& call, const Target& target, int64_t limit) {
  return call.api.readers.borrow()->grinds({.limit = limit, .target = target.name});
}

std::optional<GrindFacts> build_called(const ApiCall& call, const Target& target, const std::string& name) {
  const auto reader = call.api.readers.borrow();
  if (const auto number = name == "firstBuild" ? 1 : to_integer(name)) {
    const auto id = reader->target_build(target.name, *number);
    return id ? reader->brief(*id) : std::nullopt;
  }
  const Strings known = jenkins::permalink_names();
  if (std::find(known.begin(), known.end(), name) == known.end()) return std::nullopt;
  const auto fits = [&](const GrindFacts& grind) { return jenkins::can_be_called(name, grind, target); };
  std::vector<GrindFacts> found = reader->grinds({.limit = 1, .target = target.name, .condition = fits});
  return found.empty() ? std::nullopt : std::optional(std::move(found[0]));
}

// Builds outlive their target.
Target target_of_builds(const ApiCall& call, const std::string& name) {
  const std::vector<SavedTarget> saved = call.api.readers.borrow()->targets(name);
  return saved.empty() ? Target{.name = name} : load_target(name, saved[0].definition);
}

Build build_in_path(const ApiCall& call) {
  const Target target = target_of_builds(call, call.names[0]);
  if (std::optional<GrindFacts> grind = build_called(call, target, call.names[1])) return {target, std::move(*grind)};
  target_named(call, target.name);
  throw HttpError(404, fmt::format("{} has no build {}", target.name, shortened(call.names[1], 100)));
}

// At a depth of 1 or more, Jenkins describes builds and jobs in full.
jenkins::Tree tree_of(const ApiCall& call) {
  const bool is_deep = to_integer(call.request.parameter("depth")).value_or(0) > 0;
  return jenkins::Tree::parse(call.text_parameter("tree").value_or(is_deep ? "*[*]" : ""));
}

// One pass over the builds finds all permalinks. It goes on only while one that the request may want is missing.
jenkins::Builds builds_of(const ApiCall& call, const Target& target, const jenkins::Tree& tree) {
  const size_t wanted = tree.parts.contains("allBuilds")
                            ? std::max(tree.part("allBuilds")->end, jenkins::most_builds_listed)
                            : jenkins::most_builds_listed;
  jenkins::Builds builds{latest_builds(call, target, static_cast<int64_t>(std::min<size_t>(wanted, INT64_MAX)))};
  Strings missing = jenkins::permalink_names();
  const auto note = [&](const GrindFacts& grind) {
    std::erase_if(missing, [&](const std::string& name) {
      return jenkins::can_be_called(name, grind, target) && builds.by_permalink.emplace(name, grind).second;
    });
    return missing.empty();
  };
  for (const GrindFacts& grind : builds.latest) note(grind);
  std::erase_if(missing, [&](const std::string& name) { return !tree.parts.empty() && tree.part(name) == nullptr; });
  if (!missing.empty() && builds.latest.size() == wanted)
    call.api.readers.borrow()->grinds(
        {.before = builds.latest.back().record.id, .limit = 1, .target = target.name, .condition = note});
  if (auto first = build_called(call, target, "firstBuild"))
    builds.by_permalink.emplace("firstBuild", std::move(*first));
  return builds;
}

Json job_of(const ApiCall& call, const Target& target, const jenkins::Tree& tree) {
  return jenkins::job_json(target, builds_of(call, target, tree), tree, call.base_url(), wall_now());
}

wire::Response document(const ApiCall& call, const Json& json) {
  if (call.request.path.back() != "python") return json_response(json);
  return response_of(200, "text/x-python; charset=utf-8", jenkins::as_python(json));
}

Build queue_item(const ApiCall& call, GrindId id) {
  GrindFacts grind = brief_of(call, id);
  if (grind.spec.target.empty()) throw HttpError(404, fmt::format("grind {} was not started from a target", id));
  return {{.name = grind.spec.target}, std::move(grind)};
}

wire::Headers fields_of(const ApiCall& call) {
  if (lower_case(call.request.header("content-type")).starts_with("multipart/"))
    throw BadInput("Content-Type", "send parameters in the query or a URL-encoded form; there are no file parameters");
  return wire::parse_form(call.request.raw_query + "&" + call.request.body);
}

std::string console_of(const ApiCall& call, const Build& build) {
  const GrindId id = build.grind.record.id;
  std::string text = jenkins::console_so_far(build.grind, call.api.readers.borrow()->console(id), call.base_url());
  if (const auto result = jenkins::result_of(build.grind, build.target))
    text += fmt::format("\n{}Finished: {}\n", grind_text(full_json(call, id), {.is_full = true}, Style()), *result);
  return text;
}

wire::Response pointing_to(int status, const std::string& location) {
  wire::Response response = response_of(status, "text/plain; charset=utf-8");
  response.headers.emplace_back("Location", location);
  return response;
}

wire::Response cancel_and_redirect(const ApiCall& call, const GrindFacts& grind) {
  call.api.grinds.cancel(grind.record.id, call.requester());
  return pointing_to(302, fmt::format("{}/grinds/{}", call.base_url(), grind.record.id));
}

}  // namespace

Answer jenkins_root(const ApiCall& call) {
  const jenkins::Tree tree = tree_of(call);
  const jenkins::Tree* asked = tree.part("jobs");
  const auto is_in_link = [](const auto& part) {
    return part.first == "name" || part.first == "url" || part.first == "color";
  };
  const bool links_do = asked == nullptr || std::all_of(asked->parts.begin(), asked->parts.end(), is_in_link);
  Json jobs = Json::array();
  for (const SavedTarget& saved : call.api.readers.borrow()->targets()) {
    const Target target = load_target(saved.name, saved.definition);
    const Json link = jenkins::job_link(target, latest_builds(call, target, 5), call.base_url());
    jobs.push(links_do ? link : asked->add_to(link, job_of(call, target, *asked)));
  }
  return document(call, Json::object({{"_class", "hudson.model.Hudson"},
                                      {"mode", "NORMAL"},
                                      {"nodeDescription", "grinder"},
                                      {"quietingDown", false},
                                      {"useCrumbs", false},
                                      {"useSecurity", true},
                                      {"url", call.base_url() + "/"},
                                      {"jobs", jobs},
                                      {"views", Json::array()}}));
}

Answer jenkins_user(const ApiCall& call) {
  const std::string name = call.caller.name.empty() ? "anonymous" : call.caller.name;
  return document(call, Json::object({{"_class", "hudson.model.User"}, {"id", name}, {"fullName", name}}));
}

Answer jenkins_crumb(const ApiCall& call) {
  return document(call, Json::object({{"_class", "hudson.security.csrf.DefaultCrumbIssuer"},
                                      {"crumbRequestField", crumb_field},
                                      {"crumb", crumb}}));
}

Answer jenkins_crumb_text(const ApiCall& /*call*/) {
  return response_of(200, "text/plain; charset=utf-8", join({crumb_field, crumb}, ":"));
}

Answer jenkins_job(const ApiCall& call) {
  return document(call, job_of(call, target_named(call, call.names[0]), tree_of(call)));
}

// Clients take the number from before the final slash.
Answer jenkins_start(const ApiCall& call) {
  const Target target = target_named(call, call.names[0]);
  const Json request =
      Json::object({{"target", target.name}, {"parameters", jenkins::parameters_from(fields_of(call))}});
  call.api.grinds.enqueue(call.draft(Draft::Kind::first, 0, request), call.requester(),
                          {call.idempotency_key(), join(call.request.path, "/")}, [&](GrindId id) {
                            call.respond(pointing_to(201, fmt::format("{}/queue/item/{}/", call.base_url(), id)));
                          });
  return std::nullopt;
}

Answer jenkins_build_number(const ApiCall& call) {
  return response_of(200, "text/plain; charset=utf-8", std::to_string(build_in_path(call).grind.target_build));
}

Answer jenkins_build(const ApiCall& call) {
  const Build build = build_in_path(call);
  return document(call, jenkins::build_json(build.grind, build.target, call.base_url(), wall_now()));
}

Answer jenkins_console(const ApiCall& call) {
  return response_of(200, "text/plain; charset=utf-8", console_of(call, build_in_path(call)));
}

Answer jenkins_tail(const ApiCall& call) {
  int64_t start = 0;
  for (const auto& [name, value] : fields_of(call)) {
    if (name == "start" && !value.empty()) start = to_integer(value).value_or(-1);
  }
  if (start < 0) throw BadInput("start", "expected an offset in bytes");
  const Build build = build_in_path(call);
  const std::string text = console_of(call, build);
  wire::Response response =
      response_of(200, "text/plain; charset=utf-8", text.substr(std::min<size_t>(start, text.size())));
  response.headers.emplace_back("X-Text-Size", std::to_string(text.size()));
  // Some clients only look for the header, so at the end it must be absent and not false.
  if (!build.grind.record.ended_at) response.headers.emplace_back("X-More-Data", "true");
  return response;
}

Answer jenkins_stop(const ApiCall& call) {
  return cancel_and_redirect(call, build_in_path(call).grind);
}

Answer jenkins_queue(const ApiCall& call) {
  Json items = Json::array();
  const GrindFilter filter{.limit = 200, .state = GrindState::queued, .condition = [](const GrindFacts& grind) {
                             return !grind.spec.target.empty();
                           }};
  for (const GrindFacts& grind : call.api.readers.borrow()->grinds(filter))
    items.push(jenkins::queue_item_json(grind, {.name = grind.spec.target}, call.base_url()));
  return document(call, Json::object({{"_class", "hudson.model.Queue"}, {"items", items}}));
}

Answer jenkins_queue_item(const ApiCall& call) {
  const Build item = queue_item(call, call.numbers[0]);
  return document(call, jenkins::queue_item_json(item.grind, item.target, call.base_url()));
}

// Jenkins leaves a build alone once it has started. Here runs start at once, so that would make cancelling useless.
Answer jenkins_cancel_item(const ApiCall& call) {
  for (const auto& [name, value] : fields_of(call)) {
    if (name != "id" || !to_integer(value)) continue;
    call.api.grinds.cancel(queue_item(call, *to_integer(value)).grind.record.id, call.requester());
    // python-jenkins takes a reply with neither a length nor a Location for a fault.
    return pointing_to(204, fmt::format("{}/queue/item/{}/", call.base_url(), value));
  }
  throw BadInput("id", "expected the number of a queue item");
}

Answer jenkins_cancel_queue(const ApiCall& call) {
  return cancel_and_redirect(call, queue_item(call, call.numbers[0]).grind);
}

}  // namespace grinder::routes
