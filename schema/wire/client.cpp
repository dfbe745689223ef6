#include "schema/wire/client.hpp"

#include "schema/wire/stream.hpp"

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/http/buffer_body.hpp>
#include <boost/beast/http/read.hpp>

#include "schema/wire/read_body.hpp"

namespace grinder::wire {

awaitable<Stream> dial(Address address) {
  const auto executor = co_await asio::this_coro::executor;
  Tcp::resolver resolver(executor);
  const auto endpoints = co_await resolver.async_resolve(address.host, address.port, use_awaitable);
  Stream stream{Tcp::socket(executor)};
  stream.expires_after(std::chrono::seconds(10));
  co_await stream.connect(endpoints);
  stream.socket().set_option(Tcp::no_delay(true));
  stream.expires_after(stall_limit);
  if (address.tls) co_await stream.secure_as_client(address.tls, address.host);
  co_return stream;
}

namespace {

std::string request_head(const Address& address, const Call& call) {
  std::string head = call.method + " " + address.prefix + call.path + " HTTP/1.1\r\nHost: " + address.authority() +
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
