// The calibration sums of rows in host memory.
#pragma once

#include <mutex>

#include "backend/backend.hpp"
#include "backend/host/piece.hpp"

namespace scoresweep::detail::cpu {

/// One job, and the sums of its batch, to which threads add the job's rows.
struct CalibrationJob {
  const Batch& batch;
  std::int64_t index;
  WeightUnits units;  ///< above the weights, as those of the label totals are
  CalibrationSums& sums;
  std::mutex mutex{};
};

/// Adds all rows of the job, in one pass over its columns.
void calibrate(CalibrationJob& job, Workers& workers);

/// Adds partitioned rows. That is quicker, since a narrow range of score nearly always lies in one bin.
template <class Key>
void calibrate(CalibrationJob& job, Piece<Key> piece, std::int64_t segment);

}  // namespace scoresweep::detail::cpu
