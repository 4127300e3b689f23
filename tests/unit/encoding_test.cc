#include "engine/record/encoding.h"

#include "engine/local/packing.h"
#include "engine/log/head.h"
#include "tests/unit/testing.h"

namespace gitkv::testing {
namespace {

Entry full_entry() {
  Entry entry = changed(std::nullopt, put("tab\there", "value"), Time());
  entry.revision = {12};
  entry.ordinal = 3;
  entry.published = from_unix_milliseconds(1'800'000'000'123);
  entry.mtime = Time(Duration(-5));
  entry.expires = {20900};
  entry.xattrs = {{"user.binary", std::string("\0\xff", 2)}, {"user.empty", ""}};
  entry.renamed_from = key("before").uuid();
  entry.grown_since = {4};
  entry.commit = Value::of("any").blob;
  entry.derived = true;
  return entry;
}

TEST_CASE("an entry is one line, as docs/format.md gives it") {
  Entry entry = changed(std::nullopt, put("greeting", "hi\n"), Time());
  entry.revision = {2};
  entry.published = from_unix_milliseconds(1798881962250);
  entry.mtime = Time(Duration(1798881962227274788));
  CHECK(encode_entry(entry) ==
        "GR6qhh0hVQuSA8L1_CnMSHM3vQs\t2\t0\t1798881962250\tfile\t644\t1798881962227274788\t3\t"
        "45b983be36b73c0788dc9cbcb76cbb80fc7bb057\t\"greeting\"");
}

TEST_CASE("entries and changes survive encoding") {
  CHECK((decode_entry(encode_entry(full_entry())) == full_entry()));
  CHECK((local::unpack_entry(local::pack(full_entry())) == full_entry()));
  Change change = Change::copy_of(full_entry(), key("k"));
  change.base = Base::of(full_entry());
  change.condition = GENERATE(Condition::absent(), Condition{Revision{9}});
  change.append = "\xfe";
  change.expires.emplace();
  change.xattrs["user.gone"] = std::nullopt;
  const std::string packed = local::pack(change);
  CHECK((local::unpack_change(packed) == change));
  for (size_t size = 0; size < packed.size(); ++size)
    CHECK(error_of([&] { local::unpack_change(packed.substr(0, size)); }).fault() == Fault::damaged);
}

TEST_CASE("an entry that lies is damage") {
  const auto [truth, lie] = GENERATE(table<std::string, std::string>({{"tab\\there", "other key"},
                                                                      {"\tfile\t", "\tdirectory\t"},
                                                                      {"\t644\t", "\t100644\t"},
                                                                      {"\t5\t", "\t99614721\t"},
                                                                      {"\t12\t", "\t-12\t"},
                                                                      {"user.empty", "security.capability"},
                                                                      {"20900", std::string(50, '[')}}));
  std::string line = encode_entry(full_entry());
  line.replace(line.find(truth), truth.size(), lie);
  CHECK(error_of([&] { decode_entry(line); }).fault() == Fault::damaged);
}

TEST_CASE("a head survives encoding, and one from a newer gitkv is refused by name") {
  const ObjectId id = Value::of("").blob;
  const log::Head head{.store = "s",
                       .epoch = {2},
                       .frozen = "moving",
                       .revision = {9},
                       .previous = id,
                       .keep = id,
                       .receipts = {{"w", 3, {9}, {2}}},
                       .runs = {{{1}, {8}, 20, id, id}}};
  const std::string text = log::encode_head(head);
  CHECK(log::decode_head(text) == head);

  const auto altered = [&](const std::string& from, const std::string& to) {
    return [=] { log::decode_head(std::string(text).replace(text.find(from), from.size(), to)); };
  };
  CHECK(fails_with("format 2", altered(R"("format":1)", R"("format":2)")));
  CHECK(fails_with("\"teleport\"", altered(R"("features":[])", R"("features":["teleport"])")));
  CHECK(fails_with("gap", altered(R"("first":1)", R"("first":2)")));
}

}  // namespace
}  // namespace gitkv::testing
