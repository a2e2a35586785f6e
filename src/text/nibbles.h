#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>

// Tables with which vector code classifies bytes, a nibble at a time.

namespace eddy::text::nibbles {

/// A kind of byte, or of pair of bytes, as the set of values that each of its nibbles may have.
using Rule = std::array<std::uint16_t, 3>;
using Nibbles = std::array<std::uint8_t, 16>;

constexpr std::uint16_t any = 0xffff;
constexpr std::uint16_t only(int value) { return static_cast<std::uint16_t>(1U << value); }
constexpr std::uint16_t range(int first, int last) {
  return static_cast<std::uint16_t>((2U << last) - (1U << first));
}

/// For each nibble and each of its values, a bit for every rule that admits it. The bits that survive
/// in all the nibbles' tables are the rules that match. The method is Keiser and Lemire's.
constexpr std::array<Nibbles, 3> tabulate(std::initializer_list<Rule> rules) {
  std::array<Nibbles, 3> tables{};
  unsigned bit = 1;
  for (const Rule& rule : rules) {
    for (std::size_t entry = 0; entry < 48; ++entry) {
      if (((rule[entry / 16] >> entry % 16) & 1) != 0) tables[entry / 16][entry % 16] |= bit;
    }
    bit <<= 1;
  }
  return tables;
}

/// By a byte's high and low nibbles, and the high nibble of the next.
constexpr auto utf8_faults = tabulate({
    {range(0xc, 0xf), any, range(0, 7) | range(0xc, 0xf)},  // A lead byte that nothing continues.
    {range(0, 7), any, range(8, 0xb)},                      // A continuation of ASCII.
    {only(0xc), range(0, 1), any},                          // Overlong, in two bytes.
    {only(0xe), only(0), range(8, 9)},                      // Overlong, in three.
    {only(0xe), only(0xd), range(0xa, 0xb)},                // A surrogate.
    {only(0xf), only(0) | range(5, 0xf), only(8)},          // Overlong in four, or past U+10FFFF.
    {only(0xf), range(4, 0xf), range(9, 0xb)},              // Past U+10FFFF.
    {range(8, 0xb), any, range(8, 0xb)},  // Two continuations, unless a longer lead wants them.
});

}  // namespace eddy::text::nibbles
