#pragma once

#include <cstdint>
#include <functional>
#include <span>

#include "driver/row_source.hpp"

namespace scoresweep::detail {

/// What one model has at some of its distinct scores within one slice.
struct TallyPiece {
  const Model& model;
  const Slice& slice;
  std::span<const double> score;
  std::span<const std::int64_t> rows;
  std::span<const double> positives;  ///< in weight
  std::span<const double> negatives;
};

struct TallyRequest {
  Cut cut;
  double negative_rate = 1;
  std::function<void(const TallyPiece&)> receive;
};

/// Tallies the one model of a host dataset that has no rows of weight zero.
void tally(Backend& backend, const Dataset& dataset, const TallyRequest& request);

}  // namespace scoresweep::detail
