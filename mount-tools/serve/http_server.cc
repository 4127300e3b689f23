#include "mount-tools/serve/http_server.h"

#include <fmt/core.h>
#include <microhttpd.h>
#include <poll.h>

#include <utility>

#include "engine/base/error.h"
#include "engine/base/handle.h"

namespace gitkv::serve {
namespace {

using namespace std::chrono_literals;

constexpr uint64_t kBytesUnderWayMax = 512 << 20;
/// A client that is still sending may miss the answer, so this much of a refused body is read and dropped.
constexpr uint64_t kDroppedBytesMax = 16 << 20;
constexpr size_t kStreamBlockBytes = 16 << 10;
constexpr unsigned kIdleSeconds = 60;

std::string percent_decoded(const char* text) {
  std::string decoded(text != nullptr ? text : "");
  decoded.resize(MHD_http_unescape(decoded.data()));
  return decoded;
}

/// The library would end a path at %00, and so name another key.
size_t leave_encoded(void* /*unused*/, MHD_Connection* /*connection*/, char* text) {
  return std::string_view(text).size();
}

MHD_Result take_field(void* context, MHD_ValueKind kind, const char* name, const char* value) {
  Request& request = *static_cast<Request*>(context);
  if (kind == MHD_HEADER_KIND) request.headers.emplace_back(name, value);
  if (kind == MHD_GET_ARGUMENT_KIND && *name != '\0')
    request.parameters.emplace(percent_decoded(name), percent_decoded(value));
  return MHD_YES;
}

}  // namespace

/// One request, from its headers to the last byte of its answer.
class HttpServer::Exchange {
 public:
  /// The library calls this after the headers, for each piece of the body, and at its end.
  static MHD_Result advance(void* server, MHD_Connection* connection, const char* path, const char* method,
                            const char* /*version*/, const char* piece, size_t* piece_size, void** state) noexcept {
    try {
      auto* exchange = static_cast<Exchange*>(*state);
      if (exchange == nullptr) {
        *state = exchange = new Exchange(*static_cast<HttpServer*>(server), connection);
        return exchange->begin(method, path);
      }
      return *piece_size != 0 ? exchange->receive({piece, std::exchange(*piece_size, 0)}) : exchange->respond();
    } catch (const std::exception&) {
      return MHD_NO;
    }
  }

  static void end(void* /*unused*/, MHD_Connection* /*connection*/, void** state, MHD_RequestTerminationCode /*why*/) {
    delete static_cast<Exchange*>(std::exchange(*state, nullptr));
  }

 private:
  Exchange(HttpServer& server, MHD_Connection* connection)
      : server_(server), connection_(connection), request_(server.memory_, patience()) {
    ++server_.exchanges_;
  }
  ~Exchange() { --server_.exchanges_; }

  [[nodiscard]] Patience patience() const { return server_.stop_.patience().within(server_.limits_.timeout); }

  /// Runs `step`, unless the answer is already settled. A failure settles it.
  void attempt(const auto& step) {
    try {
      if (!response_) step();
    } catch (const std::exception& failure) {
      response_ = server_.handler_.explain(request_, failure);
    }
  }

  void make_room(uint64_t body_bytes) const {
    if (body_bytes > body_bytes_max_)
      throw Refusal(Code::too_large, fmt::format("the body is over the limit of {} bytes", body_bytes_max_));
    request_.reserve(body_bytes);
  }

  MHD_Result begin(const char* method, const char* path) {
    request_.method = method;
    request_.path = percent_decoded(path);
    MHD_get_connection_values(connection_, static_cast<MHD_ValueKind>(MHD_HEADER_KIND | MHD_GET_ARGUMENT_KIND),
                              take_field, &request_);
    const uint64_t size = parse_integer<uint64_t>(request_.header("Content-Length").value_or("")).value_or(0);
    attempt([&] {
      body_bytes_max_ = server_.handler_.admit(request_);
      make_room(size);
      request_.body.reserve(size);
    });
    return response_ && (size > kDroppedBytesMax || request_.header("Expect")) ? respond() : MHD_YES;
  }

