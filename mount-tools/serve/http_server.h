#pragma once

#include <exception>

#include "engine/base/file.h"
#include "engine/base/stop_signal.h"
#include "mount-tools/serve/message.h"

struct MHD_Daemon;

namespace gitkv::serve {

/// What a server asks about each request, on many threads at once.
class Handler {
 public:
  virtual ~Handler() = default;

  /// Sees a request before its body is read. Returns how large that may be, or throws to turn the request away.
  virtual uint64_t admit(const Request& request) = 0;
  virtual Response answer(const Request& request) = 0;
  /// The answer to a request for which anything was thrown.
  virtual Response explain(const Request& request, const std::exception& failure) = 0;
};

/// The one adapter to libmicrohttpd. Each connection has a thread, so a handler may wait.
class HttpServer {
 public:
  struct Limits {
    /// Any more are closed at once.
    unsigned connections = 0;
    /// For a request's Patience.
    Duration timeout{};
  };

  /// Serves from now on. `stop` ends the patience of every request.
  HttpServer(File listener, Handler& handler, const Limits& limits, const StopSignal& stop);
  HttpServer(const HttpServer&) = delete;
  HttpServer& operator=(const HttpServer&) = delete;
  /// Gives the requests under way a moment to be answered.
  ~HttpServer();

 private:
  class Exchange;

  Handler& handler_;
  Limits limits_;
  const StopSignal& stop_;
  Budget memory_;
  std::atomic<unsigned> exchanges_ = 0;
  File listener_;
  MHD_Daemon* daemon_;
};

}  // namespace gitkv::serve
