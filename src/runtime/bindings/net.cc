// Sockets and listeners. A number that is returned is a negative errno on failure. An address is a host and a
// port, or a path and no port.
#include <eddy/net/listener.h>

#include <arpa/inet.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include "net/descriptors.h"
#include "runtime/bindings/sockets.h"
#include "runtime/bindings/stream.h"
#include "runtime/host/open_files.h"
#include "runtime/host/thread.h"
#include "runtime/loops/balancer.h"

namespace eddy::js {
namespace {

using Port = std::optional<std::uint16_t>;

class SocketHandle;

Hook<void(int)> connect_hook;
Hook<void(int, std::optional<std::unique_ptr<SocketHandle>>)> accept_hook;

class SocketHandle final : public StreamHandle {
 public:
  explicit SocketHandle(Realm& realm, std::unique_ptr<Socket> socket = nullptr,
                        std::shared_ptr<const void> weight = nullptr)
      : StreamHandle(realm), weight_(std::move(weight)) {
    if (socket) attach(std::move(socket));
  }

  double open(int fd) {
    return take(with_descriptor(realm(), fd, [&](Fd&& lent) -> Result<std::unique_ptr<Socket>> {
      if (is_open() || closed()) return Error::system(EBUSY, "open");
      return Socket::adopt(realm().loop(), std::move(lent));
    }));
  }

  double bind(const std::string& host, Port port, bool ipv6_only, bool reuse_port) {
    if (is_open() || closed()) return -EINVAL;
    const Result<Address> address = parse_address(host, port);
    if (!address) return status(address.error());
    Result<Fd> fd = bind_socket(*address, {.ipv6_only = ipv6_only, .reuse_port = reuse_port});
    return fd ? take(Socket::adopt(realm().loop(), std::move(*fd))) : status(fd.error());
  }

  /// The connect hook follows, unless this fails.
  double connect(const std::string& host, Port port) {
    if (closed()) return -EBADF;
    const Result<Address> peer = parse_address(host, port);
    if (!peer) return status(peer.error());
    note_activity();
    Socket::Connected connected = [this](Result<void> result) {
      note_activity();
      emit(connect_hook, static_cast<int>(status(result)));
    };
    if (is_open()) return status(socket()->connect(*peer, std::move(connected)));
    return take(Socket::connect(realm().loop(), *peer, std::move(connected), {.no_delay = false}));
  }

  /// A Unix socket connects or fails at once, but Node reports both from the loop.
  void connect_to_path(const std::string& path) {
    const int error = static_cast<int>(connect(path, std::nullopt));
    if (error == 0) return;
    realm().loop().defer([self = Ref(*this), error] {
      if (!self->closed()) self->emit(connect_hook, error);
    });
  }

  /// Drops the socket, so that the handle can try another address.
  void abandon() { detach(); }

  /// Closes the handle but not its connection, which is the caller's from now on.
  Socket::Detached surrender() {
    Socket::Detached detached = is_open() ? disown(detach()) : Socket::Detached();
    close(std::nullopt);
    weight_.reset();
    return detached;
  }

  /// The same for lib/: the descriptor, or -1, and the bytes that were received but not reported.
  std::pair<int, Buffer> surrender_descriptor() {
    Socket::Detached detached = surrender();
    return {OpenFiles::of(realm()).hand_out(std::move(detached.fd)), std::move(detached.unread)};
  }

  void stop_receiving() {
    read_stop();
    if (is_open()) socket()->stop_receiving();
  }

  int descriptor() const { return is_open() ? socket()->fd() : -EBADF; }

  int local_address(v8::Local<v8::Object> out) {
    return is_open() ? describe_address(realm(), socket()->local_address(), out) : -EBADF;
  }
  int peer_address(v8::Local<v8::Object> out) {
    return is_open() ? describe_address(realm(), socket()->peer_address(), out) : -EBADF;
  }

