#pragma once

#include <cstdint>

#include "metrics/exact.hpp"
#include "metrics/sweep.hpp"

namespace scoresweep::detail {

/// Appends the next ROC point to the `size` vertices of an upper convex hull, dropping those that it covers, and
/// returns the new size. The hull of hulls laid end to end is the hull of all their points.
SCORESWEEP_HOST_DEVICE inline std::int64_t extend_hull(Counts* hull, std::int64_t size, Counts next) {
  for (; size >= 2; --size) {
    const Counts from = hull[size - 2];
    const Counts via = hull[size - 1];
    if (difference_of_products(via.tp - from.tp, next.fp - from.fp, next.tp - from.tp, via.fp - from.fp) > 0) break;
  }
  hull[size] = next;
  return size + 1;
}

}  // namespace scoresweep::detail
