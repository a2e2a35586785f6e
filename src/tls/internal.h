#pragma once

#include <eddy/tls/stream.h>

#include "crypto/openssl.h"
// After the header above, which turns off what OpenSSL has deprecated.
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

namespace eddy::tls {

using crypto::no_passphrase;
using crypto::Owned;
using crypto::text_of;

struct Context::State {
  /// The members belong to `native`.
  struct Identity {
    X509* certificate;
    EVP_PKEY* key;
    STACK_OF(X509) * chain;
  };

  Owned<SSL_CTX, SSL_CTX_free> native;
  std::vector<Identity> identities;
  std::string session_label;
  TicketKeys ticket_keys{};
  /// Until it has authorities of its own, a context shares default_store() and its own store is empty.
  bool shares_trust = true;
};

/// The default authorities. It lasts as long as the process.
X509_STORE* default_store();
void add_default_authorities(X509_STORE* store);

/// system_authorities() in DER, unparsed.
const std::vector<std::string>& system_encodings();

/// What OpenSSL's callbacks need, and what they leave to be reported once OpenSSL has returned.
struct Stream::Handshake {
  enum class Stop : std::uint8_t { no, wanted, reached };

  Duration timeout{};
  std::optional<Timer> deadline;
  std::string host;
  Stop stop = Stop::no;
  Owned<SSL_SESSION, SSL_SESSION_free> found_session;
  std::string stapled;
  /// A client's messages. The last ones, with its certificate, wait until the server has been accepted.
  Buffer flight;

  std::optional<Hello> hello;
  std::vector<std::string> secrets;
  std::optional<std::string> ocsp_response;
  std::vector<std::pair<std::string, Buffer>> sessions;
  bool complete = false;
};

/// OpenSSL's way into a Stream. Each finds it through the SSL object, where it is null once destroyed.
struct Callbacks {
  static void install(SSL_CTX* context);
  static BIO* new_bio(SSL* ssl);
  static bool used_shared_key(const SSL* ssl);

  static int read(BIO* bio, char* data, std::size_t size, std::size_t* done);
  static int write(BIO* bio, const char* data, std::size_t size, std::size_t* done);
  static int hello(SSL* ssl, int* alert, void*);
  static int choose_protocol(SSL* ssl, const unsigned char** chosen, unsigned char* chosen_size,
                             const unsigned char* offered, unsigned offered_size, void*);
  static void progress(const SSL* ssl, int where, int);
  static int new_session(SSL* ssl, SSL_SESSION* session);
  static SSL_SESSION* find_session(SSL* ssl, const unsigned char* id, int size, int* copy);
  static void secret(const SSL* ssl, const char* line);
  static int ocsp(SSL* ssl, void*);
  static unsigned server_key(SSL* ssl, const char* identity, unsigned char* key, unsigned max_key);
  static unsigned client_key(SSL* ssl, const char* hint, char* identity, unsigned max_identity,
                             unsigned char* key, unsigned max_key);
};

inline crypto::Certificate share(X509* certificate) {
  X509_up_ref(certificate);
  return crypto::Certificate(certificate);
}

inline Error verification_error(long code) noexcept {
  return {{static_cast<int>(code), verification_category()}, "handshake"};
}

bool is_ip_address(const std::string& host) noexcept;

}  // namespace eddy::tls
