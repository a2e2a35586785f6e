#pragma once

#include <eddy/core/result.h>

#include <array>
#include <cstdint>
#include <string>
#include <vector>

// Facts about the machine. Any thread may ask, and none of these waits for a disk or the network.

namespace eddy::os {

struct Identification {
  std::string system;  ///< "Linux"
  std::string release;
  std::string version;
  std::string machine;  ///< "x86_64"
};
[[nodiscard]] Identification identification();
[[nodiscard]] std::string hostname();

[[nodiscard]] double uptime_seconds() noexcept;

/// Over the last 1, 5 and 15 minutes.
[[nodiscard]] std::array<double, 3> load_average() noexcept;

[[nodiscard]] std::uint64_t total_memory_bytes();

/// What programs could take without swapping, reclaimable caches included.
[[nodiscard]] std::uint64_t free_memory_bytes();

/// The tightest limit of this process's cgroup and those above it, if there is one.
[[nodiscard]] std::optional<std::uint64_t> memory_limit_bytes();

/// What this process could still take, given the machine and its cgroup.
[[nodiscard]] std::uint64_t available_memory_bytes();

struct Cpu {
  std::string model;
  unsigned speed_mhz = 0;  ///< Zero if unknown.
  std::uint64_t user_ms = 0;
  std::uint64_t nice_ms = 0;
  std::uint64_t system_ms = 0;
  std::uint64_t idle_ms = 0;
  std::uint64_t interrupt_ms = 0;
};

/// Every online CPU, whether or not this process may use it. Empty if /proc is not mounted.
[[nodiscard]] std::vector<Cpu> cpus();

struct InterfaceAddress {
  std::string interface;
  std::string address;
  std::string netmask;
  std::string mac;
  unsigned prefix_length = 0;
  std::uint32_t scope_id = 0;
  bool ipv6 = false;
  bool loopback = false;
};

/// The IP addresses of the interfaces that are up and running.
[[nodiscard]] Result<std::vector<InterfaceAddress>> interface_addresses();

}  // namespace eddy::os
