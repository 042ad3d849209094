// The part of a census that weights and segments add.
#pragma once

#include <cstdint>

#include "rows.hpp"

namespace scoresweep::detail::gpu {

/// From each class's largest weight under any truth. Synchronises.
Units find_units(Context& context, const Rows& rows, std::int64_t truths);

/// Writes `totals`, and returns the rows in each segment. A weight or an id out of range is `invalid`.
const std::int64_t* add_up_totals(Context& context, const Rows& rows, std::int64_t truths, Masses* totals);

/// The scratch memory that these need.
std::int64_t totals_bytes(std::int64_t truths, std::int64_t segments);

}  // namespace scoresweep::detail::gpu
