// Positions are clamped to the memory that is really there, whatever lib/ believes its length to be.
#include <algorithm>
#include <cstring>

#include "runtime/js/js.h"
#include "runtime/strings/encodings.h"
#include "runtime/strings/search.h"
#include "text/avx2.h"

namespace eddy::js {
namespace {

using strings::Encoding;

template <class Range>
Range between(Range whole, std::size_t start, std::size_t end) {
  return part(whole, start, end - std::min(start, end));
}

std::optional<v8::Local<v8::ArrayBuffer>> allocate(Realm& realm, std::size_t size, bool zeroed) {
  using Mode = v8::BackingStoreInitializationMode;
  v8::Local<v8::ArrayBuffer> memory;
  if (size > v8::ArrayBuffer::kMaxByteLength ||
      !v8::ArrayBuffer::MaybeNew(realm.isolate(), size,
                                 zeroed ? Mode::kZeroInitialized : Mode::kUninitialized)
           .ToLocal(&memory)) {
    return std::nullopt;
  }
  return memory;
}

std::size_t distance_to_alignment(v8::Local<v8::ArrayBuffer> memory, std::size_t alignment) {
  return -reinterpret_cast<std::uintptr_t>(memory->Data()) & (alignment - 1);
}

strings::MaybeString read(Realm& realm, const ByteView& bytes, Encoding encoding, std::size_t start,
                          std::size_t end) {
  return strings::read(realm, between(bytes.view(), start, end), encoding);
}

std::size_t write(Realm& realm, MutableBytes bytes, strings::String from, Encoding encoding,
                  std::size_t offset, std::size_t room) {
  return strings::write(realm, from, encoding, part(bytes.span(), offset, room));
}

bool is_ascii(const ByteView& bytes) { return text::is_ascii(bytes.view()); }
bool is_utf8(const ByteView& bytes) { return text::is_utf8(bytes.view()); }
bool is_latin1(strings::String characters) { return characters->ContainsOnlyOneByte(); }

/// Nothing if a character is not Latin-1.
std::optional<strings::MaybeString> latin1_to_base64(Realm& realm, strings::String characters) {
  if (!is_latin1(characters)) return std::nullopt;
  Latin1 bytes;
  bytes.read(realm, characters);
  return strings::read(realm, bytes.view(), strings::Encoding::base64);
}

std::size_t utf16_length(const ByteView& utf8) { return text::utf16_length(utf8.view()); }

int compare(const ByteView& left, std::size_t left_start, const ByteView& right, std::size_t right_start,
            std::size_t size) {
  return part(left.view(), left_start, size).compare(part(right.view(), right_start, size));
}

void copy(const ByteView& source, std::size_t source_start, MutableBytes target, std::size_t target_start,
          std::size_t size) {
  const std::string_view from = part(source.view(), source_start, size);
  const std::span<char> to = part(target.span(), target_start, from.size());
  if (!to.empty()) std::memmove(to.data(), from.data(), to.size());
}

void fill(MutableBytes bytes, const ByteView& pattern, std::size_t start, std::size_t end) {
  const std::span<char> out = between(bytes.span(), start, end);
  std::size_t filled = std::min(pattern.size(), out.size());
  if (filled == 0) return;
  std::memmove(out.data(), pattern.view().data(), filled);
  for (; filled < out.size(); filled *= 2)
    std::memcpy(&out[filled], out.data(), std::min(filled, out.size() - filled));
}

template <std::size_t width>
void reverse_words(std::span<char> bytes) {
  if (text::avx2::available()) bytes = bytes.subspan(text::avx2::reverse_words(bytes, width));
  for (; bytes.size() >= width; bytes = bytes.subspan(width)) std::ranges::reverse(bytes.first<width>());
}

void reverse_each(MutableBytes bytes, int width) {
  if (width == 2) reverse_words<2>(bytes.span());
  if (width == 4) reverse_words<4>(bytes.span());
  if (width == 8) reverse_words<8>(bytes.span());
}

std::int64_t find_byte(const ByteView& bytes, std::uint8_t byte, std::size_t start, std::size_t end,
                       bool forward) {
  const std::string_view range = between(bytes.view(), start, end);
  const void* match =
      forward ? std::memchr(range.data(), byte, range.size()) : memrchr(range.data(), byte, range.size());
  return match ? static_cast<const char*>(match) - bytes.view().data() : -1;
}

std::int64_t find(const ByteView& bytes, const Data& needle, std::size_t from, std::size_t end, bool forward,
                  bool utf16) {
  const std::size_t unit = utf16 ? 2 : 1;
  const std::size_t whole_units = ~(unit - 1);
  const std::string_view sought = needle.view().substr(0, needle.size() & whole_units);
  if (sought.empty() || (forward && from + sought.size() > end)) return -1;
  return strings::find(part(bytes.view(), 0, end), sought, (forward ? from + unit - 1 : from) & whole_units,
                       forward, unit);
}

EDDY_BINDING(buffer, b) {
  b.constant("kStringMaxLength", v8::String::kMaxLength);
  b.constant("UTF8", Encoding::utf8);
  b.constant("UTF16LE", Encoding::utf16le);
  b.constant("LATIN1", Encoding::latin1);
  b.constant("ASCII", Encoding::ascii);
  b.constant("BASE64", Encoding::base64);
  b.constant("BASE64URL", Encoding::base64url);
  b.constant("HEX", Encoding::hex);

  b.function<&allocate>("allocate");
  b.function<&distance_to_alignment>("distanceToAlignment");

  b.function<&read>("read");
  b.function<&write>("write");
  b.function<&strings::utf8_length>("utf8Length");
  b.function<&utf16_length>("utf16Length");
  b.function<&is_ascii>("isAscii");
  b.function<&is_utf8>("isUtf8");
  b.function<&is_latin1>("isLatin1");
  b.function<&latin1_to_base64>("latin1ToBase64");
  b.function<&strings::decode_strict_base64>("decodeStrictBase64");

  b.function<&compare>("compare");
  b.function<&copy>("copy");
  b.function<&fill>("fill");
  b.function<&reverse_each>("reverseEach");
  b.function<&find_byte>("findByte");
  b.function<&find>("find");
}

}  // namespace
}  // namespace eddy::js
