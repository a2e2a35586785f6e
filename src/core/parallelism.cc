#include <eddy/core/pool.h>

#include <sched.h>
#include <unistd.h>

#include <algorithm>

#include "core/cgroup.h"

namespace eddy {
namespace {

/// The cores that a group's quota allows, rounded up. No limit is written "max" or -1, and neither parses.
std::optional<std::uint64_t> cores_in_quota(const std::string& folder, bool version1) {
  const std::string text = detail::read_text(folder + (version1 ? "cpu.cfs_quota_us" : "cpu.max"));
  std::string_view fields = text;
  const std::optional<std::uint64_t> quota = detail::take_number(fields);
  if (!quota) return std::nullopt;
  const std::uint64_t period =
      (version1 ? detail::read_number(folder + "cpu.cfs_period_us") : detail::take_number(fields))
          .value_or(0);
  if (period == 0) return std::nullopt;
  return (*quota + period - 1) / period;
}

}  // namespace

unsigned available_parallelism() {
  cpu_set_t allowed;
  std::uint64_t cores = ::sched_getaffinity(0, sizeof allowed, &allowed) == 0
                            ? CPU_COUNT(&allowed)
                            : std::max(::sysconf(_SC_NPROCESSORS_ONLN), 1L);
  const detail::Cgroup group = detail::find_cgroup("cpu");
  for (const std::string& folder : group.folders)
    cores = std::min(cores, cores_in_quota(folder, group.version1).value_or(cores));
  return std::max(static_cast<unsigned>(cores), 1U);
}

}  // namespace eddy
