// What libmicrohttpd does with an empty handler: the benchmark's yardstick for `gitkv serve`.
//
// usage: empty-server threads|epoll
//
// `threads` is a thread for each connection, as gitkv has it; `epoll` is a pool with a thread for each core. It prints
// its URL, on a free port of loopback, and runs until it is killed.

#include <arpa/inet.h>
#include <microhttpd.h>
#include <unistd.h>

#include <cstdio>
#include <string_view>
#include <thread>

namespace {

MHD_Result answer(void* empty, MHD_Connection* connection, const char* /*path*/, const char* /*method*/,
                  const char* /*version*/, const char* /*body*/, size_t* /*body_size*/, void** state) {
  if (*state != nullptr) return MHD_queue_response(connection, MHD_HTTP_OK, static_cast<MHD_Response*>(empty));
  // An answer to the first call would close the connection.
  *state = connection;
  return MHD_YES;
}

}  // namespace

int main(int count, char** words) {
  const bool is_pool = count == 2 && std::string_view(words[1]) == "epoll";
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  MHD_Daemon* daemon = MHD_start_daemon(
      is_pool ? MHD_USE_EPOLL_INTERNAL_THREAD : MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD, 0,
      nullptr, nullptr, answer, MHD_create_response_from_buffer(0, nullptr, MHD_RESPMEM_PERSISTENT),
      MHD_OPTION_SOCK_ADDR, &address, MHD_OPTION_THREAD_POOL_SIZE, is_pool ? std::thread::hardware_concurrency() : 0,
      MHD_OPTION_END);
  if (daemon == nullptr) return 1;
  std::printf("listening on http://127.0.0.1:%u\n", MHD_get_daemon_info(daemon, MHD_DAEMON_INFO_BIND_PORT)->port);
  std::fflush(stdout);
  pause();
}
