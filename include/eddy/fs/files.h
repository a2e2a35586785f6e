#pragma once

#include <eddy/core/pool.h>
#include <eddy/fs/file.h>

namespace eddy::fs {

/// Runs file operations for a loop without blocking it. For the loop's thread only.
///
/// What the kernel has cached is fetched at once, with calls that cannot wait. The rest goes to the pool's
/// file lane, except for FIFOs, sockets and terminals, which may wait for ever and so get threads of their
/// own.
///
/// Operations on paths, or on one descriptor, start in the order in which they were issued.
///
/// `done` runs once, on the loop, and never inside the call. Memory and descriptors lent to an operation must
/// stay valid for as long as its `done` exists. Operations cannot be cancelled, and overlapping ones run in
/// any order unless stated. Destroying this object discards the results still to come. If the loop is
/// destroyed too, the `done` of work that is running is destroyed on that work's thread.
class Files {
 public:
  template <class T>
  using Done = Function<void(FileResult<T>)>;

  /// What work does. `read` and `write` may wait for a peer, and `read` and `inspect` change nothing.
  enum class Use : std::uint8_t { read, write, inspect, other };

  Files(Loop& loop, Pool& pool);
  Files(const Files&) = delete;
  ~Files();

  /// These two answer only after the loop has been through a whole poll and check phase.
  void read_file(std::string path, ReadOptions options, Done<Buffer> done);
  void write_file(std::string path, Bytes data, WriteOptions options, Done<void> done);

  void stat(std::string path, Done<Stat> done);
  void lstat(std::string path, Done<Stat> done);
  void fstat(int fd, Done<Stat> done);
  void open(std::string path, int flags, unsigned mode, Done<Fd> done);
  void read(int fd, std::span<char> into, std::int64_t offset, Done<std::size_t> done);

  /// Lets earlier operations on `fd` finish first, other than reads that wait for a peer.
  void close(int fd, Done<void> done);

  /// For a program that is about to exit: blocks until the operations that change something have run, other
  /// than those that wait to open a FIFO or a device. Their callbacks may never come.
  void finish_changes();

  /// Runs `work`, which returns a FileResult, on another thread, and passes that to `done`.
  template <class Work, class Then>
  void run(Work work, Then done, Use use = Use::other) {
    submit(make_task(std::move(work), std::move(done)), use);
  }

  /// The same for work that opens `path`.
  template <class Work, class Then>
  void run_opening(std::string path, Work work, Then done) {
    submit_opening(std::move(path), make_task(std::move(work), std::move(done)));
  }

  /// The same for work on `fd`. Writes to one FIFO, socket or terminal run in order.
  template <class Work, class Then>
  void run_using(int fd, Use use, Work work, Then done) {
    submit_using(fd, use, make_task(std::move(work), std::move(done)));
  }

 private:
  struct State;

  /// Work and its result, with the types erased.
  struct Task {
    virtual ~Task() = default;
    virtual void run() = 0;
    virtual void report() = 0;
  };
  using TaskPtr = std::unique_ptr<Task>;

  template <class Work, class Then>
  static TaskPtr make_task(Work work, Then done) {
    struct Typed final : Task {
      Typed(Work work, Then done) : work(std::move(work)), done(std::move(done)) {}
      void run() override { result.emplace(work()); }
      void report() override {
        if (!result) result.emplace(FileError(Error::system(ECANCELED, "pool")));
        done(std::move(*result));
      }
      Work work;
      Then done;
      std::optional<std::invoke_result_t<Work&>> result;
    };
    return std::make_unique<Typed>(std::move(work), std::move(done));
  }

  void submit(TaskPtr task, Use use);
  void submit_opening(std::string path, TaskPtr task, Use use = Use::other);
  void read_file_now(std::string path, ReadOptions options, Done<Buffer> done);
  void submit_using(int fd, Use use, TaskPtr task);

  std::shared_ptr<State> state_;
};

}  // namespace eddy::fs
