#include "schema/wire/server.hpp"

#include "schema/wire/read_body.hpp"

#include <poll.h>
#include <boost/asio/co_spawn.hpp>
#include <boost/asio/detached.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/write.hpp>
#include <charconv>

#include "schema/base/log.hpp"
#include "schema/base/text.hpp"
#include "schema/wire/connection_limit.hpp"

namespace grinder::wire {
namespace {

struct Server {
  Tcp::acceptor acceptor;
  Workers* workers;
  ServerHooks hooks;
  std::shared_ptr<Tls> tls;
  std::shared_ptr<ConnectionLimit> connections = std::make_shared<ConnectionLimit>(hooks.max_connections);
  // For those that are only being told that there is no room.
  std::shared_ptr<ConnectionLimit> connections_to_refuse = std::make_shared<ConnectionLimit>(64);
};

struct Connection {
  Stream stream;
  beast::flat_buffer buffer;
  std::shared_ptr<Server> server;
  std::shared_ptr<ConnectionLimit::Permit> permit;

  void expect_request() {
    permit->idle([this] { stream.close(); });
  }
};

// After its first half minute, a body must keep up this many bytes a second.
constexpr uint64_t slowest_body = 4096;

using Parser = http::request_parser<http::buffer_body>;

// Lets a coroutine wait for a value from another thread.
template <class Value>
class Promise : public std::enable_shared_from_this<Promise<Value>> {
 public:
  explicit Promise(const asio::any_io_executor& executor) : timer_(executor) {}

  void keep(Value value) {
    asio::post(timer_.get_executor(), [self = this->shared_from_this(), value = std::move(value)]() mutable {
      self->value_ = std::move(value);
      self->timer_.cancel();
    });
  }

  // Throws if the peer of `socket` goes away, so that a long wait does not keep its permit.
  awaitable<Value> wait(Tcp::socket* socket) {
    for (beast::error_code cancelled; !value_;) {
      timer_.expires_after(std::chrono::seconds(1));
      co_await timer_.async_wait(asio::redirect_error(use_awaitable, cancelled));
      pollfd watched{socket->native_handle(), POLLRDHUP, 0};
      if (!value_ && (!socket->is_open() || poll(&watched, 1, 0) > 0))
        throw boost::system::system_error(asio::error::eof);
    }
    co_return std::move(*value_);
  }

