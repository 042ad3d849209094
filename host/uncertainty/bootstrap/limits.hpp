// From the values of a metric in every replicate to its limits, and to those of a difference between two models.
#pragma once

#include <span>

#include "metrics/statistics.hpp"

namespace scoresweep::detail {

/// How many independent rows or groups an estimate rests on, which says how much too narrow its bootstrap is.
struct SampleSize {
  static constexpr double kFewestGroups = 4;

  double units = 0;       ///< of the class that limits it
  double freedom = 0;     ///< Student's degrees of freedom
  double group_rows = 1;  ///< of the rarer class in an average group, and at least 1

  /// From each class's effective number of buckets. Too few of one class alone do not rule out an interval, since the
  /// unseen rows make up for them.
  static SampleSize of(std::string_view column, Counts buckets, bool grouped);
  [[nodiscard]] bool is_too_small() const { return units < kFewestGroups; }
};

/// One estimate in every replicate. A replicate is read from a coarse sweep, so only how far it lies from the observed
/// rows, read the same way, is used. It is NaN where the metric is undefined.
struct Deviations {
  double centre = 0;  ///< what they are measured from
  std::span<const float> drawn{};
  std::span<const float> with_mistakes{};
  std::span<const float> with_successes{};
  SampleSize size{};
};

constexpr Interval kNoBootstrapLimits{.method = "bootstrap"};

/// Chance lifts some values on average, and their replicates again. Such a value has a `bias_ratio`: its bias over that
/// of its replicates. Their own is taken out, and one limit reaches further by the value's.
Interval bootstrap_interval(double value, const Deviations& own, double bias_ratio, double level);

/// Of `delta`, a model's value less the baseline's.
Interval bootstrap_difference(double delta, const Deviations& own, const Deviations& baseline, double level);

}  // namespace scoresweep::detail
