#include "engine/move/rotate.h"

#include "engine/log/guards.h"
#include "engine/move/destination.h"
#include "engine/move/hosting.h"
#include "engine/move/retry.h"
#include "engine/move/source.h"
#include "engine/move/stage.h"

namespace gitkv::move {
namespace {

using namespace std::chrono_literals;

/// GitHub allows a hundred, and the suffix takes some.
constexpr size_t kNameSizeMax = 87;

Error overtaken() {
  return {Fault::would_block, "another machine has finished this rotation or called it off; see `gitkv status`"};
}

/// A rotation's marker is named by this and its tag.
constexpr const char* kMoveName = "rotation-";

/// Refs that somebody pushed, and that a copy doesn't take along, such as a mirrored clone's refs/remotes/.
std::optional<std::string> first_left_behind(const git::Refs& refs) {
  const git::Refs taken = movable(refs);
  for (const auto& [name, id] : refs) {
    const bool is_passing = name.starts_with(log::kStagingRefPrefix) || name.starts_with(log::kArrivalRefPrefix);
    if (!taken.contains(name) && !is_passing && !name.starts_with("refs/pull/")) return name;
  }
  return std::nullopt;
}

/// One run of a rotation. See docs/moving.md for the steps, and what others see of each.
class Rotation {
 public:
  Rotation(Store& store, const RotateOptions& options, const Observer& observer, const Patience& patience)
      : options_(options), patience_(patience), hosting_(store.address(), patience), source_(store, observer) {
    read::Seen seen;
    retry(patience, [&] { seen = source_.parts.follower.refresh(patience); });
    if (!seen.tip) throw Error(Fault::no_store, "the repository has no log; start one with `gitkv init`");

    stage_ = Stage::of(seen.tip->head, hosting_.repository());
  }

  Plan plan() {
    find_repository();
    Plan plan{full_name(name_), facts_.visibility, facts_.default_branch};
    const git::Refs refs = list_all(source_.parts.remote);
    plan.refs = movable(refs).size();
    plan.resumes = stage_.has_value();
    if (!is_past_return()) plan.losses = losses(facts_, refs);
    return plan;
  }

  void clear_depot() { source_.depot.clear(); }

  /// Up to the point of no return.
  void prepare() {
    const Plan planned = plan();
    if (is_past_return()) return;
    hosting_.require_admin(facts_);
    require_acceptable(planned, options_);
    if (!stage_) {
      archive_forgotten();
      // Both before the freeze: the first can't be done after it, and the second keeps it short.
      source_.parts.collector.erase_plaintext(patience_);
      source_.fetch(patience_);
      stage_ = Stage::first(hosting_.repository());
      is_at_stake_ = true;
      revise(std::nullopt, stage_->reason());
    }
    is_at_stake_ = true;
    Destination copy = destination(new_name());
    fill(copy);
    const std::string before = stage_->reason();
    stage_->step = Stage::swapping;
    revise(before, stage_->reason());
  }

  Leftover finish() {
    is_at_stake_ = true;
    const std::optional<Snapshot> copied = is_swapped() ? std::optional<Snapshot>() : swap_names();
    Destination renamed = destination(name_);
    await_git(renamed);
    if (copied) catch_up(*copied, renamed);
    const bool has_old = hosting_.has(old_name());
    const std::optional<std::string> stray = has_old ? find_stray_push() : std::nullopt;
    // A thaw that reached the old repository would fork the log, and each request may take another way.
    revise(stage_->reason(), std::nullopt, {await_git(renamed)});
    is_at_stake_ = false;
    source_.depot.clear();
    const Leftover leftover = has_old ? retire(stray) : Leftover();
    try {
      renamed.unmark(patience_);
    } catch (const Error&) {
      // An erasure moves it along, and the next rotation leaves it behind.
    }
    return leftover;
  }

