#pragma once

#include <eddy/core/timer.h>
#include <eddy/net/stream.h>
#include <eddy/tls/context.h>
#include <eddy/tls/error.h>
#include <eddy/tls/session.h>

namespace eddy::tls {

enum class Role : std::uint8_t { client, server };

/// What the peer has to prove.
enum class Verify : std::uint8_t {
  by_role,    ///< `trusted` for a client, `nothing` for a server.
  nothing,    ///< A server asks for no certificate.
  report,     ///< A certificate is asked for, and the caller judges it by Session::distrust().
  presented,  ///< The same, but a client that sends none is refused.
  trusted,    ///< The handshake fails unless the chain is trusted and, for a client, names `host`.
};

struct StreamOptions {
  /// For a client: the server's name or IP address. A name is sent in the clear, as SNI.
  std::string host = {};
  /// For ALPN, best first. A server refuses a client that offers only others.
  std::vector<std::string> protocols = {};
  Verify verify = Verify::by_role;
  /// For a client: a session to resume, from Observer::on_session.
  std::string session = {};

  /// Counted from start(). Zero for no limit.
  Duration handshake_timeout = std::chrono::seconds(120);
  /// How often a client may make a server renegotiate within the window. TLS 1.3 has no renegotiation.
  unsigned max_renegotiations = 3;
  Duration renegotiation_window = std::chrono::minutes(10);

  /// Reports an end without close_notify as on_end. For protocols that delimit their own messages.
  bool allow_truncation = false;
  /// A server stops at Observer::on_hello. A client sends its hello only after proceed(), a write or end().
  bool wait_at_hello = false;
  /// For a client: asks for Observer::on_ocsp_response.
  bool request_ocsp = false;
};

/// What a client asks for.
struct Hello {
  std::string server_name;
  std::vector<std::string> protocols;
  std::string session_id;
  bool has_ticket = false;
  bool wants_ocsp = false;
};

struct SharedKey {
  std::string identity;
  std::string key;
};

/// Hears about a stream's handshakes, on its loop. Any of these may destroy the stream.
class Observer {
 public:
  /// A handshake is complete: the first, or a renegotiation. What was written before the first has not left
  /// yet, and never does if the stream is destroyed here.
  virtual void on_secure() {}

  /// With wait_at_hello. Call Stream::proceed(), now or later.
  virtual void on_hello(const Hello&) {}

  /// After report_sessions(): one that can be resumed.
  virtual void on_session(std::string_view /*id*/, std::string_view /*session*/) {}

  /// After report_secrets(): a line for an SSLKEYLOGFILE.
  virtual void on_secret(std::string_view /*line*/) {}

  /// Empty if the server stapled none. It has not been checked.
  virtual void on_ocsp_response(std::string_view /*der*/) {}

  /// After use_shared_keys(). A server is given the client's identity, and a client the server's hint.
  virtual std::optional<SharedKey> shared_key(std::optional<std::string_view> /*name*/) { return {}; }

 protected:
  ~Observer() = default;
};

/// TLS over another stream, which it owns. For its loop's thread only.
///
/// It may be written to and ended at once: output waits for the handshake, which runs even while the stream
/// is paused. Small writes of one batch share a record, and an idle stream holds no buffer. end() sends
/// close_notify and half-closes. After a failure of TLS itself, which on_error reports as "handshake",
/// "read" or "encrypt", nothing more is read or written.
class Stream final : public eddy::Stream, private Handle, private StreamHandler {
 public:
  /// create() and start() together.
  [[nodiscard]] static Result<std::unique_ptr<Stream>> connect(std::unique_ptr<eddy::Stream> lower,
                                                               Context context, const StreamOptions& options);
  [[nodiscard]] static Result<std::unique_ptr<Stream>> accept(std::unique_ptr<eddy::Stream> lower,
                                                              Context context,
                                                              const StreamOptions& options = {});

  [[nodiscard]] static Result<std::unique_ptr<Stream>> create(Loop& loop, Role role, Context context,
                                                              const StreamOptions& options);

  /// Call it once. `already_read` came from `lower` and belongs to TLS, as when a connection is upgraded.
  /// The handshake begins from the loop, so the settings below can still be changed.
  void start(std::unique_ptr<eddy::Stream> lower, std::string_view already_read = {});

  ~Stream() override;

  [[nodiscard]] Loop& loop() const noexcept override { return Handle::loop(); }
  void set_handler(StreamHandler* handler) noexcept override;
  void resume() override;
  void pause() noexcept override;
  void write(std::string_view data) override;
  void write(Bytes data) override { write(data.view()); }
  std::span<char> prepare(std::size_t size) override { return unsealed_.prepare(size); }
  void commit(std::size_t size) override;
  void flush() override;
  void notify_when_flushed() override;
  void end() override;
  [[nodiscard]] std::size_t queued_bytes() const noexcept override;
  [[nodiscard]] bool writable() const noexcept override;
  void set_watermarks(Watermarks marks) noexcept override;

