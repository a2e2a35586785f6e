#pragma once

#include <eddy/core/bytes.h>

#include <v8-array-buffer.h>

#include "runtime/js/convert.h"

// The ways in which bytes cross between C++ and JavaScript. A detached buffer reads as empty. Borrowed bytes
// are valid until the binding returns or calls into JavaScript.

namespace eddy::js {

namespace detail {

/// Marks the arguments that point into memory which JavaScript can take away.
struct BorrowedMemory {};

/// A view that may point into the object itself, which therefore cannot move. A subclass must spell its
/// constructor out, since a defaulted one zeroes the storage on every call.
template <std::size_t inline_size>
class Borrowed {
 public:
  Borrowed() noexcept {}
  Borrowed(const Borrowed&) = delete;

  [[nodiscard]] std::string_view view() const noexcept { return view_; }
  [[nodiscard]] std::size_t size() const noexcept { return view_.size(); }
  [[nodiscard]] std::string string() const { return std::string(view_); }

 protected:
  /// Room for `size` bytes, which lasts as long as this object.
  char* room(std::size_t size) { return size <= inline_size ? storage_ : overflow_.prepare(size).data(); }

  std::string_view view_;
  Buffer overflow_;
  char storage_[inline_size];
};

bool borrow(Value value, std::span<char> storage, std::string_view& out);
Bytes retain(Value source, std::string_view view);

}  // namespace detail

/// The contents of an ArrayBuffer or of a view of one, borrowed.
class ByteView : public detail::Borrowed<64>, detail::BorrowedMemory {
 public:
  ByteView() noexcept {}

  /// Bytes that outlive the call: a copy of small data, a share in a large buffer.
  [[nodiscard]] Bytes retain() const { return detail::retain(source_, view_); }

  bool read(Realm&, Value value) { return detail::borrow(source_ = value, storage_, view_); }
  static std::string type() { return "ArrayBufferView | ArrayBufferLike"; }

 private:
  Value source_;
};

/// A string as UTF-8, or what a ByteView takes.
class Data : public detail::Borrowed<1024>, detail::BorrowedMemory {
 public:
  Data() noexcept {}

  [[nodiscard]] Bytes retain() const { return detail::retain(source_, view_); }

  bool read(Realm& realm, Value value);
  static std::string type() { return "string | " + ByteView::type(); }

 private:
  Value source_;
};

/// The low byte of each of a string's characters.
class Latin1 : public detail::Borrowed<1024> {
 public:
  Latin1() noexcept {}

  bool read(Realm& realm, Value value);
  static std::string type() { return "string"; }
};

/// The memory of an ArrayBuffer or of a view of one, borrowed for writing.
class MutableBytes : detail::BorrowedMemory {
 public:
  [[nodiscard]] std::span<char> span() const noexcept { return span_; }

  bool read(Realm& realm, Value value);
  static std::string type() { return ByteView::type(); }

 private:
  std::span<char> span_;
};

/// MutableBytes that stay valid, on any thread, while this object lives. Resizable buffers are refused,
/// because shrinking one unmaps its memory.
class HeldBytes : public MutableBytes {
 public:
  bool read(Realm& realm, Value value);

 private:
  std::shared_ptr<v8::BackingStore> store_;
};

template <class T>
  requires requires(T& reader, Realm& realm, Value value) {
    reader.read(realm, value);
    T::type();
  }
struct Convert<T> {
  static std::string type() { return T::type(); }
  static bool read(Realm& realm, Value value, T& out) { return out.read(realm, value); }
};

/// An argument that is retained at once, for vectors and structs. It takes what Data takes.
template <>
struct Convert<Bytes> {
  static std::string type() { return Data::type(); }
  static bool read(Realm& realm, Value value, Bytes& out);
};

/// A result that becomes a string of one character per byte.
struct Latin1View {
  std::string_view bytes;
};
template <>
struct Convert<Latin1View> {
  static std::string type() { return "string"; }
  static Value write(Realm& realm, Latin1View text);
};

/// A result that is copied into a new ArrayBuffer.
struct Copied {
  std::string_view bytes;
};
template <>
struct Convert<Copied> {
  static std::string type() { return "ArrayBuffer"; }
  static Value write(Realm& realm, Copied data);
};

template <>
struct Convert<Buffer> {
  static std::string type() { return "ArrayBuffer"; }
  static Value write(Realm& realm, Buffer buffer);
};

/// As much of a range as there is. lib/ checks ranges, but a getter may have shrunk the buffer since.
template <class Range>
Range part(Range whole, std::size_t start, std::size_t size) {
  start = std::min(start, whole.size());
  return {whole.data() + start, std::min(size, whole.size() - start)};
}

void throw_string_too_long(Realm& realm);

}  // namespace eddy::js
