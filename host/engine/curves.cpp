#include "engine/curves.hpp"

#include <algorithm>
#include <vector>

namespace scoresweep::detail {

void add_slice_columns(std::vector<std::string>& names, const Slice& slice) {
  for (const auto& [column, value] : slice) {
    if (std::ranges::count(names, column) == 0) names.push_back(column);
  }
}

void send_curve(const Sweep& range, std::string_view model, const Slice& slice,
                std::span<const std::string> slice_columns, ScoreOrder order, const Scale& scale,
                const std::function<void(const CurvePiece&)>& receive) {
  constexpr std::int64_t kPiece = 1 << 16;
  const Counts total = scale.reported(range.total);
  const std::int64_t room = std::min(kPiece, range.size);
  std::vector<double> threshold(room);
  std::vector<double> tp(room);
  std::vector<double> fp(room);
  for (std::int64_t first = 0; first < range.size; first += kPiece) {
    std::size_t size = 0;
    for (std::int64_t i = first; i < std::min(first + kPiece, range.size); ++i) {
      const Step step = range.step(i);
      const Counts counts = scale.reported(step.at);
      threshold[size] = order.threshold(range.key[i]);
      tp[size] = counts.pos;
      fp[size] = counts.neg;
      size += (step.at.pos != step.above.pos) | (step.at.neg != step.above.neg);  // a step may hold no rows
    }
    if (size == 0) continue;
    receive({model,
             slice,
             total.pos,
             total.neg,
             {threshold.data(), size},
             {tp.data(), size},
             {fp.data(), size},
             slice_columns});
  }
}

}  // namespace scoresweep::detail
