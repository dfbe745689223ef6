#include "schema/wire/stream.hpp"

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/beast/websocket/stream.hpp>
#include <deque>

#include "schema/wire/client.hpp"

namespace grinder::wire {
namespace {

namespace websocket = beast::websocket;

constexpr size_t max_queued_bytes = 128 << 20;

class WebSocket final : public Socket, public std::enable_shared_from_this<WebSocket> {
 public:
  WebSocket(Stream connection, size_t max_message_bytes) : stream(std::move(connection)) {
    // Beast keeps the deadlines from here on.
    stream.next_layer().expires_never();
    // Each side pings after half the limit of silence, so a dead peer is noticed even when nothing is being said.
    stream.set_option(websocket::stream_base::timeout{stall_limit, stall_limit, true});
    stream.read_message_max(max_message_bytes);
    stream.write_buffer_bytes(16384);
  }

  void send(std::string message) override {
    asio::post(stream.get_executor(), [self = shared_from_this(), message = std::move(message)]() mutable {
      if (self->closing_) return;
      self->queued_bytes_ += message.size();
      if (self->queued_bytes_ > max_queued_bytes) return self->cut();
      self->queue_.push_back(std::move(message));
      self->start_writing();
    });
  }

  void close() override {
    asio::post(stream.get_executor(), [self = shared_from_this()] {
      if (!std::exchange(self->closing_, true)) self->start_writing();
    });
  }

  void cut() {
    closing_ = true;
    stream.next_layer().close();
  }

  // Leaving out deflate halves the build time.
  websocket::stream<Stream, false> stream;

 private:
  // Beast allows one write at a time.
  void start_writing() {
    if (!std::exchange(writing_, true)) write_next();
  }

  // This is no coroutine, since starting one for each message would cost more than the write.
  void write_next() {
    if (queue_.empty() && closing_) {
      return stream.async_close(websocket::close_code::normal, [self = shared_from_this()](beast::error_code error) {
        if (error) self->cut();
      });
    }
    writing_ = !queue_.empty();
    if (!writing_) return;
    stream.async_write(asio::buffer(queue_.front()), [self = shared_from_this()](beast::error_code error, size_t size) {
      if (error) return self->cut();
      self->queued_bytes_ -= size;
      self->queue_.pop_front();
      self->write_next();
    });
  }

  std::deque<std::string> queue_;
  size_t queued_bytes_ = 0;
  bool writing_ = false;
  bool closing_ = false;
};

// Ends only by throwing.
awaitable<void> read_messages(std::shared_ptr<WebSocket> socket, const SocketEvents* events) {
  events->on_open(socket);
  while (true) {
    beast::flat_buffer buffer;
    co_await socket->stream.async_read(buffer, use_awaitable);
    events->on_message(std::string(static_cast<const char*>(buffer.data().data()), buffer.size()));
  }
}

awaitable<void> serve_socket(Stream stream, http::request<http::empty_body> request, SocketEvents events,
                             std::shared_ptr<void> place) {
  const std::shared_ptr<void> held = std::move(place);
  const auto socket = std::make_shared<WebSocket>(std::move(stream), events.max_message_bytes);
  try {
    co_await socket->stream.async_accept(request, use_awaitable);
    co_await read_messages(socket, &events);
  } catch (const boost::system::system_error& error) {
    socket->cut();
    events.on_close(error.code().message(), 0);
  }
}

awaitable<void> open_socket(Address address, std::string path, Headers headers, SocketEvents events) {
  std::shared_ptr<WebSocket> socket;
  websocket::response_type response;
  try {
    Stream stream = co_await dial(address);
    socket = std::make_shared<WebSocket>(std::move(stream), events.max_message_bytes);
    socket->stream.set_option(websocket::stream_base::decorator([headers](websocket::request_type& request) {
      request.set("User-Agent", user_agent());
      for (const auto& [name, value] : headers) request.set(name, value);
    }));
    const std::string host = address.authority();
    const std::string target = address.prefix + path;
    co_await socket->stream.async_handshake(response, host, target, use_awaitable);
    co_await read_messages(socket, &events);
  } catch (const boost::system::system_error& error) {
    if (socket) socket->cut();
    const bool declined = error.code() == websocket::error::upgrade_declined;
    events.on_close(error.code().message(), declined ? static_cast<int>(response.result_int()) : 0);
  }
}

// Anything but a socket error is a fault of ours, and must not vanish with the coroutine.
void rethrow(const std::exception_ptr& failure) {
  if (failure) std::rethrow_exception(failure);
}

}  // namespace

void accept_socket(Stream stream, http::request<http::empty_body> request, SocketEvents events,
                   std::shared_ptr<void> place) {
  const auto executor = stream.get_executor();
  asio::co_spawn(executor, serve_socket(std::move(stream), std::move(request), std::move(events), std::move(place)),
                 rethrow);
}

void connect_socket(EventLoop& loop, const Address& address, const std::string& path, const Headers& headers,
                    SocketEvents events) {
  asio::co_spawn(loop.context(), open_socket(address, path, headers, std::move(events)), rethrow);
}

}  // namespace grinder::wire
