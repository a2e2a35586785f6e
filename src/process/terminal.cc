#include <eddy/core/fd.h>
#include <eddy/process/terminal.h>

#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <cstdlib>
#include <mutex>

#include "process/fatal_signals.h"

namespace eddy::process {
namespace {

// A fixed table, because a signal handler reads it. Each entry holds a descriptor of its own: the caller's
// may be closed, and its number reused, before the process ends.
struct RawTerminal {
  std::atomic<int> fd = -1;
  unsigned device = 0;
  termios original{};
};

RawTerminal raw_terminals[8];
std::mutex mutex;

Result<void> apply(int fd, const termios& settings, int when) {
  if (TEMP_FAILURE_RETRY(tcsetattr(fd, when, &settings)) < 0) return Error::last("tcsetattr");
  return {};
}

Result<void> restore(RawTerminal& terminal, int when) {
  const int fd = terminal.fd.exchange(-1);
  if (fd < 0) return {};
  Result<void> applied = apply(fd, terminal.original, when);
  close(fd);
  return applied;
}

Result<void> remember(RawTerminal& terminal, int fd, unsigned device) {
  static std::once_flag once;
  std::call_once(once, [] {
    std::atexit(restore_terminals);
    before_fatal_signals(restore_terminals);
  });
  if (tcgetattr(fd, &terminal.original) < 0) return Error::last("tcgetattr");
  terminal.device = device;
  terminal.fd = Fd::copy_of(fd).release();
  if (terminal.fd < 0) return Error::last("fcntl");
  return {};
}

termios made_raw(termios settings) noexcept {
  const tcflag_t output = settings.c_oflag;
  cfmakeraw(&settings);
  settings.c_oflag = output | ONLCR;
  return settings;
}

}  // namespace

Result<TerminalSize> terminal_size(int fd) {
  winsize size{};
  if (ioctl(fd, TIOCGWINSZ, &size) < 0) return Error::last("ioctl");
  return TerminalSize{size.ws_col, size.ws_row};
}

Result<void> set_raw_mode(int fd, bool raw) {
  // Unlike fstat, this sees through /dev/tty to the terminal behind it.
  unsigned device = 0;
  if (ioctl(fd, TIOCGDEV, &device) < 0) return Error::last("ioctl");

  const std::lock_guard lock(mutex);
  RawTerminal* terminal = std::ranges::find_if(
      raw_terminals, [&](const RawTerminal& known) { return known.fd >= 0 && known.device == device; });
  const bool known = terminal != std::end(raw_terminals);
  if (!raw) return known ? restore(*terminal, TCSADRAIN) : Result<void>();

  if (!known) {
    terminal = std::ranges::find_if(raw_terminals, [](const RawTerminal& entry) { return entry.fd < 0; });
    if (terminal == std::end(raw_terminals)) return Error::system(EMFILE, "tcsetattr");
    EDDY_TRY(remember(*terminal, fd, device));
  }
  return apply(fd, made_raw(terminal->original), TCSADRAIN);
}

void restore_terminals() noexcept {
  // A background process would be stopped by SIGTTOU here, and never finish exiting.
  sigset_t stop;
  sigset_t before;
  sigemptyset(&stop);
  sigaddset(&stop, SIGTTOU);
  pthread_sigmask(SIG_BLOCK, &stop, &before);
  for (RawTerminal& terminal : raw_terminals) std::ignore = restore(terminal, TCSANOW);
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

}  // namespace eddy::process
