#include "metrics/statistics.hpp"

#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>
#include <boost/math/distributions/beta.hpp>
#include <boost/math/distributions/normal.hpp>
#include <boost/math/distributions/students_t.hpp>
#include <boost/math/quadrature/gauss.hpp>
#include <boost/math/special_functions/gamma.hpp>
#include <boost/math/tools/toms748_solve.hpp>

#include "metrics/resolution.hpp"

namespace scoresweep::detail {
namespace {

namespace math = boost::math;

using InDoubles = math::policies::policy<math::policies::promote_double<false>>;
using Beta = math::beta_distribution<double, InDoubles>;
using Normal = math::normal_distribution<double, InDoubles>;
using Student = math::students_t_distribution<double, InDoubles>;

double tail_of(double level) { return (1 - level) / 2; }

/// The mean of two independent accuracies.
class MeanOfBetas {
 public:
  MeanOfBetas(Beta a, Beta b)
      : narrow_(variance(a) < variance(b) ? a : b),
        wide_(variance(a) < variance(b) ? b : a),
        centre_((mean(a) + mean(b)) / 2),
        spread_(std::sqrt(variance(a) + variance(b)) / 2) {}

  [[nodiscard]] double quantile(double share) const {
    constexpr double kAsGoodAsNormal = 1e7;
    constexpr int kBits = 36;
    constexpr double kUsualMiss = 0.25;  // of the guess, in standard deviations
    const double guess = centre_ + spread_ * math::quantile(Normal(), share);
    if (std::min({narrow_.alpha(), narrow_.beta(), wide_.alpha(), wide_.beta()}) > kAsGoodAsNormal) return guess;
    const auto excess = [&](double value) { return share_below(value) - share; };
    for (const double reach : {kUsualMiss, kReach}) {
      const double low = std::clamp(guess - reach * spread_, 0.0, 1.0);
      const double high = std::clamp(guess + reach * spread_, 0.0, 1.0);
      const auto [at_low, at_high] = std::pair(excess(low), excess(high));
      if (at_low >= 0 || at_high <= 0) continue;
      std::uintmax_t steps = 100;
      const auto found = math::tools::toms748_solve(excess, low, high, at_low, at_high,
                                                    math::tools::eps_tolerance<double>(kBits), steps);
      return (found.first + found.second) / 2;
    }
    return std::clamp(guess, 0.0, 1.0);  // the share is within rounding of 0 or 1
  }

 private:
  static constexpr double kReach = 24;  // in standard deviations, past which even an exponential tail is negligible

  /// Integrates over the narrow one, and only where the wide one's distribution function has no kink.
  [[nodiscard]] double share_below(double value) const {
    const double middle = mean(narrow_);
    const double reach = kReach * standard_deviation(narrow_);
    const double first = std::max({middle - reach, 2 * value - 1, 0.0});
    const double last = std::min({middle + reach, 2 * value, 1.0});
    const auto part = [&](double from, double to) {
      const auto density = [&](double x) { return pdf(narrow_, x) * cdf(wide_, std::clamp(2 * value - x, 0.0, 1.0)); };
      return from < to ? math::quadrature::gauss<double, 30>::integrate(density, from, to) : 0;
    };
    return cdf(narrow_, first) + part(first, std::min(middle, last)) + part(std::max(middle, first), last);
  }

