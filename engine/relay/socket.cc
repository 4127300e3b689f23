#include "engine/relay/socket.h"

#include <netdb.h>
#include <netinet/tcp.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <poll.h>

#include <algorithm>
#include <cstring>

#include "engine/base/handle.h"
#include "engine/base/text.h"

namespace gitkv::relay {
namespace {

constexpr size_t kPieceBytes = 64 << 10;

}  // namespace

/// OpenSSL works on memory, and we move its bytes: its own writes to a closed socket would raise SIGPIPE.
struct Socket::Tls {
  Handle<SSL_CTX, SSL_CTX_free> context{SSL_CTX_new(TLS_client_method())};
  Handle<SSL, SSL_free> session;
};

Socket::Socket(const std::string& host, const std::string& port, bool uses_tls, const Patience& patience)
    : host_(host) {
  connect(port, patience);
  if (uses_tls) shake_hands(patience);
}

Socket::~Socket() = default;

void Socket::connect(const std::string& port, const Patience& patience) {
  const addrinfo hints{.ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int code = getaddrinfo(host_.c_str(), port.c_str(), &hints, &found)) throw unreachable(gai_strerror(code));
  const Handle<addrinfo, freeaddrinfo> addresses(found);
  int error = 0;
  for (const addrinfo* address = found; address != nullptr; address = address->ai_next) {
    descriptor_ = File(socket(address->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
    const int descriptor = descriptor_.descriptor();
    error = descriptor >= 0 && ::connect(descriptor, address->ai_addr, address->ai_addrlen) == 0 ? 0 : errno;
    if (error == EINPROGRESS) {
      error = ETIMEDOUT;
      socklen_t size = sizeof(error);
      if (await(POLLOUT, kSilenceMax, patience)) getsockopt(descriptor, SOL_SOCKET, SO_ERROR, &error, &size);
    }
    if (error != 0) continue;
    const int on = 1;
    setsockopt(descriptor, IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on));
    return;
  }
  throw unreachable(std::strerror(error));
}

void Socket::shake_hands(const Patience& patience) {
  tls_ = std::make_unique<Tls>();
  SSL_CTX* context = tls_->context.get();
  SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
  SSL_CTX_set_verify(context, SSL_VERIFY_PEER, nullptr);
  SSL_CTX_set_default_verify_paths(context);
  if (const auto authorities = environment("GIT_SSL_CAINFO")) SSL_CTX_load_verify_file(context, authorities->c_str());
  tls_->session.reset(SSL_new(context));
  SSL* session = tls_->session.get();
  SSL_set_bio(session, BIO_new(BIO_s_mem()), BIO_new(BIO_s_mem()));
  SSL_set_tlsext_host_name(session, host_.c_str());
  SSL_set1_host(session, host_.c_str());

  ERR_clear_error();
  for (int result = 0; (result = SSL_connect(session)) != 1;) {
    if (const long verdict = SSL_get_verify_result(session); verdict != X509_V_OK) {
      throw Error(Fault::denied, "cannot trust " + printable(host_) + ": " + X509_verify_cert_error_string(verdict) +
                                     "; if its authority is private, name that in GIT_SSL_CAINFO");
    }
    if (SSL_get_error(session, result) != SSL_ERROR_WANT_READ || !feed_tls(kSilenceMax, patience))
      throw unreachable("it doesn't answer in TLS");
  }
}

void Socket::send(std::string_view bytes, const Patience& patience) {
  if (!tls_) return send_raw(bytes, patience);
  for (size_t written = 0; !bytes.empty(); bytes.remove_prefix(written)) {
    if (SSL_write_ex(tls_->session.get(), bytes.data(), std::min(bytes.size(), kPieceBytes), &written) != 1)
      throw unreachable("its TLS session has failed");
    drain_tls(patience);
  }
}

std::string Socket::receive(Duration wait, const Patience& patience) {
  if (!tls_) return receive_raw(wait, patience);
  std::string bytes(kPieceBytes, '\0');
  size_t size = 0;
  ERR_clear_error();
  while (SSL_read_ex(tls_->session.get(), bytes.data(), bytes.size(), &size) != 1) {
    if (SSL_get_error(tls_->session.get(), 0) != SSL_ERROR_WANT_READ) throw unreachable("it closed the connection");
    if (!feed_tls(wait, patience)) return "";
  }
  bytes.resize(size);
  return bytes;
}

bool Socket::feed_tls(Duration wait, const Patience& patience) {
  drain_tls(patience);
  const std::string bytes = receive_raw(wait, patience);
  BIO_write(SSL_get_rbio(tls_->session.get()), bytes.data(), static_cast<int>(bytes.size()));
  return !bytes.empty();
}

void Socket::drain_tls(const Patience& patience) {
  BIO* output = SSL_get_wbio(tls_->session.get());
  std::string bytes(BIO_ctrl_pending(output), '\0');
  BIO_read(output, bytes.data(), static_cast<int>(bytes.size()));
  send_raw(bytes, patience);
}

void Socket::send_raw(std::string_view bytes, const Patience& patience) {
  while (!bytes.empty()) {
    if (!await(POLLOUT, kSilenceMax, patience)) throw unreachable("it stopped listening");
    const ssize_t sent = ::send(descriptor_.descriptor(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno != EAGAIN) throw unreachable(std::strerror(errno));
    bytes.remove_prefix(std::max<ssize_t>(sent, 0));
  }
}

std::string Socket::receive_raw(Duration wait, const Patience& patience) {
  if (!await(POLLIN, wait, patience)) return "";
  std::string bytes(kPieceBytes, '\0');
  const ssize_t size = recv(descriptor_.descriptor(), bytes.data(), bytes.size(), 0);
  if (size <= 0) throw unreachable(size == 0 ? "it closed the connection" : std::strerror(errno));
  bytes.resize(size);
  return bytes;
}

bool Socket::await(short events, Duration wait, const Patience& patience) const {
  pollfd wanted{descriptor_.descriptor(), events, 0};
  for (const Instant end = now() + wait;; patience.check()) {
    const Duration left = std::clamp<Duration>(end - now(), {}, Patience::kCheckInterval);
    const timespec limit = to_timespec(Time(left));
    if (ppoll(&wanted, 1, &limit, nullptr) > 0) return true;
    if (now() >= end) return false;
  }
}

Error Socket::unreachable(std::string_view cause) const {
  return {Fault::unreachable, "cannot reach Redis at " + printable(host_) + ": " + one_line(cause) +
                                  "; check GITKV_REDIS_URL and the network"};
}

}  // namespace gitkv::relay