  double set_no_delay(bool enable) { return apply(&Socket::set_no_delay, enable); }
  double set_type_of_service(int value) { return apply(&Socket::set_type_of_service, value); }
  double type_of_service() { return apply(&Socket::type_of_service); }
  double reset_on_close() { return apply(&Socket::reset_on_close); }

  double set_keep_alive(bool enable, std::optional<int> idle_s, std::optional<int> interval_s,
                        std::optional<int> probes) {
    // Node's defaults, which apply only along with a delay.
    const bool tuned = idle_s > 0;
    const TcpKeepAlive settings{std::chrono::seconds(idle_s.value_or(0)),
                                std::chrono::seconds(interval_s.value_or(tuned ? 1 : 0)),
                                probes.value_or(tuned ? 10 : 0)};
    return apply(&Socket::set_keep_alive, enable ? std::optional(settings) : std::nullopt);
  }

 private:
  static Socket::Detached disown(std::unique_ptr<Stream> stream) {
    return Socket::detach(std::unique_ptr<Socket>(static_cast<Socket*>(stream.release())));
  }

  Socket* socket() const noexcept { return static_cast<Socket*>(stream()); }

  double take(Result<std::unique_ptr<Socket>> socket) {
    if (!socket) return status(socket.error());
    attach(std::move(*socket));
    return 0;
  }

  template <class Method, class... Args>
  double apply(Method method, Args... args) {
    return is_open() ? status((socket()->*method)(args...)) : -EBADF;
  }

  Result<std::size_t> send_directly(std::string_view data) override {
    const iovec part{const_cast<char*>(data.data()), data.size()};
    return socket()->try_write({&part, data.empty() ? 0U : 1U});
  }

  void apply_referenced() override { socket()->set_referenced(referenced()); }

  // The standard descriptors stay open, or the next file to be opened would take their place.
  void dispose(std::unique_ptr<Stream> stream) override {
    weight_.reset();
    if (static_cast<Socket&>(*stream).fd() <= STDERR_FILENO)
      std::ignore = disown(std::move(stream)).fd.release();
  }

  std::shared_ptr<const void> weight_;  // See Seat::Accepted.
};

class ListenerHandle final : public Wrapper {
 public:
  using Wrapper::Wrapper;

  /// Under --loops, the listen that follows is one of many on the same socket.
  void share_among_loops() { shared_ = realm().thread().role() == Thread::Role::loop; }

  int listen(const std::string& host, Port port, ListenOptions options) {
    const Result<Address> address = parse_address(host, port);
    if (address && shared_) return take_seat(*address, options);
    return take(address ? Listener::listen(realm().loop(), *address, accepter(), options) : address.error());
  }

  int listen_on_descriptor(int fd, ListenOptions options) {
    if (shared_) return take_seat(fd, options);
    return take(with_descriptor(realm(), fd, [&](Fd&& lent) {
      return Listener::adopt(realm().loop(), std::move(lent), accepter(), options);
    }));
  }

  /// Leaves `fd` open, so that the program can close its server and listen again.
  int listen_on_copy(int fd, ListenOptions options) {
    if (shared_) return take_seat(fd, options);
    Fd copy = Fd::copy_of(fd);
    return copy ? take(Listener::adopt(realm().loop(), std::move(copy), accepter(), options)) : -errno;
  }

  int listen_on_socket(SocketHandle& bound, ListenOptions options) {
    return take(Listener::adopt(realm().loop(), bound.surrender().fd, accepter(), options));
  }

  void close() {
    listener_.reset();
    seat_.reset();
    set_held(false);
    realm().loop().defer_close([] {});  // In Node, closing takes one more turn.
  }

  /// Leaves the connections to the other processes or loops that have this socket.
  void pause() {
    if (listener_) listener_->pause();
    if (seat_) seat_->withdraw();
  }

  /// What the first loop to listen on this socket has offered.
  std::string agree_on(std::string offer) { return seat_ ? seat_->agree_on(std::move(offer)) : offer; }

  void ref() { set_referenced(true); }
  void unref() { set_referenced(false); }
  bool referenced() const { return listener_ ? listener_->referenced() : seat_ && seat_->referenced(); }
  int descriptor() const { return listener_ ? listener_->fd() : seat_ ? seat_->fd() : -EBADF; }

