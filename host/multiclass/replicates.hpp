// The bootstrap replicates of a multiclass or multilabel model, read from the usual tables.
#pragma once

#include <map>
#include <string_view>

#include "multiclass/evaluate.hpp"
#include "uncertainty/bootstrap/replicates.hpp"

namespace scoresweep::detail {

/// Models that have been measured, with their columns in host memory.
struct ObservedClasses {
  Engine& engine;
  const ClassDataset& dataset;
  const ClassResults& results;
  RowSet rows;  ///< the dataset's weights, slices and groups, and its order
  bool rows_are_alike = !dataset.groups && (!dataset.weights || dataset.weights->are_counts);
  std::map<std::string_view, std::int32_t> ids{};  ///< of the classes, by name
  Buckets buckets{};                               ///< none until the first model is resampled

  /// The class that an estimate is of, in its slice. Null if it is of all classes.
  [[nodiscard]] const ClassSums* class_of(std::size_t model, const Estimate& estimate) const {
    if (!estimate.class_name) return nullptr;
    return results.model_slices[model * results.slices.size() + estimate.slice].find(ids.at(*estimate.class_name));
  }
};

void resample_classes(const ObservedClasses& observed, std::size_t model, Replicates& replicates);

}  // namespace scoresweep::detail
