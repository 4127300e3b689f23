#include "engine/settings.h"

#include "engine/base/error.h"
#include "engine/base/text.h"
#include "engine/log/head.h"
#include "engine/relay/strategy.h"
#include "engine/sources/endpoints.h"

namespace gitkv {
namespace {

std::string normalize_history(std::string_view text) { return Retention::parse(text).text(); }

std::string normalize_layout(std::string_view text) {
  std::string word = lowercase(trim(text));
  if (word == "branches" || word == "packed") return word;
  throw Error(Fault::invalid, "layout is branches or packed; not \"" + one_line(text) + "\"");
}

}  // namespace

const std::vector<Setting>& Setting::all() {
  static const std::vector<Setting> settings{
      {log::kHistorySetting, "forever|30d|off", "how long `gitkv gc` keeps superseded versions", "forever",
       normalize_history},
      {log::kLayoutSetting, "branches|packed", "whether each record has a branch of its own", "branches",
       normalize_layout},
      {relay::kPublishSetting, "direct|workflow|redis|webhook", "how writes reach the repository", "direct",
       relay::normalize_strategy},
      {relay::kResendSetting, "auto|30s", "how soon a relayed write with no receipt is sent again", "auto",
       relay::normalize_resend_after},
      {sources::kHostSetting, "github|gitea|git", "which other ways to read the host has", "auto",
       sources::normalize_host},
      {sources::kRawSetting, "PATTERN|off", "where the host serves files, by {ref} and {path}", "auto",
       sources::normalize_raw},
      {sources::kGatewaySetting, "URL|off", "a shared gateway for a public store", "off", sources::normalize_gateway},
      {sources::kCdnsSetting, "on|off|PATTERNS", "whether a public store is read through CDNs", "on",
       sources::normalize_cdns},
  };
  return settings;
}

const Setting& Setting::named(std::string_view name) {
  std::string names;
  for (const Setting& setting : all()) {
    if (setting.name == name) return setting;
    names.append(names.empty() ? "" : ", ").append(setting.name);
  }
  throw Error(Fault::invalid, "there is no setting " + one_line(name) + "; there are " + names);
}

}  // namespace gitkv
