#include "agent/workspace/coordinator_client.hpp"

#include <fcntl.h>

#include "schema/base/bytes.hpp"
#include "schema/base/error.hpp"

namespace grinder {
namespace {

std::string problem_in(const wire::Response& response) {
  const std::string status = "the coordinator answered " + std::to_string(response.status);
  try {
    return status + ": " + Json::parse(response.body)["detail"].text();
  } catch (const BadInput&) {
    return status + ", not in JSON";
  }
}

}  // namespace

std::string CoordinatorClient::perform(const std::function<wire::Call()>& make_call, const Interrupt& interrupt) const {
  std::optional<Seconds> deadline;
  while (true) {
    wire::Call call = make_call();
    call.headers.push_back(authorization()[0]);
    call.given_up = [&] { return interrupt.raised(); };
    wire::Response response{.status = 503};
    std::string problem;
    try {
      response = wire::exchange(address(), call);
    } catch (const std::system_error&) {
      throw;  // Of this machine's own files.
    } catch (const std::runtime_error& error) {
      problem = error.what();
    }
    if (response.status < 300) return std::move(response.body);
    if (response.status == 404) throw BadInput("", problem_in(response));
    if (!deadline) deadline = steady_now() + patience_;
    if (response.status < 502 || steady_now() >= *deadline)
      throw std::runtime_error(problem.empty() ? problem_in(response) : problem);
    interrupt.pause(0.5);
  }
}

Json CoordinatorClient::get(const std::string& path, const Interrupt& interrupt) const {
  return Json::parse(perform([&] { return wire::Call{"GET", path}; }, interrupt));
}

Json CoordinatorClient::post(const std::string& path, const Json& body, const Interrupt& interrupt) const {
  const auto make_call = [&] {
    std::string text = body.dump();
    const int64_t size = std::ssize(text);
    return wire::Call{"POST", path, {{"Content-Type", "application/json"}}, size, [text = std::move(text)]() mutable {
                        return std::exchange(text, "");
                      }};
  };
  return Json::parse(perform(make_call, interrupt));
}

void CoordinatorClient::download_blob(const std::string& hash, const std::string& destination,
                                      const Interrupt& interrupt) const {
  Fd file;
  const auto make_call = [&] {
    file = open_file(destination, O_WRONLY | O_CREAT | O_TRUNC);
    return wire::Call{.method = "GET", .path = "/api/v1/blobs/" + hash, .sink = [&](std::string_view bytes) {
                        write_all(file.get(), bytes);
                      }};
  };
  perform(make_call, interrupt);
}

std::string CoordinatorClient::upload_blob(const std::string& path, const Interrupt& interrupt) const {
  std::string hash = sha256_of_file(path);
  Fd file;
  const auto make_call = [&] {
    file = open_file(path, O_RDONLY);
    return wire::Call{"PUT", "/api/v1/blobs/" + hash, {}, size_of(file), [&] { return read_up_to(file, 1 << 18); }};
  };
  perform(make_call, interrupt);
  return hash;
}

}  // namespace grinder
