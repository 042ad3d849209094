// Visits a dataset's columns, checks their shape, and words the error where a back end has found an invalid row.
#pragma once

#include <string_view>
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

/// Throws InputError if the columns' sizes or types, or the models' names, are wrong. Reads no row.
void check_shape(const Dataset& dataset);

/// Throws the InputError that names the first bad value in these host columns, which a back end has refused.
[[noreturn]] void explain_invalid_rows(const Dataset& dataset);

// The parts of those two. Each throws InputError.
void check_column(const Column& column, std::int64_t rows);
void check_score_type(const Column& scores, std::string_view model);
void check_ids(const Column& ids, std::int64_t count, std::string_view what);
void check_id_types(const std::vector<Slicing>& slicings, const std::optional<Groups>& groups);
void check_distinct(std::vector<std::string_view> names, std::string_view plural);
void check_label_values(const Column& labels, std::string_view what);
void check_score_values(const Column& scores, std::string_view what);
void check_id_values(const Column& ids, std::int64_t count, std::string_view what);

inline bool has_device_column(const Dataset& dataset) {
  bool found = false;
  for_each_column(dataset, [&](const Column& column) { found |= column.memory == Memory::device; });
  return found;
}

}  // namespace scoresweep::detail
