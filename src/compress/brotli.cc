#include <brotli/decode.h>
#include <brotli/encode.h>
#include <malloc.h>

#include "compress/formats.h"

namespace eddy::compress {
namespace {

const LibraryCategory category("brotli", [](int code) {
  return std::string("BROTLI_DECODER") + BrotliDecoderErrorString(static_cast<BrotliDecoderErrorCode>(code));
});

template <class T>
using Owned = std::unique_ptr<T, void (*)(T*)>;

/// What both directions share: counting the library's memory, and its way of passing ranges.
class BrotliFamily : public Codec {
 public:
  [[nodiscard]] std::size_t memory_bytes() const noexcept override { return allocated_bytes_; }

 protected:
  using Codec::Codec;

  static void* allocate(void* total, std::size_t size) {
    void* memory = std::malloc(size);
    *static_cast<std::size_t*>(total) += malloc_usable_size(memory);
    return memory;
  }

  static void deallocate(void* total, void* memory) {
    *static_cast<std::size_t*>(total) -= malloc_usable_size(memory);
    std::free(memory);
  }

  static auto advance(std::string_view& input, std::span<char>& output, auto call) {
    const auto* next_in = reinterpret_cast<const std::uint8_t*>(input.data());
    auto* next_out = reinterpret_cast<std::uint8_t*>(output.data());
    std::size_t input_left = input.size();
    std::size_t output_left = output.size();
    const auto result = call(&input_left, &next_in, &output_left, &next_out, nullptr);
    input.remove_prefix(input.size() - input_left);
    output = output.last(output_left);
    return result;
  }

  [[nodiscard]] const std::uint8_t* dictionary() const {
    return reinterpret_cast<const std::uint8_t*>(options().dictionary.data());
  }

  static Result<void> check(BROTLI_BOOL accepted) {
    if (accepted == BROTLI_FALSE) return failure(Errc::bad_options, "brotli");
    return {};
  }

  std::size_t allocated_bytes_ = 0;
};

class BrotliEncoder final : public BrotliFamily {
 public:
  explicit BrotliEncoder(Options options) : BrotliFamily(Direction::compress, std::move(options)) {}

  // Input piles up unprocessed until a flush. Above quality 4, even setting up takes milliseconds.
  [[nodiscard]] bool is_quick(std::size_t input_bytes) const noexcept override {
    const int quality = level_of(options(), BROTLI_PARAM_QUALITY, BROTLI_DEFAULT_QUALITY);
    return quality >= 0 && quality <= 4 && unflushed_bytes_ + input_bytes <= quick_input_bytes;
  }

 private:
  Result<void> start() override {
    unflushed_bytes_ = 0;
    state_.reset(BrotliEncoderCreateInstance(allocate, deallocate, &allocated_bytes_));
    if (!state_) return out_of_memory();
    if (const auto level = options().level) {
      EDDY_TRY(check(BrotliEncoderSetParameter(state_.get(), BROTLI_PARAM_QUALITY, *level)));
    }
    for (const auto [key, value] : options().parameters) {
      EDDY_TRY(
          check(BrotliEncoderSetParameter(state_.get(), static_cast<BrotliEncoderParameter>(key), value)));
    }
    if (options().dictionary.empty()) return {};
#ifdef SHARED_BROTLI_MAX_COMPOUND_DICTS  // Dictionaries came with Brotli 1.1.
    if (!prepared_) {
      prepared_.reset(BrotliEncoderPrepareDictionary(
          BROTLI_SHARED_DICTIONARY_RAW, options().dictionary.size(), dictionary(), BROTLI_MAX_QUALITY,
          allocate, deallocate, &allocated_bytes_));
    }
    if (!prepared_) return out_of_memory();
    return check(BrotliEncoderAttachPreparedDictionary(state_.get(), prepared_.get()));
#else
    return Error::system(ENOTSUP, "brotli dictionary");
#endif
  }

