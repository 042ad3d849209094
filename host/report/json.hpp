#pragma once

#include <scoresweep/report.hpp>

#include "report/bulk_text.hpp"

namespace scoresweep::detail {

/// One object: `settings` first, then each table as a list of rows, one row a line.
void write_json(const Report& report, TextStream& stream);

}  // namespace scoresweep::detail
