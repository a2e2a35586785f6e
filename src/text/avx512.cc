#include "text/avx512.h"

#ifdef __x86_64__
#include <immintrin.h>

#include <algorithm>
#include <bit>

#include "text/nibbles.h"

namespace eddy::text::avx512 {
namespace {

using U8 = std::uint8_t __attribute__((vector_size(64)));
using U16 = std::uint16_t __attribute__((vector_size(64)));
using U32 = std::uint32_t __attribute__((vector_size(64)));

/// Only the low nibble of each byte of `index` counts.
[[gnu::always_inline]] EDDY_AVX512 inline __m512i faults_by(std::size_t nibble, __m512i index) {
  const __m128i table = _mm_loadu_epi8(&nibbles::utf8_faults[nibble]);
  return _mm512_permutexvar_epi8(index, _mm512_broadcast_i32x4(table));
}

/// Not zero if a byte of `block` cannot follow the three before it.
[[gnu::always_inline]] EDDY_AVX512 inline __m512i faults_in(__m512i block, __m512i previous) {
  const __m512i lanes_before = _mm512_alignr_epi64(block, previous, 6);
  const __m512i before = _mm512_alignr_epi8(block, lanes_before, 15);
  const __m512i matched = faults_by(0, _mm512_srli_epi16(before, 4)) & faults_by(1, before) &
                          faults_by(2, _mm512_srli_epi16(block, 4));
  const __m512i is_third =
      _mm512_subs_epu8(_mm512_alignr_epi8(block, lanes_before, 14), _mm512_set1_epi8(0x60));
  const __m512i is_fourth =
      _mm512_subs_epu8(_mm512_alignr_epi8(block, lanes_before, 13), _mm512_set1_epi8(0x70));
  return matched ^ ((is_third | is_fourth) & _mm512_set1_epi8(-0x80));
}

/// Encodes a text that has been loaded 32 characters at a time. Each step is false if it stops short.
struct Encoder {
  std::size_t total_units;
  std::span<char> out;
  Encoded done;

  /// Takes the bytes of `sequences` that `used` marks as the next `count` characters.
  [[gnu::always_inline]] EDDY_AVX512 bool store(__m512i sequences, std::uint64_t used, unsigned count) {
    const auto size = static_cast<unsigned>(std::popcount(used));
    const std::size_t room = out.size() - done.bytes_written;
    if (size > room) return false;
    const __m512i bytes = _mm512_maskz_compress_epi8(used, sequences);
    char* const place = out.data() + done.bytes_written;
    done = {done.units_read + count, done.bytes_written + size};
    // A masked store is slow, and needless if later characters are sure to cover the excess. At worst they
    // leave three bytes of the room.
    if (room >= 64 + 3 && size + (total_units - done.units_read) >= 64) {
      _mm512_storeu_si512(place, bytes);
    } else {
      _mm512_mask_storeu_epi8(place, _bzhi_u64(~0ULL, size), bytes);
    }
    return true;
  }

  [[gnu::always_inline]] EDDY_AVX512 bool up_to_two_bytes(__m512i loaded, unsigned count) {
    const auto units = reinterpret_cast<U16>(loaded);
    const auto sequences =
        reinterpret_cast<__m512i>(units > 0x7f ? (units >> 6) | ((units & 0x3f) << 8) | 0x80c0 : units);
    const std::uint64_t first_bytes = 0x5555555555555555ULL >> (64 - 2 * count);
    return store(sequences, _mm512_movepi8_mask(sequences) | first_bytes, count);
  }

  [[gnu::always_inline]] EDDY_AVX512 bool up_to_three_bytes(__m256i loaded, unsigned count) {
    const auto units = reinterpret_cast<U32>(_mm512_cvtepu16_epi32(loaded));
    const U32 two = units >> 6 | (units & 0x3f) << 8 | 0x80c0;
    const U32 three = units >> 12 | (units << 2 & 0x3f00) | (units & 0x3f) << 16 | 0x8080e0;
    const auto sequences = reinterpret_cast<__m512i>(units > 0x7ff ? three : units > 0x7f ? two : units);
    const std::uint64_t first_bytes = 0x1111111111111111ULL >> (64 - 4 * count);
    return store(sequences, _mm512_movepi8_mask(sequences) | first_bytes, count);
  }

