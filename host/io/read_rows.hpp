// Reads files of rows, stacked or joined.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <scoresweep/scoresweep.hpp>

#include "ingest/selection.hpp"
#include "io/inputs.hpp"
#include "rows/row_set.hpp"

namespace scoresweep::detail {

struct Progress {
  std::int64_t rows = 0;             ///< read so far
  std::optional<double> share_read;  ///< unknown for a pipe
};

struct TallyInfo;
struct TallyPiece;

struct FileJob {
  std::vector<InputFile> inputs;
  Selection selection;
  Execution execution;
  std::optional<std::int64_t> memory_limit{};   ///< bytes
  std::function<void(Progress)> on_progress{};  ///< called from any thread, never by two at once
  std::function<void(const TallyInfo&, const TallyPiece&)> on_tally{};
  /// Gets the report while its rows are still there.
  std::function<void(const Report&, std::span<const RowSet>)> on_report{};
  std::size_t block_bytes = 256 << 10;  ///< of text, which one thread parses at a time
};

/// Rows that outgrow `memory` go to disk. `request` is that of the binary evaluation to come, whose results need memory
/// too; null for classes. Throws InputError or SystemError.
RowSet read_rows(const FileJob& job, std::int64_t memory, const Request* request);

}  // namespace scoresweep::detail
