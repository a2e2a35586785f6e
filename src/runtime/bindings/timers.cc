// One native timer stands for all of JavaScript's timeouts, and one check hook for all its immediates.

#include <eddy/core/phase_hook.h>
#include <eddy/core/timer.h>

#include "runtime/host/process.h"
#include "runtime/js/js.h"

namespace eddy::js {
namespace {

Hook<void()> run_timeouts;
Hook<void()> run_immediates;
Shared<double> clock_ms(1);

// After a callback has thrown, the hook is called again and carries on with the next one.
void run_to_the_end(Realm& realm, const Hook<void()>& hook) {
  while (!hook(realm) && !realm.stopping()) {
  }
}

struct Timers {
  explicit Timers(Realm& realm)
      : timeout(realm.loop(), [&realm] { run_to_the_end(realm, run_timeouts); }),
        immediates(realm.loop(), Phase::check, [&realm] { run_to_the_end(realm, run_immediates); }),
        hurry(realm.loop(), Phase::idle, [] {}) {
    timeout.set_referenced(false);
    immediates.set_referenced(false);
  }

  Timer timeout;
  PhaseHook immediates;
  PhaseHook hurry;  // Keeps the loop running, and its poll from waiting.
};

void read_clock(Realm& realm) {
  clock_ms.in(realm)[0] = Milliseconds(Clock::now() - realm.process().start_time()).count();
}

void arm_timeout(Realm& realm, double deadline) {
  realm.state<Timers>().timeout.start_at(realm.process().start_time() +
                                         std::chrono::ceil<Duration>(Milliseconds(deadline)));
}

void reference_timeout(Realm& realm, bool referenced) {
  realm.state<Timers>().timeout.set_referenced(referenced);
}

void want_immediates(Realm& realm, bool any, bool referenced) {
  Timers& timers = realm.state<Timers>();
  any ? timers.immediates.start() : timers.immediates.stop();
  referenced ? timers.hurry.start() : timers.hurry.stop();
}

EDDY_BINDING(timers, b) {
  b.hook("setTimeoutRunner", run_timeouts);
  b.hook("setImmediateRunner", run_immediates);
  b.shared("clock", clock_ms);
  b.function<&read_clock>("readClock");
  b.function<&arm_timeout>("armTimeout");
  b.function<&reference_timeout>("referenceTimeout");
  b.function<&want_immediates>("wantImmediates");
}

}  // namespace
}  // namespace eddy::js
