// Coarse curves, for drawing and for the bootstrap, from searches of the sweep that is there anyway.
#pragma once

#include <span>
#include <vector>

#include <scoresweep/report.hpp>

#include "metrics/objectives.hpp"
#include "metrics/score_order.hpp"

namespace scoresweep::detail {

/// Even steps of recall, and steps of FPR that get ever finer towards zero. Fewer where there are few rows, and
/// none if a class is missing.
void add_sketch_objectives(std::vector<Objective>& objectives, Counts total, bool weighted);

/// The curve through the points that those objectives chose.
std::vector<SketchPoint> sketch_of(std::span<const BestPoint> best_points, Counts total, ScoreOrder order);

/// The same for the edges between the cells of a bootstrap, in each of so many segments. They do not depend on the
/// rows.
std::vector<Objective> edge_objectives(std::int64_t segments);

/// The thresholds that those chose. None if a class is missing.
std::vector<WideKey> edges_of(std::span<const BestPoint> best_points, Counts total);

}  // namespace scoresweep::detail
