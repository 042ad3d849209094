// The CPU works on pieces: the rows of one sweep within one range of score, few enough to be swept inside a cache.
#pragma once

#include <cstdint>
#include <span>

#include "metrics/fixed_sum.hpp"
#include "support/buffer.hpp"

namespace scoresweep::detail::cpu {

/// Some rows of one class, in no order.
template <class Key>
struct RowSpan {
  Key* keys = nullptr;
  const double* weights = nullptr;          ///< null without weights
  const std::uint32_t* segments = nullptr;  ///< null unless segments are mixed
  std::int64_t size = 0;
  std::uint32_t* tags = nullptr;  ///< null unless the rows are followed through the sweep

  /// With tags, the ranker leaves each row's slot here, in place of the keys.
  [[nodiscard]] std::uint32_t* slots() const { return reinterpret_cast<std::uint32_t*>(keys); }
};

template <class Key>
struct Piece {
  std::span<const RowSpan<Key>> positives;
  std::span<const RowSpan<Key>> negatives;
};

/// The span to prefetch while one is worked on. Pages lie apart, so the hardware cannot follow them.
template <class Key>
RowSpan<Key> after(const RowSpan<Key>& one, std::span<const RowSpan<Key>> all) {
  return &one == &all.back() ? one : (&one)[1];
}

template <class Key>
std::int64_t rows_in(std::span<const RowSpan<Key>> row_spans) {
  std::int64_t rows = 0;
  for (const RowSpan<Key>& row_span : row_spans) rows += row_span.size;
  return rows;
}

/// The memory of a sweep. `tp[-1]` is its start, so a loop over steps needs no special first one.
class Steps {
 public:
  void reserve(std::int64_t size) {
    key = memory_.reserve<WideKey>(4 * size + 1);
    tp = memory_.data<double>() + size + 1;
    fp_above = tp + size;
    fp = fp_above + size;
  }

  /// Adds the unweighted rows of the next key, which may repeat the last, to `sum`. Returns the new number of steps.
  std::int64_t append(std::int64_t size, WideKey next, FixedSums added, FixedSums& sum) {
    if (size == 0 || key[size - 1] != next) {
      key[size] = next;
      fp_above[size++] = to_double(sum.neg, false);
    }
    sum = sum + added;
    tp[size - 1] = to_double(sum.pos, false);
    fp[size - 1] = to_double(sum.neg, false);
    return size;
  }

  Sweep sweep(std::int64_t size, Counts start, Counts total) {
    tp[-1] = start.pos;
    return {key, tp, fp_above, fp, size, start, total};
  }

  WideKey* key = nullptr;
  double* tp = nullptr;
  double* fp_above = nullptr;
  double* fp = nullptr;

 private:
  Buffer memory_;
};

}  // namespace scoresweep::detail::cpu
