// The intervals and tests themselves. `level` is a share, such as 0.95, and what is undefined is NaN.
#pragma once

#include <cmath>
#include <span>
#include <string_view>
#include <vector>

#include "metrics/sweep.hpp"

namespace scoresweep::detail {

struct Interval {
  double low = NAN;
  double high = NAN;
  std::string_view method{};
  double p = NAN;  ///< two-sided, that a difference is zero
};

/// DeLong's variance of a mean of placements, from their mean squares over the rows of each class.
double delong_variance(double mean, Counts mean_squares, Counts rows);
/// Its limits are not clipped.
Interval delong_interval(double value, double variance, double level);

/// For a class of so few rows, or so few mistakes, that DeLong's variance is itself unsure.
bool is_too_thin_for_delong(double roc_auc, Counts rows);
/// DeLong's interval, widened for a row of the rarer class that is yet unseen, and may rank anywhere.
Interval wide_delong_interval(double value, double variance, Counts rows, double level);

/// How many standard errors an interval reaches each way.
double normal_reach(double level);
double student_reach(double freedom, double level);
Interval student_interval(double value, double error, double freedom, double level);

double gamma_quantile(double shape, double share);

/// With up to three hits or misses in over 50 trials, the limit towards none is Poisson's (Brown et al., 2001).
Interval wilson_interval(double hits, double trials, double level);

/// Of balanced accuracy, with a flat prior on the accuracy of each class (Brodersen et al., 2010). It holds the value.
Interval posterior_interval(Counts flagged, Counts total, double level);

/// Leaves out the replicates that are NaN.
Interval percentile_interval(std::vector<double> replicates, double level);

/// Replaces each p-value with Holm's adjustment of it.
void adjust_by_holm(std::span<double*> p_values);

}  // namespace scoresweep::detail
