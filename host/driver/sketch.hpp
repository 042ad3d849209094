// A curve for drawing, from searches of the sweep that is there anyway.
#pragma once

#include <span>
#include <vector>

#include <scoresweep/report.hpp>

#include "driver/score_order.hpp"
#include "metrics/goals.hpp"

namespace scoresweep::detail {

/// Even steps of recall, and steps of FPR that get ever finer towards zero. Fewer where there are few rows, and
/// none if a class is missing.
void add_sketch_goals(std::vector<Goal>& goals, Counts total, bool weighted);

/// From what those goals chose.
std::vector<SketchPoint> sketch_of(std::span<const Choice> choices, Counts total, ScoreOrder order);

}  // namespace scoresweep::detail
