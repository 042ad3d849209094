// Out-of-core evaluation: takes rows that do not fit in memory to a back end, one range of score at a time.
#pragma once

#include <cstdint>
#include <functional>

#include "engine/results.hpp"
#include "rows/partition.hpp"
#include "rows/row_set.hpp"

namespace scoresweep::detail {

/// Evaluates rows that do not fit in memory, or on the device, a part at a time: each model by ranges of score, and
/// groups by their ids. The results are those of evaluating all rows at once.
class Streaming {
 public:
  /// Holds about `memory` bytes of the host's.
  Streaming(Backend& backend, Device device, Workers& workers, std::int64_t memory)
      : backend_(backend), device_(device), workers_(workers), memory_(memory) {}

  void measure(const RowSet& rows, const Request& request, Results& results);

  /// Answers for every model under one cut, as a back end would for all rows at once.
  SweepResult measure(const RowSet& rows, Cut cut, const SweepQuery& query);

  void measure_groups(RowSet rows, WeightUnits units, GroupAreas& areas);

  /// Calls `visit` with one model's rows, in parts that fit, from the most positive scores on.
  void for_each_part(const RowSet& rows, std::size_t model, const std::function<void(const Dataset&)>& visit);

 private:
  class RangedSource;

  [[nodiscard]] std::int64_t most_rows(const Dataset& schema) const;
  ScoreRanges cut_into_ranges(const RowSet& one_model);
  std::vector<LabelTotals> count_labels_by_cut(const RowSet& rows);

  Backend& backend_;
  Device device_;
  Workers& workers_;
  std::int64_t memory_;
  Loader loader_;
};

}  // namespace scoresweep::detail
