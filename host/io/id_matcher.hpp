#pragma once

#include <vector>

#include "io/evaluate_files.hpp"
#include "io/held_rows.hpp"

namespace scoresweep::detail {

/// For each input, its row in every joined row. Joined rows are in the order in which their ids first appear. The ids
/// are in slot 0, as text. Throws InputError if one is missing, or is repeated within an input.
std::vector<std::vector<HeldRows::Row>> match_ids(const FileJob& job, const std::vector<HeldRows>& inputs);

}  // namespace scoresweep::detail
