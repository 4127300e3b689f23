#include "engine/local/packing.h"

#include <type_traits>

#include "engine/base/error.h"

namespace gitkv::local {
namespace {

template <typename Object, typename Type>
constexpr bool kIs = std::is_same_v<std::remove_const_t<Object>, Type>;

/// Passes an object's fields, but for its key, to a Packer or an Unpacker. A new field fails to compile until it is
/// here.
template <typename Archive, typename Object>
void visit_fields(Archive& archive, Object& object) {
  if constexpr (kIs<Object, Entry>) {
    auto& [key, kind, revision, ordinal, published, value, mode, mtime, expires, ttl, retired_day, xattrs, renamed_from,
           grown_since, commit, derived, original, encrypted, off, retired_serial] = object;
    archive.all(kind, revision, ordinal, published, value, mode, mtime, expires, ttl, retired_day, xattrs, renamed_from,
                grown_since, commit, derived, original, encrypted, off, retired_serial);
  } else if constexpr (kIs<Object, Change>) {
    auto& [key, action, base, condition, kind, value, append, mode, mtime, expires, ttl, xattrs, renamed_from, commit,
           derived, encrypt, off, inherits_off, retired_serial, grown_from, erases_plaintext, made_from] = object;
    archive.all(action, base, condition, kind, value, append, mode, mtime, expires, ttl, xattrs, renamed_from, commit,
                derived, encrypt, off, inherits_off, retired_serial, grown_from, erases_plaintext, made_from);
  } else if constexpr (kIs<Object, Base>) {
    auto& [revision, blob, expires, ttl] = object;
    archive.all(revision, blob, expires, ttl);
  } else if constexpr (kIs<Object, Value>) {
    auto& [blob, size, plain_size] = object;
    archive.all(blob, size, plain_size);
  } else if constexpr (kIs<Object, Original> || kIs<Object, Signature>) {
    auto& [first, second] = object;
    archive.all(first, second);
  } else {
    auto& [only] = object;
    archive.all(only);
  }
}

class Packer {
 public:
  template <typename Object>
  explicit Packer(const Object& object) {
    bytes_.reserve(192);
    const Key& key = object.key;
    all(key.uuid(), key.stored_text(), key.is_sealed() ? std::string(key.name_box()) : std::optional<std::string>());
    visit_fields(*this, object);
  }

  std::string take() { return std::move(bytes_); }

  template <typename... Fields>
  void all(const Fields&... fields) {
    (put(fields), ...);
  }

 private:
  template <typename Field>
  void put(const Field& field) {
    if constexpr (std::is_integral_v<Field> || std::is_enum_v<Field>) {
      auto number = static_cast<uint64_t>(field);
      for (; number >= 0x80; number >>= 7) bytes_ += static_cast<char>(number | 0x80);
      bytes_ += static_cast<char>(number);
    } else {
      visit_fields(*this, field);
    }
  }
  void put(const ObjectId& id) { bytes_ += id.bytes(); }
  void put(Time time) { put(time.time_since_epoch().count()); }
  void put(std::chrono::seconds span) { put(span.count()); }
  void put(const std::string& text) {
    put(text.size());
    bytes_ += text;
  }
  template <typename Field>
  void put(const std::optional<Field>& field) {
    put(field.has_value());
    if (field) put(*field);
  }
  template <typename Field, typename Order>
  void put(const std::map<std::string, Field, Order>& fields) {
    put(fields.size());
    for (const auto& [name, field] : fields) all(name, field);
  }

  std::string bytes_;
};

class Unpacker {
 public:
  explicit Unpacker(std::string_view bytes) : rest_(bytes) {}

  template <typename Object>
  Object object() {
    const auto uuid = next<Uuid>();
    Object result(Key::restore(next<std::string>(), uuid));
    if (auto name_box = next<std::optional<std::string>>()) result.key = result.key.with_name_box(std::move(*name_box));
    visit_fields(*this, result);
    if (!rest_.empty()) fail();
    return result;
  }

  template <typename... Fields>
  void all(Fields&... fields) {
    (get(fields), ...);
  }

 private:
  template <typename Field>
  void get(Field& field) {
    if constexpr (std::is_integral_v<Field> || std::is_enum_v<Field>) {
      uint64_t number = 0;
      for (unsigned shift = 0, byte = 0x80; byte >= 0x80; shift += 7) {
        if (shift >= 64) fail();
        byte = static_cast<unsigned char>(take(1).front());
        number |= uint64_t{byte & 0x7f} << shift;
      }
      if (std::is_enum_v<Field> && number > static_cast<uint64_t>(Kind::lost_delete)) fail();
      field = static_cast<Field>(number);
    } else {
      visit_fields(*this, field);
    }
  }
  void get(ObjectId& id) { id = *ObjectId::from_bytes(take(ObjectId::kSize)); }
  void get(Time& time) { time = Time(Duration(next<int64_t>())); }
  void get(std::chrono::seconds& span) { span = std::chrono::seconds(next<int64_t>()); }
  void get(std::string& text) { text = take(next<size_t>()); }
  template <typename Field>
  void get(std::optional<Field>& field) {
    if (next<bool>()) field = std::optional<Field>(std::in_place, next<Field>());
  }
  template <typename Field, typename Order>
  void get(std::map<std::string, Field, Order>& fields) {
    for (auto count = next<size_t>(); count > 0; --count) get(fields[next<std::string>()]);
  }

  template <typename Field>
  Field next() {
    Field field{};
    get(field);
    return field;
  }

  std::string_view take(size_t size) {
    if (size > rest_.size()) fail();
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return taken;
  }

  [[noreturn]] static void fail() {
    throw Error(Fault::damaged,
                "the local state is corrupt; `gitkv repair` renews it, and keeps the queued writes that can be read");
  }

  std::string_view rest_;
};

}  // namespace

std::string pack(const Entry& entry) { return Packer(entry).take(); }
std::string pack(const Change& change) { return Packer(change).take(); }
Entry unpack_entry(std::string_view bytes) { return Unpacker(bytes).object<Entry>(); }
Change unpack_change(std::string_view bytes) { return Unpacker(bytes).object<Change>(); }

}  // namespace gitkv::local
