#pragma once

#include <scoresweep/dataset.hpp>

namespace scoresweep::detail {

/// Calls `visit` with each column of a dataset, const or not.
template <class AnyDataset, class Visit>
void for_each_column(AnyDataset& dataset, Visit visit) {
  visit(dataset.labels);
  for (auto& model : dataset.models) visit(model.scores);
  if (dataset.weights) visit(dataset.weights->values);
  for (auto& slicing : dataset.slicings) visit(slicing.ids);
  if (dataset.groups) visit(dataset.groups->ids);
}

/// Throws InputError if the columns' sizes or types, or the models' names, are wrong. Reads no row.
void check_shape(const Dataset& dataset);

/// Throws the InputError that names the first bad value in these host columns, which a back end has refused.
[[noreturn]] void explain_invalid_rows(const Dataset& dataset);

}  // namespace scoresweep::detail
