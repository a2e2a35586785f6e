#include "http/client_origin.h"

namespace eddy::http {

ClientOrigin::ClientOrigin(Client& client, std::string key, std::string host, std::uint16_t port, bool secure)
    : client(client),
      key(std::move(key)),
      host(std::move(host)),
      port(port),
      secure(secure),
      queue_timer_(client.loop_, [this] { on_queue_timeout(); }) {}

Result<void> ClientOrigin::submit(const CallPtr& call, std::unique_ptr<Stream> stream) {
  if (stream) {
    add_connection().adopt(call, std::move(stream));
  } else if (!queue_.empty() || !place(call)) {
    if (queue_.size() >= client.options_.max_queued_calls) return Error::system(EAGAIN, "queue request");
    call->queued_at_ = this;
    call->queued_since_ = Clock::now();
    call->queue_place_ = queue_.insert(queue_.end(), call);
    settle();
  }
  return {};
}

ClientConnection& ClientOrigin::add_connection() {
  const auto added = busy_.insert(busy_.end(), std::make_shared<ClientConnection>(*this));
  (*added)->place = added;
  return **added;
}

// The newest idle connection is the least likely to have been closed, and using it lets the others expire.
bool ClientOrigin::place(const CallPtr& call) {
  for (; !idle_.empty(); idle_.pop_back()) {
    ClientConnection& connection = *idle_.back();
    if (connection.fit_for_reuse()) {
      busy_.splice(busy_.end(), idle_, connection.place);
      connection.reuse(call);
      return true;
    }
    connection.sever();
  }
  if (busy_.size() >= client.options_.max_connections) return false;
  add_connection().dial(call);
  return true;
}

CallPtr ClientOrigin::dequeue(Call& call) {
  CallPtr taken = std::move(*call.queue_place_);
  queue_.erase(call.queue_place_);
  call.queued_at_ = nullptr;
  return taken;
}

void ClientOrigin::withdraw(Call& call) {
  dequeue(call);
  settle();
}

void ClientOrigin::retry(ClientConnection& failed) {
  CallPtr call = failed.sever();
  busy_.erase(failed.place);
  add_connection().dial(std::move(call));
}

void ClientOrigin::release(ClientConnection& connection) {
  idle_.splice(idle_.end(), busy_, connection.place);
  connection.rest();
  settle();
}

void ClientOrigin::remove(ClientConnection& connection, bool was_idle) {
  (was_idle ? idle_ : busy_).erase(connection.place);
  settle();
}

void ClientOrigin::settle() {
  while (!queue_.empty() && place(queue_.front())) dequeue(*queue_.front());
  for (; idle_.size() > client.options_.max_idle_connections; idle_.pop_front()) idle_.front()->sever();

  const Duration limit = client.options_.timeouts.queue;
  queue_.empty() || limit == Duration::zero() ? queue_timer_.stop()
                                              : queue_timer_.start_at(queue_.front()->queued_since_ + limit);
  if (queue_.empty() && connection_count() == 0) client.origins_.erase(client.origins_.find(key));
}

void ClientOrigin::on_queue_timeout() {
  const CallPtr call = dequeue(*queue_.front());
  settle();
  call->fail(Error::system(ETIMEDOUT, "queue request"));
}

void ClientOrigin::abandon(std::vector<CallPtr>& calls) {
  for (const auto& connection : idle_) connection->sever();
  for (const auto& connection : busy_) calls.push_back(connection->sever());
  while (!queue_.empty()) calls.push_back(dequeue(*queue_.front()));
}

}  // namespace eddy::http
