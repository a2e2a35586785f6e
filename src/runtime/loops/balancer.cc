#include "runtime/loops/balancer.h"

#include <unistd.h>

#include <algorithm>
#include <future>
#include <set>

#include "runtime/host/idle_trim.h"
#include "runtime/host/process.h"
#include "runtime/host/thread.h"
#include "runtime/loops/supervisor.h"

namespace eddy::js {
namespace {

using namespace std::chrono_literals;

/// With this many connections on their way to the least busy loop, new ones wait in the kernel's backlog.
constexpr int most_undelivered = 1024;
constexpr auto crowded_pause = 5ms;

constexpr auto sampling_period = 100ms;
constexpr auto stalled_after = 100ms;

/// By its first listen, a program has left a third of its heap as garbage, on every loop.
struct StartupSweep {
  explicit StartupSweep(Realm& realm) {
    realm.loop().defer([isolate = realm.isolate()] { start_shrinking_heap(isolate); });
  }
};

std::string name_of(const Seat::Target& target) {
  const auto* address = std::get_if<Address>(&target);
  return address ? address->host() + " " + std::to_string(address->port())
                 : std::to_string(std::get<int>(target));
}

bool has_lost_its_file(const Address& address) {
  return address.family() == Family::local && !address.host().starts_with('\0') &&
         ::access(address.host().c_str(), F_OK) != 0;
}

}  // namespace

struct Seat::Place {
  unsigned loop = 0;
  Poster poster;
  Seat* seat = nullptr;                // For the seat's thread.
  std::weak_ptr<Balancer::Port> port;  // For the balancer's.
  std::atomic<bool> open = true;
  std::atomic<int> undelivered = 0;
};

struct Balancer::Member {
  std::shared_ptr<Thread> thread;
  std::shared_ptr<const void> weight;  // Each open connection has a share in it.
  bool has_listened = false;
  Thread::Activity sample{};
  double utilization = 0;

  [[nodiscard]] long connections() const noexcept { return weight.use_count() - 1; }
};

struct Balancer::Port : std::enable_shared_from_this<Port> {
  Port(Balancer& balancer, const Seat::Target& target)
      : target(target), rest(balancer.loop_, [&balancer, this] { balancer.update(*this); }) {}

  [[nodiscard]] bool seats(unsigned loop) const {
    return std::ranges::any_of(places, [&](const auto& place) { return place->loop == loop; });
  }

  Seat::Target target;
  std::unique_ptr<Listener> listener;
  std::vector<std::shared_ptr<Seat::Place>> places;
  std::set<unsigned> awaited;
  std::vector<Fd> unplaced;  // Accepted, and then left without a loop to go to.
  std::optional<std::string> agreed;
  Timer rest;
};

/// A connection on its way to a seat. If that is gone first, it goes back to be handed out again.
class Balancer::Delivery {
 public:
  Delivery(Balancer& balancer, std::shared_ptr<Seat::Place> place, Fd connection)
      : balancer_(balancer),
        place_(std::move(place)),
        weight_(balancer.members_[place_->loop].weight),
        connection_(std::move(connection)) {}
  Delivery(Delivery&&) noexcept = default;

  ~Delivery() {
    if (!connection_) return;
    place_->open = false;
    balancer_.loop_.post(
        [&balancer = balancer_, place = place_, connection = std::move(connection_)]() mutable {
          if (const auto port = place->port.lock()) balancer.hand_out(*port, std::move(connection));
        });
  }

  void operator()() {
    --place_->undelivered;
    Seat* seat = place_->seat;
    if (!seat || seat->realm_.stopping()) return;
    Fd connection = std::move(connection_);
    Result<std::unique_ptr<Socket>> socket = Socket::adopt(seat->realm_.loop(), std::move(connection));
    if (!socket) return;
    // The callback may destroy the seat.
    Seat::Accepted accepted = std::move(seat->accepted_);
    accepted(*std::move(socket), std::move(weight_));
    if (place_->seat) seat->accepted_ = std::move(accepted);
  }