 private:
  asio::steady_timer timer_;
  std::optional<Value> value_;
};

awaitable<std::string> on_worker(Connection* connection, std::function<std::string()> work) {
  using Outcome = std::pair<std::string, std::exception_ptr>;
  const auto promise = std::make_shared<Promise<Outcome>>(connection->stream.get_executor());
  connection->server->workers->post([promise, work = std::move(work)] {
    try {
      promise->keep({work(), nullptr});
    } catch (const std::exception&) {
      promise->keep({"", std::current_exception()});
    }
  });
  Outcome outcome = co_await promise->wait(&connection->stream.socket());
  if (outcome.second) std::rethrow_exception(outcome.second);
  co_return std::move(outcome.first);
}

awaitable<void> write(Connection* connection, std::string bytes) {
  for (size_t sent = 0; sent < bytes.size();) {
    connection->stream.expires_after(stall_limit);
    sent += co_await connection->stream.async_write_some(asio::buffer(bytes) + sent, use_awaitable);
  }
}

std::string response_head(const Response& response, bool keep_alive) {
  const auto reason = http::obsolete_reason(http::int_to_status(response.status));
  std::string head = "HTTP/1.1 " + std::to_string(response.status) + " " + std::string(reason) + "\r\n";
  for (const auto& [name, value] : response.headers)
    head.append(name).append(": ").append(printable(value)).append("\r\n");
  if (response.source) {
    head += "Transfer-Encoding: chunked\r\n";
  } else if (response.status != 204) {
    head += "Content-Length: " + std::to_string(response.body.size()) + "\r\n";
  }
  return head + (keep_alive ? "\r\n" : "Connection: close\r\n\r\n");
}

std::string as_chunk(const std::string& piece) {
  std::array<char, 16> size{};
  const char* end = std::to_chars(size.data(), size.data() + size.size(), piece.size(), 16).ptr;
  return std::string(size.data(), end - size.data()) + "\r\n" + piece + "\r\n";
}

awaitable<void> send(Connection* connection, Response response, bool head_only, bool keep_alive) {
  std::string bytes = response_head(response, keep_alive);
  if (!head_only) bytes += response.body;
  co_await write(connection, std::move(bytes));
  if (head_only || !response.source) co_return;
  // The source has state, so every piece must come from the same copy.
  const auto source = std::make_shared<BodySource>(std::move(response.source));
  const BodySource next = [source] { return (*source)(); };
  for (bool more = true; more;) {
    const std::string piece = co_await on_worker(connection, next);
    more = !piece.empty();
    co_await write(connection, as_chunk(piece));
  }
}

// Closing with input unread would reset the connection, and the client might never see why it was refused.
awaitable<void> refuse(Connection* connection, Response response, bool head_only) {
  co_await send(connection, std::move(response), head_only, false);
  connection->stream.socket().shutdown(Tcp::socket::shutdown_send);
  connection->stream.expires_after(std::chrono::seconds(2));
  std::string discarded(65536, '\0');
  while (true) co_await connection->stream.async_read_some(asio::buffer(discarded), use_awaitable);
}

// False if the body is too large.
awaitable<bool> read_body(Connection* connection, Parser* parser, const Accept* accept, Request* request) {
  const auto limit = static_cast<uint64_t>(accept->max_body_bytes);
  if (parser->content_length().value_or(0) > limit) co_return false;
  if (lower_case(request->header("expect")) == "100-continue") {
    const std::string go_on = "HTTP/1.1 100 Continue\r\n\r\n";
    co_await write(connection, go_on);
  }
  const auto began = std::chrono::steady_clock::now();
  for (uint64_t size = 0; !parser->is_done();) {
    if (std::chrono::steady_clock::now() > began + stall_limit + std::chrono::seconds(size / slowest_body))
      throw boost::system::system_error(asio::error::timed_out);
    const std::string piece = co_await read_piece(&connection->stream, &connection->buffer, parser);
    size += piece.size();
    if (size > limit) co_return false;
    request->body += piece;
    if (!accept->sink || (request->body.size() < (1 << 20) && !parser->is_done())) continue;
    const std::function<std::string()> store = [sink = accept->sink, bytes = std::exchange(request->body, "")] {
      sink(bytes);
      return std::string();
    };
    co_await on_worker(connection, store);
  }
  co_return true;
}

std::optional<Request> request_from(const http::request_header<>& head) {
  Request request;
  request.method = head.method_string();
  for (const auto& field : head) request.headers[lower_case(field.name_string())] = field.value();
  return parse_target(head.target(), request) ? std::optional(std::move(request)) : std::nullopt;
}

// Serves one request. True if the connection can take another.
awaitable<bool> serve_request(Connection* connection) {
  Parser parser;
  parser.header_limit(32768);
  parser.body_limit(UINT64_MAX);
  beast::error_code error;
  connection->stream.expires_after(stall_limit);
  connection->expect_request();
  co_await http::async_read_header(connection->stream, connection->buffer, parser,
                                   asio::redirect_error(use_awaitable, error));
  const bool unreadable = error.category() == make_error_code(http::error::bad_method).category();
  if (error == http::error::end_of_stream || (error && !unreadable)) co_return false;

  const ServerHooks& hooks = connection->server->hooks;
  std::optional<Request> request = error ? std::nullopt : request_from(parser.get());
  if (!request) {
    std::string reason = error ? error.message() : "bad target";
    if (error == http::error::header_limit) reason = "the limit for headers is 32 KiB";
    Response response = hooks.malformed(reason);
    co_await refuse(connection, std::move(response), false);
    co_return false;
  }
  const bool head_only = request->method == "HEAD";
  request->secure = connection->server->tls != nullptr;
  Admission admission = hooks.admit(*request);
  if (auto* events = std::get_if<SocketEvents>(&admission)) {
    connection->permit->in_use();
    accept_socket(connection->stream, http::request<http::empty_body>(parser.get().base()), std::move(*events),
                  connection->permit);
    co_return false;
  }
  const Accept* accept = std::get_if<Accept>(&admission);
  bool wanted = accept != nullptr;
  // Anyone may send a small body, so being slow with one, or with its answer, must not hold a permit.
  if (wanted && accept->max_body_bytes > small_body_bytes) connection->permit->in_use();
  if (wanted) wanted = co_await read_body(connection, &parser, accept, &*request);
  if (!wanted) {
    Response response = accept != nullptr ? accept->too_large : std::get<Response>(admission);
    co_await refuse(connection, std::move(response), head_only);
    co_return false;
  }

  const auto promise = std::make_shared<Promise<Response>>(connection->stream.get_executor());
  accept->handle(std::move(*request), [promise](Response response) { promise->keep(std::move(response)); });
  Response response = co_await promise->wait(&connection->stream.socket());
  const bool keep_alive = parser.keep_alive() && parser.get().version() == 11;
  co_await send(connection, std::move(response), head_only, keep_alive);
  co_return keep_alive;
}

awaitable<void> serve_connection(Tcp::socket socket, std::shared_ptr<Server> server) {
  std::shared_ptr<ConnectionLimit::Permit> permit = server->connections->take();
  const bool has_room = permit != nullptr;
  if (!has_room) permit = server->connections_to_refuse->take();
  if (!permit) co_return;
  Connection connection{Stream(std::move(socket)), beast::flat_buffer(), std::move(server), std::move(permit)};
  try {
    connection.stream.socket().set_option(Tcp::no_delay(true));
    connection.expect_request();
    connection.stream.expires_after(stall_limit);
    if (connection.server->tls) co_await connection.stream.secure_as_server(connection.server->tls);
    if (!has_room) co_await refuse(&connection, connection.server->hooks.too_many_connections, false);
    for (bool more = true; more;) more = co_await serve_request(&connection);
  } catch (const boost::system::system_error&) {
    // The client went away or stalled.
  } catch (const std::exception& error) {
    log::error(std::string("cut a connection: ") + error.what());
  }
}

awaitable<void> accept_connections(std::shared_ptr<Server> server) {
  asio::steady_timer pause(server->acceptor.get_executor());
  while (true) {
    beast::error_code error;
    Tcp::socket socket(server->acceptor.get_executor());
    co_await server->acceptor.async_accept(socket, asio::redirect_error(use_awaitable, error));
    if (!error) {
      asio::co_spawn(server->acceptor.get_executor(), serve_connection(std::move(socket), server), asio::detached);
      continue;
    }
    // Most likely out of descriptors, which trying again at once would not cure.
    log::warn("cannot accept a connection: " + error.message());
    pause.expires_after(std::chrono::milliseconds(250));
    co_await pause.async_wait(use_awaitable);
  }
}

}  // namespace

Address listen(EventLoop& loop, Workers& workers, const Address& address, ServerHooks hooks) {
  try {
    const Tcp::endpoint endpoint = *Tcp::resolver(loop.context()).resolve(address.host, address.port).begin();
    auto server = std::make_shared<Server>(
        Server{Tcp::acceptor(loop.context(), endpoint), &workers, std::move(hooks), address.tls});
    Address bound{address.host, std::to_string(server->acceptor.local_endpoint().port()), ""};
    asio::co_spawn(loop.context(), accept_connections(std::move(server)), asio::detached);
    return bound;
  } catch (const boost::system::system_error& error) {
    throw std::runtime_error("cannot listen on " + address.authority() + ": " + error.code().message());
  }
}

}  // namespace grinder::wire
