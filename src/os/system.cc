#include <eddy/os/system.h>

#include <arpa/inet.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <netpacket/packet.h>
#include <sys/sysinfo.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdio>
#include <ctime>
#include <map>
#include <memory>
#include <span>

#include "core/cgroup.h"
#include "core/kernel_text.h"

namespace eddy::os {
namespace {

using detail::labelled_number;
using detail::read_number;
using detail::read_text;
using detail::take_number;
using detail::take_until;

struct sysinfo system_totals() noexcept {
  struct sysinfo totals{};
  sysinfo(&totals);
  return totals;
}

// Containers may present their own /proc/meminfo, so it comes before sysinfo(2).
std::uint64_t memory_bytes(std::string_view label, unsigned long sysinfo::* field) {
  if (const auto kilobytes = labelled_number(read_text("/proc/meminfo"), label)) return *kilobytes * 1024;
  const struct sysinfo totals = system_totals();
  return std::uint64_t{totals.*field} * totals.mem_unit;
}

struct CgroupMemory {
  std::uint64_t limit_bytes;
  std::string usage_path;
};

std::optional<CgroupMemory> tightest_cgroup() {
  const auto [version1, folders] = detail::find_cgroup("memory");

  // Version 1 spells "no limit" as a huge number, and version 2 as "max".
  CgroupMemory tightest{std::uint64_t{1} << 62, {}};
  for (const std::string& folder : folders) {
    const std::string prefix = folder + "memory.";
    for (const char* name :
         {version1 ? "limit_in_bytes" : "max", version1 ? "soft_limit_in_bytes" : "high"}) {
      const auto limit = read_number(prefix + name);
      if (!limit || *limit >= tightest.limit_bytes) continue;
      tightest = {*limit, prefix + (version1 ? "usage_in_bytes" : "current")};
    }
  }
  if (tightest.usage_path.empty()) return std::nullopt;
  return tightest;
}

// Models and speeds, by CPU number.
std::map<std::uint64_t, Cpu> described_cpus() {
  std::map<std::uint64_t, Cpu> described;
  std::uint64_t number = 0;
  const std::string text = read_text("/proc/cpuinfo");
  for (std::string_view lines = text; !lines.empty();) {
    std::string_view value = take_until(lines, '\n');
    const std::string_view key = take_until(value, ':');
    if (value.starts_with(' ')) value.remove_prefix(1);
    if (key.starts_with("processor")) number = take_number(value).value_or(0);
    if (key.starts_with("model name")) described[number].model = value;
    if (key.starts_with("cpu MHz"))
      described[number].speed_mhz = static_cast<unsigned>(take_number(value).value_or(0));
  }
  return described;
}

std::span<const unsigned char> address_bytes(const sockaddr* address, bool ipv6) noexcept {
  if (ipv6) return reinterpret_cast<const sockaddr_in6*>(address)->sin6_addr.s6_addr;
  return {reinterpret_cast<const unsigned char*>(&reinterpret_cast<const sockaddr_in*>(address)->sin_addr),
          4};
}

std::string address_text(const sockaddr* address, bool ipv6) {
  char text[INET6_ADDRSTRLEN] = "";
  inet_ntop(ipv6 ? AF_INET6 : AF_INET, address_bytes(address, ipv6).data(), text, sizeof text);
  return text;
}

std::string mac_of(std::string_view interface, const ifaddrs* entries) {
  const std::string_view device = take_until(interface, ':');  // An alias such as eth0:1 has its device's.
  for (const ifaddrs* entry = entries; entry != nullptr; entry = entry->ifa_next) {
    if (entry->ifa_addr == nullptr || entry->ifa_addr->sa_family != AF_PACKET || entry->ifa_name != device)
      continue;
    const unsigned char* bytes = reinterpret_cast<const sockaddr_ll*>(entry->ifa_addr)->sll_addr;
    char text[18];
    std::snprintf(text, sizeof text, "%02x:%02x:%02x:%02x:%02x:%02x", bytes[0], bytes[1], bytes[2], bytes[3],
                  bytes[4], bytes[5]);
    return text;
  }
  return "00:00:00:00:00:00";
}

}  // namespace

Identification identification() {
  utsname names{};
  uname(&names);
  return {names.sysname, names.release, names.version, names.machine};
}

std::string hostname() {
  utsname names{};
  uname(&names);
  return names.nodename;
}

double uptime_seconds() noexcept {
  timespec now{};
  clock_gettime(CLOCK_BOOTTIME, &now);
  const auto hundredths = now.tv_sec * 100 + now.tv_nsec / 10'000'000;
  return static_cast<double>(hundredths) / 100;
}

std::array<double, 3> load_average() noexcept {
  const struct sysinfo totals = system_totals();
  std::array<double, 3> loads{};
  for (std::size_t index = 0; index < loads.size(); ++index) {
    loads[index] = std::round(static_cast<double>(totals.loads[index]) * 100 / (1 << SI_LOAD_SHIFT)) / 100;
  }
  return loads;
}

std::uint64_t total_memory_bytes() { return memory_bytes("MemTotal:", &sysinfo::totalram); }

std::uint64_t free_memory_bytes() { return memory_bytes("MemAvailable:", &sysinfo::freeram); }

std::optional<std::uint64_t> memory_limit_bytes() {
  const std::optional<CgroupMemory> cgroup = tightest_cgroup();
  if (!cgroup) return std::nullopt;
  return cgroup->limit_bytes;
}

std::uint64_t available_memory_bytes() {
  const std::uint64_t free_bytes = free_memory_bytes();
  const std::optional<CgroupMemory> cgroup = tightest_cgroup();
  if (!cgroup) return free_bytes;
  const std::uint64_t used_bytes = std::min(read_number(cgroup->usage_path).value_or(0), cgroup->limit_bytes);
  return std::min(free_bytes, cgroup->limit_bytes - used_bytes);
}

std::vector<Cpu> cpus() {
  std::map<std::uint64_t, Cpu> described = described_cpus();
  const auto ticks_per_second = static_cast<std::uint64_t>(sysconf(_SC_CLK_TCK));
  std::vector<Cpu> found;
  const std::string text = read_text("/proc/stat");
  std::string_view lines = text;
  take_until(lines, '\n');  // The sum of them all.
  while (lines.starts_with("cpu")) {
    std::string_view line = take_until(lines, '\n').substr(3);
    const std::uint64_t number = take_number(line).value_or(0);
    Cpu& cpu = found.emplace_back(std::move(described[number]));
    std::uint64_t waiting_ms = 0;
    for (std::uint64_t* time :
         {&cpu.user_ms, &cpu.nice_ms, &cpu.system_ms, &cpu.idle_ms, &waiting_ms, &cpu.interrupt_ms}) {
      *time = take_number(line).value_or(0) * 1000 / ticks_per_second;
    }
    if (cpu.model.empty()) cpu.model = "unknown";
    if (cpu.speed_mhz == 0) {
      const std::string path =
          "/sys/devices/system/cpu/cpu" + std::to_string(number) + "/cpufreq/scaling_cur_freq";
      cpu.speed_mhz = static_cast<unsigned>(read_number(path).value_or(0) / 1000);
    }
  }
  return found;
}

Result<std::vector<InterfaceAddress>> interface_addresses() {
  ifaddrs* entries = nullptr;
  if (getifaddrs(&entries) < 0) return Error::last("getifaddrs");
  const std::unique_ptr<ifaddrs, void (*)(ifaddrs*)> owner(entries, freeifaddrs);

  std::vector<InterfaceAddress> found;
  for (const ifaddrs* entry = entries; entry != nullptr; entry = entry->ifa_next) {
    constexpr unsigned working = IFF_UP | IFF_RUNNING;
    if (entry->ifa_addr == nullptr || (entry->ifa_flags & working) != working) continue;
    const bool ipv6 = entry->ifa_addr->sa_family == AF_INET6;
    if (!ipv6 && entry->ifa_addr->sa_family != AF_INET) continue;

    InterfaceAddress& address = found.emplace_back();
    address.interface = entry->ifa_name;
    address.address = address_text(entry->ifa_addr, ipv6);
    address.netmask = address_text(entry->ifa_netmask, ipv6);
    address.mac = mac_of(entry->ifa_name, entries);
    for (const unsigned char byte : address_bytes(entry->ifa_netmask, ipv6)) {
      address.prefix_length += static_cast<unsigned>(std::popcount(byte));
    }
    if (ipv6) address.scope_id = reinterpret_cast<const sockaddr_in6*>(entry->ifa_addr)->sin6_scope_id;
    address.ipv6 = ipv6;
    address.loopback = (entry->ifa_flags & IFF_LOOPBACK) != 0;
  }
  return found;
}

}  // namespace eddy::os
