#pragma once

#include "backend/backend.hpp"
#include "spill/partition.hpp"

namespace scoresweep::detail {

/// One model's rows, cut into ranges of score. A range has at most about `most_rows`, unless it is a single score.
class ScoreRanges {
 public:
  /// The scores are column `scores` of `rows`. Throws InvalidRows at a NaN.
  ScoreRanges(const Extents& rows, std::span<const Type> types, std::size_t scores, bool lower, std::int64_t most_rows,
              std::int64_t memory, Workers& workers);

  [[nodiscard]] std::size_t size() const { return first_keys_.size(); }
  [[nodiscard]] const Extents& rows(std::size_t range) const { return partition_.parts[range]; }
  [[nodiscard]] WideKey first_key(std::size_t range) const { return first_keys_[range]; }
  [[nodiscard]] WideKey last_key(std::size_t range) const {
    return range + 1 < size() ? first_keys_[range + 1] - 1 : ~WideKey{};
  }

 private:
  std::vector<WideKey> first_keys_;
  Partition partition_;
};

}  // namespace scoresweep::detail
