#include "support/loop_test.h"

#include <eddy/core/timer.h>
#include <eddy/net/socket.h>

#include <dirent.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

namespace eddy {

void PrintTo(const LoopOptions& options, std::ostream* out) {
  *out << backend_name(options.backend) << (options.ring_entries == 1 ? "_tiny" : "");
}

namespace test {
namespace {

std::vector<int> open_descriptors() {
  std::vector<int> numbers;
  DIR* directory = ::opendir("/proc/self/fd");
  while (const dirent* entry = ::readdir(directory)) {
    const int number = std::atoi(entry->d_name);
    if (entry->d_name[0] != '.' && number != ::dirfd(directory)) numbers.push_back(number);
  }
  ::closedir(directory);
  return numbers;
}

}  // namespace

LoopTest::LoopTest() : descriptors_before_(open_descriptors()) {
  Result<std::unique_ptr<Loop>> loop = Loop::create(GetParam());
  if (!loop && GetParam().backend == BackendKind::io_uring) {
    unavailable_ = loop.error().message();
    loop = Loop::create({.backend = BackendKind::epoll});
  }
  loop_ = must(std::move(loop));
  if (GetParam().ring_entries == 1) start_waiting_on_ring();
}

void LoopTest::start_waiting_on_ring() {
  must(Socket::adopt(loop(), Fd(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0))));
}

LoopTest::~LoopTest() {
  loop_.reset();
  EXPECT_EQ(open_descriptors(), descriptors_before_) << "The test leaked a descriptor.";
}

void LoopTest::SetUp() {
  if (!unavailable_.empty()) GTEST_SKIP() << "This kernel denies io_uring: " << unavailable_;
}

void LoopTest::run_until(Function<bool()> done) {
  Timer patience(loop(), [] { fail_now("What the test was waiting for did not happen."); });
  patience.start_at(Clock::now() + std::chrono::minutes(1));
  while (!done()) loop().run_once();
}

void LoopTest::run_briefly() {
  for (int turn = 0; turn < 8; ++turn) loop().run_once(false);
}

std::vector<LoopOptions> every_backend() {
  return {{BackendKind::io_uring},
          {BackendKind::io_uring, 1},
          {BackendKind::epoll},
          {BackendKind::poll},
          {BackendKind::select}};
}

std::string backend_test_name(const testing::TestParamInfo<LoopOptions>& info) {
  return testing::PrintToString(info.param);
}

void fail_now(const std::string& reason) {
  const testing::TestInfo* test = testing::UnitTest::GetInstance()->current_test_info();
  ADD_FAILURE() << test->test_suite_name() << "." << test->name() << ": " << reason;
  std::fflush(nullptr);
  std::_Exit(1);
}

FdPair make_pipe() {
  int ends[2];
  if (::pipe2(ends, O_CLOEXEC | O_NONBLOCK) != 0) fail_now(Error::last("pipe").message());
  return {Fd(ends[0]), Fd(ends[1])};
}

FdPair make_socket_pair() {
  int ends[2];
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, ends) != 0)
    fail_now(Error::last("socketpair").message());
  return {Fd(ends[0]), Fd(ends[1])};
}

}  // namespace test
}  // namespace eddy
