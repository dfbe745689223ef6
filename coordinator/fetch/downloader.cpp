#include "coordinator/fetch/downloader.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>

#include "coordinator/fetch/host_policy.hpp"
#include "schema/base/error.hpp"

namespace grinder {
namespace {

// The query may hold a signature. Many servers say of what is private that it is not there.
[[noreturn]] void refuse_answer(const std::string& url, int status, const FetchSettings& settings) {
  const bool may_be_private = status == 401 || status == 403 || status == 404;
  throw BadInput("", fmt::format("{} answered {}{}", url.substr(0, url.find('?')), status,
                                 may_be_private ? advice_on_refusal(url, settings.credentials) : ""));
}

}  // namespace

HttpReply Downloader::perform(HttpRequest request) {
  check_allowed(request.url, settings_.hosts);
  if (request.url.starts_with('/')) request.url = "file://" + request.url;
  // Opening a pipe would wait for ever.
  const std::string file = request.url.starts_with("file://") ? request.url.substr(7) : "";
  if (path_exists(file) && !is_regular_file(file)) throw BadInput("", file + " is not a file");
  const auto is_authorization = [](const std::string& header) {
    return lower_case(header).starts_with("authorization:");
  };
  if (std::none_of(request.headers.begin(), request.headers.end(), is_authorization)) {
    if (auto header = authorization_for(request.url, settings_.credentials))
      request.headers.push_back(std::move(*header));
  }
  request.patience = settings_.patience;
  request.time_limit = longest_fetch;
  request.stop = settings_.stop;
  return client_.perform(request);
}

// It follows redirects itself, so that each address is checked and gets only its own credentials.
void Downloader::save(std::string url, const std::string& path, int64_t max_bytes, Strings headers) {
  const Fd file = open_file(path, O_WRONLY | O_CREAT | O_TRUNC);
  int64_t size = 0;
  const auto store = [&](std::string_view bytes) {
    size += std::ssize(bytes);
    if (size > max_bytes) throw BadInput("", "the download is larger than its limit of " + count_of(max_bytes, "byte"));
    write_all(file.get(), bytes);
  };
  for (int redirects = 0; redirects < 10; ++redirects) {
    const HttpReply reply = perform({.url = url, .headers = std::exchange(headers, {}), .sink = store});
    if (reply.status < 300) return;
    if (!reply.redirect.starts_with("http")) refuse_answer(url, reply.status, settings_);
    if (host_of_source(reply.redirect) == "localhost" && host_of_source(url) != "localhost") break;
    url = reply.redirect;
  }
  throw BadInput("", url.substr(0, url.find('?')) + " redirects too often, or to the coordinator's own machine");
}

std::string Downloader::text_of(HttpRequest request) {
  std::string text;
  const std::string url = request.url;
  request.sink = [&](std::string_view bytes) {
    if (text.append(bytes).size() > (16 << 20)) throw BadInput("", "the answer of " + url + " is larger than 16 MiB");
  };
  if (const int status = perform(std::move(request)).status; status >= 300) refuse_answer(url, status, settings_);
  return text;
}

Json Downloader::post(const std::string& url, const Json& body, const Strings& headers) {
  return Json::parse(text_of({.method = "POST", .url = url, .headers = headers, .body = body.dump()}));
}

std::string Downloader::page(const std::string& url) {
  return text_of({.url = url});
}

std::optional<std::string> Downloader::redirect_of(const std::string& url) {
  const auto refuse = [&](std::string_view) {
    throw BadInput("", url + " does not redirect to the address of one build, so it cannot be pinned");
  };
  const HttpReply reply = perform({.url = url, .sink = refuse});
  if (reply.status == 404) return std::nullopt;
  if (!reply.redirect.starts_with("http")) refuse_answer(url, reply.status, settings_);
  return reply.redirect;
}

}  // namespace grinder
