#include <eddy/os/accounts.h>
#include <eddy/os/self.h>
#include <eddy/os/system.h>

#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "support/loop_test.h"

namespace eddy::os {
namespace {

using test::must;

TEST(System, ListsEveryOnlineCpu) {
  const std::vector<Cpu> all = cpus();
  ASSERT_EQ(std::ssize(all), sysconf(_SC_NPROCESSORS_ONLN));
  EXPECT_FALSE(all[0].model.empty());
  EXPECT_GT(all[0].user_ms + all[0].system_ms + all[0].idle_ms, 0U);
}

TEST(System, MemoryFiguresAreInOrder) {
  EXPECT_GT(free_memory_bytes(), 0U);
  EXPECT_LT(free_memory_bytes(), total_memory_bytes());
  EXPECT_LE(available_memory_bytes(), memory_limit_bytes().value_or(total_memory_bytes()));
}

TEST(System, DescribesLoopback) {
  const std::vector<InterfaceAddress> all = must(interface_addresses());
  const auto loopback = std::ranges::find(all, "127.0.0.1", &InterfaceAddress::address);
  ASSERT_NE(loopback, all.end());
  EXPECT_EQ(loopback->netmask, "255.0.0.0");
  EXPECT_EQ(loopback->prefix_length, 8U);
  EXPECT_EQ(loopback->mac, "00:00:00:00:00:00");
  EXPECT_TRUE(loopback->loopback);
}

TEST(Accounts, AreFoundByNumberAndByName) {
  EXPECT_EQ(must(find_user(0)).name, "root");
  EXPECT_EQ(must(find_user("root")).uid, 0U);
  EXPECT_EQ(must(find_group("root")), 0U);
  EXPECT_TRUE(find_user("no such user").error().is(ENOENT));
  EXPECT_TRUE(find_user(std::string("root\0x", 6)).error().is(ENOENT));
  EXPECT_GE(std::ranges::count(must(current_groups()), getegid()), 1);
}

TEST(Self, ReadsTheCreationMask) {
  const mode_t before = umask(0135);
  EXPECT_EQ(must(file_creation_mask()), 0135U);
  umask(before);
}

TEST(Self, ResidentMemoryCountsTouchedPages) {
  constexpr std::size_t size = 32 << 20;
  const std::uint64_t before = must(resident_memory_bytes());
  void* pages =
      mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
  EXPECT_GT(must(resident_memory_bytes()), before + size / 2);
  munmap(pages, size);
}

}  // namespace
}  // namespace eddy::os
