#include "rows/row_set.hpp"

#include <algorithm>
#include <utility>

#include "rows/dataset_columns.hpp"
#include "rows/downloads.hpp"

namespace scoresweep::detail {
namespace {

/// Lets `remove` take columns out of a dataset, and returns the positions that the others had.
template <class Remove>
std::vector<std::size_t> positions_after(Dataset& dataset, Remove remove) {
  // While it does, each column has its position in place of its size.
  const std::vector<Column> before = columns_of(dataset);
  for_each_column(dataset, [position = 0](Column& column) mutable { column.size = position++; });
  remove(dataset);
  std::vector<std::size_t> positions;
  for_each_column(dataset, [&](Column& column) { column = before[positions.emplace_back(column.size)]; });
  return positions;
}

}  // namespace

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
  RowSet selected{schema, {}, order};
  selected.extents = detail::select(extents, positions_after(selected.schema, [&](Dataset& own) {
                                      own.models =
                                          std::vector(own.models.begin() + first, own.models.begin() + first + count);
                                      if (!groups) own.groups.reset();
                                    }));
  return selected;
}

void RowSet::drop_last_slicing() {
  if (classes) return classes->slicings.pop_back();
  extents = detail::select(extents, positions_after(schema, [](Dataset& own) { own.slicings.pop_back(); }));
}

void RowSet::drop_costs() {
  extents = detail::select(extents, positions_after(schema, [](Dataset& own) { own.costs.reset(); }));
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
