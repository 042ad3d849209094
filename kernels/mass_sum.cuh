#pragma once

#include <algorithm>

#include "rows.cuh"

namespace scoresweep::detail::gpu {

/// A sum of masses that 64-bit atomics can add to. A mass is cut into limbs so narrow that no carry is needed.
struct MassSum {
  static constexpr int kLimbs = 3;
  static constexpr int kLimbBits = 32;
  static_assert(kWeightBits < kLimbs * kLimbBits && kMaxElements < std::int64_t{1} << (64 - kLimbBits));

  AtomicWord limbs[kLimbs];

  __device__ void add(Mass mass) {
    for (int i = 0; i < kLimbs; ++i, mass >>= kLimbBits) {
      const AtomicWord limb = i + 1 < kLimbs ? static_cast<std::uint32_t>(mass) : static_cast<std::uint64_t>(mass);
      if (limb != 0) atomicAdd(limbs + i, limb);
    }
  }

  __device__ Mass total() const {
    Mass sum = 0;
    for (int i = 0; i < kLimbs; ++i) sum += Mass{limbs[i]} << i * kLimbBits;
    return sum;
  }
};

constexpr std::int64_t kMostCopies = 64;
constexpr std::int64_t kMostCopiedCells = 1 << 14;

/// Few cells of sums are kept in several copies, so that threads do not queue at one address.
inline std::int64_t copies_of(std::int64_t cells) {
  return std::clamp<std::int64_t>(kMostCopiedCells / (cells + 1), 1, kMostCopies);
}

}  // namespace scoresweep::detail::gpu
