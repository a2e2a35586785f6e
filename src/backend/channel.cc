#include "backend/channel.h"

#include <unistd.h>

#include <algorithm>
#include <climits>

#include "backend/backend.h"

namespace eddy::backend {
namespace {

template <class Call>
long retrying(Call call) noexcept {
  for (;;) {
    if (const long result = call(); result >= 0) return result;
    if (errno != EINTR) return -errno;
  }
}

// The kernel may lack memory for a moment, and a send that a ring was interrupted in has sent nothing.
bool is_worth_retrying(long send_result) noexcept {
  return send_result == -EAGAIN || send_result == -ENOBUFS || send_result == -EINTR;
}

}  // namespace

Channel::Channel(Backend& backend, Fd fd, Medium medium, ChannelClient& client) noexcept
    : held_(backend.blocks()),
      backend_(backend),
      client_(&client),
      output_(backend.blocks()),
      fd_(std::move(fd)),
      medium_(medium) {}

Result<void> Channel::connect(const sockaddr* address, socklen_t size) {
  // An attempt that is interrupted carries on too.
  if (::connect(fd(), address, size) != 0 && errno != EINPROGRESS && errno != EINTR)
    return Error::last("connect");
  connecting_ = true;
  set_blocked(true);
  return {};
}

void Channel::finish_connect(int error) {
  connecting_ = false;
  receive_ended_ = error != 0;
  send_error_ = error;
  set_blocked(false);
  send_soon();
  client_->on_connected(error);
}

void Channel::set_receiving(bool receiving) {
  if (std::exchange(receiving_, receiving) != receiving) update();
}

long Channel::read_some(std::span<char> room) noexcept {
  return retrying([&] {
    return medium_ == Medium::pipe ? ::read(fd(), room.data(), room.size())
                                   : ::recv(fd(), room.data(), room.size(), MSG_DONTWAIT);
  });
}

Buffer Channel::take_unread() {
  Buffer unread;
  unread.commit(held_.take(unread.prepare(held_.size())).size());
  return unread;
}

void Channel::deliver_held() {
  if (!holding()) return;
  while (receiving() && !held_.empty()) deliver(held_.take(backend_.read_buffer()));
  if (!receiving()) return;
  if (held_end_) return end_receiving(*std::exchange(held_end_, std::nullopt));
  update();
}

void Channel::end_receiving(int error) {
  receive_ended_ = true;
  update();
  client_->on_receive_ended(error);
}

long Channel::write_some(std::span<const iovec> parts, int flags) noexcept {
  flags |= MSG_DONTWAIT | MSG_NOSIGNAL;
  return retrying([&] {
    if (medium_ == Medium::pipe) return ::writev(fd(), parts.data(), static_cast<int>(parts.size()));
    if (parts.size() == 1) return ::send(fd(), parts[0].iov_base, parts[0].iov_len, flags);
    const msghdr message{.msg_iov = const_cast<iovec*>(parts.data()), .msg_iovlen = parts.size()};
    return ::sendmsg(fd(), &message, flags);
  });
}

void Channel::send_soon() noexcept {
  if (send_error_) output_.clear();
  if (!blocked_ && !output_.empty()) backend_.add_to_batch(*this);
}

void Channel::send_now() {
  Link<Unsent>::unlink();
  if (send_error_) output_.clear();
  while (!connecting_ && !output_.empty()) {
    iovec storage[256];
    const std::span<iovec> parts = output_.gather(storage);
    std::size_t offered = 0;
    for (const iovec& part : parts) offered += part.iov_len;
    const bool last = sealed_ && medium_ == Medium::tcp && offered == output_.size();
    finish_send(write_some(parts, last ? MSG_MORE : 0), offered);
    if (blocked_) break;
    if (last && !send_error_) shut_down();
  }
}

int Channel::shut_down() noexcept {
  if (shutdown_error_ < 0)
    shutdown_error_ = medium_ == Medium::pipe || ::shutdown(fd(), SHUT_WR) == 0 ? 0 : errno;
  return shutdown_error_;
}

std::size_t Channel::try_send(std::span<const iovec> parts) {
  if (connecting_ || send_error_ || !output_.empty()) return 0;
  const long result = write_some(parts.first(std::min<std::size_t>(parts.size(), IOV_MAX)));
  if (result < 0 && !is_worth_retrying(result)) finish_send(result, 0);
  const std::size_t sent = std::max(result, 0L);
  bytes_sent_ += sent;
  return sent;
}

void Channel::finish_send(long result, std::size_t offered) {
  if (is_worth_retrying(result)) return set_blocked(true);
  if (result < 0) {
    send_error_ = static_cast<int>(-result);
    output_.clear();
  } else {
    bytes_sent_ += result;
    output_.consume(result);
  }
  if (send_error_ || reporting_progress_) report_soon();
  // A short write shows that the kernel's buffer is full, without a second call to hear EAGAIN.
  set_blocked(!send_error_ && static_cast<std::size_t>(result) < offered);
}

void Channel::set_blocked(bool blocked) {
  if (std::exchange(blocked_, blocked) == blocked) return;
  backend_.blocked_channels_ += blocked ? 1 : -1;
  update();
}

void Channel::handle_writable() {
  if (!blocked_) return;
  if (!connecting_) return send_now();
  int error = 0;
  socklen_t size = sizeof error;
  if (::getsockopt(fd(), SOL_SOCKET, SO_ERROR, &error, &size) != 0) error = errno;
  finish_connect(error);
}

void Channel::fail(int error) {
  watch_error_ = error;
  report_soon();
}

void Channel::report_soon() noexcept { backend_.unreported_.push_back(*this); }

void Channel::report() {
  const Pin pin(*this);
  if (const int error = std::exchange(watch_error_, 0)) {
    if (connecting_) return finish_connect(error);
    if (blocked_) finish_send(-error, 0);
    if (receiving()) end_receiving(error);
  }
  if (open()) deliver_held();
  if (open()) client_->on_report();
}

Fd Channel::close() {
  if (std::exchange(blocked_, false)) --backend_.blocked_channels_;
  client_ = nullptr;
  receiving_ = false;
  output_.clear();
  held_.clear();
  retire();
  Link<Unsent>::unlink();
  Link<Unreported>::unlink();
  Fd fd = std::move(fd_);
  unpin();
  return fd;
}

void Channel::unpin() noexcept {
  if (--pins_ == 0) delete this;
}

}  // namespace eddy::backend
