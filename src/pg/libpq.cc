#include "pg/libpq.h"

#include <openssl/ssl.h>

namespace eddy::pg::detail {

eddy::Result<Fd> duplicate_socket(const PGconn* native) {
  Fd copy = Fd::copy_of(PQsocket(native));
  if (!copy) return eddy::Error::last("connect");
  return copy;
}

bool queue_sync(PGconn* native) noexcept {
#ifdef LIBPQ_HAS_SEND_PIPELINE_SYNC
  return PQsendPipelineSync(native);
#else
  return PQpipelineSync(native);
#endif
}

bool has_decrypted_input(PGconn* native) noexcept {
  const auto* const tls = static_cast<const SSL*>(PQsslStruct(native, "OpenSSL"));
  return tls && SSL_pending(tls) > 0;
}

Function<eddy::Result<void>()> make_canceller(PGconn* native) {
#ifdef LIBPQ_HAS_ASYNC_CANCEL
  // Unlike the older call, this one encrypts the connection's secret key and keeps to connect_timeout.
  auto send = [cancel = std::shared_ptr<PGcancelConn>(PQcancelCreate(native), PQcancelFinish)] {
    return PQcancelBlocking(cancel.get());
  };
#else
  auto send = [cancel = std::shared_ptr<PGcancel>(PQgetCancel(native), PQfreeCancel)] {
    char reason[256];
    return PQcancel(cancel.get(), reason, sizeof reason);
  };
#endif
  return [send = std::move(send)]() -> eddy::Result<void> {
    if (!send()) return eddy::Error::system(ECONNABORTED, "cancel");
    return {};
  };
}

}  // namespace eddy::pg::detail
