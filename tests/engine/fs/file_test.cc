#include <eddy/fs/copy.h>

#include <pthread.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <thread>

#include "support/scratch.h"
#include "support/sockets.h"

namespace eddy::fs {
namespace {

std::vector<std::string> names(const std::vector<Entry>& entries) {
  std::vector<std::string> all;
  for (const Entry& entry : entries) all.push_back(entry.name);
  return all;
}

using Names = std::vector<std::string>;

TEST(File, ReadsBackWhatWasWrittenAtEverySize) {
  const Scratch dir;
  for (const std::size_t size : {0, 1, 4095, 4096, 65536, 65537, 1 << 20}) {
    const std::string data = test::patterned_bytes(size);
    dir.put("f", data);
    EXPECT_EQ(dir.get("f"), data);
  }
}

TEST(File, ReadsFilesWhoseSizeLies) {
  ASSERT_EQ(must(stat("/proc/self/status")).size, 0U);
  EXPECT_NE(must(read_file("/proc/self/status")).view().find("Threads:"), std::string_view::npos);

  const Scratch dir;
  const std::string fifo = dir.fifo("pipe");
  const std::string data = test::patterned_bytes(300'000);
  std::thread writer([&] { must(write_file(fifo, data)); });
  EXPECT_EQ(dir.get("pipe"), data);
  writer.join();
}

TEST(File, RefusesMoreThanTheLimit) {
  const Scratch dir;
  const std::string path = dir.put("f", "12345");
  EXPECT_EQ(outcome_of(read_file(path, {.max_size = 5})), "ok");
  EXPECT_EQ(read_file(path, {.max_size = 4}).error().size, 5U);
  EXPECT_EQ(outcome_of(read_file("/dev/zero", {.max_size = 100'000})), "EFBIG");
}

TEST(File, ReportsAFullDisk) {
  const Scratch dir;
  EXPECT_EQ(outcome_of(write_file("/dev/full", "x")), "ENOSPC");
  EXPECT_EQ(outcome_of(copy_file(dir.put("f", "x"), "/dev/full")), "ENOSPC");
}

TEST(File, WorksBeyondFourGibibytes) {
  const Scratch dir;
  constexpr std::int64_t far = 5LL << 30;
  const Fd file = must(open(dir / "sparse", O_RDWR | O_CREAT));
  must(write(file.get(), "end", far));
  EXPECT_EQ(must(fstat(file.get())).size, far + 3U);
  char room[8];
  EXPECT_EQ(std::string_view(room, must(read(file.get(), room, far))), "end");
  ::lseek(file.get(), far, SEEK_SET);
  EXPECT_EQ(must(read_to_end(file.get(), 3)).view(), "end");
}

TEST(File, FinishesWritesThatSignalsCutShort) {
  struct sigaction interrupt{};
  struct sigaction previous{};
  interrupt.sa_handler = [](int) {};
  ::sigaction(SIGUSR1, &interrupt, &previous);

  int ends[2];
  ASSERT_EQ(::pipe(ends), 0);
  const Fd reader(ends[0]);
  const std::string data = test::patterned_bytes(1 << 20);
  std::vector<std::string_view> pieces;
  for (std::size_t at = 0; at < data.size(); at += 500)
    pieces.push_back(std::string_view(data).substr(at, 500));

  std::atomic<bool> signals_over = false;
  std::thread writer([&] {
    EXPECT_EQ(must(write_vectored(ends[1], pieces)), data.size());
    ::close(ends[1]);
    signals_over.wait(false);
  });
  std::string received;
  char room[9000];
  while (const std::size_t count = must(read(reader.get(), room))) {
    received.append(room, count);
    ::pthread_kill(writer.native_handle(), SIGUSR1);
  }
  signals_over = true;
  signals_over.notify_one();
  writer.join();
  ::sigaction(SIGUSR1, &previous, nullptr);
  EXPECT_EQ(received, data);
}

TEST(File, WholeTransfersWaitOnNonBlockingPipes) {
  auto [reader, writer] = test::make_pipe();
  const std::string data = test::patterned_bytes(1 << 20);
  std::thread thread([&data, end = std::move(writer)] { must(write_all(end.get(), data)); });
  EXPECT_EQ(must(read_to_end(reader.get())).view(), data);
  thread.join();
}

TEST(File, DescriptorsAreCloseOnExec) {
  const Scratch dir;
  EXPECT_EQ(::fcntl(must(open(dir.put("f"), O_RDONLY)).get(), F_GETFD), FD_CLOEXEC);
  EXPECT_EQ(::fcntl(must(open_temporary(dir / "t")).fd.get(), F_GETFD), FD_CLOEXEC);
  EXPECT_EQ(::fcntl(must(open_directory(dir.root())).get(), F_GETFD), FD_CLOEXEC);
}

TEST(File, ErrorsNameTheOperationAndPaths) {
  const Scratch dir;
  const FileError error = rename(dir / "a", dir / "b").error();
  EXPECT_TRUE(error.is(ENOENT));
  EXPECT_STREQ(error.operation, "rename");
  EXPECT_EQ(error.path, dir / "a");
  EXPECT_EQ(error.destination, dir / "b");
  EXPECT_EQ(outcome_of(unlink(dir.put("f") + std::string("\0.bak", 5))), "EINVAL");
}

TEST(Directory, ListsSortedAndTyped) {
  const Scratch dir;
  Names expected;
  for (int i = 1000; i < 1700; ++i) dir.put(expected.emplace_back("a-long-enough-name-" + std::to_string(i)));
  must(symlink("nowhere", dir / expected.emplace_back("link")));
  const std::vector<Entry> entries = must(list(dir.root()));
  EXPECT_EQ(names(entries), expected);
  EXPECT_EQ(entries.front().type, FileType::file);
  EXPECT_EQ(entries.back().type, FileType::symlink);
}

TEST(Directory, TreeListingStopsAtLinksThatLeadBack) {
  const Scratch dir;
  dir.put("a/f");
  must(symlink("..", dir / "a/up"));
  must(symlink("a", dir / "b"));
  EXPECT_EQ(names(must(list_tree(dir.root()))), (Names{"a", "b", "a/f", "a/up"}));
  EXPECT_EQ(names(must(list_tree(dir.root(), true))), (Names{"a", "b", "a/f", "a/up", "b/f", "b/up"}));
}

TEST(Directory, MakesMissingParents) {
  const Scratch dir;
  EXPECT_EQ(must(mkdir_all(dir / "a/b//c/")), dir / "a");
  EXPECT_EQ(must(mkdir_all(dir / "a/b/c")), std::nullopt);
  EXPECT_EQ(outcome_of(mkdir_all(dir.put("f"))), "EEXIST");
  EXPECT_EQ(outcome_of(mkdir_all(dir / "f/x/y")), "ENOTDIR");
  EXPECT_NE(outcome_of(mkdir_all("/proc/eddy/none")), "ok");
}

TEST(Directory, RemovalLeavesWhatLinksPointTo) {
  const Scratch dir;
  dir.put("kept/f", "kept");
  dir.put("tree/a/b/f");
  must(symlink(dir / "kept", dir / "tree/a/link"));
  must(symlink(dir / "kept", dir / "link"));
  EXPECT_EQ(outcome_of(remove(dir / "tree")), "EISDIR");
  must(remove(dir / "tree", {.recursive = true}));
  EXPECT_NE(outcome_of(remove(dir / "link/", {.recursive = true})), "ok");
  must(remove(dir / "link", {.recursive = true}));
  EXPECT_EQ(names(must(list_tree(dir.root()))), (Names{"kept", "kept/f"}));
  EXPECT_EQ(outcome_of(remove(dir / "tree")), "ENOENT");
  EXPECT_EQ(outcome_of(remove(dir / "tree", {.ignore_missing = true})), "ok");
}

TEST(Directory, RemovalThatCannotFinishDeletesNothing) {
  const Scratch dir;
  dir.put("a/b/f", "kept");
  for (const char* path : {"a/b/.", "a/b/..", "a/b/./"}) {
    EXPECT_EQ(outcome_of(remove(dir / path, {.recursive = true})), "EINVAL");
  }
  EXPECT_EQ(dir.get("a/b/f"), "kept");
}

TEST(Copy, FileKeepsItsModeAndReplacesLongerContents) {
  const Scratch dir;
  must(chmod(dir.put("from", "short"), 0751));
  must(copy_file(dir / "from", dir.put("to", "something longer")));
  EXPECT_EQ(dir.get("to"), "short");
  EXPECT_EQ(must(stat(dir / "to")).mode & 0777, 0751U);
  must(copy_file("/proc/self/status", dir / "status"));
  EXPECT_NE(dir.get("status").find("Threads:"), std::string::npos);
}

TEST(Copy, RefusalsLoseNothing) {
  const Scratch dir;
  const std::string path = dir.put("f", "kept");
  must(link(path, dir / "same"));
  must(copy_file(path, dir / "same"));
  EXPECT_EQ(outcome_of(copy_file(dir.root(), path)), "EISDIR");
  EXPECT_EQ(outcome_of(copy_file(dir.put("other", "x"), path, {.exclusive = true})), "EEXIST");
  if (copy_file(dir / "other", path, {.require_clone = true})) must(write_file(path, "kept"));
  EXPECT_EQ(dir.get("f"), "kept");
}

TEST(Copy, CopiesATree) {
  const Scratch dir;
  must(utimes(dir.put("from/a/f", "data"), {100, 0}, {200, 5000}));
  must(symlink("a/f", dir / "from/link"));
  must(chmod(dir / "from/a", 0750));
  CopyOptions options;
  options.recursive = options.preserve_times = true;
  must(copy(dir / "from", dir / "deep/to", options));
  EXPECT_EQ(dir.get("deep/to/a/f"), "data");
  EXPECT_EQ(must(stat(dir / "deep/to/a/f")).modified.seconds, 200);
  EXPECT_EQ(must(stat(dir / "deep/to/a")).mode & 0777, 0750U);
  EXPECT_EQ(must(readlink(dir / "deep/to/link")), dir / "from/a/f");
}

TEST(Copy, RefusesToCopyATreeIntoItselfThroughALink) {
  const Scratch dir;
  dir.put("from/a/f");
  must(symlink("from/a", dir / "side"));
  CopyOptions options;
  options.recursive = true;
  const FileResult<void> copied = copy(dir / "from", dir / "side/to", options);
  ASSERT_FALSE(copied);
  EXPECT_EQ(copied.error().code,
            std::error_code(static_cast<int>(CopyRefusal::into_itself), copy_category()));
}

}  // namespace
}  // namespace eddy::fs
