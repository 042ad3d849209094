#include "driver/dataset_checks.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include <scoresweep/error.hpp>

#include "driver/score_order.hpp"
#include "support/text.hpp"

namespace scoresweep::detail {
namespace {

bool is_floating(Type type) { return type >= Type::float16; }

void check_ids(const Column& ids, std::int64_t count, std::string_view what) {
  if (is_floating(ids.type)) throw InputError(fmt::format("the {} ids are {}, not integers", what, name_of(ids.type)));
  if (count < 1) throw InputError(fmt::format("there are {0} ids, but no {0}s", what));
}

void check_names(const std::vector<Model>& models) {
  std::vector<std::string_view> names;
  names.reserve(models.size());
  for (const Model& model : models) names.emplace_back(model.name);
  std::ranges::sort(names);
  if (const auto twice = std::ranges::adjacent_find(names); twice != names.end()) {
    throw InputError(fmt::format("two models are named \"{}\"", *twice));
  }
}

template <class Valid>
void check_values(const Column& column, std::string_view what, std::string_view expected, Valid valid) {
  for (std::int64_t row = 0; row < column.size; ++row) {
    if (const double value = value_at(column, row); !valid(value)) {
      const std::string shown = std::isnan(value) ? "NaN" : fmt::to_string(value);
      throw InputError(fmt::format("row {}: {} is {}", with_commas(row + 1), what, shown), std::string(expected));
    }
  }
}

void check_id_values(const Column& ids, std::int64_t count, std::string_view what) {
  check_values(ids, what, fmt::format("ids run from 0 to {}", count - 1),
               [&](double id) { return id >= 0 && id < static_cast<double>(count); });
}

}  // namespace

void check_shape(const Dataset& dataset) {
  const std::int64_t rows = dataset.labels.size;
  if (dataset.models.empty()) throw InputError("there are no models to evaluate");
  if (rows < 1) throw InputError("there are no rows to evaluate");
  for_each_column(dataset, [&](const Column& column) {
    if (column.size != rows) {
      throw InputError(fmt::format("there are {} labels, but another column has {} rows", with_commas(rows),
                                   with_commas(column.size)));
    }
    if (column.data == nullptr) throw InputError("a column points to no data");
  });
  for (const Model& model : dataset.models) {
    if (!is_floating(model.scores.type)) {
      throw InputError(fmt::format("the scores of \"{}\" are {}", model.name, name_of(model.scores.type)),
                       "convert them to float16, bfloat16, float32 or float64");
    }
  }
  check_names(dataset.models);
  for (const Slicing& slicing : dataset.slicings) check_ids(slicing.ids, std::ssize(slicing.slices), "slice");
  if (dataset.groups) check_ids(dataset.groups->ids, dataset.groups->count, "group");
}

void explain_invalid_rows(const Dataset& dataset) {
  check_values(dataset.labels, "the label", "a label is 1 for a positive and 0 for a negative",
               [](double label) { return label == 0 || label == 1; });
  if (dataset.weights) {
    check_values(dataset.weights->values, "the weight", "a weight is finite and not negative",
                 [](double weight) { return std::isfinite(weight) && weight >= 0; });
  }
  for (const Model& model : dataset.models) {
    check_values(model.scores, fmt::format("the score of \"{}\"", model.name), "leave out the rows that have no score",
                 [](double score) { return !std::isnan(score); });
  }
  for (const Slicing& slicing : dataset.slicings)
    check_id_values(slicing.ids, std::ssize(slicing.slices), "the slice id");
  if (dataset.groups) check_id_values(dataset.groups->ids, dataset.groups->count, "the group id");
  throw InputError("the columns changed while they were being evaluated");
}

}  // namespace scoresweep::detail
