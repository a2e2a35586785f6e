#include <eddy/core/phase_hook.h>
#include <eddy/fs/files.h>

#include <poll.h>
#include <sys/sysmacros.h>
#include <sys/uio.h>

#include <list>
#include <thread>
#include <vector>

#include "fs/cached.h"
#include "fs/system_call.h"

namespace eddy::fs {
namespace {

// Beyond this many, operations that wait for a peer queue behind each other, and still behind nothing else.
constexpr unsigned most_waiting_threads = 4096;

// Work that has been in the lane for this long may be stuck, and is no reason to leave the caches alone.
constexpr std::chrono::milliseconds stall_time{10};

bool may_wait_for_peer(const std::string& path) {
  constexpr unsigned memory_devices = 1;  // /dev/null, /dev/urandom and their kin.
  const FileResult<Stat> info = stat(path);
  return info &&
         (S_ISFIFO(info->mode) || (S_ISCHR(info->mode) && major(info->special_device) != memory_devices));
}

// A positioned read of nothing tells streams from files without a word to any file system.
bool may_wait_for_peer(int fd) { return ::preadv(fd, nullptr, 0, 0) < 0 && errno == ESPIPE; }

// A FIFO that was opened without waiting reads as empty until its first writer comes, which poll waits for.
FileResult<Buffer> read_opened(Fd file, bool has_peer, std::uint64_t max_size) {
  pollfd watched{file.get(), POLLIN, 0};
  if (has_peer && uninterrupted([&] { return ::poll(&watched, 1, -1); }) < 0)
    return FileError(Error::last("poll"));
  return read_to_end(file.get(), max_size);
}

bool is_busy(const Pool& pool) {
  const LaneStats lane = pool.stats(Lane::file);
  return lane.queued_jobs + lane.running_jobs > 0;
}

Files::Use use_of(int open_flags) { return open_flags == O_RDONLY ? Files::Use::read : Files::Use::other; }

}  // namespace

struct Files::State : std::enable_shared_from_this<State> {
  /// What is outstanding on one descriptor.
  struct Descriptor {
    unsigned tasks = 0;
    bool writing_to_peer = false;
    std::list<TaskPtr> writes_to_peer;
    std::vector<Done<void>> closes;

    // Owns the descriptor while a close waits. Each trip has a share, so if the Files is destroyed meanwhile,
    // the last of them closes it.
    const std::shared_ptr<Fd> closing = std::make_shared<Fd>();
  };

  /// Carries a task to a thread and back.
  struct Trip final : Job {
    Trip(State& state, TaskPtr task) : state(state.weak_from_this()), task(std::move(task)) {}

    void run() override {
      diverted = opens && may_wait_for_peer(*opens);
      if (!diverted) task->run();
      unfinished.reset();
    }

    void complete(bool) override {
      const std::shared_ptr<State> owner = state.lock();
      if (!owner || !owner->hook) return;
      if (in_lane) {
        --owner->lane_tasks;
        owner->lane_moved = owner->loop.now();
      }
      if (may_change) --owner->changes;
      if (diverted) return owner->send_to_wait(std::make_unique<Trip>(*owner, std::move(task)));
      if (fd) owner->release(*fd, writes_to_peer);
      task->report();
    }

    std::weak_ptr<State> state;
    TaskPtr task;
    std::shared_ptr<void> unfinished;
    std::optional<std::string> opens;
    std::optional<int> fd;
    std::shared_ptr<Fd> closing;
    bool writes_to_peer = false;
    bool in_lane = false;
    bool may_change = false;
    bool diverted = false;
  };

  State(Loop& loop, Pool& pool) : loop(loop), pool(pool), cached(loop) {
    hook.emplace(loop, Phase::idle, [this] { schedule_answers(); });
  }

  void send(std::unique_ptr<Trip> trip, Use use) {
    trip->may_change = use == Use::write || use == Use::other;
    trip->in_lane = true;
    if (trip->may_change) {
      ++changes;
      trip->unfinished = unfinished_changes;
      change_issued = loop.now();
    }
    if (lane_tasks++ == 0) lane_moved = loop.now();
    pool.submit(loop, Lane::file, std::move(trip));
  }

  /// With many operations under way, they share thread switches, and a thread's one system call for a stat is
  /// cheaper than the three that ask the caches. A lane that is stuck does not count.
  bool crowded() const {
    const bool moving = lane_tasks == 0 || loop.now() - lane_moved < stall_time;
    return moving && lane_tasks + answers.size() >= 8;
  }

  bool changing() const { return changes > 0 && loop.now() - change_issued < stall_time; }

