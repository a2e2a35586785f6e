#include <eddy/http/message.h>

#include <algorithm>
#include <charconv>
#include <cstring>

#include "http/scan.h"

namespace eddy::http {
namespace {

constexpr std::size_t word_bytes = sizeof(std::uint64_t);

std::uint64_t word_at(std::string_view text, std::size_t at) noexcept {
  std::uint64_t word;
  std::memcpy(&word, text.data() + at, word_bytes);
  return word;
}

// Each sum carries into a byte's top bit from the letter named, and never into the next byte.
std::uint64_t lowered(std::uint64_t word) noexcept {
  constexpr std::uint64_t ones = 0x0101010101010101;
  const std::uint64_t low_bits = word & (ones * 0x7f);
  const std::uint64_t from_a = low_bits + ones * (0x80 - 'A');
  const std::uint64_t past_z = low_bits + ones * (0x7f - 'Z');
  return word | (from_a & ~past_z & ~word & (ones * 0x80)) >> 2;
}

}  // namespace

std::optional<std::string_view> Fields::find(std::string_view lower_case_name) const noexcept {
  for (const Field& field : *this) {
    if (equals_ignoring_case(field.name, lower_case_name)) return field.value;
  }
  return std::nullopt;
}

bool equals_ignoring_case(std::string_view text, std::string_view lower_case) noexcept {
  const std::size_t size = text.size();
  if (size != lower_case.size()) return false;
  if (size < word_bytes) {
    return std::ranges::equal(text, lower_case, [](char byte, char lower) {
      return (byte >= 'A' && byte <= 'Z' ? byte | 0x20 : byte) == lower;
    });
  }
  const auto matches = [&](std::size_t at) { return lowered(word_at(text, at)) == word_at(lower_case, at); };
  for (std::size_t at = 0; at + word_bytes < size; at += word_bytes) {
    if (!matches(at)) return false;
  }
  return matches(size - word_bytes);
}

[[gnu::noinline]] std::string_view take_list_element(std::string_view& list) noexcept {
  const std::string_view element = list.substr(0, list.find(','));
  list.remove_prefix(std::min(list.size(), element.size() + 1));
  return without_blanks(element);
}

[[gnu::noinline]] bool list_contains(std::string_view list, std::string_view lower_case) noexcept {
  while (!list.empty()) {
    if (equals_ignoring_case(take_list_element(list), lower_case)) return true;
  }
  return false;
}

bool is_token(std::string_view text) noexcept { return !text.empty() && consists_of<TokenBytes>(text); }
bool is_field_value(std::string_view text) noexcept { return consists_of<ValueBytes>(text); }

[[gnu::noinline]] Fault parse_content_length(std::string_view text, std::uint64_t& length) noexcept {
  const char* const begin = text.data();
  const char* const end = begin + text.size();
  const auto [stop, error] = std::from_chars(begin, end, length);
  if (error == std::errc::result_out_of_range) return Fault::length_overflow;
  return error == std::errc() && stop == end ? Fault::none : Fault::length_invalid;
}

std::span<const std::string_view> known_methods() noexcept {
  static constexpr std::string_view methods[] = {
      "ACL",       "BIND",      "CHECKOUT", "CONNECT",  "COPY",   "DELETE",     "GET",
      "HEAD",      "LINK",      "LOCK",     "M-SEARCH", "MERGE",  "MKACTIVITY", "MKCALENDAR",
      "MKCOL",     "MOVE",      "NOTIFY",   "OPTIONS",  "PATCH",  "POST",       "PROPFIND",
      "PROPPATCH", "PURGE",     "PUT",      "QUERY",    "REBIND", "REPORT",     "SEARCH",
      "SOURCE",    "SUBSCRIBE", "TRACE",    "UNBIND",   "UNLINK", "UNLOCK",     "UNSUBSCRIBE"};
  return methods;
}

[[gnu::noinline]] std::string_view reason_phrase(unsigned status) noexcept {
  // clang-format off
  switch (status) {
    case 100: return "Continue";
    case 101: return "Switching Protocols";
    case 102: return "Processing";
    case 103: return "Early Hints";
    case 200: return "OK";
    case 201: return "Created";
    case 202: return "Accepted";
    case 203: return "Non-Authoritative Information";
    case 204: return "No Content";
    case 205: return "Reset Content";
    case 206: return "Partial Content";
    case 207: return "Multi-Status";
    case 208: return "Already Reported";
    case 226: return "IM Used";
    case 300: return "Multiple Choices";
    case 301: return "Moved Permanently";
    case 302: return "Found";
    case 303: return "See Other";
    case 304: return "Not Modified";
    case 305: return "Use Proxy";
    case 307: return "Temporary Redirect";
    case 308: return "Permanent Redirect";
    case 400: return "Bad Request";
    case 401: return "Unauthorized";
    case 402: return "Payment Required";
    case 403: return "Forbidden";
    case 404: return "Not Found";
    case 405: return "Method Not Allowed";
    case 406: return "Not Acceptable";
    case 407: return "Proxy Authentication Required";
    case 408: return "Request Timeout";
    case 409: return "Conflict";
    case 410: return "Gone";
    case 411: return "Length Required";
    case 412: return "Precondition Failed";
    case 413: return "Payload Too Large";
    case 414: return "URI Too Long";
    case 415: return "Unsupported Media Type";
    case 416: return "Range Not Satisfiable";
    case 417: return "Expectation Failed";
    case 418: return "I'm a Teapot";
    case 421: return "Misdirected Request";
    case 422: return "Unprocessable Entity";
    case 423: return "Locked";
    case 424: return "Failed Dependency";
    case 425: return "Too Early";
    case 426: return "Upgrade Required";
    case 428: return "Precondition Required";
    case 429: return "Too Many Requests";
    case 431: return "Request Header Fields Too Large";
    case 451: return "Unavailable For Legal Reasons";
    case 500: return "Internal Server Error";
    case 501: return "Not Implemented";
    case 502: return "Bad Gateway";
    case 503: return "Service Unavailable";
    case 504: return "Gateway Timeout";
    case 505: return "HTTP Version Not Supported";
    case 506: return "Variant Also Negotiates";
    case 507: return "Insufficient Storage";
    case 508: return "Loop Detected";
    case 509: return "Bandwidth Limit Exceeded";
    case 510: return "Not Extended";
    case 511: return "Network Authentication Required";
    default: return {};
  }
  // clang-format on
}

}  // namespace eddy::http
