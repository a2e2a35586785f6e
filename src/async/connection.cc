#include <eddy/async/connection.h>
#include <eddy/async/stage.h>
#include <eddy/net/socket.h>
#include <eddy/tls/stream.h>

namespace eddy {
namespace {

/// Reports again what a Connection had heard from the stream below.
class Replay final : public Stage {
 public:
  using Stage::fail;
  using Stage::on_data;
  using Stage::on_end;
  using Stage::Stage;
};

}  // namespace

struct Connection::State final : StreamHandler {
  explicit State(std::unique_ptr<Stream> adopted) : stream(std::move(adopted)) {
    stream->pause();
    stream->set_handler(this);
  }
  ~State() {
    if (reader) reader->complete(Error::system(ECANCELED, "read"));
    complete_writes(Error::system(ECANCELED, "write"));
  }

  void on_data(std::string_view data) override {
    if (reader && data.empty() && !reader->whole_messages_) return;
    if (reader) return std::exchange(reader, nullptr)->complete_now(Bytes::copy(data));
    // Pausing only now spares a task that keeps up the cost of pausing at all.
    unread = Bytes::copy(data);
    resumed = false;
    stream->pause();
  }

  void on_end() override {
    read_ended = true;
    if (Read* read = std::exchange(reader, nullptr)) read->complete_now(end_for(*read));
  }

  void on_error(Error error) override {
    if (!errors) errors = std::make_unique<Errors>();
    if (ends_writing(error) && !errors->write) {
      errors->write = error;
      complete_writes(error);
    }
    if (ends_reading(error) && !std::exchange(read_ended, true)) {
      errors->read = error;
      if (reader) std::exchange(reader, nullptr)->complete_now(error);
    }
  }

  void on_writable() override { advance_writes(Write::Kind::nothing); }
  void on_flushed() override { advance_writes(Write::Kind::flush); }
  void on_finished() override {
    finished = true;
    advance_writes(Write::Kind::finish);
  }

  /// Each of the three events implies those before it.
  void advance_writes(Write::Kind reached) {
    Write* last = nullptr;
    writes.drain([&](Write& write) {
      if (write.kind_ > reached) return writes.push_back(write);
      if (Write* earlier = std::exchange(last, &write)) earlier->complete({});
    });
    if (last) last->complete_now({});
  }

  void complete_writes(Error error) {
    while (Write* write = writes.pop_front()) write->complete(error);
  }

  [[nodiscard]] Result<Bytes> end_for(const Read& read) const {
    if (errors && errors->read) return *errors->read;
    if (read.whole_messages_) return Error::system(ENODATA, "receive");
    return Bytes();
  }

  [[nodiscard]] Result<void> check_output(bool adding) const {
    if (errors && errors->write) return *errors->write;
    if (adding && ending) return Error::system(EPIPE, "write");
    return {};
  }

  struct Errors {
    std::optional<Error> read;
    std::optional<Error> write;
  };

  std::unique_ptr<Stream> stream;
  std::optional<Bytes> unread;
  Read* reader = nullptr;
  WaitList<Write> writes;
  std::unique_ptr<Errors> errors;
  bool resumed = false;
  bool read_ended = false;
  bool ending = false;
  bool finished = false;
};

void Connection::Read::start() {
  if (state_.reader) return complete(Error::system(EBUSY, "read"));
  std::optional<Bytes> unread = std::exchange(state_.unread, std::nullopt);
  if (unread && (whole_messages_ || !unread->empty())) return complete(std::move(*unread));
  if (state_.read_ended) return complete(state_.end_for(*this));
  state_.reader = this;
  if (!std::exchange(state_.resumed, true)) state_.stream->resume();
}

bool Connection::Read::withdraw() noexcept {
  state_.reader = nullptr;
  return true;
}

void Connection::Write::start() {
  if (const Result<void> open = state_.check_output(kind_ < Kind::nothing); !open) return complete(open);
  if (state_.finished) return complete({});
  Stream& stream = *state_.stream;
  if (kind_ == Kind::borrowed) stream.write(data_.view());
  if (kind_ == Kind::owned) stream.write(std::move(data_));
  if (kind_ == Kind::flush) stream.notify_when_flushed();
  if (kind_ == Kind::finish && !std::exchange(state_.ending, true)) stream.end();
  if (kind_ <= Kind::nothing && stream.writable()) return complete({});
  state_.writes.push_back(*this);
}

Connection::Connection(std::unique_ptr<Stream> stream) : state_(std::make_unique<State>(std::move(stream))) {}
Connection::Connection(Connection&&) noexcept = default;
Connection& Connection::operator=(Connection&&) noexcept = default;
Connection::~Connection() = default;

Result<void> Connection::enqueue(std::string_view data) {
  EDDY_TRY(state().check_output(true));
  state_->stream->write(data);
  return {};
}

bool Connection::writable() const noexcept {
  return state().check_output(true) && state_->stream->writable();
}
std::size_t Connection::queued_bytes() const noexcept { return state().stream->queued_bytes(); }

Stream* Connection::below(Stream* stream) const noexcept {
  if (!stream) return state().stream.get();
  if (auto* stage = dynamic_cast<Stage*>(stream)) return &stage->lower();
  auto* secured = dynamic_cast<tls::Stream*>(stream);
  return secured ? secured->lower() : nullptr;
}

Result<Address> Connection::local_address() const {
  const Socket* socket = find<Socket>();
  return socket ? socket->local_address() : Error::system(ENOTSOCK, "getsockname");
}

Result<Address> Connection::peer_address() const {
  const Socket* socket = find<Socket>();
  return socket ? socket->peer_address() : Error::system(ENOTSOCK, "getpeername");
}

std::unique_ptr<Stream> Connection::release() && {
  const Result<void> output = state().check_output(true);
  const std::unique_ptr<State> state = std::move(state_);
  state->stream->pause();
  state->stream->set_handler(nullptr);
  if (!state->unread && !state->read_ended && output) return std::move(state->stream);

  auto replay = std::make_unique<Replay>(std::move(state->stream));
  if (state->unread) replay->on_data(state->unread->view());
  if (state->errors && state->errors->read) replay->fail({state->errors->read->code, "read"});
  if (state->read_ended) replay->on_end();
  if (!output) replay->fail({output.error().code, "write"});
  return replay;
}

}  // namespace eddy
