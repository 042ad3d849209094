// The shared formulas in loops that vectorise. Steps that need a branch go to the general forms.
#include "cpu/reduce.hpp"

#include <algorithm>

#include "metrics/hull.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/reduce.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace scoresweep::detail::cpu::HWY_NAMESPACE {

constexpr std::int64_t kBlockSteps = 256;

HWY_INLINE Step step_of(const Sweep& sweep, std::int64_t i) {
  return {{sweep.tp[i - 1], sweep.fp_above[i]}, sweep.at(i)};
}

template <class Term>
HWY_INLINE Mean sum_terms(const Sweep sweep, std::int64_t first, std::int64_t last, Term term) {
  double sum = 0;
  double weight = 0;
#pragma omp simd reduction(+ : sum, weight)
  for (std::int64_t i = first; i < last; ++i) {
    sum += term(step_of(sweep, i)).sum;
    weight += term(step_of(sweep, i)).weight;
  }
  return {sum, weight};
}

HWY_INLINE Mean sum_block(const Area& area, const Sweep& sweep, std::int64_t first, std::int64_t last) {
  const double negative_weight = area.negative_weight;
  const Step block{sweep.step(first).above, sweep.at(last - 1)};
  if (area.kind == Area::Kind::roc) {
    const double limit = area.max_fpr * sweep.total.fp;
    if (block.above.fp >= limit) return roc_term(block, limit);
    if (block.at.fp <= limit)
      return sum_terms(sweep, first, last, [=](Step step) HWY_ATTR { return pairs_won(step, limit); });
  } else if (const Counts total = sweep.total; area.kind == Area::Kind::positives_squared_loss) {
    return sum_terms(sweep, first, last, [=](Step step) HWY_ATTR { return positives_squared_loss(step, total); });
  } else if (area.kind == Area::Kind::negatives_squared_loss) {
    return sum_terms(sweep, first, last, [=](Step step) HWY_ATTR { return negatives_squared_loss(step, total); });
  } else if (const double min_tp = area.min_recall * sweep.total.tp; block.at.tp <= min_tp) {
    return {};
  } else if (block.above.tp >= min_tp && area.kind == Area::Kind::pr_step) {
    return sum_terms(sweep, first, last, [=](Step step) HWY_ATTR {
      return mean_over(step, precision_of(weighted(step, negative_weight).at));
    });
  } else if (block.above.tp >= min_tp && area.kind == Area::Kind::pr_interpolated &&
             is_short(weighted(block, negative_weight))) {
    return sum_terms(sweep, first, last, [=](Step step) HWY_ATTR {
      return mean_over(step, precision_along_short(weighted(step, negative_weight)));
    });
  }
  return sum_area(area, sweep, first, last);
}

template <Goal::Kind kKind>
HWY_INLINE Choice scan_as(Goal goal, const Sweep sweep) {
  goal.kind = kKind;
  double best = 0;
  std::int64_t best_block = 0;
  for (std::int64_t first = 0; first < sweep.size; first += kBlockSteps) {
    const std::int64_t last = std::min(first + kBlockSteps, sweep.size);
    double most = 0;
#pragma omp simd reduction(max : most)
    for (std::int64_t i = first; i < last; ++i) {
      const double merit = merit_of(goal, step_of(sweep, i), sweep.total);
      most = merit > most ? merit : most;
    }
    if (most > best) std::tie(best, best_block) = std::pair(most, first);
  }
  return scan(goal, sweep, best_block, std::min(best_block + kBlockSteps, sweep.size));
}

Choice choose(const Goal& goal, const Sweep& sweep) {
  using enum Goal::Kind;
  switch (goal.kind) {
    case precision_at_least: return scan_as<precision_at_least>(goal, sweep);
    case f_score: return scan_as<f_score>(goal, sweep);
    case gain: return scan_as<gain>(goal, sweep);
    case youden: return scan_as<youden>(goal, sweep);
    case mcc: return scan_as<mcc>(goal, sweep);
    default: return search(goal, sweep);
  }
}

void reduce(const Sweep& sweep, const Questions& questions, Answers& answers, std::int64_t index) {
  for (std::size_t i = 0; i < questions.areas.size(); ++i) {
    Mean sum;
    for (std::int64_t first = 0; first < sweep.size; first += kBlockSteps) {
      sum = sum + sum_block(questions.areas[i], sweep, first, std::min(first + kBlockSteps, sweep.size));
    }
    answers.areas[index * questions.areas.size() + i] = sum;
  }
  for (std::size_t i = 0; i < questions.goals.size(); ++i) {
    answers.choices[index * questions.goals.size() + i] = choose(questions.goals[i], sweep);
  }
  if (questions.hull) {
    std::vector<Counts> hull(sweep.size);
    std::int64_t size = 0;
    for (std::int64_t i = 0; i < sweep.size; ++i) size = extend_hull(hull.data(), size, sweep.at(i));
    answers.hulls[index].assign(hull.begin(), hull.begin() + size);
  }
}

}  // namespace scoresweep::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace scoresweep::detail::cpu {

HWY_EXPORT(reduce);

void reduce(const Sweep& sweep, const Questions& questions, Answers& answers, std::int64_t index) {
  HWY_DYNAMIC_DISPATCH(reduce)(sweep, questions, answers, index);
}

}  // namespace scoresweep::detail::cpu
#endif
