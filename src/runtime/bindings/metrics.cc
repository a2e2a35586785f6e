// What a loop records for --metrics.
#include <eddy/core/phase_hook.h>

#include <v8-statistics.h>

#include "core/loop_state.h"
#include "runtime/bindings/sockets.h"
#include "runtime/host/process.h"
#include "runtime/host/thread.h"
#include "runtime/operations/metrics_server.h"

namespace eddy::js {
namespace {

Hook<void()> on_scrape;

class Recorder {
 public:
  explicit Recorder(Realm& realm)
      : meters(realm.process().state<MetricsServer>().meters_of(realm.thread().index())),
        realm_(realm),
        turn_end_(realm.loop(), Phase::prepare, [this] { note_turn(); }) {
    turn_end_.set_referenced(false);
    turn_end_.start();
    realm.isolate()->AddGCPrologueCallback(begin_collection, this, pauses);
    realm.isolate()->AddGCEpilogueCallback(end_collection, this, pauses);
    note_heap();
  }
  Recorder(const Recorder&) = delete;
  ~Recorder() {
    realm_.isolate()->RemoveGCPrologueCallback(begin_collection, this);
    realm_.isolate()->RemoveGCEpilogueCallback(end_collection, this);
  }

  void note_heap() {
    v8::HeapStatistics heap;
    realm_.isolate()->GetHeapStatistics(&heap);
    meters.heap_used_bytes.set(static_cast<std::int64_t>(heap.used_heap_size()));
    meters.heap_reserved_bytes.set(static_cast<std::int64_t>(heap.total_heap_size()));
    meters.heap_limit_bytes.set(static_cast<std::int64_t>(heap.heap_size_limit()));
    meters.external_bytes.set(static_cast<std::int64_t>(heap.external_memory()));
  }

  LoopMeters& meters;

 private:
  static constexpr auto pauses =
      static_cast<v8::GCType>(v8::kGCTypeScavenge | v8::kGCTypeMinorMarkSweep | v8::kGCTypeMarkSweepCompact);

  // Before the first poll the program was loading, which no event waited for.
  void note_turn() {
    if (std::exchange(has_polled_, true)) meters.turns.record(realm_.loop().state().activity.busy_for());
  }

  static void begin_collection(v8::Isolate*, v8::GCType, v8::GCCallbackFlags, void* self) {
    static_cast<Recorder*>(self)->collection_began_ = Clock::now();
  }

  static void end_collection(v8::Isolate*, v8::GCType type, v8::GCCallbackFlags, void* self) {
    auto& recorder = *static_cast<Recorder*>(self);
    const bool major = type == v8::kGCTypeMarkSweepCompact;
    (major ? recorder.meters.major_collections : recorder.meters.minor_collections)
        .record(Clock::now() - recorder.collection_began_);
    if (major) recorder.note_heap();  // So that a blocked loop's growth shows.
  }

  Realm& realm_;
  PhaseHook turn_end_;
  TimePoint collection_began_;
  bool has_polled_ = false;
};

void refresh(Realm& realm) {
  realm.state<Recorder>().note_heap();
  on_scrape(realm);
}

/// The port or a negative errno, and whether this is the first loop to learn it.
std::pair<int, bool> serve(Realm& realm, const std::string& host, std::uint16_t port) {
  realm.state<Recorder>();
  const Result<Address> wanted = parse_address(host, port);
  if (!wanted) return {status(wanted.error()), true};
  const auto [address, is_first] =
      realm.process().state<MetricsServer>().start(realm.process(), *wanted, refresh);
  return {address ? address->port() : status(address.error()), is_first};
}

/// In the units of Duration since the process started. It reads no clock: a request arrived by the last poll.
double arrival_time(Realm& realm) {
  return static_cast<double>((realm.loop().now() - realm.process().start_time()).count());
}

void record_request(Realm& realm, double arrival, int status) {
  LoopMeters& meters = realm.state<Recorder>().meters;
  meters.requests.record(Clock::now() - realm.process().start_time() -
                         Duration(static_cast<Duration::rep>(arrival)));
  meters.responses[std::clamp(status / 100, 1, 5) - 1].add(1);
}

void record_sockets(Realm& realm, std::uint32_t count, double queued_bytes) {
  LoopMeters& meters = realm.state<Recorder>().meters;
  meters.connections.set(count);
  meters.queued_write_bytes.set(static_cast<std::int64_t>(queued_bytes));
}

EDDY_BINDING(metrics, b) {
  b.function<&serve>("serve");
  b.function<&arrival_time>("arrivalTime");
  b.function<&record_request>("recordRequest");
  b.function<&record_sockets>("recordSockets");
  b.hook("setOnScrape", on_scrape);
}

}  // namespace
}  // namespace eddy::js
