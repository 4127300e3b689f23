#include <fmt/core.h>

#include <filesystem>
#include <random>

#include "engine/git/pack_reader.h"
#include "engine/git/pack_writer.h"
#include "engine/log/apply.h"
#include "engine/log/run.h"
#include "engine/relay/planner.h"
#include "tests/unit/testing.h"

using namespace gitkv;
using namespace gitkv::relay;
using namespace gitkv::testing;
using namespace std::chrono_literals;

namespace {

std::string batch_of(std::string_view change) {
  return fmt::format(R"({{"writer":"a-writer","writes":[{{"sequence":1,"changes":[{}]}}]}})", change);
}

std::shared_ptr<Parcel> parcel_of(std::string_view text) {
  auto parcel = std::make_shared<Parcel>();
  parcel->batch = decode_batch(text);
  return parcel;
}

/// A store in memory, with a publisher.
struct Model : log::State {
  std::optional<Entry> find(const Uuid& uuid) override {
    return entries.contains(uuid) ? entries.at(uuid) : std::optional<Entry>();
  }
  Value concatenate(const std::optional<Value>& start, std::string_view tail) override {
    const std::string bytes = (start ? values.at(start->blob) : "") + std::string(tail);
    values[Value::of(bytes).blob] = bytes;
    return Value::of(bytes);
  }

  /// Returns how many writes the revision has.
  size_t publish(const Parcels& parcels, size_t changes_max = 1000) {
    const Records records{[&](const Uuid& uuid) { return find(uuid); },
                          [](const Uuid&, const Value&) { return false; }};
    const Plan plan = plan_revision(parcels, ledger, records, {.changes = changes_max});
    for (const auto& [blob, bytes] : plan.contents) values[blob] = *bytes;
    const log::Applied applied = log::apply(*this, plan.writes, revision = revision.next(), Time());
    for (const Entry& entry : applied.entries) entries.insert_or_assign(entry.key.uuid(), entry);
    for (const log::Receipt& receipt : applied.receipts) ledger.add(receipt);
    return plan.writes.size();
  }

  std::string text_of(std::string_view name) { return values.at(entries.at(key(name).uuid()).value.blob); }

  std::map<Uuid, Entry> entries;
  std::map<ObjectId, std::string> values;
  Revision revision;
  Ledger ledger;
};

}  // namespace

