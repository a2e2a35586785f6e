#include "text/avx2.h"

#ifdef __x86_64__
#include <immintrin.h>

#include <array>
#include <bit>
#include <cstring>

#include "text/nibbles.h"

#define EDDY_INLINE [[gnu::always_inline]] EDDY_AVX2 inline

namespace eddy::text::avx2 {
namespace {

using namespace nibbles;

// The compiler's vector types: operators work on each lane, and a comparison gives all ones or all zeros.
using U8 = std::uint8_t __attribute__((vector_size(32)));
using I8 = std::int8_t __attribute__((vector_size(32)));
using U16 = std::uint16_t __attribute__((vector_size(32)));
using I16 = std::int16_t __attribute__((vector_size(32)));
using U32 = std::uint32_t __attribute__((vector_size(32)));
using I32 = std::int32_t __attribute__((vector_size(32)));

template <class To, class From>
EDDY_INLINE To as(From vector) {
  return reinterpret_cast<To>(vector);
}

template <class From>
EDDY_INLINE __m256i raw(From vector) {
  return as<__m256i>(vector);
}

template <class Vector = __m256i>
EDDY_INLINE Vector load(const void* from) {
  Vector vector;
  std::memcpy(&vector, from, sizeof vector);
  return vector;
}

template <class Vector>
EDDY_INLINE void store(void* to, Vector vector) {
  std::memcpy(to, &vector, sizeof vector);
}

/// The top bit of each byte.
template <class Vector>
EDDY_INLINE unsigned top_bits(Vector vector) {
  return static_cast<unsigned>(_mm256_movemask_epi8(raw(vector)));
}

template <class Vector>
EDDY_INLINE __m128i half(Vector vector, int which) {
  return which == 0 ? _mm256_castsi256_si128(raw(vector)) : _mm256_extracti128_si256(raw(vector), 1);
}

/// The 16-bit lanes of both vectors as bytes, in order. What does not fit becomes 0 or 255.
EDDY_INLINE __m256i narrow(__m256i first, __m256i second) {
  return _mm256_permute4x64_epi64(_mm256_packus_epi16(first, second), 0xd8);
}

template <class Char>
EDDY_INLINE I8 load_characters(const Char* from) {
  if constexpr (sizeof(Char) == 1) {
    return load<I8>(from);
  } else {
    return as<I8>(narrow(load(from), load(from + 16)));
  }
}

EDDY_INLINE I16 widen(const void* from) { return as<I16>(_mm256_cvtepu8_epi16(load<__m128i>(from))); }

EDDY_INLINE I8 within(I8 characters, char first, char last) {
  // Moving the range to the bottom of the signed bytes leaves one comparison.
  const auto moved = as<I8>(as<U8>(characters) + static_cast<std::uint8_t>(128 - first));
  return moved < static_cast<std::int8_t>(-127 + last - first);
}

using Shuffles = std::array<std::array<std::uint8_t, 16>, 256>;

/// For each 8-bit key, the shuffle that gathers at the front those bytes that `keeps`.
constexpr Shuffles gathering(auto keeps) {
  Shuffles table{};
  for (unsigned key = 0; key < table.size(); ++key) {
    std::size_t count = 0;
    for (std::uint8_t byte = 0; byte < 16; ++byte) {
      if (keeps(key, byte)) table[key][count++] = byte;
    }
  }
  return table;
}

/// The key has a bit for each 16-bit lane.
alignas(16) constexpr Shuffles chosen_units = gathering([](unsigned key, int byte) {
  return (key >> byte / 2) & 1;
});

/// Each 32-bit lane has a bit in the key's low half if it holds a second byte, and in the high half for a
/// third.
alignas(16) constexpr Shuffles used_bytes = gathering([](unsigned key, int byte) {
  const int place = byte % 4;
  return place == 0 || (place < 3 && ((key >> (byte / 4 + 4 * (place - 1))) & 1) != 0);
});

/// The key has a bit for each 16-bit lane that holds a second byte.
alignas(16) constexpr Shuffles used_halves = gathering([](unsigned key, int byte) {
  return byte % 2 == 0 || ((key >> byte / 2) & 1) != 0;
});

/// Passes `reader` each block of 32 bytes, of which it may also read the three before. Zeros stand in
/// beyond both ends, and at least one is passed. Returns how many.
template <class Reader>
EDDY_INLINE std::size_t read_blocks(std::string_view bytes, Reader& reader) {
  char edge[64] = {};
  char* const block = edge + 32;
  std::size_t at = 0;
  if (bytes.size() >= 32) {
    std::memcpy(block, bytes.data(), 32);
    reader(block);
    for (at = 32; at + 32 <= bytes.size(); at += 32) reader(bytes.data() + at);
    std::memset(block, 0, 32);
    const std::size_t rest = bytes.size() - at;
    std::memcpy(block + rest - 32, bytes.data() + bytes.size() - 32, 32);
    std::memcpy(block - 3, bytes.data() + at - 3, 3);
  } else {
    std::memcpy(block, bytes.data(), bytes.size());
  }
  reader(block);
  return at + 32 - bytes.size();
}

EDDY_INLINE __m256i in_both_halves(const void* table) {
  return _mm256_broadcastsi128_si256(load<__m128i>(table));
}
EDDY_INLINE U8 look_up(__m256i table, U8 index) { return as<U8>(_mm256_shuffle_epi8(table, raw(index))); }

/// Whether a byte is allowed depends only on the three before it.
struct Utf8Checker {
  U8 faults{};

