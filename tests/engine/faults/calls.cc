// What the engine's system calls reach in this program. Each fails only as its manual page says that it can.
// tests/CMakeLists.txt finds the names here, and passes them to the linker's --wrap.

#include <fcntl.h>
#include <liburing.h>
#include <poll.h>
#include <pthread.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/uio.h>

#include <map>
#include <vector>

#include "kernel.h"

#define WRAP(Type, name, ...)                 \
  extern "C" Type __real_##name(__VA_ARGS__); \
  extern "C" Type __wrap_##name(__VA_ARGS__)

namespace {

using eddy::test::FaultyKernel;
using Errors = std::initializer_list<int>;

int fault(const char* call, Errors passing, Errors lasting = {}) {
  return FaultyKernel::current() ? FaultyKernel::current()->fault(call, passing, lasting) : 0;
}

bool fails(const char* call, Errors passing, Errors lasting = {}) {
  const int error = fault(call, passing, lasting);
  if (error) errno = error;
  return error != 0;
}

std::size_t shorten(const char* call, std::size_t size) {
  return FaultyKernel::current() ? FaultyKernel::current()->shorten(call, size) : size;
}

struct Shortened {
  Shortened(const char* call, const iovec* whole, std::size_t count) {
    std::size_t left = 0;
    for (std::size_t i = 0; i < count; ++i) left += whole[i].iov_len;
    for (left = shorten(call, left); left > 0; left -= parts.back().iov_len, ++whole)
      parts.push_back({whole->iov_base, std::min(whole->iov_len, left)});
  }
  [[nodiscard]] int count() const { return static_cast<int>(parts.size()); }
  [[nodiscard]] msghdr within(msghdr message) {
    message.msg_iov = parts.data();
    message.msg_iovlen = parts.size();
    return message;
  }

  std::vector<iovec> parts;
};

// A regular file never says EAGAIN.
bool stream_blocks(const char* call, int fd) {
  return (::fcntl(fd, F_GETFL) & O_NONBLOCK) && fails(call, {EAGAIN});
}

/// The error that an operation is to complete with in place of running, or zero. It may be cut short instead.
int tamper_with(io_uring_sqe& entry) {
  switch (entry.opcode) {
    case IORING_OP_SEND:
      entry.len = shorten("ring send", entry.len);
      return fault("ring send", {EAGAIN, EINTR, ENOBUFS}, {EPIPE, ECONNRESET});
    case IORING_OP_RECV:
      // The kernel may end a multishot operation after any shot.
      if (const std::size_t size = shorten("ring recv", 4096); size < 4096) {
        entry.ioprio &= ~IORING_RECV_MULTISHOT;
        entry.len = size;
      }
      return fault("ring recv", {ENOBUFS, EAGAIN, EINTR, ECANCELED}, {ECONNRESET, ENOMEM});
    case IORING_OP_POLL_ADD:
      if (shorten("ring poll", 2) < 2) entry.len &= ~IORING_POLL_ADD_MULTI;
      return fault("ring poll", {ECANCELED}, {ENOMEM});
    case IORING_OP_ASYNC_CANCEL:
      // One without a token is for a single poll, which it can miss only if that is over.
      return entry.user_data ? fault("ring cancel", {ENOENT, EALREADY}) : 0;
    default:
      return 0;
  }
}

thread_local std::multimap<std::uint64_t, int> errors_by_token;

/// An operation that is to fail goes to the kernel as a no-op, whose completion is then given the error.
template <class Enter>
int enter_ring(io_uring& ring, Enter enter) {
  if (const int error = fault("io_uring_enter", {EINTR, EAGAIN, EBUSY, ENOMEM})) return -error;
  for (unsigned at = ring.sq.sqe_head; at != ring.sq.sqe_tail; ++at) {
    io_uring_sqe& entry = ring.sq.sqes[at & *ring.sq.kring_mask];
    if (const int error = tamper_with(entry)) {
      errors_by_token.emplace(entry.user_data, error);
      entry = {.opcode = IORING_OP_NOP, .fd = -1, .user_data = entry.user_data};
    }
  }
  const int result = enter();
  unsigned head = 0;
  io_uring_cqe* completion = nullptr;
  io_uring_for_each_cqe(&ring, head, completion) {
    if (const auto found = errors_by_token.find(completion->user_data); found != errors_by_token.end())
      completion->res = -errors_by_token.extract(found).mapped();
  }
  return result;
}

}  // namespace

