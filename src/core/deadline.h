#pragma once

#include <eddy/core/loop.h>

namespace eddy::detail {

/// `delay` after `time`, or the end of time if that is sooner. A plain sum turns Duration::max(), which
/// callers give for "never", into a moment in the past.
[[nodiscard]] inline TimePoint saturating_add(TimePoint time, Duration delay) noexcept {
  return delay > Duration::zero() && time > TimePoint::max() - delay ? TimePoint::max() : time + delay;
}

}  // namespace eddy::detail
