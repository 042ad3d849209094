// Sweeps that are built one range of scores at a time, each starting where the range above ended.
#pragma once

#include <climits>
#include <span>
#include <vector>

#include "backend/backend.hpp"
#include "rows/partition.hpp"

namespace scoresweep::detail {

/// Adds the label totals of other rows, taken in the same units.
void add_to(LabelTotals& sum, const LabelTotals& more);

/// The units of all rows, from the label totals of their parts.
class CommonUnits {
 public:
  /// Of the overall cut.
  void add(const LabelTotals& part);
  void add(CommonUnits other);
  [[nodiscard]] WeightUnits get() const;

 private:
  WeightUnits largest_{INT_MIN, INT_MIN};
};

/// Those of the first range.
std::vector<RangeCarry> carry_at_top(const LabelTotals& whole);
/// Makes them those of the next.
void move_past(std::vector<RangeCarry>& carry, const LabelTotals& range);

/// What a query of several models asks of one of them.
SweepQuery about_model(SweepQuery query, std::size_t model);

/// What to ask of a range, given what is asked of one model's whole sweeps.
SweepQuery about_range(const SweepQuery& whole, KeyRange keys, std::span<const RangeCarry> carry);

/// Continues the results of `whole` with those found in the next range.
void add_range(SweepResult& result, const SweepQuery& whole, KeyRange keys, const SweepResult& found,
               std::int64_t sweeps);

/// Rows of one score are one step, so counting them is enough, however many they are. Leaves the calibration empty.
SweepResult answer_tie(WideKey key, const LabelTotals& held, bool weighted, const SweepQuery& query);

}  // namespace scoresweep::detail
