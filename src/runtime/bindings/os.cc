// The machine, for node:os.

#include <eddy/os/accounts.h>
#include <eddy/os/system.h>

#include <sys/resource.h>
#include <unistd.h>

#include "runtime/js/js.h"

namespace eddy::js {

EDDY_FIELDS(os::Identification, field("system", &T::system), field("release", &T::release),
            field("version", &T::version), field("machine", &T::machine));

EDDY_FIELDS(os::InterfaceAddress, field("name", &T::interface), field("address", &T::address),
            field("netmask", &T::netmask), field("mac", &T::mac), field("prefixLength", &T::prefix_length),
            field("scopeId", &T::scope_id), field("ipv6", &T::ipv6), field("loopback", &T::loopback));

namespace {

auto cpus() {
  using Count = std::uint64_t;
  std::vector<std::tuple<std::string, unsigned, Count, Count, Count, Count, Count>> rows;
  for (os::Cpu& cpu : os::cpus()) {
    rows.emplace_back(std::move(cpu.model), cpu.speed_mhz, cpu.user_ms, cpu.nice_ms, cpu.system_ms,
                      cpu.idle_ms, cpu.interrupt_ms);
  }
  return rows;
}

auto load_average() {
  return std::apply([](auto... loads) { return std::tuple(loads...); }, os::load_average());
}

/// Names and paths are bytes, in no particular encoding.
template <class Text>
Result<std::tuple<uid_t, gid_t, Text, Text, Text>> current_user() {
  const Result<os::User> user = os::find_user(geteuid());
  if (!user) return user.error();
  return std::tuple(user->uid, user->gid, Text(user->name), Text(user->home), Text(user->shell));
}

Result<int> get_priority(int pid) {
  errno = 0;  // -1 is a priority too.
  const int priority = getpriority(PRIO_PROCESS, static_cast<id_t>(pid));
  if (errno != 0) return Error::last("getpriority");
  return priority;
}

Result<void> set_priority(int pid, int priority) {
  if (setpriority(PRIO_PROCESS, static_cast<id_t>(pid), priority) < 0) return Error::last("setpriority");
  return {};
}

EDDY_BINDING(os, b) {
  b.function<&os::identification>("identification");
  b.function<&os::hostname>("hostname");
  b.function<&os::uptime_seconds>("uptime");
  b.function<&load_average>("loadAverage");
  b.function<&os::total_memory_bytes>("totalMemory");
  b.function<&os::free_memory_bytes>("freeMemory");
  b.function<&available_parallelism>("availableParallelism");
  b.function<&cpus>("cpus");
  b.function<&os::interface_addresses>("interfaceAddresses");
  b.blocking<&current_user<std::string>>("currentUser");
  b.blocking<&current_user<Buffer>>("currentUserBytes");
  b.function<&get_priority>("getPriority");
  b.function<&set_priority>("setPriority");
}

}  // namespace
}  // namespace eddy::js
