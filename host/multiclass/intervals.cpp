#include "multiclass/intervals.hpp"

#include <algorithm>

#include "multiclass/redrawn.hpp"
#include "uncertainty/add_intervals.hpp"

namespace scoresweep::detail {
namespace {

bool weigh_alike(const Weights& weights) {
  return weights.are_counts || std::ranges::all_of(cpu::RowRange{0, weights.values.size}.each(), [&](std::int64_t row) {
           const double weight = value_at(weights.values, row);
           return weight == 1 || weight == 0;
         });
}

}  // namespace

ClassIntervals::ClassIntervals(Engine& engine, Device device, const ClassDataset& dataset,
                               std::span<const InputRun> order, const ClassResults& results)
    : engine_(engine),
      device_(device),
      dataset_(dataset),
      rows_{{dataset.labels.front(), {}, dataset.weights, dataset.slicings, dataset.groups},
            {},
            {order.begin(), order.end()}},
      results_(results) {
  if (!results.request.uncertainty.has_intervals()) return;
  rows_are_alike_ = !dataset.groups && (!dataset.weights || weigh_alike(*dataset.weights));
  if (!rows_are_alike_ || std::ranges::none_of(results.models, &ClassResults::Model::has_scores)) return;
  for (std::int32_t id = 0; id < std::ssize(results.classes); ++id) ids_.emplace(results.classes[id], id);
  std::vector<std::string_view> names;
  names.reserve(dataset.models.size());
  for (const ClassModel& model : dataset.models) names.emplace_back(model.name);
  const std::optional<std::size_t> baseline = find_baseline(results.request.uncertainty, names);
  if (baseline && results.request.areas && results.models[*baseline].has_scores) pair_with(*baseline);
}

/// A paired batch has one truth, so each class takes one, with a job for every model.
void ClassIntervals::pair_with(std::size_t baseline) {
  std::vector<std::size_t> models = {baseline};
  for (std::size_t model = 0; model < dataset_.models.size(); ++model) {
    if (model != baseline && results_.models[model].has_scores) models.push_back(model);
  }
  if (models.size() == 1) return;
  const std::size_t slices = results_.slices.size();
  const ModelSlice& overall = results_.model_slices[baseline * slices];
  for (const std::int32_t position : overall.listed) {
    const std::int32_t id = overall.classes[position].id;
    for (std::size_t cut = 0; overall.classes[position].support > 0 && cut <= dataset_.slicings.size(); ++cut) {
      Batch batch = batch_of(dataset_, cut, nullptr);
      batch.truths = {truth_of(dataset_, id)};
      for (const std::size_t model : models)
        batch.jobs.push_back({dataset_.models[model].scores[id], dataset_.models[model].lower});
      std::vector<bool> same_scores;
      same_scores.reserve(batch.jobs.size());
      for (const Job& job : batch.jobs)
        same_scores.push_back(&job != batch.jobs.data() && have_same_values(job.scores, batch.jobs.front().scores));
      const LabelTotals counted = engine_.backend(device_).load(batch);
      const std::vector<Counts> found = engine_.backend(device_).measure({.paired = true}).disagreements;
      for (std::size_t sweep = slices; sweep < models.size() * slices; ++sweep) {
        const SliceRef place = results_.slices[sweep % slices].place;
        const ClassSums* sums = results_.model_slices[models[sweep / slices] * slices + sweep % slices].find(id);
        if (place.cut != cut || sums == nullptr) continue;
        const Counts squares = found[sweep / slices * batch.segment_count() + place.segment];
        const Counts total = to_counts(counted.totals[place.segment], dataset_.weights.has_value());
        disagreements_[sums] = {{squares.pos / total.pos, squares.neg / total.neg}, same_scores[sweep / slices]};
      }
    }
  }
}

const ClassSums* ClassIntervals::find(std::size_t model, const MetricName& name, const Estimate& estimate) const {
  constexpr std::string_view kClass = "class=";
  const std::size_t at = name.where.find(kClass);
  if (ids_.empty() || at == std::string::npos || !results_.models[model].has_scores) return nullptr;
  const std::int32_t id = ids_.at(std::string_view(name.where).substr(at + kClass.size()));
  return results_.model_slices[model * results_.slices.size() + estimate.slice].find(id);
}

Counts ClassIntervals::rows_of(const ClassSums& sums, std::size_t slice) const {
  return results_.scale.reported(to_counts({sums.support, results_.model_slices[slice].total - sums.support}, true));
}

std::optional<Interval> ClassIntervals::interval(std::size_t model, const MetricName& name,
                                                 const Estimate& estimate) const {
  const ClassSums* sums = find(model, name, estimate);
  if (sums == nullptr) return std::nullopt;
  const Counts rows = rows_of(*sums, estimate.slice);
  const double level = results_.request.uncertainty.level();
  if (name.column == "roc_auc") return roc_auc_interval(estimate.value, sums->squared_losses, rows, level);
  if (name.tables() != kPoints) return std::nullopt;
  const ClassPoint& point = sums->points[estimate.row % sums->points.size()];
  if ((!point.is_fixed && estimate.held == nullptr) || !point.confusion) return std::nullopt;
  return rate_interval(name.column, {point.confusion->tp(), point.confusion->fp()}, rows, level);
}

std::optional<Interval> ClassIntervals::paired_interval(std::size_t model, const MetricName& name,
                                                        const Estimate& estimate, double delta) const {
  const auto found = disagreements_.find(name.column == "roc_auc" ? find(model, name, estimate) : nullptr);
  if (found == disagreements_.end()) return std::nullopt;
  return roc_auc_delta_interval(estimate.value, delta, found->second, rows_of(*found->first, estimate.slice),
                                results_.request.uncertainty.level());
}

void ClassIntervals::resample(std::size_t model, RedrawnEstimates& redrawn) {
  const Uncertainty& asked = results_.request.uncertainty;
  const Buckets& buckets =
      buckets_ ? *buckets_ : buckets_.emplace(assign_buckets(rows_, asked.seed, engine_.workers()));
  redraw_classes({dataset_, rows_, buckets, rows_are_alike_, results_, model}, engine_, redrawn);
}

}  // namespace scoresweep::detail
