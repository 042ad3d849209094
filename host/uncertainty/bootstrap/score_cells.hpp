// The cells of a bootstrap's table that stand for a sweep: its rows between a few hundred thresholds, and at each.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "backend/host/key_map.hpp"
#include "engine/measurement.hpp"
#include "uncertainty/bootstrap/buckets.hpp"

namespace scoresweep::detail {

/// The cells of one sweep. They come in pairs, for the positives and the negatives: before the first edge, at it,
/// before the next, and so on to those past the last. Then come the squared weights, and any sums of calibration in the
/// order of CalibrationSums.
struct ScoreGrid {
  static constexpr WideKey kEnd = ~WideKey{0};

  std::vector<WideKey> edges;  ///< ascending, with `kEnd` last
  Counts quanta;               ///< of a weight of 1
  std::int64_t first_cell = 0;

  [[nodiscard]] std::int64_t calibration_cell() const { return first_cell + 4 * std::ssize(edges); }
};

/// The cells of one job under one cut.
struct ScoreCells {
  /// For a model that has been measured.
  static ScoreCells of(const Measurement& measured, std::size_t model, Cut cut);

  /// `most` bounds the weight of each class.
  void add_segment(std::vector<WideKey> thresholds, Counts most);

  Cut cut = kOverall;
  ScoreOrder order{};
  WeightUnits units{};
  std::optional<Binning> calibration{};
  std::vector<ScoreGrid> grids{};  ///< by segment
  std::int64_t size = 0;
};

/// Adds rows to those cells. Threads may share it.
class ScoreCounter {
 public:
  /// Refers to `cells`.
  explicit ScoreCounter(const ScoreCells& cells);

  /// With `factors`, each row weighs so many times its weight, which must not add to any class's total.
  void count(const Column& scores, const Truth& truth, RowBlock& block, const double* factors = nullptr) const;

 private:
  /// Replaces each key with 2i before edge i, and 2i + 1 at it.
  void find_slots(const RowBlock& block, WideKey* keys) const;

  const ScoreCells& cells_;
  // A single segment has a map that takes most keys straight to their edge.
  cpu::KeyMap<WideKey> map_;
  std::vector<std::uint32_t> first_edges_;  // by cell of the map
};

/// Counts the cells of one of a dataset's models, wherever its rows are.
using CountScores = std::function<void(std::size_t model, const ScoreCells&, const Buckets&, CellWindow)>;

/// The same for rows on this machine, in host memory or on disk.
void count_scores(const RowSet& rows, std::size_t model, const ScoreCells& cells, const Buckets& buckets,
                  CellWindow window, Workers& workers);

}  // namespace scoresweep::detail
