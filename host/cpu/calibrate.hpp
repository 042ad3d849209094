#pragma once

#include "backend/backend.hpp"

namespace scoresweep::detail::cpu {

/// One pass over each job, with no sweep. `units` must be above the weights, as those of a census are.
CalibrationSums calibrate(const Batch& batch, Units units, Binning binning, Workers& workers);

}  // namespace scoresweep::detail::cpu
