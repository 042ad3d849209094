// Reads tallies: files of the counts at every distinct score.
#pragma once

#include "io/read_rows.hpp"
#include "io/tally/tally_format.hpp"
#include "rows/row_set.hpp"

namespace scoresweep::detail {

/// Whether the job names no labels, and its first input has the columns of a tally.
bool reads_tallies(const FileJob& job);

struct Tallies {
  std::vector<RowSet> models;  ///< each count is a weighted row
  TallyInfo info;              ///< of the first file
  double negative_rate = 1;    ///< that all were saved with, and that the rows leave out again
};

/// Throws InputError, also for what the request asks and tallies cannot give.
Tallies read_tallies(const FileJob& job, std::int64_t memory, const Request& request);

}  // namespace scoresweep::detail
