#pragma once

#include <eddy/async/sync.h>
#include <eddy/web/server.h>

namespace eddy::web {

class Http1Call;

/// A client's connection, in whichever protocol. Its service owns it.
class Peer : public detail::Link<Peer> {
 public:
  virtual ~Peer() = default;

  /// Finishes what has begun, and then retires.
  virtual void drain() = 0;
};

/// What the connections and calls of one Server share. It lasts as long as any of them.
class Service : public std::enable_shared_from_this<Service> {
 public:
  Service(const Router& router, const Options& options);

  /// Finds out which protocol a new connection speaks, and serves it.
  void greet(std::unique_ptr<Socket> socket);

  template <class P, class... Args>
  P& add_peer(Args&&... args) {
    auto* peer = new P(*this, std::forward<Args>(args)...);
    peers_.push_back(*peer);
    return *peer;
  }
  void retire(Peer& peer);

  /// The calls that have outlived the callback in which they began.
  void add_call(Call& call) noexcept;
  void remove_call(Call& call);

  void drain();
  [[nodiscard]] bool draining() const noexcept { return draining_; }

  /// Closes the connections and cancels the handlers.
  void cut_off();

  /// The same, and destroys the handlers' tasks.
  void destroy();

  /// Each line stays one line.
  void log(std::string line) const;

  const Options options;
  const std::shared_ptr<RouteTable> routes;

  /// Set when it has been draining and nothing is left.
  Event drained;

  /// Serves each HTTP/1 request that is answered at once.
  std::shared_ptr<Http1Call> spare_call;

 private:
  template <class Visit>
  void for_each_call(Visit visit);
  void check_drained();

  detail::List<Peer> peers_;
  detail::List<Call> calls_;
  bool draining_ = false;
};

/// Options::address, or its default.
Result<Address> address_in(const Options& options);

/// A connection whose protocol is known. `socket` is at the bottom of `stream`.
struct Arrival {
  std::unique_ptr<Stream> stream;
  Socket* socket;
};

/// `first_bytes` were read from the stream.
void serve_http1(Service& service, Arrival arrival, std::string_view first_bytes);
void serve_http2(Service& service, Arrival arrival, std::string_view first_bytes);

}  // namespace eddy::web
