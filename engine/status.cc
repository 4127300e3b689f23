#include "engine/status.h"

#include <nlohmann/json.hpp>

#include "engine/base/error.h"

namespace gitkv {
namespace {

using Json = nlohmann::ordered_json;

Json text_or_null(const std::optional<std::string>& text) { return text ? Json(*text) : Json(); }

Json source_json(const SourceHealth& source) {
  using namespace std::chrono_literals;
  return {{"requests", source.requests},
          {"wins", source.wins},
          {"values", source.values},
          {"failures", source.failures},
          {"latency_ms", source.latency ? Json(*source.latency / 1ms) : Json()},
          {"resting_until", source.resting_until ? Json(iso_time(*source.resting_until)) : Json()},
          {"last_error", text_or_null(source.last_error)}};
}

}  // namespace

void throw_if_any(const std::vector<Rejection>& rejections) {
  if (rejections.empty()) return;
  const std::string others = rejections.size() > 1 ? " and " + std::to_string(rejections.size() - 1) + " more" : "";
  throw Error(Fault::refused, "the repository rejected " + rejections.front().key.display() + others + ": " +
                                  rejections.front().reason +
                                  "; it stays on this machine until it is changed or removed");
}

std::string status_json(const Status& status) {
  Json json{{"store", status.store},
            {"state_directory", status.state_directory},
            {"revision", status.revision.number},
            {"published", status.published ? Json(iso_time(*status.published)) : Json()},
            {"records", status.records},
            {"bytes", status.bytes}};
  json["stale"] =
      status.stale ? Json{{"revision", status.stale->revision.number}, {"source", status.stale->source}} : Json();
  if (status.process) json["pid"] = *status.process;
  json["queue"] = {{"length", status.queued}, {"age_seconds", status.queue_age().count()}};
  json["rejected"] = Json::array();
  for (const auto& [key, reason] : status.rejected) {
    json["rejected"].push_back({{"key", key.display()}, {"uuid", key.uuid().text()}, {"reason", reason}});
  }
  json["conflicts"] = Json::array();
  for (const auto& [key, loser] : status.conflicts) {
    json["conflicts"].push_back({{"key", key.display()},
                                 {"uuid", key.uuid().text()},
                                 {"revision", loser.revision.number},
                                 {"path", loser.value.blob ? Json(loser.key.uuid().text()) : Json()}});
  }
  json["last_error"] = text_or_null(status.last_error);
  for (const SourceHealth& source : status.sources) json["sources"][source.name] = source_json(source);
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace gitkv
