#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "engine/github/client.h"

namespace gitkv::move {

/// Actions secrets by name. GitHub never gives their values back, so the user does.
using Secrets = std::map<std::string, std::string>;

/// What GitHub says of a repository.
struct Facts {
  int64_t id = 0;
  std::string owner;
  std::string name;
  std::string visibility;
  std::string default_branch;
  std::string description;
  std::string homepage;
  std::vector<std::string> topics;
  /// Which of its features are on, by the API's names.
  std::map<std::string, bool> switches;
  /// Those of the things that a copy would lack which this much shows.
  std::vector<std::string> belongings;
};

/// What a rotation asks of GitHub about the repositories of one owner. Each call outlasts a brief failure.
class Hosting {
 public:
  Hosting(const Address& address, const Patience& patience) : api_(address), patience_(patience) {}

  /// The one at the address.
  [[nodiscard]] const github::Repository& repository() const { return api_.repository(); }
  [[nodiscard]] github::Repository sibling(const std::string& name) const;

  /// The repository that `name` leads to, which may have another name by now.
  std::optional<Facts> find(const std::string& name);
  /// Whether one has that very name.
  bool has(const std::string& name);
  /// Throws Fault::denied unless the token may rename it.
  void require_admin(const Facts& facts);
  /// What it has, apart from its refs, that its copy would lack, as "issues or pull requests".
  std::vector<std::string> losses(const Facts& facts, const Secrets& carried);

  /// Makes an empty repository, as private as `model`, unless the name leads to one.
  void create(const std::string& name, const Facts& model);
  /// Gives it the model's visibility, default branch, other facts and Actions variables, and the secrets.
  void furnish(const std::string& name, const Facts& model, const Secrets& secrets);
  /// Nothing happens if `facts` has that name already.
  void rename(const Facts& facts, const std::string& name);
  /// Makes it read-only, which stops its workflows too.
  void archive(const std::string& name);
  void remove(const std::string& name);

 private:
  bool has_wiki_pages(const Facts& facts);
  nlohmann::json get(const std::string& name, const std::string& path);
  void send(const char* method, const std::string& name, const std::string& path, const nlohmann::json& input);
  /// All the pages of a list that is the answer's `member`.
  nlohmann::json get_all(const std::string& name, const std::string& path, const char* member);

  github::Client api_;
  const Patience& patience_;
};

}  // namespace gitkv::move