// std::chrono::steady_clock::now()
WRAP(std::int64_t, _ZNSt6chrono3_V212steady_clock3nowEv, void) {
  if (!FaultyKernel::current()) return __real__ZNSt6chrono3_V212steady_clock3nowEv();
  return FaultyKernel::current()->read_clock().time_since_epoch().count();
}

// Waiting.

WRAP(int, io_uring_submit_and_get_events, io_uring* ring) {
  return enter_ring(*ring, [&] { return __real_io_uring_submit_and_get_events(ring); });
}

WRAP(int, io_uring_submit_and_wait, io_uring* ring, unsigned count) {
  return enter_ring(*ring, [&] { return __real_io_uring_submit_and_wait(ring, count); });
}

WRAP(int, io_uring_submit_and_wait_timeout, io_uring* ring, io_uring_cqe** first, unsigned count,
     __kernel_timespec* time, sigset_t* mask) {
  return enter_ring(*ring,
                    [&] { return __real_io_uring_submit_and_wait_timeout(ring, first, count, time, mask); });
}

WRAP(int, epoll_wait, int epoll, epoll_event* events, int most, int timeout_ms) {
  if (fails("epoll_wait", {EINTR})) return -1;
  return __real_epoll_wait(epoll, events, shorten("epoll_wait", 4) < 4 ? 1 : most, timeout_ms);
}

WRAP(int, ppoll, pollfd* set, nfds_t count, const timespec* time, const sigset_t* mask) {
  return fails("ppoll", {EINTR, ENOMEM}) ? -1 : __real_ppoll(set, count, time, mask);
}

WRAP(int, pselect, int count, fd_set* read, fd_set* write, fd_set* other, const timespec* time,
     const sigset_t* mask) {
  return fails("pselect", {EINTR, ENOMEM}) ? -1 : __real_pselect(count, read, write, other, time, mask);
}

WRAP(int, epoll_ctl, int epoll, int operation, int fd, epoll_event* event) {
  if (operation == EPOLL_CTL_ADD && fails("epoll_ctl", {}, {ENOSPC, ENOMEM})) return -1;
  return __real_epoll_ctl(epoll, operation, fd, event);
}

// Getting descriptors and threads.

WRAP(int, io_uring_queue_init_params, unsigned entries, io_uring* ring, io_uring_params* parameters) {
  errors_by_token.clear();
  const int error = fault("io_uring_setup", {}, {EMFILE, ENOMEM, EPERM});
  return error ? -error : __real_io_uring_queue_init_params(entries, ring, parameters);
}

WRAP(int, io_uring_register_buf_ring, io_uring* ring, io_uring_buf_reg* buffers, unsigned flags) {
  const int error = fault("io_uring_register", {}, {ENOMEM});
  return error ? -error : __real_io_uring_register_buf_ring(ring, buffers, flags);
}

WRAP(int, epoll_create1, int flags) {
  return fails("epoll_create1", {}, {EMFILE}) ? -1 : __real_epoll_create1(flags);
}

WRAP(int, eventfd, unsigned count, int flags) {
  return fails("eventfd", {}, {EMFILE}) ? -1 : __real_eventfd(count, flags);
}

WRAP(int, socket, int domain, int type, int protocol) {
  return fails("socket", {}, {EMFILE, ENOBUFS}) ? -1 : __real_socket(domain, type, protocol);
}

WRAP(int, accept4, int fd, sockaddr* address, socklen_t* size, int flags) {
  if (fails("accept", {EINTR, EAGAIN, ECONNABORTED, EMFILE, ENFILE, ENOBUFS})) return -1;
  return __real_accept4(fd, address, size, flags);
}

// An interrupted attempt carries on by itself.
WRAP(int, connect, int fd, const sockaddr* address, socklen_t size) {
  if (fails("connect", {}, {EADDRNOTAVAIL})) return -1;
  const int result = __real_connect(fd, address, size);
  return result < 0 && errno == EINPROGRESS && fails("connect", {EINTR}) ? -1 : result;
}

