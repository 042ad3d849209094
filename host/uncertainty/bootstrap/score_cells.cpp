#include "uncertainty/bootstrap/score_cells.hpp"

#include <array>
#include <cmath>

#include "support/sorted.hpp"

namespace scoresweep::detail {
namespace {

template <class Key>
void read_wide_keys(const Column& scores, bool lower, WideKey* keys) {
  with_reader(scores, [&](auto read) {
    for (std::int64_t i = 0; i < scores.size; ++i) keys[i] = key_of<Key>(static_cast<ScoreOf<Key>>(read(i)), lower);
  });
}

/// The first edge that is not before the key. The search has no branch to mispredict, so the rows' searches overlap.
std::size_t search(const std::vector<WideKey>& edges, WideKey key) {
  std::size_t first = 0;
  for (std::size_t left = edges.size(); left > 1; left -= left / 2) {
    first += left / 2 & -static_cast<std::size_t>(edges[first + left / 2 - 1] < key);
  }
  return first;
}

}  // namespace

ScoreCells ScoreCells::of(const Measurement& measured, std::size_t model, Cut cut) {
  ScoreCells cells{cut, measured.order(model), measured.units()};
  const Request& request = measured.plan().request();
  if (request.calibration) cells.calibration = Binning{request.bins, request.logits};
  for (SliceRef place{cut}; place.segment < measured.segment_count(cut); ++place.segment) {
    cells.add_segment(measured.edges(model, place), measured.in_weight(measured.total(place)));
  }
  return cells;
}

void ScoreCells::add_segment(std::vector<WideKey> thresholds, Counts most) {
  std::erase(thresholds, kFlagNothing);
  thresholds.push_back(ScoreGrid::kEnd);
  sort_distinct(thresholds);
  grids.push_back({std::move(thresholds), {quanta_for(most.pos), quanta_for(most.neg)}, size});
  size =
      grids.back().calibration_cell() + (calibration ? 2 * (calibration->bins * kMoments + calibration->tiers()) : 0);
}

ScoreCounter::ScoreCounter(const ScoreCells& cells) : cells_(cells) {
  constexpr std::int64_t kZones = 4096;
  constexpr std::size_t kCellsPerEdge = 32;
  if (cells.grids.size() != 1 || cells.grids.front().edges.size() == 1) return;
  const std::span edges(cells.grids.front().edges.data(), cells.grids.front().edges.size() - 1);
  map_.fit(edges, kZones, kCellsPerEdge);
  std::vector<std::uint32_t> mapped(edges.size());
  map_.apply(edges.data(), std::ssize(edges), mapped.data());
  for (std::uint32_t edge = 0; edge < mapped.size(); ++edge) first_edges_.resize(mapped[edge] + 1, edge);
}

void ScoreCounter::find_slots(const RowBlock& block, WideKey* keys) const {
  const std::int64_t count = block.range().count;
  if (first_edges_.empty()) {
    for (std::int64_t i = 0; i < count; ++i) {
      const std::vector<WideKey>& edges = cells_.grids[block.segment(i)].edges;
      const std::size_t edge = search(edges, keys[i]);
      keys[i] = 2 * edge + (edges[edge] == keys[i] ? 1 : 0);
    }
    return;
  }
  std::array<std::uint32_t, cpu::kBlockRows> mapped;
  map_.apply(keys, count, mapped.data());
  const WideKey* const edges = cells_.grids.front().edges.data();
  for (std::int64_t i = 0; i < count; ++i) {
    std::size_t edge = first_edges_[mapped[i]];
    edge += edges[edge] < keys[i] ? 1 : 0;
    while (edges[edge] < keys[i]) ++edge;
    keys[i] = 2 * edge + (edges[edge] == keys[i] ? 1 : 0);
  }
}

void ScoreCounter::count(const Column& scores, const Truth& truth, RowBlock& block, const double* factors) const {
  const auto& [cut, order, units, calibration, grids, size] = cells_;
  const cpu::RowRange rows = block.range();
  const Column own = scores.rows(rows.first, rows.count);
  std::array<WideKey, cpu::kBlockRows> slots;
  std::array<std::uint8_t, cpu::kBlockRows> flags;
  std::array<double, cpu::kBlockRows> quanta;
  (order.type == Type::float64 ? read_wide_keys<std::uint64_t> : read_wide_keys<std::uint32_t>)(own, order.lower,
                                                                                                slots.data());
  cpu::read_flags(truth, rows, flags.data());
  find_slots(block, slots.data());
  for (std::int64_t i = 0; i < rows.count; ++i) {
    const ScoreGrid& grid = grids[block.segment(i)];
    quanta[i] = std::array{grid.quanta.neg, grid.quanta.pos}[flags[i]] * (factors != nullptr ? factors[i] : 1);
    block.add(i, grid.first_cell + 2 * static_cast<std::int64_t>(slots[i]) + 1 - flags[i], quanta[i]);
  }
  if (const auto& weights = block.dataset().weights; weights && !weights->are_counts) {
    for (std::int64_t i = 0; i < rows.count; ++i) {
      const double share = share_of_unit(block.weight(i), units.exponent(flags[i] != 0));
      block.add(i, grids[block.segment(i)].calibration_cell() - 1 - flags[i], quanta[i] * share);
    }
  }
  if (!calibration) return;

  const CalibrationBinner binner(*calibration, order.type, order.lower);
  for (std::int64_t i = 0; i < rows.count; ++i) {
    if (block.weight(i) == 0) continue;
    const double score = value_at(own, i);
    const CalibrationTerms terms = binner.terms_of(score, flags[i] != 0);
    const std::int64_t first = grids[block.segment(i)].calibration_cell();
    std::int64_t cell = first + (2 * binner.bin(calibration->logits ? terms.probability : score) + flags[i]) * kMoments;
    for (const double moment : terms.moments(quanta[i])) block.add(i, cell++, moment);
    if (terms.loss < Binning::kLargeLoss) continue;
    block.add(i, first + std::int64_t{2} * (calibration->bins * kMoments + terms.tier()) + flags[i],
              quanta[i] * to_double(terms.large_loss(1), true));
  }
}

void count_scores(const RowSet& rows, std::size_t model, const ScoreCells& cells, const Buckets& buckets,
                  CellWindow window, Workers& workers) {
  const ScoreCounter counter(cells);
  const auto add = [&](RowBlock& block) {
    counter.count(block.dataset().models.front().scores, {block.dataset().labels}, block);
  };
  count_cells(rows.select(model, 1, true), buckets, cells.cut, add, window, workers);
}

}  // namespace scoresweep::detail
