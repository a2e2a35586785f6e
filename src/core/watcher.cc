#include <eddy/core/watcher.h>

#include "backend/backend.h"

namespace eddy {

Watcher::Watcher(Loop& loop, int fd, Function<void(Readiness)> callback)
    : Handle(loop), fd_(fd), callback_(std::move(callback)) {}

Watcher::~Watcher() { stop(); }

Result<void> Watcher::start(Readiness interest) {
  if (!interest.any()) {
    stop();
    return {};
  }
  EDDY_TRY(loop().io().watch(fd_, interest, *this));
  set_active(true);
  return {};
}

void Watcher::stop() noexcept {
  loop().io().forget(fd_, *this);
  set_active(false);
}

void Watcher::on_ready(Readiness ready) { invoke(callback_, ready); }

}  // namespace eddy
