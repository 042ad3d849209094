// The sections on gates, comparisons and intervals, for every command. Each adds nothing if it was not asked for.
#pragma once

#include <scoresweep/uncertainty.hpp>

#include "report/composing.hpp"

namespace scoresweep::detail {

void add_gates(Document& document, const Report& report, const Uncertainty& asked, Length length);
void add_comparisons(Document& document, const Report& report, const Uncertainty& asked, Length length);
void add_intervals(Document& document, const Report& report, const Uncertainty& asked, Length length);

/// The rows of `intervals` or `comparisons` that sum the models up: overall, as observed, and of the usual metrics.
std::vector<std::int64_t> headline_rows(const Table& table);

/// Adds a column for each of the model, the slice and the scenario that tells some of these rows of `table` apart.
void add_keys(ListingOf<std::int64_t>& listing, const Table& table, const std::vector<std::int64_t>& rows);

}  // namespace scoresweep::detail
