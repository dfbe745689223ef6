#pragma once

// Private to schema/wire: this header costs every file that includes it many seconds.

// clang-format off
#include <utility>  // Boost 1.81's awaitable.hpp needs it, and does not include it.
// clang-format on

#include <boost/asio/awaitable.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <boost/beast/core/error.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/core/role.hpp>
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

// The longest that a peer may make no progress.
inline constexpr std::chrono::seconds stall_limit{30};

// The one stream type that Beast is instantiated over, with or without TLS. Its operations are not templates inside,
// so Asio's TLS code is compiled once and not for every handler. One thread uses it, and copies share the connection.
class Stream {
 public:
  using executor_type = asio::any_io_executor;

  explicit Stream(Tcp::socket socket);

  executor_type get_executor() const;
  Tcp::socket& socket();
  void close();
  // Operations that start from now on cut the connection if they are not done by then.
  void expires_after(std::chrono::steady_clock::duration time);
  void expires_never();

  // These throw boost::system::system_error.
  awaitable<void> connect(Tcp::resolver::results_type endpoints);
  awaitable<void> secure_as_client(std::shared_ptr<Tls> tls, std::string host);
  awaitable<void> secure_as_server(std::shared_ptr<Tls> tls);

  template <class Buffers, class Token>
  auto async_read_some(const Buffers& buffers, Token&& token) {
    asio::mutable_buffer first;
    for (auto at = asio::buffer_sequence_begin(buffers); at != asio::buffer_sequence_end(buffers); ++at) {
      if (first.size() == 0) first = *at;
    }
    return asio::async_initiate<Token, void(beast::error_code, size_t)>(
        [this, first](auto handler) { read(first, shared(std::move(handler))); }, token);
  }

  // The pieces are joined, so that a frame's head and body make one packet and one TLS record.
  template <class Buffers, class Token>
  auto async_write_some(const Buffers& buffers, Token&& token) {
    std::string bytes(std::min<size_t>(asio::buffer_size(buffers), 65536), '\0');
    asio::buffer_copy(asio::buffer(bytes), buffers);
    return asio::async_initiate<Token, void(beast::error_code, size_t)>(  // NOLINTNEXTLINE(performance-*)
        [this](auto handler, std::string joined) { write(std::move(joined), shared(std::move(handler))); }, token,
        std::move(bytes));
  }

 private:
  struct State;
  using Done = std::function<void(beast::error_code, size_t)>;

  template <class Handler>
  static Done shared(Handler handler) {
    return [only = std::make_shared<Handler>(std::move(handler))](beast::error_code error, size_t size) {
      std::move (*only)(error, size);
    };
  }

  void read(asio::mutable_buffer buffer, Done done);
  void write(std::string bytes, Done done);

  std::shared_ptr<State> state_;
};

// Beast finds these two by the stream's type.
inline void beast_close_socket(Stream& stream) {
  stream.close();
}

template <class Handler>
void async_teardown(beast::role_type /*role*/, Stream& stream, Handler&& handler) {
  stream.close();
  asio::post(stream.get_executor(), [done = std::forward<Handler>(handler)]() mutable { done(beast::error_code()); });
}

// Throws boost::system::system_error.
awaitable<Stream> dial(Address address);

// Takes over a connection whose request asked for a WebSocket. `place` is held for as long as it is open.
void accept_socket(Stream stream, http::request<http::empty_body> request, SocketEvents events,
                   std::shared_ptr<void> place);

}  // namespace grinder::wire
