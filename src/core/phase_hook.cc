#include <eddy/core/phase_hook.h>

#include "core/loop_state.h"

namespace eddy {

PhaseHook::PhaseHook(Loop& loop, Phase phase, Callback callback)
    : Handle(loop), phase_(phase), callback_(std::move(callback)) {}

void PhaseHook::start() {
  loop().state().hooks_of(phase_).push_back(*this);
  set_active(true);
}

void PhaseHook::stop() noexcept {
  unlink();
  set_active(false);
}

}  // namespace eddy
