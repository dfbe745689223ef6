#include "schema/wire/stream.hpp"

#include <boost/asio/connect.hpp>
#include <boost/asio/redirect_error.hpp>
#include <boost/asio/ssl/context.hpp>
#include <boost/asio/ssl/stream.hpp>
#include <boost/asio/steady_timer.hpp>
#include <optional>
#include <tuple>

#include "schema/base/error.hpp"
#include "schema/base/files.hpp"

namespace grinder::wire {

namespace ssl = asio::ssl;

struct Tls {
  Tls() { SSL_CTX_set_min_proto_version(context.native_handle(), TLS1_2_VERSION); }
  ssl::context context{ssl::context::tls};
};

namespace {

void load(const std::string& option, const std::string& path, const std::function<void(asio::const_buffer)>& use) {
  try {
    use(asio::buffer(read_file(path, 16 << 20)));
  } catch (const boost::system::system_error& error) {
    throw BadInput(option, path + " cannot be used: " + error.code().message());
  } catch (const std::system_error& error) {
    throw BadInput(option, error.what());
  }
}

// The reasons why a certificate is refused, which OpenSSL's own error leaves out.
class VerifyErrors final : public boost::system::error_category {
 public:
  const char* name() const noexcept override { return "certificate"; }
  std::string message(int code) const override {
    const bool is_misnamed = code == X509_V_ERR_HOSTNAME_MISMATCH || code == X509_V_ERR_IP_ADDRESS_MISMATCH;
    return std::string("its certificate is refused: ") + X509_verify_cert_error_string(code) +
           (is_misnamed ? "" : " (--ca-file names who signed it)");
  }
};

}  // namespace

std::shared_ptr<Tls> tls_for_server(const std::string& certificate_file, const std::string& key_file) {
  auto tls = std::make_shared<Tls>();
  // Without this, OpenSSL would ask the terminal for the password of an encrypted key.
  tls->context.set_password_callback([](size_t, ssl::context::password_purpose) { return std::string(); });
  load("tls_cert", certificate_file, [&](asio::const_buffer pem) { tls->context.use_certificate_chain(pem); });
  load("tls_key", key_file, [&](asio::const_buffer pem) { tls->context.use_private_key(pem, ssl::context::pem); });
  if (SSL_CTX_check_private_key(tls->context.native_handle()) != 1)
    throw BadInput("tls_key", "it is not the key of " + certificate_file);
  return tls;
}

std::shared_ptr<Tls> tls_for_client(const std::string& ca_file) {
  auto tls = std::make_shared<Tls>();
  tls->context.set_verify_mode(ssl::verify_peer);
  if (ca_file.empty()) {
    tls->context.set_default_verify_paths();
  } else {
    load("--ca-file", ca_file, [&](asio::const_buffer pem) { tls->context.add_certificate_authority(pem); });
    // As with curl, the file may hold the server's own certificate or an intermediate one, and not only a root.
    X509_VERIFY_PARAM_set_flags(SSL_CTX_get0_param(tls->context.native_handle()), X509_V_FLAG_PARTIAL_CHAIN);
  }
  return tls;
}

struct Stream::State : std::enable_shared_from_this<State> {
  explicit State(Tcp::socket tcp) : socket(std::move(tcp)), timer(socket.get_executor()) {}

  void begin() {
    if (!deadline) return;
    timer.expires_at(*deadline);
    timer.async_wait([weak = weak_from_this(), serial = ++operations](beast::error_code error) {
      const auto self = weak.lock();
      if (error || !self || self->operations != serial) return;
      self->timed_out = true;
      std::ignore = self->socket.close(error);
    });
  }

  beast::error_code end(beast::error_code error) {
    ++operations;
    timer.cancel();
    if (error && timed_out) return asio::error::timed_out;
    // Every message states its own length, so a cut without TLS's goodbye cannot pass for a whole one.
    return error == ssl::error::stream_truncated ? asio::error::eof : error;
  }

  auto completion(Done done) {
    begin();
    return Done([self = shared_from_this(), done = std::move(done)](beast::error_code error, size_t size) {
      done(self->end(error), size);
    });
  }

  awaitable<void> handshake(ssl::stream_base::handshake_type side) {
    static const VerifyErrors verify_errors;
    beast::error_code error;
    begin();
    co_await secured->async_handshake(side, asio::redirect_error(use_awaitable, error));
    error = end(error);
    const auto refusal = static_cast<int>(SSL_get_verify_result(secured->native_handle()));
    if (error)
      throw boost::system::system_error(refusal == X509_V_OK ? error : beast::error_code(refusal, verify_errors));
  }

  Tcp::socket socket;
  std::shared_ptr<Tls> tls;
  std::optional<ssl::stream<Tcp::socket&>> secured;
  std::string outgoing;
  asio::steady_timer timer;
  std::optional<std::chrono::steady_clock::time_point> deadline;
  uint64_t operations = 0;  // Tells a timer that fired as its operation ended from one that is still wanted.
  bool timed_out = false;
};

Stream::Stream(Tcp::socket socket) : state_(std::make_shared<State>(std::move(socket))) {}

Stream::executor_type Stream::get_executor() const {
  return state_->socket.get_executor();
}

Tcp::socket& Stream::socket() {
  return state_->socket;
}

void Stream::close() {
  beast::error_code ignored;
  std::ignore = state_->socket.close(ignored);
}

void Stream::expires_after(std::chrono::steady_clock::duration time) {
  state_->deadline = std::chrono::steady_clock::now() + time;
}

void Stream::expires_never() {
  state_->deadline.reset();
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): a coroutine's arguments must be its own.
awaitable<void> Stream::connect(Tcp::resolver::results_type endpoints) {
  beast::error_code error;
  state_->begin();
  co_await asio::async_connect(state_->socket, endpoints, asio::redirect_error(use_awaitable, error));
  error = state_->end(error);
  if (error) throw boost::system::system_error(error);
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): a coroutine's arguments must be its own.
awaitable<void> Stream::secure_as_client(std::shared_ptr<Tls> tls, std::string host) {
  state_->tls = std::move(tls);
  SSL* session = state_->secured.emplace(state_->socket, state_->tls->context).native_handle();
  // An address is checked as one, and is no name to announce.
  if (X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(session), host.c_str()) != 1) {
    if (SSL_set1_host(session, host.c_str()) != 1) throw boost::system::system_error(asio::error::invalid_argument);
    SSL_set_tlsext_host_name(session, host.c_str());
  }
  co_await state_->handshake(ssl::stream_base::client);
}

awaitable<void> Stream::secure_as_server(std::shared_ptr<Tls> tls) {
  state_->tls = std::move(tls);
  state_->secured.emplace(state_->socket, state_->tls->context);
  co_await state_->handshake(ssl::stream_base::server);
}

void Stream::read(asio::mutable_buffer buffer, Done done) {
  Done completion = state_->completion(std::move(done));
  state_->secured ? state_->secured->async_read_some(buffer, std::move(completion))
                  : state_->socket.async_read_some(buffer, std::move(completion));
}

void Stream::write(std::string bytes, Done done) {
  state_->outgoing = std::move(bytes);
  const asio::const_buffer buffer = asio::buffer(state_->outgoing);
  Done completion = state_->completion(std::move(done));
  state_->secured ? state_->secured->async_write_some(buffer, std::move(completion))
                  : state_->socket.async_write_some(buffer, std::move(completion));
}

}  // namespace grinder::wire
