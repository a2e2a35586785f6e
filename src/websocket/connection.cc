#include <eddy/crypto/random.h>
#include <eddy/text/utf8.h>
#include <eddy/websocket/connection.h>

namespace eddy::websocket {
namespace {

Error misuse(Fault fault) noexcept { return make_error(fault, "send"); }

// Keys must be unpredictable, and asking for each one alone would cost more than the rest of a small frame.
Result<MaskKey> next_mask_key() {
  thread_local std::array<MaskKey, 256> keys;
  thread_local std::size_t left = 0;
  if (left == 0) {
    EDDY_TRY(crypto::fill_random({reinterpret_cast<char*>(keys.data()), sizeof keys}));
    left = keys.size();
  }
  return keys[--left];
}

}  // namespace

Connection::Connection(std::unique_ptr<Stream> stream, std::string_view leftover, Agreement agreement,
                       const ConnectionOptions& options)
    : stream_(std::move(stream)),
      agreement_(std::move(agreement)),
      reader_(agreement_.role, options.max_message_bytes,
              agreement_.deflate ? std::optional(agreement_.deflate->incoming) : std::nullopt),
      timer_(stream_->loop(), [this] { on_timer(); }),
      backlog_timer_(stream_->loop(), [this] { read_backlog(); }),
      idle_ping_(options.idle_ping),
      close_timeout_(options.close_timeout) {
  if (!leftover.empty()) backlog_ = Bytes::copy(leftover);
  // The library has no 256-byte window, and leaving a message uncompressed is always allowed.
  if (const auto& deflate = agreement_.deflate; deflate && deflate->outgoing.window_bits > 8)
    deflater_.emplace(deflate->outgoing, deflate->level);
  stream_->set_watermarks(options.watermarks);
}

void Connection::start(ConnectionHandler& handler) {
  if (std::exchange(handler_, &handler)) return;
  stream_->set_handler(this);
  start_wait();
  if (!paused_) backlog_timer_.start({});
}

void Connection::pause() noexcept {
  paused_ = true;
  if (stage_ < Stage::ending) stream_->pause();
}

void Connection::resume() {
  if (!std::exchange(paused_, false) || !handler_ || stage_ >= Stage::ending) return;
  if (open()) start_wait();
  backlog_.empty() ? stream_->resume() : backlog_timer_.start({});
}

void Connection::read_backlog() {
  if (stage_ >= Stage::ending) return;
  const Bytes backlog = backlog_;  // The handler may destroy ours.
  std::string_view input = backlog.view();
  if (!read(input)) return;
  backlog_.remove_prefix(backlog.size() - input.size());
  if (!input.empty()) return;
  backlog_ = {};
  if (!paused_) stream_->resume();
}

void Connection::on_data(std::string_view data) {
  if (open()) start_wait();
  if (read(data) && !data.empty()) backlog_ = Bytes::copy(data);
}

// Returns false if nothing more is to be read, or the handler has destroyed us.
bool Connection::read(std::string_view& input) {
  using Event = MessageReader::Event;
  const GuardTimer::Sentinel self(timer_);
  while (self.alive() && stage_ < Stage::ending) {
    if (paused_) return true;
    switch (reader_.next(input)) {
      case Event::need_more:
        return true;
      case Event::text:
        handler_->on_message(MessageType::text, reader_.data());
        break;
      case Event::binary:
        handler_->on_message(MessageType::binary, reader_.data());
        break;
      case Event::ping:
        answer_ping(reader_.data());
        handler_->on_ping(reader_.data());
        break;
      case Event::pong:
        handler_->on_pong(reader_.data());
        break;
      case Event::close:
        end_with({reader_.close_code(), std::string(reader_.data())});
        break;
      case Event::error:
        end_with({.code = close_code_for(reader_.fault()), .error = make_error(reader_.fault(), "receive")});
        break;
    }
  }
  return false;
}

// Only the latest ping needs an answer, so a peer that pings without reading cannot lengthen a full queue.
void Connection::answer_ping(std::string_view data) {
  if (!open()) return;
  if (stream_->writable()) {
    std::ignore = write_frame({.opcode = Opcode::pong}, data);  // The peer's own timeout covers a failure.
  } else {
    owed_pong_.emplace(data);
  }
}

void Connection::on_writable() {
  if (!open()) return;
  start_wait();
  if (const std::optional<Buffer> owed = std::exchange(owed_pong_, std::nullopt)) answer_ping(owed->view());
  handler_->on_writable();
}

Result<void> Connection::send(MessageType type, std::string_view data) {
  if (fragmented_) return misuse(Fault::fragment_order);
  return send_fragment(type, data, true);
}

Result<void> Connection::send(MessageType type, Bytes data) {
  if (fragmented_) return misuse(Fault::fragment_order);
  const Result<FrameHeader> header = begin_frame(type, data.view(), true);
  EDDY_TRY(header);
  if (compressing_ || agreement_.role == Role::client) return write_data(*header, data.view());
  char* const begin = stream_->prepare(max_header_bytes).data();
  const std::size_t header_bytes = put_header(begin, *header) - begin;
  stream_->commit(header_bytes);
  written_bytes_ += static_cast<std::int64_t>(header_bytes + data.size());
  stream_->write(std::move(data));
  return {};
}

Result<void> Connection::send_fragment(MessageType type, std::string_view data, bool last) {
  const Result<FrameHeader> header = begin_frame(type, data, last);
  EDDY_TRY(header);
  return write_data(*header, data);
}

// Checks a part of a message, and on success counts it as sent.
Result<FrameHeader> Connection::begin_frame(MessageType type, std::string_view data, bool last) {
  if (!open()) return misuse(Fault::not_open);
  if (fragmented_.value_or(type) != type) return misuse(Fault::fragment_order);
  if (type == MessageType::text) {
    TextChecker text = outgoing_text_;
    if (!text.feed(data, last)) return misuse(Fault::invalid_text);
    outgoing_text_ = text;
  }
  const bool first = !fragmented_;
  if (first) compressing_ = deflater_ && (!last || data.size() >= agreement_.deflate->min_message_bytes);
  fragmented_ = last ? std::nullopt : std::optional(type);
  return FrameHeader{.opcode = first ? static_cast<Opcode>(type) : Opcode::continuation,
                     .last = last,
                     .compressed = first && compressing_,
                     .length = data.size()};
}

Result<void> Connection::write_data(const FrameHeader& header, std::string_view data) {
  const Result<Buffer> deflated = compressing_ ? deflater_->deflate(data, header.last) : Buffer();
  const Result<void> written =
      deflated ? write_frame(header, compressing_ ? deflated->view() : data) : deflated.error();
  // What followed would lean on a fragment or a compression context that the peer has not got.
  if (!written) end_with({.error = written.error()});
  return written;
}

Result<void> Connection::write_frame(FrameHeader header, std::string_view payload) {
  if (agreement_.role == Role::client) {
    const Result<MaskKey> key = next_mask_key();
    EDDY_TRY(key);
    header.mask = *key;
  }
  char* const begin = stream_->prepare(max_header_bytes + payload.size()).data();
  const std::ptrdiff_t size = put_frame(begin, header, payload) - begin;
  stream_->commit(size);
  written_bytes_ += size;
  return {};
}

Result<void> Connection::ping(std::string_view data) {
  if (!open()) return misuse(Fault::not_open);
  if (data.size() > max_control_bytes) return misuse(Fault::control_frame);
  return write_frame({.opcode = Opcode::ping}, data);
}

Result<void> Connection::close(std::uint16_t code, std::string_view reason) {
  if (!open()) return misuse(Fault::not_open);
  if (!is_wire_code(code)) return misuse(Fault::close_code);
  if (reason.size() + sizeof code > max_control_bytes) return misuse(Fault::control_frame);
  if (!text::is_utf8(reason)) return misuse(Fault::invalid_text);
  EDDY_TRY(write_close(code, reason));
  stage_ = Stage::closing;
  start_wait();
  return {};
}

Result<void> Connection::write_close(std::uint16_t code, std::string_view reason) {
  std::string payload;
  if (is_wire_code(code)) payload = {static_cast<char>(code >> 8), static_cast<char>(code)};
  return write_frame({.opcode = Opcode::close}, payload.append(reason));
}

// Closing while the peer still sends would reset the connection, and could cost the peer our last frames.
void Connection::end_with(Closure closure) {
  const bool was_open = open();
  if (was_open && closure.code != close_code::abnormal)
    std::ignore = write_close(closure.code, {});  // The stream ends next either way.
  closure_ = std::move(closure);
  stage_ = Stage::ending;
  backlog_ = {};
  if (was_open) start_wait();
  stream_->end();
  stream_->resume();
}

void Connection::on_end() {
  input_ended_ = true;
  if (stage_ != Stage::ending || output_ended_) finish(Error::system(ECONNRESET, "receive"));
}

void Connection::on_finished() {
  output_ended_ = true;
  if (input_ended_) finish({});
}

void Connection::on_error(Error error) {
  if (input_ended_ || ends_reading(error)) return finish(error);
  // The peer has gone, but the messages that it sent first can still be read.
  output_ended_ = true;
  if (!open()) return;
  stage_ = Stage::closing;
  start_wait();
}

// `error` counts only if the outcome is not known yet.
void Connection::finish(Error error) {
  const Closure closure = stage_ == Stage::ending ? std::move(closure_) : Closure{.error = error};
  stage_ = Stage::closed;
  timer_.stop();
  backlog_timer_.stop();
  stream_ = nullptr;
  handler_->on_close(closure);
}

void Connection::start_wait() {
  pinged_ = false;
  const auto queued = static_cast<std::int64_t>(stream_->queued_bytes());
  sent_before_wait_ = queued > 0 ? std::optional(written_bytes_ - queued) : std::nullopt;
  const Duration limit = open() ? idle_ping_ : close_timeout_;
  limit > Duration::zero() && handler_ ? timer_.start(limit) : timer_.stop();
}

void Connection::on_timer() {
  const auto queued = static_cast<std::int64_t>(stream_->queued_bytes());
  if (open() && !pinged_) {
    start_wait();
    pinged_ = true;
    std::ignore = ping();  // Without it the wait simply runs out.
    return;
  }
  const bool peer_is_reading = sent_before_wait_ && written_bytes_ - queued > *sent_before_wait_;
  const bool answer_unread = open() && paused_ && queued == 0;
  if (peer_is_reading || answer_unread) return start_wait();
  finish(Error::system(ETIMEDOUT, open() ? "ping" : "close"));
}

}  // namespace eddy::websocket
