#include "text/avx512.h"

#ifdef __x86_64__
#include <immintrin.h>

#include <bit>

namespace eddy::text::avx512 {
namespace {

using U16 = std::uint16_t __attribute__((vector_size(64)));

/// Encodes the next `count` characters, 32 at most, or none of them.
template <class Char>
[[gnu::always_inline]] EDDY_AVX512 inline bool encode_next(const Char* text, unsigned count,
                                                           std::span<char> out, Encoded& done) {
  const auto present = static_cast<__mmask32>((1ULL << count) - 1);
  __m512i loaded;
  if constexpr (sizeof(Char) == 1) {
    loaded = _mm512_cvtepu8_epi16(_mm256_maskz_loadu_epi8(present, text + done.units_read));
  } else {
    loaded = _mm512_maskz_loadu_epi16(present, text + done.units_read);
    if (_mm512_test_epi16_mask(loaded, _mm512_set1_epi16(-0x800)) != 0) return false;
  }
  const auto units = reinterpret_cast<U16>(loaded);
  const auto sequences =
      reinterpret_cast<__m512i>(units > 0x7f ? (units >> 6) | ((units & 0x3f) << 8) | 0x80c0 : units);
  const std::uint64_t first_bytes = 0x5555555555555555ULL >> (64 - 2 * count);
  const std::uint64_t used = _mm512_movepi8_mask(sequences) | first_bytes;
  const auto size = static_cast<unsigned>(std::popcount(used));
  if (size > out.size() - done.bytes_written) return false;
  _mm512_mask_storeu_epi8(&out[done.bytes_written], _bzhi_u64(~0ULL, size),
                          _mm512_maskz_compress_epi8(used, sequences));
  done = {done.units_read + count, done.bytes_written + size};
  return true;
}

}  // namespace

template <class Char>
Encoded encode_short_utf8(std::span<const Char> text, std::span<char> out) noexcept {
  Encoded done;
  while (text.size() - done.units_read >= 32) {
    if (!encode_next(text.data(), 32, out, done)) return done;
  }
  if (const std::size_t rest = text.size() % 32; rest > 0) encode_next(text.data(), rest, out, done);
  return done;
}

template Encoded encode_short_utf8(std::span<const std::uint8_t>, std::span<char>) noexcept;
template Encoded encode_short_utf8(std::span<const std::uint16_t>, std::span<char>) noexcept;

}  // namespace eddy::text::avx512
#endif