  std::optional<Leftover> abort() {
    if (!stage_) return std::nullopt;
    if (is_past_return())
      throw Error(Fault::not_permitted, "the rotation is too far along to go back; finish it with `gitkv rotate`");
    revise(stage_->reason(), std::nullopt);
    source_.depot.clear();
    try {
      if (!hosting_.has(new_name())) return Leftover();
    } catch (const Error&) {
      // The thaw is what matters, and there may well be a copy.
    }
    return dispose(new_name(), [] {});
  }

  /// Whether a failure now may leave the store frozen.
  [[nodiscard]] bool is_at_stake() const { return is_at_stake_; }
  [[nodiscard]] const std::optional<Stage>& stage() const { return stage_; }
  [[nodiscard]] bool is_past_return() const { return stage_ && stage_->step == Stage::swapping; }

 private:
  [[nodiscard]] std::string new_name() const { return name_ + stage_->new_suffix(); }
  [[nodiscard]] std::string old_name() const { return name_ + stage_->old_suffix(); }
  [[nodiscard]] std::string full_name(const std::string& name) const { return hosting_.sibling(name).full_name(); }

  Destination destination(const std::string& name) {
    return {hosting_.sibling(name).address(), kMoveName + stage_->tag, source_, true};
  }

  /// What the repository with these facts and refs has, and its copy would lack.
  std::vector<std::string> losses(const Facts& facts, const git::Refs& refs) {
    std::vector<std::string> found = hosting_.losses(facts, options_.secrets);
    if (const std::optional<std::string> ref = first_left_behind(refs)) found.push_back("refs like " + printable(*ref));
    const git::Refs others = besides_the_store(refs);
    retry(patience_,
          [&] { source_.depot.stock(hosting_.sibling(facts.name).address(), others, source_.observer, patience_); });
    if (source_.depot.has_lfs_pointer(targets_of(others), patience_)) found.emplace_back("Git LFS files");
    return found;
  }

  /// A marker in a thawed store is from a rotation that was cut short before it had dealt with its old repository.
  void archive_forgotten() {
    const std::string prefix = std::string(log::kArrivalRefPrefix) + kMoveName;
    for (const auto& [marker, id] : list_all(source_.parts.remote, prefix)) {
      const Stage earlier{.tag = marker.substr(prefix.size())};
      if (!from_hex(earlier.tag) || !hosting_.has(name_ + earlier.old_suffix())) continue;
      source_.observer.notice("an earlier rotation left " + full_name(name_ + earlier.old_suffix()) +
                              "; delete it on GitHub when you no longer need it");
      archive(name_ + earlier.old_suffix());
    }
  }

  /// Between the two renames, the store's name still leads to the old repository.
  void find_repository() {
    const github::Repository& named = hosting_.repository();
    const std::optional<Facts> found = hosting_.find(named.name);
    if (!found) throw Error(Fault::denied, "GitHub's API doesn't show " + named.full_name() + "; check the token");
    facts_ = *found;
    name_ = facts_.name;
    if (stage_ && name_.ends_with(stage_->old_suffix())) name_.resize(name_.size() - stage_->old_suffix().size());
    if (const std::string actual = facts_.owner + "/" + name_; lowercase(actual) != lowercase(named.full_name())) {
      throw Error(Fault::invalid, named.full_name() + " is now " + printable(actual) +
                                      ", and a rotation would cut off " +
                                      "its former name; use the present one, on every machine");
    }
    if (name_.size() > kNameSizeMax)
      throw Error(Fault::name_too_long, "a rotation needs a repository name of at most 87 characters; rename it");
  }

  /// Changes why the store is frozen, unless that has been done.
  void revise(const std::optional<std::string>& from, const std::optional<std::string>& to,
              const std::vector<git::RefUpdate>& conditions = {}) {
    const auto propose = [&](const log::Head& head) -> std::optional<publish::Proposal> {
      if (head.frozen == to) return std::nullopt;
      if (head.frozen && !from) throw Error(Fault::would_block, "the store is frozen: " + one_line(*head.frozen));
      if (head.frozen != from) throw overtaken();
      return publish::Proposal{.frozen = std::make_optional(to), .conditions = conditions};
    };
    retry(patience_, [&] { source_.parts.publisher.revise(propose, patience_); });
  }

