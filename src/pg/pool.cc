#include <eddy/pg/pool.h>

#include <algorithm>

#include "pg/connection.h"
#include "pg/dialer.h"

namespace eddy::pg {
namespace detail {
namespace {

// After a failure to connect, how long the pool makes do with the connections that it has.
constexpr Duration growth_pause = std::chrono::seconds(1);

class PoolState final : public Target, private Holder, private Owner {
 public:
  PoolState(std::string url, PoolOptions options) : url_(std::move(url)), options_(std::move(options)) {
    EDDY_ASSERT(options_.max_connections > 0);
    growth_timer_.set_referenced(false);
  }

  ~PoolState() {
    for (const auto& connection : connections_) connection->close(ended_error());
    fail_queued(ended_error());
  }

  void submit(RequestPtr request) override {
    request->from_pool = true;
    if (queue_.empty() && place(request)) return;
    // Those for which a connection can still be made are not waiting for others.
    if (queue_.size() >= options_.max_queued &&
        queue_.size() - options_.max_queued >= options_.max_connections - connections_.size())
      return request->fail(eddy::Error::system(EAGAIN, "queue query"));
    request->holder = this;
    request->queued_since = Clock::now();
    request->queue_place = queue_.insert(queue_.end(), request);
    settle();
  }

  [[nodiscard]] Pool::Stats stats() const noexcept {
    return {connections_.size(), idle_.size(), queue_.size()};
  }

 private:
  void withdraw(Request& request) override {
    dequeue(request);
    settle();
  }

  void on_progress(Connection& connection) override {
    if (connection.idle() && !std::exchange(connection.resting, true)) {
      connection.rest();
      idle_.push_back(&connection);
    }
    settle();
  }

  void on_closed(Connection& connection) override {
    remove(connection);
    settle();
  }

  void on_outdated() override {
    for (const auto& connection : connections_) connection->forget_prepared();
  }

  void on_notice(const PGresult* notice) override {
    if (!*on_notice_) return;
    this_loop().defer([handler = std::weak_ptr(on_notice_), error = error_of(notice)] {
      if (const auto hear = handler.lock()) (*hear)(error);
    });
  }

  // The most recently used connection goes first, so that the others can expire.
  Connection* find_idle() {
    while (!idle_.empty()) {
      Connection& connection = *idle_.back();
      idle_.pop_back();
      connection.resting = false;
      if (connection.fit_for_reuse()) return &connection;
      connection.close(ended_error());
      remove(connection);
    }
    return nullptr;
  }

  Connection* find_sharable() const {
    if (options_.pipeline_depth <= 1 || connections_.size() < options_.max_connections) return nullptr;
    Connection* best = nullptr;
    for (const auto& connection : connections_) {
      if (connection->sharable() && connection->load() < (best ? best->load() : options_.pipeline_depth))
        best = connection.get();
    }
    return best;
  }

  bool place(const RequestPtr& request) {
    Connection* connection = find_idle();
    if (!connection && request->kind == Request::Kind::query) connection = find_sharable();
    if (!connection) return false;
    connection->take(request->queue_place ? dequeue(*request) : request);
    return true;
  }

  RequestPtr dequeue(Request& request) {
    const auto place = *std::exchange(request.queue_place, std::nullopt);
    RequestPtr taken = std::move(*place);
    queue_.erase(place);
    request.holder = nullptr;
    return taken;
  }

  void remove(Connection& connection) {
    std::erase(idle_, &connection);
    std::erase_if(connections_, [&](const auto& each) { return each.get() == &connection; });
  }

  void settle() {
    while (!queue_.empty() && place(queue_.front())) continue;
    if (connections_.empty() && dialers_.empty()) growth_timer_.stop();
    while (!growth_timer_.active() && dialers_.size() < queue_.size() &&
           dialers_.size() + connections_.size() < options_.max_connections)
      dial();
    queue_.empty() || options_.queue_timeout == Duration::zero()
        ? queue_timer_.stop()
        : queue_timer_.start_at(queue_.front()->queued_since + options_.queue_timeout);
  }

  void dial() {
    const auto dialer = dialers_.emplace(dialers_.end());
    dialer->emplace(this_loop(), this_pool(), url_,
                    [this, dialer, started = Clock::now()](Result<Native> native) {
                      dialers_.erase(dialer);
                      if (const Result<> added = add(std::move(native)); !added)
                        on_dial_failed(added.error(), started);
                      settle();
                    });
  }

  // While there is another connection, or the hope of one, those who wait can use that. And those who came
  // after the attempt began get one of their own, since the server may be back by now.
  void on_dial_failed(const Error& reason, TimePoint started) {
    growth_timer_.start(growth_pause);
    unreachable_at_ = std::max(unreachable_at_, started);
    if (connections_.empty() && dialers_.empty()) fail_queued(reason, unreachable_at_);
  }

  Result<> add(Result<Native> native) {
    EDDY_TRY(native);
    eddy::Result<Fd> socket = duplicate_socket(native->get());
    if (!socket) return {socket.error()};
    Owner& owner = *this;
    connections_.push_back(
        std::make_shared<Connection>(owner, options_, std::move(*native), std::move(*socket)));
    on_progress(*connections_.back());
    return {};
  }

  void fail_queued(const Error& reason, TimePoint until = TimePoint::max()) {
    while (!queue_.empty() && queue_.front()->queued_since <= until) dequeue(*queue_.front())->fail(reason);
  }

  void on_queue_timeout() {
    dequeue(*queue_.front())->fail(eddy::Error::system(ETIMEDOUT, "queue query"));
    settle();
  }

  std::string url_;
  PoolOptions options_;
  std::shared_ptr<Function<void(const Error&)>> on_notice_ =
      std::make_shared<Function<void(const Error&)>>(std::move(options_.on_notice));
  std::vector<std::shared_ptr<Connection>> connections_;
  std::vector<Connection*> idle_;
  std::list<std::optional<Dialer>> dialers_;
  std::list<RequestPtr> queue_;
  TimePoint unreachable_at_;
  Timer queue_timer_{this_loop(), [this] { on_queue_timeout(); }};
  Timer growth_timer_{this_loop(), [this] { settle(); }};
};

}  // namespace
}  // namespace detail

Pool::Pool(std::string url, PoolOptions options)
    : Queries(std::make_shared<detail::PoolState>(std::move(url), std::move(options))) {}

Pool::Stats Pool::stats() const noexcept {
  return target_ ? static_cast<const detail::PoolState&>(*target_).stats() : Stats();
}

}  // namespace eddy::pg
