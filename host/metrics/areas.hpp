// Every area is the mean of a height over the positives, so it is a sum of one term for each step of a sweep.
#pragma once

#include <cmath>
#include <compare>
#include <cstdint>

#include "metrics/resolution.hpp"
#include "metrics/sweep.hpp"

namespace scoresweep::detail {

struct Area {
  enum class Kind : std::uint8_t {
    roc,
    pr_step,
    pr_interpolated,
    pr_trapezoid,
    // The mean square of the share of pairs that the positive loses, taken for each row of one class.
    positives_squared_loss,
    negatives_squared_loss,
    // `pr_step` with the false alarms of every threshold shifted, in the order of `Shift`.
    pr_step_one_more,
    pr_step_fewest,
    pr_step_most,
  };

  Kind kind = Kind::roc;
  double max_fpr = 1;          ///< ROC areas end here
  double min_recall = 0;       ///< PR areas begin here
  double negative_weight = 1;  ///< in PR areas, against a positive's weight of 1
  double one_negative = 0;     ///< in shifted areas: what a negative row weighs, in the units of the sweep

  auto operator<=>(const Area&) const = default;

  /// This PR area, shifted, where a negative row weighs `one`.
  [[nodiscard]] Area with(Shift shift, double one) const {
    const int number = static_cast<int>(Kind::pr_step_one_more) + static_cast<int>(shift);
    return {static_cast<Kind>(number), max_fpr, min_recall, negative_weight, one};
  }
  SCORESWEEP_HOST_DEVICE bool is_shifted() const { return kind >= Kind::pr_step_one_more; }
  SCORESWEEP_HOST_DEVICE Shift shift() const {
    return static_cast<Shift>(static_cast<int>(kind) - static_cast<int>(Kind::pr_step_one_more));
  }
};

/// The area over its width. Dividing by the summed weight, not the known total, makes a perfect ranking exactly 1.
struct Mean {
  double sum = 0;
  double weight = 0;

