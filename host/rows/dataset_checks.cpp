#include "rows/dataset_checks.hpp"
#include "rows/dataset_columns.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include <scoresweep/error.hpp>

#include "metrics/score_order.hpp"
#include "support/text.hpp"

namespace scoresweep::detail {
namespace {

bool is_floating(Type type) { return type >= Type::float16; }

template <class Valid>
void check_values(const Column& column, std::string_view what, std::string_view expected, Valid valid) {
  for (std::int64_t row = 0; row < column.size; ++row) {
    if (const double value = value_at(column, row); !valid(value)) {
      const std::string shown = std::isnan(value) ? "NaN" : fmt::to_string(value);
      throw InputError(fmt::format("row {}: {} is {}", with_commas(row + 1), what, shown), std::string(expected));
    }
  }
}

}  // namespace

void check_column(const Column& column, std::int64_t rows) {
  if (column.size != rows) {
    throw InputError(fmt::format("there are {} labels, but another column has {} rows", with_commas(rows),
                                 with_commas(column.size)));
  }
  if (column.data == nullptr) throw InputError("a column points to no data");
}

void check_score_type(const Column& scores, std::string_view model) {
  if (is_floating(scores.type)) return;
  throw InputError(fmt::format("the scores of \"{}\" are {}", model, name_of(scores.type)),
                   "convert them to float16, bfloat16, float32 or float64");
}

void check_ids(const Column& ids, std::int64_t count, std::string_view what) {
  if (is_floating(ids.type)) throw InputError(fmt::format("the {} ids are {}, not integers", what, name_of(ids.type)));
  if (count < 1) throw InputError(fmt::format("there are {0} ids, but no {0}s", what));
  if (count > std::numeric_limits<std::int32_t>::max())
    throw InputError(fmt::format("there are more than 2^31 - 1 {}s", what));
}

void check_id_types(const std::vector<Slicing>& slicings, const std::optional<Groups>& groups) {
  for (const Slicing& slicing : slicings) check_ids(slicing.ids, std::ssize(slicing.slices), "slice");
  if (groups) check_ids(groups->ids, groups->count, "group");
}

void check_distinct(std::vector<std::string_view> names, std::string_view plural) {
  std::ranges::sort(names);
  if (const auto twice = std::ranges::adjacent_find(names); twice != names.end()) {
    throw InputError(fmt::format("two {} are named \"{}\"", plural, *twice));
  }
}

void check_label_values(const Column& labels, std::string_view what) {
  check_values(labels, what, "a label is 1 for a positive and 0 for a negative",
               [](double label) { return label == 0 || label == 1; });
}

void check_score_values(const Column& scores, std::string_view what) {
  check_values(scores, what, "leave out the rows that have no score", [](double score) { return !std::isnan(score); });
}

void check_id_values(const Column& ids, std::int64_t count, std::string_view what) {
  check_values(ids, what, fmt::format("ids run from 0 to {}", count - 1),
               [&](double id) { return id >= 0 && id < static_cast<double>(count); });
}

void check_shape(const Dataset& dataset) {
  const std::int64_t rows = dataset.labels.size;
  if (dataset.models.empty()) throw InputError("there are no models to evaluate");
  if (rows < 1) throw InputError("there are no rows to evaluate");
  for_each_column(dataset, [&](const Column& column) { check_column(column, rows); });
  std::vector<std::string_view> names;
  for (const Model& model : dataset.models) {
    check_score_type(model.scores, model.name);
    names.emplace_back(model.name);
  }
  check_distinct(std::move(names), "models");
  check_id_types(dataset.slicings, dataset.groups);
}

void explain_invalid_rows(const Dataset& dataset) {
  check_label_values(dataset.labels, "the label");
  if (dataset.weights) {
    check_values(dataset.weights->values, "the weight", "a weight is finite and not negative",
                 [](double weight) { return std::isfinite(weight) && weight >= 0; });
  }
  for (const Model& model : dataset.models) {
    check_score_values(model.scores, fmt::format("the score of \"{}\"", model.name));
  }
  for (const Slicing& slicing : dataset.slicings)
    check_id_values(slicing.ids, std::ssize(slicing.slices), "the slice id");
  if (dataset.groups) check_id_values(dataset.groups->ids, dataset.groups->count, "the group id");
  throw InputError("the columns changed while they were being evaluated");
}

}  // namespace scoresweep::detail
