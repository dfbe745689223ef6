#pragma once

// Private to schema/wire: this header costs every file that includes it many seconds.
#include <utility>

#include <boost/asio/awaitable.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/core/tcp_stream.hpp>
#include <boost/beast/http/empty_body.hpp>
#include <boost/beast/http/message.hpp>

#include "schema/wire/http.hpp"

namespace grinder::wire {

namespace asio = boost::asio;
namespace beast = boost::beast;
namespace http = boost::beast::http;
using asio::awaitable;
using asio::use_awaitable;
using Tcp = asio::ip::tcp;

// The one stream type that Beast is instantiated over.
using Stream = beast::tcp_stream;

// The longest that a peer may make no progress.
inline constexpr std::chrono::seconds stall_limit{30};

// Throws boost::system::system_error.
awaitable<Stream> dial(Address address);

// Takes over a connection whose request asked for a WebSocket.
void accept_socket(Tcp::socket socket, http::request<http::empty_body> request, SocketEvents events);

}  // namespace grinder::wire
