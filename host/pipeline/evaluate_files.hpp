// The whole way from files to a report: read, save a tally if that is asked for, and evaluate.
#pragma once

#include "io/read_rows.hpp"
#include "monitor/request.hpp"

namespace scoresweep::detail {

/// Each request must be resolved. These throw InputError or SystemError.
Report evaluate_files(FileJob job, const Request& request);
Report evaluate_files(FileJob job, const ClassRequest& request);
Report evaluate_files(FileJob job, const MonitorRequest& request);

}  // namespace scoresweep::detail
