#include <eddy/process/channel.h>

#include <fcntl.h>
#include <netinet/in.h>

#include <algorithm>

namespace eddy::process {

Result<std::unique_ptr<Channel>> Channel::open(Loop& loop, Fd socket, Handler& handler,
                                               ChannelOptions options) {
  if (options.framing == Framing::length_prefix) {
    options.max_message_bytes = std::min<std::size_t>(options.max_message_bytes, UINT32_MAX);
  }
  std::unique_ptr<Channel> channel(new Channel(loop, std::move(socket), handler, options));
  if (channel->stream_.kind() != DescriptorKind::socket) return Error::system(ENOTSOCK, "open");
  channel->stream_.accept_descriptors();
  EDDY_TRY(channel->stream_.resume());
  return channel;
}

Channel::Channel(Loop& loop, Fd socket, Handler& handler, ChannelOptions options)
    : socket_(std::move(socket)),
      handler_(handler),
      options_(options),
      deframer_(options.framing, options.max_message_bytes),
      stream_(loop, socket_.get(), *this) {}

Channel::~Channel() {
  if (destroyed_ != nullptr) *destroyed_ = true;
}

Result<void> Channel::send(std::string_view message, int fd) {
  const bool lines = options_.framing == Framing::lines;
  if (message.size() > options_.max_message_bytes) return Error::system(EMSGSIZE, "write");
  if (lines && message.find('\n') != std::string_view::npos) return Error::system(EINVAL, "write");
  if (fd >= 0) {
    Fd copy = Fd::copy_of(fd);
    if (!copy) return Error::last("write");
    stream_.attach(std::move(copy));
  }
  const std::uint32_t length = htonl(static_cast<std::uint32_t>(message.size()));
  if (!lines) stream_.enqueue({reinterpret_cast<const char*>(&length), sizeof length});
  stream_.enqueue(message);
  if (lines) stream_.enqueue("\n");
  return stream_.flush();
}

void Channel::on_data(std::string_view data) {
  bool destroyed = false;
  for (;;) {
    const Result<std::optional<std::string_view>> message = deframer_.next(data);
    if (!message) {
      stream_.pause();
      return handler_.on_closed(message.error());
    }
    if (!*message) return;
    destroyed_ = &destroyed;
    handler_.on_message(**message);
    if (destroyed) return;
    destroyed_ = nullptr;
  }
}

}  // namespace eddy::process
