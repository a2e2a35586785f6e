// TLS contexts, and the handle of a TLSSocket. Certificates and keys are those of binding:keys.
#include <eddy/tls/stream.h>

#include "runtime/bindings/keys.h"
#include "runtime/bindings/relay.h"

namespace eddy::js {

using CertificateBoxes = std::vector<Boxed<crypto::Certificate>*>;

struct ContextSettings : tls::ContextOptions {
  std::vector<CertificateBoxes> chain_boxes;
  std::vector<Boxed<crypto::Key>*> key_boxes;
  std::optional<CertificateBoxes> authority_boxes;
  std::optional<int> lifetime_s;
};

struct StreamSettings : tls::StreamOptions {
  double timeout_ms = 0;
  double window_s = 0;
};

EDDY_FIELDS(ContextSettings, field("chains", &T::chain_boxes), field("keys", &T::key_boxes),
            field("authorities", &T::authority_boxes), field("revocationLists", &T::revocation_lists),
            field("allowPartialChain", &T::allow_partial_chain), field("minVersion", &T::min_version),
            field("maxVersion", &T::max_version), field("ciphers", &T::ciphers), field("suites", &T::suites),
            field("groups", &T::groups), field("sigalgs", &T::signature_algorithms),
            field("dhParameters", &T::dh_parameters), field("preferServerCiphers", &T::prefer_server_ciphers),
            field("opensslOptions", &T::openssl_options), field("sessionLabel", &T::session_label),
            field("sessionLifetime", &T::lifetime_s));
EDDY_FIELDS(StreamSettings, field("verify", &T::verify), field("timeout", &T::timeout_ms),
            field("maxRenegotiations", &T::max_renegotiations), field("renegotiationWindow", &T::window_s),
            field("waitAtHello", &T::wait_at_hello), field("requestOcsp", &T::request_ocsp));
EDDY_FIELDS(tls::CipherSuite, field("name", &T::name), field("standardName", &T::standard_name),
            field("version", &T::version));
EDDY_FIELDS(tls::KeyExchange, field("type", &T::type), field("name", &T::name), field("size", &T::bits));

namespace {

using crypto::Certificate;
using std::optional;
using std::string;

Hook<void(Latin1View protocol, Latin1View server_name)> secure_hook;
Hook<void(Latin1View server_name, std::vector<Latin1View> protocols, Copied session_id, bool has_ticket,
          bool wants_ocsp)>
    hello_hook;
Hook<void(Copied id, Copied session)> session_hook;
Hook<void(Copied)> secret_hook;
Hook<void(Copied)> ocsp_hook;
Hook<void(optional<std::string_view>)> shared_key_hook;

tls::Certificates unbox(const CertificateBoxes& boxes) {
  tls::Certificates certificates;
  for (const auto* box : boxes) certificates.push_back(box->value);
  return certificates;
}

struct ContextHandle final : Wrapper {
  // The collector cannot see OpenSSL's memory.
  static constexpr int typical_bytes = 32 * 1024;

  ContextHandle(Realm& realm, tls::Context context) : Wrapper(realm), context(std::move(context)) {
    realm.adjust_external_bytes(typical_bytes);
  }
  ~ContextHandle() override { realm().adjust_external_bytes(-typical_bytes); }

  Result<void> add_authority(Boxed<Certificate>& box) { return context.add_authority(box.value); }
  tls::Certificates certificate_and_issuer() const { return context.certificate_and_issuer(); }
  std::vector<string> cipher_names() const { return context.cipher_names(); }
  Copied ticket_keys() const { return {{context.ticket_keys().data(), context.ticket_keys().size()}}; }

  Result<void> set_ticket_keys(const ByteView& bytes) {
    tls::TicketKeys keys;
    if (bytes.size() != keys.size()) return Error::system(EINVAL, "set ticket keys");
    bytes.view().copy(keys.data(), keys.size());
    return context.set_ticket_keys(keys);
  }

  tls::Context context;
};

Result<std::unique_ptr<ContextHandle>> create_context(Realm& realm, ContextSettings settings) {
  for (const CertificateBoxes& chain : settings.chain_boxes) settings.chains.push_back(unbox(chain));
  for (const auto* box : settings.key_boxes) settings.keys.push_back(box->value);
  if (settings.authority_boxes) settings.authorities = unbox(*settings.authority_boxes);
  if (settings.lifetime_s) settings.session_lifetime = std::chrono::seconds(*settings.lifetime_s);
  Result<tls::Context> context = tls::Context::create(settings);
  EDDY_TRY(context);
  return std::make_unique<ContextHandle>(realm, *std::move(context));
}

Result<tls::Certificates> parse_chain(const Data& pem) { return Certificate::parse_all(pem.view()); }
tls::Certificates parse_authorities(const Data& pem) { return tls::parse_authorities(pem.view()); }
tls::Certificates system_authorities() { return tls::system_authorities(); }
std::pair<tls::Certificates, optional<Error>> extra_authorities() {
  return {tls::extra_authorities().found, tls::extra_authorities().problem};
}

Result<crypto::Key> parse_key(const Data& pem, const string& passphrase) {
  return crypto::Key::parse_private(pem.view(), {.passphrase = passphrase});
}

/// Once it is closed, settings are ignored and questions get undefined.
class TlsHandle final : public RelayHandle, private tls::Observer {
 public:
  TlsHandle(Realm& realm, std::unique_ptr<tls::Stream> stream) : RelayHandle(realm) {
    stream->set_observer(this);
    attach(std::move(stream));
    set_held(false);  // Until it starts, nothing can happen to it.
  }

