#include "runtime/strings/encodings.h"

#include <eddy/text/digits.h>

#include <algorithm>
#include <bit>

namespace eddy::js::strings {
namespace {

static_assert(std::endian::native == std::endian::little, "UTF-16LE is copied as it is");

using namespace text;

using Byte = std::uint8_t;
using Unit = std::uint16_t;

constexpr std::size_t max_length = v8::String::kMaxLength;

// From this length on, a string stays outside V8's heap. That saves a copy, but makes it dearer to collect.
constexpr std::size_t external_length = std::size_t{1} << 22;

template <class Resource, class Char>
class ExternalString final : public Resource {
 public:
  // Unless it is told, the collector sees a few bytes, and lets any number of dead strings pile up.
  ExternalString(v8::Isolate* isolate, Buffer memory) : memory_(std::move(memory)) {
    isolate->AdjustAmountOfExternalAllocatedMemory(size_bytes());
  }
  void Unaccount(v8::Isolate* isolate) override {
    isolate->AdjustAmountOfExternalAllocatedMemory(-size_bytes());
  }
  const Char* data() const override { return reinterpret_cast<const Char*>(memory_.data()); }
  std::size_t length() const override { return memory_.size() / sizeof(Char); }

 private:
  std::int64_t size_bytes() const { return static_cast<std::int64_t>(memory_.size()); }

