#pragma once

#include "http2/frame_batch.h"

namespace eddy::http2 {

/// Body bytes that wait for the peer's window.
class BodyQueue {
 public:
  [[nodiscard]] std::size_t size() const noexcept { return size_; }
  void push(Bytes data);

  void move_to(FrameBatch& batch, std::size_t size);

 private:
  std::vector<Bytes> pieces_;
  std::size_t first_ = 0;
  std::size_t size_ = 0;
};

}  // namespace eddy::http2
