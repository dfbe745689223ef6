#pragma once

#include <optional>
#include <string>

#include "schema/base/clock.hpp"
#include "schema/wire/http.hpp"

namespace grinder {

enum class Role : uint8_t { admin, agent };

// This service runs commands by design, so every request is authenticated, on loopback too.
class Authenticator {
 public:
  Authenticator(std::string admin_token, std::string agent_token);

  std::optional<Role> role_of_token(const std::string& token) const;

  // By bearer token, Basic password or session cookie. Throws HttpError.
  Role authenticate(const wire::Request& request, Seconds wall_now) const;

  // Values for Set-Cookie.
  std::string open_session(const wire::Request& request, Seconds wall_now) const;
  std::string close_session() const;

 private:
  std::string session_value(int64_t expires) const;
  bool has_session(const wire::Request& request, Seconds wall_now) const;

  std::string admin_token_;
  std::string agent_token_;
  std::string cookie_name_;
};

// Throws HttpError if a page of another site sent the request.
void check_origin(const wire::Request& request);

}  // namespace grinder
