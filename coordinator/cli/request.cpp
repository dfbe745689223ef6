#include "coordinator/cli/request.hpp"

#include <unistd.h>

#include <algorithm>

#include "coordinator/cli/shipping.hpp"
#include "schema/base/error.hpp"
#include "schema/base/startup.hpp"
#include "schema/model/spec.hpp"
#include "schema/model/spec_changes.hpp"
#include "schema/model/spec_fields.hpp"
#include "schema/wire/http.hpp"

namespace grinder {
namespace {

int slots_for(const Json& spec, Json& request) {
  const int64_t inherited =
      spec["parallel"].is_null() ? std::min(usable_cores(), max_slots) : spec["parallel"].integer();
  int64_t slots = inherited;
  for (const Json& variant : spec["variants"].items()) slots = std::max(slots, variant["parallel"].integer());
  if (slots > inherited && request["variant"].is_null()) request.set("parallel", inherited);
  return static_cast<int>(slots);
}

// A mistake in the file must not be blamed on an option that sets the same field.
Json checked_spec_file(const Json& fields) {
  try {
    return checked_fields(fields);
  } catch (const BadInput& error) {
    throw BadInput("--spec", error.what());
  }
}

}  // namespace

std::string read_option_file(const Invocation& invocation, const std::string& option, size_t limit) {
  try {
    std::string bytes = read_file(invocation.setting(option), limit + 1);
    if (bytes.size() > limit) throw BadInput("--" + option, "the limit is " + std::to_string(limit >> 20) + " MiB");
    return bytes;
  } catch (const std::system_error& error) {
    throw BadInput("--" + option, error.what());
  }
}

Json read_json(const std::string& file, const std::string& option) {
  const std::string name = file == "-" ? "standard input" : file;
  try {
    const std::string text =
        file == "-" ? read_up_to(Fd(dup(STDIN_FILENO)), max_spec_bytes + 1) : read_file(file, max_spec_bytes + 1);
    if (text.size() > max_spec_bytes) throw BadInput("", "the limit for a spec is 1 MiB");
    Json spec = Json::parse(text);
    if (spec.as<Json::Object>() == nullptr) Field(spec).expected("a JSON object");
    return spec;
  } catch (const BadInput& error) {
    throw BadInput(name, error.what());
  } catch (const std::system_error& error) {
    throw BadInput(option, error.what());
  }
}

Json without_local_paths(Json fields, Session& session, const Json& earlier) {
  if (fields.as<Json::Object>() == nullptr) return fields;
  const std::string shipped = fields["ship"].text();
  Strings excluded = earlier["exclude"].texts();
  if (!fields["exclude"].is_null()) {
    const Strings own = checked_fields(Json::object({{"exclude", fields["exclude"]}}))["exclude"].texts();
    excluded.insert(excluded.end(), own.begin(), own.end());
    if (shipped.empty()) throw BadInput("--exclude", "it goes with --ship");
  }
  if (!shipped.empty() && !shipped.starts_with(blob_prefix))
    fields.set("ship", ship(session, shipped, excluded)).set("shipped_from", absolute_path(shipped));
  const auto pinned_down = [](const Json& value) {
    return path_exists(value.text()) ? Json(absolute_path(value.text())) : value;
  };
  if (!fields["git"].is_null()) fields.set("git", pinned_down(fields["git"]));
  if (session.local() != nullptr && !fields["dir"].text().empty())
    fields.set("dir", absolute_path(fields["dir"].text()));
  Json downloads;
  for (const auto& [name, url] : fields["downloads"].members()) downloads.set(name, pinned_down(url));
  if (!downloads.is_null()) fields.set("downloads", downloads);
  Json variants;
  for (const Json& variant : fields["variants"].items())
    variants.push(without_local_paths(variant, session, Json::object({{"exclude", excluded}})));
  if (!variants.is_null()) fields.set("variants", variants);
  return fields;
}

Json first_request(const Json& file, const Json& changes, Session& session) {
  // A target ignores parameters that it does not know, whatever their names.
  Json others = changes;
  others.erase("parameters");
  checked_fields(others);
  Json request = with_changes(checked_spec_file(without_local_paths(file, session)), changes);
  // Only the coordinator knows the rest of a target.
  if (request["target"].is_null()) parse_spec(request);
  return request;
}

std::string start_private_agent(std::optional<PrivateAgent>& agent, Session& session, const Json& spec, Json& request,
                                bool quiet) {
  Json whole = spec;
  if (whole["command"].is_null() && !whole["target"].is_null()) {
    whole = with_changes(session.get("/targets/" + wire::percent_encoded(spec["target"].text()))["spec"], spec);
    // It may be a parameter's placeholder.
    if (whole["parallel"].integer() < 1) whole.erase("parallel");
  }
  agent.emplace(*session.local(), slots_for(whole, request), quiet);
  return "?local_agent=" + agent->key() + "&local_dir=" + wire::percent_encoded(absolute_path("."));
}

}  // namespace grinder
