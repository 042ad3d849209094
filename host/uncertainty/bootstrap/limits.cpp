#include "uncertainty/bootstrap/limits.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <vector>

#include "support/text.hpp"

namespace scoresweep::detail {
namespace {

constexpr double kRounding = 1e-12;

struct Moments {
  double mean = 0;
  double deviation = 0;
};

/// Of the values that are finite.
Moments moments_of(std::span<const float> values) {
  double count = 0;
  double sum = 0;
  double squares = 0;
  for (const double value : values) {
    if (!std::isfinite(value)) continue;
    ++count;
    sum += value;
    squares += value * value;
  }
  return {sum / count, std::sqrt(std::max(squares - sum * sum / count, 0.0) / (count - 1))};
}

/// The Bayesian bootstrap of n units has (n - 1) / (n + 1) of their mean's variance.
double unbiased(double deviation, SampleSize size) {
  return deviation * std::sqrt((size.units + 1) / (size.units - 1));
}

/// From 0 where the unseen rows move an estimate by less than its standard error, to 1 where they move it by two. Only
/// one in `rows` of them counts.
double thinness_of(const Deviations& own, double rows = 1) {
  const Moments drawn = moments_of(own.drawn);
  const double moved = std::max(std::abs(moments_of(own.with_mistakes).mean - drawn.mean),
                                std::abs(moments_of(own.with_successes).mean - drawn.mean)) /
                       rows;
  return moved < 2 * drawn.deviation ? std::fdim(moved / drawn.deviation, 1) : 1;
}

/// Where no mistake was seen, Jeffreys' limit falls short, so Brown et al. (2001) put Clopper and Pearson's in its
/// place. Half an unseen row reaches that limit at this level.
double level_for_none_seen(double level) { return 1 - 2 * std::erfc(std::sqrt(-std::log((1 - level) / 2))); }

/// Of `value(i)` over the replicates.
template <class Value>
Interval percentiles_of(const Deviations& own, double level, Value value) {
  std::vector<double> values(own.drawn.size());
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = value(i);
  return percentile_interval(std::move(values), level);
}

/// Whether no replicate lies past a bound, as none of a share does past 0 or 1. `side` is -1 below it, and 1 above.
bool keeps_to(const Deviations& own, double bound, double side) {
  constexpr double kSlack = 1e-6;  // deviations are stored as floats
  const auto is_past = [&](double deviation) { return side * (own.centre + deviation - bound) > kSlack; };
  return !is_past(0) && std::ranges::none_of(own.drawn, is_past) && std::ranges::none_of(own.with_mistakes, is_past) &&
         std::ranges::none_of(own.with_successes, is_past);
}

void widen(Interval& interval, const Interval& other) {
  interval = {std::fmin(interval.low, other.low), std::fmax(interval.high, other.high), other.method,
              std::fmax(interval.p, other.p)};
}

}  // namespace

SampleSize SampleSize::of(std::string_view column, Counts buckets, bool grouped) {
  constexpr double kFewestRows = 8;
  const auto [fewer, more] = std::minmax(buckets.pos, buckets.neg);
  double own = fewer > 0 ? fewer : more;
  if (is_one_of(column, {"fpr", "specificity"})) own = buckets.neg;
  if (is_one_of(column, {"recall", "fnr"})) own = buckets.pos;
  const double units = grouped ? std::min(std::max(own, kFewestGroups), more) : std::max(own, kFewestRows);
  return {units, units - 1};
}

// With the unseen mistakes and successes together, a rate has Jeffreys' interval. Where they outweigh the rows that
// were seen, they would pull both limits one way, so there each limit takes the reading that puts it furthest out.
Interval bootstrap_interval(double value, const Deviations& own, double bias_ratio, double level) {
  const Moments drawn = moments_of(own.drawn);
  if (own.size.is_too_small() || std::isnan(drawn.deviation)) return kNoBootstrapLimits;
  const double widening = unbiased(student_reach(own.size.freedom, level) / normal_reach(level), own.size);
  Interval reach = percentiles_of(own, level, [&](std::size_t i) {
    return (widening - 2) * own.drawn[i] + own.with_mistakes[i] + own.with_successes[i];
  });
  if (const double thinness = std::isnan(reach.low) ? 1 : thinness_of(own); thinness > 0) {
    Interval outer = percentiles_of(own, level, [&](std::size_t i) { return widening * own.drawn[i]; });
    const double further = drawn.deviation <= kRounding ? level_for_none_seen(level) : level;
    widen(outer, percentiles_of(own, further, [&](std::size_t i) { return own.with_mistakes[i]; }));
    widen(outer, percentiles_of(own, further, [&](std::size_t i) { return own.with_successes[i]; }));
    reach = thinness == 1
                ? outer
                : Interval{std::lerp(reach.low, outer.low, thinness), std::lerp(reach.high, outer.high, thinness)};
  }
  if (reach.high - reach.low <= kRounding * std::abs(value)) return kNoBootstrapLimits;

  const double shown = bias_ratio > 0 ? drawn.mean : 0;
  double low = value + std::min(reach.low - shown - std::max(bias_ratio * shown, 0.0), 0.0);
  double high = value + std::max(reach.high - shown - std::min(bias_ratio * shown, 0.0), 0.0);
  if (low < 0 && keeps_to(own, 0, -1)) low = std::min(value, 0.0);
  if (high > 1 && keeps_to(own, 1, 1)) high = std::max(value, 1.0);
  return {low, high, kNoBootstrapLimits.method};
}

// The interval holds both the percentile interval and Student's. Percentiles alone would call a difference certain that
// rests on a row or two, since no replicate turns it round.
Interval bootstrap_difference(double delta, const Deviations& own, const Deviations& baseline, double level) {
  const SampleSize size = own.size.units < baseline.size.units ? own.size : baseline.size;
  std::vector<float> drawn(own.drawn.size());
  std::ranges::transform(own.drawn, baseline.drawn, drawn.begin(), std::minus());
  const double deviation = moments_of(drawn).deviation;
  if (size.is_too_small() || std::isnan(deviation)) return kNoBootstrapLimits;

  // An unseen row that one model gets right and the other wrong would double a sound interval of average precision. So
  // it counts only as far as either model's evidence is thin, or if no row was seen to part them. Where it is thin only
  // for want of groups, which Student's interval allows for, an unseen group counts by the root of its rows, as
  // the sum of so many independent ones would.
  const bool never_differ = deviation <= kRounding + 1e-6 * moments_of(own.drawn).deviation;
  const auto thinness = [&](double rows) { return std::max(thinness_of(own, rows), thinness_of(baseline, rows)); };
  const double share = never_differ ? 1 : std::max(thinness(size.group_rows), thinness(1) / std::sqrt(size.group_rows));
  const auto percentiles = [&](std::span<const float> model, std::span<const float> other) {
    return percentiles_of(own, level,
                          [&](std::size_t i) { return delta + drawn[i] + share * (model[i] - other[i] - drawn[i]); });
  };
  Interval interval = student_interval(delta, unbiased(deviation, size), size.freedom, level);
  widen(interval, percentiles(own.with_mistakes, baseline.with_successes));
  widen(interval, percentiles(own.with_successes, baseline.with_mistakes));
  return interval.high - interval.low <= kRounding * std::abs(own.centre) ? kNoBootstrapLimits : interval;
}

}  // namespace scoresweep::detail
