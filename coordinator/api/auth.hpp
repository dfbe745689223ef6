#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string>

#include "coordinator/api/responses.hpp"
#include "coordinator/store/catalog.hpp"
#include "schema/wire/http.hpp"

namespace grinder {

// Who is asking. An anonymous reader is a viewer without a name.
using Caller = Token;

// This service runs commands by design, so every request is authenticated, on loopback too. Threads may share it.
class Authenticator {
 public:
  // Sessions are signed with `secret`. It is not in the database, so a copy of that cannot be used to forge one.
  explicit Authenticator(std::string secret);

  void set_tokens(const std::vector<Token>& tokens);
  std::vector<Token> tokens() const;
  std::optional<Token> token_named(const std::string& name) const;
  // Throws HttpError unless it works now.
  Caller by_token(const std::string& token, Seconds wall_now) const;
  // By bearer token, Basic password or session cookie; nothing if there is none. Throws HttpError for a bad one.
  std::optional<Caller> authenticate(const wire::Request& request, Seconds wall_now) const;
  // Why the request's session cookie does not work; nothing if it does, or if there is none.
  std::optional<Unauthorized> end_of_session(const wire::Request& request, Seconds wall_now) const;
  bool still_works(const Caller& caller, Seconds wall_now) const;
  // Why an agent with this token may not describe itself so, or nothing. A name is a label, so labels count too.
  std::string objection_to(const Caller& caller, const Machine& machine, Seconds wall_now) const;

  // Values for Set-Cookie.
  std::string open_session(const Caller& caller, const wire::Request& request, Seconds wall_now) const;
  std::string close_session() const;

 private:
  // It has neither if there is no cookie.
  struct SessionCheck {
    std::optional<Caller> caller;
    std::optional<Unauthorized> refusal;
  };

  std::string session_value(const std::string& hash, int64_t expires) const;
  SessionCheck check_session(const wire::Request& request, Seconds wall_now) const;

  std::string secret_;
  std::string cookie_name_;
  mutable std::mutex mutex_;
  std::map<std::string, Token> by_hash_;
};

// A new token's secret, with its hash put into `token`.
std::string mint(Token& token);

// Throws HttpError if a page of another site sent the request.
void check_origin(const wire::Request& request);
// Throws HttpError for a name that is not among `hosts`. Another site could point its own name at this address, and
// its pages would then count as ours. With TLS the browser sees through that, and an address cannot be repointed.
void check_host(const wire::Request& request, const Strings& hosts);

}  // namespace grinder
