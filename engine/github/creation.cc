#include "engine/github/creation.h"

#include "engine/github/client.h"
#include "engine/record/json_fields.h"

namespace gitkv::github {

bool create_if_missing(const Address& address, bool is_public, const Patience& patience) {
  Client api(address);
  const Repository& repository = api.repository();
  const Json existing = api.find(repository.api_path(), patience);
  if (existing.is_null()) {
    api.create_repository(repository.name, !is_public, patience);
    return true;
  }
  if (is_public && existing.contains("private") && existing["private"] == true) {
    throw Error(Fault::exists,
                repository.full_name() + " exists, and is private; make it public on GitHub, or leave out --public");
  }
  return false;
}

}  // namespace gitkv::github
