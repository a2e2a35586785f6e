// A URL object in JavaScript holds only its serialisation and offsets, so making one needs no native memory.
#include <eddy/url/host.h>
#include <eddy/url/url.h>

#include <cctype>
#include <cstring>

#include "runtime/js/js.h"

namespace eddy::js {
namespace {

// The offsets of the URL that was returned last, in the order of url::Offsets.
Shared<std::uint32_t> offsets(sizeof(url::Offsets) / sizeof(std::uint32_t));

struct Scratch {
  url::Url url;
  bool is_valid = false;
  // A server resolves every request against the same base, so the last one is kept.
  std::string base_text;
  std::optional<url::Url> base;
};

// Memory is reused between calls, except after an unusually long URL.
Scratch& scratch_of(Realm& realm) {
  constexpr std::size_t max_kept_bytes = 65536;
  auto& scratch = realm.state<Scratch>();
  if (scratch.url.href().size() + scratch.base_text.size() > max_kept_bytes)
    std::ignore = std::exchange(scratch, {});
  return scratch;
}

// The href, or true if that is the input itself, which saves making a string. False if there is no such URL.
Value publish(Realm& realm, const Scratch& scratch, std::string_view input) {
  if (!scratch.is_valid) return v8::False(realm.isolate());
  const url::Url& url = scratch.url;
  std::memcpy(offsets.in(realm).data(), &url.offsets(), sizeof(url::Offsets));
  return url.href() == input ? Value(v8::True(realm.isolate())) : to_js(realm, Latin1View{url.href()});
}

Value parse(Realm& realm, const Data& input) {
  Scratch& scratch = scratch_of(realm);
  scratch.is_valid = scratch.url.assign(input.view());
  return publish(realm, scratch, input.view());
}

// Only what comes before the path can be at fault, so the usual URL is parsed no further.
bool can_parse(Realm& realm, const Data& input) {
  std::string_view text = input.view();
  const std::size_t host = text.starts_with("https://") ? 8 : text.starts_with("http://") ? 7 : text.size();
  if (host < text.size() && text.size() <= url::Url::max_input_bytes && std::isalnum(text[host] & 0xff)) {
    if (const std::size_t slash = text.find('/', host); slash != text.npos) text = text.substr(0, slash + 1);
  }
  Scratch& scratch = scratch_of(realm);
  return scratch.is_valid = scratch.url.assign(text);
}

Value resolve(Realm& realm, const Data& input, const Data& base) {
  Scratch& scratch = scratch_of(realm);
  if (scratch.base_text != base.view()) {
    scratch.base_text = base.view();
    scratch.base = url::Url::parse(base.view());
  }
  scratch.is_valid = scratch.base && scratch.url.assign(input.view(), &*scratch.base);
  return publish(realm, scratch, input.view());
}

Value update(Realm& realm, const Data& href, url::Part part, const Data& value) {
  Scratch& scratch = scratch_of(realm);
  // A URL is mostly edited just after it was made, or edited.
  if (!scratch.is_valid || scratch.url.href() != href.view())
    scratch.is_valid = scratch.url.assign(href.view());
  if (scratch.is_valid) scratch.url.set(part, value.view());
  return publish(realm, scratch, href.view());
}

std::optional<std::string> parse_host(const Data& text) { return url::parse_host(text.view()); }
std::optional<std::string> to_ascii(const Data& domain) { return url::domain_to_ascii(domain.view()); }
std::string to_unicode(const Data& domain) { return url::domain_to_unicode(domain.view()); }

EDDY_BINDING(url, b) {
  b.shared("offsets", offsets);
  b.function<&parse>("parse");
  b.function<&can_parse>("canParse");
  b.function<&resolve>("resolve");
  b.function<&update>("update");
  b.function<&parse_host>("parseHost");
  b.function<&to_ascii>("toASCII");
  b.function<&to_unicode>("toUnicode");
  b.constant("PROTOCOL", url::Part::protocol);
  b.constant("USERNAME", url::Part::username);
  b.constant("PASSWORD", url::Part::password);
  b.constant("HOST", url::Part::host);
  b.constant("HOSTNAME", url::Part::hostname);
  b.constant("PORT", url::Part::port);
  b.constant("PATHNAME", url::Part::pathname);
  b.constant("SEARCH", url::Part::search);
  b.constant("HASH", url::Part::hash);
}

}  // namespace
}  // namespace eddy::js
