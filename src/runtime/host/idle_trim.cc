#include "runtime/host/idle_trim.h"

#include <malloc.h>
#include <v8-statistics.h>

namespace eddy::js {
namespace {

constexpr std::chrono::milliseconds quiet_spell{100};

// A loop that stays busy is trimmed after this long, and then ever more rarely, as its code settles.
constexpr std::chrono::seconds first_busy_spell{1};

// A loop is idle if it works for less than one part in this many. Trimming takes no greater share.
constexpr int idle_ratio = 50;

constexpr std::size_t largest_shrunk_heap_bytes = 128 << 20;

}  // namespace

void start_shrinking_heap(v8::Isolate* isolate) {
  isolate->MemoryPressureNotification(v8::MemoryPressureLevel::kModerate);
  isolate->MemoryPressureNotification(v8::MemoryPressureLevel::kNone);
}

IdleTrim::IdleTrim(v8::Isolate* isolate, Loop& loop)
    : isolate_(isolate), timer_(loop, [this] { trim_if_due(); }), busy_spell_(first_busy_spell) {
  timer_.set_referenced(false);
  isolate_->AddGCEpilogueCallback(&on_collection, this);
}

IdleTrim::~IdleTrim() { isolate_->RemoveGCEpilogueCallback(&on_collection, this); }

// A collection is the sign of work, so a loop that stays idle is never woken.
void IdleTrim::on_collection(v8::Isolate*, v8::GCType, v8::GCCallbackFlags, void* self) {
  if (auto& trim = *static_cast<IdleTrim*>(self); !trim.timer_.active()) trim.watch();
}

void IdleTrim::watch() {
  watched_since_ = Clock::now();
  idle_before_ = timer_.loop().idle_time();
  timer_.start_at(std::max(watched_since_ + quiet_spell, allowed_at_));
}

void IdleTrim::trim_if_due() {
  const TimePoint now = Clock::now();
  const Duration elapsed = now - watched_since_;
  const Duration worked = elapsed - (timer_.loop().idle_time() - idle_before_);
  const bool idle = worked * idle_ratio <= elapsed;
  if (!idle && now < trimmed_at_ + busy_spell_) return watch();
  if (idle) shrink_grown_heap();
  ::malloc_trim(0);
  trimmed_at_ = Clock::now();
  allowed_at_ = now + (trimmed_at_ - now) * idle_ratio;
  busy_spell_ = idle ? first_busy_spell : 2 * busy_spell_;
  if (!idle) watch();
}

// V8 enlarges the young generation while objects survive, as they do when a program loads or its clients
// connect, and keeps it so for many seconds. Shrinking it costs a full collection and some optimised code, so
// it waits for the heap to double, and is left to V8 once the young generation is a small part of the whole.
void IdleTrim::shrink_grown_heap() {
  v8::HeapStatistics heap;
  isolate_->GetHeapStatistics(&heap);
  const std::size_t size_bytes = heap.total_physical_size();
  if (size_bytes < shrink_at_bytes_ || size_bytes > largest_shrunk_heap_bytes) return;
  shrink_at_bytes_ = 2 * size_bytes;
  start_shrinking_heap(isolate_);
}

}  // namespace eddy::js
