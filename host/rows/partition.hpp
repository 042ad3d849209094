// Partitions rows on disk, as the first pass of an external sort does: by any rule, or into ranges of score that each
// fit in memory, with splitters from a sample.
#pragma once

#include <functional>
#include <memory>

#include "backend/backend.hpp"
#include "rows/extents.hpp"

namespace scoresweep::detail {

/// Rows that have been sorted into parts on disk, so that each part can be loaded alone.
struct Partition {
  /// Writes the part of each row of some contiguous columns.
  using Assign = std::function<void(std::span<const Column> columns, std::uint32_t* parts)>;

  /// Holds about `memory` bytes while it works.
  Partition(const Extents& rows, std::span<const Type> types, std::size_t count, const Assign& assign,
            std::int64_t memory, Workers& workers);

  std::unique_ptr<ScratchFile> file = std::make_unique<ScratchFile>();
  std::vector<Extents> parts;
};

/// Both ends are included.
struct KeyRange {
  WideKey first = 0;
  WideKey last = 0;

  [[nodiscard]] bool is_one_score() const { return first == last; }
};

inline KeyRange range_at(std::span<const WideKey> first_keys, std::size_t range) {
  return {first_keys[range], range + 1 < first_keys.size() ? first_keys[range + 1] - 1 : ~WideKey{}};
}

/// In order. The model's scores are column `scores` of `rows`.
std::vector<WideKey> sample_keys(const Extents& rows, std::size_t scores, const Model& model, std::int64_t count);

/// Where ranges begin that have at most about `most_rows`, unless they are a single score. `sample` is as above.
std::vector<WideKey> choose_first_keys(std::int64_t rows, std::int64_t most_rows,
                                       const std::function<std::vector<WideKey>(std::int64_t count)>& sample);

/// One model's rows, cut into ranges of score.
class ScoreRanges {
 public:
  /// The scores are column `scores` of `rows`. Throws InvalidRows at a NaN.
  ScoreRanges(const Extents& rows, std::span<const Type> types, std::size_t scores, bool lower,
              std::vector<WideKey> first_keys, std::int64_t memory, Workers& workers);

  [[nodiscard]] std::size_t size() const { return first_keys_.size(); }
  [[nodiscard]] const Extents& rows(std::size_t range) const { return partition_.parts[range]; }
  [[nodiscard]] KeyRange keys(std::size_t range) const { return range_at(first_keys_, range); }

 private:
  std::vector<WideKey> first_keys_;
  Partition partition_;
};

}  // namespace scoresweep::detail
