// The shared formulas in loops that vectorise. Steps that need a branch go to the general forms.
#include "backend/host/reduce.hpp"

#include <algorithm>

#include "metrics/hull.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/host/reduce.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace scoresweep::detail::cpu::HWY_NAMESPACE {

constexpr std::int64_t kBlockSteps = 256;

HWY_INLINE Step step_of(const Sweep& sweep, std::int64_t i) {
  return {{sweep.tp[i - 1], sweep.fp_above[i]}, sweep.at(i)};
}

/// The lanes are as many on every processor, so that each adds in the same order.
template <class Term>
HWY_INLINE Mean sum_terms(const Sweep sweep, std::int64_t first, std::int64_t last, Term term) {
  constexpr int kLanes = 8;
  double sums[kLanes] = {};
  double weights[kLanes] = {};
  for (; first + kLanes <= last; first += kLanes) {
#pragma omp simd
    for (int lane = 0; lane < kLanes; ++lane) {
      sums[lane] += term(step_of(sweep, first + lane)).sum;
      weights[lane] += term(step_of(sweep, first + lane)).weight;
    }
  }
  Mean total;
  for (int lane = 0; lane < kLanes; ++lane) total = total + Mean{sums[lane], weights[lane]};
  for (; first < last; ++first) total = total + term(step_of(sweep, first));
  return total;
}

/// `precision_along` for a step of any length, without a branch and with a logarithm that vectorises.
HWY_INLINE double precision_along_any(Step step) {
  const Counts added{step.at.pos - step.above.pos, step.at.neg - step.above.neg};
  const double before = step.above.pos + step.above.neg;
  const double more = added.pos + added.neg;
  const double kept = neg_log(before / (before + more), more / (before + more)) * before / more;
  const double along = precision_of(added) + (precision_of(step.above) - precision_of(added)) * kept;
  return added.pos == 0 ? 0 : is_short(step) ? precision_along_short(step) : along;
}

HWY_INLINE Mean sum_block(const Area& area, const Sweep& sweep, std::int64_t first, std::int64_t last) {
  const double negative_weight = area.negative_weight;
  const Step block{sweep.step(first).above, sweep.at(last - 1)};
  if (area.kind == Area::Kind::roc) {
    const double limit = area.max_fpr * sweep.total.neg;
    if (block.above.neg >= limit) return roc_term(block, limit);
    if (block.at.neg <= limit)
      return sum_terms(sweep, first, last, [=](Step step) HWY_ATTR { return pairs_won(step, limit); });
  } else if (const Counts total = sweep.total; area.kind == Area::Kind::positives_squared_loss) {
    return sum_terms(sweep, first, last, [=](Step step) HWY_ATTR { return positives_squared_loss(step, total); });
  } else if (area.kind == Area::Kind::negatives_squared_loss) {
    return sum_terms(sweep, first, last, [=](Step step) HWY_ATTR { return negatives_squared_loss(step, total); });
  } else if (const double min_tp = area.min_recall * sweep.total.pos; block.at.pos <= min_tp) {
    return {};
  } else if (block.above.pos >= min_tp && area.kind == Area::Kind::pr_step) {
    return sum_terms(sweep, first, last, [=](Step step) HWY_ATTR {
      return mean_over(step, precision_of(weighted(step, negative_weight).at));
    });
  } else if (block.above.pos >= min_tp && area.is_shifted() && total.neg > 0) {
    const auto sum_at = [&](Shift shift) HWY_ATTR __attribute__((always_inline)) {
      return sum_terms(sweep, first, last, [=, one = area.one_negative](Step step) HWY_ATTR {
        return mean_over(step,
                         precision_of({step.at.pos, shifted(step.at.neg, shift, total.neg, one) * negative_weight}));
      });
    };
    if (area.shift() == Shift::one_more) return sum_at(Shift::one_more);
    return area.shift() == Shift::most ? sum_at(Shift::most) : sum_at(Shift::fewest);
  } else if (block.above.pos >= min_tp && area.kind == Area::Kind::pr_interpolated &&
             is_short(weighted(block, negative_weight))) {
    return sum_terms(sweep, first, last, [=](Step step) HWY_ATTR {
      return mean_over(step, precision_along_short(weighted(step, negative_weight)));
    });
  } else if (block.above.pos >= min_tp && area.kind == Area::Kind::pr_interpolated) {
    return sum_terms(sweep, first, last, [=](Step step) HWY_ATTR {
      return mean_over(step, precision_along_any(weighted(step, negative_weight)));
    });
  }
  return sum_area(area, sweep, first, last);
}

template <Objective::Kind kKind>
HWY_INLINE BestPoint scan_as(Objective objective, const Sweep sweep) {
  objective.kind = kKind;
  double best = 0;
  std::int64_t best_block = 0;
  for (std::int64_t first = 0; first < sweep.size; first += kBlockSteps) {
    const std::int64_t last = std::min(first + kBlockSteps, sweep.size);
    double most = 0;
#pragma omp simd reduction(max : most)
    for (std::int64_t i = first; i < last; ++i) {
      const double value = objective_value(objective, step_of(sweep, i), sweep.total);
      most = value > most ? value : most;
    }
    if (most > best) std::tie(best, best_block) = std::pair(most, first);
  }
  return scan(objective, sweep, best_block, std::min(best_block + kBlockSteps, sweep.size));
}

BestPoint choose(const Objective& objective, const Sweep& sweep) {
  using enum Objective::Kind;
  switch (objective.kind) {
    case precision_at_least: return scan_as<precision_at_least>(objective, sweep);
    case f_score: return scan_as<f_score>(objective, sweep);
    case gain: return scan_as<gain>(objective, sweep);
    case youden: return scan_as<youden>(objective, sweep);
    case mcc: return scan_as<mcc>(objective, sweep);
    case equal_error: return scan_as<equal_error>(objective, sweep);
    default: return search(objective, sweep);
  }
}

void reduce(const Sweep& sweep, const SweepQuery& query, SweepResult& result, std::int64_t index) {
  for (std::size_t i = 0; i < query.areas.size(); ++i) {
    Mean sum;
    for (std::int64_t first = 0; first < sweep.size; first += kBlockSteps) {
      sum = sum + sum_block(query.areas[i], sweep, first, std::min(first + kBlockSteps, sweep.size));
    }
    result.areas[index * query.areas.size() + i] = sum;
  }
  for (std::size_t i = 0; i < query.objectives.size(); ++i) {
    result.best_points[index * query.objectives.size() + i] = choose(query.objectives[i], sweep);
  }
  if (query.hull) {
    std::vector<Counts> hull(sweep.size);
    std::int64_t size = 0;
    for (std::int64_t i = 0; i < sweep.size; ++i) size = extend_hull(hull.data(), size, sweep.at(i));
    result.hulls[index].assign(hull.begin(), hull.begin() + size);
  }
}

}  // namespace scoresweep::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace scoresweep::detail::cpu {

HWY_EXPORT(reduce);

void reduce(const Sweep& sweep, const SweepQuery& query, SweepResult& result, std::int64_t index) {
  HWY_DYNAMIC_DISPATCH(reduce)(sweep, query, result, index);
}

}  // namespace scoresweep::detail::cpu
#endif
