#include "rows/extents.hpp"

#include <algorithm>
#include <cstring>

#include "metrics/values.hpp"

namespace scoresweep::detail {

void copy_values(const Column& from, Type type, void* destination) {
  const int width = size_of(type);
  if (from.type == type && from.stride == 1) {
    std::memcpy(destination, from.data, from.size * width);
  } else if (from.type == type) {
    for (std::int64_t row = 0; row < from.size; ++row) {
      std::memcpy(static_cast<char*>(destination) + row * width, from.rows(row, 1).data, width);
    }
  } else {
    const auto widen = [&]<class Wide>(Wide* values) {
      with_reader(from, [&](auto read) {
        for (std::int64_t row = 0; row < from.size; ++row) values[row] = static_cast<Wide>(read(row));
      });
    };
    type == Type::float32 ? widen(static_cast<float*>(destination)) : widen(static_cast<double*>(destination));
  }
}

void put_score(double score, Type type, void* place) {
  const auto put = [place](auto value) { std::memcpy(place, &value, sizeof value); };
  switch (type) {
    case Type::float16: return put(static_cast<_Float16>(score));
    case Type::bfloat16:
      return put(static_cast<std::uint16_t>(bits_as<std::uint32_t>(static_cast<float>(score)) >> 16));
    case Type::float32: return put(static_cast<float>(score));
    default: return put(score);
  }
}

Extent::Extent(std::span<const Column> columns) : columns_(columns.begin(), columns.end()), offsets_(columns.size()) {}

Extent::Extent(std::span<const Column> columns, ScratchFile& file) : file_(&file) {
  for (const Column& column : columns) {
    columns_.push_back({nullptr, column.type, column.size});
    offsets_.push_back(file.append(column.data, column.size * size_of(column.type)));
  }
}

Extent Extent::part(std::int64_t first, std::int64_t count) const {
  Extent part = *this;
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    if (file_ == nullptr) part.columns_[i] = columns_[i].rows(first, count);
    part.columns_[i].size = count;
    part.offsets_[i] += first * size_of(columns_[i].type);
  }
  return part;
}

Extent Extent::select(std::span<const std::size_t> positions) const {
  Extent selected;
  selected.file_ = file_;
  for (const std::size_t position : positions) {
    selected.columns_.push_back(columns_[position]);
    selected.offsets_.push_back(offsets_[position]);
  }
  return selected;
}

void Extent::read(std::size_t column, Type type, void* destination) const {
  Column stored = columns_[column];
  Buffer narrow;
  if (file_ != nullptr) {
    const std::int64_t bytes = stored.size * size_of(stored.type);
    if (stored.type == type) return file_->read(offsets_[column], bytes, destination);
    file_->read(offsets_[column], bytes, narrow.reserve<char>(bytes));
    stored.data = narrow.data<char>();
  }
  copy_values(stored, type, destination);
}

void Extent::prefetch() const {
  for (std::size_t i = 0; file_ != nullptr && i < columns_.size(); ++i) {
    file_->prefetch(offsets_[i], columns_[i].size * size_of(columns_[i].type));
  }
}

std::int64_t rows_in(const Extents& extents) {
  std::int64_t rows = 0;
  for (const Extent& extent : extents) rows += extent.rows();
  return rows;
}

Extents select(const Extents& extents, std::span<const std::size_t> positions) {
  Extents selected;
  for (const Extent& extent : extents) selected.push_back(extent.select(positions));
  return selected;
}

std::vector<Extents> runs_of(const Extents& extents, std::int64_t most_rows) {
  std::vector<Extents> runs;
  std::int64_t room = 0;
  for (const Extent& extent : extents) {
    for (std::int64_t first = 0; first < extent.rows();) {
      if (room == 0) {
        runs.emplace_back();
        room = most_rows;
      }
      const std::int64_t count = std::min(room, extent.rows() - first);
      runs.back().push_back(extent.part(first, count));
      first += count;
      room -= count;
    }
  }
  return runs;
}

std::vector<Column> Loader::load(const Extents& extents, std::span<const Type> types, Workers& workers) {
  std::vector<std::int64_t> starts = {0};
  for (const Extent& extent : extents) starts.push_back(starts.back() + extent.rows());
  buffers_.resize(std::max(buffers_.size(), types.size()));
  std::vector<Column> columns;
  columns.reserve(types.size());
  for (std::size_t i = 0; i < types.size(); ++i) {
    columns.push_back({buffers_[i].reserve<char>(starts.back() * size_of(types[i])), types[i], starts.back()});
  }
  workers.run(std::ssize(extents), [&](std::int64_t extent, int) {
    for (std::size_t i = 0; i < types.size(); ++i) {
      extents[extent].read(i, types[i], buffers_[i].data<char>() + starts[extent] * size_of(types[i]));
    }
  });
  return columns;
}

}  // namespace scoresweep::detail
