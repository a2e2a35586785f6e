#include <algorithm>
#include <limits>

#include "compress/formats.h"

namespace eddy::compress {
namespace {

constexpr std::size_t unlimited = std::numeric_limits<std::size_t>::max();

class Category final : public std::error_category {
 public:
  [[nodiscard]] const char* name() const noexcept override { return "compress"; }
  [[nodiscard]] std::string message(int code) const override {
    switch (static_cast<Errc>(code)) {
      case Errc::bad_options:
        return "The options are not valid for this format";
      case Errc::truncated:
        return "The input ends before the stream does";
      case Errc::trailing_data:
        return "Other data follows the stream";
      case Errc::already_ended:
        return "The stream is already finished";
      case Errc::output_limit:
        return "The output is larger than its limit";
    }
    return "Unknown error";
  }
};

const Category category;

Result<Buffer> run_once(Direction direction, std::string_view input, std::size_t limit_bytes,
                        Options options) {
  const auto codec = Codec::create(direction, std::move(options));
  if (!codec) return codec.error();
  Buffer output;
  EDDY_TRY((*codec)->process_all(input, output, Flush::finish, limit_bytes));
  return output;
}

}  // namespace

std::error_code make_error_code(Errc code) noexcept { return {static_cast<int>(code), category}; }

Result<std::unique_ptr<Codec>> Codec::create(Direction direction, Options options) {
  const auto make = options.format == Format::brotli ? make_brotli_codec
                    : options.format == Format::zstd ? make_zstd_codec
                                                     : make_deflate_codec;
  std::unique_ptr<Codec> codec = make(direction, std::move(options));
  EDDY_TRY(codec->start());
  return codec;
}

Result<void> Codec::reset() {
  const Result<void> started = start();
  failure_ = started ? std::nullopt : std::optional(started.error());
  ended_ = false;
  return started;
}

void Codec::retune(int level, Strategy strategy) {
  if (direction_ == Direction::decompress || options_.format > Format::gzip) return;
  options_.level = level;
  options_.strategy = strategy;
}

Result<Status> Codec::process(std::string_view& input, std::span<char>& output, Flush flush) {
  if (failure_) return *failure_;
  if (ended_ && input.empty() && direction_ == Direction::compress) return Status::ended;
  if (output.empty()) return Status::needs_output;

  // Zstd alone can follow one frame with another.
  const bool refused = ended_ && direction_ == Direction::compress && options_.format != Format::zstd;
  Result<Status> status = refused ? failure(Errc::already_ended, "compress") : step(input, output, flush);
  if (status && direction_ == Direction::decompress) {
    if (*status == Status::needs_input && flush == Flush::finish) {
      status = failure(Errc::truncated, "decompress");
    } else if (*status == Status::ended && !input.empty() && !options_.allow_trailing_data) {
      status = failure(Errc::trailing_data, "decompress");
    }
  }
  if (!status) failure_ = status.error();
  ended_ = status && *status == Status::ended;
  return status;
}

Result<Status> Codec::process(std::string_view& input, Buffer& output, Flush flush, std::size_t limit_bytes) {
  // Room for all of a small result, which then takes one pass, and for a fair start on a large one.
  constexpr std::size_t largest_guess = std::size_t{1} << 20;
  const std::size_t likely =
      std::min(input.size() * (direction_ == Direction::compress ? 1 : 16), largest_guess);
  // Given room for its worst case, zstd works on the input where it is.
  const std::size_t guess = likely + likely / 128 + 256;
  while (output.size() < limit_bytes) {
    // Spare room is used first, or many small inputs would each move all the output before them.
    const std::size_t spare = output.capacity() - output.size();
    const std::size_t wanted =
        std::min(spare >= guess / 2 ? spare : std::max(guess, output.size()), limit_bytes - output.size());
    if (!output.try_reserve(wanted)) return out_of_memory();
    std::span<char> room = output.prepare(wanted).first(wanted);
    const Result<Status> status = process(input, room, flush);
    output.commit(wanted - room.size());
    if (!status || *status != Status::needs_output) return status;
  }
  return Status::needs_output;
}

Result<Status> Codec::process_all(std::string_view& input, Buffer& output, Flush flush,
                                  std::size_t limit_bytes) {
  const Result<Status> status = process(input, output, flush, std::min(limit_bytes, unlimited - 1) + 1);
  if (output.size() <= limit_bytes) return status;
  return failure(Errc::output_limit, direction_ == Direction::compress ? "compress" : "decompress");
}

Result<std::unique_ptr<Codec>> CodecCache::acquire(Direction direction, Options options) {
  const auto match = std::find_if(idle_.rbegin(), idle_.rend(), [&](const std::unique_ptr<Codec>& codec) {
    return codec->direction() == direction && codec->options() == options;
  });
  if (match == idle_.rend()) return Codec::create(direction, std::move(options));
  std::unique_ptr<Codec> codec = std::move(*match);
  idle_.erase(std::next(match).base());
  EDDY_TRY(codec->reset());
  return codec;
}

void CodecCache::release(std::unique_ptr<Codec> codec) {
  constexpr std::size_t most_codecs = 32;
  constexpr std::size_t most_bytes = std::size_t{8} << 20;
  const auto size_of = [](const Codec& idle) {
    return idle.memory_bytes() + idle.options().dictionary.size();
  };

  // Brotli has no reset but to start afresh.
  if (codec->options().format == Format::brotli || size_of(*codec) > most_bytes / 2) return;
  idle_.push_back(std::move(codec));
  std::size_t total_bytes = 0;
  for (const auto& idle : idle_) total_bytes += size_of(*idle);
  while (idle_.size() > most_codecs || total_bytes > most_bytes) {
    total_bytes -= size_of(*idle_.front());
    idle_.erase(idle_.begin());
  }
}

Result<Buffer> compress(std::string_view input, Options options) {
  return run_once(Direction::compress, input, unlimited, std::move(options));
}

Result<Buffer> decompress(std::string_view input, std::size_t limit_bytes, Options options) {
  return run_once(Direction::decompress, input, limit_bytes, std::move(options));
}

}  // namespace eddy::compress
