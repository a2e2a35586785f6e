#include "runtime/host/platform.h"

#include <eddy/core/timer.h>

#include <libplatform/libplatform.h>
#include <v8-initialization.h>

#include <algorithm>
#include <list>

#include "runtime/js/callback.h"

namespace eddy::js {
namespace {

void run_task(v8::Isolate* isolate, v8::Task& task) {
  Realm& realm = Realm::of(isolate);
  if (realm.stopping()) return;
  const CallbackScope scope(realm);
  task.Run();
}

/// V8's delayed tasks, such as shrinking an idle heap. They never keep a program running.
class DelayedTasks {
 public:
  explicit DelayedTasks(Realm& realm) : realm_(realm) {}

  void add(std::unique_ptr<v8::Task> task, TimePoint deadline) {
    const auto entry = timers_.emplace(timers_.end());
    *entry = std::make_unique<Timer>(realm_.loop(), [this, entry, task = std::move(task)] {
      run_task(realm_.isolate(), *task);
      timers_.erase(entry);
    });
    (*entry)->set_referenced(false);
    (*entry)->start_at(deadline);
  }

 private:
  Realm& realm_;
  std::list<std::unique_ptr<Timer>> timers_;
};

class LoopTaskRunner final : public v8::TaskRunner {
 public:
  LoopTaskRunner(v8::Isolate* isolate, Poster poster) : isolate_(isolate), poster_(std::move(poster)) {}

  bool IdleTasksEnabled() override { return false; }
  bool NonNestableTasksEnabled() const override { return true; }
  bool NonNestableDelayedTasksEnabled() const override { return true; }

 private:
  void PostTaskImpl(std::unique_ptr<v8::Task> task, const v8::SourceLocation&) override {
    poster_.post([isolate = isolate_, task = std::move(task)] { run_task(isolate, *task); });
  }
  void PostDelayedTaskImpl(std::unique_ptr<v8::Task> task, double seconds,
                           const v8::SourceLocation&) override {
    constexpr double century = 100 * 365 * 86400.0;  // Keeps the sum below from overflowing.
    const auto delay = std::chrono::ceil<Duration>(std::chrono::duration<double>(std::min(seconds, century)));
    poster_.post([isolate = isolate_, task = std::move(task), deadline = Clock::now() + delay]() mutable {
      Realm::of(isolate).state<DelayedTasks>().add(std::move(task), deadline);
    });
  }

  // The loop never runs inside JavaScript, so no task is nested.
  void PostNonNestableTaskImpl(std::unique_ptr<v8::Task> task, const v8::SourceLocation& location) override {
    PostTaskImpl(std::move(task), location);
  }
  void PostNonNestableDelayedTaskImpl(std::unique_ptr<v8::Task> task, double seconds,
                                      const v8::SourceLocation& location) override {
    PostDelayedTaskImpl(std::move(task), seconds, location);
  }

  v8::Isolate* isolate_;
  Poster poster_;
};

}  // namespace

void Platform::set_default_flags() {
  // Programs may set flags while they run, through v8.setFlagsFromString.
  v8::V8::SetFlagsFromString("--no-freeze-flags-after-init");
  // Loading a program warms many functions that never run again: see "Loading Express".
  v8::V8::SetFlagsFromString("--baseline-batch-compilation-threshold=16384");
  // The same goes for regular expressions. One that is given a long text is still compiled at once.
  v8::V8::SetFlagsFromString("--regexp-tier-up-ticks=16");
  // Memory that another thread frees is neither in this one's caches nor on its allocator's lists: see the
  // "buffer" benchmarks.
  v8::V8::SetFlagsFromString("--no-concurrent-array-buffer-sweeping");
}

Platform::Platform()
    : stock_(v8::platform::NewDefaultPlatform(static_cast<int>(std::min(available_parallelism(), 4U)))) {
  v8::V8::InitializePlatform(this);
  v8::V8::Initialize();
}

void Platform::attach(v8::Isolate* isolate, Loop& loop) {
  const std::scoped_lock lock(mutex_);
  runners_[isolate] = std::make_shared<LoopTaskRunner>(isolate, loop.poster());
}

void Platform::detach(v8::Isolate* isolate) {
  const std::scoped_lock lock(mutex_);
  runners_.erase(isolate);
}

std::shared_ptr<v8::TaskRunner> Platform::GetForegroundTaskRunner(v8::Isolate* isolate,
                                                                  v8::TaskPriority priority) {
  const std::scoped_lock lock(mutex_);
  const auto found = runners_.find(isolate);
  return found != runners_.end() ? found->second : stock_->GetForegroundTaskRunner(isolate, priority);
}

}  // namespace eddy::js
