// What the engine asks of a back end: build the sweeps of a batch of jobs, and reduce them.
#pragma once

#include <cstdint>
#include <exception>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include <scoresweep/evaluator.hpp>

#include "backend/class_batch.hpp"
#include "metrics/areas.hpp"
#include "metrics/calibration_sums.hpp"
#include "metrics/fixed_sum.hpp"
#include "metrics/group_sums.hpp"
#include "metrics/objectives.hpp"
#include "support/workers.hpp"

namespace scoresweep::detail {

/// A test for "positive": the label is 1 (and must be 0 otherwise), or else it is `positive_class`.
struct Truth {
  Column labels;
  std::optional<std::int64_t> positive_class{};
};

struct Job {
  Column scores;
  bool lower = false;
  int truth = 0;  ///< a position in the batch's `truths`
};

/// Cuts every job into `count` sweeps: slices, or groups.
struct Segments {
  Column ids;  ///< integers from 0 to `count` - 1
  std::int64_t count = 0;
};

/// Jobs over the same rows. Its sweeps are numbered by job, then by segment.
struct Batch {
  std::int64_t rows = 0;
  std::vector<Truth> truths;
  std::vector<Job> jobs;
  std::optional<Column> weights{};
  std::optional<Segments> segments{};
  std::optional<WeightUnits> units{};  ///< set where batches must agree; else from the largest weights under any truth
  CUstream_st* stream = nullptr;

  [[nodiscard]] std::int64_t segment_count() const { return segments ? segments->count : 1; }
  [[nodiscard]] std::int64_t sweep_count() const { return std::ssize(jobs) * segment_count(); }
};

/// What the labels and weights alone say.
struct LabelTotals {
  WeightUnits units;               ///< all zero without weights
  std::vector<FixedSums> totals;   ///< by truth, then by segment
  std::vector<std::int64_t> rows;  ///< by segment; those of weight zero are absent
};

/// Where a sweep lies in a longer one, when the batch holds only a range of scores.
struct RangeCarry {
  FixedSums start;
  FixedSums total;
};

/// Asked of every sweep of a batch.
struct SweepQuery {
  std::vector<Area> areas{};
  std::vector<Objective> objectives{};
  /// Thresholds to count at: none, or a list for each job. The lists are ascending, may repeat a key or hold
  /// `kFlagNothing`, and are all of one length.
  std::vector<std::span<const WideKey>> probes{};
  bool hull = false;
  bool complete = false;  ///< the sweeps must have a step for every score
  /// Receives each sweep in host memory, whole or range by range in order. Calls may come from any thread, but never
  /// overlap. Needs `complete`.
  std::function<void(std::int64_t sweep, const Sweep& range)> on_sweep{};
  std::span<const RangeCarry> carry{};  ///< none, or one for each sweep
  std::optional<Binning> calibration{};
  /// Compares each row's placement with that under the first job. Asked alone, of whole sweeps under one truth.
  bool paired = false;

  [[nodiscard]] std::int64_t probe_count() const { return probes.empty() ? 0 : std::ssize(probes.front()); }
};

/// Each member runs by sweep, then by query. The results for a sweep that lacks a class need only be harmless,
/// except for counts, PR areas where there are positives, `flagged_at_most` and `flagged_at_least`.
struct SweepResult {
  std::vector<Mean> areas;
  std::vector<BestPoint> best_points;
  std::vector<Counts> probed;
  std::vector<std::vector<Counts>> hulls;  ///< if asked for: ROC points in order, every vertex of the hull among them
  CalibrationSums calibration;
  /// If paired: the squared differences of placement, weighed and summed over the positives and over the negatives.
  std::vector<Counts> disagreements;

  SweepResult() = default;
  SweepResult(std::int64_t sweeps, const SweepQuery& query)
      : areas(sweeps * query.areas.size()),
        best_points(sweeps * query.objectives.size()),
        probed(sweeps * query.probe_count()),
        hulls(query.hull ? sweeps : 0),
        disagreements(query.paired ? sweeps : 0) {}

