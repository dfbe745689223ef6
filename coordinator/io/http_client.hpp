#pragma once

#include <functional>
#include <memory>
#include <stdexcept>
#include <stop_token>
#include <string>

#include "schema/base/clock.hpp"
#include "schema/base/files.hpp"
#include "schema/wire/proxy.hpp"

namespace grinder {

// No whole answer came.
class Unreachable : public std::runtime_error {
 public:
  using runtime_error::runtime_error;
};

struct HttpRequest {
  std::string method = "GET";
  std::string url;
  Strings headers;
  std::string body;
  std::string body_file;                       // Instead of `body`.
  std::string ca_file;                         // Trusted instead of the system's authorities.
  std::function<void(std::string_view)> sink;  // Takes the body of a successful reply.
  // It gives up when nothing has come for this long. By default a GET has a minute, and other methods no limit, since a
  // submission may be silent for as long as a clone takes.
  std::optional<Seconds> patience;
  std::optional<Seconds> time_limit;
  std::stop_token stop;
};

struct HttpReply {
  int status = 0;
  std::string body;
  std::string redirect;  // Not followed.
};

// libcurl, keeping its connection between requests. One thread uses it.
class HttpClient {
 public:
  HttpClient();
  HttpReply perform(const HttpRequest& request);

 private:
  std::unique_ptr<void, void (*)(void*)> handle_;
};

using wire::is_loopback;

}  // namespace grinder
