// The intervals of multiclass and multilabel models.
#pragma once

#include <map>
#include <optional>
#include <string_view>

#include "binary/intervals.hpp"
#include "multiclass/evaluate.hpp"
#include "uncertainty/interval_source.hpp"

namespace scoresweep::detail {

/// Each class against the rest has a binary model's closed forms.
class ClassIntervals : public IntervalSource {
 public:
  /// The dataset is in host memory, unless no interval is asked for.
  ClassIntervals(Engine& engine, Device device, const ClassDataset& dataset, std::span<const InputRun> order,
                 const ClassResults& results);

  [[nodiscard]] std::optional<Interval> interval(std::size_t model, const MetricName& name,
                                                 const Estimate& estimate) const override;
  [[nodiscard]] std::optional<Interval> paired_interval(std::size_t model, const MetricName& name,
                                                        const Estimate& estimate, double delta) const override;
  void resample(std::size_t model, RedrawnEstimates& redrawn) override;

 private:
  /// The class that a metric is of, in the estimate's slice. Null unless it has closed forms.
  [[nodiscard]] const ClassSums* find(std::size_t model, const MetricName& name, const Estimate& estimate) const;
  [[nodiscard]] Counts rows_of(const ClassSums& sums, std::size_t slice) const;
  void pair_with(std::size_t baseline);

  Engine& engine_;
  Device device_;
  const ClassDataset& dataset_;
  RowSet rows_;  // without models
  const ClassResults& results_;
  bool rows_are_alike_ = false;                             // independent and of one weight, as the closed forms assume
  std::map<std::string_view, std::int32_t> ids_;            // of the classes, where rows are alike
  std::map<const ClassSums*, Disagreement> disagreements_;  // with the baseline
  std::optional<Buckets> buckets_;
};

}  // namespace scoresweep::detail