  /// False if `lower` has no stream to lend, or lies too deep.
  bool start_over(StreamHandle& lower, const ByteView& already_read) {
    // So no stream can lie over itself.
    if (lower.depth().value_or(max_depth) >= max_depth) return false;
    std::unique_ptr<Stream> loan = can_start() ? lower.lend() : nullptr;
    if (!loan) return false;
    depth_ = *lower.depth() + 1;
    tls()->start(std::move(loan), already_read.view());
    set_held(true);
    return true;
  }

  void start_relay() {
    if (!can_start()) return;
    depth_ = 0;
    tls()->start(make_relay());
    set_held(true);
  }

  /// Closes the stream. Returns what a relay had yet to hand over, and whether all that was written has left.
  std::pair<Buffer, bool> release() {
    if (is_open() && approved_) tls()->flush();
    const bool sent = approved_ && queued_bytes() == 0;
    return {RelayHandle::release(), sent};
  }

  /// lib/ has accepted the peer.
  void approve() { approved_ = true; }

  void answer_shared_key(string identity, const ByteView& key) {
    answer_ = {std::move(identity), key.string()};
  }

  tls::Stream* tls() const noexcept { return static_cast<tls::Stream*>(stream()); }

 private:
  // Each layer decrypts on the stack.
  static constexpr int max_depth = 4;

  optional<int> depth() const noexcept override { return depth_; }
  bool can_start() const noexcept { return is_open() && !tls()->lower(); }

  /// A write ends from the loop, as in Node, so those that follow it meanwhile share a record.
  Result<std::size_t> send_directly(std::string_view data) override {
    tls()->write(data);
    return data.size();
  }

  void on_secure() override {
    emit(secure_hook, Latin1View{tls()->session().protocol()}, Latin1View{tls()->server_name()});
  }

  void on_hello(const tls::Hello& hello) override {
    std::vector<Latin1View> protocols;
    protocols.reserve(hello.protocols.size());
    for (const string& name : hello.protocols) protocols.push_back({name});
    emit(hello_hook, Latin1View{hello.server_name}, std::move(protocols), Copied{hello.session_id},
         hello.has_ticket, hello.wants_ocsp);
  }

  void on_session(std::string_view id, std::string_view session) override {
    emit(session_hook, Copied{id}, Copied{session});
  }
  void on_secret(std::string_view line) override { emit(secret_hook, Copied{line}); }
  void on_ocsp_response(std::string_view der) override { emit(ocsp_hook, Copied{der}); }

  optional<tls::SharedKey> shared_key(optional<std::string_view> name) override {
    const Ref self(*this);
    emit(shared_key_hook, name);
    return std::exchange(answer_, {});
  }

