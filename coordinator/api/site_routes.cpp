#include <algorithm>

#include "coordinator/api/grind_json.hpp"
#include "coordinator/api/routes.hpp"
#include "schema/base/embedded.hpp"
#include "schema/base/version.hpp"

namespace grinder {

std::span<const EmbeddedFile> site_files();

namespace routes {
namespace {

std::string site_file(const std::string& name) {
  const auto files = site_files();
  const auto file =
      std::find_if(files.begin(), files.end(), [&](const EmbeddedFile& known) { return known.name == name; });
  if (file == files.end()) throw HttpError(404, "there is no such file");
  // For work on the dashboard, without rebuilding the binary.
  const std::string directory = from_environment("GRINDER_WEB_DIR");
  return try_read_file(directory.empty() ? "" : directory + "/" + name).value_or(std::string(file->bytes));
}

wire::Response with_cookie(const std::string& cookie) {
  wire::Response response = no_content();
  response.headers.emplace_back("Set-Cookie", cookie);
  return response;
}

}  // namespace

Answer open_session(const ApiCall& call) {
  check_origin(call.request);
  const Json body = call.body();
  const Caller caller = call.api.authenticator.by_token(std::string(trimmed(Field(body)["token"].text())), wall_now());
  if (caller.role == Role::agent) throw HttpError(403, "an agent's token cannot sign in");
  if (caller.role == Role::recorder) throw HttpError(403, "a recorder's token cannot sign in");
  return with_cookie(call.api.authenticator.open_session(caller, call.request, wall_now()));
}

Answer get_session(const ApiCall& call) {
  // Where anyone may read, a session that ends gets no 401 to say so.
  const auto end =
      call.caller.name.empty() ? call.api.authenticator.end_of_session(call.request, wall_now()) : std::nullopt;
  return json_response(Json::object({{"name", text_or_null(call.caller.name)},
                                     {"role", role_names[static_cast<size_t>(call.caller.role)]},
                                     {"version", version()},
                                     {"refused", end ? Json(end->reason) : Json()}}));
}

Answer close_session(const ApiCall& call) {
  check_origin(call.request);
  return with_cookie(call.api.authenticator.close_session());
}

Answer get_health(const ApiCall& /*call*/) {
  return json_response(Json::object({{"status", "ok"}}));
}

Answer get_openapi(const ApiCall& /*call*/) {
  return response_of(200, "application/json", site_file("openapi.json"));
}

Answer get_page(const ApiCall& /*call*/) {
  wire::Response response = response_of(200, "text/html; charset=utf-8", site_file("index.html"));
  response.headers[0] = {"Content-Security-Policy",
                         "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
                         "base-uri 'none'; form-action 'self'; frame-ancestors 'none'"};
  response.headers.emplace_back("Referrer-Policy", "no-referrer");
  return response;
}

Answer get_asset(const ApiCall& call) {
  const std::string& name = call.request.path.back();
  for (const auto& [ending, type] : {std::pair(".js", "text/javascript; charset=utf-8"),
                                     {".css", "text/css; charset=utf-8"},
                                     {".svg", "image/svg+xml"}}) {
    if (name.ends_with(ending)) return response_of(200, type, site_file(name));
  }
  throw HttpError(404, "there is no such file");
}

}  // namespace routes
}  // namespace grinder
