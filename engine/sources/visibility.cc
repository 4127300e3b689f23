#include "engine/sources/visibility.h"

#include <fmt/core.h>

#include "engine/git/credentials.h"
#include "engine/git/transport.h"
#include "engine/net/rate_limit.h"

namespace gitkv::sources {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view kNote = "public through";

}  // namespace

bool Visibility::Finding::is_recent() const { return std::chrono::abs(wall_time() - time) < 10min; }

bool Visibility::is_known_private() {
  const Finding finding = last_finding();
  return finding.is_recent() && finding.public_through == Revision();
}

bool Visibility::is_public(Revision revision, Revision newest, const Patience& patience) {
  Finding finding = last_finding();
  const bool is_settled =
      finding.is_recent() && (finding.public_through >= revision || finding.public_through == Revision());
  if (!is_settled && now() >= next_try_.load()) {
    try {
      finding = {wall_time(), admits_strangers(patience.within(2s)) ? newest : Revision()};
      notes_.set(kNote, fmt::format("{} {}", unix_milliseconds(finding.time), finding.public_through.number));
    } catch (const Error& error) {
      if (error.fault() == Fault::interrupted) throw;
      next_try_ = now() + 1min;
    }
  }
  return finding.public_through >= revision;
}

Visibility::Finding Visibility::last_finding() {
  const std::string note = notes_.get(kNote).value_or("");
  std::string_view rest = note;
  const int64_t milliseconds = parse_integer<int64_t>(take_until(rest, ' ')).value_or(0);
  return {from_unix_milliseconds(milliseconds), {parse_integer<uint64_t>(rest).value_or(0)}};
}

bool Visibility::admits_strangers(const Patience& patience) {
  // A redirect, or a 200 of another type, may be a page to log in on.
  const net::Request request{.url = remote_.address().text + "/info/refs?service=git-upload-pack",
                             .headers = {"Git-Protocol: version=2"},
                             .follows_redirects = false,
                             .silence_max = git::kReadSilenceMax};
  const net::Response response = remote_.http()->client.fetch(request, 64 << 10, patience);
  net::check_rate_limit(response, request.url);
  if (response.status >= 500) throw Error(Fault::unreachable, response.summary());
  return response.status == 200 && response.header("content-type") == "application/x-git-upload-pack-advertisement";
}

}  // namespace gitkv::sources
