#include "schema/wire/proxy.hpp"

#include <arpa/inet.h>

#include <algorithm>
#include <boost/url/parse.hpp>

#include "schema/base/bytes.hpp"
#include "schema/base/error.hpp"
#include "schema/base/text.hpp"

namespace grinder::wire {
namespace {

std::optional<uint32_t> ipv4_number(std::string_view text) {
  in_addr address{};
  if (inet_pton(AF_INET, std::string(text).c_str(), &address) != 1) return std::nullopt;
  return ntohl(address.s_addr);
}

bool is_in_range(const std::string& host, std::string_view range) {
  const auto parts = split(range, '/');
  const auto own = ipv4_number(host);
  const auto first = ipv4_number(parts[0]);
  const int64_t bits = parts.size() == 2 ? to_integer(parts[1]).value_or(-1) : -1;
  return own && first && bits >= 0 && bits <= 32 && (uint64_t{*own ^ *first} >> (32 - bits)) == 0;
}

std::string first_variable_of(std::initializer_list<const char*> names) {
  for (const char* name : names) {
    if (!trimmed(from_environment(name)).empty()) return std::string(trimmed(from_environment(name)));
  }
  return "";
}

std::optional<Proxy> proxy_at(const std::string& text) {
  const std::string url = text.find("://") == std::string::npos ? "http://" + text : text;
  const auto parsed = boost::urls::parse_uri(url);
  if (!parsed || parsed->scheme_id() != boost::urls::scheme::http || host_of(url).empty()) return std::nullopt;
  // curl's default port for a proxy.
  Proxy proxy{host_of(url), parsed->has_port() ? std::string(parsed->port()) : "1080"};
  if (parsed->has_userinfo()) proxy.authorization = "Basic " + to_base64(parsed->user() + ":" + parsed->password());
  return proxy;
}

}  // namespace

bool is_loopback(const std::string& host) {
  return host == "localhost" || host == "::1" || is_in_range(host, "127.0.0.0/8");
}

bool is_listed(const std::string& host, std::string_view list) {
  const std::string name = lower_case(host);
  std::string entries = lower_case(list);
  std::replace(entries.begin(), entries.end(), ' ', ',');
  const auto parts = split(entries, ',');
  return std::any_of(parts.begin(), parts.end(), [&](std::string_view entry) {
    const std::string domain(entry.substr(std::min(entry.find_first_not_of("*."), entry.size())));
    return entry == "*" || is_in_range(name, entry) ||
           (!domain.empty() && (name == domain || name.ends_with("." + domain)));
  });
}

std::optional<Proxy> proxy_for(const Address& address, const std::string& given) {
  if (lower_case(given) == "none") return std::nullopt;
  if (!given.empty()) {
    if (std::optional<Proxy> proxy = proxy_at(given)) return proxy;
    throw BadInput("--proxy", "expected none, or a URL such as http://proxy:3128");
  }
  if (is_loopback(address.host) || is_listed(address.host, first_variable_of({"no_proxy", "NO_PROXY"})))
    return std::nullopt;
  std::optional<Proxy> proxy =
      proxy_at(address.tls ? first_variable_of({"https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY"})
                           : first_variable_of({"http_proxy", "all_proxy", "ALL_PROXY"}));
  // The variables may be there only for the tests, on a machine that has always reached its coordinator directly.
  if (proxy) proxy->is_optional = true;
  return proxy;
}

}  // namespace grinder::wire