  int local_address(v8::Local<v8::Object> out) {
    if (!listener_ && !seat_) return -EBADF;
    return describe_address(realm(), listener_ ? listener_->address() : seat_->address(), out);
  }

 private:
  void set_referenced(bool referenced) {
    if (listener_) listener_->set_referenced(referenced);
    if (seat_) seat_->set_referenced(referenced);
  }

  int take_seat(const Seat::Target& target, const ListenOptions& options) {
    auto seat = Seat::take(realm(), target, options, [this](auto socket, auto weight) {
      emit(accept_hook, 0, std::make_unique<SocketHandle>(realm(), std::move(socket), std::move(weight)));
    });
    if (!seat) return status(seat.error());
    seat_ = *std::move(seat);
    set_held(true);
    return 0;
  }

  int take(Result<std::unique_ptr<Listener>> listener) {
    if (!listener) return status(listener.error());
    listener_ = std::move(*listener);
    set_held(true);
    return 0;
  }

  Listener::Accepted accepter() {
    return [this](Result<std::unique_ptr<Socket>> socket) {
      if (socket) {
        emit(accept_hook, 0, std::make_unique<SocketHandle>(realm(), std::move(*socket)));
      } else if (!socket.error().is(EMFILE) && !socket.error().is(ENFILE)) {
        // Those two pass, and the listener tries again. An 'error' event would end most servers.
        emit(accept_hook, status(socket.error()), std::nullopt);
      }
    };
  }

