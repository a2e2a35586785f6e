// This process as the operating system sees it: identity, clocks, usage and signals.

#include <eddy/os/accounts.h>
#include <eddy/os/self.h>
#include <eddy/os/system.h>
#include <eddy/process/child.h>
#include <eddy/process/signal.h>

#include <grp.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>
#include <v8-statistics.h>

#include <csignal>
#include <cstring>
#include <map>

#include "runtime/host/open_files.h"
#include "runtime/host/process.h"
#include "runtime/js/js.h"
#include "runtime/loops/supervisor.h"

namespace eddy::js {
namespace {

int outcome(int returned) { return returned < 0 ? -errno : 0; }

/// Calls a libc function that takes one id.
template <int (*change)(unsigned)>
int set_id(unsigned id) {
  return outcome(change(id));
}

template <auto read>
std::int64_t get_id() {
  return read();
}

int set_groups(const std::vector<gid_t>& groups) { return outcome(setgroups(groups.size(), groups.data())); }
int init_groups(const std::string& user, gid_t extra) { return outcome(initgroups(user.c_str(), extra)); }

std::optional<uid_t> user_id(const std::string& name) {
  const Result<os::User> user = os::find_user(name);
  return user ? std::optional(user->uid) : std::nullopt;
}

std::optional<std::string> user_name(uid_t uid) {
  const Result<os::User> user = os::find_user(uid);
  return user ? std::optional(user->name) : std::nullopt;
}

std::optional<gid_t> group_id(const std::string& name) {
  const Result<gid_t> group = os::find_group(name);
  return group ? std::optional(*group) : std::nullopt;
}

std::string describe_errno(int number) { return std::strerror(number); }

unsigned set_mask(unsigned mask) { return umask(mask); }
void set_title(const std::string& title) { os::set_title(title); }
int send_signal(int pid, int signal) { return outcome(kill(pid, signal)); }
void abort_process() { std::abort(); }

int replace(const std::string& path, const std::vector<std::string>& argv,
            const std::vector<std::string>& environment) {
  return status(process::replace_process(path, argv, environment));
}

// One reading of the monotonic clock in both of the forms that lib/ returns, which saves a conversion here.
Shared<double> clock_parts(2);
Shared<std::uint64_t> clock_nanoseconds(1);

void read_clock(Realm& realm) {
  const auto now = std::chrono::nanoseconds(Clock::now().time_since_epoch()).count();
  const auto [seconds, nanoseconds] = std::lldiv(now, 1'000'000'000);
  clock_parts.in(realm)[0] = static_cast<double>(seconds);
  clock_parts.in(realm)[1] = static_cast<double>(nanoseconds);
  clock_nanoseconds.in(realm)[0] = static_cast<std::uint64_t>(now);
}

double uptime(Realm& realm) {
  return std::chrono::duration<double>(Clock::now() - realm.process().start_time()).count();
}

Shared<double> usage(16);

void read_usage(Realm& realm, bool this_thread) {
  rusage used{};
  getrusage(this_thread ? RUSAGE_THREAD : RUSAGE_SELF, &used);
  const auto microseconds = [](timeval time) { return time.tv_sec * 1'000'000 + time.tv_usec; };
  std::ranges::copy(
      std::initializer_list<long>{microseconds(used.ru_utime), microseconds(used.ru_stime), used.ru_maxrss,
                                  used.ru_ixrss, used.ru_idrss, used.ru_isrss, used.ru_minflt, used.ru_majflt,
                                  used.ru_nswap, used.ru_inblock, used.ru_oublock, used.ru_msgsnd,
                                  used.ru_msgrcv, used.ru_nsignals, used.ru_nvcsw, used.ru_nivcsw},
      usage.in(realm).begin());
}

auto heap_usage(Realm& realm) {
  v8::HeapStatistics heap;
  realm.isolate()->GetHeapStatistics(&heap);
  return std::tuple(heap.total_heap_size(), heap.used_heap_size(), heap.external_memory());
}

std::vector<v8::Local<v8::Object>> held_handles(Realm& realm) {
  std::vector<v8::Local<v8::Object>> objects;
  for (const Wrapper* wrapper : Wrapper::held(realm)) objects.push_back(wrapper->object());
  return objects;
}

struct SignalWatchers {
  std::map<std::string, std::unique_ptr<process::SignalWatcher>> by_name;
};

Hook<void(std::string)> on_signal;

/// Two names for one signal are watched apart. A watcher does not keep the loop running.
double watch_signal(Realm& realm, const std::string& name, int number) {
  auto& watcher = realm.state<SignalWatchers>().by_name[name];
  if (watcher) return 0;
  Supervisor* supervisor = realm.process().supervisor();
  auto started = process::SignalWatcher::start(realm.loop(), number, [&realm, name, number, supervisor] {
    if (supervisor) supervisor->note_signal(number);
    on_signal(realm, name);
  });
  if (!started) return status(started.error());
  watcher = *std::move(started);
  watcher->set_referenced(false);
  if (supervisor) supervisor->note_handler(realm.thread(), number);
  return 0;
}

void unwatch_signal(Realm& realm, const std::string& name) {
  realm.state<SignalWatchers>().by_name.erase(name);
}

EDDY_BINDING(system, b) {
  b.function<&get_id<getpid>>("getpid");
  b.function<&get_id<getppid>>("getppid");
  b.function<&get_id<getuid>>("getuid");
  b.function<&get_id<geteuid>>("geteuid");
  b.function<&get_id<getgid>>("getgid");
  b.function<&get_id<getegid>>("getegid");
  b.function<&os::current_groups>("getgroups");
  b.function<&set_id<setuid>>("setuid");
  b.function<&set_id<seteuid>>("seteuid");
  b.function<&set_id<setgid>>("setgid");
  b.function<&set_id<setegid>>("setegid");
  b.function<&set_groups>("setgroups");
  b.blocking<&init_groups>("initgroups");
  b.blocking<&user_id>("userId");
  b.blocking<&user_name>("userName");
  b.blocking<&group_id>("groupId");
  b.function<&describe_errno>("describeErrno");

  b.function<&os::file_creation_mask>("getMask");
  b.function<&set_mask>("setMask");
  b.function<&set_title>("setTitle");
  b.blocking<&abort_process>("abort");
  b.blocking<&replace>("replace");

  b.shared("clockParts", clock_parts);
  b.shared("clockNanoseconds", clock_nanoseconds);
  b.function<&read_clock>("readClock");
  b.function<&uptime>("uptime");
  b.shared("usage", usage);
  b.function<&read_usage>("readUsage");
  b.function<&heap_usage>("heapUsage");
  b.function<&os::resident_memory_bytes>("residentMemory");
  b.function<&os::available_memory_bytes>("availableMemory");
  b.function<&os::memory_limit_bytes>("memoryLimit");

  b.function<&held_handles>("heldHandles");
  b.function<&FileRequest::in_flight>("fileRequests");

  b.blocking<&send_signal>("sendSignal");  // It may be this process's last act.
  b.function<&watch_signal>("watchSignal");
  b.function<&unwatch_signal>("unwatchSignal");
  b.hook("setOnSignal", on_signal);
}

}  // namespace
}  // namespace eddy::js
