// Rows of traffic have one id, that of their cell: a period, and a value in every other column. This says which period,
// slices and stratum each cell belongs to, so that counts by cell give all the others.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "rows/row_set.hpp"

namespace scoresweep::detail {

struct TrafficLayout {
  /// Throws InputError if there is no such `reference`, or no period after it.
  TrafficLayout(const std::vector<Slice>& cells, const TrafficColumns& columns,
                const std::optional<std::string>& reference);

  std::string period_column;
  std::vector<std::string> periods;  ///< in order
  std::size_t reference = 0;         ///< how many of them it spans
  std::vector<Slice> slices;         ///< overall first, and then in the order of the tables

  // By cell.
  std::vector<std::int32_t> period_of;
  std::vector<std::vector<std::int32_t>> slice_of;  ///< for each cut, of which the first is overall
  std::vector<std::int32_t> stratum_of;             ///< each period has its own; empty without --sampled-by

  [[nodiscard]] std::size_t cells() const { return period_of.size(); }
  /// A pair is one slice in one period.
  [[nodiscard]] std::size_t pairs() const { return slices.size() * periods.size(); }
  [[nodiscard]] std::size_t pair(std::size_t slice, std::size_t period) const {
    return slice * periods.size() + period;
  }

  /// Calls `visit(cell, pair)` for each cell in each cut.
  template <class Visit>
  void for_each_pair(Visit visit) const {
    for (const std::vector<std::int32_t>& cut : slice_of) {
      for (std::size_t cell = 0; cell < cells(); ++cell) visit(cell, pair(cut[cell], period_of[cell]));
    }
  }
};

}  // namespace scoresweep::detail