  /// Continues a sweep's areas, best points and hull with those of its next range, which is sweep `range` of `ranges`.
  void extend(std::int64_t sweep, const SweepResult& ranges, std::int64_t range, const SweepQuery& query) {
    for (std::size_t i = 0, n = query.areas.size(); i < n; ++i) {
      areas[sweep * n + i] = areas[sweep * n + i] + ranges.areas[range * n + i];
    }
    for (std::size_t i = 0, n = query.objectives.size(); i < n; ++i) {
      best_points[sweep * n + i] = better(best_points[sweep * n + i], ranges.best_points[range * n + i]);
    }
    if (query.hull) hulls[sweep].insert(hulls[sweep].end(), ranges.hulls[range].begin(), ranges.hulls[range].end());
  }

  /// Adds the results for further jobs.
  void append(const SweepResult& more) {
    const auto join = [](auto& all, const auto& own) { all.insert(all.end(), own.begin(), own.end()); };
    join(areas, more.areas);
    join(best_points, more.best_points);
    join(probed, more.probed);
    join(hulls, more.hulls);
    calibration.binning = more.calibration.binning;
    join(calibration.moments, more.calibration.moments);
    join(calibration.large_losses, more.calibration.large_losses);
    join(calibration.range_bits, more.calibration.range_bits);
  }
};

/// Says which groups are added up together.
struct Pools {
  std::span<const std::uint32_t> by_group{};  ///< in host memory; empty where all are in the first
  std::int64_t count = 1;

  [[nodiscard]] std::uint32_t of(std::int64_t group) const { return by_group.empty() ? 0 : by_group[group]; }
};

/// Some row has a NaN score, or a label, weight or segment id out of range. The engine finds it and words the error.
struct InvalidRows : std::exception {};

/// A column in device memory, and its owner.
struct DeviceColumn {
  Column values;
  std::shared_ptr<void> memory;
};

/// Numbers from 0 for the distinct rows of some integer columns, in order of their values.
struct Numbering {
  DeviceColumn ids;
  std::int64_t count = 0;
  std::vector<std::vector<std::int64_t>> values{};  ///< if asked for: by column, then by number
};

class Backend {
 public:
  virtual ~Backend() = default;

  /// The batch and its columns must stay until the next `load`, or the last `measure`.
  virtual LabelTotals load(const Batch& batch) = 0;
  virtual SweepResult measure(const SweepQuery& query) = 0;

  // These two take a batch of one truth, whose segments are groups and whose units are set. They replace a loaded one.
  using VisitGroup = std::function<void(std::int64_t job, std::int64_t group, Mean pairs, Counts total)>;
  void for_each_group(const Batch& batch, const VisitGroup& visit);
  /// By job, then by pool.
  virtual std::vector<GroupSums> pool_groups(const Batch& batch, Pools pools);

  /// The sums of what `accumulate_row` adds for each row. A batch that was loaded must be loaded again.
  virtual KeyedSums count_confusion(const ClassBatch& batch) = 0;

  /// How many of the batch's rows can be evaluated at once, whatever is asked. A loaded batch must be loaded again.
  virtual std::int64_t max_rows(const Batch& batch) { return batch.rows; }

  /// Numbers rows where they lie. None unless all the columns are on a device that has the memory for it. A loaded
  /// batch must be loaded again.
  virtual std::optional<Numbering> number_rows(std::span<const Column> /*columns*/, bool /*with_values*/,
                                               CUstream_st* /*stream*/) {
    return std::nullopt;
  }
};

/// Tests and benchmarks force a builder. Jobs that it cannot do go to the one that would be chosen.
enum class Builder : std::uint8_t { automatic, general, rank, count };

/// These two read host columns only.
std::unique_ptr<Backend> make_reference_backend();
std::unique_ptr<Backend> make_cpu_backend(Workers& workers, Builder builder = Builder::automatic);

/// The instruction set that the CPU back end uses on this machine.
std::string_view cpu_instruction_set();

}  // namespace scoresweep::detail
