#include <boost/url/encode.hpp>
#include <boost/url/parse.hpp>
#include <boost/url/rfc/unreserved_chars.hpp>

#include "schema/base/error.hpp"
#include "schema/base/text.hpp"
#include "schema/wire/http.hpp"

namespace grinder::wire {

namespace urls = boost::urls;

namespace {

bool has_valid_port(const urls::url_view& url) {
  return to_integer(url.port()).value_or(65536) <= 65535;
}

}  // namespace

std::string Address::authority() const {
  return (host.find(':') == std::string::npos ? host : "[" + host + "]") + ":" + port;
}

Address parse_base_url(std::string_view url) {
  const auto parsed = urls::parse_uri(trimmed(url));
  if (parsed && parsed->scheme_id() == urls::scheme::https) {
    throw BadInput("--server", "this version of grinder-agent does not support https");
  }
  if (!parsed || parsed->scheme_id() != urls::scheme::http || parsed->encoded_host().empty() ||
      (parsed->has_port() && !has_valid_port(*parsed))) {
    throw BadInput("--server", "expected a URL such as http://host:7420, got \"" + std::string(url) + "\"");
  }
  std::string prefix(parsed->encoded_path());
  while (prefix.ends_with('/')) prefix.pop_back();
  return {parsed->host_address(), parsed->has_port() ? std::string(parsed->port()) : "80", prefix};
}

Address parse_listen_address(std::string_view text) {
  const std::string url = "http://" + std::string(text);
  const auto parsed = urls::parse_uri(url);
  if (!parsed || parsed->encoded_host().empty() || !has_valid_port(*parsed) || !parsed->encoded_path().empty()) {
    throw BadInput("listen", "expected HOST:PORT, such as 127.0.0.1:7420, got \"" + std::string(text) + "\"");
  }
  return {parsed->host_address(), std::string(parsed->port()), ""};
}

bool parse_target(std::string_view target, Request& request) {
  const auto parsed = urls::parse_origin_form(target);
  if (!parsed) return false;
  for (const std::string& segment : parsed->segments()) {
    if (!segment.empty()) request.path.push_back(segment);
  }
  urls::encoding_opts form;
  form.space_as_plus = true;
  for (const auto& parameter : parsed->encoded_params()) {
    request.query[parameter.key.decode(form)] = parameter.value.decode(form);
  }
  return true;
}

std::string percent_encoded(std::string_view text) {
  return urls::encode(text, urls::unreserved_chars);
}

std::string host_of(std::string_view url) {
  const auto parsed = urls::parse_uri(url);
  return parsed ? lower_case(parsed->host_address()) : "";
}

}  // namespace grinder::wire
