#include "multiclass/intervals.hpp"

#include "multiclass/replicates.hpp"

namespace scoresweep::detail {
namespace {

class ClassIntervals : public IntervalSource, ObservedClasses {
 public:
  ClassIntervals(ObservedClasses observed, Device device) : ObservedClasses(std::move(observed)), device_(device) {
    for (std::int32_t id = 0; id < std::ssize(results.classes); ++id) ids.emplace(results.classes[id], id);
  }

  /// A paired batch has one truth, so each class takes one, with a job for every model.
  void pair_with(std::size_t baseline) override {
    if (!rows_are_alike || !results.request.areas || !results.models[baseline].has_scores) return;
    std::vector<std::size_t> models = {baseline};
    for (std::size_t model = 0; model < dataset.models.size(); ++model) {
      if (model != baseline && results.models[model].has_scores) models.push_back(model);
    }
    const ModelSlice& overall = results.model_slices[baseline * results.slices.size()];
    for (const std::int32_t position : overall.listed) {
      if (models.size() == 1 || overall.classes[position].support == 0) continue;
      for (Cut cut = 0; cut <= dataset.slicings.size(); ++cut) pair_class(overall.classes[position].id, cut, models);
    }
  }

  [[nodiscard]] std::optional<Interval> interval(std::size_t model, const Estimate& estimate) const override {
    const ClassSums* sums = rows_are_alike && results.models[model].has_scores ? class_of(model, estimate) : nullptr;
    if (sums == nullptr) return std::nullopt;
    const Counts total = rows_of(*sums, estimate.slice);
    if (estimate.name->column == "roc_auc")
      return roc_auc_interval(estimate.value, sums->squared_losses, total, level_);
    if (estimate.formula == nullptr) return std::nullopt;
    const ClassPoint& point = sums->points[estimate.row % sums->points.size()];
    if ((!point.is_fixed && !estimate.is_held) || !point.confusion) return std::nullopt;
    return rate_interval(estimate.name->column, {point.confusion->tp(), point.confusion->fp()}, total, level_);
  }

  [[nodiscard]] std::optional<Interval> paired_interval(std::size_t model, const Estimate& estimate,
                                                        double delta) const override {
    const auto found = disagreements_.find(estimate.name->column == "roc_auc" ? class_of(model, estimate) : nullptr);
    if (found == disagreements_.end()) return std::nullopt;
    return roc_auc_delta_interval(estimate.value, delta, found->second, rows_of(*found->first, estimate.slice), level_);
  }

  void resample(std::size_t model, Replicates& replicates) override {
    if (buckets.count == 0) buckets = assign_buckets(rows, results.request.uncertainty.seed, engine.workers());
    resample_classes(*this, model, replicates);
  }

 private:
  void pair_class(std::int32_t id, Cut cut, const std::vector<std::size_t>& models) {
    Batch batch = batch_of(dataset, cut, nullptr);
    batch.truths = {truth_of(dataset, id)};
    for (const std::size_t model : models)
      batch.jobs.push_back({dataset.models[model].scores[id], dataset.models[model].lower});
    const LabelTotals counted = engine.backend(device_).load(batch);
    const std::vector<Counts> found = engine.backend(device_).measure({.paired = true}).disagreements;
    for (std::size_t job = 1; job < models.size(); ++job) {
      const bool same_scores = have_same_values(batch.jobs[job].scores, batch.jobs.front().scores);
      for (std::size_t slice = 0; slice < results.slices.size(); ++slice) {
        const SliceRef place = results.slices[slice].place;
        const ClassSums* sums = results.model_slices[models[job] * results.slices.size() + slice].find(id);
        if (place.cut != cut || sums == nullptr) continue;
        const Counts squares = found[job * batch.segment_count() + place.segment];
        const Counts total = to_counts(counted.totals[place.segment], dataset.weights.has_value());
        disagreements_[sums] = {{squares.pos / total.pos, squares.neg / total.neg}, same_scores};
      }
    }
  }

  [[nodiscard]] Counts rows_of(const ClassSums& sums, std::size_t slice) const {
    return results.scale.reported(to_counts({sums.support, results.model_slices[slice].total - sums.support}, true));
  }

  Device device_;
  double level_ = results.request.uncertainty.level();
  std::map<const ClassSums*, Disagreement> disagreements_;  // with the baseline
};

}  // namespace

std::unique_ptr<IntervalSource> class_intervals(Engine& engine, Device device, const ClassDataset& dataset,
                                                const RowSet& read, const ClassResults& results) {
  const RowSet rows{{dataset.labels.front(), {}, dataset.weights, dataset.slicings, dataset.groups}, {}, read.order};
  return std::make_unique<ClassIntervals>(ObservedClasses{engine, dataset, results, rows}, device);
}

}  // namespace scoresweep::detail
