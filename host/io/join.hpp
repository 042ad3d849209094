// Reads inputs side by side for --join: a hash join on their ids.
#pragma once

#include "ingest/ingest.hpp"
#include "io/formats/reader.hpp"
#include "io/read_rows.hpp"

namespace scoresweep::detail {

/// Reads the inputs side by side, matched on --join. The columns in use are held in memory.
RowSet read_joined(const FileJob& job, const ReadOptions& options, std::int64_t memory, const Request* request);

}  // namespace scoresweep::detail
