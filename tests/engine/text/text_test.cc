// Buffers here have their exact size, so that the sanitizers see any step outside them.
#include <eddy/text/digits.h>
#include <eddy/text/percent.h>
#include <eddy/text/utf8.h>

#include <gtest/gtest.h>

#include <random>
#include <vector>

namespace eddy::text {
namespace {

using Units = std::vector<std::uint16_t>;
using Chars = std::vector<char>;

constexpr char untouched = '\xfe';

std::string_view view(const Chars& chars) { return {chars.data(), chars.size()}; }

Units decoded(std::string_view text) {
  const Chars exact(text.begin(), text.end());
  Units units(decode_utf8_room(text.size()));
  units.resize(decode_utf8(view(exact), units.data()));
  EXPECT_EQ(utf16_length(view(exact)), units.size());
  return units;
}

struct Letter {
  std::string_view utf8;
  std::u16string_view utf16;
};

/// The first and last character of each length, and those around the surrogates.
constexpr Letter letters[] = {
    {"a", u"a"},
    {"\x7f", u"\x7f"},
    {"\u0080", u"\u0080"},
    {"\u00ff", u"\u00ff"},
    {"\u07ff", u"\u07ff"},
    {"\u0800", u"\u0800"},
    {"\ud7ff", u"\ud7ff"},
    {"\ue000", u"\ue000"},
    {"\u65e5", u"\u65e5"},
    {"\uffff", u"\uffff"},
    {"\U00010000", u"\U00010000"},
    {"\U0010ffff", u"\U0010ffff"},
};

template <class Char>
void expect_encoding(const std::vector<Char>& text, const std::string& utf8, std::size_t room) {
  Chars out(room, untouched);
  const Encoded done = encode_utf8(text, out);
  std::size_t size = std::min(room, utf8.size());
  while ((utf8[size] & 0xc0) == 0x80) --size;
  EXPECT_EQ(view(out), utf8.substr(0, size) + std::string(room - size, untouched));
  EXPECT_EQ(done.bytes_written, size);
  EXPECT_EQ(done.units_read, utf16_length(utf8.substr(0, size)));
}

TEST(Utf8, ConvertsBothWaysAtEveryLengthAndMixture) {
  std::mt19937 random(1);
  for (int round = 0; round < 3000 && !HasFailure(); ++round) {
    const std::size_t variety = 1 + random() % std::size(letters);
    const std::size_t rarity = 1 + random() % 2 * (random() % 40);
    std::string utf8;
    Units utf16;
    for (std::size_t count = random() % 200; count > 0; --count) {
      const Letter letter = letters[random() % rarity == 0 ? random() % variety : 0];
      utf8 += letter.utf8;
      utf16.insert(utf16.end(), letter.utf16.begin(), letter.utf16.end());
    }
    EXPECT_TRUE(is_utf8(utf8));
    EXPECT_EQ(is_ascii(view(Chars(utf8.begin(), utf8.end()))), utf8.size() == utf16.size());
    EXPECT_EQ(decoded(utf8), utf16);
    EXPECT_EQ(utf8_length(utf16), utf8.size());
    const std::size_t room = random() % (2 * utf8.size() + 1);
    expect_encoding(utf16, utf8, room);
    if (variety <= 4) expect_encoding(std::vector<std::uint8_t>(utf16.begin(), utf16.end()), utf8, room);
  }
}

TEST(Utf8, AFaultIsJudgedAlikeWhereverItLies) {
  const std::string_view edges =
      "\x41\x80\x8f\x90\x9f\xa0\xbf\xc0\xc1\xc2\xdf\xe0\xe1\xed\xef\xf0\xf1\xf4\xf5\xff";
  std::mt19937 random(2);
  for (int round = 0; round < 40'000; ++round) {
    std::string sequence(1, edges[random() % edges.size()]);
    for (auto more = random() % 4; more > 0; --more)
      sequence += edges[random() % (round % 2 == 0 ? 7 : edges.size())];
    const std::string padded =
        std::string(random() % 70, 'a') + sequence + std::string(random() % 2 * (random() % 40), 'a');
    ASSERT_EQ(is_utf8(view(Chars(padded.begin(), padded.end()))), is_utf8(sequence))
        << testing::PrintToString(padded);
  }
}

TEST(Utf8, EachMalformedStretchBecomesOneReplacement) {
  for (const auto& [bytes, count] : {std::pair{"\xc0\x80", 2},
                                     {"\xe0\x9f\x80", 3},
                                     {"\xed\xa0\x80", 3},
                                     {"\xf0\x8f\x80\x80", 4},
                                     {"\xf4\x90\x80\x80", 4},
                                     {"\xf0\x9f\x98", 1},
                                     {"\x80", 1}}) {
    EXPECT_FALSE(is_utf8(bytes));
    EXPECT_EQ(decoded(bytes), Units(count, 0xfffd));
  }
  expect_encoding(Units{0xdc00, 0xd800, 'a', 0xd800}, "\ufffd\ufffda\ufffd", 20);
  EXPECT_EQ(utf8_length(Units(100, 0xd800)), 300U);
}

template <class Char>
std::string parsed(auto parse, std::string_view text, std::size_t room) {
  const std::vector<Char> characters(text.begin(), text.end());
  Chars out(room, untouched);
  const std::size_t size = parse(characters, out);
  EXPECT_EQ(view(out).substr(size), std::string(room - size, untouched));
  return {out.data(), size};
}

std::string base64(std::string_view bytes, Base64 alphabet) {
  Chars text(base64_length(bytes.size(), alphabet));
  format_base64(bytes, alphabet, text.data());
  return std::string(view(text));
}

TEST(Digits, LongInputIsWrittenAsItsPiecesAreAndReadBack) {
  EXPECT_EQ(base64("fooba\xff\xfe", Base64::standard), "Zm9vYmH//g==");
  EXPECT_EQ(base64("fooba\xff\xfe", Base64::url), "Zm9vYmH__g");
  std::mt19937 random(3);
  for (std::size_t round = 0; round < 1000 && !HasFailure(); ++round) {
    Chars exact(round % 200);
    for (char& byte : exact) byte = static_cast<char>(random());
    const std::string_view bytes = view(exact);
    const std::size_t room = random() % (2 * bytes.size() + 1);

    std::string hex(2 * bytes.size(), ' ');
    format_hex(bytes, hex.data());
    EXPECT_EQ(parsed<std::uint8_t>(parse_hex<std::uint8_t>, hex, room), bytes.substr(0, room));
    EXPECT_EQ(parsed<std::uint16_t>(parse_hex<std::uint16_t>, hex, room), bytes.substr(0, room));

    const auto alphabet = static_cast<Base64>(random() % 2);
    std::string text;
    for (std::size_t at = 0; at < bytes.size(); at += 3) text += base64(bytes.substr(at, 3), alphabet);
    EXPECT_EQ(base64(bytes, alphabet), text);
    for (auto strays = random() % 3; strays > 0; --strays) text.insert(random() % (text.size() + 1), "\n");
    EXPECT_EQ(parsed<std::uint8_t>(parse_base64<std::uint8_t>, text, room), bytes.substr(0, room));
    EXPECT_EQ(parsed<std::uint16_t>(parse_base64<std::uint16_t>, text, room), bytes.substr(0, room));
  }
}

TEST(Digits, ExactlyTheDigitsCountAsDigits) {
  Chars out(64);
  for (unsigned code = 0; code <= 0xffff; code += code < 0x200 ? 1 : 0x31) {
    Units text(64, '0');
    text[10] = static_cast<std::uint16_t>(code);
    const auto among = [&](std::string_view set) {
      return code < 0x80 && set.find(static_cast<char>(code)) != set.npos;
    };
    const bool standard = (code < 0x80 && std::isalnum(static_cast<int>(code)) != 0) || among("+/");
    EXPECT_EQ(parse_hex<std::uint16_t>(text, out), among("0123456789abcdefABCDEF") ? 32U : 5U) << code;
    EXPECT_EQ(parse_base64<std::uint16_t>(text, out), code == '='               ? 7U
                                                      : standard || among("-_") ? 48U
                                                                                : 47U)
        << code;
    EXPECT_EQ(parse_strict_base64<std::uint16_t>(text, out).has_value(), standard || among(" \t\n\f\r"))
        << code;
  }
}

TEST(Digits, StrictBase64WantsRightPaddingOrNone) {
  const auto size_of = [](std::string_view text) {
    Chars out(8);
    return parse_strict_base64<std::uint16_t>(Units(text.begin(), text.end()), out);
  };
  EXPECT_EQ(size_of("YQ"), 1U);
  EXPECT_EQ(size_of("YQ= =\n"), 1U);
  EXPECT_EQ(size_of("YWI="), 2U);
  for (const char* text : {"Y", "YQ=", "YWI==", "YWJj=", "Y===", "YQ==YQ=="})
    EXPECT_FALSE(size_of(text)) << text;
}

TEST(Percent, LeavesMalformedEscapesAlone) {
  EXPECT_EQ(percent_decode("a%20b%2Fc%ff"), "a b/c\xff");
  for (const char* text : {"", "%", "%2", "%2x", "%-1", "100%"}) EXPECT_EQ(percent_decode(text), text);
}

}  // namespace
}  // namespace eddy::text
