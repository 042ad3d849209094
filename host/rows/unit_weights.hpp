// Finds weights that are all 0 or 1. They count rows, so all that needs unweighted rows holds for them too.
#pragma once

#include <optional>

#include <scoresweep/dataset.hpp>
#include <scoresweep/evaluator.hpp>

namespace scoresweep::detail {

/// Stops at the first other weight.
bool are_zeros_and_ones(const Column& weights, CUstream_st* stream = nullptr);

/// Whether weights are to be marked as counts. On a device they are looked at only where `it_matters`.
inline bool are_unmarked_counts(const std::optional<Weights>& weights, bool it_matters, CUstream_st* stream) {
  return weights && !weights->are_counts && (it_matters || weights->values.memory == Memory::host) &&
         are_zeros_and_ones(weights->values, stream);
}

}  // namespace scoresweep::detail
