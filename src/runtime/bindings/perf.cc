// The clocks and events behind perf_hooks. Times are milliseconds since the process started.
#include <eddy/core/phase_hook.h>

#include "runtime/host/milestones.h"
#include "runtime/host/process.h"
#include "runtime/js/js.h"

namespace eddy::js {
namespace {

double since_start(Realm& realm, TimePoint time) {
  return Milliseconds(time - realm.process().start_time()).count();
}

// Read once, so that setting the system's clock does not move it.
struct Origin {
  explicit Origin(Realm& realm)
      : unix_ms(Milliseconds(std::chrono::system_clock::now().time_since_epoch()).count() -
                since_start(realm, Clock::now())) {}

  double unix_ms;
};

double time_origin(Realm& realm) { return realm.state<Origin>().unix_ms; }

double idle_time(Realm& realm) { return Milliseconds(realm.loop().idle_time()).count(); }

double milestone(Realm& realm, Milestone which) {
  const auto time = realm.state<Milestones>().time_of(which);
  return time ? since_start(realm, *time) : -1;
}

Hook<void(double, double, v8::GCType, v8::GCCallbackFlags)> on_collection;

// No JavaScript may run during a collection, so each is noted and then reported from the loop.
class CollectionWatch {
 public:
  explicit CollectionWatch(Realm& realm)
      : realm_(realm), reporter_(realm.loop(), Phase::check, [this] { report(); }) {
    reporter_.set_referenced(false);
  }
  CollectionWatch(const CollectionWatch&) = delete;
  ~CollectionWatch() { set_active(false); }

  void set_active(bool active) {
    if (std::exchange(active_, active) == active) return;
    if (active) {
      realm_.isolate()->AddGCPrologueCallback(begin, this);
      realm_.isolate()->AddGCEpilogueCallback(end, this);
    } else {
      realm_.isolate()->RemoveGCPrologueCallback(begin, this);
      realm_.isolate()->RemoveGCEpilogueCallback(end, this);
    }
  }

 private:
  struct Collection {
    TimePoint start;
    Duration length;
    v8::GCType type;
    v8::GCCallbackFlags flags;
  };

  static void begin(v8::Isolate*, v8::GCType, v8::GCCallbackFlags, void* self) {
    static_cast<CollectionWatch*>(self)->started_ = Clock::now();
  }

  static void end(v8::Isolate*, v8::GCType type, v8::GCCallbackFlags flags, void* self) {
    auto& watch = *static_cast<CollectionWatch*>(self);
    watch.finished_.push_back({watch.started_, Clock::now() - watch.started_, type, flags});
    watch.reporter_.start();
  }

  void report() {
    reporter_.stop();
    for (const Collection& one : std::exchange(finished_, {})) {
      on_collection(realm_, since_start(realm_, one.start), Milliseconds(one.length).count(), one.type,
                    one.flags);
    }
  }

  Realm& realm_;
  PhaseHook reporter_;
  std::vector<Collection> finished_;
  TimePoint started_;
  bool active_ = false;
};

void watch_collections(Realm& realm, bool active) { realm.state<CollectionWatch>().set_active(active); }

EDDY_BINDING(perf, b) {
  b.function<&time_origin>("timeOrigin");
  b.function<&idle_time>("idleTime");
  b.function<&milestone>("milestone");
  b.function<&watch_collections>("watchCollections");
  b.hook("setOnCollection", on_collection);
}

}  // namespace
}  // namespace eddy::js
