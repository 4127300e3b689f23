#pragma once

#include "engine/local/notes.h"
#include "engine/log/erasure.h"
#include "engine/log/head.h"

namespace gitkv::local {

/// Fills the tables that History reads. They stay empty until somebody asks about the past.
class Versions {
 public:
  Versions(Database& database, Notes& notes) : database_(database), notes_(notes) {}

  /// How far they go; nothing while they are empty.
  std::optional<log::Position> position() { return notes_.position(kPositionNote); }
  void set_position(const log::Position& position) { notes_.set_position(kPositionNote, position); }

  std::vector<Entry> of(const Uuid& uuid);

  /// Each key's entries, and the revisions, must come in order.
  void add(const Entry& entry);
  void add_revision(Revision revision, Time time);

  /// Does to them what the revision `epoch` did to the log.
  void erase(const log::Erasure& erasure, Revision epoch);
  void forget();

 private:
  static constexpr std::string_view kPositionNote = "history position";

  Database& database_;
  Notes& notes_;
};

}  // namespace gitkv::local
