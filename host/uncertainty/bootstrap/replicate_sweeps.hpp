// Turns the cells of a replicate back into sweeps, so that the usual formulas and tables can read it.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "uncertainty/bootstrap/replicates.hpp"
#include "uncertainty/bootstrap/score_cells.hpp"

namespace scoresweep::detail {

/// Where the sweeps of some jobs lie in a table of buckets. The jobs share their units and their request.
class BucketedSweeps {
 public:
  /// Rows are `alike` if each is independent of the others and weighs 1.
  BucketedSweeps(BucketSums& sums, Request request, bool alike);

  /// Has `count` fill in the cells of the next job under their cut. Cuts come in order.
  void add(const ScoreCells& cells, const std::function<void(CellWindow)>& count, Model model = {});

  [[nodiscard]] bool empty() const { return by_cut_.empty(); }
  [[nodiscard]] SampleSize size_of(const Estimate& estimate, SliceRef place, bool grouped) const;

 private:
  friend class ReplicateSweeps;

  struct SweepCells {
    ScoreOrder order;
    std::int64_t first_cell = 0;
    std::size_t first_step = 0;  ///< among those of all sweeps, each of which has a leading zero
    /// By step: the unseen rows at the top, each pair of cells, and the unseen rows at the bottom.
    std::vector<WideKey> keys{};
    Counts unit{};      ///< what a quantum weighs, in the units of a sweep
    Counts top_row{};   ///< what an unseen row weighs at the top
    double missed = 0;  ///< and an unseen positive at the bottom
    Counts buckets{};   ///< their effective number
  };

  [[nodiscard]] std::size_t segments(Cut cut) const { return by_cut_[cut].size() / schema_.models.size(); }
  /// The job is the place's `truth`.
  [[nodiscard]] std::size_t index(SliceRef place) const { return place.truth * segments(place.cut) + place.segment; }
  void weigh_unseen_rows(SweepCells& sweep) const;

  BucketSums& sums_;
  Request request_;
  bool alike_;
  Dataset schema_;
  WeightUnits units_;
  std::size_t steps_ = 0;
  std::vector<std::vector<SweepCells>> by_cut_;  // then by job and segment
};

/// Those sweeps in one replicate after another, for one thread. Its counts are fractions, as those of weighted rows
/// are.
class ReplicateSweeps : private RowSource {
 public:
  explicit ReplicateSweeps(const BucketedSweeps& bucketed) : bucketed_(bucketed) {}

  const std::shared_ptr<const Measurement>& measure(const Replicate& replicate);
  /// An estimate with a held threshold, in that replicate.
  [[nodiscard]] double held_value(const Estimate& estimate, SliceRef place) const;

 private:
  LabelTotals load(Cut cut) override;
  SweepResult measure(const SweepQuery& query) override;
  [[nodiscard]] Sweep sweep(const BucketedSweeps::SweepCells& cells) const;
  void calibrate(std::size_t index, CalibrationSums& sums) const;

  const BucketedSweeps& bucketed_;
  std::vector<double> tp_ = std::vector<double>(bucketed_.steps_);
  std::vector<double> fp_ = tp_;
  Replicate replicate_;
  Cut cut_ = kOverall;
  std::shared_ptr<const Measurement> measured_;
};

}  // namespace scoresweep::detail
