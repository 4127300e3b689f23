#include "engine/move/hosting.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "engine/crypto/sealed_box.h"
#include "engine/git/remote.h"
#include "engine/move/retry.h"
#include "engine/record/json_fields.h"

namespace gitkv::move {
namespace {

constexpr const char* kAnswer = "GitHub's answer";

struct Belonging {
  const char* words;
  /// The path of their list, or the member of the repository's facts that tells of them.
  const char* where;
};

constexpr std::array kListedBelongings{
    Belonging{"issues or pull requests", "/issues?state=all&per_page=1"},
    Belonging{"releases", "/releases?per_page=1"},
    Belonging{"forks", "/forks?per_page=1"},
    Belonging{"comments on commits", "/comments?per_page=1"},
    Belonging{"milestones", "/milestones?state=all&per_page=1"},
    Belonging{"security advisories", "/security-advisories?per_page=1"},
    Belonging{"collaborators", "/collaborators?affiliation=direct&per_page=2"},
    Belonging{"invitations", "/invitations?per_page=1"},
    Belonging{"teams", "/teams?per_page=1"},
    Belonging{"deploy keys", "/keys?per_page=1"},
    Belonging{"webhooks", "/hooks?per_page=1"},
    Belonging{"protected branches", "/branches?protected=true&per_page=1"},
    Belonging{"rulesets", "/rulesets?includes_parents=false&per_page=1"},
    Belonging{"environments", "/environments?per_page=1"},
    Belonging{"self-hosted runners", "/actions/runners?per_page=1"},
    Belonging{"Dependabot secrets", "/dependabot/secrets?per_page=1"},
    Belonging{"Codespaces secrets", "/codespaces/secrets?per_page=1"},
};

constexpr std::array kStatedBelongings{
    Belonging{"Discussions", "has_discussions"},
    Belonging{"a Pages site", "has_pages"},
    Belonging{"stars", "stargazers_count"},
    Belonging{"the tie to the repository that it is a fork of", "fork"},
};

constexpr std::array kSwitches{"has_issues", "has_wiki", "is_template"};

std::string text_in(const Json& object, const char* member) {
  return object.contains(member) && object[member].is_string() ? object[member].get<std::string>() : "";
}

/// Whether the member is true, or a count above 0.
bool is_set_in(const Json& object, const char* member) {
  return object.contains(member) && (object[member] == true || (object[member].is_number() && object[member] != 0));
}

Facts facts_in(const Json& answer) {
  Facts facts{.id = answer.at("id"),
              .owner = answer.at("owner").at("login"),
              .name = answer.at("name"),
              .visibility = answer.at("visibility"),
              .default_branch = answer.at("default_branch"),
              .description = text_in(answer, "description"),
              .homepage = text_in(answer, "homepage"),
              .topics = answer.value("topics", std::vector<std::string>())};
  for (const char* name : kSwitches) facts.switches[name] = is_set_in(answer, name);
  for (const Belonging& belonging : kStatedBelongings) {
    if (is_set_in(answer, belonging.where)) facts.belongings.emplace_back(belonging.words);
  }
  return facts;
}

}  // namespace

github::Repository Hosting::sibling(const std::string& name) const {
  return {repository().server, repository().owner, name};
}

Json Hosting::get(const std::string& name, const std::string& path) {
  Json answer;
  retry(patience_, [&] { answer = api_.find(sibling(name).api_path() + path, patience_); });
  return answer;
}

void Hosting::send(const char* method, const std::string& name, const std::string& path, const Json& input) {
  retry(patience_, [&] { api_.call(method, sibling(name).api_path() + path, input, patience_); });
}

Json Hosting::get_all(const std::string& name, const std::string& path, const char* member) {
  constexpr size_t kPageSize = 30;  // The most that the list of variables allows.
  constexpr int kPagesMax = 100;
  Json all = Json::array();
  for (int page = 1; page <= kPagesMax; ++page) {
    const Json answer = get(name, fmt::format("{}?per_page={}&page={}", path, kPageSize, page));
    const Json items = answer.is_null() ? Json::array() : decoding(kAnswer, [&] { return answer.at(member); });
    for (const Json& item : items) all.push_back(item);
    if (items.size() < kPageSize) break;
  }
  return all;
}

std::optional<Facts> Hosting::find(const std::string& name) {
  const Json answer = get(name, "");
  if (answer.is_null()) return std::nullopt;
  return decoding(kAnswer, [&] { return facts_in(answer); });
}

bool Hosting::has(const std::string& name) {
  const std::optional<Facts> found = find(name);
  return found && lowercase(found->name) == lowercase(name);
}

void Hosting::require_admin(const Facts& facts) {
  // Only trying tells what a fine-grained token may do.
  try {
    send("PATCH", facts.name, "", {{"name", facts.name}});
  } catch (const Error& error) {
    if (error.fault() != Fault::denied && error.fault() != Fault::no_store) throw;
    throw Error(Fault::denied,
                std::string("a rotation needs a token that may create and rename repositories: ") + error.what());
  }
}

std::vector<std::string> Hosting::losses(const Facts& facts, const Secrets& carried) {
  std::vector<std::string> losses;
  const auto look_for = [&](const std::string& words, const std::function<void()>& look) {
    try {
      look();
    } catch (const Error& error) {
      if (error.fault() != Fault::denied) throw;
      // So GitHub says of a feature that the owner's plan doesn't have.
      if (contains(error.what(), "Upgrade to GitHub")) return;
      losses.push_back("any " + words + " (the token may not list them)");
    }
  };
  const auto is_not_the_owner = [&](const Json& item) { return text_in(item, "login") != facts.owner; };
  for (const Belonging& belonging : kListedBelongings) {
    look_for(belonging.words, [&] {
      const Json list = get(facts.name, belonging.where);
      if (list.is_object() ? is_set_in(list, "total_count") : std::ranges::any_of(list, is_not_the_owner))
        losses.emplace_back(belonging.words);
    });
  }
  look_for("wiki pages", [&] {
    if (has_wiki_pages(facts)) losses.emplace_back("a wiki");
  });
  look_for("secrets", [&] {
    for (const Json& secret : get_all(facts.name, "/actions/secrets", "secrets")) {
      const std::string name = text_in(secret, "name");
      if (!carried.contains(name)) losses.push_back("the secret " + printable(name));
    }
  });
  look_for("variables", [&] { get_all(facts.name, "/actions/variables", "variables"); });
  losses.insert(losses.end(), facts.belongings.begin(), facts.belongings.end());
  return losses;
}

// The API only tells whether a wiki is allowed. One with pages is a repository of its own.
bool Hosting::has_wiki_pages(const Facts& facts) {
  if (!facts.switches.at("has_wiki")) return false;
  git::Remote wiki(sibling(facts.name + ".wiki").address(), {});
  git::Refs refs;
  try {
    retry(patience_, [&] { refs = wiki.list_refs({"refs/"}, patience_); });
  } catch (const Error& error) {
    if (error.fault() != Fault::no_store) throw;
  }
  return !refs.empty();
}

void Hosting::create(const std::string& name, const Facts& model) {
  retry(patience_, [&] {
    if (!find(name)) api_.create_repository(name, model.visibility != "public", patience_);
  });
  // The store may have been made private since an earlier try.
  if (model.visibility != "public" && find(name).value_or(model).visibility == "public")
    send("PATCH", name, "", {{"private", true}});
}

void Hosting::furnish(const std::string& name, const Facts& model, const Secrets& secrets) {
  Json settings{
      {"default_branch", model.default_branch}, {"description", model.description}, {"homepage", model.homepage}};
  // An owner's plan or policy may forbid even naming these, so only what differs is sent.
  const Facts present = find(name).value_or(model);
  if (present.visibility != model.visibility) settings["visibility"] = model.visibility;
  for (const auto& [feature, is_on] : model.switches) {
    if (present.switches.at(feature) != is_on) settings[feature] = is_on;
  }
  send("PATCH", name, "", settings);
  if (present.topics != model.topics) send("PUT", name, "/topics", {{"names", model.topics}});

  Json variables = Json::array();
  try {
    variables = get_all(model.name, "/actions/variables", "variables");
  } catch (const Error& error) {
    if (error.fault() != Fault::denied) throw;  // That is among the losses.
  }
  for (const Json& variable : variables) {
    const Json input{{"name", text_in(variable, "name")}, {"value", text_in(variable, "value")}};
    retry(patience_, [&] {
      const std::string path = sibling(name).api_path() + "/actions/variables";
      if (api_.find(path + "/" + text_in(variable, "name"), patience_).is_null())
        api_.call("POST", path, input, patience_);
    });
  }

  if (secrets.empty()) return;
  const Json key = get(name, "/actions/secrets/public-key");
  for (const auto& [secret, value] : secrets) {
    const std::string box = crypto::seal_for(from_base64(text_in(key, "key")).value_or(""), value);
    send("PUT", name, "/actions/secrets/" + secret,
         {{"encrypted_value", to_base64(box)}, {"key_id", text_in(key, "key_id")}});
  }
}

void Hosting::rename(const Facts& facts, const std::string& name) {
  retry(patience_, [&] {
    const std::optional<Facts> now = find(facts.name);
    if (now && now->id == facts.id && now->name == name) return;
    if (!now || now->id != facts.id)
      throw Error(Fault::exists, sibling(facts.name).full_name() + " is no longer the repository that it was");
    try {
      api_.call("PATCH", sibling(facts.name).api_path(), {{"name", name}}, patience_);
    } catch (const Error& error) {
      // GitHub is still busy with the last change to that repository or name.
      if (error.fault() == Fault::refused && contains(error.what(), "in progress"))
        throw Error(Fault::unreachable, error.what());
      throw;
    }
  });
}

void Hosting::archive(const std::string& name) { send("PATCH", name, "", {{"archived", true}}); }

void Hosting::remove(const std::string& name) {
  retry(patience_, [&] {
    if (has(name)) api_.call("DELETE", sibling(name).api_path(), nullptr, patience_);
  });
}

}  // namespace gitkv::move
