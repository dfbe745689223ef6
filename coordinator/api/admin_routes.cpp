#include <algorithm>

#include "coordinator/api/grind_json.hpp"
#include "coordinator/api/routes.hpp"
#include "coordinator/store/backup.hpp"
#include "schema/base/error.hpp"
#include "schema/model/duration.hpp"

namespace grinder::routes {
namespace {

Json token_json(const Token& token) {
  return Json::object({{"name", token.name},
                       {"role", role_names[static_cast<size_t>(token.role)]},
                       {"agent", text_or_null(token.agent)},
                       {"project", text_or_null(token.project)},
                       {"main_branch", token.may_record_main || token.role == Role::admin},
                       {"created_at", iso_time(token.created_at)},
                       {"expires_at", token.expires_at ? Json(iso_time(*token.expires_at)) : Json()},
                       {"revoked", token.revoked}});
}

Seconds lifetime_in(const Field& field) {
  constexpr Seconds century = 36500.0 * 86400;
  const Seconds lifetime =
      field.json().as<std::string>() != nullptr ? parse_duration(field.text()).value_or(0) : field.number(0, century);
  if (lifetime <= 0 || lifetime > century) field.expected("a time such as 12h or 90d");
  return lifetime;
}

void allow_recording(Token& token, const Field& request) {
  const Field project = request["project"];
  const Field main_branch = request["main_branch"];
  if (project && token.role != Role::recorder && token.role != Role::trigger && token.role != Role::user)
    project.refuse("only a token with the role recorder, trigger or user is bound to a project");
  if (!project && token.role == Role::recorder) project.refuse("a recorder's token needs the project that it records");
  if (project) token.project = trimmed(parse_name(project));
  token.may_record_main = main_branch && main_branch.flag();
  if (token.may_record_main && !project) main_branch.refuse("it goes with a project");
}

Token token_from(const Field& request, Seconds now) {
  for (const auto& [name, field] : request.members()) {
    if (!is_among(name, "name role agent expires_in project main_branch")) field.refuse("unknown field");
  }
  Token token{.name = parse_name(request["name"]), .created_at = now};
  if (token.name == "admin" || token.name == "agent" || token.name.starts_with("pool:") ||
      token.name.starts_with("project:"))
    request["name"].refuse("the coordinator uses this name itself");
  if (token.name.starts_with('.')) request["name"].refuse("it cannot start with a dot");
  const auto* role = std::find(role_names.begin(), role_names.end(), lower_case(request["role"].text()));
  if (role == role_names.end()) request["role"].expected("viewer, trigger, user, admin, agent or recorder");
  token.role = static_cast<Role>(role - role_names.begin());
  if (request["agent"] && token.role != Role::agent)
    request["agent"].refuse("only a token with the role agent is bound to a name");
  if (request["agent"]) token.agent = parse_name(request["agent"]);
  allow_recording(token, request);
  if (request["expires_in"]) token.expires_at = now + lifetime_in(request["expires_in"]);
  return token;
}

}  // namespace

Answer list_tokens(const ApiCall& call) {
  Json items = Json::array();
  for (const Token& token : call.api.authenticator.tokens()) items.push(token_json(token));
  return json_response(Json::object({{"items", items}}));
}

Answer create_token(const ApiCall& call) {
  const Json body = call.body();
  Token token = token_from(Field(body), wall_now());
  const std::string secret = mint(token);
  bool is_taken = false;
  call.api.store_tokens([&](Catalog& catalog) {
    const std::optional<Token> old = call.api.authenticator.token_named(token.name);
    is_taken = old && !old->revoked;
    if (!is_taken) catalog.save(token);
  });
  if (is_taken) throw Conflict("there is a token named " + token.name + "; revoke it first");
  return json_response(token_json(token).set("token", secret), 201);
}

Answer revoke_token(const ApiCall& call) {
  std::optional<Token> token;
  call.api.store_tokens(
      [&](Catalog& catalog) {
        token = call.api.authenticator.token_named(call.names[0]);
        if (!token) return;
        token->revoked = true;
        catalog.save(*token);
      },
      call.names[0]);
  if (!token) throw HttpError(404, "there is no token named " + shortened(call.names[0], 200));
  return no_content();
}

// The file stays readable through its descriptor after its directory has gone.
Answer back_up(const ApiCall& call) {
  const std::lock_guard lock(call.api.removing);
  try {
    const TemporaryDirectory scratch(call.api.blobs.scratch_prefix());
    write_backup(call.api.settings.data_directory, scratch.path() + "/backup");
    return download_response(scratch.path() + "/backup", "grinder.backup");
  } catch (const std::runtime_error& error) {
    throw Unavailable(std::string("no backup can be made; it needs as much free space as the data takes: ") +
                      error.what());
  }
}

}  // namespace grinder::routes
