#include <eddy/async/combinators.h>
#include <eddy/async/files.h>
#include <eddy/async/process.h>
#include <eddy/compress/codec.h>
#include <eddy/crypto/kdf.h>

#include <csignal>

#include "engine/async/connections.h"
#include "support/scratch.h"

namespace eddy {
namespace {

using namespace std::chrono_literals;
using namespace test;

class System : public CoroutineTest {};
EDDY_ON_EVERY_BACKEND(System);

process::Command shell(std::string script) { return {.file = "sh", .arguments = {"-c", std::move(script)}}; }

EDDY_CO_TEST(System, ReadsAndWritesWholeFiles) {
  const fs::Scratch scratch;
  must(co_await files::write(scratch / "a", Bytes::copy("contents")));
  must(co_await files::call(fs::rename, scratch / "a", scratch / "b"));
  const Buffer contents = must(co_await files::read(scratch / "b"));
  EXPECT_EQ(contents.view(), "contents");
  const fs::Stat info = must(co_await files::stat(scratch / "b"));
  EXPECT_EQ(info.size, 8U);

  const fs::FileResult<fs::Stat> missing = co_await timeout(1h, files::lstat(scratch / "a"));
  EXPECT_EQ(outcome_of(missing), "ENOENT");
  EXPECT_EQ(missing.error().path, scratch / "a");
}

EDDY_CO_TEST(System, UsesAnOpenFileUntilItIsClosed) {
  const fs::Scratch scratch;
  files::File file = must(co_await files::File::open(scratch / "a", O_RDWR | O_CREAT));
  must(co_await file.write(Bytes::copy("abcdef")));
  must(co_await file.sync());
  const Buffer middle = must(co_await file.read(3, 2));
  const Buffer end = must(co_await file.read(3));
  const fs::Stat info = must(co_await file.stat());
  EXPECT_EQ(middle.view(), "cde");
  EXPECT_TRUE(end.empty());
  EXPECT_EQ(info.size, 6U);

  const auto [written, closed] = co_await when_all(file.write(Bytes::copy("X"), 0), file.close());
  const fs::FileResult<Buffer> late = co_await file.read(1);
  EXPECT_EQ(outcome_of(written) + outcome_of(closed) + outcome_of(late), "okokEBADF");
  EXPECT_EQ(scratch.get("a"), "Xbcdef");
}

EDDY_CO_TEST(System, WritesEverythingToANonBlockingPipe) {
  FdPair pipe = make_pipe();
  Connection reader = must(adopt_connection(std::move(pipe.first)));
  files::File writer(std::move(pipe.second));
  const Bytes data = Bytes::copy(patterned_bytes(1 << 20));
  const auto [written, closed, received] =
      co_await when_all(writer.write(data), writer.close(), read_all(reader));
  EXPECT_EQ(outcome_of(written) + outcome_of(closed), "okok");
  EXPECT_TRUE(received == data.view());
}

EDDY_CO_TEST(System, QueuesChangesUpToABoundAndThenSaysSo) {
  const fs::Scratch scratch;
  const std::string paths[] = {scratch.put("0"), scratch.put("1")};
  fs::Notifier notifier(t.loop());
  files::Watch watch(notifier);
  must(watch.start(scratch.root()));
  const fs::FileResult<fs::Change> none = co_await timeout(1ms, watch.next());
  EXPECT_EQ(outcome_of(none), "ETIMEDOUT");

  // The kernel merges an event with an equal one before it, so two files take turns.
  for (int round = 0; round < 1100; ++round) EXPECT_EQ(::chmod(paths[round % 2].c_str(), 0600), 0);
  co_await t.settle();
  std::size_t changes = 0;
  for (;; ++changes) {
    const fs::Change change = must(co_await watch.next());
    if (change.kind == fs::Change::Kind::missed) break;
    EXPECT_EQ(change.name, std::to_string(changes % 2));
  }
  EXPECT_EQ(changes, 1024U);
}

EDDY_CO_TEST(System, RunsAProgramToItsEnd) {
  const Bytes input = Bytes::copy(patterned_bytes(1'000'000));
  const ProgramOutput copied = must(co_await run_program(shell("cat; echo said >&2; exit 3"), input));
  EXPECT_TRUE(copied.out.view() == input.view());
  EXPECT_EQ(copied.err.view(), "said\n");
  EXPECT_EQ(copied.status.code, 3);
  const ProgramOutput ignored = must(co_await run_program(shell("true"), input));
  EXPECT_EQ(ignored.status.code, 0);

  process::Command absent{.file = "/nonexistent"};
  const Result<ProgramOutput> missing = co_await run_program(absent);
  const Result<ProgramOutput> endless = co_await run_program(shell("exec yes"), Bytes(), 1000);
  const Result<ProgramOutput> slow = co_await timeout(1ms, run_program(shell("exec sleep 600")));
  EXPECT_EQ(outcome_of(missing) + " " + outcome_of(endless) + " " + outcome_of(slow),
            "ENOENT ENOBUFS ETIMEDOUT");
}

EDDY_CO_TEST(System, TalksToAProgramWhileItRuns) {
  process::Command command = shell("exec cat");
  command.stdio = {process::Stdio::pipe(), process::Stdio::pipe()};
  Subprocess cat = must(Subprocess::spawn(command));
  Connection input = must(cat.take_pipe(0));
  Connection output = must(cat.take_pipe(1));
  EXPECT_EQ(outcome_of(cat.take_pipe(1)), "EBADF");
  must(co_await input.write("x"));
  const Bytes echoed = must(co_await output.read());
  EXPECT_EQ(echoed.view(), "x");

  const Result<process::ExitStatus> early = co_await timeout(1ms, cat.wait());
  EXPECT_EQ(outcome_of(early), "ETIMEDOUT");
  must(cat.kill(SIGTERM));
  const process::ExitStatus status = must(co_await cat.wait());
  EXPECT_EQ(status.signal, SIGTERM);
}

EDDY_CO_TEST(System, KeepsSignalsUntilTheyAreAskedFor) {
  EXPECT_EQ(outcome_of(Signals::watch({SIGKILL})), "EINVAL");
  Signals signals = must(Signals::watch({SIGUSR1, SIGUSR2}));
  for (const int signal : {SIGUSR2, SIGUSR1}) {
    std::raise(signal);
    co_await t.settle();
  }
  const int first = must(co_await signals.next());
  const int second = must(co_await signals.next());
  EXPECT_EQ(first, SIGUSR2);
  EXPECT_EQ(second, SIGUSR1);
}

EDDY_CO_TEST(System, DropsSignalsPast64Unread) {
  Signals signals = must(Signals::watch({SIGUSR1, SIGUSR2}));
  for (int raised = 0; raised < 70; ++raised) {
    std::raise(SIGUSR1);
    co_await t.settle();
  }
  for (int taken = 0; taken < 64; ++taken) must(co_await signals.next());
  std::raise(SIGUSR2);
  const int next = must(co_await signals.next());
  EXPECT_EQ(next, SIGUSR2);
}

EDDY_CO_TEST(System, CompressesAndDerivesKeysOnThePool) {
  const std::string text(100'000, 'x');
  const crypto::Digest sha256 = must(crypto::Digest::find("sha256"));
  const auto derive = [&] { return crypto::pbkdf2(sha256, "password", "salt", 100, 32); };
  const auto [packed, key] =
      co_await when_all(on_pool([&] { return compress::compress(text); }), on_pool(derive));
  EXPECT_TRUE(must(compress::decompress(packed->view(), text.size())).view() == text);
  EXPECT_EQ(key->view(), must(derive()).view());
}

}  // namespace
}  // namespace eddy
