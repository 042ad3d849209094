#pragma once

#include <algorithm>
#include <cmath>

#include "metrics/exact.hpp"
#include "metrics/scale.hpp"

namespace scoresweep::detail {

/// The rates of one threshold. An undefined rate is NaN.
class Confusion {
 public:
  Confusion(Counts flagged, Counts total, const Scale& scale)
      : flagged_(flagged), passed_{total.tp - flagged.tp, total.fp - flagged.fp}, total_(total), scale_(scale) {}

  [[nodiscard]] double tp() const { return scale_.reported(flagged_).tp; }
  [[nodiscard]] double fp() const { return scale_.reported(flagged_).fp; }
  [[nodiscard]] double fn() const { return scale_.reported(passed_).tp; }
  [[nodiscard]] double tn() const { return scale_.reported(passed_).fp; }

  // Rates within one class do not depend on the scale, so they leave it out and gain no rounding from it.
  [[nodiscard]] double recall() const { return flagged_.tp / total_.tp; }
  [[nodiscard]] double fpr() const { return flagged_.fp / total_.fp; }
  [[nodiscard]] double specificity() const { return passed_.fp / total_.fp; }
  [[nodiscard]] double balanced_accuracy() const { return (recall() + specificity()) / 2; }

  [[nodiscard]] double precision() const { return scale_.relative(flagged_).tp / weight(flagged_); }
  [[nodiscard]] double npv() const { return scale_.relative(passed_).fp / weight(passed_); }
  [[nodiscard]] double accuracy() const { return weight({flagged_.tp, passed_.fp}) / weight(total_); }
  [[nodiscard]] double f1() const { return fbeta(1); }
  [[nodiscard]] double fbeta(double beta) const {
    const double hits = (1 + beta * beta) * scale_.relative(flagged_).tp;
    return hits / (hits + weight({beta * beta * passed_.tp, flagged_.fp}));
  }

  /// 0 where a margin is empty.
  [[nodiscard]] double mcc() const {
    const Counts flagged = scale_.relative(flagged_);
    const Counts passed = scale_.relative(passed_);
    const Counts total = scale_.relative(total_);
    // Paired so that a perfect matrix takes the roots of two squares, and gives exactly 1.
    const double margins = std::sqrt(weight(flagged_) * total.tp) * std::sqrt(weight(passed_) * total.fp);
    if (margins == 0) return 0;
    return std::clamp(difference_of_products(flagged.tp, passed.fp, flagged.fp, passed.tp) / margins, -1.0, 1.0);
  }

  [[nodiscard]] bool flags_nothing() const { return weight(flagged_) == 0; }
  [[nodiscard]] bool flags_everything() const { return weight(passed_) == 0; }

 private:
  [[nodiscard]] double weight(Counts counts) const { return scale_.relative(counts).tp + scale_.relative(counts).fp; }

  Counts flagged_;
  Counts passed_;  // its `tp` are the missed positives, and its `fp` the true negatives
  Counts total_;
  Scale scale_;
};

}  // namespace scoresweep::detail
