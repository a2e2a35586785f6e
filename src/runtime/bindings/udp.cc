// UDP sockets. A number that is returned is a negative errno on failure.
#include <eddy/net/datagram_socket.h>

#include "runtime/bindings/sockets.h"

namespace eddy::js {
namespace {

/// The sender's host is left out when it is the same as last time.
Hook<void(Copied, std::optional<std::string>, int)> message_hook;
Hook<void(int)> error_hook;

using Host = std::optional<std::string>;

class DatagramHandle final : public Wrapper {
 public:
  DatagramHandle(Realm& realm, bool ipv6) : Wrapper(realm), family_(ipv6 ? Family::ipv6 : Family::ipv4) {}

  double open(int fd) {
    if (socket_ || closed_) return -EBUSY;
    const auto adopt = [&](Fd&& lent) { return DatagramSocket::adopt(realm().loop(), std::move(lent)); };
    return status(take(with_descriptor(realm(), fd, adopt)));
  }

  double bind(const std::string& host, std::uint16_t port, bool reuse_address, bool reuse_port,
              bool ipv6_only) {
    return status([&]() -> Result<void> {
      const Result<Address> address = parse(host, port);
      EDDY_TRY(address);
      EDDY_TRY(ensure_open());
      return socket_->bind(*address, {reuse_address, reuse_port, ipv6_only});
    }());
  }

  double connect(const std::string& host, std::uint16_t port) {
    return apply_to_address(&DatagramSocket::connect, parse(host, port));
  }

  double start_receiving() {
    return apply(&DatagramSocket::start_receiving, [this](const Result<Datagram>& datagram) {
      if (!datagram) return void(emit(error_hook, status(datagram.error())));
      const Address& sender = datagram->sender;
      const bool same = std::exchange(last_sender_, sender) == sender;
      emit(message_hook, {datagram->data}, same ? Host() : sender.host(), sender.port());
    });
  }

  /// Sends with the next batch. As in Node, nobody hears of a failure.
  void send(const Data& data, const Host& host, std::uint16_t port) {
    const Result<Address> to = destination(host, port);
    if (socket_ && to) socket_->send(data.view(), *to);
  }

  /// Sends now, and returns the datagram's size.
  double try_send(const Data& data, const Host& host, std::uint16_t port) {
    const Result<Address> to = destination(host, port);
    const double error = to ? apply(&DatagramSocket::try_send, data.view(), *to) : status(to.error());
    return error < 0 ? error : static_cast<double>(data.size());
  }

  /// Sends once there is room. `sent` gets what try_send() would have returned.
  void send_later(const Data& data, const Host& host, std::uint16_t port, Callback<void(double)> sent) {
    const Result<Address> to = destination(host, port);
    if (!socket_ || !to) return;
    socket_->send(data.view(), *to, [sent = std::move(sent), size = data.size()](Result<void> result) {
      sent(result ? static_cast<double>(size) : status(result));
    });
  }

  double change_membership(bool join, const std::string& group, const Host& interface, const Host& source) {
    return status([&]() -> Result<void> {
      std::optional<Address> addresses[3];
      std::optional<Address>* next = addresses;
      for (const Host& host : {Host(group), interface, source}) {
        const Result<Address> address = host ? parse_address(*host, 0) : Address();
        EDDY_TRY(address);
        *next++ = host ? std::optional(*address) : std::nullopt;
      }
      EDDY_TRY(ensure_open());
      const Membership membership{*addresses[0], addresses[1], addresses[2]};
      return join ? socket_->join(membership) : socket_->leave(membership);
    }());
  }

  double set_multicast_interface(const std::string& host) {
    return apply_to_address(&DatagramSocket::set_multicast_interface, parse_address(host, 0));
  }

  double disconnect() { return apply(&DatagramSocket::disconnect); }
  double set_broadcast(bool enabled) { return apply(&DatagramSocket::set_broadcast, enabled); }
  double set_hops(int hops) { return apply(&DatagramSocket::set_hops, hops); }
  double set_multicast_hops(int hops) { return apply(&DatagramSocket::set_multicast_hops, hops); }
  double set_multicast_loopback(bool enabled) {
    return apply(&DatagramSocket::set_multicast_loopback, enabled);
  }