  /// Reports what `ask` finds in the caches, if anything.
  template <class T, class Ask>
  bool answer_from_cache(Done<T>& done, Ask ask) {
    if (changing()) return false;
    auto known = ask();
    if (known) answer<T>(std::move(done), std::move(*known));
    return known.has_value();
  }

  void send_to_wait(std::unique_ptr<Trip> trip) {
    if (!waiting_pool) waiting_pool.emplace(PoolOptions{.max_threads_per_lane = most_waiting_threads});
    waiting_pool->submit(loop, Lane::file, std::move(trip));
  }

  /// The work owns the descriptor, which is thus closed even if the work never runs.
  void send_close(Fd file, Done<void> done, Use use) {
    auto work = [file = std::move(file)]() mutable { return fs::close(file.release()); };
    send(std::make_unique<Trip>(*this, make_task(std::move(work), std::move(done))), use);
  }

  std::unique_ptr<Trip> trip_using(int fd, const Descriptor& descriptor, TaskPtr task) {
    auto trip = std::make_unique<Trip>(*this, std::move(task));
    trip->fd = fd;
    trip->closing = descriptor.closing;
    return trip;
  }

  void send_peer_write(std::unique_ptr<Trip> trip) {
    trip->writes_to_peer = true;
    trip->unfinished = unfinished_changes;
    send_to_wait(std::move(trip));
  }

  void release(int fd, bool wrote_to_peer) {
    Descriptor& descriptor = descriptors.at(fd);
    if (wrote_to_peer) {
      descriptor.writing_to_peer = !descriptor.writes_to_peer.empty();
      if (descriptor.writing_to_peer) {
        send_peer_write(trip_using(fd, descriptor, std::move(descriptor.writes_to_peer.front())));
        descriptor.writes_to_peer.pop_front();
      }
    }
    if (--descriptor.tasks > 0) return;
    // Only the first gets the descriptor, whose number may be another file's by the time that a second runs.
    for (Done<void>& done : descriptor.closes)
      send_close(std::move(*descriptor.closing), std::move(done), Use::other);
    descriptors.erase(fd);
  }

  /// Reports a result that is already known. It waits for an idle phase and then for the next pending phase,
  /// so a poll and a check come in between: a chain of cached calls starves nothing.
  template <class T>
  void answer(Done<T> done, FileResult<T> result) {
    answers.emplace_back(
        [done = std::move(done), result = std::move(result)]() mutable { done(std::move(result)); });
    hook->start();
  }

  template <class T>
  auto answering(Done<T> done) {
    return [this, done = std::move(done)](FileResult<T> result) mutable {
      answer(std::move(done), std::move(result));
    };
  }

  void schedule_answers() {
    hook->stop();
    due.swap(answers);
    loop.defer([state = shared_from_this()] {
      for (std::size_t i = 0; i < state->due.size() && state->hook; ++i) std::exchange(state->due[i], {})();
      state->due.clear();
    });
  }

