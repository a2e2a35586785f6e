#pragma once

#include <eddy/text/utf8.h>

// What gains most from the instruction that closes gaps between bytes. Call it only `if (available())`.

#ifdef __x86_64__
#define EDDY_AVX512 [[gnu::target("avx512bw,avx512vl,avx512vbmi2,bmi2,popcnt")]]
#else
#define EDDY_AVX512
#endif

namespace eddy::text::avx512 {

#ifdef __x86_64__
inline bool available() noexcept { return __builtin_cpu_supports("avx512vbmi2"); }
#else
consteval bool available() noexcept { return false; }
#endif

/// Stops near the first character of more than two bytes, or near the end of `out`.
template <class Char>
EDDY_AVX512 Encoded encode_short_utf8(std::span<const Char> text, std::span<char> out) noexcept;

}  // namespace eddy::text::avx512
