#pragma once

#include "driver/row_store.hpp"
#include "io/evaluate_files.hpp"
#include "io/reader.hpp"

namespace scoresweep::detail {

/// Evaluates the inputs side by side, matched on --join. The columns in use are held in memory.
Report evaluate_joined(const FileJob& job, const ReadOptions& options, const Request& request, RowStore& store);

}  // namespace scoresweep::detail
