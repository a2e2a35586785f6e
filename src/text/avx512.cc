#include "text/avx512.h"

#ifdef __x86_64__
#include <immintrin.h>

#include <algorithm>
#include <bit>

namespace eddy::text::avx512 {

template <class Char>
Encoded encode_short_utf8(std::span<const Char> text, std::span<char> out) noexcept {
  using U16 = std::uint16_t __attribute__((vector_size(64)));
  constexpr std::uint64_t first_bytes = 0x5555555555555555;
  std::size_t read = 0;
  std::size_t written = 0;
  while (read < text.size()) {
    const auto count = static_cast<unsigned>(std::min<std::size_t>(32, text.size() - read));
    const __mmask32 present = _bzhi_u32(~0U, count);
    __m512i loaded;
    if constexpr (sizeof(Char) == 1) {
      loaded = _mm512_cvtepu8_epi16(_mm256_maskz_loadu_epi8(present, &text[read]));
    } else {
      loaded = _mm512_maskz_loadu_epi16(present, &text[read]);
      if (_mm512_test_epi16_mask(loaded, _mm512_set1_epi16(-0x800)) != 0) break;
    }
    const auto units = reinterpret_cast<U16>(loaded);
    const auto sequences =
        reinterpret_cast<__m512i>(units > 0x7f ? (units >> 6) | ((units & 0x3f) << 8) | 0x80c0 : units);
    const std::uint64_t used = _mm512_movepi8_mask(sequences) | _bzhi_u64(first_bytes, 2 * count);
    const auto size = static_cast<unsigned>(std::popcount(used));
    if (size > out.size() - written) break;
    _mm512_mask_storeu_epi8(&out[written], _bzhi_u64(~0ULL, size),
                            _mm512_maskz_compress_epi8(used, sequences));
    read += count;
    written += size;
  }
  return {read, written};
}

template Encoded encode_short_utf8(std::span<const std::uint8_t>, std::span<char>) noexcept;
template Encoded encode_short_utf8(std::span<const std::uint16_t>, std::span<char>) noexcept;

}  // namespace eddy::text::avx512
#endif
