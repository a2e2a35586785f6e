#include "process/launch.h"

#include <eddy/process/child.h>
#include <eddy/process/terminal.h>

#include <fcntl.h>
#include <linux/close_range.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <mutex>

// The child borrows our memory until it execs. Code that runs there calls nothing but syscall(): libc's
// wrappers take locks, signal other threads or are intercepted by sanitizers.
#define EDDY_IN_CHILD __attribute__((no_sanitize("address", "thread", "undefined")))

namespace eddy::process {
namespace {

constexpr int standard_count = 3;
constexpr int signal_count = 64;
constexpr auto by_pidfd = static_cast<idtype_t>(3);  // P_PIDFD, which glibc names from 2.36 on.

struct Source {
  int fd = -1;
  bool shared = false;
};

// Everything the child needs, as plain data.
struct Plan {
  const char* const* candidates;
  const char** argv;  // With a spare slot before it, for the shell.
  const char* const* environment;
  const char* directory;
  Source* sources;
  int source_count;
  long uid;
  long gid;
  bool detached;
  int error = 0;
};

EDDY_IN_CHILD void close_others_on_exec() {
  // Before Linux 5.11 this fails, and only descriptors that lack O_CLOEXEC get through. None of ours do.
  syscall(SYS_close_range, standard_count, ~0U, CLOSE_RANGE_CLOEXEC);
}

EDDY_IN_CHILD bool place_descriptors(Source* sources, int count) {
  close_others_on_exec();
  // Move sources out of the way first, so that filling one slot cannot close the source of another.
  for (int target = 0; target < count; ++target) {
    int& fd = sources[target].fd;
    if (fd < 0 || fd >= count || fd == target) continue;
    fd = static_cast<int>(syscall(SYS_fcntl, fd, F_DUPFD_CLOEXEC, count));
    if (fd < 0) return false;
  }
  for (int target = 0; target < count; ++target) {
    const int fd = sources[target].fd;
    if (fd < 0) continue;
    if ((fd == target ? syscall(SYS_fcntl, fd, F_SETFD, 0) : syscall(SYS_dup3, fd, target, 0)) < 0)
      return false;
    int off = 0;
    if (sources[target].shared && target < standard_count) syscall(SYS_ioctl, target, FIONBIO, &off);
  }
  return true;
}

EDDY_IN_CHILD bool change_identity(long uid, long gid) {
  if (uid < 0 && gid < 0) return true;
  syscall(SYS_setgroups, 0, nullptr);  // Only a privileged process may, and only its groups are a danger.
  return (gid < 0 || syscall(SYS_setgid, gid) == 0) && (uid < 0 || syscall(SYS_setuid, uid) == 0);
}

EDDY_IN_CHILD void reset_signals() {
  // In the kernel's struct sigaction and in its signal set, zeroes mean the default and none.
  static constexpr std::uint64_t zeroes[4] = {};
  for (int signal = 1; signal <= signal_count; ++signal) {
    syscall(SYS_rt_sigaction, signal, zeroes, nullptr, signal_count / 8);
  }
  syscall(SYS_rt_sigprocmask, SIG_SETMASK, zeroes, nullptr, signal_count / 8);
}

// Follows execvp(3), and returns the error to report.
EDDY_IN_CHILD int execute(const Plan& plan) {
  int error = ENOENT;
  bool denied = false;
  for (const char* const* path = plan.candidates; *path != nullptr; ++path) {
    syscall(SYS_execve, *path, plan.argv, plan.environment);
    if (errno == ENOEXEC) {
      plan.argv[-1] = "/bin/sh";
      plan.argv[0] = *path;
      syscall(SYS_execve, plan.argv[-1], plan.argv - 1, plan.environment);
      return errno;
    }
    error = errno;
    denied |= error == EACCES;
    const bool elsewhere = error == ENOENT || error == ENOTDIR || error == EACCES || error == ESTALE ||
                           error == ENODEV || error == ETIMEDOUT;
    if (!elsewhere) return error;
  }
  return denied ? EACCES : error;
}

EDDY_IN_CHILD int child_main(void* argument) {
  Plan& plan = *static_cast<Plan*>(argument);
  if (plan.detached) syscall(SYS_setsid);
  if (place_descriptors(plan.sources, plan.source_count) &&
      (*plan.directory == '\0' || syscall(SYS_chdir, plan.directory) == 0) &&
      change_identity(plan.uid, plan.gid)) {
    reset_signals();
    plan.error = execute(plan);
  } else {
    plan.error = errno;
  }
  return 127;
}

// Suspends this thread until the child has execed or exited.
Result<pid_t> clone_child(Plan& plan, Fd& pidfd) {
  // A handler of ours must not run in the child, on our memory.
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);

