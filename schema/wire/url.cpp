#include <boost/url/encode.hpp>
#include <boost/url/parse.hpp>
#include <boost/url/rfc/unreserved_chars.hpp>
#include <boost/url/url.hpp>
#include <optional>

#include "schema/base/error.hpp"
#include "schema/base/text.hpp"
#include "schema/base/version.hpp"
#include "schema/wire/http.hpp"

namespace grinder::wire {

namespace urls = boost::urls;

namespace {

// Boost 1.81 ends a host after a leading IPv4 address, and takes the rest of 127.0.0.1.example.org for the path. With
// its first digit escaped, it is read as the name that it is.
std::optional<urls::url> parse_url(std::string_view text) {
  const auto parsed = urls::parse_uri(text);
  if (!parsed) return std::nullopt;
  const std::string_view path = parsed->encoded_path();
  if (parsed->host_type() != urls::host_type::ipv4 || path.empty() || path[0] == '/') return urls::url(*parsed);
  if (parsed->has_port()) return std::nullopt;
  return parse_url(std::string(text).insert(parsed->encoded_host().data() - text.data(), "%3"));
}

bool has_valid_port(const urls::url& url) {
  return to_integer(url.port()).value_or(65536) <= 65535;
}

}  // namespace

std::string Address::authority() const {
  return (host.find(':') == std::string::npos ? host : "[" + host + "]") + ":" + port;
}

Address parse_base_url(std::string_view url, const std::string& ca_file) {
  const auto parsed = parse_url(trimmed(url));
  const bool secure = parsed && parsed->scheme_id() == urls::scheme::https;
  if (!parsed || (!secure && parsed->scheme_id() != urls::scheme::http) || parsed->encoded_host().empty() ||
      (parsed->has_port() && !has_valid_port(*parsed))) {
    throw BadInput("--server", "expected a URL such as https://host:7420, got \"" + std::string(url) + "\"");
  }
  std::string prefix(parsed->encoded_path());
  while (prefix.ends_with('/')) prefix.pop_back();
  return {parsed->host_address(),
          parsed->has_port() ? std::string(parsed->port())
          : secure           ? "443"
                             : "80",
          prefix, secure ? tls_for_client(ca_file) : nullptr};
}

Address parse_listen_address(std::string_view text) {
  const std::string url = "http://" + std::string(text);
  const auto parsed = parse_url(url);
  if (!parsed || parsed->encoded_host().empty() || !has_valid_port(*parsed) || !parsed->encoded_path().empty()) {
    throw BadInput("listen", "expected HOST:PORT, such as 127.0.0.1:7420, got \"" + std::string(text) + "\"");
  }
  return {parsed->host_address(), std::string(parsed->port()), ""};
}

bool parse_target(std::string_view target, Request& request) {
  const size_t question = std::min(target.find('?'), target.size());
  const auto parsed = urls::parse_origin_form(target.substr(0, question));
  if (!parsed) return false;
  for (const std::string& segment : parsed->segments()) {
    if (!segment.empty()) request.path.push_back(segment);
  }
  request.raw_query = target.substr(std::min(question + 1, target.size()));
  for (auto& [name, value] : parse_form(request.raw_query)) request.query[name] = std::move(value);
  return true;
}

// Browsers and curl leave characters such as | unencoded, which a strict parser of URLs would refuse.
Headers parse_form(std::string_view text) {
  const auto decoded = [](std::string_view part) {
    urls::encoding_opts form;
    form.space_as_plus = true;
    const auto encoded = urls::make_pct_string_view(part);
    return encoded ? encoded->decode(form) : std::string(part);
  };
  Headers fields;
  for (const std::string_view field : split(text, '&')) {
    const size_t equals = std::min(field.find('='), field.size());
    if (!field.empty())
      fields.emplace_back(decoded(field.substr(0, equals)), decoded(field.substr(std::min(equals + 1, field.size()))));
  }
  return fields;
}

std::string user_agent() {
  return std::string("grinder/") + version();
}

std::string percent_encoded(std::string_view text) {
  return urls::encode(text, urls::unreserved_chars);
}

std::string host_of(std::string_view url) {
  const auto parsed = parse_url(url);
  return parsed ? lower_case(parsed->host_address()) : "";
}

bool names_an_address(std::string_view url) {
  const auto parsed = parse_url(url);
  return parsed && (parsed->host_type() == urls::host_type::ipv4 || parsed->host_type() == urls::host_type::ipv6);
}

}  // namespace grinder::wire
