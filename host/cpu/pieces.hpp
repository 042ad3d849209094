#pragma once

#include <vector>

#include "cpu/dealer.hpp"
#include "cpu/ranker.hpp"
#include "cpu/unmixer.hpp"

namespace scoresweep::detail::cpu {

/// Cuts one job after another into pieces, and keeps the memory for that.
template <class Key>
class Pieces {
 public:
  struct Visit {
    std::int64_t bin;
    std::int64_t segment;
    Piece<Key> piece;
    Masses start;  ///< what the earlier ranges of its segment hold
    Ranker<Key>& ranker;
    int worker;
  };

  Dealer<Key> dealer;

  /// Once the dealer has dealt into these bins. `units` is set where there are weights.
  template <class Use>
  void for_each(const Bins& bins, std::optional<Units> units, Workers& workers, Use use) {
    const std::vector<Masses> starts = starts_of_bins(bins, units, workers);
    tools_.resize(std::max<std::size_t>(tools_.size(), workers.count()));
    workers.run(bins.size(), [&](std::int64_t bin, int worker) {
      const auto visit = [&](std::int64_t segment, Piece<Key> piece) {
        use(Visit{bin, segment, piece, starts[bin], tools_[worker].ranker, worker});
      };
      if (bins[bin].segments == 1) return visit(bins[bin].segment, dealer.piece(bin));
      tools_[worker].unmixer.for_each_segment(dealer.piece(bin), bins[bin].segment, bins[bin].segments, visit);
    });
  }

 private:
  struct alignas(kCacheLine) Tools {
    Ranker<Key> ranker;
    Unmixer<Key> unmixer;
  };

  static Mass weight_in(std::span<const Stretch<Key>> stretches, int unit_exponent) {
    Mass sum = 0;
    for (const Stretch<Key>& stretch : stretches) {
      const Stretch<Key>& next = &stretch == &stretches.back() ? stretch : (&stretch)[1];
      sum += sum_mass(stretch.weights, stretch.size, unit_exponent, next.weights);
    }
    return sum;
  }

  std::vector<Masses> starts_of_bins(const Bins& bins, std::optional<Units> units, Workers& workers) const {
    std::vector<Masses> starts(bins.size());
    if (bins.most_ranges() == 1) return starts;
    workers.run(bins.size(), [&](std::int64_t bin, int) {
      if (bins[bin].range == 0) return;
      const auto [positives, negatives] = dealer.piece(bin - 1);
      starts[bin] =
          units ? Masses{weight_in(positives, units->positive_exponent), weight_in(negatives, units->negative_exponent)}
                : Masses{static_cast<Mass>(rows_in(positives)), static_cast<Mass>(rows_in(negatives))};
    });
    for (std::int64_t bin = 0; bin < bins.size(); ++bin) {
      if (bins[bin].range > 0) starts[bin] = starts[bin] + starts[bin - 1];
    }
    return starts;
  }

  std::vector<Tools> tools_;  // by worker
};

}  // namespace scoresweep::detail::cpu