  Loop& loop;
  Pool& pool;
  std::optional<Pool> waiting_pool;
  Cached cached;
  std::optional<PhaseHook> hook;  // Gone once the owner is.
  std::vector<Callback> answers;
  std::vector<Callback> due;
  std::unordered_map<int, Descriptor> descriptors;
  std::size_t lane_tasks = 0;
  std::size_t changes = 0;  // Those of them that may change a file.
  // Each change has a share until it has run.
  const std::shared_ptr<void> unfinished_changes = std::make_shared<char>();
  TimePoint lane_moved;
  TimePoint change_issued;
};

Files::Files(Loop& loop, Pool& pool) : state_(std::make_shared<State>(loop, pool)) {}
Files::~Files() { state_->hook.reset(); }

void Files::finish_changes() {
  // A job for which the system had no thread will never run, and leaves its pool idle.
  while (state_->unfinished_changes.use_count() > 1 &&
         (is_busy(state_->pool) || (state_->waiting_pool && is_busy(*state_->waiting_pool)))) {
    std::this_thread::sleep_for(std::chrono::microseconds(100));
  }
  for (auto& [fd, descriptor] : state_->descriptors) {
    for (const TaskPtr& write : std::exchange(descriptor.writes_to_peer, {})) write->run();
  }
}

void Files::submit(TaskPtr task, Use use) {
  state_->send(std::make_unique<State::Trip>(*state_, std::move(task)), use);
}

void Files::submit_opening(std::string path, TaskPtr task, Use use) {
  auto trip = std::make_unique<State::Trip>(*state_, std::move(task));
  trip->opens = std::move(path);
  state_->send(std::move(trip), use);
}

void Files::submit_using(int fd, Use use, TaskPtr task) {
  const bool waits = (use == Use::read || use == Use::write) && may_wait_for_peer(fd);
  if (waits && use == Use::read) {
    return state_->send_to_wait(std::make_unique<State::Trip>(*state_, std::move(task)));
  }
  State::Descriptor& descriptor = state_->descriptors[fd];
  ++descriptor.tasks;
  if (!waits) {
    state_->send(state_->trip_using(fd, descriptor, std::move(task)), use);
  } else if (std::exchange(descriptor.writing_to_peer, true)) {
    descriptor.writes_to_peer.push_back(std::move(task));
  } else {
    state_->send_peer_write(state_->trip_using(fd, descriptor, std::move(task)));
  }
}

void Files::read_file(std::string path, ReadOptions options, Done<Buffer> done) {
  if (!state_->changing()) return read_file_now(std::move(path), options, std::move(done));
  // One trip through the lane lets a write issued just before this get ahead, as it would of open and read.
  auto resume = [this, path = std::move(path), options, done = std::move(done)](FileResult<void>) mutable {
    read_file_now(std::move(path), options, std::move(done));
  };
  submit(make_task([] { return FileResult<void>(); }, std::move(resume)), Use::read);
}

void Files::read_file_now(std::string path, ReadOptions options, Done<Buffer> done) {
  Fd opened;
  if (state_->answer_from_cache(done, [&] { return state_->cached.read_file(path, options, opened); }))
    return;
  if (opened) {
    const bool waits = may_wait_for_peer(opened.get());
    auto finish = [file = std::move(opened), waits, options]() mutable {
      return read_opened(std::move(file), waits, options.max_size);
    };
    auto trip = std::make_unique<State::Trip>(
        *state_, make_task(std::move(finish), state_->answering(std::move(done))));
    return waits ? state_->send_to_wait(std::move(trip)) : state_->send(std::move(trip), Use::read);
  }
  auto work = [path, options] { return fs::read_file(path, options); };
  submit_opening(std::move(path), make_task(std::move(work), state_->answering(std::move(done))),
                 use_of(options.flags));
}

void Files::write_file(std::string path, Bytes data, WriteOptions options, Done<void> done) {
  auto work = [path, data = std::move(data), options] { return fs::write_file(path, data.view(), options); };
  run_opening(std::move(path), std::move(work), state_->answering(std::move(done)));
}

void Files::stat(std::string path, Done<Stat> done) {
  if (!state_->crowded() && state_->answer_from_cache(done, [&] { return state_->cached.stat(path, true); }))
    return;
  submit(make_task([path = std::move(path)] { return fs::stat(path); }, std::move(done)), Use::read);
}

void Files::lstat(std::string path, Done<Stat> done) {
  if (!state_->crowded() && state_->answer_from_cache(done, [&] { return state_->cached.stat(path, false); }))
    return;
  submit(make_task([path = std::move(path)] { return fs::lstat(path); }, std::move(done)), Use::read);
}

void Files::open(std::string path, int flags, unsigned mode, Done<Fd> done) {
  if (state_->answer_from_cache(done, [&] { return state_->cached.open(path, flags); })) return;
  auto work = [path, flags, mode] { return fs::open(path, flags, mode); };
  submit_opening(std::move(path), make_task(std::move(work), std::move(done)), use_of(flags));
}

void Files::fstat(int fd, Done<Stat> done) {
  if (state_->answer_from_cache(done, [&] { return state_->cached.fstat(fd); })) return;
  run_using(fd, Use::inspect, [fd] { return fs::fstat(fd); }, std::move(done));
}

void Files::read(int fd, std::span<char> into, std::int64_t offset, Done<std::size_t> done) {
  // A thread that is using the descriptor may hold the lock on its position.
  const bool quiet = !state_->descriptors.contains(fd);
  const auto [have, complete] = quiet ? state_->cached.read(fd, into, offset) : Cached::Progress{};
  if (complete) return state_->answer<std::size_t>(std::move(done), have);

  // Programs take a short read of a file for its end, so the part that was not cached is fetched too.
  const auto rest = [fd, into, offset, have = have]() -> FileResult<std::size_t> {
    FileResult<std::size_t> more =
        fs::read(fd, into.subspan(have), offset < 0 ? offset : offset + static_cast<std::int64_t>(have));
    if (have == 0) return more;
    return have + (more ? *more : 0);
  };
  run_using(fd, Use::read, rest, std::move(done));
}

void Files::close(int fd, Done<void> done) {
  if (const auto busy = state_->descriptors.find(fd); busy != state_->descriptors.end()) {
    State::Descriptor& descriptor = busy->second;
    if (descriptor.closes.empty()) descriptor.closing->reset(fd);
    return descriptor.closes.push_back(std::move(done));
  }
  if (auto known = state_->cached.close(fd)) return state_->answer(std::move(done), std::move(*known));
  state_->send_close(Fd(fd), std::move(done), Use::read);
}

}  // namespace eddy::fs
