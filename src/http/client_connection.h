#pragma once

#include <eddy/dns/connector.h>
#include <eddy/http/client.h>
#include <eddy/tls/stream.h>

namespace eddy::http {

/// Carries one call at a time. Its origin owns it, and so does each of its events while it runs: closing
/// never frees the bytes that a callback is looking at.
class ClientConnection final : public std::enable_shared_from_this<ClientConnection>,
                               private StreamHandler,
                               private tls::Observer {
 public:
  explicit ClientConnection(ClientOrigin& origin);

  /// One of these begins its life.
  void dial(CallPtr call);
  void adopt(CallPtr call, std::unique_ptr<Stream> stream);

  /// Whether this idle connection is still open and silent, as far as the kernel knows.
  [[nodiscard]] bool fit_for_reuse() const;
  void reuse(CallPtr call);
  void rest();

  /// Both end the connection, run no callback and return its call, if any. Only close() tells the origin.
  CallPtr close();
  CallPtr sever();

  /// Where the call's body goes, once it may be sent.
  [[nodiscard]] Stream* body_stream() const noexcept { return sending_body_ ? stream_.get() : nullptr; }
  void on_body_written();
  void on_pause_changed();

  std::list<std::shared_ptr<ClientConnection>>::iterator place;  // In one of the origin's lists.

 private:
  enum class Stage : std::uint8_t { connecting, head, body, done };

  void on_data(std::string_view data) override;
  void on_end() override;
  void on_error(Error error) override;
  void on_writable() override;
  void on_flushed() override;
  void on_secure() override { send_head(); }
  void on_session(std::string_view id, std::string_view session) override;
  void on_timer();

  void attach(CallPtr call);
  void on_connected(Result<std::unique_ptr<Socket>> socket);
  void use(std::unique_ptr<Stream> stream);
  void send_head();
  void send_body();
  void parse(std::string_view& input);
  void read_backlog();
  void on_head(std::string_view& input);
  void on_response_end(bool more_input);
  void hand_over(const Head& head, std::string_view leftover);
  void conclude();
  void lose(Error error);
  void fail(Error error);
  void watch_server();

  ClientOrigin* origin_;  // Null once closed.
  ClientTimeouts timeouts_;
  CallPtr call_;
  std::unique_ptr<dns::Connector> connector_;
  std::unique_ptr<Stream> stream_;
  Socket* socket_ = nullptr;    // At the bottom of `stream_`, if we made that.
  tls::Stream* tls_ = nullptr;  // `stream_` itself, over HTTPS.
  Parser parser_;
  Timer timer_;
  Bytes backlog_;  // Read, but not parsed because of a pause.
  std::optional<Error> write_failure_;
  Duration idle_limit_{};
  std::size_t watched_queue_bytes_ = 0;
  Stage stage_ = Stage::connecting;
  bool reused_ = false;
  bool heard_ = false;  // Any byte in answer to this call.
  bool sending_body_ = false;
  bool keep_alive_ = false;
  bool accepted_ = false;  // The status is 2xx, so the server may still want the body.
};

}  // namespace eddy::http
