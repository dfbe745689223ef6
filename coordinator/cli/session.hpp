#pragma once

#include <optional>
#include <string>

#include "coordinator/cli/invocation.hpp"
#include "coordinator/cli/local.hpp"
#include "coordinator/io/http_client.hpp"
#include "schema/base/clock.hpp"

namespace grinder {

// A command's way to the REST API, remote or local. Paths are below /api/v1.
// A refusal of the request itself throws BadInput; anything else that goes wrong throws std::runtime_error.
class Session {
 public:
  explicit Session(const ConnectionOptions& options);

  Json get(const std::string& path);
  // Nothing if there is no such thing.
  std::optional<Json> find(const std::string& path);
  // Safe to repeat, because it carries an idempotency key.
  Json post(const std::string& path, const Json& body);
  // With a `revision`, these are refused unless that is the stored one.
  Json put(const std::string& path, const Json& body, const std::string& revision = "");
  void remove(const std::string& path, const std::string& revision = "");
  void stream(const std::string& path, const std::function<void(std::string_view)>& sink,
              const std::string& method = "GET");
  // Uploads the file unless the coordinator has it, and returns its hash.
  std::string upload(const std::string& path);

  // From now on, an unreachable coordinator is taken to be restarting, and is waited for.
  void outlast_restarts(std::function<void(const std::string&)> on_outage);

  LocalCoordinator* local() { return local_ ? &*local_ : nullptr; }
  const std::string& url() const { return url_; }
  const std::string& ca_file() const { return ca_file_; }
  const std::string& token() const { return token_; }
  // What a later command must be given to reach the same coordinator.
  const std::string& connection_arguments() const { return arguments_; }

 private:
  HttpReply send(const std::string& path, HttpRequest request);

  std::optional<LocalCoordinator> local_;
  std::string url_;
  std::string token_;
  std::string ca_file_;
  std::string arguments_;
  HttpClient client_;
  std::function<void(const std::string&)> on_outage_;
};

bool is_local(const ConnectionOptions& options);

}  // namespace grinder
