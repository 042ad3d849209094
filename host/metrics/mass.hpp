// Sums of weights in fixed point, which come out the same in any order.
#pragma once

#include <cmath>
#include <cstdint>

#include "metrics/sweep.hpp"

namespace scoresweep::detail {

/// Without weights, a number of rows. With them, a number of quanta: 2^-kWeightBits of the class's unit.
using Mass = unsigned __int128;

/// Leaves room for 2^40 rows in the 53 + 64 bits that `to_double` takes.
constexpr int kWeightBits = 77;

struct Masses {
  Mass tp = 0;
  Mass fp = 0;

  SCORESWEEP_HOST_DEVICE friend Masses operator+(Masses a, Masses b) { return {a.tp + b.tp, a.fp + b.fp}; }
};

/// Weighted sweeps count each class in a unit of its own, 2^exponent: the least power of two above its weights.
struct Units {
  int positive_exponent = 0;
  int negative_exponent = 0;
};

SCORESWEEP_HOST_DEVICE inline int unit_exponent(double largest_weight) {
  int exponent = 0;
  frexp(largest_weight, &exponent);
  return exponent;
}

/// Exact for a weight within 2^24 of the class's largest. No weight above zero becomes zero.
SCORESWEEP_HOST_DEVICE inline Mass mass_of(double weight, int unit_exponent) {
  const auto bits = bits_as<std::uint64_t>(weight) & ~kSignBit<std::uint64_t>;
  const int biased_exponent = static_cast<int>(bits >> 52);
  const std::uint64_t significand = (bits & 0xf'ffff'ffff'ffff) | (biased_exponent != 0 ? 1ULL << 52 : 0);
  const int shift = (biased_exponent != 0 ? biased_exponent : 1) - 1075 + kWeightBits - unit_exponent;
  if (significand == 0) return 0;
  if (shift >= 0) return Mass{significand} << shift;
  return ((significand - 1) >> (shift > -63 ? -shift : 63)) + 1;
}

/// Never falls as the mass rises, and is exact wherever a double can be.
SCORESWEEP_HOST_DEVICE inline double to_double(Mass mass, bool weighted) {
  const auto high = static_cast<double>(static_cast<std::int64_t>(mass >> 64));
  const double quanta = high * 0x1p64 + static_cast<double>(static_cast<std::uint64_t>(mass));
  constexpr double kQuantum = 0x1p-64 / (1 << (kWeightBits - 64));
  return weighted ? quanta * kQuantum : quanta;
}

SCORESWEEP_HOST_DEVICE inline Counts to_counts(Masses masses, bool weighted) {
  return {to_double(masses.tp, weighted), to_double(masses.fp, weighted)};
}

}  // namespace scoresweep::detail