  // Room for the dynamic linker to resolve syscall(), which saves every vector register.
  alignas(64) char stack[32 * 1024];
  int fd = -1;
  const pid_t pid =
      clone(child_main, stack + sizeof stack, CLONE_VM | CLONE_VFORK | CLONE_PIDFD | SIGCHLD, &plan, &fd);
  const Error error = Error::last("spawn");
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  if (pid < 0) return error;
  pidfd.reset(fd);
  return pid;
}

// A change of identity marks the memory undumpable, so that the new user cannot trace it. That memory is
// ours again afterwards, and gets its flag back. The lock keeps it off while any such child is in there.
Result<pid_t> clone_child_as_another(Plan& plan, Fd& pidfd) {
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  const int dumpable = prctl(PR_GET_DUMPABLE);
  Result<pid_t> pid = clone_child(plan, pidfd);
  prctl(PR_SET_DUMPABLE, dumpable);
  return pid;
}

bool append_pointers(std::vector<const char*>& pointers, const std::vector<std::string>& strings) {
  for (const std::string& string : strings) {
    if (string.find('\0') != std::string::npos) return false;
    pointers.push_back(string.c_str());
  }
  pointers.push_back(nullptr);
  return true;
}

std::vector<std::string> candidate_paths(const std::string& file, const char* const* environment) {
  if (file.empty() || file.find('/') != std::string::npos) return {file};
  std::string_view folders = "/bin:/usr/bin";
  for (; environment != nullptr && *environment != nullptr; ++environment) {
    if (std::string_view entry = *environment; entry.starts_with("PATH=")) {
      folders = entry.substr(entry.find('=') + 1);
      break;
    }
  }
  std::vector<std::string> paths;
  for (std::size_t start = 0; start <= folders.size();) {
    const std::size_t end = std::min(folders.find(':', start), folders.size());
    paths.push_back(std::string(folders.substr(start, end - start)) + (end > start ? "/" : "") + file);
    start = end + 1;
  }
  return paths;
}

// The child's side of its descriptors, open for as long as this lives.
struct Wiring {
  std::vector<Source> sources;
  std::vector<Fd> child_ends;
  std::vector<Fd> our_ends;
  Fd null;

  Result<void> connect(const std::vector<Stdio>& stdio) {
    const std::size_t count = std::max<std::size_t>(stdio.size(), standard_count);
    sources.resize(count);
    our_ends.resize(count);
    // Before anything is opened, since a new descriptor could take the number of a closed one.
    for (const Stdio& slot : stdio) {
      if (slot.kind == Stdio::Kind::share && fcntl(slot.fd, F_GETFD) < 0) return Error::last("spawn");
    }
    for (std::size_t index = 0; index < count; ++index) {
      const Stdio slot = index < stdio.size() ? stdio[index] : Stdio::ignore();
      if (slot.kind == Stdio::Kind::share) {
        sources[index] = {slot.fd, true};
      } else if (slot.kind == Stdio::Kind::pipe) {
        int ends[2];
        if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0) return Error::last("spawn");
        our_ends[index].reset(ends[0]);
        sources[index].fd = child_ends.emplace_back(ends[1]).get();
      } else if (index < standard_count) {
        if (!null) null.reset(open("/dev/null", O_RDWR | O_CLOEXEC));
        if (!null) return Error::last("spawn");
        sources[index].fd = null.get();
      }
    }
    return {};
  }
};

