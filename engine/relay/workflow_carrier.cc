#include "engine/github/client.h"
#include "engine/record/json_fields.h"
#include "engine/relay/carrier.h"

namespace gitkv::relay {
namespace {

class WorkflowCarrier final : public Carrier {
 public:
  explicit WorkflowCarrier(const Address& address) : api_(address) {}

  void check(const Patience& patience) override {
    const Json repository = api_.find(api_.repository().api_path(), patience);
    if (repository.is_null() || api_.find(workflow_path(), patience).is_null()) {
      throw Error(Fault::denied,
                  "the repository has no workflow gitkv-apply.yml that this token can see; add it with "
                  "`gitkv workflows`, and give the token the permission Actions: write");
    }
    branch_ = decoding("GitHub's answer", [&] { return repository.at("default_branch").get<std::string>(); });
  }

  void send(std::string_view /*store*/, std::string_view batch, const Patience& patience) override {
    if (!branch_) check(patience);
    try {
      api_.call("POST", workflow_path() + "/dispatches", {{"ref", *branch_}, {"inputs", {{"batch", batch}}}}, patience);
    } catch (const Error& error) {
      branch_.reset();  // It may have been renamed.
      if (error.fault() != Fault::refused && error.fault() != Fault::no_store) throw;
      throw Error(Fault::denied, error.what());
    }
  }

 private:
  [[nodiscard]] std::string workflow_path() const {
    return api_.repository().api_path() + "/actions/workflows/gitkv-apply.yml";
  }

  github::Client api_;
  /// The default one, which is where the workflow is.
  std::optional<std::string> branch_;
};

}  // namespace

std::unique_ptr<Carrier> workflow_carrier(const Address& address) { return std::make_unique<WorkflowCarrier>(address); }

}  // namespace gitkv::relay