  /// Sets the size, or with zero returns it.
  double buffer_size(bool receiving, std::uint32_t size) {
    if (size > INT32_MAX) return -EINVAL;
    if (size == 0)
      return apply(receiving ? &DatagramSocket::receive_buffer_bytes : &DatagramSocket::send_buffer_bytes);
    return apply(
        receiving ? &DatagramSocket::set_receive_buffer_bytes : &DatagramSocket::set_send_buffer_bytes,
        static_cast<int>(size));
  }

  /// The bytes and the datagrams for which the kernel has no room.
  std::pair<std::size_t, std::size_t> backlog() {
    if (!socket_) return {};
    socket_->flush();
    return {socket_->queued_bytes(), socket_->queued_datagrams()};
  }

  int local_address(v8::Local<v8::Object> out) {
    return socket_ ? describe_address(realm(), socket_->local_address(), out) : -EBADF;
  }
  int peer_address(v8::Local<v8::Object> out) {
    return socket_ ? describe_address(realm(), socket_->peer_address(), out) : -EBADF;
  }

  bool referenced() const { return referenced_; }
  void set_referenced(bool referenced) {
    referenced_ = referenced;
    if (socket_) socket_->set_referenced(referenced);
  }

  int descriptor() const { return socket_ ? socket_->fd() : -EBADF; }

  void close() {
    closed_ = true;
    socket_.reset();
    set_held(false);
    realm().loop().defer_close([] {});  // In Node, closing takes one more turn.
  }

 private:
  Result<Address> parse(const std::string& host, std::uint16_t port) const {
    Result<Address> address = parse_address(host, port);
    return !address || address->family() == family_ ? address : Error::system(EINVAL, "parse address");
  }

  Result<Address> destination(const Host& host, std::uint16_t port) const {
    return host ? parse(*host, port) : Address();
  }

  Result<void> ensure_open() {
    if (closed_) return Error::system(EBADF, "socket");
    return socket_ ? Result<void>() : take(DatagramSocket::open(realm().loop(), family_));
  }

  Result<void> take(Result<std::unique_ptr<DatagramSocket>> socket) {
    EDDY_TRY(socket);
    socket_ = std::move(*socket);
    socket_->set_referenced(referenced_);
    set_held(true);
    return {};
  }

  template <class Method, class... Args>
  double apply(Method method, Args&&... args) {
    return socket_ ? status((*socket_.*method)(std::forward<Args>(args)...)) : -EBADF;
  }

  template <class Method>
  double apply_to_address(Method method, const Result<Address>& address) {
    return address ? apply(method, *address) : status(address.error());
  }

  Family family_;
  bool referenced_ = true;
  bool closed_ = false;
  std::unique_ptr<DatagramSocket> socket_;
  Address last_sender_;
};

std::unique_ptr<DatagramHandle> create_handle(Realm& realm, bool ipv6) {
  return std::make_unique<DatagramHandle>(realm, ipv6);
}

EDDY_BINDING(udp, b) {
  b.function<&create_handle>("createDatagramHandle");
  b.type<DatagramHandle>("DatagramHandle")
      .method<&DatagramHandle::open>("open")
      .method<&DatagramHandle::bind>("bind")
      .method<&DatagramHandle::connect>("connect")
      .method<&DatagramHandle::disconnect>("disconnect")
      .method<&DatagramHandle::start_receiving>("startReceiving")
      .method<&DatagramHandle::send>("send")
      .method<&DatagramHandle::try_send>("trySend")
      .method<&DatagramHandle::send_later>("sendLater")
      .method<&DatagramHandle::change_membership>("changeMembership")
      .method<&DatagramHandle::set_multicast_interface>("setMulticastInterface")
      .method<&DatagramHandle::set_broadcast>("setBroadcast")
      .method<&DatagramHandle::set_hops>("setTTL")
      .method<&DatagramHandle::set_multicast_hops>("setMulticastTTL")
      .method<&DatagramHandle::set_multicast_loopback>("setMulticastLoopback")
      .method<&DatagramHandle::buffer_size>("bufferSize")
      .method<&DatagramHandle::backlog>("backlog")
      .method<&DatagramHandle::local_address>("getsockname")
      .method<&DatagramHandle::peer_address>("getpeername")
      .method<&DatagramHandle::referenced>("hasRef")
      .method<&DatagramHandle::set_referenced>("setReferenced")
      .method<&DatagramHandle::descriptor>("descriptor")
      .method<&DatagramHandle::close>("close");
  b.hook("setOnMessage", message_hook);
  b.hook("setOnError", error_hook);
}

}  // namespace
}  // namespace eddy::js
