#include "engine/log/head.h"

#include <fmt/core.h>

#include "engine/record/json_fields.h"

namespace gitkv::log {

void to_json(Json& json, const Receipt& receipt) {
  json = {{"writer", receipt.writer},
          {"sequence", receipt.sequence},
          {"revision", receipt.revision},
          {"refused", receipt.refused}};
  if (!receipt.rejected.empty()) json["rejected"] = receipt.rejected;
}

void from_json(const Json& json, Receipt& receipt) {
  json.at("writer").get_to(receipt.writer);
  json.at("sequence").get_to(receipt.sequence);
  json.at("revision").get_to(receipt.revision);
  json.at("refused").get_to(receipt.refused);
  if (json.contains("rejected")) json["rejected"].get_to(receipt.rejected);
}

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Run, first, last, weight, commit, manifest)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Digest, last, commit, blob)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Totals, records, bytes)

namespace {

constexpr const char* kWhat = "the log's head";
/// Far more than any writer lists.
constexpr size_t kDigestsMax = 64;

void require_understood(const Json& json) {
  const auto needs = [](const std::string& what) {
    return Error(Fault::damaged,
                 "the store uses " + what + ", which gitkv " GITKV_VERSION " doesn't know; upgrade gitkv");
  };
  const int format = decoding(kWhat, [&] { return json.at("format").get<int>(); });
  if (format != kFormat) throw needs(fmt::format("format {}", format));
  const auto features = decoding(kWhat, [&] { return json.at("features").get<std::vector<std::string>>(); });
  for (const std::string& feature : features) {
    if (feature != "encryption" && feature != "sealed" && feature != "packed")
      throw needs("the feature \"" + one_line(feature) + "\"");
  }
}

Json features_of(const Head& head) {
  Json features = Json::array();
  if (head.keys) features.push_back("encryption");
  if (head.keys && head.keys->sealed) features.push_back("sealed");
  if (head.is_packed()) features.push_back("packed");
  return features;
}

void check_ranges(const Head& head) {
  Revision covered;
  for (const Run& run : head.runs) {
    if (run.first != covered.next() || run.last < run.first) throw Error(Fault::damaged, "its runs have a gap");
    covered = run.last;
  }
  if (covered > head.digested() || head.digested() > head.revision || head.revision == Revision())
    throw Error(Fault::damaged, "bad revision");
}

}  // namespace

Retention Head::retention() const {
  const auto setting = settings.find(kHistorySetting);
  return setting == settings.end() ? Retention() : Retention::parse(setting->second);
}

bool Head::is_packed() const {
  const auto setting = settings.find(kLayoutSetting);
  return setting != settings.end() && setting->second == "packed";
}

std::string encode_head(const Head& head) {
  Json json{{"format", kFormat},
            {"features", features_of(head)},
            {"store", head.store},
            {"leapt_from", unix_milliseconds(head.leapt_from)},
            {"epoch", head.epoch},
            {"retained_from", head.retained_from},
            {"settings", head.settings},
            {"revision", head.revision},
            {"time", unix_milliseconds(head.time)},
            {"previous", head.previous},
            {"keep", head.keep},
            {"totals", head.totals},
            {"receipts", head.receipts},
            {"runs", head.runs},
            {"tail_bytes", head.tail_bytes}};
  write_optional(json, "anchor", head.anchor);
  write_optional(json, "digest", head.digest);
  write_optional(json, "frozen", head.frozen);
  write_optional(json, "settings_signature", head.settings_signature);
  if (head.keys) json["keys"] = Json::parse(head.keys->encode());
  if (!head.unerased.empty()) json["unerased"] = head.unerased;
  return json.dump() + "\n";
}

Head decode_head(std::string_view text) {
  const Json json = decoding(kWhat, [&] { return parse_json(text); });
  require_understood(json);
  return decoding(kWhat, [&] {
    Head head;
    json.at("store").get_to(head.store);
    head.leapt_from = from_unix_milliseconds(json.at("leapt_from").get<int64_t>());
    json.at("epoch").get_to(head.epoch);
    json.at("retained_from").get_to(head.retained_from);
    read_optional(json, "frozen", head.frozen);
    json.at("settings").get_to(head.settings);
    read_optional(json, "settings_signature", head.settings_signature);
    if (json.contains("keys")) head.keys = crypto::WrappedKeys::decode(json["keys"].dump());
    if (json.contains("unerased")) json["unerased"].get_to(head.unerased);
    json.at("revision").get_to(head.revision);
    head.time = from_unix_milliseconds(json.at("time").get<int64_t>());
    json.at("previous").get_to(head.previous);
    json.at("keep").get_to(head.keep);
    json.at("totals").get_to(head.totals);
    json.at("receipts").get_to(head.receipts);
    json.at("runs").get_to(head.runs);
    json.at("tail_bytes").get_to(head.tail_bytes);
    read_optional(json, "digest", head.digest);
    read_optional(json, "anchor", head.anchor);
    check_ranges(head);
    return head;
  });
}

std::string encode_digests(const std::vector<Digest>& digests) { return Json(digests).dump() + "\n"; }

std::vector<Digest> take_digests(std::string_view& text) {
  return decoding("a digest of the log", [&] {
    auto digests = parse_json(take_until(text, '\n')).get<std::vector<Digest>>();
    if (digests.size() > kDigestsMax) throw Error(Fault::damaged, "it lists too many others");
    return digests;
  });
}

std::string encode_receipts(const std::vector<Receipt>& receipts) {
  std::string text;
  for (const Receipt& receipt : receipts) text += Json(receipt).dump() + "\n";
  return text;
}

std::vector<Receipt> decode_receipts(std::string_view text) {
  return decoding("a receipt in the log", [&] {
    std::vector<Receipt> receipts;
    while (!text.empty()) receipts.push_back(parse_json(take_until(text, '\n')).get<Receipt>());
    return receipts;
  });
}

}  // namespace gitkv::log
