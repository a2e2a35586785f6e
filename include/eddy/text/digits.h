#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

// Bytes written as hex or base64. These functions keep no state, so any thread may call them.
//
// The parsers take characters of type std::uint8_t or std::uint16_t. They stop when `out` is full,
// return the number of bytes, and touch no others.

namespace eddy::text {

/// Writes two lower-case digits for each byte.
void format_hex(std::string_view bytes, char* out) noexcept;

/// Ends at the first pair that is not two digits.
template <class Char>
std::size_t parse_hex(std::span<const Char> text, std::span<char> out) noexcept;

enum class Base64 : std::uint8_t {
  standard,  ///< With '+', '/' and padding.
  url,       ///< With '-', '_' and no padding.
};

[[nodiscard]] constexpr std::size_t base64_length(std::size_t size, Base64 alphabet) noexcept {
  return alphabet == Base64::url ? (size * 4 + 2) / 3 : (size + 2) / 3 * 4;
}

/// Writes base64_length() characters.
void format_base64(std::string_view bytes, Base64 alphabet, char* out) noexcept;

[[nodiscard]] std::string to_base64(std::string_view bytes, Base64 alphabet = Base64::standard);

/// Takes the digits of both alphabets, skips other characters, and ends at the first '='.
template <class Char>
std::size_t parse_base64(std::span<const Char> text, std::span<char> out) noexcept;

/// The HTML standard's rule: the standard alphabet and white space, with right padding or none.
/// Nothing if `text` breaks it, or if `out` is too small.
template <class Char>
std::optional<std::size_t> parse_strict_base64(std::span<const Char> text, std::span<char> out) noexcept;

}  // namespace eddy::text
