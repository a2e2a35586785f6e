#pragma once

#include <eddy/http/client.h>
#include <eddy/http/server_connection.h>
#include <eddy/websocket/connection.h>

// The opening handshake, on either side. Each gives a Connection that has yet to be started.

namespace eddy::websocket {

struct HandshakeOptions {
  /// Subprotocols, the most wanted first. If the two sides share none, the connection opens without one.
  std::vector<std::string> protocols;

  /// Offers or accepts permessage-deflate.
  std::optional<DeflateOptions> deflate;

  /// For a server: the origins, such as "https://example.com", whose pages may connect besides the host's
  /// own. "*" admits all. Browsers send cookies with any page's handshake. Other clients name no origin,
  /// and pass.
  std::vector<std::string> origins;

  ConnectionOptions connection;
};

/// Whether `request` asks for WebSocket, rightly or not.
[[nodiscard]] bool is_handshake(const http::Head& request) noexcept;

/// Inside an HTTP handler: answers with 101 and `fields`, and passes the connection to `opened` later, unless
/// the client goes first. A wrong handshake is answered with 400, 403 or 426, and its fault is returned.
Result<void> accept(const http::Head& request, http::Exchange& exchange, const HandshakeOptions& options,
                    Function<void(std::unique_ptr<Connection>)> opened, http::Fields fields = {});

struct HandshakeError : Error {
  unsigned status = 0;  ///< Of the server's response, if there was one.
};

using Opened = Result<std::unique_ptr<Connection>, HandshakeError>;

/// Opens a connection to a ws: or wss: URL, under the client's timeouts and TLS settings. Of `request`,
/// `url`, `fields` and `stream` count. `done` runs once, unless the call that is returned is aborted first.
Result<http::CallPtr> connect(http::Client& client, http::Request request, const HandshakeOptions& options,
                              Function<void(Opened)> done);

}  // namespace eddy::websocket
