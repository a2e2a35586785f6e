#pragma once

#include <cstddef>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <span>
#include <string_view>
#include <utility>

// Borrowed bytes are a std::string_view, or a std::span<char> when they are to be filled. The two types
// here own theirs.

namespace eddy {

/// Growable bytes with one owner. Unlike std::string it leaves new room uninitialised, and its memory can be
/// handed on without a copy.
class Buffer {
 public:
  Buffer() noexcept = default;
  explicit Buffer(std::string_view data) { append(data); }
  Buffer(Buffer&& other) noexcept { swap(other); }
  Buffer& operator=(Buffer&& other) noexcept {
    Buffer(std::move(other)).swap(*this);
    return *this;
  }
  ~Buffer() {
    if (data_) std::free(data_);  // Most are empty, and then need no call.
  }

  [[nodiscard]] char* data() noexcept { return data_; }
  [[nodiscard]] const char* data() const noexcept { return data_; }
  [[nodiscard]] std::size_t size() const noexcept { return size_; }
  [[nodiscard]] std::size_t capacity() const noexcept { return capacity_; }
  [[nodiscard]] bool empty() const noexcept { return size_ == 0; }
  [[nodiscard]] std::string_view view() const noexcept { return {data_, size_}; }

  /// Returns all the room after the last byte, which is at least `size` bytes. Fill some, then commit().
  std::span<char> prepare(std::size_t size) {
    if (capacity_ - size_ < size) grow(size);
    return {data_ + size_, capacity_ - size_};
  }
  void commit(std::size_t size) noexcept { size_ += size; }

  void append(std::string_view data) {
    if (data.empty()) return;
    std::memcpy(prepare(data.size()).data(), data.data(), data.size());
    commit(data.size());
  }

  /// Makes room for `size` more bytes, or returns false. For sizes that come from outside the program:
  /// every other way to grow aborts when memory runs out.
  [[nodiscard]] bool try_reserve(std::size_t size) noexcept;

  /// Keeps the first `size` bytes and all the capacity.
  void truncate(std::size_t size) noexcept { size_ = size < size_ ? size : size_; }
  void clear() noexcept { size_ = 0; }
  void erase_front(std::size_t size) noexcept;
  void shrink_to_fit() noexcept;

  /// Gives up the memory, which the caller passes to std::free.
  [[nodiscard]] char* release() noexcept {
    size_ = capacity_ = 0;
    return std::exchange(data_, nullptr);
  }

  void swap(Buffer& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    std::swap(capacity_, other.capacity_);
  }

 private:
  void grow(std::size_t extra);
  bool reallocate(std::size_t capacity) noexcept;

  char* data_ = nullptr;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
};

/// Read-only bytes with shared ownership. Copies are cheap and may go to other threads.
class Bytes {
 public:
  Bytes() noexcept = default;
  Bytes(Buffer buffer);

  /// `view` must stay valid for as long as `owner` lives. Static data needs no owner.
  Bytes(std::string_view view, std::shared_ptr<const void> owner) noexcept
      : view_(view), owner_(std::move(owner)) {}

  [[nodiscard]] static Bytes copy(std::string_view data);

  [[nodiscard]] const char* data() const noexcept { return view_.data(); }
  [[nodiscard]] std::size_t size() const noexcept { return view_.size(); }
  [[nodiscard]] bool empty() const noexcept { return view_.empty(); }
  [[nodiscard]] std::string_view view() const noexcept { return view_; }

  void remove_prefix(std::size_t size) noexcept { view_.remove_prefix(size); }
  void remove_suffix(std::size_t size) noexcept { view_.remove_suffix(size); }

 private:
  std::string_view view_;
  std::shared_ptr<const void> owner_;
};

}  // namespace eddy
