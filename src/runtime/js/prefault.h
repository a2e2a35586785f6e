#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <cstdint>

namespace eddy::js {

/// Maps the pages of fresh memory in one call, which costs far less than a fault for each. It is only a hint.
inline void prefault(void* memory, std::size_t size) {
  constexpr int populate_write = 23;  // MADV_POPULATE_WRITE, which older C libraries do not name.
  constexpr std::size_t least_bytes = 256 << 10;
  constexpr std::uintptr_t page_bytes = 4096;
  const std::uintptr_t excess = reinterpret_cast<std::uintptr_t>(memory) % page_bytes;
  if (size >= least_bytes) madvise(static_cast<char*>(memory) - excess, size + excess, populate_write);
}

}  // namespace eddy::js
