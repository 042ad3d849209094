#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <vector>

#include "metrics/forecast.hpp"

namespace scoresweep::detail {

/// What one pass over a batch finds. Each sum is in quanta of its class's unit of weight, which is 1 without weights.
/// Negatives come before positives.
struct CalibrationSums {
  Binning binning{};
  std::vector<Mass> moments;         ///< by sweep, bin, class and `Moment`
  std::vector<Mass> large_losses;    ///< by sweep, tier and class
  std::vector<std::uint64_t> reach;  ///< by job: the greatest `Forecaster::reach` of a score out of range, else 0

  CalibrationSums() = default;
  CalibrationSums(Binning binning, std::int64_t jobs, std::int64_t segments)
      : binning(binning),
        moments(jobs * segments * binning.bins * 2 * kMoments),
        large_losses(jobs * segments * binning.tiers() * 2),
        reach(jobs) {}

  /// Adds the sums of other rows.
  void add(const CalibrationSums& more) {
    if (reach.empty()) {
      *this = more;
      return;
    }
    std::ranges::transform(moments, more.moments, moments.begin(), std::plus());
    std::ranges::transform(large_losses, more.large_losses, large_losses.begin(), std::plus());
    std::ranges::transform(reach, more.reach, reach.begin(), std::ranges::max);
  }
};

}  // namespace scoresweep::detail
