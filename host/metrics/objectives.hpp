// Choosing a threshold. An objective gives each step a value; the greatest wins, and among equals the highest
// threshold. Flagging nothing has value 0. That order is total, so ranges and threads can choose apart and combine in
// any order.
#pragma once

#include <compare>
#include <cstdint>

#include "metrics/exact.hpp"
#include "metrics/sweep.hpp"

namespace scoresweep::detail {

struct Objective {
  enum class Kind : std::uint8_t {
    // Found by `search`.
    fpr_at_most,       ///< the most positives within the target
    fpr_past,          ///< the first step past the target
    recall_at_least,   ///< the first step to reach the target
    flagged_at_most,   ///< the most rows within this share of all; needs a complete sweep
    flagged_at_least,  ///< the first step to flag this weight, or else the last row; needs a complete sweep
    // Found by `scan`.
    precision_at_least,
    f_score,  ///< F-beta, with beta squared folded into the positives' weight
    gain,     ///< the weighted true positives less the weighted false ones: the least cost
    youden,
    mcc,
    equal_error,  ///< the lesser of recall and specificity
  };

  Kind kind{};
  double target = 0;
  /// What a positive and a negative weigh. Whole numbers, where they can be, keep exact ties exact.
  double positive = 1;
  double negative = 1;

  auto operator<=>(const Objective&) const = default;
  SCORESWEEP_HOST_DEVICE bool is_search() const { return kind <= Kind::flagged_at_least; }
  SCORESWEEP_HOST_DEVICE double weigh(Counts counts) const { return positive * counts.pos + negative * counts.neg; }
};

struct BestPoint {
  double value = 0;
  WideKey key = kFlagNothing;
  Step step{};
};

SCORESWEEP_HOST_DEVICE inline BestPoint better(const BestPoint& a, const BestPoint& b) {
  return b.value > a.value || (b.value == a.value && b.key < a.key) ? b : a;
}

/// Rises with the metric that a scanned objective maximises. A step without a positive has none: it cannot beat the
/// last.
SCORESWEEP_HOST_DEVICE inline double objective_value(const Objective& objective, Step step, Counts total) {
  const auto [tp, fp] = step.at;
  double value = 0;
  if (objective.kind == Objective::Kind::precision_at_least) {
    value = objective.positive * tp / objective.weigh(step.at) >= objective.target ? tp : 0;
  } else if (objective.kind == Objective::Kind::f_score) {
    value = tp / objective.weigh({total.pos, fp});
  } else if (objective.kind == Objective::Kind::gain) {
    value = difference_of_products(objective.positive, tp, objective.negative, fp);
  } else if (objective.kind == Objective::Kind::equal_error) {
    const double caught = tp * total.neg;
    const double passed = (total.neg - fp) * total.pos;
    value = caught < passed ? caught : passed;
  } else {
    value = difference_of_products(tp, total.neg, fp, total.pos);
    if (objective.kind == Objective::Kind::mcc) {
      value = value > 0 ? value * value / (objective.weigh(step.at) * objective.weigh({total.pos - tp, total.neg - fp}))
                        : 0;
    }
  }
  return tp > step.above.pos ? value : 0;
}

/// The best of steps `first`, `first + stride`, … below `last`.
SCORESWEEP_HOST_DEVICE inline BestPoint scan(const Objective& objective, const Sweep& sweep, std::int64_t first,
                                             std::int64_t last, std::int64_t stride = 1) {
  double best = 0;
  std::int64_t chosen = -1;
  for (std::int64_t i = first; i < last; i += stride) {
    const double value = objective_value(objective, sweep.step(i), sweep.total);
    if (value > best) {
      best = value;
      chosen = i;
    }
  }
  return chosen < 0 ? BestPoint{} : BestPoint{best, sweep.key[chosen], sweep.step(chosen)};
}

/// Whether flagging this much meets or passes the target of an objective that a binary search can meet.
SCORESWEEP_HOST_DEVICE inline bool reaches(const Objective& objective, Counts at, Counts total) {
  switch (objective.kind) {
    case Objective::Kind::recall_at_least: return at.pos / total.pos >= objective.target;
    case Objective::Kind::flagged_at_most: return objective.weigh(at) / objective.weigh(total) > objective.target;
    case Objective::Kind::flagged_at_least:
      return objective.weigh(at) >= objective.target || (at.pos == total.pos && at.neg == total.neg);
    default: return at.neg / total.neg > objective.target;
  }
}

/// The best step for such an objective.
SCORESWEEP_HOST_DEVICE inline BestPoint search(const Objective& objective, const Sweep& sweep) {
  const std::int64_t reached =
      first_where(sweep.size, [&](std::int64_t i) { return reaches(objective, sweep.at(i), sweep.total); });
  if (objective.kind == Objective::Kind::flagged_at_most) {
    const double most = reached == 0 ? 0 : objective.weigh(sweep.at(reached - 1));
    if (most <= objective.weigh(sweep.start)) return {};
    const std::int64_t highest =
        first_where(reached, [&](std::int64_t i) { return objective.weigh(sweep.at(i)) == most; });
    return {most, sweep.key[highest], sweep.step(highest)};
  }
  if (objective.kind != Objective::Kind::fpr_at_most) {
    const bool nothing_will_do = objective.target == 0 && objective.kind != Objective::Kind::fpr_past;
    return reached == sweep.size || nothing_will_do ? BestPoint{}
                                                    : BestPoint{1, sweep.key[reached], sweep.step(reached)};
  }
  if (reached == 0 || sweep.tp[reached - 1] == sweep.start.pos) return {};
  const double most = sweep.tp[reached - 1];
  const std::int64_t highest = first_where(reached, [&](std::int64_t i) { return sweep.tp[i] == most; });
  return {most, sweep.key[highest], sweep.step(highest)};
}

}  // namespace scoresweep::detail