  std::unique_ptr<Listener> listener_;
  std::unique_ptr<Seat> seat_;  // In the listener's place.
  bool shared_ = false;
};

std::unique_ptr<SocketHandle> create_socket(Realm& realm) { return std::make_unique<SocketHandle>(realm); }
std::unique_ptr<ListenerHandle> create_listener(Realm& realm) {
  return std::make_unique<ListenerHandle>(realm);
}

/// What Node calls the thing that `fd` refers to.
const char* descriptor_kind(int fd) {
  struct stat status;
  if (::fstat(fd, &status) != 0) return "UNKNOWN";
  if (S_ISFIFO(status.st_mode)) return "PIPE";
  if (!S_ISSOCK(status.st_mode)) return ::isatty(fd) ? "TTY" : S_ISDIR(status.st_mode) ? "UNKNOWN" : "FILE";
  const Result<int> type = net::get_option(fd, SOL_SOCKET, SO_TYPE);
  const Result<Address> address = net::local_address(fd);
  if (!type || !address || address->family() == Family::none) return "UNKNOWN";
  if (address->family() == Family::local) return *type == SOCK_STREAM ? "PIPE" : "UNKNOWN";
  return *type == SOCK_STREAM ? "TCP" : "UDP";
}

/// The host and port, or the path and zero, if `fd` is a listening socket.
std::optional<std::pair<std::string, int>> listening_place(int fd) {
  const Result<int> listens = net::get_option(fd, SOL_SOCKET, SO_ACCEPTCONN);
  const Result<Address> address = net::local_address(fd);
  if (!listens || *listens == 0 || !address) return std::nullopt;
  return std::pair(address->host(), address->port());
}

/// Lets every user connect to the Unix socket at `path`, as far as the permission `bits` allow.
int add_permissions(const std::string& path, unsigned bits) {
  struct stat status;
  return ::stat(path.c_str(), &status) == 0 && ::chmod(path.c_str(), status.st_mode | bits) == 0 ? 0 : -errno;
}

/// 4, 6, or 0 if `text` is not an IP address.
/// Fails unless `text` is an IP address of that family.
Result<Address> ip_of_family(const Data& text, bool ipv6) {
  Result<Address> address = Address::ip(text.view());
  if (address && (address->family() == Family::ipv6) != ipv6) return Error::system(EINVAL, "parse address");
  return address;
}

bool is_ipv6(const Data& text) {
  char digits[INET6_ADDRSTRLEN] = {};
  in6_addr parsed;
  return text.view().copy(digits, sizeof digits - 1) == text.size() && std::strlen(digits) == text.size() &&
         ::inet_pton(AF_INET6, digits, &parsed) == 1;
}

std::optional<std::string> usual_spelling(const Data& text, bool ipv6) {
  const Result<Address> address = ip_of_family(text, ipv6);
  return address ? std::optional(address->host()) : std::nullopt;
}

/// As a number if that is exact, and otherwise as a bigint. An IPv4 address counts as the IPv6 address that
/// maps it.
std::optional<Value> ip_number(Realm& realm, const Data& text, bool ipv6) {
  const Result<Address> address = ip_of_family(text, ipv6);
  if (!address) return std::nullopt;
  std::uint64_t words[2] = {ipv6 ? 0U : 0xffffU, 0};  // The low one first.
  for (const unsigned char octet : address->octets()) {
    words[1] = words[1] << 8 | words[0] >> 56;
    words[0] = words[0] << 8 | octet;
  }
  if (words[1] == 0 && words[0] >> 53 == 0) return to_js(realm, words[0]);
  return v8::BigInt::NewFromWords(realm.context(), 0, 2, words).FromMaybe(v8::Local<v8::BigInt>());
}

}  // namespace

EDDY_FIELDS(ListenOptions, field("backlog", &T::backlog), field("ipv6Only", &T::ipv6_only),
            field("reusePort", &T::reuse_port), field("noDelay", &T::no_delay));

namespace {

EDDY_BINDING(net, b) {
  b.function<&create_socket>("createSocket");
  b.type<SocketHandle>("SocketHandle")
      .extends<StreamHandle>()
      .method<&SocketHandle::open>("open")
      .method<&SocketHandle::bind>("bind")
      .method<&SocketHandle::connect>("connect")
      .method<&SocketHandle::connect_to_path>("connectToPath")
      .method<&SocketHandle::surrender_descriptor>("surrender")
      .method<&SocketHandle::abandon>("abandon")
      .method<&SocketHandle::stop_receiving>("stopReceiving")
      .method<&SocketHandle::descriptor>("descriptor")
      .method<&SocketHandle::local_address>("getsockname")
      .method<&SocketHandle::peer_address>("getpeername")
      .method<&SocketHandle::set_no_delay>("setNoDelay")
      .method<&SocketHandle::set_keep_alive>("setKeepAlive")
      .method<&SocketHandle::set_type_of_service>("setTypeOfService")
      .method<&SocketHandle::type_of_service>("getTypeOfService")
      .method<&SocketHandle::reset_on_close>("resetOnClose");
  b.hook("setOnConnected", connect_hook);

  b.function<&create_listener>("createListener");
  b.type<ListenerHandle>("ListenerHandle")
      .method<&ListenerHandle::share_among_loops>("shareAmongLoops")
      .method<&ListenerHandle::listen>("listen")
      .method<&ListenerHandle::listen_on_descriptor>("listenOnDescriptor")
      .method<&ListenerHandle::listen_on_copy>("listenOnCopy")
      .method<&ListenerHandle::agree_on>("agreeOn")
      .method<&ListenerHandle::listen_on_socket>("listenOnSocket")
      .method<&ListenerHandle::close>("close")
      .method<&ListenerHandle::pause>("pause")
      .method<&ListenerHandle::ref>("ref")
      .method<&ListenerHandle::unref>("unref")
      .method<&ListenerHandle::referenced>("hasRef")
      .method<&ListenerHandle::descriptor>("descriptor")
      .method<&ListenerHandle::local_address>("getsockname");
  b.hook("setOnAccepted", accept_hook);

  b.function<&descriptor_kind>("descriptorKind");
  b.function<&listening_place>("listeningPlace");
  b.function<&add_permissions>("addPermissions");
  b.function<&is_ipv6>("isIpv6");
  b.function<&usual_spelling>("usualSpelling");
  b.function<&ip_number>("ipNumber");
}

}  // namespace
}  // namespace eddy::js
