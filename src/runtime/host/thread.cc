#include "runtime/host/thread.h"

#include <eddy/os/system.h>

#include <unistd.h>
#include <v8-snapshot.h>

#include "core/loop_state.h"
#include "core/system_thread.h"
#include "runtime/host/batch_alarm.h"
#include "runtime/host/exceptions.h"
#include "runtime/host/idle_trim.h"
#include "runtime/host/library.h"
#include "runtime/host/milestones.h"
#include "runtime/host/platform.h"
#include "runtime/host/process.h"
#include "runtime/host/variables.h"
#include "runtime/js/buffer_sweep.h"
#include "runtime/js/js.h"
#include "runtime/messaging/channel.h"
#include "runtime/napi/shutdown.h"

namespace eddy::js {
namespace {

constexpr double mebibyte = 1 << 20;

/// What C++ may use below the deepest frame that JavaScript is allowed.
constexpr std::size_t stack_margin_bytes = 256 << 10;

/// Most of what a program makes while it loads survives, so collecting it then is wasted: see "Loading
/// Express". V8 holds this to the largest size, and IdleTrim gives it back.
constexpr std::size_t first_young_generation_bytes = 24 << 20;

Hook<void()> on_start;
Hook<void()> on_loop_empty;
Hook<void()> on_finish;

void exit_thread(Realm& realm, int status, std::optional<std::string> last_words) {
  realm.thread().exit(
      {last_words ? Ending::Cause::error : Ending::Cause::exit, status, std::move(last_words).value_or("")});
}

template <Thread::Role role>
bool has_role(Realm& realm) {
  return realm.thread().role() == role;
}

EDDY_BINDING(lifecycle, b) {
  b.hook("setOnStart", on_start);
  b.hook("setOnLoopEmpty", on_loop_empty);
  b.hook("setOnFinish", on_finish);
  b.function<&exit_thread>("exit");
  b.function<&has_role<Thread::Role::main>>("ownsProcess");
  b.function<&has_role<Thread::Role::loop>>("isLoop");
  b.function<&has_role<Thread::Role::worker>>("isWorker");
}

std::size_t bytes_of(double mebibytes) { return static_cast<std::size_t>(mebibytes * mebibyte); }

v8::ResourceConstraints default_constraints() {
  v8::ResourceConstraints constraints;
  const auto physical_bytes =
      static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES)) * static_cast<std::uint64_t>(sysconf(_SC_PAGESIZE));
  // A heap sized for the whole machine would outgrow a container before V8 thought of collecting it.
  constraints.ConfigureDefaults(std::min(physical_bytes, os::memory_limit_bytes().value_or(physical_bytes)),
                                0);
  return constraints;
}

v8::ResourceConstraints constraints_of(const Thread::Limits& limits) {
  v8::ResourceConstraints constraints;
  constexpr double largest_code_range = 128;  // V8 aborts if it cannot reserve what is asked for.
  constraints.set_max_young_generation_size_in_bytes(bytes_of(limits.young_heap));
  constraints.set_max_old_generation_size_in_bytes(bytes_of(limits.old_heap));
  constraints.set_code_range_size_in_bytes(bytes_of(std::min(limits.code, largest_code_range)));
  return constraints;
}

std::size_t stop_at_heap_limit(void* thread, std::size_t limit_bytes, std::size_t) {
  static_cast<Thread*>(thread)->stop({Ending::Cause::out_of_memory});
  // V8 aborts the process unless the allocation under way succeeds, and one object can take a gibibyte.
  return limit_bytes + bytes_of(2048);
}

void run_until_no_work_is_left(Realm& realm) {
  Loop& loop = realm.loop();
  do {
    loop.run();
    // V8 compiles WebAssembly on its own threads, and posts the result.
    while (!realm.stopping() && !loop.alive() && realm.isolate()->HasPendingBackgroundTasks()) {
      const KeepAlive waiting(loop);
      loop.run_once();
    }
  } while (loop.alive() && !realm.stopping());
}

}  // namespace