  Snapshot fill(Destination& copy) {
    Snapshot snapshot = source_.fetch(patience_);
    if (snapshot.tip.head.frozen != stage_->reason()) throw overtaken();
    // It may have been made private, say, since this run began.
    const std::optional<Facts> present = hosting_.find(facts_.name);
    if (!present || present->id != facts_.id) throw overtaken();
    facts_ = *present;
    snapshot.default_branch = "refs/heads/" + facts_.default_branch;
    hosting_.create(new_name(), facts_);
    copy.fill(snapshot, patience_);
    hosting_.furnish(new_name(), facts_, options_.secrets);
    return snapshot;
  }

  bool is_swapped() {
    const std::optional<Facts> old = hosting_.find(old_name());
    if (old) return old->id != facts_.id;
    const std::optional<Facts> made = hosting_.find(new_name());
    return made && made->id == facts_.id;
  }

  /// Returns what the copy has.
  Snapshot swap_names() {
    Destination copy = destination(new_name());
    Snapshot snapshot = fill(copy);
    copy.open(snapshot, patience_);
    const std::optional<Facts> made = hosting_.find(new_name());
    if (!made || made->name != new_name()) throw overtaken();
    hosting_.rename(facts_, old_name());
    hosting_.rename(*made, name_);
    return snapshot;
  }

  /// Waits until the store's name leads git to the new repository, which may be later than it leads the API there.
  /// Returns the proof of that.
  git::RefUpdate await_git(Destination& renamed) {
    std::optional<git::RefUpdate> proof;
    retry(patience_, [&] {
      proof = renamed.proof(patience_);
      if (proof) return;
      if (source_.parts.follower.refresh(patience_).tip.value().head.frozen != stage_->reason()) throw overtaken();
      throw Error(
          Fault::unreachable,
          full_name(name_) + " doesn't lead git to the new repository yet, which is the one with " + renamed.marker());
    });
    return *proof;
  }

  /// The freeze doesn't stop plain git, so this brings over what was pushed while the names changed.
  void catch_up(const Snapshot& copied, Destination& renamed) {
    git::Remote old = old_remote();
    const git::Refs refs = list(old);
    std::vector<git::RefUpdate> updates;
    git::add_updates(without_log(copied.refs), refs, updates);
    try {
      retry(patience_, [&] {
        if (updates.empty()) return;
        source_.depot.stock(old.address(), refs, source_.observer, patience_);
        renamed.amend(updates, patience_);
      });
      carried_ = refs;
    } catch (const Error& error) {
      if (error.fault() != Fault::refused) throw;  // Both have moved the same ref. It shows as a stray.
    }
  }

  git::Remote old_remote() { return {hosting_.sibling(old_name()).address(), source_.parts.state.directory.path()}; }

  git::Refs list_all(git::Remote& remote, const std::string& prefix = "refs/") {
    git::Refs refs;
    retry(patience_, [&] { refs = remote.list_refs({prefix}, patience_); });
    return refs;
  }

  /// Less the log's, which can't change while the store is frozen.
  git::Refs list(git::Remote& remote) { return without_log(movable(list_all(remote))); }

  /// A ref that the old repository has otherwise than it was carried over.
  std::optional<std::string> find_stray_push() {
    if (!carried_) carried_ = list(source_.parts.remote);
    git::Remote old = old_remote();
    for (const auto& [name, id] : list(old)) {
      if (git::target(*carried_, name) != id) return name;
    }
    return std::nullopt;
  }

