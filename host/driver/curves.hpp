#pragma once

#include <functional>
#include <string_view>

#include <scoresweep/request.hpp>

#include "driver/score_order.hpp"
#include "metrics/scale.hpp"

namespace scoresweep::detail {

/// Hands a range of a complete sweep to `receive` as thresholds and reported counts, a bounded piece at a time.
void send_curve(const Sweep& range, std::string_view model, const Slice& slice, ScoreOrder order, const Scale& scale,
                const std::function<void(const CurvePiece&)>& receive);

}  // namespace scoresweep::detail
