#include <eddy/core/phase_hook.h>
#include <eddy/core/timer.h>
#include <eddy/fs/files.h>

#include <unistd.h>

#include <latch>

#include "support/scratch.h"
#include "support/sockets.h"

namespace eddy::fs {
namespace {

class AsyncFiles : public test::LoopTest {
 protected:
  /// Starts an operation and turns the loop until it answers, which must not be inside the call.
  template <class T, class Start>
  FileResult<T> await(Start start) {
    std::optional<FileResult<T>> result;
    start([&](FileResult<T> given) { result.emplace(std::move(given)); });
    EXPECT_FALSE(result.has_value());
    run_until([&] { return result.has_value(); });
    return std::move(*result);
  }

  FileResult<Buffer> contents_of(const std::string& path) {
    return await<Buffer>([&](auto done) { files.read_file(path, {}, done); });
  }

  Scratch dir;
  Pool pool{{.max_threads_per_lane = 1}};
  Files files{loop(), pool};
};
EDDY_ON_EVERY_BACKEND(AsyncFiles);

void evict(int fd, off_t from) {
  must(fdatasync(fd));
  ::posix_fadvise(fd, from, 0, POSIX_FADV_DONTNEED);
}

TEST_P(AsyncFiles, GivesTheSameAnswersAsTheBlockingCalls) {
  for (const std::size_t size : {0, 4096, 300'000}) {
    const std::string data = test::patterned_bytes(size);
    const std::string path = dir.put("f", data);
    EXPECT_EQ(must(contents_of(path)).view(), data);
    EXPECT_EQ(must(await<Stat>([&](auto done) { files.stat(path, done); })).size, size);
  }
  must(symlink("absent", dir / "link"));
  EXPECT_TRUE(must(await<Stat>([&](auto done) { files.lstat(dir / "link", done); })).is_symlink());
  // The second time, the kernel remembers that there is no such name.
  for (int round = 0; round < 2; ++round) EXPECT_EQ(contents_of(dir / "link").error().path, dir / "link");
  EXPECT_EQ(outcome_of(contents_of(dir.root())), "EISDIR");
  EXPECT_FALSE(must(contents_of("/proc/self/status")).empty());
}

TEST_P(AsyncFiles, ReadsAllOfAPartlyCachedFile) {
  const std::string data = test::patterned_bytes(200'000);
  const Fd file = must(open(dir / "f", O_RDWR | O_CREAT));
  for (std::size_t at = 0; at < data.size(); at += 4096) must(write_all(file.get(), data.substr(at, 4096)));
  evict(file.get(), 65536);
  EXPECT_EQ(must(contents_of(dir / "f")).view(), data);

  for (const std::int64_t offset : {std::int64_t{0}, current_position}) {
    evict(file.get(), 65536);
    ::lseek(file.get(), 0, SEEK_SET);
    std::string room(data.size() + 10, '\0');
    room.resize(must(await<std::size_t>([&](auto done) { files.read(file.get(), room, offset, done); })));
    EXPECT_EQ(room, data);
  }
}

TEST_P(AsyncFiles, ACheckPhaseComesBeforeTheAnswer) {
  const std::string path = dir.put("f");
  int checks = 0;
  int checks_at_answer = 0;
  PhaseHook check(loop(), Phase::check, [&] {
    if (++checks == 1) files.read_file(path, {}, [&](auto) { checks_at_answer = checks; });
  });
  check.start();
  loop().run_once(false);
  run_until([&] { return checks_at_answer > 0; });
  EXPECT_GT(checks_at_answer, 1);
}

TEST_P(AsyncFiles, AChainOfCachedCallsLetsTimersFire) {
  bool fired = false;
  Timer timer(loop(), [&] { fired = true; });
  timer.start(std::chrono::milliseconds(1));
  Callback again = [&] {
    if (!fired) files.stat(dir.root(), [&](auto) { again(); });
  };
  again();
  loop().run();
  EXPECT_TRUE(fired);
}

TEST_P(AsyncFiles, ACachedReadDoesNotOvertakeAnEarlierWrite) {
  const std::string path = dir.put("f", "old");
  files.write_file(path, Bytes::copy("new"), {}, [](FileResult<void> written) { must(std::move(written)); });
  EXPECT_EQ(must(contents_of(path)).view(), "new");
  loop().run();
}

TEST_P(AsyncFiles, WaitingFifosStarveNothing) {
  constexpr int count = 40;
  int received = 0;
  for (int i = 0; i < count; ++i) {
    files.read_file(dir.fifo(std::to_string(i)), {}, [&received, i](FileResult<Buffer> data) {
      EXPECT_EQ(must(std::move(data)).view(), std::to_string(i));
      ++received;
    });
  }
  must(await<void>([&](auto done) { files.write_file(dir / "f", Bytes::copy("x"), {}, done); }));
  EXPECT_EQ(received, 0);
  for (int i = count - 1; i >= 0; --i) {
    const std::string name = std::to_string(i);
    must(await<void>([&](auto done) { files.write_file(dir / name, Bytes::copy(name), {}, done); }));
  }
  run_until([&] { return received == count; });
}

TEST_P(AsyncFiles, WritesToAPipeKeepTheirOrderAndPrecedeItsClose) {
  int ends[2];
  ASSERT_EQ(::pipe(ends), 0);
  const Fd reader(ends[0]);
  const std::string data = test::patterned_bytes(400'000);
  for (std::size_t at = 0; at < data.size(); at += 10'000) {
    const auto work = [fd = ends[1], piece = std::string_view(data).substr(at, 10'000)] {
      return write_all(fd, piece);
    };
    files.run_using(ends[1], Files::Use::write, work,
                    [](FileResult<void> written) { must(std::move(written)); });
  }
  files.close(ends[1], [](FileResult<void> closed) { must(std::move(closed)); });
  const auto drain = [&] { return read_to_end(reader.get()); };
  const auto start = [&](auto done) { files.run_using(reader.get(), Files::Use::read, drain, done); };
  EXPECT_EQ(must(await<Buffer>(start)).view(), data);
  loop().run();
}

TEST_P(AsyncFiles, ACloseThatWaitsItsTurnOutlastsDestruction) {
  const int fd = must(open(dir.put("f"), O_RDONLY)).release();
  std::latch gate(1);
  {
    Files brief(loop(), pool);
    const auto work = [&] {
      gate.wait();
      EXPECT_EQ(outcome_of(fstat(fd)), "ok") << "It was closed while in use.";
      return FileResult<void>();
    };
    brief.run_using(fd, Files::Use::other, work, [](auto) { ADD_FAILURE(); });
    brief.close(fd, [](auto) { ADD_FAILURE(); });
  }
  gate.count_down();
  loop().run();
  EXPECT_EQ(outcome_of(fstat(fd)), "EBADF");
}

TEST_P(AsyncFiles, ASecondCloseThatWaitsFails) {
  const int fd = must(open(dir.put("f"), O_RDONLY)).release();
  std::string outcomes;
  files.run_using(fd, Files::Use::other, [fd] { return fsync(fd); }, [](auto) {});
  for (int i = 0; i < 2; ++i) files.close(fd, [&](auto closed) { outcomes += outcome_of(closed); });
  loop().run();
  EXPECT_EQ(outcomes, "okEBADF");
}

TEST_P(AsyncFiles, DestructionDiscardsResults) {
  std::optional<Files> brief(std::in_place, loop(), pool);
  int answers = 0;
  const auto destroy = [&](auto) {
    ++answers;
    brief.reset();
  };
  brief->stat(dir.root(), destroy);
  brief->stat(dir.root(), destroy);
  brief->stat("/proc/self", destroy);
  loop().run();
  EXPECT_EQ(answers, 1);
}

}  // namespace
}  // namespace eddy::fs
