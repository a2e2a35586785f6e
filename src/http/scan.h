#pragma once

#include <array>
#include <string_view>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace eddy::http {

inline constexpr std::array<bool, 256> token_bytes = [] {
  std::array<bool, 256> table{};
  for (int byte = '!'; byte <= '~'; ++byte) table[byte] = true;
  for (char delimiter : std::string_view("\"(),/:;<=>?@[\\]{}")) table[delimiter] = false;
  return table;
}();

constexpr bool is_token_byte(char byte) noexcept { return token_bytes[static_cast<unsigned char>(byte)]; }
constexpr bool is_target_byte(char byte) noexcept { return byte >= '!' && byte <= '~'; }
constexpr bool is_value_byte(char byte) noexcept {
  return static_cast<unsigned char>(byte) >= ' ' ? byte != '\x7f' : byte == '\t';
}
constexpr bool is_blank(char byte) noexcept { return byte == ' ' || byte == '\t'; }
constexpr bool is_digit(char byte) noexcept { return byte >= '0' && byte <= '9'; }

constexpr std::string_view without_trailing_blanks(std::string_view text) noexcept {
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

constexpr std::string_view without_blanks(std::string_view text) noexcept {
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  return without_trailing_blanks(text);
}

using Lanes [[gnu::vector_size(16)]] = unsigned char;

// The classes of bytes that skip() passes. `doubtful` marks at least the lanes that are outside the class.
struct TokenBytes {
  static constexpr auto accepts = is_token_byte;
  static Lanes doubtful(Lanes bytes) noexcept { return (Lanes((bytes | 0x20) - 'a') > 25) & (bytes != '-'); }
};
struct TargetBytes {
  static constexpr auto accepts = is_target_byte;
  static Lanes doubtful(Lanes bytes) noexcept { return Lanes(bytes - '!') > '~' - '!'; }
};
struct ValueBytes {
  static constexpr auto accepts = is_value_byte;
  static Lanes doubtful(Lanes bytes) noexcept { return (bytes < ' ') | (bytes == 0x7f); }
};

/// The first byte in [at, end) that is outside the class, or `end`. It reads nothing past that range.
///
/// Names and values are short, so SSE2 inline beats AVX2 behind a call (the pipelined hello benchmark).
template <class Class>
const char* skip(const char* at, const char* end) noexcept {
#ifdef __SSE2__
  const auto doubts_in = [](__m128i bytes) -> unsigned {
    return _mm_movemask_epi8(__m128i(Class::doubtful(Lanes(bytes))));
  };
  while (end - at >= 16) {
    const unsigned doubts = doubts_in(_mm_loadu_si128(reinterpret_cast<const __m128i*>(at)));
    if (doubts == 0) [[unlikely]] {
      at += 16;
      continue;
    }
    at += __builtin_ctz(doubts);
    if (!Class::accepts(*at)) [[likely]]
      return at;
    ++at;
  }
  if (end - at >= 8 && doubts_in(_mm_unpacklo_epi64(_mm_loadu_si64(at), _mm_loadu_si64(end - 8))) == 0)
    return end;
#endif
  while (at != end && Class::accepts(*at)) ++at;
  return at;
}

template <class Class>
bool consists_of(std::string_view text) noexcept {
  const char* const begin = text.data();
  return skip<Class>(begin, begin + text.size()) == begin + text.size();
}

}  // namespace eddy::http
