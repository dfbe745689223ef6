#include "coordinator/io/http_client.hpp"

#include <curl/curl.h>
#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cmath>

#include "schema/wire/http.hpp"

namespace grinder {
namespace {

struct Transfer {
  CURL* handle;
  const HttpRequest& request;
  Fd upload;
  HttpReply reply;
  std::exception_ptr failure;
};

int status_of(CURL* handle) {
  long status = 0;
  curl_easy_getinfo(handle, CURLINFO_RESPONSE_CODE, &status);
  // file: URLs have none.
  return status == 0 ? 200 : static_cast<int>(status);
}

size_t on_data(char* bytes, size_t /*one*/, size_t size, void* context) {
  auto& transfer = *static_cast<Transfer*>(context);
  try {
    if (transfer.request.sink && status_of(transfer.handle) < 300) {
      transfer.request.sink({bytes, size});
    } else if (!transfer.request.sink || transfer.reply.body.size() < 65536) {
      transfer.reply.body.append(bytes, size);
    }
    return size;
  } catch (const std::exception&) {
    transfer.failure = std::current_exception();
    return 0;
  }
}

size_t on_upload(char* bytes, size_t /*one*/, size_t size, void* context) {
  const ssize_t count = TEMP_FAILURE_RETRY(read(static_cast<Transfer*>(context)->upload.get(), bytes, size));
  return count < 0 ? CURL_READFUNC_ABORT : count;
}

int on_progress(void* context, curl_off_t /*to_get*/, curl_off_t /*got*/, curl_off_t /*to_send*/, curl_off_t /*sent*/) {
  return static_cast<Transfer*>(context)->request.stop.stop_requested() ? 1 : 0;
}

void set_limits(CURL* handle, Transfer& transfer) {
  const HttpRequest& request = transfer.request;
  if (request.patience || request.method == "GET") {
    curl_easy_setopt(handle, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl_easy_setopt(handle, CURLOPT_LOW_SPEED_TIME, std::lround(request.patience.value_or(60)));
  }
  if (request.time_limit) curl_easy_setopt(handle, CURLOPT_TIMEOUT, std::lround(*request.time_limit));
  curl_easy_setopt(handle, CURLOPT_NOPROGRESS, 0L);
  curl_easy_setopt(handle, CURLOPT_XFERINFOFUNCTION, on_progress);
  curl_easy_setopt(handle, CURLOPT_XFERINFODATA, &transfer);
}

}  // namespace

HttpClient::HttpClient() : handle_(curl_easy_init(), curl_easy_cleanup) {
  if (!handle_) throw std::runtime_error("libcurl cannot start");
}

HttpReply HttpClient::perform(const HttpRequest& request) {
  CURL* handle = handle_.get();
  Transfer transfer{handle, request, {}, {}, nullptr};
  std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> headers(nullptr, curl_slist_free_all);
  for (const std::string& header : request.headers) headers.reset(curl_slist_append(headers.release(), header.c_str()));
  std::array<char, CURL_ERROR_SIZE> problem{};

  curl_easy_reset(handle);
  curl_easy_setopt(handle, CURLOPT_URL, request.url.c_str());
  curl_easy_setopt(handle, CURLOPT_PROTOCOLS_STR, "http,https,file");
  curl_easy_setopt(handle, CURLOPT_HTTPHEADER, headers.get());
  curl_easy_setopt(handle, CURLOPT_USERAGENT, wire::user_agent().c_str());
  curl_easy_setopt(handle, CURLOPT_ERRORBUFFER, problem.data());
  curl_easy_setopt(handle, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(handle, CURLOPT_CONNECTTIMEOUT, 10L);
  curl_easy_setopt(handle, CURLOPT_TCP_KEEPALIVE, 1L);
  curl_easy_setopt(handle, CURLOPT_WRITEFUNCTION, on_data);
  curl_easy_setopt(handle, CURLOPT_WRITEDATA, &transfer);
  // A proxy's loopback is not ours, and it has no business seeing a local token.
  if (is_loopback(wire::host_of(request.url))) curl_easy_setopt(handle, CURLOPT_NOPROXY, "*");
  if (!request.ca_file.empty()) {
    curl_easy_setopt(handle, CURLOPT_CAINFO, request.ca_file.c_str());
    curl_easy_setopt(handle, CURLOPT_CAPATH, nullptr);
  }
  set_limits(handle, transfer);
  if (request.method == "HEAD") {
    curl_easy_setopt(handle, CURLOPT_NOBODY, 1L);
  } else if (!request.body_file.empty()) {
    transfer.upload = open_file(request.body_file, O_RDONLY);
    curl_easy_setopt(handle, CURLOPT_UPLOAD, 1L);
    curl_easy_setopt(handle, CURLOPT_INFILESIZE_LARGE, static_cast<curl_off_t>(size_of(transfer.upload)));
    curl_easy_setopt(handle, CURLOPT_READFUNCTION, on_upload);
    curl_easy_setopt(handle, CURLOPT_READDATA, &transfer);
  } else if (request.method != "GET") {
    curl_easy_setopt(handle, CURLOPT_CUSTOMREQUEST, request.method.c_str());
    curl_easy_setopt(handle, CURLOPT_POSTFIELDS, request.body.c_str());
  }

  const CURLcode code = curl_easy_perform(handle);
  curl_easy_setopt(handle, CURLOPT_ERRORBUFFER, nullptr);
  if (transfer.failure) std::rethrow_exception(transfer.failure);
  if (code != CURLE_OK) throw Unreachable(problem[0] != '\0' ? problem.data() : curl_easy_strerror(code));
  transfer.reply.status = status_of(handle);
  const char* redirect = nullptr;
  curl_easy_getinfo(handle, CURLINFO_REDIRECT_URL, &redirect);
  if (redirect != nullptr) transfer.reply.redirect = redirect;
  return std::move(transfer.reply);
}

}  // namespace grinder
