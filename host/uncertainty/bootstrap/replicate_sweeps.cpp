#include "uncertainty/bootstrap/replicate_sweeps.hpp"

#include <algorithm>
#include <climits>
#include <cmath>

#include "backend/host/reduce.hpp"
#include "metrics/group_sums.hpp"
#include "support/sorted.hpp"

namespace scoresweep::detail {
namespace {

/// The key of the unseen rows at the top. It comes before that of any score.
constexpr WideKey kTop = kFlagNothing + 1;

/// Such a step has the rows between two edges, which are taken to be spread evenly. The others are true ties.
bool lies_between_edges(std::int64_t step) { return step % 2 == 1; }

WideKey key_of_point(const Estimate& estimate, ScoreOrder order) {
  return std::isnan(estimate.threshold) ? kFlagNothing : order.key(estimate.threshold);
}

// Where a step has no bound on one side, these two keep to its other side.

WideKey key_within(const Sweep& sweep, std::int64_t step, double share, ScoreOrder order) {
  const double first = order.threshold(sweep.key[step - 1]);
  const double score = first + share * (order.threshold(sweep.key[step]) - first);
  return std::isfinite(score) ? order.key(score) : sweep.key[std::isfinite(first) ? step - 1 : step];
}

Counts flagged_by(const Sweep& sweep, WideKey key, ScoreOrder order) {
  if (key == kFlagNothing) return {};
  const std::int64_t step = std::lower_bound(sweep.key, sweep.key + sweep.size, key) - sweep.key;
  if (sweep.key[step] == key) return sweep.at(step);
  const double first = order.threshold(sweep.key[step - 1]);
  const double share = (order.threshold(key) - first) / (order.threshold(sweep.key[step]) - first);
  return part_way(sweep.step(step), std::isfinite(share) ? share : std::isfinite(first) ? 0 : 1);
}

/// Moves a point that a target decides to where the target is met, if that is between two edges.
void refine(const Objective& objective, const Sweep& sweep, ScoreOrder order, BestPoint& best) {
  constexpr int kHalvings = 24;
  const bool by_precision = objective.kind == Objective::Kind::precision_at_least;
  if (by_precision ? best.key == kFlagNothing : !objective.is_search()) return;
  if (objective.kind == Objective::Kind::fpr_past) return;
  const auto is_past = [&](Counts at) {
    return by_precision ? objective_value(objective, {{}, at}, sweep.total) == 0 : reaches(objective, at, sweep.total);
  };
  const std::int64_t index = first_where(
      sweep.size, [&](std::int64_t i) { return by_precision ? sweep.key[i] > best.key : is_past(sweep.at(i)); });
  if (index == sweep.size || !lies_between_edges(index)) return;
  const Step step = sweep.step(index);
  if (is_past(step.above)) return;
  const bool counts_all_rows =
      objective.kind == Objective::Kind::flagged_at_least || objective.kind == Objective::Kind::flagged_at_most;
  if (step.at.pos == step.above.pos && !counts_all_rows) return;
  double share = 0;
  for (int halving = 1; halving <= kHalvings; ++halving) {
    const double further = share + power_of_two(-halving);
    share = is_past(part_way(step, further)) ? share : further;
  }
  best = {best.value, key_within(sweep, index, share, order), {step.above, part_way(step, share)}};
}

}  // namespace

BucketedSweeps::BucketedSweeps(BucketSums& sums, Request request, bool alike)
    : sums_(sums), request_(std::move(request)), alike_(alike), schema_{{}, {}, Weights{{}, alike}} {
  request_.grid.clear();
  request_.sketch = false;
  request_.uncertainty = {.ci = request_.uncertainty.ci, .bootstrap = 0};
}

void BucketedSweeps::add(const ScoreCells& cells, const std::function<void(CellWindow)>& count, Model model) {
  const std::int64_t first_cell = sums_.append(cells.size, count);
  std::tie(model.scores.type, model.lower) = std::pair(cells.order.type, cells.order.lower);
  if (cells.cut == kOverall) schema_.models.push_back(std::move(model));
  schema_.slicings.resize(cells.cut);
  by_cut_.resize(cells.cut + 1);
  units_ = cells.units;
  // Thresholds between edges need more digits than a 16-bit score has.
  const ScoreOrder finer{wider_of(cells.order.type, Type::float32), cells.order.lower};
  for (const ScoreGrid& grid : cells.grids) {
    SweepCells& sweep = by_cut_.back().emplace_back(finer, first_cell + grid.first_cell, steps_);
    sweep.keys.push_back(kTop);
    for (const WideKey edge : grid.edges) sweep.keys.insert(sweep.keys.end(), {edge - 1, edge});
    steps_ += sweep.keys.size() + 1;
    const Counts quanta = to_weights(grid.quanta, units_);
    sweep.unit = {quanta.pos > 0 ? 1 / quanta.pos : 0, quanta.neg > 0 ? 1 / quanta.neg : 0};
    weigh_unseen_rows(sweep);
  }
}

/// Precision is a share of the flagged rows, which may lie in far fewer groups than either class does.
SampleSize BucketedSweeps::size_of(const Estimate& estimate, SliceRef place, bool grouped) const {
  const SweepCells& own = by_cut_[place.cut][index(place)];
  const SampleSize size = SampleSize::of(estimate.name->column, own.buckets, grouped);
  if (!grouped || estimate.name->column != "precision") return size;
  const std::array units = {own.unit.pos * std::ldexp(1.0, units_.positive_exponent - units_.negative_exponent),
                            own.unit.neg};
  BucketShares flagged(sums_);
  for (std::int64_t cell = 0, end = 2 * position_in(own.keys, key_of_point(estimate, own.order)); cell < end; ++cell) {
    flagged.add(own.first_cell + cell, units[cell % 2]);
  }
  return SampleSize::of({}, {flagged.effective_count(), size.units}, grouped);
}

/// An unseen row is like those at its end of the sweep: as heavy, and from as large a group.
void BucketedSweeps::weigh_unseen_rows(SweepCells& sweep) const {
  enum Side : std::uint8_t { kPositives, kNegatives };
  const std::int64_t pairs = std::ssize(sweep.keys) - 2;
  // The cells of a class from one end until so many buckets have rows, and how many cells that took.
  const auto from_end = [&](Side side, bool top, int buckets) {
    std::pair found(BucketShares(sums_), std::int64_t{0});
    for (auto& [shares, taken] = found; taken < pairs && shares.occupied() < buckets; ++taken) {
      shares.add(sweep.first_cell + 2 * (top ? taken : pairs - 1 - taken) + side);
    }
    return found;
  };
  const BucketShares positives = from_end(kPositives, true, INT_MAX).first;
  const BucketShares negatives = from_end(kNegatives, true, INT_MAX).first;
  const Counts unit = to_weights({1, 1}, units_);
  sweep.buckets = {positives.effective_count(), negatives.effective_count()};
  if (alike_) {
    sweep.top_row = {positives.total() > 0 ? 1 / unit.pos : 0, negatives.total() > 0 ? 1 / unit.neg : 0};
    sweep.missed = sweep.top_row.pos;
    return;
  }
  constexpr int kNearestBuckets = 10;
  const auto nearest = [&](Side side, bool top) { return from_end(side, top, kNearestBuckets).first.dispersion(); };
  sweep.top_row = {nearest(kPositives, true) * sweep.unit.pos, nearest(kNegatives, true) * sweep.unit.neg};
  sweep.missed = nearest(kPositives, false) * sweep.unit.pos;
  if (positives.total() == 0 || negatives.total() == 0) return;

  // Where low scores were only audited, a miss would weigh what the negatives do, though no positive is that heavy. It
  // would not where negatives were sampled at every score, which shows in the weight of those among the positives.
  const double usual = BucketShares(sums_).add(sweep.first_cell + 2 * pairs + kNegatives).total() / negatives.total();
  const auto [highest, from_top] = from_end(kNegatives, true, 1);
  const bool classes_overlap = from_top + from_end(kPositives, false, 1).second <= pairs + 1;
  const double ratio = sweep.top_row.pos * unit.pos / (highest.dispersion() * sweep.unit.neg * unit.neg);
  sweep.missed = std::max(sweep.missed, usual * unit.neg / unit.pos * (classes_overlap ? std::min(ratio, 1.0) : 1));
}

const std::shared_ptr<const Measurement>& ReplicateSweeps::measure(const Replicate& replicate) {
  replicate_ = replicate;
  return measured_ =
             std::make_shared<const Measurement>(static_cast<RowSource&>(*this), bucketed_.schema_, bucketed_.request_);
}

LabelTotals ReplicateSweeps::load(Cut cut) {
  cut_ = cut;
  LabelTotals counted{bucketed_.units_, {}, std::vector<std::int64_t>(bucketed_.segments(cut), 1)};
  counted.totals.reserve(bucketed_.by_cut_[cut].size());
  const auto& [slot, cells, mistakes, successes] = replicate_;
  for (const BucketedSweeps::SweepCells& own : bucketed_.by_cut_[cut]) {
    Counts sum;
    std::size_t step = own.first_step;
    const auto add_step = [&](double positives, double negatives) {
      tp_[++step] = sum.pos += positives;
      fp_[step] = sum.neg += negatives;
    };
    add_step(successes.pos * own.top_row.pos, mistakes.neg * own.top_row.neg);
    const Counts unit = own.unit;
    for (std::size_t cell = own.first_cell, end = cell + 2 * (own.keys.size() - 2); cell < end; cell += 2) {
      add_step(cells[cell] * unit.pos, cells[cell + 1] * unit.neg);
    }
    add_step(mistakes.pos * own.missed, successes.neg * own.top_row.neg);
    counted.totals.push_back({to_quanta(sum.pos), to_quanta(sum.neg)});
  }
  return counted;
}

Sweep ReplicateSweeps::sweep(const BucketedSweeps::SweepCells& cells) const {
  const double* tp = &tp_[cells.first_step];
  const double* fp = &fp_[cells.first_step];
  const std::int64_t size = std::ssize(cells.keys);
  return {cells.keys.data(), tp + 1, fp, fp + 1, size, {}, {tp[size], fp[size]}};
}

SweepResult ReplicateSweeps::measure(const SweepQuery& query) {
  const std::int64_t sweeps = std::ssize(bucketed_.by_cut_[cut_]);
  const std::int64_t jobs = std::ssize(bucketed_.schema_.models);
  const std::int64_t segments = sweeps / jobs;
  SweepResult result(sweeps, query);
  if (query.calibration) result.calibration = {*query.calibration, jobs, segments};
  for (std::int64_t index = 0; index < sweeps; ++index) {
    const Sweep own = sweep(bucketed_.by_cut_[cut_][index]);
    const ScoreOrder order = bucketed_.by_cut_[cut_][index].order;
    cpu::reduce(own, query, result, index);
    for (std::size_t i = 0, n = query.objectives.size(); i < n; ++i) {
      refine(query.objectives[i], own, order, result.best_points[index * n + i]);
    }
    for (std::int64_t i = 0, n = query.probe_count(); i < n; ++i) {
      result.probed[index * n + i] = flagged_by(own, query.probes[index / segments][i], order);
    }
    if (query.calibration) calibrate(index, result.calibration);
  }
  return result;
}

/// The unseen rows have the mean probability of the first or the last bin that is not empty.
void ReplicateSweeps::calibrate(std::size_t index, CalibrationSums& sums) const {
  const BucketedSweeps::SweepCells& own = bucketed_.by_cut_[cut_][index];
  const std::size_t size = 2 * sums.binning.bins * kMoments;
  const std::size_t large = 2 * sums.binning.tiers();
  const double* cells = &replicate_.cells[own.first_cell + 2 * (own.keys.size() - 1)];
  const std::array units = {own.unit.neg, own.unit.pos};
  FixedSum* const moments = &sums.moments[index * size];
  std::optional<std::size_t> first;
  std::size_t last = 0;
  for (std::size_t i = 0; i < size; ++i) {
    moments[i] = to_quanta(cells[i] * units[i / kMoments % 2]);
    if (i % kMoments != kWeight || cells[i] == 0) continue;
    first = first.value_or(i);
    last = i;
  }
  for (std::size_t i = 0; i < large; ++i)
    sums.large_losses[index * large + i] = to_quanta(cells[size + i] * units[i % 2]);

  const auto add = [&](bool positive, std::size_t like, double weight) {
    constexpr double kClip = CalibrationBinner::kClip;
    const double probability = std::clamp(cells[like + kProbability] / cells[like + kWeight], kClip, 1 - kClip);
    const CalibrationTerms terms = CalibrationBinner({}, Type::float64, false).from_probability(probability, positive);
    FixedSum* sum = moments + (like / kMoments / 2 * 2 + (positive ? 1 : 0)) * kMoments;
    for (const double moment : terms.moments(weight)) *sum++ += to_quanta(moment);
  };
  if (!first) return;
  add(true, *first, replicate_.mistakes.pos * own.missed);
  add(false, last, replicate_.mistakes.neg * own.top_row.neg);
  add(true, last, replicate_.successes.pos * own.top_row.pos);
  add(false, *first, replicate_.successes.neg * own.top_row.neg);
}

double ReplicateSweeps::held_value(const Estimate& estimate, SliceRef place) const {
  const BucketedSweeps::SweepCells& cells = bucketed_.by_cut_[place.cut][bucketed_.index(place)];
  const Sweep own = sweep(cells);
  const Counts flagged = flagged_by(own, key_of_point(estimate, cells.order), cells.order);
  return estimate.formula(
      {flagged, own.total, measured_->plan().scenarios()[estimate.scenario].scale.value_or(Scale{})}, {});
}

}  // namespace scoresweep::detail
