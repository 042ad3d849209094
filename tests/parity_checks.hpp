#pragma once

#include <vector>

#include "backend/backend.hpp"

namespace scoresweep::detail {

/// Each kind of area and goal, and the hull. `complete` adds what needs complete sweeps.
Questions every_question(bool complete);

/// For each job: thresholds on, beside and far from its scores.
std::vector<std::vector<WideKey>> some_probes(const Batch& batch);

/// Counts and choices must equal the reference's, and areas agree to 1e-13.
void expect_same_answers(Backend& backend, const Batch& batch, const Questions& questions, bool with_curves = true);

}  // namespace scoresweep::detail
