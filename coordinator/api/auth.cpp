#include "coordinator/api/auth.hpp"

#include <fmt/core.h>
#include <algorithm>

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

Unauthorized refusal_of(const Token& ended) {
  return ended.revoked ? Unauthorized("revoked", "the token was refused: it has been revoked")
                       : Unauthorized("expired", "the token was refused: it has expired");
}

// A revoked token is forgotten once another takes its name.
Unauthorized unknown_token() {
  return {"unknown", "the token was refused: this coordinator does not know it"};
}

}  // namespace

// Cookies ignore ports, so two coordinators on one host need different names.
Authenticator::Authenticator(std::string secret)
    : secret_(std::move(secret)), cookie_name_("grinder_" + hmac_hex(secret_, "cookie name").substr(0, 8)) {}

void Authenticator::set_tokens(const std::vector<Token>& tokens) {
  const std::lock_guard lock(mutex_);
  by_hash_.clear();
  for (const Token& token : tokens) by_hash_[token.hash] = token;
}

std::vector<Token> Authenticator::tokens() const {
  const std::lock_guard lock(mutex_);
  std::vector<Token> all;
  all.reserve(by_hash_.size());
  for (const auto& [hash, token] : by_hash_) all.push_back(token);
  std::sort(all.begin(), all.end(), [](const Token& a, const Token& b) { return a.name < b.name; });
  return all;
}

std::optional<Token> Authenticator::token_named(const std::string& name) const {
  const std::lock_guard lock(mutex_);
  const auto found =
      std::find_if(by_hash_.begin(), by_hash_.end(), [&](const auto& entry) { return entry.second.name == name; });
  return found == by_hash_.end() ? std::nullopt : std::optional(found->second);
}

// A token is 256 random bits, so a plain hash cannot be reversed, and the time that looking it up takes tells nothing.
Caller Authenticator::by_token(const std::string& token, Seconds wall_now) const {
  const std::string hash = sha256_hex(token);
  const std::lock_guard lock(mutex_);
  const auto found = by_hash_.find(hash);
  if (found == by_hash_.end()) throw unknown_token();
  if (!found->second.works_at(wall_now)) throw refusal_of(found->second);
  return found->second;
}

bool Authenticator::still_works(const Caller& caller, Seconds wall_now) const {
  const std::lock_guard lock(mutex_);
  const auto found = by_hash_.find(caller.hash);
  return found != by_hash_.end() && found->second.works_at(wall_now);
}

std::string Authenticator::objection_to(const Caller& caller, const Machine& machine, Seconds wall_now) const {
  if (!caller.agent.empty() && caller.agent != machine.name)
    return "its token is for the name " + caller.agent + " alone";
  const std::lock_guard lock(mutex_);
  for (const auto& [hash, token] : by_hash_) {
    if (token.agent.empty() || token.agent == caller.agent || !token.works_at(wall_now) ||
        !machine.answers_to(token.agent))
      continue;
    return "the name " + token.agent + " is bound to another token";
  }
  return "";
}

// It is not the token, and it ends when the token does.
std::string Authenticator::session_value(const std::string& hash, int64_t expires) const {
  return fmt::format("{}.{}.{}", expires, hash.substr(0, 16),
                     hmac_hex(secret_, fmt::format("session {} {}", hash, expires)));
}

Authenticator::SessionCheck Authenticator::check_session(const wire::Request& request, Seconds wall_now) const {
  SessionCheck check;
  const std::string cookies = request.header("cookie");
  const std::lock_guard lock(mutex_);
  for (const std::string_view cookie : split(cookies, ';')) {
    if (!trimmed(cookie).starts_with(cookie_name_ + "=")) continue;
    const std::string_view value = trimmed(cookie).substr(cookie_name_.size() + 1);
    const auto parts = split(value, '.');
    const int64_t expires = to_integer(parts[0]).value_or(0);
    const auto found = parts.size() == 3 ? by_hash_.lower_bound(std::string(parts[1])) : by_hash_.end();
    if (found == by_hash_.end() || !same_secret(value, session_value(found->first, expires))) {
      check.refusal = unknown_token();
    } else if (!found->second.works_at(wall_now)) {
      check.refusal = refusal_of(found->second);
    } else if (static_cast<Seconds>(expires) <= wall_now) {
      check.refusal = Unauthorized("expired", "the session has expired");
    } else {
      return {found->second, std::nullopt};
    }
  }
  return check;
}

std::optional<Unauthorized> Authenticator::end_of_session(const wire::Request& request, Seconds wall_now) const {
  return check_session(request, wall_now).refusal;
}

std::optional<Caller> Authenticator::authenticate(const wire::Request& request, Seconds wall_now) const {
  const bool writes = request.method != "GET" && request.method != "HEAD";
  if (writes || !request.header("upgrade").empty()) check_origin(request);
  if (const std::string authorization = request.header("authorization"); !authorization.empty())
    return by_token(token_in(authorization), wall_now);
  std::optional<Caller> caller = check_session(request, wall_now).caller;
  // A form on another site can send neither of these types.
  const std::string type = lower_case(request.header("content-type"));
  const bool is_upload = request.path == Strings{"api", "v1", "blobs"} && type == "application/octet-stream";
  if (caller && writes && (request.header("origin").empty() || !(type.starts_with("application/json") || is_upload))) {
    throw HttpError(403, "with a session cookie, a change needs an Origin header and Content-Type: application/json");
  }
  return caller;
}

std::string Authenticator::open_session(const Caller& caller, const wire::Request& request, Seconds wall_now) const {
  return fmt::format("{}={}{}; Max-Age={}{}", cookie_name_,
                     session_value(caller.hash, static_cast<int64_t>(wall_now) + session_seconds), cookie_attributes,
                     session_seconds,
                     request.secure || request.header("origin").starts_with("https:") ? "; Secure" : "");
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

void check_host(const wire::Request& request, const Strings& hosts) {
  const std::string url = "http://" + request.header("host");
  const std::string host = wire::host_of(url);
  if (request.secure || wire::names_an_address(url) ||
      (!host.empty() && std::find(hosts.begin(), hosts.end(), host) != hosts.end()))
    return;
  throw HttpError(
      421,
      fmt::format("this coordinator does not answer to the name \"{}\". If that is its own, start it with --host NAME",
                  shortened(host, 200)));
}

std::string mint(Token& token) {
  std::string secret = random_hex(32);
  token.hash = sha256_hex(secret);
  return secret;
}

}  // namespace grinder