Thread::Limits Thread::Limits::resolved() const {
  const v8::ResourceConstraints defaults = default_constraints();
  const auto choose = [](double given, double least, double most, double otherwise) {
    return given > 0 ? std::clamp(given, least, most) : otherwise;
  };
  constexpr double most = 1 << 20;
  const auto in_mebibytes = [](std::size_t bytes) { return static_cast<double>(bytes) / mebibyte; };
  return {choose(young_heap, 0, most, in_mebibytes(defaults.max_young_generation_size_in_bytes())),
          choose(old_heap, 2, most, in_mebibytes(defaults.max_old_generation_size_in_bytes())),
          choose(code, 0, most, in_mebibytes(defaults.code_range_size_in_bytes())),
          choose(stack, 0.25, most, 4)};
}

void Thread::run_main(Process& process, Loop& loop) {
  const auto thread = std::make_shared<Thread>(process, Plan{.options = process.options(),
                                                             .variables = Variables::of_process(),
                                                             .lineage = std::make_shared<Lineage>()});
  thread->run_realm(thread->create_isolate(loop), loop);
  std::abort();
}

Result<std::shared_ptr<Thread>> Thread::start(Process& process, Plan plan, Function<void(Ending)> ended) {
  auto thread = std::make_shared<Thread>(process, std::move(plan));
  thread->on_ended_ = std::move(ended);

  const std::optional<Limits>& limits = thread->plan_.limits;
  auto started = eddy::detail::SystemThread::start(
      {.name = (thread->role() == Role::loop ? "eddy-loop-" : "eddy-js-") + std::to_string(thread->index()),
       .stack_bytes = bytes_of(limits ? limits->stack : 8) + stack_margin_bytes,
       .takes_signals = true},
      [thread] { thread->run_detached(); });
  EDDY_TRY(started);
  started->detach();
  return thread;
}

void Thread::run_detached() {
  Result<std::unique_ptr<Loop>> loop = Loop::create({.backend = process_.backend_});
  if (!loop) {
    stop({Ending::Cause::failed_to_start, 1, loop.error().message()});
    return announce_end();
  }
  v8::Isolate* isolate = create_isolate(**loop);
  isolate->AddNearHeapLimitCallback(&stop_at_heap_limit, this);
  run_realm(isolate, **loop);
  loop->reset();
  announce_end();

  isolate->Deinitialize();
  process_.platform_.detach(isolate);
  v8::Isolate::Free(isolate);
}

v8::Isolate* Thread::create_isolate(Loop& loop) {
  // V8 keeps the address, for the contexts that are made later.
  static const v8::StartupData snapshot{process_.snapshot_.data(),
                                        static_cast<int>(process_.snapshot_.size())};
  v8::Isolate::CreateParams parameters;
  parameters.snapshot_blob = &snapshot;
  parameters.external_references = process_.library_.external_references();
  parameters.array_buffer_allocator_shared = BufferSweep::make_allocator();
  parameters.constraints = plan_.limits ? constraints_of(*plan_.limits) : default_constraints();
  if (role() == Role::main)
    parameters.constraints.set_initial_young_generation_size_in_bytes(first_young_generation_bytes);

  v8::Isolate* isolate = v8::Isolate::Allocate();
  process_.platform_.attach(isolate, loop);
  isolate_started_ = Clock::now();
  v8::Isolate::Initialize(isolate, parameters);
  if (plan_.limits)
    isolate->SetStackLimit(reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0)) -
                           bytes_of(plan_.limits->stack));
  isolate->SetMicrotasksPolicy(v8::MicrotasksPolicy::kExplicit);
  return isolate;
}

void Thread::run_realm(v8::Isolate* isolate, Loop& loop) {
  const v8::Isolate::Scope isolate_scope(isolate);
  const v8::HandleScope handles(isolate);
  const auto context = v8::Context::FromSnapshot(isolate, 0).ToLocalChecked();
  const v8::Context::Scope context_scope(context);
  Realm realm(isolate, context, process_.library_, this, &loop);
  route_exceptions_to_library(isolate);
  const BatchAlarm alarm(isolate, loop);
  const IdleTrim trim(isolate, loop);
  const BufferSweep sweep(isolate, loop);

  set_realm(&realm);
  process_.add(shared_from_this());
  run_program(realm);
  end_addons(realm);
  process_.remove(*this);
  set_realm(nullptr);
  loop.flush_output();
}

