#pragma once

#include <variant>

#include "schema/wire/event_loop.hpp"
#include "schema/wire/http.hpp"

namespace grinder::wire {

// Sends the response. Call it once, from any thread.
using Respond = std::function<void(Response)>;

// The most that a request without a token may send. Such a connection may be cut to make room for another.
inline constexpr int64_t small_body_bytes = 4096;

// Read the body, then handle the request. `handle` is called on the event loop's thread and must not block.
struct Accept {
  int64_t max_body_bytes = 0;
  Response too_large;
  BodySink sink;  // Takes the body instead of Request::body, on a worker.
  std::function<void(Request, Respond)> handle;
};

// What to do with a request, decided from its head alone: refuse it, handle it, or make it a WebSocket.
using Admission = std::variant<Response, Accept, SocketEvents>;

struct ServerHooks {
  std::function<Admission(const Request& head)> admit;
  std::function<Response(const std::string& problem)> malformed;
  Response too_many_connections;
  size_t max_connections = 10'000;
};

// Listens at once, and returns the address that it got. Throws std::runtime_error.
Address listen(EventLoop& loop, Workers& workers, const Address& address, ServerHooks hooks);

}  // namespace grinder::wire