  Beta narrow_;
  Beta wide_;
  double centre_;
  double spread_;
};

/// Of n values, the share q lies at number q·(n + 1).
double percentile(const std::vector<double>& sorted, double share) {
  const double place = std::clamp(share * (sorted.size() + 1.0) - 1, 0.0, sorted.size() - 1.0);
  const double below = sorted[static_cast<std::size_t>(place)];
  const double above = sorted[static_cast<std::size_t>(std::ceil(place))];
  return above == below ? above : std::lerp(below, above, place - std::floor(place));
}

}  // namespace

double delong_variance(double mean, Counts mean_squares, Counts rows) {
  if (rows.pos < 2 || rows.neg < 2) return NAN;
  const auto spread = [&](double mean_square) { return std::max(mean_square - mean * mean, 0.0); };
  return spread(mean_squares.pos) / (rows.pos - 1) + spread(mean_squares.neg) / (rows.neg - 1);
}

Interval delong_interval(double value, double variance, double level) {
  if (std::isnan(value + variance)) return {.method = "delong"};
  const double error = std::sqrt(variance);
  const double p = value == 0 ? 1 : 2 * cdf(Normal(), -std::abs(value) / error);
  return {value - normal_reach(level) * error, value + normal_reach(level) * error, "delong", p};
}

bool is_too_thin_for_delong(double roc_auc, Counts rows) {
  constexpr double kEnoughMistakes = 5;
  return std::min(rows.pos, rows.neg) * std::min(roc_auc, 1 - roc_auc) <= kEnoughMistakes;
}

Interval wide_delong_interval(double value, double variance, Counts rows, double level) {
  const double unseen = 1 / std::min(rows.pos, rows.neg);
  Interval interval = delong_interval(value, variance + unseen * unseen, level);
  interval.p = delong_interval(std::fdim(std::abs(value), unseen / 2), variance + unseen * unseen, level).p;
  interval.low = std::clamp(interval.low - unseen / 2, -1.0, 1.0);
  interval.high = std::clamp(interval.high + unseen / 2, -1.0, 1.0);
  return interval;
}

double normal_reach(double level) { return quantile(complement(Normal(), tail_of(level))); }
double student_reach(double freedom, double level) { return quantile(complement(Student(freedom), tail_of(level))); }

Interval student_interval(double value, double error, double freedom, double level) {
  const double reach = student_reach(freedom, level) * error;
  const double p = value == 0 ? 1 : error == 0 ? 0 : 2 * cdf(Student(freedom), -std::abs(value) / error);
  return {value - reach, value + reach, "student", p};
}

double gamma_quantile(double shape, double share) { return math::gamma_p_inv(shape, share, InDoubles()); }

Interval wilson_interval(double hits, double trials, double level) {
  if (trials == 0) return {.method = "wilson"};
  const double low = wilson_limit(hits, trials, -normal_reach(level)) / trials;
  const double high = wilson_limit(hits, trials, normal_reach(level)) / trials;
  const auto is_rare = [&](double events) { return events == 0 || (events <= 3 && trials > 50); };
  const auto least = [&](double events) { return events == 0 ? 0 : gamma_quantile(events, 1 - level) / trials; };
  const double misses = trials - hits;
  return {is_rare(hits) ? std::clamp(low, 0.0, least(hits)) : low,
          is_rare(misses) ? std::clamp(high, 1 - least(misses), 1.0) : high, "wilson"};
}

Interval posterior_interval(Counts flagged, Counts total, double level) {
  if (total.pos == 0 || total.neg == 0) return {.method = "posterior"};
  const MeanOfBetas posterior({flagged.pos + 1, total.pos - flagged.pos + 1},
                              {total.neg - flagged.neg + 1, flagged.neg + 1});
  const double value = (flagged.pos / total.pos + (total.neg - flagged.neg) / total.neg) / 2;
  return {std::min(posterior.quantile(tail_of(level)), value), std::max(posterior.quantile(1 - tail_of(level)), value),
          "posterior"};
}

Interval percentile_interval(std::vector<double> replicates, double level) {
  std::erase_if(replicates, [](double value) { return std::isnan(value); });
  if (replicates.size() < 2) return {.method = "bootstrap"};
  hwy::VQSort(replicates.data(), replicates.size(), hwy::SortAscending());
  const auto zeros = std::ranges::equal_range(replicates, 0.0);
  const auto fewer = std::min(zeros.end() - replicates.begin(), replicates.end() - zeros.begin());
  return {percentile(replicates, tail_of(level)), percentile(replicates, 1 - tail_of(level)), "bootstrap",
          std::min(2 * (fewer + 1.0) / (replicates.size() + 1.0), 1.0)};
}

void adjust_by_holm(std::span<double*> p_values) {
  std::ranges::sort(p_values, {}, [](const double* p) { return *p; });
  double adjusted = 0;
  for (std::size_t i = 0; i < p_values.size(); ++i) {
    adjusted = std::clamp(*p_values[i] * static_cast<double>(p_values.size() - i), adjusted, 1.0);
    *p_values[i] = adjusted;
  }
}

}  // namespace scoresweep::detail
