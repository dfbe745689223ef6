#pragma once

#include <stdexcept>
#include <string>

#include "schema/base/json.hpp"
#include "schema/wire/http.hpp"

namespace grinder {

class HttpError : public std::runtime_error {
 public:
  HttpError(int status, const std::string& detail) : runtime_error(detail), status(status) {}

  int status;
};

// A 401 for a token or session that was sent. `reason` is for programs: unknown, revoked or expired.
class Unauthorized : public HttpError {
 public:
  Unauthorized(const char* reason, const std::string& detail) : HttpError(401, detail), reason(reason) {}

  const char* reason;
};

// Every response gets headers that keep a browser from running, sniffing or caching it.
wire::Response response_of(int status, const std::string& content_type, std::string body = "");
wire::Response json_response(const Json& json, int status = 200);
wire::Response no_content();
wire::Response problem(int status, const std::string& detail, const std::string& field = "",
                       const std::string& reason = "");

// For the exception that is being handled.
wire::Response problem_from_exception();

// Plain text, or the part of it that a Range header asks for.
wire::Response log_response(std::string log, const std::string& range);

wire::Response download_response(const std::string& path, const std::string& file_name);

}  // namespace grinder
