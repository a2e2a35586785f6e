#pragma once

#include <eddy/core/pool.h>
#include <eddy/http/parser.h>
#include <eddy/net/stream.h>
#include <eddy/tls/context.h>

#include <list>
#include <map>
#include <string>
#include <vector>

namespace eddy::http {

class ClientConnection;
class ClientOrigin;

/// Zero turns one off. All but `idle` and `proceed` fail the call with ETIMEDOUT.
struct ClientTimeouts {
  /// For a connection to come free, when the origin has as many as it may.
  Duration queue = std::chrono::seconds(60);
  /// For the lookup and the TCP connection, and then again for the TLS handshake.
  Duration connect = std::chrono::seconds(10);
  /// How long the server may neither send nor take a byte. It does not run while the caller is awaited.
  Duration response = std::chrono::seconds(60);
  /// How long an unused connection is kept. The server's Keep-Alive field may shorten it.
  Duration idle = std::chrono::seconds(4);
  /// How long a body waits for "100 Continue" before it is sent anyway.
  Duration proceed = std::chrono::seconds(1);
};

struct ClientOptions {
  ParserOptions parser;
  ClientTimeouts timeouts;
  /// Whom to trust over HTTPS, and a certificate of our own. Without it, the system's authorities. A server's
  /// chain and name are always verified.
  std::optional<tls::Context> tls;
  /// These three are for each origin. A call that finds the queue full fails with EAGAIN.
  std::size_t max_connections = 256;  ///< At least one.
  std::size_t max_idle_connections = 256;
  std::size_t max_queued_calls = 16 * 1024;
};

/// What to ask for. Its views are copied before the call that takes it returns.
struct Request {
  std::string_view method = "GET";
  /// http: or https:, without credentials.
  std::string_view url;
  /// Host and the body's framing are added unless they are here. "Expect: 100-continue" holds the body back.
  Fields fields;
  /// The whole body. Client::begin() takes none.
  std::string_view body;
  /// Replaces the URL's path and query: "host:port" for CONNECT, a whole URL for a proxy, or "*".
  std::string_view target;
  /// Carries this one call outside the pool: a Unix socket or a tunnel, say. An https: URL adds TLS to it.
  std::unique_ptr<Stream> stream;
};

/// A call ends with exactly one of the last three, unless it is aborted. Any may be left out.
/// What they are passed is valid during the callback only.
struct ResponseCallbacks {
  Function<void(const Head& head)> on_interim;  ///< Each 1xx response but 101.
  Function<void(const Head& head)> on_head;
  Function<void(std::string_view data)> on_data;
  Function<void(Fields trailers)> on_end;
  Function<void(Error error)> on_error;

  /// Instead of on_head, for 101 to a request with an Upgrade field or 2xx to CONNECT. It gets the paused
  /// stream and the bytes already read from it. Both views die with the stream.
  Function<void(const Head& head, std::unique_ptr<Stream> stream, std::string_view leftover)> on_upgrade;
};

/// A whole response, which owns its text.
struct Response {
  unsigned status = 0;
  Buffer body;

  [[nodiscard]] Fields fields() const noexcept { return {fields_.data(), fields_.size()}; }

 private:
  friend class Client;
  std::vector<Field> fields_;
  Buffer field_text_;
};

/// One request and its response. It belongs to its client's thread.
///
/// It goes on whether or not anybody keeps it, and may be kept for any time. Its callbacks are released when
/// they can no longer run, so they may own it. None runs inside a call to it or to the client.
class Call : public std::enable_shared_from_this<Call> {
 public:
  explicit Call(Loop& loop) noexcept : loop_(loop) {}

  /// After Client::begin(). The body is chunked unless the request has its Content-Length, which it must then
  /// match. Writes are queued without limit: watch writable(). They fail with EPIPE once the call is over.
  Result<void> write(std::string_view data);
  Result<void> end(Fields trailers = {});

  [[nodiscard]] bool writable() const noexcept;

  /// Calls back once, when writable() is true. Also if the response has ended and the rest of the body is not
  /// wanted, which the next write() then says. If the call fails or is over, `callback` is destroyed.
  void when_writable(Callback callback);

  /// Stops or restarts everything that comes from the server.
  void pause();
  void resume();

  /// Gives up the call and closes its connection. No callback runs afterwards.
  void abort();

 private:
  friend class Client;
  friend ClientConnection;
  friend ClientOrigin;

  Result<void> compose(const Request& request, std::string_view host, std::string_view target, bool streamed);
  [[nodiscard]] Result<void> require_open_body() const noexcept;
  template <class Put>
  void output(std::size_t max_bytes, Put put_bytes);
  void fail(Error error);
  void report_writable();
  void report_writable_soon();

  Loop& loop_;
  std::shared_ptr<ResponseCallbacks> callbacks_;  // Shared with a running callback, which may abort.
  Callback on_writable_;
  ClientConnection* connection_ = nullptr;
  ClientOrigin* queued_at_ = nullptr;
  std::list<std::shared_ptr<Call>>::iterator queue_place_;
  TimePoint queued_since_;
  Buffer head_;
  Bytes whole_body_;
  Buffer held_body_;  // What was written before the connection, or the server, was ready.
  std::optional<std::uint64_t> remaining_bytes_;
  bool is_head_ = false;
  bool is_connect_ = false;
  bool asks_upgrade_ = false;
  bool asks_close_ = false;
  bool expects_continue_ = false;
  bool repeatable_ = false;
  bool chunked_ = false;
  bool body_ended_ = false;
  bool paused_ = false;
};

using CallPtr = std::shared_ptr<Call>;

/// Makes HTTP/1.1 requests over a pool of connections for each origin. For its loop's thread only.
///
/// It may be destroyed at any moment, which aborts every call. Idle connections do not keep the loop running.
/// A request that is malformed or finds the queue full is refused at once, and none of it is sent.
class Client {
 public:
  /// `pool` looks names up, and must outlive the client.
  Client(Loop& loop, Pool& pool, ClientOptions options = {});
  Client(const Client&) = delete;
  ~Client();

  /// Sends a whole request, and collects a whole response. A body over `max_body_bytes` is EMSGSIZE.
  Result<CallPtr> fetch(Request request, Function<void(Result<Response>)> done,
                        std::size_t max_body_bytes = 16 << 20);

  /// Sends a whole request, and streams the response.
  Result<CallPtr> send(Request request, ResponseCallbacks callbacks);

  /// Streams both. The body follows through Call::write() and Call::end().
  Result<CallPtr> begin(Request request, ResponseCallbacks callbacks);

  /// Over all origins, idle ones and those still connecting included.
  [[nodiscard]] std::size_t connection_count() const noexcept;

 private:
  friend ClientConnection;
  friend ClientOrigin;

  Result<CallPtr> start(Request request, ResponseCallbacks callbacks, bool streamed);
  void keep_session(const std::string& origin, std::string_view session);

  Loop& loop_;
  Pool& pool_;
  ClientOptions options_;
  std::map<std::string, std::unique_ptr<ClientOrigin>, std::less<>> origins_;
  std::map<std::string, std::string> sessions_;  // For resuming TLS, by origin.
};

}  // namespace eddy::http
