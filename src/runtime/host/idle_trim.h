#pragma once

#include <eddy/core/timer.h>

#include <v8-isolate.h>

namespace eddy::js {

/// Starts a collection that gives memory back. It runs in the background.
void start_shrinking_heap(v8::Isolate* isolate);

/// Returns free memory to the kernel when a loop falls idle after real work, and now and then if it never
/// does. Dead buffers and the compilers' scratch space leave megabytes with the allocator, which would keep
/// them for good.
class IdleTrim {
 public:
  IdleTrim(v8::Isolate* isolate, Loop& loop);
  IdleTrim(const IdleTrim&) = delete;
  ~IdleTrim();

 private:
  static void on_collection(v8::Isolate*, v8::GCType, v8::GCCallbackFlags, void* self);
  void watch();
  void trim_if_due();
  void shrink_grown_heap();

  v8::Isolate* isolate_;
  Timer timer_;
  Duration busy_spell_;
  Duration idle_before_{};
  TimePoint trimmed_at_ = Clock::now();
  TimePoint watched_since_;
  TimePoint allowed_at_;
  std::size_t shrink_at_bytes_ = 16 << 20;
};

}  // namespace eddy::js
