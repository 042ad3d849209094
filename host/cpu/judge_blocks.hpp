// What `judge_row` adds up, a block of rows at a time. That is several times as fast, where the keys are few.
#pragma once

#include <span>

#include "cpu/rows.hpp"

namespace scoresweep::detail::cpu {

/// It takes multilabel models and predicted classes.
bool suits_blocks(const ClassBatch& batch, const ClassRows& rows, RowRange range);
KeyedMasses judge_blocks(const ClassBatch& batch, const ClassRows& rows, RowRange range);

/// The entries of a table by key that are not zero.
KeyedMasses keyed(std::span<const Mass> table);

}  // namespace scoresweep::detail::cpu
