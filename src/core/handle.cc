#include <eddy/core/handle.h>

namespace eddy {

Handle::~Handle() {
  set_active(false);
  for (Sentinel* sentinel = sentinel_; sentinel; sentinel = sentinel->outer_) sentinel->handle_ = nullptr;
}

// Out of line, because GCC cannot see that ~Sentinel takes the address back and warns that it dangles.
[[gnu::noinline]] void Handle::watch_with(Sentinel* sentinel) noexcept { sentinel_ = sentinel; }

}  // namespace eddy
