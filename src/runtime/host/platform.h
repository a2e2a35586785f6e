#pragma once

#include <v8-platform.h>

#include <mutex>
#include <unordered_map>

#include "runtime/host/heap_pages.h"

namespace eddy {
class Loop;
}

namespace eddy::js {

/// Initialises V8 for the life of the process. Background work runs on V8's own threads, and the work that
/// V8 leaves for an isolate's thread runs on that isolate's loop.
class Platform final : public v8::Platform {
 public:
  /// Sets the V8 flags that Eddy depends on. Call it before those from the command line.
  static void set_default_flags();

  Platform();

  /// Call between allocating the isolate and initialising it. An isolate that has no loop runs no tasks.
  void attach(v8::Isolate* isolate, Loop& loop);

  /// Call between deinitialising the isolate and freeing it.
  void detach(v8::Isolate* isolate);

  std::shared_ptr<v8::TaskRunner> GetForegroundTaskRunner(v8::Isolate* isolate,
                                                          v8::TaskPriority priority) override;

  v8::PageAllocator* GetPageAllocator() override { return &pages_; }
  int NumberOfWorkerThreads() override { return stock_->NumberOfWorkerThreads(); }
  double MonotonicallyIncreasingTime() override { return stock_->MonotonicallyIncreasingTime(); }
  double CurrentClockTimeMillis() override { return stock_->CurrentClockTimeMillis(); }
  v8::TracingController* GetTracingController() override { return stock_->GetTracingController(); }

 private:
  std::unique_ptr<v8::JobHandle> CreateJobImpl(v8::TaskPriority priority, std::unique_ptr<v8::JobTask> job,
                                               const v8::SourceLocation& location) override {
    return stock_->CreateJob(priority, std::move(job), location);
  }
  void PostTaskOnWorkerThreadImpl(v8::TaskPriority priority, std::unique_ptr<v8::Task> task,
                                  const v8::SourceLocation& location) override {
    stock_->PostTaskOnWorkerThread(priority, std::move(task), location);
  }
  void PostDelayedTaskOnWorkerThreadImpl(v8::TaskPriority priority, std::unique_ptr<v8::Task> task,
                                         double seconds, const v8::SourceLocation& location) override {
    stock_->PostDelayedTaskOnWorkerThread(priority, std::move(task), seconds, location);
  }

  std::unique_ptr<v8::Platform> stock_;
  HeapPages pages_{*stock_->GetPageAllocator()};
  std::mutex mutex_;
  std::unordered_map<v8::Isolate*, std::shared_ptr<v8::TaskRunner>> runners_;
};

}  // namespace eddy::js
