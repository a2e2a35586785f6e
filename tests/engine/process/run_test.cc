#include <eddy/process/run.h>

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/scratch.h"

namespace eddy::process {
namespace {

using test::must;

Command shell(std::string script) {
  return {.file = "sh",
          .arguments = {"-c", std::move(script)},
          .stdio = {Stdio::pipe(), Stdio::pipe(), Stdio::pipe()}};
}

std::string output_of(const Command& command) { return std::string(must(run(command)).output[1].view()); }

int failure_of(const Command& command) {
  const Result<RunOutcome> outcome = run(command);
  return outcome ? 0 : outcome.error().code.value();
}

class Scripts : public testing::Test {
 protected:
  void add(const std::string& subfolder, const std::string& text, mode_t mode) const {
    chmod(scratch.put(subfolder + "/tool", text).c_str(), mode);
  }

  Command tool_in(const std::string& path) {
    return {.file = "tool",
            .arguments = {"x"},
            .environment = {{"PATH=" + path}},
            .stdio = {Stdio::ignore(), Stdio::pipe()}};
  }

  fs::Scratch scratch;
  std::string folder = scratch.root();
};

TEST(Run, ReportsOutputAndExitCode) {
  const RunOutcome outcome = must(run(shell("echo $$; echo err >&2; exit 7")));
  EXPECT_EQ(outcome.output[1].view(), std::to_string(outcome.pid) + "\n");
  EXPECT_EQ(outcome.output[2].view(), "err\n");
  EXPECT_EQ(outcome.status.code, 7);
  EXPECT_EQ(outcome.status.signal, 0);
  EXPECT_FALSE(outcome.error);
}

TEST(Run, PassesMoreThanThePipesHoldBothWaysAtOnce) {
  const std::string input(3'000'000, 'i');
  EXPECT_TRUE(must(run(shell("cat"), {.input = input})).output[1].view() == input);
}

TEST(Run, ReportsInputThatWasNotTaken) {
  const RunOutcome outcome = must(run(shell("exit 0"), {.input = std::string(3'000'000, 'i')}));
  EXPECT_TRUE(outcome.error && outcome.error->is(EPIPE));
}

TEST(Run, KillsAtTheTimeout) {
  const RunOutcome outcome =
      must(run(shell("exec sleep 600"), {.timeout = std::chrono::milliseconds(5), .kill_signal = SIGUSR1}));
  EXPECT_TRUE(outcome.error && outcome.error->is(ETIMEDOUT));
  EXPECT_EQ(outcome.status.signal, SIGUSR1);
}

TEST(Run, StopsCapturingWithinOneReadOfTheLimit) {
  const RunOutcome outcome = must(run(shell("exec yes"), {.max_output_bytes = 1000}));
  EXPECT_TRUE(outcome.error && outcome.error->is(ENOBUFS));
  EXPECT_LE(outcome.output[1].size(), 1000U + 64 * 1024);
}

TEST(Run, SetsNameDirectoryAndEnvironment) {
  Command command = shell("echo $0 $(pwd) $GIVEN ${HOME:-none}");
  command.argv0 = "alias";
  command.directory = "/dev";
  command.environment = {{"GIVEN=yes"}};
  EXPECT_EQ(output_of(command), "alias /dev yes none\n");
}

TEST(Run, ReportsWhyAProgramCannotStart) {
  EXPECT_EQ(failure_of({.file = "no-such-program"}), ENOENT);
  EXPECT_EQ(failure_of({.file = ""}), ENOENT);
  EXPECT_EQ(failure_of({.file = "/dev"}), EACCES);
  EXPECT_EQ(failure_of({.file = "true", .directory = "/no/such/folder"}), ENOENT);
  EXPECT_EQ(failure_of({.file = "true", .stdio = {Stdio::pipe(), Stdio::share(999)}}), EBADF);
  EXPECT_EQ(failure_of({.file = "true", .arguments = {std::string("a\0b", 3)}}), EINVAL);
  EXPECT_EQ(failure_of({.file = "true", .arguments = {std::string(1 << 20, 'a')}}), E2BIG);
}

TEST(Run, StartsWithNoSignalBlockedOrIgnored) {
  sigset_t blocked;
  sigemptyset(&blocked);
  sigaddset(&blocked, SIGUSR2);
  pthread_sigmask(SIG_BLOCK, &blocked, nullptr);
  const auto before = std::signal(SIGHUP, SIG_IGN);
  const std::string text = output_of({.file = "grep",
                                      .arguments = {"-E", "^Sig(Blk|Ign)", "/proc/self/status"},
                                      .stdio = {Stdio::ignore(), Stdio::pipe()}});
  std::signal(SIGHUP, before);
  pthread_sigmask(SIG_UNBLOCK, &blocked, nullptr);
  EXPECT_EQ(text, "SigBlk:\t0000000000000000\nSigIgn:\t0000000000000000\n");
}

TEST(Run, CanSwapTwoDescriptors) {
  const auto [read_a, write_a] = test::make_pipe();
  const auto [read_b, write_b] = test::make_pipe();
  const std::string a = std::to_string(write_a.get());
  const std::string b = std::to_string(write_b.get());
  Command command = shell("printf a >/dev/fd/" + a + "; printf b >/dev/fd/" + b);
  command.stdio.resize(std::max(write_a.get(), write_b.get()) + 1);
  command.stdio[write_a.get()] = Stdio::share(write_b.get());
  command.stdio[write_b.get()] = Stdio::share(write_a.get());
  must(run(command));

  char got[2] = {};
  EXPECT_EQ(read(read_a.get(), &got[0], 1), 1);
  EXPECT_EQ(read(read_b.get(), &got[1], 1), 1);
  EXPECT_EQ(std::string_view(got, 2), "ba");
}

TEST(Run, DetachedProgramLeadsItsOwnSession) {
  Command command = shell("read -r pid _ _ _ _ session _ </proc/self/stat; echo $((pid == session))");
  EXPECT_EQ(output_of(command), "0\n");
  command.detached = true;
  EXPECT_EQ(output_of(command), "1\n");
}

TEST(Run, ChangesIdentityInTheChildAlone) {
  Command command = shell("id -u; id -G");
  command.uid = 65534;
  command.gid = 65533;
  if (geteuid() != 0) {
    EXPECT_EQ(failure_of(command), EPERM);
    return;
  }
  EXPECT_EQ(output_of(command), "65534\n65533\n");
  EXPECT_EQ(geteuid(), 0U);
  EXPECT_EQ(prctl(PR_GET_DUMPABLE), 1);
}

TEST_F(Scripts, PathSearchPassesOverWhatCannotBeExecuted) {
  add("/first", "#!/bin/sh\necho first", 0600);
  add("/second", "#!/bin/sh\necho second", 0700);
  EXPECT_EQ(output_of(tool_in("/no/such/folder:" + folder + "/first:" + folder + "/second")), "second\n");
  EXPECT_EQ(failure_of(tool_in(folder + "/first:/no/such/folder")), EACCES);
}

TEST_F(Scripts, AnEmptyPathEntryIsTheChildsDirectory) {
  add("", "#!/bin/sh\necho here", 0700);
  Command command = tool_in("/no/such/folder:");
  command.directory = folder;
  EXPECT_EQ(output_of(command), "here\n");
}

TEST_F(Scripts, AScriptWithoutAnInterpreterLineRunsInTheShell) {
  add("", "echo got $1", 0700);
  EXPECT_EQ(output_of(tool_in(folder)), "got x\n");
}

}  // namespace
}  // namespace eddy::process
