#include <eddy/http/serializer.h>

#include <algorithm>
#include <cstdio>
#include <ctime>

namespace eddy::http {
namespace {

constexpr std::string_view months = "JanFebMarAprMayJunJulAugSepOctNovDec";

}  // namespace

[[gnu::noinline]] std::string format_date(std::int64_t seconds) {
  constexpr std::int64_t end_of_9999 = 253'402'300'799;
  const std::time_t time = std::clamp<std::int64_t>(seconds, 0, end_of_9999);
  std::tm parts{};
  gmtime_r(&time, &parts);
  // strftime would use the locale's names.
  char text[80];
  std::snprintf(text, sizeof text, "%.3s, %02d %.3s %04d %02d:%02d:%02d GMT",
                &"SunMonTueWedThuFriSat"[parts.tm_wday * 3], parts.tm_mday, &months[parts.tm_mon * 3],
                parts.tm_year + 1900, parts.tm_hour, parts.tm_min, parts.tm_sec);
  return text;
}

std::optional<std::int64_t> parse_date(std::string_view text) {
  if (text.size() != date_bytes) return std::nullopt;
  // Whatever is wrong with the text, it then differs from that of the time that comes out.
  const auto pair = [text](std::size_t at) { return (text[at] - '0') * 10 + (text[at + 1] - '0'); };
  std::tm parts{};
  parts.tm_mday = pair(5);
  parts.tm_mon = static_cast<int>(std::min(months.find(text.substr(8, 3)), months.size()) / 3);
  parts.tm_year = pair(12) * 100 + pair(14) - 1900;
  parts.tm_hour = pair(17);
  parts.tm_min = pair(20);
  parts.tm_sec = pair(23);
  const std::int64_t seconds = timegm(&parts);
  return format_date(seconds) == text ? std::optional(seconds) : std::nullopt;
}

std::string_view current_date() noexcept {
  thread_local std::time_t formatted_second = -1;
  thread_local char text[date_bytes];
  if (const std::time_t now = std::time(nullptr); now != formatted_second) {
    formatted_second = now;
    put(text, format_date(now));
  }
  return {text, date_bytes};
}

}  // namespace eddy::http
