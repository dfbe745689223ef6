#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "schema/wire/tls.hpp"

// HTTP and WebSocket as the rest of the product sees them.
namespace grinder::wire {

using Headers = std::vector<std::pair<std::string, std::string>>;

struct Request {
  std::string method;
  std::vector<std::string> path;               // Decoded segments, without empty ones.
  std::map<std::string, std::string> query;    // Decoded.
  std::map<std::string, std::string> headers;  // Names in lower case.
  std::string body;
  std::string raw_query;
  bool secure = false;  // It came over TLS.

  std::string header(const std::string& name) const { return value_in(headers, name); }
  std::string parameter(const std::string& name) const { return value_in(query, name); }

 private:
  static std::string value_in(const std::map<std::string, std::string>& values, const std::string& name) {
    const auto found = values.find(name);
    return found == values.end() ? "" : found->second;
  }
};

// Gives a body piece by piece, and an empty piece at the end. It may block. If it throws, the connection is cut, so
// that a part cannot pass for the whole.
using BodySource = std::function<std::string()>;
using BodySink = std::function<void(std::string_view)>;

struct Response {
  int status = 200;
  Headers headers;
  std::string body;
  BodySource source;  // Instead of `body`.
};

// One end of a WebSocket. Any thread may call it.
class Socket {
 public:
  virtual ~Socket() = default;
  // Queues a text message. A peer that leaves too much unread is disconnected.
  virtual void send(std::string message) = 0;
  // Closes once what is queued has been sent.
  virtual void close() = 0;
};

// Called on the event loop's thread. `on_close` comes last, and also when the socket never opened.
struct SocketEvents {
  std::function<void(std::shared_ptr<Socket>)> on_open;
  std::function<void(std::string message)> on_message;
  std::function<void(std::string reason, int http_status)> on_close;
  size_t max_message_bytes = 1 << 20;
};

// An HTTP proxy, which is asked for a tunnel.
struct Proxy {
  std::string host;
  std::string port;
  std::string authorization;  // The value of Proxy-Authorization, if it needs one.
  bool is_optional = false;   // If it gives no tunnel, a direct connection is tried.
};

struct Address {
  std::string host;
  std::string port;
  std::string prefix;  // The path that a proxy serves the coordinator under.

  std::shared_ptr<Tls> tls;  // Null for plain HTTP.
  std::optional<Proxy> proxy;

  std::string authority() const;
};

// Both throw BadInput. One takes "http://host:port" or the same with https, the other "host:port".
Address parse_base_url(std::string_view url, const std::string& ca_file = "");
Address parse_listen_address(std::string_view text);

// Fills in `path` and `query`. False if the target is malformed.
bool parse_target(std::string_view target, Request& request);
// The fields of a query or a form's body, in order.
Headers parse_form(std::string_view text);
std::string percent_encoded(std::string_view text);

// The host that a URL names, in lower case; empty if it names none.
std::string host_of(std::string_view url);
bool names_an_address(std::string_view url);

// "grinder/1.2.3". Some servers refuse a request that has none.
std::string user_agent();

}  // namespace grinder::wire
