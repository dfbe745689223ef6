#include "coordinator/api/auth.hpp"

#include <fmt/core.h>

#include "coordinator/api/responses.hpp"
#include "schema/base/bytes.hpp"
#include "schema/base/error.hpp"
#include "schema/base/text.hpp"

namespace grinder {
namespace {

constexpr int64_t session_seconds = int64_t{30} * 86400;
constexpr const char* cookie_attributes = "; Path=/; HttpOnly; SameSite=Strict";

std::string token_in(const std::string& authorization) {
  const size_t space = std::min(authorization.find(' '), authorization.size());
  const std::string scheme = lower_case(authorization.substr(0, space));
  std::string credentials(trimmed(std::string_view(authorization).substr(space)));
  if (scheme == "bearer") return credentials;
  try {
    const std::string pair = scheme == "basic" ? from_base64(credentials) : "";
    return pair.substr(pair.find(':') + 1);
  } catch (const BadInput&) {
    return "";
  }
}

}  // namespace

// Cookies ignore ports, so two coordinators on one host need different names.
Authenticator::Authenticator(std::string admin_token, std::string agent_token)
    : admin_token_(std::move(admin_token)),
      agent_token_(std::move(agent_token)),
      cookie_name_("grinder_" + hmac_hex(admin_token_, "cookie name").substr(0, 8)) {}

std::optional<Role> Authenticator::role_of_token(const std::string& token) const {
  if (same_secret(token, admin_token_)) return Role::admin;
  if (same_secret(token, agent_token_)) return Role::agent;
  return std::nullopt;
}

// It is not the token, and it ends when the token changes.
std::string Authenticator::session_value(int64_t expires) const {
  return fmt::format("{}.{}", expires, hmac_hex(admin_token_, fmt::format("session {}", expires)));
}

bool Authenticator::has_session(const wire::Request& request, Seconds wall_now) const {
  const std::string cookies = request.header("cookie");
  for (const std::string_view cookie : split(cookies, ';')) {
    if (!trimmed(cookie).starts_with(cookie_name_ + "=")) continue;
    const std::string_view value = trimmed(cookie).substr(cookie_name_.size() + 1);
    const int64_t expires = to_integer(split(value, '.')[0]).value_or(0);
    if (static_cast<Seconds>(expires) > wall_now && same_secret(value, session_value(expires))) return true;
  }
  return false;
}

Role Authenticator::authenticate(const wire::Request& request, Seconds wall_now) const {
  const bool writes = request.method != "GET" && request.method != "HEAD";
  if (writes || !request.header("upgrade").empty()) check_origin(request);
  if (const std::string authorization = request.header("authorization"); !authorization.empty()) {
    if (const auto role = role_of_token(token_in(authorization))) return *role;
    throw HttpError(401, "the token was refused");
  }
  if (!has_session(request, wall_now)) throw HttpError(401, "a token is needed: send Authorization: Bearer TOKEN");
  // A form on another site can send neither of these.
  if (writes && (request.header("origin").empty() ||
                 !lower_case(request.header("content-type")).starts_with("application/json"))) {
    throw HttpError(403, "with a session cookie, a change needs an Origin header and Content-Type: application/json");
  }
  return Role::admin;
}

std::string Authenticator::open_session(const wire::Request& request, Seconds wall_now) const {
  return fmt::format("{}={}{}; Max-Age={}{}", cookie_name_,
                     session_value(static_cast<int64_t>(wall_now) + session_seconds), cookie_attributes,
                     session_seconds, request.header("origin").starts_with("https:") ? "; Secure" : "");
}

std::string Authenticator::close_session() const {
  return cookie_name_ + "=" + cookie_attributes + "; Max-Age=0";
}

void check_origin(const wire::Request& request) {
  const std::string origin = lower_case(request.header("origin"));
  const std::string host = lower_case(request.header("host"));
  if (!origin.empty() && origin != "http://" + host && origin != "https://" + host) {
    throw HttpError(403, "requests from other sites' pages are refused");
  }
}

}  // namespace grinder
