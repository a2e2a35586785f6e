#include "runtime/host/heap_pages.h"

#include <sys/mman.h>

#include <atomic>
#include <bit>
#include <ranges>
#include <utility>

#include "runtime/js/prefault.h"

namespace eddy::js {
namespace {

constexpr std::size_t page_bytes = std::size_t{256} << 10;
constexpr std::size_t block_bytes = 8 * page_bytes;
constexpr std::size_t start_blocks = 3;  // What the snapshot fills.
constexpr std::uint8_t all_pages = 0xff;

char* block_of(void* address) noexcept {
  return static_cast<char*>(address) - reinterpret_cast<std::uintptr_t>(address) % block_bytes;
}

// Only advice: a kernel that refuses it gives ordinary pages.
void set_huge(void* address, std::size_t size, bool huge) noexcept {
  ::madvise(address, size, huge ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
}

}  // namespace

void* HeapPages::AllocatePages(void* hint, std::size_t size, std::size_t alignment, Permission access) {
  if (size == page_bytes && alignment == page_bytes && access == kReadWrite) return take_page(hint);
  void* const memory = stock_.AllocatePages(hint, size, alignment, access);
  const bool is_code_or_object = access == kNoAccessWillJitLater || access == kReadWrite;
  if (memory && is_code_or_object && size >= block_bytes) set_huge(memory, size, true);
  // One large object, which V8 is about to fill.
  if (memory && alignment == page_bytes && access == kReadWrite) prefault(memory, size);
  return memory;
}

HeapPages::HeapPages(v8::PageAllocator& stock) : stock_(stock) {
  while (prepared_.size() < start_blocks) {
    char* const block = map_block(stock_.GetRandomMmapAddr());
    if (!block) break;
    prepared_.push_back(block);
  }
  // Clearing huge pages is a sixth of a start, and another core can do it meanwhile. V8 may be there first,
  // so the write changes nothing.
  auto clearing = eddy::detail::SystemThread::start({"eddy-heap"}, [blocks = prepared_] {
    for (char* block : blocks | std::views::reverse) std::atomic_ref(block[block_bytes - 1]).fetch_add(0);
  });
  if (clearing) clearing_ = *std::move(clearing);
}

char* HeapPages::map_block(void* hint) {
  void* const fresh = stock_.AllocatePages(block_of(hint), block_bytes, block_bytes, kReadWrite);
  if (fresh) set_huge(fresh, block_bytes, true);
  return static_cast<char*>(fresh);
}

void* HeapPages::take_page(void* hint) {
  const std::scoped_lock lock(mutex_);
  if (with_room_.empty()) {
    char* const fresh = prepared_.empty() ? map_block(hint) : prepared_.back();
    if (!fresh) return nullptr;
    if (!prepared_.empty()) prepared_.pop_back();
    with_room_.insert(fresh);
  }
  char* const base = *with_room_.begin();
  Block& block = blocks_[base];
  const int index = std::countr_one(block.used_pages);
  block.used_pages |= 1U << index;
  if (block.used_pages == all_pages) {
    with_room_.erase(base);
    if (!std::exchange(block.huge, true)) set_huge(base, block_bytes, true);
  }
  return base + index * page_bytes;
}

bool HeapPages::FreePages(void* address, std::size_t size) {
  char* const base = block_of(address);
  std::unique_lock lock(mutex_);
  const auto found = blocks_.find(base);
  if (found == blocks_.end()) {
    lock.unlock();
    return stock_.FreePages(address, size);
  }
  clearing_.join();  // It must not touch a page that has been given back.
  Block& block = found->second;
  block.used_pages &= ~(1U << (static_cast<char*>(address) - base) / page_bytes);
  if (block.used_pages == 0) {
    blocks_.erase(found);
    with_room_.erase(base);
    return stock_.FreePages(base, block_bytes);
  }
  // The kernel would otherwise fill the hole again, to make the block one huge page.
  if (std::exchange(block.huge, false)) set_huge(base, block_bytes, false);
  with_room_.insert(base);
  // The page's next user expects zeros, and to be able to write.
  return ::madvise(address, page_bytes, MADV_DONTNEED) == 0 &&
         stock_.SetPermissions(address, page_bytes, kReadWrite);
}

bool HeapPages::ReleasePages(void* address, std::size_t size, std::size_t new_size) {
  if (!owns(address)) return stock_.ReleasePages(address, size, new_size);
  return stock_.DiscardSystemPages(static_cast<char*>(address) + new_size, size - new_size);
}

bool HeapPages::owns(void* address) {
  const std::scoped_lock lock(mutex_);
  return blocks_.contains(block_of(address));
}

}  // namespace eddy::js
