// Adds the tables of intervals, comparisons and gates to a finished report.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "engine/engine.hpp"
#include "uncertainty/estimator.hpp"

namespace scoresweep::detail {

/// The position of the baseline, if one is asked for. Throws InputError if it is not among the models, or is alone.
std::optional<std::size_t> find_baseline(const Uncertainty& asked, std::span<const std::string_view> models);

/// Adds the tables `intervals`, `comparisons` and `gates`, as far as they are asked for, and their notes. A gate on
/// slices fails in `lost_slices`, and skips those of which `rows` has recorded that they have no label.
void add_intervals(Report& report, const Uncertainty& asked, IntervalSource& source, Engine& engine, const RowSet& rows,
                   std::vector<Slice> lost_slices);

}  // namespace scoresweep::detail
