#pragma once

#include "schema/wire/event_loop.hpp"
#include "schema/wire/http.hpp"

namespace grinder::wire {

void connect_socket(EventLoop& loop, const Address& address, const std::string& path, const Headers& headers,
                    SocketEvents events);

struct Call {
  std::string method;
  std::string path;
  Headers headers;
  int64_t body_size = 0;
  BodySource source;
  BodySink sink;                   // Takes the body of a 200 reply, instead of Response::body.
  std::function<bool()> given_up;  // Asked a few times a second.
};

// One blocking HTTP exchange. It is here so that the agent needs no libcurl and can link statically.
// Throws std::runtime_error if no whole reply comes.
Response exchange(const Address& address, const Call& call);

}  // namespace grinder::wire
