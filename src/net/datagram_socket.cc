#include <eddy/core/phase_hook.h>
#include <eddy/core/watcher.h>
#include <eddy/net/datagram_socket.h>

#include <netinet/in.h>

#include <deque>

#include "backend/backend.h"
#include "net/descriptors.h"

namespace eddy {
namespace {

using net::get_option;
using net::set_option;

constexpr unsigned max_datagrams_per_send = 64;

/// One system call's worth of datagrams. Memory that no datagram reaches is never touched.
struct Inbox {
  static constexpr unsigned capacity = 16;

  Result<void> fill(int fd, unsigned most) noexcept {
    iovec parts[capacity];
    for (unsigned i = 0; i < most; ++i) {
      parts[i] = {data[i], sizeof data[i]};
      headers[i].msg_hdr = {
          .msg_name = &senders[i], .msg_namelen = sizeof senders[i], .msg_iov = &parts[i], .msg_iovlen = 1};
    }
    const int result = ::recvmmsg(fd, headers, most, MSG_DONTWAIT, nullptr);
    next = 0;
    count = std::max(result, 0);
    if (result < 0 && errno != EAGAIN && errno != EINTR) return Error::last("recvmsg");
    return {};
  }

  [[nodiscard]] bool empty() const noexcept { return next == count; }

  Datagram take() noexcept {
    const unsigned i = next++;
    return {{data[i], headers[i].msg_len},
            {reinterpret_cast<const sockaddr*>(&senders[i]), headers[i].msg_hdr.msg_namelen}};
  }

  unsigned next = 0;
  unsigned count = 0;
  mmsghdr headers[capacity];
  sockaddr_in6 senders[capacity];
  char data[capacity][64 * 1024 + 320];  // The odd size spreads small datagrams over the cache's sets.
};

struct Outgoing {
  Buffer data;
  Address to;
  DatagramSocket::Sent sent;
};

msghdr describe(iovec& part, std::string_view data, const Address& to) noexcept {
  part = {const_cast<char*>(data.data()), data.size()};
  return {.msg_name = to.native_size() > 0 ? const_cast<sockaddr*>(to.native()) : nullptr,
          .msg_namelen = to.native_size(),
          .msg_iov = &part,
          .msg_iovlen = 1};
}

template <class Native>
Native native_as(const Address& address) noexcept {
  Native native{};
  std::memcpy(&native, address.native(), std::min<std::size_t>(sizeof native, address.native_size()));
  return native;
}

in_addr ipv4_of(const Address& address) noexcept { return native_as<sockaddr_in>(address).sin_addr; }
unsigned zone_of(const Address& address) noexcept { return native_as<sockaddr_in6>(address).sin6_scope_id; }

Result<void> change_membership(int fd, const Membership& membership, bool join) {
  const auto& [group, chosen, source] = membership;
  const Address interface = chosen.value_or(Address::any(group.family()));
  if (interface.family() != group.family() || (source && source->family() != group.family()))
    return Error::system(EINVAL, "setsockopt");

  if (group.family() == Family::ipv4 && source) {
    return set_option<ip_mreq_source>(fd, IPPROTO_IP,
                                      join ? IP_ADD_SOURCE_MEMBERSHIP : IP_DROP_SOURCE_MEMBERSHIP,
                                      {.imr_multiaddr = ipv4_of(group),
                                       .imr_interface = ipv4_of(interface),
                                       .imr_sourceaddr = ipv4_of(*source)});
  }
  if (group.family() == Family::ipv4) {
    return set_option<ip_mreq>(fd, IPPROTO_IP, join ? IP_ADD_MEMBERSHIP : IP_DROP_MEMBERSHIP,
                               {ipv4_of(group), ipv4_of(interface)});
  }
  if (source) {
    return set_option<group_source_req>(
        fd, IPPROTO_IPV6, join ? MCAST_JOIN_SOURCE_GROUP : MCAST_LEAVE_SOURCE_GROUP,
        {zone_of(interface), native_as<sockaddr_storage>(group), native_as<sockaddr_storage>(*source)});
  }
  return set_option<group_req>(fd, IPPROTO_IPV6, join ? MCAST_JOIN_GROUP : MCAST_LEAVE_GROUP,
                               {zone_of(interface), native_as<sockaddr_storage>(group)});
}

Result<void> set_ip_option(int fd, Family family, int ipv4_name, int ipv6_name, int value) {
  return family == Family::ipv6 ? set_option(fd, IPPROTO_IPV6, ipv6_name, value)
                                : set_option(fd, IPPROTO_IP, ipv4_name, value);
}

}  // namespace

struct DatagramSocket::Traffic final : backend::BatchedOutput {
  explicit Traffic(DatagramSocket& socket)
      : socket(socket),
        watcher(socket.loop(), socket.fd(),
                [&socket](Readiness ready) {
                  if (ready.writable) socket.flush();
                  if (ready.readable) socket.receive();
                }),
        reporter(socket.loop(), Phase::idle, [&socket] { socket.report(); }) {}

