#pragma once

#include <eddy/core/fd.h>
#include <eddy/net/address.h>

#include "runtime/host/open_files.h"
#include "runtime/js/js.h"

namespace eddy::js {

/// An IP address and a port, or without a port the path of a Unix socket.
inline Result<Address> parse_address(const std::string& host, std::optional<std::uint16_t> port) {
  if (!port) return Address::local(host);
  Result<Address> address = Address::ip(host, *port);
  // Node ignores a zone that it does not know.
  if (!address && address.error().is(ENODEV)) return Address::ip(host.substr(0, host.find('%')), *port);
  return address;
}

/// Gives `out` the properties of Node's AddressInfo, if `address` is an IP address.
inline int describe_address(Realm& realm, const Result<Address>& address, v8::Local<v8::Object> out) {
  if (!address) return status(address.error());
  if (address->octets().empty()) return 0;
  const char* family = address->family() == Family::ipv6 ? "IPv6" : "IPv4";
  const bool complete = detail::set_field(realm, out, "address", to_js(realm, address->host())) &&
                        detail::set_field(realm, out, "family", realm.name(family)) &&
                        detail::set_field(realm, out, "port", to_js(realm, address->port()));
  return complete ? 0 : -EINVAL;
}

/// Lends `number` to `adopt`, which takes it on success only.
template <class Adopt>
auto with_descriptor(Realm& realm, int number, Adopt adopt) {
  Fd fd(number);
  auto result = adopt(std::move(fd));
  std::ignore = fd.release();  // NOLINT(bugprone-use-after-move)
  if (result) OpenFiles::of(realm).forget(number);
  return result;
}

}  // namespace eddy::js
