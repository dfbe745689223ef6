#include <fmt/core.h>

#include <algorithm>

#include "coordinator/api/routes.hpp"
#include "coordinator/application/spec_review.hpp"
#include "schema/base/bytes.hpp"
#include "schema/base/error.hpp"

namespace grinder::routes {
namespace {

std::string revision_of(const Json& definition) {
  return sha256_hex(definition.dump()).substr(0, 16);
}

// A proxy that compresses replies marks their tags as weak. They still name the same definition.
bool lists_revision(std::string_view header, const Json& definition) {
  if (definition.is_null()) return false;
  const std::string revision = revision_of(definition);
  const auto tags = split(header, ',');
  return std::any_of(tags.begin(), tags.end(), [&](std::string_view tag) {
    tag = trimmed(tag);
    if (tag.starts_with("W/")) tag.remove_prefix(2);
    return tag == "*" || tag == revision || tag == '"' + revision + '"';
  });
}

// Why the request's If-Match or If-None-Match forbids it, or nothing. `stored` is null if there is no such target.
std::string failed_precondition(const ApiCall& call, const Json& stored) {
  const std::string name = shortened(call.names[0], 200);
  if (const std::string wanted = call.request.header("if-match"); !wanted.empty() && !lists_revision(wanted, stored))
    return fmt::format("target {} has been {} since it was read", name, stored.is_null() ? "deleted" : "changed");
  if (lists_revision(call.request.header("if-none-match"), stored))
    return fmt::format("there is a target named {} already", name);
  return "";
}

// Checks and changes in one step on the state thread, so that no other save comes between. True if the target existed.
bool change_target(const ApiCall& call, const std::function<void(Catalog&)>& change) {
  Json stored;
  std::string objection;
  call.api.catalog.change([&](Catalog& catalog) {
    stored = catalog.target(call.names[0]);
    objection = failed_precondition(call, stored);
    if (objection.empty()) change(catalog);
  });
  if (!objection.empty()) throw HttpError(412, objection);
  return !stored.is_null();
}

Json target_json(const SavedTarget& saved) {
  const Target target = load_target(saved.name, saved.definition);
  Json form = Json::array();
  for (const FormField& field : form_of(target)) {
    form.push(Json::object({{"name", field.name},
                            {"default", field.default_value},
                            {"description", field.description},
                            {"type", field.is_boolean        ? "boolean"
                                     : field.choices.empty() ? "text"
                                                             : "choice"},
                            {"choices", field.choices},
                            {"standard", field.is_standard}}));
  }
  Json json = Json::object({{"name", target.name}});
  for (const auto& [name, value] : saved.definition.members()) json.set(name, value);
  json.set("form", form).set("updated_at", iso_time(saved.updated_at));
  json.set("revision", revision_of(saved.definition)).set("warnings", warnings_of(target));
  return json;
}

wire::Response target_response(const SavedTarget& saved, int status = 200) {
  wire::Response response = json_response(target_json(saved), status);
  response.headers.emplace_back("ETag", '"' + revision_of(saved.definition) + '"');
  return response;
}

}  // namespace

Answer list_targets(const ApiCall& call) {
  Json items = Json::array();
  for (const SavedTarget& saved : call.api.readers.borrow()->targets()) items.push(target_json(saved));
  return json_response(Json::object({{"items", items}}));
}

Answer get_target(const ApiCall& call) {
  const std::vector<SavedTarget> found = call.api.readers.borrow()->targets(call.names[0]);
  if (found.empty()) throw no_such_target(call.names[0]);
  return target_response(found[0]);
}

Answer save_target(const ApiCall& call) {
  const Target target = parse_target(call.names[0], call.body());
  const Spec spec = parse_spec(check_target(target, call.api.settings.platforms));
  check_runnable(spec);
  for (const std::string& hash : blobs_named_in(spec.given)) {
    if (!call.api.blobs.claim(hash))
      throw BadInput("ship", "the coordinator does not have sha256:" + hash + "; upload it first");
  }
  const SavedTarget saved{target.name, definition_of(target), wall_now()};
  if (call.flag_parameter("dry_run")) return json_response(target_json(saved));
  const bool existed = change_target(
      call, [&](Catalog& catalog) { catalog.save_target(saved.name, saved.definition, saved.updated_at); });
  return target_response(saved, existed ? 200 : 201);
}

Answer delete_target(const ApiCall& call) {
  if (!change_target(call, [&](Catalog& catalog) { catalog.delete_target(call.names[0]); }))
    throw no_such_target(call.names[0]);
  return no_content();
}

}  // namespace grinder::routes
