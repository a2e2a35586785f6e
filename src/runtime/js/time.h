#pragma once

#include <eddy/core/loop.h>

#include <algorithm>

// JavaScript counts time in milliseconds, as numbers that may be fractional, negative or infinite.
namespace eddy::js {

using Milliseconds = std::chrono::duration<double, std::milli>;

/// A time limit of at least a millisecond. Zero, which means none, unless `ms` is positive.
[[nodiscard]] inline Duration time_limit(double ms) noexcept {
  constexpr double century_ms = 100 * 365.25 * 24 * 3600 * 1000;  // More would overflow the clock.
  return std::chrono::milliseconds(ms > 0 ? static_cast<std::int64_t>(std::clamp(ms, 1.0, century_ms)) : 0);
}

}  // namespace eddy::js
