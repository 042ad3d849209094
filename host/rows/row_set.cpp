#include "rows/row_set.hpp"

#include <algorithm>
#include <numeric>

#include "rows/dataset_checks.hpp"
#include "rows/downloads.hpp"

namespace scoresweep::detail {

void InputRecord::add_to(Report& report) const {
  report.settings.rows_read = rows_read;
  report.settings.rows_dropped = rows_dropped;
  report.settings.passed_over = passed_over;
  add_input_notes(report.notes, notes);
  if (unlabelled.empty()) return;
  Table& summary = report.tables.front();
  std::vector<Table::Field> fields(summary.fields().begin(), summary.fields().end());
  const auto count_in = [slice_in = std::ranges::find(fields, "slice", &Table::Field::name)->cell,
                         counts = std::make_shared<const decltype(unlabelled)>(unlabelled)](std::int64_t row) {
    return Value{counts->at(*std::get<const Slice*>(slice_in(row)))};
  };
  fields.insert(std::ranges::find(fields, "rows", &Table::Field::name) + 1, {"unlabelled", count_in});
  summary = {summary.name(), summary.size(), std::move(fields)};
}

RowSet RowSet::as_extents() const {
  return {schema, in_memory() ? Extents{Extent(columns_of(schema))} : extents, order};
}

std::vector<Type> RowSet::types() const {
  std::vector<Type> types;
  for_each_column(schema, [&](const Column& column) { types.push_back(column.type); });
  return types;
}

std::int64_t RowSet::row_bytes() const {
  std::int64_t bytes = 0;
  for (const Type type : types()) bytes += size_of(type);
  return bytes;
}

RowSet RowSet::select(std::size_t first, std::size_t count, bool groups) const {
  Dataset selected = schema;
  selected.models.assign(schema.models.begin() + first, schema.models.begin() + first + count);
  if (!groups) selected.groups.reset();
  const std::size_t left_out = schema.models.size() - count;
  std::vector<std::size_t> positions = {0};
  for (std::size_t i = 1; i < columns_of(selected).size(); ++i)
    positions.push_back(i + (i <= count ? first : left_out));
  return {std::move(selected), detail::select(extents, positions), order};
}

void RowSet::drop_last_slicing() {
  if (classes) return classes->slicings.pop_back();
  schema.slicings.pop_back();
  std::vector<std::size_t> positions(columns_of(schema).size());
  std::iota(positions.begin(), positions.end(), 0);
  if (schema.groups) ++positions.back();
  extents = detail::select(extents, positions);
}

void RowSet::drop_costs() {
  if (!schema.costs) return;
  schema.costs.reset();
  const std::size_t place = 1 + schema.models.size() + (schema.weights ? 1 : 0);
  std::vector<std::size_t> positions(columns_of(schema).size());
  for (std::size_t i = 0; i < positions.size(); ++i) positions[i] = i < place ? i : i + 1;
  extents = detail::select(extents, positions);
}

const Dataset& RowSet::load(const Extents& some, Loader& loader, Workers& workers) {
  point_at(schema, loader.load(some, types(), workers));
  return schema;
}

std::int64_t working_bytes(const Dataset& dataset, Device device) {
  constexpr int kForGroups = 64;  // with a group for nearly every row, more
  constexpr int kForReference = 160;
  int key = 4;
  for (const Model& model : dataset.models) key = std::max(key, size_of(model.scores.type));
  // The CPU partitions each key with its weight and slice, and may copy all of them once more to sort them.
  const int partitioned = 2 * key + (dataset.weights ? 8 : 0) + (dataset.slicings.empty() ? 0 : 4);
  return (device == Device::reference ? kForReference : partitioned) + (dataset.groups ? kForGroups : 0);
}

void for_each_part(const RowSet& rows, Workers& workers, const std::function<void(const Dataset&)>& visit) {
  constexpr std::int64_t kPartBytes = 16 << 20;
  if (rows.in_memory())
    return visit(Downloads(rows.stream).fetch_all(rows.classes ? without_models(*rows.classes) : rows.schema));
  RowSet loaded{rows.schema};
  Loader loader;
  for (const Extents& run : runs_of(rows.extents, kPartBytes / rows.row_bytes() + 1))
    visit(loaded.load(run, loader, workers));
}

void for_each_block(const RowSet& rows, Workers& workers, const VisitBlock& visit) {
  for_each_part(rows, workers, [&](const Dataset& part) {
    workers.run((part.labels.size + kPassRows - 1) / kPassRows, [&](std::int64_t block, int worker) {
      visit(part, block * kPassRows, std::min(kPassRows, part.labels.size - block * kPassRows), worker);
    });
  });
}

RowSet reweighed(const RowSet& rows, const std::function<void(const Dataset&, std::span<double>)>& change) {
  const auto buffer = std::make_shared<Buffer>();
  const auto file = rows.in_memory() ? nullptr : std::make_shared<ScratchFile>();
  RowSet result = rows;
  result.extents.clear();
  std::optional<Weights>& changed = result.classes ? result.classes->weights : result.schema.weights;
  changed = Weights{{nullptr, Type::float64, rows.schema.labels.size}};
  Workers one(1);
  for_each_part(rows, one, [&](const Dataset& part) {
    const std::span weights(buffer->reserve<double>(part.labels.size), part.labels.size);
    part.weights ? copy_values(part.weights->values, Type::float64, weights.data())
                 : void(std::ranges::fill(weights, 1));
    change(part, weights);
    if (!file) return void(changed = Weights{column(weights)});
    std::vector<Column> columns = columns_of(part);
    const auto place = columns.begin() + 1 + std::ssize(part.models);
    *(part.weights ? place : columns.emplace(place)) = column(weights);
    result.extents.emplace_back(columns, *file);
  });
  result.owners.push_back(file ? std::shared_ptr<const void>(file) : buffer);
  return result;
}

}  // namespace scoresweep::detail
