// The intervals of multiclass and multilabel models. Each class against the rest has a binary model's closed forms.
#pragma once

#include "binary/intervals.hpp"
#include "multiclass/evaluate.hpp"

namespace scoresweep::detail {

/// The dataset is in host memory, unless no interval is asked for. `read` gives the order of its rows.
std::unique_ptr<IntervalSource> class_intervals(Engine& engine, Device device, const ClassDataset& dataset,
                                                const RowSet& read, const ClassResults& results);

}  // namespace scoresweep::detail
