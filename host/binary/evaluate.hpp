// The evaluation of binary classifiers: from rows and a request to a report.
#pragma once

#include <span>

#include "engine/engine.hpp"
#include "rows/row_set.hpp"
#include "uncertainty/bootstrap/score_cells.hpp"

namespace scoresweep::detail {

/// `rows` has one entry with all models or, as from tallies, one for each. Remote rows come with `count`, for the
/// bootstrap. The request must be resolved. Throws InputError or SystemError.
Report evaluate_binary(Engine& engine, std::span<const RowSet> rows, const Request& request,
                       CountScores count = nullptr);

inline Report evaluate_binary(Engine& engine, const RowSet& rows, const Request& request) {
  return evaluate_binary(engine, {&rows, 1}, request);
}

}  // namespace scoresweep::detail
