#include "engine/git/pkt_line.h"
#include "tests/unit/testing.h"

namespace gitkv::testing {
namespace {

TEST_CASE("packets come out whole however the stream is cut") {
  const std::string stream = git::pkt_line("first") + "0001" + git::pkt_line(std::string(5000, 'x')) + "00040000";
  const size_t piece = GENERATE(1, 3, 4, 7, 9000);
  std::vector<std::string> packets;
  git::PacketParser parser([&](git::Packet packet) { packets.emplace_back(packet.value_or("-")); });
  for (size_t at = 0; at < stream.size(); at += piece) parser.feed(stream.substr(at, piece));
  CHECK(packets == std::vector<std::string>{"first\n", "-", std::string(5000, 'x') + "\n", "", "-"});
  CHECK(fails_with("not Git's protocol", [&] { parser.feed("<html>"); }));
}

TEST_CASE("addresses are understood as git understands them") {
  const auto parts = [](const char* text) {
    const Address address = Address::parse(text);
    return std::vector{address.text, address.user, address.host, address.port, address.path};
  };
  using Parts = std::vector<std::string>;
  CHECK(parts("/no/such/../a:b.git/") == Parts{"/no/a:b.git", "", "", "", "/no/a:b.git"});
  CHECK(parts("file:///no/such") == Parts{"/no/such", "", "", "", "/no/such"});
  CHECK(parts("git@example.org:a/b.git") == Parts{"git@example.org:a/b.git", "git", "example.org", "", "a/b.git"});
  CHECK(parts("ssh://[::1]:2222/~u/a%20b") == Parts{"ssh://[::1]:2222/~u/a%20b", "", "::1", "2222", "~u/a b"});
  CHECK(parts("gh:o/r") == Parts{"https://github.com/o/r.git", "", "github.com", "", "/o/r.git"});
  CHECK_FALSE(Address::parse("https://github.com@example.org/r").is_github());
}

TEST_CASE("an address can hold neither a secret nor an option for ssh") {
  const Error error = error_of([] { Address::parse("https://user:hunter2@example.org/r"); });
  CHECK(contains(error.what(), "GITKV_TOKEN"));
  CHECK_FALSE(contains(error.what(), "hunter2"));
  CHECK(fails_with("dash", [] { Address::parse("-oProxyCommand=x:path"); }));
  CHECK(fails_with("not supported", [] { Address::parse("ftp://example.org/r"); }));
}

TEST_CASE("hex and base64 follow RFC 4648, and decode only what they would encode") {
  const std::vector<std::string> encoded{"", "Zg==", "Zm8=", "Zm9v", "Zm9vYg==", "Zm9vYmE=", "Zm9vYmFy"};
  for (size_t size = 0; size < encoded.size(); ++size) {
    const std::string bytes("foobar", size);
    CHECK(to_base64(bytes) == encoded[size]);
    CHECK(from_base64(encoded[size]) == bytes);
    CHECK(from_base64url(to_base64url(bytes)) == bytes);
  }
  CHECK(to_base64url("\xfb\xff") == "-_8");
  CHECK(from_base64("+/\r\n8=\n") == "\xfb\xff");
  for (const char* bad : {"Zg", "Zg=", "Zg===", "Zh==", "Z===", "====", "Zg==Zg==", "-_8=", "Zm 9v"})
    CHECK_FALSE(from_base64(bad));
  for (const char* bad : {"Z", "Zh", "Zg==", "+/8", "Zm9\xff"}) CHECK_FALSE(from_base64url(bad));
  CHECK(to_hex("\x01\xab") == "01ab");
  CHECK(from_hex("01aBfF") == "\x01\xab\xff");
  for (const char* bad : {"0", "0g", "g0", "01 "}) CHECK_FALSE(from_hex(bad));
}

TEST_CASE("outside text can't drive a terminal") {
  CHECK(printable("caf\xc3\xa9\033[2J\xc2\x9b\n") == "caf\xc3\xa9\\x1b[2J\\xc2\\x9b\\x0a");
  CHECK(printable("\xff") == "\\xff");
  CHECK(one_line("  first \r\n\nsecond\n") == "first second");
}

}  // namespace
}  // namespace gitkv::testing
