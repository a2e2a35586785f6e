#include <eddy/compress/checksum.h>
#include <eddy/compress/codec.h>

#include <gtest/gtest.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdio>
#include <random>

namespace eddy::compress {
namespace {

constexpr std::size_t plenty = std::size_t{1} << 26;

/// Words, runs and noise, so that matches and literals both occur.
std::string sample(std::mt19937& random, std::size_t size) {
  std::string text;
  while (text.size() < size) {
    const auto kind = random() % 8;
    if (kind == 0) text.append(random() % 40, static_cast<char>(random()));
    if (kind == 1) text += static_cast<char>(random());
    if (kind > 1) text += "word" + std::to_string(random() % 50) + ' ';
  }
  return text.substr(0, size);
}

std::string sample(std::size_t size) {
  std::mt19937 random(size);
  return sample(random, size);
}

std::string text_of(const Result<Buffer>& result) {
  return result ? std::string(result->view()) : "failed: " + result.error().message();
}

std::error_code code_of(const Result<Buffer>& result) {
  return result ? std::error_code() : result.error().code;
}

/// Feeds `input` in random pieces, into output of random sizes, with random flushes if `flushes`.
Result<Buffer> in_pieces(Codec& codec, std::string_view input, std::mt19937& random, bool flushes = false) {
  const std::size_t scale = std::size_t{1} << (random() % 12);
  Buffer result;
  for (bool last = false; !last;) {
    last = input.empty();
    std::string_view piece = input.substr(0, random() % (scale + 1));
    input.remove_prefix(piece.size());
    auto flush = last ? Flush::finish : Flush::none;
    if (flushes && !last && random() % 16 == 0) flush = static_cast<Flush>(1 + random() % 3);
    Result<Status> status = Status::needs_output;
    while (*status == Status::needs_output) {
      status = codec.process(piece, result, flush, result.size() + 7 + random() % scale);
      if (!status) return status.error();
    }
  }
  return result;
}

/// What a shell command prints when it is given `input`.
std::string through(const std::string& command, std::string_view input) {
  const int file = memfd_create("input", 0);
  EXPECT_EQ(write(file, input.data(), input.size()), static_cast<ssize_t>(input.size()));
  FILE* const child = popen((command + " < /dev/fd/" + std::to_string(file)).c_str(), "r");
  std::string output;
  char chunk[4096];
  while (const std::size_t size = std::fread(chunk, 1, sizeof chunk, child)) output.append(chunk, size);
  EXPECT_EQ(pclose(child), 0) << command;
  close(file);
  return output;
}

class EachFormat : public testing::TestWithParam<Format> {
 protected:
  static Options options() { return {.format = GetParam(), .level = 4}; }
  static std::unique_ptr<Codec> make(Direction direction) { return *Codec::create(direction, options()); }
  static std::string packed(std::string_view text) { return text_of(compress(text, options())); }
};

INSTANTIATE_TEST_SUITE_P(Compress, EachFormat,
                         testing::Values(Format::raw_deflate, Format::zlib, Format::gzip, Format::brotli,
                                         Format::zstd));

TEST_P(EachFormat, SplittingInputAndOutputAnywhereChangesNothing) {
  for (unsigned seed = 0; seed < 40; ++seed) {
    std::mt19937 random(seed);
    const std::string text = sample(random, seed == 0 ? 0 : random() % (seed % 10 == 0 ? 150'000 : 5000));
    const std::string squeezed = text_of(in_pieces(*make(Direction::compress), text, random, true));
    ASSERT_EQ(text_of(in_pieces(*make(Direction::decompress), squeezed, random)), text) << "seed " << seed;
    ASSERT_EQ(text_of(decompress(squeezed, plenty, options())), text) << "seed " << seed;
  }
}

TEST_P(EachFormat, AFlushMakesAllInputSoFarReadable) {
  const auto compressor = make(Direction::compress);
  const auto decompressor = make(Direction::decompress);
  for (const std::string& message : {sample(10), sample(70'000), sample(1)}) {
    std::string_view input = message;
    Buffer wire;
    ASSERT_EQ(*compressor->process(input, wire, Flush::sync, plenty), Status::needs_input);
    input = wire.view();
    Buffer received;
    ASSERT_EQ(*decompressor->process(input, received, Flush::none, plenty), Status::needs_input);
    EXPECT_EQ(received.view(), message);
  }
}

TEST_P(EachFormat, EveryPrefixIsReportedAsTruncated) {
  const std::string whole = packed(sample(300));
  for (std::size_t size = 0; size < whole.size(); ++size) {
    EXPECT_EQ(code_of(decompress(whole.substr(0, size), plenty, options())), Errc::truncated) << size;
  }
}

TEST_P(EachFormat, EmptyInputMayComeAnyNumberOfTimes) {
  const std::string whole = packed(sample(300));
  const auto codec = make(Direction::decompress);
  Buffer output;
  std::string_view input = std::string_view(whole).substr(0, 40);
  for (int i = 0; i < 100; ++i)
    ASSERT_EQ(*codec->process(input, output, Flush::none, plenty), Status::needs_input);
  input = std::string_view(whole).substr(40);
  EXPECT_EQ(*codec->process(input, output, Flush::finish, plenty), Status::ended);
  EXPECT_EQ(output.view(), sample(300));
}

TEST_P(EachFormat, TrailingDataIsRefusedOrLeftUnread) {
  const std::string padded = packed("text") + std::string(5, '\0');
  EXPECT_EQ(code_of(decompress(padded, plenty, options())), Errc::trailing_data);

  const auto codec =
      *Codec::create(Direction::decompress, {.format = GetParam(), .allow_trailing_data = true});
  std::string_view input = padded;
  Buffer output;
  EXPECT_EQ(*codec->process_all(input, output, Flush::finish, plenty), Status::ended);
  EXPECT_EQ(output.view(), "text");
  EXPECT_EQ(input.size(), 5U);
}

TEST_P(EachFormat, TheOutputLimitIsExactAndStopsTheWork) {
  const std::string zeros = packed(std::string(1 << 22, '\0'));
  EXPECT_EQ(decompress(zeros, 1 << 22, options())->size(), 1U << 22);
  EXPECT_EQ(code_of(decompress(zeros, (1 << 22) - 1, options())), Errc::output_limit);

  std::string_view input = zeros;
  Buffer output;
  EXPECT_FALSE(make(Direction::decompress)->process_all(input, output, Flush::finish, 1000));
  EXPECT_LT(output.capacity(), 4000U);
}

TEST_P(EachFormat, AReusedCodecGivesWhatANewOneWould) {
  CodecCache cache;
  std::mt19937 random(1);
  for (int round = 0; round < 100; ++round) {
    // Few distinct bytes, so that what an earlier round left behind resembles the input.
    std::string text(random() % 400, 'a');
    for (char& byte : text) byte = random() % 8 == 0 ? 'b' : 'a';
    auto codec = *cache.acquire(Direction::compress, options());
    std::string_view input = text;
    Buffer output;
    const bool abandoned = round % 5 == 0;
    ASSERT_TRUE(codec->process_all(input, output, abandoned ? Flush::none : Flush::finish, plenty));
    ASSERT_TRUE(abandoned || output.view() == packed(text)) << "round " << round;
    cache.release(std::move(codec));
  }
}

TEST_P(EachFormat, AFailureLastsUntilReset) {
  const auto codec = make(Direction::decompress);
  const std::string good = packed("text");
  Buffer output;
  std::string_view input = "\xff\xff\xff\xff\xff\xff\xff\xff";
  const auto first = codec->process_all(input, output, Flush::finish, plenty);
  ASSERT_FALSE(first);
  EXPECT_NE(first.error().symbol(), "");
  input = good;
  EXPECT_EQ(codec->process_all(input, output, Flush::finish, plenty).error().code, first.error().code);
  ASSERT_TRUE(codec->reset());
  EXPECT_EQ(*codec->process_all(input, output, Flush::finish, plenty), Status::ended);
  EXPECT_EQ(output.view(), "text");
}

TEST_P(EachFormat, MemoryIsAccountedFor) {
  const auto codec = make(Direction::compress);
  const std::string text = sample(100'000);
  std::string_view input = text;
  Buffer output;
  ASSERT_TRUE(codec->process_all(input, output, Flush::sync, plenty));
  EXPECT_GT(codec->memory_bytes(), 100'000U);
  EXPECT_LT(codec->memory_bytes(), plenty);
}

TEST(Compress, AFinishedBrotliEncoderHoldsNoMemoryAndCanStartAgain) {
  const auto codec = *Codec::create(Direction::compress, {.format = Format::brotli, .level = 4});
  for (const std::string& text : {sample(5000), sample(300)}) {
    std::string_view input = text;
    Buffer output;
    ASSERT_EQ(*codec->process_all(input, output, Flush::finish, plenty), Status::ended);
    EXPECT_EQ(codec->memory_bytes(), 0U);
    EXPECT_EQ(*codec->process_all(input, output, Flush::sync, plenty), Status::ended);
    EXPECT_EQ(text_of(decompress(output.view(), plenty, codec->options())), text);
    ASSERT_TRUE(codec->reset());
  }
}

TEST(Compress, RealProgramsReadOursAndWeReadTheirs) {
  const std::string text = sample(200'000);
  for (const auto& [format, program] : {std::pair<Format, std::string>{Format::gzip, "gzip"},
                                        {Format::brotli, "brotli"},
                                        {Format::zstd, "zstd"}}) {
    const Options options{.format = format, .level = 5};
    EXPECT_EQ(through(program + " -d -c", text_of(compress(text, options))), text) << program;
    EXPECT_EQ(text_of(decompress(through(program + " -5 -c", text), plenty, options)), text) << program;
  }
}

TEST(Compress, JoinedStreamsAreReadWhereverTheyAreSplit) {
  const std::string skippable("\x53\x2a\x4d\x18\x02\0\0\0xy", 10);
  for (const Format format : {Format::gzip, Format::zlib_or_gzip, Format::zstd}) {
    const Options writing{.format = format == Format::zstd ? format : Format::gzip};
    std::string joined = text_of(compress("one,", writing)) + text_of(compress("", writing));
    joined += (format == Format::zstd ? skippable : "") + text_of(compress("two", writing));
    for (unsigned seed = 0; seed < 60; ++seed) {
      std::mt19937 random(seed);
      ASSERT_EQ(
          text_of(in_pieces(**Codec::create(Direction::decompress, {.format = format}), joined, random)),
          "one,two");
    }
    EXPECT_EQ(code_of(decompress(joined, plenty, {.format = format, .concatenated = false})),
              Errc::trailing_data);
    EXPECT_EQ(code_of(decompress(joined + joined.substr(0, 2), plenty, {.format = format})), Errc::truncated);
  }
}

TEST(Compress, ADictionaryShrinksTheOutputAndIsNeededToReadIt) {
  const std::string text = sample(2000);
  for (const Format format : {Format::raw_deflate, Format::zlib, Format::brotli, Format::zstd}) {
    const Options options{.format = format, .dictionary = text};
    const std::string packed = text_of(compress(text, options));
    EXPECT_LT(packed.size(), 100U);
    EXPECT_EQ(text_of(decompress(packed, plenty, options)), text);
    EXPECT_FALSE(decompress(packed, plenty, {.format = format}));
  }
}

TEST(Compress, RetuningAppliesToLaterInputOnly) {
  const std::string text(50'000, 'a');
  const auto codec = *Codec::create(Direction::compress, {});
  Buffer output;
  std::string_view input = text;
  ASSERT_TRUE(codec->process_all(input, output, Flush::none, plenty));
  codec->retune(0, Strategy::normal);
  input = text;
  while (*codec->process(input, output, Flush::finish, output.size() + 9) != Status::ended) continue;
  EXPECT_GT(output.size(), text.size());
  EXPECT_LT(output.size(), text.size() * 3 / 2 + 10'000);
  EXPECT_EQ(text_of(decompress(output.view(), plenty)), text + text);
}

TEST(Compress, InputAfterTheEndIsNeverDropped) {
  for (const Format format : {Format::gzip, Format::brotli}) {
    const auto codec = *Codec::create(Direction::compress, {.format = format});
    Buffer output;
    std::string_view input = "first";
    ASSERT_EQ(*codec->process_all(input, output, Flush::finish, plenty), Status::ended);
    input = "second";
    EXPECT_EQ(codec->process_all(input, output, Flush::finish, plenty).error().code, Errc::already_ended);
  }
}

TEST(Compress, ManySmallInputsGrowTheOutputOnlyAFewTimes) {
  const Buffer stored = *compress(std::string(20'000, 'x'), {.format = Format::gzip, .level = 0});
  const auto codec = *Codec::create(Direction::decompress, {.format = Format::gzip});
  Buffer output;
  int growths = 0;
  for (const char& byte : stored.view()) {
    const std::size_t before = output.capacity();
    std::string_view input(&byte, 1);
    ASSERT_TRUE(codec->process_all(input, output, Flush::sync, SIZE_MAX));
    growths += output.capacity() != before;
  }
  EXPECT_EQ(output.size(), 20'000U);
  EXPECT_LT(growths, 20);
}

TEST(Compress, BadOptionsAndBrokenPledgesAreRefused) {
  for (const Options& options :
       {Options{.level = 10}, Options{.window_bits = 16}, Options{.memory_level = 0},
        Options{.format = Format::zlib_or_gzip}, Options{.format = Format::brotli, .parameters = {{4, 2}}},
        Options{.format = Format::zstd, .parameters = {{101, 99}}}}) {
    EXPECT_EQ(code_of(compress("text", options)), Errc::bad_options);
  }
  EXPECT_EQ(compress("text", {.format = Format::zstd, .pledged_size = 5}).error().symbol(),
            "ZSTD_error_srcSize_wrong");
}

TEST(Compress, OnlyLightWorkIsQuick) {
  EXPECT_TRUE((*Codec::create(Direction::compress, {}))->is_quick(4096));
  EXPECT_FALSE((*Codec::create(Direction::compress, {}))->is_quick(1 << 20));
  EXPECT_FALSE((*Codec::create(Direction::compress, {.format = Format::brotli}))->is_quick(1));
  EXPECT_FALSE((*Codec::create(Direction::decompress, {.format = Format::brotli}))->is_quick(1));
  EXPECT_FALSE((*Codec::create(Direction::compress, {.format = Format::zstd, .level = 19}))->is_quick(1));
}

TEST(Checksum, MatchesTheCheckValuesWhereverItIsSplit) {
  const std::string_view digits = "123456789";
  for (std::size_t split = 0; split <= digits.size(); ++split) {
    EXPECT_EQ(crc32(digits.substr(split), crc32(digits.substr(0, split))), 0xcbf43926);
    EXPECT_EQ(crc32c(digits.substr(split), crc32c(digits.substr(0, split))), 0xe3069283);
  }
  EXPECT_EQ(crc32({}, 7), 7U);
}

}  // namespace
}  // namespace eddy::compress
