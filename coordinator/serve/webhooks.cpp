#include "coordinator/serve/webhooks.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "coordinator/api/event_json.hpp"
#include "coordinator/application/event_cursor.hpp"
#include "coordinator/io/http_client.hpp"
#include "coordinator/io/pause.hpp"
#include "schema/base/bytes.hpp"
#include "schema/base/log.hpp"

namespace grinder {
namespace {

constexpr std::string_view webhook_prefix = "webhook ";

// The address of a chat tool's hook is a secret, so neither the database nor the log gets it.
std::string consumer_of(const WebhookConfig& receiver) {
  return std::string(webhook_prefix) + sha256_hex(receiver.url).substr(0, 32);
}

class WebhookSender {
 public:
  WebhookSender(Api& api, WebhookConfig receiver, std::string base_url, std::string secret, std::stop_token stop)
      : api_(api),
        receiver_(std::move(receiver)),
        base_url_(std::move(base_url)),
        secret_(std::move(secret)),
        stop_(std::move(stop)) {}

  void run() {
    constexpr Seconds look_every = 0.25;
    constexpr Seconds longest_wait = 300;
    for (Seconds backoff = 1; !stop_.stop_requested();) {
      try {
        if (!send_next()) pause_for(look_every, stop_);
        if (std::exchange(backoff, 1) > 1) log::info(title() + " works again");
      } catch (const std::exception& error) {
        if (stop_.stop_requested()) return;
        log::warn(fmt::format("{} failed, and is tried again in {}s: {}", title(), backoff, error.what()));
        pause_for(backoff, stop_);
        backoff = std::min(2 * backoff, longest_wait);
      }
    }
  }

 private:
  std::string title() const { return "the webhook to " + wire::host_of(receiver_.url); }

  bool wants(const std::string& event) const {
    const Strings& wanted = receiver_.events;
    return wanted.empty() || std::count(wanted.begin(), wanted.end(), event) > 0;
  }

  // False if there was nothing to do.
  bool send_next() {
    const std::vector<GrindEvent> events = cursor_.unread(100);
    for (const GrindEvent& event : events) {
      if (stop_.stop_requested()) return false;
      const Json message = event_json(api_, event, base_url_);
      const bool is_sent = !message.is_null() && wants(message["event"].text());
      if (is_sent) deliver(message);
      if (is_sent || &event == &events.back()) cursor_.mark_read(event);
    }
    return !events.empty();
  }

  void deliver(const Json& message) {
    const std::string body = message.dump();
    const Strings headers = {"Content-Type: application/json", "X-Grinder-Event: " + message["event"].text(),
                             "X-Grinder-Delivery: " + message["id"].dump(),
                             "X-Grinder-Signature: sha256=" + hmac_hex(secret_, body), "Expect:"};
    const int status = client_
                           .perform({.method = "POST",
                                     .url = receiver_.url,
                                     .headers = headers,
                                     .body = body,
                                     .ca_file = receiver_.ca_file,
                                     .sink = [](std::string_view /*answer*/) {},
                                     .time_limit = 15,
                                     .stop = stop_})
                           .status;
    // These refuse the one message, which must not hold up all those after it.
    constexpr int most_refusals = 5;
    const bool is_refusal = status == 400 || status == 413 || status == 422;
    if (status >= 300 && (!is_refusal || ++refusals_ < most_refusals))
      throw std::runtime_error(fmt::format("it answered {}", status));
    if (status >= 300)
      log::warn(
          fmt::format("{} keeps answering {} to event {}, which is skipped", title(), status, message["id"].dump()));
    refusals_ = 0;
  }

  Api& api_;
  WebhookConfig receiver_;
  std::string base_url_;
  std::string secret_;
  std::stop_token stop_;
  EventCursor cursor_{consumer_of(receiver_), api_.readers, api_.catalog};
  HttpClient client_;
  int refusals_ = 0;
};

}  // namespace

Webhooks::Webhooks(Api& api, const std::vector<WebhookConfig>& receivers, const std::string& base_url,
                   const std::string& default_secret) {
  Strings consumers;
  for (const WebhookConfig& receiver : receivers) consumers.push_back(consumer_of(receiver));
  api.catalog.change([&](Catalog& catalog) { catalog.set_consumers(std::string(webhook_prefix), consumers); });
  for (const WebhookConfig& receiver : receivers) {
    const std::string secret = receiver.secret_file.empty() ? default_secret : webhook_secret_in(receiver.secret_file);
    threads_.emplace_back([&api, receiver, base_url, secret](const std::stop_token& stop) {
      WebhookSender(api, receiver, base_url, secret, stop).run();
    });
  }
}

}  // namespace grinder
