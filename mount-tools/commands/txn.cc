#include <fmt/core.h>

#include <set>

#include "mount-tools/expectation.h"
#include "mount-tools/output.h"
#include "mount-tools/record_json.h"

namespace gitkv::tools {
namespace {

using Type = JsonValue::Type;

struct Transaction {
  std::vector<std::pair<Key, Expectation>> conditions;
  std::vector<Incoming> changes;
};

Expectation parse_condition(const JsonValue& item) {
  require_object(item, {"key", "absent", "present", "value", "value_base64", "revision"});
  Expectation expectation{.value = value_in(item)};
  for (const JsonValue& member : item.children) {
    if (member.name != "absent" && member.name != "present") continue;
    if (member.type != Type::boolean || expectation.present)
      throw Error(Fault::invalid, R"(give one of "absent" and "present", as true or false)");
    expectation.present = (member.text == "true") == (member.name == "present");
  }
  if (const JsonValue* revision = item.find("revision")) {
    const std::optional<uint64_t> number = parse_integer<uint64_t>(revision->text);
    if (!number) throw Error(Fault::invalid, R"("revision" must be a whole number)");
    expectation.revision = {*number};
  }
  if (item.children.size() < 2)
    throw Error(Fault::invalid, R"(a condition needs "absent", "present", "value" or "revision")");
  return expectation;
}

void for_each_item(const JsonValue& document, const char* name, const std::function<void(const JsonValue&)>& take) {
  const JsonValue* list = document.find(name);
  if (list == nullptr) return;
  if (list->type != Type::array) throw Error(Fault::invalid, fmt::format("\"{}\" must be an array", name));
  for (size_t index = 0; index < list->children.size(); ++index) {
    try {
      take(list->children[index]);
    } catch (const Error& error) {
      throw Error(error.fault(), fmt::format("{}[{}]: {}", name, index, error.what()));
    }
  }
}

Transaction parse_transaction(std::string_view text) {
  const JsonValue document = JsonValue::parse(text, kDocumentDepthMax);
  require_object(document, {"if", "put", "delete"});
  Transaction transaction;
  std::set<Uuid> changed;
  const auto add = [&](Incoming incoming) {
    const Key& key = incoming.change.key;
    if (!changed.insert(key.uuid()).second) throw Error(Fault::invalid, key.display() + " is changed twice");
    transaction.changes.push_back(std::move(incoming));
  };
  for_each_item(document, "if", [&](const JsonValue& item) {
    const Expectation expectation = parse_condition(item);
    transaction.conditions.emplace_back(key_in(item), expectation);
  });
  for_each_item(document, "put", [&](const JsonValue& item) { add(record_from_json(item)); });
  for_each_item(document, "delete", [&](const JsonValue& item) {
    if (item.type != Type::string) require_object(item, {"key"});
    add({Change(item.type == Type::string ? Key::from_string(item.text) : key_in(item), Change::Action::remove), {}});
  });
  return transaction;
}

void run_txn(Invocation& invocation) {
  constexpr uint64_t kInputBytesMax = 256 << 20;
  const Transaction transaction = parse_transaction(read_input(kInputBytesMax));
  Store& store = invocation.local_store();
  invocation.transact([&] {
    std::vector<Edit> edits;
    for (const auto& [literal, expectation] : transaction.conditions) {
      const Key key = store.bind(literal);
      edits.push_back({Change(key, Change::Action::check), std::nullopt});
      edits.back().change.condition = expectation.require(store, store.find_published(key.uuid()), key);
    }
    for (const Incoming& incoming : transaction.changes) edits.push_back(edit_for(incoming.change, incoming.value));
    return edits;
  });
  if (invocation.wants_json())
    JsonLine().number("revision", static_cast<int64_t>(store.status().revision.number)).print();
}

}  // namespace

Command txn_command() {
  return {
      "txn",
      "",
      "Make several changes, all or none",
      R"(It reads one JSON object from standard input. If every condition holds at the repository, all the changes land in
one revision. Otherwise none does, and the exit code is 1.

  "if":      [{"key": K, "absent": true}, {"key": K, "present": true}, {"key": K, "value": V}, {"key": K, "revision": N}]
  "put":     [{"key": K, "value": V}]
  "delete":  ["a string key", {"key": K}]

K is any JSON value. A string V is stored as its text, and other JSON as itself; "value_base64" gives any bytes.
)",
      {},
      {R"(echo '{"if": [{"key": "a", "value": "1"}], "put": [{"key": "b", "value": "2"}], "delete": ["a"]}' | gitkv txn)"},
      run_txn};
}

}  // namespace gitkv::tools
