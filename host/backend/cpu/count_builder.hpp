// The CPU's builder for scores with few distinct values. Their counts are their sweep, so no row is partitioned.
#pragma once

#include <optional>

#include "backend/backend.hpp"
#include "backend/host/piece.hpp"

namespace scoresweep::detail::cpu {

/// Counts each distinct score in each class: in a histogram for 16-bit scores, and in a hash table for rounded ones.
class CountBuilder {
 public:
  /// The sweep is complete, and lasts until the next call. There is none where the rows must be ranked, which does not
  /// depend on the number of threads. Throws InvalidRows at a NaN score.
  std::optional<Sweep> sweep(const Batch& batch, const Job& job, const RangeCarry& carry, Builder forced,
                             Workers& workers);

 private:
  // These fill the steps from the sum at their start, and return how many there are.
  std::int64_t by_histogram(const Batch& batch, const Job& job, FixedSums sum, Workers& workers);
  template <class Key>
  std::optional<std::int64_t> by_hash_table(const Batch& batch, const Job& job, FixedSums sum, Workers& workers);

  Buffer tables_;  // one for each part of the rows
  Steps steps_;
};

}  // namespace scoresweep::detail::cpu
