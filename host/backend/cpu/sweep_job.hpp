// Builds and reduces the sweeps of one job on the CPU.
#pragma once

#include "backend/cpu/pieces.hpp"
#include "backend/host/calibrate.hpp"

namespace scoresweep::detail::cpu {

/// One call of `measure`, as the builders see it. Jobs write to their own parts of `result`.
struct SweepContext {
  const Batch& batch;
  const LabelTotals& counted;
  const Bins& bins;
  const SweepQuery& query;
  SweepResult& result;

  [[nodiscard]] std::optional<WeightUnits> units() const {
    return batch.weights ? std::optional(counted.units) : std::nullopt;
  }
  [[nodiscard]] RangeCarry carry(std::int64_t job, std::int64_t segment) const;
  [[nodiscard]] CalibrationJob calibration_of(std::int64_t job) const {
    return {batch, job, counted.units, result.calibration};
  }
  /// Of the batch's own rows.
  [[nodiscard]] FixedSums totals(std::int64_t job, std::int64_t segment) const {
    return counted.totals[batch.jobs[job].truth * batch.segment_count() + segment];
  }

  /// Answers the probes from `first` to `last` of a job's list, and hands the sweep on if that is asked for.
  void deliver(std::int64_t job, std::int64_t segment, const Sweep& range, std::int64_t first, std::int64_t last) const;
};

/// Partitions a job's rows into pieces, then ranks and reduces each in cache. With `general`, every score is a pivot.
template <class Key>
void sweep_job(Pieces<Key>& pieces, const SweepContext& context, std::int64_t job, bool general, Workers& workers);

}  // namespace scoresweep::detail::cpu
