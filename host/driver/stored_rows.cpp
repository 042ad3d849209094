#include "driver/stored_rows.hpp"

#include <algorithm>
#include <numeric>

#include "driver/dataset_checks.hpp"

namespace scoresweep::detail {

std::vector<Column> columns_of(const Dataset& dataset) {
  std::vector<Column> columns;
  for_each_column(dataset, [&](const Column& column) { columns.push_back(column); });
  return columns;
}

StoredRows StoredRows::view(const Dataset& dataset) { return {dataset, {Extent(columns_of(dataset))}}; }

std::vector<Type> StoredRows::types() const {
  std::vector<Type> types;
  for_each_column(outline, [&](const Column& column) { types.push_back(column.type); });
  return types;
}

StoredRows StoredRows::select(std::size_t first, std::size_t count, bool groups) const {
  Dataset selected = outline;
  selected.models.assign(outline.models.begin() + first, outline.models.begin() + first + count);
  if (!groups) selected.groups.reset();
  const std::size_t left_out = outline.models.size() - count;
  std::vector<std::size_t> positions = {0};
  for (std::size_t i = 1; i < columns_of(selected).size(); ++i)
    positions.push_back(i + (i <= count ? first : left_out));
  return {std::move(selected), detail::select(extents, positions)};
}

StoredRows StoredRows::without_last_slicing() const {
  Dataset rest = outline;
  rest.slicings.pop_back();
  std::vector<std::size_t> positions(columns_of(rest).size());
  std::iota(positions.begin(), positions.end(), 0);
  if (rest.groups) ++positions.back();
  return {std::move(rest), detail::select(extents, positions)};
}

const Dataset& StoredRows::load(const Extents& some, Loader& loader, Workers& workers) {
  const std::vector<Column> columns = loader.load(some, types(), workers);
  auto next = columns.begin();
  for_each_column(outline, [&](Column& column) { column = *next++; });
  return outline;
}

std::int64_t bytes_per_row(const Dataset& dataset, Device device) {
  constexpr int kForGroups = 64;  // with a group for nearly every row, more
  constexpr int kForReference = 160;
  std::int64_t own = 0;
  for_each_column(dataset, [&](const Column& column) { own += size_of(column.type); });
  int key = 4;
  for (const Model& model : dataset.models) key = std::max(key, size_of(model.scores.type));
  // The CPU deals each key with its weight and slice, and may copy all of them once more to sort them.
  const int dealt = 2 * key + (dataset.weights ? 8 : 0) + (dataset.slicings.empty() ? 0 : 4);
  return own + (device == Device::reference ? kForReference : dealt) + (dataset.groups ? kForGroups : 0);
}

}  // namespace scoresweep::detail