WRAP(int, open, const char* path, int flags, mode_t mode) {
  return fails("open", {EINTR}, {EMFILE}) ? -1 : __real_open(path, flags, mode);
}

WRAP(int, pthread_create, pthread_t* thread, const pthread_attr_t* attributes, void* (*body)(void*),
     void* argument) {
  const int error = fault("pthread_create", {EAGAIN});
  return error ? error : __real_pthread_create(thread, attributes, body, argument);
}

// Sockets.

WRAP(ssize_t, recv, int fd, void* room, size_t size, int flags) {
  if (fails("recv", {EINTR, EAGAIN}, {ECONNRESET})) return -1;
  return __real_recv(fd, room, shorten("recv", size), flags);
}

WRAP(ssize_t, send, int fd, const void* data, size_t size, int flags) {
  if (fails("send", {EINTR, EAGAIN, ENOBUFS}, {EPIPE, ECONNRESET})) return -1;
  return __real_send(fd, data, shorten("send", size), flags);
}

WRAP(ssize_t, recvmsg, int fd, msghdr* message, int flags) {
  if (fails("recvmsg", {EINTR, EAGAIN}, {ECONNRESET})) return -1;
  message->msg_iov->iov_len = shorten("recvmsg", message->msg_iov->iov_len);
  return __real_recvmsg(fd, message, flags);
}

WRAP(ssize_t, sendmsg, int fd, const msghdr* message, int flags) {
  if (fails("sendmsg", {EINTR, EAGAIN, ENOBUFS}, {EPIPE, ECONNRESET})) return -1;
  Shortened data("sendmsg", message->msg_iov, message->msg_iovlen);
  const msghdr shorter = data.within(*message);
  return __real_sendmsg(fd, &shorter, flags);
}

WRAP(int, recvmmsg, int fd, mmsghdr* messages, unsigned count, int flags, timespec* time) {
  if (fails("recvmmsg", {EINTR, EAGAIN}, {ENOMEM})) return -1;
  return __real_recvmmsg(fd, messages, shorten("recvmmsg", count), flags, time);
}

WRAP(int, sendmmsg, int fd, mmsghdr* messages, unsigned count, int flags) {
  if (fails("sendmmsg", {EINTR, EAGAIN}, {ENOBUFS})) return -1;
  return __real_sendmmsg(fd, messages, shorten("sendmmsg", count), flags);
}

// Pipes and files.

WRAP(ssize_t, read, int fd, void* room, size_t size) {
  return fails("read", {EINTR}, {EIO}) || stream_blocks("read", fd)
             ? -1
             : __real_read(fd, room, shorten("read", size));
}

WRAP(ssize_t, readv, int fd, const iovec* parts, int count) {
  const Shortened room("readv", parts, count);
  return fails("readv", {EINTR}, {EIO}) ? -1 : __real_readv(fd, room.parts.data(), room.count());
}

WRAP(ssize_t, write, int fd, const void* data, size_t size) {
  return fails("write", {EINTR}, {ENOSPC}) ? -1 : __real_write(fd, data, shorten("write", size));
}

WRAP(ssize_t, writev, int fd, const iovec* parts, int count) {
  if (fails("writev", {EINTR}, {ENOSPC}) || stream_blocks("writev", fd)) return -1;
  const Shortened data("writev", parts, count);
  return __real_writev(fd, data.parts.data(), data.count());
}

WRAP(ssize_t, pwritev, int fd, const iovec* parts, int count, off_t offset) {
  const Shortened data("pwritev", parts, count);
  return fails("pwritev", {EINTR}, {ENOSPC}) ? -1
                                             : __real_pwritev(fd, data.parts.data(), data.count(), offset);
}

WRAP(ssize_t, copy_file_range, int from, off64_t* from_offset, int to, off64_t* to_offset, size_t size,
     unsigned flags) {
  if (fails("copy_file_range", {EINTR, EXDEV}, {ENOSPC})) return -1;
  return __real_copy_file_range(from, from_offset, to, to_offset, shorten("copy_file_range", size), flags);
}
