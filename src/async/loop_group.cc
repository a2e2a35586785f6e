#include <eddy/async/loop_group.h>
#include <eddy/async/scope.h>
#include <eddy/async/sync.h>

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <semaphore>

#include "core/system_thread.h"
#include "net/descriptors.h"

namespace eddy {
namespace {

void call_guarded(Callback& callback) noexcept {
  try {
    callback();
  } catch (...) {
    Executor::current().report(std::current_exception());
  }
}

struct Spread {
  Result<void> result;
  std::exception_ptr exception;
  Scope scope;
};

Task<void> run_part(Spread& spread, Poster loop, Task<Result<void>> task) {
  try {
    const Result<void> result = co_await on_loop(std::move(loop), std::move(task));
    if (spread.result) spread.result = result;
  } catch (...) {
    if (!spread.exception) spread.exception = std::current_exception();
  }
  if (!spread.result || spread.exception) spread.scope.cancel();
}

}  // namespace

Result<SharedPort> SharedPort::listen(const Address& address, std::size_t sockets,
                                      const ListenOptions& options) {
  if (sockets == 0) return Error::system(EINVAL, "listen");
  SharedPort port;
  port.address_ = address;
  port.options_ = options;

  if (address.family() == Family::local) {
    Result<std::unique_ptr<Listener>> listener = Listener::listen(this_loop(), address, nullptr, options);
    EDDY_TRY(listener);
    port.file_owner_ = std::move(*listener);
    port.file_owner_->pause();
    while (port.sockets_.size() < sockets) {
      if (!port.sockets_.emplace_back(Fd::copy_of(port.file_owner_->fd()))) return Error::last("dup");
    }
    return port;
  }

  // With SO_REUSEPORT alone, a second server would take half the clients of the first without a word. A
  // socket that lacks it finds the port taken, or picks one that is free.
  const Result<Fd> probe = bind_socket(address, options);
  EDDY_TRY(probe);
  const Result<Address> bound = net::local_address(probe->get());
  EDDY_TRY(bound);
  port.address_ = *bound;

  ListenOptions shared = options;
  shared.reuse_port |= sockets > 1;
  while (port.sockets_.size() < sockets) {
    Result<Fd> socket = bind_socket(*bound, shared);
    EDDY_TRY(socket);
    // Clients may come before the loops adopt it, and their sockets inherit this.
    EDDY_TRY(net::set_option(socket->get(), IPPROTO_TCP, TCP_NODELAY, options.no_delay));
    if (::listen(socket->get(), options.backlog) != 0) return Error::last("listen");
    port.sockets_.push_back(std::move(*socket));
  }
  return port;
}

struct LoopGroup::Member {
  void work(const LoopOptions& options) {
    if (const Result<void> ran = run(live(), options); !ran && !running) {
      failure = ran.error();
      started.release();
    }
  }

  Task<void> live() {
    const KeepAlive hold(this_loop());
    poster = this_loop().poster();
    running = true;
    started.release();
    std::ignore = co_await stopping.wait();
  }

  std::binary_semaphore started{0};  // Other threads may then read the next two.
  Poster poster;
  std::optional<Error> failure;
  bool running = false;
  Event stopping;
  pthread_t id{};
  detail::SystemThread thread;
};

LoopGroup::LoopGroup() = default;

Result<std::unique_ptr<LoopGroup>> LoopGroup::start(const LoopGroupOptions& options) {
  std::unique_ptr<LoopGroup> group(new LoopGroup);
  const unsigned loops = options.loops ? options.loops : available_parallelism();
  while (group->size() < loops) {
    Member& member = *group->members_.emplace_back(std::make_unique<Member>());
    auto thread = detail::SystemThread::start(
        {.name = "eddy-loop-" + std::to_string(group->size() - 1), .takes_signals = true},
        [&member, loop = options.loop] { member.work(loop); });
    EDDY_TRY(thread);
    member.id = thread->id();
    member.thread = *std::move(thread);
    member.started.acquire();
    if (member.failure) return *member.failure;
  }
  return group;
}

LoopGroup::~LoopGroup() {
  EDDY_ASSERT(!current());
  stop();
  // All of them first, since a task that is ending may still post to any loop.
  for (const std::unique_ptr<Member>& member : members_) member->thread.join();
}

std::size_t LoopGroup::size() const noexcept { return members_.size(); }

const Poster& LoopGroup::poster(std::size_t loop) const noexcept {
  EDDY_ASSERT(loop < size());
  return members_[loop]->poster;
}

std::optional<std::size_t> LoopGroup::current() const noexcept {
  for (std::size_t loop = 0; loop < size(); ++loop) {
    if (members_[loop]->id == ::pthread_self()) return loop;
  }
  return std::nullopt;
}

bool LoopGroup::post(std::size_t loop, Callback callback) const {
  return poster(loop).post([callback = std::move(callback)]() mutable { call_guarded(callback); });
}

bool LoopGroup::schedule(std::size_t loop, Duration delay, Callback callback, Duration period) const {
  return poster(loop).post([delay, period, callback = std::move(callback)]() mutable {
    this_loop().update_time();
    this_loop().schedule(
        delay, [callback = std::move(callback)]() mutable { call_guarded(callback); }, period);
  });
}

bool LoopGroup::spawn(std::size_t loop, Task<void> task) const {
  return poster(loop).post(
      [task = std::move(task)]() mutable { Executor::current().background().spawn_now(std::move(task)); });
}

void LoopGroup::stop() const {
  for (const std::unique_ptr<Member>& member : members_)
    member->poster.post([&event = member->stopping] { event.set(); });
}

Task<Result<void>> LoopGroup::spread(std::vector<Task<Result<void>>> tasks) const {
  Spread spread;
  for (std::size_t i = 0; i < tasks.size(); ++i)
    spread.scope.spawn(run_part(spread, poster(i % size()), std::move(tasks[i])));
  co_await spread.scope.join();
  if (spread.exception) std::rethrow_exception(spread.exception);
  co_return spread.result;
}

Task<Result<void>> LoopGroup::serve_socket(Fd socket, ListenOptions options, ConnectionHandler handler) {
  Result<Acceptor> acceptor = Acceptor::adopt(std::move(socket), options);
  EDDY_CO_TRY(acceptor);
  co_await eddy::serve(std::move(*acceptor), std::move(handler));
  co_return {};
}

}  // namespace eddy