  SCORESWEEP_HOST_DEVICE friend Mean operator+(Mean a, Mean b) { return {a.sum + b.sum, a.weight + b.weight}; }
};

/// The positive-negative pairs that a step's positives win among the `limit` highest negatives. Ties count half.
/// No part of the step may lie past the limit.
SCORESWEEP_HOST_DEVICE inline Mean pairs_won(Step step, double limit) {
  const double positives = step.at.pos - step.above.pos;
  return {positives * (limit - (step.above.neg + step.at.neg) / 2), positives * limit};
}

/// The PR terms take steps whose negatives are already weighted.
SCORESWEEP_HOST_DEVICE inline Step weighted(Step step, double negative_weight) {
  return {{step.above.pos, step.above.neg * negative_weight}, {step.at.pos, step.at.neg * negative_weight}};
}

/// 0 where nothing is flagged.
SCORESWEEP_HOST_DEVICE inline double precision_of(Counts counts) {
  constexpr double kTiny = 0x1p-1022;  // too small to change any sum but zero
  return counts.pos / (counts.pos + counts.neg + kTiny);
}

SCORESWEEP_HOST_DEVICE inline Mean mean_over(Step step, double height) {
  const double positives = step.at.pos - step.above.pos;
  return {positives * height, positives};
}

/// Whether a step adds so little to what is flagged that `precision_along_short` is accurate to the last bit.
SCORESWEEP_HOST_DEVICE inline bool is_short(Step step) {
  return 32 * (step.at.pos + step.at.neg) < 33 * (step.above.pos + step.above.neg);
}

/// `precision_along` by the series of its logarithm, which needs one division.
SCORESWEEP_HOST_DEVICE inline double precision_along_short(Step step) {
  const double before = step.above.pos + step.above.neg;
  const double after = step.at.pos + step.at.neg;
  const double inverse = 1 / (before + after);
  const double middle = (step.above.pos + step.at.pos) / (before + after);
  const double z = (after - before) * inverse;
  const double series = 1.0 / 3 + z * z * (1.0 / 5 + z * z * (1.0 / 7 + z * z * (1.0 / 9)));
  return middle + (middle * z - (step.at.pos - step.above.pos) * inverse) * z * series;
}

/// The mean precision along the step's straight ROC segment.
SCORESWEEP_HOST_DEVICE inline double precision_along(Step step) {
  if (is_short(step)) return precision_along_short(step);
  const double before = step.above.pos + step.above.neg;
  if (before == 0) return precision_of(step.at);
  const Counts added{step.at.pos - step.above.pos, step.at.neg - step.above.neg};
  const double growth = (added.pos + added.neg) / before;
  return precision_of(added) + (precision_of(step.above) - precision_of(added)) * (log1p(growth) / growth);
}

/// The point that lies `share` of the way through a step.
SCORESWEEP_HOST_DEVICE inline Counts part_way(Step step, double share) {
  return {step.above.pos + share * (step.at.pos - step.above.pos),
          step.above.neg + share * (step.at.neg - step.above.neg)};
}

SCORESWEEP_HOST_DEVICE inline Mean roc_term(Step step, double limit) {
  if (step.at.neg <= limit) return pairs_won(step, limit);
  const double all_pairs = (step.at.pos - step.above.pos) * limit;
  if (step.above.neg >= limit) return {0, all_pairs};
  const double inside = (limit - step.above.neg) / (step.at.neg - step.above.neg);
  return {pairs_won({step.above, {part_way(step, inside).pos, limit}}, limit).sum, all_pairs};
}

SCORESWEEP_HOST_DEVICE inline Mean pr_term(Area::Kind kind, Step step, double min_tp) {
  if (step.at.pos <= min_tp || step.at.pos == step.above.pos) return {};
  const double outside = min_tp > step.above.pos ? (min_tp - step.above.pos) / (step.at.pos - step.above.pos) : 0;
  const Step inside{part_way(step, outside), step.at};
  if (kind == Area::Kind::pr_interpolated) return mean_over(inside, precision_along(inside));
  const double last = precision_of(step.at);
  if (kind == Area::Kind::pr_step) return mean_over(inside, last);
  const double first = step.above.pos + step.above.neg == 0 ? last : precision_of(step.above);
  return mean_over(inside, (first + outside * (last - first) + last) / 2);
}

SCORESWEEP_HOST_DEVICE inline Mean positives_squared_loss(Step step, Counts total) {
  const double positives = step.at.pos - step.above.pos;
  const double lost = (step.above.neg + step.at.neg) / 2;
  return {positives * lost * lost, positives * total.neg * total.neg};
}

/// A negative's square counts the pairs of positives that it beats. Each such pair is summed at its higher positive.
SCORESWEEP_HOST_DEVICE inline Mean negatives_squared_loss(Step step, Counts total) {
  const double positives = step.at.pos - step.above.pos;
  const double below = total.pos - step.at.pos;
  const double lost = below * (step.above.neg + step.at.neg) + positives * (3 * step.above.neg + step.at.neg) / 4;
  return {positives * lost, positives * (2 * below + positives) * total.neg};
}

SCORESWEEP_HOST_DEVICE inline Mean area_term(const Area& area, Step step, Counts total) {
  if (area.kind == Area::Kind::roc) return roc_term(step, area.max_fpr * total.neg);
  if (area.kind == Area::Kind::positives_squared_loss) return positives_squared_loss(step, total);
  if (area.kind == Area::Kind::negatives_squared_loss) return negatives_squared_loss(step, total);
  if (area.is_shifted() && total.neg > 0)
    step.at.neg = shifted(step.at.neg, area.shift(), total.neg, area.one_negative);
  return pr_term(area.is_shifted() ? Area::Kind::pr_step : area.kind, weighted(step, area.negative_weight),
                 area.min_recall * total.pos);
}

/// Adds the terms of steps `first`, `first + stride`, … below `last`.
SCORESWEEP_HOST_DEVICE inline Mean sum_area(const Area& area, const Sweep& sweep, std::int64_t first, std::int64_t last,
                                            std::int64_t stride = 1) {
  Mean sum;
  for (std::int64_t i = first; i < last; i += stride) sum = sum + area_term(area, sweep.step(i), sweep.total);
  return sum;
}

}  // namespace scoresweep::detail
