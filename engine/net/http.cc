#include "engine/net/http.h"

#include <curl/curl.h>
#include <fmt/core.h>

#include <array>

#include "engine/base/error.h"
#include "engine/base/handle.h"
#include "engine/net/url.h"

namespace gitkv::net {
namespace {

constexpr size_t kErrorBodyMax = 64 << 10;

std::string host_of(const Request& request) { return parse_url(request.url).value_or(Url()).host; }

/// One request and its response.
class Transfer {
 public:
  Transfer(CURLM* multi, const Request& request, const std::string& authorities, const Sink& sink)
      : multi_(multi), request_(request), sink_(sink) {
    for (const std::string& header : request.headers) {
      headers_.reset(curl_slist_append(headers_.release(), header.c_str()));
    }
    set(CURLOPT_URL, request.url.c_str());
    set(CURLOPT_HTTPHEADER, headers_.get());
    // Some hosts speak Git's protocol only to an agent that starts with "git/".
    set(CURLOPT_USERAGENT, "git/2.0 (gitkv " GITKV_VERSION ")");
    set(CURLOPT_ACCEPT_ENCODING, "");
    set(CURLOPT_NOSIGNAL, 1L);
    set(CURLOPT_PROTOCOLS_STR, "http,https");
    set(CURLOPT_FOLLOWLOCATION, long{request.follows_redirects});
    set(CURLOPT_MAXREDIRS, 5L);
    set(CURLOPT_POSTREDIR, long{CURL_REDIR_POST_ALL});
    set(CURLOPT_REDIR_PROTOCOLS_STR, request.url.starts_with("https:") ? "https" : "http,https");
    set(CURLOPT_CONNECTTIMEOUT, 10L);
    set(CURLOPT_BUFFERSIZE, 256L << 10);
    set(CURLOPT_ERRORBUFFER, cause_.data());
    set(CURLOPT_WRITEFUNCTION, &Transfer::receive);
    set(CURLOPT_WRITEDATA, this);
    if (!authorities.empty()) set(CURLOPT_CAINFO, authorities.c_str());
    if (request.body) {
      set(CURLOPT_POSTFIELDS, request.body->data());
      set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(request.body->size()));
    }
    if (!request.method.empty()) set(CURLOPT_CUSTOMREQUEST, request.method.c_str());
    if (request.bearer_token) {
      set(CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
      set(CURLOPT_XOAUTH2_BEARER, request.bearer_token->c_str());
    }
    if (request.login) {
      set(CURLOPT_USERNAME, request.login->user.c_str());
      set(CURLOPT_PASSWORD, request.login->password.c_str());
    }
    curl_multi_add_handle(multi_, easy_.get());
  }
  Transfer(const Transfer&) = delete;
  Transfer& operator=(const Transfer&) = delete;
  ~Transfer() { curl_multi_remove_handle(multi_, easy_.get()); }

  Response complete(const Patience& patience) {
    Instant last_active = now();
    curl_off_t moved = 0;
    for (int running = 0; curl_multi_perform(multi_, &running) == CURLM_OK && running > 0;) {
      patience.check();
      const curl_off_t total = get<curl_off_t>(CURLINFO_SIZE_DOWNLOAD_T) + get<curl_off_t>(CURLINFO_SIZE_UPLOAD_T);
      if (total != moved) last_active = now();
      moved = total;
      if (now() - last_active > request_.silence_max) throw unreachable("it stopped answering");
      curl_multi_poll(multi_, nullptr, 0, Patience::kCheckInterval.count(), nullptr);
    }
    if (sink_failure_) std::rethrow_exception(sink_failure_);
    int more = 0;
    const CURLMsg* message = curl_multi_info_read(multi_, &more);
    const CURLcode code = message != nullptr ? message->data.result : CURLE_FAILED_INIT;
    if (code == CURLE_PEER_FAILED_VERIFICATION) {
      throw Error(Fault::denied, "cannot trust " + host_of(request_) + ": " + one_line(cause_.data()) +
                                     "; if its authority is private, name that in GIT_SSL_CAINFO");
    }
    if (code != CURLE_OK && !enough_) throw unreachable(cause_[0] != '\0' ? cause_.data() : curl_easy_strerror(code));
    response_.status = get<long>(CURLINFO_RESPONSE_CODE);
    for (curl_header* at = nullptr; (at = curl_easy_nextheader(easy_.get(), CURLH_HEADER, -1, at)) != nullptr;) {
      response_.headers[lowercase(at->name)] = at->value;
    }
    return std::move(response_);
  }

