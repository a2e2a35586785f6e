// Moves bytes between the caller, OpenSSL and the stream below. Handlers are called from advance() and from
// the lower stream's events, never from inside a call that the caller made.
#include "backend/backend.h"
#include "tls/internal.h"

namespace eddy::tls {
namespace {

constexpr std::size_t record_bytes = SSL3_RT_MAX_PLAIN_LENGTH;

// A long write is sent in pieces of this size, each while it is still in the cache: see "TLS echo, 1 MiB".
constexpr std::size_t burst_bytes = 16 * record_bytes;

/// Keeps an SSL object through a call in which the observer may destroy its stream.
Owned<SSL, SSL_free> retain(SSL* ssl) {
  SSL_up_ref(ssl);
  return Owned<SSL, SSL_free>(ssl);
}

/// SSL_get_error() takes whatever the thread has queued for this connection's failure, even if another user
/// of OpenSSL left it there. Looking costs less than clearing.
void clear_stale_errors() {
  if (ERR_peek_error() != 0) ERR_clear_error();
}

bool is_waiting(int status) {
  return status == SSL_ERROR_WANT_READ || status == SSL_ERROR_WANT_CLIENT_HELLO_CB;
}

}  // namespace

/// Closes the open record whenever the loop sends its output.
struct Stream::Batch final : backend::BatchedOutput {
  explicit Batch(Stream& stream) noexcept : stream(stream) {}
  void send_batch() override { stream.seal(); }

