#include "coordinator/cli/session.hpp"

#include <fmt/core.h>

#include "schema/base/bytes.hpp"
#include "schema/base/error.hpp"
#include "schema/base/startup.hpp"
#include "schema/wire/http.hpp"

namespace grinder {
namespace {

constexpr Seconds longest_outage = 120;

Json json_in(const HttpReply& reply) {
  try {
    return Json::parse(reply.body);
  } catch (const BadInput&) {
    throw std::runtime_error(
        fmt::format("the server answered {}, and not as a grinder coordinator does", reply.status));
  }
}

// The API's detail starts with the field, where there is one.
BadInput refusal_in(const Json& answer) {
  const std::string& field = answer["field"].text();
  const std::string& detail = answer["detail"].text();
  return detail.starts_with(field + ": ") ? BadInput(field, detail.substr(field.size() + 2)) : BadInput("", detail);
}

HttpReply accepted(HttpReply reply) {
  if (reply.status < 300) return reply;
  const Json answer = json_in(reply);
  if (reply.status == 400 || reply.status == 404 || reply.status == 409 || reply.status == 412 || reply.status == 413)
    throw refusal_in(answer);
  throw std::runtime_error(answer["detail"].text());
}

Strings with_revision(Strings headers, const std::string& revision) {
  if (!revision.empty()) headers.push_back("If-Match: \"" + wire::percent_encoded(revision) + "\"");
  return headers;
}

}  // namespace

bool is_local(const ConnectionOptions& options) {
  if (!options.server.empty() && options.local) throw BadInput("--local", "it does not go with --server");
  const bool local = options.local || (options.server.empty() && from_environment("GRINDER_SERVER").empty());
  if (!local && !options.data.empty())
    throw BadInput("--data", "it is for local mode, and a server is set; add --local");
  return local;
}

Session::Session(const ConnectionOptions& options) {
  Strings arguments;
  if (is_local(options)) {
    url_ = local_.emplace(data_directory(options.data)).url();
    token_ = read_token(local_->directory() + "/admin.token");
    if (options.local) arguments = {"--local"};
    if (!options.data.empty()) arguments.insert(arguments.end(), {"--data", options.data});
  } else {
    url_ = trimmed(options.server.empty() ? from_environment("GRINDER_SERVER") : options.server);
    while (url_.ends_with('/')) url_.pop_back();
    if (!lower_case(url_).starts_with("http") || wire::host_of(url_).empty()) {
      throw BadInput("--server", "expected a URL such as http://host:7420, got \"" + url_ + "\"");
    }
    // A coordinator may let anyone read.
    if (!options.token_file.empty() || !trimmed(from_environment("GRINDER_TOKEN")).empty())
      token_ = read_token(options.token_file);
    ca_file_ = options.ca_file.empty() ? from_environment("GRINDER_CA_FILE") : options.ca_file;
    if (!ca_file_.empty() && !try_read_file(ca_file_, 1)) throw BadInput("--ca-file", "cannot read " + ca_file_);
    if (!options.server.empty()) arguments = {"--server", options.server};
    if (!options.token_file.empty()) arguments.insert(arguments.end(), {"--token-file", options.token_file});
    if (!options.ca_file.empty()) arguments.insert(arguments.end(), {"--ca-file", options.ca_file});
  }
  if (!arguments.empty()) arguments_ = " " + shell_words(arguments);
}

void Session::outlast_restarts(std::function<void(const std::string&)> on_outage) {
  on_outage_ = std::move(on_outage);
}

HttpReply Session::send(const std::string& path, HttpRequest request) {
  if (!token_.empty()) request.headers.push_back("Authorization: Bearer " + token_);
  request.ca_file = ca_file_;
  // What has been streamed cannot be taken back.
  const bool may_repeat = (local_ || on_outage_) && !request.sink;
  for (std::optional<Seconds> deadline;; sleep_for(0.1)) {
    request.url = url_ + "/api/v1" + path;
    std::string problem;
    try {
      HttpReply reply = client_.perform(request);
      if (reply.status == 401 && token_.empty()) throw std::runtime_error(token_needed);
      if (reply.status < 502 || !on_outage_) return reply;
      problem = fmt::format("it answered {}", reply.status);
    } catch (const Unreachable& error) {
      problem = error.what();
      if (problem.starts_with("SSL certificate problem")) problem += " (--ca-file names who signed it)";
    }
    if (!deadline) deadline = steady_now() + longest_outage;
    if (!may_repeat || steady_now() > *deadline)
      throw std::runtime_error(fmt::format("cannot reach {}: {}", url_, problem));
    if (on_outage_) on_outage_(problem);
    if (local_) url_ = local_->url();
  }
}

Json Session::get(const std::string& path) {
  return json_in(accepted(send(path, {})));
}

std::optional<Json> Session::find(const std::string& path) {
  HttpReply reply = send(path, {});
  return reply.status == 404 ? std::nullopt : std::optional(json_in(accepted(std::move(reply))));
}

Json Session::post(const std::string& path, const Json& body) {
  const Strings headers = {"Content-Type: application/json", "Idempotency-Key: " + random_hex(16)};
  return json_in(accepted(send(path, {.method = "POST", .headers = headers, .body = body.dump()})));
}

Json Session::put(const std::string& path, const Json& body, const std::string& revision) {
  const Strings headers = with_revision({"Content-Type: application/json"}, revision);
  return json_in(accepted(send(path, {.method = "PUT", .headers = headers, .body = body.dump()})));
}

void Session::remove(const std::string& path, const std::string& revision) {
  accepted(send(path, {.method = "DELETE", .headers = with_revision({}, revision)}));
}

void Session::stream(const std::string& path, const std::function<void(std::string_view)>& sink,
                     const std::string& method) {
  accepted(send(path, {.method = method, .sink = sink}));
}

std::string Session::upload(const std::string& path) {
  std::string hash = sha256_of_file(path);
  if (send("/blobs/" + hash, {.method = "HEAD"}).status != 200)
    accepted(send("/blobs/" + hash, {.method = "PUT", .body_file = path}));
  return hash;
}

}  // namespace grinder