  /// The top bit is set in each byte that is `least` or more.
  EDDY_INLINE static U8 reaches(const char* bytes, int least) {
    return as<U8>(_mm256_subs_epu8(load(bytes), _mm256_set1_epi8(static_cast<char>(least - 0x80))));
  }

  EDDY_INLINE void operator()(const char* block) {
    const U8 before = load<U8>(block - 1);
    const U8 matched = look_up(in_both_halves(&utf8_faults[0]), before >> 4) &
                       look_up(in_both_halves(&utf8_faults[1]), before & 15) &
                       look_up(in_both_halves(&utf8_faults[2]), load<U8>(block) >> 4);
    faults |= matched ^ ((reaches(block - 2, 0xe0) | reaches(block - 3, 0xf0)) & 0x80);
  }
};

/// By a character's high and low nibbles. The last two rules are the URL alphabet's own.
constexpr auto base64_digits = tabulate({
    {only(4) | only(6), range(1, 0xf)},
    {only(5) | only(7), range(0, 0xa)},
    {only(3), range(0, 9)},
    {only(2), only(0xb) | only(0xf)},
    {only(2), only(0xd)},
    {only(5), only(0xf)},
});

/// Works out a unit at every byte as if a character ended there, and keeps those where one does.
struct Utf8Decoder {
  std::uint16_t* out;

  EDDY_INLINE void operator()(const char* block) {
    const U8 bytes = load<U8>(block);
    if (top_bits(bytes) == 0) {
      store(out, widen(block));
      store(out + 16, widen(block + 16));
      out += 32;
      return;
    }
    const U8 before = load<U8>(block - 1);
    const U8 third = load<U8>(block - 2);
    const U8 fourth = load<U8>(block - 3);
    // The two bytes of each unit are worked out apart, for twice as many units at a time.
    const I8 is_ascii = as<I8>(bytes) >= 0;
    const U8 low = is_ascii ? bytes : (bytes & 0x3f) | (before << 6);
    const U8 high =
        (((before >> 2) & 15) | ((third << 4) & as<U8>(as<I8>(before) < -64))) & ~as<U8>(is_ascii);
    Units units = join(low, high);
    if (top_bits((third >= 0xf0) | (fourth >= 0xf0)) != 0) {
      const Units opens = join(as<U8>(third >= 0xf0), U8{});
      const Units closes = join(as<U8>(fourth >= 0xf0), U8{});
      units = {as_surrogates(units.even, opens.even, closes.even),
               as_surrogates(units.odd, opens.odd, closes.odd)};
    }
    const unsigned ends = ~top_bits((bytes >= 0xc0) | (before >= 0xe0));
    keep(half(units.even, 0), ends & 0xff);
    keep(half(units.odd, 0), (ends >> 8) & 0xff);
    keep(half(units.even, 1), (ends >> 16) & 0xff);
    keep(half(units.odd, 1), ends >> 24);
  }

  /// A block's 32 units, in groups of eight: the first and third, and the second and fourth.
  struct Units {
    U16 even;
    U16 odd;
  };

  EDDY_INLINE static Units join(U8 low, U8 high) {
    return {as<U16>(_mm256_unpacklo_epi8(raw(low), raw(high))),
            as<U16>(_mm256_unpackhi_epi8(raw(low), raw(high)))};
  }

  /// The third byte of four gives the high surrogate, and the fourth the low one.
  EDDY_INLINE static U16 as_surrogates(U16 unit, U16 is_third, U16 is_fourth) {
    return is_fourth != 0 ? 0xdc00 | (unit & 0x3ff) : is_third != 0 ? 0xd7c0 + (unit >> 4) : unit;
  }