  Stream& stream;
};

Stream::Stream(Loop& loop, Role role, Context context, SSL* ssl, const StreamOptions& options)
    : Handle(loop),
      context_(std::move(context)),
      ssl_(ssl),
      batch_(std::make_unique<Batch>(*this)),
      wake_(loop, [this] { advance(); }),
      renegotiation_window_(options.renegotiation_window),
      window_start_(loop.now()),
      max_renegotiations_(options.max_renegotiations),
      role_(role),
      allow_truncation_(options.allow_truncation) {}

Stream::~Stream() {
  if (approved_) seal();
  SSL_set_app_data(ssl_, nullptr);
  SSL_free(ssl_);
}

void Stream::start(std::unique_ptr<eddy::Stream> lower, std::string_view already_read) {
  EDDY_ASSERT(!lower_);
  lower_ = std::move(lower);
  lower_->set_handler(this);
  lower_->set_watermarks(marks_);
  unread_.append(already_read);
  if (Handshake& state = handshake(); state.timeout > Duration::zero()) {
    state.deadline.emplace(loop(), [this] {
      fail(make_error(Errc::handshake_timeout, "handshake"));
      wake();
    });
    state.deadline->set_referenced(false);
    state.deadline->start(state.timeout);
  }
  update_reading();
  if (role_ == Role::client || has_input()) wake();
}

Stream::Handshake& Stream::handshake() {
  if (!handshake_) handshake_ = std::make_unique<Handshake>();
  return *handshake_;
}

bool Stream::waiting_at_hello() const noexcept {
  return handshake_ && handshake_->stop == Handshake::Stop::reached;
}

void Stream::wake() {
  if (lower_ && !wake_.active()) wake_.start({});
}

void Stream::fail(Error error) {
  if (!std::exchange(failed_, true)) read_error_ = error;
}

// Input

void Stream::set_handler(StreamHandler* handler) noexcept {
  handler_ = handler;
  update_reading();
  if (read_error_ || write_error_) wake();
}

void Stream::resume() {
  resumed_ = true;
  update_reading();
}

void Stream::pause() noexcept {
  resumed_ = false;
  update_reading();
}

void Stream::update_reading() {
  if (!lower_ || advancing_) return;
  // While it waits at the hello it still reads, to notice a client that leaves, but it keeps only so much.
  const bool wanted = secure_ ? reading() : unread_.size() < record_bytes;
  wanted && !failed_ && !read_ended_ ? lower_->resume() : lower_->pause();
  const bool left_over = secure_ && (has_input() || close_notified_ || read_due_);
  if (reading() && !failed_ && (left_over || lower_ended_)) wake();
}

void Stream::on_data(std::string_view data) {
  if (advancing_ || has_input()) {
    unread_.append(data);
  } else {
    input_ = data;
  }
  advance();
}

void Stream::on_end() {
  lower_ended_ = true;
  advance();
}

void Stream::on_error(Error error) {
  if (!ends_reading(error)) {
    write_error_ = error;
  } else if (!failed_) {
    lower_ended_ = true;
    read_error_ = error;
  }
  advance();
}

std::size_t Stream::take_input(std::span<char> room) {
  if (!input_.empty()) {
    const std::size_t size = input_.copy(room.data(), room.size());
    input_.remove_prefix(size);
    return size;
  }
  const std::size_t size = unread_.view().copy(room.data(), room.size(), unread_at_);
  unread_at_ += size;
  if (size == 0) read_due_ = false;
  return size;
}

void Stream::keep_unread() {
  if (input_.empty() && unread_at_ == 0) return;
  Buffer rest;
  if (!failed_ && !close_notified_) {
    rest.append(input_);
    rest.append(unread_.view().substr(unread_at_));
  }
  unread_ = std::move(rest);
  unread_at_ = 0;
  input_ = {};
}

void Stream::advance() {
  if (std::exchange(advancing_, true)) return wake();
  if (!secure_ && !shake_hands()) return;
  if (secure_ && !decrypt()) return;
  keep_unread();
  advance_output();
  if (!report_outcome()) return;
  advancing_ = false;
  update_reading();
}

bool Stream::shake_hands() {
  if (failed_ || read_ended_ || waiting_at_hello()) return true;
  const Sentinel sentinel(*this);
  const auto ssl = retain(ssl_);
  clear_stale_errors();
  in_openssl_ = true;
  const int result = SSL_do_handshake(ssl.get());
  if (!sentinel.alive()) {
    ERR_clear_error();
    return false;
  }
  in_openssl_ = false;

  const bool strict = verify_ == Verify::trusted;
  if (result == 1) {
    // OpenSSL checks nothing when it resumes, and the session may come from a more lenient connection.
    const std::string& host = handshake().host;
    if (const std::optional<Error> reason = strict ? session().distrust() : std::nullopt) {
      fail(*reason);
    } else if (strict && role_ == Role::client && SSL_get0_peer_certificate(ssl_) &&
               !session().peer_is(host)) {
      fail(verification_error(is_ip_address(host) ? X509_V_ERR_IP_ADDRESS_MISMATCH
                                                  : X509_V_ERR_HOSTNAME_MISMATCH));
    } else {
      handshake().complete = true;
    }
    if (failed_) handshake().flight.clear();
    ERR_clear_error();
  } else if (const int status = SSL_get_error(ssl_, result); status == SSL_ERROR_ZERO_RETURN) {
    lower_ended_ = true;
  } else if (!is_waiting(status)) {
    const Error error = crypto::take_openssl_error("handshake");
    const long verdict = SSL_get_verify_result(ssl_);
    fail(strict && verdict != X509_V_OK ? verification_error(verdict) : error);
  }
  return report_handshake();
}

bool Stream::report_handshake() {
  const Sentinel sentinel(*this);
  Handshake& state = *handshake_;
  const auto tell = [&](auto event, const auto&... arguments) {
    if (observer_) (observer_->*event)(arguments...);
    return sentinel.alive();
  };
  const auto tell_sessions = [&] {
    for (const auto& [id, session] : std::exchange(state.sessions, {})) {
      if (!failed_ && !tell(&Observer::on_session, id, session.view())) return false;
    }
    return true;
  };

  for (const std::string& line : std::exchange(state.secrets, {})) {
    if (!tell(&Observer::on_secret, line)) return false;
  }
  if (const auto hello = std::exchange(state.hello, {}); hello && !tell(&Observer::on_hello, *hello))
    return false;
  if (const auto der = std::exchange(state.ocsp_response, {});
      der && !tell(&Observer::on_ocsp_response, *der))
    return false;
  if (role_ == Role::server && !tell_sessions()) return false;
  if (std::exchange(state.complete, false) && !failed_) {
    secure_ = true;
    if (!tell(&Observer::on_secure)) return false;
    approved_ = true;
  }
  send_flight();
  if (!secure_) return true;
  // A client's sessions wait until here, so that none is kept from a server that the observer refuses.
  if (!tell_sessions()) return false;
  handshake_ = nullptr;
  return true;
}

bool Stream::decrypt() {
  const Sentinel sentinel(*this);
  const auto more = [&] { return !failed_ && !close_notified_ && (has_input() || read_due_); };
  while (reading() && more()) {
    // With room for a whole record in every read, OpenSSL is never left holding plain text.
    char plain[4 * record_bytes];
    std::size_t size = 0;
    const auto ssl = retain(ssl_);
    clear_stale_errors();
    in_openssl_ = true;
    do {
      read_due_ = true;  // Unless it succeeds or runs out of input, OpenSSL has only paused between messages.
      std::size_t got = 0;
      const int result = SSL_read_ex(ssl.get(), plain + size, sizeof plain - size, &got);
      if (!sentinel.alive()) {
        ERR_clear_error();
        return false;
      }
      size += got;
      if (result == 1) {
        read_due_ = false;
        continue;
      }
      const int status = SSL_get_error(ssl_, result);
      close_notified_ = status == SSL_ERROR_ZERO_RETURN;
      if (!close_notified_ && !is_waiting(status)) fail(crypto::take_openssl_error("read"));
    } while (more() && !handshake_ && sizeof plain - size >= record_bytes);
    in_openssl_ = false;

    // The observer judges a renegotiation before anything that followed it is reported.
    if (handshake_ && !report_handshake()) return false;
    if (size > 0 && handler_) handler_->on_data({plain, size});
    if (!sentinel.alive()) return false;
  }
  return true;
}

bool Stream::report_outcome() {
  const Sentinel sentinel(*this);
  const bool exhausted = close_notified_ || (lower_ended_ && (!secure_ || !(has_input() || read_due_)));
  if (exhausted && !close_notified_ && !read_error_ && !read_ended_ && !allow_truncation_)
    read_error_ = make_error(Errc::truncated, secure_ ? "read" : "handshake");

  // A failed handshake is reported at once. Whatever else ends the input waits its turn behind the data.
  const bool urgent = read_error_ && (failed_ || !secure_) && !read_ended_;
  if (handler_ && (urgent || (exhausted && reading()))) {
    read_ended_ = true;
    const std::optional<Error> error = std::exchange(read_error_, {});
    error && !close_notified_ ? handler_->on_error(*error) : handler_->on_end();
    if (!sentinel.alive()) return false;
  }

  // That a ticket or an alert could not be sent matters only once the caller waits for output too.
  if (write_error_ && handler_ && (data_queued_ || flush_awaited_ || ending_ == Ending::done)) {
    Error error = *std::exchange(write_error_, {});
    if (!data_queued_ && !flush_awaited_) error.operation = "shutdown";
    handler_->on_error(error);
    if (!sentinel.alive()) return false;
  }

  if (held_back_ && unsealed_.empty()) {
    held_back_ = false;
    if (handler_ && lower_->writable()) handler_->on_writable();
  }
  return sentinel.alive();
}

// Output

// Our BIO takes all that it is given, so a write is whole unless it has to wait for a handshake. A client's
// write would begin the one that renegotiate() asked for.
bool Stream::can_seal() const noexcept {
  return secure_ && !in_openssl_ && !failed_ && !SSL_in_init(ssl_) &&
         (role_ == Role::server || !SSL_renegotiate_pending(ssl_));
}

void Stream::write(std::string_view data) {
  if (unsealed_.size() + data.size() >= record_bytes && can_seal()) {
    // Fills the record that has been begun, and encrypts whole ones from where they lie.
    const std::size_t filling = (record_bytes - unsealed_.size() % record_bytes) % record_bytes;
    unsealed_.append(data.substr(0, filling));
    data.remove_prefix(std::min(filling, data.size()));
    seal();
    const std::size_t whole = data.size() - data.size() % record_bytes;
    encrypt(data.substr(0, whole));
    data.remove_prefix(whole);
  }
  unsealed_.append(data);
  gathered();
}

void Stream::commit(std::size_t size) {
  unsealed_.commit(size);
  gathered();
}

void Stream::gathered() {
  if (failed_) unsealed_ = {};
  if (unsealed_.size() >= record_bytes || queued_bytes() > marks_.high_bytes) seal();
  if (unsealed_.size() > marks_.high_bytes) held_back_ = true;
  if (secure_) return loop().io().add_to_batch(*batch_);
  if (role_ == Role::client) proceed();
}

void Stream::send_flight() {
  if (handshake_ && !handshake_->flight.empty()) lower_->write(std::exchange(handshake_->flight, {}).view());
}

void Stream::seal() {
  if (secure_) send_flight();
  if (unsealed_.capacity() == 0 || !can_seal()) return;
  encrypt(std::exchange(unsealed_, {}).view());
  if (held_back_) wake();
}

void Stream::encrypt(std::string_view data) {
  if (data.empty() || ending_ == Ending::done || failed_) return;
  clear_stale_errors();
  for (bool kernel_has_room = true; !data.empty() && !failed_;) {
    std::size_t written = 0;
    if (SSL_write_ex(ssl_, data.data(), std::min(data.size(), burst_bytes), &written) != 1)
      fail(crypto::take_openssl_error("encrypt"));  // After a failed "write", a handler would read on.
    data.remove_prefix(written);
    if (data.empty() || !kernel_has_room) continue;
    lower_->flush();
    kernel_has_room = lower_->queued_bytes() == 0;
  }
  data_queued_ = true;
  if (failed_ || write_error_) wake();
}

void Stream::advance_output() {
  if (!lower_ || in_openssl_ || (secure_ && !approved_)) return;
  const bool hopeless = failed_ || ((lower_ended_ || close_notified_) && !can_seal());
  if (!hopeless && !can_seal()) return;
  seal();
  if (!unsealed_.empty()) {
    unsealed_ = {};
    // Before the first handshake, its failure says enough.
    if (secure_ && !failed_) write_error_ = Error::system(EPIPE, "write");
    data_queued_ = true;
  } else if (flush_awaited_ && !hopeless) {
    lower_->notify_when_flushed();
  }
  if (ending_ == Ending::requested) {
    if (!hopeless && SSL_shutdown(ssl_) < 0) ERR_clear_error();
    ending_ = Ending::done;
    lower_->end();
  }
  if (write_error_ && !advancing_) wake();
}

void Stream::flush() {
  seal();
  if (lower_) lower_->flush();
}

void Stream::notify_when_flushed() {
  flush_awaited_ = true;
  advance_output();
}

void Stream::end() {
  if (ending_ != Ending::no) return;
  ending_ = Ending::requested;
  if (role_ == Role::client) proceed();
  // What was written in on_secure is approved by asking to end.
  approved_ = secure_;
  advance_output();
}

void Stream::on_writable() {
  if (handler_ && !held_back_) handler_->on_writable();
}

void Stream::on_flushed() {
  if (!unsealed_.empty()) return advance_output();
  if (std::exchange(flush_awaited_, false) && handler_) handler_->on_flushed();
}

void Stream::on_finished() {
  if (handler_) handler_->on_finished();
}

std::size_t Stream::queued_bytes() const noexcept {
  return unsealed_.size() + (lower_ ? lower_->queued_bytes() : 0);
}

bool Stream::writable() const noexcept { return !held_back_ && (!lower_ || lower_->writable()); }

void Stream::set_watermarks(Watermarks marks) noexcept {
  marks_ = marks;
  if (lower_) lower_->set_watermarks(marks);
}

}  // namespace eddy::tls
