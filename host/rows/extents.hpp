// Rows that are too many to hold at once, as a list of extents that each lie in a temporary file or in the caller's
// memory.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include <scoresweep/dataset.hpp>

#include "rows/scratch_file.hpp"
#include "support/buffer.hpp"
#include "support/workers.hpp"

namespace scoresweep::detail {

/// Copies host values to contiguous memory, as their own type or widened to float32 or float64.
void copy_values(const Column& from, Type type, void* destination);

/// Stores a score in a floating-point `type` that holds it exactly.
void put_score(double score, Type type, void* place);

class Extent {
 public:
  /// Refers to host columns.
  explicit Extent(std::span<const Column> columns);
  /// Writes contiguous host columns to `file`.
  Extent(std::span<const Column> columns, ScratchFile& file);

  [[nodiscard]] std::int64_t rows() const { return columns_.front().size; }
  [[nodiscard]] Extent part(std::int64_t first, std::int64_t count) const;
  /// Only the columns at these positions.
  [[nodiscard]] Extent select(std::span<const std::size_t> positions) const;
  void read(std::size_t column, Type type, void* destination) const;
  /// Has the disk start on the rows, so that a later `read` need not wait.
  void prefetch() const;

 private:
  Extent() = default;

  std::vector<Column> columns_;  // on disk, only their types and sizes count
  std::vector<std::int64_t> offsets_;
  const ScratchFile* file_ = nullptr;
};

using Extents = std::vector<Extent>;

std::int64_t rows_in(const Extents& extents);
Extents select(const Extents& extents, std::span<const std::size_t> positions);
/// The same rows in runs of at most `most_rows`.
std::vector<Extents> runs_of(const Extents& extents, std::int64_t most_rows);

/// Brings extents into memory, which it reuses.
class Loader {
 public:
  /// Contiguous columns of these types. They last until the next call.
  std::vector<Column> load(const Extents& extents, std::span<const Type> types, Workers& workers);

 private:
  std::vector<Buffer> buffers_;
};

}  // namespace scoresweep::detail
