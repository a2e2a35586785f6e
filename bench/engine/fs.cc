#include <eddy/fs/directory.h>
#include <eddy/fs/files.h>

#include <benchmark/benchmark.h>

namespace eddy::fs {
namespace {

/// A loop, and a file of the size that the benchmark's argument gives.
struct Fixture {
  explicit Fixture(const benchmark::State& state) : data(static_cast<std::size_t>(state.range(0)), 'x') {
    EDDY_ASSERT(static_cast<bool>(write_file(path, data)));
  }
  ~Fixture() { std::ignore = remove(directory, {.recursive = true}); }

  std::string data;
  std::string directory = *mkdir_temporary("/tmp/eddy-bench-");
  std::string path = directory + "/file";
  std::unique_ptr<Loop> loop = *Loop::create();
  Pool pool;
  Files files{*loop, pool};
};

/// Times one operation after another, each from its start to its callback.
template <class Start>
void in_series(benchmark::State& state, Start start) {
  Fixture fixture(state);
  for (auto _ : state) {
    start(fixture, [](auto result) { EDDY_ASSERT(static_cast<bool>(result)); });
    fixture.loop->run();
  }
}

void read_blocking(benchmark::State& state) {
  in_series(state, [](Fixture& f, auto done) { done(read_file(f.path)); });
}

void read_on_loop(benchmark::State& state) {
  in_series(state, [](Fixture& f, auto done) { f.files.read_file(f.path, {}, done); });
}

void read_on_pool(benchmark::State& state) {
  in_series(state, [](Fixture& f, auto done) { f.files.run([&] { return read_file(f.path); }, done); });
}

void stat_on_loop(benchmark::State& state) {
  in_series(state, [](Fixture& f, auto done) { f.files.stat(f.path, done); });
}

void stat_on_pool(benchmark::State& state) {
  in_series(state, [](Fixture& f, auto done) { f.files.run([&] { return stat(f.path); }, done); });
}

void write_on_loop(benchmark::State& state) {
  in_series(state,
            [](Fixture& f, auto done) { f.files.write_file(f.path, Bytes(f.data, nullptr), {}, done); });
}

BENCHMARK(read_blocking)->Arg(4 << 10)->Arg(4 << 20)->UseRealTime();
BENCHMARK(read_on_loop)->Arg(4 << 10)->Arg(4 << 20)->UseRealTime();
BENCHMARK(read_on_pool)->Arg(4 << 10)->UseRealTime();
BENCHMARK(stat_on_loop)->Arg(0)->UseRealTime();
BENCHMARK(stat_on_pool)->Arg(0)->UseRealTime();
BENCHMARK(write_on_loop)->Arg(4 << 10)->Arg(4 << 20)->UseRealTime();

}  // namespace
}  // namespace eddy::fs
