// Reading loaded rows on the device.
#pragma once

#include "platform.cuh"
#include "rows.hpp"

namespace scoresweep::detail::gpu {

/// What CUDA's 64-bit atomics take, which `std::uint64_t` is not.
using AtomicWord = unsigned long long;

__device__ inline void set_flag(volatile int* flag) { *flag = 1; }

/// Looks first, so that threads do not queue to offer less than is there.
__device__ inline void raise_to(AtomicWord* greatest, AtomicWord value) {
  if (value > *static_cast<volatile AtomicWord*>(greatest)) atomicMax(greatest, value);
}

/// Values that one instruction loads or stores.
template <class T, int kSize = 16 / sizeof(T)>
struct alignas(16) Pack {
  T values[kSize];
};

__device__ inline bool has_packs(const Column& column) {
  return column.stride == 1 && reinterpret_cast<std::uintptr_t>(column.data) % 16 == 0;
}

/// The marks from `row` to the end of its word, starting at the lowest bit.
__device__ inline Marks marks_from(const Rows& rows, int truth, std::int64_t row) {
  const auto place = static_cast<Count>(row);
  return rows.marks[truth * rows.words + place / kRowsPerWord] >> place % kRowsPerWord;
}

__device__ inline bool is_positive(const Rows& rows, int truth, std::int64_t row) {
  return (marks_from(rows, truth, row) & 1) != 0;
}

__device__ inline Count positives_before(const Rows& rows, int truth, Count row) {
  const std::int64_t word = truth * rows.words + row / kRowsPerWord;
  const Marks earlier = rows.marks[word] & ((Marks{1} << row % kRowsPerWord) - 1);
  return rows.marked_before[word] - rows.marked_before[truth * rows.words] + __popc(earlier);
}

__device__ inline std::int64_t segment_of(const Rows& rows, std::int64_t row) {
  return rows.segmented ? value_at<std::int64_t>(rows.ids, row) : 0;
}

__device__ inline double weight_of(const Rows& rows, std::int64_t row) {
  return rows.weighted ? value_at(rows.weights, row) : 1;
}

__device__ inline Masses masses_of(const Rows& rows, double weight, bool positive) {
  const int exponent = positive ? rows.units.positive_exponent : rows.units.negative_exponent;
  const Mass mass = rows.weighted ? mass_of(weight, exponent) : 1;
  return positive ? Masses{mass, 0} : Masses{0, mass};
}

}  // namespace scoresweep::detail::gpu