 private:
  static size_t receive(char* data, size_t /*one*/, size_t size, void* self) {
    return static_cast<Transfer*>(self)->take({data, size}) ? size : 0;
  }

  bool take(std::string_view bytes) {
    if (get<long>(CURLINFO_RESPONSE_CODE) != 200) {
      response_.body += bytes.substr(0, kErrorBodyMax - response_.body.size());
      enough_ = response_.body.size() == kErrorBodyMax;
      return !enough_;
    }
    if (request_.progress != nullptr) *request_.progress += bytes.size();
    try {
      sink_(bytes);
      return true;
    } catch (...) {
      sink_failure_ = std::current_exception();  // It can't pass through C.
      return false;
    }
  }

  [[nodiscard]] Error unreachable(std::string_view cause) const {
    return {Fault::unreachable,
            "cannot reach " + host_of(request_) + ": " + one_line(cause) + "; check the URL and the network"};
  }

  template <typename Option>
  void set(CURLoption name, Option value) {
    curl_easy_setopt(easy_.get(), name, value);
  }

  template <typename Fact>
  [[nodiscard]] Fact get(CURLINFO name) const {
    Fact fact{};
    curl_easy_getinfo(easy_.get(), name, &fact);
    return fact;
  }

  CURLM* multi_;
  const Request& request_;
  const Sink& sink_;
  Handle<curl_slist, curl_slist_free_all> headers_;
  std::array<char, CURL_ERROR_SIZE> cause_{};
  Handle<CURL, curl_easy_cleanup> easy_{curl_easy_init()};
  Response response_;
  bool enough_ = false;
  std::exception_ptr sink_failure_;
};

}  // namespace

std::string_view Response::header(std::string_view name) const {
  const auto found = headers.find(name);
  return found == headers.end() ? std::string_view() : found->second;
}

std::optional<Time> Response::time(std::string_view name) const {
  const time_t seconds = curl_getdate(std::string(header(name)).c_str(), nullptr);
  return seconds > 0 ? to_time({seconds, 0}) : std::optional<Time>();
}

std::string Response::summary() const {
  const std::string words = contains(header("content-type"), "text/plain") ? one_line(body.substr(0, 200)) : "";
  return fmt::format("HTTP {}{}{}", status, words.empty() ? "" : ": ", words);
}

struct HttpClient::Connections {
  Handle<CURLM, curl_multi_cleanup> multi{curl_multi_init()};
};

HttpClient::HttpClient(std::string authorities) : authorities_(std::move(authorities)) {
  static std::once_flag once;
  std::call_once(once, curl_global_init, CURL_GLOBAL_DEFAULT);
}

HttpClient::~HttpClient() = default;

Response HttpClient::send(const Request& request, const Sink& sink, const Patience& patience) {
  std::unique_ptr<Connections> connections;
  if (const std::scoped_lock lock(mutex_); !idle_.empty()) {
    connections = std::move(idle_.back());
    idle_.pop_back();
  }
  if (!connections) connections = std::make_unique<Connections>();
  Response response = Transfer(connections->multi.get(), request, authorities_, sink).complete(patience);
  const std::scoped_lock lock(mutex_);
  idle_.push_back(std::move(connections));
  return response;
}

Response HttpClient::fetch(const Request& request, uint64_t bytes_max, const Patience& patience) {
  std::string body;
  const Sink collect = [&](std::string_view bytes) {
    if (bytes.size() > bytes_max - body.size())
      throw Error(Fault::unreachable, host_of(request) + " sent more than was asked for");
    body += bytes;
  };
  Response response = send(request, collect, patience);
  if (response.status == 200) response.body = std::move(body);
  return response;
}

}  // namespace gitkv::net
