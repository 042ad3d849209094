// Transposes columns of a row-major matrix. They share cache lines, so read one at a time, each would fetch them all.
#pragma once

#include <span>
#include <vector>

#include "backend/backend.hpp"
#include "support/buffer.hpp"

namespace scoresweep::detail::cpu {

/// Cuts the jobs into runs of up to `most` whose scores lie side by side. Most jobs have no such neighbour.
std::vector<std::span<Job>> runs_of_neighbours(std::span<Job> jobs, std::int64_t most);

/// Copies the scores of a run to `memory` in one pass, and points its jobs at their contiguous copies.
void transpose(std::span<Job> run, std::int64_t rows, Buffer& memory);

}  // namespace scoresweep::detail::cpu
