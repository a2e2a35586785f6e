#pragma once

#include <v8-platform.h>

#include <cstdint>
#include <mutex>
#include <set>
#include <unordered_map>
#include <vector>

#include "core/system_thread.h"

namespace eddy::js {

/// V8's source of memory, which puts the heap and compiled code on huge pages where the kernel offers them.
///
/// V8 maps each 256 KiB page of its heap by itself, at a random address, so none can be huge. A request's
/// objects and code then miss the TLB all the time: see the framework benchmarks. This packs such pages into
/// aligned blocks. What V8 frees still goes back to the kernel at once. Any thread may call.
class HeapPages final : public v8::PageAllocator {
 public:
  /// `stock` does all the rest.
  explicit HeapPages(v8::PageAllocator& stock);

  using PageAllocator::AllocatePages;
  void* AllocatePages(void* hint, std::size_t size, std::size_t alignment, Permission access) override;
  bool FreePages(void* address, std::size_t size) override;
  bool ReleasePages(void* address, std::size_t size, std::size_t new_size) override;

  std::size_t AllocatePageSize() override { return stock_.AllocatePageSize(); }
  std::size_t CommitPageSize() override { return stock_.CommitPageSize(); }
  void SetRandomMmapSeed(std::int64_t seed) override { stock_.SetRandomMmapSeed(seed); }
  void* GetRandomMmapAddr() override { return stock_.GetRandomMmapAddr(); }
  bool SetPermissions(void* address, std::size_t size, Permission access) override {
    return stock_.SetPermissions(address, size, access);
  }
  bool RecommitPages(void* address, std::size_t size, Permission access) override {
    return stock_.RecommitPages(address, size, access);
  }
  bool DiscardSystemPages(void* address, std::size_t size) override {
    return stock_.DiscardSystemPages(address, size);
  }
  bool DecommitPages(void* address, std::size_t size) override { return stock_.DecommitPages(address, size); }
  bool SealPages(void* address, std::size_t size) override { return stock_.SealPages(address, size); }

 private:
  struct Block {
    std::uint8_t used_pages = 0;  // A bit for each.
    bool huge = true;
  };

  char* map_block(void* hint);
  void* take_page(void* hint);
  [[nodiscard]] bool owns(void* address);

  v8::PageAllocator& stock_;
  std::mutex mutex_;
  std::unordered_map<char*, Block> blocks_;
  std::set<char*> with_room_;
  std::vector<char*> prepared_;  // Blocks that are mapped, and not yet in use.
  eddy::detail::SystemThread clearing_;
};

}  // namespace eddy::js
