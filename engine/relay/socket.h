#pragma once

#include <memory>
#include <string>

#include "engine/base/error.h"
#include "engine/base/file.h"

namespace gitkv::relay {

/// A TCP connection, perhaps under TLS. It is for one thread. Its failures are Fault::unreachable, but for a
/// certificate that it can't trust, which is Fault::denied.
class Socket {
 public:
  /// TLS trusts the system's authorities, and those in $GIT_SSL_CAINFO.
  Socket(const std::string& host, const std::string& port, bool uses_tls, const Patience& patience);
  Socket(const Socket&) = delete;
  Socket& operator=(const Socket&) = delete;
  ~Socket();

  void send(std::string_view bytes, const Patience& patience);
  /// Some bytes, or none if none came within `wait`.
  std::string receive(Duration wait, const Patience& patience);

  /// How long a server may keep silent when it is its turn.
  static constexpr std::chrono::seconds kSilenceMax{15};
  [[nodiscard]] Error unreachable(std::string_view cause) const;

 private:
  struct Tls;

  void connect(const std::string& port, const Patience& patience);
  void shake_hands(const Patience& patience);
  [[nodiscard]] bool await(short events, Duration wait, const Patience& patience) const;
  void send_raw(std::string_view bytes, const Patience& patience);
  std::string receive_raw(Duration wait, const Patience& patience);
  /// Sends what TLS has to say, and gives it what comes within `wait`. Returns whether anything did.
  bool feed_tls(Duration wait, const Patience& patience);
  void drain_tls(const Patience& patience);

  std::string host_;
  File descriptor_;
  std::unique_ptr<Tls> tls_;
};

}  // namespace gitkv::relay
