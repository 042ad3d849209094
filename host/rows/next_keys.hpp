// Finds the scores that come next after some thresholds, by one pass over a column.
#pragma once

#include <limits>
#include <span>
#include <vector>

#include "metrics/score_order.hpp"
#include "rows/extents.hpp"

namespace scoresweep::detail {

/// Comes after every key.
constexpr WideKey kNoNextKey = std::numeric_limits<WideKey>::max();

/// For each of `keys`, the least greater key among the scores in `column`. Each of `runs` should fit a core's cache.
std::vector<WideKey> next_keys(std::span<const Extents> runs, std::size_t column, ScoreOrder order,
                               std::span<const WideKey> keys, Workers& workers);

}  // namespace scoresweep::detail