  void set_observer(Observer* observer) noexcept { observer_ = observer; }
  void report_sessions() noexcept { reports_sessions_ = true; }
  void report_secrets() noexcept { reports_secrets_ = true; }

  /// Whether the first handshake is complete.
  [[nodiscard]] bool secure() const noexcept { return secure_; }
  [[nodiscard]] Session session() const noexcept { return Session(ssl_); }

  /// The name that the client sent, or empty.
  [[nodiscard]] const std::string& server_name() const noexcept { return server_name_; }

  /// Null before start().
  [[nodiscard]] eddy::Stream* lower() const noexcept { return lower_.get(); }

  // Settings for the handshake. A server may change them until proceed().

  Result<void> set_server_name(const std::string& name);
  void set_verify(Verify verify);

  /// With an empty list, a server refuses every client that uses ALPN.
  Result<void> set_protocols(const std::vector<std::string>& protocols);

  /// The session that a client offers, or that a server has found for Hello::session_id.
  Result<void> set_session(std::string_view session);

  /// Takes the certificates and keys of `context`, if it has any.
  Result<void> use_identity(const Context& context);

  /// The same, and its authorities. Sessions are then resumed for the same server name only.
  Result<void> use_context(const Context& context);

  void staple_ocsp_response(std::string_view der);
  Result<void> use_shared_keys(const std::optional<std::string>& hint);

  /// Goes on after `wait_at_hello`.
  void proceed();

  /// Asks for a new handshake, which runs while the stream reads.
  Result<void> renegotiate();
  void refuse_renegotiation() noexcept { refuses_renegotiation_ = true; }

  /// From 512 to 16384.
  bool set_max_record_bytes(std::size_t size) noexcept;

  /// Describes each message on standard error.
  void trace() noexcept;

 private:
  friend struct Callbacks;
  struct Batch;
  struct Handshake;

  enum class Ending : std::uint8_t { no, requested, done };

  Stream(Loop& loop, Role role, Context context, ssl_st* ssl, const StreamOptions& options);

  void on_data(std::string_view data) override;
  void on_end() override;
  void on_error(Error error) override;
  void on_writable() override;
  void on_flushed() override;
  void on_finished() override;

  // Those that return a bool call handlers, and say whether the stream survived.
  void advance();
  bool shake_hands();
  bool decrypt();
  bool report_handshake();
  bool report_outcome();

  Handshake& handshake();
  void apply_trust();
  void fail(Error error);
  void wake();
  void update_reading();
  void keep_unread();
  std::size_t take_input(std::span<char> room);
  void gathered();
  void send_flight();
  void seal();
  void encrypt(std::string_view data);
  void advance_output();

  [[nodiscard]] bool has_input() const noexcept { return !input_.empty() || unread_at_ < unread_.size(); }
  [[nodiscard]] bool reading() const noexcept { return resumed_ && handler_ && !read_ended_; }
  [[nodiscard]] bool waiting_at_hello() const noexcept;
  [[nodiscard]] bool can_seal() const noexcept;

  Context context_;
  ssl_st* ssl_;
  std::unique_ptr<eddy::Stream> lower_;
  StreamHandler* handler_ = nullptr;
  Observer* observer_ = nullptr;
  std::unique_ptr<Handshake> handshake_;  // Only while one needs it.
  std::unique_ptr<Batch> batch_;
  Timer wake_;

  std::string_view input_;  // What the lower stream is reporting. It comes before unread_.
  Buffer unread_;
  std::size_t unread_at_ = 0;
  Buffer unsealed_;
  Watermarks marks_;

  std::optional<Error> read_error_;  // Each of these two is kept until it is reported.
  std::optional<Error> write_error_;
  std::string server_name_;
  std::optional<std::string> protocols_;  // As on the wire.

  Duration renegotiation_window_;
  TimePoint window_start_;
  unsigned max_renegotiations_;
  unsigned renegotiations_ = 0;

  Role role_;
  Verify verify_ = Verify::nothing;
  Ending ending_ = Ending::no;
  bool allow_truncation_;
  bool reports_sessions_ = false;
  bool reports_secrets_ = false;
  bool refuses_renegotiation_ = false;
  bool gave_shared_key_ = false;
  bool read_due_ = false;  // OpenSSL has work that needs no more input.
  bool secure_ = false;
  bool approved_ = false;  // on_secure has returned.
  bool failed_ = false;
  bool resumed_ = false;
  bool advancing_ = false;
  bool in_openssl_ = false;
  bool lower_ended_ = false;
  bool close_notified_ = false;
  bool read_ended_ = false;
  bool held_back_ = false;    // unsealed_ has passed the high watermark.
  bool data_queued_ = false;  // The lower stream's queue may hold the caller's data, and not only TLS's own.
  bool flush_awaited_ = false;
};

}  // namespace eddy::tls
