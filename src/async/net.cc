#include <eddy/async/net.h>
#include <eddy/async/scope.h>

namespace eddy {

struct Acceptor::State {
  ~State() {
    while (Accept* accept = accepts.pop_front()) accept->complete(Error::system(ECANCELED, "accept"));
  }

  template <class Open>
  static Result<Acceptor> create(Open open) {
    auto state = std::make_unique<State>();
    Result<std::unique_ptr<Listener>> listener = open(
        [self = state.get()](Result<std::unique_ptr<Socket>> socket) { self->accepted(std::move(socket)); });
    EDDY_TRY(listener);
    state->listener = std::move(*listener);
    return Acceptor(std::move(state));
  }

  void accepted(Result<std::unique_ptr<Socket>> socket) {
    if (Accept* accept = accepts.pop_front()) {
      accept->complete_now(socket ? Result<Connection>(Connection(std::move(*socket))) : socket.error());
    } else if (socket) {
      unclaimed = std::move(*socket);
      listener->pause();
    }
  }

  std::unique_ptr<Listener> listener;
  std::unique_ptr<Socket> unclaimed;
  WaitList<Accept> accepts;
};

Acceptor::Acceptor(std::unique_ptr<State> state) noexcept : state_(std::move(state)) {}
Acceptor::Acceptor(Acceptor&&) noexcept = default;
Acceptor& Acceptor::operator=(Acceptor&&) noexcept = default;
Acceptor::~Acceptor() = default;

Result<Acceptor> Acceptor::listen(const Address& address, const ListenOptions& options) {
  return State::create([&](Listener::Accepted accepted) {
    return Listener::listen(this_loop(), address, std::move(accepted), options);
  });
}

Result<Acceptor> Acceptor::adopt(Fd&& fd, const ListenOptions& options) {
  return State::create([&](Listener::Accepted accepted) {
    return Listener::adopt(this_loop(), std::move(fd), std::move(accepted), options);
  });
}

const Address& Acceptor::address() const noexcept { return state_->listener->address(); }

void Acceptor::Accept::start() {
  if (!state_.unclaimed) return state_.accepts.push_back(*this);
  state_.listener->resume();
  complete(Connection(std::move(state_.unclaimed)));
}

Task<void> serve(Acceptor acceptor, ConnectionHandler handler) {
  Scope clients;
  for (Acceptor listening = std::move(acceptor); !cancelled();) {
    Result<Connection> peer = co_await listening.accept();
    if (!peer) continue;
    try {
      clients.spawn(handler(std::move(*peer)));
    } catch (...) {
      Executor::current().report(std::current_exception());
    }
  }
  co_await clients.cancel_and_join();
}

Task<Result<Connection>> connect(Address peer, ConnectOptions options) {
  std::unique_ptr<Socket> socket;
  auto connecting = from_callback<void>("connect", [&](Completion<void> done) {
    // A failure that is known at once is returned and not passed to the callback, so both need `done`.
    auto shared = std::make_shared<Completion<void>>(std::move(done));
    auto started =
        Socket::connect(this_loop(), peer, [shared](Result<void> result) { (*shared)(result); }, options);
    if (started) {
      socket = std::move(*started);
    } else {
      (*shared)(started.error());
    }
    return [&] { socket.reset(); };
  });
  EDDY_CO_TRY(co_await connecting);
  co_return Connection(std::move(socket));
}

Task<Result<Connection>> connect(std::string host, std::uint16_t port, dns::ConnectorOptions options) {
  std::optional<dns::Connector> connector;
  auto connecting = from_callback<std::unique_ptr<Socket>>("connect", [&](auto done) {
    connector.emplace(this_loop(), this_pool(), std::move(host), port, std::move(done), options);
    return [&] { connector.reset(); };
  });
  Result<std::unique_ptr<Socket>> socket = co_await connecting;
  EDDY_CO_TRY(socket);
  co_return Connection(std::move(*socket));
}

Result<Connection> adopt_connection(Fd&& fd) {
  Result<std::unique_ptr<Socket>> socket = Socket::adopt(this_loop(), std::move(fd));
  EDDY_TRY(socket);
  return Connection(std::move(*socket));
}

void UntilReady::start() {
  if (!interest_.any()) return complete(Error::system(EINVAL, "poll"));
  watcher_.emplace(this_loop(), fd_, [this](Readiness ready) {
    watcher_->stop();
    complete_now(ready);
  });
  if (const Result<void> started = watcher_->start(interest_); !started) complete(started.error());
}

bool UntilReady::withdraw() noexcept {
  watcher_.reset();
  return true;
}

struct UdpSocket::State {
  ~State() {
    while (Receive* receive = receives.pop_front()) receive->complete(Error::system(ECANCELED, "receive"));
  }

  void received(const Result<Datagram>& datagram) {
    Result<Packet> packet =
        datagram ? Result<Packet>(Packet{Bytes::copy(datagram->data), datagram->sender}) : datagram.error();
    if (Receive* receive = receives.pop_front()) return receive->complete_now(std::move(packet));
    unclaimed = std::move(packet);
    receiving = false;
    socket->stop_receiving();
  }

  std::unique_ptr<DatagramSocket> socket;
  std::optional<Result<Packet>> unclaimed;
  WaitList<Receive> receives;
  bool receiving = false;
};

UdpSocket::UdpSocket(std::unique_ptr<State> state) noexcept : state_(std::move(state)) {}
UdpSocket::UdpSocket(UdpSocket&&) noexcept = default;
UdpSocket& UdpSocket::operator=(UdpSocket&&) noexcept = default;
UdpSocket::~UdpSocket() = default;

Result<UdpSocket> UdpSocket::bind(const Address& address, const DatagramBindOptions& options) {
  Result<std::unique_ptr<DatagramSocket>> socket = DatagramSocket::open(this_loop(), address.family());
  EDDY_TRY(socket);
  EDDY_TRY((*socket)->bind(address, options));
  auto state = std::make_unique<State>();
  state->socket = std::move(*socket);
  return UdpSocket(std::move(state));
}

DatagramSocket& UdpSocket::socket() const noexcept { return *state_->socket; }

void UdpSocket::Receive::start() {
  if (state_.unclaimed) return complete(*std::exchange(state_.unclaimed, std::nullopt));
  if (!state_.receiving) {
    const Result<void> started = state_.socket->start_receiving(
        [&state = state_](const Result<Datagram>& datagram) { state.received(datagram); });
    if (!started) return complete(started.error());
    state_.receiving = true;
  }
  state_.receives.push_back(*this);
}

}  // namespace eddy
