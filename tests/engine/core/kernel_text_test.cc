#include "core/kernel_text.h"

#include <gtest/gtest.h>

#include "core/cgroup.h"

namespace eddy::detail {
namespace {

using Folders = std::vector<std::string>;

TEST(KernelText, FindsANumberByTheStartOfItsLine) {
  constexpr std::string_view text = "SwapCached: 1 kB\nCached:\t  22 kB\nUmask:\t0027\nLimit: max";
  EXPECT_EQ(labelled_number(text, "Cached:"), 22U);
  EXPECT_EQ(labelled_number(text, "Umask:", 8), 027U);
  EXPECT_EQ(labelled_number(text, "Limit:"), std::nullopt);
  EXPECT_EQ(labelled_number(text, "Absent:"), std::nullopt);
  EXPECT_EQ(read_number("/no/such/file"), std::nullopt);
}

TEST(Cgroup, OfVersion2IsFoundBesideHierarchiesOfVersion1) {
  for (const char* membership : {"0::/a/b:c\n", "2:cpuset:/x\n1:name=systemd:/y\n0::/a/b:c\n"}) {
    const Cgroup group = find_cgroup("cpu", membership);
    EXPECT_FALSE(group.version1);
    EXPECT_EQ(group.folders, (Folders{"/sys/fs/cgroup/a/b:c/", "/sys/fs/cgroup/a/", "/sys/fs/cgroup/"}));
  }
}

TEST(Cgroup, OfVersion1IsFoundWhenItSharesItsHierarchy) {
  const Cgroup group = find_cgroup("cpu", "3:cpuset:/x\n2:cpuacct,cpu:/service\n0::/y\n");
  EXPECT_TRUE(group.version1);
  EXPECT_EQ(group.folders, (Folders{"/sys/fs/cgroup/cpu/service/", "/sys/fs/cgroup/cpu/"}));
}

TEST(Cgroup, IsTheRootInAContainerOrWithoutProc) {
  for (const char* membership : {"0::/\n", ""})
    EXPECT_EQ(find_cgroup("memory", membership).folders, Folders{"/sys/fs/cgroup/"});
}

}  // namespace
}  // namespace eddy::detail
