#include "driver/sketch.hpp"

#include <algorithm>
#include <cmath>
#include <map>

namespace scoresweep::detail {

void add_sketch_goals(std::vector<Goal>& goals, Counts total, bool weighted) {
  constexpr double kFprFactor = 1.25;
  constexpr double kLeastFpr = 1e-10;
  if (total.tp == 0 || total.fp == 0) return;
  const Counts rows = weighted ? Counts{HUGE_VAL, HUGE_VAL} : total;  // a row may weigh next to nothing
  const int rungs = static_cast<int>(std::min<double>(SketchPoint::kRecallSteps, rows.tp));
  for (int rung = 1; rung <= rungs; ++rung) {
    goals.push_back({Goal::Kind::recall_at_least, static_cast<double>(rung) / rungs});
  }
  if (rungs < SketchPoint::kRecallSteps) return;  // every positive has its point
  goals.push_back({Goal::Kind::fpr_at_most, 0});
  const double least = std::max(kLeastFpr, 1 / rows.fp);
  // NOLINTNEXTLINE(bugprone-float-loop-counter): the exact steps do not matter
  for (double fpr = least; fpr < 1; fpr *= kFprFactor) goals.push_back({Goal::Kind::fpr_at_most, fpr});
}

std::vector<SketchPoint> sketch_of(std::span<const Choice> choices, Counts total, ScoreOrder order) {
  std::map<WideKey, Step> steps;
  for (const Choice& choice : choices) {
    if (choice.key != kFlagNothing) steps.emplace(choice.key, choice.step);
  }
  std::vector<SketchPoint> points;
  points.reserve(steps.size());
  for (const auto& [key, step] : steps) {
    points.push_back({order.threshold(key), step.at.tp / total.tp, step.at.fp / total.fp, step.above.tp / total.tp,
                      step.above.fp / total.fp});
  }
  return points;
}

}  // namespace scoresweep::detail
