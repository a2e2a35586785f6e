#include "http2/body_queue.h"

#include <algorithm>

namespace eddy::http2 {

void BodyQueue::push(Bytes data) {
  if (first_ > pieces_.size() / 2) {
    pieces_.erase(pieces_.begin(), pieces_.begin() + static_cast<std::ptrdiff_t>(first_));
    first_ = 0;
  }
  size_ += data.size();
  pieces_.push_back(std::move(data));
}

void BodyQueue::move_to(FrameBatch& batch, std::size_t size) {
  size_ -= size;
  while (size > 0) {
    Bytes& piece = pieces_[first_];
    const std::size_t part = std::min(size, piece.size());
    batch.add(piece, part);
    size -= part;
    piece.remove_prefix(part);
    if (piece.empty()) pieces_[first_++] = {};
  }
}

}  // namespace eddy::http2
