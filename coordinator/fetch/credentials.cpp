#include "coordinator/fetch/credentials.hpp"

#include <algorithm>

#include "schema/base/bytes.hpp"
#include "schema/base/error.hpp"
#include "schema/base/files.hpp"
#include "schema/wire/proxy.hpp"

namespace grinder {
namespace {

size_t start_of_path(const std::string& url) {
  const size_t scheme_end = url.find("://");
  return scheme_end == std::string::npos ? 0 : std::min(url.find_first_of("/?#", scheme_end + 3), url.size());
}

std::string with_plain_host(const std::string& url) {
  return lower_case(url.substr(0, start_of_path(url))) + url.substr(start_of_path(url));
}

// Some server may read "..", in any of its spellings, as the way out of the prefix.
bool may_climb(const std::string& url) {
  std::string path = lower_case(url.substr(0, url.find('?')));
  for (const auto& [escape, meaning] : {std::pair("%25", "%"), {"%2e", "."}, {"%2f", "/"}, {"%5c", "/"}}) {
    for (size_t at = path.find(escape); at != std::string::npos; at = path.find(escape, at))
      path.replace(at, 3, meaning);
  }
  std::replace(path.begin(), path.end(), '\\', '/');
  return path.find("/..") != std::string::npos;
}

std::string secret_of(const SourceCredential& credential) {
  std::string text;
  try {
    text = read_file(credential.secret_file, 16 << 10);
  } catch (const std::system_error& error) {
    throw BadInput("secret_file", error.what());
  }
  const std::string_view secret = trimmed(without_bom(text));
  if (secret.empty() || std::any_of(secret.begin(), secret.end(), [](unsigned char c) { return c < ' '; }))
    throw BadInput("secret_file", credential.secret_file + " must hold one password or token, in UTF-8 on one line");
  return std::string(secret);
}

const SourceCredential* credential_for(const std::string& url, const std::vector<SourceCredential>& credentials) {
  const SourceCredential* best = nullptr;
  for (const SourceCredential& credential : credentials) {
    if (is_below(url, credential.prefix) && (best == nullptr || credential.prefix.size() > best->prefix.size()))
      best = &credential;
  }
  return best;
}

}  // namespace

void check_credential(const SourceCredential& credential) {
  const std::string prefix = with_plain_host(credential.prefix);
  const std::string host = wire::host_of(prefix);
  const bool is_private = prefix.starts_with("https://") || (prefix.starts_with("http://") && wire::is_loopback(host));
  if (host.empty() || !is_private || prefix.find('@') < start_of_path(prefix))
    throw BadInput("prefix", "expected a URL such as https://git.example.org/team/. Plain http is only for loopback");
  if (credential.secret_file.empty()) throw BadInput("secret_file", "it is missing");
  secret_of(credential);
}

bool is_below(const std::string& url, const std::string& prefix) {
  const std::string whole = with_plain_host(url);
  if (!whole.starts_with(with_plain_host(prefix)) || may_climb(whole)) return false;
  std::string_view rest = std::string_view(whole).substr(prefix.size());
  // A repository is the same with and without this ending.
  if (rest.starts_with(".git") && start_of_path(prefix) < prefix.size()) rest.remove_prefix(4);
  return prefix.ends_with('/') || rest.empty() || rest[0] == '/' || rest[0] == '?';
}

std::optional<std::string> authorization_for(const std::string& url, const std::vector<SourceCredential>& credentials) {
  const SourceCredential* best = credential_for(url, credentials);
  if (best == nullptr) return std::nullopt;
  const std::string secret = secret_of(*best);
  return "Authorization: " +
         (best->username.empty() ? "Bearer " + secret : "Basic " + to_base64(best->username + ":" + secret));
}

std::string advice_on_refusal(const std::string& url, const std::vector<SourceCredential>& credentials) {
  const SourceCredential* sent = credential_for(url, credentials);
  if (sent == nullptr) return ". If it is private, add its [[credentials]] to the coordinator's configuration";
  return ". The [[credentials]] for " + sent->prefix + " were sent" +
         (sent->username.empty() ? ", as a bearer token. Many git servers want a username with it" : "");
}

}  // namespace grinder
