#include <eddy/text/digits.h>

#include <algorithm>
#include <array>

#include "text/avx2.h"

namespace eddy::text {
namespace {

constexpr std::string_view hex_digits = "0123456789abcdef";
constexpr std::string_view standard_digits =
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
constexpr std::string_view url_digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";

using Values = std::array<std::uint8_t, 256>;
constexpr unsigned not_a_digit = 0xff;

constexpr Values values_of(std::string_view digits, std::string_view other_digits) {
  Values values{};
  values.fill(not_a_digit);
  for (std::size_t i = 0; i < digits.size(); ++i)
    values[digits[i]] = values[other_digits[i]] = static_cast<std::uint8_t>(i);
  return values;
}

constexpr Values hex_values = values_of(hex_digits, "0123456789ABCDEF");
constexpr Values standard_values = values_of(standard_digits, standard_digits);
constexpr Values either_values = values_of(standard_digits, url_digits);

unsigned value_of(const Values& values, unsigned character) {
  return character > 0xff ? not_a_digit : values[character];
}

bool is_space(unsigned character) {
  return character == ' ' || character == '\t' || character == '\n' || character == '\f' || character == '\r';
}

struct Parsed {
  std::size_t read = 0;
  std::size_t written = 0;
  int spare_bits = 0;  ///< Of digits that were read, but that make no whole byte.
};

/// Reads groups of four digits for as long as nothing interrupts them.
template <class Char>
void parse_groups(std::span<const Char> text, std::span<char> out, bool lenient, Parsed& done) {
  std::size_t read = done.read;
  std::size_t written = done.written;
  if (avx2::available() && text.size() - read >= 32) {
    const std::size_t bulk = avx2::parse_base64(text.subspan(read), out.subspan(written), lenient);
    read += bulk / 3 * 4;
    written += bulk;
  }
  const Values& values = lenient ? either_values : standard_values;
  for (; read + 4 <= text.size() && written + 3 <= out.size(); read += 4) {
    const unsigned a = value_of(values, text[read]);
    const unsigned b = value_of(values, text[read + 1]);
    const unsigned c = value_of(values, text[read + 2]);
    const unsigned d = value_of(values, text[read + 3]);
    if ((a | b | c | d) == not_a_digit) break;
    out[written++] = static_cast<char>(a << 2 | b >> 4);
    out[written++] = static_cast<char>(b << 4 | c >> 2);
    out[written++] = static_cast<char>(c << 6 | d);
  }
  done = {read, written};
}

/// Stops at '=', when `out` is full, and unless `lenient` at anything but digits and white space.
template <class Char>
Parsed parse_digits(std::span<const Char> text, std::span<char> out, bool lenient) {
  Parsed done;
  unsigned bits = 0;
  for (;; ++done.read) {
    if (done.spare_bits == 0) parse_groups(text, out, lenient, done);
    if (done.read == text.size()) return done;
    const Char character = text[done.read];
    const unsigned value = value_of(lenient ? either_values : standard_values, character);
    if (value == not_a_digit) {
      if (lenient ? character == '=' : !is_space(character)) return done;
      continue;
    }
    if (done.written == out.size()) return done;
    bits = bits << 6 | value;
    done.spare_bits += 6;
    if (done.spare_bits >= 8) out[done.written++] = static_cast<char>(bits >> (done.spare_bits -= 8));
  }
}

}  // namespace

void format_hex(std::string_view bytes, char* out) noexcept {
  for (std::size_t i = avx2::available() ? avx2::format_hex(bytes, out) : 0; i < bytes.size(); ++i) {
    const auto byte = static_cast<std::uint8_t>(bytes[i]);
    out[2 * i] = hex_digits[byte >> 4];
    out[2 * i + 1] = hex_digits[byte & 15];
  }
}

template <class Char>
std::size_t parse_hex(std::span<const Char> text, std::span<char> out) noexcept {
  const std::size_t size = std::min(text.size() / 2, out.size());
  for (std::size_t i = avx2::available() ? avx2::parse_hex(text, out) : 0; i < size; ++i) {
    const unsigned high = value_of(hex_values, text[2 * i]);
    const unsigned low = value_of(hex_values, text[2 * i + 1]);
    if ((high | low) == not_a_digit) return i;
    out[i] = static_cast<char>(high << 4 | low);
  }
  return size;
}

void format_base64(std::string_view bytes, Base64 alphabet, char* out) noexcept {
  const std::string_view digits = alphabet == Base64::url ? url_digits : standard_digits;
  const auto byte = [&](std::size_t at) -> unsigned {
    return at < bytes.size() ? static_cast<std::uint8_t>(bytes[at]) : 0;
  };
  std::size_t at = avx2::available() ? avx2::format_base64(bytes, alphabet, out) : 0;
  for (out += at / 3 * 4; at < bytes.size(); at += 3) {
    const unsigned group = byte(at) << 16 | byte(at + 1) << 8 | byte(at + 2);
    const std::size_t left = bytes.size() - at;
    *out++ = digits[group >> 18];
    *out++ = digits[group >> 12 & 63];
    if (left > 1 || alphabet == Base64::standard) *out++ = left > 1 ? digits[group >> 6 & 63] : '=';
    if (left > 2 || alphabet == Base64::standard) *out++ = left > 2 ? digits[group & 63] : '=';
  }
}

std::string to_base64(std::string_view bytes, Base64 alphabet) {
  std::string digits(base64_length(bytes.size(), alphabet), '\0');
  format_base64(bytes, alphabet, digits.data());
  return digits;
}

template <class Char>
std::size_t parse_base64(std::span<const Char> text, std::span<char> out) noexcept {
  return parse_digits(text, out, true).written;
}

template <class Char>
std::optional<std::size_t> parse_strict_base64(std::span<const Char> text, std::span<char> out) noexcept {
  const Parsed done = parse_digits(text, out, false);
  std::size_t pads = 0;
  for (const Char character : text.subspan(done.read)) {
    if (character != '=' && !is_space(character)) return std::nullopt;
    if (character == '=') ++pads;
  }
  // Two digits leave four bits and want two pads, three leave two and want one, and one alone makes no byte.
  if (done.spare_bits == 6 || (pads > 0 && 2 * pads != static_cast<std::size_t>(done.spare_bits)))
    return std::nullopt;
  return done.written;
}

template std::size_t parse_hex(std::span<const std::uint8_t>, std::span<char>) noexcept;
template std::size_t parse_hex(std::span<const std::uint16_t>, std::span<char>) noexcept;
template std::size_t parse_base64(std::span<const std::uint8_t>, std::span<char>) noexcept;
template std::size_t parse_base64(std::span<const std::uint16_t>, std::span<char>) noexcept;
template std::optional<std::size_t> parse_strict_base64(std::span<const std::uint8_t>,
                                                        std::span<char>) noexcept;
template std::optional<std::size_t> parse_strict_base64(std::span<const std::uint16_t>,
                                                        std::span<char>) noexcept;

}  // namespace eddy::text