  optional<int> depth_;
  bool approved_ = false;
  optional<tls::SharedKey> answer_;
};

Result<std::unique_ptr<TlsHandle>> create_stream(Realm& realm, bool is_server, ContextHandle& context,
                                                 StreamSettings settings) {
  settings.handshake_timeout = time_limit(settings.timeout_ms);
  settings.renegotiation_window = time_limit(settings.window_s * 1000);
  settings.allow_truncation = true;
  auto stream = tls::Stream::create(realm.loop(), is_server ? tls::Role::server : tls::Role::client,
                                    context.context, settings);
  EDDY_TRY(stream);
  return std::make_unique<TlsHandle>(realm, *std::move(stream));
}

template <class T>
struct Maybe {
  using Type = optional<T>;
};
template <class T>
struct Maybe<optional<T>> : Maybe<T> {};

/// Makes a member function of tls::Session or tls::Stream into a method of the handle.
template <auto member>
struct Forwarded;

template <class R, class... Args, bool quiet, R (tls::Session::*member)(Args...) const noexcept(quiet)>
struct Forwarded<member> {
  static typename Maybe<R>::Type call(TlsHandle& handle, Args... args) {
    if (!handle.is_open()) return {};
    return (handle.tls()->session().*member)(args...);
  }
};

template <class R, class... Args, bool quiet, R (tls::Stream::*member)(Args...) noexcept(quiet)>
struct Forwarded<member> {
  static R call(TlsHandle& handle, Args... args) {
    return handle.is_open() ? (handle.tls()->*member)(args...) : R();
  }
};

template <auto member>
constexpr auto forwarded = &Forwarded<member>::call;

Result<void> set_session(TlsHandle& handle, const ByteView& session) {
  return forwarded<&tls::Stream::set_session>(handle, session.view());
}

void staple(TlsHandle& handle, const ByteView& der) {
  forwarded<&tls::Stream::staple_ocsp_response>(handle, der.view());
}

Result<void> use_context(TlsHandle& handle, ContextHandle& context, bool with_trust) {
  return (with_trust ? forwarded<&tls::Stream::use_context>
                     : forwarded<&tls::Stream::use_identity>)(handle, context.context);
}

/// `wire` is a run of names, each after a byte that gives its size.
Result<void> set_protocols(TlsHandle& handle, const ByteView& wire) {
  std::vector<string> names;
  for (std::string_view rest = wire.view(); !rest.empty(); rest.remove_prefix(1 + names.back().size())) {
    const std::size_t size = static_cast<unsigned char>(rest.front());
    if (size >= rest.size()) return tls::make_error(tls::Errc::invalid_protocol_name, "configure");
    names.emplace_back(rest.substr(1, size));
  }
  return forwarded<&tls::Stream::set_protocols>(handle, names);
}

Result<Buffer> export_key(TlsHandle& handle, std::uint32_t size, const string& label,
                          optional<Bytes> context) {
  if (!handle.is_open()) return Error::system(EBADF, "export key");
  return handle.tls()->session().export_key(size, label, context ? optional(context->view()) : std::nullopt);
}

EDDY_BINDING(tls, b) {
  using tls::Session;
  b.function<&parse_chain>("parseChain");
  b.function<&parse_key>("parseKey");
  b.function<&parse_authorities>("parseAuthorities");
  b.blocking<&system_authorities>("systemAuthorities");
  b.blocking<&extra_authorities>("extraAuthorities");
  b.function<&create_context>("createContext");
  b.type<ContextHandle>("ContextHandle")
      .method<&ContextHandle::add_authority>("addAuthority")
      .method<&ContextHandle::certificate_and_issuer>("certificateAndIssuer")
      .method<&ContextHandle::cipher_names>("cipherNames")
      .method<&ContextHandle::ticket_keys>("ticketKeys")
      .method<&ContextHandle::set_ticket_keys>("replaceTicketKeys");

  b.function<&create_stream>("createStream");
  b.type<TlsHandle>("TlsHandle")
      .extends<RelayHandle>()
      .method<&TlsHandle::start_over>("startOver")
      .method<&TlsHandle::start_relay>("startRelay")
      .method<&TlsHandle::approve>("approve")
      .method<&TlsHandle::release>("release")
      .method<&TlsHandle::answer_shared_key>("answerSharedKey")
      .method<&set_session>("setSession")
      .method<&set_protocols>("setProtocols")
      .method<&staple>("staple")
      .method<&use_context>("useContext")
      .method<&export_key>("exportKey")
      .method<forwarded<&tls::Stream::set_server_name>>("setServerName")
      .method<forwarded<&tls::Stream::set_verify>>("setVerify")
      .method<forwarded<&tls::Stream::use_shared_keys>>("useSharedKeys")
      .method<forwarded<&tls::Stream::report_sessions>>("reportSessions")
      .method<forwarded<&tls::Stream::report_secrets>>("reportSecrets")
      .method<forwarded<&tls::Stream::proceed>>("proceed")
      .method<forwarded<&tls::Stream::renegotiate>>("renegotiate")
      .method<forwarded<&tls::Stream::refuse_renegotiation>>("refuseRenegotiation")
      .method<forwarded<&tls::Stream::set_max_record_bytes>>("setMaxRecordBytes")
      .method<forwarded<&tls::Stream::trace>>("trace")
      .method<forwarded<&Session::version>>("version")
      .method<forwarded<&Session::cipher>>("cipher")
      .method<forwarded<&Session::key_exchange>>("keyExchange")
      .method<forwarded<&Session::shared_signature_algorithms>>("sharedSigalgs")
      .method<forwarded<&Session::resumed>>("resumed")
      .method<forwarded<&Session::local_certificate>>("localCertificate")
      .method<forwarded<&Session::peer_chain>>("peerChain")
      .method<forwarded<&Session::distrust>>("verifyError")
      .method<forwarded<&Session::peer_is>>("peerIs")
      .method<forwarded<&Session::save>>("saveSession")
      .method<forwarded<&Session::ticket>>("ticket")
      .method<forwarded<&Session::finished_message>>("finishedMessage");

  b.hook("setOnSecure", secure_hook);
  b.hook("setOnHello", hello_hook);
  b.hook("setOnSession", session_hook);
  b.hook("setOnSecret", secret_hook);
  b.hook("setOnOcspResponse", ocsp_hook);
  b.hook("setOnSharedKey", shared_key_hook);
  b.constant("VERIFY_NOTHING", tls::Verify::nothing);
  b.constant("VERIFY_REPORT", tls::Verify::report);
  b.constant("VERIFY_PRESENTED", tls::Verify::presented);
}

}  // namespace
}  // namespace eddy::js
