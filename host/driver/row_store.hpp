#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include <scoresweep/scoresweep.hpp>

namespace scoresweep::detail {

/// Gathers rows that arrive in pieces, and evaluates them together. What passes the memory limit goes to disk.
class RowStore {
 public:
  /// The ids of slices and groups are handed out while reading, so what they stand for is known only at the end.
  struct Ids {
    std::vector<std::vector<Slice>> slices{};  ///< for each slicing, in any order
    std::int64_t groups = 0;
  };

  /// `memory_limit` is in bytes, for the rows and their evaluation.
  RowStore(Execution execution, std::int64_t memory_limit);
  ~RowStore();

  /// Copies host rows; several threads may call at once. Labels are uint8, ids int32 and weights float64. Every piece
  /// has the same models and optional columns, but a model's type may differ: it widens to hold them all.
  void append(const Dataset& piece);

  /// Once, after the last piece.
  Report evaluate(Ids ids, const Request& request);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// A share of what the machine, or the container, allows.
std::int64_t default_memory_limit();

}  // namespace scoresweep::detail
