#include "rows/row_store.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include <scoresweep/error.hpp>

#include "metrics/score_order.hpp"
#include "rows/dataset_columns.hpp"
#include "rows/slice_order.hpp"
#include "support/text.hpp"

namespace scoresweep::detail {
namespace {

/// Each class against the rest is a binary evaluation. The micro average also sweeps a copy of all of one model's
/// scores, each with its label, weight and slice.
std::int64_t working_bytes_of_classes(const ClassDataset& piece, Device device) {
  constexpr std::int64_t kForCounting = 48;
  const std::int64_t aux_columns = 1 + 2 * ((piece.weights ? sizeof(double) : 0) + (piece.slicings.empty() ? 0 : 4));
  Dataset one_class = without_models(piece);
  std::int64_t most = 0;
  for (const ClassModel& model : piece.models) {
    if (model.scores.empty()) continue;
    one_class.models.push_back({{}, model.scores.front()});
    const std::int64_t key = std::max(size_of(model.scores.front().type), 4);
    most = std::max(most, std::ssize(model.scores) * (2 * key + aux_columns));
  }
  return working_bytes(one_class, device) + kForCounting + most;
}

/// Weights are counts only if those of every piece are.
void merge_weights(std::optional<Weights>& all, const std::optional<Weights>& piece) {
  if (all && piece) all->are_counts &= piece->are_counts;
}

}  // namespace

void RowStore::append(const Dataset& piece, Rank rank) {
  std::unique_lock planning(planning_);
  if (columns_.empty()) rows_.schema = piece;
  merge_weights(rows_.schema.weights, piece.weights);
  add(columns_of(piece), working_bytes(piece, device_), rank, planning);
}

void RowStore::append(const ClassDataset& piece, Rank rank) {
  std::unique_lock planning(planning_);
  if (columns_.empty()) rows_.classes = piece;
  if (rows_.classes) merge_weights(rows_.classes->weights, piece.weights);
  add(columns_of(piece), working_bytes_of_classes(piece, device_), rank, planning);
}

void RowStore::add(const std::vector<Column>& piece, std::int64_t working_bytes, Rank rank,
                   std::unique_lock<std::mutex>& planning) {
  if (failure_) std::rethrow_exception(failure_);
  working_bytes_ = std::max(working_bytes_, working_bytes);
  std::optional<std::int64_t> first;
  try {
    first = make_room(piece);
    if (first) pieces_.emplace_back(rank, piece.front().size);
  } catch (...) {
    failure_ = std::current_exception();
    throw;
  }
  if (first) {
    const std::shared_lock copying(copying_);
    planning.unlock();
    for (std::size_t i = 0; i < piece.size(); ++i) {
      const Type type = columns_[i].type;
      copy_values(piece[i], type, buffers_[i].data<char>() + *first * size_of(type));
    }
  } else {
    planning.unlock();
    Extent written(piece, *file_);
    planning.lock();
    rows_.extents.push_back(std::move(written));
    pieces_.emplace_back(rank, piece.front().size);
  }
}

std::optional<std::int64_t> RowStore::make_room(const std::vector<Column>& piece) {
  if (columns_.empty()) {
    for (const Column& column : piece) columns_.push_back({nullptr, column.type, 0});
    buffers_.resize(piece.size());
  }
  std::int64_t row_bytes = working_bytes_;
  for (std::size_t i = 0; i < piece.size(); ++i) {
    if (piece[i].type != columns_[i].type) widen(i, piece[i].type);
    row_bytes += size_of(columns_[i].type);
  }
  const std::int64_t first = columns_.front().size;
  const std::int64_t rows = first + piece.front().size;
  const std::int64_t most_rows = budget_.for_rows() / row_bytes;
  if (rows > most_rows && rows_.classes) {
    throw InputError(
        fmt::format("classes are evaluated in memory, and the limit has room for only {} of these rows",
                    with_commas(most_rows)),
        "raise --memory-limit, which is half the available memory by default, or keep fewer rows with --where");
  }
  if (!file_ && rows > most_rows) spill();
  if (!file_ && rows > capacity_) {
    const std::unique_lock alone(copying_);
    capacity_ = rows + rows / 2;
    auto buffer = buffers_.begin();
    for (Column& column : columns_) column.data = buffer++->reserve<char>(capacity_ * size_of(column.type));
  }
  for (Column& column : columns_) column.size = rows;
  return file_ ? std::nullopt : std::optional(first);
}

void RowStore::widen(std::size_t column, Type own) {
  Column& stored = columns_[column];
  rows_.mixed_types.insert({own, stored.type});
  const Type type = wider_of(stored.type, own);
  if (type == stored.type) return;
  const std::unique_lock alone(copying_);
  if (!file_) {
    Buffer wide;
    copy_values(stored, type, wide.reserve<char>(capacity_ * size_of(type)));
    stored.data = wide.data<char>();
    buffers_[column] = std::move(wide);
  }
  stored.type = type;
}

void RowStore::spill() {
  const std::unique_lock alone(copying_);
  auto file = std::make_unique<ScratchFile>();
  // In several extents, so that several threads can read them back.
  constexpr std::int64_t kExtentRows = 1 << 20;
  const Extent all(columns_, *file);
  for (std::int64_t first = 0; first < all.rows(); first += kExtentRows) {
    rows_.extents.push_back(all.part(first, std::min(kExtentRows, all.rows() - first)));
  }
  file_ = std::move(file);
  buffers_.clear();
  for (Column& column : columns_) column.data = nullptr;
}

std::vector<InputRun> RowStore::input_order() const {
  std::vector<InputRun> runs(pieces_.size());
  for (std::size_t i = 1; i < pieces_.size(); ++i) runs[i].first_row = runs[i - 1].first_row + pieces_[i - 1].second;
  std::vector<std::size_t> by_rank(pieces_.size());
  std::iota(by_rank.begin(), by_rank.end(), 0);
  std::ranges::sort(by_rank, {}, [&](std::size_t i) { return std::pair(pieces_[i].first, i); });
  for (std::int64_t position = 0; const std::size_t i : by_rank) {
    runs[i].position = position;
    position += pieces_[i].second;
  }
  return runs;
}

void RowStore::clear() {
  pieces_.clear();
  rows_ = {};
  columns_.clear();
  working_bytes_ = 0;
  buffers_.clear();
  capacity_ = 0;
  file_.reset();
}

RowSet RowStore::finish(Ids ids) {
  const auto complete = [&](auto& schema) {
    point_at(schema, columns_);
    for (std::size_t i = 0; i < schema.slicings.size(); ++i) {
      auto& [column, slices] = schema.slicings[i];
      slices = std::move(ids.slices[i]);
      if (!ids.sort_slices || file_) continue;
      Buffer& own = *std::ranges::find(buffers_, column.data, &Buffer::data<const void>);
      sort_slices(slices, {own.data<std::int32_t>(), static_cast<std::size_t>(column.size)});
    }
    if (schema.groups) schema.groups->count = ids.groups;
  };
  if (!columns_.empty()) rows_.classes ? complete(*rows_.classes) : complete(rows_.schema);
  rows_.order = input_order();
  return std::move(rows_);
}

}  // namespace scoresweep::detail