  Leftover retire(const std::optional<std::string>& stray) {
    const auto differs = [&](const std::string& ref) {
      return printable(ref) + " differs in " + full_name(old_name()) + "; a push may have gone there during the swap";
    };
    if (stray && !options_.deletes) source_.observer.notice(differs(*stray));
    const Leftover leftover = dispose(old_name(), [&] {
      // The thaw is in the new one alone, unless git still leads to the old.
      git::Remote old = old_remote();
      const git::Refs old_refs = list_all(old);
      if (git::target(old_refs, log::kLogRef) ==
          git::target(list_all(source_.parts.remote, log::kLogRef), log::kLogRef))
        throw Error(Fault::exists, "the store's address still leads to it");
      // All that the new repository holds is read back from it, and checked against its hashes.
      source_.depot.walk(targets_of(source_.fetch(patience_).refs), {}, patience_);
      if (const std::optional<std::string> late = find_stray_push()) throw Error(Fault::exists, differs(*late));
      if (options_.accepts_losses) return;
      // A rotation that was resumed, or took long, hasn't seen all that it holds.
      const std::vector<std::string> lost = losses(hosting_.find(old_name()).value_or(facts_), old_refs);
      if (!lost.empty()) throw Error(Fault::exists, "the new repository lacks " + lost.front());
    });
    source_.depot.clear();
    if (!leftover.is_deleted) archive(old_name());
    return leftover;
  }

  void archive(const std::string& name) {
    try {
      hosting_.archive(name);
    } catch (const Error& error) {
      source_.observer.notice(full_name(name) + " is not archived, so its workflows run on: " + error.what());
    }
  }

  /// Deletes the repository if that was asked for, and `check` passes.
  Leftover dispose(const std::string& name, const std::function<void()>& check) {
    if (!options_.deletes) return {full_name(name)};
    try {
      check();
      hosting_.remove(name);
      return {full_name(name), true};
    } catch (const Error& error) {
      return {full_name(name), false, error.what()};
    }
  }

  const RotateOptions& options_;
  const Patience& patience_;
  Hosting hosting_;
  Source source_;

  std::optional<Stage> stage_;
  /// The store's name as GitHub spells it, and the repository that it led to when this run began.
  std::string name_ = hosting_.repository().name;
  Facts facts_;
  /// The old repository's refs, as far as the new one has them.
  std::optional<git::Refs> carried_;
  bool is_at_stake_ = false;
};

/// Calls off the rotation `failed` if it can, and says where that leaves the store.
std::string recover(const Stage& failed, Store& store, const RotateOptions& options, const Observer& observer) {
  try {
    const Patience brief(30s);
    Rotation rotation(store, options, observer, brief);
    if (!rotation.stage() || rotation.stage()->tag != failed.tag) return "";
    const Leftover copy = rotation.abort().value();
    const bool remains = !copy.repository.empty() && !copy.is_deleted;
    return ". The store is thawed, and as it was" + (remains ? "; delete the unfinished " + copy.repository : "");
  } catch (const Error&) {
    return ". The store stays frozen; run `gitkv rotate` again to go on";
  }
}

}  // namespace

void require_acceptable(const Plan& plan, const RotateOptions& options) {
  if (plan.losses.empty() || options.accepts_losses) return;
  std::string losses;
  for (const std::string& loss : plan.losses) losses += (losses.empty() ? "" : ", ") + loss;
  throw Error(Fault::not_permitted, "a copy of " + plan.repository + " would lack " + losses +
                                        "; add --force to leave them with the old repository" +
                                        (contains(losses, "the secret") ? ", or --secret to set one anew" : ""));
}

Plan plan_rotation(Store& store, const RotateOptions& options, const Observer& observer, const Patience& patience) {
  Rotation rotation(store, options, observer, patience);
  Plan plan = rotation.plan();
  if (!plan.resumes) rotation.clear_depot();
  return plan;
}

Leftover rotate(Store& store, const RotateOptions& options, const Observer& observer, const Patience& patience) {
  std::optional<Rotation> rotation(std::in_place, store, options, observer, patience);
  try {
    rotation->prepare();
    return rotation->finish();
  } catch (const Error& error) {
    if (!rotation->is_at_stake()) throw;
    const Stage failed = rotation->stage().value();
    rotation.reset();
    throw Error(error.fault(), error.what() + recover(failed, store, options, observer));
  }
}

std::optional<Leftover> abort_rotation(Store& store, const RotateOptions& options, const Observer& observer,
                                       const Patience& patience) {
  return Rotation(store, options, observer, patience).abort();
}

}  // namespace gitkv::move
