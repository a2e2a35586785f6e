#pragma once

#include <eddy/http/serializer.h>
#include <eddy/http/server_protocol.h>
#include <eddy/net/stream.h>

#include <vector>

namespace eddy::http {

class Exchange;
class ServerConnection;

/// Shares in owning an exchange. Its count is not atomic: copy and destroy it on the connection's thread.
class ExchangePtr {
 public:
  ExchangePtr(Exchange* exchange = nullptr) noexcept;
  ExchangePtr(const ExchangePtr& other) noexcept : ExchangePtr(other.exchange_) {}
  ExchangePtr(ExchangePtr&& other) noexcept : exchange_(std::exchange(other.exchange_, nullptr)) {}
  ExchangePtr& operator=(ExchangePtr other) noexcept {
    std::swap(exchange_, other.exchange_);
    return *this;
  }
  ~ExchangePtr();

  [[nodiscard]] Exchange* get() const noexcept { return exchange_; }
  Exchange* operator->() const noexcept { return exchange_; }
  Exchange& operator*() const noexcept { return *exchange_; }
  explicit operator bool() const noexcept { return exchange_ != nullptr; }

 private:
  Exchange* exchange_;
};

/// One request's body, and its response. It belongs to its connection's thread.
///
/// It may be kept for any time. Once the connection has gone, sending fails with ECONNRESET. Its callbacks
/// are released when they can no longer run, so they may own it. None runs inside a call to the exchange.
class Exchange {
 public:
  using BodyCallback = Function<void(std::string_view data)>;
  using EndCallback = Function<void(Fields trailers)>;
  using UpgradeCallback = Function<void(std::unique_ptr<Stream> stream, std::string_view leftover)>;

  /// Starts the request's body, with "100 Continue" if the client waits for that. Call it once, before
  /// the response ends. A body that nobody has asked for waits until then, and is dropped.
  void read_body(BodyCallback on_data, EndCallback on_end);
  void pause_body();
  void resume_body();

  /// Sends a 1xx response ahead of the final one. HTTP/1.0 clients get none.
  Result<void> inform(unsigned status, Fields fields = {});

  /// Sends a whole response. Date and Content-Length are added unless `fields` has them, and so is
  /// Connection where it says anything. A call that fails has sent nothing.
  Result<void> respond(unsigned status, Fields fields = {}, std::string_view body = {});

  /// Sends a response in parts. The body is chunked unless `fields` has its Content-Length, which it must
  /// then match. Writes are queued without limit: watch writable(). Only a chunked body carries trailers:
  /// with a stated length, or to an HTTP/1.0 client, they are dropped.
  Result<void> begin(unsigned status, Fields fields = {});
  Result<void> write(std::string_view data);
  Result<void> end(Fields trailers = {});

  [[nodiscard]] bool writable() const noexcept;

  /// Whether the responses before it have all ended, and its own has not.
  [[nodiscard]] bool has_turn() const noexcept;

  /// Calls back once, when writable() has turned true.
  void when_writable(Callback callback);

  /// Inside the handler of a request with Head::upgrade: sends this head (101, or 2xx for CONNECT), and after
  /// the request and all earlier responses hands over the paused stream and the bytes already read from it.
  Result<void> upgrade(unsigned status, Fields fields, UpgradeCallback callback);

  /// Inside that handler: lets upgrade() come later. Any other response is then the connection's last.
  void postpone_upgrade();

  /// Before the response begins: makes it the connection's last.
  void close_after_response() noexcept { facts_ &= ~fact::keep_alive; }

  /// Calls back if the connection fails before both the request and the response are complete.
  void on_abort(Function<void(Error)> callback);

  /// Closes the connection without finishing the response.
  void abort();

 private:
  friend ExchangePtr;
  friend ServerConnection;
  enum class Stage : std::uint8_t { waiting, sending, sent };

  Exchange(ServerConnection& connection, const Head& request) noexcept;
  static ExchangePtr create(ServerConnection& connection, const Head& request);
  void destroy() noexcept;