  void send_batch() override { socket.flush(); }

  void finish_first(Result<void> result) {
    Outgoing& first = outbox.front();
    queued_bytes -= first.data.size();
    if (first.sent) {
      outcomes.emplace_back(std::move(first.sent), result);
      reporter.start();
    }
    outbox.pop_front();
  }

  DatagramSocket& socket;
  Watcher watcher;
  PhaseHook reporter;  // Makes the callbacks that may not run inside the call that earned them.
  std::unique_ptr<Inbox> inbox;
  std::deque<Outgoing> outbox;
  std::deque<std::pair<Sent, Result<void>>> outcomes;
  std::size_t queued_bytes = 0;
  unsigned batch_size = Inbox::capacity;
  bool blocked = false;
};

DatagramSocket::DatagramSocket(Loop& loop, Fd fd, Family family)
    : Handle(loop), fd_(std::move(fd)), family_(family), traffic_(std::make_unique<Traffic>(*this)) {}

DatagramSocket::~DatagramSocket() { flush(); }

Result<std::unique_ptr<DatagramSocket>> DatagramSocket::open(Loop& loop, Family family) {
  if (family == Family::local) return Error::system(EAFNOSUPPORT, "socket");
  Result<Fd> fd = net::open_socket(family, SOCK_DGRAM);
  EDDY_TRY(fd);
  return std::unique_ptr<DatagramSocket>(new DatagramSocket(loop, std::move(*fd), family));
}

Result<std::unique_ptr<DatagramSocket>> DatagramSocket::adopt(Loop& loop, Fd&& fd) {
  const Result<int> protocol = get_option(fd.get(), SOL_SOCKET, SO_PROTOCOL);
  const Result<Address> address = net::local_address(fd.get());
  EDDY_TRY(protocol);
  EDDY_TRY(address);
  if (*protocol != IPPROTO_UDP || address->octets().empty()) return Error::system(EINVAL, "adopt");
  std::unique_ptr<DatagramSocket> socket(new DatagramSocket(loop, std::move(fd), address->family()));
  // Other processes may read it too, and would lose whatever we had taken ahead when we close.
  socket->traffic_->batch_size = 1;
  return socket;
}

Result<void> DatagramSocket::bind(const Address& address, const DatagramBindOptions& options) {
  if (options.reuse_address) EDDY_TRY(set_option(fd(), SOL_SOCKET, SO_REUSEADDR, 1));
  if (options.reuse_port) EDDY_TRY(set_option(fd(), SOL_SOCKET, SO_REUSEPORT, 1));
  if (options.ipv6_only) EDDY_TRY(set_option(fd(), IPPROTO_IPV6, IPV6_V6ONLY, 1));
  return net::bind(fd(), address);
}

Result<void> DatagramSocket::connect(const Address& peer) {
  // What is queued for the connected peer is meant for the old one, even if the kernel has no room for it
  // yet.
  flush();
  if (traffic_->blocked) {
    if (const Result<Address> old = peer_address()) {
      for (Outgoing& waiting : traffic_->outbox) {
        if (waiting.to.native_size() == 0) waiting.to = *old;
      }
    }
  }
  if (::connect(fd(), peer.native(), peer.native_size()) != 0) return Error::last("connect");
  return {};
}

Result<void> DatagramSocket::disconnect() {
  const sockaddr nobody{.sa_family = AF_UNSPEC};
  return connect(Address(&nobody, sizeof nobody));
}

Result<void> DatagramSocket::watch() {
  traffic_->watcher.set_referenced(traffic_->blocked);
  return traffic_->watcher.start({.readable = active(), .writable = traffic_->blocked});
}

Result<void> DatagramSocket::start_receiving(Received received) {
  received_ = std::move(received);
  set_active(true);
  if (traffic_->inbox && !traffic_->inbox->empty()) traffic_->reporter.start();
  Result<void> watched = watch();
  set_active(bool(watched));
  return watched;
}

void DatagramSocket::stop_receiving() noexcept {
  set_active(false);
  std::ignore = watch();  // Watching for less cannot fail.
}

void DatagramSocket::receive() {
  if (!traffic_->inbox) traffic_->inbox = std::make_unique_for_overwrite<Inbox>();
  Inbox& inbox = *traffic_->inbox;
  if (inbox.empty()) {
    if (const Result<void> filled = inbox.fill(fd(), traffic_->batch_size); !filled) {
      invoke(received_, filled.error());
      return;
    }
  }
  while (active() && !inbox.empty() && invoke(received_, inbox.take())) loop().flush_output_if_due();
}

void DatagramSocket::report() {
  const Sentinel sentinel(*this);
  traffic_->reporter.stop();
  for (auto& [sent, result] : std::exchange(traffic_->outcomes, {})) {
    sent(result);
    if (!sentinel.alive()) return;
  }
  if (traffic_->inbox && !traffic_->inbox->empty()) receive();
}

void DatagramSocket::send(std::string_view data, const Address& to, Sent sent) {
  traffic_->outbox.push_back({Buffer(data), to, std::move(sent)});
  traffic_->queued_bytes += data.size();
  if (traffic_->blocked) return;
  loop().io().add_to_batch(*traffic_);
  if (queued_datagrams() >= max_datagrams_per_send) flush();
}

Result<void> DatagramSocket::try_send(std::string_view data, const Address& to) {
  flush();
  if (traffic_->blocked) return Error::system(EAGAIN, "send");
  iovec part;
  const msghdr header = describe(part, data, to);
  if (::sendmsg(fd(), &header, MSG_DONTWAIT) < 0) return Error::last("send");
  return {};
}

void DatagramSocket::flush() {
  Traffic& traffic = *traffic_;
  while (!traffic.outbox.empty()) {
    mmsghdr headers[max_datagrams_per_send];
    iovec parts[max_datagrams_per_send];
    const auto count =
        static_cast<unsigned>(std::min<std::size_t>(queued_datagrams(), max_datagrams_per_send));
    for (unsigned i = 0; i < count; ++i)
      headers[i].msg_hdr = describe(parts[i], traffic.outbox[i].data.view(), traffic.outbox[i].to);
    // It fails only if the first datagram does. A later one's failure shortens the count instead.
    int sent = ::sendmmsg(fd(), headers, count, MSG_DONTWAIT);
    if (sent < 0 && errno == EINTR) continue;
    if (sent < 0 && errno == EAGAIN) break;
    if (sent < 0) traffic.finish_first(Error::last("send"));
    for (; sent > 0; --sent) traffic.finish_first({});
  }
  if (std::exchange(traffic.blocked, !traffic.outbox.empty()) == !traffic.outbox.empty()) return;
  if (const Result<void> watched = watch(); !watched) {
    while (!traffic.outbox.empty()) traffic.finish_first(watched);
    traffic.blocked = false;
  }
}

std::size_t DatagramSocket::queued_bytes() const noexcept { return traffic_->queued_bytes; }
std::size_t DatagramSocket::queued_datagrams() const noexcept { return traffic_->outbox.size(); }
Result<Address> DatagramSocket::local_address() const { return net::local_address(fd()); }
Result<Address> DatagramSocket::peer_address() const { return net::peer_address(fd()); }

Result<void> DatagramSocket::join(const Membership& membership) {
  return change_membership(fd(), membership, true);
}

Result<void> DatagramSocket::leave(const Membership& membership) {
  return change_membership(fd(), membership, false);
}

// Each of these changes how datagrams go out, so those that were sent before it go first.

Result<void> DatagramSocket::set_multicast_interface(const Address& interface) {
  flush();
  return interface.family() == Family::ipv6
             ? set_option<unsigned>(fd(), IPPROTO_IPV6, IPV6_MULTICAST_IF, zone_of(interface))
             : set_option<in_addr>(fd(), IPPROTO_IP, IP_MULTICAST_IF, ipv4_of(interface));
}

Result<void> DatagramSocket::set_multicast_loopback(bool enabled) {
  flush();
  return set_ip_option(fd(), family_, IP_MULTICAST_LOOP, IPV6_MULTICAST_LOOP, enabled);
}

Result<void> DatagramSocket::set_multicast_hops(int hops) {
  flush();
  return set_ip_option(fd(), family_, IP_MULTICAST_TTL, IPV6_MULTICAST_HOPS, hops);
}

Result<void> DatagramSocket::set_hops(int hops) {
  if (hops < 1) return Error::system(EINVAL, "setsockopt");
  flush();
  return set_ip_option(fd(), family_, IP_TTL, IPV6_UNICAST_HOPS, hops);
}

Result<void> DatagramSocket::set_broadcast(bool enabled) {
  flush();
  return set_option(fd(), SOL_SOCKET, SO_BROADCAST, enabled);
}

Result<void> DatagramSocket::set_send_buffer_bytes(int size) {
  return set_option(fd(), SOL_SOCKET, SO_SNDBUF, size);
}

Result<void> DatagramSocket::set_receive_buffer_bytes(int size) {
  return set_option(fd(), SOL_SOCKET, SO_RCVBUF, size);
}

Result<int> DatagramSocket::send_buffer_bytes() const { return get_option(fd(), SOL_SOCKET, SO_SNDBUF); }
Result<int> DatagramSocket::receive_buffer_bytes() const { return get_option(fd(), SOL_SOCKET, SO_RCVBUF); }

}  // namespace eddy
