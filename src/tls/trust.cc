#include <eddy/fs/directory.h>
#include <eddy/fs/file.h>

#include <unordered_set>

#include "tls/internal.h"

namespace eddy::tls {
namespace {

// OpenSSL's own default is a path in the prefix that it was built for, which says nothing of this machine.
constexpr const char* bundles[] = {
    "/etc/ssl/certs/ca-certificates.crt",                 // Debian, Ubuntu, Arch, Gentoo
    "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",  // Fedora, RHEL
    "/etc/pki/tls/certs/ca-bundle.crt",                   // Older RHEL, Amazon Linux
    "/etc/ssl/ca-bundle.pem",                             // openSUSE
    "/etc/ssl/cert.pem",                                  // Alpine
};

const char* setting(const char* name) {
  const char* value = ::secure_getenv(name);
  return value && *value ? value : nullptr;
}

class Collector {
 public:
  void add_file(const std::string& path) {
    const auto pem = fs::read_file(path);
    if (!pem) return;
    const crypto::Bio bio = crypto::read_from(pem->view());
    unsigned char* der = nullptr;
    long size = 0;
    while (bio && PEM_bytes_read_bio(&der, &size, nullptr, PEM_STRING_X509_TRUSTED, bio.get(), no_passphrase,
                                     nullptr)) {
      if (const auto [kept, is_new] = seen_.emplace(text_of(der, size)); is_new) found.push_back(*kept);
      OPENSSL_free(der);
    }
  }

  void add_directory(const std::string& path) {
    const auto entries = fs::list(path);
    if (!entries) return;
    for (const auto& entry : *entries) add_file(path + '/' + entry.name);
  }

  std::vector<std::string> found;

 private:
  std::unordered_set<std::string> seen_;
};

std::vector<std::string> read_system_encodings() {
  const crypto::DiscardErrors discard;
  Collector collector;
  const char* file = setting("SSL_CERT_FILE");
  const char* directories = setting("SSL_CERT_DIR");
  if (file) collector.add_file(file);
  for (std::string_view rest = directories ? directories : ""; !rest.empty();) {
    const std::string_view path = rest.substr(0, rest.find(':'));
    collector.add_directory(std::string(path));
    rest.remove_prefix(std::min(rest.size(), path.size() + 1));
  }
  if (file || directories) return std::move(collector.found);

  for (const char* bundle : bundles) {
    if (collector.found.empty()) collector.add_file(bundle);
  }
  if (collector.found.empty()) collector.add_directory("/etc/ssl/certs");
  return std::move(collector.found);
}

/// Leaves OpenSSL's reason for stopping in its queue.
Certificates read_pem(std::string_view pem) {
  const crypto::Bio bio = crypto::read_from(pem);
  Certificates found;
  while (X509* next = crypto::read_certificate(bio)) found.emplace_back(next);
  return found;
}

ExtraAuthorities read_extra_authorities() {
  const char* path = setting("NODE_EXTRA_CA_CERTS");
  if (!path) return {};
  const auto pem = fs::read_file(path);
  if (!pem) return {{}, Error{pem.error().code, "open"}};
  const crypto::DiscardErrors discard;
  ExtraAuthorities extra{read_pem(pem->view()), {}};
  if (ERR_GET_REASON(ERR_peek_last_error()) != PEM_R_NO_START_LINE) {
    extra.problem = crypto::take_openssl_error("parse");
  } else if (extra.found.empty() && !pem->empty()) {
    extra.problem = make_error(Errc::no_certificates, "parse");
  }
  return extra;
}

}  // namespace

Certificates parse_authorities(std::string_view pem) {
  const crypto::DiscardErrors discard;
  return read_pem(pem);
}

// These are never freed, because other threads may be using them while the process exits.

const std::vector<std::string>& system_encodings() {
  static const auto* const list = new std::vector(read_system_encodings());
  return *list;
}

const Certificates& system_authorities() {
  static const auto* const list = [] {
    const crypto::DiscardErrors discard;
    auto* parsed = new Certificates;
    for (const std::string& der : system_encodings()) {
      if (X509* certificate = crypto::from_der(d2i_X509_AUX, der)) parsed->emplace_back(certificate);
    }
    return parsed;
  }();
  return *list;
}

const ExtraAuthorities& extra_authorities() {
  static const auto* const list = new ExtraAuthorities(read_extra_authorities());
  return *list;
}

void add_default_authorities(X509_STORE* store) {
  const crypto::DiscardErrors discard;
  for (const auto& authority : system_authorities()) X509_STORE_add_cert(store, authority.native_handle());
  for (const auto& authority : extra_authorities().found)
    X509_STORE_add_cert(store, authority.native_handle());
}

}  // namespace eddy::tls
