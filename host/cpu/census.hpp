#pragma once

#include "backend/backend.hpp"

namespace scoresweep::detail::cpu {

/// Throws InvalidRows at a bad label, weight or segment id.
Census take_census(const Batch& batch, Workers& workers);

}  // namespace scoresweep::detail::cpu
