#pragma once

#include "coordinator/fetch/fetch_settings.hpp"
#include "coordinator/io/http_client.hpp"
#include "schema/base/json.hpp"

namespace grinder {

// HTTP requests to the hosts that are allowed, with the credentials that are theirs. One thread uses it. Failures throw
// BadInput or Unreachable.
class Downloader {
 public:
  explicit Downloader(const FetchSettings& settings) : settings_(settings) {}

  // The URL may also be a file's path. `headers` go to that URL alone, and not where it redirects to.
  void save(std::string url, const std::string& path, int64_t max_bytes, Strings headers = {});
  Json post(const std::string& url, const Json& body, const Strings& headers);
  std::string page(const std::string& url);
  // Where the URL leads in one step, or nothing if it answers 404. It is a failure if it leads nowhere else.
  std::optional<std::string> redirect_of(const std::string& url);

 private:
  HttpReply perform(HttpRequest request);
  std::string text_of(HttpRequest request);

  const FetchSettings& settings_;
  HttpClient client_;
};

}  // namespace grinder