TEST_CASE("a change comes out of a batch as it went in") {
  const std::string bytes = GENERATE(std::string("text"), std::string("\xff\0", 2), std::string(500, '"'));
  Change full = put("a \"key\"", bytes, "before");
  full.action = Change::Action::replace;
  full.base = Base{{7}, Value::of("before").blob, ExpiryDay{21'000}, 48h};
  full.condition = Condition{Revision{7}};
  full.kind = Kind::symlink;
  full.append = bytes;
  full.mode = 04755;
  full.mtime = Time(-1234567890123456789ns);
  full.expires.emplace(ExpiryDay{22'000});
  full.ttl.emplace();
  full.xattrs = {{"user.a", bytes}, {"user.b", std::nullopt}};
  full.renamed_from = key("old").uuid();
  full.key = full.key.with_name_box("box");
  full.value->plain_size = 1;
  full.off = Signature{3, bytes};
  full.grown_from = 1;
  full.made_from = Value::of("old");
  full.made_from->plain_size = 2;
  full.retired_serial = UINT64_MAX;
  full.encrypt = full.inherits_off = full.derived = full.erases_plaintext = true;
  // This stops compiling when Change gains a field, which a batch must then carry too.
  [[maybe_unused]] const auto& [key_, action, base, condition, kind, value, append_, mode, mtime, expires, ttl, xattrs,
                                renamed_from, commit, derived, encrypt, off, inherits_off, retired_serial, grown_from,
                                erases_plaintext, made_from] = full;
  Change directory(Key::directory("a/b"));
  directory.ttl.emplace(0s);
  Change check(Key::from_json("[1.5,null]"), Change::Action::check);
  check.condition = Condition::absent();
  const RelayedWrite write{
      {{"a-writer", 9},
       {full, put("named", "elsewhere"), directory, check, Change(key("k").conflict(3, 1), Change::Action::remove)}},
      Time(5ms)};

  const Batch envelope{.store = "id", .seen = Revision{3}, .after = WriteId{"another-writer", 2}};
  const Batch batch = decode_batch(
      encode_batch(envelope, {encode_write(write, {{full.value->blob, std::make_shared<const std::string>(bytes)}})}));
  CHECK(batch.writes.at(0).changes == write.changes);
  CHECK(batch.writes.at(0).id == write.id);
  CHECK(batch.writes.at(0).time == write.time);
  CHECK(batch.contents.size() == 1);
  CHECK(*batch.contents.at(full.value->blob) == bytes);
  CHECK(std::tie(batch.store, batch.seen, batch.after) == std::tie(envelope.store, envelope.seen, envelope.after));
}

TEST_CASE("a bad batch is refused with its place, and is never quoted") {
  const auto [change, words] = GENERATE(table<std::string, std::string>({
      {R"({"key":"MARK","MARK":1})", "write 1, change 1: member 2 is none of"},
      {R"({"key":"MARK","key":"MARK"})", "no member repeated"},
      {R"({"key":MARK})", "must be one JSON value"},
      {R"({"value":"MARK"})", "needs either"},
      {R"({"key":["MARK",9007199254740993]})", "no canonical form"},
      {R"({"key":"MARK)" + std::string(5000, 'k') + "\"}", "over 4096 bytes"},
      {R"({"key":"k","value":{"MARK":1}})", R"("value" must be a string)"},
      {R"({"key":"k","value_base64":"MARK!"})", "must be base64"},
      {R"({"key":"k","action":"MARK"})", "update, replace, remove or check"},
      {R"({"key":"k","action":"replace"})", "needs a value"},
      {R"({"key":"k","action":"remove","value":""})", "takes no value"},
      {R"({"key":"k","action":"check"})", "needs an"},
      {R"({"key":"k","kind":"directory"})", "file or symlink"},
      {R"({"key":"k","mode":4096})", "from 0 to 4095"},
      {R"({"key":"k","ttl":60})", "from 86400"},
      {R"({"key":"k","expires":"MARK"})", "a date such as"},
      {R"({"key":"k","if":"MARK"})", "a revision or"},
      {R"({"key":"k","xattrs":{"security.MARK":""}})", "user.* names"},
      {R"({"key":"k","blob":"0000000000000000000000000000000000000000","size":1})", "go together"},
      {R"({"key":"k","value":"x","encryption":{"plain_size":2}})", "from 0 to 1"},
      {R"({"key_text":"\"d\"/","value":"MARK"})", "a directory has no value"},
      {R"({"key_text":"\"k\"!1.0","action":"replace"})", "can only be removed"},
      {"", "one object or more"},
  }));
  const std::string message = error_of([text = batch_of(change)] { decode_batch(text); }).what();
  INFO(message);
  CHECK(contains(message, words));
  CHECK_FALSE(contains(message, "MARK"));
}

TEST_CASE("a batch of countless tiny values is refused before it is parsed") {
  std::string items = "0,";
  while (items.size() < 10'000'000) items += items;
  CHECK(error_of([&] { decode_batch("[" + items + "0]"); }).fault() == Fault::too_large);
}

TEST_CASE("a script's write waits for the one numbered before it") {
  const auto append = [](int sequence) {
    return parcel_of(fmt::format(
        R"({{"writer":"a-script","writes":[{{"sequence":{0},"changes":[{{"key":"k","append":"{0}"}}]}}]}})", sequence));
  };
  Model model;
  const Parcels late{append(3), append(2)};
  CHECK(model.publish(late) == 0);
  CHECK(late.front()->held_since);
  CHECK(model.publish({late[0], late[1], append(1), append(2)}) == 3);
  CHECK(model.text_of("k") == "123");
}

TEST_CASE("however an outbox is cut up, repeated and shuffled, it is applied once and in order") {
  std::mt19937 random(GENERATE(range(1, 40)));
  const auto below = [&](size_t bound) { return random() % bound; };
  std::vector<RelayedWrite> outbox;
  std::string expected;
  for (uint64_t sequence = 1; outbox.size() < 20; sequence += 1 + below(3)) {
    const std::string tail = fmt::format("{} ", sequence);
    outbox.push_back({{{fmt::format("writer-number-{}", below(3)), sequence}, {append("k", tail, expected)}},
                      Time(sequence * 300ms)});
    expected += tail;
  }
  Parcels parcels;
  for (int round = 0; round < 3; ++round) {
    for (size_t at = 0; at < outbox.size();) {
      const Batch envelope{.after = at > 0 ? outbox[at - 1].id : std::optional<WriteId>()};
      std::vector<std::string> writes;
      for (size_t left = 1 + below(6); left > 0 && at < outbox.size(); --left)
        writes.push_back(encode_write(outbox[at++], {}));
      if (round == 0 || below(3) != 0) parcels.push_back(parcel_of(encode_batch(envelope, writes)));
    }
  }
  std::ranges::shuffle(parcels, random);

  Model model;
  Parcels arrived;
  for (const std::shared_ptr<Parcel>& parcel : parcels) {
    arrived.push_back(parcel);
    if (below(2) == 0) model.publish(arrived, 1 + below(8));
  }
  while (model.publish(arrived, 1 + below(8)) > 0) {
  }
  CHECK(model.text_of("k") == expected);
}

TEST_CASE("a write that names a value the store lacks is rejected, with what builds on it held back") {
  const std::string stray = fmt::format(R"("blob":"{}","size":1)", Value::of("x").blob.hex());
  const Parcels parcels{parcel_of(fmt::format(
      R"({{"writer":"a-writer","writes":[{{"sequence":1,"changes":[{{"key":"k",{}}}]}},
         {{"sequence":2,"changes":[{{"key":"other","value":"2"}}]}},
         {{"sequence":3,"changes":[{{"key":"k","append":"3","base":{{}}}}]}}]}})",
      stray))};
  Model model;
  CHECK(model.publish(parcels) == 2);
  CHECK(model.publish(parcels) == 0);
  CHECK(model.ledger.rejection({"a-writer", 1}));
  CHECK(model.text_of("other") == "2");
  CHECK_FALSE(model.find(key("k").uuid()));
  CHECK_FALSE(model.ledger.is_done({"a-writer", 3}));
}