  Buffer memory_;
};

MaybeString too_long(Realm& realm) {
  throw_string_too_long(realm);
  return {};
}

std::span<const Byte> unsigned_bytes(std::string_view bytes) {
  return {reinterpret_cast<const Byte*>(bytes.data()), bytes.size()};
}

MaybeString copy_to_string(Realm& realm, std::span<const Byte> characters) {
  if (characters.size() > max_length) return too_long(realm);
  if (characters.empty()) return v8::String::Empty(realm.isolate());
  return v8::String::NewFromOneByte(realm.isolate(), characters.data(), v8::NewStringType::kNormal,
                                    static_cast<int>(characters.size()));
}

MaybeString copy_to_string(Realm& realm, std::span<const Unit> characters) {
  return v8::String::NewFromTwoByte(realm.isolate(), characters.data(), v8::NewStringType::kNormal,
                                    static_cast<int>(characters.size()));
}

/// A string of `length` characters, which `fill` writes.
template <class Char>
MaybeString build(Realm& realm, std::size_t length, auto fill) {
  if (length > max_length) return too_long(realm);
  StringBuilder<Char> builder(realm, length);
  if (builder.data()) fill(builder.data());
  return builder.finish(length);
}

/// Calls `visit` with the characters of `text`, which are bytes or 16-bit units. It must not use V8.
auto with_characters(Realm& realm, String text, auto visit) {
  const v8::String::ValueView view(realm.isolate(), text);
  if (view.is_one_byte()) return visit(std::span(view.data8(), view.length()));
  return visit(std::span(view.data16(), view.length()));
}

MaybeString read_utf8(Realm& realm, std::string_view bytes) {
  if (is_ascii(bytes)) return copy_to_string(realm, unsigned_bytes(bytes));
  if (bytes.size() > max_length && utf16_length(bytes) > max_length) return too_long(realm);
  StringBuilder<Unit> builder(realm, decode_utf8_room(bytes.size()));
  return builder.finish(builder.data() ? decode_utf8(bytes, builder.data()) : 0);
}

void clear_top_bits(std::span<const Byte> bytes, Byte* out) {
  std::size_t at = 0;
  for (std::uint64_t word = 0; at + sizeof word <= bytes.size(); at += sizeof word) {
    std::memcpy(&word, &bytes[at], sizeof word);
    word &= 0x7f7f7f7f7f7f7f7f;
    std::memcpy(out + at, &word, sizeof word);
  }
  for (; at < bytes.size(); ++at) out[at] = bytes[at] & 0x7f;
}

char* as_chars(Byte* bytes) { return reinterpret_cast<char*>(bytes); }

}  // namespace

template <class Char>
StringBuilder<Char>::StringBuilder(Realm& realm, std::size_t capacity) : realm_(realm) {
  if (capacity <= std::size(stack_)) {
    data_ = stack_;
  } else if (heap_.try_reserve(capacity * sizeof(Char))) {
    data_ = reinterpret_cast<Char*>(heap_.data());
  }
}

template <class Char>
MaybeString StringBuilder<Char>::finish(std::size_t length) {
  if (!data_) {
    realm_.throw_error(ErrorKind::range_error, "ERR_MEMORY_ALLOCATION_FAILED", "Failed to allocate memory");
    return {};
  }
  if (length > max_length) return too_long(realm_);
  // V8 halves a copy whose characters all fit in bytes.
  const auto is_wide = [](Char character) { return sizeof(Char) == 1 || character >> 8 != 0; };
  if (length < external_length || std::none_of(data_, data_ + length, is_wide))
    return copy_to_string(realm_, std::span<const Char>(data_, length));
  heap_.commit(length * sizeof(Char));
  heap_.shrink_to_fit();
  if constexpr (sizeof(Char) == 1) {
    using External = ExternalString<v8::String::ExternalOneByteStringResource, char>;
    return v8::String::NewExternalOneByte(realm_.isolate(), new External(realm_.isolate(), std::move(heap_)));
  } else {
    using External = ExternalString<v8::String::ExternalStringResource, Unit>;
    return v8::String::NewExternalTwoByte(realm_.isolate(), new External(realm_.isolate(), std::move(heap_)));
  }
}

template class StringBuilder<Byte>;
template class StringBuilder<Unit>;

MaybeString read(Realm& realm, std::string_view bytes, Encoding encoding) {
  const auto raw = unsigned_bytes(bytes);
  switch (encoding) {
    case Encoding::utf16le:
      if (reinterpret_cast<std::uintptr_t>(raw.data()) % 2 == 0 && raw.size() / 2 < external_length)
        return copy_to_string(realm, {reinterpret_cast<const Unit*>(raw.data()), raw.size() / 2});
      return build<Unit>(realm, raw.size() / 2,
                         [&](Unit* out) { std::memcpy(out, raw.data(), raw.size() / 2 * 2); });
    case Encoding::ascii:
      if (is_ascii(bytes)) return copy_to_string(realm, raw);
      return build<Byte>(realm, raw.size(), [&](Byte* out) { clear_top_bits(raw, out); });
    case Encoding::latin1:
      return copy_to_string(realm, raw);
    case Encoding::base64:
    case Encoding::base64url: {
      const Base64 alphabet = encoding == Encoding::base64url ? Base64::url : Base64::standard;
      return build<Byte>(realm, base64_length(raw.size(), alphabet),
                         [&](Byte* out) { format_base64(bytes, alphabet, as_chars(out)); });
    }
    case Encoding::hex:
      return build<Byte>(realm, raw.size() * 2, [&](Byte* out) { format_hex(bytes, as_chars(out)); });
    default:
      return read_utf8(realm, bytes);
  }
}

std::size_t write(Realm& realm, String text, Encoding encoding, std::span<char> out) {
  if (out.empty()) return 0;
  switch (encoding) {
    case Encoding::utf16le:
      return with_characters(realm, text, [&](auto characters) {
        const std::size_t count = std::min(characters.size(), out.size() / 2);
        if constexpr (sizeof characters[0] == 2) {
          std::memcpy(out.data(), characters.data(), 2 * count);
        } else {
          for (std::size_t i = 0; i < count; ++i) {
            const Unit unit = characters[i];
            std::memcpy(&out[2 * i], &unit, 2);
          }
        }
        return 2 * count;
      });
    case Encoding::ascii:
    case Encoding::latin1: {
      const auto count = static_cast<std::uint32_t>(std::min<std::size_t>(text->Length(), out.size()));
      text->WriteOneByteV2(realm.isolate(), 0, count, reinterpret_cast<Byte*>(out.data()));
      return count;
    }
    case Encoding::base64:
    case Encoding::base64url:
      return with_characters(realm, text, [&](auto characters) { return parse_base64(characters, out); });
    case Encoding::hex:
      return with_characters(realm, text, [&](auto characters) { return parse_hex(characters, out); });
    default:
      return write_utf8(realm, text, out).bytes_written;
  }
}

std::size_t utf8_length(Realm& realm, String text) {
  {
    const v8::String::ValueView view(realm.isolate(), text);
    // V8 makes two passes over UTF-16.
    if (!view.is_one_byte()) return eddy::text::utf8_length({view.data16(), view.length()});
    constexpr std::size_t short_length = 1024;
    if (view.length() <= short_length &&
        is_ascii({reinterpret_cast<const char*>(view.data8()), view.length()}))
      return view.length();
  }
  return text->Utf8LengthV2(realm.isolate());
}

Encoded write_utf8(Realm& realm, String text, std::span<char> out) {
  return with_characters(realm, text, [&](auto characters) { return encode_utf8(characters, out); });
}

std::optional<MaybeString> decode_strict_base64(Realm& realm, String text) {
  const std::size_t capacity = static_cast<std::size_t>(text->Length()) * 3 / 4 + 1;
  StringBuilder<Byte> builder(realm, capacity);
  if (!builder.data()) return builder.finish(0);
  const std::span<char> out(as_chars(builder.data()), capacity);
  const auto length =
      with_characters(realm, text, [&](auto characters) { return parse_strict_base64(characters, out); });
  if (!length) return std::nullopt;
  return builder.finish(*length);
}

}  // namespace eddy::js::strings
