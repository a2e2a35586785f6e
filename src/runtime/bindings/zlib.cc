#include <eddy/compress/checksum.h>
#include <eddy/compress/codec.h>

#include "runtime/js/js.h"

namespace eddy::js {
namespace {

using namespace compress;

/// The most output that one asynchronous call makes on the loop before the pool takes over.
constexpr std::size_t quick_output_bytes = std::size_t{64} << 10;

/// The most input and output that all such calls handle in one turn of the loop.
constexpr std::size_t turn_budget_bytes = std::size_t{32} << 10;
constexpr std::size_t call_overhead_bytes = 1024;

/// A codec's error, for lib/ to word: its category, number, symbol and description.
using Failure = std::tuple<const char*, int, std::string, const char*>;

Failure describe(const Error& error) {
  return {error.code.category().name(), error.code.value(), error.symbol(), error.operation};
}

/// What the last call did besides making output.
enum Outcome : std::uint8_t { consumed_bytes, codec_status, outcome_count };
Shared<double> outcome(outcome_count);

/// The input and output of one call.
struct Work {
  std::string_view input;
  Flush flush = Flush::none;
  std::size_t limit_bytes = 0;
  bool whole = false;  ///< Whether more output than the limit is an error, and not a reason to pause.
  std::size_t input_size = input.size();
  Buffer output;
  Result<Status> status = Status::needs_output;

  void run(Codec& codec) {
    status = whole ? codec.process_all(input, output, flush, limit_bytes)
                   : codec.process(input, output, flush, limit_bytes);
  }

  /// Makes a bounded start, and says whether that was all.
  bool run_briefly(Codec& codec) {
    if (limit_bytes < quick_output_bytes) {
      run(codec);
      return true;
    }
    status = codec.process(input, output, flush, quick_output_bytes);
    return !status || *status != Status::needs_output;
  }
};

/// A Failure, or else the output if there is any.
struct Answer {
  Work& work;
};

}  // namespace

template <>
struct Convert<Answer> {
  static std::string type() { return Convert<Failure>::type() + " | ArrayBuffer | undefined"; }
  static Value write(Realm& realm, Answer answer) {
    Work& work = answer.work;
    // What came before a failure is still delivered. The codec repeats the failure at the next call.
    if (!work.status && (work.whole || work.output.empty()))
      return to_js(realm, describe(work.status.error()));
    const std::span<double> numbers = outcome.in(realm);
    numbers[consumed_bytes] = static_cast<double>(work.input_size - work.input.size());
    numbers[codec_status] = static_cast<double>(work.status ? *work.status : Status::needs_output);
    return work.output.empty() ? Value(v8::Undefined(realm.isolate())) : to_js(realm, std::move(work.output));
  }
};

namespace {

struct ZlibState {
  CodecCache cache;
  std::size_t turn_bytes = 0;
};

class CodecHandle : public Wrapper {
 public:
  CodecHandle(Realm& realm, std::unique_ptr<Codec> codec) : Wrapper(realm), codec_(std::move(codec)) {
    account();
  }
  ~CodecHandle() override { realm().adjust_external_bytes(-accounted_bytes_); }

  /// Calls `done` from a later turn of the loop, even if the handle is closed meanwhile.
  void process(const Data& input, Flush flush, std::size_t limit_bytes, bool whole,
               Callback<void(Answer)> done) {
    if (!ready()) return;
    busy_ = true;
    auto call = std::make_unique<Call>(*this, Work{input.view(), flush, limit_bytes, whole}, std::move(done));
    Work& work = call->work;

    ZlibState& state = realm().state<ZlibState>();
    if (state.turn_bytes < turn_budget_bytes && codec_->is_quick(input.size())) {
      const bool finished = work.run_briefly(*codec_);
      if (state.turn_bytes == 0) realm().loop().defer([&state] { state.turn_bytes = 0; });
      state.turn_bytes += call_overhead_bytes + input.size() + work.output.size();
      if (finished) return realm().loop().defer([call = std::move(call)] { call->complete(false); });
    }
    call->held_input = input.retain();
    work.input = call->held_input.view().substr(input.size() - work.input.size());
    ticket_ = realm().pool().submit(realm().loop(), Lane::cpu, std::move(call));
  }

  v8::MaybeLocal<v8::Value> process_sync(const Data& input, Flush flush, std::size_t limit_bytes,
                                         bool whole) {
    if (!ready()) return {};
    Work work{input.view(), flush, limit_bytes, whole};
    // Batched output should not wait behind long work.
    if (!codec_->is_quick(input.size())) realm().loop().flush_output();
    work.run(*codec_);
    const Value answer = to_js(realm(), Answer{work});
    account();
    return answer;
  }

  std::optional<Failure> reset() {
    if (!ready()) return {};
    const Result<void> restarted = codec_->reset();
    return restarted ? std::nullopt : std::optional(describe(restarted.error()));
  }

