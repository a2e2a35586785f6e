#include <eddy/net/address.h>

#include <arpa/inet.h>
#include <net/if.h>
#include <sys/un.h>

#include <algorithm>
#include <charconv>
#include <cstddef>
#include <cstring>

namespace eddy {
namespace {

constexpr std::size_t path_offset = offsetof(sockaddr_un, sun_path);

template <class Native>
Address wrap(const Native& native, std::size_t size = sizeof(Native)) noexcept {
  return {reinterpret_cast<const sockaddr*>(&native), size};
}

template <class Native>
Native unwrap(const Address& address) noexcept {
  Native native;
  std::memcpy(&native, address.native(), sizeof native);
  return native;
}

Address ipv4(in_addr host, std::uint16_t port) noexcept {
  return wrap(sockaddr_in{.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = host});
}

Address ipv6(const in6_addr& host, std::uint16_t port, std::uint32_t zone = 0) noexcept {
  return wrap(sockaddr_in6{
      .sin6_family = AF_INET6, .sin6_port = htons(port), .sin6_addr = host, .sin6_scope_id = zone});
}

/// An interface's name or number.
std::optional<std::uint32_t> parse_zone(const std::string& zone) {
  if (const std::uint32_t index = ::if_nametoindex(zone.c_str())) return index;
  std::uint32_t index = 0;
  const auto [end, error] = std::from_chars(zone.data(), zone.data() + zone.size(), index);
  return error == std::errc() && *end == '\0' ? std::optional(index) : std::nullopt;
}

}  // namespace

Address::Address(const sockaddr* native, std::size_t size) noexcept
    : size_(static_cast<unsigned>(std::min(size, sizeof(sockaddr_un)))) {
  std::memcpy(storage_, native, size_);
}

Result<Address> Address::ip(std::string_view host, std::uint16_t port) {
  const Error invalid = Error::system(EINVAL, "parse address");
  const std::size_t percent = host.find('%');
  const std::string_view digits = host.substr(0, percent);
  char text[INET6_ADDRSTRLEN] = {};
  if (digits.size() >= sizeof text || host.find('\0') != std::string_view::npos) return invalid;
  digits.copy(text, digits.size());

  if (in_addr parsed; percent == std::string_view::npos && ::inet_pton(AF_INET, text, &parsed) == 1)
    return ipv4(parsed, port);
  in6_addr parsed;
  if (::inet_pton(AF_INET6, text, &parsed) != 1) return invalid;
  if (percent == std::string_view::npos) return ipv6(parsed, port);
  const std::optional<std::uint32_t> zone = parse_zone(std::string(host.substr(percent + 1)));
  if (!zone) return Error::system(ENODEV, invalid.operation);
  return ipv6(parsed, port, *zone);
}

Result<Address> Address::local(std::string_view path) {
  sockaddr_un native{.sun_family = AF_UNIX};
  const bool abstract = path.starts_with('\0');
  if (path.empty() || path.size() > sizeof native.sun_path ||
      (!abstract && path.find('\0') != std::string_view::npos))
    return Error::system(EINVAL, "parse address");
  path.copy(native.sun_path, path.size());
  return wrap(native, path_offset + path.size() + (abstract ? 0 : 1));
}

Address Address::any(Family family, std::uint16_t port) noexcept {
  return family == Family::ipv6 ? ipv6(in6addr_any, port) : ipv4({htonl(INADDR_ANY)}, port);
}

Address Address::loopback(Family family, std::uint16_t port) noexcept {
  return family == Family::ipv6 ? ipv6(in6addr_loopback, port) : ipv4({htonl(INADDR_LOOPBACK)}, port);
}

Family Address::family() const noexcept {
  switch (unwrap<sockaddr>(*this).sa_family) {
    case AF_INET:
      return Family::ipv4;
    case AF_INET6:
      return Family::ipv6;
    case AF_UNIX:
      return Family::local;
    default:
      return Family::none;
  }
}

std::uint16_t Address::port() const noexcept {
  static_assert(offsetof(sockaddr_in, sin_port) == offsetof(sockaddr_in6, sin6_port));
  return octets().empty() ? 0 : ntohs(unwrap<sockaddr_in>(*this).sin_port);
}

std::string_view Address::octets() const noexcept {
  if (family() == Family::ipv4) return {storage_ + offsetof(sockaddr_in, sin_addr), sizeof(in_addr)};
  if (family() == Family::ipv6) return {storage_ + offsetof(sockaddr_in6, sin6_addr), sizeof(in6_addr)};
  return {};
}

std::string Address::host() const {
  if (family() == Family::none) return {};
  if (family() == Family::local) {
    const std::string_view path(storage_ + path_offset, size_ - path_offset);
    return std::string(path.starts_with('\0') ? path : path.substr(0, path.find('\0')));
  }
  char text[INET6_ADDRSTRLEN];
  std::string host = ::inet_ntop(unwrap<sockaddr>(*this).sa_family, octets().data(), text, sizeof text);
  if (const std::uint32_t zone = family() == Family::ipv6 ? unwrap<sockaddr_in6>(*this).sin6_scope_id : 0) {
    char name[IF_NAMESIZE];
    host += '%';
    host += ::if_indextoname(zone, name) ? name : std::to_string(zone);
  }
  return host;
}

std::string Address::to_string() const {
  std::string text = host();
  if (octets().empty()) {
    std::ranges::replace(text, '\0', '@');
    return text;
  }
  return (family() == Family::ipv6 ? '[' + text + ']' : text) + ':' + std::to_string(port());
}

}  // namespace eddy
