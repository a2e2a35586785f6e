// The eddy executable.

#include <fcntl.h>
#include <malloc.h>
#include <openssl/crypto.h>
#include <sys/resource.h>
#include <v8-initialization.h>

#include <charconv>
#include <csignal>
#include <cstdio>
#include <cstdlib>

#include "runtime/host/library.h"
#include "runtime/host/platform.h"
#include "runtime/host/process.h"
#include "runtime/host/thread.h"
#include "runtime/js/prefault.h"
#include "runtime/loops/supervisor.h"
#include "runtime/programs/image.h"

namespace eddy::js {
namespace {

constexpr int usage_status = 9;  // What Node exits with after a bad option.

[[noreturn]] void fail(int status, const std::string& message) {
  std::fprintf(stderr, "eddy: %s\n", message.c_str());
  std::exit(status);
}

/// Puts the process in the state that programs written for Node expect.
void prepare_process() {
  // Were one of the standard descriptors closed, the next socket would take its number and get the logs.
  for (int fd = 0; fd <= 2; ++fd) {
    if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR) != fd) std::abort();
  }
  sigset_t none;
  sigemptyset(&none);
  pthread_sigmask(SIG_SETMASK, &none, nullptr);
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  std::signal(SIGCHLD, SIG_DFL);  // If it is ignored, the kernel discards children's exit statuses.

  if (rlimit files{}; getrlimit(RLIMIT_NOFILE, &files) == 0 && files.rlim_cur < files.rlim_max) {
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
  }
}

/// Buffers die in bursts, at collections. By default the allocator would give each burst back to the kernel,
/// and then fault it in again page by page. IdleTrim gives it back when the work is over.
void tune_allocator() {
  constexpr int mebibyte = 1024 * 1024;
  mallopt(M_MMAP_THRESHOLD, 8 * mebibyte);
  mallopt(M_TRIM_THRESHOLD, 32 * mebibyte);
}

/// For the memory that every start takes from it.
void prefault_allocator() {
  constexpr std::size_t start_bytes = 1536 * 1024;
  void* const memory = std::malloc(start_bytes);
  prefault(memory, start_bytes);
  std::free(memory);
}

void set_v8_flags(std::vector<std::string> flags) {
  Platform::set_default_flags();
  if (flags.empty()) return;
  char program[] = "eddy";
  std::vector<char*> words{program};
  for (std::string& flag : flags) words.push_back(flag.data());
  int left = static_cast<int>(words.size());
  v8::V8::SetFlagsFromCommandLine(&left, words.data(), true);
  if (left == 1) return;
  const std::string unknown = words[1];
  if (unknown.starts_with("--inspect"))
    fail(usage_status, unknown + " is not supported: Eddy has no debugger");
  fail(usage_status, "bad option: " + unknown + " (see eddy --help)");
}

BackendKind chosen_backend(const Options& options) {
  const char* variable = std::getenv("EDDY_BACKEND");
  const std::string* flag = options.find("--backend");
  const std::string name = flag ? *flag : variable && *variable ? variable : "auto";
  const std::optional<BackendKind> kind = backend_named(name);
  if (!kind)
    fail(usage_status, "unknown backend '" + name + "': choose auto, io_uring, epoll, poll or select");
  return *kind;
}

/// Zero without the flag.
unsigned chosen_loops(const Options& options) {
  constexpr unsigned most = 1024;
  const std::string* given = options.find("--loops");
  if (!given || options.only_launches()) return 0;
  const bool reads_program = options.script_arguments.empty() || options.script_arguments[0] == "-";
  if (reads_program && !options.find("--eval") && !options.find("--print"))
    fail(usage_status, "--loops needs a FILE or -e, since only one loop could read standard input");
  if (*given == "auto") return std::min(available_parallelism(), most);
  unsigned count = 0;
  const char* end = given->data() + given->size();
  if (std::from_chars(given->data(), end, count).ptr != end || count < 1 || count > most)
    fail(usage_status, "--loops must be auto or a number from 1 to " + std::to_string(most));
  return count;
}

std::unique_ptr<Loop> create_loop(BackendKind kind) {
  Result<std::unique_ptr<Loop>> loop = Loop::create({.backend = kind});
  if (!loop)
    fail(1, "the " + std::string(backend_name(kind)) +
                " backend is not available here: " + loop.error().message());
  return *std::move(loop);
}

}  // namespace
}  // namespace eddy::js

int main(int argc, char** argv) {
  using namespace eddy::js;
  const eddy::TimePoint start = eddy::Clock::now();
  prepare_process();
  tune_allocator();

  auto options = Options::parse(argc, argv);
  if (!options) fail(usage_status, options.error());
  set_v8_flags(options->unknown_flags);
  if (options->find("--help")) return std::fputs(Options::help().c_str(), stdout) < 0;
  if (options->find("--version")) return std::puts("eddy " EDDY_VERSION) < 0;
  prefault_allocator();

  // OpenSSL's default is a file under the path where it was built, which on this machine may be anyone's.
  if (!std::getenv("OPENSSL_CONF")) OPENSSL_init_crypto(OPENSSL_INIT_NO_LOAD_CONFIG, nullptr);

  const eddy::BackendKind backend = chosen_backend(*options);
  const unsigned loops = chosen_loops(*options);
  const auto loop = create_loop(backend);
  eddy::js::Platform platform;
  const Library library(embedded_sources(), embedded_code_caches());
  Process process(*std::move(options), backend, platform, library, embedded_snapshot(), start);
  if (loops > 0) Supervisor(process, *loop, loops).run();
  Thread::run_main(process, *loop);
}
