// The intervals of binary classifiers: closed forms where there are any, and else the bootstrap.
#pragma once

#include <memory>
#include <optional>
#include <span>

#include "engine/engine.hpp"
#include "engine/results.hpp"
#include "uncertainty/bootstrap/score_cells.hpp"
#include "uncertainty/estimator.hpp"

namespace scoresweep::detail {

/// `rows` has one entry with all models, or one for each, which cannot be paired. Remote rows come with `count`.
std::unique_ptr<IntervalSource> binary_intervals(Engine& engine, Device device, const Results& results,
                                                 std::span<const RowSet> rows, CountScores count);

// The rest serves each class against the rest too. The closed forms count independent rows.

/// `squares` are the two squared-loss areas.
Interval roc_auc_interval(double value, Counts squares, Counts rows, double level);
struct Disagreement {
  Counts squares;            ///< the mean squared differences of placement between two models
  bool same_scores = false;  ///< needed only where a model ranks perfectly
};
Interval roc_auc_delta_interval(double value, double delta, const Disagreement& found, Counts rows, double level);
/// Of two host columns.
bool have_same_values(const Column& a, const Column& b);
/// At a threshold that the rows did not choose. None if this column has no closed form.
std::optional<Interval> rate_interval(std::string_view column, Counts flagged, Counts rows, double level);

}  // namespace scoresweep::detail
