// The inner loops of the rank and block builders: load negatives, and count them among pivots in shared memory.
#pragma once

#include "part.cuh"

namespace scoresweep::detail::gpu {

constexpr int kCellBits = 12;
constexpr int kCells = 1 << kCellBits;
using Cells = std::uint16_t[kCells + 1];

/// A lower bound in fewer than 2^16 sorted keys: a table over their range, then a short search.
template <class Key>
class KeyIndex {
 public:
  /// The whole block calls this, once the keys are visible to it. Ends with a barrier.
  __device__ KeyIndex(const Key* keys, int count, Cells& cells)
      : keys_(keys), cells_(cells), low_(count > 0 ? keys[0] : 0) {
    const Key range = count > 0 ? keys[count - 1] - low_ : 0;
    shift_ = std::max(0, 64 - __clzll(static_cast<long long>(range)) - kCellBits);
    for (Count cell = threadIdx.x; cell <= kCells; cell += blockDim.x) {
      cells[cell] = search(0, count, [&](Key key) { return (key - low_) >> shift_ < cell; });
    }
    __syncthreads();
  }

  __device__ Count lower_bound(Key sought) const {
    const auto cell = static_cast<Count>(std::min((std::max(sought, low_) - low_) >> shift_, Key{kCells - 1}));
    return search(cells_[cell], cells_[cell + 1], [&](Key key) { return key < sought; });
  }

 private:
  /// `first_where` in 32 bits, which this innermost loop cannot do without.
  template <class Before>
  __device__ Count search(Count from, Count to, Before before) const {
    while (from < to) {
      const Count middle = (from + to) / 2;
      if (before(keys_[middle])) {
        from = middle + 1;
      } else {
        to = middle;
      }
    }
    return from;
  }

  const Key* keys_;
  const std::uint16_t* cells_;
  Key low_;
  int shift_;
};

/// Sorted pivots, and two counters for each, in shared memory.
template <class Key>
struct SharedTally {
  Key* pivots;
  Count* counters;
  int count;

  static constexpr std::int64_t kPivotBytes = sizeof(Key) + 2 * sizeof(Count);

  __device__ SharedTally(void* memory, int pivot_count)
      : pivots(static_cast<Key*>(memory)),
        counters(reinterpret_cast<Count*>(pivots + pivot_count)),
        count(pivot_count) {}

  __device__ void set_pivot(int i, Key key) const {
    pivots[i] = key;
    counters[2 * i] = counters[2 * i + 1] = 0;
  }

  /// A key past the last pivot is in no step.
  __device__ void add(const KeyIndex<Key>& index, Key key) const {
    const Count rank = index.lower_bound(key);
    if (rank < static_cast<Count>(count)) atomicAdd(counters + 2 * rank + (pivots[rank] == key ? 1 : 0), 1U);
  }
};

/// A thread reads this many neighbouring rows at once.
constexpr int kQuad = 4;

/// Loads one thread's share of the tile of `kThreads * kEach` rows from `start`, a multiple of 4. What is not a
/// negative gets the last key. Returns whether a score was NaN.
template <int kThreads, class Key, int kEach>
__device__ bool load_negatives(const Rows& rows, const DeviceJob& job, std::int64_t start, Key (&keys)[kEach]) {
  using Score = ScoreOf<Key>;
  const auto row_of = [&](int k) { return start + (k - k % kQuad) * kThreads + kQuad * threadIdx.x + k % kQuad; };
  Score scores[kEach];
  Marks skipped[kEach / kQuad];
  if (start + kThreads * kEach <= rows.count && job.scores.type == type_of<Score>() && has_packs(job.scores)) {
    SCORESWEEP_UNROLL
    for (int k = 0; k < kEach; k += kQuad) {
      const auto quad = static_cast<const Pack<Score, kQuad>*>(job.scores.data)[row_of(k) >> 2];
      SCORESWEEP_UNROLL
      for (int i = 0; i < kQuad; ++i) scores[k + i] = quad.values[i];
      skipped[k / kQuad] = marks_from(rows, job.truth, row_of(k));
    }
  } else {
    with_reader(job.scores, [&](auto read) {
      SCORESWEEP_UNROLL
      for (int k = 0; k < kEach; ++k) scores[k] = row_of(k) < rows.count ? static_cast<Score>(read(row_of(k))) : 0;
    });
    SCORESWEEP_UNROLL
    for (int k = 0; k < kEach; k += kQuad) {
      const std::int64_t left = rows.count - row_of(k);
      const Marks past_end = left >= kQuad ? 0 : ~Marks{0} << std::max<std::int64_t>(left, 0);
      skipped[k / kQuad] = past_end | (left > 0 ? marks_from(rows, job.truth, row_of(k)) : 0);
    }
  }
  bool any_nan = false;
  SCORESWEEP_UNROLL
  for (int k = 0; k < kEach; ++k) {
    const Key key = key_of<Key>(scores[k], job.lower);
    any_nan |= is_nan_key(key);
    keys[k] = (skipped[k / kQuad] >> k % kQuad & 1) != 0 ? kLastKey<Key> : key;
  }
  return any_nan;
}

}  // namespace scoresweep::detail::gpu
