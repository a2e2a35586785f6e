#pragma once

#include "http/client_connection.h"

namespace eddy::http {

/// The connections to one scheme, host and port, and the calls that wait for one. It destroys itself when it
/// has neither, which any method may bring about.
class ClientOrigin {
 public:
  ClientOrigin(Client& client, std::string key, std::string host, std::uint16_t port, bool secure);

  /// With a `stream`, the call bypasses the pool.
  Result<void> submit(const CallPtr& call, std::unique_ptr<Stream> stream);
  void withdraw(Call& call);

  /// Moves `call` from the connection that failed it to a new one.
  void retry(ClientConnection& failed);

  /// `connection` has finished its call and can take another.
  void release(ClientConnection& connection);
  void remove(ClientConnection& connection, bool was_idle);

  /// Cuts every call loose and appends it to `calls`. Only destruction may follow.
  void abandon(std::vector<CallPtr>& calls);

  [[nodiscard]] std::size_t connection_count() const noexcept { return busy_.size() + idle_.size(); }

  Client& client;
  const std::string key;
  const std::string host;
  const std::uint16_t port;
  const bool secure;

 private:
  ClientConnection& add_connection();
  bool place(const CallPtr& call);
  CallPtr dequeue(Call& call);
  void settle();
  void on_queue_timeout();

  std::list<std::shared_ptr<ClientConnection>> busy_;
  std::list<std::shared_ptr<ClientConnection>> idle_;  // The most recently used is last.
  std::list<CallPtr> queue_;
  Timer queue_timer_;
};

}  // namespace eddy::http
