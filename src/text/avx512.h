#pragma once

#include <eddy/text/utf8.h>

// What gains most from wider vectors and their masks. Call these only `if (available())`.

#ifdef __x86_64__
#define EDDY_AVX512 [[gnu::target("avx512bw,avx512vl,avx512vbmi,avx512vbmi2,bmi2,popcnt")]]
#else
#define EDDY_AVX512
#endif

namespace eddy::text::avx512 {

#ifdef __x86_64__
inline bool available() noexcept {
  return __builtin_cpu_supports("avx512vbmi") && __builtin_cpu_supports("avx512vbmi2");
}
#else
consteval bool available() noexcept { return false; }
#endif

EDDY_AVX512 bool is_utf8(std::string_view bytes) noexcept;

/// Stops some way before the first surrogate, or near the end.
EDDY_AVX512 Encoded measure_basic_utf8(std::span<const std::uint16_t> text) noexcept;

/// Stops near the first surrogate, or near the end of `out`. It may have written past that point, where the
/// rest of the text must then go.
template <class Char>
EDDY_AVX512 Encoded encode_basic_utf8(std::span<const Char> text, std::span<char> out) noexcept;

}  // namespace eddy::text::avx512