  Result<void> send_head(unsigned status, Fields fields, Facts facts, std::string_view body);
  Result<void> send_bare_head(unsigned status, Fields fields);
  Result<void> send_last_chunk(Fields trailers);
  [[nodiscard]] Result<void> require(Stage stage) const noexcept;
  template <class Put>
  void output(std::size_t max_bytes, Put put_bytes);
  void begin_handover();
  void finish_response();
  void deliver_end(Fields trailers);
  [[nodiscard]] bool has_callbacks() const noexcept;
  void release_callbacks() noexcept;

  ServerConnection* connection_;
  ExchangePtr next_;
  Buffer held_output_;  // What was sent while an earlier response was unfinished.
  BodyCallback on_data_;
  EndCallback on_end_;
  Callback on_writable_;
  Function<void(Error)> on_abort_;
  std::optional<std::uint64_t> remaining_bytes_;  // Of a response with a Content-Length.
  std::uint32_t owners_ = 0;
  Facts facts_;
  Plan plan_ = 0;
  Stage stage_ = Stage::waiting;
  bool speaks_1_1_;
  bool may_upgrade_;
  bool awaits_continue_;
  bool upgrade_postponed_ = false;
  bool reading_ = false;
  bool request_ended_ = false;
};

inline ExchangePtr::ExchangePtr(Exchange* exchange) noexcept : exchange_(exchange) {
  if (exchange_) ++exchange_->owners_;
}

inline ExchangePtr::~ExchangePtr() {
  if (exchange_ && --exchange_->owners_ == 0) exchange_->destroy();
}

/// Gets each request's head, which is valid during the call only. It answers then or later.
using Handler = Function<void(const Head& request, const ExchangePtr& exchange)>;

/// Serves HTTP/1.x on a stream, on the stream's loop.
///
/// Pipelined requests reach the handler at once, and their responses go out in order. A malformed request
/// gets its status after the responses before it, and ends the connection. It may be destroyed at any moment,
/// which closes the stream and runs no callback.
class ServerConnection final : private ServerProtocol, private StreamHandler {
 public:
  /// `handler` must outlive the connection. `on_close` runs when the connection has nothing more to do, and
  /// should destroy it.
  ServerConnection(std::unique_ptr<Stream> stream, Handler& handler, const ServerOptions& options,
                   Callback on_close);
  ~ServerConnection();

  /// Takes bytes that were read before it had the stream.
  using ServerProtocol::receive;

  /// Answers the requests that have begun, the last with "Connection: close", and then closes.
  void drain();

 private:
  friend Exchange;
  enum class Stage : std::uint8_t { serving, ending, aborting, closed };

  void on_request(const Head& head) override;
  void on_body(std::string_view data) override;
  void on_request_end(Fields trailers) override;
  void on_fault(Fault fault, std::string_view packet, std::size_t offset) override;
  void on_upgrade(std::string_view leftover) override;
  void on_peer_end() override;
  void on_idle_timeout() override { end_output(); }
  void on_lingered() override { close(Error::system(ECONNABORTED, "http")); }
  void on_reading(bool wanted) override { wanted ? stream_->resume() : stream_->pause(); }
  [[nodiscard]] bool congested() const override;

  void on_data(std::string_view data) override { receive(data); }
  void on_end() override { receive_end(); }
  void on_error(Error error) override { close(error); }
  void on_writable() override;
  void on_flushed() override;
  void on_finished() override { linger(timeouts().linger); }

  ExchangePtr enqueue(const Head& head);
  void advance();
  void end_output();
  void close(Error reason);
  void hand_over();
  std::vector<ExchangePtr> detach_exchanges();

  struct Handover {
    Exchange::UpgradeCallback callback;
    std::optional<Buffer> leftover;  // Once the request has ended.
  };

  std::unique_ptr<Stream> stream_;
  Handler& handler_;
  Callback on_close_;
  ExchangePtr first_;  // Those whose responses are not all in the stream yet, oldest first.
  Exchange* last_ = nullptr;
  ExchangePtr incoming_;  // The one whose request is still arriving.
  std::unique_ptr<Handover> handover_;
  std::size_t held_output_bytes_ = 0;
  Stage stage_ = Stage::serving;
  bool no_more_requests_ = false;
};

}  // namespace eddy::http
