// Runs the partitioner, and hands each bin's rows to a thread as pieces to rank.
#pragma once

#include <mutex>
#include <vector>

#include "backend/cpu/partitioner.hpp"
#include "backend/cpu/ranker.hpp"
#include "backend/cpu/segment_sorter.hpp"

namespace scoresweep::detail::cpu {

/// Cuts one job after another into pieces, and keeps the memory for that.
template <class Key>
class Pieces {
 public:
  struct Visit {
    std::int64_t bin;
    std::int64_t segment;
    Piece<Key> piece;
    FixedSums start;               ///< what the earlier ranges of its segment hold
    std::optional<FixedSums> end;  ///< the same with this range; none for the last
    Ranker<Key>& ranker;
    int worker;
  };

  Partitioner<Key> partitioner;

  /// Once the rows are partitioned into these bins. `units` is set where there are weights.
  template <class Use>
  void for_each(const Bins& bins, std::optional<WeightUnits> units, Workers& workers, Use use) {
    std::vector<Total> totals(bins.most_ranges() > 1 ? bins.size() : 0);
    const auto total_of = [&](std::int64_t bin) {
      std::call_once(totals[bin].once, [&] { totals[bin].sums = total_in(partitioner.piece(bin), units); });
      return totals[bin].sums;
    };
    scratch_.resize(std::max<std::size_t>(scratch_.size(), workers.count()));
    workers.run(bins.size(), [&](std::int64_t bin, int worker) {
      // A thread totals its own bin first, which brings the weights into its cache. So once a bin is in use, no other
      // thread reads it.
      std::optional<FixedSums> end;
      if (bins[bin].range + 1 < bins[bin].ranges) end = total_of(bin);
      FixedSums start;
      for (std::int64_t earlier = bin - bins[bin].range; earlier < bin; ++earlier) start = start + total_of(earlier);
      if (end) end = *end + start;
      const auto visit = [&](std::int64_t segment, Piece<Key> piece) {
        use(Visit{bin, segment, piece, start, end, scratch_[worker].ranker, worker});
      };
      if (bins[bin].segments == 1) return visit(bins[bin].segment, partitioner.piece(bin));
      scratch_[worker].segment_sorter.for_each_segment(partitioner.piece(bin), bins[bin].segment, bins[bin].segments,
                                                       visit);
    });
  }

 private:
  struct alignas(kCacheLine) Scratch {
    Ranker<Key> ranker;
    SegmentSorter<Key> segment_sorter;
  };

  struct Total {
    std::once_flag once;
    FixedSums sums;
  };

  static FixedSum weight_in(std::span<const RowSpan<Key>> row_spans, int unit_exponent) {
    FixedSum sum = 0;
    for (const RowSpan<Key>& row_span : row_spans) {
      const RowSpan<Key> next = after(row_span, row_spans);
      sum += sum_fixed(row_span.weights, row_span.size, unit_exponent, next.weights);
    }
    return sum;
  }

  static FixedSums total_in(Piece<Key> piece, std::optional<WeightUnits> units) {
    if (!units)
      return {static_cast<FixedSum>(rows_in(piece.positives)), static_cast<FixedSum>(rows_in(piece.negatives))};
    return {weight_in(piece.positives, units->positive_exponent), weight_in(piece.negatives, units->negative_exponent)};
  }

  std::vector<Scratch> scratch_;  // by worker
};

}  // namespace scoresweep::detail::cpu
