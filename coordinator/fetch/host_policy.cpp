#include "coordinator/fetch/host_policy.hpp"

#include <algorithm>

#include "coordinator/io/http_client.hpp"
#include "schema/base/error.hpp"
#include "schema/wire/http.hpp"

namespace grinder {

std::string host_of_source(const std::string& address) {
  if (address.starts_with('/') || address.starts_with("file:///")) return "localhost";
  const size_t colon = address.find(':');
  const bool is_url = address.find("://") == colon;
  // git's short form for ssh is [user@]host:path.
  const std::string host =
      colon == std::string::npos ? "" : wire::host_of(is_url ? address : "ssh://" + address.substr(0, colon));
  if (host.empty()) throw BadInput("", "expected a URL or an absolute path, got \"" + address + "\"");
  return is_loopback(host) ? "localhost" : host;
}

void check_allowed(const std::string& address, const Strings& allowed_hosts) {
  const std::string host = host_of_source(address);
  const auto allows = [&](const std::string& listed) {
    const std::string pattern = lower_case(listed);
    if (pattern == "*" || pattern.starts_with("*.")) return host.ends_with(pattern.substr(1));
    return host == (is_loopback(pattern) ? "localhost" : pattern);
  };
  if (std::any_of(allowed_hosts.begin(), allowed_hosts.end(), allows)) return;
  throw BadInput("", "the coordinator may not fetch from " + host + "; add it to fetch_hosts in its configuration");
}

void check_may_lead_to(const std::string& source, const std::string& address, const std::string& what) {
  if (host_of_source(address) == "localhost" && host_of_source(source) != "localhost")
    throw BadInput("", what + " of a remote repository points at this machine");
}

std::string resolve_submodule(std::string parent, std::string_view address) {
  if (!address.starts_with("./") && !address.starts_with("../")) return std::string(address);
  while (parent.ends_with('/')) parent.pop_back();
  char separator = '/';
  for (; address.starts_with("./") || address.starts_with("../"); address.remove_prefix(address.find('/') + 1)) {
    const size_t last = parent.find_last_of("/:");
    if (address.starts_with("./") || last == std::string::npos) continue;
    separator = parent[last];
    parent.erase(last);
  }
  return parent + separator + std::string(address);
}

}  // namespace grinder
