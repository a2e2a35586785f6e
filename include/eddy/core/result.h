#pragma once

#include <eddy/core/assert.h>
#include <eddy/core/error.h>

#include <optional>
#include <type_traits>
#include <utility>
#include <variant>

namespace eddy {

/// A value, or the reason why there is none. Reading the side that is absent aborts.
template <class T, class E = Error>
class [[nodiscard]] Result {
 public:
  template <class U = T>
    requires(std::is_convertible_v<U, T> && !std::is_same_v<std::remove_cvref_t<U>, Result> &&
             !std::is_same_v<std::remove_cvref_t<U>, E>)
  Result(U&& value) : state_(std::in_place_index<0>, std::forward<U>(value)) {}
  Result(E error) : state_(std::in_place_index<1>, std::move(error)) {}

  explicit operator bool() const noexcept { return state_.index() == 0; }

  T* operator->() noexcept { return present(std::get_if<0>(&state_)); }
  const T* operator->() const noexcept { return present(std::get_if<0>(&state_)); }
  T& operator*() & noexcept { return *operator->(); }
  const T& operator*() const& noexcept { return *operator->(); }
  T&& operator*() && noexcept { return std::move(*operator->()); }

  [[nodiscard]] const E& error() const noexcept { return *present(std::get_if<1>(&state_)); }

 private:
  template <class Side>
  static Side* present(Side* side) noexcept {
    EDDY_ASSERT(side != nullptr);
    return side;
  }

  std::variant<T, E> state_;
};

/// Success, written `return {};`, or the reason for failure.
template <class E>
class [[nodiscard]] Result<void, E> {
 public:
  Result() noexcept = default;
  Result(E error) : error_(std::move(error)) {}

  explicit operator bool() const noexcept { return !error_; }

  [[nodiscard]] const E& error() const noexcept {
    EDDY_ASSERT(error_.has_value());
    return *error_;
  }

 private:
  std::optional<E> error_;
};

}  // namespace eddy

/// Returns from the enclosing function if the Result `...` failed, and discards its value otherwise.
#define EDDY_TRY(...)                                                     \
  do {                                                                    \
    if (const auto& eddy_tried = (__VA_ARGS__); !eddy_tried) [[unlikely]] \
      return eddy_tried.error();                                          \
  } while (false)
