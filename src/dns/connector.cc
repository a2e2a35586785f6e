#include <eddy/dns/connector.h>

#include <algorithm>

#include "core/deadline.h"

namespace eddy::dns {
namespace {

// Alternates between the first address's family and the others, and keeps the order within each.
std::vector<Address> interleave(std::span<const Address> addresses) {
  std::vector<Address> preferred;
  std::vector<Address> others;
  for (const Address& address : addresses)
    (address.family() == addresses.front().family() ? preferred : others).push_back(address);
  std::vector<Address> order;
  for (std::size_t index = 0; order.size() < addresses.size(); ++index) {
    if (index < preferred.size()) order.push_back(preferred[index]);
    if (index < others.size()) order.push_back(others[index]);
  }
  return order;
}

}  // namespace

Connector::Connector(Loop& loop, Done done, const ConnectorOptions& options)
    : options_(options),
      done_(std::move(done)),
      deadline_(loop, [this] { finish(Error::system(ETIMEDOUT, "connect")); }),
      stagger_(loop, [this] { advance(); }) {
  if (options.timeout > Duration::zero())
    deadline_.start_at(detail::saturating_add(Clock::now(), options.timeout));
}

Connector::Connector(Loop& loop, std::span<const Address> addresses, Done done,
                     const ConnectorOptions& options)
    : Connector(loop, std::move(done), options) {
  start(addresses);
}

Connector::Connector(Loop& loop, Pool& pool, std::string host, std::uint16_t port, Done done,
                     const ConnectorOptions& options)
    : Connector(loop, std::move(done), options) {
  if (const Result<Address> literal = Address::ip(host, port)) {
    start({&*literal, 1});
    return;
  }
  lookup_owner_ = std::make_shared<Connector*>(this);
  lookup_ = lookup(loop, pool, std::move(host), {.family = options.family, .port = port},
                   [owner = lookup_owner_](Result<std::vector<Address>> found) {
                     if (Connector* self = *owner) found ? self->start(*found) : self->finish(found.error());
                   });
}

void Connector::start(std::span<const Address> addresses) {
  untried_ = interleave(addresses);
  std::ranges::reverse(untried_);
  if (!attempt_next()) stagger_.start({});  // So that the failure is reported from the loop.
}

bool Connector::attempt_next() {
  for (; !untried_.empty(); untried_.pop_back()) {
    const auto slot = attempts_.emplace(attempts_.end());
    const auto connected = [this, slot](Result<void> result) {
      if (result) return finish(std::move(*slot));
      failure_ = result.error();
      attempts_.erase(slot);
      advance();
    };
    auto socket = Socket::connect(stagger_.loop(), untried_.back(), connected, options_.socket);
    if (socket) {
      *slot = std::move(*socket);
      untried_.pop_back();
      if (!untried_.empty()) stagger_.start(options_.attempt_delay);
      return true;
    }
    failure_ = socket.error();
    attempts_.erase(slot);
  }
  return false;
}

void Connector::advance() {
  if (!attempt_next() && attempts_.empty()) finish(failure_);
}

void Connector::finish(Result<std::unique_ptr<Socket>> result) {
  cancel();
  std::exchange(done_, nullptr)(std::move(result));
}

void Connector::cancel() {
  deadline_.stop();
  stagger_.stop();
  attempts_.clear();
  if (!lookup_) return;
  *lookup_owner_ = nullptr;
  std::exchange(lookup_, std::nullopt)->cancel();
}

}  // namespace eddy::dns
