// Visits the columns of a dataset, in the order in which extents store them.
#pragma once

#include <ranges>
#include <vector>

#include <scoresweep/classes.hpp>

namespace scoresweep::detail {

/// Calls `visit` with each column of a Dataset or a ClassDataset, const or not.
template <class AnyDataset, class Visit>
void for_each_column(AnyDataset& dataset, Visit visit) {
  const auto visit_each = [&](auto& columns) {
    if constexpr (std::ranges::range<decltype(columns)>) {
      for (auto& column : columns) visit(column);
    } else {
      visit(columns);
    }
  };
  visit_each(dataset.labels);
  for (auto& model : dataset.models) {
    visit_each(model.scores);
    if constexpr (requires { model.predicted; }) visit_each(model.predicted);
  }
  if (dataset.weights) visit(dataset.weights->values);
  if constexpr (requires { dataset.costs; }) {
    if (dataset.costs) visit(*dataset.costs);
  }
  for (auto& slicing : dataset.slicings) visit(slicing.ids);
  if (dataset.groups) visit(dataset.groups->ids);
}

template <class AnyDataset>
std::vector<Column> columns_of(const AnyDataset& dataset) {
  std::vector<Column> columns;
  for_each_column(dataset, [&](const Column& column) { columns.push_back(column); });
  return columns;
}

/// The reverse of `columns_of`.
template <class AnyDataset>
void point_at(AnyDataset& dataset, const std::vector<Column>& columns) {
  for_each_column(dataset, [next = columns.begin()](Column& column) mutable { column = *next++; });
}

/// The weights, slices and groups. The labels give only the number of rows.
inline Dataset without_models(const ClassDataset& dataset) {
  return {dataset.labels.front(), {}, dataset.weights, dataset.slicings, dataset.groups};
}

inline bool has_device_column(const Dataset& dataset) {
  bool found = false;
  for_each_column(dataset, [&](const Column& column) { found |= column.memory == Memory::device; });
  return found;
}

}  // namespace scoresweep::detail
