// Vectors that serve as sets.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace scoresweep::detail {

template <class T>
void sort_distinct(std::vector<T>& values) {
  std::sort(values.begin(), values.end());
  values.erase(std::unique(values.begin(), values.end()), values.end());
}

/// Where `value` is, or would go.
template <class Sorted, class T>
std::int64_t position_in(const Sorted& values, const T& value) {
  return std::lower_bound(values.begin(), values.end(), value) - values.begin();
}

}  // namespace scoresweep::detail
