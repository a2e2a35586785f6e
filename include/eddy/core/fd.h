#pragma once

#include <utility>

namespace eddy {

/// Owns a file descriptor, and closes it when destroyed.
class Fd {
 public:
  Fd() noexcept = default;
  explicit Fd(int number) noexcept : number_(number) {}
  Fd(Fd&& other) noexcept : number_(other.release()) {}
  Fd& operator=(Fd&& other) noexcept {
    reset(other.release());
    return *this;
  }
  ~Fd() { reset(); }

  /// A close-on-exec copy of `number`, clear of the standard streams. Empty, with errno set, if that fails.
  [[nodiscard]] static Fd copy_of(int number) noexcept;

  explicit operator bool() const noexcept { return number_ >= 0; }
  [[nodiscard]] int get() const noexcept { return number_; }
  [[nodiscard]] int release() noexcept { return std::exchange(number_, -1); }
  void reset(int number = -1) noexcept;

 private:
  int number_ = -1;
};

}  // namespace eddy