TEST_CASE("a write lands or is withdrawn, whichever comes first, and what builds on a withdrawn one is held back") {
  const auto writes = parcel_of(R"({"writer":"a-writer","writes":[{"sequence":1,"changes":[{"key":"k","value":"1"}]},
                                  {"sequence":2,"changes":[{"key":"k","append":"2","base":{}}]}]})");
  const auto withdrawal = parcel_of(encode_batch({}, {encode_write({{{"a-writer", 1}, {}, kWithdrawal}}, {})}));
  const bool is_in_time = GENERATE(true, false);
  const Parcels parcels = is_in_time ? Parcels{withdrawal, writes} : Parcels{writes, withdrawal};
  Model model;
  CHECK(model.publish(parcels) == (is_in_time ? 1 : 2));
  CHECK(model.publish(parcels) == 0);
  CHECK(model.ledger.rejection({"a-writer", 1}).has_value() == is_in_time);
  CHECK(model.find(key("k").uuid()).has_value() != is_in_time);
}

TEST_CASE("xattrs can't be piled on a key past their limit") {
  std::vector<std::string> writes;
  for (uint64_t sequence = 1; sequence <= 40; ++sequence) {
    Change change = append("k", "x");
    change.base.reset();
    change.xattrs[fmt::format("user.{}", sequence)] = std::string(30'000, 'x');
    writes.push_back(encode_write({{{"a-writer", sequence}, {change}}}, {}));
  }
  Model model;
  const Parcels parcels{parcel_of(encode_batch({}, writes))};
  while (model.publish(parcels) > 0) {
  }
  CHECK(model.entries.at(key("k").uuid()).xattrs.size() == 2);
  CHECK(model.ledger.rejection({"a-writer", 40}));
}

TEST_CASE("the receipts of countless writers are spread over revisions") {
  std::vector<std::string> writes;
  for (int writer = 0; writer < 2500; ++writer)
    writes.push_back(encode_write({{{fmt::format("writer-{:04}", writer), 1}, {Change(key("k"))}}}, {}));
  Model model;
  const Parcels parcels{parcel_of(encode_batch({}, writes))};
  CHECK(model.publish(parcels, 50'000) == 2000);
  CHECK(model.publish(parcels, 50'000) == 500);
}

TEST_CASE("a run sheds its oldest receipts before they are too large to read") {
  log::History history{.first = {1}, .times = {Time()}};
  for (uint64_t number = 1; number <= 30; ++number)
    history.receipts.push_back({std::to_string(number), 1, {number}, {}, {{1, std::string(1 << 20, 'x')}}});
  git::PackWriter pack;
  const log::Run run = log::write_run(std::move(history), pack);
  git::PackReader reader(std::filesystem::temp_directory_path());
  reader.append(pack.finish().bytes);
  reader.finish();
  const log::Manifest manifest = log::decode_manifest(reader.blob(run.manifest, log::kFileBytesMax));
  const auto kept = log::decode_receipts(reader.blob(manifest.receipts, log::kFileBytesMax / 4));
  CHECK(kept.front().revision == manifest.receipts_after.next());
  CHECK(kept.back().revision == Revision{30});
}