  Result<Status> step(std::string_view& input, std::span<char>& output, Flush flush) override {
    const auto operation = flush == Flush::none     ? BROTLI_OPERATION_PROCESS
                           : flush == Flush::finish ? BROTLI_OPERATION_FINISH
                                                    : BROTLI_OPERATION_FLUSH;
    unflushed_bytes_ += input.size();
    do {
      const auto compress = [&](auto... ranges) {
        return BrotliEncoderCompressStream(state_.get(), operation, ranges...);
      };
      if (advance(input, output, compress) == BROTLI_FALSE) return Error::system(EINVAL, "brotli");
      if (BrotliEncoderIsFinished(state_.get()) == BROTLI_TRUE) {
        // The next encoder then gets this one's tables while they are still in the cache, however long the
        // owner keeps the codec: see "brotliCompress, 4 KiB, 16 at once".
        state_.reset();
        return Status::ended;
      }
      if (output.empty()) return Status::needs_output;
    } while (!input.empty() || BrotliEncoderHasMoreOutput(state_.get()) == BROTLI_TRUE ||
             flush == Flush::finish);
    if (flush != Flush::none) unflushed_bytes_ = 0;
    return Status::needs_input;
  }

#ifdef SHARED_BROTLI_MAX_COMPOUND_DICTS
  Owned<BrotliEncoderPreparedDictionary> prepared_{nullptr, BrotliEncoderDestroyPreparedDictionary};
#endif
  Owned<BrotliEncoderState> state_{nullptr, BrotliEncoderDestroyInstance};
  std::size_t unflushed_bytes_ = 0;
};

class BrotliDecoder final : public BrotliFamily {
 public:
  explicit BrotliDecoder(Options options) : BrotliFamily(Direction::decompress, std::move(options)) {}

  // A few bytes can fill the whole window, 16 MiB or more, before any limit on the output is noticed.
  [[nodiscard]] bool is_quick(std::size_t input_bytes) const noexcept override {
    return input_bytes == 0 && !has_output_;
  }

 private:
  Result<void> start() override {
    has_output_ = false;
    state_.reset(BrotliDecoderCreateInstance(allocate, deallocate, &allocated_bytes_));
    if (!state_) return out_of_memory();
    for (const auto [key, value] : options().parameters) {
      EDDY_TRY(
          check(BrotliDecoderSetParameter(state_.get(), static_cast<BrotliDecoderParameter>(key), value)));
    }
    if (options().dictionary.empty()) return {};
#ifdef SHARED_BROTLI_MAX_COMPOUND_DICTS
    return check(BrotliDecoderAttachDictionary(state_.get(), BROTLI_SHARED_DICTIONARY_RAW,
                                               options().dictionary.size(), dictionary()));
#else
    return Error::system(ENOTSUP, "brotli dictionary");
#endif
  }

  Result<Status> step(std::string_view& input, std::span<char>& output, Flush) override {
    const auto result = advance(input, output, [&](auto... ranges) {
      return BrotliDecoderDecompressStream(state_.get(), ranges...);
    });
    if (result == BROTLI_DECODER_RESULT_ERROR) {
      return Error{{BrotliDecoderGetErrorCode(state_.get()), category}, "Decompression failed"};
    }
    // It asks for input even when it could not hand over all that it has.
    has_output_ = result == BROTLI_DECODER_RESULT_NEEDS_MORE_OUTPUT ||
                  BrotliDecoderHasMoreOutput(state_.get()) == BROTLI_TRUE;
    if (has_output_) return Status::needs_output;
    return result == BROTLI_DECODER_RESULT_SUCCESS ? Status::ended : Status::needs_input;
  }

  Owned<BrotliDecoderState> state_{nullptr, BrotliDecoderDestroyInstance};
  bool has_output_ = false;
};

}  // namespace

std::unique_ptr<Codec> make_brotli_codec(Direction direction, Options options) {
  if (direction == Direction::compress) return std::make_unique<BrotliEncoder>(std::move(options));
  return std::make_unique<BrotliDecoder>(std::move(options));
}

}  // namespace eddy::compress