  MHD_Result receive(std::string_view piece) {
    // The time that a body takes to arrive is the client's.
    request_.patience = patience();
    attempt([&] {
      make_room(request_.body.size() + piece.size());
      request_.body += piece;
    });
    if (response_) dropped_bytes_ += piece.size();
    return dropped_bytes_ <= kDroppedBytesMax ? MHD_YES : MHD_NO;
  }

  MHD_Result respond() {
    attempt([&] { response_ = server_.handler_.answer(request_); });
    const Handle<MHD_Response, MHD_destroy_response> reply(make_reply());
    if (!reply) return MHD_NO;
    for (const auto& [name, value] : response_->headers) MHD_add_response_header(reply.get(), name, value.c_str());
    return MHD_queue_response(connection_, static_cast<unsigned>(response_->code), reply.get());
  }

  MHD_Response* make_reply() {
    if (response_->stream || response_->size_left_out) {
      return MHD_create_response_from_callback(response_->size_left_out.value_or(MHD_SIZE_UNKNOWN), kStreamBlockBytes,
                                               stream_into, this, nullptr);
    }
    const std::string_view body = response_->body ? std::string_view(*response_->body) : "";
    return MHD_create_response_from_buffer(body.size(), const_cast<char*>(body.data()), MHD_RESPMEM_PERSISTENT);
  }

  static ssize_t stream_into(void* context, uint64_t /*position*/, char* buffer, size_t size) noexcept {
    Exchange& exchange = *static_cast<Exchange*>(context);
    try {
      while (exchange.unsent_.empty()) {
        if (exchange.client_has_left()) return MHD_CONTENT_READER_END_WITH_ERROR;
        if (exchange.server_.stop_.is_raised()) return MHD_CONTENT_READER_END_OF_STREAM;
        exchange.piece_ = exchange.response_->stream();
        if (!exchange.piece_) return MHD_CONTENT_READER_END_OF_STREAM;
        exchange.unsent_ = *exchange.piece_;
      }
    } catch (const std::exception&) {
      return MHD_CONTENT_READER_END_WITH_ERROR;
    }
    const size_t copied = exchange.unsent_.copy(buffer, size);
    exchange.unsent_.remove_prefix(copied);
    return static_cast<ssize_t>(copied);
  }

  [[nodiscard]] bool client_has_left() const {
    pollfd socket{MHD_get_connection_info(connection_, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd, POLLRDHUP, 0};
    return poll(&socket, 1, 0) > 0;
  }

  HttpServer& server_;
  MHD_Connection* connection_;
  Request request_;
  uint64_t body_bytes_max_ = 0;
  uint64_t dropped_bytes_ = 0;
  std::optional<Response> response_;
  std::optional<std::string> piece_;
  std::string_view unsent_;
};

HttpServer::HttpServer(File listener, Handler& handler, const Limits& limits, const StopSignal& stop)
    : handler_(handler),
      limits_(limits),
      stop_(stop),
      memory_(kBytesUnderWayMax),
      listener_(std::move(listener)),
      // clang-format off
      daemon_(MHD_start_daemon(MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC,
                               0, nullptr, nullptr, Exchange::advance, this,
                               MHD_OPTION_LISTEN_SOCKET, listener_.descriptor(),
                               MHD_OPTION_CONNECTION_LIMIT, limits.connections,
                               MHD_OPTION_CONNECTION_TIMEOUT, kIdleSeconds,
                               MHD_OPTION_NOTIFY_COMPLETED, Exchange::end, nullptr,
                               MHD_OPTION_UNESCAPE_CALLBACK, leave_encoded, nullptr,
                               MHD_OPTION_END)) {
  // clang-format on
  if (daemon_ == nullptr) throw_system_error("cannot start the HTTP server");
}

HttpServer::~HttpServer() {
  MHD_quiesce_daemon(daemon_);  // This also leaves the listener for us to close.
  Patience(2s).await([&] { return exchanges_ == 0; });
  MHD_stop_daemon(daemon_);
}

}  // namespace gitkv::serve
