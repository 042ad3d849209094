#pragma once

#include "backend/backend.hpp"

namespace scoresweep::detail::cpu {

/// Writes the areas, choices and hull of a sweep from `Steps` as those of sweep `index` in `answers`.
void reduce(const Sweep& sweep, const Questions& questions, Answers& answers, std::int64_t index);

}  // namespace scoresweep::detail::cpu