class Orphans {
 public:
  static Orphans& instance() {
    static auto* const orphans = new Orphans;  // Never destroyed: other threads may spawn during exit.
    return *orphans;
  }

  void add(Fd pidfd) {
    const std::lock_guard lock(mutex_);
    pidfds_.push_back(std::move(pidfd));
  }

  void reap_ended() {
    const std::lock_guard lock(mutex_);
    std::erase_if(pidfds_, [](const Fd& pidfd) {
      siginfo_t info{};
      return waitid(by_pidfd, pidfd.get(), &info, WEXITED | WNOHANG) < 0 || info.si_pid != 0;
    });
  }

 private:
  std::mutex mutex_;
  std::vector<Fd> pidfds_;
};

}  // namespace

Result<Launched> launch(const Command& command) {
  Orphans::instance().reap_ended();

  const Error null_byte = Error::system(EINVAL, "spawn");
  const std::string& name = command.argv0 ? *command.argv0 : command.file;
  if ((name + command.directory).find('\0') != std::string::npos) return null_byte;
  std::vector<const char*> argv = {nullptr, name.c_str()};
  if (!append_pointers(argv, command.arguments)) return null_byte;

  std::vector<const char*> own_environment;
  if (command.environment && !append_pointers(own_environment, *command.environment)) return null_byte;
  const char* const* environment = command.environment ? own_environment.data() : environ;

  const std::vector<std::string> paths = candidate_paths(command.file, environment);
  std::vector<const char*> candidates;
  if (!append_pointers(candidates, paths)) return null_byte;

  Wiring wiring;
  EDDY_TRY(wiring.connect(command.stdio));

  Plan plan{.candidates = candidates.data(),
            .argv = argv.data() + 1,
            .environment = environment,
            .directory = command.directory.c_str(),
            .sources = wiring.sources.data(),
            .source_count = static_cast<int>(wiring.sources.size()),
            .uid = command.uid ? long{*command.uid} : -1,
            .gid = command.gid ? long{*command.gid} : -1,
            .detached = command.detached};
  Fd pidfd;
  const Result<pid_t> pid =
      command.uid || command.gid ? clone_child_as_another(plan, pidfd) : clone_child(plan, pidfd);
  if (!pid) return pid.error();
  if (plan.error != 0) {
    std::ignore = reap(pidfd.get());
    return Error::system(plan.error, "spawn");
  }
  return Launched{*pid, std::move(pidfd), std::move(wiring.our_ends)};
}

Result<ExitStatus> reap(int pidfd) {
  siginfo_t info{};
  if (TEMP_FAILURE_RETRY(waitid(by_pidfd, pidfd, &info, WEXITED)) < 0) return Error::last("waitid");
  return info.si_code == CLD_EXITED ? ExitStatus{.code = info.si_status}
                                    : ExitStatus{.signal = info.si_status};
}

void abandon(Fd pidfd) {
  Orphans::instance().add(std::move(pidfd));
  Orphans::instance().reap_ended();
}

Result<void> send_signal(int pidfd, int signal) {
  if (syscall(SYS_pidfd_send_signal, pidfd, signal, nullptr, 0) < 0) return Error::last("kill");
  return {};
}

Error replace_process(const std::string& path, const std::vector<std::string>& argv,
                      const std::vector<std::string>& environment) {
  std::vector<const char*> arguments;
  std::vector<const char*> variables;
  if (path.find('\0') != std::string::npos || !append_pointers(arguments, argv) ||
      !append_pointers(variables, environment)) {
    return Error::system(EINVAL, "execve");
  }
  restore_terminals();
  close_others_on_exec();
  syscall(SYS_execve, path.c_str(), arguments.data(), variables.data());
  return Error::last("execve");
}

}  // namespace eddy::process
