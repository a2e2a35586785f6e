#include <eddy/async/threads.h>
#include <eddy/web/blocking.h>

#include <atomic>
#include <stdexcept>

namespace eddy::web {

struct Workers::State {
  explicit State(const WorkerOptions& options)
      : pool({.max_threads_per_lane = options.threads}),
        capacity(std::max(options.queue, options.threads + options.queue)) {}  // The sum may wrap.

  Pool pool;
  const std::size_t capacity;
  std::atomic<std::size_t> admitted = 0;  // Running or queued.
};

Workers::Workers(const WorkerOptions& options) : state_(std::make_shared<State>(options)) {
  if (options.threads == 0) throw std::invalid_argument("Workers need at least one thread");
}

Workers Workers::shared() {
  static const Workers* const workers = new Workers;  // Never destroyed, like shared_pool().
  return *workers;
}

Handler Workers::handler(Work work) const {
  return [state = state_, work = std::move(work)](Request& request) mutable {
    return delegate(*state, work, request);
  };
}

Task<Reply> Workers::delegate(State& state, Work& work, Request& request) {
  // A slow upload holds no place in the queue.
  const Result<std::string_view> body = co_await request.text();
  EDDY_CO_TRY(body);

  const auto leave = [](State* left) { --left->admitted; };
  const std::unique_ptr<State, decltype(leave)> place(&state);
  if (++state.admitted > state.capacity) co_return status(503).with_header("Retry-After", "1");

  std::ignore = request.peer();  // Only the loop may ask the socket.
  const auto call = [&] { return work(request, *body); };
  co_return co_await on_pool(PoolLane(Lane::file, &state.pool), call);
}

}  // namespace eddy::web
