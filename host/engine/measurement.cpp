#include "engine/measurement.hpp"

#include <algorithm>
#include <cmath>

#include <scoresweep/error.hpp>

#include <fmt/format.h>
#include "engine/curves.hpp"
#include "engine/sketch.hpp"
#include "metrics/hull.hpp"
#include "support/sorted.hpp"

namespace scoresweep::detail {
namespace {

void keep_vertices(std::vector<Counts>& points) {
  points.insert(points.begin(), Counts{});
  std::int64_t size = 0;
  for (const Counts next : points) size = extend_hull(points.data(), size, next);
  points.resize(size);
  points.shrink_to_fit();
}

/// How much of the step that it reaches `top=` takes.
double tie_share(double top, const Objective& objective, Step step) {
  constexpr double kRounding = 1e-14;
  if (top >= objective.weigh(step.at) * (1 - kRounding)) return 1;
  return (top - objective.weigh(step.above)) / (objective.weigh(step.at) - objective.weigh(step.above));
}

Counts cut_tie(Step step, double share) { return share == 1 ? step.at : part_way(step, share); }

bool has(const SweepQuery& query, Objective::Kind kind) {
  return std::ranges::count(query.objectives, kind, &Objective::kind) > 0;
}

}  // namespace

std::int64_t rows_of(const LabelTotals& counted, std::int64_t segment, bool weights_are_counts) {
  if (!weights_are_counts) return counted.rows[segment];
  const auto [positives, negatives] = to_weights(to_counts(counted.totals[segment], true), counted.units);
  return std::llround(positives + negatives);
}

void require_rows(const LabelTotals& overall) {
  if (overall.rows.front() == 0) throw InputError("no rows are left to evaluate: every weight is zero");
}

Measurement::Measurement(RowSource& source, const Dataset& dataset, const Request& request)
    : weights_are_counts_(dataset.weights && dataset.weights->are_counts) {
  names_.reserve(dataset.models.size());
  for (const Model& model : dataset.models) {
    names_.push_back(model.name);
    orders_.push_back({model.scores.type, model.lower});
    undefined_.push_back(model.undefined);
  }
  const LabelTotals& overall = stages_.emplace_back(source.load(kOverall)).counted;
  require_rows(overall);
  plan_ = std::make_unique<Plan>(request, overall, dataset.weights.has_value(), weights_are_counts_);
  measure(source, dataset, request);
  for (Cut cut = 1; cut <= dataset.slicings.size(); ++cut) {
    stages_.emplace_back(source.load(cut));
    measure(source, dataset, request);
  }
}

/// Fills the last stage, whose cut the source has loaded.
void Measurement::measure(RowSource& source, const Dataset& dataset, const Request& request) {
  const std::size_t cut = stages_.size() - 1;
  Stage& stage = stages_.back();
  const bool chooses = chooser({cut, 0}).cut == cut;
  add_probes(stage, !chooses);

  SweepQuery query{.areas = plan().areas(), .hull = request.hull};
  if (request.calibration) query.calibration = Binning{request.bins, request.logits};
  if (chooses) add_objectives(stage);
  query.objectives = stage.objectives;
  if (request.sketch && cut == 0) add_sketch_objectives(query.objectives, total({}), plan().weighted());
  if (request.uncertainty.may_resample()) {
    const std::vector<Objective> edges = edge_objectives(segment_count(cut));
    query.objectives.insert(query.objectives.end(), edges.begin(), edges.end());
    stage.edges = edges.size();
  }
  stage.best_points = query.objectives.size();
  for (const std::size_t list : stage.probes_of) query.probes.emplace_back(stage.probes[list]);
  query.complete =
      request.on_curve || has(query, Objective::Kind::flagged_at_least) || has(query, Objective::Kind::flagged_at_most);
  std::vector<std::string> slice_columns;
  if (request.on_curve) {
    for (const Slicing& slicing : dataset.slicings) {
      for (const Slice& slice : slicing.slices) add_slice_columns(slice_columns, slice);
    }
    query.on_sweep = [&, segments = std::ssize(stage.counted.rows)](std::int64_t sweep, const Sweep& range) {
      if (is_undefined(sweep / segments)) return;
      const Slice overall;
      const Slice& slice = cut == 0 ? overall : dataset.slicings[cut - 1].slices[sweep % segments];
      send_curve(range, name(sweep / segments), slice, slice_columns, order(sweep / segments), plan().observed(),
                 request.on_curve);
    };
  }
  stage.result = source.measure(query);
  check_probabilities(stage.result.calibration, names_);
  for (auto& points : stage.result.hulls) keep_vertices(points);
}

/// Every sweep of a batch is asked the same, so each also gets the guarantees of the others.
void Measurement::add_objectives(Stage& stage) {
  constexpr std::size_t kMostSearches = 1 << 22;
  stage.objectives = plan().objectives();
  for (const PointRule& point : plan().rules()) {
    if (!point.rule || !is_guarantee(*point.rule)) continue;
    const Rule& rule = *point.rule;
    for (const FixedSums& sums : stage.counted.totals) {
      const Counts own = to_counts(sums, plan().weighted());
      if (own.pos == 0 || own.neg == 0) continue;
      const auto [known, is_new] = guarantees_.try_emplace({rule.kind, rule.value, own.pos, own.neg});
      if (is_new) known->second = plan().guarantee(rule, in_weight(own));
      stage.objectives.push_back(known->second);
    }
    sort_distinct(stage.objectives);
    const std::size_t added = stage.objectives.size() - plan().objectives().size();
    if (added > 1 && added * model_count() * stage.counted.rows.size() > kMostSearches) {
      throw InputError(fmt::format("--at {} would take too much memory for this many thresholds", point.text),
                       "choose them for fewer slices or classes at once");
    }
  }
}

void Measurement::add_probes(Stage& stage, bool at_overall_points) const {
  const bool differ = at_overall_points || !plan().request().thresholds_from.empty();
  for (std::size_t model = 0; model < model_count(); ++model) {
    if (differ || model == 0 || order(model) != order(model - 1)) {
      stage.probes.push_back(probes_for(model, at_overall_points));
    }
    stage.probes_of.push_back(stage.probes.size() - 1);
  }
  const std::size_t longest = std::ranges::max(stage.probes, {}, &std::vector<WideKey>::size).size();
  for (auto& keys : stage.probes) keys.insert(keys.begin(), longest - keys.size(), kFlagNothing);
}

std::vector<WideKey> Measurement::probes_for(std::size_t model, bool at_overall_points) const {
  const SliceRef overall{.truth = stages_.front().counted.totals.size() > 1 ? model : 0};
  std::vector<WideKey> keys;
  for (const double threshold : plan().request().grid) keys.push_back(order(model).key(threshold));
  for (const Scenario& scenario : plan().scenarios()) {
    for (const PointRule& rule : plan().rules()) {
      if (rule.is_fixed()) {
        keys.push_back(fixed_key(model, scenario, rule));
      } else if (const auto chosen = at_overall_points ? point(model, overall, scenario, rule) : std::nullopt) {
        keys.push_back(chosen->key);
        if (chosen->tie_share < 1) keys.push_back(chosen->key - 1);
      }
    }
  }
  sort_distinct(keys);
  return keys;
}

std::int64_t Measurement::sweep(std::size_t model, SliceRef place) const {
  return model * stages_[place.cut].counted.rows.size() + place.segment;
}

WideKey Measurement::fixed_key(std::size_t model, const Scenario& scenario, const PointRule& rule) const {
  if (is_undefined(model)) return kFlagNothing;
  const auto threshold = plan().fixed_threshold(rule, name(model), order(model), scenario);
  return threshold ? order(model).key(*threshold) : kFlagNothing;
}

Counts Measurement::total(SliceRef place) const {
  const LabelTotals& counted = stages_[place.cut].counted;
  return to_counts(counted.totals[place.truth * counted.rows.size() + place.segment], plan().weighted());
}

std::int64_t Measurement::rows(SliceRef place) const {
  return rows_of(stages_[place.cut].counted, place.segment, weights_are_counts_);
}

double Measurement::area(std::size_t model, SliceRef place, const Area& area) const {
  if (is_undefined(model)) return NAN;
  const std::int64_t index = sweep(model, place) * plan().areas().size() + position_in(plan().areas(), area);
  return over_width(area, stages_[place.cut].result.areas[index], total(place));
}

double Measurement::hull_area(std::size_t model, SliceRef place, const Area& area) const {
  const std::vector<Counts>& hull = stages_[place.cut].result.hulls[sweep(model, place)];
  Mean mean;
  for (std::size_t i = 1; i < hull.size(); ++i) mean = mean + area_term(area, {hull[i - 1], hull[i]}, total(place));
  return over_width(area, mean, total(place));
}

Objective Measurement::objective(const Rule& rule, const Scale& scale, SliceRef chooser) const {
  if (!is_guarantee(rule)) return plan().objective(rule, scale);
  return guarantees_.at({rule.kind, rule.value, total(chooser).pos, total(chooser).neg});
}

const BestPoint& Measurement::best_point(std::size_t model, SliceRef place, const Objective& objective) const {
  const Stage& stage = stages_[place.cut];
  return stage.result.best_points[sweep(model, place) * stage.best_points + position_in(stage.objectives, objective)];
}

std::vector<SketchPoint> Measurement::sketch(std::size_t model) const {
  if (is_undefined(model)) return {};
  const Stage& overall = stages_.front();
  const auto own =
      std::span(overall.result.best_points).subspan(model * overall.best_points, overall.best_points - overall.edges);
  return sketch_of(own.subspan(overall.objectives.size()), total({}), order(model));
}

std::vector<WideKey> Measurement::edges(std::size_t model, SliceRef place) const {
  const Stage& stage = stages_[place.cut];
  const auto own =
      std::span(stage.result.best_points).subspan(sweep(model, place) * stage.best_points, stage.best_points);
  std::vector<WideKey> keys = edges_of(own.last(stage.edges), total(place));
  for (const Scenario& scenario : plan().scenarios()) {
    for (const PointRule& rule : plan().rules()) {
      if (const auto found = point(model, place, scenario, rule)) keys.push_back(found->key);
    }
  }
  return keys;
}

Point Measurement::point_at(std::size_t model, SliceRef place, WideKey key) const {
  const Stage& stage = stages_[place.cut];
  const std::vector<WideKey>& keys = stage.probes[stage.probes_of[model]];
  return {key, stage.result.probed[sweep(model, place) * keys.size() + position_in(keys, key)]};
}

std::optional<Point> Measurement::point(std::size_t model, SliceRef place, const Scenario& scenario,
                                        const PointRule& rule) const {
  if (!scenario.scale || is_undefined(model)) return std::nullopt;
  if (!rule.rule || rule.is_fixed()) return point_at(model, place, fixed_key(model, scenario, rule));

  const SliceRef source = chooser(place);
  const bool top = rule.is(Rule::Kind::top);
  const bool needs_both_classes = !top && !rule.is(Rule::Kind::flag_rate);
  if (needs_both_classes && (total(source).pos == 0 || total(source).neg == 0)) return std::nullopt;
  const Objective objective = this->objective(*rule.rule, *scenario.scale, source);
  if (rule.is(Rule::Kind::recall_low) && objective.target > 1) {  // only flagging everything is sure of its recall
    return Point{order(model).key(order(model).lower ? HUGE_VAL : -HUGE_VAL), total(place)};
  }
  const BestPoint& chosen = best_point(model, source, objective);
  const double share = top ? tie_share(rule.rule->value, objective, chosen.step) : 1;
  if (source.cut == place.cut) return Point{chosen.key, cut_tie(chosen.step, share), share};

  const Counts above = share < 1 ? point_at(model, place, chosen.key - 1).flagged : Counts{};
  return Point{chosen.key, cut_tie({above, point_at(model, place, chosen.key).flagged}, share), share};
}

}  // namespace scoresweep::detail