  /// It takes effect with the next call, since the pool may have the codec now.
  void retune(int level, Strategy strategy) { tuning_.emplace(level, strategy); }

  void close() {
    closed_ = true;
    if (busy_) {
      ticket_.cancel();
    } else if (codec_) {
      realm().state<ZlibState>().cache.release(std::move(codec_));
      account();
    }
  }

 private:
  struct Call final : Job {
    Call(CodecHandle& owner, Work work, Callback<void(Answer)> done)
        : handle(owner), codec(*owner.codec_), work(std::move(work)), done(std::move(done)) {}

    void run() override { work.run(codec); }

    void abandon() override {
      orphan = std::move(handle->codec_);
      handle = {};
    }

    void complete(bool cancelled) override {
      if (cancelled) work.status = Error::system(ECANCELED, "closed");
      handle->busy_ = false;
      if (handle->closed_) handle->close();
      handle->account();
      done(Answer{work});
    }

    Ref<CodecHandle> handle;
    Codec& codec;
    std::unique_ptr<Codec> orphan;  // The codec, once its handle is gone.
    Work work;
    Bytes held_input;
    Callback<void(Answer)> done;
  };

  /// Throws unless the codec is free to use.
  bool ready() {
    if (busy_ || closed_) {
      realm().throw_error(
          ErrorKind::error, "ERR_INVALID_STATE",
          closed_ ? "Invalid state: the zlib stream is closed" : "Invalid state: a write is in progress");
      return false;
    }
    if (const auto tuning = std::exchange(tuning_, {})) codec_->retune(tuning->first, tuning->second);
    return true;
  }

  void account() {
    const auto bytes =
        static_cast<std::int64_t>(codec_ ? codec_->memory_bytes() + codec_->options().dictionary.size() : 0);
    if (bytes != accounted_bytes_)
      realm().adjust_external_bytes(bytes - std::exchange(accounted_bytes_, bytes));
  }

  std::unique_ptr<Codec> codec_;
  std::optional<std::pair<int, Strategy>> tuning_;
  JobTicket ticket_;
  std::int64_t accounted_bytes_ = 0;
  bool busy_ = false;
  bool closed_ = false;
};

/// `parameters` alternates keys and values. Gives nothing if the library refuses the options.
std::optional<std::unique_ptr<CodecHandle>> open(Realm& realm, bool compresses, Format format,
                                                 std::optional<int> level, int window_bits, int memory_level,
                                                 Strategy strategy,
                                                 const std::optional<std::vector<int>>& parameters,
                                                 std::optional<std::uint64_t> pledged_size,
                                                 const std::optional<Bytes>& dictionary, bool strict) {
  Options options{.format = format,
                  .level = level,
                  .window_bits = window_bits,
                  .memory_level = memory_level,
                  .strategy = strategy,
                  .pledged_size = pledged_size,
                  .dictionary = std::string(dictionary ? dictionary->view() : ""),
                  .concatenated = !strict || format == Format::zstd,
                  .allow_trailing_data = !strict};
  for (std::size_t i = 1; parameters && i < parameters->size(); i += 2) {
    options.parameters.push_back({(*parameters)[i - 1], (*parameters)[i]});
  }
  auto codec = realm.state<ZlibState>().cache.acquire(
      compresses ? Direction::compress : Direction::decompress, std::move(options));
  if (!codec) return std::nullopt;
  return std::make_unique<CodecHandle>(realm, *std::move(codec));
}

template <auto sum>
std::uint32_t checksum(const Data& data, std::uint32_t previous) {
  return sum(data.view(), previous);
}

EDDY_BINDING(zlib, b) {
  b.constant("RAW_DEFLATE", Format::raw_deflate);
  b.constant("ZLIB", Format::zlib);
  b.constant("GZIP", Format::gzip);
  b.constant("ZLIB_OR_GZIP", Format::zlib_or_gzip);
  b.constant("BROTLI", Format::brotli);
  b.constant("ZSTD", Format::zstd);
  b.constant("NEEDS_OUTPUT", Status::needs_output);
  b.constant("ENDED", Status::ended);
  b.constant("TRUNCATED", Errc::truncated);
  b.constant("TRAILING_DATA", Errc::trailing_data);
  b.constant("OUTPUT_LIMIT", Errc::output_limit);
  b.constant("CONSUMED", consumed_bytes);
  b.constant("STATUS", codec_status);
  b.shared("outcome", outcome);

  b.function<&checksum<crc32>>("crc32");
  b.function<&checksum<crc32c>>("crc32c");
  b.function<&open>("open");
  b.type<CodecHandle>("CodecHandle")
      .method<&CodecHandle::process>("process")
      .method<&CodecHandle::process_sync>("processSync")
      .method<&CodecHandle::reset>("reset")
      .method<&CodecHandle::retune>("retune")
      .method<&CodecHandle::close>("close");
}

}  // namespace
}  // namespace eddy::js
