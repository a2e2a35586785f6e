#include <eddy/core/loop.h>

#include "core/loop_state.h"

namespace eddy {
namespace {

constexpr std::string_view backend_names[] = {"auto", "io_uring", "epoll", "poll", "select"};

Result<std::unique_ptr<backend::Backend>> create_backend(const LoopOptions& options) {
  if (options.backend == BackendKind::io_uring) return backend::create_io_uring(options.ring_entries);
  if (options.backend == BackendKind::poll) return backend::create_poll();
  if (options.backend == BackendKind::select) return backend::create_select();
  return backend::create_epoll();
}

class PostedCallback final : public detail::Mail {
 public:
  explicit PostedCallback(Callback callback) noexcept : callback_(std::move(callback)) {}

 private:
  void deliver() override { callback_(); }
  Callback callback_;
};

}  // namespace

std::string_view backend_name(BackendKind kind) noexcept {
  return backend_names[static_cast<std::size_t>(kind)];
}

std::optional<BackendKind> backend_named(std::string_view name) noexcept {
  const auto* found = std::ranges::find(backend_names, name);
  if (found == std::end(backend_names)) return std::nullopt;
  return static_cast<BackendKind>(found - backend_names);
}

Result<std::unique_ptr<Loop>> Loop::create(LoopOptions options) {
  if (options.backend == BackendKind::automatic) {
    options.backend = BackendKind::io_uring;
    if (Result<std::unique_ptr<Loop>> loop = create(options)) return loop;
    options.backend = BackendKind::epoll;
  }
  Result<std::unique_ptr<backend::Backend>> io = create_backend(options);
  EDDY_TRY(io);
  return std::unique_ptr<Loop>(
      new Loop(std::make_unique<detail::LoopState>(options.backend, std::move(*io))));
}

Loop::Loop(std::unique_ptr<detail::LoopState> state) noexcept : state_(std::move(state)) {}

Loop::~Loop() { state_->discard_work(); }

void Loop::run() {
  if (alive() && !state_->stopping) run_timers();
  while (alive() && !state_->stopping) run_once();
  state_->stopping = false;
}

void Loop::run_once(bool may_block) {
  detail::LoopState& state = *state_;
  EDDY_ASSERT(!std::exchange(state.turning, true));
  update_time();
  state.io->flush();
  // What a pending callback does may be all that the caller of run_once() is waiting for.
  may_block = may_block && state.pending.empty() && !state.io->has_reports();
  state.io->report();
  state.run_queue(state.pending);
  state.run_hooks(Phase::idle);
  state.run_hooks(Phase::prepare);
  poll(may_block);
  state.run_hooks(Phase::check);
  state.run_queue(state.closing);
  run_timers();
  state.turning = false;
}

void Loop::run_timers() {
  if (!state_->timers.earliest()) return;
  update_time();
  state_->timers.fire_due(*this);
  flush_output();
}

void Loop::poll(bool may_block) {
  detail::LoopState& state = *state_;
  backend::Backend& io = *state.io;
  io.flush();
  if (may_block && alive() && !state.stopping && state.pending.empty() && state.closing.empty() &&
      state.hooks_of(Phase::idle).empty() && !io.has_reports() && state.mailbox->empty()) {
    const TimePoint started = update_time();
    const std::optional<TimePoint> deadline = state.timers.earliest();
    state.activity.begin_wait(started);
    if ((!deadline || *deadline > started + detail::Spinner::limit) && state.await_mail_briefly()) {
      io.wait(Duration::zero());
    } else {
      state.mailbox->wait(deadline ? backend::Timeout(std::max(*deadline, started) - started) : std::nullopt);
    }
    state.activity.end_wait(update_time());
  } else {
    io.wait(Duration::zero());
    state.activity.polled(update_time());
  }
  io.dispatch();
  state.mailbox->deliver();

  // A writer that refills its queue on each report gets a few rounds, and then the other phases their turn.
  io.flush();
  for (int rounds = 8; rounds > 0 && io.has_reports(); --rounds) {
    io.report();
    io.flush();
  }
}

void Loop::stop() noexcept { state_->stopping = true; }

bool Loop::alive() const noexcept {
  const detail::LoopState& state = *state_;
  return holds_ > 0 || !state.jobs.empty() || !state.pending.empty() || !state.closing.empty() ||
         state.io->busy() || !state.mailbox->empty();
}

Duration Loop::idle_time() const noexcept { return state_->activity.idle_time(); }
void Loop::defer(Callback callback) { state_->pending.push_back(std::move(callback)); }
void Loop::defer_close(Callback callback) { state_->closing.push_back(std::move(callback)); }

TaskId Loop::schedule(Duration delay, Callback callback, Duration period) {
  const TaskId task{++state_->last_task};
  auto fire = [this, task, once = period <= Duration::zero(), callback = std::move(callback)]() mutable {
    if (once) cancel(task);
    callback();
  };
  state_->tasks.try_emplace(task, *this, std::move(fire)).first->second.start(delay, period);
  return task;
}

bool Loop::cancel(TaskId task) {
  // Extracted first, because destroying its captures may schedule or cancel others.
  return !state_->tasks.extract(task).empty();
}

void Loop::post(Callback callback) {
  state_->mailbox->send(std::make_unique<PostedCallback>(std::move(callback)));
}

Poster Loop::poster() const {
  Poster poster;
  poster.mailbox_ = state_->mailbox;
  return poster;
}

bool Poster::post(Callback callback) const {
  return mailbox_ && mailbox_->send(std::make_unique<PostedCallback>(std::move(callback)));
}

void Loop::flush_output() { io().flush(); }
void Loop::flush_output_if_due() { io().flush_if_due(); }
BackendKind Loop::backend() const noexcept { return state_->kind; }
backend::Backend& Loop::io() const noexcept { return *state_->io; }

bool detail::LoopState::await_mail_briefly() {
  if (!std::exchange(expects_reply, false) && jobs.empty()) return false;
  Spinner& spinner = jobs.empty() ? reply_spinner : job_spinner;
  return spinner.worth_trying() && spinner.spin([&] { return !mailbox->empty(); });
}

void detail::LoopState::discard_work() {
  jobs.abandon_all();
  mailbox->close();
  // Captures may own handles, whose destructors may defer more.
  while (!pending.empty() || !closing.empty() || !tasks.empty()) {
    std::exchange(pending, {});
    std::exchange(closing, {});
    std::exchange(tasks, {});
  }
}

void detail::LoopState::run_hooks(Phase phase) {
  List<PhaseHook>& list = hooks_of(phase);
  list.drain([&](PhaseHook& hook) {
    list.push_back(hook);
    hook.invoke(hook.callback_);
    io->flush_if_due();
  });
  io->flush();
}

void detail::LoopState::run_queue(std::vector<Callback>& queue) {
  if (queue.empty()) return;
  running.swap(queue);
  for (Callback& callback : running) {
    std::exchange(callback, nullptr)();
    io->flush_if_due();
  }
  running.clear();
  io->flush();
}

}  // namespace eddy