  EDDY_INLINE void keep(__m128i units, unsigned key) {
    store(out, _mm_shuffle_epi8(units, load<__m128i>(&chosen_units[key])));
    out += std::popcount(key);
  }
};

EDDY_INLINE char* keep_used(char* out, __m128i sequences, unsigned key) {
  store(out, _mm_shuffle_epi8(sequences, load<__m128i>(&used_bytes[key])));
  return out + 4 + std::popcount(key);
}

/// Builds each of eight characters' bytes in a lane of its own, and closes the gaps. `next` has the unit
/// after each. Of a pair's four bytes, the high surrogate makes three.
template <bool with_pairs>
EDDY_INLINE char* encode_eight(__m128i units, __m128i next, char* out) {
  const I32 code = as<I32>(_mm256_cvtepu16_epi32(units));
  I32 has_two = code > 0x7f;
  I32 has_three = code > 0x7ff;
  const I32 three = (code >> 12) | ((code << 2) & 0x3f00) | ((code & 0x3f) << 16) | 0x8080e0;
  const I32 two = (three >> 8) | 0x40;
  I32 sequences = has_three ? three : has_two ? two : code;
  if constexpr (with_pairs) {
    const I32 top = code - 0xd7c0;
    const I32 middle = ((top << 4) & 0x30) | ((as<I32>(_mm256_cvtepu16_epi32(next)) >> 6) & 15);
    const I32 opening = (top >> 8) | ((top << 6) & 0x3f00) | (middle << 16) | 0x8080f0;
    const I32 is_low = code >> 10 == 0x37;
    sequences = is_low ? three >> 16 : code >> 10 == 0x36 ? opening : sequences;
    has_two &= ~is_low;
    has_three &= ~is_low;
  }
  const __m256i flags = _mm256_packs_epi32(raw(has_two), raw(has_three));
  const unsigned keys = top_bits(_mm256_packs_epi16(flags, flags));
  out = keep_used(out, half(sequences, 0), keys & 0xff);
  return keep_used(out, half(sequences, 1), keys >> 24);
}

/// For characters of one or two bytes, which fit in the lanes that they come in.
EDDY_INLINE char* encode_short(U16 units, char* out) {
  const I16 has_two = as<I16>(units) > 0x7f;
  const U16 sequences = has_two ? (units >> 6) | ((units & 0x3f) << 8) | 0x80c0 : units;
  const unsigned keys = top_bits(_mm256_packs_epi16(raw(has_two), raw(has_two)));
  for (const int which : {0, 1}) {
    const unsigned key = (keys >> 16 * which) & 0xff;
    store(out, _mm_shuffle_epi8(half(sequences, which), load<__m128i>(&used_halves[key])));
    out += 8 + std::popcount(key);
  }
  return out;
}

template <bool with_pairs>
EDDY_INLINE char* encode_sixteen(U16 units, U16 next, char* out) {
  out = encode_eight<with_pairs>(half(units, 0), half(next, 0), out);
  return encode_eight<with_pairs>(half(units, 1), half(next, 1), out);
}

}  // namespace

bool is_ascii(std::string_view bytes) noexcept {
  const char* const last = bytes.data() + bytes.size() - 32;
  const char* at = bytes.data();
  for (; last - at >= 96; at += 128) {
    if (top_bits(load(at) | load(at + 32) | load(at + 64) | load(at + 96)) != 0) return false;
  }
  __m256i bits = load(last);
  for (; at < last; at += 32) bits |= load(at);
  return top_bits(bits) == 0;
}

bool is_utf8(std::string_view bytes) noexcept {
  if (bytes.size() >= 32 && is_ascii(bytes)) return true;
  Utf8Checker checker;
  read_blocks(bytes, checker);
  return _mm256_testz_si256(raw(checker.faults), raw(checker.faults)) != 0;
}

std::size_t decode_valid_utf8(std::string_view bytes, std::uint16_t* out) noexcept {
  Utf8Decoder decoder{out};
  const std::size_t zeros = read_blocks(bytes, decoder);
  const auto count = static_cast<std::size_t>(decoder.out - out);
  return count - std::min(count, zeros);
}

template <class Char>
Encoded encode_utf8(std::span<const Char> text, std::span<char> out) noexcept {
  // A round makes up to 49 bytes of 16 or 17 units, and scribbles on up to 12 more after the sixteenth.
  constexpr std::size_t scribbled = 12;
  std::size_t read = 0;
  char* to = out.data();
  const char* const end = out.data() + out.size();
  for (; read + 16 + scribbled <= text.size() && end - to >= 64; read += 16) {
    const U16 units = sizeof(Char) == 1 ? as<U16>(widen(&text[read])) : load<U16>(&text[read]);
    if (_mm256_testz_si256(raw(units), _mm256_set1_epi16(-0x80)) != 0) {
      store(to, _mm_packus_epi16(half(units, 0), half(units, 1)));
      to += 16;
    } else if (sizeof(Char) == 1 || _mm256_testz_si256(raw(units), _mm256_set1_epi16(-0x800)) != 0) {
      to = encode_short(units, to);
    } else if (top_bits((units & 0xf800) == 0xd800) == 0) {
      to = encode_sixteen<false>(units, units, to);
    } else {
      const U16 next = load<U16>(&text[read + 1]);
      if (units[0] >> 10 == 0x37 || top_bits((units >> 10 == 0x36) != (next >> 10 == 0x37)) != 0) break;
      to = encode_sixteen<true>(units, next, to);
      // A round never ends inside a pair.
      if (units[15] >> 10 == 0x36) *to++ = static_cast<char>(0x80 | (text[++read + 15] & 0x3f));
    }
  }
  return {read, static_cast<std::size_t>(to - out.data())};
}

Encoded measure_utf8(std::span<const std::uint16_t> text) noexcept {
  constexpr std::size_t run_units = 64 * 32;  // Few enough for each lane's count to fit in a byte.
  Encoded done;
  while (done.units_read + 33 <= text.size()) {
    const std::uint16_t* const begin = &text[done.units_read];
    const std::size_t units = std::min(run_units, (text.size() - done.units_read - 1) / 32 * 32);
    U8 savings{};  // On three bytes for each unit.
    U8 surrogates{};
    for (const std::uint16_t* at = begin; at != begin + units; at += 32) {
      // Each unit's bits from the eighth up, saturated to a byte. The order of the lanes does not matter.
      const U16 first = load<U16>(at);
      const U16 second = load<U16>(at + 16);
      const U8 coarse = as<U8>(_mm256_packus_epi16(raw(first >> 7), raw(second >> 7)));
      const U8 blocks = as<U8>(_mm256_packus_epi16(raw(first >> 11), raw(second >> 11)));
      savings -= as<U8>(raw(coarse == 0)) + as<U8>(raw(blocks == 0));
      surrogates |= as<U8>(raw(blocks == 0xd800 >> 11));
    }
    const __m256i sums = _mm256_sad_epu8(raw(savings), _mm256_setzero_si256());
    done.units_read += units;
    done.bytes_written += 3 * units - (sums[0] + sums[1] + sums[2] + sums[3]);
    if (top_bits(surrogates) == 0) continue;
    // A pair takes two bytes fewer than its halves would, and has two bits here.
    for (const std::uint16_t* at = begin; at != begin + units; at += 16) {
      done.bytes_written -=
          std::popcount(top_bits((load<U16>(at) >> 10 == 0x36) & (load<U16>(at + 1) >> 10 == 0x37)));
    }
  }
  return done;
}

std::size_t format_hex(std::string_view bytes, char* out) noexcept {
  const __m256i digits = in_both_halves("0123456789abcdef");
  std::size_t done = 0;
  for (; done + 16 <= bytes.size(); done += 16) {
    const I16 byte = widen(&bytes[done]);
    store(out + 2 * done, _mm256_shuffle_epi8(digits, raw((byte >> 4) | ((byte & 15) << 8))));
  }
  return done;
}

template <class Char>
std::size_t parse_hex(std::span<const Char> text, std::span<char> out) noexcept {
  std::size_t done = 0;
  for (; done + 16 <= std::min(out.size(), text.size() / 2); done += 16) {
    const I8 characters = load_characters(&text[2 * done]);
    const I8 is_letter = within(characters | 0x20, 'a', 'f');
    if (~top_bits(is_letter | within(characters, '0', '9')) != 0) break;
    const __m256i bytes =
        _mm256_maddubs_epi16(raw((characters & 15) + (is_letter & 9)), _mm256_set1_epi16(0x0110));
    store(&out[done], _mm_packus_epi16(half(bytes, 0), half(bytes, 1)));
  }
  return done;
}

std::size_t format_base64(std::string_view bytes, Base64 alphabet, char* out) noexcept {
  const bool url = alphabet == Base64::url;
  // What to add to a value: by its excess over 51, plus one from 26 up.
  constexpr char digit = '0' - 52;
  const __m256i offsets = _mm256_broadcastsi128_si256(_mm_setr_epi8(
      'A', 'a' - 26, digit, digit, digit, digit, digit, digit, digit, digit, digit, digit,
      static_cast<char>((url ? '-' : '+') - 62), static_cast<char>((url ? '_' : '/') - 63), 0, 0));
  // Each three bytes become two big-endian pairs that overlap, of which each holds two values.
  const __m256i pairing =
      _mm256_broadcastsi128_si256(_mm_setr_epi8(1, 0, 2, 1, 4, 3, 5, 4, 7, 6, 8, 7, 10, 9, 11, 10));
  std::size_t done = 0;
  for (; done + 28 <= bytes.size(); done += 24, out += 32) {
    const __m256i halves = _mm256_set_m128i(load<__m128i>(&bytes[done + 12]), load<__m128i>(&bytes[done]));
    const U32 pairs = as<U32>(_mm256_shuffle_epi8(halves, pairing));
    // Multiplying shifts the two pairs by different amounts.
    const __m256i values = _mm256_mulhi_epu16(raw(pairs & 0x0fc0fc00), _mm256_set1_epi32(1 << 26 | 1 << 6)) |
                           _mm256_mullo_epi16(raw(pairs & 0x003f03f0), _mm256_set1_epi32(1 << 24 | 1 << 4));
    const I8 group = as<I8>(_mm256_subs_epu8(values, _mm256_set1_epi8(51))) - (as<I8>(values) > 25);
    store(out, as<U8>(values) + as<U8>(_mm256_shuffle_epi8(offsets, raw(group))));
  }
  return done;
}

template <class Char>
std::size_t parse_base64(std::span<const Char> text, std::span<char> out, bool allow_url) noexcept {
  const __m256i high_rules = in_both_halves(&base64_digits[0]) & _mm256_set1_epi8(allow_url ? 0x3f : 0x0f);
  const __m256i low_rules = in_both_halves(&base64_digits[1]);
  // What to add to a digit, by its high nibble. But '+', '-' and '/' go by their low one, and '_' is at 0.
  const __m256i offsets = _mm256_broadcastsi128_si256(_mm_setr_epi8(
      63 - '_', 0, 0, 52 - '0', -'A', -'A', 26 - 'a', 26 - 'a', 0, 0, 0, 62 - '+', 0, 62 - '-', 0, 63 - '/'));
  const __m256i big_endian =
      _mm256_broadcastsi128_si256(_mm_setr_epi8(2, 1, 0, 6, 5, 4, 10, 9, 8, 14, 13, 12, -1, -1, -1, -1));
  std::size_t done = 0;
  for (std::size_t read = 0; read + 32 <= text.size() && done + 24 <= out.size(); read += 32, done += 24) {
    const U8 characters = as<U8>(load_characters(&text[read]));
    const U8 high = characters >> 4;
    if (top_bits((look_up(high_rules, high) & look_up(low_rules, characters)) == 0) != 0) break;
    const U8 row = (high == 2 ? characters : high) & ~as<U8>(characters == '_');
    const __m256i values = raw(characters + look_up(offsets, row));
    const __m256i twelves = _mm256_maddubs_epi16(values, _mm256_set1_epi16(1 << 8 | 1 << 6));
    const __m256i triples = _mm256_madd_epi16(twelves, _mm256_set1_epi32(1 << 16 | 1 << 12));
    const __m256i bytes = _mm256_permutevar8x32_epi32(_mm256_shuffle_epi8(triples, big_endian),
                                                      _mm256_setr_epi32(0, 1, 2, 4, 5, 6, 0, 0));
    store(&out[done], half(bytes, 0));
    store(&out[done + 16], _mm_cvtsi128_si64(half(bytes, 1)));
  }
  return done;
}

template Encoded encode_utf8(std::span<const std::uint8_t>, std::span<char>) noexcept;
template Encoded encode_utf8(std::span<const std::uint16_t>, std::span<char>) noexcept;
template std::size_t parse_hex(std::span<const std::uint8_t>, std::span<char>) noexcept;
template std::size_t parse_hex(std::span<const std::uint16_t>, std::span<char>) noexcept;
template std::size_t parse_base64(std::span<const std::uint8_t>, std::span<char>, bool) noexcept;
template std::size_t parse_base64(std::span<const std::uint16_t>, std::span<char>, bool) noexcept;

std::size_t reverse_words(std::span<char> bytes, std::uint8_t width) noexcept {
  constexpr U8 positions = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15,
                            0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  const U8 sources = positions ^ static_cast<std::uint8_t>(width - 1);
  std::size_t at = 0;
  for (; at + 32 <= bytes.size(); at += 32)
    store(&bytes[at], _mm256_shuffle_epi8(load(&bytes[at]), raw(sources)));
  return at;
}

}  // namespace eddy::text::avx2
#endif