 private:
  Balancer& balancer_;
  std::shared_ptr<Seat::Place> place_;
  std::shared_ptr<const void> weight_;
  Fd connection_;
};

Seat::Seat(Realm& realm, Accepted accepted)
    : realm_(realm), accepted_(std::move(accepted)), place_(std::make_shared<Place>()), alive_(realm.loop()) {
  place_->loop = realm.thread().index();
  place_->poster = realm.loop().poster();
  place_->seat = this;
}

Result<std::unique_ptr<Seat>> Seat::take(Realm& realm, const Target& target, const ListenOptions& options,
                                         Accepted accepted) {
  std::unique_ptr<Seat> seat(new Seat(realm, std::move(accepted)));
  Result<void> joined;
  seat->ask([&](Balancer& balancer) { joined = balancer.join(*seat, target, options); });
  EDDY_TRY(joined);
  realm.state<StartupSweep>();
  return seat;
}

Seat::~Seat() {
  place_->seat = nullptr;
  ask([&](Balancer& balancer) { balancer.leave(*place_, realm_.stopping()); });
}

void Seat::ask(Function<void(Balancer&)> work) const {
  Balancer& balancer = realm_.process().supervisor()->balancer();
  std::promise<void> done;
  const std::future<void> finished = done.get_future();
  balancer.loop_.post([&, done = std::move(done)]() mutable {
    work(balancer);
    done.set_value();
  });
  finished.wait();
}

void Seat::withdraw() {
  ask([&](Balancer& balancer) {
    place_->open = false;
    balancer.update(*place_->port.lock());
  });
}

std::string Seat::agree_on(std::string offer) {
  ask([&](Balancer&) {
    std::optional<std::string>& agreed = place_->port.lock()->agreed;
    if (!agreed) agreed = offer;
    offer = *agreed;
  });
  return offer;
}

void Seat::set_referenced(bool referenced) {
  alive_.reset();
  if (referenced) alive_.emplace(realm_.loop());
}

Balancer::Balancer(Loop& loop, unsigned loops) : loop_(loop), members_(loops) {}
Balancer::~Balancer() = default;

void Balancer::admit(std::shared_ptr<Thread> thread) {
  Member& member = members_[thread->index()];
  member = {.thread = std::move(thread), .weight = std::make_shared<char>()};
}

bool Balancer::has_listened(unsigned loop) const { return members_[loop].has_listened; }

bool Balancer::awaits(unsigned loop) const {
  return std::ranges::any_of(ports_, [&](const auto& port) { return port->awaited.contains(loop); });
}

void Balancer::dismiss(unsigned loop) {
  for (const auto& port : std::list(ports_)) {
    port->awaited.erase(loop);
    update(*port);
  }
}

Result<void> Balancer::join(Seat& seat, const Seat::Target& target, const ListenOptions& options) {
  const unsigned loop = seat.place_->loop;
  const auto found = std::ranges::find_if(ports_, [&](const auto& port) {
    return name_of(port->target) == name_of(target) && !port->seats(loop);
  });
  const auto port = found != ports_.end() ? *found : std::make_shared<Port>(*this, target);
  // Programs remove the file of a Unix socket before they listen, and so each loop removes the last one's.
  if (!port->listener ||
      (std::holds_alternative<Address>(target) && has_lost_its_file(port->listener->address())))
    EDDY_TRY(listen(*port, options));
  if (found == ports_.end()) ports_.push_back(port);

  seat.address_ = port->listener->address();
  seat.fd_ = port->listener->fd();
  seat.place_->port = port;
  port->places.push_back(seat.place_);
  port->awaited.erase(loop);
  members_[loop].has_listened = true;
  update(*port);
  return {};
}

Result<void> Balancer::listen(Port& port, const ListenOptions& options) {
  const auto accepted = [this, &port](Result<std::unique_ptr<Socket>> socket) {
    // After a failure the listener tries again by itself.
    if (socket) hand_out(port, Socket::detach(*std::move(socket)).fd);
  };
  const auto* address = std::get_if<Address>(&port.target);
  Fd copy = address ? Fd() : Fd::copy_of(std::get<int>(port.target));
  if (!address && !copy) return Error::last("listen");
  Result<std::unique_ptr<Listener>> listener =
      address ? Listener::listen(loop_, *address, accepted, options)
              : Listener::adopt(loop_, std::move(copy), accepted, options);
  EDDY_TRY(listener);
  port.listener = *std::move(listener);
  return {};
}

void Balancer::leave(const Seat::Place& place, bool may_return) {
  const auto port = place.port.lock();
  if (!port) return;
  std::erase_if(port->places, [&](const auto& each) { return each.get() == &place; });
  if (may_return) port->awaited.insert(place.loop);
  update(*port);
}

void Balancer::update(Port& port) {
  const auto kept = port.shared_from_this();
  if (std::ranges::any_of(port.places, [](const auto& place) { return place->open.load(); })) {
    port.listener->resume();
    for (Fd& connection : std::exchange(port.unplaced, {})) hand_out(port, std::move(connection));
  } else if (port.places.empty() && port.awaited.empty()) {
    ports_.remove(kept);
  } else {
    port.listener->pause();
  }
}

void Balancer::hand_out(Port& port, Fd connection) {
  long all_connections = 0;
  for (const auto& place : port.places) all_connections += members_[place->loop].connections();
  auto best = port.places.end();
  double least = 0;
  for (auto place = port.places.begin(); place != port.places.end(); ++place) {
    if (!(*place)->open) continue;
    const double load = load_of((*place)->loop, all_connections);
    if (best != port.places.end() && load >= least) continue;
    best = place;
    least = load;
  }
  if (best == port.places.end()) {
    port.unplaced.push_back(std::move(connection));
    return port.listener->pause();
  }

  const std::shared_ptr<Seat::Place> chosen = *best;
  std::rotate(best, best + 1, port.places.end());  // Equals take turns.
  if (++chosen->undelivered >= most_undelivered) {
    port.listener->pause();
    port.rest.start(crowded_pause);
  }
  chosen->poster.post(Delivery(*this, chosen, std::move(connection)));
}

// Open connections predict work, and are all that changes during a burst of new ones. But a loop that has
// lately been busy for most of the time is worse than one with many idle connections, and a stalled one
// worst.
double Balancer::load_of(unsigned loop, long all_connections) {
  Member& member = members_[loop];
  const std::optional<Thread::Activity> now = member.thread->activity();
  if (now && now->elapsed - member.sample.elapsed >= sampling_period) {
    member.utilization = 1 - std::chrono::duration<double>(now->idle - member.sample.idle) /
                                 (now->elapsed - member.sample.elapsed);
    member.sample = *now;
  }
  const bool stalled = !now || now->busy_for >= stalled_after;
  const double share = static_cast<double>(member.connections()) / static_cast<double>(all_connections + 1);
  return 0.75 * share + std::max(0.0, 2 * member.utilization - 1) + (stalled ? 2 : 0);
}

}  // namespace eddy::js
