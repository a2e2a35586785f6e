#pragma once

#include <eddy/text/digits.h>
#include <eddy/text/utf8.h>

// The bulk of each conversion, 32 bytes at a time. Call these only `if (available())`, which elsewhere than
// on x86-64 is false at compile time. Those that return a count leave the rest to the portable code.

#ifdef __x86_64__
#define EDDY_AVX2 [[gnu::target("avx2,popcnt")]]
#else
#define EDDY_AVX2
#endif

namespace eddy::text::avx2 {

#ifdef __x86_64__
inline bool available() noexcept { return __builtin_cpu_supports("avx2"); }
#else
consteval bool available() noexcept { return false; }
#endif

/// `bytes` must be at least 32 long.
EDDY_AVX2 bool is_ascii(std::string_view bytes) noexcept;
EDDY_AVX2 bool is_utf8(std::string_view bytes) noexcept;

/// Malformed input gives nonsense, but stays within decode_utf8_room().
EDDY_AVX2 std::size_t decode_valid_utf8(std::string_view bytes, std::uint16_t* out) noexcept;

/// Stops near a lone surrogate, and so far from either end that the rest overwrites all that it scribbled.
template <class Char>
EDDY_AVX2 Encoded encode_utf8(std::span<const Char> text, std::span<char> out) noexcept;

/// Counts three bytes for a low surrogate, and so one for the high one before it.
EDDY_AVX2 Encoded measure_utf8(std::span<const std::uint16_t> text) noexcept;

// These return the number of bytes done. The parsers stop near anything that is not a digit.
EDDY_AVX2 std::size_t format_hex(std::string_view bytes, char* out) noexcept;
EDDY_AVX2 std::size_t format_base64(std::string_view bytes, Base64 alphabet, char* out) noexcept;
template <class Char>
EDDY_AVX2 std::size_t parse_hex(std::span<const Char> text, std::span<char> out) noexcept;
template <class Char>
EDDY_AVX2 std::size_t parse_base64(std::span<const Char> text, std::span<char> out, bool allow_url) noexcept;

/// Reverses each `width` bytes in place, where `width` is 2, 4 or 8. Returns the number of bytes done.
EDDY_AVX2 std::size_t reverse_words(std::span<char> bytes, std::uint8_t width) noexcept;

}  // namespace eddy::text::avx2
