#include <eddy/core/assert.h>
#include <eddy/text/percent.h>
#include <eddy/url/host.h>

#include <arpa/inet.h>
#include <unicode/uidna.h>

#include <algorithm>
#include <charconv>

#include "url/syntax.h"

namespace eddy::url {
namespace {

const UIDNA* idna() {
  // Immutable, so every thread shares it, and never closed, since they may outlast static destructors.
  static const UIDNA* const instance = [] {
    UErrorCode status = U_ZERO_ERROR;
    const UIDNA* opened =
        uidna_openUTS46(UIDNA_CHECK_BIDI | UIDNA_CHECK_CONTEXTJ | UIDNA_NONTRANSITIONAL_TO_ASCII |
                            UIDNA_NONTRANSITIONAL_TO_UNICODE,
                        &status);
    EDDY_ASSERT(U_SUCCESS(status));
    return opened;
  }();
  return instance;
}

// ICU's work on a label grows with the square of its length. DNS allows 253 bytes for a whole name.
constexpr std::size_t max_idna_bytes = 16384;

std::optional<std::string> convert_with(decltype(&uidna_nameToASCII_UTF8) convert, std::string_view domain) {
  if (domain.size() > max_idna_bytes) return std::nullopt;
  // The URL standard turns CheckHyphens and VerifyDnsLength off, for which ICU has no options.
  constexpr std::uint32_t tolerated = UIDNA_ERROR_EMPTY_LABEL | UIDNA_ERROR_LABEL_TOO_LONG |
                                      UIDNA_ERROR_DOMAIN_NAME_TOO_LONG | UIDNA_ERROR_LEADING_HYPHEN |
                                      UIDNA_ERROR_TRAILING_HYPHEN | UIDNA_ERROR_HYPHEN_3_4;
  std::string result(256, '\0');
  for (;;) {
    UErrorCode status = U_ZERO_ERROR;
    UIDNAInfo info = UIDNA_INFO_INITIALIZER;
    const int length = convert(idna(), domain.data(), static_cast<int>(domain.size()), result.data(),
                               static_cast<int>(result.size()), &info, &status);
    result.resize(length);
    if (status == U_BUFFER_OVERFLOW_ERROR) continue;
    if (U_FAILURE(status) || (info.errors & ~tolerated) != 0) return std::nullopt;
    return result;
  }
}

// One part of an IPv4 address, in decimal, octal or hexadecimal. A number too large for any address
// saturates.
std::optional<std::uint64_t> parse_ipv4_number(std::string_view text) {
  if (text.empty()) return std::nullopt;
  const bool is_hex = text.starts_with("0x");
  const int base = is_hex ? 16 : text[0] == '0' ? 8 : 10;
  if (is_hex) text.remove_prefix(2);
  std::uint64_t value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value, base);
  if (end != text.end()) return std::nullopt;
  return error == std::errc::result_out_of_range ? UINT64_MAX : value;
}

bool ends_in_number(std::string_view domain) {
  const std::string_view last = domain.substr(domain.rfind('.') + 1);
  if (last.empty() || !is_digit(last[0])) return false;
  return std::ranges::all_of(last, is_digit) || parse_ipv4_number(last);
}

std::optional<std::uint32_t> parse_ipv4(std::string_view text) {
  std::uint64_t address = 0;
  for (int bits_left = 32; bits_left > 0;) {
    const std::size_t dot = text.find('.');
    const auto number = parse_ipv4_number(text.substr(0, dot));
    // The last part fills all the bytes that remain.
    const int bits = dot == std::string_view::npos ? bits_left : 8;
    if (!number || *number >> bits != 0) break;
    address = address << bits | *number;
    if (dot == std::string_view::npos) return address;
    bits_left -= bits;
    text.remove_prefix(dot + 1);
  }
  return std::nullopt;
}

// inet_pton's grammar is the standard's. inet_ntop's output is not, since it writes some addresses with dots.
bool append_ipv6(std::string& out, std::string_view text) {
  std::array<std::uint16_t, 8> pieces{};
  if (text.find('\0') != std::string_view::npos) return false;
  if (inet_pton(AF_INET6, std::string(text).c_str(), pieces.data()) != 1) return false;

  std::size_t gap_start = pieces.size();
  std::size_t gap_length = 1;
  for (std::size_t index = 0, zeros = 0; index < pieces.size(); ++index) {
    zeros = pieces[index] == 0 ? zeros + 1 : 0;
    if (zeros <= gap_length) continue;
    gap_length = zeros;
    gap_start = index + 1 - zeros;
  }
  out += '[';
  for (std::size_t index = 0; index < pieces.size(); ++index) {
    if (index == gap_start) {
      out += index == 0 ? "::" : ":";
      index += gap_length - 1;
      continue;
    }
    char digits[4];
    out.append(digits, std::to_chars(digits, std::end(digits), ntohs(pieces[index]), 16).ptr);
    if (index + 1 < pieces.size()) out += ':';
  }
  out += ']';
  return true;
}

bool append_domain(std::string& out, std::string_view text) {
  const std::size_t start = out.size();
  const unsigned sets = sets_in(text);
  if ((sets & (forbidden_in_domain | upper_case)) == 0) {
    out += text;
  } else {
    const auto ascii = domain_to_ascii(text::percent_decode(text));
    if (!ascii || (sets_in(*ascii) & forbidden_in_domain) != 0) return false;
    out += *ascii;
  }

  std::string_view domain = std::string_view(out).substr(start);
  if (domain.empty()) return false;
  if (domain.ends_with('.')) domain.remove_suffix(1);
  if (!ends_in_number(domain)) return true;
  const auto address = parse_ipv4(domain);
  if (!address) return false;
  out.resize(start);
  for (int shift = 24; shift >= 0; shift -= 8) {
    out += std::to_string(*address >> shift & 0xFF);
    if (shift > 0) out += '.';
  }
  return true;
}

}  // namespace

bool append_host(std::string& out, std::string_view text, Scheme scheme) {
  if (text.starts_with('[')) return text.ends_with(']') && append_ipv6(out, text.substr(1, text.size() - 2));
  if (!scheme.is_special) {
    append_encoded(out, text, control_set);
    return (sets_in(text) & forbidden_in_host) == 0;
  }
  if (!scheme.is_file) return append_domain(out, text);
  const std::size_t start = out.size();
  if (!text.empty() && !append_domain(out, text)) return false;
  if (std::string_view(out).substr(start) == "localhost") out.resize(start);
  return true;
}

std::optional<std::string> parse_host(std::string_view text) {
  std::string host;
  if (!append_host(host, text, {.is_special = true})) return std::nullopt;
  return host;
}

std::optional<std::string> domain_to_ascii(std::string_view domain) {
  if (std::ranges::any_of(domain, [](char byte) { return (byte & 0x80) != 0; })) {
    return convert_with(uidna_nameToASCII_UTF8, domain);
  }
  std::string lower;
  append_lower_case(lower, domain);
  return lower;
}

std::string domain_to_unicode(std::string_view domain) {
  return convert_with(uidna_nameToUnicodeUTF8, domain).value_or(std::string(domain));
}

}  // namespace eddy::url
