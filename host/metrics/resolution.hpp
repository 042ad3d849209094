// What the test rows can resolve. In a scenario one test negative may stand for thousands, so a figure is unresolved if
// one more false alarm would move it by more than a tenth. Its range then follows from Wilson's limits of the FPR.
#pragma once

#include <cmath>

#include "metrics/host_device.hpp"

namespace scoresweep::detail {

/// A count of false alarms needs to be this large, and then the rates that follow from it are resolved too.
constexpr double kResolvingFalseAlarms = 10;

/// The three counts of false alarms that a figure is tried at.
enum class Shift : unsigned char { one_more, fewest, most };

/// A limit of Wilson's interval, as a count of hits. It lies `z` standard errors above them, or below if that is
/// negative.
SCORESWEEP_HOST_DEVICE inline double wilson_limit(double hits, double trials, double z) {
  return (hits + z * z / 2 + z * sqrt(hits * (trials - hits) / trials + z * z / 4)) * (trials / (trials + z * z));
}

/// `fp` false alarms among `negatives`, with one more or at a 95% limit. A negative row weighs `one`.
SCORESWEEP_HOST_DEVICE inline double shifted(double fp, Shift shift, double negatives, double one) {
  constexpr double kZ = 1.959963984540054;
  if (shift == Shift::one_more) return fp + one;
  return wilson_limit(fp, negatives, (shift == Shift::most ? kZ : -kZ) * sqrt(one));
}

inline bool is_resolved(double value, double with_one_more) {
  return !(std::abs(with_one_more - value) * kResolvingFalseAlarms > std::abs(value));
}

/// How many times the negatives it takes to resolve a precision. The false alarm's share of what is flagged falls in
/// proportion to them. For a mean of precisions it falls more slowly, so this is then too few.
inline double growth_to_resolve(double precision, double with_one_more) {
  return (kResolvingFalseAlarms - 1) * (precision / with_one_more - 1);
}

}  // namespace scoresweep::detail
