#pragma once

#include <eddy/core/bytes.h>

#include <charconv>
#include <chrono>
#include <cmath>
#include <concepts>
#include <optional>
#include <string>
#include <vector>

// C++ values to and from PostgreSQL's text. These functions keep no state, so any thread may call them.

namespace eddy::pg {

/// Specialise it to pass or read a type of your own, with either or both of:
///
///     static void encode(const T& value, std::string& out);  // Appends.
///     static bool decode(std::string_view text, T& value);   // False unless `text` is such a value.
template <class T>
struct Codec;

namespace detail {

using Instant = std::chrono::sys_time<std::chrono::microseconds>;
using Text = std::optional<std::string_view>;  // Nothing is NULL.

void encode_instant(Instant instant, std::string& out);
bool decode_instant(std::string_view text, Instant& instant) noexcept;

/// Quotes the element of an array that `out` holds from `start` on.
void quote_element(std::string& out, std::size_t start);

/// False unless `text` is an array of one dimension.
bool split_array(std::string_view text, std::vector<std::optional<std::string>>& elements);

template <class T>
inline constexpr bool is_optional = false;
template <class T>
inline constexpr bool is_optional<std::optional<T>> = true;

template <class T>
inline constexpr bool is_array = false;
template <class T>
inline constexpr bool is_array<std::vector<T>> = true;
template <class T>
inline constexpr bool is_array<std::optional<T>> = is_array<T>;

/// False, with nothing appended, for NULL.
template <class T>
bool encode(const T& value, std::string& out) {
  if constexpr (std::is_same_v<T, std::nullopt_t> || std::is_null_pointer_v<T>) {
    return false;
  } else if constexpr (is_optional<T>) {
    return value && encode(*value, out);
  } else if constexpr (requires { Codec<T>::encode(value, out); }) {
    Codec<T>::encode(value, out);
    return true;
  } else {
    static_assert(std::is_convertible_v<const T&, std::string_view>, "This type needs a pg::Codec.");
    if constexpr (std::is_pointer_v<T>) {
      if (!value) return false;
    }
    out += std::string_view(value);
    return true;
  }
}

template <class T>
bool decode(Text text, T& value) {
  if constexpr (is_optional<T>) {
    value.reset();
    return !text || decode(text, value.emplace());
  } else {
    return text && Codec<T>::decode(*text, value);
  }
}

}  // namespace detail

template <>
struct Codec<bool> {
  static void encode(bool value, std::string& out) { out += value ? 't' : 'f'; }
  static bool decode(std::string_view text, bool& value) noexcept {
    value = text == "t";
    return value || text == "f";
  }
};

/// A number that does not fit is refused, and so is a fraction as an integer.
template <class T>
  requires(std::is_arithmetic_v<T> && !std::same_as<T, bool> && !std::same_as<T, char>)
struct Codec<T> {
  static void encode(T value, std::string& out) {
    char digits[64];
    std::isnan(value) ? out.append("NaN")
                      : out.append(digits, std::to_chars(digits, std::end(digits), value).ptr);
  }
  static bool decode(std::string_view text, T& value) noexcept {
    const auto [end, failure] = std::from_chars(text.data(), text.data() + text.size(), value);
    return failure == std::errc() && end == text.data() + text.size();
  }
};

/// Any type at all, as the server writes it.
template <>
struct Codec<std::string> {
  static bool decode(std::string_view text, std::string& value) {
    value = std::string(text);  // Constructing is quicker than assigning, which must allow for overlap.
    return true;
  }
};

/// bytea.
template <>
struct Codec<Bytes> {
  static void encode(const Bytes& value, std::string& out);
  static bool decode(std::string_view text, Bytes& value);
};

/// timestamptz, and timestamp and date as UTC. An instant that the type cannot hold exactly is refused.
template <class Unit>
struct Codec<std::chrono::sys_time<Unit>> {
  static void encode(std::chrono::sys_time<Unit> value, std::string& out) {
    detail::encode_instant(std::chrono::floor<std::chrono::microseconds>(value), out);
  }
  static bool decode(std::string_view text, std::chrono::sys_time<Unit>& value) noexcept {
    using Seconds = std::chrono::duration<double>;
    detail::Instant instant;
    if (!detail::decode_instant(text, instant)) return false;
    if (std::chrono::abs(Seconds(instant.time_since_epoch())) >= Seconds(Unit::max())) return false;
    value = std::chrono::floor<Unit>(instant);
    return std::chrono::floor<std::chrono::microseconds>(value) == instant;
  }
};

/// An array of one dimension.
template <class T>
struct Codec<std::vector<T>> {
  static void encode(const std::vector<T>& values, std::string& out) {
    out += '{';
    for (const T& value : values) {
      const std::size_t start = out.size();
      detail::encode(value, out) ? detail::quote_element(out, start) : void(out += "NULL");
      out += ',';
    }
    if (!values.empty()) out.pop_back();
    out += '}';
  }
  static bool decode(std::string_view text, std::vector<T>& values) {
    std::vector<std::optional<std::string>> elements;
    if (!detail::split_array(text, elements)) return false;
    values.clear();
    for (const std::optional<std::string>& element : elements) {
      T value{};
      if (!detail::decode(element, value)) return false;
      values.push_back(std::move(value));
    }
    return true;
  }
};

}  // namespace eddy::pg
