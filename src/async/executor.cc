#include <eddy/async/sleep.h>
#include <eddy/fs/files.h>

#include <cstdio>

#include "async/fiber.h"
#include "core/deadline.h"

namespace eddy {

using detail::Fiber;

constinit thread_local std::coroutine_handle<> detail::next_step;

namespace {

constinit thread_local Executor* this_executor = nullptr;

// Tasks that keep waking each other, or whose operations keep ending at once, get this many steps, and then
// the loop its turn.
constexpr int max_steps_per_batch = 2048;

Task<void> stop_after(Task<void> task) {
  co_await task;
  co_await Executor::current().background().cancel_and_join();
  this_loop().stop();
}

}  // namespace

Pool& shared_pool() {
  static Pool* const pool = new Pool;  // Never destroyed, since other threads may use it while we exit.
  return *pool;
}

Executor::Executor(Loop& loop, Pool& pool)
    : loop_(loop), pool_(pool), background_(std::make_unique<Scope>()) {
  EDDY_ASSERT(!this_executor);
  this_executor = this;
  detail::set_frame_caching(true);
}

Executor::~Executor() {
  background_->destroy_tasks();
  EDDY_ASSERT(this_executor == this && !busy_ && ready_.empty());
  files_.reset();
  detail::set_frame_caching(false);
  this_executor = nullptr;
}

Executor& Executor::current() noexcept {
  EDDY_ASSERT(this_executor && "Tasks need run(), a LoopGroup or an Executor on this thread.");
  return *this_executor;
}

bool Executor::exists() noexcept { return this_executor != nullptr; }

fs::Files& Executor::files() {
  if (!files_) files_ = std::make_unique<fs::Files>(loop_, pool_);
  return *files_;
}

void Executor::enqueue(Fiber& fiber) noexcept {
  ready_.push_back(fiber);
  if (!busy_) run_ready_soon();
}

void Executor::run_ready_soon() noexcept {
  if (std::exchange(deferred_, true)) return;
  loop_.defer([loop = &loop_] {
    if (!this_executor || &this_executor->loop_ != loop) return;
    this_executor->deferred_ = false;
    this_executor->steps_left_ = max_steps_per_batch;
    this_executor->run_ready();
  });
}

void Executor::run_now(Fiber& fiber) noexcept {
  const bool nested = std::exchange(busy_, true);
  if (!nested) steps_left_ = max_steps_per_batch;
  step(fiber);
  if (!nested) run_ready();
}

void Executor::run_ready() noexcept {
  busy_ = true;
  for (; steps_left_ > 0 && !ready_.empty(); --steps_left_) {
    step(*ready_.pop_front());
    loop_.flush_output_if_due();
  }
  busy_ = false;
  if (!ready_.empty()) run_ready_soon();
}

void Executor::step(Fiber& fiber) noexcept {
  Fiber* const outer = std::exchange(running_, &fiber);
  fiber.running = true;
  std::coroutine_handle<> next = std::exchange(fiber.resume_at, nullptr);
  do {
    next.resume();
  } while ((next = std::exchange(detail::next_step, nullptr)));

  if (!fiber.resume_at) {
    EDDY_ASSERT(fiber.task.frame_.done() && "A task can await only a Task or a Pending.");
    if (const std::exception_ptr& exception = fiber.task.frame_.promise().exception) report(exception);
    // Still marked as running, because the destructors of its parameters may destroy its scope.
    std::exchange(fiber.task.frame_, nullptr).destroy();
  }
  fiber.running = false;
  running_ = outer;
  if (fiber.scope && fiber.resume_at) return;
  if (fiber.scope) fiber.scope->on_task_ended();
  delete &fiber;
}

void Executor::report(const std::exception_ptr& exception) noexcept {
  if (exception_handler_) return exception_handler_(exception);
  try {
    std::rethrow_exception(exception);
  } catch (const std::exception& thrown) {
    std::fprintf(stderr, "eddy: a task ended with an exception: %s\n", thrown.what());
  } catch (...) {
    std::fputs("eddy: a task ended with an exception that is no std::exception\n", stderr);
  }
}

bool cancelled() noexcept {
  return this_executor && this_executor->running_ && this_executor->running_->cancelled;
}

bool detail::Wait::await_suspend(std::coroutine_handle<> caller) {
  Executor& executor = Executor::current();
  Fiber* const fiber = executor.running_;
  EDDY_ASSERT(fiber && stage_ == Stage::fresh);
  stage_ = Stage::starting;
  if (fiber->cancelled && !starts_when_cancelled()) {
    end();
  } else {
    start();
    if (stage_ == Stage::starting && fiber->cancelled && withdraw()) end();
  }
  if (stage_ != Stage::ended) {
    stage_ = Stage::waiting;
    fiber_ = fiber;
    fiber->wait = this;
  } else if (--executor.steps_left_ > 0) {
    return false;
  } else {
    executor.enqueue(*fiber);
  }
  fiber->resume_at = caller;
  return true;
}

/// Returns the fiber, if it is suspended here.
Fiber* detail::Wait::end() noexcept {
  unlink();
  stage_ = Stage::ended;
  if (fiber_) fiber_->wait = nullptr;
  return std::exchange(fiber_, nullptr);
}

void detail::Wait::wake() noexcept {
  if (Fiber* fiber = end()) this_executor->enqueue(*fiber);
}

void detail::Wait::wake_now() noexcept {
  if (this_executor->busy_) return wake();
  if (Fiber* fiber = end()) this_executor->run_now(*fiber);
}

Fiber::~Fiber() {
  Link<Executor>::unlink();
  if (Wait* const abandoned = wait) {
    abandoned->end();
    abandoned->abandon();
  }
}

void Fiber::cancel() noexcept {
  if (std::exchange(cancelled, true)) return;
  if (Wait* const interrupted = wait; interrupted && interrupted->withdraw()) interrupted->wake();
}

Scope::~Scope() { destroy_tasks(); }

void Scope::destroy_tasks() noexcept {
  while (Fiber* fiber = fibers_.pop_front()) {
    --size_;
    fiber->scope = nullptr;
    fiber->cancelled = true;
    if (!fiber->running) delete fiber;
  }
  while (Join* join = joins_.pop_front()) join->wake();
}

Fiber& Scope::adopt(Task<void> task) {
  EDDY_ASSERT(task.frame_ && !task.frame_.promise().caller);
  const std::coroutine_handle<> first_step = task.frame_;
  auto* fiber = new Fiber(*this, std::move(task), first_step);
  fibers_.push_back(*fiber);
  ++size_;
  return *fiber;
}

void Scope::spawn(Task<void> task) { Executor::current().enqueue(adopt(std::move(task))); }
void Scope::spawn_now(Task<void> task) { Executor::current().run_now(adopt(std::move(task))); }

void Scope::cancel() noexcept {
  if (std::exchange(cancelled_, true) || empty()) return;
  // Withdrawing one operation may complete another, whose task must not run in here.
  Executor& executor = Executor::current();
  const bool nested = std::exchange(executor.busy_, true);
  fibers_.drain([this](Fiber& fiber) {
    fibers_.push_back(fiber);
    fiber.cancel();
  });
  executor.busy_ = nested;
  if (!nested && !executor.ready_.empty()) executor.run_ready_soon();
}

void Scope::on_task_ended() noexcept {
  if (--size_ > 0) return;
  while (Join* join = joins_.pop_front()) join->wake();
}

void Scope::Join::start() {
  if (cancel_ == Cancel::at_once) scope_.cancel();
  if (scope_.empty()) return wake();
  scope_.joins_.push_back(*this);
}

bool Scope::Join::withdraw() noexcept {
  if (cancel_ != Cancel::never) scope_.cancel();
  return false;
}

TimePoint detail::deadline_after(Duration delay) noexcept {
  return saturating_add(this_loop().update_time(), std::max(delay, Duration::zero()));
}

void Sleep::start() {
  timer_.emplace(this_loop(), [this] { complete_now({}); });
  const Duration* delay = std::get_if<Duration>(&end_);
  timer_->start_at(delay ? detail::deadline_after(*delay) : std::get<TimePoint>(end_));
}

bool Sleep::withdraw() noexcept {
  timer_.reset();
  return true;
}

Result<void> detail::run_on_new_loop(Task<void> task, const LoopOptions& options) {
  const Result<std::unique_ptr<Loop>> loop = Loop::create(options);
  EDDY_TRY(loop);
  Executor executor(**loop);
  Scope root;
  root.spawn(stop_after(std::move(task)));
  while (!root.empty() && (*loop)->alive()) (*loop)->run();
  return root.empty() ? Result<void>() : Error::system(EDEADLK, "run");
}

}  // namespace eddy
