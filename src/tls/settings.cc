// Making a Stream, and what can be set on one.
#include "tls/internal.h"

namespace eddy::tls {
namespace {

constexpr const char* configuring = "configure";

Result<std::unique_ptr<Stream>> started(Role role, std::unique_ptr<eddy::Stream> lower, Context context,
                                        const StreamOptions& options) {
  Result<std::unique_ptr<Stream>> stream = Stream::create(lower->loop(), role, std::move(context), options);
  if (stream) (*stream)->start(std::move(lower));
  return stream;
}

}  // namespace

Result<std::unique_ptr<Stream>> Stream::connect(std::unique_ptr<eddy::Stream> lower, Context context,
                                                const StreamOptions& options) {
  return started(Role::client, std::move(lower), std::move(context), options);
}

Result<std::unique_ptr<Stream>> Stream::accept(std::unique_ptr<eddy::Stream> lower, Context context,
                                               const StreamOptions& options) {
  return started(Role::server, std::move(lower), std::move(context), options);
}

Result<std::unique_ptr<Stream>> Stream::create(Loop& loop, Role role, Context context,
                                               const StreamOptions& options) {
  SSL* ssl = SSL_new(context.state().native.get());
  EDDY_OPENSSL_TRY(configuring, ssl);
  std::unique_ptr<Stream> stream(new Stream(loop, role, std::move(context), ssl, options));
  BIO* bio = Callbacks::new_bio(ssl);
  EDDY_OPENSSL_TRY(configuring, bio && SSL_set_app_data(ssl, stream.get()));
  SSL_set_bio(ssl, bio, bio);

  Handshake& handshake = stream->handshake();
  handshake.timeout = options.handshake_timeout;
  stream->set_verify(options.verify);
  if (!options.protocols.empty()) EDDY_TRY(stream->set_protocols(options.protocols));
  if (role == Role::server) {
    SSL_set_accept_state(ssl);
    if (options.wait_at_hello) handshake.stop = Handshake::Stop::wanted;
    return stream;
  }

  SSL_set_connect_state(ssl);
  if (options.wait_at_hello) handshake.stop = Handshake::Stop::reached;
  SSL_set_session_id_context(ssl, crypto::in(""), 0);
  const std::string& host = handshake.host = options.host;
  if (host.empty() && stream->verify_ == Verify::trusted) return make_error(Errc::no_host, configuring);
  if (!host.empty() && !is_ip_address(host))
    EDDY_TRY(stream->set_server_name(host.substr(0, host.size() - host.ends_with('.'))));
  if (!options.session.empty()) EDDY_TRY(stream->set_session(options.session));
  if (options.request_ocsp) SSL_set_tlsext_status_type(ssl, TLSEXT_STATUSTYPE_ocsp);
  return stream;
}

Result<void> Stream::set_server_name(const std::string& name) {
  if (role_ == Role::server || !crypto::is_c_string(name)) return Error::system(EINVAL, configuring);
  EDDY_OPENSSL_TRY(configuring, SSL_set_tlsext_host_name(ssl_, name.c_str()));
  server_name_ = name;
  return {};
}

void Stream::set_verify(Verify verify) {
  if (verify == Verify::by_role) verify = role_ == Role::client ? Verify::trusted : Verify::nothing;
  verify_ = verify;
  int mode = verify == Verify::nothing ? SSL_VERIFY_NONE : SSL_VERIFY_PEER;
  if (verify >= Verify::presented) mode |= SSL_VERIFY_FAIL_IF_NO_PEER_CERT;
  const SSL_verify_cb strict = [](int trusted, X509_STORE_CTX*) { return trusted; };
  const SSL_verify_cb lenient = [](int, X509_STORE_CTX*) { return 1; };
  SSL_set_verify(ssl_, mode, verify == Verify::trusted ? strict : lenient);
  apply_trust();
}

void Stream::apply_trust() {
  if (verify_ == Verify::nothing) return;  // So a plain server never reads the system's authorities.
  const Context::State& state = context_.state();
  SSL_set1_verify_cert_store(
      ssl_, state.shares_trust ? default_store() : SSL_CTX_get_cert_store(state.native.get()));
}

Result<void> Stream::set_protocols(const std::vector<std::string>& protocols) {
  std::string wire;
  for (const std::string& name : protocols) {
    if (name.empty() || name.size() > 255) return make_error(Errc::invalid_protocol_name, configuring);
    wire += static_cast<char>(name.size());
    wire += name;
  }
  if (role_ == Role::server) {
    protocols_ = std::move(wire);
  } else {
    EDDY_OPENSSL_TRY(configuring, SSL_set_alpn_protos(ssl_, crypto::in(wire), wire.size()) == 0);
  }
  return {};
}

Result<void> Stream::set_session(std::string_view session) {
  Owned<SSL_SESSION, SSL_SESSION_free> parsed(crypto::from_der(d2i_SSL_SESSION, session));
  EDDY_OPENSSL_TRY(configuring, parsed);
  if (role_ == Role::server) {
    handshake().found_session = std::move(parsed);
    return {};
  }
  // The label is for servers, but a client too refuses to resume under another one.
  unsigned size = 0;
  const unsigned char* label = SSL_SESSION_get0_id_context(parsed.get(), &size);
  EDDY_OPENSSL_TRY(configuring,
                   SSL_set_session_id_context(ssl_, label, size) && SSL_set_session(ssl_, parsed.get()));
  return {};
}

Result<void> Stream::use_identity(const Context& context) {
  const Context::State& state = context.state();
  if (state.identities.empty()) return {};
  // Not SSL_set_SSL_CTX, which would also replace the ciphers that the server has been told to allow.
  SSL_certs_clear(ssl_);
  for (const auto& [certificate, key, chain] : state.identities)
    EDDY_OPENSSL_TRY(configuring, SSL_use_cert_and_key(ssl_, certificate, key, chain, 1));
  if (!(SSL_CTX_get_mode(state.native.get()) & SSL_MODE_NO_AUTO_CHAIN)) {
    SSL_clear_mode(ssl_, SSL_MODE_NO_AUTO_CHAIN);
    SSL_set1_chain_cert_store(ssl_, SSL_CTX_get_cert_store(state.native.get()));
  }
  return {};
}

Result<void> Stream::use_context(const Context& context) {
  EDDY_TRY(use_identity(context));
  // Otherwise a client that one name's authorities admitted could resume its session under another name.
  const std::string scope = context_.state().session_label + '\0' + server_name_;
  unsigned char label[SHA256_DIGEST_LENGTH];
  EDDY_OPENSSL_TRY(configuring,
                   EVP_Digest(scope.data(), scope.size(), label, nullptr, EVP_sha256(), nullptr) &&
                       SSL_set_session_id_context(ssl_, label, sizeof label));
  context_ = context;
  apply_trust();
  SSL_set_client_CA_list(ssl_, SSL_dup_CA_list(SSL_CTX_get_client_CA_list(context.state().native.get())));
  return {};
}

void Stream::staple_ocsp_response(std::string_view der) { handshake().stapled = der; }

Result<void> Stream::use_shared_keys(const std::optional<std::string>& hint) {
  SSL_set_psk_server_callback(ssl_, role_ == Role::server ? Callbacks::server_key : nullptr);
  SSL_set_psk_client_callback(ssl_, role_ == Role::client ? Callbacks::client_key : nullptr);
  if (hint) EDDY_OPENSSL_TRY(configuring, SSL_use_psk_identity_hint(ssl_, hint->c_str()));
  return {};
}

void Stream::proceed() {
  if (!waiting_at_hello()) return;
  handshake_->stop = Handshake::Stop::no;
  wake();
}

Result<void> Stream::renegotiate() {
  EDDY_OPENSSL_TRY("renegotiate", SSL_renegotiate(ssl_) == 1);
  read_due_ = true;
  wake();
  return {};
}

bool Stream::set_max_record_bytes(std::size_t size) noexcept {
  return size <= SSL3_RT_MAX_PLAIN_LENGTH && SSL_set_max_send_fragment(ssl_, static_cast<long>(size)) == 1;
}

void Stream::trace() noexcept {
  static BIO* const standard_error = BIO_new_fp(stderr, BIO_NOCLOSE);
  SSL_set_msg_callback(
      ssl_, [](int sent, int version, int type, const void* data, std::size_t size, SSL* ssl, void*) {
        ERR_set_mark();
        SSL_trace(sent, version, type, data, size, ssl, standard_error);
        ERR_pop_to_mark();
      });
}

}  // namespace eddy::tls
