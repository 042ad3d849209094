#pragma once

#include "ingest/collector.hpp"
#include "io/evaluate_files.hpp"
#include "io/reader.hpp"

namespace scoresweep::detail {

/// Evaluates the inputs side by side, matched on --join. The columns in use are held in memory.
Report evaluate_joined(const FileJob& job, const ReadOptions& options, const Evaluate& evaluate, RowStore& store);

}  // namespace scoresweep::detail