  template <class Char>
  [[gnu::always_inline]] EDDY_AVX512 bool next(const Char* text, unsigned count) {
    const auto present = static_cast<__mmask32>((1ULL << count) - 1);
    if constexpr (sizeof(Char) == 1) {
      return up_to_two_bytes(_mm512_cvtepu8_epi16(_mm256_maskz_loadu_epi8(present, text + done.units_read)),
                             count);
    } else {
      const __m512i loaded = _mm512_maskz_loadu_epi16(present, text + done.units_read);
      const __m512i tops = loaded & _mm512_set1_epi16(-0x800);
      if (_mm512_test_epi16_mask(tops, tops) == 0) return up_to_two_bytes(loaded, count);
      if (_mm512_cmpeq_epi16_mask(tops, _mm512_set1_epi16(static_cast<short>(0xd800))) != 0) return false;
      return up_to_three_bytes(_mm512_castsi512_si256(loaded), std::min(count, 16U)) &&
             (count <= 16 || up_to_three_bytes(_mm512_extracti64x4_epi64(loaded, 1), count - 16));
    }
  }
};

}  // namespace

bool is_utf8(std::string_view bytes) noexcept {
  __m512i previous{};
  __m512i faults{};
  for (; bytes.size() >= 64; bytes.remove_prefix(64)) {
    const __m512i block = _mm512_loadu_si512(bytes.data());
    faults |= faults_in(block, previous);
    previous = block;
  }
  // The zeros after the end show up a character that is cut short.
  faults |= faults_in(_mm512_maskz_loadu_epi8((1ULL << bytes.size()) - 1, bytes.data()), previous);
  return _mm512_test_epi8_mask(faults, faults) == 0;
}

Encoded measure_basic_utf8(std::span<const std::uint16_t> text) noexcept {
  constexpr std::size_t run_units = 127 * 64;  // Few enough for each lane's count to fit in a byte.
  Encoded done;
  while (const std::size_t units = std::min(run_units, (text.size() - done.units_read) / 64 * 64)) {
    U8 extra_bytes{};
    U8 least_past_surrogate = ~U8{};
    for (std::size_t at = done.units_read; at < done.units_read + units; at += 64) {
      const auto first = reinterpret_cast<U16>(_mm512_loadu_si512(&text[at]));
      const auto second = reinterpret_cast<U16>(_mm512_loadu_si512(&text[at + 32]));
      // A unit's two bytes go to the same lane of two vectors, so that each step covers 64 units.
      const auto lows = reinterpret_cast<U8>((first & 0xff) | second << 8);
      const auto highs = reinterpret_cast<U8>(first >> 8 | (second & 0xff00));
      const U8 past_ascii = (lows & 0x80) | highs;
      const U8 past_two_bytes = highs & 0xf8;
      const U8 has_two = past_ascii < 1 ? past_ascii : 1;
      const U8 has_three = past_two_bytes < 1 ? past_two_bytes : 1;
      extra_bytes += has_two + has_three;
      const U8 past_surrogate = highs - 0xd8;
      least_past_surrogate = past_surrogate < least_past_surrogate ? past_surrogate : least_past_surrogate;
    }
    if (_mm512_cmplt_epu8_mask(reinterpret_cast<__m512i>(least_past_surrogate), _mm512_set1_epi8(8)) != 0)
      break;
    const __m512i sums = _mm512_sad_epu8(reinterpret_cast<__m512i>(extra_bytes), __m512i{});
    done = {done.units_read + units, done.bytes_written + units + _mm512_reduce_add_epi64(sums)};
  }
  return done;
}

template <class Char>
Encoded encode_basic_utf8(std::span<const Char> text, std::span<char> out) noexcept {
  Encoder encoder{text.size(), out};
  while (text.size() - encoder.done.units_read >= 32) {
    if (!encoder.next(text.data(), 32)) return encoder.done;
  }
  if (const std::size_t rest = text.size() % 32; rest > 0) encoder.next(text.data(), rest);
  return encoder.done;
}

template Encoded encode_basic_utf8(std::span<const std::uint8_t>, std::span<char>) noexcept;
template Encoded encode_basic_utf8(std::span<const std::uint16_t>, std::span<char>) noexcept;

}  // namespace eddy::text::avx512
#endif
