#pragma once

// Private to schema/wire.
#include "schema/wire/stream.hpp"

#include <boost/asio/redirect_error.hpp>
#include <boost/beast/http/buffer_body.hpp>
#include <boost/beast/http/read.hpp>

namespace grinder::wire {

// What has arrived of a message's body since the last call. It may be empty.
template <bool is_request>
awaitable<std::string> read_piece(Stream* stream, beast::flat_buffer* buffer,
                                  http::parser<is_request, http::buffer_body>* parser) {
  constexpr uint64_t largest = 65536;
  std::string piece(std::min(largest, parser->content_length_remaining().value_or(largest)), '\0');
  // Beast reads no more at once than the buffer already has room for.
  buffer->reserve(piece.size());
  auto& body = parser->get().body();
  body.data = piece.data();
  body.size = piece.size();
  beast::error_code error;
  stream->expires_after(stall_limit);
  co_await http::async_read_some(*stream, *buffer, *parser, asio::redirect_error(use_awaitable, error));
  if (error && error != http::error::need_buffer) throw boost::system::system_error(error);
  piece.resize(piece.size() - body.size);
  co_return piece;
}

}  // namespace grinder::wire
