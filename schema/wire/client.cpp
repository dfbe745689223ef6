#include "schema/wire/client.hpp"

#include "schema/wire/stream.hpp"

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/http/buffer_body.hpp>
#include <boost/beast/http/read.hpp>

#include "schema/wire/read_body.hpp"

namespace grinder::wire {

namespace {

// Its codes are the statuses of a proxy's answers, or 1 for none.
class ProxyErrors final : public boost::system::error_category {
 public:
  const char* name() const noexcept override { return "proxy"; }
  std::string message(int status) const override {
    return status == 1 ? "the proxy cannot be reached" : "the proxy answered " + std::to_string(status);
  }
};

awaitable<Stream> connect_to(std::string host, std::string port) {
  const auto executor = co_await asio::this_coro::executor;
  Tcp::resolver resolver(executor);
  const auto endpoints = co_await resolver.async_resolve(host, port, use_awaitable);
  Stream stream{Tcp::socket(executor)};
  stream.expires_after(std::chrono::seconds(10));
  co_await stream.connect(endpoints);
  stream.socket().set_option(Tcp::no_delay(true));
  stream.expires_after(stall_limit);
  co_return stream;
}

// Gives the proxy's status, and sets the tunnel if that is 200.
awaitable<int> ask_for_tunnel(const Address* address, std::optional<Stream>* tunnel) {
  const Proxy& proxy = *address->proxy;
  std::string request = "CONNECT " + address->authority() + " HTTP/1.1\r\nHost: " + address->authority() + "\r\n";
  if (!proxy.authorization.empty()) request += "Proxy-Authorization: " + proxy.authorization + "\r\n";
  request += "User-Agent: " + user_agent() + "\r\n\r\n";
  beast::flat_buffer buffer;
  http::response_parser<http::buffer_body> parser;
  parser.skip(true);
  try {
    Stream stream = co_await connect_to(proxy.host, proxy.port);
    co_await asio::async_write(stream, asio::buffer(request), use_awaitable);
    co_await http::async_read_header(stream, buffer, parser, use_awaitable);
    if (parser.get().result_int() == 200) tunnel->emplace(stream);
  } catch (const boost::system::system_error&) {
    co_return 1;
  }
  co_return static_cast<int>(parser.get().result_int());
}

}  // namespace

awaitable<Stream> dial(Address address) {
  static const ProxyErrors proxy_errors;
  std::optional<Stream> stream;
  int proxy_status = 0;
  if (address.proxy) proxy_status = co_await ask_for_tunnel(&address, &stream);
  try {
    if (!stream && (!address.proxy || address.proxy->is_optional)) {
      Stream direct = co_await connect_to(address.host, address.port);
      stream.emplace(direct);
    }
  } catch (const boost::system::system_error&) {
    if (!address.proxy) throw;
  }
  if (!stream) throw boost::system::system_error(proxy_status, proxy_errors);
  if (address.tls) co_await stream->secure_as_client(address.tls, address.host);
  co_return *stream;
}

namespace {

std::string request_head(const Address& address, const Call& call) {
  std::string head = call.method + " " + address.prefix + call.path + " HTTP/1.1\r\nHost: " + address.authority() +
                     "\r\nUser-Agent: " + user_agent() +
                     "\r\nConnection: close\r\nContent-Length: " + std::to_string(call.body_size) + "\r\n";
  for (const auto& [name, value] : call.headers) head.append(name).append(": ").append(value).append("\r\n");
  return head + "\r\n";
}

awaitable<void> converse(const Address* address, const Call* call, Response* response) {
  Stream stream = co_await dial(*address);
  for (std::string piece = request_head(*address, *call); !piece.empty(); piece = call->source ? call->source() : "") {
    stream.expires_after(stall_limit);
    co_await asio::async_write(stream, asio::buffer(piece), use_awaitable);
  }

  beast::flat_buffer buffer;
  http::response_parser<http::buffer_body> parser;
  parser.body_limit(UINT64_MAX);
  // The server syncs an upload before it answers.
  stream.expires_after(std::chrono::minutes(5));
  co_await http::async_read_header(stream, buffer, parser, use_awaitable);
  response->status = static_cast<int>(parser.get().result_int());
  while (!parser.is_done()) {
    const std::string piece = co_await read_piece(&stream, &buffer, &parser);
    if (response->status == 200 && call->sink) {
      call->sink(piece);
    } else if (response->body.size() < (2 << 20)) {
      response->body += piece;
    }
  }
}

}  // namespace

Response exchange(const Address& address, const Call& call) {
  Response response;
  std::exception_ptr failure;
  asio::io_context context(1);
  asio::co_spawn(context, converse(&address, &call, &response), [&](std::exception_ptr e) { failure = std::move(e); });
  while (!context.stopped()) {
    if (call.given_up && call.given_up()) throw std::runtime_error("interrupted");
    context.run_for(std::chrono::milliseconds(200));
  }
  try {
    if (failure) std::rethrow_exception(failure);
  } catch (const boost::system::system_error& error) {
    throw std::runtime_error(address.authority() + ": " + error.code().message());
  }
  return response;
}

}  // namespace grinder::wire
