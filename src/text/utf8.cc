#include <eddy/text/utf8.h>

#include <algorithm>
#include <cstring>

#include "text/avx2.h"
#include "text/avx512.h"

namespace eddy::text {
namespace {

constexpr char32_t replacement = 0xfffd;
constexpr char32_t malformed = 0x110000;

/// Below this size, setting up for vectors costs more than it saves.
constexpr std::size_t vector_threshold = 16;

bool is_surrogate(char32_t code) { return (code & 0xfffff800) == 0xd800; }

/// Takes one character, or one malformed stretch, off `bytes`.
[[gnu::always_inline]] inline char32_t take_character(std::string_view& bytes) {
  const auto lead = static_cast<std::uint8_t>(bytes.front());
  bytes.remove_prefix(1);
  if (lead < 0x80) return lead;
  if (lead < 0xc2 || lead > 0xf4) return malformed;

  const int length = lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
  std::uint8_t lowest = lead == 0xe0 ? 0xa0 : lead == 0xf0 ? 0x90 : 0x80;
  std::uint8_t highest = lead == 0xed ? 0x9f : lead == 0xf4 ? 0x8f : 0xbf;
  char32_t code = lead & (0x7f >> length);
  for (int i = 1; i < length; ++i, lowest = 0x80, highest = 0xbf) {
    const auto byte = static_cast<std::uint8_t>(bytes.empty() ? 0 : bytes.front());
    if (byte < lowest || byte > highest) return malformed;
    code = code << 6 | (byte & 0x3f);
    bytes.remove_prefix(1);
  }
  return code;
}

template <class Char>
bool starts_pair(std::span<const Char> text, std::size_t at) {
  return text[at] >> 10 == 0x36 && at + 1 < text.size() && text[at + 1] >> 10 == 0x37;
}

/// Encodes the characters that start before `stop`. False once one does not fit.
template <class Char>
bool encode_some(std::span<const Char> text, std::size_t stop, std::span<char> out, Encoded& done) {
  std::size_t read = done.units_read;
  std::size_t written = done.bytes_written;
  const auto put = [&](char32_t byte) { out[written++] = static_cast<char>(byte); };
  for (; read < stop; ++read) {
    char32_t code = text[read];
    const std::size_t room = out.size() - written;
    if (code < 0x80) {
      if (room < 1) break;
      put(code);
      continue;
    }
    if (code < 0x800) {
      if (room < 2) break;
      put(0xc0 | code >> 6);
    } else if (starts_pair(text, read)) {
      if (room < 4) break;
      code = 0x10000 + ((code & 0x3ff) << 10 | (text[++read] & 0x3ff));
      put(0xf0 | code >> 18);
      put(0x80 | (code >> 12 & 0x3f));
      put(0x80 | (code >> 6 & 0x3f));
    } else {
      if (room < 3) break;
      if (is_surrogate(code)) code = replacement;
      put(0xe0 | code >> 12);
      put(0x80 | (code >> 6 & 0x3f));
    }
    put(0x80 | (code & 0x3f));
  }
  done = {read, written};
  return read >= stop;
}

template <class Char>
Encoded encode(std::span<const Char> text, std::span<char> out, Encoded done = {}) {
  constexpr std::size_t stretch = 28;
  if (avx512::available() && text.size() - done.units_read >= 8) {
    const Encoded bulk =
        avx512::encode_basic_utf8(text.subspan(done.units_read), out.subspan(done.bytes_written));
    done = {done.units_read + bulk.units_read, done.bytes_written + bulk.bytes_written};
  }
  do {
    if (avx2::available() && text.size() - done.units_read >= stretch) {
      const Encoded bulk = avx2::encode_utf8(text.subspan(done.units_read), out.subspan(done.bytes_written));
      done = {done.units_read + bulk.units_read, done.bytes_written + bulk.bytes_written};
    }
  } while (encode_some(text, std::min(text.size(), done.units_read + stretch), out, done) &&
           done.units_read < text.size());
  return done;
}

}  // namespace

bool is_ascii(std::string_view bytes) noexcept {
  if (avx2::available() && bytes.size() >= 32) return avx2::is_ascii(bytes);
  std::uint64_t bits = 0;
  for (std::uint64_t word = 0; bytes.size() >= sizeof word; bytes.remove_prefix(sizeof word)) {
    std::memcpy(&word, bytes.data(), sizeof word);
    bits |= word;
  }
  for (const char byte : bytes) bits |= static_cast<std::uint8_t>(byte);
  return (bits & 0x8080808080808080) == 0;
}

bool is_utf8(std::string_view bytes) noexcept {
  if (bytes.size() >= vector_threshold) {
    if (avx512::available()) return (bytes.size() >= 256 && is_ascii(bytes)) || avx512::is_utf8(bytes);
    if (avx2::available()) return avx2::is_utf8(bytes);
  }
  while (!bytes.empty()) {
    if (take_character(bytes) == malformed) return false;
  }
  return true;
}

std::size_t decode_utf8(std::string_view bytes, std::uint16_t* out) noexcept {
  if (avx2::available() && bytes.size() >= vector_threshold && avx2::is_utf8(bytes)) {
    return avx2::decode_valid_utf8(bytes, out);
  }
  std::size_t count = 0;
  while (!bytes.empty()) {
    char32_t code = take_character(bytes);
    if (code == malformed) code = replacement;
    if (code > 0xffff) {
      out[count++] = static_cast<std::uint16_t>(0xd7c0 + (code >> 10));
      code = 0xdc00 | (code & 0x3ff);
    }
    out[count++] = static_cast<std::uint16_t>(code);
  }
  return count;
}

std::size_t utf16_length(std::string_view bytes) noexcept {
  if (is_ascii(bytes)) return bytes.size();
  std::size_t count = 0;
  while (!bytes.empty()) {
    const char32_t code = take_character(bytes);
    count += code > 0xffff && code != malformed ? 2 : 1;
  }
  return count;
}

Encoded encode_utf8(std::span<const std::uint8_t> latin1, std::span<char> out) noexcept {
  // ASCII is copied, in pieces that are still in the cache from being checked.
  const std::string_view fitting(reinterpret_cast<const char*>(latin1.data()),
                                 std::min(latin1.size(), out.size()));
  for (std::size_t at = 0; at < fitting.size(); at += 8192) {
    const std::string_view piece = fitting.substr(at, 8192);
    if (!is_ascii(piece)) return encode(latin1, out, {at, at});
    piece.copy(&out[at], piece.size());
  }
  return {fitting.size(), fitting.size()};
}

Encoded encode_utf8(std::span<const std::uint16_t> utf16, std::span<char> out) noexcept {
  return encode(utf16, out);
}

std::size_t utf8_length(std::span<const std::uint16_t> utf16) noexcept {
  const Encoded basic =
      avx512::available() && utf16.size() >= 256 ? avx512::measure_basic_utf8(utf16) : Encoded();
  utf16 = utf16.subspan(basic.units_read);
  auto [at, size] = avx2::available() ? avx2::measure_utf8(utf16) : Encoded();
  for (; at < utf16.size(); ++at)
    size += utf16[at] < 0x80 || starts_pair(utf16, at) ? 1 : utf16[at] < 0x800 ? 2 : 3;
  return basic.bytes_written + size;
}

}  // namespace eddy::text
