// Serves the repositories in ROOT on loopback through the real `git http-backend`, with faults on demand.
//
// usage: git-host ROOT CONTROL [CERTIFICATE KEY]
//
// It listens on the port in CONTROL/port, or writes a free one there, and then makes CONTROL/ready. It adds a line to
// CONTROL/requests for each request: its kind (ls-refs, fetch, push or advertisement), and the bytes in and out.
// Other files in CONTROL take effect for as long as they exist:
//
//   token        its content is the password that every request needs
//   public       with a token: only pushes need it
//   silent       no request is answered
//   stall-push   pushes wait
//   fail-push    every Nth push gets a 500 without being made; N is its content
//   lose-reply   pushes are made, and their answers cut off; if its content is a number, only every Nth
//   fail-at      the Nth request of any kind since the host started gets a 500 without being made
//   cut-at       the Nth is made, and its connection is closed half-way through the answer
//   corrupt      fetched packs have a byte changed
//   no-date      answers have no Date header
//   redirect     every request is sent on to the URL in it

#include <fcntl.h>
#include <fmt/chrono.h>
#include <httplib.h>

#include <atomic>
#include <fstream>

#include "engine/base/file.h"
#include "engine/base/process.h"

namespace {

using namespace gitkv;

class GitHost {
 public:
  GitHost(Path root, Path control) : root_(std::move(root)), control_(std::move(control)) {}

  [[nodiscard]] std::optional<std::string> setting(const char* name) const {
    std::ifstream file(control_ / name);
    std::string line;
    if (!file) return std::nullopt;
    std::getline(file, line);
    return line;
  }

  void serve(const httplib::Request& request, httplib::Response& response) {
    const std::string kind = kind_of(request);
    const bool is_push = kind == "push";
    while (setting("silent") || (is_push && setting("stall-push")))
      std::this_thread::sleep_for(std::chrono::milliseconds(20));
    const int push_number = is_push ? ++pushes_ : 0;
    const std::string number = std::to_string(++requests_);
    const auto strikes = [&](const char* fault) {
      const std::optional<std::string> every = setting(fault);
      return is_push && every && push_number % parse_integer<int>(*every).value_or(1) == 0;
    };

    if (!setting("no-date"))
      response.set_header("Date", fmt::format("{:%a, %d %b %Y %T} GMT", fmt::gmtime(std::time(nullptr))));
    if (const auto elsewhere = setting("redirect")) {
      response.set_redirect(*elsewhere + request.target, 307);
    } else if (!is_admitted(request)) {
      response.status = 401;
      response.set_header("WWW-Authenticate", "Basic realm=\"git\"");
    } else if (strikes("fail-push") || setting("fail-at") == number) {
      response.status = 500;
    } else {
      call_backend(request, response);
      if (kind == "fetch" && setting("corrupt")) response.body[response.body.size() / 2] ^= 1;
      if (strikes("lose-reply")) response.body.clear();
      if (setting("cut-at") == number) cut_half_way(response);
    }
    const std::string line =
        kind + " " + std::to_string(request.body.size()) + " " + std::to_string(response.body.size());
    File(control_ / "requests", O_WRONLY | O_CREAT | O_APPEND).write(line + "\n");
  }

 private:
  static std::string kind_of(const httplib::Request& request) {
    if (request.method != "POST") return "advertisement";
    if (request.path.ends_with("/git-receive-pack")) return "push";
    return contains(request.body.substr(0, 40), "command=fetch") ? "fetch" : "ls-refs";
  }

  static void cut_half_way(httplib::Response& response) {
    const std::string body = std::exchange(response.body, "");
    const std::string type = response.get_header_value("Content-Type");
    response.headers.erase("Content-Type");
    response.set_content_provider(body.size(), type.c_str(), [body](size_t, size_t, httplib::DataSink& sink) {
      sink.write(body.data(), body.size() / 2);
      return false;
    });
  }

  [[nodiscard]] bool is_admitted(const httplib::Request& request) const {
    const std::optional<std::string> token = setting("token");
    if (!token) return true;
    const std::string header = request.get_header_value("Authorization");
    if (header.empty()) return setting("public") && !contains(request.target, "receive-pack");
    return from_base64(header.substr(header.find(' ') + 1)).value_or("").ends_with(":" + *token);
  }

  void call_backend(const httplib::Request& request, httplib::Response& response) const {
    std::string_view query = request.target;
    take_until(query, '?');
    const Exit exit = run({.arguments = {"git", "-c", "http.receivepack=true", "http-backend"},
                           .environment = {{"GIT_PROJECT_ROOT", root_},
                                           {"GIT_HTTP_EXPORT_ALL", "1"},
                                           {"REQUEST_METHOD", request.method},
                                           {"PATH_INFO", request.path},
                                           {"QUERY_STRING", std::string(query)},
                                           {"CONTENT_TYPE", request.get_header_value("Content-Type")},
                                           {"GIT_PROTOCOL", request.get_header_value("Git-Protocol")}},
                           .input = request.body,
                           .silence_max = Duration::max()},
                          {});
    std::string_view rest = exit.output;
    std::string type = "text/plain";
    response.status = 200;
    for (std::string_view line; !(line = trim(take_until(rest, '\n'))).empty();) {
      const std::string_view name = take_until(line, ' ');
      if (name == "Status:") response.status = std::stoi(std::string(line));
      if (name == "Content-Type:") type = line;
    }
    response.set_content(std::string(rest), type.c_str());
  }

  Path root_;
  Path control_;
  std::atomic<int> pushes_ = 0;
  std::atomic<int> requests_ = 0;
};

}  // namespace

int main(int count, char** arguments) {
  if (count != 3 && count != 5) return 2;
  const Path control = std::filesystem::absolute(arguments[2]);
  GitHost host(std::filesystem::absolute(arguments[1]), control);
  const std::unique_ptr<httplib::Server> server = count == 5
                                                      ? std::make_unique<httplib::SSLServer>(arguments[3], arguments[4])
                                                      : std::make_unique<httplib::Server>();
  // Each open connection takes a thread.
  server->new_task_queue = [] { return new httplib::ThreadPool(96); };
  server->set_tcp_nodelay(true);
  server->set_keep_alive_max_count(1000);
  const auto handler = [&](const httplib::Request& request, httplib::Response& response) {
    host.serve(request, response);
  };
  server->Get(".*", handler).Post(".*", handler);

  if (const auto port = host.setting("port")) {
    if (!server->bind_to_port("127.0.0.1", std::stoi(*port))) return 1;
  } else {
    std::ofstream(control / "port") << server->bind_to_any_port("127.0.0.1") << "\n";
  }
  std::ofstream(control / "ready").flush();
  return server->listen_after_bind() ? 0 : 1;
}