void Thread::run_program(Realm& realm) {
  auto& milestones = realm.state<Milestones>();
  milestones.reach(Milestone::start, process_.start_time());
  milestones.reach(Milestone::v8_ready, isolate_started_);
  milestones.reach(Milestone::realm_ready);
  milestones.reach(Milestone::program_start);
  on_start(realm);

  milestones.reach(Milestone::loop_start);
  {
    const std::scoped_lock lock(mutex_);
    loop_started_ = realm.loop().update_time();
    realm.loop().state().activity.polled(*loop_started_);
  }
  while (!realm.stopping()) {
    run_until_no_work_is_left(realm);
    on_loop_empty(realm);
    if (!realm.loop().alive()) break;
  }
  milestones.reach(Milestone::loop_exit);
  out_of_work_ = true;
  // The first call emits 'exit', after which microtasks still run. The second ends the thread.
  on_finish(realm);
  on_finish(realm);
}

void Thread::set_realm(Realm* realm) {
  std::vector<Task> dropped;
  const std::scoped_lock lock(mutex_);
  realm_ = realm;
  if (realm && ending_) realm->stop();
  dropped.swap(interrupts_);
}

void Thread::exit(Ending ending) {
  if (out_of_work_ && ending.cause == Ending::Cause::exit) ending.cause = Ending::Cause::out_of_work;
  realm_->prepare_to_exit();
  if (role() == Role::main) {
    if (ending.cause == Ending::Cause::out_of_work) end_addons(*realm_);
    Process::exit(ending.status, ending.last_words);
  }
  stop(std::move(ending));
  realm_->loop().stop();
}

void Thread::stop(Ending ending) {
  const std::scoped_lock lock(mutex_);
  if (!ending_) ending_ = std::move(ending);
  if (!realm_) return;
  realm_->stop();
  realm_->loop().post([&loop = realm_->loop()] { loop.stop(); });
}

void Thread::announce_end() {
  plan_.link.reset();
  std::unique_lock lock(mutex_);
  const Ending ending = ending_.value_or(Ending());
  ended_ = true;
  lock.unlock();
  end_announced_.notify_all();
  std::exchange(on_ended_, nullptr)(ending);
}

void Thread::wait_until_ended() {
  std::unique_lock lock(mutex_);
  end_announced_.wait(lock, [this] { return ended_; });
}

bool Thread::post(Task task) {
  const std::scoped_lock lock(mutex_);
  if (!realm_) return false;
  realm_->loop().post([realm = realm_, task = std::move(task)]() mutable { task(*realm); });
  return true;
}

bool Thread::interrupt(Task task) {
  const std::scoped_lock lock(mutex_);
  if (!realm_) return false;
  interrupts_.push_back(std::move(task));
  if (interrupts_.size() > 1) return true;
  // Whichever comes first runs them all.
  realm_->isolate()->RequestInterrupt(
      [](v8::Isolate* isolate, void* self) {
        static_cast<Thread*>(self)->run_interrupts(Realm::of(isolate));
      },
      this);
  realm_->loop().post([this, realm = realm_] { run_interrupts(*realm); });
  return true;
}

void Thread::run_interrupts(Realm& realm) {
  std::unique_lock lock(mutex_);
  std::vector<Task> due = std::exchange(interrupts_, {});
  lock.unlock();
  const v8::HandleScope handles(realm.isolate());
  for (Task& task : due) task(realm);
}

std::optional<Thread::Activity> Thread::activity() const {
  const std::scoped_lock lock(mutex_);
  if (!realm_ || !loop_started_) return std::nullopt;
  const eddy::detail::Activity& loop = realm_->loop().state().activity;
  const Duration idle = loop.idle_time();
  return Activity{Clock::now() - *loop_started_, idle, loop.busy_for()};
}

}  // namespace eddy::js
