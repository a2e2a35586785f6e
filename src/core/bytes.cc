#include <eddy/core/assert.h>
#include <eddy/core/bytes.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>

namespace eddy {

bool Buffer::try_reserve(std::size_t size) noexcept {
  return capacity_ - size_ >= size || (size <= SIZE_MAX - size_ && reallocate(size_ + size));
}

void Buffer::erase_front(std::size_t size) noexcept {
  EDDY_ASSERT(size <= size_);
  size_ -= size;
  if (size_ > 0) std::memmove(data_, data_ + size, size_);
}

void Buffer::shrink_to_fit() noexcept {
  if (empty()) {
    *this = Buffer();
  } else if (size_ < capacity_) {
    reallocate(size_);
  }
}

void Buffer::grow(std::size_t extra) {
  const bool has_memory = try_reserve(std::max(extra, 2 * capacity_ - size_));
  EDDY_ASSERT(has_memory);
}

bool Buffer::reallocate(std::size_t capacity) noexcept {
  void* moved = std::realloc(data_, capacity);
  if (!moved) return false;
  data_ = static_cast<char*>(moved);
  capacity_ = capacity;
  return true;
}

Bytes::Bytes(Buffer buffer) : view_(buffer.view()), owner_(std::make_shared<Buffer>(std::move(buffer))) {}

Bytes Bytes::copy(std::string_view data) {
  if (data.empty()) return {};
  auto owner = std::make_shared_for_overwrite<char[]>(data.size());
  std::memcpy(owner.get(), data.data(), data.size());
  const std::string_view view(owner.get(), data.size());
  return {view, std::move(owner)};
}

}  // namespace eddy
