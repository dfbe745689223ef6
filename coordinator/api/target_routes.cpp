#include "coordinator/api/routes.hpp"
#include "coordinator/application/spec_review.hpp"
#include "schema/base/error.hpp"

namespace grinder::routes {
namespace {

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
  return json;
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
  return json_response(target_json(found[0]));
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
  bool is_new = false;
  call.api.catalog.change(
      [&](Catalog& catalog) { is_new = catalog.save_target(saved.name, saved.definition, saved.updated_at); });
  return json_response(target_json(saved), is_new ? 201 : 200);
}

Answer delete_target(const ApiCall& call) {
  bool found = false;
  call.api.catalog.change([&](Catalog& catalog) { found = catalog.delete_target(call.names[0]); });
  if (!found) throw no_such_target(call.names[0]);
  return no_content();
}

}  // namespace grinder::routes
