#include <eddy/net/listener.h>
#include <eddy/net/socket.h>

#include <netinet/in.h>
#include <netinet/tcp.h>

#include <csignal>
#include <vector>

#include "backend/backend.h"
#include "net/descriptors.h"

namespace eddy {
namespace {

using backend::Medium;
using net::get_option;
using net::set_option;

// write() has no MSG_NOSIGNAL. A handler, unlike SIG_IGN, is not passed on to the programs that we start.
void disarm_sigpipe() {
  struct sigaction action{};
  if (::sigaction(SIGPIPE, nullptr, &action) != 0 || action.sa_handler != SIG_DFL) return;
  action.sa_handler = [](int) {};
  action.sa_flags = SA_RESTART;
  ::sigaction(SIGPIPE, &action, nullptr);
}

Result<Medium> prepare_to_adopt(int fd) {
  const Result<int> type = get_option(fd, SOL_SOCKET, SO_TYPE);
  if (!type) {
    if (!type.error().is(ENOTSOCK)) return type.error();
    EDDY_TRY(net::make_non_blocking(fd));
    disarm_sigpipe();
    return Medium::pipe;
  }
  if (*type != SOCK_STREAM) return Error::system(EINVAL, "adopt");
  const Result<int> protocol = get_option(fd, SOL_SOCKET, SO_PROTOCOL);
  return protocol && *protocol == IPPROTO_TCP ? Medium::tcp : Medium::socket;
}

bool is_ipv6(int fd) {
  const Result<int> domain = get_option(fd, SOL_SOCKET, SO_DOMAIN);
  return domain && *domain == AF_INET6;
}

}  // namespace

Socket::Socket(Loop& loop, Fd fd, Medium medium, std::optional<bool> no_delay)
    : Handle(loop), no_delay_(no_delay), channel_(&loop.io().open(std::move(fd), medium, *this)) {}

Socket::~Socket() {
  if (channel_) close();
}

Fd Socket::close() {
  channel_->send_now();
  return std::exchange(channel_, nullptr)->close();
}

Result<std::unique_ptr<Socket>> Socket::connect(Loop& loop, const Address& peer, Connected connected,
                                                const ConnectOptions& options) {
  Result<Fd> fd = options.local ? bind_socket(*options.local) : net::open_socket(peer.family(), SOCK_STREAM);
  EDDY_TRY(fd);
  const Medium medium = peer.family() == Family::local ? Medium::socket : Medium::tcp;
  std::unique_ptr<Socket> socket(new Socket(loop, std::move(*fd), medium, false));
  if (medium == Medium::tcp) EDDY_TRY(socket->set_no_delay(options.no_delay));
  EDDY_TRY(socket->channel_->connect(peer.native(), peer.native_size()));
  if (connected) socket->connected_ = std::make_unique<Connected>(std::move(connected));
  return socket;
}

Result<void> Socket::connect(const Address& peer, Connected connected) {
  EDDY_TRY(net::make_non_blocking(fd()));
  EDDY_TRY(channel_->connect(peer.native(), peer.native_size()));
  if (connected) connected_ = std::make_unique<Connected>(std::move(connected));
  return {};
}

Result<std::unique_ptr<Socket>> Socket::adopt(Loop& loop, Fd&& fd) {
  const Result<Medium> medium = prepare_to_adopt(fd.get());
  EDDY_TRY(medium);
  return std::unique_ptr<Socket>(new Socket(loop, std::move(fd), *medium, std::nullopt));
}

Socket::Detached Socket::detach(std::unique_ptr<Socket> socket) {
  socket->stop_receiving();
  Buffer unread = socket->channel_->take_unread();
  return {socket->close(), std::move(unread)};
}

void Socket::set_handler(StreamHandler* handler) noexcept {
  handler_ = handler;
  update_receiving();
  if (channel_->send_error() && !write_failed_) channel_->report_soon();
}

void Socket::resume() {
  resumed_ = true;
  update_receiving();
}

void Socket::pause() noexcept {
  resumed_ = false;
  update_receiving();
}

void Socket::stop_receiving() {
  pause();
  channel_->withdraw();
}

void Socket::update_receiving() noexcept {
  set_active(resumed_ && handler_ && !read_ended_);
  channel_->set_receiving(active());
}

void Socket::write(std::string_view data) {
  channel_->output().append(data);
  queued();
}

void Socket::write(Bytes data) {
  channel_->output().append(std::move(data));
  queued();
}

void Socket::write_through(std::span<const Bytes> parts) {
  if (parts.empty()) return;
  std::vector<iovec> vectors;
  vectors.reserve(parts.size());
  for (const Bytes& part : parts) vectors.push_back({const_cast<char*>(part.data()), part.size()});
  flush();
  std::size_t sent = channel_->try_send(vectors);
  for (const Bytes& part : parts) {
    const std::size_t skipped = std::min(sent, part.size());
    channel_->output().append(part.view().substr(skipped));
    sent -= skipped;
  }
  queued();
}

std::span<char> Socket::prepare(std::size_t size) { return channel_->output().prepare(size); }

void Socket::commit(std::size_t size) {
  channel_->output().commit(size);
  queued();
}

void Socket::queued() noexcept {
  channel_->send_soon();
  if (writable_ && queued_bytes() > marks_.high_bytes) {
    writable_ = false;
    await_progress();
  }
}

Result<std::size_t> Socket::try_write(std::span<const iovec> parts) {
  flush();
  const std::size_t sent = parts.empty() ? 0 : channel_->try_send(parts);
  if (const int error = channel_->send_error()) {
    write_failed_ = true;
    return Error::system(error, "write");
  }
  return sent;
}

void Socket::flush() { channel_->send_now(); }

void Socket::notify_when_flushed() {
  flush_awaited_ = true;
  await_progress();
}

void Socket::end() {
  if (ending_ != Ending::no) return;
  ending_ = Ending::requested;
  channel_->seal();
  await_progress();
}

void Socket::await_progress() noexcept {
  channel_->set_reporting_progress(true);
  if (queued_bytes() == 0) channel_->report_soon();
}

std::size_t Socket::queued_bytes() const noexcept { return channel_->output().size(); }
std::uint64_t Socket::bytes_written() const noexcept { return channel_->bytes_sent() + queued_bytes(); }

void Socket::on_connected(int error) {
  Result<void> result;
  if (error) {
    result = Error::system(error, "connect");
    write_failed_ = read_ended_ = true;
    update_receiving();
  } else if (flush_awaited_ || ending_ == Ending::requested) {
    await_progress();
  }
  if (const std::unique_ptr<Connected> connected = std::move(connected_)) {
    (*connected)(result);
  } else if (error && handler_) {
    handler_->on_error(result.error());
  }
}

void Socket::on_received(std::string_view data) {
  bytes_read_ += data.size();
  handler_->on_data(data);
}

void Socket::on_receive_ended(int error) {
  read_ended_ = true;
  update_receiving();
  if (error) {
    handler_->on_error(Error::system(error, "read"));
  } else {
    handler_->on_end();
  }
}

void Socket::on_report() {
  const Sentinel sentinel(*this);
  // Each handler may write, and so fill the queue again or empty it by failing.
  const auto drained_to = [&](std::size_t size) {
    return sentinel.alive() && !channel_->connecting() && !channel_->send_error() && queued_bytes() <= size;
  };
  if (!writable_ && drained_to(marks_.low_bytes)) {
    writable_ = true;
    if (handler_) handler_->on_writable();
  }
  if (drained_to(0) && std::exchange(flush_awaited_, false) && handler_) handler_->on_flushed();
  if (drained_to(0) && ending_ == Ending::requested) finish();
  if (!sentinel.alive()) return;

  channel_->set_reporting_progress(!writable_ || flush_awaited_ || ending_ == Ending::requested);
  if (channel_->send_error() && handler_ && !std::exchange(write_failed_, true))
    handler_->on_error(Error::system(channel_->send_error(), "write"));
}

void Socket::finish() {
  ending_ = Ending::done;
  const int error = channel_->shut_down();
  write_failed_ = error != 0;
  if (!handler_) return;
  if (error) {
    handler_->on_error(Error::system(error, "shutdown"));
  } else {
    handler_->on_finished();
  }
}

int Socket::fd() const noexcept { return channel_->fd(); }
Result<Address> Socket::local_address() const { return net::local_address(fd()); }
Result<Address> Socket::peer_address() const { return net::peer_address(fd()); }

Result<void> Socket::set_no_delay(bool no_delay) {
  if (no_delay_ != no_delay) EDDY_TRY(set_option(fd(), IPPROTO_TCP, TCP_NODELAY, no_delay));
  no_delay_ = no_delay;
  return {};
}

Result<void> Socket::set_keep_alive(std::optional<TcpKeepAlive> probes) {
  EDDY_TRY(set_option(fd(), SOL_SOCKET, SO_KEEPALIVE, probes.has_value()));
  if (!probes) return {};
  const std::pair<int, long> settings[] = {{TCP_KEEPIDLE, probes->idle.count()},
                                           {TCP_KEEPINTVL, probes->interval.count()},
                                           {TCP_KEEPCNT, probes->probes}};
  for (const auto& [name, value] : settings) {
    if (!std::in_range<int>(value)) return Error::system(EINVAL, "setsockopt");
    if (value != 0) EDDY_TRY(set_option(fd(), IPPROTO_TCP, name, static_cast<int>(value)));
  }
  return {};
}

Result<void> Socket::set_type_of_service(int value) {
  // An IPv6 socket whose peer is a mapped IPv4 address goes by the IPv4 option.
  if (is_ipv6(fd())) EDDY_TRY(set_option(fd(), IPPROTO_IPV6, IPV6_TCLASS, value));
  return set_option(fd(), IPPROTO_IP, IP_TOS, value);
}

Result<int> Socket::type_of_service() const {
  return is_ipv6(fd()) ? get_option(fd(), IPPROTO_IPV6, IPV6_TCLASS) : get_option(fd(), IPPROTO_IP, IP_TOS);
}

Result<void> Socket::set_send_buffer_bytes(int size) { return set_option(fd(), SOL_SOCKET, SO_SNDBUF, size); }

Result<void> Socket::set_receive_buffer_bytes(int size) {
  return set_option(fd(), SOL_SOCKET, SO_RCVBUF, size);
}

Result<void> Socket::reset_on_close() {
  return set_option<linger>(fd(), SOL_SOCKET, SO_LINGER, {.l_onoff = 1, .l_linger = 0});
}

}  // namespace eddy
