// How often a bootstrap replicate takes each member: Poisson(1), in integer arithmetic, so that all devices agree.
#pragma once

#include <array>
#include <cstdint>

#include "metrics/host_device.hpp"

namespace scoresweep::detail {

/// The rounds of Philox4x32-10 (Salmon et al., 2011), on single words or on vectors. `mix(word, factor, other, key)`
/// leaves the low half of the product in `word`, and adds its high half and `key` to `other` without carries. The
/// result is `c`, `d`, `a`, `b`.
template <class Word, class Mix>
SCORESWEEP_HOST_DEVICE inline void philox_rounds(Word& a, Word& b, Word& c, Word& d, std::uint64_t seed, Mix mix) {
  auto low_key = static_cast<std::uint32_t>(seed);
  auto high_key = static_cast<std::uint32_t>(seed >> 32);
  const auto round = [&](Word& first, Word& second, Word& third, Word& fourth) {
    mix(first, 0xd251'1f53U, fourth, high_key);
    mix(third, 0xcd9e'8d57U, second, low_key);
    low_key += 0x9e37'79b9;
    high_key += 0xbb67'ae85;
  };
  // Each round moves the words up by one place.
  for (int turn = 0; turn < 2; ++turn) {
    round(a, b, c, d);
    round(b, c, d, a);
    round(c, d, a, b);
    round(d, a, b, c);
  }
  round(a, b, c, d);
  round(b, c, d, a);
}

using PhiloxWords = std::array<std::uint32_t, 4>;

/// 128 random bits for each counter.
SCORESWEEP_HOST_DEVICE inline PhiloxWords philox(PhiloxWords counter, std::uint64_t seed) {
  const auto mix = [](std::uint32_t& word, std::uint64_t factor, std::uint32_t& other, std::uint32_t key) {
    other ^= static_cast<std::uint32_t>(word * factor >> 32) ^ key;
    word = static_cast<std::uint32_t>(word * factor);
  };
  philox_rounds(counter[0], counter[1], counter[2], counter[3], seed, mix);
  return {counter[2], counter[3], counter[0], counter[1]};
}

/// A draw is the number of these that 16 random bits reach: the distribution function, rounded so that the mean is 1.
SCORESWEEP_HOST_DEVICE constexpr std::array<std::uint16_t, 8> poisson_bounds() {
  return {24109, 48219, 60273, 64292, 65296, 65497, 65531, 65535};
}

SCORESWEEP_HOST_DEVICE inline std::uint8_t poisson_of(std::uint16_t bits) {
  std::uint8_t draw = 0;
  for (const std::uint16_t bound : poisson_bounds()) draw += bits >= bound ? 1 : 0;
  return draw;
}

/// Which replicate, of which run.
struct DrawKey {
  std::uint64_t seed = 0;
  std::uint32_t replicate = 0;
};

constexpr std::int64_t kDrawsPerBlock = 8;

/// A whole number of the widest vectors.
constexpr std::int64_t draw_blocks(std::int64_t members) { return (members / kDrawsPerBlock / 32 + 1) * 32; }

/// Writes the draws of one of `blocks` blocks: four in the first half of `draws`, and four in the second.
SCORESWEEP_HOST_DEVICE inline void draw_block(DrawKey key, std::int64_t block, std::int64_t blocks,
                                              std::uint8_t* draws) {
  const PhiloxWords words = philox({static_cast<std::uint32_t>(block), key.replicate, 0, 0}, key.seed);
  for (int i = 0; i < kDrawsPerBlock; ++i) {
    draws[(i / 4 * blocks + block) * 4 + i % 4] = poisson_of(static_cast<std::uint16_t>(words[i / 2] >> i % 2 * 16));
  }
}

}  // namespace scoresweep::detail
